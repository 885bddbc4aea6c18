// Whether a task costs more once many missions have gone before: a worn canvas beside a new one.

import { readFileSync } from "node:fs";
import { type Plan, task } from "../support/agent.ts";
import type { Site } from "../support/site.ts";
import { figure, median, type Options, row } from "./measure.ts";
import { Owner, withSite } from "./queue.ts";
import { call, Http } from "./wire.ts";

/** Always the same file, so that only the history grows. */
const WORK = 'echo "$TANDEM_TASK" > last.txt';
const TICK_MS = 10;
const RATIO_MAX = 1.2;

/** The CPU of a process's children that have ended, and with `own` its own too. */
function cpu(pid: number | undefined, own: boolean): number {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ");
  return fields.slice(own ? 11 : 13, 15).reduce((sum, ticks) => sum + Number(ticks) * TICK_MS, 0);
}

/** Has a worker produce and merge more tasks of the canvas's one goal, and gives the CPU for each. */
async function round(site: Site, count: number): Promise<number> {
  const [planner, owner] = [await Http.agent(site, "planner"), new Owner(site)];
  const isFirst = (await owner.get<unknown[]>("/goals")).length === 0;
  const tasks = Array.from({ length: count }, (_, number) => task(`Write ${number}`, { files: ["last.txt"] }));
  const { goal } = await call<Plan>(planner, "plan_propose", { goal: isFirst ? "Notes" : "G-1", tasks });
  await owner.approve(goal);
  [planner, owner].forEach((client) => client.close());
  if (isFirst) await site.owner("run", goal, "--review", "none");

  const used = () => cpu(process.pid, false) + cpu(site.server?.pid, true);
  const before = used();
  const { stderr } = await site.run(["worker", "--command", WORK, "--until-idle"]);
  const took = used() - before;
  if ((await site.api<unknown[]>("tasks?state=approved")).length) throw new Error(`Tasks are left: ${stderr}`);
  return took / count;
}

export function missions({ quick }: Options): Promise<void> {
  const [earlier, rounds, tasks] = quick ? [20, 1, 2] : [450, 3, 16];
  return withSite((fresh) =>
    withSite(async (worn) => {
      await round(await fresh.serve(), 1);
      await round(await worn.serve(), earlier / 2);
      const [first, later]: number[][] = [[], []];
      for (let turn = 0; turn < rounds; turn++) {
        first.push(await round(fresh, tasks));
        later.push(await round(worn, tasks));
      }
      const ratio = median(later) / median(first);
      const measured = `${figure(median(later))} ms against ${figure(median(first))} ms: ${figure(ratio)}×`;
      row(`CPU for each task after ${earlier} missions, against a new canvas`, measured, `${RATIO_MAX}×`, ratio <= RATIO_MAX);
    }),
  );
}
