// Types into every field while agents change the page and the connection drops. TANDEM_TYPING_SEED picks another story.
import type { Locator, Page } from "@playwright/test";
import { globSync, readFileSync } from "node:fs";
import { button, card, command, item, visit } from "../../support/board.ts";
import { holds, status, test } from "../../support/devices.ts";
import { type Agent, expect, type Site, task } from "../../support/fixtures.ts";
import { projectRoot } from "../../support/programs.ts";

const SEED = Number(process.env.TANDEM_TYPING_SEED ?? 17);
/** Each of these does something when it is pressed outside a field. */
const SHORTCUTS = [..."arezuncpjkg"];
/** Filters and secrets, which must hold their text on screen and are not kept. */
const FLEETING = /^(Filter|Search|Task or goal|Person or agent|URL|Access token)/;
/** Only someone who is not signed in meets these, so no agent can change their page. */
const SIGNED_OUT = ["Your name", "Pairing link or invite"];

interface Place {
  path: string;
  /** Brings the fields up, and gives what holds them. */
  open: (page: Page) => Promise<Locator> | Locator;
  /** What an agent does to the very thing that is being edited. */
  meddle?: (agent: Agent, round: number) => Promise<unknown>;
  /** The button that sends the words, and the kinds of event that it makes. */
  send?: { name: string; events: string[] };
}

const main = (page: Page) => page.getByRole("main");
const dialog = (name: string | RegExp, within = main) => async (page: Page) => {
  await button(within(page), name).first().click();
  return page.getByRole("dialog");
};
const amend = (id: string) => (agent: Agent, round: number) => agent.call("task_amend", { id, body: `Draft ${round}` });

const PLACES: Place[] = [
  { path: "board", open: dialog("New goal") },
  { path: "board", open: dialog("New task") },
  { path: "board", open: main },
  { path: "record", open: main },
  { path: "goals/G-1", open: dialog("Edit") },
  { path: "goals/G-1", open: dialog("Close goal") },
  { path: "tasks/TDM-1", open: dialog("Send back") },
  { path: "tasks/TDM-4", open: (page) => page.getByRole("region", { name: "Thread" }) },
  { path: "tasks/TDM-1/diff", open: (page) => button(page, "Comment on price.txt:1").click().then(() => main(page)) },
  { path: "inbox", open: (page) => item(page, "TDM-2: question"), send: { name: "Answer", events: ["decided", "moved"] } },
  { path: "tasks/TDM-3", open: dialog("P2, normal"), send: { name: "Save", events: ["rerouted"] } },
  { path: "tasks/TDM-3", open: dialog("Cancel task") },
  { path: "goals/G-2/plan", open: (page) => card(page, "TDM-5"), meddle: amend("TDM-5") },
  { path: "goals/G-2/plan", open: dialog("Amend", (page) => card(page, "TDM-6")), meddle: amend("TDM-6") },
  { path: "goals/G-2/plan", open: dialog(/^Reject (all|the rest)/), meddle: amend("TDM-6") },
  { path: "goals/G-2/plan", open: dialog("Reply"), meddle: amend("TDM-6") },
  { path: "documents/api", open: main, meddle: (agent, round) => prepend(agent, `Line ${round}`) },
  { path: "documents", open: dialog("New document") },
  { path: "documents", open: main, meddle: remember },
  { path: "documents", open: dialog("Edit"), meddle: remember },
  { path: "documents", open: dialog("Add"), meddle: remember },
  { path: "briefing", open: main },
  { path: "settings", open: main },
  { path: "settings", open: dialog("Add a rule") },
  { path: "schedules", open: dialog("New schedule") },
  { path: "team", open: dialog("Invite") },
  { path: "team", open: dialog("New token") },
  { path: "phones", open: dialog("Add ntfy") },
  { path: "roadmap", open: (page) => page.keyboard.press("Control+k").then(() => page.getByRole("dialog")) },
];

function remember(agent: Agent, round: number) {
  return agent.call("memory_write", { key: "mail", text: `Mail is caught on port ${1025 + round}.` });
}

async function prepend(agent: Agent, line: string) {
  const { text, version } = await agent.call<{ text: string; version: string }>("doc_read", { name: "api" });
  await agent.call("doc_write", { name: "api", text: `${line}\n${text}`, base: version });
}

/** Park and Miller's generator. */
class Dice {
  #state = (Math.abs(SEED) % 2_147_483_646) + 1;

  below(bound: number): number {
    this.#state = (this.#state * 48_271) % 2_147_483_647;
    return this.#state % bound;
  }

  shuffled<T>(items: T[]): T[] {
    return items.map((item) => ({ item, key: this.below(1e6) })).sort((a, b) => a.key - b.key).map(({ item }) => item);
  }

  word(): string {
    return Array.from({ length: 8 }, () => SHORTCUTS[this.below(SHORTCUTS.length)]).join("");
  }
}

async function setScene(site: Site, agent: Agent): Promise<void> {
  await site.approved("Prices", ["Set the price", "Round it", "Show it", "Test it"].map((title) => task(title)));
  await agent.propose("Search", [task("Index"), task("Query"), task("Rank")]);
  await command(site, { kind: "reject", tasks: [{ id: "TDM-5" }] });
  await agent.call("task_claim", { id: "TDM-1" });
  await agent.call("task_complete", { id: "TDM-1", result: "Set.", commit: site.commit("TDM-1: Price", { "price.txt": "999\n" }) });
  await agent.call("task_claim", { id: "TDM-2" });
  await agent.call("task_release", { id: "TDM-2", kind: "question", reason: "Up, or to the nearest?" });
  await agent.call("task_claim", { id: "TDM-4" });
  await agent.call("doc_write", { name: "api", text: "Cursors, not pages.\n" });
  await remember(agent, 0);
  await command(site, { kind: "configure", key: "gate_rules", value: [{ name: "Docs", paths: ["docs"] }] });
  await command(site, { kind: "configure", key: "path_checks", value: [{ paths: ["web"], command: "true" }] });
}

