import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { stripVTControlCharacters } from "node:util";
import { expect } from "./fixtures.ts";
import { which } from "./programs.ts";

/** A command in a real terminal, which util-linux's `script` provides. */
export class Terminal {
  readonly process: ChildProcessWithoutNullStreams;
  #raw = "";
  #seen = 0;

  constructor(command: string, cwd: string, env: Record<string, string>) {
    this.process = spawn(which("script") ?? "script", ["-qec", command, "/dev/null"], { cwd, env: { ...env, TERM: "xterm" } });
    this.process.stdout.setEncoding("utf8").on("data", (chunk: string) => (this.#raw += chunk));
  }

  get screen(): string {
    return stripVTControlCharacters(this.#raw);
  }

  /** Waits for these in order, after all that was waited for before. Gives what was passed on the way. */
  async shows(...texts: string[]): Promise<string> {
    const from = this.#seen;
    for (const text of texts) {
      await expect.poll(() => this.screen.slice(this.#seen), { timeout: 120_000 }).toContain(text);
      this.#seen = this.screen.indexOf(text, this.#seen) + text.length;
    }
    return this.screen.slice(from, this.#seen);
  }

  type(line: string): void {
    this.process.stdin.write(`${line}\r`);
  }
}
