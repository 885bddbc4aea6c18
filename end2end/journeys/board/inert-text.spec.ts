import { visit } from "../../support/board.ts";
import { expect, test } from "../../support/fixtures.ts";
import { busyCanvas, SCREENS } from "../../support/scene.ts";

// Without the content security policy, so that the markup itself is shown to be harmless.
test.use({ bypassCSP: true });

const MARKUP = `<script>ran=1</script><img src=x onerror="ran=1"> [a](JavaScript:ran=1) ![b](/probe.png) <data:text/html,c>`;

const WITHOUT_FREE_TEXT = ["diff", "phones", "import"];

test("script tags and javascript: links are inert in every field", async ({ site, board }) => {
  test.slow();
  const probes: string[] = [];
  board.on("request", (request) => {
    if (/\/(x|probe\.png)$/.test(request.url())) probes.push(request.url());
  });
  await busyCanvas(site, (words) => (words.startsWith("https:") ? "javascript:ran=1" : `${words} ${MARKUP}`));
  await site.owner("rule", "add", MARKUP);
  await site.owner("schedule", "add", "@yearly", MARKUP);
  for (const [name, path] of Object.entries(SCREENS)) {
    await visit(board, site, path);
    await expect(board.locator(".loading")).toHaveCount(0);
    if (!WITHOUT_FREE_TEXT.includes(name)) await expect(board.getByRole("main"), name).toContainText("<script>");
    await expect(board.locator("body :is(script, img, iframe, [onerror])"), name).toHaveCount(0);
    const schemes = await board.locator("a").evaluateAll((links) => links.map((link) => (link as HTMLAnchorElement).protocol));
    expect(new Set(schemes), name).toEqual(new Set(["http:"]));
  }
  expect(await board.evaluate(() => "ran" in window)).toBe(false);
  expect(probes).toEqual([]);
});
