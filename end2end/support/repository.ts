// The pipeline repository's lists and dialogs.

import { readFile } from "node:fs/promises";
import { expect, type Locator, type Page } from "@playwright/test";
import { button, confirm } from "./pages";

interface NewPipeline {
  description?: string;
  /** The name of a sample to start from. */
  sample?: string;
  engineType?: string;
}

export const radio = (page: Page, name: string): Locator => page.getByRole("radio", { name, exact: true });

/** The names in a list, in its order. */
export const names = (page: Page): Locator => page.locator("tbody .row-link");

/** Goes through the New Pipeline dialog from the Pipelines page, on the authoring engine that it offers first. */
export async function createPipeline(page: Page, name: string, { description, sample, engineType }: NewPipeline = {}): Promise<void> {
  await button(page, "New pipeline").click();
  await page.getByLabel("Name", { exact: true }).fill(name);
  if (description) await page.getByLabel("Description").fill(description);
  if (engineType) await radio(page, engineType).check();
  if (sample) {
    await radio(page, "Sample Pipeline").check();
    await confirm(page, "Next");
    await radio(page, sample).check();
  }
  await confirm(page, "Next");
  await confirm(page, "Create");
  await expect(page).toHaveURL(/\/pipelines\/\w+/);
}

/** Chooses from the menu of a list's row. */
export async function act(page: Page, name: string, item: string): Promise<void> {
  await button(page, `Actions for ${name}`).click();
  await page.getByRole("menuitem", { name: item, exact: true }).click();
}

export async function select(page: Page, ...rows: string[]): Promise<void> {
  for (const name of rows) await page.getByRole("checkbox", { name: `Select ${name}`, exact: true }).check();
}

export const actOnSelection = (page: Page, action: string): Promise<void> =>
  button(page.getByRole("toolbar", { name: "Selection" }), action).click();

/** What came of a bulk action, item by item. */
export const outcomes = (page: Page): Locator => page.getByRole("list", { name: "Outcomes" }).getByRole("listitem");

/** Confirms the Export dialog, and gives the file that the browser saves. */
export async function download(page: Page): Promise<File> {
  const [saved] = await Promise.all([page.waitForEvent("download"), confirm(page, "Export")]);
  return file(saved.suggestedFilename(), await readFile(await saved.path()));
}

export interface File {
  name: string;
  mimeType: string;
  buffer: Buffer;
}

export const file = (name: string, content: string | Buffer): File => ({
  name,
  mimeType: "application/octet-stream",
  buffer: Buffer.from(content),
});

export async function upload(page: Page, ...files: File[]): Promise<void> {
  await button(page, "Import").click();
  await page.getByLabel("Drop files here").setInputFiles(files);
}
