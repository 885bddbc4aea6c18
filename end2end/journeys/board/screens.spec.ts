import { AxeBuilder } from "@axe-core/playwright";
import type { Page } from "@playwright/test";
import { button, card, visit } from "../../support/board.ts";
import { expect, screenshot, task, test } from "../../support/fixtures.ts";
import { busyCanvas, SCREENS } from "../../support/scene.ts";

async function settle(page: Page, name: string): Promise<void> {
  await expect(page.locator("main h1")).toBeVisible();
  await expect(page.locator(".loading")).toHaveCount(0);
  await screenshot(page, name);
  const width = await page.evaluate(() => document.documentElement.scrollWidth);
  expect.soft(width, `${name} is wider than the window`).toBeLessThanOrEqual(page.viewportSize()?.width ?? 0);
}

async function audit(page: Page, name: string): Promise<void> {
  for (const colorScheme of ["dark", "light"] as const) {
    await page.emulateMedia({ colorScheme, reducedMotion: "reduce" });
    await settle(page, `${name}-${colorScheme}`);
    // Only contrast depends on the theme.
    const axe = new AxeBuilder({ page }).setLegacyMode();
    const { violations } = await (colorScheme === "dark" ? axe.withRules("color-contrast") : axe).analyze();
    const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
    const found = serious.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html}`));
    expect.soft(found, `${name}, ${colorScheme}`).toEqual([]);
  }
}

test("every screen fits its window and has no serious accessibility finding @phone @desktop", async ({ site, board, isMobile }) => {
  test.slow();
  await audit(board, "empty");
  await busyCanvas(site);
  for (const [name, path] of Object.entries(SCREENS)) {
    await visit(board, site, path);
    await audit(board, name);
    if (!isMobile) continue;
    const small = await board.locator(".btn, .input, .tabs > *, .tabbar > *").evaluateAll((controls) =>
      controls
        .filter((control) => control.checkVisibility() && control.getBoundingClientRect().height < 44)
        .map((control) => control.outerHTML),
    );
    expect.soft(small, `${name} has touch targets under 44 px`).toEqual([]);
  }
  await visit(board, site, "board");
  for (const name of ["New task", "New goal", isMobile ? "More" : "Search or jump"]) {
    await button(board, name).click();
    await audit(board, name.toLowerCase().replaceAll(" ", "-"));
    await button(board, "Close").click();
  }
  await visit(board, site, "briefing");
  await button(board, "History").click();
  await audit(board, "history");
  await visit(board, site, "settings");
  await button(board, "Sign out").click();
  await expect(board.getByLabel("Pairing link")).toBeVisible();
  await audit(board, "sign-in");
});

test("200 tasks with long titles stay in bounds @phone @desktop", async ({ site, board }) => {
  const long = "Reconcile the ledger with the payment provider's nightly settlement report across all regions";
  const tasks = Array.from({ length: 200 }, (_, n) =>
    task(n % 3 ? `${long} ${n}` : "W".repeat(160), {
      key: `t${n}`,
      files: [`services/${"very_long_folder_name/".repeat(5)}file_${n}.rs`],
      depends_on: n % 4 ? [`t${n - 1}`] : [],
    }),
  );
  await (await site.httpAgent("an agent with a long, long name")).propose(`${long}, twice: ${long}`, tasks);
  for (const path of ["inbox", "goals/G-1/plan"]) {
    await visit(board, site, path);
    await expect(board.getByText(/200 tasks to decide/)).toBeVisible();
    await settle(board, `long-${path.replaceAll("/", "-")}`);
  }
  await button(board, "Approve all").click();
  await expect(board.getByText("Approved 200 tasks")).toBeVisible();
  for (const path of ["tasks/TDM-1", "goals/G-1", "roadmap", "record", "board"]) {
    await visit(board, site, path);
    await settle(board, `long-${path.replaceAll("/", "-")}`);
  }
  await button(board, "44 more").click();
  await expect(card(board, "TDM-197")).toBeVisible();
});
