// The benchmark that ./scripts/bench runs. It prints a Markdown table.

import { cpus, loadavg, totalmem } from "node:os";
import { parseArgs } from "node:util";
import { board } from "./board.ts";
import { bulk } from "./bulk.ts";
import { cycles } from "./cycle.ts";
import { fleet } from "./fleet.ts";
import { goal } from "./goal.ts";
import { history } from "./history.ts";
import { idle } from "./idle.ts";
import { job } from "./job.ts";
import { approval, startup } from "./latency.ts";
import { figure, type Options } from "./measure.ts";
import { missions } from "./missions.ts";
import { postgres } from "./postgres.ts";
import { sandbox } from "./sandbox.ts";
import { scale } from "./scale.ts";
import { takeover } from "./takeover.ts";
import { tree } from "./tree.ts";
import { waiters } from "./waiters.ts";

const PARTS: Record<string, (options: Options) => Promise<void>> = { cycle: cycles, bulk, scale, waiters, history, missions, fleet, postgres, approval, startup, job, goal, idle, tree, sandbox, board, takeover };

const { values, positionals } = parseArgs({
  options: { quick: { type: "boolean", default: false }, peers: { type: "string" }, "no-peers": { type: "boolean" } },
  allowPositionals: true,
});
const chosen = positionals.length ? positionals : Object.keys(PARTS);
if (!chosen.every((name) => name in PARTS)) {
  console.error(`error: the parts are ${Object.keys(PARTS).join(", ")}.`);
  process.exit(2);
}

console.log(`${cpus().length} cores of ${cpus()[0].model}, ${figure(totalmem() / 2 ** 30)} GiB, load ${figure(loadavg()[0])} at the start.\n`);
console.log("| Figure | Measured | Target | |\n| --- | --- | --- | --- |");
for (const name of chosen) await PARTS[name](values);
