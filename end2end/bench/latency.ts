// What a person or an agent waits for, in cycles.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type Claim, type Plan, task } from "../support/agent.ts";
import type { Site } from "../support/site.ts";
import { figure, median, type Options, row, timed } from "./measure.ts";
import { bridge, complete, cycle, fill, Owner, withSite } from "./queue.ts";
import { call, Stdio } from "./wire.ts";

async function cycleTime(site: Site, agent: Stdio, turns: number): Promise<number> {
  await fill(site, turns);
  const cycles = [];
  for (let turn = 0; turn < turns; turn++) cycles.push(await timed(() => cycle(agent)));
  return median(cycles);
}

export function approval({ quick }: Options): Promise<void> {
  const turns = quick ? 20 : 200;
  return withSite(async (site) => {
    const [agent, planner, owner] = [await bridge(await site.serve()), await bridge(site), new Owner(site)];
    const one = await cycleTime(site, agent, turns);
    const tasks = Array.from({ length: turns }, (_, number) => task(`Step ${number}`));
    const waits = [];
    for (const id of (await call<Plan>(planner, "plan_propose", { goal: "One by one", tasks })).tasks) {
      const waiting = call<Claim>(agent, "queue_next", { claim: true, wait_seconds: 25 });
      await sleep(20);
      waits.push(await timed(() => Promise.all([owner.approve(id), waiting])));
      await complete(agent, id);
    }
    const wait = median(waits);
    row("Approval to a waiting agent's claim", `${figure(wait)} ms, ${figure(wait / one)} cycles`, "3 cycles", wait <= 3 * one);
    owner.close();
    await Promise.all([agent.close(), planner.close()]);
  });
}

async function run(site: Site, args: string[], input: string, expected: number): Promise<void> {
  const child = spawn("tandem", args, { cwd: site.repo, env: site.env, stdio: ["pipe", "ignore", "ignore"] });
  child.stdin.on("error", () => undefined).end(input);
  await once(child, "exit");
  if (child.exitCode !== expected) throw new Error(`tandem ${args.join(" ")} exited with ${child.exitCode}`);
}

export function startup({ quick }: Options): Promise<void> {
  const turns = quick ? 10 : 200;
  return withSite(async (site) => {
    const agent = await bridge(await site.serve());
    const one = await cycleTime(site, agent, turns);
    await site.approved("Held", [task("Readme", { files: ["README.md"] })]);
    await (await site.httpAgent()).call("queue_next", { claim: true });
    const tool_input = { file_path: join(site.repo, "README.md") };
    const edit = JSON.stringify({ session_id: "s", cwd: site.repo, hook_event_name: "PreToolUse", tool_name: "Edit", tool_input });

    const [versions, answers, results, hooks]: number[][] = [[], [], [], []];
    for (let turn = 0; turn < turns; turn++) {
      versions.push(await timed(() => run(site, ["--version"], "", 0)));
      hooks.push(await timed(() => run(site, ["hook", "claude"], edit, 2)));
      const began = performance.now();
      const fresh = await new Stdio(site, "tandem", ["mcp"]).initialize();
      answers.push(performance.now() - began);
      await call(fresh, "canvas_connect");
      results.push(performance.now() - began);
      await fresh.close();
    }
    const bound = 3 * median(versions) + one;
    const target = `${figure(bound)} ms: 3× \`--version\` (${figure(median(versions))} ms) + 1 cycle`;
    row("`tandem mcp` to its first answer", `${figure(median(answers))} ms`, target, median(answers) <= bound);
    row("`tandem mcp` to its first tool result", `${figure(median(results))} ms`);
    row("`tandem hook`, denying an edit", `${figure(median(hooks))} ms`, "the same", median(hooks) <= bound);
    await agent.close();
  });
}
