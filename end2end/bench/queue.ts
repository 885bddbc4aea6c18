// Filling a Tandem queue, and working it.

import { type Claim, type Json, type Plan, task } from "../support/agent.ts";
import { Site } from "../support/site.ts";
import { call, Http, Stdio, type Tools } from "./wire.ts";

const PLAN_TASKS = 1000;

export async function withSite<T>(work: (site: Site) => Promise<T>): Promise<T> {
  const site = new Site();
  try {
    return await work(site);
  } finally {
    await site.dispose();
  }
}

/** Sends a person's commands over one connection. */
export class Owner extends Http {
  readonly #canvas: string;

  constructor(site: Site) {
    super(site.url, site.token("owner"));
    this.#canvas = `/api/v1/canvases/${site.code}`;
  }

  approve(id: string): Promise<Json> {
    return this.request("POST", `${this.#canvas}/commands`, { command: { kind: "approve", tasks: [{ id }] } });
  }

  get<T = Json>(route: string): Promise<T> {
    return this.request<T>("GET", this.#canvas + route);
  }
}

/** Adds approved tasks. Each locks two files, one of them shared with others, and they depend in chains of five. */
export async function fill(site: Site, count: number): Promise<void> {
  const [planner, owner] = [await Http.agent(site, "planner"), new Owner(site)];
  for (let first = 0; first < count; first += PLAN_TASKS) {
    const tasks = Array.from({ length: Math.min(PLAN_TASKS, count - first) }, (_, place) =>
      task(`Build part ${first + place}`, {
        key: `part-${place}`,
        files: [`src/area-${place % 50}/part-${first + place}.rs`, `tests/suite-${(first + place) % 997}.rs`],
        depends_on: place % 5 ? [`part-${place - 1}`] : [],
      }),
    );
    await owner.approve((await call<Plan>(planner, "plan_propose", { goal: `Goal ${first}`, tasks })).goal);
  }
  planner.close();
  owner.close();
}

export async function bridge(site: Site): Promise<Stdio> {
  const agent = await new Stdio(site, "tandem", ["mcp"]).initialize();
  await call(agent, "canvas_connect", { name: "bench" });
  return agent;
}

/** Next, claim and complete. */
export async function cycle(agent: Tools): Promise<void> {
  const id = (await call<Claim>(agent, "queue_next")).task?.id;
  if (!(await call<Claim>(agent, "task_claim", { id })).claimed) throw new Error(`${id} was not claimed`);
  await complete(agent, id);
}

/** The same in two calls: `queue_next` claims. */
export async function shortCycle(agent: Tools): Promise<void> {
  await complete(agent, (await call<Claim>(agent, "queue_next", { claim: true })).task?.id);
}

export async function complete(agent: Tools, id?: string): Promise<void> {
  const { state } = await call<{ state: string }>(agent, "task_complete", { id, result: "Built, with a test." });
  if (state !== "done") throw new Error(`${id} is ${state}`);
}
