// A very large canvas: its cycle, its memory and its restart.

import { once } from "node:events";
import { watch } from "node:fs";
import type { Claim } from "../support/agent.ts";
import type { Site } from "../support/site.ts";
import { work } from "./fleet.ts";
import { figure, median, megabytes, type Options, row, timed } from "./measure.ts";
import { bridge, cycle, fill, Owner, withSite } from "./queue.ts";
import { call, type Stdio } from "./wire.ts";

const TURNS = 70;
const HELD = 10;

/** An agent on a canvas where some files are locked throughout. */
async function busyBridge(site: Site, tasks: number): Promise<Stdio> {
  await fill(await site.serve(), tasks);
  const agent = await bridge(site);
  for (let held = 0; held < Math.min(HELD, tasks / 50); held++) await call<Claim>(agent, "queue_next", { claim: true });
  return agent;
}

/** From launching the server until it has answered a request for the canvas. */
async function restart(site: Site, signal: NodeJS.Signals, route: string): Promise<number> {
  await site.stop(signal);
  const watcher = watch(site.home);
  return timed(async () => {
    site.server = site.spawn(["serve", "--port", new URL(site.url).port]);
    while (site.serverInfo()?.pid !== site.server.pid) await once(watcher, "change");
    const owner = new Owner(site);
    await owner.get(route).finally(() => owner.close());
  }).finally(() => watcher.close());
}

async function restarts(site: Site, route: string): Promise<number> {
  const times = [];
  for (let turn = 0; turn < 3; turn++) times.push(await restart(site, "SIGTERM", route));
  return median(times);
}

async function events(site: Site): Promise<number> {
  const owner = new Owner(site);
  return (await owner.get<{ seq: number }>("").finally(() => owner.close())).seq;
}

export function scale({ quick }: Options): Promise<void> {
  const [tasks, rounds] = quick ? [1000, 1] : [100_000, 5];
  return withSite(async (large) => {
    const agent = await busyBridge(large, tasks);
    const [small, big]: number[][] = [[], []];
    for (let round = 0; round < rounds; round++) {
      await withSite(async (site) => {
        const other = await busyBridge(site, 100);
        for (let turn = 0; turn < TURNS; turn++) {
          small.push(await timed(() => cycle(other)));
          big.push(await timed(() => cycle(agent)));
        }
        await other.close();
      });
    }
    const ratio = median(big) / median(small);
    const measured = `${figure(median(big))} ms against ${figure(median(small))} ms: ${figure(ratio)}×`;
    row(`Cycle p50, ${figure(tasks)} tasks against 100`, measured, "1.5×", ratio <= 1.5);
    const memory = megabytes(large.server?.pid);
    row(`Server memory, ${figure(tasks)} tasks`, `${figure(memory)} MB`, "300 MB", memory <= 300);

    // Most of the tasks are worked, with notes, until the record has ten events for each.
    const batch = tasks / 20;
    while ((await events(large)) < tasks * 10) await work(large, quick ? 10 : 100, batch, 6);
    const count = figure(await events(large));
    await agent.close();
    row(`Server memory, ${count} events`, `${figure(megabytes(large.server?.pid))} MB`);

    const empty = await withSite(async (site) => restarts(await site.serve(), ""));
    const bound = 10 * empty + 1000;
    const target = `${figure(bound)} ms: 10× an empty start (${figure(empty)} ms) + 1 s`;
    const crashed = await restart(large, "SIGKILL", "/tasks/1");
    const stopped = await restarts(large, "/tasks/1");
    row(`Restart, ${count} events`, `${figure(stopped)} ms`, target, stopped <= bound);
    row("The same, after SIGKILL", `${figure(crashed)} ms`);
  });
}
