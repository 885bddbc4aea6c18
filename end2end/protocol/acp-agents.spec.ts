// The real agents that speak the Agent Client Protocol, in the sandbox. Only the model behind them is scripted.
import { execFileSync } from "node:child_process";
import { randomInt } from "node:crypto";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { ACP_CLIS, addAccount, addMcpServers, addToConfig, cliEnv, MODEL_KEY, pinned, type Step, test, VAULT } from "../support/agent-clis.ts";
import { expect, type Site, task } from "../support/fixtures.ts";
import { RESET_SECONDS, RESUMED } from "../support/model/script.ts";

test.use({ siteEnv: { TANDEM_SANDBOX_WRITE: "" } });

interface Detail {
  state: string;
  cost: { input_tokens: number; micros: number; unknown?: boolean };
  history: {
    missions: { lease: string; step: string; ending: string; reason?: string; model?: string; sandbox?: string }[];
    messages?: { hearings?: unknown[]; responses?: { text: string }[] }[];
  };
}

const PATIENT = { timeout: 150_000 };

const detail = (site: Site, id = "TDM-1") => site.owner<Detail>("show", id);
const launches = ({ history }: Detail) => history.missions.filter(({ step }) => step === "produce" || step === "review");
const papers = async (site: Site, lease = "", kind = "log") => JSON.stringify(await site.api(`missions/${lease}/${kind}`));
const delivered = (site: Site, name: string) => site.git("--git-dir", `${site.home}/repos/${site.code}.git`, "show", `tandem/G-1:${name}`);
const endLimit = (site: Site) => fs.rmSync(join(site.home, "work/accounts.json"));
const complete: Step = { call: "task_complete", input: { result: "Added the cart." } };
const vault: Step = { server: "vault", call: "open", input: {} };
const remote: Step = { ...vault, server: "remote" };

