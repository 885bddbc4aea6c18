import { expect, test } from "@playwright/test";
import { execFile } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { Site } from "../support/fixtures.ts";
import { projectRoot, tandemBinary } from "../support/programs.ts";

test.describe.configure({ mode: "default", timeout: 600_000 });

let scratch: string;
let packages: string;

async function run(program: string, args: string[], cwd = scratch, env: NodeJS.ProcessEnv = {}): Promise<string> {
  const path = `${dirname(process.execPath)}:${process.env.PATH}`;
  return (await promisify(execFile)(program, args, { cwd, env: { ...process.env, PATH: path, ...env } })).stdout;
}

const script = (name: string) => join(projectRoot, "scripts", name);
const packaged = (ending: string) => fs.readdirSync(packages).flatMap((name) => (name.endsWith(ending) ? join(packages, name) : []));
const offline = () => ({ npm_config_offline: "true", npm_config_cache: join(scratch, "npm cache") });

const workflow = { GITHUB_SERVER_URL: "https://git.example", GITHUB_REPOSITORY: "shop/tandem" };

async function expectItWorks(program: string): Promise<void> {
  expect(await run(script("smoke"), [program])).toContain("serves the board and runs the loop");
}

test.beforeAll(async () => {
  test.setTimeout(600_000);
  scratch = fs.mkdtempSync(join(tmpdir(), "tandem packages "));
  packages = join(scratch, "out");
  await run(script("package"), ["--binary", tandemBinary(), "--out", packages], scratch, workflow);
});

test.afterAll(() => fs.rmSync(scratch, { recursive: true, force: true }));

test("the archive matches its checksum, and its program works in an empty home", async () => {
  await run("shasum", ["-a", "256", "--check", ...packaged(".sha256")], packages);
  fs.mkdirSync(join(scratch, "unpacked"));
  await run("tar", ["-xzf", ...packaged(".tar.gz"), "--strip-components=1", "-C", "unpacked"]);
  await expectItWorks(join(scratch, "unpacked/tandem"));
  const notices = fs.readFileSync(join(scratch, "unpacked/THIRD-PARTY-NOTICES.txt"), "utf8");
  for (const part of [/^tokio v.*: MIT$/m, /^leptos v/m, /Copyright .* Tokio Contributors/]) expect(notices).toMatch(part);
});

test("the npm packages install with no network and no script, and work in an empty home", async () => {
  await run("npm", ["install", "--global", "--prefix", "npm", "--ignore-scripts", ...packaged(".tgz")], scratch, offline());
  await expectItWorks(join(scratch, "npm/bin/tandem"));
});

test("npm packages that a workflow makes name its repository, without which npm does not trust it", async () => {
  const manifests = await Promise.all(packaged(".tgz").map((file) => run("tar", ["-xzOf", file, "package/package.json"])));
  const named = expect.stringContaining('"url": "git+https://git.example/shop/tandem.git"');
  expect(manifests).toEqual([named, named]);
});

test("under npx, connect registers a copy that outlives npx's cache", async () => {
  const site = new Site();
  try {
    const args = [...packaged(".tgz").map((file) => `--package=${file}`), "--yes", "--", "tandem", "connect", "cursor"];
    await run("npx", args, site.repo, { ...offline(), HOME: site.root, TANDEM_HOME: site.home });
    fs.rmSync(offline().npm_config_cache, { recursive: true });
    const config = fs.readFileSync(join(site.root, ".cursor/mcp.json"), "utf8");
    const { command } = (JSON.parse(config) as { mcpServers: { tandem: { command: string } } }).mcpServers.tandem;
    expect(await run(command, ["--version"])).toMatch(/^tandem \d/);
  } finally {
    await site.dispose();
  }
});

test("scripts/install puts the program in a folder that is on PATH", async () => {
  const home = join(scratch, "home");
  const env = { HOME: home, CARGO_HOME: join(home, ".cargo"), PATH: `${home}/.local/bin:/usr/bin:/bin` };
  await run(script("install"), ["--binary", tandemBinary()], scratch, env);
  await expectItWorks(join(home, ".local/bin/tandem"));
});
