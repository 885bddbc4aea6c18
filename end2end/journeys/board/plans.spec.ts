import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Locator } from "@playwright/test";
import { button, card, command, item, shellWorker, visit } from "../../support/board.ts";
import { expect, screenshot, type Task, task, test } from "../../support/fixtures.ts";

/** Two clicks on one spot, whatever is there by the second. */
async function doubleClick(control: Locator, between: () => Promise<void>): Promise<void> {
  await control.scrollIntoViewIfNeeded();
  const box = await control.boundingBox();
  if (!box) throw new Error("It is not on screen.");
  const { mouse } = control.page();
  await mouse.move(box.x + box.width / 2, box.y + box.height / 2);
  await mouse.down();
  await mouse.up();
  await between();
  await mouse.down({ clickCount: 2 });
  await mouse.up({ clickCount: 2 });
}

test("a reason outlives an amendment, goes with the rest of the plan, and can be edited @phone", async ({ site, board }) => {
  const agent = await site.httpAgent("ada");
  await agent.propose("Mail", [task("Chat"), task("SMS", { key: "sms" }), task("Send"), task("Opt out", { depends_on: ["sms"] })]);
  const reason = async (id: string) => (await agent.call<Task>("task_get", { id })).review?.reason;
  await visit(board, site, "goals/G-1/plan");
  const [chat, sms] = [card(board, "TDM-1"), card(board, "TDM-2")];

  await button(chat, "Reject").click();
  await chat.getByRole("textbox").pressSequentially("Not ");
  await expect.poll(() => site.state("TDM-1")).toBe("rejected");
  await agent.call("task_amend", { id: "TDM-1", title: "Chat, smaller" });
  await expect(chat.locator("ins").first()).toBeVisible();
  await expect(button(chat, "Approve")).toBeEnabled();
  await board.keyboard.type("a gadget");
  await expect(chat.getByRole("textbox")).toHaveValue("Not a gadget");
  expect(await site.state("TDM-1")).toBe("proposed");
  await screenshot(board, "plan-reason");
  await button(chat, "Reject with this reason").click();
  await expect.poll(() => reason("TDM-1")).toBe("Not a gadget");

  await button(sms, "Reject").click();
  await expect(card(board, "TDM-4")).toContainText("It cannot start without TDM-2, which was rejected.");
  await expect(board.getByText("Rejected TDM-2. TDM-4 cannot start without TDM-2.")).toBeVisible();
  await sms.getByRole("textbox").fill("Too dare");
  await screenshot(board, "plan-stranded");
  await button(board, "Approve the other 2").click();
  await expect.poll(() => site.state("TDM-3")).toBe("approved");
  expect(await reason("TDM-2")).toBe("Too dare");

  await button(sms, "Edit reason").click();
  await expect(sms.getByRole("textbox")).toBeFocused();
  await expect(sms.getByRole("textbox")).toHaveValue("Too dare");
  await sms.getByRole("textbox").fill("Too dear");
  await button(sms, "Save reason").click();
  await expect(sms.locator(".quote")).toHaveText("Too dear");
  expect(JSON.stringify(await agent.call("queue_next"))).toContain("Too dear");

  await site.owner("close", "G-1", "--reason", "Dropped");
  await expect(board.getByRole("heading", { name: "This goal is closed" })).toBeVisible();
  await expect(board.locator("main").getByRole("button", { name: /Undo|reason|Approve|Run/ })).toHaveCount(0);
});

test("Approve all waits for a new row, and its undo goes as far as it can @phone", async ({ site, board }) => {
  const agent = await site.httpAgent("ada");
  await agent.propose("Shop", [task("Cart"), task("Pay")]);
  await visit(board, site, "inbox");
  await expect(button(board, "Approve all")).toBeEnabled();
  // It presses as soon as the row is drawn, which is before anyone could have read it.
  const pressed = board.evaluate(async () => {
    while (!document.querySelector('[data-task="TDM-3"]')) await new Promise((resolve) => setTimeout(resolve));
    document.querySelector<HTMLElement>(".plan-buttons .primary")?.click();
  });
  await agent.propose("G-1", [task("Drop the users table")]);
  await pressed;
  await expect(button(board, "Approve all")).toBeEnabled();
  expect(await site.state("TDM-3")).toBe("proposed");

  await board.clock.install();
  await button(board, "Approve all").click();
  await expect(board.getByText("Approved 3 tasks")).toBeVisible();
  await board.clock.pauseAt((await board.evaluate(() => Date.now())) + 3000);
  await agent.call("task_claim", { id: "TDM-1" });
  await agent.call("task_complete", { id: "TDM-1", result: "Done." });
  await command(site, { kind: "amend", id: "TDM-2", title: "Pay by card" });
  await board.clock.resume();
  await expect(card(board, "TDM-2")).toContainText("Pay by card");
  await board.keyboard.press("z");
  await expect(board.getByText("Undid the approval of TDM-2, TDM-3. TDM-1 is done.")).toBeVisible();
  expect(await site.owner("show", "TDM-2")).toMatchObject({ state: "proposed", title: "Pay by card" });
});

