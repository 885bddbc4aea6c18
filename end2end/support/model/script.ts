import type { Json } from "../agent.ts";

/** One move of a scripted model, in words that every CLI has a tool for. */
export type Step =
  | { read: string }
  /** Claude Code replaces only a file that was read first. */
  | { write: string; content: string }
  /** Only Kimi Code is told `background`. */
  | { shell: string; background?: boolean }
  /** An MCP tool: Tandem's, or else that `server`'s. */
  | { call: string; input: Json; server?: string }
  /** The final answer. */
  | { say: string }
  /** `network` drops the connection with no answer. `status` and `headers` take the place of the provider's usual ones. */
  | { refuse: Refusal | "network"; status?: number; headers?: Record<string, string> };

export type ToolStep = Exclude<Step, { say: string } | { refuse: string }>;

/**
 * `limit` is a spent subscription, which resets in two hours where the provider can say so. `model` is one that it lacks.
 * `credit` is a Codex workspace that has none left.
 */
export type Refusal = "limit" | "auth" | "model" | "credit";

/** One run of an agent, as its latest request shows it. */
export interface Conversation {
  model: string;
  /** Everything that the model was told as the user, which includes the mission. */
  prompt: string;
  /** The whole request, with its system prompt and its tools. */
  request: string;
  /** What each step so far brought back. Those of a session that the run resumes are left out. */
  results: string[];
  /** The credential that came with the request. */
  key: string;
}

/**
 * All the steps of the run that a conversation belongs to. It is asked again for each request, and the step after the
 * last result is taken, so a script keeps no state and runs may overlap or start over. Past its end, the model says
 * "All done." A script that waits holds the model's answer back.
 */
export type Script = (conversation: Conversation) => Step[] | Promise<Step[]>;

/** A provider's wire format, with the tools of the CLI that speaks it. */
export interface Wire {
  /** Matches the request's path. */
  path: RegExp;
  read(request: Json, path: string): Omit<Conversation, "key" | "request">;
  /** The server-sent events of one reply. */
  reply(step: ToolStep | { say: string }, id: string, model: string, request: Json): (Json | string)[];
  refusal(kind: Refusal): { status: number; error: Json; headers?: Record<string, string> };
}

export const RESET_SECONDS = 7200;

export function resetsAt(): number {
  return Math.round(Date.now() / 1000) + RESET_SECONDS;
}

/** The objects of what should be a list. */
export function objects(value: unknown): Json[] {
  return Array.isArray(value) ? (value as Json[]) : [];
}

/** The text of a message's content, which is a string or a list of blocks. */
export function textOf(content: unknown): string {
  if (typeof content === "string") return content;
  return objects(content)
    .flatMap((block) => (typeof block.text === "string" ? [block.text] : []))
    .join("\n");
}

/** How the prompt of a run that resumes a session begins. */
export const RESUMED = "You are continuing your own session";

/** The messages of the latest run. */
export function thisRun(messages: Json[]): Json[] {
  return messages.slice(messages.findLastIndex((message) => message.role === "user" && JSON.stringify(message).includes(RESUMED)) + 1);
}

export function userText(messages: Json[], field = "content"): string {
  return messages.flatMap((message) => (message.role === "user" ? [textOf(message[field])] : [])).join("\n");
}
