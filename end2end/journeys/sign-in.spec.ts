import { AxeBuilder } from "@axe-core/playwright";
import type { Page } from "@playwright/test";
import { once } from "node:events";
import * as fs from "node:fs";
import { join } from "node:path";
import { button, card, visit } from "../support/board.ts";
import { joinAs, status, test as base } from "../support/devices.ts";
import { expect, screenshot, Site, task } from "../support/fixtures.ts";
import { CLIENT_SECRET, IdentityProvider } from "../support/identity-provider.ts";
import { Postgres } from "../support/postgres.ts";
import { Terminal } from "../support/terminal.ts";

const test = base.extend<{ provider: IdentityProvider }>({
  provider: async ({}, use) => {
    const provider = await IdentityProvider.start();
    for (const login of ["ada", "bo", "cy", "di", "nora"]) {
      // Anyone can call themselves anything at this provider.
      provider.people.set(login, { email: `${login}@example.com`, email_verified: true, name: "Robin", groups: ["shop"] });
    }
    await use(provider);
    provider.close();
  },
});

const WITH_SECRET = { TANDEM_OIDC_CLIENT_SECRET: CLIENT_SECRET };
test.use({ siteEnv: WITH_SECRET });

function role(name: string, canvas: string, who: string): string {
  return `[[oidc.roles]]\nrole = "${name}"\ncanvases = ["${canvas}"]\n${who}\n`;
}

function configure(site: Site, provider: IdentityProvider, ...more: string[]): void {
  const head = ["[oidc]", `issuer = "${provider.issuer}"`, 'client_id = "tandem"', 'contact = "<it@example.com>"'];
  fs.mkdirSync(site.home, { recursive: true, mode: 0o700 });
  fs.writeFileSync(join(site.home, "config.toml"), [...head, ...more].join("\n"));
}

async function logIn(page: Page, login: string): Promise<void> {
  await page.getByLabel("Login").fill(login);
  await button(page, "Continue").click();
}

/** As someone whom the provider has not seen in this browser. */
async function begin(page: Page, link: string): Promise<void> {
  await page.context().clearCookies();
  await page.goto(link);
}

async function looksRight(page: Page, name: string): Promise<void> {
  for (const width of [390, 1440]) {
    await page.setViewportSize({ width, height: 844 });
    await screenshot(page, name);
    expect(await page.evaluate(() => document.documentElement.scrollWidth <= window.innerWidth)).toBe(true);
  }
}

function post(site: Site, route: string, body: object, token = ""): Promise<Response> {
  const headers = { authorization: `Bearer ${token}` };
  return fetch(`${site.url}/api/v1/${route}`, { method: "POST", headers, body: JSON.stringify(body) });
}

async function whoami(site: Site, token: string): Promise<string> {
  const response = await fetch(`${site.url}/api/v1/whoami`, { headers: { authorization: `Bearer ${token}` } });
  return `${response.status} ${await response.text()}`;
}

