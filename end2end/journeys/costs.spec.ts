// The scripted model keeps its own bill, for the real Claude Code. Every screen must agree with it.
import type { Page } from "@playwright/test";
import { addAccount, type Step, test } from "../support/agent-clis.ts";
import { card, item, shellWorker, visit } from "../support/board.ts";
import { expect, screenshot, task } from "../support/fixtures.ts";

/** A reply is 1,000 tokens in and 50 out. */
const PRICE = "price = { input = 10, output = 200 }";
const CENTS_A_REPLY = 2;

const dollars = (replies: number) => `$${((replies * CENTS_A_REPLY) / 100).toFixed(2)}`;
const main = (board: Page) => board.locator("main");

test.use({ serveFlags: ["--stopped-clock"] });

test("the board agrees with the provider's bill, however missions end", async ({ site, board, model }) => {
  test.slow();
  const afterMissions = expect.configure({ timeout: 240_000 });
  const taskOf = (prompt: string) => /Task (TDM-\d)/.exec(prompt)?.[1] ?? "";
  const replies = (id = "") => model.billed.filter(({ prompt }) => taskOf(prompt).startsWith(id)).length;
  const hung = new Set<string>();
  model.script = ({ prompt, results }) => {
    const id = taskOf(prompt);
    const write: Step = { shell: `echo ${replies()} >> ${id}.txt` };
    if (id === "TDM-1") return [write, { say: prompt.includes("Use cents") ? "Now in cents." : "Added the price." }];
    // It changes nothing and gives no report, which is a failure.
    if (id === "TDM-2") return [{ shell: "true" }];
    if (results.length < 2 || hung.has(id)) return [write, write];
    hung.add(id);
    return new Promise(() => {});
  };
  addAccount(site, model, "claude", PRICE);
  const titles = ["Sent back", "Failed", "Cancelled", "Killed"];
  const { goal, tasks } = await site.approved("Shop", titles.map((title, n) => task(title, { files: [`TDM-${n + 1}.txt`] })));
  await site.owner("run", goal, "--review", "none");
  const worker = site.spawn(["worker"]);

  await afterMissions.poll(() => hung.has("TDM-3")).toBe(true);
  await visit(board, site, "board");
  await expect(main(board)).toContainText(`${dollars(replies())} (estimated) so far`);
  await site.owner("cancel", "TDM-3");
  await afterMissions.poll(() => hung.has("TDM-4")).toBe(true);
  await expect(card(board, "TDM-4")).toContainText(`~${dollars(2)}`);
  worker.kill("SIGKILL");
  await site.expireLeases();
  const before = replies();
  await site.owner("send-back", "TDM-1", "--reason", "Use cents");
  site.spawn(["worker"]);
  await afterMissions.poll(() => Promise.all(tasks.map((id) => site.state(id)))).toEqual(["done", "needs_you", "cancelled", "done"]);

  for (const id of tasks.toReversed()) {
    await visit(board, site, `tasks/${id}`);
    await expect(board.locator(".aside")).toContainText(`${id === "TDM-4" ? "at least " : "Cost"}${dollars(replies(id))} (estimated)`);
  }
  await expect(main(board)).toContainText(/Added the price\.\s*Then a fix by .*: Now in cents\./);
  await screenshot(board, "costs-task");
  const total = `at least ${dollars(replies())} (estimated)`;
  const screens = {
    [`goals/${goal}`]: [total, "2 of 4, 1 cancelled"],
    [`goals/${goal}/closeout`]: [total, "2 of 4"],
    digest: [`${dollars(replies())}spent, at least`, "Done, not merged yet"],
    workers: [`spent today: ${dollars(replies() - before)} (estimated) · whole computer: ${dollars(replies())} (estimated)`],
  };
  for (const [path, texts] of Object.entries(screens)) {
    await visit(board, site, path);
    for (const text of texts) await expect(main(board)).toContainText(text);
    await screenshot(board, `costs-${path.split("/").at(-1)}`);
  }

  await site.owner("cancel", "TDM-2");
  await visit(board, site, "inbox");
  await expect(item(board, "G-1: ready to merge")).toContainText("2 of 4 tasks done.");
  await screenshot(board, "costs-merge-card");
});

test("a budget asks for a price that is missing @phone", async ({ site, board }) => {
  await site.approved("Prices", [task("Set the price")]);
  await site.owner("run", "G-1", "--budget", "5");
  shellWorker(site, "producer", "maker-1", "true");
  await visit(board, site, "inbox");
  await expect(item(board, "G-1: price needed")).toContainText("maker-1 has no price");
  await screenshot(board, "costs-price-needed");
});
