// One agent's cycle, beside the floor and the other tools.

import { bareCommit, figure, median, type Options, percentile, row, timed } from "./measure.ts";
import { PEERS, type Queue, requireOnlyLoopback } from "./peers.ts";
import { bridge, cycle, fill, withSite } from "./queue.ts";

const WARM_UP = 10;
/** The slowest tool takes seconds over a cycle. */
const PEER_MS_MAX = 15_000;

function tandem(tasks: number): Promise<{ cycles: number[]; floor: number }> {
  return withSite(async (site) => {
    await fill(await site.serve(), tasks);
    const [agent, commit] = [await bridge(site), bareCommit(site.root)];
    const [cycles, floors]: number[][] = [[], []];
    // In turns, so that both meet the same disk.
    for (let turn = 0; turn < Math.min(tasks * 0.9, 500); turn++) {
      cycles.push(await timed(() => cycle(agent)));
      floors.push(await timed(commit));
    }
    await agent.close();
    return { cycles: cycles.slice(WARM_UP), floor: median(floors) };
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
  for (const tasks of quick ? [100] : [100, 1000, 10_000]) {
    const name = `Cycle p50, ${figure(tasks)} tasks`;
    const { cycles, floor } = await tandem(tasks);
    const own = median(cycles);
    let fastest = NaN;
    for (const [peer, open] of peers ? Object.entries(PEERS) : []) {
      requireOnlyLoopback();
      const theirs = await withSite(async (site) => sample(await open(site, peers ?? "", tasks)));
      row(`${name}: ${peer}`, `${figure(median(theirs))} ms (${theirs.length} cycles), ${figure(median(theirs) / own)}× Tandem's`);
      fastest = Math.min(fastest || Infinity, median(theirs));
    }
    const measured = `${figure(own)} ms (p99 ${figure(percentile(cycles, 99))}), ${figure(own / floor)} floors of ${figure(floor)} ms`;
    if (tasks !== 1000) row(`${name}: Tandem`, measured);
    else row(`${name}: Tandem`, measured, "10× faster than the fastest other, or 5 floors", fastest >= 10 * own || own <= 5 * floor);
  }
}
