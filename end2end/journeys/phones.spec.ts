import { visit } from "../support/board.ts";
import { status, test, load } from "../support/devices.ts";
import { expect, screenshot, task } from "../support/fixtures.ts";
import { watchNotifications } from "../support/notifications.ts";
import { Subscriber, vapidSender, webhookSignature } from "../support/receiver.ts";

test.use({
  siteEnv: { TANDEM_PUSH_ANYWHERE: "1" },
  // A name on loopback that the browser does not trust as it trusts localhost, like an address on a LAN.
  launchOptions: async ({ launchOptions }, use) => {
    const args = [...(launchOptions.args ?? []), "--no-proxy-server", "--host-resolver-rules=MAP *.test 127.0.0.1"];
    await use({ ...launchOptions, args });
  },
});

test("a phone pairs through a proxy and follows the board, until revoking it closes its socket @phone", async ({ site, board, device, tunnel }) => {
  await load(board, "phones");
  await board.getByRole("button", { name: "Pair a phone" }).click();
  await expect(board.getByText("Only this computer can reach Tandem")).toBeVisible();
  await screenshot(board, "pair-unreachable");
  await board.keyboard.press("Escape");
  await site.stop();
  await site.serve("--public-url", `http://desk.localhost:${tunnel.port}`);
  await board.getByRole("button", { name: "Pair a phone" }).click();
  await expect(board.getByRole("img", { name: "QR code" })).toHaveJSProperty("complete", true);
  const link = await board.getByRole("dialog").locator("code").innerText();
  await screenshot(board, "pair");

  const stranger = await device.goto(tunnel.through(site.url, "other.localhost"));
  expect(stranger?.status()).toBe(403);
  await expect(device.getByText("--public-url")).toBeVisible();

  const opened = device.waitForEvent("websocket");
  await device.goto(link);
  await expect(status(device)).toHaveText("Live · all saved");
  expect(device.url()).toBe(`http://desk.localhost:${tunnel.port}/c/${site.code}/inbox`);
  await (await site.httpAgent("ada")).propose("Order webhooks", [task("Sign payloads")]);
  await expect(device.getByText("Order webhooks").first()).toBeVisible();

  await expect(board.getByRole("dialog")).toContainText("The phone is paired");
  await expect(board.getByRole("img", { name: "QR code" })).toBeHidden();
  await board.keyboard.press("Escape");
  await expect(board.getByRole("button", { name: "Revoke" })).toBeVisible();
  await screenshot(board, "phones");
  const closed = (await opened).waitForEvent("close");
  await board.getByRole("button", { name: "Revoke" }).click();
  await board.getByRole("button", { name: "Sign it out" }).click();
  await closed;
  await expect(device.getByText("its access was revoked")).toBeVisible();
  await screenshot(device, "signed-out");

  await device.getByLabel("Pairing link").fill(link);
  await device.getByRole("button", { name: "Sign in" }).click();
  await expect(device.getByText("works only once")).toBeVisible();
  await device.getByLabel("Pairing link").fill((await site.owner<{ url: string }>("pair")).url);
  await device.getByRole("button", { name: "Sign in" }).click();
  await expect(device.getByText("Order webhooks").first()).toBeVisible();

  tunnel.cut();
  await visit(device, site, "phones");
  await expect(device.getByText("Tandem cannot be reached")).toHaveCount(2);
  tunnel.mend();
  await expect(device.getByText("this device", { exact: true })).toBeVisible();
  await expect(device.getByText("Tandem cannot be reached")).toHaveCount(0);
});

test("on plain HTTP a phone is told the cost, and can still decide", async ({ site, device, tunnel }) => {
  await site.stop();
  await site.serve("--public-url", `http://desk.test:${tunnel.port}`);
  const { goal, tasks: [id] } = await (await site.httpAgent("ada")).propose("Search", [task("Index"), task("Query")]);
  const { stdout, stderr } = await site.run(["pair"], { TANDEM_TOKEN: site.token("owner") });
  expect(stdout).toContain("█▀");
  expect(stderr).toContain("plain HTTP");

  await device.goto(/http:\S+/.exec(stdout)?.[0] ?? "");
  await expect(status(device)).toHaveText("Live · all saved");
  expect(await device.evaluate(() => isSecureContext)).toBe(false);
  await load(device, "phones");
  await expect(device.getByText("This address is plain HTTP")).toBeVisible();
  await load(device, `goals/${goal}/plan`);
  await device.locator(`[data-task="${id}"]`).getByRole("button", { name: "Approve" }).click();
  await expect.poll(() => site.state(id)).toBe("approved");
});

