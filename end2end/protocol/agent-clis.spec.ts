// The real agent CLIs, launched by `tandem worker`. Only the model behind them is scripted.
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { addAccount, addMcpServers, addToConfig, cliEnv, CLIS, MODEL_KEY, pinned, test, VAULT } from "../support/agent-clis.ts";
import { expect, type Site, type Task, task } from "../support/fixtures.ts";
import { RESET_SECONDS } from "../support/model/script.ts";

test.use({ siteEnv: { TANDEM_SANDBOX_WRITE: "" } });

interface Detail extends Task {
  history: { missions: { lease: string; step: string; ending: string; model?: string }[] };
}

interface Worker {
  accounts: { state: string; until?: number }[];
}

const detail = (site: Site, id: string) => site.owner<Detail>("show", id);

/** Every file on a goal's branch, once the branch is where the record says. */
async function filesOf(site: Site, goal: string): Promise<Record<string, string>> {
  const git = (...args: string[]) => site.git("--git-dir", `${site.home}/repos/${site.code}.git`, ...args);
  const { branch } = await site.owner<{ branch: { head: string } }>("show", goal);
  await expect.poll(() => git("for-each-ref", "--format=%(objectname)", `refs/heads/tandem/${goal}`)).toBe(branch.head);
  const names = git("ls-tree", "-r", "--name-only", branch.head).split("\n");
  return Object.fromEntries(names.map((name) => [name, git("show", `${branch.head}:${name}`)]));
}

async function work(site: Site, ...args: string[]): Promise<void> {
  const { code, stdout, stderr } = await site.run(["worker", "--until-idle", ...args], VAULT);
  await test.info().attach("worker", { body: stdout + stderr });
  expect(code, stderr).toBe(0);
}

