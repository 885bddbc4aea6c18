// `tandem takeover` at a terminal, in the real Claude Code and Codex. Only the model behind them is scripted.
import { spawn } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { cliEnv, MODEL_KEY, pinned, test } from "../support/agent-clis.ts";
import { expect, type Site, task } from "../support/fixtures.ts";
import { which } from "../support/programs.ts";

/** What a person who has used the CLI before has in their home. It says nothing of Tandem's tools. */
function settle(cli: "claude" | "codex", site: Site, url: string): Record<string, string> {
  const work = join(site.home, "work", site.code);
  const trusted = ["0", "1", "mirror.git", "."].map((name) => join(work, name));
  fs.symlinkSync(pinned(cli), join(site.root, "bin", cli));
  fs.mkdirSync(join(site.root, `.${cli}`));
  if (cli === "claude") {
    const projects = Object.fromEntries(trusted.map((folder) => [folder, { hasTrustDialogAccepted: true }]));
    const state = { hasCompletedOnboarding: true, customApiKeyResponses: { approved: [MODEL_KEY.slice(-20)] }, projects };
    fs.writeFileSync(join(site.root, ".claude.json"), JSON.stringify(state));
    fs.writeFileSync(join(site.root, ".claude/settings.json"), JSON.stringify({ permissions: { defaultMode: "acceptEdits" } }));
    return { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: MODEL_KEY };
  }
  const config = [
    'model_provider = "mock"\ncheck_for_update_on_startup = false\nsandbox_mode = "workspace-write"',
    `[model_providers.mock]\nname = "mock"\nbase_url = "${url}/v1"\nenv_key = "KEY"\nwire_api = "responses"`,
    ...trusted.map((folder) => `[projects.${JSON.stringify(folder)}]\ntrust_level = "trusted"`),
  ];
  fs.writeFileSync(join(site.root, ".codex/config.toml"), config.join("\n"));
  return { KEY: MODEL_KEY };
}

for (const cli of ["claude", "codex"] as const) {
  test(`takeover opens the real ${cli} on the mission's work, and its report goes on to the train`, async ({ site, model }) => {
    test.skip(process.platform !== "linux", "The terminal comes from util-linux's `script`.");
    const { goal } = await site.approved("Cart", [task("Add the cart", { files: ["cart.txt", "total.txt"] })]);
    await site.owner("run", goal, "--review", "none");
    site.spawn(["worker", "--command", 'echo half > cart.txt; touch "$HOME/working"; sleep 1000']);
    await expect.poll(() => fs.existsSync(join(site.root, "working"))).toBe(true);

    model.script = () => [
      { write: "total.txt", content: "mine\n" },
      { call: "task_complete", input: { result: "Finished by hand." } },
    ];
    const env = { ...site.env, ...cliEnv(site, model), ...settle(cli, site, model.url), TERM: "xterm" };
    fs.symlinkSync(which("stty") ?? "stty", join(site.root, "bin/stty"));
    const command = `stty cols 120 rows 40; exec tandem takeover TDM-1 --agent ${cli}`;
    const terminal = spawn(which("script") ?? "script", ["-qec", command, "/dev/null"], { cwd: site.repo, env });
    let screen = "";
    terminal.stdout.on("data", (chunk: Buffer) => {
      screen += chunk.toString();
      if (chunk.includes("\x1b[6n")) terminal.stdin.write("\x1b[1;1R");
    });
    terminal.stdin.on("error", () => {});
    try {
      // Enter allows the tool call that the CLI asks about.
      const allow = () => (terminal.stdin.write("\r"), model.finished.some(({ prompt }) => prompt.includes("Add the cart")));
      await expect.poll(allow, { intervals: [1000], timeout: 90_000 }).toBe(true);
      // Both quit on Ctrl-C twice in a row.
      const quit = () => (terminal.exitCode === null && terminal.stdin.write("\x03"), terminal.exitCode);
      await expect.poll(quit, { intervals: [300], timeout: 60_000 }).toBe(0);
    } finally {
      terminal.kill();
      await test.info().attach("terminal", { body: stripVTControlCharacters(screen) });
    }

    await expect.poll(() => site.owner("show", "TDM-1")).toMatchObject({ state: "done", result: "Finished by hand." });
    const show = (file: string) => site.git("--git-dir", `${site.home}/repos/${site.code}.git`, "show", `tandem/${goal}:${file}`);
    await expect(() => expect(["cart.txt", "total.txt"].map(show)).toEqual(["half", "mine"])).toPass({ timeout: 30_000 });
  });
}