test("a double click decides once, and a half-written answer outlives Back @phone", async ({ site, board }) => {
  await site.approved("Chores", [task("One"), task("Two"), task("Sessions")]);
  const agent = await site.httpAgent("ada");
  const release = async (id: string, kind: string, reason: string) => {
    const { lease } = await agent.call("task_claim", { id });
    await agent.call("task_release", { id, lease, kind, reason });
  };
  for (const id of ["TDM-1", "TDM-1", "TDM-2", "TDM-2"]) await release(id, "failed", "No fixture.");
  await release("TDM-3", "question", "Redis or Postgres?");
  await visit(board, site, "inbox");
  const first = item(board, "TDM-1: keeps failing");
  await doubleClick(button(first, "Try again"), () => expect(first).toBeHidden());

  await agent.propose("More", [task("Four")]);
  const row = card(board, "TDM-4");
  await expect(button(board, "Approve all")).toBeEnabled();
  await doubleClick(button(row, "Approve"), () => expect(button(row, "Undo")).toBeVisible());

  const answer = `The second one. ${"It is there already. ".repeat(30)}And nothing else.`;
  await board.getByLabel("Your answer").fill(answer);
  await board.goBack();
  await expect(board.getByLabel("Your answer")).toBeHidden();
  await board.goForward();
  await expect(board.getByLabel("Your answer")).toHaveValue(answer);
  await screenshot(board, "inbox-answer");
  await button(board, "Answer").click();
  await expect(item(board, "TDM-3: question")).toBeHidden();
  const states = await Promise.all(["TDM-1", "TDM-2", "TDM-4"].map((id) => site.state(id)));
  expect(states).toEqual(["approved", "needs_you", "approved"]);

  await visit(board, site, "record?subject=TDM-3");
  await board.getByText("Read it all").click();
  await expect(board.locator(".history .quote")).toHaveText(answer);
});

test("a half-written answer stays in sight when a teammate answers first, and goes to no other question @phone", async ({ site, board }) => {
  await site.approved("Chores", [task("Sessions")]);
  const agent = await site.httpAgent("ada");
  const ask = async (reason: string) => {
    const { lease } = await agent.call("task_claim", { id: "TDM-1" });
    await agent.call("task_release", { id: "TDM-1", lease, kind: "question", reason });
  };
  await ask("Redis or Postgres?");
  await visit(board, site, "tasks/TDM-1");
  await board.getByLabel("Your answer").fill("The second one");
  await site.owner("answer", "TDM-1", "Redis.");
  await expect(board.getByRole("region", { name: "Unsent answer" })).toContainText(/Redis or Postgres\?.*The second one/);
  await screenshot(board, "unsent-answer");

  await ask("A day or a week?");
  await expect(board.getByText("You wrote this for an earlier question: Redis or Postgres?")).toBeVisible();
  await button(board, "Answer").click();
  await expect(board.getByRole("alert")).toContainText("Keep it for this one, or discard it.");
  await screenshot(board, "earlier-answer");
  expect(await site.state("TDM-1")).toBe("needs_you");
  await button(board, "Keep it for this one").click();
  await button(board, "Answer").click();
  await expect.poll(() => site.state("TDM-1")).toBe("approved");
});

test("the Plan page follows its planner, and offers a viewer nothing", async ({ site, board }) => {
  await command(site, { kind: "new_goal", brief: { intent: "Add login" }, plan: true });
  await visit(board, site, "goals/G-1/plan");
  const says = (name: string) => expect(board.getByRole("heading", { name, exact: true })).toBeVisible();
  await says("No worker is ready to plan");
  shellWorker(site, "planner", "planner-1", 'until test -e "$SCRATCH/go"; do sleep 0.1; done; echo "No such model" >&2; exit 1');
  await says("The planner is at work");
  writeFileSync(join(site.root, "go"), "");
  await says("The planner has failed");
  await expect(button(board, "Try again")).toBeVisible();
  await expect(board.getByText("Nothing left to decide")).toHaveCount(0);
  await screenshot(board, "plan-failed");

  await (await site.httpAgent()).propose("G-1", [task("Table")]);
  await board.goto((await site.api<{ link: string }>("invites", { rights: "viewer", name: "Vi" })).link);
  await board.getByRole("button", { name: "Join" }).click();
  await board.locator(".shell").waitFor();
  for (const path of ["inbox", "goals/G-1/plan"]) {
    await visit(board, site, path);
    await expect(card(board, "TDM-1")).toContainText("proposed");
    await expect(board.locator("main").getByRole("button", { name: /Approve|Reject|Amend|Try again|Run/ })).toHaveCount(0);
  }
});
