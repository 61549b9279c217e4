// Test runs, and the views of a run that the designer and a job's page share.

import { mkdir, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, type Locator, type Page } from "@playwright/test";
import type { Millrace } from "./millrace";
import { button, chooseFromMenu, confirm } from "./pages";

export const MARKUP = "<img src=x onerror=alert(1)>";

/** Reads what `writeOrders` writes, and waits for more. Each multiple of the parameter EVERY goes to error. */
export function orders(millrace: Millrace, name: string) {
  const preconditions = ["${record:value('/id') % EVERY != 0}"];
  const stages = [
    { id: "read", type: "directory", name: "Inbox", settings: { directory: join(millrace.folder, "orders") } },
    { id: "bin", type: "trash", name: "Bin", inputs: ["read"], preconditions },
  ];
  return { format: 1, name, parameters: { EVERY: "10" }, stages };
}

/** Adds a whole file of orders with these ids. */
export async function writeOrders(millrace: Millrace, first: number, last: number): Promise<void> {
  const rows = Array.from({ length: last - first + 1 }, (_, at) => `${first + at},${MARKUP}\n`);
  const [draft, folder] = [join(millrace.folder, "next.csv"), join(millrace.folder, "orders")];
  await mkdir(folder, { recursive: true });
  await writeFile(draft, `id,note\n${rows.join("")}`);
  await rename(draft, join(folder, `${first}.csv`.padStart(10, "0")));
}

/** A `numbers` pipeline with a rule that alerts once, one that never does, and one that cannot be evaluated. */
export function watched<Document>(document: Document) {
  const data = { kind: "data", enabled: true, on: "numbers" };
  const alert = `Saw \${record:value('/id')} ${MARKUP}`;
  const metric = { kind: "metric", enabled: true, settings: { metric: "error_records" } };
  const rules = [
    { ...metric, id: "errors", label: "Too many errors", condition: "${value() > 1000000}" },
    { ...data, id: "sevens", label: "Sevens", condition: "${record:value('/id') == 7}", alert },
    { ...data, id: "broken", label: "Broken", condition: "${record:value('/id') > 'many'}" },
  ];
  return { ...document, rules };
}

export class TestRun {
  readonly menu: Locator;
  readonly status: Locator;
  readonly monitor: Locator;
  /** Records in, records out and error records: of the pipeline, or of the selected stage. */
  readonly totals: Locator;

  constructor(private readonly page: Page) {
    this.menu = button(page, "Test Run");
    this.status = page.getByRole("status", { name: "Test run status" });
    this.monitor = page.getByRole("region", { name: "Monitor" });
    this.totals = this.monitor.locator(".totals dd");
  }

  async start(choice = "Start Pipeline"): Promise<void> {
    await chooseFromMenu(this.page, "Test Run", choice);
  }

  async stop(): Promise<void> {
    await button(this.page, "Stop Test Run").click();
    await expect(this.status).toHaveText("Inactive");
  }

  /** Opens the Monitor panel at one of its tabs. */
  async show(tab: string): Promise<void> {
    await button(this.page.getByRole("group", { name: "Panel" }), "Monitor").click();
    await this.page.getByRole("tablist", { name: "Monitor" }).getByRole("tab", { name: tab }).click();
  }

  async recordsIn(): Promise<number> {
    return Number((await this.totals.first().innerText()).replaceAll(",", ""));
  }
}

/** Fills in and sends the open Capture Snapshot dialog. */
export async function captureSnapshot(page: Page, name: string, records: number): Promise<void> {
  await page.getByRole("dialog").getByLabel("Name").fill(name);
  await page.getByRole("dialog").getByLabel("Records").fill(`${records}`);
  await confirm(page, "Capture");
}
