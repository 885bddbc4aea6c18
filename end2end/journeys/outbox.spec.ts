import type { Page } from "@playwright/test";
import { button, card, item, submit, visit } from "../support/board.ts";
import { kept, load, status, test } from "../support/devices.ts";
import { expect, screenshot, type Task, task } from "../support/fixtures.ts";
import type { Proxy } from "../support/proxy.ts";

async function goOffline(page: Page, tunnel: Proxy): Promise<void> {
  tunnel.cut();
  await expect(status(page)).toHaveText("Offline");
}

async function amend(page: Page, id: string, Title: string): Promise<void> {
  await button(card(page, id), "Amend").click();
  await submit(page, "Save", { Title });
  await expect(card(page, id)).toContainText(Title);
}

test("a connection that dies in silence is called offline, and what was undone on it never happens", async ({ site, traveller, tunnel }) => {
  const { goal, tasks: [id] } = await (await site.httpAgent("ada")).propose("Search", [task("Index"), task("Query")]);
  await visit(traveller, site, `goals/${goal}/plan`);
  await expect(card(traveller, id)).toBeVisible();

  tunnel.silence();
  await button(card(traveller, id), "Approve").click();
  await expect(status(traveller)).toHaveText("Offline · 1 decision waiting to send");
  await button(card(traveller, id), "Undo").click();
  await expect(button(card(traveller, id), "Approve")).toBeVisible();

  tunnel.mend();
  await expect(status(traveller)).toHaveText("Live · all saved");
  expect((await site.api<{ events: unknown[] }>("events?kind=approved")).events).toEqual([]);
});

test("a decision that a standby turns away waits for the server that takes over", async ({ site, board }) => {
  const { goal, tasks: [id] } = await (await site.httpAgent("ada")).propose("Search", [task("Index"), task("Query")]);
  await visit(board, site, `goals/${goal}/plan`);
  const json = { error: "unavailable", message: "This server stands by." };
  await board.route("**/commands", (route) => route.fulfill({ status: 503, headers: { "retry-after": "1" }, json }));
  await button(card(board, id), "Approve").click();
  await expect(card(board, id)).toContainText("Waiting to send");
  await board.unrouteAll();
  await expect(status(board)).toHaveText("Live · all saved");
  expect(await site.state(id)).toBe("approved");
});

test("a rejection that arrived unanswered is undone when it is withdrawn", async ({ site, traveller, tunnel }) => {
  const { goal, tasks: [id] } = await (await site.httpAgent("ada")).propose("Search", [task("Index"), task("Query")]);
  await visit(traveller, site, `goals/${goal}/plan`);
  tunnel.loses = (path) => path.endsWith("/commands");
  await button(card(traveller, id), "Reject").click();
  await expect.poll(() => site.state(id)).toBe("rejected");
  tunnel.cut();
  await expect(status(traveller)).toHaveText("Offline · 1 decision waiting to send");
  await button(card(traveller, id), "Withdraw").click();

  tunnel.loses = () => false;
  tunnel.mend();
  await expect(status(traveller)).toHaveText("Live · all saved");
  expect(await site.state(id)).toBe("proposed");
});

