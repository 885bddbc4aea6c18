import { button, card, column, visit } from "../../support/board.ts";
import { type Agent, type Claim, expect, screenshot, type Task, task, test } from "../../support/fixtures.ts";

test("a person gates a plan and watches three agents drain it @phone @desktop", async ({ site, board }) => {
  await expect(board.getByRole("heading", { name: "Get your first plan" })).toBeVisible();
  await screenshot(board, "first-step");
  let loads = 0;
  board.on("load", () => loads++);

  const planner = await site.agent("planner");
  const tasks = [
    task("Add the endpoints table", { key: "table", files: ["db/webhooks.sql"] }),
    task("Sign payloads", { key: "sign", files: ["src/sign.rs"], check: "grep Sign src/sign.rs" }),
    task("Endpoint settings", { key: "api", files: ["src/settings.rs"] }),
    task("Rewrite messaging", { files: ["src/messaging.rs"] }),
    task("Deliver with retries", { files: ["src/deliver.rs"], depends_on: ["table", "sign", "api"] }),
  ];
  await planner.propose("Order webhooks", tasks, "Tell merchants when an order is paid.");
  await board.getByRole("link", { name: "5 to decide" }).click();
  await expect(board.getByText("Tell merchants when an order is paid.")).toBeInViewport();
  await expect(card(board, "TDM-2")).toContainText("grep Sign src/sign.rs");
  await expect(board.getByText("It keeps up to 4 agents busy. The longest chain is 2 tasks.")).toBeVisible();
  expect(await planner.call("task_claim", { id: "TDM-1" })).toMatchObject({ reason: "not_approved" });

  await button(card(board, "TDM-4"), "Reject").click();
  await board.getByLabel("Reason for rejecting TDM-4").fill("Messaging stays as it is.");
  await button(board, "Save reason").click();
  await expect(card(board, "TDM-4")).toContainText("Messaging stays as it is.");
  await screenshot(board, "plan-rejected");
  await button(board, "Approve the other 4").click();
  await expect(card(board, "TDM-5")).toContainText("approved");
  const rejected = await planner.call<Task>("task_get", { id: "TDM-4" });
  expect(rejected.review).toMatchObject({ outcome: "rejected", reason: "Messaging stays as it is." });

  await board.getByRole("link", { name: "Go to the board" }).click();
  await expect(card(column(board, "Waiting"), "TDM-5")).toContainText("After TDM-1, TDM-2, TDM-3");
  const take = async (agent: Agent) => {
    const { task: held } = await agent.call<Claim>("queue_next", { claim: true });
    if (!held) throw new Error("No task was ready");
    await agent.call("task_progress", { id: held.id, note: `Working on ${held.title}` });
    await expect(card(column(board, "In progress"), held.id)).toContainText(`Working on ${held.title}`);
    return async () => {
      const commit = site.commit(`${held.id}: ${held.title}`, { [held.files?.[0] ?? ""]: `${held.title}\n` });
      await agent.call("task_complete", { id: held.id, result: "Tests pass.", commit });
      if (held.id !== "TDM-5") await expect(card(column(board, "Done"), held.id)).toContainText("commit found");
    };
  };
  const ada = await site.agent("ada");
  const finishers = [await take(ada), await take(await site.agent("bo")), await take(await site.agent("cy"))];
  await screenshot(board, "board-draining");
  for (const finish of finishers) await finish();
  await expect(card(column(board, "To do"), "TDM-5")).toBeVisible();
  await (await take(ada))();
  await expect(board.getByText("Every goal is finished.")).toBeVisible();

  await visit(board, site, "tasks/TDM-5");
  await expect(board.locator(".post")).toContainText(["planner proposed", "approved", "ada claimed", "ada handed in"]);
  await board.getByRole("link", { name: "Diff", exact: true }).click();
  await expect(board.locator(".diff")).toContainText("+ Deliver with retries");
  expect(loads).toBe(0);
});

test("deep links survive a reload, and a wrong one says so", async ({ site, board }) => {
  await site.approved("Search", [task("Index products")]);
  await board.goto(`${site.url}/c/${site.code}/tasks/tdm-1`);
  await expect(board.getByRole("heading", { level: 1 })).toHaveText("Index products");
  await visit(board, site, "tasks/TDM-99");
  await expect(board.getByRole("heading", { level: 1 })).toHaveText("Not found");
  await board.goBack();
  await expect(board.getByRole("heading", { level: 1 })).toHaveText("Index products");
  await board.goto(`${site.url}/c/ZZZZZZZZ/board`);
  await expect(board.getByRole("heading", { level: 1 })).toHaveText("No such canvas");
  await board.getByRole("main").getByRole("link", { name: /shop/ }).click();
  await expect(card(board, "TDM-1")).toBeVisible();
  await board.goto(site.url);
  await expect(card(board, "TDM-1")).toBeVisible();
});
