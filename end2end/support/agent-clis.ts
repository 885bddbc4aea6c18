import * as fs from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { test as base, expect, type Site } from "./fixtures.ts";
import { ScriptedModel } from "./model/server.ts";

export type { Conversation, Step } from "./model/script.ts";
export { VAULT } from "./vault-server.ts";

export const CLIS = ["claude", "codex", "gemini", "kimi"] as const;
export type Cli = (typeof CLIS)[number];

/** Those that a worker drives through the Agent Client Protocol. */
export const ACP_CLIS = ["opencode", "qwen", "copilot"] as const;
export type AcpCli = (typeof ACP_CLIS)[number];

export const MODEL_KEY = "made-up-key-for-the-scripted-model";

/** Adds `model`, a running scripted model. An error in its script fails the test. */
export const test = base.extend<{ model: ScriptedModel }>({
  model: async ({}, use) => {
    const model = await new ScriptedModel().start();
    await use(model);
    model.stop();
    expect(model.errors).toEqual([]);
  },
});

/** The pinned copy that scripts/test installs. A CLI on PATH, with its owner's login, is never used. */
export function pinned(cli: Cli | AcpCli): string {
  const cache = process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache");
  const path = join(cache, "tandem/agent-clis/node_modules/.bin", cli);
  if (!fs.existsSync(path)) throw new Error(`There is no ${path}. Run scripts/test, which installs it.`);
  return path;
}

/** What a CLI needs, on top of the site's environment, to run and to call nobody but the scripted model. */
export function cliEnv(site: Site, model: ScriptedModel): Record<string, string> {
  const node = join(site.root, "bin/node");
  if (!fs.existsSync(node)) fs.symlinkSync(process.execPath, node);
  return {
    SHELL: "/bin/bash",
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    KIMI_DISABLE_TELEMETRY: "1",
    OPENCODE_DISABLE_MODELS_FETCH: "1",
    QWEN_USAGE_STATISTICS_ENABLED: "false",
    // The scripted model is no proxy, so whatever a CLI still sends to its maker goes nowhere.
    HTTPS_PROXY: model.url,
    NO_PROXY: "127.0.0.1",
  };
}

/**
 * Adds an account to the site's config.toml that runs a real CLI on the scripted model, with a made-up API key.
 * `subscription` is Claude Code with a made-up login instead. `more` is further lines of the account.
 */
export function addAccount(site: Site, model: ScriptedModel, kind: Cli | AcpCli | "glm" | "subscription", more = ""): void {
  const agent = kind === "subscription" ? "claude" : kind;
  const keyFile = join(site.root, "model.key");
  fs.writeFileSync(keyFile, MODEL_KEY);
  const toml = (fields: Record<string, string>) =>
    Object.entries(fields).map(([name, value]) => `${name} = ${JSON.stringify(value)}\n`).join("");
  const account = {
    agent,
    program: pinned(agent === "glm" ? "claude" : agent),
    base_url: ["claude", "glm", "gemini"].includes(agent) ? model.url : `${model.url}/v1`,
    ...(kind !== "subscription" && { key_file: keyFile }),
  };
  const env = { ...cliEnv(site, model), ...(kind === "subscription" && { CLAUDE_CODE_OAUTH_TOKEN: MODEL_KEY }) };
  addToConfig(site, `[[accounts]]\n${toml(account)}${more}\n[accounts.env]\n${toml(env)}`);
}

/** Adds `vault`, a script outside the sandbox's reach, and `remote`, on HTTP. Gives the line with which an account names them. */
export function addMcpServers(site: Site, model: ScriptedModel): string {
  const script = join(site.root, "vault.ts");
  fs.copyFileSync(join(import.meta.dirname, "vault-server.ts"), script);
  addToConfig(site, `[[mcp_servers]]\nname = "vault"\nprogram = "node"\nargs = ["~/vault.ts"]\nsecret_env = ["VAULT_WORD"]`);
  addToConfig(site, `[[mcp_servers]]\nname = "remote"\nurl = "${model.url}/mcp"\nkey_env = "VAULT_WORD"`);
  return 'mcp_servers = ["vault", "remote"]';
}

export function addToConfig(site: Site, toml: string): void {
  fs.appendFileSync(join(site.home, "config.toml"), `\n${toml}\n`);
}
