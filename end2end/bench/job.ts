// Tandem's own share of the wait for `tandem do`: the whole command, with an agent and a check that take no time.

import * as fs from "node:fs";
import { join } from "node:path";
import type { Site } from "../support/site.ts";
import { figure, median, type Options, row, timed } from "./measure.ts";
import { withSite } from "./queue.ts";

const SHARE_MS_MAX = 2000;
const ACCOUNT = `[[accounts]]\nagent = "command"\nmodel = "instant"\ncommand = 'echo done > "$TANDEM_TASK.txt"'\n`;

/** From the words to the merged commit, with the proof run as for any job. */
function oneJob(site: Site, number: number): Promise<number> {
  const args = ["do", `Write file ${number}`, "--check", `test -f TDM-${number}.txt`, "--review", "none", "--yes"];
  return timed(async () => {
    const { code, stderr } = await site.run(args, { TANDEM_TOKEN: site.token("owner"), TANDEM_SANDBOX_WRITE: "" });
    if (code !== 0) throw new Error(stderr);
  });
}

export async function job({ quick }: Options): Promise<void> {
  const [first, later]: number[][] = [[], []];
  for (let run = 0; run < (quick ? 1 : 5); run++) {
    await withSite(async (site) => {
      // Without a terminal the command needs the owner's token, which a first start writes.
      await site.serve();
      await site.stop();
      fs.writeFileSync(join(site.home, "config.toml"), ACCOUNT);
      first.push(await oneJob(site, 1));
      later.push(await oneJob(site, 2));
    });
  }
  for (const [name, samples] of [["starting the server and a worker", first], ["with both running", later]] as const) {
    const took = median(samples);
    row(`\`tandem do\` from words to merged, ${name}, p50`, `${figure(took)} ms`, `${figure(SHARE_MS_MAX)} ms`, took < SHARE_MS_MAX);
  }
}
