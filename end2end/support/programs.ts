import { existsSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";

export const projectRoot = resolve(import.meta.dirname, "../..");

/** Where a program is on this process's PATH. */
export function which(name: string): string | undefined {
  const folders = (process.env.PATH ?? "").split(delimiter);
  return folders.map((folder) => join(folder, name)).find((path) => existsSync(path));
}

/** The binary under test. */
export function tandemBinary(): string {
  const path = resolve(projectRoot, process.env.TANDEM_BIN ?? `${process.env.CARGO_TARGET_DIR ?? "target"}/debug/tandem`);
  if (!existsSync(path)) throw new Error(`There is no ${path}. Run cargo build, or set TANDEM_BIN.`);
  return path;
}
