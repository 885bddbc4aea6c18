// Measures the board's three targets in Chromium, against the binary in TANDEM_BIN: `node bench/board.ts [--json]`.
import { type Browser, type BrowserContextOptions, chromium } from "@playwright/test";
import { setTimeout as sleep } from "node:timers/promises";
import config from "../playwright.config.ts";
import { Proxy } from "../support/proxy.ts";
import { Site } from "../support/site.ts";

const [OPEN, FINISHED, PER_GOAL] = [500, 9_500, 50];
const [LOADS, CHANGES] = [11, 200];
const viewport = { width: 1440, height: 900 };
const card = "[data-task]";

function percentile(values: number[], share: number): number {
  return Math.round(values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1]);
}

/** A canvas with 500 approved tasks, spread evenly among `finished` done ones. */
async function fill(site: Site, finished: number): Promise<void> {
  const goals = (OPEN + finished) / PER_GOAL;
  for (let goal = 0; goal < goals; goal++) {
    const status = goal % (goals / (OPEN / PER_GOAL)) === 0 ? "open" : "done";
    const tasks = Array.from({ length: PER_GOAL }, (_, index) => {
      const name = `${goal}-${index}`;
      const body = `The handler in part ${name} reads its settings twice. Read them once and pass them down.`;
      const draft = { title: `Tidy part ${name}`, done_when: `Part ${name} has a passing test`, body, files: [`src/${name}.rs`] };
      return { source: `bench:${name}`, status, draft };
    });
    const command = { kind: "import", goals: [{ source: `bench:${goal}`, title: `Goal ${goal}`, tasks }] };
    await site.api("commands", { command });
  }
  const proposed = await site.api<{ id: string }[]>("tasks?state=proposed");
  if (proposed.length > 0) await site.api("commands", { command: { kind: "approve", tasks: proposed.map(({ id }) => ({ id })) } });
}

/** Every byte that a new browser is sent until the board is live and the app is installed. */
async function firstLoadBytes(browser: Browser, site: Site): Promise<number> {
  const [proxy, page] = [await Proxy.before(site), await browser.newPage({ viewport })];
  await page.goto(proxy.through(await site.signInLink()));
  await page.locator(card).first().waitFor();
  await page.waitForFunction(() => navigator.serviceWorker.controller !== null);
  const bytes = proxy.bytesSent;
  await page.close();
  proxy.close();
  return bytes;
}

async function signedIn(browser: Browser, site: Site): Promise<BrowserContextOptions> {
  const page = await browser.newPage({ viewport });
  await page.goto(await site.signInLink());
  await page.locator(card).first().waitFor();
  const storageState = await page.context().storageState();
  await page.close();
  return { viewport, storageState };
}

/** From navigation to the frame with the first cards, in a browser that has a credential and nothing cached. */
async function loadMillis(browser: Browser, site: Site, options: BrowserContextOptions): Promise<number> {
  const page = await browser.newPage(options);
  await page.addInitScript((card) => {
    const look = () => {
      if (document.querySelector(card)) setTimeout(() => performance.mark("usable"));
      else requestAnimationFrame(look);
    };
    look();
  }, card);
  await page.goto(`${site.url}/c/${site.code}/board`);
  const millis = await (await page.waitForFunction(() => performance.getEntriesByName("usable")[0]?.startTime)).jsonValue();
  await page.close();
  return millis;
}

/** From the time in each event, taken just before its commit, to the end of the frame that shows it. */
async function changeMillis(browser: Browser, site: Site, options: BrowserContextOptions): Promise<number[]> {
  const [page, agent] = [await browser.newPage(options), await site.httpAgent("bench")];
  await page.goto(`${site.url}/c/${site.code}/board`);
  const id = await page.locator(card).first().getAttribute("data-task");
  await agent.call("task_claim", { id });
  const samples = [];
  for (let number = 0; number < CHANGES; number++) {
    await sleep(100 + Math.random() * 20);
    const note = `step ${number} done`;
    const watch = await page.evaluateHandle(([selector, note]) => ({
      shown: new Promise<number>((resolve) => {
        const observer = new MutationObserver(() => {
          if (!document.querySelector(selector)?.textContent.includes(note)) return;
          observer.disconnect();
          requestAnimationFrame(() => setTimeout(() => resolve(Date.now())));
        });
        observer.observe(document.body, { subtree: true, childList: true, characterData: true });
      }),
    }), [`[data-task="${id}"]`, note]);
    await agent.call("task_progress", { id, note });
    const shown = await watch.evaluate((watch) => watch.shown);
    const { events } = await site.api<{ events: { at: number }[] }>("events?newest_first=true&limit=1");
    samples.push(shown - events[0].at);
  }
  await page.close();
  return samples;
}

const [small, large] = [new Site(), new Site()];
const browser = await chromium.launch(config.use?.launchOptions);
try {
  await fill(await small.serve(), 0);
  await fill(await large.serve(), FINISHED);
  const bytes = await firstLoadBytes(browser, small);
  const options = [await signedIn(browser, small), await signedIn(browser, large)];
  const loads: number[][] = [[], []];
  // In turns, so that a busy moment slows both alike.
  for (let round = 0; round < LOADS; round++) {
    for (const [index, site] of [small, large].entries()) loads[index].push(await loadMillis(browser, site, options[index]));
  }
  const changes = await changeMillis(browser, large, options[1]);

  const [load500, load10000] = loads.map((samples) => percentile(samples, 0.5));
  const figures = {
    first_load_kb: Math.round(bytes / 1000),
    change_p50_ms: percentile(changes, 0.5),
    change_p95_ms: percentile(changes, 0.95),
    load_500_ms: load500,
    load_10000_ms: load10000,
    load_ratio: Number((load10000 / load500).toFixed(2)),
  };
  const table = [
    "| Figure | Measured | Target |",
    "| --- | --- | --- |",
    `| First load on the wire, with 500 open tasks | ${figures.first_load_kb} kB | 900 kB |`,
    `| Commit to screen, p95 | ${figures.change_p95_ms} ms (p50 ${figures.change_p50_ms} ms) | 50 ms |`,
    `| Load with 10,000 tasks, against only the 500 open | ${figures.load_ratio} (${load10000} ms, ${load500} ms) | 1.5 |`,
  ];
  console.log(process.argv.includes("--json") ? JSON.stringify(figures) : table.join("\n"));
} finally {
  await browser.close();
  await Promise.all([small.dispose(), large.dispose()]);
}