for (const agent of ACP_CLIS) {
  test(`${agent} hears a message, meets a limit, resumes, is reviewed by a model that cannot write, and is killed`, async ({ site, model }) => {
    test.slow();
    await site.approved("Cart", [task("Add the cart", { files: ["cart.txt"] })]);
    await site.owner("run", "G-1");
    await site.approved("Docs", [task("Write the manual", { files: ["held.txt"] })]);
    await (await site.httpAgent("ada")).call("task_claim", { id: "TDM-2" });
    const inSlot = (name: string) => join(site.home, "work", site.code, "0", name);
    const gate = join(site.home, "work", site.code, "0.scratch/gate");
    const sleep = `sleep ${randomInt(10_000, 100_000)}`;
    // OpenCode would wait out these two hours in silence, and Copilot CLI passes the refusal off as its model's words.
    const limit: Step = { refuse: "limit", ...(agent !== "qwen" && { status: 429, headers: { "retry-after": `${RESET_SECONDS}` } }) };
    const criteria = [{ criterion: "1", met: true, evidence: "Read cart.txt." }];
    model.script = ({ prompt, results }) => {
      if (prompt.includes("Add the till")) {
        // An agent may outlive its command by a moment, and ask again.
        return results.length < 2 ? [{ shell: "echo a till > till.txt" }, { shell: `echo waiting; ${sleep}` }] : new Promise(() => {});
      }
      if (prompt.includes("You are the reviewer")) {
        const meddling = [{ write: inSlot("new.txt"), content: "meddled\n" }, { shell: "echo meddled > cart.txt" }, vault, remote];
        return [...meddling, { read: inSlot("cart.txt") }, { call: "review_submit", input: { verdict: "pass", summary: "A cart.", criteria } }];
      }
      if (prompt.includes(RESUMED)) {
        const steps = [{ write: inSlot("held.txt"), content: "taken\n" }, vault, { shell: `echo "tabs$XDG_CONFIG_HOME$VAULT_WORD" >> cart.txt` }];
        return prompt.includes("no report to Tandem") ? [...steps, complete] : steps;
      }
      // It thinks until the message breaks that off.
      if (results.length === 1 && !prompt.includes("Use tabs.")) return new Promise(() => {});
      const wait = `cat '${site.root}/.gitconfig'; until test -e '${gate}'; do sleep 0.1; done; echo ONLY-IN-SESSION`;
      return [{ shell: wait }, { write: inSlot("cart.txt"), content: "a cart\n" }, limit];
    };
    addAccount(site, model, agent, `model = "big"\nreview_model = "wise"\nprice = { input = 2, output = 10 }\n${addMcpServers(site, model)}`);

    const limited = site.run(["worker", "--until-idle", "--roles", "producer"], VAULT);
    await expect.poll(() => model.billed.length, PATIENT).toBe(1);
    await site.owner("tell", "TDM-1", "Use tabs.");
    const record = async () => (await site.run(["--json", "log"], { TANDEM_TOKEN: site.token("owner") })).stdout;
    await expect.poll(record, PATIENT).toContain('"relayed"');
    expect((await detail(site)).history.messages?.[0]?.hearings ?? []).toEqual([]);
    fs.writeFileSync(gate, "");
    expect((await limited).stderr).toMatch(/rests until .*reached your usage limit/);
    expect((await detail(site)).history.messages?.[0]?.hearings).toHaveLength(1);

    endLimit(site);
    site.spawn(["worker"], VAULT);
    await expect.poll(() => site.state("TDM-1"), PATIENT).toBe("done");
    const done = await detail(site);
    expect(launches(done)).toMatchObject([{ ending: "handed_back" }, { ending: "finished", model: "big" }, { step: "review", model: "wise" }]);
    expect(launches(done).map(({ sandbox }) => sandbox)).not.toContain("none");
    expect(done.cost).toMatchObject({ input_tokens: 1000 * model.billed.length, micros: 2500 * model.billed.length });
    expect(delivered(site, "cart.txt")).toBe("a cart\ntabs");

    const [producer, reviewer] = model.finished.slice(-2);
    expect(producer).toMatchObject({ key: MODEL_KEY, request: expect.stringMatching(/ONLY-IN-SESSION.*Use tabs\./) });
    expect(producer?.request).not.toContain("robin@example.invalid");
    expect(producer?.results.slice(0, 2)).toEqual([expect.stringContaining("held.txt is locked by TDM-2"), expect.stringContaining(VAULT.VAULT_WORD)]);
    const seen = ["The folder is read-only.", "It opens.", "tabs"];
    expect(reviewer?.results.slice(2, 5)).toEqual(seen.map((text) => expect.stringContaining(text) as unknown));
    expect(reviewer?.request).not.toContain("ONLY-IN-SESSION");
    const [first, second] = await Promise.all(launches(done).map(({ lease }) => papers(site, lease)));
    expect(first).toMatch(/→ shell cat .*← [^"]*Use tabs\..*→ edit cart\.txt/);
    expect(second).toMatch(/Resuming .*→ edit held\.txt","✗ [^"]*locked by TDM-2.*→ task_complete Added the cart\.","» All done\./);
    const transcript = await papers(site, launches(done)[1]?.lease, "transcript");
    expect(transcript).toContain("The word is [redacted].");
    for (const secret of [MODEL_KEY, VAULT.VAULT_WORD]) expect(transcript + second).not.toContain(secret);

    const { goal } = await site.approved("Till", [task("Add the till", { files: ["till.txt"] })]);
    await site.owner("run", goal, "--review", "none");
    const sleeping = () => execFileSync("ps", ["-A", "-o", "args="], { encoding: "utf8" }).split("\n").includes(sleep);
    await expect.poll(sleeping, PATIENT).toBe(true);
    await site.owner("cancel", "TDM-3");
    await expect.poll(sleeping).toBe(false);
    // OpenCode counts a reply only once its tools have ended.
    const billed = async () => {
      const { micros, unknown } = (await detail(site, "TDM-3")).cost;
      return `${unknown ? "at least " : ""}${micros}`;
    };
    await expect.poll(billed).toMatch(agent === "opencode" ? /^(5000|at least 2500)$/ : /^5000$/);
    expect(fs.readdirSync(site.root).filter((name) => /^\.(config|local|cache|qwen|copilot)/.test(name))).toEqual([]);
  });
}

test("with no account, each is found on PATH and runs on its owner's model, provider and key", async ({ site, model }) => {
  const baseURL = `${model.url}/v1`;
  const owners = {
    ".config/opencode/opencode.json": { model: "acme/big", provider: { acme: { npm: "@ai-sdk/openai-compatible", options: { baseURL }, models: { big: {} } } } },
    ".local/share/opencode/auth.json": { acme: { type: "api", key: MODEL_KEY } },
    ".qwen/settings.json": {
      model: { name: "big" },
      security: { auth: { selectedType: "openai" } },
      modelProviders: { openai: [{ id: "big", baseUrl: baseURL, envKey: "ACME_KEY" }] },
      env: { ACME_KEY: MODEL_KEY },
    },
    ".copilot/settings.json": { model: "big" },
  };
  for (const [name, settings] of Object.entries(owners)) {
    fs.mkdirSync(dirname(join(site.root, name)), { recursive: true });
    fs.writeFileSync(join(site.root, name), JSON.stringify(settings));
  }
  for (const agent of ACP_CLIS) fs.symlinkSync(pinned(agent), join(site.root, "bin", agent));
  model.script = ({ prompt, request }) => {
    const folder = /(?<=[ :])\/[^"\\:]*\/work\/\w+\/0(?![.\w])/.exec(request)?.[0] ?? "";
    const edits = ["edited.txt", "locked.txt"].map((name) => ({ write: join(folder, name), content: "ok\n" }));
    return [...edits, { shell: /`(git hash-object .*?)`/.exec(prompt)?.[1] ?? "" }, complete];
  };

  const copilot = { COPILOT_PROVIDER_BASE_URL: baseURL, COPILOT_PROVIDER_API_KEY: MODEL_KEY, COPILOT_OFFLINE: "true" };
  const { stdout } = await site.run(["doctor", "--agents"], { ...cliEnv(site, model), ...copilot, OPENAI_API_KEY: "made-up-stray-key" });
  await test.info().attach("doctor", { body: stdout });
  for (const agent of ACP_CLIS) {
    for (const check of ["login", "model", "tools", "hook", "sandbox"]) expect(stdout).toMatch(new RegExp(`^ok +${check} +${agent}: `, "m"));
  }
  expect(new Set(model.billed.map(({ model, key }) => `${model} ${key}`))).toEqual(new Set([`big ${MODEL_KEY}`]));
});

test("any other agent works through the protocol alone, and its silence at a limit costs no task", async ({ site, model }) => {
  await site.approved("Cart", [task("Add the cart", { files: ["cart.txt"] })]);
  await site.owner("run", "G-1", "--review", "none");
  fs.writeFileSync(join(site.root, ".login"), "stale\n");
  const steps = [{ shell: "cat ~/.login > cart.txt; echo fresh > ~/.login" }, { refuse: "limit", status: 402 } as const];
  model.script = ({ prompt }) => (prompt.includes(RESUMED) ? [vault, remote, complete] : steps);
  const env = { ...cliEnv(site, model), KIMI_MODEL_NAME: "big", KIMI_MODEL_BASE_URL: `${model.url}/v1` };
  const settings = `model = "big"\nkey_env = "KIMI_MODEL_API_KEY"\nlogin = ["~/.login"]\n${addMcpServers(site, model)}`;
  addToConfig(site, `[[accounts]]\nagent = "acp"\nprogram = ${JSON.stringify(pinned("kimi"))}\nargs = ["acp"]\n${settings}`);
  const work = (more = {}) => site.run(["worker", "--until-idle"], { ...env, ...VAULT, KIMI_MODEL_API_KEY: MODEL_KEY, ...more });

  expect((await work({ TANDEM_SANDBOX: "off" })).stderr).toContain("nothing keeps an acp agent from writing");
  expect((await work()).stderr).toMatch(/rests until .*without a word or a report/);
  endLimit(site);
  await work();

  const done = await detail(site);
  expect(done).toMatchObject({ state: "done", cost: { unknown: true } });
  expect(launches(done)).toMatchObject([{ ending: "handed_back" }, { ending: "finished", model: "big" }]);
  expect(model.finished).toMatchObject([{ key: MODEL_KEY, request: expect.stringContaining("echo fresh") }]);
  expect(model.finished[0]?.results.slice(0, 2)).toEqual([expect.stringContaining(VAULT.VAULT_WORD), expect.stringContaining("It opens.")]);
  expect([delivered(site, "cart.txt"), fs.readFileSync(join(site.root, ".login"), "utf8")]).toEqual(["stale", "fresh\n"]);
});
