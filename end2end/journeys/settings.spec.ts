import type { Page } from "@playwright/test";
import { button, card, command, item, submit, visit } from "../support/board.ts";
import { holds, test } from "../support/devices.ts";
import { expect, screenshot, task } from "../support/fixtures.ts";

function group(page: Page, name: string) {
  return page.getByRole("group", { name, exact: true });
}

test("settings keep what is typed, follow what is not, and save all or nothing @phone", async ({ site, board }) => {
  const stored = () => site.owner("config", "get");
  await visit(board, site, "settings");
  const checks = group(board, "Checks and worktrees");
  const [check, setup] = [checks.getByLabel("Check command"), checks.getByLabel("Setup command")];
  await setup.fill("npm");
  await site.owner("config", "set", "check", "make test");
  await expect(check).toHaveValue("make test");
  await board.keyboard.type(" ci");

  for (const tab of ["Team", "Phones", "Import and export", "Canvas"]) {
    await board.getByRole("navigation", { name: "Sections" }).getByRole("link", { name: tab }).click();
    await expect(board.getByRole("heading", { level: 1 })).toHaveText(tab === "Canvas" ? "Settings" : tab);
  }
  await board.reload();
  await expect(setup).toHaveValue("npm ci");
  await expect(checks).toContainText("Not saved");

  await checks.getByLabel("Sensitive paths").fill("../outside");
  await button(checks, "Save").click();
  await expect(checks.getByRole("alert")).toBeVisible();
  expect(await stored()).toMatchObject({ check: "make test", setup: null });
  await checks.getByLabel("Sensitive paths").fill("auth");

  await site.owner("config", "set", "setup", "make deps");
  await expect(checks).toContainText("This became “make deps” while you were editing.");
  await button(checks, "Save").click();
  await expect(checks.getByRole("alert")).toContainText("changed meanwhile");
  await screenshot(board, "settings-changed");
  await button(checks, "Keep mine").click();
  await button(checks, "Save").click();
  await expect(checks).not.toContainText("Not saved");
  expect(await stored()).toMatchObject({ check: "make test", setup: "npm ci", security_paths: ["auth"] });
  await site.owner("config", "unset", "setup");
  await expect(setup).toHaveValue("");

  const delivery = group(board, "Delivery");
  await delivery.getByLabel("Base branch").fill("mian");
  await delivery.getByLabel("Squash").check();
  await button(delivery, "Save").click();
  await expect(delivery.getByRole("alert")).toContainText("There is no branch mian");
  await button(delivery, "Discard").click();
  await expect(delivery.getByLabel("Squash")).not.toBeChecked();
  expect(await stored()).toMatchObject({ base: null, squash: false });
});

test("a canvas without a checkout is offered no merge into one @phone", async ({ site, board }) => {
  await visit(board, site, "settings");
  const routes = board.getByLabel("Deliver a goal by");
  await expect(routes.getByRole("option")).toHaveCount(3);

  site.git("clone", "-q", "--bare", ".", "../origin.git");
  site.git("config", "--global", `url.${site.root}/origin.git.insteadOf`, "https://git.invalid/shop.git");
  await site.owner("init", "--remote", "https://git.invalid/shop.git", "--bind", site.code);
  await expect(routes.getByRole("option")).toHaveText(["Push the goal's branch", "Open a pull request"]);
  await expect(routes).toHaveValue("push");
  await expect(board.getByLabel("Base branch")).toHaveAttribute("placeholder", "The remote's default");
  await routes.scrollIntoViewIfNeeded();
  await screenshot(board, "settings-without-checkout");
});

test("a draft drops a redacted secret, and a token is never drafted", async ({ site, board }) => {
  const secret = "hunter2-made-up-secret";
  await site.approved("Keys", [task("Rotate", { body: `It is ${secret}.` })]);
  await visit(board, site, "phones");
  await button(board, "Add ntfy").click();
  await board.getByLabel("Access token").fill("tk_made_up");
  expect(await holds(board, "tk_made_up")).toBe(false);
  await button(board, "Cancel").click();

  await visit(board, site, "settings");
  await board.getByLabel("Setup command").fill(`KEY=${secret} make`);
  await site.api("redactions", { secret });
  await expect(board.getByLabel("Setup command")).toHaveValue(/^KEY=(?!hunter2).* make$/);
  await expect.poll(() => holds(board, secret)).toBe(false);
});

test("a board asks again about its drafts when the answer is lost", async ({ site, traveller, tunnel }) => {
  const secret = "hunter2-made-up-secret";
  await visit(traveller, site, "settings");
  await traveller.getByLabel("Setup command").fill(`KEY=${secret} make`);
  let toLose = 1;
  tunnel.loses = (path) => path.endsWith("/redactions/apply") && toLose-- > 0;
  await site.api("redactions", { secret });
  await expect.poll(() => holds(traveller, secret)).toBe(false);
  expect(toLose).toBeLessThan(0);
});

