// Tandem on a PostgreSQL that waits for the disk: a cycle beside that database's floor, and a fleet beside SQLite's.

import type { Site } from "../support/site.ts";
import { Postgres } from "../support/postgres.ts";
import { DRIVER_WARM_UPS, WARM_UP } from "./cycle.ts";
import { work } from "./fleet.ts";
import { figure, median, type Options, percentile, row, timed } from "./measure.ts";
import { bridge, cycle, fill, withSite } from "./queue.ts";
import { call, openBoard } from "./wire.ts";

const ROUNDS = 3;

function withSiteOn<T>(postgres: Postgres, measure: (site: Site) => Promise<T>): Promise<T> {
  return withSite(async (site) => {
    site.env.TANDEM_DATABASE = await postgres.database();
    return measure(site);
  });
}

async function cycles(postgres: Postgres, site: Site, tasks: number): Promise<{ times: number[]; trip: number; floor: number }> {
  await fill(await site.serve(), tasks);
  const [agent, bare] = [await bridge(site), postgres.stopwatch(await postgres.database())];
  await bare.time("CREATE TABLE t (text text)");
  await bare.time("PREPARE one AS INSERT INTO t VALUES ('one short row')");
  const [all, floors, trips]: number[][] = [[], [], []];
  // In turns, so that both meet the same disk.
  for (let turn = 0; turn < tasks / 2; turn++) {
    all.push(await timed(() => cycle(agent)));
    floors.push(await bare.time("EXECUTE one"));
  }
  // After the cycles, which it would otherwise warm up.
  for (let turn = 0; turn < tasks / 2; turn++) {
    trips.push((await timed(() => call(agent, "queue_next"))) / (await bare.time("EXECUTE one")));
  }
  bare.close();
  await agent.close();
  return { times: all.slice(WARM_UP), trip: median(trips), floor: median(floors) };
}

async function reportCycles(postgres: Postgres, tasks: number, warmUps: number): Promise<void> {
  const measure = () => withSiteOn(postgres, (site) => cycles(postgres, site, tasks));
  for (let round = 0; round < warmUps; round++) await measure();
  const { times, trip, floor } = await measure();
  const measured = `${figure(median(times))} ms (p99 ${figure(percentile(times, 99))}), ${figure(median(times) / floor)} floors of ${figure(floor)} ms`;
  row(`PostgreSQL: cycle p50, ${figure(tasks)} tasks`, measured, "6 floors", median(times) <= 6 * floor);
  row("PostgreSQL: a call that writes nothing, p50", `${figure(trip)} floors`);
}

async function fleets(sites: [onPostgres: Site, onSqlite: Site], agents: number, tasks: number): Promise<void> {
  for (const site of sites) await fill(await site.serve(), tasks * (ROUNDS + 1));
  const boards = await Promise.all(sites.flatMap((site) => Array.from({ length: 20 }, () => openBoard(site))));
  const rates: number[][] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    for (const [index, site] of sites.entries()) rates[index].push((await work(site, agents, tasks)).perSecond);
  }
  boards.forEach((board) => board.destroy());
  const [own, sqlite] = rates.map(median);
  const measured = `${figure(own)} cycles/s, ${figure(own / sqlite)}× SQLite's ${figure(sqlite)}`;
  row(`PostgreSQL: ${agents} agents over HTTP, 20 boards`, measured, "0.5× SQLite's", own >= sqlite / 2);
}

export async function postgres({ quick }: Options): Promise<void> {
  const database = await Postgres.start({ fsync: true });
  try {
    await (quick ? reportCycles(database, 100, 0) : reportCycles(database, 1000, DRIVER_WARM_UPS));
    const [agents, tasks] = quick ? [20, 100] : [200, 4000];
    await withSiteOn(database, (site) => withSite((other) => fleets([site, other], agents, tasks)));
  } finally {
    await database.close();
  }
}
