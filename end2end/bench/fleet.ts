// Many agents over HTTP, with boards open.

import type { Claim } from "../support/agent.ts";
import type { Site } from "../support/site.ts";
import { coreShare, figure, median, type Options, percentile, row } from "./measure.ts";
import { complete, fill, withSite } from "./queue.ts";
import { call, Http, openBoard } from "./wire.ts";

interface Shift {
  perSecond: number;
  claims: number[];
}

/** Agents share out `tasks` cycles. They claim with `queue_next`, as a fleet does, since they would all be told the same next task. */
export async function work(site: Site, agents: number, tasks: number, notes = 0): Promise<Shift> {
  const fleet = await Promise.all(Array.from({ length: agents }, (_, number) => Http.agent(site, `agent-${number}`)));
  const [claims, began]: [number[], number] = [[], performance.now()];
  let left = tasks;
  const loop = async (agent: Http) => {
    while (left-- > 0) {
      const asked = performance.now();
      const { task } = await call<Claim>(agent, "queue_next", { claim: true, wait_seconds: 25 });
      if (!task) throw new Error("The queue ran dry.");
      claims.push(performance.now() - asked);
      for (let note = 0; note < notes; note++) await agent.text("task_progress", { id: task.id, note: `Step ${note} is done.` });
      await complete(agent, task.id);
    }
    agent.close();
  };
  await Promise.all(fleet.map(loop));
  return { perSecond: (tasks * 1000) / (performance.now() - began), claims };
}

const latency = ({ claims }: Shift) => `claim p50 ${figure(median(claims))} ms, p99 ${figure(percentile(claims, 99))} ms`;

/** One agent and then all, with 20 boards open, of which some stall before the rush. */
function rush(agents: number, tasks: number, stalled: number): Promise<{ alone: Shift; all: Shift; cores: string }> {
  return withSite(async (site) => {
    await fill(await site.serve(), tasks * 2.5);
    const boards = await Promise.all(Array.from({ length: 20 }, () => openBoard(site)));
    const alone = await work(site, 1, tasks / 5);
    boards.slice(0, stalled).forEach((board) => board.pause());
    const [server, driver] = [coreShare(site.server?.pid), coreShare(process.pid)];
    const all = await work(site, agents, tasks);
    const cores = `server ${figure(server())} cores, driver ${figure(driver())}`;
    if (boards.slice(stalled).some((board) => board.destroyed)) throw new Error("The server dropped a board that was reading.");
    boards.forEach((board) => board.destroy());
    return { alone, all, cores };
  });
}

export async function fleet({ quick }: Options): Promise<void> {
  const [agents, tasks] = quick ? [20, 200] : [200, 10_000];
  const { alone, all, cores } = await rush(agents, tasks, 0);
  row("1 agent over HTTP, 20 boards", `${figure(alone.perSecond)} cycles/s; ${latency(alone)}`);
  const gain = all.perSecond / alone.perSecond;
  const measured = `${figure(all.perSecond)} cycles/s, ${figure(gain)}× one agent's; ${latency(all)}; no error; ${cores}`;
  row(`${agents} agents over HTTP, 20 boards`, measured, "2,000 cycles/s, or 4× one agent's", all.perSecond >= 2000 || gain >= 4);

  // On a server of its own: the later tasks of a queue have more dependencies behind them, and are other work.
  const { all: stalled } = await rush(agents, tasks, 10);
  const delay = median(stalled.claims) / median(all.claims);
  row("The same, 10 boards stalled", `${figure(stalled.perSecond)} cycles/s; ${latency(stalled)}`, "claim p50 within 1.2×", delay <= 1.2);
}
