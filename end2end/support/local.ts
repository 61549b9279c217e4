// An engine's Home, alone or registered with the test's hub.

import { mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Locator, Page } from "@playwright/test";
import { ADMIN, test as base, expect, type Millrace } from ".";
import { Designer } from "./designer";
import { button, chooseFromMenu, confirm } from "./pages";
import { freePort, Process } from "./process";

export const OWNER = { name: "Engine Owner", email: "owner@example.com", password: "the engine's own password" };
export const SECRET = "t0p-s3cret-x";

export class Home {
  private process?: Process;
  private token?: string;

  constructor(
    private readonly page: Page,
    private readonly hub: Millrace,
    private readonly port: number,
  ) {}

  get url(): string {
    return `http://127.0.0.1:${this.port}`;
  }

  get output(): string {
    return this.process?.output ?? "";
  }

  path(...steps: string[]): string {
    return join(this.hub.folder, "laptop", ...steps);
  }

  /** Starts the engine, or starts it again. Registered, it has the label `laptop`. */
  async start(mode: "alone" | "registered"): Promise<void> {
    await this.stop();
    const args = ["engine", "--name", "laptop", "--port", `${this.port}`, "--data-dir", this.path()];
    if (mode === "registered") {
      this.token ??= (await this.hub.api<{ token: string }>("POST", "/tokens", { name: "laptop", kind: "engine" })).token;
      args.push("--hub", this.hub.url, `--token=${this.token}`, "--label", "laptop");
    }
    this.process = new Process(args, this.hub.folder);
    await this.process.until("an answer", () => fetch(`${this.url}/healthz`));
  }

  async stop(signal?: "SIGKILL"): Promise<void> {
    await this.process?.stop(signal);
  }

  /** Creates the administrator, which signs the page in. */
  async setUp(): Promise<void> {
    const code = (await readFile(this.path("setup.code"), "utf8")).trim();
    await expect(await this.page.request.post(`${this.url}/api/v1/setup`, { data: { code, ...OWNER } })).toBeOK();
  }

  async signInToHub(): Promise<void> {
    const data = { email: ADMIN.email, password: ADMIN.password };
    await expect(await this.page.request.put(`${this.url}/api/v1/home/hub-user`, { data })).toBeOK();
  }

  /** Puts a file in the folder of pipelines, as git or an editor would. */
  async write(stem: string, document: object | string): Promise<void> {
    await mkdir(this.path("pipelines"), { recursive: true });
    await writeFile(this.path("pipelines", `${stem}.yaml`), typeof document === "string" ? document : JSON.stringify(document));
  }

  read(stem: string): Promise<string> {
    return readFile(this.path("pipelines", `${stem}.yaml`), "utf8");
  }

  async show(): Promise<void> {
    await this.page.goto(this.url);
    await expect(this.page.getByRole("heading", { name: "Home" })).toBeVisible();
  }

  async open(id: string): Promise<Designer> {
    await this.page.goto(`${this.url}/pipelines/${id}`);
    await expect(button(this.page, "Preview")).toBeEnabled();
    return new Designer(this.page);
  }

  /** The name above the canvas. */
  get title(): Locator {
    return this.page.getByRole("heading", { level: 1 });
  }

  get type(): Locator {
    return this.page.getByRole("status", { name: "Pipeline type" });
  }

  get status(): Locator {
    return this.page.getByRole("status", { name: "Run status" });
  }

  /** Fills in and sends the open Publish Pipeline dialog. */
  async commit(message: string): Promise<void> {
    await this.page.getByRole("dialog").getByLabel("Commit message").fill(message);
    await confirm(this.page, "Publish Pipeline");
  }

  /** From the canvas. */
  async publish(message: string, number: string): Promise<void> {
    await chooseFromMenu(this.page, "Control Hub Options", "Publish Pipeline");
    await this.commit(message);
    await expect(this.type).toHaveText(`Publishedv${number}`);
  }
}

/** It runs until it is stopped. */
export function endless(name: string, description = "") {
  const settings = { format: "json", stop_at_end: false, data: '{"id": 1}\n{"id": 2}\n' };
  const stages = [
    { id: "source", type: "dev_raw_data", name: "Source", settings },
    { id: "bin", type: "trash", name: "Bin", inputs: ["source"] },
  ];
  const layout = { source: { left: 0, top: 0 }, bin: { left: 280, top: 0 } };
  return { format: 1, name, description, settings: { rate_limit: 50 }, stages, layout };
}

export const test = base.extend<{ home: Home }>({
  home: async ({ page, millrace }, use, testInfo) => {
    const home = new Home(page, millrace, await freePort());
    try {
      await use(home);
      if (testInfo.status !== testInfo.expectedStatus) await testInfo.attach("engine", { body: home.output });
      await page.goto("about:blank");
    } finally {
      await home.stop("SIGKILL");
    }
  },
});
