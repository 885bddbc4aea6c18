import { once } from "node:events";
import { createServer, type AddressInfo } from "node:net";
import { expect, signIn, Site, test } from "../support/fixtures.ts";

test("from the first start to a finished task, nothing asks for an account or leaves this computer", async ({ page }) => {
  // Whatever Tandem or git sent out would come here, and get no answer.
  const outside: string[] = [];
  const proxy = createServer((socket) => socket.once("data", (data) => outside.push(String(data)) && socket.destroy()));
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  const address = `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`;
  const site = new Site({ http_proxy: address, https_proxy: address, all_proxy: address });
  const isOutside = (url: URL) => url.hostname !== "127.0.0.1";
  await page.context().route(isOutside, (route) => outside.push(route.request().url()) && route.abort());

  try {
    site.commit("Plan", { "TODO.md": "## Cart\n- [ ] Show the cart\n  Done when: it shows\n" });
    await site.serve();
    await site.owner("start", "--no-open");
    await site.owner("connect", "claude");
    await site.owner("import", "TODO.md");
    await signIn(site, page);
    await page.goto(`${site.url}/c/${site.code}/goals/G-1/plan`);
    await page.getByRole("button", { name: "Approve", exact: true }).click();

    const agent = await site.agent("ada");
    await expect.poll(async () => (await agent.call("queue_next", { claim: true })).claimed).toBe(true);
    await agent.call("task_complete", { id: "TDM-1", result: "The cart shows." });
    await page.goto(`${site.url}/c/${site.code}/tasks/TDM-1`);
    await expect(page.getByText("The cart shows.").first()).toBeVisible();
    expect(outside).toEqual([]);
  } finally {
    await site.dispose();
    proxy.close();
  }
});
