// The same cycle in three other tools, each through its own MCP server with its default settings.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, mkdirSync, writeFileSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Json } from "../support/agent.ts";
import type { Site } from "../support/site.ts";
import { call, Stdio } from "./wire.ts";

export interface Queue {
  cycle(): Promise<void>;
  close(): Promise<void>;
}

type Peer = (site: Site, modules: string, tasks: number) => Promise<Queue>;

const numbers = (count: number) => Array.from({ length: count }, (_, index) => index + 1);

export function requireOnlyLoopback(): void {
  const others = Object.keys(networkInterfaces()).filter((name) => name !== "lo");
  if (others.length) throw new Error(`The other tools could reach ${others.join(", ")}. Run ./scripts/bench.`);
}

const vibeKanban: Peer = async (site, modules, tasks) => {
  const [server, mcp] = ["vibe-kanban", "vibe-kanban-mcp"].map((name) => {
    execFileSync("unzip", ["-qo", join(modules, `vibe-kanban/dist/linux-${process.arch}/${name}.zip`), "-d", site.root]);
    chmodSync(join(site.root, name), 0o755);
    return join(site.root, name);
  });
  const port = "4567";
  const backend = spawn(server, { env: { ...site.env, TMPDIR: site.root, PORT: port }, stdio: "ignore" });
  const post = async (route: string, body: Json) => {
    const request = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
    const response = await fetch(`http://127.0.0.1:${port}/api/${route}`, request);
    return ((await response.json()) as { data: { id: string } }).data.id;
  };
  while (backend.exitCode === null && !(await fetch(`http://127.0.0.1:${port}/api/health`).catch(() => false))) await sleep(100);
  const project_id = await post("projects", { name: "shop", git_repo_path: site.repo, use_existing_repo: true });
  for (const number of numbers(tasks)) await post("tasks", { project_id, title: `Build part ${number}` });
  const agent = await new Stdio(site, mcp, []).initialize();
  return {
    async cycle() {
      const next = await call<{ tasks: { id: string }[] }>(agent, "list_tasks", { project_id, status: "todo", limit: 1 });
      for (const status of ["inprogress", "done"]) await agent.text("update_task", { project_id, task_id: next.tasks[0].id, status });
    },
    async close() {
      await agent.close();
      if (backend.kill("SIGKILL")) await once(backend, "exit");
    },
  };
};

const taskMaster: Peer = async (site, modules, count) => {
  const projectRoot = site.repo;
  const fields = { description: "It has a passing test", status: "pending", priority: "medium", dependencies: [], subtasks: [] };
  const tasks = numbers(count).map((id) => ({ id, title: `Build part ${id}`, details: "", testStrategy: "", ...fields }));
  mkdirSync(join(projectRoot, ".taskmaster/tasks"), { recursive: true });
  writeFileSync(join(projectRoot, ".taskmaster/config.json"), JSON.stringify({ global: { anonymousTelemetry: false } }));
  writeFileSync(join(projectRoot, ".taskmaster/tasks/tasks.json"), JSON.stringify({ master: { tasks, metadata: {} } }));
  const agent = await new Stdio(site, process.execPath, [join(modules, "task-master-ai/dist/mcp-server.js")]).initialize();
  return {
    async cycle() {
      const id = String((await call<{ data: { nextTask: { id: number } } }>(agent, "next_task", { projectRoot })).data.nextTask.id);
      for (const status of ["in-progress", "done"]) await agent.text("set_task_status", { projectRoot, id, status });
    },
    close: () => agent.close(),
  };
};

const backlogMd: Peer = async (site, modules, tasks) => {
  const program = join(modules, `backlog.md-linux-${process.arch}/backlog`);
  const init = ["init", "shop", "--defaults", "--integration-mode", "none"];
  execFileSync(program, init, { cwd: site.repo, env: site.env, stdio: "ignore" });
  for (const id of numbers(tasks)) {
    const fields = `id: TASK-${id}\ntitle: Build part ${id}\nstatus: To Do\nassignee: []\ncreated_date: '2026-01-01 09:00'`;
    const file = join(site.repo, `backlog/tasks/task-${id} - Build-part-${id}.md`);
    writeFileSync(file, `---\n${fields}\nlabels: []\ndependencies: []\nordinal: ${id * 1000}\n---\n`);
  }
  const agent = await new Stdio(site, program, ["mcp", "start"]).initialize();
  return {
    async cycle() {
      const id = /TASK-\d+/.exec(await agent.text("task_list", { status: "To Do", limit: 1 }))?.[0];
      for (const status of ["In Progress", "Done"]) await agent.text("task_edit", { id, status });
    },
    close: () => agent.close(),
  };
};

export const PEERS: Record<string, Peer> = { "Vibe Kanban": vibeKanban, "Task Master": taskMaster, "Backlog.md": backlogMd };