test("a rule is suggested once a reason repeats, and is not counted", async ({ site, board }) => {
  await (await site.httpAgent()).propose("Money", [task("Sum"), task("Round"), task("Print")]);
  const reject = (id: string, reason: string) => command(site, { kind: "reject", tasks: [{ id }], reason });
  await reject("TDM-1", "Never keep money in a float.");
  expect(await site.owner("rule")).toEqual([]);
  await reject("TDM-2", "never keep money in a float");
  await visit(board, site, "inbox");
  const offer = item(board, "TDM-2: suggested rule");
  await expect(offer).toBeVisible();
  await expect(board).toHaveTitle("(1) Inbox · Tandem");
  await expect(board.locator("nav .count:visible")).toHaveText("1");

  await button(offer, "Reword").click();
  await board.getByRole("dialog").getByRole("textbox", { name: "Rule" }).fill("Money is cents.");
  await button(board.getByRole("dialog"), "Close").click();
  await button(offer, "Reword").click();
  await submit(board, "Save rule");
  expect(await site.owner("rule")).toMatchObject([{ text: "Money is cents.", accepted: true }]);
});

test("neither a stray Enter, a second tap nor words for a field that has gone decide anything @phone", async ({ site, board }) => {
  await (await site.httpAgent()).propose("Mail", [task("Template"), task("Footer")]);
  await visit(board, site, "goals/G-1/plan");
  await expect(card(board, "TDM-1")).toBeVisible();
  await board.keyboard.press("Control+k");
  await expect(board.getByRole("option").first()).toContainText("Inbox");
  await board.keyboard.press("Enter");
  await expect(board.getByRole("heading", { level: 1 })).toHaveText("Inbox");

  await button(card(board, "TDM-1"), "Reject").click();
  const reason = board.getByLabel("Reason for rejecting TDM-1");
  await reason.click();
  await board.keyboard.type("not");
  await expect.poll(() => site.state("TDM-1")).toBe("rejected");
  await command(site, { kind: "undo", ids: ["TDM-1"] });
  await expect(card(board, "TDM-1")).not.toHaveClass(/rejected/);
  await board.keyboard.type(" a GADGET, jaZ");
  expect(await holds(board, "not a GADGET, jaZ")).toBe(true);
  await board.keyboard.press("Escape");

  // Two clicks that the browser does not know as a double one, as on an iPhone.
  await button(card(board, "TDM-2"), "Approve").hover();
  await board.evaluate(() => {
    const approve = document.querySelector("[data-task=TDM-2] .btn:hover");
    const { x, y, width, height } = approve?.getBoundingClientRect() ?? new DOMRect();
    const tap = { bubbles: true, cancelable: true, detail: 1, clientX: x + width / 2, clientY: y + height / 2 };
    approve?.dispatchEvent(new MouseEvent("click", tap));
    document.querySelector("[data-task=TDM-1] .btn")?.dispatchEvent(new MouseEvent("click", tap));
  });
  await expect.poll(() => site.state("TDM-2")).toBe("approved");
  expect(await site.state("TDM-1")).toBe("proposed");
});

test("an invite is listed until it is withdrawn or used, and works when pasted @phone", async ({ site, board, device }) => {
  await visit(board, site, "team");
  const invite = async (name: string) => {
    await button(board, "Invite").click();
    await board.getByLabel("Their name").fill(name);
    await button(board, "Make link").click();
    return board.getByRole("dialog").locator("code").innerText();
  };
  const paste = async (text: string) => {
    await device.goto(site.url);
    await device.getByLabel("Pairing link or invite").fill(text);
    await button(device, "Sign in").click();
  };
  const withdrawn = await invite("Bo");
  await board.keyboard.press("Escape");
  await expect(board.getByRole("listitem").filter({ hasText: "Bo" })).toContainText("member");
  await screenshot(board, "team-invites");
  await button(board, "Withdraw").click();
  await expect(board.getByText("Unused invites")).toBeHidden();
  await paste(withdrawn);
  await expect(device.getByRole("alert")).toContainText("withdrawn");

  await paste(` tandem join '${await invite("Ada")}' `);
  await expect(device.getByText("You will appear as Ada.")).toBeVisible();
  await button(device, "Join").click();
  await expect(device.locator(".shell")).toBeVisible();
  await expect(board.getByRole("dialog")).toContainText("They have joined");
  await expect(board.getByRole("dialog").locator("code")).toBeHidden();
  await expect(board.getByText("Unused invites")).toBeHidden();
});
