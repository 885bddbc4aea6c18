// One agent's cycle, beside the floor and the other tools.

import { bareCommit, figure, median, type Options, percentile, row, timed } from "./measure.ts";
import { PEERS, type Queue, requireOnlyLoopback } from "./peers.ts";
import { bridge, cycle, fill, shortCycle, withSite } from "./queue.ts";

export const WARM_UP = 10;
export const DRIVER_WARM_UPS = 3;
/** The slowest tool takes seconds over a cycle. */
const PEER_MS_MAX = 15_000;

function tandem(tasks: number): Promise<{ cycles: number[]; short: number[]; floor: number }> {
  return withSite(async (site) => {
    await fill(await site.serve(), tasks);
    const [agent, commit] = [await bridge(site), bareCommit(site.root)];
    const [cycles, short, floors]: number[][] = [[], [], []];
    // In turns, so that all meet the same disk.
    for (let turn = 0; turn < Math.min(tasks * 0.45, 500); turn++) {
      cycles.push(await timed(() => cycle(agent)));
      floors.push(await timed(commit));
      short.push(await timed(() => shortCycle(agent)));
      floors.push(await timed(commit));
    }
    await agent.close();
    return { cycles: cycles.slice(WARM_UP), short: short.slice(WARM_UP), floor: median(floors) };
  });
}

async function sample(queue: Queue): Promise<number[]> {
  try {
    await queue.cycle();
    const [cycles, began]: [number[], number] = [[], performance.now()];
    while (cycles.length < 3 || (cycles.length < 80 && performance.now() - began < PEER_MS_MAX)) {
      cycles.push(await timed(() => queue.cycle()));
    }
    return cycles;
  } finally {
    await queue.close();
  }
}

export async function cycles({ quick, peers }: Options): Promise<void> {
  // Node compiles the driver's own code as it goes, on the same cores. That is done with on a server that is thrown away.
  for (let round = 0; round < (quick ? 0 : DRIVER_WARM_UPS); round++) await tandem(1000);
  for (const tasks of quick ? [100] : [100, 1000, 10_000]) {
    const name = `Cycle p50, ${figure(tasks)} tasks`;
    const { cycles, short, floor } = await tandem(tasks);
    const own = median(cycles);
    for (const [peer, open] of peers ? Object.entries(PEERS) : []) {
      requireOnlyLoopback();
      const theirs = await withSite(async (site) => sample(await open(site, peers ?? "", tasks)));
      row(`${name}: ${peer}`, `${figure(median(theirs))} ms (${theirs.length} cycles), ${figure(median(theirs) / own)}× Tandem's`);
    }
    for (const [label, times, floors] of [["Tandem", cycles, 5], ["Tandem, with `claim`", short, 4]] as const) {
      const measured = `${figure(median(times))} ms (p99 ${figure(percentile(times, 99))}), ${figure(median(times) / floor)} floors of ${figure(floor)} ms`;
      if (tasks === 1000 || quick) row(`${name}: ${label}`, measured, `${floors} floors`, median(times) <= floors * floor);
      else row(`${name}: ${label}`, measured);
    }
  }
}
