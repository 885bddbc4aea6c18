// Questions with options, replies to a plan, and a finished goal that is sent back. Shell scripts play the models.
import type { Locator } from "@playwright/test";
import { button, call, card, item, shellWorker, submit, visit } from "../support/board.ts";
import { status, test } from "../support/devices.ts";
import { expect, screenshot, task } from "../support/fixtures.ts";
import { watchNotifications } from "../support/notifications.ts";
import { Subscriber } from "../support/receiver.ts";

const OPTIONS = ["Sort them", "Give each kind of entry a colour of its own, and keep the order exactly as it is today"];
const ASSUMED = "NO_COLOR is <b>honoured</b>.";

/** The first case whose words are in the input decides. */
const PLANNER = `input=$(cat); case "$input" in
  *"Say why it is empty"*) ${call("plan_propose", { note: "An empty list says so already." })} ;;
  *"Leave the API alone"*) ${call("task_amend", { id: "TDM-2", withdraw: true })}
    ${call("task_amend", { id: "TDM-1", done_when: "Only the terminal has colours" })} ;;
  *"a colour of its own"*) ${call("plan_propose", {
    tasks: [task("Colour the list", { files: ["list.txt"] }), task("Add colours to the API")],
    assumptions: [ASSUMED, "The default order stays."],
  })} ;;
  *) ${call("task_release", { kind: "question", reason: "Nicer in what way?", options: OPTIONS })} ;;
esac >/dev/null`;

const top = async (locator: Locator) => (await locator.boundingBox())?.y ?? NaN;

test.use({ siteEnv: { TANDEM_PUSH_ANYWHERE: "1" } });

test("a planner asks, says what it assumed, revises, and hears of the finished goal from offline @phone", async ({ site, traveller: page, tunnel }) => {
  test.slow();
  const afterMission = expect.configure({ timeout: 60_000 });
  shellWorker(site, "planner", "alpha", PLANNER);
  shellWorker(site, "producer", "alpha", "echo red > list.txt");
  await site.owner("goal", "Make lists nicer", "--review", "none");
  await visit(page, site, "inbox");

  await afterMission(item(page, "G-1: question")).toContainText("Nicer in what way?");
  await screenshot(page, "asking-options");
  await button(page, OPTIONS[1]).click();

  const assumptions = page.getByRole("list", { name: "Assumptions" });
  await afterMission(assumptions).toContainText(ASSUMED);
  expect(await top(assumptions)).toBeLessThan(await top(button(page, "Approve all")));
  await screenshot(page, "asking-assumptions");
  await button(page, "Reply").click();
  await submit(page, "Send reply", { "What should change?": "Leave the API alone." });
  await afterMission(button(page, "Approve all")).toBeEnabled();
  const changes = page.getByRole("list", { name: "Since your reply" }).getByRole("listitem");
  await afterMission(changes).toHaveText(["Changed TDM-1 Colour the list", "Dropped TDM-2 Add colours to the API"]);
  await screenshot(page, "asking-revised");

  await visit(page, site, "goals/G-1/plan");
  await expect(card(page, "TDM-1")).toContainText("Only the terminal has colours");
  expect(await top(assumptions)).toBeLessThan(await top(button(page, "Approve all")));
  await screenshot(page, "asking-plan-page");
  await button(page, "Approve all").click();

  await visit(page, site, "goals/G-1/diff");
  await button(page, "Comment on list.txt:1").click({ timeout: 60_000 });
  await page.getByLabel("Your comment on list.txt:1").fill("Say why it is empty");
  await screenshot(page, "asking-goal-diff");
  tunnel.cut();
  await expect(status(page)).toContainText("Offline");
  await button(page, "Send back").click();
  await submit(page, "Send back", { Reason: "An empty list crashes." });
  await expect(button(page, /^Merge/)).toBeHidden();
  tunnel.mend();
  await visit(page, site, "inbox");
  await afterMission(item(page, "G-1: ready to merge")).toContainText("An empty list says so already.");
  await expect(page.getByRole("list", { name: "In reply to" })).toContainText("An empty list crashes. list.txt:1 > red Say why it is empty");
  await screenshot(page, "asking-nothing-to-add");
});

test("an approval from offline comes back if the plan assumes something else by then", async ({ site, traveller: page, tunnel }) => {
  const agent = await site.httpAgent("ada");
  await agent.call("plan_propose", { goal: "Lists", tasks: [task("Sort")], assumptions: [ASSUMED] });
  await visit(page, site, "tasks/TDM-1");
  await expect(page.getByRole("list", { name: "Assumptions" })).toContainText(ASSUMED);
  tunnel.cut();
  await expect(status(page)).toContainText("Offline");
  await button(page, "Approve").click();
  await agent.call("plan_propose", { goal: "G-1", tasks: [task("Trim")], assumptions: ["Old entries may go."] });
  tunnel.mend();
  const returned = page.getByRole("region", { name: "Not applied: Approve TDM-1" });
  await expect(returned).toContainText("Old entries may go.");
  await button(returned, "Approve TDM-1 as it is now").click();
  await expect.poll(() => site.state("TDM-1")).toBe("approved");
});

test("a goal with nothing to do ends in the inbox, where one tap closes it @phone", async ({ site, board }) => {
  shellWorker(site, "planner", "alpha", `${call("plan_propose", { note: "Lists are sorted already." })} >/dev/null`);
  await site.owner("goal", "Sort lists", "--review", "none");
  await visit(board, site, "inbox");
  const ending = item(board, "G-1: nothing to do");
  await expect(ending).toContainText("The planner says: Lists are sorted already.", { timeout: 60_000 });
  await expect(button(ending, "Reply")).toBeVisible();
  await screenshot(board, "asking-nothing-to-do");
  await button(ending, "Agree and close").click();
  await expect.poll(() => site.state("G-1")).toBe("closed");
});

test("a pushed question is answered by its button, and an old button says that it was too late @installed", async ({ site, board, receiver }) => {
  const subscriber = new Subscriber();
  await board.context().grantPermissions(["notifications"]);
  const { tasks: [id] } = await site.approved("Lists", [task("Sort")]);
  await fetch(`${site.url}/api/v1/channels`, {
    method: "POST",
    headers: { authorization: `Bearer ${site.token("owner")}`, "content-type": "application/json" },
    body: JSON.stringify({ kind: "push", endpoint: `${receiver.url}/push`, ...subscriber.keys }),
  });
  const agent = await site.httpAgent("ada");
  await agent.call("task_claim", { id });
  await agent.call("task_release", { id, kind: "question", reason: "By what?", options: ["Name", "Date"] });
  const pushed = () => receiver.at("/push").map(({ body }) => subscriber.decrypt(body)).find((text) => text.includes("By what?"));
  await expect.poll(pushed).toBeDefined();

  const { worker, shown } = await watchNotifications(board);
  await worker.evaluate(`dispatchEvent(new PushEvent("push", { data: ${JSON.stringify(pushed())} }))`);
  const latest = async () => (await shown()).at(-1)?.body;
  await expect.poll(latest).toBe("By what?\n• Name\n• Date");
  await worker.evaluate("registration.getNotifications().then(([it]) => void (self.asked = it))");
  const tap = (place: number) =>
    worker.evaluate(`dispatchEvent(new NotificationEvent("notificationclick", { notification: asked, action: asked.actions[${place}].action }))`);

  await tap(1);
  await expect.poll(() => site.state(id)).toBe("approved");
  await tap(0);
  await expect.poll(latest).toContain("That question is closed");
  expect(await site.owner("show", id)).toMatchObject({ answers: [{ question: "By what?", reason: "Date" }] });
});
