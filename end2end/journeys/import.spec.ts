import AxeBuilder from "@axe-core/playwright";
import type { Page } from "@playwright/test";
import * as fs from "node:fs";
import { join } from "node:path";
import { expect, screenshot, signIn, Site, type Task, test } from "../support/fixtures.ts";
import { projectRoot } from "../support/programs.ts";

const fixtures = join(projectRoot, "import/tests/fixtures");

async function open(board: Page, site: Site): Promise<void> {
  await board.goto(`${site.url}/c/${site.code}/import`);
  await expect(board.getByText("Drop a backlog here")).toBeVisible();
}

/** Drags a file or a folder in from outside the browser, as a file manager does. */
async function drop(board: Page, ...files: string[]): Promise<void> {
  const browser = await board.context().newCDPSession(board);
  const at = { x: 300, y: 300, data: { items: [], files, dragOperationsMask: 1 } };
  for (const type of ["dragEnter", "dragOver", "drop"] as const) await browser.send("Input.dispatchDragEvent", { type, ...at });
}

test("a file dropped on the board is previewed, imported once, and waits for approval", async ({ board, site }) => {
  await expect(board.getByRole("heading", { name: "Get your first plan" })).toBeVisible();
  await drop(board, join(fixtures, "issues.jsonl"));
  await expect(board.getByRole("heading", { name: "Beads: 4 tasks" })).toBeVisible();
  await expect(board.getByText("No done condition: 2 open tasks.")).toBeVisible();
  await expect(board.getByText("Show the cart")).toBeVisible();
  expect(await site.owner("list")).toEqual([]);
  expect((await new AxeBuilder({ page: board }).analyze()).violations).toEqual([]);
  await screenshot(board, "import-preview");

  await board.getByRole("button", { name: "Import 4 tasks" }).click();
  await expect(board.getByText("Added 4 tasks.")).toBeVisible();
  expect((await site.owner<Task[]>("list")).map((task) => task.state)).toEqual(["proposed", "done", "proposed", "proposed"]);

  await board.getByLabel("Choose a file").setInputFiles(join(fixtures, "issues.jsonl"));
  await expect(board.getByText("Nothing in it is new.")).toBeVisible();
  await board.getByText("Not added: 6").click();
  await expect(board.getByText('"Show the cart" is here already, as TDM-3.')).toBeVisible();

  await drop(board, join(fixtures, "TODO.md"), join(fixtures, "sheet.csv"));
  await expect(board.getByRole("alert")).toContainText('one at a time: "TODO.md", "sheet.csv".');
});

test("the encoding and the columns are chosen in the preview @phone", async ({ board, site }) => {
  await open(board, site);
  const buffer = Buffer.from("Co;Jak\nPrze\xB3\xB9cznik j\xEAzyka;Gotowe\nKoszyk;W toku\n", "latin1");
  await board.getByLabel("Choose a file").setInputFiles({ name: "plan.csv", mimeType: "text/csv", buffer });
  await expect(board.getByRole("alert")).toContainText("plan.csv, line 2: This is not UTF-8 text.");
  await screenshot(board, "import-encoding");
  await board.getByLabel("Encoding").selectOption("windows-1252");
  await expect(board.getByRole("alert")).toContainText('No title column among "Co", "Jak".');
  await board.getByLabel("Encoding").selectOption({ label: "Central European (windows-1250): Przełącznik języka" });
  await board.getByRole("combobox", { name: "Title" }).selectOption({ label: "Co" });
  await expect(board.getByText("No status column was found")).toBeVisible();
  await board.getByRole("combobox", { name: "Status" }).selectOption({ label: "Jak" });
  await expect(board.getByText("1 done")).toBeVisible();
  expect((await new AxeBuilder({ page: board }).analyze()).violations).toEqual([]);
  await screenshot(board, "import-columns");

  // The request is held, so that its progress can be seen.
  const held = Promise.withResolvers<undefined>();
  await board.route("**/import?*", (route) => held.promise.then(() => route.continue()));
  await board.getByRole("button", { name: "Import 2 tasks" }).click();
  await expect(board.getByText("Waiting for the server…")).toBeVisible();
  await expect(board.getByRole("progressbar")).toBeVisible();
  await expect(board.getByLabel("Encoding")).toBeDisabled();
  held.resolve(undefined);
  await expect(board.getByText("Added 2 tasks.")).toBeVisible();
  expect((await site.owner<Task[]>("list")).map((task) => [task.title, task.state])).toEqual([["Przełącznik języka", "done"], ["Koszyk", "proposed"]]);
});

test("a Backlog.md folder is dropped or chosen, and a broken file names its line", async ({ board, site }) => {
  await open(board, site);
  const preview = board.getByRole("heading", { name: "Backlog.md: 4 tasks" });
  await drop(board, join(fixtures, "backlog"));
  await expect(preview).toBeVisible();

  const buffer = Buffer.from('title,status\nOne,open\n"<b>Two</b>,open\n');
  await board.getByLabel("Choose a file").setInputFiles({ name: "sheet.csv", mimeType: "text/csv", buffer });
  await expect(board.getByRole("alert")).toContainText("sheet.csv, line 3: A quote opens here and never closes.");
  await screenshot(board, "import-refused");

  await board.getByLabel("Choose a folder").setInputFiles(join(fixtures, "backlog"));
  await expect(preview).toBeVisible();
  await board.getByRole("button", { name: "Cancel" }).click();
  await expect(preview).toBeHidden();
  expect(await site.owner("list")).toEqual([]);
});

test("an export from the board is restored on another server's board", async ({ board, site, browser }) => {
  await site.owner("import", join(fixtures, "TODO.md"));
  await open(board, site);
  const save = async (button: string, name: string) => {
    const download = board.waitForEvent("download");
    await board.getByRole("button", { name: button }).click();
    await (await download).saveAs(join(site.root, name));
    return join(site.root, name);
  };
  expect(fs.readFileSync(await save("CSV", "tasks.csv"), "utf8")).toMatch(/^\uFEFFid,title,/);
  const file = await save("Everything, as JSON lines", "canvas.jsonl");

  const [other, page] = [new Site(), await browser.newPage()];
  try {
    await open(await signIn(await other.serve(), page), other);
    await drop(page, file);
    await page.getByRole("button", { name: "Import 5 tasks" }).click();
    await page.getByRole("link", { name: "Open the canvas" }).click();
    await page.waitForURL(`**/c/${site.code}/board`);
    expect(await other.owner("list")).toEqual(await site.owner("list"));
  } finally {
    await page.close();
    await other.dispose();
  }
});
