// Single sign-on, with a mock provider of OpenID Connect.

import { spawn } from "node:child_process";
import type { Page } from "@playwright/test";
import { test as base, CONNECTION_LOST, expect, refusedWith } from "../support";
import { button, confirm, row } from "../support/pages";
import { freePort } from "../support/process";
import { review } from "../support/review";

const USERS = [
  { sub: "alice", name: "Alice", email: "alice@example.test", groups: ["data-ops"] },
  { sub: "visitor", name: "Visitor", email: "visitor@elsewhere.test" },
];

const test = base.extend<{ issuer: string }>({
  issuer: async ({}, use) => {
    const port = await freePort();
    const users = USERS.flatMap((claims) => ["--user-claims", JSON.stringify(claims)]);
    const provider = spawn("oidc-provider-mock", ["-H", "127.0.0.1", "-p", `${port}`, ...users], { stdio: "ignore" });
    // Another site than the hub's, so that the browser treats cookies as it would in earnest.
    const issuer = `http://localhost:${port}`;
    try {
      await expect.poll(() => fetch(issuer).then(Boolean, () => false), { timeout: 60_000 }).toBe(true);
      await use(issuer);
    } finally {
      provider.kill();
    }
  },
});

async function signInAs(page: Page, subject: string): Promise<void> {
  // The provider's page links a stylesheet on another host.
  await page.route(/^https:/, (route) => route.fulfill({ contentType: "text/css", body: "" }));
  await page.getByLabel("Email").fill("alice@example.test");
  await button(page, "Use single sign-on").click();
  await expect(page).toHaveURL(/code_challenge_method=S256/);
  await page.getByRole("button", { name: subject }).click();
}

test("a user of the provider gets an account, and the roles of their mapped group", async ({ page, newBrowser, millrace, issuer, allowErrors }) => {
  allowErrors(refusedWith(401), refusedWith(424), CONNECTION_LOST, /favicon\.ico/);
  await millrace.api("POST", "/groups", { name: "Operators", roles: ["job_operator"] });
  await page.goto("/organization");
  await button(page, "Set up").click();
  await expect(page.getByRole("group", { name: "Redirect URI" })).toContainText(`${millrace.url}/sign-in/return`);
  await page.getByLabel("Issuer").fill(`${issuer}/wrong`);
  await page.getByLabel("Client id").fill("millrace");
  await page.getByLabel("Client secret").fill("the client's secret");
  await page.getByLabel("Email domains").fill("example.test");
  await button(page, "Map a group").click();
  await page.getByLabel("Provider’s group").fill("data-ops");
  await page.getByLabel("Group here").selectOption("Operators");
  await confirm(page, "Save");
  await expect(page.getByRole("alert")).toContainText("The identity provider cannot be used");
  await page.getByLabel("Issuer").fill(issuer);
  await review(page, "organization-sso");
  await confirm(page, "Save");
  await expect(page.getByRole("region", { name: "Single sign-on" })).toContainText("Users at example.test");

  const alice = await newBrowser();
  await alice.goto("/jobs");
  await expect(button(alice, "Use single sign-on")).toBeVisible();
  await review(alice, "organization-sso-sign-in");
  await signInAs(alice, "visitor");
  await expect(alice.getByRole("alert")).toContainText("not in one of the organization's domains");
  await alice.goto("/jobs");
  await signInAs(alice, "alice");
  await expect(alice).toHaveURL("/jobs");
  await expect(button(alice, "New job").first()).toBeVisible();
  await page.goto("/users");
  await expect(row(page, "alice@example.test")).toContainText("Operators");

  await page.goto("/organization");
  await button(page, "Turn off").click();
  await confirm(page, "Turn off");
  await expect(button(page, "Set up")).toBeVisible();
});
