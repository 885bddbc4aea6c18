// Packs the launcher and one platform's package: node npm/pack.mts VERSION TARGET BINARY FOLDER
// The third-party notices must be beside the binary.
import { execSync } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";

/** Node's platform and architecture for each Rust target that is released. */
const PLATFORMS: Record<string, [string, string]> = {
  "x86_64-unknown-linux-gnu": ["linux", "x64"],
  "aarch64-unknown-linux-gnu": ["linux", "arm64"],
  "x86_64-apple-darwin": ["darwin", "x64"],
  "aarch64-apple-darwin": ["darwin", "arm64"],
  "x86_64-pc-windows-msvc": ["win32", "x64"],
};

const [version, target, binary, folder] = process.argv.slice(2);
const platform = PLATFORMS[target ?? ""];
if (!version || !platform || !binary || !folder) {
  throw new Error(`Give a version, a target (${Object.keys(PLATFORMS).join(", ")}), a binary and a folder.`);
}
const here = import.meta.dirname;
const launcher = JSON.parse(fs.readFileSync(join(here, "package.json"), "utf8")) as { name: string; license: string };
const packageName = ([os, cpu]: [string, string]) => `${launcher.name}-${os}-${cpu}`;
// npm takes a package from a workflow only if it names that workflow's repository.
const { GITHUB_SERVER_URL: server, GITHUB_REPOSITORY: source } = process.env;
const repository = server && source ? { type: "git", url: `git+${server}/${source}.git` } : undefined;

/** `files` maps each name in the package to its source. */
function pack(manifest: object, files: Record<string, string>, destination: string): void {
  const stage = fs.mkdtempSync(join(tmpdir(), "tandem-npm-"));
  try {
    for (const license of ["LICENSE-MIT", "LICENSE-APACHE"]) fs.cpSync(join(here, "..", license), join(stage, license));
    for (const [name, source] of Object.entries(files)) {
      fs.cpSync(source, join(stage, name), { recursive: true, dereference: true });
    }
    fs.writeFileSync(join(stage, "package.json"), JSON.stringify({ ...manifest, version, repository }, null, 2));
    const archive = execSync("npm pack --loglevel=error", { cwd: stage, encoding: "utf8" }).trim();
    fs.cpSync(join(stage, archive), resolve(destination, archive));
  } finally {
    fs.rmSync(stage, { recursive: true });
  }
}

const [os, cpu] = platform;
const notices = "THIRD-PARTY-NOTICES.txt";
pack(
  {
    name: packageName(platform),
    description: `The Tandem binary for ${os} on ${cpu}. Install ${launcher.name} instead.`,
    license: launcher.license,
    os: [os],
    cpu: [cpu],
    libc: os === "linux" ? ["glibc"] : undefined,
    preferUnplugged: true,
  },
  { [os === "win32" ? "tandem.exe" : "tandem"]: binary, [notices]: join(dirname(binary), notices) },
  folder,
);
const optionalDependencies = Object.fromEntries(Object.values(PLATFORMS).map((each) => [packageName(each), version]));
pack({ ...launcher, optionalDependencies }, { bin: join(here, "bin"), "README.md": join(here, "README.md") }, folder);
