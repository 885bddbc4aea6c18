// A very large canvas: its cycle and its memory.

import type { Claim } from "../support/agent.ts";
import type { Site } from "../support/site.ts";
import { figure, median, megabytes, type Options, row, timed } from "./measure.ts";
import { bridge, cycle, fill, withSite } from "./queue.ts";
import { call, type Stdio } from "./wire.ts";

const TURNS = 70;
const HELD = 10;

/** An agent on a canvas where some files are locked throughout. */
async function busyBridge(site: Site, tasks: number): Promise<Stdio> {
  await fill(await site.serve(), tasks);
  const agent = await bridge(site);
  for (let held = 0; held < Math.min(HELD, tasks / 50); held++) await call<Claim>(agent, "queue_next", { claim: true });
  return agent;
}

export function scale({ quick }: Options): Promise<void> {
  const [tasks, rounds] = quick ? [1000, 1] : [100_000, 5];
  return withSite(async (large) => {
    const agent = await busyBridge(large, tasks);
    const [small, big]: number[][] = [[], []];
    for (let round = 0; round < rounds; round++) {
      await withSite(async (site) => {
        const other = await busyBridge(site, 100);
        for (let turn = 0; turn < TURNS; turn++) {
          small.push(await timed(() => cycle(other)));
          big.push(await timed(() => cycle(agent)));
        }
        await other.close();
      });
    }
    const ratio = median(big) / median(small);
    const measured = `${figure(median(big))} ms against ${figure(median(small))} ms: ${figure(ratio)}×`;
    row(`Cycle p50, ${figure(tasks)} tasks against 100`, measured, "1.5×", ratio <= 1.5);
    const memory = megabytes(large.server?.pid);
    row(`Server memory, ${figure(tasks)} open tasks`, `${figure(memory)} MB`, "300 MB", memory <= 300);
    await agent.close();
  });
}
