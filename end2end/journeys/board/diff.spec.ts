import { task } from "../../support/agent.ts";
import { button, command, shellWorker, submit, visit } from "../../support/board.ts";
import { expect, screenshot, test } from "../../support/fixtures.ts";

test("a comment keeps its focus and words while its task merges and is redone, and goes with Send back @phone @desktop", async ({ site, board }) => {
  await site.approved("Prices", [task("Set the price", { files: ["price.txt"] })]);
  await command(site, { kind: "amend_goal", id: "G-1", policy: { accept: true } });
  await site.owner("run", "G-1", "--review", "none");
  shellWorker(site, "producer", "maker-1", 'if grep -q "Use cents"; then echo 999; else echo 9.99; echo dollars; fi > price.txt');
  await visit(board, site, "tasks/TDM-1/diff");
  await button(board, "Comment on price.txt:1").click();
  await board.getByLabel("Your comment on price.txt:1").fill("Round it");
  await button(board, "Comment on price.txt:2").click();
  const comment = board.getByLabel("Your comment on price.txt:2");
  await expect(comment).toBeFocused();
  await board.keyboard.type("Which");

  await expect(() => command(site, { kind: "accept", id: "TDM-1" })).toPass();
  await expect(button(board, "Amend")).toBeHidden();
  await expect.poll(() => site.state("TDM-1")).toBe("done");
  await board.keyboard.type(" dollars");
  await site.owner("send-back", "TDM-1", "--reason", "Use cents");
  await expect(board.getByText("The diff has changed while you were typing")).toBeVisible();
  await board.keyboard.type(" are these?");
  await expect(comment).toBeFocused();
  await expect(comment).toHaveValue("Which dollars are these?");
  await screenshot(board, "diff-behind");

  await button(board, "Show the latest").click();
  await expect(board.locator(".diff")).toContainText("+ 999");
  await expect(board.getByText("has changed or left the diff")).toHaveText([/^price.txt:1/, /^price.txt:2/]);
  await expect(board.locator(".diff").getByRole("textbox")).toHaveCount(0);
  await screenshot(board, "diff-comment-without-a-line");
  await button(board, "Remove").first().click();
  await expect(board.getByText("1 comment")).toBeVisible();

  await expect(() => command(site, { kind: "accept", id: "TDM-1" })).toPass();
  await expect.poll(() => site.state("TDM-1")).toBe("done");
  await expect(button(board, "Amend")).toBeHidden();
  await button(board, "Send back").click();
  await expect(board.getByRole("dialog")).toContainText("Which dollars are these?");
  await screenshot(board, "diff-send-back");
  await submit(board, "Send back", { Reason: "One more thing" });
  await expect(comment).toBeHidden();
  const said = JSON.stringify("One more thing\n\nprice.txt:2\n> dollars\nWhich dollars are these?");
  expect(JSON.stringify(await site.owner("show", "TDM-1"))).toContain(said);
});

test("a long diff has colours and a file list, and takes a comment on its last line @phone", async ({ site, board }) => {
  await site.approved("Prices", [task("List the prices", { files: ["src/"] })]);
  const agent = await site.httpAgent("ada");
  await agent.call("task_claim", { id: "TDM-1" });
  const prices = Array.from({ length: 4_000 }, (_, n) => `price_of_item_${n + 1} = ${n + 1}\n`).join("");
  const code = '// In <b>cents</b>\nfn price() -> &\'static str {\n    "9,99 €"\n}\n';
  const commit = site.commit("TDM-1: List them", { "src/price.rs": code, "src/prices.toml": prices });
  await agent.call("task_complete", { id: "TDM-1", result: "Listed.", commit });

  await visit(board, site, "tasks/TDM-1/diff");
  await expect(board.locator(".syntax-comment")).toHaveText("// In <b>cents</b>");
  await expect(board.locator(".syntax-string")).toHaveText('"9,99 €"');
  await expect(board.locator(".diff-line")).toHaveCount(4);
  await screenshot(board, "diff-files");
  await board.getByRole("navigation", { name: "Files" }).getByText("prices.toml").click();
  await board.getByText("Show the whole file").click();
  await board.locator('[aria-label="Comment on src/prices.toml:4000"]').click();
  await expect(board.locator("textarea")).toBeFocused();
  await board.keyboard.type("Too dear");
  await expect(board.locator(".diff-line").last().locator(".syntax-constant")).toHaveText("4000");
  await board.keyboard.type(" by far");

  await board.reload();
  await expect(board.getByText("src/prices.toml:4000 is not among the lines shown")).toBeVisible();
  await expect(board.locator("textarea")).toHaveValue("Too dear by far");
});
