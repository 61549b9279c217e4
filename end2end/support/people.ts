// Further users, each in a browser of their own.

import { expect, type Page } from "@playwright/test";
import type { Millrace } from "./millrace";
import { button } from "./pages";

const PASSWORD = "another long password";

/** Opens the link of an invitation or a reset and chooses a password there. */
export async function accept(page: Page, link: string): Promise<Page> {
  await page.goto(link);
  await page.getByLabel("Password").fill(PASSWORD);
  await button(page, "Save and sign in").click();
  await expect(button(page, "Account")).toBeVisible();
  return page;
}

export async function addUser(page: Page, millrace: Millrace, name: string, roles: string[]): Promise<Page> {
  const email = `${name.toLowerCase()}@example.com`;
  const { link } = await millrace.api<{ link: string }>("POST", "/users", { name, email, roles });
  return accept(page, link);
}

/** In the open Share dialog, adds a user or a group and saves. */
export async function shareWith(page: Page, name: string, ...permissions: ("write" | "execute")[]): Promise<void> {
  const dialog = page.getByRole("dialog");
  await button(dialog, `Add ${name}`).click();
  for (const permission of permissions) await dialog.getByLabel(`${name} may ${permission}`).check();
  await button(dialog, "Save").click();
  await expect(dialog).toBeHidden();
}