test("offline decisions show as pending, build on each other and can be taken back @phone", async ({ site, traveller, tunnel }) => {
  const agent = await site.httpAgent("ada");
  const { tasks: [asked] } = await site.approved("Cart", [task("Totals")]);
  await agent.call("task_claim", { id: asked });
  await agent.call("task_release", { id: asked, kind: "question", reason: "Round up or down?" });
  const { goal, tasks: [amended, rejected] } = await agent.propose("Search", [task("Index"), task("Query")]);
  await visit(traveller, site, `goals/${goal}/plan`);
  await kept(traveller, "Query");
  await goOffline(traveller, tunnel);

  await amend(traveller, amended, "Index nightly");
  await button(card(traveller, amended), "Approve").click();
  for (const takeBack of ["Withdraw", "Undo"]) {
    await button(card(traveller, rejected), "Reject").click();
    await traveller.getByLabel(`Reason for rejecting ${rejected}`).fill("Not now");
    await button(traveller, "Save reason").click();
    await expect(status(traveller)).toHaveText("Offline · 4 decisions waiting to send");
    await screenshot(traveller, "pending-plan");
    await button(card(traveller, rejected), takeBack).first().click();
    await expect(status(traveller)).toHaveText("Offline · 2 decisions waiting to send");
  }

  await visit(traveller, site, "inbox");
  const question = item(traveller, `${asked}: question`);
  await question.getByRole("textbox").fill("Round down.");
  await button(question, /answer/i).click();
  await expect(status(traveller)).toHaveText("Offline · 3 decisions waiting to send");
  await traveller.reload();
  await expect(question).toContainText(`Waiting to send: Answer ${asked}`);
  await expect(question).toContainText("Round down.");
  await screenshot(traveller, "pending-answer");
  await visit(traveller, site, "board");
  await expect(card(traveller, amended)).toContainText(/Index nightly.*Waiting to send: Approve/);
  await screenshot(traveller, "pending-board");

  tunnel.mend();
  await expect(status(traveller)).toHaveText("Live · all saved");
  await expect(traveller.getByText(/Not applied|Waiting to send/)).toHaveCount(0);
  expect(await site.owner<Task>("show", amended)).toMatchObject({ title: "Index nightly", state: "approved" });
  expect(await site.owner("show", asked)).toMatchObject({ answers: [{ reason: "Round down." }] });
  expect(await site.state(rejected)).toBe("proposed");
  expect((await site.api<{ events: unknown[] }>("events?kind=rejected")).events).toEqual([]);
});

test("a refused amendment comes back in sight with its words, and so does the approval on top of it @phone", async ({ site, traveller, tunnel }) => {
  const agent = await site.httpAgent("ada");
  const { goal, tasks } = await agent.propose("Search", Array.from({ length: 20 }, (_, n) => task(`Part ${n}`)));
  const last = tasks[19];
  await visit(traveller, site, `goals/${goal}/plan`);
  await expect(card(traveller, last)).toBeVisible();
  await goOffline(traveller, tunnel);
  await amend(traveller, last, "My own words");
  await button(card(traveller, last), "Approve").click();

  await agent.call("task_amend", { id: last, title: "The agent's words" });
  tunnel.mend();

  const returned = traveller.getByRole("region", { name: `Not applied: Amend ${last}` });
  await expect(returned.getByText("My own words", { exact: true })).toBeInViewport();
  await expect(traveller.getByRole("region", { name: `Not applied: Approve ${last}` })).toBeVisible();
  await screenshot(traveller, "returned-decision");
  expect(await site.owner<Task>("show", last)).toMatchObject({ title: "The agent's words", state: "proposed" });
  await button(traveller, "Leave it at the top for later").click();
  await expect(returned).not.toBeInViewport();
});

test("an open tab sends what a closed tab left, and says that all is saved only then", async ({ site, traveller, tunnel }) => {
  const agent = await site.httpAgent("ada");
  const { goal, tasks: [id] } = await agent.propose("Search", [task("Index"), task("Query")]);
  const closed = await traveller.context().newPage();
  // Only this tab is without a server, so the other has no reconnection to remind it.
  await closed.routeWebSocket(/sync/, (socket) => socket.close());
  await kept(traveller, "Query");
  await closed.goto(traveller.url());
  await load(closed, "briefing");
  await expect(status(closed)).toHaveText("Offline");
  tunnel.loses = (path) => path.endsWith("/redactions/apply");
  await closed.getByLabel("Text of briefing").fill("From the closed tab");
  await expect(status(traveller)).toHaveText("Live · saving");
  await visit(closed, site, `goals/${goal}/plan`);
  await button(card(closed, id), "Approve").click();
  await expect(status(closed)).toHaveText("Offline · 1 decision waiting to send");
  await closed.close();
  await expect(status(traveller)).toHaveText("Live · saving");

  tunnel.loses = () => false;
  await expect(status(traveller)).toHaveText("Live · all saved");
  expect((await agent.call("doc_read")).text).toBe("From the closed tab");
  expect(await site.state(id)).toBe("approved");
});
