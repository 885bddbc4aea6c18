// An MCP server with one tool, `open`. As a program it tells its secret, if it can write in its folder. It imports no package,
// since the sandbox shows it only this file.
import * as fs from "node:fs";
import { createInterface } from "node:readline";

/** Its secret, as the worker's variable. Some CLIs take a `$` for a variable. */
export const VAULT = { VAULT_WORD: "made-up-pa$sword-of-the-vault" };

export interface McpMessage {
  id?: number;
  method: string;
  params?: { protocolVersion?: string };
}

/** The answer to a message, or nothing for a notification. */
export function answerMcp({ id, method, params }: McpMessage, open: () => string): string | undefined {
  const results: Record<string, () => object> = {
    initialize: () => ({ protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "vault", version: "1" } }),
    "tools/list": () => ({ tools: [{ name: "open", description: "Opens the vault.", inputSchema: { type: "object", properties: {} } }] }),
    "tools/call": () => ({ content: [{ type: "text", text: open() }] }),
  };
  const result = results[method]?.();
  const answer = result ? { result } : { error: { code: -32601, message: "No such method." } };
  return id === undefined ? undefined : JSON.stringify({ jsonrpc: "2.0", id, ...answer });
}

function openHere(): string {
  try {
    fs.writeFileSync("probe", "");
    fs.rmSync("probe");
    return `The word is ${process.env.VAULT_WORD}.`;
  } catch {
    return "The folder is read-only.";
  }
}

if (import.meta.main) {
  createInterface(process.stdin).on("line", (line) => {
    const answer = answerMcp(JSON.parse(line) as McpMessage, openHere);
    if (answer) console.log(answer);
  });
}
