// Ways to find what several pages have in common.

import type { Locator, Page } from "@playwright/test";

/** The table row that holds this text. */
export const row = (page: Page, text: string): Locator => page.getByRole("row").filter({ hasText: text });

export const button = (within: Page | Locator, name: string): Locator =>
  within.getByRole("button", { name, exact: true });

/** The status on a job's page. */
export const jobStatus = (page: Page): Locator => page.getByRole("status", { name: "Job status" });

/** Records in, records out and error records, on a job's page. */
export const jobTotals = (page: Page): Locator => page.locator(".totals dd");

export async function chooseFromMenu(page: Page, menu: string, item: string): Promise<void> {
  await button(page, menu).click();
  await page.getByRole("menu").getByText(item, { exact: true }).click();
}

/** Presses a button in the open dialog. */
export const confirm = (page: Page, action: string): Promise<void> => button(page.getByRole("dialog"), action).click();
