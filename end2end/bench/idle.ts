// What Tandem costs while nothing happens.

import { setTimeout as sleep } from "node:timers/promises";
import { bytesWritten, coreShare, figure, megabytes, type Options, ownMegabytes, row } from "./measure.ts";
import { bridge, cycle, fill, withSite } from "./queue.ts";
import { openBoard } from "./wire.ts";

export function idle({ quick }: Options): Promise<void> {
  // After work the server checkpoints its log once, which is not what idling costs.
  const [settling, seconds] = quick ? [5, 3] : [40, 60];
  return withSite(async (site) => {
    await fill(await site.serve(), 100);
    const [agent, board] = [await bridge(site), await openBoard(site)];
    for (let turn = 0; turn < 50; turn++) await cycle(agent);
    await sleep(settling * 1000);

    const pids = [site.server?.pid, agent.process.pid];
    const written = () => pids.reduce((sum: number, pid) => sum + bytesWritten(pid), 0);
    const [before, meters] = [written(), pids.map(coreShare)];
    await sleep(seconds * 1000);
    const [bytes, percent] = [written() - before, meters.reduce((sum, meter) => sum + meter() * 100, 0)];
    const measured = `${bytes} bytes written, ${figure(percent)}% of a core`;
    row(`Idle for ${seconds} s, with a bridge and a board`, measured, "no write, 0.1%", bytes === 0 && percent < 0.1);
    const server = megabytes(site.server?.pid);
    row("Server memory, idle", `${figure(server)} MB`, "30 MB", server <= 30);
    row("A bridge's own memory", `${figure(ownMegabytes(agent.process.pid))} MB`);
    board.destroy();
    await agent.close();
  });
}
