import { objects, resetsAt, textOf, thisRun, type ToolStep, userText, type Wire } from "./script.ts";

function tool(step: ToolStep): [name: string, input: unknown] {
  if ("read" in step) return ["exec_command", { cmd: `cat '${step.read}'` }];
  if ("shell" in step) return ["exec_command", { cmd: step.shell }];
  if ("call" in step) return [`mcp__${step.server ?? "tandem"}__${step.call}`, step.input];
  const lines = step.content.replace(/\n$/, "").replace(/^/gm, "+");
  return ["apply_patch", `*** Begin Patch\n*** Add File: ${step.write}\n${lines}\n*** End Patch\n`];
}

/** OpenAI Responses, for Codex, whose models call their tools from JavaScript. */
export const responses: Wire = {
  path: /\/responses$/,

  read(request) {
    const items = objects(request.input);
    const results = thisRun(items).filter(({ type }) => type === "custom_tool_call_output").map(({ output }) => textOf(output));
    return { model: String(request.model), prompt: userText(items), results };
  },

  reply(step, id) {
    const [name, input] = "say" in step ? [] : tool(step);
    const code = `text(await tools.${name}(${JSON.stringify(input)}));`;
    const item =
      "say" in step
        ? { type: "message", role: "assistant", id, content: [{ type: "output_text", text: step.say }] }
        : { type: "custom_tool_call", call_id: id, name: "exec", input: code };
    const usage = { input_tokens: 1000, output_tokens: 50, total_tokens: 1050 };
    return [
      { type: "response.created", response: { id } },
      { type: "response.output_item.done", item },
      { type: "response.completed", response: { id, usage } },
    ];
  },

  refusal(kind) {
    if (kind === "model") return { status: 404, error: { code: "model_not_found", message: "The model does not exist." } };
    if (kind === "credit") {
      const headers = { "x-codex-rate-limit-reached-type": "workspace_member_credits_depleted" };
      return { status: 429, headers, error: { type: "usage_limit_reached", plan_type: "business" } };
    }
    return kind === "auth"
      ? { status: 401, error: { code: "invalid_api_key", message: "Incorrect API key provided" } }
      : { status: 429, error: { type: "usage_limit_reached", plan_type: "plus", resets_at: resetsAt() } };
  },
};
