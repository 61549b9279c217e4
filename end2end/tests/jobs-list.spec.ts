// The list of jobs, what is done to many at once, and the queue.

import { join } from "node:path";
import type { Page } from "@playwright/test";
import { expect, type Millrace, refusedWith, test } from "../support";
import { addJob, type Job, jobOf, openTab, publishNext, rowsOf, runJob, untilJob } from "../support/jobs";
import { button, confirm, jobStatus, row } from "../support/pages";
import { numbers } from "../support/pipelines";
import { review } from "../support/review";
import { MARKUP } from "../support/test-runs";

const ALL = "Act on all matching jobs";
const MORE = "More for the selection";

const names = (page: Page) => rowsOf(page, "Jobs").locator(".row-link");

const jobs = async (millrace: Millrace) =>
  (await millrace.api<{ items: Job[] }>("GET", "/jobs?limit=500&sort=name")).items;

async function choose(page: Page, menu: string, item: string): Promise<void> {
  await button(page, menu).click();
  await page.getByRole("menuitem", { name: item, exact: true }).click();
}

/** Confirms the dry run that is on screen, which must have so many jobs to act on, and closes the results. */
async function carryOut(page: Page, action: string, count: number): Promise<void> {
  await confirm(page, `${action} (${count})`);
  await expect(page.getByRole("dialog")).toContainText(`Done: ${count}.`);
  await confirm(page, "Done");
}

/** Three jobs of one pipeline, the last of which waits for an engine. */
async function addOrders(millrace: Millrace) {
  const orders = await millrace.publishPipeline(numbers("Orders"));
  const alpha = await addJob(millrace, orders, "Alpha", { tags: ["finance/daily"] });
  const beta = await addJob(millrace, orders, `Beta ${MARKUP}`, { tags: ["finance"] });
  const far = await addJob(millrace, orders, "Far", { labels: ["west"] });
  await millrace.api("POST", `/jobs/${far}/start`);
  return { orders, alpha, beta, far };
}

test("jobs are filtered, sorted and paged, and all that match are deleted", async ({ page, millrace }) => {
  const dialog = page.getByRole("dialog");
  const other = await millrace.publishPipeline(numbers("Other"));
  for (let at = 10; at < 62; at++) await addJob(millrace, other, `Old ${at}`, { tags: ["old"] });
  await addOrders(millrace);

  await test.step("a row starts its job, and shows its counts", async () => {
    await page.goto("/jobs");
    await expect(page.getByRole("navigation", { name: "Pages" })).toContainText("1–50 of 55");
    await button(row(page, "Alpha"), "Start").click();
    await expect(row(page, "Alpha")).toContainText("Running");
    await expect(row(page, "Alpha").getByRole("cell").nth(6)).toHaveText(/^[1-9]/);
    await expect(button(page, "Delete Alpha")).toBeDisabled();
    await expect(row(page, "Far")).toContainText(/For \d+ (s|min): .*west.*Waiting/s);
  });

  await test.step("each filter is kept in the address", async () => {
    const filters: [string, string | { index: number }, string[]][] = [
      ["tag", "finance", [`Beta ${MARKUP}`, "Alpha"]],
      ["label", "west", ["Far"]],
      ["pipeline", "Orders", ["Far", `Beta ${MARKUP}`, "Alpha"]],
      ["engine", { index: 1 }, ["Alpha"]],
      ["idle time", "Idle for 7 days", []],
    ];
    for (const [name, option, found] of filters) {
      await page.getByLabel(`Filter by ${name}`).selectOption(option);
      await expect(names(page)).toHaveText(found);
      await page.getByLabel(`Filter by ${name}`).selectOption("");
      await expect(names(page)).toHaveCount(50);
    }
    await button(page, "Active 2").click();
    await expect(names(page)).toHaveText(["Far", "Alpha"]);
    await button(page, "Name").click();
    await page.reload();
    await expect(names(page)).toHaveText(["Alpha", "Far"]);
    await button(page, "Needs attention 1").click();
    await expect(names(page)).toHaveText(["Far"]);
    await page.getByLabel("Search jobs").fill("alp");
    await expect(page).toHaveURL(/\?status=ACTIVE&sort=name&attention=true&search=alp$/);
    await button(page, "Show all").click();
    await button(page, "Next page").click();
    await expect(names(page)).toHaveText(["Old 57", "Old 58", "Old 59", "Old 60", "Old 61"]);
  });

  await test.step("all that match are deleted, on every page, but none that the dry run did not show", async () => {
    await page.goto("/jobs?search=old");
    await choose(page, ALL, "Delete");
    await expect(dialog).toContainText("Will be done: 52.");
    await addJob(millrace, other, "Old, but late");
    await carryOut(page, "Delete", 52);
    await expect(names(page)).toHaveText(["Old, but late"]);
    await button(page, "Delete Old, but late").click();
    await confirm(page, "Delete");
    await expect(page.getByRole("heading", { name: "No matches" })).toBeVisible();
    expect(await jobs(millrace)).toHaveLength(3);
  });
});

