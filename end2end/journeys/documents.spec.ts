import type { Page } from "@playwright/test";
import { holds, kept, status, test, load } from "../support/devices.ts";
import { type Agent, expect, screenshot } from "../support/fixtures.ts";

const editor = (page: Page) => page.getByRole("textbox", { name: /^Text of (?!your)/ });
const read = (agent: Agent, name?: string) => agent.call<{ text: string; version: string }>("doc_read", { name });

async function caretAfter(page: Page, word: string): Promise<void> {
  await editor(page).evaluate((field: HTMLTextAreaElement, word) => {
    const at = field.value.indexOf(word) + word.length;
    field.focus();
    field.setSelectionRange(at, at);
  }, word);
}

test("two browsers and an agent converge on one briefing, one of them offline and reloaded", async ({ site, board, traveller, tunnel }) => {
  const agent = await site.httpAgent("ada");
  const start = "# 目标 🚀\n\nDesk:\nTrain:\nRule: none.\n";
  await agent.call("doc_write", { name: "briefing", text: start });
  const base = (await read(agent)).version;
  for (const page of [board, traveller]) {
    await load(page, "briefing");
    await expect(editor(page)).toHaveValue(start);
  }

  await kept(traveller, "Rule: none.");
  tunnel.cut();
  await caretAfter(traveller, "Train:");
  await traveller.keyboard.type(" 電車で 👩‍👩‍👧");
  await expect(status(traveller)).toHaveText("Offline · edits kept here");
  await kept(traveller, "電車で 👩‍👩‍👧");
  await traveller.reload();
  await expect(editor(traveller)).toHaveValue(/Train: 電車で 👩‍👩‍👧/);
  await caretAfter(traveller, "👩‍👩‍👧");
  await traveller.keyboard.type(" again");

  // The agent adds text above the caret in the middle of a word, and the word stays whole.
  await caretAfter(board, "Desk:");
  await board.keyboard.type(" 🎉 half");
  await agent.call("doc_write", { name: "briefing", base, text: start.replace("🚀", "🚀🌕 登月").replace("none", "不用 ORM") });
  await expect(editor(board)).toHaveValue(/登月/);
  await board.keyboard.type("way");

  tunnel.mend();
  const merged = "# 目标 🚀🌕 登月\n\nDesk: 🎉 halfway\nTrain: 電車で 👩‍👩‍👧 again\nRule: 不用 ORM.\n";
  for (const page of [board, traveller]) {
    await expect(editor(page)).toHaveValue(merged);
    await expect(status(page)).toHaveText("Live · all saved");
  }
  expect((await read(agent)).text).toBe(merged);
});

test("an input method composes undisturbed while someone else writes", async ({ site, board }) => {
  const agent = await site.httpAgent("ada");
  await agent.call("doc_write", { name: "briefing", text: "City:\n" });
  await load(board, "briefing");
  await expect(editor(board)).toHaveValue("City:\n");
  await caretAfter(board, "City:");
  const input = await board.context().newCDPSession(board);
  await input.send("Input.imeSetComposition", { text: "とう", selectionStart: 2, selectionEnd: 2 });
  await expect.poll(async () => (await read(agent)).text).toBe("City:とう\n");

  await (await site.httpAgent("bo")).call("doc_write", { name: "briefing", text: "Appended." });
  await expect(board.getByText(/^bo, /)).toBeVisible();
  await input.send("Input.imeSetComposition", { text: "とうきょう", selectionStart: 5, selectionEnd: 5 });
  await input.send("Input.insertText", { text: "東京" });

  await expect(editor(board)).toHaveValue("City:東京\nAppended.");
  await expect.poll(async () => (await read(agent)).text).toBe("City:東京\nAppended.");
});

