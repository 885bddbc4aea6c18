import { task } from "./agent.ts";
import { call, command, review, shellWorker } from "./board.ts";
import { expect } from "./fixtures.ts";
import type { Site } from "./site.ts";

/** Every screen that `busyCanvas` fills, by a name for its picture. */
export const SCREENS = {
  board: "board",
  inbox: "inbox",
  plan: "goals/G-3/plan",
  goal: "goals/G-1",
  closeout: "goals/G-1/closeout",
  timeline: "goals/G-1/timeline",
  "task-done": "tasks/TDM-1",
  "task-findings": "tasks/TDM-2",
  "task-own": "tasks/TDM-7",
  diff: "tasks/TDM-1/diff",
  roadmap: "roadmap",
  schedules: "schedules",
  digest: "digest",
  record: "record",
  workers: "workers",
  briefing: "briefing",
  documents: "documents",
  document: "documents/api",
  mission: "tasks/TDM-1/missions/L0-4",
  team: "team",
  phones: "phones",
  import: "import",
  settings: "settings",
};

/** A canvas in mid-flight, with tasks in every column. All free text passes through `text`. */
export async function busyCanvas(site: Site, text = (words: string) => words): Promise<void> {
  const draft = (title: string, doneWhen: string, files: string[], more = {}) =>
    task(text(title), { done_when: text(doneWhen), files, key: files[0], ...more });
  const planner = await site.httpAgent(text("planner"));
  const [table, token, route] = ["db/reset.sql", "src/token.rs", "src/reset.rs"];
  await planner.propose(
    text("Password reset"),
    [
      draft("Add the reset_tokens table", "the migration runs up and down.", [table]),
      draft("Issue and verify tokens", "a token works once, for an hour.", [token], {
        depends_on: [table],
        body: text("Keep only a **hash** of each token, as `sessions` does."),
      }),
      draft("POST /reset/request", "an unknown address gets the same answer.", [route], { depends_on: [table] }),
      draft("Reset e-mail template", "the mail renders as text and HTML.", ["mail/reset.txt"]),
      draft("Reset form", "a new password signs in.", ["web/reset.tsx"], { depends_on: [token, route] }),
      draft("Rate-limit reset requests", "the sixth in an hour gets 429.", [route], { key: "limit", depends_on: [table] }),
    ],
    text("Let customers reset a forgotten password by e-mail."),
  );
  await planner.propose(text("Faster search"), [
    draft("Benchmark today's queries", "p95 is written down.", ["bench/search.rs"]),
    draft("Full-text index on products", "search uses the index.", ["db/search.sql"]),
    draft("Backfill the index in batches", "a million rows take no lock.", ["jobs/backfill.rs", "jobs/mod.rs"], { priority: 1 }),
    draft("Drop the LIKE fallback", "no query uses LIKE.", ["src/search.rs"], { depends_on: ["db/search.sql"] }),
    draft("Rank exact matches first", "a SKU finds its product.", ["src/rank.rs"]),
  ]);
  const [endpoints, sign, deliver] = ["db/webhooks.sql", "src/sign.rs", "src/deliver.rs"];
  await planner.propose(
    text("Order webhooks"),
    [
      draft("Add the webhook_endpoints table", "the migration runs on a seeded database.", [endpoints]),
      draft("Sign payloads with HMAC-SHA256", "the RFC 4231 vectors pass.", [sign], { check: text("cargo test sign") }),
      draft("Deliver with retries", "a failing endpoint is tried 5 times, then disabled.", [deliver, "src/jobs.rs"], {
        depends_on: [endpoints],
        difficulty: "hard",
      }),
      draft("Endpoint settings API", "only an owner can add one.", ["src/api.rs", "src/jobs.rs"], { depends_on: [sign] }),
      draft("End-to-end test and docs", "a paid order reaches a receiver.", ["docs/webhooks.md"], {
        depends_on: [deliver, "src/api.rs"],
      }),
    ],
    text("Tell merchants when an order is paid or refunded. No new services."),
  );
  await planner.call("doc_write", { name: "briefing", text: text("# Shop\n\nA Rust API with a small web front end.") });
  await planner.call("doc_write", { name: "api", text: text("Cursors, not pages.") });
  await planner.call("doc_write", { name: text("Mail"), text: "Plain text too." });
  await planner.call("memory_write", { key: "mail", text: text("Tests catch mail on port 1025.") });
  await command(site, { kind: "reject", tasks: [{ id: "TDM-11" }], reason: text("Ranking is out of scope.") });
  await site.owner("approve", "G-1", "G-2");
  await site.api("tokens", { rights: "agent", name: text("ci") });
  await site.owner("config", "set", "check", "test -f README.md");

  const terminal = await site.httpAgent(text("terminal"), "sonnet");
  await terminal.call("task_claim", { id: "TDM-7" });
  const commit = site.commit("TDM-7: Benchmark", { "bench/search.rs": `// ${text("p95: 840 ms")}\n` });
  await terminal.call("task_complete", { id: "TDM-7", result: text("p95 is 840 ms."), commit, pr: text("https://example.invalid/7") });
  await terminal.call("task_claim", { id: "TDM-8" });
  await terminal.call("task_progress", { id: "TDM-8", note: text("Migration written, trying it on a copy") });
  await terminal.call("task_claim", { id: "TDM-4" });
  await terminal.call("task_release", { id: "TDM-4", kind: "question", reason: text("Which sender address? The briefing names two.") });

  const complete = (id: string, result: string) =>
    call("task_complete", { id, result: text(result), residuals: id === "TDM-1" ? [text("Old tokens are never purged.")] : [] });
  const producer = `mkdir -p db src; case $TANDEM_TASK in
    TDM-1) echo '${text("Writing the migration")}'
      printf 'CREATE TABLE reset_tokens (\\n  hash TEXT PRIMARY KEY,\\n  expires_at INTEGER NOT NULL\\n);\\n' > ${table}
      ${complete("TDM-1", "Added the table and its index.")};;
    TDM-2) echo token >> ${token}; ${complete("TDM-2", "Tokens are hashed and expire.")};;
    *) ${call("task_progress", { id: "TDM-3", note: text("Handler done, adding the expiry test") })}; sleep 900;;
  esac`;
  const finding = { text: text("A used token still verifies."), severity: text("high"), file: token, line: 1 };
  const reviewer = `if test $TANDEM_TASK = TDM-1; then ${review("pass", text("The migration matches the brief."))}
    elif test -e "$SCRATCH/objected"; then sleep 900
    else touch "$SCRATCH/objected"; ${review("changes", text("One defect."), [finding])}; fi`;
  shellWorker(site, "producer", "sonnet", producer);
  shellWorker(site, "reviewer", "gpt-5", reviewer);
  await site.owner("run", "G-1");
  await expect
    .poll(() => site.owner("show", "TDM-2"), { timeout: 120_000 })
    .toMatchObject({ fixes: 1, hold: { step: "review" } });
  await expect.poll(async () => JSON.stringify(await site.owner("show", "TDM-3"))).toContain("expiry test");
}
