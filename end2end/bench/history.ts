// What finished work costs: a server with a long history, beside one with only the same open tasks.

import { once } from "node:events";
import { watch } from "node:fs";
import type { Site } from "../support/site.ts";
import { work } from "./fleet.ts";
import { figure, median, megabytes, type Options, row, timed } from "./measure.ts";
import { fill, Owner, withSite } from "./queue.ts";

const OPEN = 500;
const BATCH = 1000;
const RESTARTS = 5;
const RATIO_MAX = 2;

/** From launching the server until it has shown the canvas's first task, which is the oldest that it has. */
async function restart(site: Site, signal: NodeJS.Signals): Promise<number> {
  await site.stop(signal);
  const watcher = watch(site.home);
  return timed(async () => {
    site.server = site.spawn(["serve", "--port", new URL(site.url).port]);
    while (site.serverInfo()?.pid !== site.server.pid) await once(watcher, "change");
    const owner = new Owner(site);
    await owner.get("/tasks/1").finally(() => owner.close());
  }).finally(() => watcher.close());
}

/** Once it has answered what `tandem status` and a person's first look ask. */
async function memory(site: Site): Promise<number> {
  for (const route of ["overview", "inbox", "stalls", "tasks?state=approved"]) await site.api(route);
  return megabytes(site.server?.pid);
}

export function history({ quick }: Options): Promise<void> {
  const finished = quick ? BATCH : 100_000;
  const compare = (name: string, [small, large]: number[], unit: string, isTarget = true) => {
    const measured = `${figure(large)} ${unit} against ${figure(small)} ${unit}: ${figure(large / small)}×`;
    if (isTarget) row(name, measured, `${RATIO_MAX}×`, large <= RATIO_MAX * small);
    else row(name, measured);
  };
  return withSite((young) =>
    withSite(async (old) => {
      await old.serve();
      for (let done = 0; done < finished; done += BATCH) {
        await fill(old, BATCH);
        await work(old, 20, BATCH, quick ? 0 : 6);
      }
      const sites = [await young.serve(), old];
      const each = async (measure: (site: Site) => Promise<number>) => [await measure(young), await measure(old)];
      for (const site of sites) await fill(site, OPEN);
      const worked = await each(memory);
      const crashed = await each((site) => restart(site, "SIGKILL"));

      const [starts, sizes]: number[][][] = [[], []];
      for (let turn = 0; turn < RESTARTS; turn++) {
        starts.push(await each((site) => restart(site, "SIGTERM")));
        sizes.push(await each(memory));
        // Or its check of the older events would share the cores with the other's start.
        await old.stop();
      }
      const medians = (pairs: number[][]) => sites.map((_, place) => median(pairs.map((pair) => pair[place])));
      compare(`Server memory, ${figure(finished)} finished tasks and ${OPEN} open, against only the ${OPEN}`, medians(sizes), "MB");
      compare("The same, in the server that worked them", worked, "MB", false);
      compare("Restart, with those finished tasks against without", medians(starts), "ms");
      compare("The same, after SIGKILL", crashed, "ms", false);
    }),
  );
}
