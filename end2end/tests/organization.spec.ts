// Users with different roles, sharing, sessions, the audit trail and the preview switch.

import { readFile } from "node:fs/promises";
import type { Page } from "@playwright/test";
import { CONNECTION_LOST, expect, type Millrace, refusedWith, test } from "../support";
import { Designer } from "../support/designer";
import { button, chooseFromMenu, confirm, jobStatus, row } from "../support/pages";
import { accept, addUser, shareWith } from "../support/people";
import { numbers } from "../support/pipelines";
import { review } from "../support/review";

const links = (page: Page) => page.getByRole("navigation", { name: "Main" }).getByRole("link");
const shownLink = (page: Page) => page.getByRole("group", { name: "Link" }).locator("code").innerText();

async function localEngine(millrace: Millrace): Promise<string> {
  return (await millrace.api<{ id: string }[]>("GET", "/engines")).map(({ id }) => id).join();
}

test("an invited user has the roles of their own and of their groups, until deactivated", async ({ page, newBrowser, allowErrors }) => {
  allowErrors(refusedWith(401), CONNECTION_LOST);
  await page.goto("/users");
  await button(page, "Invite user").click();
  await page.getByLabel("Name").fill("Ann");
  await page.getByLabel("Email").fill("ann@example.com");
  await page.getByLabel("Job Viewer").check();
  await expect(page.getByLabel("Engine User")).toBeChecked();
  await review(page, "organization-invite");
  await confirm(page, "Invite");
  const ann = await accept(await newBrowser(), await shownLink(page));
  await confirm(page, "Done");
  await expect(row(page, "ann@example.com")).toContainText("Active");
  await review(page, "organization-users");
  await expect(links(ann)).toHaveText(["Dashboard", "Jobs", "Job Templates", "Schedules", "Sequences", "Queue", "Alerts", "Engines"]);
  await ann.goto("/jobs");
  await expect(ann.getByRole("heading", { name: "No jobs yet" })).toBeVisible();
  await expect(button(ann, "New job")).toHaveCount(0);

  await page.goto("/groups");
  await button(page, "New group").click();
  await page.getByLabel("Name").fill("Operators");
  await page.getByLabel("Job Operator").check();
  await confirm(page, "Add Ann");
  await review(page, "organization-group");
  await confirm(page, "Create");
  await expect(button(ann, "New job").first()).toBeVisible();

  await page.goto("/users");
  await chooseFromMenu(page, "Actions for Ann", "Deactivate");
  await confirm(page, "Deactivate");
  await expect(row(page, "ann@example.com")).toContainText("Deactivated");
  expect((await ann.request.get("/api/v1/jobs")).status()).toBe(401);
});

test("an editor, an operator and a viewer each get as far as sharing lets them", async ({ page, newBrowser, millrace, allowErrors }) => {
  allowErrors(/status of 403.*\/start\)/);
  const [ann, bob, cat] = [
    await addUser(await newBrowser(), millrace, "Ann", ["pipeline_editor"]),
    await addUser(await newBrowser(), millrace, "Bob", ["job_operator"]),
    await addUser(await newBrowser(), millrace, "Cat", ["job_viewer"]),
  ];
  const post = async <T>(user: Page, path: string, data: object) =>
    (await (await user.request.post(`/api/v1${path}`, { data, failOnStatusCode: true })).json()) as T;
  const created = await post<{ summary: { id: string } }>(ann, "/pipelines", { name: "Counting", document: numbers("Counting") });
  const pipeline = created.summary.id;
  await post(ann, `/pipelines/${pipeline}/versions`, { message: "First version" });

  await bob.goto("/pipelines");
  await ann.goto(`/pipelines/${pipeline}`);
  await expect(bob.getByRole("link", { name: "Counting" })).toHaveCount(0);
  await chooseFromMenu(ann, "More", "Share");
  await shareWith(ann, "Bob");
  await bob.getByRole("link", { name: "Counting" }).click();
  await expect(bob.getByRole("status", { name: "Mode" })).toHaveText("Read-only mode");
  await expect(button(bob, "Edit")).toHaveCount(0);

  const { id: job } = await post<{ id: string }>(bob, "/jobs", { name: "Count", pipeline });
  await bob.goto(`/jobs/${job}`);
  await button(bob, "Start").click();
  await expect(bob.getByText("execute permission on an engine")).toBeVisible();
  await page.goto(`/engines/${await localEngine(millrace)}`);
  await chooseFromMenu(page, "More actions", "Share");
  await shareWith(page, "Everyone", "execute");
  await button(bob, "Start").click();
  await expect(jobStatus(bob)).toHaveText("Running");

  await cat.goto("/jobs");
  await chooseFromMenu(bob, "More actions", "Share");
  await shareWith(bob, "Cat", "execute");
  await cat.getByRole("link", { name: "Count", exact: true }).click();
  await expect(jobStatus(cat)).toHaveText("Running");
  await expect(row(cat, "Numbers")).toBeVisible();
  await expect(button(cat, "Stop")).toHaveCount(0);
  await review(cat, "organization-viewer");

  await cat.goto("/jobs");
  await expect(row(cat, "Count")).toBeVisible();
  await chooseFromMenu(bob, "More actions", "Share");
  await expect(bob.getByLabel("Cat may execute")).toBeChecked();
  await review(bob, "organization-share");
  await confirm(bob, "Stop sharing with Cat");
  await confirm(bob, "Save");
  await expect(cat.getByRole("heading", { name: "No jobs yet" })).toBeVisible();
});

