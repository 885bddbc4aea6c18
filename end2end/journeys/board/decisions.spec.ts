import { button, card, column, item, submit, visit } from "../../support/board.ts";
import { expect, screenshot, type Task, task, test } from "../../support/fixtures.ts";

test("a decision is undone, amended, and asked again when an agent changes the task @phone @desktop", async ({ site, board }) => {
  const agent = await site.httpAgent("ada");
  await agent.propose("Webhooks", [task("Sign payloads", { files: ["src/sign.rs"] }), task("Deliver")]);
  await visit(board, site, "inbox");
  const row = card(board, "TDM-1");
  await button(row, "Approve").click();
  await expect.poll(() => site.state("TDM-1")).toBe("approved");
  await button(row, "Undo").click();
  await expect(button(row, "Approve")).toBeVisible();
  await expect.poll(() => site.state("TDM-1")).toBe("proposed");

  await button(row, "Amend").click();
  await board.getByLabel("Files").fill("../outside");
  await button(board, "Save").click();
  await expect(board.getByRole("dialog").getByRole("alert")).toContainText("repository");
  await submit(board, "Save", { Files: "src/sign.rs", Title: "Sign payloads with HMAC" });
  await expect(row).toContainText("Sign payloads with HMAC");
  await button(row, "Approve").click();
  await expect.poll(() => site.state("TDM-1")).toBe("approved");

  await agent.call("task_amend", { id: "TDM-1", files: ["src/sign.rs", "src/billing.rs"] });
  await expect(row.locator("ins")).toContainText("src/billing.rs");
  await screenshot(board, "inbox-changed");

  await button(row, "Amend").click();
  await board.getByLabel("Title").fill("Sign all");
  await agent.call("task_amend", { id: "TDM-1", body: "One more thing." });
  await expect(board.getByRole("dialog").locator("ins")).toHaveText("One more thing.");
  await submit(board, "Save");
  expect(await agent.call("task_get", { id: "TDM-1" })).toMatchObject({ title: "Sign all", body: "One more thing." });
});

test("the inbox takes an answer, a retry, a broken dependency and a rule @phone", async ({ site, board }) => {
  const tasks = [
    task("Mail template"),
    task("Flaky import"),
    task("Old API", { key: "old" }),
    task("Docs", { depends_on: ["old"] }),
    task("Rounding", { files: ["src/money.rs"] }),
  ];
  await site.approved("Chores", tasks);
  const agent = await site.httpAgent("ada");
  const release = async (id: string, kind: string, reason: string) => {
    const { lease } = await agent.call("task_claim", { id });
    await agent.call("task_release", { id, lease, kind, reason });
  };
  await release("TDM-1", "question", "Which sender address?");
  await release("TDM-2", "failed", "The fixture is missing.");
  await release("TDM-2", "failed", "The fixture is still missing.");
  await site.owner("cancel", "TDM-3");
  await (await site.httpAgent()).propose("Sums", [task("Totals")]);
  await site.owner("reject", "TDM-6", "--reason", "Never keep money in a float.");
  await agent.call("task_claim", { id: "TDM-5" });
  await agent.call("task_complete", { id: "TDM-5", result: "Rounded." });
  await visit(board, site, "tasks/TDM-5");
  await button(board, "Send back").click();
  await submit(board, "Send back", { Reason: "Never keep money in a float." });

  await visit(board, site, "inbox");
  await board.getByLabel("Your answer").fill("shop@example.invalid");
  const choices = { "TDM-2: keeps failing": "Try again", "TDM-4: broken dependency": "Go on without it", "TDM-5: suggested rule": "Make it a rule" };
  for (const [name, verb] of Object.entries(choices)) {
    await button(item(board, name), verb).click();
    await expect(item(board, name)).toBeHidden();
  }
  await expect(board.getByRole("article")).toHaveCount(1);
  await button(item(board, "TDM-1: question"), "Answer").click();
  await expect(board.getByRole("heading", { name: "Nothing needs you" })).toBeVisible();

  expect(JSON.stringify(await agent.call("task_get", { id: "TDM-1" }))).toContain("shop@example.invalid");
  await visit(board, site, "board");
  await expect(column(board, "To do").locator("[data-task]")).toHaveCount(4);
  await visit(board, site, "settings");
  await expect(board.getByText("Never keep money in a float.")).toBeVisible();
});

test("a person adds, reprioritizes, filters, breaks a lock and reads the record @phone", async ({ site, board }) => {
  await site.approved("Search", [task("Index products", { files: ["src/index.rs"] })]);
  await button(board, "New task").click();
  await submit(board, "Add task", { Title: "Backfill", "Done when": "Old rows are indexed", Files: "src/index.rs" });
  const agent = await site.httpAgent("ada");
  await agent.call("task_claim", { id: "TDM-1" });
  await expect(card(column(board, "Waiting"), "TDM-2")).toContainText("TDM-1 holds src/index.rs");

  await board.getByRole("searchbox").fill("ada");
  await expect(board.locator("[data-task]")).toHaveCount(1);
  await card(board, "TDM-1").click();
  await expect(button(board, "Break the lock")).toBeVisible();
  await board.goBack();
  await expect(board.getByRole("searchbox")).toHaveValue("ada");
  await card(board, "TDM-1").click();
  await button(board, "Break the lock").click();
  await submit(board, "Break the lock");
  expect(await agent.attempt("task_progress", { id: "TDM-1" })).toMatchObject({ error: "lease_lost" });

  await visit(board, site, "tasks/TDM-2");
  await button(board, "P2, normal").click();
  await board.getByLabel("Priority").selectOption("0");
  await submit(board, "Save", { Assignee: "ada" });
  await expect(button(board, "P0, first")).toBeVisible();
  expect((await agent.call<{ task: Task }>("queue_next")).task.id).toBe("TDM-2");

  await visit(board, site, "record");
  await board.getByLabel("Task or goal").fill("#1");
  await board.getByLabel("Events").selectOption("Who let it in");
  await expect(board.locator(".history li")).toHaveText([/approved TDM-1/, /planner.* proposed TDM-1/]);
  await visit(board, site, "record");
  await expect(board.getByLabel("Task or goal")).toHaveValue("");
  await board.goBack();
  await expect(board.getByLabel("Task or goal")).toHaveValue("#1");
  await expect(board.locator(".history li")).toHaveCount(2);
});

test("a gate rule from the settings lets a matching task in, and no other", async ({ site, board }) => {
  await visit(board, site, "settings");
  const gate = board.getByRole("group", { name: "Gate" });
  await gate.getByLabel("Who approves").selectOption("policy");
  await button(gate, "Add a gate rule").click();
  await gate.getByLabel("Rule name").fill("Docs only");
  await button(gate, "Save").click();
  await expect(gate.getByRole("alert")).toContainText("needs");
  await gate.getByLabel("Only under").fill("docs");
  await button(gate, "Save").click();
  await expect(board.getByText("Saved", { exact: true })).toBeVisible();

  const tasks = [task("Guide", { files: ["docs/guide.md"] }), task("Code", { files: ["src/main.rs"] })];
  await (await site.httpAgent()).propose("Mixed", tasks);
  expect([await site.state("TDM-1"), await site.state("TDM-2")]).toEqual(["approved", "proposed"]);
  await visit(board, site, "tasks/TDM-1");
  await expect(board.getByText("the gate rule “Docs only”")).toBeVisible();
});
