// Creating, running and watching jobs.

import { mkdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, type Millrace, refusedWith, test } from "../support";
import { button, chooseFromMenu, confirm, jobStatus, jobTotals, row } from "../support/pages";
import { numbers } from "../support/pipelines";

async function createJob(millrace: Millrace, document: { name: string }, labels: string[] = []): Promise<string> {
  const pipeline = await millrace.publishPipeline(document);
  return (await millrace.api<{ id: string }>("POST", "/jobs", { name: document.name, pipeline, labels })).id;
}

test("a job runs with its own parameters, and shows its counts and error records", async ({ page, millrace }) => {
  await millrace.publishPipeline(numbers("Counting", 1200));
  await page.goto("/jobs");
  await button(page, "New job").first().click();
  await expect(page.getByLabel("Name")).toHaveValue("Counting");
  await page.getByLabel("EVERY").fill("4");
  await confirm(page, "Create and start");

  await expect(jobTotals(page)).toHaveText(["1,200", "900", "300"]);
  await expect(jobStatus(page)).toHaveText("Inactive");
  await expect(row(page, "Bin").getByRole("cell")).toContainText(["Bin", "1,200", "900", "300"]);
  await expect(page.getByRole("group", { name: "Pipeline" })).toContainText("900");
  await page.getByRole("img", { name: "Throughput chart" }).hover();
  await expect(page.getByRole("listitem").filter({ hasText: "Input" })).toHaveText(/Input[1-9].*\/s/);

  const request = page.waitForRequest(/\/errors$/);
  await page.getByRole("tab", { name: "Error records" }).click();
  expect(new URL((await request).url()).origin).toBe(millrace.engineUrl);
  await page.locator(".error-record summary").first().click();
  await expect(page.locator(".error-record pre").first()).toContainText('"id": 1196');

  await page.getByRole("tab", { name: "Error records" }).press("ArrowRight");
  await expect(row(page, "#1")).toContainText("Finished");
  await page.keyboard.press("ArrowRight");
  await expect(page.getByRole("tabpanel")).toContainText("EVERY4");
});

test("the chart's legend falls to zero when a running job has nothing more to read", async ({ page, millrace }) => {
  const directory = join(millrace.folder, "in");
  await mkdir(directory);
  await writeFile(join(directory, "rows.csv"), `id\n${"1\n".repeat(200)}`);
  const stages = [
    { id: "read", type: "directory", settings: { directory } },
    { id: "bin", type: "trash", inputs: ["read"] },
  ];
  const document = { format: 1, name: "Burst", settings: { rate_limit: 100 }, stages };
  await page.goto(`/jobs/${await createJob(millrace, document)}`);
  await button(page, "Start").click();
  await expect(jobTotals(page)).toHaveText(["200", "200", "0"]);
  await expect(page.locator(".legend strong")).toHaveText(["0/s", "0/s", "0/s"]);
});

test("a job is started, stopped and deleted from the list", async ({ page, millrace }) => {
  await createJob(millrace, numbers("Endless"));
  await page.goto("/jobs");
  const job = row(page, "Endless");
  await button(job, "Start").click();
  await expect(job).toContainText("Running");
  await expect(job.getByRole("cell").nth(4)).toHaveText(/^[1-9]/);
  await expect(button(job, "Delete Endless")).toBeDisabled();

  await button(job, "Stop").click();
  await expect(job).toContainText("Inactive");
  await button(job, "Delete Endless").click();
  await confirm(page, "Delete");
  await expect(page.getByRole("heading", { name: "No jobs yet" })).toBeVisible();
});

test("a job waits for an engine with its label, and its page can then call that engine", async ({ page, millrace }) => {
  await page.goto(`/jobs/${await createJob(millrace, numbers("Far away"), ["west"])}`);
  await button(page, "Start").click();
  await expect(jobStatus(page)).toHaveText("Waiting");
  await expect(page.getByRole("status").filter({ hasText: "west" })).toBeVisible();

  await Promise.all([page.waitForEvent("load"), millrace.addEngine("Western", { labels: ["west"] })]);
  await expect(jobStatus(page)).toHaveText("Running");
  await expect(page.getByText("On Western")).toBeVisible();
  await page.getByRole("tab", { name: "Error records" }).click();
  await expect(page.locator(".error-record").first()).toBeVisible();
});

test("a failed job says why, and is reset and deleted from its page", async ({ page, millrace, allowErrors }) => {
  // The page may hear of the deletion, and ask for the job, before it leaves.
  allowErrors(refusedWith(404));
  const stages = [
    { id: "files", type: "directory", settings: { directory: join(millrace.folder, "missing") } },
    { id: "bin", type: "trash", inputs: ["files"] },
  ];
  const document = { format: 1, name: "Doomed", stages };
  await page.goto(`/jobs/${await createJob(millrace, document)}`);
  await button(page, "Start").click();
  await expect(jobStatus(page)).toHaveText("Failed");
  await expect(page.getByRole("alert")).toContainText("missing");

  await chooseFromMenu(page, "More actions", "Reset origin");
  await confirm(page, "Reset origin");
  await expect(page.getByRole("log")).toContainText("starts from the beginning");

  await chooseFromMenu(page, "More actions", "Delete job");
  await confirm(page, "Delete");
  await expect(page.getByRole("heading", { name: "No jobs yet" })).toBeVisible();
});

test("there is no job to create until something is published", async ({ page, millrace }) => {
  await millrace.importPipeline(numbers("Only a draft"));
  await page.goto("/jobs");
  await button(page, "New job").first().click();
  await expect(page.getByRole("dialog")).toContainText("Nothing is published yet");
});

test("a job that is retrying says why, and carries on once the cause is gone", async ({ page, millrace }) => {
  const obstacle = join(millrace.folder, "tea");
  await writeFile(obstacle, "");
  const directory = `${millrace.folder}/\${record:value('/item')}`;
  const stages = [
    { id: "read", type: "dev_raw_data", settings: { data: '{"item": "tea"}' } },
    { id: "write", type: "local_fs", inputs: ["read"], settings: { directory } },
  ];
  const document = { format: 1, name: "Stubborn", settings: { retry_attempts: -1, retry_delay_seconds: 1 }, stages };
  await page.goto(`/jobs/${await createJob(millrace, document)}`);
  await button(page, "Start").click();
  await expect(jobStatus(page)).toHaveText("Retrying");
  await expect(page.getByText(/Retrying, attempt [2-9].*cannot be written/)).toBeVisible();

  await rm(obstacle);
  await expect(jobTotals(page)).toHaveText(["1", "1", "0"]);
  await expect(jobStatus(page)).toHaveText("Inactive");
  await expect(page.getByText("Retrying")).toBeHidden();
});
