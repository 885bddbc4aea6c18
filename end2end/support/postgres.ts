import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { projectRoot } from "./programs.ts";

/** A real PostgreSQL in a scratch folder. It is removed by `close`, or when this process ends in any way. */
export class Postgres {
  port = 0;
  password = "";
  #psql = "";
  #databases = 0;
  readonly #keeper;
  readonly #ended;
  readonly #lines;

  private constructor(flags: string[]) {
    const script = join(projectRoot, "scripts/scratch-postgres");
    this.#keeper = spawn(script, flags, { detached: true, stdio: ["pipe", "pipe", "inherit"] });
    this.#ended = once(this.#keeper, "exit");
    this.#lines = createInterface(this.#keeper.stdout)[Symbol.asyncIterator]();
  }

  /** With `fsync` a commit waits for the disk, as a benchmark needs. */
  static async start({ fsync = false } = {}): Promise<Postgres> {
    const postgres = new Postgres(fsync ? ["--fsync"] : []);
    postgres.port = Number(await postgres.#line());
    postgres.password = await postgres.#line();
    postgres.#psql = await postgres.#line();
    await postgres.#line();
    return postgres;
  }

  /** Makes an empty database, and gives the address of its owner, who is no superuser. */
  database(): Promise<string> {
    const name = `test_${this.#databases++}`;
    this.sql(`postgres://postgres:${this.password}@127.0.0.1:${this.port}/postgres`, `CREATE DATABASE ${name} OWNER tandem`);
    return Promise.resolve(`postgres://tandem:${this.password}@127.0.0.1:${this.port}/${name}`);
  }

  /** Gives a line for each row, with `|` between its values. */
  sql(url: string, sql: string): string {
    const args = ["-XqAt", "-v", "ON_ERROR_STOP=1", "-d", url];
    return execFileSync(this.#psql, args, { input: sql, env: { PGCLIENTENCODING: "UTF8" }, encoding: "utf8" }).trimEnd();
  }

  /** One open connection. `time` gives the milliseconds that a statement took, as psql measures them. */
  stopwatch(url: string): { time: (sql: string) => Promise<number>; close: () => void } {
    const psql = spawn(this.#psql, ["-Xq", "-v", "ON_ERROR_STOP=1", "-d", url], { env: {}, stdio: ["pipe", "pipe", "inherit"] });
    const lines = createInterface(psql.stdout)[Symbol.asyncIterator]();
    const time = async (sql: string) => {
      // The last command only makes it flush its output.
      psql.stdin.write(`\\timing on\n${sql};\n\\timing off\n`);
      const line = await lines.next();
      if (line.done) throw new Error("psql has ended. Its reason is on stderr.");
      return parseFloat(line.value.replace("Time: ", ""));
    };
    return { time, close: () => void psql.stdin.end() };
  }

  /** Shuts it down in good order, without waiting for its clients. */
  stop(): Promise<void> {
    return this.#order("stop");
  }

  /** Ends it with no checkpoint, so that it has to recover from its log. */
  kill(): Promise<void> {
    return this.#order("kill");
  }

  /** Stops it if it runs, and starts it with the same port and data. */
  async restart(): Promise<void> {
    await this.stop();
    await this.#order("start");
  }

  /** Connections stay open, and nothing answers. */
  freeze(): Promise<void> {
    return this.#order("freeze");
  }

  thaw(): Promise<void> {
    return this.#order("thaw");
  }

  async close(): Promise<void> {
    this.#keeper.stdin.end();
    await this.#ended;
  }

  async #order(order: string): Promise<void> {
    this.#keeper.stdin.write(`${order}\n`);
    await this.#line();
  }

  async #line(): Promise<string> {
    const line = await this.#lines.next();
    if (line.done) throw new Error("The scratch PostgreSQL has ended. Its reason is on stderr.");
    return line.value;
  }
}
