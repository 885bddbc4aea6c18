// Two servers behind HAProxy, with 50 writers and two workers, through one fault after another. scripts/failover runs 50.

import { expect, test } from "@playwright/test";
import * as fs from "node:fs";
import { join } from "node:path";
import { type Json, type Plan, type Task, task } from "../support/agent.ts";
import { Cluster, until } from "../support/cluster.ts";
import { Site } from "../support/site.ts";
import { FAULTS } from "./faults.ts";
import { Api, Writers } from "./writers.ts";

const FAULT_COUNT = Number(process.env.TANDEM_FAULTS ?? 3);
const TAKEOVER_SECONDS = Number(process.env.TANDEM_TAKEOVER_SECONDS ?? 4);
const WRITERS = 50;

/** It waits for the next fault, so its call and its worker's push meet one, with a token that an earlier server signed. */
const AGENT = `
  echo "$TANDEM_TASK" >> "$NOTES/launches"
  fault=$(cat "$NOTES/fault")
  while test "$fault" != none -a "$fault" = "$(cat "$NOTES/fault")"; do sleep 0.3; done
  tandem call task_progress '{"note": "Halfway."}' || exit 1
  echo "$TANDEM_TASK" > "$TANDEM_TASK.txt"`;

test("nothing that was acknowledged is lost or doubled through kills, freezes and restarts", async () => {
  test.setTimeout(300_000 + FAULT_COUNT * 60_000);
  await Cluster.around(`takeover_seconds = ${TAKEOVER_SECONDS}`, async (cluster) => {
    // Half of the tokens are of a home that has never been active. Both homes' disks may be emptied under them.
    const [first, second] = cluster.sites;
    const [owner, agents] = [new Api(cluster.url, first.token("owner")), new Api(cluster.url, second.token("agent"))];
    const { code } = await owner.send<{ code: string }>("canvases", { repository: first.repo });
    const canvas = `canvases/${code}`;
    const laptop = new Site({ TANDEM_URL: cluster.url, TANDEM_TOKEN: agents.token, TANDEM_CANVAS: code });
    laptop.code = code;
    const writers = new Writers(owner, code);
    const note = (name: string) => join(laptop.root, name);
    const tellAgents = (fault: string) => {
      fs.writeFileSync(note("next"), fault);
      fs.renameSync(note("next"), note("fault"));
    };
    const connect = async (name: string) => {
      const { agent } = await agents.call<{ agent: string }>("canvas_connect", { code, name });
      return { call: <T>(tool: string, input: Json = {}) => agents.call<T>(tool, { agent, ...input }) };
    };
    try {
      const planner = await connect("planner");
      const drafts = Array.from({ length: FAULT_COUNT + 2 }, (_, place) => task(`File ${place}`, { files: [`TDM-${place + 1}.txt`] }));
      const built = await planner.call<Plan>("plan_propose", { goal: "Files", tasks: drafts });
      await owner.write(`${canvas}/commands`, { command: { kind: "approve", tasks: [{ id: built.goal }] } });
      expect(await laptop.run(["run", built.goal, "--review", "none"], { TANDEM_TOKEN: owner.token })).toMatchObject({ code: 0 });
      tellAgents("0");
      const workerEnv = { TANDEM_TOKEN: second.token("worker"), NOTES: laptop.root };
      const workers = [1, 2].map(() => laptop.spawn(["worker", "--command", AGENT], workerEnv));

      const goal = await writers.propose(planner, "Parts", 10);
      for (let place = 0; place < WRITERS; place++) {
        // The test never repeats a bridge's call: the bridge has to.
        if (place < 2) writers.addClaimer(await laptop.agent(`bridge ${place}`), goal);
        else if (place < 6) writers.addPlanner(await connect(`planner ${place}`), goal);
        else if (place < 30) writers.addClaimer(await connect(`claimer ${place}`), goal);
        else writers.addEditor();
      }
      await until("a mission runs", () => fs.existsSync(note("launches")));

      for (let number = 1; number <= FAULT_COUNT; number++) {
        const [turns, [name, fault]] = [writers.turns, FAULTS[(number - 1) % FAULTS.length]];
        await until("the writers go on", () => writers.turns >= turns + WRITERS);
        tellAgents(String(number));
        console.log(`${number}. When ${name}: served again in ${(await fault({ cluster, owner, code, laptop })).toFixed(1)} s`);
      }
      tellAgents("none");
      await writers.end();
      console.log(`${writers.turns} turns, with ${writers.completed.length} tasks done and ${[...writers.lines.values()].flat().length} edits`);

      const tasksOf = (goal: string) => owner.send<Task[]>(`${canvas}/tasks?goal=${goal}&limit=100000`);
      const tasks = await tasksOf(goal);
      expect(tasks.map(({ title }) => title).sort()).toEqual(writers.titles.sort());
      expect(writers.claimed.length).toBeGreaterThan(0);
      expect(writers.claimed.sort()).toEqual([...new Set(writers.completed)].sort());
      expect(tasks.filter(({ state }) => state !== "approved").map(({ id, state }) => `${id} ${state}`).sort()).toEqual(writers.completed.map((id) => `${id} done`).sort());
      for (const [name, lines] of writers.lines) {
        const { text } = await owner.send<{ text: string }>(`${canvas}/documents/${name}`);
        expect(text.split("\n").filter(Boolean).sort()).toEqual(lines.sort());
      }

      await expect.poll(async () => (await tasksOf(built.goal)).map(({ state }) => state), { timeout: 150_000 }).toEqual(drafts.map(() => "done"));
      expect(fs.readFileSync(note("launches"), "utf8").trim().split("\n").sort()).toEqual(built.tasks.toSorted());
      expect(laptop.log).not.toMatch(/: (failed|handed back)/);
      expect(workers.map((worker) => worker.exitCode)).toEqual([null, null]);

      // The server that gives the branch has nothing but the database.
      const leader = await cluster.leader();
      const standby = cluster.sites[1 - cluster.sites.indexOf(leader)];
      await standby.stop();
      fs.rmSync(standby.home, { recursive: true });
      fs.rmSync(join(first.repo, ".git"), { recursive: true, maxRetries: 10 });
      await cluster.start(standby);
      await cluster.takeover(leader, "SIGTERM");
      laptop.git("-c", `http.extraHeader=Authorization: Bearer ${owner.token}`, "fetch", "-q", `${standby.url}/git/${code}`, `tandem/${built.goal}`);
      for (const id of built.tasks) expect(laptop.git("show", `FETCH_HEAD:${id}.txt`)).toBe(id);
      expect(await owner.send(`${canvas}/verify`)).toMatchObject({ ok: true });
    } catch (error) {
      console.error(`The workers' log:\n${laptop.log.slice(-6000)}`);
      throw error;
    } finally {
      void writers.end();
      await laptop.dispose();
    }
  });
});