test("the selection is started, stopped with a schedule, and upgraded, each after a dry run", async ({ page, millrace }) => {
  const dialog = page.getByRole("dialog");
  const { orders, alpha, beta, far } = await addOrders(millrace);
  await runJob(millrace, alpha);
  await page.goto("/jobs");
  await page.getByLabel("Select Alpha").check();
  await page.getByLabel("Select Beta").check();
  const bar = page.getByRole("toolbar", { name: "Selection" });
  await review(page, "jobs-list");
  await button(bar, "Start").click();
  await expect(dialog.getByRole("listitem")).toContainText([/Beta.*Will be done/, /Alpha.*Nothing to do/]);
  expect((await jobOf(millrace, beta)).run_count).toBe(0);
  await carryOut(page, "Start", 1);
  await untilJob(millrace, beta, { status: "ACTIVE" });

  await page.getByLabel("Select all on this page").check();
  await choose(page, MORE, "Delete");
  await expect(dialog).toContainText("Will be refused: 3.");
  await expect(button(dialog, "Delete (0)")).toBeDisabled();
  await confirm(page, "Cancel");

  const timing = { cron: "0 0 29 2 *", dialect: "standard", time_zone: "UTC" };
  const schedule = { name: "Leap days", action: "start_job", target: beta, timing };
  const made = await millrace.api<{ id: string }>("POST", "/schedules", schedule);
  await button(bar, "Stop").click();
  await dialog.getByLabel("Pause “Leap days”").check();
  await review(page, "jobs-dry-run");
  await carryOut(page, "Stop and pause", 3);
  for (const id of [alpha, beta, far]) await untilJob(millrace, id, { status: "INACTIVE" });
  expect(await millrace.api("GET", `/schedules/${made.id}`)).toMatchObject({ status: "paused" });

  await publishNext(millrace, orders, { ...numbers("Orders"), parameters: { EVERY: "3" } }, "Second");
  await button(page, "Upgrade Far").click();
  await confirm(page, "Upgrade to v2");
  await expect(row(page, "Far")).toContainText("v2");
  await choose(page, ALL, "Upgrade");
  await carryOut(page, "Upgrade", 2);
  expect((await jobs(millrace)).map((job) => job.version.name)).toEqual(["2", "2", "2"]);
});

test("jobs are exported, and imported with what is asked for", async ({ page, millrace, allowErrors }) => {
  allowErrors(refusedWith(400));
  const dialog = page.getByRole("dialog");
  const pipeline = await millrace.publishPipeline(numbers("Orders"));
  const gone = await addJob(millrace, pipeline, "Gone", { labels: ["west"], parameters: { EVERY: "3" } });
  await addJob(millrace, pipeline, "Kept");
  await page.goto("/jobs");
  const [download] = await Promise.all([page.waitForEvent("download"), choose(page, ALL, "Export")]);
  const file = join(millrace.folder, download.suggestedFilename());
  await download.saveAs(file);
  await millrace.api("DELETE", `/jobs/${gone}`);

  await button(page, "Import").click();
  await dialog.getByLabel("Drop a file here").setInputFiles({ name: "a.json", mimeType: "", buffer: Buffer.from("[]") });
  await confirm(page, "Import");
  await expect(dialog.getByRole("alert")).toContainText("export");
  await dialog.getByLabel("Drop a file here").setInputFiles(file);
  await expect(dialog.getByRole("alert")).toBeHidden();
  await dialog.getByLabel("Engine labels").uncheck();
  await review(page, "jobs-import");
  await confirm(page, "Import");
  const report = dialog.getByRole("list", { name: "Jobs" }).getByRole("listitem");
  await expect(report).toContainText([/Gone.*Imported/, /Kept.*Already here/]);
  expect(await jobs(millrace)).toMatchObject([{ name: "Gone", labels: [], parameters: { EVERY: "3" } }, { name: "Kept" }]);
  await report.getByRole("link", { name: "Gone" }).click();
  await expect(jobStatus(page)).toHaveText("Inactive");
});

test("the queue shows who waits, in order and why, until there is room", async ({ page, millrace }) => {
  const pipeline = await millrace.publishPipeline(numbers("Numbers"));
  const [only] = await millrace.api<[{ id: string }]>("GET", "/engines");
  await millrace.api("PUT", `/engines/${only.id}/settings`, { max_jobs: 1 });
  const first = await addJob(millrace, pipeline, "First");
  await runJob(millrace, first);
  const far = await addJob(millrace, pipeline, "Far", { labels: ["west"] });
  const waiting = [far, await addJob(millrace, pipeline, "Patient"), await addJob(millrace, pipeline, "Urgent", { priority: 9 })];
  for (const id of waiting) await millrace.api("POST", `/jobs/${id}/start`);

  await page.goto(`/jobs/${far}`);
  await expect(jobStatus(page)).toHaveText("Waiting");
  await page.getByRole("link", { name: "See the queue" }).click();
  await expect(rowsOf(page, "Queue")).toHaveText([/^1Urgent19.*limit/, /^2Far10.*west/, /^3Patient10.*limit/]);
  await review(page, "jobs-queue");

  await millrace.api("POST", `/jobs/${first}/stop`);
  await expect(rowsOf(page, "Queue")).toHaveText([/^1Far/, /^2Patient/]);

  // The page may not call an engine that is newer than itself, and so loads again once the job is there.
  await page.getByRole("link", { name: "Far" }).click();
  await openTab(page, "Snapshots");
  await Promise.all([page.waitForEvent("load", { timeout: 60_000 }), millrace.addEngine("Western", { labels: ["west"] })]);
  await expect(page.getByText("On Western")).toBeVisible();
  await expect(button(page, "Capture Snapshot")).toBeEnabled();
  await expect(page.getByRole("heading", { name: "No snapshots" })).toBeVisible();
  await page.getByRole("link", { name: "Queue", exact: true }).click();
  await expect(page.getByRole("heading", { name: "Nothing is waiting" })).toBeVisible();
});
