import type { Json } from "../agent.ts";
import { objects, textOf, thisRun, type ToolStep, userText, type Wire } from "./script.ts";

function kimi(step: ToolStep): [name: string, input: Json] {
  if ("read" in step) return ["Read", { path: step.read }];
  if ("write" in step) return ["Write", { path: step.write, content: step.content }];
  if ("shell" in step) return ["Bash", { command: step.shell, ...(step.background && { run_in_background: true, description: "Serve" }) }];
  return [`mcp__${step.server ?? "tandem"}__${step.call}`, step.input];
}

function opencode(step: ToolStep): [name: string, input: Json] {
  if ("read" in step) return ["read", { filePath: step.read }];
  if ("write" in step) return ["write", { filePath: step.write, content: step.content }];
  if ("shell" in step) return ["bash", { command: step.shell, description: "Run it" }];
  return [`${step.server ?? "tandem"}_${step.call}`, step.input];
}

function qwen(step: ToolStep): [name: string, input: Json] {
  if ("read" in step) return ["read_file", { file_path: step.read }];
  if ("write" in step) return ["write_file", { file_path: step.write, content: step.content }];
  if ("shell" in step) return ["run_shell_command", { command: step.shell }];
  return kimi(step);
}

function copilot(step: ToolStep): [name: string, input: Json] {
  if ("read" in step) return ["view", { path: step.read }];
  if ("write" in step) return ["create", { path: step.write, file_text: step.content }];
  if ("shell" in step) return ["bash", { command: step.shell, description: "Run it", initial_wait: 600 }];
  return [`${step.server ?? "tandem"}-${step.call}`, step.input];
}

/** Each agent is known by its tool that reads. Qwen Code and Copilot CLI take only full paths. */
function tool(step: ToolStep, request: Json): [name: string, input: Json] {
  const offered = objects(request.tools).map((it) => (it.function as Json | undefined)?.name);
  return ([opencode, qwen, copilot].find((agent) => offered.includes(agent({ read: "" })[0])) ?? kimi)(step);
}

/** OpenAI Chat Completions, for Kimi Code, OpenCode, Qwen Code and Copilot CLI. */
export const chat: Wire = {
  path: /\/chat\/completions$/,

  read(request) {
    const messages = objects(request.messages);
    const results = thisRun(messages).filter(({ role }) => role === "tool").map(({ content }) => textOf(content));
    return { model: String(request.model), prompt: userText(messages), results };
  },

  reply(step, id, model, request) {
    const [name, input] = "say" in step ? [] : tool(step, request);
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
