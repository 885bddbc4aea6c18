// How long one address goes unserved when its active server is lost, with the default lease.

import { Cluster } from "../support/cluster.ts";
import { figure, type Options, row } from "./measure.ts";
import { fill } from "./queue.ts";

const SECONDS_MAX = 15;

export function takeover({ quick }: Options): Promise<void> {
  const [tasks, rounds] = quick ? [100, 1] : [10_000, 3];
  return Cluster.around("", async (cluster) => {
    const [first] = cluster.sites;
    first.code = (await first.owner<{ code: string }>("init")).code;
    await fill(first, tasks);
    for (const [fate, signal] of [["killed", "SIGKILL"], ["frozen", "SIGSTOP"], ["stopped", "SIGTERM"]] as const) {
      let longest = 0;
      for (let round = 0; round < rounds; round++) {
        const leader = await cluster.leader();
        longest = Math.max(longest, await cluster.takeover(leader, signal));
        if (signal === "SIGSTOP") leader.server?.kill("SIGCONT");
        else await cluster.start(leader);
      }
      row(`Takeover from a ${fate} server with ${figure(tasks)} tasks, the longest of ${rounds}`, `${figure(longest)} s`, `${SECONDS_MAX} s`, longest <= SECONDS_MAX);
    }
  });
}
