import { card, visit } from "../../support/board.ts";
import { load, status, test } from "../../support/devices.ts";
import { expect, screenshot, task } from "../../support/fixtures.ts";

test("the filter, the counts and a task's relations reach work that has left the board @phone", async ({ site, traveller: board, tunnel }) => {
  const agent = await site.httpAgent("ada");
  const first = [task("Foundation", { key: "base" }), task("Needle", { depends_on: ["base"] })];
  const { tasks: [base, needle] } = await site.approved("Oldest", first);
  const ids = [base, needle];
  for (let goal = 0; goal < 21; goal++) {
    const { tasks } = await site.approved(`Later ${goal}`, ["a", "b", "c"].map((name) => task(`Hay ${goal}${name}`)));
    ids.push(...tasks);
  }
  for (const id of ids) {
    await agent.call("task_claim", { id });
    await agent.call("task_complete", { id, result: "Done" });
  }
  await site.approved("Newest", [task("Still to do")]);

  await load(board, "board");
  await expect(board.getByText("1 open goal")).toBeVisible();
  await expect(board.locator(".column-heads")).toContainText("Done 0");
  const filter = board.getByRole("searchbox");
  await filter.fill("needle");
  await expect(card(board, needle)).toBeVisible();
  await expect(board.locator(".column-heads")).toContainText("Done 1");
  await screenshot(board, "filter-old-work");
  await filter.fill("hay");
  await expect(board.locator(".column-heads")).toContainText("Done 63");
  await filter.fill("thimble");
  await expect(board.getByText("No task matches")).toBeVisible();

  await load(board, `tasks/${base}`);
  await expect(board.locator("section", { hasText: "Comes before" }).last()).toContainText("Needle");

  tunnel.cut();
  await expect(status(board)).toHaveText("Offline");
  await visit(board, site, "board");
  await filter.fill("thimble");
  await expect(board.getByText("older finished tasks were not searched")).toBeVisible();
  await expect(board.getByText("No task matches")).toHaveCount(0);
});

test("Since you left starts anew after an absence while it is open", async ({ site, board }) => {
  await board.clock.install();
  await board.reload();
  await visit(board, site, "digest");
  const subtitle = board.locator(".page-title > p");
  await expect(subtitle).toHaveText(/^From \d+ \w+, /);
  const before = await subtitle.innerText();

  const asked = board.waitForRequest((request) => {
    const since = Number(new URL(request.url()).searchParams.get("since"));
    return Math.abs(since - Date.now()) < 600_000;
  });
  await board.clock.fastForward("30:00");
  await asked;
  await expect(subtitle).not.toHaveText(before);
});

test("the Record takes the keyboard and a name in any case, and says who undid an approval", async ({ site, board }) => {
  const { tasks: [id] } = await (await site.httpAgent("Ada")).propose("Search", [task("Index")]);
  await site.owner("approve", id);
  await site.owner("undo", id);
  await visit(board, site, "record");
  const lines = board.locator(".history li");
  await board.getByLabel("Events").selectOption("Who let it in");
  await expect(lines).toHaveText([/undid/, /approved/, /proposed/]);
  await board.getByLabel("Person or agent").fill("aDA");
  await expect(lines).toHaveText([/proposed/]);

  await board.keyboard.press("Escape");
  await board.keyboard.press("/");
  await expect(board.getByLabel("Task or goal")).toBeFocused();
  await board.keyboard.press("Escape");
  await board.keyboard.press("j");
  await expect(lines.first()).toBeFocused();
  await screenshot(board, "record-keyboard");
  await board.keyboard.press("Enter");
  await expect(board.getByRole("heading", { level: 1 })).toHaveText("Index");
});
