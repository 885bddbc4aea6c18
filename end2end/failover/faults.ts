// What is done to the servers and their database. Each fault gives the seconds until the proxy's address was served again.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import * as fs from "node:fs";
import { type AddressInfo, connect, createServer } from "node:net";
import { type Cluster, isReady, until } from "../support/cluster.ts";
import type { Site } from "../support/site.ts";
import { Api } from "./writers.ts";

export interface Scene {
  cluster: Cluster;
  owner: Api;
  code: string;
  /** A teammate's computer. */
  laptop: Site;
}

async function killLeader({ cluster, code }: Scene): Promise<number> {
  const leader = await cluster.leader();
  const seconds = await cluster.takeover(leader, "SIGKILL");
  fs.rmSync(leader.home, { recursive: true, maxRetries: 10 });
  await cluster.start(leader);
  // Its commands go on to the active server, which knows its new tokens.
  assert.notDeepEqual(await leader.owner("list", "--canvas", code), []);
  return seconds;
}

async function stopLeader({ cluster }: Scene): Promise<number> {
  const leader = await cluster.leader();
  const seconds = await cluster.takeover(leader, "SIGTERM");
  assert.equal(leader.server?.exitCode, 0);
  await cluster.start(leader);
  return seconds;
}

/** A proxy that sends each new connection to `target()` and never ends one. */
async function forgetfulProxy(target: () => string): Promise<{ url: string; close: () => void }> {
  const proxy = createServer((client) => {
    const server = connect(Number(new URL(target()).port), "127.0.0.1");
    client.on("error", () => server.destroy()).pipe(server.on("error", () => client.destroy())).pipe(client);
  }).listen(0, "127.0.0.1");
  await once(proxy, "listening");
  return { url: `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`, close: () => proxy.close() };
}

async function freezeLeader({ cluster, owner, code, laptop }: Scene): Promise<number> {
  const canvas = `canvases/${code}`;
  const repeated = { text: "Again.\n", request: randomUUID() };
  await owner.send(`${canvas}/documents/Other`, repeated);
  const [leader, socket] = await until("a socket opens", async () => {
    const leader = await cluster.leader();
    const socket = new WebSocket(`${leader.url.replace("http", "ws")}/api/v1/${canvas}/sync`, ["tandem", `bearer.${owner.token}`]);
    await Promise.race([once(socket, "open"), once(socket, "error")]);
    return socket.readyState === WebSocket.OPEN && ([leader, socket] as const);
  });
  const [direct, closed] = [new Api(leader.url, owner.token), once(socket, "close")];
  let target = leader.url;
  const proxy = await forgetfulProxy(() => target);

  const takeover = cluster.takeover(leader, "SIGSTOP");
  const command = laptop.run(["list"], { TANDEM_URL: proxy.url, TANDEM_TOKEN: owner.token });
  const seconds = await takeover;
  target = cluster.url;
  const late = [
    direct.once(`${canvas}/documents/Other`, { text: "Late.\n" }),
    direct.once(`${canvas}/documents/Other`, repeated),
    direct.once(`${canvas}/heartbeat`, { leases: [] }),
    direct.once(`${canvas}/tasks`),
    fetch(`${leader.url}/readyz`),
  ].map((answer) => answer.then(({ status }) => status).catch(String));
  // It must find its own way past the frozen server.
  const { code: exitCode, stderr } = await command;
  proxy.close();
  assert.equal(exitCode, 0, stderr);

  leader.server?.kill("SIGCONT");
  // A connection that was kept from before may be closed instead.
  for (const answer of await Promise.all(late)) assert.match(String(answer), /^503$|fetch failed/);
  await closed;
  assert.equal(leader.server?.exitCode, null);
  return seconds;
}

async function withoutDatabase({ cluster, owner, code }: Scene, takeAway: () => Promise<void>, bringBack: () => Promise<void>): Promise<number> {
  await takeAway();
  await until("writes are refused, with the reason", async () => {
    const answer = await owner.once(`canvases/${code}/documents/Other`, { text: "Meanwhile.\n" }).catch(() => undefined);
    assert.notEqual(answer?.status, 200);
    const text = await answer?.text().catch(() => "");
    return answer?.headers.has("retry-after") && /"unavailable".*database/.test(text ?? "");
  });
  await bringBack();
  const began = performance.now();
  await until("a server is active again", () => isReady(cluster.url));
  return (performance.now() - began) / 1000;
}

export const FAULTS: [string, (scene: Scene) => Promise<number>][] = [
  ["the leader is killed, and its disk emptied", killLeader],
  ["the leader is frozen", freezeLeader],
  ["the database crashes", (scene) => withoutDatabase(scene, () => scene.cluster.postgres.kill(), () => scene.cluster.postgres.restart())],
  ["the leader is stopped", stopLeader],
  ["the database is frozen", (scene) => withoutDatabase(scene, () => scene.cluster.postgres.freeze(), () => scene.cluster.postgres.thaw())],
];
