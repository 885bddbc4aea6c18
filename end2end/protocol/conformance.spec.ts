// The scenarios of the official MCP conformance suite that apply to a product rather than to an SDK's fixtures.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer, request, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, type Site, test } from "../support/fixtures.ts";

const SUITE = join(import.meta.dirname, "../node_modules/.bin/conformance");
const EVERY_ERA = ["tools-list", "dns-rebinding-protection"];
const SCENARIOS = {
  // In this era the multiple-streams scenario tests nothing on a server without sessions.
  "2025-11-25": [...EVERY_ERA, "server-initialize", "ping"],
  "2026-07-28": [...EVERY_ERA, "server-sse-multiple-streams", "server-stateless", "http-header-validation", "caching"],
};
const EXCUSED = [
  // These call a fixture tool of the suite's own.
  "server-stateless:sep-2575-server-rejects-undeclared-capability",
  "server-stateless:sep-2575-missing-capability-http-400",
  // Tandem offers neither prompts nor resources.
  "caching:sep-2549-prompts-list-caching-hints",
  "caching:sep-2549-resources-list-caching-hints",
  "caching:sep-2549-resources-templates-list-caching-hints",
];

/** The suite cannot send a token. This adds one, and leaves Host and Origin as they are. */
async function withToken(site: Site): Promise<Server> {
  const proxy = createServer((incoming, outgoing) => {
    const headers = { ...incoming.headers, authorization: `Bearer ${site.token("agent")}` };
    const forwarded = request(`${site.url}${incoming.url}`, { method: incoming.method, headers }, (reply) => {
      reply.pipe(outgoing.writeHead(reply.statusCode ?? 502, reply.headers));
    });
    incoming.pipe(forwarded.on("error", () => outgoing.destroy()));
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  return proxy;
}

for (const [revision, scenarios] of Object.entries(SCENARIOS)) {
  for (const scenario of scenarios) {
    test(`${scenario} conforms to ${revision}`, async ({ site }) => {
      const proxy = await withToken(site);
      const url = `http://127.0.0.1:${(proxy.address() as AddressInfo).port}/mcp`;
      const excused = join(site.root, "excused.yml");
      writeFileSync(excused, JSON.stringify({ server: EXCUSED.filter((check) => check.startsWith(`${scenario}:`)) }));
      const args = ["server", "--url", url, "--scenario", scenario, "--spec-version", revision, "--expected-failures", excused];
      const suite = spawn(process.execPath, [SUITE, ...args], { cwd: site.root, env: site.env });
      const [report, errors] = await Promise.all([text(suite.stdout), text(suite.stderr), once(suite, "exit")]);
      proxy.close().closeAllConnections();
      expect(suite.exitCode, report + errors).toBe(0);
      expect(report).toMatch(/Passed: [1-9]/);
    });
  }
}
