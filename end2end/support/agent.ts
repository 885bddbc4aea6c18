import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import { CallToolResultSchema } from "@modelcontextprotocol/sdk/types.js";

export type Json = Record<string, unknown>;

export interface Draft extends Json {
  title: string;
  done_when: string;
}

export interface Plan {
  goal: string;
  tasks: string[];
}

export interface Task extends Json {
  id: string;
  title: string;
  state: string;
  revision: string;
  files?: string[];
  review?: { outcome: string; reason?: string; by: string };
}

export interface Claim {
  task: Task | null;
  claimed?: boolean;
  lease?: string;
  reason?: string;
}

/** A task for `plan_propose`. */
export function task(title: string, fields: Json = {}): Draft {
  return { title, done_when: `${title} has a passing test`, ...fields };
}

/** An agent that talks to Tandem through the official MCP SDK. */
export class Agent {
  readonly client = new Client({ name: "end2end", version: "1" });
  /** What `canvas_connect` answered. HTTP needs it with every call. */
  handle?: string;

  static async over(transport: Transport): Promise<Agent> {
    const agent = new Agent();
    await agent.client.connect(transport);
    return agent;
  }

  async connect(details: Json): Promise<this> {
    this.handle = (await this.call<{ agent: string }>("canvas_connect", details)).agent;
    return this;
  }

  /** A tool's result, which may be a refusal. */
  async attempt<T = Json>(name: string, input: Json = {}): Promise<T & { error?: string; message?: string }> {
    const reply = await this.client.callTool({ name, arguments: { agent: this.handle, ...input } });
    const [first] = CallToolResultSchema.parse(reply).content;
    if (first?.type !== "text") throw new Error(`${name} answered without text`);
    return JSON.parse(first.text) as T & { error?: string };
  }

  /** A tool's result. A refusal throws. */
  async call<T = Json>(name: string, input: Json = {}): Promise<T> {
    const result = await this.attempt<T>(name, input);
    if (result.error) throw new Error(`${name} was refused: ${JSON.stringify(result)}`);
    return result;
  }

  propose(goal: string, tasks: Draft[], brief?: string): Promise<Plan> {
    return this.call<Plan>("plan_propose", { goal, tasks, brief });
  }

  close(): Promise<void> {
    return this.client.close();
  }
}
