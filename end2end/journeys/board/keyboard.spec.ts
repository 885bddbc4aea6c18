import { card, item, submit } from "../../support/board.ts";
import { expect, screenshot, task, test } from "../../support/fixtures.ts";

test("a plan is decided without the pointer", async ({ site, board }) => {
  await (await site.httpAgent()).propose("Webhooks", [task("Table"), task("Messaging"), task("Sign"), task("Send")]);
  const keys = async (...keys: string[]) => {
    for (const key of keys) await board.keyboard.press(key);
  };
  await expect(board.getByRole("link", { name: "4 to decide" })).toBeVisible();
  await keys("g", "i");
  await expect(card(board, "TDM-1")).toBeVisible();
  await keys("j", "a");
  await expect(card(board, "TDM-2")).toBeFocused();
  await keys("r");
  await expect(board.getByLabel("Reason for rejecting TDM-2")).toBeVisible();
  await keys("r");
  await board.keyboard.type("just a gadget");
  await keys("Enter");
  await expect(card(board, "TDM-2").locator(".quote")).toHaveText("just a gadget");

  await keys("j", "e");
  await expect(board.getByLabel("Title")).toBeFocused();
  await expect(board.getByLabel("Title")).toHaveValue("Sign");
  await board.getByLabel("Title").fill("Sign payloads");
  await keys("Control+Enter");
  await expect(card(board, "TDM-3")).toContainText("Sign payloads");
  await expect(card(board, "TDM-3")).toBeFocused();
  await expect(card(board, "TDM-3").getByRole("button", { name: "Approve" })).toBeEnabled();
  await keys("a");
  await expect(board.getByText("Approved TDM-3")).toBeVisible();
  await keys("z");
  await expect.poll(() => site.state("TDM-3")).toBe("proposed");
  expect([await site.state("TDM-1"), await site.state("TDM-2")]).toEqual(["approved", "rejected"]);
  await keys("Enter");
  await expect(board.getByRole("heading", { level: 1 })).toHaveText("Send");
});

test("a task is reprioritized on the board, and a question answered in the inbox", async ({ site, board }) => {
  await site.approved("Mail", [task("Template"), task("Footer")]);
  const agent = await site.httpAgent("ada");
  await agent.call("task_claim", { id: "TDM-1" });
  await agent.call("task_release", { id: "TDM-1", kind: "question", reason: "Which sender?" });
  await expect(card(board, "TDM-1")).toContainText("needs you");
  await expect(board).toHaveTitle("(1) Board · Tandem");
  for (const key of ["j", "ArrowRight", "p"]) await board.keyboard.press(key);
  await board.getByRole("dialog").getByLabel("Priority").selectOption("0");
  await submit(board, "Save");
  await expect(card(board, "TDM-2")).toContainText("P0");

  await board.keyboard.type("gi");
  await expect(item(board, "TDM-1: question")).toBeVisible();
  await board.keyboard.type("jaThe shop");
  await board.keyboard.press("Control+Enter");
  await expect(board.getByRole("heading", { name: "Nothing needs you" })).toBeVisible();
  expect(await agent.call("task_get", { id: "TDM-1" })).toMatchObject({ answers: [{ reason: "The shop" }] });
  await board.keyboard.press("c");
  await expect(board.getByRole("dialog", { name: "New task" })).toBeVisible();
});

test("the palette jumps, searches the server and runs commands", async ({ site, board }) => {
  await site.approved("Search", [task("Index products", { body: "Use a trigram tokenizer." }), task("Backfill")]);
  await expect(card(board, "TDM-2")).toBeVisible();
  const choose = async (query: string, first: string) => {
    await board.keyboard.press("Control+k");
    await board.getByRole("dialog").getByRole("combobox").fill(query);
    await expect(board.getByRole("dialog").getByRole("option").first()).toContainText(first);
    await screenshot(board, "palette");
    await board.keyboard.press("Enter");
  };
  await choose("#2", "Backfill");
  await expect(board.getByRole("heading", { level: 1 })).toHaveText("Backfill");
  await choose("trigram", "Index products");
  await expect(board.getByRole("heading", { level: 1 })).toHaveText("Index products");
  await choose("dark", "dark theme");
  await expect(board.locator("html")).toHaveAttribute("data-theme", "dark");
  await choose("new", "New goal");
  await expect(board.getByLabel("What do you want?")).toBeFocused();
  await board.keyboard.type("A long brief");
  await board.keyboard.press("Escape");
  await expect(board.getByRole("alert")).toContainText("Escape again");
  await expect(board.getByLabel("What do you want?")).toHaveValue("A long brief");
  await board.keyboard.press("Escape");
  await expect(board.getByRole("dialog")).toBeHidden();
  await board.keyboard.press("?");
  await expect(board.getByRole("dialog", { name: "Keyboard shortcuts" })).toBeVisible();
});
