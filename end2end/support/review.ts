// The look that every dialog and panel gets: axe in both themes and, on request, pictures to go through by eye.

import { join } from "node:path";
import { AxeBuilder } from "@axe-core/playwright";
import { expect, type Page } from "@playwright/test";

const THEMES = ["light", "dark"] as const;
const SCREENS = [
  { width: 1280, height: 720 },
  { width: 1920, height: 1080 },
];

/** Fails on a serious violation. With $SCREENSHOTS, also saves the page in that folder, in each theme and size. */
export async function review(page: Page, name: string): Promise<void> {
  for (const theme of THEMES) {
    await page.emulateMedia({ colorScheme: theme, reducedMotion: "reduce" });
    // Only contrast depends on the theme.
    const axe = new AxeBuilder({ page }).setLegacyMode().options({ resultTypes: ["violations"] });
    const { violations } = await (theme === "dark" ? axe.withRules("color-contrast") : axe).analyze();
    const serious = violations
      .filter(({ impact }) => impact === "serious" || impact === "critical")
      .flatMap(({ id, nodes }) => nodes.map((node) => `${id} at ${node.target.join(" ")}: ${node.failureSummary ?? ""}`));
    expect(serious, `accessibility of ${name}, ${theme}`).toEqual([]);
    if (process.env.SCREENSHOTS) await photograph(page, join(process.env.SCREENSHOTS, `${name}-${theme}`));
  }
  await page.emulateMedia({ colorScheme: null, reducedMotion: null });
}

async function photograph(page: Page, stem: string): Promise<void> {
  const before = page.viewportSize();
  for (const screen of SCREENS) {
    await page.setViewportSize(screen);
    await page.screenshot({ path: `${stem}-${screen.width}.png`, animations: "disabled" });
  }
  if (before) await page.setViewportSize(before);
}
