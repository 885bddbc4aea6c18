import { button, call, card, item, shellWorker, submit, visit } from "../../support/board.ts";
import { expect, screenshot, task, test } from "../../support/fixtures.ts";

test("proofs are counted at the gate, accepted, shown as receipts, broken and superseded @phone", async ({ site, board }) => {
  test.slow();
  const afterMissions = expect.configure({ timeout: 120_000 });
  const agent = await site.httpAgent("ada");
  await agent.propose("Limits", [
    task("Limit the cart", { key: "limit", files: ["cart.txt"], check: "grep limit cart.txt || { echo 'No limit.'; exit 1; }" }),
    task("Rewrite the cart", { files: ["cart.txt"], depends_on: ["limit"] }),
  ]);
  await visit(board, site, "inbox");
  await expect(board.getByText("1 of 2 done conditions can be proven")).toBeVisible();
  await screenshot(board, "evidence-gate");

  await site.owner("approve", "G-1");
  await site.owner("run", "G-1", "--review", "none");
  const offer = call("task_complete", { result: "Rewritten.", proof: "grep -q anew cart.txt" });
  shellWorker(site, "producer", "maker-1", `if test -f cart.txt; then echo anew > cart.txt; ${offer}; else echo limit > cart.txt; fi`);
  const broken = item(board, "TDM-1: proof broken");
  await afterMissions(broken).toContainText("No limit.");
  await expect(item(board, "G-1: ready to merge")).toBeHidden();
  await screenshot(board, "evidence-broken");
  await button(broken, "Accept as superseded").click();
  await submit(board, "Accept as superseded", { Reason: "Carts have no limit now" });

  await visit(board, site, "tasks/TDM-2");
  await button(board, "Accept this proof").click();
  await afterMissions(board.getByText("It fails without the work and passes with it.")).toBeVisible();
  await screenshot(board, "evidence-task");

  await visit(board, site, "inbox");
  await afterMissions(item(board, "G-1: ready to merge")).toBeVisible();
  await item(board, "G-1: ready to merge").getByRole("link", { name: "Read closeout" }).click();
  for (const fact of ["1 broken, 1 proven", "✓ fails without", "✓ passes with", "Carts have no limit now"]) {
    await expect(board.getByRole("main")).toContainText(fact);
  }
  await screenshot(board, "evidence-closeout");
  await expect(board.getByRole("main")).toContainText("passed earlier (reused from RCP-");
  await board.getByRole("link", { name: "Time", exact: true }).click();
  for (const fact of ["from its start to now", "slot 1", "Model: ", "Checks and merges: ", "Waiting for a person: "]) {
    await expect(board.getByRole("main")).toContainText(fact);
  }
  await screenshot(board, "evidence-timeline");
  await visit(board, site, "board");
  await button(board, "Cards of G-1").click();
  await expect(card(board, "TDM-1")).toContainText("broken");
  await screenshot(board, "evidence-cards");
});
