// A whole goal, from its first task to its merge, with agents and a check that each take three seconds.

import * as fs from "node:fs";
import { join } from "node:path";
import { task } from "../support/agent.ts";
import { figure, type Options, row, timed } from "./measure.ts";
import { withSite } from "./queue.ts";

const SLOTS = 8;
const TIMES_IDEAL_MAX = 1.5;
const TIMES_FASTER_MIN = 4;
const RUNS_MAX = 7;

interface Trial {
  tasks: number;
  seconds: number;
  /** The number of the task whose first work fails the check. */
  bad?: number;
  batchSize?: number;
  review?: boolean;
}

const PASS = JSON.stringify({ verdict: "pass", summary: "Fine.", criteria: [{ criterion: "1", met: true, evidence: "Read it." }] });

/** How long it took from starting the worker until Merge returned, and how often the canvas's check ran. */
function build({ tasks, seconds, bad, batchSize, review }: Trial): Promise<{ took: number; runs: number }> {
  return withSite(async (site) => {
    await site.serve();
    const notes = join(site.root, "notes");
    fs.mkdirSync(notes);
    await site.owner("config", "set", "check", `echo >> "$NOTES/runs"; sleep ${seconds}; ! grep -s bad TDM-*.txt`);
    if (batchSize) await site.owner("config", "set", "batch_size", String(batchSize));
    const drafts = Array.from({ length: tasks }, (_, place) => task(`Part ${place + 1}`, { files: [`TDM-${place + 1}.txt`] }));
    const { goal } = await site.approved("Time it", drafts);
    await site.owner("run", goal, "--review", review ? "same-model" : "none");
    const agent = `
      test "$TANDEM_ROLE" = reviewer && exec tandem call review_submit '${PASS}'
      sleep ${seconds}
      if test "$TANDEM_TASK" = TDM-${bad ?? 0} -a ! -f "$TANDEM_TASK.txt"; then work=bad; else work=good; fi
      echo $work > "$TANDEM_TASK.txt"`;
    const env = { NOTES: notes, TANDEM_SANDBOX: "on", TANDEM_SANDBOX_WRITE: notes };
    const took = await timed(async () => {
      const account = ["--roles", "producer,reviewer", "--model", "sleeper", "--command", agent];
      await site.run(["worker", "--until-idle", "--slots", String(SLOTS), ...account], env);
      const { code, stderr } = await site.run(["merge", goal], { ...env, TANDEM_TOKEN: site.token("owner") });
      if (code !== 0) throw new Error(stderr);
    });
    if (site.git("grep", "-c", "good", "main").split("\n").length !== tasks) throw new Error("Some work was not merged.");
    return { took: took / 1000, runs: fs.readFileSync(join(notes, "runs"), "utf8").length };
  });
}

export async function goal({ quick }: Options): Promise<void> {
  const [seconds, many] = quick ? [1, 16] : [3, 64];
  const sixteen = await build({ tasks: 16, seconds });
  // Two rounds of agents, a check of the last batch, and one of the delivery.
  const times = sixteen.took / (4 * seconds);
  const measured = `${figure(sixteen.took)} s, ${figure(times)} times the ideal`;
  row(`16 tasks of ${seconds} s, a ${seconds} s check, ${SLOTS} slots, to merged`, measured, `${TIMES_IDEAL_MAX} times`, times <= TIMES_IDEAL_MAX);

  const reviewed = await build({ tasks: 16, seconds, review: true });
  const runs = `${sixteen.runs}; ${reviewed.runs} with review`;
  row("Runs of the canvas's check for those 16", runs, String(RUNS_MAX), Math.max(sixteen.runs, reviewed.runs) <= RUNS_MAX);
  const one = await build({ tasks: 1, seconds, review: true });
  row("Runs for one reviewed task, on a base not seen before", String(one.runs), "1, and 1 on the base", one.runs <= 2);

  const withBadOne = { tasks: many, seconds, bad: many / 2 };
  const [batched, alone] = [await build(withBadOne), await build({ ...withBadOne, batchSize: 1 })];
  const faster = alone.took / batched.took;
  const both = `${figure(batched.took)} s and ${batched.runs} runs, against ${figure(alone.took)} s and ${alone.runs}: ${figure(faster)} times faster`;
  row(`${many} such tasks with one bad one, against one at a time`, both, `${TIMES_FASTER_MIN} times`, faster >= TIMES_FASTER_MIN);
}
