// What a write on one canvas waits for while another does bulk work.

import { once } from "node:events";
import { appendFileSync, statSync, watch, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type Json, task } from "../support/agent.ts";
import type { Site } from "../support/site.ts";
import { figure, median, type Options, row, timed } from "./measure.ts";
import { withSite } from "./queue.ts";
import { Http } from "./wire.ts";

const SECRET = "made-up-key-0042";
const BOUND_MS = 100;
const TRANSCRIPT_BYTES = 4_000_000;

/** Writes to a canvas of its own throughout `work`, one command after another, and reports the slowest. */
async function beside(site: Site, name: string, work: () => Promise<unknown>): Promise<void> {
  const http = new Http(site.url, site.token("owner"));
  const { code } = await http.request<{ code: string }>("POST", "/api/v1/canvases", { name: "Neighbour" });
  const writes: number[] = [];
  const state = { isWorking: true };
  const write = async () => {
    for (let turn = 0; state.isWorking; turn++) {
      const command = { kind: "remember", key: `fact ${turn % 100}`, text: `Number ${turn}` };
      writes.push(await timed(() => http.request("POST", `/api/v1/canvases/${code}/commands`, { command, request: `${turn}` })));
      await sleep(2);
    }
  };
  const [took] = await Promise.all([timed(work).finally(() => (state.isWorking = false)), write()]);
  http.close();
  const slowest = Math.max(...writes);
  const measured = `${figure(slowest)} ms at most, p50 ${figure(median(writes))}, of ${figure(writes.length)} writes in ${figure(took / 1000)} s`;
  row(`Another canvas's write during ${name}`, measured, `${BOUND_MS} ms`, slowest < BOUND_MS);
}

/** Starts missions that each leave a transcript, and gives their goal. */
async function missions(site: Site, count: number): Promise<string> {
  const { goal } = await site.approved("Talkative", Array.from({ length: count }, (_, n) => task(`Part ${n}`)));
  await site.api("commands", { command: { kind: "run", id: goal } });
  const worker = new Http(site.url, site.token("worker"));
  const post = (route: string, body: Json) => worker.request<{ lease?: string }>("POST", `/api/v1/canvases/${site.code}/${route}`, body);
  const capacity = { worker: "bench", computer: "bench", roles: ["producer"], models: [{ model: "alpha" }] };
  for (let started = 0; started < count; ) {
    const { lease } = await post("commands", { command: { kind: "start_mission", capacity } });
    if (!lease) continue;
    await post(`missions/${lease}/transcript`, { text: "x".repeat(TRANSCRIPT_BYTES) });
    started++;
  }
  worker.close();
  return goal;
}

function pruning(count: number): Promise<void> {
  return withSite(async (site) => {
    await (await site.serve()).stop();
    appendFileSync(join(site.home, "config.toml"), "keep_logs_days = 0.00001\n");
    const goal = await missions(await site.serve(), count);
    const watcher = watch(site.home);
    await beside(site, `the pruning of ${figure((count * TRANSCRIPT_BYTES) / 1e6)} MB`, async () => {
      await site.owner("close", goal, "--reason", "Measured");
      while (statSync(join(site.home, "tandem.db")).size > TRANSCRIPT_BYTES) await once(watcher, "change");
    }).finally(() => watcher.close());
  });
}

export async function bulk({ quick }: Options): Promise<void> {
  const tasks = quick ? 2000 : 50_000;
  await withSite(async (site) => {
    await site.serve();
    const [backlog, exported] = [join(site.root, "backlog.csv"), join(site.root, "shop.jsonl")];
    const rows = Array.from({ length: tasks }, (_, n) => `Build part ${n},Part ${n} has a passing test,Deploy it with ${SECRET}.\n`);
    writeFileSync(backlog, `title,done_when,body\n${rows.join("")}`);

    await beside(site, "no other work", () => sleep(1000));
    await beside(site, `an import of ${figure(tasks)} tasks`, () => site.owner("import", backlog));
    const goals = (await site.api<{ id: string }[]>("goals")).map(({ id }) => id);
    await beside(site, "their approval", () => site.owner("approve", ...goals));
    await beside(site, "their first search", () => site.owner("search", "part"));
    await beside(site, "their digest", () => site.owner("digest"));
    await beside(site, "their export", () => site.owner("export", exported));
    await beside(site, "a backup", () => site.owner("backup", join(site.root, "backup.db")));
    await beside(site, "`verify`", () => site.owner("verify"));
    await beside(site, "a redaction in each of them", () => site.owner("redact", SECRET));
    await withSite(async (other) => beside(await other.serve(), "their export's import", () => other.owner("import", exported)));
  });
  await pruning(quick ? 3 : 50);
}
