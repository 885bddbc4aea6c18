#!/usr/bin/env node
// @ts-check
// Runs the binary from this platform's package. JavaScript, because Node does not run TypeScript in node_modules.
const { spawn } = require("node:child_process");
const { name } = require("../package.json");

const platformPackage = `${name}-${process.platform}-${process.arch}`;

function findBinary() {
  try {
    return require.resolve(`${platformPackage}/${process.platform === "win32" ? "tandem.exe" : "tandem"}`);
  } catch {
    console.error(`error: ${platformPackage} is not installed.`);
    console.error("hint: install again without --omit=optional, or build Tandem from source for this platform.");
    process.exit(1);
  }
}

const binary = findBinary();
const args = process.argv.slice(2);

// Where Node can, it becomes the binary, and no process stands between a client and its MCP server.
if (process.platform !== "win32") process.execve?.(binary, [binary, ...args], process.env);

const child = spawn(binary, args, { stdio: "inherit" });
for (const signal of /** @type {const} */ (["SIGINT", "SIGTERM", "SIGHUP"])) {
  process.on(signal, () => child.kill(signal));
}
child.on("error", (error) => {
  console.error(`error: ${binary} did not start: ${error.message}`);
  process.exit(1);
});
child.on("exit", (code, signal) => {
  process.exit(signal ? 128 + require("node:os").constants.signals[signal] : code);
});