/** Opens a place, and gives its text fields by their labels. */
async function enter(page: Page, site: Site, place: Place): Promise<{ scope: Locator; fields: Map<string, Locator> }> {
  await visit(page, site, place.path);
  const scope = await place.open(page);
  const any = scope.locator("textarea:not([readonly]), input:not([type=checkbox], [type=radio], [type=file], [readonly])");
  await any.first().waitFor({ state: "attached" });
  await scope.locator("details:has(input, textarea)").evaluateAll((folds) => folds.forEach((fold) => fold.setAttribute("open", "")));
  const labelOf = (field: HTMLInputElement) => field.ariaLabel ?? field.labels?.[0]?.firstElementChild?.textContent ?? "";
  const labels = await Promise.all((await any.filter({ visible: true }).all()).map((field) => field.evaluate(labelOf)));
  return { scope, fields: new Map(labels.map((label) => [label, any.and(scope.getByLabel(label, { exact: true })).first()])) };
}

function labelsInSource(): string[] {
  const sources = globSync(`${projectRoot}/app/src/**/*.rs`).map((path) => readFileSync(path, "utf8"));
  return sources.flatMap((source) => [...source.matchAll(/<(?:TextInput|TextArea|SearchInput)\s+label="([^"]+)"/g)].map(([, label]) => label));
}

test(`every typed word is kept, and nothing is decided that was not pressed (seed ${SEED}) @phone`, async ({ site, traveller: page, tunnel }) => {
  test.setTimeout(600_000);
  const [dice, agent] = [new Dice(), await site.httpAgent("ada")];
  await setScene(site, agent);
  const { seq: before } = await site.api<{ seq: number }>("events?limit=1");
  const [typed, labels, pressed] = [new Map<string, string>(), new Set(SIGNED_OUT), new Array<string>()];
  let [round, isOnline, proposal] = [0, true, ""];

  /** An item comes to the inbox or leaves it, last of all. Once the tab's title counts that, the page has the rest too. */
  const agentsWork = async (place: Place) => {
    await place.meddle?.(agent, ++round);
    await agent.call("task_progress", { id: "TDM-4", note: `Step ${round}` });
    if (proposal) await agent.call("task_amend", { id: proposal, withdraw: true });
    proposal = proposal ? "" : (await agent.propose("Odds and ends", [task(`Tidy ${++round}`)])).tasks[0];
    const { length } = await site.api<unknown[]>("inbox");
    if (isOnline) await expect(page).toHaveTitle(length ? new RegExp(`^\\(${length}\\)`) : /^[^(]/);
  };
  const setOnline = async (online: boolean) => {
    isOnline = online;
    tunnel[online ? "mend" : "cut"]();
    await page.evaluate(() => window.dispatchEvent(new Event("online")));
    await expect(status(page)).toHaveText(online ? "Live · all saved" : /^Offline/);
  };

  for (const [index, place] of dice.shuffled(PLACES).entries()) {
    await test.step(`${index}: ${place.path}`, async () => {
      const { scope, fields } = await enter(page, site, place);
      const words = new Map<string, string>();
      for (const [label, field] of dice.shuffled([...fields])) {
        const word = dice.word();
        await field.press("Control+End");
        await page.keyboard.type(word.slice(0, 4));
        if (dice.below(4) === 0) await setOnline(!isOnline);
        await agentsWork(place);
        await page.keyboard.type(word.slice(4));
        await expect(field, `${label} in ${place.path}`).toHaveValue(new RegExp(word));
        labels.add(label);
        if (!FLEETING.test(label)) words.set(label, word);
      }
      for (const [label, word] of words) typed.set(word, `${label} in ${place.path}`);

      const sends = dice.below(2) === 0 ? place.send : undefined;
      if (sends) {
        await button(scope, sends.name).click();
        await expect(button(scope, sends.name)).toBeHidden();
        pressed.push(...sends.events);
      }
      if (!isOnline) await setOnline(true);
      await expect(status(page)).toHaveText("Live · all saved");

      const close = async () => {
        for (const open of await page.getByRole("dialog").all()) await button(open, "Close").press("Enter");
      };
      await (dice.below(4) === 0 ? page.reload() : close());
      await visit(page, site, "workers");
      if (sends || words.size === 0) return;
      const again = await enter(page, site, place);
      for (const [label, word] of words) await expect(again.fields.get(label) ?? again.scope, label).toHaveValue(new RegExp(word));
      await close();
    });
  }

  await page.reload();
  await expect(status(page)).toHaveText("Live · all saved");
  const { events, more } = await site.api<{ events: { kind: string; actor: { rights: string } }[]; more: boolean }>(
    `events?after=${before}&limit=1000`,
  );
  const documents = await Promise.all(["api", "briefing"].map((name) => agent.call("doc_read", { name })));
  const onServer = JSON.stringify([events, documents]);
  for (const [word, where] of typed) expect(onServer.includes(word) || (await holds(page, word)), `${word}, typed into ${where}`).toBe(true);
  const byPerson = events.filter(({ kind, actor }) => actor.rights === "owner" && kind !== "document_edited");
  expect({ more, decided: byPerson.map(({ kind }) => kind) }).toEqual({ more: false, decided: pressed });
  expect(labelsInSource().filter((label) => !labels.has(label)), "fields that PLACES does not lead to").toEqual([]);
});
