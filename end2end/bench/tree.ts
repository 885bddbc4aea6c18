// A warm task on a large repository: Tandem's prepare, commit and merge beside the bare git commands for the same.

import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { task } from "../support/agent.ts";
import { Site } from "../support/site.ts";
import { figure, type Options, row, timed } from "./measure.ts";

const TASKS = 5;
const WORK = 'echo "$TANDEM_TASK" > "$TANDEM_TASK.txt"';

export async function tree({ quick }: Options): Promise<void> {
  const files = quick ? 1_000 : 100_000;
  const site = new Site();
  try {
    fill(site, files);
    await site.serve();
    const [bare, tandem] = [await withGit(site), await withTandem(site)];
    const name = `Warm task on ${figure(files)} files: prepare, commit, merge`;
    const measured = `${figure(tandem)} ms; bare git ${figure(bare)} ms; ${figure(tandem / bare)} times`;
    // In a small repository, starting processes costs more than the files do.
    if (quick) row(name, measured);
    else row(name, measured, "3 times", tandem <= 3 * bare);
  } finally {
    await site.dispose();
  }
}

/** Commits distinct small files, a hundred to a folder. The checkout itself is not needed. */
function fill(site: Site, files: number): void {
  const entry = (n: number) => `M 644 inline src/${Math.floor(n / 10_000)}/${Math.floor(n / 100)}/${n}.txt\ndata <<END\n${n}\nEND\n`;
  const header = "commit refs/heads/main\ncommitter Robin <robin@example.invalid> 1700000000 +0000\ndata 4\nBig\nfrom main^0\n";
  const input = header + Array.from({ length: files }, (_, n) => entry(n)).join("");
  execFileSync("git", ["fast-import", "--quiet"], { cwd: site.repo, env: site.env, input });
}

/** Every task starts from one head, so each merge is a true one, the slower kind. The first task warms the worktree. */
async function withGit(site: Site): Promise<number> {
  const folder = join(site.root, "worktree");
  const git = (...args: string[]) => site.git("-C", folder, ...args);
  const prepare = (commit: string) => [git("checkout", "-qf", "--detach", commit), git("clean", "-qffd")];
  const produce = (n: number) => {
    prepare("main");
    writeFileSync(join(folder, `${n}.txt`), `${n}\n`);
    git("add", "--all");
    git("commit", "-qm", `Task ${n}`);
    return git("rev-parse", "HEAD");
  };
  site.git("worktree", "add", "-q", "--detach", folder);
  let head = produce(0);
  const total = await timed(() => {
    for (const commit of Array.from({ length: TASKS }, (_, n) => produce(n + 1))) {
      prepare(head);
      git("merge", "-q", "--no-ff", "--no-edit", commit);
      head = git("rev-parse", "HEAD");
    }
  });
  return total / TASKS;
}

/** Holding each result for acceptance gives the same shape. The time includes starting the worker twice. */
async function withTandem(site: Site): Promise<number> {
  const drafts = Array.from({ length: TASKS + 1 }, (_, n) => task(`Task ${n}`));
  const { goal, tasks } = await (await site.httpAgent("planner")).propose("Big", drafts);
  const [first, ...rest] = tasks;
  const drain = () => site.run(["worker", "--command", WORK, "--until-idle"]);
  await site.owner("approve", first);
  await site.owner("run", goal, "--review", "none", "--accept");
  await drain();
  await site.owner("approve", ...rest);
  const producing = await timed(drain);
  for (const id of tasks) await site.owner("accept", id);
  const merging = await timed(drain);
  for (const id of tasks) if ((await site.state(id)) !== "done") throw new Error(`${id} was not merged.`);
  return (producing + merging) / TASKS;
}
