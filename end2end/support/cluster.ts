import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { get } from "node:https";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Postgres } from "./postgres.ts";
import { projectRoot, which } from "./programs.ts";
import { Site } from "./site.ts";

/** Far above any real wait. It only turns a hang into a failure. */
const WAIT_MS_MAX = 150_000;

/** Looks until there is something, for what no event announces. */
export async function until<T>(what: string, look: () => Promise<T | undefined | false> | T | undefined | false): Promise<T> {
  for (const began = performance.now(); performance.now() - began < WAIT_MS_MAX; await sleep(50)) {
    const found = await look();
    if (found) return found;
  }
  throw new Error(`It never happened: ${what}.`);
}

export async function isReady(url: string): Promise<boolean> {
  try {
    const response = await fetch(`${url}/readyz`, { signal: AbortSignal.timeout(2000) });
    await response.text();
    return response.ok;
  } catch {
    return false;
  }
}

/** Two servers with homes of their own on one PostgreSQL, behind HAProxy as deploy/haproxy.cfg sets it up. */
export class Cluster {
  readonly sites = [new Site(), new Site()];
  readonly postgres: Postgres;
  /** The proxy's address. */
  url = "";
  #config = "";
  #certificate?: string;
  #proxy?: ChildProcess;

  private constructor(postgres: Postgres) {
    this.postgres = postgres;
  }

  /** The first site's server is active when `work` begins. `settings` are more lines of each config.toml. */
  static async around<T>(settings: string, work: (cluster: Cluster) => Promise<T>, { tls = false } = {}): Promise<T> {
    const cluster = new Cluster(await Postgres.start());
    try {
      if (tls) cluster.#certify();
      await cluster.#open(settings);
      return await work(cluster);
    } catch (error) {
      for (const site of cluster.sites) console.error(`The log of ${site.url}:\n${site.log.slice(-6000)}`);
      throw error;
    } finally {
      await cluster.#close();
    }
  }

  #certify(): void {
    const request = "req -x509 -subj /CN=scratch -addext subjectAltName=IP:127.0.0.1 -nodes -newkey rsa:2048 -keyout tls.pem.key -out tls.pem";
    execFileSync("openssl", request.split(" "), { cwd: this.sites[0].root, stdio: "ignore" });
    this.#certificate = fs.readFileSync(join(this.sites[0].root, "tls.pem"), "utf8");
  }

  #isServed(): Promise<boolean> {
    if (!this.#certificate) return isReady(this.url);
    return new Promise((resolve) => {
      const options = { ca: this.#certificate, signal: AbortSignal.timeout(2000) };
      get(`${this.url}/readyz`, options, (response) => resolve(response.resume().statusCode === 200)).on("error", () => resolve(false));
    });
  }

  async #open(settings: string): Promise<void> {
    // The servers must know the proxy's port, and the proxy theirs. So it is handed a socket that listens already.
    const socket = createServer().listen(0, "127.0.0.1");
    await once(socket, "listening");
    try {
      this.url = `${this.#certificate ? "https" : "http"}://127.0.0.1:${(socket.address() as AddressInfo).port}`;
      this.#config = `database = "${await this.postgres.database()}"\npublic_url = "${this.url}"\n${settings}\n`;
      for (const site of this.sites) await this.start(site);
      const [one, two] = this.sites.map((site) => new URL(site.url).host);
      const { fd } = (socket as unknown as { _handle: { fd: number } })._handle;
      this.#proxy = spawn(which("haproxy") ?? "/usr/sbin/haproxy", ["-db", "-q", "-f", join(projectRoot, "deploy/haproxy.cfg")], {
        cwd: this.sites[0].root,
        env: { TANDEM_BIND: this.#certificate ? "fd@3 ssl crt tls.pem alpn h2,http/1.1" : "fd@3", TANDEM_SERVER_1: one, TANDEM_SERVER_2: two },
        stdio: ["ignore", "ignore", "inherit", fd],
      });
      await once(this.#proxy, "spawn");
    } finally {
      socket.close();
    }
    await until("the proxy finds the active server", () => this.#isServed());
  }

  /** Starts a site's server, on the port that it had before. */
  async start(site: Site): Promise<void> {
    fs.mkdirSync(site.home, { recursive: true });
    fs.writeFileSync(join(site.home, "config.toml"), this.#config);
    const server = (site.server = site.spawn(["serve", "--port", site.url ? new URL(site.url).port : "0"]));
    site.url = await until("a server starts", () => {
      if (server.exitCode !== null) throw new Error(`The server did not start:\n${site.log}`);
      const info = site.serverInfo();
      return info?.pid === server.pid && info?.url;
    });
  }

  /** The site whose server is active, once there is one. */
  leader(among = this.sites): Promise<Site> {
    return until("a server is active", async () => {
      for (const site of among) if (await isReady(site.url)) return site;
    });
  }

  /** Gives the seconds from a signal to the leader until the other server answers at the proxy's address. */
  async takeover(leader: Site, signal: NodeJS.Signals): Promise<number> {
    const [began, { server }] = [performance.now(), leader];
    const ended = server && signal !== "SIGSTOP" && once(server, "exit");
    server?.kill(signal);
    await this.leader(this.sites.filter((site) => site !== leader));
    await until("the proxy follows", () => this.#isServed());
    const seconds = (performance.now() - began) / 1000;
    await ended;
    return seconds;
  }

  async #close(): Promise<void> {
    if (this.#proxy?.kill("SIGKILL")) await once(this.#proxy, "exit");
    for (const site of this.sites) {
      site.server?.kill("SIGCONT");
      await site.dispose();
    }
    await this.postgres.close();
  }
}
