// What tasks that cannot start cost the others: many of them beside few, for each reason to wait.

import { type Claim, type Draft, type Plan, task } from "../support/agent.ts";
import type { Site } from "../support/site.ts";
import { figure, median, type Options, row, timed } from "./measure.ts";
import { complete, Owner, withSite } from "./queue.ts";
import { call, Http, openBoard } from "./wire.ts";

const FEW = 100;
const PLAN_TASKS = 1000;
const FOLDERS = 100;
const RATIO_MAX = 1.5;

interface Obstacle {
  /** The locks of TDM-1, which is claimed once the others are approved. */
  held: string[];
  waiter: (number: number) => Partial<Draft>;
  pauses?: boolean;
}

const OBSTACLES: Record<string, Obstacle> = {
  "one folder's lock": { held: ["src/"], waiter: (number) => ({ files: [`src/${number}.rs`] }) },
  [`${FOLDERS} folders' locks`]: {
    held: Array.from({ length: FOLDERS }, (_, folder) => `src/${folder}/`),
    waiter: (number) => ({ files: [`src/${number % FOLDERS}/${number}.rs`] }),
  },
  "a dependency": { held: [], waiter: () => ({ depends_on: ["TDM-1"] }) },
  "a pause": { held: [], waiter: () => ({}), pauses: true },
};

/** Gives a turn, which times a claim and then a look at the inbox and the stalls. A board is open throughout. */
async function prepare(site: Site, { held, waiter, pauses }: Obstacle, waiting: number, turns: number) {
  await site.serve();
  const [agent, owner] = [await Http.agent(site, "bench"), new Owner(site)];
  const approved = async (tasks: Draft[]) => {
    const { goal } = await call<Plan>(agent, "plan_propose", { goal: tasks[0].title, tasks });
    await owner.approve(goal);
    return goal;
  };
  await approved([task("Hold", { files: held })]);
  for (let first = 0; first < waiting; first += PLAN_TASKS) {
    const length = Math.min(PLAN_TASKS, waiting - first);
    const goal = await approved(Array.from({ length }, (_, place) => task(`Wait ${first + place}`, waiter(first + place))));
    if (pauses) await site.api("commands", { command: { kind: "pause", id: goal } });
  }
  await call(agent, "task_claim", { id: "TDM-1", ttl_seconds: 3600 });
  await approved(Array.from({ length: turns }, (_, number) => task(`Free ${number}`, { files: [`docs/${number}.md`] })));
  const board = await openBoard(site);
  const turn = async () => {
    const began = performance.now();
    const claimed = await call<Claim>(agent, "queue_next", { claim: true });
    const claim = performance.now() - began;
    await complete(agent, claimed.task?.id);
    return [claim, await timed(async () => [await owner.get("/inbox"), await owner.get("/stalls")])];
  };
  return { turn, close: () => [agent.close(), owner.close(), board.destroy()] };
}

export async function waiters({ quick }: Options): Promise<void> {
  const [many, turns] = quick ? [1000, 20] : [10_000, 300];
  for (const [name, obstacle] of Object.entries(OBSTACLES)) {
    await withSite((small) =>
      withSite(async (large) => {
        const queues = [await prepare(small, obstacle, FEW, turns), await prepare(large, obstacle, many, turns)];
        const samples: number[][][] = [[], []];
        for (let turn = 0; turn < turns; turn++) {
          for (const [place, queue] of queues.entries()) samples[place].push(await queue.turn());
        }
        queues.forEach((queue) => queue.close());
        for (const [column, what] of ["Claim", "Inbox and stalls"].entries()) {
          const [few, all] = samples.map((times) => median(times.map((pair) => pair[column])));
          const measured = `${figure(all)} ms against ${figure(few)} ms: ${figure(all / few)}×`;
          row(`${what} p50, ${figure(many)} waiting for ${name} against ${FEW}`, measured, `${RATIO_MAX}×`, all <= RATIO_MAX * few);
        }
      }),
    );
  }
}
