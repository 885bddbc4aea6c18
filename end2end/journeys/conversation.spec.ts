// Talking with the work. Real workers run shell scripts that act only on what Tandem tells them.
import type { Page } from "@playwright/test";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { button, call, card, command, item, review, shellWorker, submit, visit } from "../support/board.ts";
import { load, status, test } from "../support/devices.ts";
import { expect, screenshot, task } from "../support/fixtures.ts";

const QUESTION = "Nicer to read, or nicer to call?";
const ANSWER = "Nicer to read";
const ASSUMPTION = "Lists stay plain text.";
const REPLY = "Smaller, and leave the API alone.";
const CORRECTION = "Use dashes, not stars.";
const WORDS_BACK = "Switching to dashes.";
const RESULT = "Each item is on its own line, after a dash.";

const thread = (page: Page) => page.getByRole("region", { name: "Thread" });
const posts = (page: Page, kind: string) => page.locator(`.post[data-kind=${kind}]`);

async function send(page: Page, text: string): Promise<void> {
  await page.getByRole("textbox", { name: "Message", exact: true }).fill(text);
  await button(page, "Send").click();
}

test("a vague brief goes through a question, a revised plan and a correction in mid-run to Merge @phone", async ({ site, board }) => {
  test.slow();
  const afterMissions = expect.configure({ timeout: 60_000 });
  const tasks = [
    task("One item to a line", { files: ["list.txt"], done_when: "each item has its own line.", check: "grep -q tea list.txt" }),
    task("Page the API", { files: ["api.txt"] }),
  ];
  const planner = `case $(cat) in
    *"${REPLY}"*) ${call("task_amend", { id: "TDM-2", withdraw: true })};;
    *"${QUESTION}"*) ${call("plan_propose", { goal: "G-1", tasks, assumptions: [ASSUMPTION] })};;
    *) ${call("task_release", { id: "G-1", kind: "question", reason: QUESTION, options: [ANSWER, "Nicer to call"] })};;
  esac > /dev/null`;
  const producer = `echo "→ Read README.md"; echo "» I will put a star before each item."
    echo "→ Write list.txt"; echo "* tea" > list.txt
    until test -e "$SCRATCH/go"; do sleep 0.1; done
    ${call("task_progress", { id: "TDM-1" })} | grep -q "${CORRECTION}" || exit 1
    ${call("task_progress", { id: "TDM-1", reply: WORDS_BACK })} > /dev/null
    echo "→ Edit list.txt"; echo "- tea" > list.txt
    ${call("task_complete", { id: "TDM-1", result: RESULT })} > /dev/null`;
  shellWorker(site, "planner", "opus", planner);
  shellWorker(site, "producer", "sonnet", producer);
  shellWorker(site, "reviewer", "gpt-5", `grep -q "${CORRECTION}" && ${review("pass", "It uses dashes, as you asked.")}`);

  await test.step("the planner asks, and one tap answers", async () => {
    await button(board, "New goal").click();
    await board.getByText("Approval, reviews and budget").click();
    await board.getByLabel("An orchestrator judges").uncheck();
    await submit(board, "Create goal", { "What do you want?": "Make lists nicer" });
    await visit(board, site, "inbox");
    await afterMissions(item(board, "G-1: question")).toContainText(QUESTION);
    await button(item(board, "G-1: question"), ANSWER).click();
  });

  await test.step("the plan says what it assumed, and is revised in words", async () => {
    const plan = board.getByRole("region", { name: "Plan of G-1" });
    await afterMissions(card(plan, "TDM-2")).toBeVisible();
    await afterMissions(plan).toContainText(ASSUMPTION);
    await button(plan, "Reply").click();
    await submit(board, "Send reply", { "What should change?": REPLY });
    await afterMissions(plan).toContainText(/Dropped.*TDM-2/);
    await screenshot(board, "conversation-plan");
    await button(card(plan, "TDM-1"), "Approve").click();
  });

  await test.step("its steps show the work going wrong, and a message puts it right", async () => {
    await visit(board, site, "tasks/TDM-1");
    await afterMissions(posts(board, "mission")).toContainText("started as producer");
    await posts(board, "mission").getByRole("link", { name: "Log" }).click();
    const steps = board.getByRole("log").locator("p");
    await expect(steps).toContainText([/^read\s*README.md$/, /^said\s*I will put a star/, /^changed\s*list.txt$/]);
    await send(board, CORRECTION);
    await expect(posts(board, "message").getByText("sent", { exact: true })).toBeVisible();
    writeFileSync(join(site.root, "go"), "");
    await expect(posts(board, "message").getByText("delivered", { exact: true })).toBeVisible();
    await expect(posts(board, "reply")).toContainText(WORDS_BACK);
    await screenshot(board, "steps");
    await button(board, "Raw log").click();
    await expect(steps).toContainText(["→ Read README.md"]);
  });

  await test.step("the goal's thread has the whole story, and it merges", async () => {
    await visit(board, site, "goals/G-1");
    const story = [QUESTION, ANSWER, "One item to a line", ASSUMPTION, REPLY, "approved", CORRECTION, WORDS_BACK, RESULT, "as you asked"];
    await afterMissions(thread(board)).toContainText("as you asked");
    await expect(thread(board)).toContainText(new RegExp(story.map((words) => words.replace(/[.?]/g, "\\$&")).join(".*"), "s"));
    await expect(posts(board, "question").locator(".point")).toHaveText([ANSWER, "Nicer to call"]);
    await afterMissions(button(board, "Merge into main")).toBeVisible();
    await posts(board, "question").evaluate((post) => post.scrollIntoView());
    await screenshot(board, "thread");
    await button(board, "Merge into main").click();
    await afterMissions(board.getByRole("textbox", { name: "Message", exact: true })).toBeHidden();
  });

  expect([site.git("ls-files"), site.git("show", "main:list.txt")]).toEqual(["README.md\nlist.txt", "- tea"]);
  const { history } = await site.owner<{ history: { missions: { step: string }[] } }>("show", "TDM-1");
  expect(history.missions.filter(({ step }) => step === "produce")).toHaveLength(1);
});

