// Messages and resumed sessions, with the real agent CLIs in the sandbox. Only the model behind them is scripted.
import * as fs from "node:fs";
import { join } from "node:path";
import { addAccount, type Conversation, type Step, test } from "../support/agent-clis.ts";
import { expect, type Site, task } from "../support/fixtures.ts";
import { RESUMED } from "../support/model/script.ts";

test.use({ siteEnv: { TANDEM_SANDBOX_WRITE: "" } });

interface Detail {
  state: string;
  cost: { input_tokens: number; micros: number };
  history: {
    missions: { lease: string; step: string; ending: string; sandbox?: string }[];
    messages?: { hearings?: unknown[]; responses?: { text: string }[] }[];
  };
}

const PATIENT = { timeout: 120_000 };

const detail = (site: Site) => site.owner<Detail>("show", "TDM-1");
const times = (text: string, part: string) => text.split(part).length - 1;
const isReviewer = ({ prompt }: Conversation) => prompt.includes("You are the reviewer");
const complete: Step = { call: "task_complete", input: { result: "Added the cart." } };

async function runGoal(site: Site, review: string): Promise<void> {
  await site.approved("Cart", [task("Add the cart", { files: ["cart.txt"] })]);
  await site.owner("run", "G-1", "--review", review);
}

for (const [agent, models] of [["claude", ""], ["codex", 'models = { hard = "gpt-6.2-astra" }']] as const) {
  test(`${agent} hears a message in mid-run, resumes for a fix, and shows its reviewer nothing of it`, async ({ site, model }) => {
    await runGoal(site, "one");
    const requests: Conversation[] = [];
    const judged = (met: boolean): Step => {
      const [criteria, findings] = [[{ criterion: "1", met, evidence: "Read it." }], met ? [] : [{ text: "It lacks a total." }]];
      return { call: "review_submit", input: { verdict: met ? "pass" : "changes", summary: "Read it.", criteria, findings } };
    };
    const gate = join(site.home, "work", site.code, "0.scratch/gate");
    const wait = `echo ONLY-IN-SESSION; until test -e '${gate}'; do sleep 0.1; done`;
    model.script = (conversation) => {
      const { prompt } = conversation;
      requests.push(conversation);
      const command = `grep -rs 'ONLY.IN.SESSION' '${site.home}'`;
      if (isReviewer(conversation)) return [{ shell: command }, { call: "evidence_run", input: { command } }, judged(prompt.includes("+a total"))];
      if (prompt.includes(RESUMED)) return [{ shell: "echo a total >> cart.txt" }, complete];
      return [{ shell: wait }, { write: "cart.txt", content: "a cart\n" }, complete, { say: "Tabs it is." }];
    };
    addAccount(site, model, agent, `${models}\nprice = { input = 2, output = 10 }`);
    site.spawn(["worker"]);

    await expect.poll(() => detail(site), PATIENT).toMatchObject({ cost: { input_tokens: 1000 } });
    await site.owner("tell", "TDM-1", "Use tabs.");
    // Claude Code lets its command end first. Codex goes back to its model at once.
    if (agent === "claude") {
      const record = async () => (await site.run(["--json", "log"], { TANDEM_TOKEN: site.token("owner") })).stdout;
      await expect.poll(record, PATIENT).toContain('"relayed"');
      fs.writeFileSync(gate, "");
    }
    await expect.poll(() => site.state("TDM-1"), PATIENT).toBe("done");

    const { state, cost, history } = await detail(site);
    const launched = history.missions.filter(({ step }) => step === "produce" || step === "review");
    expect([state, ...launched.map(({ step }) => step)]).toEqual(["done", "produce", "review", "produce", "review"]);
    expect(launched.map(({ sandbox }) => sandbox)).not.toContain("none");
    expect(requests.slice(0, 2).map(({ request }) => times(request, "Use tabs."))).toEqual([0, 1]);
    expect(history.messages).toMatchObject([{ responses: [{ text: "Tabs it is." }] }]);

    const fix = requests.find(({ prompt }) => prompt.includes(RESUMED))?.request ?? "";
    expect(["You are the producer", "Use tabs.", "It lacks a total."].map((part) => times(fix, part))).toEqual([1, 1, 1]);
    expect(fix).toContain("ONLY-IN-SESSION");
    for (const { request } of requests.filter(isReviewer)) {
      expect(request).toContain("Use tabs.");
      expect(request).not.toMatch(/ONLY-IN-SESSION|You are the producer|You are continuing/);
    }
    expect(cost).toMatchObject({ input_tokens: 1000 * model.billed.length, micros: 2500 * model.billed.length });
  });
}

for (const agent of ["claude", "codex", "gemini", "kimi"] as const) {
  test(`${agent} resumes after a usage limit, is billed once, and leaves no history`, async ({ site, model }) => {
    await runGoal(site, "none");
    await site.approved("Docs", [task("Write the manual", { files: ["held.txt"] })]);
    await (await site.httpAgent("ada")).call("task_claim", { id: "TDM-2" });
    const rest = [{ write: "held.txt", content: "taken\n" }, { shell: "echo finished >> cart.txt" }, complete];
    model.script = ({ prompt }) => (prompt.includes(RESUMED) ? rest : [{ shell: "echo begun > cart.txt" }, { refuse: "limit" }]);
    addAccount(site, model, agent, "price = { input = 2, output = 10 }");
    // Even with no sandbox, the person's own history stays as it is.
    const limited = await site.run(["worker", "--until-idle"], agent === "claude" || agent === "codex" ? { TANDEM_SANDBOX: "off" } : {});
    expect(limited.stderr).toContain("Usage limit");

    // The limit ends, and another worker has the slot. Kimi Code resumes only in its own folder.
    fs.rmSync(join(site.home, "work/accounts.json"));
    if (agent !== "kimi") await holdFirstSlot(site);
    site.spawn(["worker", "--roles", "producer", "--slots", "1"]);
    await expect.poll(() => site.state("TDM-1"), PATIENT).toBe("done");

    const { state, cost, history } = await detail(site);
    expect([state, ...history.missions.flatMap(({ step, ending }) => (step === "produce" ? [ending] : []))]).toEqual(["done", "handed_back", "finished"]);
    expect(model.finished[0]?.request).toContain("echo begun");
    expect(model.finished[0]?.results[0]).toContain("held.txt is locked by TDM-2");
    expect(model.finished[0]?.prompt).toContain(agent === "kimi" ? "as before" : "It is now");
    expect(site.git("--git-dir", `${site.home}/repos/${site.code}.git`, "show", "tandem/G-1:cart.txt")).toBe("begun\nfinished");
    expect(cost).toMatchObject({ input_tokens: 5000, micros: 12_500 });
    expect(fs.readdirSync(site.root).filter((name) => /^\.(claude|codex|gemini|kimi)/.test(name))).toEqual([]);
  });
}

/** Keeps slot 0 busy with a goal that only a command's worker takes. */
async function holdFirstSlot(site: Site): Promise<void> {
  await site.owner("goal", "Something else");
  site.spawn(["worker", "--roles", "planner", "--slots", "1", "--command", "echo planning; sleep 600"]);
  await expect.poll(() => fs.existsSync(join(site.home, "work", site.code, "0.scratch/mission.token"))).toBe(true);
}
