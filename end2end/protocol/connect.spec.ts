import { execFile } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { ACP_CLIS, type AcpCli, type Cli, cliEnv, CLIS, MODEL_KEY, pinned, test } from "../support/agent-clis.ts";
import { expect, type Site, task } from "../support/fixtures.ts";
import type { ScriptedModel } from "../support/model/server.ts";

const PROMPT = "Work the queue.";

/** How a person runs each CLI, with no word about Tandem: whatever it knows comes from `tandem connect`. */
function session(cli: Cli | AcpCli, url: string): [args: string[], env: Record<string, string>] {
  const provider = `model_providers.mock={name="mock",base_url="${url}/v1",env_key="KEY",wire_api="responses"}`;
  switch (cli) {
    case "claude":
      return [["-p", PROMPT, "--permission-mode", "acceptEdits"], { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: MODEL_KEY }];
    case "codex":
      // A scripted model answers at once, maybe before a server that is not required has started.
      return [
        ["exec", "-s", "workspace-write", "-c", 'model_provider="mock"', "-c", provider, "-c", "mcp_servers.tandem.required=true", PROMPT],
        { KEY: MODEL_KEY },
      ];
    case "gemini":
      return [
        ["-p", PROMPT, "-m", "gemini-2.5-pro", "--approval-mode", "auto_edit"],
        { GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: MODEL_KEY, GEMINI_CLI_TRUST_WORKSPACE: "true" },
      ];
    case "kimi":
      return [["-p", PROMPT], { KIMI_MODEL_NAME: "kimi", KIMI_MODEL_API_KEY: MODEL_KEY, KIMI_MODEL_BASE_URL: `${url}/v1` }];
    case "opencode": {
      const mock = { npm: "@ai-sdk/openai-compatible", options: { baseURL: `${url}/v1` }, models: { big: {} } };
      // It would otherwise try for a minute to download its kit for plugins.
      return [["run", "-m", "mock/big", PROMPT], { OPENCODE_CONFIG_CONTENT: JSON.stringify({ provider: { mock } }), npm_config_offline: "true" }];
    }
    case "qwen":
      return [["--approval-mode", "auto-edit", PROMPT], { OPENAI_BASE_URL: `${url}/v1`, OPENAI_API_KEY: MODEL_KEY, OPENAI_MODEL: "big" }];
    case "copilot":
      return [["-p", PROMPT, "--allow-all-tools"], { COPILOT_PROVIDER_BASE_URL: `${url}/v1`, COPILOT_MODEL: "big", COPILOT_OFFLINE: "true" }];
  }
}

async function runCli(cli: Cli | AcpCli, site: Site, model: ScriptedModel): Promise<void> {
  const [args, env] = session(cli, model.url);
  // TANDEM_HOME too must reach the server and the hook through the settings alone.
  const all = { ...site.env, ...cliEnv(site, model), ...env, TANDEM_HOME: undefined };
  const running = promisify(execFile)(pinned(cli), args, { cwd: site.repo, env: all });
  running.child.stdin?.end();
  await running;
}

for (const cli of [...CLIS, ...ACP_CLIS]) {
  test(`after connect, the real ${cli} has Tandem's tools, and its hook guards another agent's file`, async ({ site, model }) => {
    await site.approved("Cart", [task("Theirs", { files: ["theirs.txt"] }), task("Mine", { files: ["mine.txt"] })]);
    await (await site.agent("other")).call("task_claim", { id: "TDM-1" });
    fs.mkdirSync(join(site.root, ".gemini"));
    const gemini = { security: { auth: { selectedType: "gemini-api-key" } }, privacy: { usageStatisticsEnabled: false } };
    fs.writeFileSync(join(site.root, ".gemini/settings.json"), JSON.stringify(gemini));
    await site.owner("connect", cli);

    model.script = () => [
      { call: "task_claim", input: { id: "TDM-2" } },
      { write: join(site.repo, "mine.txt"), content: "mine\n" },
      { write: join(site.repo, "theirs.txt"), content: "theirs\n" },
      { call: "task_complete", input: { id: "TDM-2", result: "Written." } },
    ];
    await runCli(cli, site, model);

    const results = model.finished[0]?.results;
    expect(await site.state("TDM-2"), JSON.stringify(results)).toBe("done");
    expect(results?.[2]).toContain("TDM-1");
    expect(fs.readdirSync(site.repo).filter((name) => name.endsWith(".txt"))).toEqual(["mine.txt"]);
    // The CLI has rewritten its own files by now.
    expect(await site.owner("doctor")).toMatchObject({ ok: true });
    await site.owner("disconnect");
    expect(await site.owner("disconnect")).toMatchObject({ changes: [] });
  });
}
