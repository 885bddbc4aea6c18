// Tandem's edit hook, as an OpenCode plugin. It tells `tandem hook` of a call as the other agents would.
import { spawn } from "node:child_process";

const { program, args, env, seconds, inMission } = SETTINGS;
const WATCHED = /^(edit|write|apply_patch|tandem_.*)$/;

export const TandemHook = async ({ directory }) => {
  /** Gives the reason if the call is denied. A mission's edit is also denied if the hook does not run. */
  const ask = (event, { tool, sessionID }, input, response) =>
    new Promise((resolve) => {
      const options = { cwd: directory, env: { ...process.env, ...env }, timeout: seconds * 1000 };
      const hook = spawn(program, args, { ...options, stdio: ["pipe", "ignore", "pipe"] });
      const unchecked = inMission ? "Tandem could not check this edit. Try it again." : undefined;
      let reason = "";
      hook.stderr.on("data", (text) => (reason += text));
      hook.on("error", () => resolve(unchecked));
      hook.on("close", (code) => resolve(code === 0 ? undefined : code === 2 ? reason.trim() : unchecked));
      const call = { tool_name: tool, tool_input: input, tool_response: response };
      hook.stdin.on("error", () => {}).end(JSON.stringify({ hook_event_name: event, session_id: sessionID, cwd: directory, ...call }));
    });
  const isWatched = ({ tool }) => WATCHED.test(tool) && !(inMission && tool.startsWith("tandem_"));

  return {
    async "tool.execute.before"(call, { args }) {
      const denial = isWatched(call) && (await ask("PreToolUse", call, args));
      if (denial) throw new Error(denial);
    },
    async "tool.execute.after"(call, response) {
      if (isWatched(call) && call.tool.startsWith("tandem_")) await ask("PostToolUse", call, call.args, response);
    },
  };
};
