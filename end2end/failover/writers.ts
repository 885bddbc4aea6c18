// Writers that go on through every fault, and their books of what was acknowledged.

import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { type Agent, type Claim, type Json, type Plan, task } from "../support/agent.ts";

/** Between a writer's turns. Fifty of them leave a debug build some time for its workers. */
const REST_MS = 2000;
const DOCUMENTS = ["Notes", "Decisions", "Risks"];

/** One credential at one address. */
export class Api {
  readonly url: string;
  readonly token: string;

  constructor(url: string, token: string) {
    this.url = url;
    this.token = token;
  }

  once(path: string, body?: Json): Promise<Response> {
    const headers = { authorization: `Bearer ${this.token}`, "content-type": "application/json" };
    return fetch(`${this.url}/api/v1/${path}`, { method: body ? "POST" : "GET", headers, body: JSON.stringify(body) });
  }

  /** Sends a request until a server answers it. A refusal throws. */
  async send<T = Json>(path: string, body?: Json): Promise<T> {
    for (const began = performance.now(); performance.now() - began < 150_000; await sleep(500)) {
      const answer = await this.once(path, body)
        .then(async (response) => ({ status: response.status, text: await response.text() }))
        .catch(() => undefined);
      if (answer?.status === 200) return JSON.parse(answer.text) as T;
      if (answer && answer.status < 500) throw new Error(`${path} ${JSON.stringify(body)}: ${answer.text}`);
    }
    throw new Error(`${path} was never answered.`);
  }

  write<T = Json>(path: string, body: Json): Promise<T> {
    return this.send<T>(path, { ...body, request: randomUUID() });
  }

  async call<T = Json>(tool: string, input: Json): Promise<T> {
    return (await this.write<{ result: T }>(`tools/${tool}`, { arguments: input })).result;
  }
}

type Tools = Pick<Agent, "call">;

export class Writers {
  /** The titles of the tasks that were proposed and approved. */
  readonly titles: string[] = [];
  /** A task's id for each claim that was granted, and for each completion. */
  readonly claimed: string[] = [];
  readonly completed: string[] = [];
  readonly lines = new Map(DOCUMENTS.map((name) => [name, [] as string[]]));
  readonly #owner: Api;
  readonly #canvas: string;
  readonly #running: Promise<void>[] = [];
  readonly #errors: unknown[] = [];
  #turns = 0;
  #ending = false;

  constructor(owner: Api, code: string) {
    this.#owner = owner;
    this.#canvas = `canvases/${code}`;
  }

  /** How many turns have been acknowledged. It throws once a writer has failed. */
  get turns(): number {
    if (this.#errors.length) throw this.#errors[0];
    return this.#turns;
  }

  /** Gives the goal, which `goal` names or titles. */
  async propose(planner: Tools, goal: string, count: number): Promise<string> {
    const titles = Array.from({ length: count }, () => `Part ${randomUUID()}`);
    const plan = await planner.call<Plan>("plan_propose", { goal, tasks: titles.map((title) => task(title)) });
    await this.#owner.write(`${this.#canvas}/commands`, { command: { kind: "approve", tasks: plan.tasks.map((id) => ({ id })) } });
    this.titles.push(...titles);
    return plan.goal;
  }

  addPlanner(planner: Tools, goal: string): void {
    this.#add(() => this.propose(planner, goal, 3));
  }

  /** There are fewer tasks than claimers want, so they race. Each holds its task while it rests. */
  addClaimer(agent: Tools, goal: string): void {
    this.#add(async () => {
      const { task, lease } = await agent.call<Claim>("queue_next", { goal, claim: true });
      if (!task) return;
      this.claimed.push(task.id);
      await sleep(Math.random() * REST_MS);
      await agent.call("task_complete", { id: task.id, lease, result: "Built, with a test." });
      this.completed.push(task.id);
    });
  }

  addEditor(): void {
    const name = DOCUMENTS[this.#running.length % DOCUMENTS.length];
    this.#add(async () => {
      const line = randomUUID();
      await this.#owner.write(`${this.#canvas}/documents/${name}`, { text: `${line}\n` });
      this.lines.get(name)?.push(line);
    });
  }

  /** Lets each writer finish its turn. */
  async end(): Promise<void> {
    this.#ending = true;
    await Promise.all(this.#running);
  }

  #add(turn: () => Promise<unknown>): void {
    const run = async () => {
      for (; !this.#ending; this.#turns++) {
        await sleep(Math.random() * REST_MS * 2);
        await turn();
      }
    };
    this.#running.push(run().catch((error: unknown) => void this.#errors.push(error)));
  }
}