test("the briefing starts from its template, and its history restores a version @phone @desktop", async ({ site, board }) => {
  await load(board, "briefing");
  await expect(board.getByText("Agents read this before anything else")).toBeVisible();
  await screenshot(board, "briefing-empty");
  await board.getByRole("button", { name: "Start from the template" }).click();
  await caretAfter(board, "this week's work serves");
  await board.keyboard.type("\nPassword reset");
  await expect(editor(board)).toHaveValue(/serves\n- Password reset\n/);
  await caretAfter(board, "Password reset");
  await board.keyboard.press("Control+b");
  await expect(editor(board)).toHaveValue(/reset\*{4}\n/);
  await expect(async () => {
    await board.keyboard.press("Control+z");
    expect(await editor(board).inputValue()).toContain("- Password reset\n");
  }).toPass();
  await expect(status(board)).toHaveText("Live · all saved");
  await board.getByRole("button", { name: "Still true" }).click();
  await expect(board.getByText("Agents will see the briefing as fresh")).toBeVisible();
  await expect(board.getByText("fresh", { exact: true })).toBeVisible();
  await screenshot(board, "briefing");

  const agent = await site.httpAgent("ada");
  const mine = await read(agent);
  await agent.call("doc_write", { name: "briefing", base: mine.version, text: mine.text.replace("Password", "Factory") });
  await board.getByRole("button", { name: "History" }).click();
  await expect(board.getByRole("heading", { name: "What ada changed" })).toBeVisible();
  await expect(board.locator("del")).toHaveText("Password");
  await expect(board.locator("ins")).toHaveText("Factory");
  await screenshot(board, "document-history");

  const long = Array.from({ length: 400 }, (_, n) => `Rule ${n} holds for every service.\n`).join("");
  const rewrite = async (text: string) => agent.call("doc_write", { name: "briefing", base: (await read(agent)).version, text });
  await rewrite(long);
  await rewrite(long.replace("Rule 200 holds", "Rule 200 fails"));
  await expect(board.locator("ins")).toHaveText(["fails"]);

  await board.getByRole("group", { name: "Versions" }).getByRole("button").last().click();
  await board.getByRole("button", { name: "Restore this version" }).click();
  await expect(editor(board)).toHaveValue(mine.text);
});

test("a person starts a document, and corrects, adds and forgets facts without destroying an agent's newer one @phone", async ({ site, board }) => {
  const agent = await site.httpAgent("ada");
  await agent.call("memory_write", { key: "slow-tests", text: "The suite takes `9` minutes", files: ["tests/"] });
  await load(board, "documents");
  await board.getByRole("button", { name: "New document" }).click();
  await board.getByLabel("Name").fill("..");
  await board.getByRole("button", { name: "Create" }).click();
  await expect(board.getByRole("alert")).toContainText("cannot be");
  expect((await agent.attempt("doc_write", { name: "..", text: "Out of reach" })).message).toContain("cannot be");
  await board.getByLabel("Name").fill("api/v2 100% 笔记");
  await board.getByRole("button", { name: "Create" }).click();
  await editor(board).fill("Cursors, not pages.");
  await expect.poll(async () => (await agent.attempt("doc_read", { name: "api/v2 100% 笔记" })).text).toBe("Cursors, not pages.");

  await load(board, "documents");
  await expect(board.getByRole("link", { name: /api\/v2/ })).toBeVisible();
  await board.getByRole("button", { name: "Edit" }).click();
  await board.getByLabel("Fact").fill(" ");
  const save = board.getByRole("button", { name: "Save", exact: true });
  await save.click();
  await expect(board.getByRole("alert")).toContainText("The fact is blank");
  await board.getByLabel("Fact").fill("The suite takes 2 minutes");
  await agent.call("memory_write", { key: "slow-tests", text: "Now 4 minutes", files: ["tests/"] });
  await expect(board.getByText("This became “Now 4 minutes”")).toBeVisible();
  await save.click();
  await expect(board.getByRole("alert")).toContainText("changed meanwhile");
  await expect(board.getByLabel("Fact")).toHaveValue("The suite takes 2 minutes");
  await screenshot(board, "memory-changed");
  await board.getByRole("button", { name: "Keep mine" }).click();
  await save.click();
  await expect(board.getByRole("listitem").getByText("The suite takes 2 minutes")).toBeVisible();
  const key = await board.getByRole("listitem").getByText("slow-tests").boundingBox();
  expect(key?.height).toBeLessThan(30);
  await screenshot(board, "documents");

  await board.getByRole("button", { name: "Add", exact: true }).click();
  await board.getByLabel("Key").fill("mail");
  await board.getByLabel("Fact").fill("Port 25");
  await agent.call("memory_write", { key: "mail", text: "Port 1025" });
  await expect(board.getByText("ada wrote under this key: “Port 1025”")).toBeVisible();
  await save.click();
  await expect(board.getByRole("alert")).toContainText("A fact has that key already");
  await screenshot(board, "memory-key-taken");
  await board.getByLabel("Replace it").check();
  await save.click();
  const mail = board.getByRole("listitem").filter({ hasText: "mail" });
  await expect(mail).toContainText("Port 25");

  // The agent writes while the press is on its way.
  await board.route("**/commands", async (route) => {
    await agent.call("memory_write", { key: "mail", text: "Port 2525" });
    await route.continue();
  }, { times: 1 });
  await mail.getByRole("button", { name: "Forget" }).click();
  await expect(board.getByText("ada wrote the memory mail since you looked")).toBeVisible();
  await expect(mail).toContainText("Port 2525");
  await mail.getByRole("button", { name: "Forget" }).click();
  await expect(mail).toBeHidden();
  expect(JSON.stringify(await agent.call("context_get"))).not.toContain("Port 2525");
});

