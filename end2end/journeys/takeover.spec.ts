// A board at the address that two servers share, through the proxy's TLS as deploy/compose.yaml sets it up.
import { button, card } from "../support/board.ts";
import { Cluster } from "../support/cluster.ts";
import { status } from "../support/devices.ts";
import { expect, task, test } from "../support/fixtures.ts";

test.use({ ignoreHTTPSErrors: true });

test("a board rides out a takeover: its decision lands once, and it is live again", async ({ page }) => {
  const work = async (cluster: Cluster) => {
    const [first, second] = cluster.sites;
    first.code = second.code = (await first.owner<{ code: string }>("init")).code;
    const { goal, tasks: [id] } = await (await first.httpAgent("ada")).propose("Search", [task("Index"), task("Query")]);
    const { pathname, hash } = new URL(await first.signInLink());
    await page.goto(cluster.url + pathname + hash);
    await expect(status(page)).toHaveText("Live · all saved");
    await page.goto(`${cluster.url}/c/${first.code}/goals/${goal}/plan`);
    await expect(card(page, id)).toBeVisible();

    // The decision is sent to a server that will never answer.
    first.server?.kill("SIGSTOP");
    await button(card(page, id), "Approve").click();
    await cluster.leader([second]);
    await expect.poll(async () => (await second.api<{ state: string }>(`tasks/${id}`)).state).toBe("approved");
    await (await second.httpAgent("bo")).call("plan_propose", { goal, tasks: [task("Rank")] });
    await expect(card(page, "TDM-3")).toBeVisible();
    await expect(status(page)).toHaveText("Live · all saved");
    expect((await second.api<{ events: unknown[] }>("events?kind=approved")).events).toHaveLength(1);
  };
  await Cluster.around("takeover_seconds = 6", work, { tls: true });
});
