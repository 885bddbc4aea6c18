import * as fs from "node:fs";
import { join } from "node:path";
import { button, visit } from "../support/board.ts";
import { expect, screenshot, test } from "../support/fixtures.ts";

const ADDRESS = "https://github.com/shop/web/issues/7";
/** Answers each route from the file that is named for its last step. The real gh is in the tests of the command line. */
const GH = `#!/bin/sh
for route; do :; done
route=\${route%%\\?*}
test -e "$HOME/github/\${route##*/}" || exit 4
printf 'HTTP/2.0 200 OK\\nServer: stand-in\\r\\n\\r\\n'
cat "$HOME/github/\${route##*/}"
`;

test("an issue's address is a goal, and its later comments and its trouble wait in the inbox @phone", async ({ site, board: page }) => {
  const answer = (name: string, json: unknown) => fs.writeFileSync(join(site.root, "github", name), JSON.stringify(json));
  const user = { login: "sam", type: "User" };
  const said = (id: number, body: string) => ({ id, body, user, author_association: "NONE", updated_at: "2026-01-01T10:00:00Z" });
  const issue = { node_id: "I_7", number: 7, html_url: ADDRESS, title: "The total is wrong", body: "It is 0.", user, state: "open", updated_at: "" };
  fs.mkdirSync(join(site.root, "github"));
  fs.writeFileSync(join(site.root, "bin/gh"), GH, { mode: 0o755 });
  site.git("remote", "add", "origin", "https://github.com/shop/web.git");
  site.git("config", `url.${site.repo}.insteadOf`, "https://github.com/shop/web.git");
  answer("web", { full_name: "shop/web", permissions: { push: true } });
  answer("permission", { permission: "read" });
  answer("graphql", { data: { node: {} } });
  answer("7", issue);
  for (const list of ["issues", "events", "comments"]) answer(list, []);

  await visit(page, site, "board");
  await button(page, "New goal").click();
  await page.getByLabel("What do you want?").fill(ADDRESS);
  await button(page, "Create goal").click();
  await expect(page.getByText("only a person approves its work")).toBeVisible();
  await visit(page, site, "goals/G-1");
  await expect(page.getByRole("link", { name: "On GitHub" })).toHaveAttribute("href", ADDRESS);
  await screenshot(page, "issue-goal");

  answer("comments", [said(1, "It happens with <b>coupons</b>.\nOnly on Mondays, and only when the cart has more than one thing in it."), said(2, "+1")]);
  answer("7", { ...issue, state: "closed", closed_at: "2026-01-02T10:00:00Z" });
  answer("issues", [{ ...issue, node_id: "I_8", number: 8, html_url: ADDRESS.replace("7", "8") }]);
  await visit(page, site, "settings");
  await page.getByLabel("Issue label").fill("tandem");
  await page.getByLabel("Issue label").press("Enter");
  const trouble = page.getByText("GitHub issues: Issue 8 is not taken.");
  await trouble.scrollIntoViewIfNeeded();
  await screenshot(page, "issue-settings");

  await visit(page, site, "inbox");
  const item = (words: string) => page.getByRole("article").filter({ hasText: words });
  await expect(trouble).toBeVisible();
  await expect(item("untrusted> It happens with <b>coupons</b>.")).toBeVisible();
  await screenshot(page, "issue-inbox");
  await button(item("coupons"), "Let it in").click();
  await expect(item("coupons")).toBeHidden();
  await button(item("+1"), "Dismiss").click();
  await expect(item("+1")).toBeHidden();
  await button(item("The issue was closed."), "Close the goal").click();
  await expect.poll(() => site.owner("show", "G-1")).toMatchObject({ state: "closed", told: [{ text: expect.stringContaining("coupons") }] });
});
