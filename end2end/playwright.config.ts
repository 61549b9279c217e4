// The browser tests run the binary that $MILLRACE names, in the Chromium that $CHROMIUM names or that is on the PATH.

import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { defineConfig } from "@playwright/test";

function chromium(): string {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const candidates = folders.flatMap((folder) => ["chromium", "chromium-browser"].map((name) => join(folder, name)));
  const path = process.env.CHROMIUM ?? candidates.find((candidate) => existsSync(candidate));
  if (!path) throw new Error("Chromium is not on the PATH. Install it, or name it in CHROMIUM.");
  return path;
}

export default defineConfig({
  testDir: "tests",
  workers: 1,
  forbidOnly: true,
  timeout: 120_000,
  expect: { timeout: 20_000 },
  reporter: "list",
  use: {
    viewport: { width: 1440, height: 900 },
    actionTimeout: 20_000,
    screenshot: "only-on-failure",
    launchOptions: {
      executablePath: chromium(),
      args: ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-gpu"],
    },
  },
});
