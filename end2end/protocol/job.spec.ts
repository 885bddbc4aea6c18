// `tandem do` at a terminal, with the real Claude Code. Only the model behind it is scripted.
import * as fs from "node:fs";
import { join } from "node:path";
import { cliEnv, MODEL_KEY, pinned, type Step, test } from "../support/agent-clis.ts";
import { expect, Site } from "../support/fixtures.ts";
import { Terminal } from "../support/terminal.ts";

const ASKS = "[m]erge, [c]hange, [t]ry or [d]rop?";

test("one command takes a job from a fresh home, through a message and a change, to a merged commit", async ({ model }) => {
  test.skip(process.platform !== "linux", "The terminal comes from util-linux's `script`.");
  test.slow();
  const site = new Site({ TANDEM_SANDBOX_WRITE: "" });
  site.commit("Greet", { "greeting.txt": "helo\n" });
  // Claude Code is on PATH and signed in, and Tandem is told nothing of it.
  fs.symlinkSync(pinned("claude"), join(site.root, "bin/claude"));
  const login = { ANTHROPIC_BASE_URL: model.url, CLAUDE_CODE_OAUTH_TOKEN: MODEL_KEY };
  const env = { ...site.env, ...cliEnv(site, model), ...login };

  const told = Promise.withResolvers<void>();
  const rewrite = (content: string): Step[] => [
    { read: "greeting.txt" },
    { write: "greeting.txt", content },
    { call: "task_complete", input: { result: `It says ${content}` } },
  ];
  model.script = async ({ prompt, results }) => {
    if (prompt.includes("You are the reviewer")) {
      const criteria = [{ criterion: "1", met: true, evidence: "Read greeting.txt." }];
      return [{ call: "review_submit", input: { verdict: "pass", summary: "Spelt right.", criteria } }];
    }
    if (results.length === 1) await told.promise;
    return rewrite(prompt.includes("Add an exclamation mark") ? "hello!\n" : "hello\n");
  };

  const command = "exec tandem do 'Fix the greeting' --check 'grep -q hello greeting.txt'";
  const terminal = new Terminal(command, site.repo, env);
  try {
    expect(fs.existsSync(site.home)).toBe(false);
    await terminal.shows("Working, with sonnet", "read  greeting.txt");
    terminal.type("Leave the readme alone");
    await terminal.shows("sent");
    told.resolve();
    await terminal.shows("changed  greeting.txt", "Reviewing, with opus", "-helo", "+hello", "proven", "Spelt right.", ASKS);
    expect(model.billed.some(({ request }) => request.includes("Leave the readme alone"))).toBe(true);

    terminal.type("c");
    await terminal.shows("What should change?");
    terminal.type("Add an exclamation mark");
    await terminal.shows("-helo", "+hello!", "proven", ASKS);
    terminal.type("t");
    await terminal.shows("This shell is in the sandbox");
    terminal.type("cat greeting.txt README.md; exit");
    await terminal.shows("# Shop", ASKS);
    expect(site.git("show", "main:greeting.txt")).toBe("helo");

    terminal.type("m");
    await terminal.shows("G-1 is merged into main");
    await expect.poll(() => terminal.process.exitCode).toBe(0);
    expect(fs.readFileSync(join(site.repo, "greeting.txt"), "utf8")).toBe("hello!\n");
    expect(site.git("log", "--format=%s", "main")).toContain("TDM-1: Fix the greeting");
    expect(site.git("status", "--porcelain")).toBe("");
  } finally {
    told.resolve();
    terminal.process.kill();
    await test.info().attach("terminal", { body: terminal.screen });
    await site.dispose();
  }
});
