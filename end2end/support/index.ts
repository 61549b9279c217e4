// What every spec imports. Each test gets a hub and an engine of its own, a signed-in page, and a watch on the console.

import { test as base, type BrowserContext, expect, type Page } from "@playwright/test";
import { Millrace } from "./millrace";

export { expect };
export type { Engine, Millrace } from "./millrace";

export const ADMIN = { name: "Test Administrator", email: "admin@example.com", password: "a long enough password" };

/** What Chromium logs when a server is down. */
export const CONNECTION_LOST = /ERR_CONNECTION_(REFUSED|RESET)|ERR_EMPTY_RESPONSE|WebSocket connection to/;

/** What Chromium logs when a request is answered with this status. */
export const refusedWith = (status: number) => new RegExp(`responded with a status of ${status}`);

interface Fixtures {
  millrace: Millrace;
  /** With `test.use({ signedIn: false })`, the hub is not even set up. */
  signedIn: boolean;
  /** A test fails on any console error or uncaught exception but those that it allows. */
  allowErrors: (...patterns: RegExp[]) => void;
  consoleErrors: string[];
  /** Opens a page in another browser, for another user. Its console is watched too. */
  newBrowser: () => Promise<Page>;
}

function watchConsole(context: BrowserContext, errors: string[]): void {
  context.on("console", (message) => {
    // Leptos only warns of a signal that is read where no change can reach.
    const isFault = message.type() === "error" || message.text().includes("reactive tracking context");
    if (isFault) errors.push(`${message.text()} (${message.location().url})`);
  });
  context.on("weberror", (error) => errors.push(String(error.error())));
}

export const test = base.extend<Fixtures>({
  signedIn: [true, { option: true }],

  millrace: async ({}, use, testInfo) => {
    const millrace = await Millrace.prepare();
    try {
      await millrace.start();
      await use(millrace);
      if (testInfo.status !== testInfo.expectedStatus) await testInfo.attach("millrace", { body: millrace.output });
    } finally {
      await millrace.dispose();
    }
  },

  baseURL: async ({ millrace }, use) => use(millrace.url),

  context: async ({ context, millrace, signedIn }, use) => {
    if (signedIn) {
      const code = new URL(millrace.setupLink).hash.slice(1);
      await expect(await context.request.post("/api/v1/setup", { data: { code, ...ADMIN } })).toBeOK();
    }
    await use(context);
  },

  consoleErrors: async ({}, use) => use([]),

  newBrowser: async ({ browser, millrace, consoleErrors }, use) => {
    const contexts: BrowserContext[] = [];
    await use(async () => {
      const context = await browser.newContext({ baseURL: millrace.url });
      contexts.push(context);
      watchConsole(context, consoleErrors);
      return context.newPage();
    });
    await Promise.all(contexts.map((context) => context.close()));
  },

  allowErrors: [
    async ({ context, consoleErrors }, use) => {
      const allowed: RegExp[] = [];
      watchConsole(context, consoleErrors);
      await use((...patterns) => allowed.push(...patterns));
      const unexpected = consoleErrors.filter((error) => !allowed.some((pattern) => pattern.test(error)));
      expect(unexpected, "errors in the browser's console").toEqual([]);
    },
    { auto: true },
  ],
});
