// Running the millrace binary.

import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

const START_TIMEOUT_MS = 60_000;

/** A loopback port that nothing listens on. */
export async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

/** One `millrace` command, in a process group of its own so that stopping it stops its children too. */
export class Process {
  /** Standard output and standard error, as they came. */
  output = "";
  private readonly child: ChildProcess;
  private readonly closed: Promise<void>;
  private running = true;

  constructor(args: string[], cwd: string) {
    const binary = process.env.MILLRACE;
    if (!binary) throw new Error("Set MILLRACE to the absolute path of the millrace binary, or run scripts/test.");
    this.child = spawn(binary, args, { cwd, detached: true, stdio: ["ignore", "pipe", "pipe"] });
    const record = (text: Buffer | Error) => (this.output += text.toString());
    this.child.on("error", record);
    this.child.stdout?.on("data", record);
    this.child.stderr?.on("data", record);
    this.closed = new Promise((resolve) => {
      this.child.on("close", () => {
        this.running = false;
        resolve();
      });
    });
  }

  /** The first value that `probe` gives. Fails with the output if the process ends or takes too long. */
  async until<T>(what: string, probe: () => T | undefined | Promise<T | undefined>): Promise<T> {
    const deadline = Date.now() + START_TIMEOUT_MS;
    while (this.running && Date.now() < deadline) {
      const value = await (async () => probe())().catch(() => undefined);
      if (value !== undefined) return value;
      await sleep(50);
    }
    throw new Error(`millrace never gave ${what}. It printed:\n${this.output}`);
  }

  /** SIGTERM is a clean stop, and SIGKILL a crash. */
  async stop(signal: "SIGTERM" | "SIGKILL" = "SIGTERM"): Promise<void> {
    if (this.running && this.child.pid) process.kill(-this.child.pid, signal);
    await this.closed;
  }
}
