import type { Json } from "../agent.ts";
import { objects, RESET_SECONDS, resetsAt, textOf, thisRun, type ToolStep, userText, type Wire } from "./script.ts";

function tool(step: ToolStep): [name: string, input: Json] {
  if ("read" in step) return ["Read", { file_path: step.read }];
  if ("write" in step) return ["Write", { file_path: step.write, content: step.content }];
  if ("shell" in step) return ["Bash", { command: step.shell }];
  return [`mcp__${step.server ?? "tandem"}__${step.call}`, step.input];
}

/** Anthropic Messages, for Claude Code. */
export const anthropic: Wire = {
  path: /\/messages$/,

  read(request) {
    const messages = objects(request.messages);
    const results = thisRun(messages).flatMap(({ content }) => objects(content)).filter(({ type }) => type === "tool_result");
    return { model: String(request.model), prompt: userText(messages), results: results.map((r) => textOf(r.content)) };
  },

  reply(step, id, model) {
    const [name, input] = "say" in step ? [] : tool(step);
    const [block, delta] =
      "say" in step
        ? [{ type: "text", text: "" }, { type: "text_delta", text: step.say }]
        : [{ type: "tool_use", id, name, input: {} }, { type: "input_json_delta", partial_json: JSON.stringify(input) }];
    const usage = { input_tokens: 1000, output_tokens: 1 };
    return [
      { type: "message_start", message: { id, type: "message", role: "assistant", model, content: [], usage } },
      { type: "content_block_start", index: 0, content_block: block },
      { type: "content_block_delta", index: 0, delta },
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: { stop_reason: name ? "tool_use" : "end_turn" }, usage: { output_tokens: 50 } },
      { type: "message_stop" },
    ];
  },

  refusal(kind) {
    if (kind === "auth") return { status: 401, error: { type: "authentication_error", message: "invalid x-api-key" } };
    if (kind === "model") return { status: 404, error: { type: "not_found_error", message: "model: unknown" } };
    const headers = {
      "retry-after": String(RESET_SECONDS),
      "anthropic-ratelimit-unified-status": "rejected",
      "anthropic-ratelimit-unified-reset": String(resetsAt()),
      "anthropic-ratelimit-unified-representative-claim": "five_hour",
    };
    return { status: 429, headers, error: { type: "rate_limit_error", message: "This would exceed your rate limit." } };
  },
};
