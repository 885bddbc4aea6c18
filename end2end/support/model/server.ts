import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import type { Json } from "../agent.ts";
import { answerMcp, type McpMessage, VAULT } from "../vault-server.ts";
import { anthropic } from "./anthropic.ts";
import { chat } from "./chat.ts";
import { gemini } from "./gemini.ts";
import { responses } from "./responses.ts";
import type { Conversation, Script, Step } from "./script.ts";

const WIRES = [anthropic, responses, gemini, chat];

/** Stands in for every hosted model, on loopback. Each reply counts as 1,000 tokens in and 50 out. */
export class ScriptedModel {
  script: Script = () => [];
  /** Each run that reached its final answer. */
  readonly finished: Conversation[] = [];
  /** Each request that was answered, and so would be billed. */
  readonly billed: Conversation[] = [];
  /** What scripts threw. */
  readonly errors: unknown[] = [];
  url = "";

  readonly #server = createServer((request, response) => {
    this.#answer(request, response).catch((error: unknown) => {
      // A CLI that is killed in mid-request is no fault of the script.
      if (request.complete) this.errors.push(error);
      response.writeHead(400).end(JSON.stringify({ error: { message: String(error) } }));
    });
  });

  async start(): Promise<this> {
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
    this.url = `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
    return this;
  }

  stop(): void {
    this.#server.close().closeAllConnections();
  }

  async #answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const path = new URL(request.url ?? "", this.url).pathname;
    if (path === "/mcp") return serveVault(request, response);
    const wire = WIRES.find((wire) => request.method === "POST" && wire.path.test(path));
    if (!wire) return void response.writeHead(404).end('{"error":{"message":"Not scripted."}}');

    const body = (await json(request)) as Json;
    const { authorization, "x-api-key": anthropicKey, "x-goog-api-key": googleKey } = request.headers;
    const key = String(anthropicKey ?? googleKey ?? authorization).replace(/^Bearer /, "");
    const conversation = { ...wire.read(body, path), key, request: JSON.stringify(body) };
    // A request with no tools is a chore of the CLI's own, such as naming the session. Codex never lists its tools.
    const isChore = wire !== responses && !(Array.isArray(body.tools) && body.tools.length > 0);
    const scripted = isChore ? undefined : (await this.script(conversation))[conversation.results.length];
    const step: Step = scripted ?? { say: "All done." };

    if ("refuse" in step) {
      if (step.refuse === "network") return void request.socket.resetAndDestroy();
      const { status, error, headers } = wire.refusal(step.refuse);
      return void response.writeHead(step.status ?? status, { "content-type": "application/json", ...headers, ...step.headers }).end(JSON.stringify({ error }));
    }
    if ("say" in step && !isChore) this.finished.push(conversation);
    this.billed.push(conversation);
    const events = wire.reply(step, `id_${randomUUID().replaceAll("-", "")}`, conversation.model, body);
    response.writeHead(200, { "content-type": "text/event-stream" }).end(events.map(serverSent).join(""));
  }
}

/** Stands in for a hosted MCP server, which opens only to the right bearer token. */
async function serveVault(request: IncomingMessage, response: ServerResponse): Promise<void> {
  if (request.method !== "POST") return void response.writeHead(405).end();
  const open = () => (request.headers.authorization === `Bearer ${VAULT.VAULT_WORD}` ? "It opens." : "It stays shut.");
  const answer = answerMcp((await json(request)) as McpMessage, open);
  response.writeHead(answer ? 200 : 202, { "content-type": "application/json" }).end(answer);
}

function serverSent(event: Json | string): string {
  if (typeof event === "string") return `data: ${event}\n\n`;
  return `${typeof event.type === "string" ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`;
}
