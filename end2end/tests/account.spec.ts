// Setting the hub up, signing in and out, themes and API tokens.

import type { Page } from "@playwright/test";
import { ADMIN, CONNECTION_LOST, expect, refusedWith, test } from "../support";
import { button, chooseFromMenu, confirm, jobStatus, jobTotals, row } from "../support/pages";
import { numbers } from "../support/pipelines";
import { checkIn } from "../support/versions";

async function signIn(page: Page, password = ADMIN.password) {
  await page.getByLabel("Email").fill(ADMIN.email);
  await page.getByLabel("Password").fill(password);
  await page.keyboard.press("Enter");
}

async function createAdministrator(page: Page, password: string) {
  await page.getByLabel("Name").fill(ADMIN.name);
  await signIn(page, password);
}

test.describe("a new hub", () => {
  test.use({ signedIn: false });

  test("is set up through its link, and its sample runs as a job", async ({ page, millrace }) => {
    await page.goto(millrace.setupLink);
    await createAdministrator(page, ADMIN.password);
    await button(page, "Open the sample").click();

    await checkIn(page, "First version", "Publish and Update");
    await confirm(page, "Create Job");
    await confirm(page, "Create and start");

    await expect(jobStatus(page)).toHaveText("Running");
    await expect(jobTotals(page).nth(1)).toHaveText(/^[1-9]/);
  });

  test("asks for its code, and says which field is wrong", async ({ page, millrace, allowErrors }) => {
    allowErrors(refusedWith(400), refusedWith(401), refusedWith(403));
    await page.goto("/jobs");
    await page.getByLabel("Set-up code").fill("not the code");
    await createAdministrator(page, "short");
    await expect(page.getByLabel("Set-up code")).toHaveAccessibleDescription(/code is wrong/);

    await page.getByLabel("Set-up code").fill(new URL(millrace.setupLink).hash.slice(1));
    await createAdministrator(page, "short");
    await expect(page.getByLabel("Password")).toHaveAttribute("aria-invalid", "true");

    await createAdministrator(page, ADMIN.password);
    await expect(page.getByRole("heading", { name: "Create your first pipeline" })).toBeVisible();
  });
});

test("signing in leads back to the page that was asked for, and never to another site", async ({
  page,
  allowErrors,
}) => {
  allowErrors(refusedWith(401), CONNECTION_LOST);
  await page.goto("/");
  await chooseFromMenu(page, "Account", "Sign out");
  await expect(page).toHaveURL("/sign-in");

  await page.goto("/engines");
  await signIn(page, "the wrong password");
  await expect(page.getByRole("alert")).toContainText("password");
  await signIn(page);
  await expect(page).toHaveURL("/engines");

  await page.goto(`/sign-in?next=${encodeURIComponent("//127.0.0.1/jobs")}`);
  await signIn(page);
  await expect(page).toHaveURL("/");
});

test("when a session ends, signing in again keeps what was typed", async ({ page, context, allowErrors }) => {
  allowErrors(refusedWith(401), CONNECTION_LOST);
  await page.goto("/pipelines");
  await button(page, "New pipeline").click();
  await page.getByLabel("Name").fill("Kept");
  await confirm(page, "Next");
  await expect(button(page.getByRole("dialog"), "Create")).toBeEnabled();
  await context.clearCookies();
  await confirm(page, "Create");

  await expect(page.getByRole("dialog", { name: "Your session has ended" })).toBeVisible();
  await signIn(page);
  await expect(page.getByRole("dialog", { name: "Your session has ended" })).toBeHidden();
  await confirm(page, "Create");
  await expect(page.getByRole("heading", { name: "Kept" })).toBeVisible();
});

test("the page says when the hub is away, and catches up after", async ({ page, millrace, allowErrors }) => {
  allowErrors(CONNECTION_LOST);
  await page.goto("/pipelines");
  await expect(button(page, "Open the sample")).toBeEnabled();
  await millrace.stop();
  await expect(page.getByText("Reconnecting…")).toBeVisible();

  await millrace.start();
  await millrace.importPipeline(numbers("Made meanwhile"));
  await expect(row(page, "Made meanwhile")).toBeVisible();
  await expect(page.getByText("Reconnecting…")).toBeHidden();
});

test("the theme follows the system until one is chosen, which is remembered", async ({ page }) => {
  const [light, dark] = ["rgb(247, 248, 250)", "rgb(14, 16, 20)"];
  const body = page.locator("body");
  await page.emulateMedia({ colorScheme: "dark" });
  await page.goto("/");
  await expect(body).toHaveCSS("background-color", dark);

  await button(page, "Account").press("Enter");
  for (const key of ["ArrowDown", "ArrowDown", "Enter"]) await page.keyboard.press(key);
  await expect(body).toHaveCSS("background-color", light);
  await page.reload();
  await expect(body).toHaveCSS("background-color", light);

  await chooseFromMenu(page, "Account", "System theme");
  await expect(body).toHaveCSS("background-color", dark);
});

test("an API token works until it is revoked", async ({ page, context, request }) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  await page.goto("/");
  await chooseFromMenu(page, "Account", "API tokens");
  await button(page, "New token").click();
  await page.getByLabel("Name").fill("Nightly script");
  await confirm(page, "Create token");
  await confirm(page, "Copy");
  await expect(page.getByRole("group", { name: "Token" })).toContainText("Copied");
  const token = await page.evaluate(() => navigator.clipboard.readText());
  const status = async () =>
    (await request.get("/api/v1/jobs", { headers: { authorization: `Bearer ${token}` } })).status();
  expect(await status()).toBe(200);

  await confirm(page, "Done");
  await button(page, "Revoke Nightly script").click();
  await confirm(page, "Revoke");
  await expect(row(page, "Nightly script")).toBeHidden();
  expect(await status()).toBe(401);
});

test("an unknown address, job or engine says so", async ({ page, allowErrors }) => {
  allowErrors(refusedWith(404));
  await page.goto("/jobs/none");
  await expect(page.getByRole("heading", { name: "Job not found" })).toBeVisible();
  await page.goto("/engines/none");
  await expect(page.getByRole("heading", { name: "Engine not found" })).toBeVisible();
  await page.goto("/no/such/page");
  await page.getByRole("link", { name: "Go to pipelines" }).click();
  await expect(page.getByRole("heading", { name: "Pipelines", exact: true })).toBeVisible();
});
