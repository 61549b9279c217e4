// The designer's toolbar, and what it does with versions.

import { expect, type Locator, type Page } from "@playwright/test";
import type { Millrace } from "./millrace";
import { button } from "./pages";

export interface Document {
  name: string;
  description?: string;
  parameters?: Record<string, string>;
  stages: { id: string; settings?: Record<string, unknown>; [key: string]: unknown }[];
  layout?: Record<string, { left: number; top: number }>;
}

export interface Stored {
  revision: number;
  summary: { has_draft: boolean; published: { id: string; number: string } | null };
  document: Document;
}

export const versionSelector = (page: Page): Locator => button(page, "Version");

export const mode = (page: Page): Locator => page.getByRole("status", { name: "Mode" });

export const dialog = (page: Page, name: string): Locator => page.getByRole("dialog", { name, exact: true });

/** Presses one of the buttons that end a dialog. */
export const press = (within: Locator, name: string): Promise<void> => button(within.locator("footer"), name).click();

/** Publishes the draft, which must pass explicit validation. */
export async function checkIn(page: Page, message: string, how = "Publish and Close"): Promise<void> {
  await button(page, "Check In").click();
  await page.getByLabel("Commit message").fill(message);
  await press(dialog(page, "Check In"), how);
  await expect(dialog(page, "Check In")).toBeHidden();
}

export async function selectVersion(page: Page, label: string): Promise<void> {
  await versionSelector(page).click();
  await page.getByRole("menu").getByText(label, { exact: true }).click();
  await expect(versionSelector(page)).toHaveText(label);
}

/** The working copy, as the hub holds it. */
export const stored = (millrace: Millrace, id: string): Promise<Stored> => millrace.api("GET", `/pipelines/${id}`);

/** Changes the draft from outside the browser. With a message, also publishes it. */
export async function revise(millrace: Millrace, id: string, edit: (document: Document) => void, message?: string) {
  const { revision, document } = await stored(millrace, id);
  edit(document);
  await millrace.api("PUT", `/pipelines/${id}/draft`, { revision, document });
  if (message) await millrace.api("POST", `/pipelines/${id}/versions`, { message });
}

/** The settings of one of a document's stages, to read or to change. */
export function settingsOf(document: Document, id: string): Record<string, unknown> {
  const stage = document.stages.find((stage) => stage.id === id);
  if (!stage) throw new Error(`${document.name} has no stage ${id}`);
  return (stage.settings ??= {});
}
