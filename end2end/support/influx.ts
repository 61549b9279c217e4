// A real InfluxDB for one test, which may kill it and start it again.

import { type ChildProcess, spawn } from "node:child_process";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { writeFile } from "node:fs/promises";
import { createServer } from "node:net";
import { join } from "node:path";
import { expect } from "@playwright/test";

export class Influx {
  private process?: ChildProcess;

  private constructor(
    private readonly folder: string,
    readonly url: string,
  ) {}

  static async prepare(folder: string): Promise<Influx> {
    const address = `127.0.0.1:${await lastingPort()}`;
    const settings = `
      reporting-enabled = false
      bind-address = "127.0.0.1:0"
      [meta]
      dir = "influx/meta"
      [data]
      dir = "influx/data"
      wal-dir = "influx/wal"
      [monitor]
      store-enabled = false
      [http]
      bind-address = "${address}"`;
    await writeFile(join(folder, "influx.conf"), settings);
    return new Influx(folder, `http://${address}`);
  }

  async start(): Promise<void> {
    const process = spawn("influxd", ["-config", "influx.conf"], { cwd: this.folder, stdio: "ignore" });
    await once(process, "spawn").catch(() => {
      throw new Error("influxd is missing. `scripts/services true` installs it.");
    });
    this.process = process;
    const answers = () => fetch(`${this.url}/ping`).then(Boolean, () => false);
    await expect.poll(answers, { timeout: 60_000 }).toBe(true);
  }

  async kill(): Promise<void> {
    if (this.process?.kill("SIGKILL")) await once(this.process, "exit");
    this.process = undefined;
  }

  /** The first value that the statement gives, after its time. */
  async value(database: string, statement: string): Promise<unknown> {
    const response = await fetch(`${this.url}/query?${new URLSearchParams({ db: database, q: statement }).toString()}`);
    const { results } = (await response.json()) as { results: { series?: { values: unknown[][] }[] }[] };
    return results[0]?.series?.[0]?.values[0]?.[1];
  }
}

/** Below the range from which the kernel hands out ports, so that no client takes it during an outage. */
async function lastingPort(): Promise<number> {
  const port = randomInt(10_000, 20_000);
  const server = createServer().listen(port, "127.0.0.1");
  const isFree = await once(server, "listening").then(Boolean, () => false);
  if (!isFree) return lastingPort();
  await once(server.close(), "close");
  return port;
}
