// Set-based pipelines: their back ends, their columns and SQL, and the summaries of their runs.

import { expect, type Locator, type Page } from "@playwright/test";
import type { Designer } from "./designer";
import { button, confirm, jobStatus } from "./pages";
import { checkIn } from "./versions";

/** The address of a back end that `scripts/services` has started. */
export function service(name: "sail" | "snowflake"): string {
  const address = process.env[`MILLRACE_TEST_${name.toUpperCase()}`];
  if (!address) throw new Error(`Run this under SERVICES="postgres sail snowflake" scripts/services.`);
  return address;
}

/** What the dock shows under this heading of the Columns or the SQL tab. */
export const described = (page: Page, heading: string): Locator =>
  page.getByRole("region", { name: "Dock" }).getByRole("region", { name: heading, exact: true });

/** Each as its name and its type. */
export const columns = (page: Page, heading: string): Locator => described(page, heading).getByRole("listitem");

export const queries = (within: Page | Locator): Locator => within.getByRole("group", { name: "Query", exact: true });

export const logLines = (within: Page | Locator): Locator => within.locator(".log-line");

/** Places a stage, and names it. */
export async function addStage(designer: Designer, label: string, name: string, x: number, y: number): Promise<void> {
  await designer.place(label, x, y);
  await designer.tab("General").click();
  await designer.field("Name").fill(name);
}

/** The text of each cell of the preview, row by row. */
export async function previewed(designer: Designer): Promise<string[][]> {
  const rows = await designer.preview.locator("tbody tr").all();
  return Promise.all(rows.map((row) => row.getByRole("cell").allInnerTexts()));
}

/** Publishes the draft, and gives the Create job dialog. */
export async function beginJob(page: Page): Promise<Locator> {
  await checkIn(page, "Ready", "Publish and Update");
  await confirm(page, "Create Job");
  await expect(button(page, "Create and start")).toBeEnabled();
  return page.getByRole("dialog");
}

/** On a job's page, waits until its latest run has ended with these input and output rows. */
export async function untilRows(page: Page, input: number, output: number): Promise<void> {
  await expect(page.locator(".totals > div")).toHaveText([`Input rows${input}`, `Output rows${output}`]);
  await expect(jobStatus(page)).toHaveText("Inactive");
}