test("only whom the provider vouches for and the host maps gets the board, under a verified name", async ({ site, provider, device }) => {
  const { token: invited } = await site.api<{ token: string }>("tokens", { rights: "member", name: "Guest" });
  const { link: invite } = await site.api<{ link: string }>("invites", {});
  const other = (await (await post(site, "canvases", { name: "Other <b>" }, site.token("owner"))).json()) as { code: string };
  await site.stop();
  configure(site, provider, role("member", "ABCD2345", 'groups = ["shop"]'));
  expect((await site.run(["serve", "--port", "0"])).stderr).toContain("ABCD2345, and this host has no such canvas");
  configure(site, provider, role("member", site.code, 'groups = ["shop"]'), role("viewer", other.code, 'emails = ["ada@example.com"]'));
  await site.serve();

  const [start, alert] = [`${site.url}/api/v1/oidc/start`, device.getByRole("alert")];
  await device.goto(start);
  await expect(alert).toContainText("cannot be reached");
  provider.register(site.url);
  expect(await whoami(site, invited)).toMatch(/^401 .*only through its identity provider/);
  expect(await site.owner("token", "list")).toMatchObject([{ name: "Guest", paused: true }]);
  expect((await post(site, "sign-in", { code: invite.split("=")[1] })).status).toBe(403);
  await expect(site.api("invites", {})).rejects.toThrow("identity provider");
  await expect(site.api("tokens", { rights: "owner" })).rejects.toThrow("identity provider");

  const spoilings = { "Invalid audiences": { aud: "another" }, "Expired": { exp: 1 }, "Invalid nonce": { nonce: "1" }, "Invalid issuer": { iss: site.url } };
  for (const [logged, spoiled] of Object.entries(spoilings)) {
    provider.spoiled = spoiled;
    await begin(device, start);
    await logIn(device, "ada");
    await expect(alert).toContainText("token is not valid here");
    expect(site.log).toContain(logged);
  }
  provider.spoiled = undefined;
  await looksRight(device, "sign-in-refused");

  provider.rotateKey();
  provider.people.set("eve", { email: "ada@example.com", email_verified: false, groups: ["<visitors>"] });
  await begin(device, start);
  await logIn(device, "eve");
  await expect(alert).toHaveText("eve has no role on any canvas of this host. Ask <it@example.com> for one.");
  await expect(device.getByText("no verified address and the groups <visitors>")).toBeVisible();
  await looksRight(device, "sign-in-no-role");

  await begin(device, start);
  const returned = device.waitForRequest(/oidc\/callback/);
  await logIn(device, "ada");
  await expect(device.getByRole("link")).toHaveText(["shopmember", "Other <b>viewer"]);
  await looksRight(device, "sign-in-canvases");
  expect((await new AxeBuilder({ page: device }).setLegacyMode().analyze()).violations).toEqual([]);
  const callback = new URL((await returned).url());
  await device.goto(callback.href);
  await expect(alert).toContainText("already used");
  expect(await (await fetch(callback)).text()).toContain("began in another browser");
  await device.goto(start);
  const state = (await device.request.get(start, { maxRedirects: 0 })).headers().location;
  callback.searchParams.set("state", new URL(state).searchParams.get("state") ?? "");
  await device.goto(callback.href);
  await expect(alert).toContainText("did not accept this sign-in");
  expect((await site.api<{ credentials: unknown[] }>("team")).credentials).toHaveLength(1);

  await site.owner("config", "set", "second_approver", "true");
  const { goal, tasks: [hosts] } = await (await site.httpAgent()).propose("Search", [task("Index")]);
  await begin(device, `${site.url}/c/${site.code}/goals/${goal}/plan`);
  const signIn = device.getByRole("link", { name: "Sign in with your organisation" });
  await signIn.waitFor();
  await looksRight(device, "sign-in-with-provider");
  await signIn.click();
  await logIn(device, "ada");
  await expect(card(device, hosts)).toBeVisible();
  await expect(device.locator(".switcher:visible")).toContainText("ada@example.com");

  const token = await device.evaluate(() => localStorage.getItem("tandem.token") ?? "");
  expect((await post(site, "canvases", { name: "Mine" }, token)).status).toBe(403);
  const agent = (await (await post(site, `canvases/${site.code}/tokens`, { rights: "agent", name: "bo" }, token)).json()) as { token: string };
  await site.run(["call", "plan_propose", JSON.stringify({ goal, tasks: [task("Query")] })], { TANDEM_TOKEN: agent.token });
  await button(card(device, "TDM-2"), "Approve").click();
  await expect(device.getByText("Any owner or member but ada@example.com can approve it").first()).toBeVisible();

  await device.route("**/commands", (route) => route.abort());
  await button(card(device, hosts), "Approve").click();
  await expect(status(device)).toContainText("saving");
  await visit(device, site, "team");
  await expect(device.getByText("verified", { exact: true })).toBeVisible();
  await looksRight(device, "team-verified");
  await visit(device, site, "settings");
  await expect(device.getByLabel("Second approver")).toBeChecked();
  await device.getByLabel("Second approver").scrollIntoViewIfNeeded();
  await looksRight(device, "settings-second-approver");
  await expect(device.getByText("Signed in as ada@example.com, member.")).toBeVisible();
  await button(device, "Sign out").click();
  await expect(device.getByText("This device keeps 1 unsent decision")).toBeVisible();
  await device.unrouteAll();
  await signIn.click();
  await logIn(device, "ada");
  await expect.poll(async () => (await site.owner("show", hosts)).approved_by).toBe("ada@example.com");
  expect((await site.run(["log"])).stdout).toContain("(for ada@example.com) proposed TDM-2");
  await device.locator(".switcher:visible").click();
  await looksRight(device, "canvases-verified");
  await device.getByRole("link", { name: "Sign in to another canvas" }).click();
  await device.getByLabel("Login").waitFor();

  // Someone new who is given Ada's address does not get her name with it.
  provider.people.set("ada the second", { email: "ada@example.com", email_verified: true });
  await begin(device, `${start}?terminal=true`);
  await logIn(device, "ada the second");
  await expect(device.getByText("becomes ada@example.com (2) on Other <b>")).toBeVisible();
  await site.owner("backup", join(site.root, "backup"));
  const backup = fs.readFileSync(join(site.root, "backup"), "latin1");
  expect(backup).toContain("ada the second");
  expect([CLIENT_SECRET, ...provider.refreshTokens].filter((secret) => (backup + site.log).includes(secret))).toEqual([]);
});

test("a browser that was invited is shut out by sign-in, and works again without it", async ({ site, provider, device, tunnel }) => {
  await joinAs("Guest", device, site, tunnel);
  await site.stop();
  configure(site, provider, role("member", site.code, 'groups = ["shop"]'));
  await site.serve();
  await expect(device.getByText("needs a new sign-in")).toBeVisible();
  await expect(device.getByRole("link", { name: "Sign in with your organisation" })).toBeVisible();
  await looksRight(device, "sign-in-needed");

  await site.stop();
  fs.rmSync(join(site.home, "config.toml"));
  await site.serve();
  await device.reload();
  await expect(status(device)).toHaveText("Live · all saved");
});

