// docs/tutorial.md as written, in a shell at a terminal, with the real Claude Code on the scripted model.
//
// Each line of a `sh` block is typed, and must succeed. The `text` block after it is what its last line prints: `…` stands
// for anything, and the letter after a question is typed. A line with the comment "again" is repeated until that holds.
import * as fs from "node:fs";
import { join } from "node:path";
import { cliEnv, type Conversation, MODEL_KEY, pinned, type Step, test } from "../support/agent-clis.ts";
import { expect, Site } from "../support/fixtures.ts";
import { projectRoot } from "../support/programs.ts";
import { Terminal } from "../support/terminal.ts";

const PROMPT = "ready for the next line>";
const GREETS = 'echo "Hello, ${1:-world}"\n';
const SHOUTS = `if [ "$1" = --shout ]; then shift; sh "$0" "$@" | sed 's/.*/\\U&/'; else ${GREETS}fi\n`;

function lessons(): { line: string; prints: string[] }[] {
  const found: { line: string; prints: string[] }[] = [];
  const page = fs.readFileSync(join(projectRoot, "docs/tutorial.md"), "utf8");
  for (const [, kind, block = ""] of page.matchAll(/^```(sh|text)\n(.*?)\n```$/gms)) {
    if (kind === "sh") found.push(...block.split("\n").map((line) => ({ line, prints: [] })));
    else found.at(-1)?.prints.push(...block.split("\n"));
  }
  return found;
}

function script({ prompt }: Conversation): Step[] {
  const done = (result: string): Step => ({ call: "task_complete", input: { result } });
  if (prompt.includes("You are the planner")) {
    const check = 'sh greet.sh --shout Ada | grep "HELLO, ADA"';
    const tasks = [
      { title: "Shout on request", done_when: "--shout greets in capitals", files: ["greet.sh"], check },
      { title: "Write the manual", done_when: "The README shows --shout", files: ["README.md"] },
    ];
    return [{ call: "plan_propose", input: { goal: "G-2", tasks, assumptions: ["--shout comes before the name."] } }];
  }
  if (!prompt.includes("You are the producer")) {
    const criteria = [{ criterion: "1", met: true, evidence: "Read the change." }];
    return [{ call: "review_submit", input: { verdict: "pass", summary: "It does what was asked.", criteria } }];
  }
  if (prompt.includes("Write the manual")) return [{ write: "README.md", content: "sh greet.sh --shout Ada\n" }, done("Wrote it.")];
  return [{ read: "greet.sh" }, { write: "greet.sh", content: prompt.includes("Shout on request") ? SHOUTS : GREETS }, done("Changed greet.sh.")];
}

async function follow(terminal: Terminal, line: string, prints: string[]): Promise<void> {
  const ending = async () => {
    const printed = await terminal.shows(PROMPT);
    expect(printed, line).toContain(`[0] ${PROMPT}`);
    return printed;
  };
  if (line.includes("# again")) {
    const again = () => (terminal.type(line), ending());
    return expect.poll(again, { timeout: 120_000 }).toContain(prints.join("\n"));
  }
  terminal.type(line);
  for (const expected of prints) {
    const [, question = expected, answer] = /^(.*[?\]]) (\w)$/.exec(expected) ?? [];
    await terminal.shows(...question.split(" … "));
    if (answer) terminal.type(answer);
  }
  await ending();
}

test("the tutorial runs as it is written", async ({ model }) => {
  test.skip(process.platform !== "linux", "The terminal comes from util-linux's `script`.");
  test.slow();
  model.script = script;
  const site = new Site({ TANDEM_SANDBOX_WRITE: "" });
  fs.symlinkSync(pinned("claude"), join(site.root, "bin/claude"));
  const login = { ANTHROPIC_BASE_URL: model.url, CLAUDE_CODE_OAUTH_TOKEN: MODEL_KEY };
  const shell = `PS1='[$?] ${PROMPT} ' exec bash --norc --noediting`;
  const terminal = new Terminal(shell, site.root, { ...site.env, ...cliEnv(site, model), ...login });
  try {
    await terminal.shows(PROMPT);
    for (const { line, prints } of lessons()) await follow(terminal, line, prints);
    expect(site.git("-C", "../greeter", "ls-files")).toBe("README.md\ngreet.sh\ntest.sh");
    expect(fs.existsSync(join(site.home, "server.json"))).toBe(false);
  } finally {
    terminal.process.kill();
    await test.info().attach("terminal", { body: terminal.screen });
    await site.dispose();
  }
});
