import type { Json } from "../agent.ts";
import { objects, RESET_SECONDS, thisRun, type ToolStep, userText, type Wire } from "./script.ts";

const PATH = /\/models\/(.+):streamGenerateContent$/;

function tool(step: ToolStep): Json {
  if ("read" in step) return { name: "read_file", args: { file_path: step.read } };
  if ("write" in step) return { name: "write_file", args: { file_path: step.write, content: step.content } };
  if ("shell" in step) return { name: "run_shell_command", args: { command: step.shell } };
  return { name: `mcp_${step.server ?? "tandem"}_${step.call}`, args: step.input };
}

/** The Gemini API, for Gemini CLI. */
export const gemini: Wire = {
  path: PATH,

  read(request, path) {
    const contents = objects(request.contents);
    const results = thisRun(contents)
      .flatMap(({ parts }) => objects(parts))
      .flatMap(({ functionResponse }) => (functionResponse ? [(functionResponse as Json).response as Json] : []))
      .map((response) => Object.values(response).join("\n"));
    return { model: PATH.exec(path)?.[1] ?? "", prompt: userText(contents, "parts"), results };
  },

  reply(step) {
    const part = "say" in step ? { text: step.say } : { functionCall: tool(step) };
    const usageMetadata = { promptTokenCount: 1000, candidatesTokenCount: 50, totalTokenCount: 1050 };
    return [{ candidates: [{ content: { role: "model", parts: [part] }, finishReason: "STOP" }], usageMetadata }];
  },

  refusal(kind) {
    if (kind === "auth") return { status: 401, error: { code: 401, message: "API key not valid." } };
    if (kind === "model") return { status: 404, error: { code: 404, status: "NOT_FOUND", message: "The model is not found." } };
    const rpc = "type.googleapis.com/google.rpc";
    const details = [
      { "@type": `${rpc}.ErrorInfo`, reason: "QUOTA_EXHAUSTED", domain: "cloudcode-pa.googleapis.com" },
      { "@type": `${rpc}.RetryInfo`, retryDelay: `${RESET_SECONDS}s` },
    ];
    const message = "You have exhausted your capacity on this model. Your quota will reset after 2h0m0s.";
    return { status: 429, error: { code: 429, status: "RESOURCE_EXHAUSTED", message, details } };
  },
};
