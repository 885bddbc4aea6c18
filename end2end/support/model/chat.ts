import type { Json } from "../agent.ts";
import { objects, textOf, thisRun, type ToolStep, userText, type Wire } from "./script.ts";

function tool(step: ToolStep): [name: string, input: Json] {
  if ("read" in step) return ["Read", { path: step.read }];
  if ("write" in step) return ["Write", { path: step.write, content: step.content }];
  if ("shell" in step) return ["Bash", { command: step.shell, ...(step.background && { run_in_background: true, description: "Serve" }) }];
  return [`mcp__tandem__${step.call}`, step.input];
}

/** OpenAI Chat Completions, for Kimi Code. */
export const chat: Wire = {
  path: /\/chat\/completions$/,

  read(request) {
    const messages = objects(request.messages);
    const results = thisRun(messages).filter(({ role }) => role === "tool").map(({ content }) => textOf(content));
    return { model: String(request.model), prompt: userText(messages), results };
  },

  reply(step, id, model) {
    const [name, input] = "say" in step ? [] : tool(step);
    const call = { index: 0, id, type: "function", function: { name, arguments: JSON.stringify(input) } };
    const delta = "say" in step ? { content: step.say } : { tool_calls: [call] };
    const chunk = { id, object: "chat.completion.chunk", model };
    const usage = { prompt_tokens: 1000, completion_tokens: 50, total_tokens: 1050 };
    return [
      { ...chunk, choices: [{ index: 0, delta: { role: "assistant", ...delta } }] },
      { ...chunk, choices: [{ index: 0, delta: {}, finish_reason: name ? "tool_calls" : "stop" }], usage },
      "[DONE]",
    ];
  },

  refusal(kind) {
    if (kind === "model") return { status: 404, error: { type: "resource_not_found_error", message: "Not found the model" } };
    return kind === "auth"
      ? { status: 401, error: { type: "invalid_authentication_error", message: "Invalid Authentication" } }
      : { status: 403, error: { type: "access_terminated_error", message: "You've reached your usage limit." } };
  },
};
