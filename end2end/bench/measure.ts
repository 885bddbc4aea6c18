import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";

export interface Options {
  quick: boolean;
  /** The `node_modules` that holds the other tools. */
  peers?: string;
}

export async function timed(work: () => unknown): Promise<number> {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

export function percentile(samples: number[], percent: number): number {
  return samples.toSorted((a, b) => a - b)[Math.min(samples.length - 1, Math.floor((samples.length * percent) / 100))];
}

export const median = (samples: number[]): number => percentile(samples, 50);

/** Three significant digits, or a whole number. */
export function figure(value: number): string {
  return value.toLocaleString("en", value >= 1000 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 });
}

/** Prints one line of the report, as soon as it is known. */
export function row(name: string, measured: string, target = "", met?: boolean): void {
  console.log(`| ${name} | ${measured} | ${target} | ${met === undefined ? "" : met ? "met" : "**missed**"} |`);
}

/** The floor: one bare commit, as durable as Tandem's. */
export function bareCommit(folder: string): () => void {
  const database = new DatabaseSync(join(folder, "floor.db"));
  database.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE t (text TEXT)");
  const insert = database.prepare("INSERT INTO t VALUES ('one short row')");
  return () => void insert.run();
}

function procField(pid: number | undefined, file: string, name: string): number {
  return Number(new RegExp(`^${name}:\\s*(\\d+)`, "m").exec(readFileSync(`/proc/${pid}/${file}`, "utf8"))?.[1]);
}

/** Resident memory, with the program's own pages that other processes share. */
export const megabytes = (pid?: number): number => (procField(pid, "status", "VmRSS") * 1024) / 1e6;
/** Only what no other process shares. */
export const ownMegabytes = (pid?: number): number => (procField(pid, "status", "RssAnon") * 1024) / 1e6;
export const bytesWritten = (pid?: number): number => procField(pid, "io", "write_bytes");

/** Time on a core so far, by thread. */
function threadTimes(pid?: number): Map<string, number> {
  const time = (thread: string) => parseInt(readFileSync(`/proc/${pid}/task/${thread}/schedstat`, "utf8")) / 1e6;
  return new Map(readdirSync(`/proc/${pid}/task`).map((thread) => [thread, time(thread)]));
}

/** Starts a meter, which then gives the share of one core that a process's living threads have used. */
export function coreShare(pid?: number): () => number {
  const [before, began] = [threadTimes(pid), performance.now()];
  const used = () => [...threadTimes(pid)].reduce((sum, [thread, time]) => sum + time - (before.get(thread) ?? 0), 0);
  return () => used() / (performance.now() - began);
}