test("with preview off the engine itself refuses, and the system administrator can lock it so", async ({ page, millrace }) => {
  const [document, engine] = [numbers("Counting"), await localEngine(millrace)];
  const { id: job } = await millrace.api<{ id: string }>("POST", "/jobs", {
    name: "Count",
    pipeline: await millrace.publishPipeline(document),
  });
  await millrace.api("POST", `/jobs/${job}/start`);
  const ask = async (grant: object, path: string, data: object) => {
    const { token, url } = await millrace.api<{ token: string; url: string }>("POST", `/engines/${engine}/tickets`, grant);
    return (await page.request.post(`${url}/api/v1${path}`, { data, headers: { authorization: `Bearer ${token}` } })).status();
  };
  const statuses = async () => [
    await ask({ allow: "author" }, "/validate", { document }),
    await ask({ allow: "author" }, "/preview", { document }),
    await ask({ allow: "monitor", job }, `/jobs/${job}/errors`, {}),
    await ask({ allow: "monitor", job }, `/jobs/${job}/snapshots`, {}),
  ];
  await expect.poll(statuses).toEqual([200, 200, 200, 201]);
  const draft = await millrace.importPipeline(document);
  await Designer.open(page, draft);

  await page.goto("/organization");
  await page.getByLabel("Enable data preview").uncheck();
  await button(page, "Save").click();
  await expect.poll(statuses).toEqual([200, 403, 403, 403]);
  await page.goto(`/pipelines/${draft}`);
  await expect(button(page, "Preview")).toHaveAttribute("title", /turned data preview off/);
  await expect(button(page, "Preview")).toBeDisabled();

  await page.goto("/organizations");
  await button(page, "Edit Default").click();
  await page.getByLabel("Lock data preview off").check();
  await confirm(page, "Save");
  await expect(row(page, "Default")).toContainText("Locked off");
  await page.goto("/organization");
  await expect(page.getByLabel("Enable data preview")).toBeDisabled();
  await expect(page.getByLabel("Enable Snowpark Preview")).toBeChecked();
  await review(page, "organization-settings");
});

test("a second organization sees nothing of the first", async ({ page, newBrowser, millrace }) => {
  await millrace.importPipeline(numbers("Counting"));
  await page.goto("/organizations");
  await button(page, "New organization").click();
  await page.getByLabel("Organization", { exact: true }).fill("Research");
  await page.getByLabel("Administrator’s name").fill("Dee");
  await page.getByLabel("Administrator’s email").fill("dee@example.com");
  await confirm(page, "Create");
  const dee = await accept(await newBrowser(), await shownLink(page));
  await confirm(page, "Done");
  await expect(row(page, "Research")).toBeVisible();
  await review(page, "organization-all");
  await expect(links(dee).last()).toHaveText("My Organization");
  await dee.goto("/engines");
  await expect(dee.getByRole("heading", { name: "No engines yet" })).toBeVisible();
});

test("an administrator ends a session, and finds that in the audit trail", async ({ page, newBrowser, millrace, allowErrors }) => {
  allowErrors(refusedWith(401), CONNECTION_LOST);
  const ann = await addUser(await newBrowser(), millrace, "Ann", []);
  await page.goto("/sessions");
  await expect(row(page, "Ann")).toContainText("127.0.0.1");
  await review(page, "organization-sessions");
  await button(row(page, "Ann"), "End").click();
  await expect(row(page, "Ann")).toHaveCount(0);
  expect((await ann.request.get("/api/v1/session")).status()).toBe(401);

  await page.goto("/audit");
  await expect(row(page, "Invited")).toContainText("Token “admin.token”");
  await review(page, "organization-audit");
  await page.getByRole("searchbox").fill("ended");
  await expect(page.getByRole("row")).toHaveCount(2);
  const [download] = await Promise.all([page.waitForEvent("download"), button(page, "Download CSV").click()]);
  const lines = (await readFile(await download.path(), "utf8")).trim().split("\n");
  expect(lines).toEqual([expect.stringContaining("time,user"), expect.stringMatching(/Test Administrator.*Ann.*session_ended/)]);
});