test("a plan sends one notification to each channel, and its link opens that decision @installed", async ({ site, board, receiver }) => {
  // Only the browser's call to its vendor's push service is replaced.
  const subscriber = new Subscriber();
  await board.context().grantPermissions(["notifications"]);
  await board.addInitScript((subscription) => {
    PushManager.prototype.subscribe = (options) => {
      sessionStorage.setItem("key", options?.applicationServerKey as string);
      return Promise.resolve(subscription as unknown as PushSubscription);
    };
  }, { endpoint: `${receiver.url}/push`, keys: subscriber.keys });
  await load(board, "phones");
  await board.getByRole("button", { name: "Notify this device" }).click();
  await expect(board.getByRole("button", { name: "Test" })).toHaveCount(1);
  await board.getByRole("button", { name: "Add ntfy" }).click();
  await board.getByLabel("URL").fill(`${receiver.url}/ntfy/my-topic`);
  await board.getByRole("button", { name: "Add", exact: true }).click();
  await expect(board.getByRole("button", { name: "Test" })).toHaveCount(2);
  await screenshot(board, "notifications");
  const { secret } = await site.owner<{ secret: string }>("notify", "webhook", `${receiver.url}/hook`);

  const agent = await site.httpAgent("ada");
  const counts = () => ["/push", "/ntfy/", "/hook"].map((path) => receiver.at(path).length);
  const { goal, tasks } = await agent.propose("订单 webhooks 🚀", ["Sign", "Deliver", "List"].map((title) => task(title)));
  await expect.poll(counts).toEqual([1, 1, 1]);

  const [title, path] = ["Plan to approve: 订单 webhooks 🚀", `/c/${site.code}/goals/${goal}/plan`];
  const [[push], [ntfy], [hook]] = ["/push", "/ntfy/", "/hook"].map((path) => receiver.at(path));
  expect(JSON.parse(subscriber.decrypt(push.body))).toMatchObject({ title, path, body: "shop, G-1. 3 tasks to decide." });
  expect(vapidSender(push)).toEqual({ audience: receiver.url, key: await board.evaluate(() => sessionStorage.getItem("key")) });
  expect(JSON.parse(ntfy.body.toString())).toMatchObject({ topic: "my-topic", title, click: site.url + path });
  expect(JSON.parse(hook.body.toString())).toMatchObject({ kind: "plan", goal, url: site.url + path });
  expect(hook.headers["webhook-signature"]).toBe(webhookSignature(secret, hook));

  const { worker, shown } = await watchNotifications(board);
  const browser = await board.context().newCDPSession(board);
  const registered = new Promise<string>((resolve) => {
    browser.on("ServiceWorker.workerRegistrationUpdated", ({ registrations: [it] }) => it && resolve(it.registrationId));
  });
  await browser.send("ServiceWorker.enable");
  const message = { origin: site.url, registrationId: await registered, data: subscriber.decrypt(push.body) };
  await browser.send("ServiceWorker.deliverPushMessage", message);
  await expect.poll(shown).toHaveLength(1);
  expect(await worker.evaluate("registration.getNotifications().then((all) => all.map((it) => it.data))")).toEqual([path]);

  await board.goto(site.url + path);
  await board.locator(`[data-task="${tasks[0]}"]`).getByRole("button", { name: "Approve" }).click();
  await expect.poll(() => site.state(tasks[0])).toBe("approved");
  await agent.propose("Search", [task("Index")]);
  await expect.poll(counts).toEqual([2, 2, 2]);
  expect(JSON.parse(receiver.at("/hook")[1].body.toString())).toMatchObject({ goal: "G-2" });
});
