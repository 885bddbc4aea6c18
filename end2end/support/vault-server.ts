// An MCP server with one tool, `open`, which tells its secret and whether it can write in its folder. It imports no package,
// since the sandbox shows it only this file.
import * as fs from "node:fs";
import { createInterface } from "node:readline";

function open(): string {
  try {
    fs.writeFileSync("probe", "");
    fs.rmSync("probe");
    return `The word is ${process.env.VAULT_WORD}.`;
  } catch {
    return "The folder is read-only.";
  }
}

for await (const line of createInterface(process.stdin)) {
  const { id, method, params } = JSON.parse(line) as { id?: number; method: string; params?: { protocolVersion?: string } };
  const results: Record<string, () => object> = {
    initialize: () => ({ protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "vault", version: "1" } }),
    "tools/list": () => ({ tools: [{ name: "open", description: "Opens the vault.", inputSchema: { type: "object", properties: {} } }] }),
    "tools/call": () => ({ content: [{ type: "text", text: open() }] }),
  };
  const result = results[method]?.();
  const answer = result ? { result } : { error: { code: -32601, message: "No such method." } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
}
