// Creating, running and watching jobs.

import { execFile } from "node:child_process";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, type Millrace, refusedWith, test } from "../support";
import { button, chooseFromMenu, confirm, jobStatus, jobTotals, row } from "../support/pages";
import { numbers } from "../support/pipelines";
import { review } from "../support/review";
import { captureSnapshot, MARKUP, orders, watched, writeOrders } from "../support/test-runs";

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
  await expect(page.getByRole("group", { name: "Pipeline", exact: true })).toContainText("900");
  await page.getByRole("img", { name: "Throughput chart" }).hover();
  await expect(page.getByRole("listitem").filter({ hasText: "Input" })).toHaveText(/Input[1-9].*\/s/);

  const request = page.waitForRequest(/\/errors$/);
  await page.getByRole("tab", { name: "Error records" }).click();
  expect(new URL((await request).url()).origin).toBe(millrace.engineUrl);
  await page.locator(".error-record summary").first().click();
  await expect(page.locator(".error-record pre").first()).toContainText('"id": 1196');

  await page.getByRole("tab", { name: "Runs" }).click();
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

test("a running job is upgraded without losing its place, and moved back", async ({ page, millrace }) => {
  const first = orders(millrace, MARKUP);
  await writeOrders(millrace, 1, 100);
  const pipeline = await millrace.publishPipeline({ ...first, parameters: { ...first.parameters, OLD: "a" } });
  const parameters = { EVERY: "5", OLD: "b" };
  const job = await millrace.api<{ id: string }>("POST", "/jobs", { name: "Nightly", pipeline, parameters });
  await millrace.api("POST", `/jobs/${job.id}/start`);
  await page.goto("/jobs");
  const nightly = row(page, "Nightly");
  await expect(nightly.getByRole("cell").nth(4)).toHaveText("100");
  await expect(button(nightly, "Upgrade Nightly")).toBeHidden();

  const { revision } = await millrace.api<{ revision: number }>("GET", `/pipelines/${pipeline}`);
  const stages = first.stages.map((stage) => (stage.id === "bin" ? { ...stage, name: "New bin" } : stage));
  await millrace.api("PUT", `/pipelines/${pipeline}/draft`, { revision, document: { ...first, stages } });
  await millrace.api("POST", `/pipelines/${pipeline}/versions`, { message: MARKUP });
  await button(nightly, "Upgrade Nightly").click();
  await expect(page.getByRole("dialog")).toContainText("this version lacks: OLD.");
  await review(page, "jobs-upgrade");
  await confirm(page, "Upgrade Job");
  await expect(nightly).toContainText("v2");
  await expect(nightly.getByRole("cell").nth(4)).toHaveText("0");

  await writeOrders(millrace, 101, 120);
  await page.goto(`/jobs/${job.id}`);
  await expect(jobTotals(page)).toHaveText(["20", "16", "4"]);
  await expect(jobStatus(page)).toHaveText("Running");
  await expect(row(page, "New bin")).toBeVisible();

  await chooseFromMenu(page, "More actions", "Change version");
  await page.getByRole("dialog").getByLabel("Version").selectOption({ label: "v1 · First version" });
  await confirm(page, "Change Version");
  await expect(page.getByText("v2 is available")).toBeVisible();
  await expect(button(page, "Upgrade Job")).toBeVisible();
  await expect(row(page, "New bin")).toBeHidden();
  await page.getByRole("tab", { name: "Runs" }).click();
  const runs = page.getByRole("table", { name: "Runs" }).locator("tbody tr");
  await expect(runs).toContainText([/#3v1In progress/, /#2v2Stopped/, /#1v1Stopped/]);
  await review(page, "jobs-page");

  const { token } = await millrace.api<{ token: string }>("POST", "/tokens", { name: "Script", kind: "api" });
  const env = { MILLRACE_URL: millrace.url, MILLRACE_TOKEN: token };
  const upgrade = (...options: string[]) =>
    promisify(execFile)(process.env.MILLRACE ?? "", ["job", "upgrade", job.id, ...options], { env });
  await expect(upgrade("--version", "7")).rejects.toThrow("has no version 7; it has 2, 1");
  expect((await upgrade()).stdout).toContain("Nightly  v2");
  await expect(runs.first()).toContainText("#4v2In progress");
  expect((await upgrade("--version", "1")).stdout).toContain("Nightly  v1");
});

test("a job's page shows its alerts and its snapshots", async ({ page, millrace }) => {
  await page.goto(`/jobs/${await createJob(millrace, watched(numbers("Watched")))}`);
  await button(page, "Start").click();
  await page.getByRole("tab", { name: "Alerts 1 raised" }).click();
  await expect(page.getByRole("article", { name: "Sevens" }).getByRole("alert")).toContainText(`Saw 7 ${MARKUP}`);

  await page.getByRole("tab", { name: "Snapshots" }).click();
  await button(page, "Capture Snapshot").click();
  await captureSnapshot(page, MARKUP, 30);
  await expect(button(row(page, MARKUP), "View")).toBeEnabled();
  await page.reload();
  await page.getByRole("tab", { name: "Snapshots" }).click();
  await button(row(page, MARKUP), "View").click();
  const snapshot = page.getByRole("dialog", { name: MARKUP });
  await expect(snapshot.locator(".record-card")).toHaveCount(20);
  await button(snapshot, "Show more records").click();
  await expect(snapshot.locator(".record-card")).toHaveCount(30);
  await snapshot.getByLabel("Stage").selectOption("Bin");
  await expect(snapshot.getByRole("heading", { level: 3 })).toHaveText(["Input 30 records", "Errors 3 records"]);
  await review(page, "jobs-snapshot");
});