test("a message waits offline and arrives once, a long thread reads back, and a diff shows what is new @phone", async ({ site, traveller: page, tunnel }) => {
  await site.approved("Lists", [task("List", { files: ["list.txt", "help.txt"] })]);
  const agent = await site.httpAgent("ada");
  await agent.call("task_claim", { id: "TDM-1" });
  for (let step = 1; step <= 45; step++) await agent.call("task_progress", { id: "TDM-1", note: `Step ${step}.` });
  const first = site.commit("TDM-1: List", { "list.txt": "* tea\n", "help.txt": "Lists.\n" });
  await agent.call("task_complete", { id: "TDM-1", result: "Listed.", commit: first });

  await visit(page, site, "tasks/TDM-1");
  await expect(page.locator(".post")).toHaveCount(40);
  await button(page, "Show earlier").click();
  await expect(posts(page, "note")).toHaveCount(45);
  const looked = page.waitForResponse("**/looks");
  await page.getByRole("link", { name: "Diff", exact: true }).click();
  await looked;
  await expect(button(page, "Since you last looked")).toBeHidden();

  await visit(page, site, "tasks/TDM-1");
  tunnel.cut();
  await expect(status(page)).toHaveText(/^Offline/);
  await send(page, "Never mind.");
  await button(thread(page), "Withdraw").click();
  await send(page, CORRECTION);
  await expect(thread(page).locator(".pending")).toContainText(["queued"]);
  await load(page, "tasks/TDM-1");
  await expect(thread(page)).toContainText(/Step 45.*queued.*Use dashes/s);
  await expect(button(page, "Send back")).toBeVisible();
  await thread(page).locator(".pending").scrollIntoViewIfNeeded();
  await screenshot(page, "thread-offline");
  tunnel.mend();
  await page.evaluate(() => window.dispatchEvent(new Event("online")));
  await expect(posts(page, "message")).toHaveText([/sent.*Use dashes/s]);
  await expect(status(page)).toHaveText("Live · all saved");
  expect((await site.api<{ events: unknown[] }>("events?kind=told")).events).toHaveLength(1);

  await command(site, { kind: "send_back", id: "TDM-1", reason: "As I wrote." });
  const next = await site.httpAgent("bo");
  await next.call("task_claim", { id: "TDM-1" });
  await expect(posts(page, "message")).toHaveText([/delivered/]);
  await next.call("task_complete", { id: "TDM-1", result: "Dashes.", commit: site.commit("TDM-1: Dashes", { "list.txt": "- tea\n" }) });
  await page.getByRole("link", { name: "Diff", exact: true }).click();
  await expect(page.locator(".diff")).toHaveCount(2);
  await button(page, "Since you last looked").click();
  await expect(page.locator(".diff")).toHaveText([/list.txt.*\* tea.*- tea/s]);
  await screenshot(page, "diff-since");
});

test("a live log shows a message to the goal, and its own agent's words back", async ({ site, board }) => {
  await site.approved("Lists", [task("List", { files: ["list.txt"] })]);
  await site.owner("run", "G-1", "--review", "none");
  await site.owner("tell", "G-1", CORRECTION);
  shellWorker(site, "producer", "sonnet", `${call("task_progress", { id: "TDM-1", reply: WORDS_BACK })}; echo "- tea" > list.txt`);
  await visit(board, site, "tasks/TDM-1");
  await posts(board, "mission").getByRole("link", { name: "Log" }).click();
  await expect(board.getByRole("region", { name: "Messages" }).locator(".post")).toHaveText([/wrote to G-1 delivered.*Use dashes/s, /Switching/]);
});