test("overlapping edits are flagged, a paste that is too large is refused whole, and deleted text comes back @phone", async ({ site, traveller, tunnel }) => {
  const agent = await site.httpAgent("ada");
  const { version } = await agent.call<{ version: string }>("doc_write", { name: "limits", text: "Wait 30 s." });
  await load(traveller, "documents/limits");
  await expect(editor(traveller)).toHaveValue("Wait 30 s.");
  tunnel.cut();
  await expect(status(traveller)).toContainText("Offline");
  await editor(traveller).fill("Wait 45 s.");
  await agent.call("doc_write", { name: "limits", base: version, text: "Wait 60 s." });
  tunnel.mend();
  const overlaps = traveller.getByRole("region", { name: "Overlapping edits" });
  await expect(overlaps.locator("ins")).toHaveText(["45", "60"]);
  await screenshot(traveller, "document-overlap");
  await editor(traveller).fill("Wait 45 s. Never on Fridays.");
  await overlaps.getByRole("button", { name: "Dismiss" }).click();
  await expect(overlaps).toBeHidden();

  const pasted = `${"A line of a long log. ".repeat(500)}\n`.repeat(100);
  await editor(traveller).evaluate((field: HTMLTextAreaElement, pasted) => {
    field.setRangeText(pasted, 0, 4, "end");
    field.dispatchEvent(new InputEvent("input", { bubbles: true }));
  }, pasted);
  await expect(traveller.getByRole("alert")).toContainText("none of it was added");
  await expect(editor(traveller)).toHaveValue("Wait 45 s. Never on Fridays.");
  expect((await traveller.getByLabel("Text of your draft").inputValue()).startsWith(pasted)).toBe(true);
  await traveller.getByRole("button", { name: "Discard draft" }).click();
  await expect.poll(async () => (await read(agent, "limits")).text).toBe("Wait 45 s. Never on Fridays.");

  await editor(traveller).fill("");
  await expect.poll(async () => (await read(agent, "limits")).text).toBe("");
  await load(traveller, "documents");
  await traveller.getByRole("link", { name: /^limits\s*empty/ }).click();
  await traveller.getByRole("button", { name: "History" }).click();
  await traveller.getByRole("group", { name: "Versions" }).getByRole("button").nth(1).click();
  await traveller.getByRole("button", { name: "Restore this version" }).click();
  await expect(editor(traveller)).toHaveValue("Wait 45 s. Never on Fridays.");
});

test("edits that a redaction overtook are kept as a draft, and do not bring the secret back", async ({ site, traveller, tunnel }) => {
  const agent = await site.httpAgent("ada");
  await agent.call("doc_write", { name: "briefing", text: "Key: swordfish42\n" });
  await load(traveller, "briefing");
  await expect(editor(traveller)).toHaveValue("Key: swordfish42\n");
  tunnel.cut();
  await caretAfter(traveller, "\n");
  await traveller.keyboard.type("Written on the train");

  await site.api("redactions", { secret: "swordfish42" });
  tunnel.mend();

  await expect(editor(traveller)).toHaveValue("Key: [redacted]\n");
  await kept(traveller, "held a secret");
  await traveller.reload();
  await expect(traveller.getByLabel("Text of your draft")).toHaveValue("Key: [redacted]\nWritten on the train");
  await expect.poll(() => holds(traveller, "swordfish42")).toBe(false);
  await screenshot(traveller, "document-draft");
  expect((await read(agent)).text).toBe("Key: [redacted]\n");
  await traveller.getByRole("button", { name: "Discard draft" }).click();
  await expect(traveller.getByLabel("Text of your draft")).toHaveCount(0);
});

test("a change that is damaged on its way is refused, and its author keeps the text", async ({ site, board }) => {
  await board.routeWebSocket(/sync$/, (socket) => {
    const server = socket.connectToServer();
    socket.onMessage((frame) => server.send(Buffer.from((frame as Buffer).toString("latin1").replace("Precious", "Precioux"), "latin1")));
  });
  await load(board, "briefing");
  await editor(board).fill("Precious words");

  await expect(board.getByLabel("Text of your draft")).toHaveValue("Precious words");
  await expect(editor(board)).toHaveValue("");
  expect((await read(await site.httpAgent())).text).toBe("");
});
