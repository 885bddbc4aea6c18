// An OpenCode plugin for one mission. It notes what the protocol leaves out: each reply's cost, and the provider's refusals.
import { appendFileSync } from "node:fs";

const { journal, places } = SETTINGS;

// OpenCode has found the run's folders by now. Git, package managers and browsers are to find their usual ones.
for (const [name, usual] of Object.entries(places)) {
  if (usual) process.env[name] = usual;
  else delete process.env[name];
}

export const TandemMission = async () => {
  const note = (record) => appendFileSync(journal, `${JSON.stringify(record)}\n`);
  const models = new Map();
  return {
    async event({ event: { type, properties } }) {
      const { info, part, status, error } = properties;
      if (type === "message.updated") models.set(info.id, info.modelID);
      if (type === "message.part.updated" && part.type === "step-finish") {
        const { id, sessionID: session, tokens, cost } = part;
        note({ type: "reply", id, session, model: models.get(part.messageID), tokens, cost });
      }
      if (type === "session.status" && status.type === "retry") {
        note({ type: "retry", message: status.message, attempt: status.attempt, at: status.next, wait: status.next - Date.now() });
      }
      if (type === "session.error" && error?.name !== "MessageAbortedError") {
        note({ type: "error", name: error?.name, message: error?.data?.message, status: error?.data?.statusCode });
      }
    },
  };
};