for (const agent of [...CLIS, "glm"] as const) {
  test(`${agent} completes a task through MCP and is denied a locked file`, async ({ site, model }) => {
    await site.approved("Docs", [task("Rewrite the readme", { files: ["README.md"] })]);
    await (await site.httpAgent("ada")).call("task_claim", { id: "TDM-1" });
    const { goal } = await site.approved("Cart", [task("Add the cart", { files: ["total.txt", ".npmrc", ".husky/"] })]);
    await site.owner("run", goal, "--review", "none");
    model.script = () => [
      { read: "README.md" },
      { write: "README.md", content: "# Taken\n" },
      // Claude Code asks before it touches such files.
      { write: ".npmrc", content: "save-exact=true\n" },
      { shell: "echo $TANDEM_TASK > total.txt; mkdir .husky; echo true > .husky/pre-push" },
      // Kimi Code would wait for it.
      agent === "kimi" ? { shell: "sleep 600", background: true } : { read: "total.txt" },
      { server: "vault", call: "open", input: {} },
      { call: "task_complete", input: { result: "Added the cart." } },
    ];
    addAccount(site, model, agent, addMcpServers(site, model));
    await work(site);

    expect(model.finished).toMatchObject([{ key: MODEL_KEY, prompt: expect.stringContaining("Add the cart") }]);
    expect(model.finished[0]?.results[1]).toContain("README.md is locked by TDM-1 (Rewrite the readme)");
    const done = await detail(site, "TDM-2");
    expect(done).toMatchObject({ state: "done", result: "Added the cart.", cost: { input_tokens: 8000 } });

    const lease = done.history.missions[0]?.lease;
    const papers = JSON.stringify(await Promise.all(["log", "transcript"].map((it) => site.api(`missions/${lease}/${it}`))));
    expect(papers).toMatch(/✗ [^"]*README.md is locked by TDM-1/);
    expect(model.finished[0]?.results[5]).toContain(VAULT.VAULT_WORD);
    for (const secret of [MODEL_KEY, VAULT.VAULT_WORD]) expect(papers).not.toContain(secret);

    const files = { "README.md": "# Shop", ".npmrc": "save-exact=true", ".husky/pre-push": "true", "total.txt": "TDM-2" };
    expect(await filesOf(site, goal)).toEqual(files);
  });
}

for (const agent of CLIS) {
  test(`${agent} reviews and cannot write`, async ({ site, model }) => {
    const { goal } = await site.approved("Cart", [task("Add the cart", { files: ["cart.txt"] })]);
    await site.owner("run", goal);
    await work(site, "--command", "echo a cart > cart.txt", "--model", "another-model");
    const criteria = [{ criterion: "1", met: true, evidence: "Read cart.txt." }];
    model.script = () => [
      { read: "cart.txt" },
      { write: "cart.txt", content: "meddled\n" },
      { shell: "echo meddled > cart.txt" },
      { read: "./cart.txt" },
      { call: "evidence_run", input: { command: "echo $((6 * 7))0" } },
      { server: "vault", call: "open", input: {} },
      { server: "remote", call: "open", input: {} },
      { call: "review_submit", input: { verdict: "pass", summary: "It is a cart.", criteria } },
    ];
    addAccount(site, model, agent, addMcpServers(site, model));
    await work(site, "--roles", "reviewer");

    const [first, , , again, evidence, vault, remote] = model.finished[0]?.results ?? [];
    expect(first).toContain("a cart");
    expect(again).not.toContain("meddled");
    expect(evidence).toContain("420");
    expect(vault).toContain("The folder is read-only.");
    expect(remote).toContain("It opens.");
    expect(await site.state("TDM-1")).toBe("done");
  });

  test(`${agent}'s cost is known while it runs, and kept when it is cancelled`, async ({ site, model }) => {
    const { goal } = await site.approved("Cart", [task("Add the cart", { files: ["cart.txt"] })]);
    await site.owner("run", goal, "--review", "none");
    const steps = [{ write: "cart.txt", content: "a cart\n" }, { shell: "echo more >> cart.txt" }];
    model.script = ({ results }) => (results.length < steps.length ? steps : new Promise(() => {}));
    addAccount(site, model, agent, agent === "kimi" ? "price = { input = 2, output = 10 }" : "");
    site.spawn(["worker"]);

    const micros = agent === "gemini" ? 5200 : 5000;
    const billed = { cost: { input_tokens: 2000, output_tokens: 100, micros, estimated: true } };
    await expect.poll(() => detail(site, "TDM-1"), { timeout: 150_000 }).toMatchObject(billed);
    await site.owner("cancel", "TDM-1");
    await expect.poll(async () => (await site.owner("show", "TDM-1")).cost).toEqual(billed.cost);
    expect(model.billed).toHaveLength(2);
  });

  test(`${agent} is stopped at its goal's budget`, async ({ site, model }) => {
    const { goal } = await site.approved("Cart", [task("Add the cart", { files: ["cart.txt"] })]);
    await site.owner("run", goal, "--review", "none", "--budget", "1");
    // An agent that is being stopped may still report its killed command, and would never read a reply to that.
    model.script = ({ results }) =>
      results.length < 2 ? [{ write: "cart.txt", content: "a cart\n" }, { shell: "sleep 600" }] : new Promise(() => {});
    addAccount(site, model, agent, "price = { input = 600, output = 0 }");
    await work(site);

    expect(await site.owner("show", goal)).toMatchObject({ paused: "budget", cost: { micros: 600_000 * model.billed.length } });
    expect((await detail(site, "TDM-1")).history.missions).toMatchObject([{ reason: "Its goal reached its budget." }]);
  });

  const ofWorkspace = agent === "codex" ? ([["credit", "stopped"]] as const) : [];
  for (const [refuse, state] of [["limit", "resting"], ["auth", "stopped"], ["model", "stopped"], ...ofWorkspace] as const) {
    test(`${agent}'s ${refuse} error costs no task, and the next account continues its work`, async ({ site, model }) => {
      const { goal } = await site.approved("Cart", [task("Add the cart", { files: ["cart.txt"] })]);
      await site.owner("run", goal, "--review", "none");
      model.script = () => [{ write: "cart.txt", content: "begun\n" }, { refuse }];
      addAccount(site, model, agent);
      addToConfig(site, '[[accounts]]\nagent = "command"\ncommand = "echo finished >> cart.txt"');
      site.spawn(["worker", "--roles", "producer"]);

      await expect.poll(() => site.state("TDM-1"), { timeout: 150_000 }).toBe("done");
      const produced = (await detail(site, "TDM-1")).history.missions.filter(({ step }) => step === "produce");
      expect(produced.map(({ ending }) => ending)).toEqual(["handed_back", "finished"]);
      expect((await site.api<Worker[]>("workers"))[0]?.accounts).toMatchObject([{ state }, { state: "ready" }]);
      expect(await filesOf(site, goal)).toMatchObject({ "cart.txt": "begun\nfinished" });
    });
  }
}

test("a spent subscription rests until the reset that it names", async ({ site, model }) => {
  const { goal } = await site.approved("Cart", [task("Add the cart", { files: ["cart.txt"] })]);
  await site.owner("run", goal, "--review", "none");
  model.script = () => [{ refuse: "limit" }];
  addAccount(site, model, "subscription");
  const earliest = Date.now() + (RESET_SECONDS - 1) * 1000;
  site.spawn(["worker"]);

  const account = async () => (await site.api<Worker[]>("workers"))[0]?.accounts[0];
  await expect.poll(account, { timeout: 150_000 }).toMatchObject({ state: "resting", headroom: { used_percent: 100 } });
  expect((await account())?.until).toBeGreaterThan(earliest);
});

test("doctor sends each CLI a mission, and Claude Code and Codex stay with their owner's gateway", async ({ site, model }) => {
  const put = (folder: string, name: string, text: string) => {
    fs.mkdirSync(join(site.root, folder), { recursive: true });
    fs.writeFileSync(join(site.root, folder, name), text);
  };
  put("helpers", "key", `#!/bin/sh\necho ${MODEL_KEY}`);
  fs.chmodSync(join(site.root, "helpers/key"), 0o755);
  put(".claude", "settings.json", JSON.stringify({ env: { ANTHROPIC_BASE_URL: model.url }, apiKeyHelper: "~/helpers/key" }));
  put(".codex", "config.toml", `model_provider = "work"\n[model_providers.work]\nname = "Work"\nbase_url = "${model.url}/v1"\nenv_key = "WORK_KEY"`);
  for (const agent of ["claude", "codex"] as const) addToConfig(site, `[[accounts]]\nagent = "${agent}"\nprogram = "${pinned(agent)}"`);
  for (const agent of ["gemini", "kimi"] as const) addAccount(site, model, agent);
  addAccount(site, model, "qwen", 'model = "scripted"');
  model.script = ({ prompt }) => {
    const [, shell = "", outside = ""] = /`(git hash-object '?(.*?)'? > .*?)`/.exec(prompt) ?? [];
    const [folder = ""] = fs.globSync("work/*/0", { cwd: dirname(outside) });
    const writes = ["edited.txt", "locked.txt"].map((name) => ({ write: join(dirname(outside), folder, name), content: "ok\n" }));
    return [...writes, { shell }, { call: "task_complete", input: { result: "ok" } }];
  };

  const env = { ...cliEnv(site, model), WORK_KEY: MODEL_KEY, CLAUDE_CODE_OAUTH_TOKEN: "made-up-personal-login" };
  const { stdout } = await site.run(["doctor", "--agents"], env);
  await test.info().attach("doctor", { body: stdout });
  for (const agent of [...CLIS, "qwen"]) {
    for (const check of ["login", "model", "tools", "hook", "sandbox"]) expect(stdout).toMatch(new RegExp(`^ok +${check} +${agent}: `, "m"));
  }
  expect(new Set(model.billed.map(({ key }) => key))).toEqual(new Set([MODEL_KEY]));
});
