// Job templates: making many jobs from one, and keeping them alike.

import { expect, type Millrace, refusedWith, test } from "../support";
import { createJob, type Job, jobOf, publishNext, rowsOf, toasts, untilJob } from "../support/jobs";
import { button, chooseFromMenu, confirm, row } from "../support/pages";
import { numbers } from "../support/pipelines";
import { review } from "../support/review";

/** As `numbers`, but counting from 1, so that a large EVERY sends nothing to error. */
function regional(name: string, records = 0) {
  const document = numbers(name, records);
  const [origin, bin] = document.stages;
  const stages = [origin, { ...bin, preconditions: ["${(record:value('/id') + 1) % EVERY != 0}"] }];
  return { ...document, stages, parameters: { EVERY: "10", REGION: "east", TIER: "gold", API_TOKEN: "" } };
}

const jobsByName = async (millrace: Millrace): Promise<Job[]> =>
  (await millrace.api<{ items: Job[] }>("GET", "/jobs?sort=name&descending=false")).items;

test("instances are started from a grid and from CSV, and follow the template", async ({ page, millrace, allowErrors }) => {
  test.slow();
  allowErrors(refusedWith(400));
  const pipeline = await millrace.publishPipeline(regional("Counting"));
  const dialog = page.getByRole("dialog");
  await page.goto("/templates");
  await expect(page.getByRole("heading", { name: "No templates yet" })).toBeVisible();
  await button(page, "New template").first().click();
  await dialog.getByLabel("Name", { exact: true }).fill("Load");
  await dialog.getByLabel("TIER", { exact: true }).fill("silver");
  await dialog.getByLabel("API_TOKEN", { exact: true }).fill("t0p-s3cret");
  await dialog.getByLabel("TIER is static").check();
  await dialog.getByLabel("Tags").fill("finance");
  await review(page, "template-form");
  await confirm(page, "Create");
  const parameters = page.getByRole("region", { name: "Parameters" });
  await expect(parameters).toContainText("TIERsilverStaticAPI_TOKENA stored secretDynamic");

  await button(page, "Create instances").click();
  await dialog.getByLabel("REGION, row 1").fill("<b>north</b>");
  await button(dialog, "Paste CSV or JSON").click();
  await dialog.getByLabel("CSV or JSON").fill("REGION,TIER\nwest,tin");
  await confirm(page, "Add the rows");
  await expect(dialog.getByRole("alert")).toContainText("TIER is static");
  await dialog.getByLabel("CSV or JSON").fill("REGION,EVERY\nunwanted,2\nwest,5\n ,7");
  await confirm(page, "Add the rows");
  await button(dialog, "Remove row 2").click();
  await dialog.getByLabel("End each name with").selectOption("The value of REGION");
  await confirm(page, "Create and start 3 instances");
  await expect(dialog.getByRole("alert")).toContainText("Row 3: The value of REGION is blank");
  await expect(dialog.getByLabel("REGION, row 3")).toBeFocused();
  expect(await jobsByName(millrace)).toEqual([]);
  await review(page, "template-instances");
  await dialog.getByLabel("REGION, row 3").fill("south");
  await page.keyboard.press("Enter");
  await expect(rowsOf(page, "Instances")).toContainText([/south.*Running/, /west.*Running/, /<b>north<\/b>.*Running/], { timeout: 60_000 });
  const [north, south, west] = (await jobsByName(millrace)) as [Job, Job, Job];
  expect(west).toMatchObject({ name: "Load - west", tags: ["finance"], parameters: { EVERY: "5", TIER: "silver" } });

  await button(page, "Detach Load - south").click();
  await confirm(page, "Detach");
  await expect(row(page, "Load - south")).toContainText("Detached");
  await publishNext(millrace, pipeline, { ...regional("Counting"), description: "Better" }, "Second");
  await button(page, "Upgrade to v2").click();
  await expect(dialog).toContainText("2 attached instances will follow this edit");
  await dialog.getByLabel("EVERY", { exact: true }).fill("3");
  await dialog.getByLabel("EVERY is static").check();
  await confirm(page, "Save");
  await expect(parameters).toContainText("EVERY3Static");
  const restarted = { status: "ACTIVE", run_count: 2, version: { name: "2" } };
  await untilJob(millrace, west.id, { ...restarted, parameters: { EVERY: "3", REGION: "west" } });
  await untilJob(millrace, north.id, restarted);
  expect(await jobOf(millrace, south.id)).toMatchObject({ run_count: 1, template: null, parameters: { EVERY: "7" } });
  await millrace.api("POST", `/jobs/${south.id}/stop`);
  await expect(row(page, "Load - south")).toContainText(/Detached.*Stopped/, { timeout: 60_000 });
  await review(page, "template");

  await button(page, "Runs of Load - west").click();
  await expect(rowsOf(dialog, "Runs")).toContainText([/#2v2In progress/, /#1v1Stopped/]);
  await review(page, "template-runs");
  await confirm(page, "Done");
  await page.getByRole("link", { name: "2 attached jobs" }).click();
  await expect(rowsOf(page, "Jobs")).toHaveCount(2);
});

test("a template is made from a job, remembers deleted instances, and is archived and deleted", async ({ page, millrace, allowErrors }) => {
  // The page may be asking for the template while it is deleted.
  allowErrors(refusedWith(409), refusedWith(404));
  const job = await createJob(millrace, regional("Short", 100), { parameters: { REGION: "west" }, priority: 4 });
  const dialog = page.getByRole("dialog");
  await page.goto(`/jobs/${job}`);
  await chooseFromMenu(page, "More actions", "Create template");
  await expect(dialog.getByLabel("REGION", { exact: true })).toHaveValue("west");
  await confirm(page, "Create");
  await expect(page.getByRole("region", { name: "Settings" })).toContainText("Priority4");
  await expect(page.getByRole("heading", { name: "No instances yet" })).toBeVisible();

  await button(page, "Create instances").click();
  await button(dialog, "Add a row").click();
  await dialog.getByLabel("EVERY, row 1").fill("1000");
  await dialog.getByLabel("Delete each when it finishes").check();
  await confirm(page, "Create and start 2 instances");
  await expect(row(page, "Short - 1")).toContainText(/Deleted.*Finished.*100/, { timeout: 60_000 });
  await expect(row(page, "Short - 2")).toContainText("Its error records would have gone with it.", { timeout: 60_000 });
  await button(page, "Runs of Short - 1").click();
  await expect(rowsOf(dialog, "Runs")).toContainText(["Finished"]);
  await confirm(page, "Done");

  await button(page, "Create instances").click();
  await dialog.getByLabel("Start them now").uncheck();
  await dialog.getByLabel("Attach them").uncheck();
  await confirm(page, "Create 1 instance");
  await expect(toasts(page)).toContainText("Created 1 instance, detached.");
  const jobs = await jobsByName(millrace);
  expect(jobs).toMatchObject([{ name: "Short" }, { name: "Short - 2" }, { name: "Short - 3", template: null, run_count: 0 }]);

  await chooseFromMenu(page, "More actions", "Archive");
  await expect(button(page, "Create instances")).toBeHidden();
  await page.getByRole("main").getByRole("link", { name: "Job Templates" }).click();
  await expect(row(page, "Short")).toContainText("Archived");
  await review(page, "templates");
  await page.getByLabel("Filter by state").selectOption("In use");
  await button(page, "Show all").click();
  await page.locator(".row-link").click();
  await button(page, "Restore").click();
  await expect(button(page, "Create instances")).toBeVisible();

  await chooseFromMenu(page, "More actions", "Delete template");
  await confirm(page, "Delete");
  await expect(dialog.getByRole("alert")).toContainText("An instance is attached");
  await millrace.api("DELETE", `/jobs/${jobs[1]?.id ?? ""}`);
  await confirm(page, "Delete");
  await expect(page.getByRole("heading", { name: "No templates yet" })).toBeVisible();
});
