// A hub and its engines for one test, on loopback and in a temporary folder.

import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { freePort, Process } from "./process";

export interface Engine {
  id: string;
  name: string;
  /** The origin at which the browser calls it. */
  url: string;
  /** Cleanly, unless by SIGKILL. */
  stop(signal?: "SIGKILL"): Promise<void>;
  /** Starts it again, as the same engine on the same port. */
  start(): Promise<void>;
}

export interface EngineOptions {
  /** A Data Collector, unless given. */
  type?: "transformer" | "snowflake";
  labels?: string[];
  /** Every library, unless given. */
  libraries?: string[];
  /** A new token, unless given. */
  token?: string;
  /** Where a browser should call it, given the port that it listens on. Its own address, unless given. */
  publicUrl?: (port: number) => Promise<string>;
}

interface RegisteredEngine {
  id: string;
  name: string;
  presence: string;
  public_url: string;
}

export class Millrace {
  /** The link that creates the first administrator. */
  setupLink = "";
  private adminToken = "";
  private hub?: Process;
  private readonly processes: Process[] = [];

  private constructor(
    /** A folder that is deleted after the test. */
    readonly folder: string,
    private readonly port: number,
    private readonly enginePort: number,
  ) {}

  static async prepare(): Promise<Millrace> {
    return new Millrace(await mkdtemp(join(tmpdir(), "millrace-")), await freePort(), await freePort());
  }

  get url(): string {
    return `http://127.0.0.1:${this.port}`;
  }

  /** The origin of the engine that `millrace up` starts. */
  get engineUrl(): string {
    return `http://127.0.0.1:${this.enginePort}`;
  }

  /** What every process has printed. */
  get output(): string {
    return this.processes.map((process) => process.output).join("\n");
  }

  /** Runs `millrace up`, and waits until its engine is online. */
  async start(flags: string[] = []): Promise<void> {
    const data = join(this.folder, "data");
    const ports = ["--port", `${this.port}`, "--engine-port", `${this.enginePort}`];
    const hub = this.run(["up", "--data-dir", data, ...ports, ...flags]);
    this.hub = hub;
    this.setupLink ||= await hub.until("a set-up link", () => /http\S+\/setup#[\w-]+(?=\s)/.exec(hub.output)?.[0]);
    this.adminToken = (await hub.until("a token", () => readFile(join(data, "admin.token"), "utf8"))).trim();
    await this.untilOnline(hub, this.engineUrl);
  }

  /** Stops the hub and its own engine. */
  async stop(): Promise<void> {
    await this.hub?.stop();
  }

  /** Starts one more engine, and waits until it is online. */
  async addEngine(name: string, options: EngineOptions = {}): Promise<Engine> {
    const token =
      options.token ?? (await this.api<{ token: string }>("POST", "/tokens", { name, kind: "engine" })).token;
    const port = await freePort();
    const own = `http://127.0.0.1:${port}`;
    const url = (await options.publicUrl?.(port)) ?? own;
    const args = [
      ...["engine", "--hub", this.url, `--token=${token}`, "--name", name, "--port", `${port}`],
      ...["--data-dir", join(this.folder, `engine-${port}`), "--public-url", url],
      ...(options.type ? ["--type", options.type] : []),
      ...(options.labels ?? []).flatMap((label) => ["--label", label]),
      ...(options.libraries ?? []).flatMap((library) => ["--library", library]),
    ];
    let process = this.run(args);
    const { id } = await this.untilOnline(process, own, url);
    const start = async () => void (await this.untilOnline((process = this.run(args)), own, url));
    return { id, name, url, start, stop: (signal) => process.stop(signal) };
  }

  /** Calls a route under /api/v1 as the administrator. A string or a Blob is sent as it is; any other as JSON. */
  async api<T = unknown>(method: string, path: string, body?: object | string): Promise<T> {
    const response = await fetch(`${this.url}/api/v1${path}`, {
      method,
      headers: { authorization: `Bearer ${this.adminToken}`, "content-type": "application/json" },
      body: typeof body === "object" && !(body instanceof Blob) ? JSON.stringify(body) : body,
    });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path} answered ${response.status}: ${text}`);
    return JSON.parse(text || "null") as T;
  }

  /** Stores a pipeline document as a draft, and gives its id. */
  async importPipeline(document: object): Promise<string> {
    const { pipelines } = await this.api<{ pipelines: [{ id: string }] }>("POST", "/pipelines/import", document);
    return pipelines[0].id;
  }

  /** Stores a pipeline document and publishes it, and gives its id. */
  async publishPipeline(document: object, message = "First version"): Promise<string> {
    const id = await this.importPipeline(document);
    await this.api("POST", `/pipelines/${id}/versions`, { message });
    return id;
  }

  async dispose(): Promise<void> {
    await Promise.all(this.processes.map((process) => process.stop("SIGKILL")));
    await rm(this.folder, { recursive: true, force: true });
  }

  private run(args: string[]): Process {
    const process = new Process(args, this.folder);
    this.processes.push(process);
    return process;
  }

  private untilOnline(process: Process, own: string, url = own): Promise<RegisteredEngine> {
    return process.until(`an online engine at ${url}`, async () => {
      await fetch(`${own}/healthz`);
      const engines = await this.api<RegisteredEngine[]>("GET", "/engines");
      return engines.find((engine) => engine.presence === "online" && engine.public_url === url);
    });
  }
}