test("a joined computer rides out a takeover and an outage of the provider, and ends with its person", async ({ provider, device }) => {
  const postgres = await Postgres.start();
  const env = { ...WITH_SECRET, TANDEM_DATABASE: await postgres.database() };
  const [first, second, laptop] = [new Site(env), new Site(env), new Site({ ...WITH_SECRET, TANDEM_SANDBOX: "off" })];
  let [host, standby] = [first, second];
  let terminal: Terminal | undefined;
  try {
    const byGroup = role("member", "*", 'groups = ["shop"]');
    configure(host, provider, byGroup, role("member", "*", 'emails = ["di@example.com"]'));
    const { url, code } = await host.serve();
    provider.register(url);
    const takeOver = async (...config: string[]) => {
      await host.stop();
      [host, standby] = [standby, host];
      configure(host, provider, ...config);
      Object.assign(host, { url, code }).server = host.spawn(["serve", "--port", new URL(url).port]);
      // A home that has never served has no token at first.
      const asOwner = async () => whoami(host, host.token("owner"));
      await expect.poll(() => asOwner().catch(String)).toMatch(/^200/);
    };
    const shownCode = () => device.locator(".join-code").innerText();
    const joined = async (login: string) => {
      await begin(device, `${url}/api/v1/oidc/start?terminal=true`);
      await logIn(device, login);
      const answer = await post(host, "join", { code: await shownCode(), name: "Robin", computer: "laptop" });
      return (await answer.json()) as Record<"person" | "worker", { token: string }>;
    };
    provider.people.set("di", { email: "di@example.com", email_verified: true });
    const [cy, di] = [await joined("cy"), await joined("di")];
    provider.givesRefreshTokens = false;
    const nora = await joined("nora");
    provider.givesRefreshTokens = true;

    terminal = new Terminal(`tandem join ${url} --no-worker --no-open --name Robin`, laptop.root, laptop.env);
    const link = /http\S+/.exec(await terminal.shows("and sign in:", "Paste the code"))?.[0] ?? "";
    await begin(device, link);
    await takeOver(byGroup);
    await logIn(device, "bo");
    const pasted = await shownCode();
    await looksRight(device, "sign-in-code");
    terminal.type(pasted);
    await terminal.shows("You signed in as bo@example.com", "Join?");
    terminal.type("y");
    await terminal.shows("You joined shop as bo@example.com", "tandem worker");
    expect((await post(host, "join", { code: pasted, name: "Robin", computer: "other" })).status).toBe(401);
    expect(await whoami(host, di.worker.token)).toMatch(/^401 .*revoked/);
    const bo = JSON.parse(fs.readFileSync(join(laptop.home, "joined.json"), "utf8")) as Record<"token" | "agent_token", string>;
    const worker = laptop.spawn(["worker", "--model", "alpha", "--command", 'env > "$HOME/env"; echo $$ > "$HOME/pid"; exec sleep 600']);
    const ended = once(worker, "exit");

    // From here on a slow moment may pause anyone, so every answer is waited for.
    const brief = ["recheck_seconds = 4", byGroup];
    const comesTo = (token: string, answer: RegExp) => expect.poll(() => whoami(host, token)).toMatch(answer);
    const given = provider.refreshTokens.length;
    await takeOver(...brief);
    await comesTo(nora.person.token, /^401 .*Sign in again/);
    await comesTo(nora.worker.token, /^503 .*Sign in again/);
    await expect.poll(() => provider.refreshTokens.length).toBeGreaterThan(given + 2);
    provider.away = true;
    for (const token of [bo.token, bo.agent_token, cy.person.token]) await comesTo(token, /^503 .*paused/);
    await takeOver(...brief);
    expect(await whoami(host, bo.token)).toMatch(/^503 .*paused/);
    expect((await host.run(["token", "list", "--canvas", code], { TANDEM_TOKEN: host.token("owner") })).stdout).toMatch(/bo@example.com.* paused/);
    provider.away = false;
    for (const token of [bo.token, cy.person.token]) await comesTo(token, /^200/);

    provider.people.set("cy", { email: "cy@example.com", email_verified: true, groups: ["sales"] });
    await comesTo(cy.worker.token, /^401 .*revoked/);
    await host.api("commands", { command: { kind: "new_job", text: "Add a cart", review: "none" } });
    const pid = () => Number(fs.readFileSync(join(laptop.root, "pid"), { encoding: "utf8", flag: "a+" }));
    await expect.poll(pid, { timeout: 120_000 }).toBeGreaterThan(0);
    const missionEnv = fs.readFileSync(join(laptop.root, "env"), "utf8");
    expect(missionEnv).not.toContain(CLIENT_SECRET);

    provider.people.delete("bo");
    for (const token of [bo.token, bo.agent_token]) await comesTo(token, /^401 .*revoked/);
    await comesTo(/^TANDEM_TOKEN=(.*)/m.exec(missionEnv)?.[1] ?? "", /^401 .*mission has ended/);
    await ended;
    expect(laptop.log).toContain("revoked");
    await expect.poll(async () => (await host.api("tasks/TDM-1")).state).toBe("approved");
  } finally {
    terminal?.process.kill();
    for (const site of [laptop, host, standby]) await site.dispose();
    await postgres.close();
  }
});
