// Prints the licences of all that is compiled into the program and its board: node npm/notices.mts TARGET
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { dirname, join } from "node:path";

interface Crate {
  name: string;
  version: string;
  license: string | null;
  authors: string[];
  source: string | null;
  manifest_path: string;
}

const WASM = "wasm32-unknown-unknown";
/** One folder down are those of the C libraries that a crate carries. */
const FILES = ["", "*/"].map((folder) => `${folder}{LICEN[CS]E,Licen[cs]e,licen[cs]e,UNLICENSE,COPYING,COPYRIGHT,NOTICE}*`);

const cargo = (...args: string[]) => execFileSync("cargo", [...args, "--locked"], { encoding: "utf8", maxBuffer: 1 << 28 });
const title = ({ name, version }: Crate) => `${name} v${version}`;

function linkedInto(root: string, target: string): string[] {
  const tree = cargo("tree", "--package", root, "--target", target, "--edges", "normal,no-proc-macro", "--prefix", "none");
  return tree.split(/\r?\n/).map((line) => line.split(" ", 2).join(" "));
}

function textsOf(crate: Crate): string[] {
  const folder = dirname(crate.manifest_path);
  const files = fs.globSync(FILES, { cwd: folder }).filter((name) => !name.endsWith(".rs")).toSorted();
  const texts = files.map((name) => join(folder, name)).filter((file) => fs.statSync(file).isFile());
  if (texts.length) return texts.map((file) => fs.readFileSync(file, "utf8").replaceAll("\r", "").trim());
  return [`Licensed under ${crate.license} by ${crate.authors.join(", ") || "its authors"}. The crate has no licence file.`];
}

const target = process.argv[2];
const linked = new Set([...linkedInto("tandem", target), ...linkedInto("tandem-app", WASM)]);
const metadata = cargo("metadata", "--format-version", "1", "--filter-platform", target, "--filter-platform", WASM);
const crates = (JSON.parse(metadata) as { packages: Crate[] }).packages.filter((crate) => crate.source && linked.has(title(crate)));
const uses = crates.flatMap((crate) => [...new Set(textsOf(crate))].map((text) => ({ crate, text })));

console.log(`Tandem contains the Rust standard library (MIT OR Apache-2.0) and these crates, whose source is at
https://crates.io/crates/NAME. The licences of the grammars in two-face are in that crate's acknowledgements.\n`);
for (const crate of crates) console.log(`${title(crate)}: ${crate.license ?? "see below"}`);
for (const [text, users] of Map.groupBy(uses, ({ text }) => text)) {
  console.log(`\n${"=".repeat(80)}\n${users.map(({ crate }) => title(crate)).join("\n")}\n\n${text}`);
}
