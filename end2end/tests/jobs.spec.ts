// Creating, editing and watching a job.

import { rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, refusedWith, test } from "../support";
import { createJob, jobOf, openTab, rowsOf, toasts, untilJob } from "../support/jobs";
import { button, chooseFromMenu, confirm, jobStatus, jobTotals, row } from "../support/pages";
import { numbers } from "../support/pipelines";
import { review } from "../support/review";
import { captureSnapshot, MARKUP, watched } from "../support/test-runs";

const idOf = (url: string) => new URL(url).pathname.split("/")[2] ?? "";

test("a job is created with all its settings, runs, and is duplicated", async ({ page, millrace, allowErrors }) => {
  allowErrors(refusedWith(400));
  const dialog = page.getByRole("dialog");
  const pipeline = await millrace.importPipeline(numbers("Counting", 400));
  await page.goto("/jobs");
  await button(page, "New job").first().click();
  await expect(dialog).toContainText("Nothing is published yet");
  await page.keyboard.press("Escape");

  await millrace.api("POST", `/pipelines/${pipeline}/versions`, { message: "First" });
  await button(page, "New job").first().click();
  await expect(page.getByLabel("Name")).toHaveValue("Counting");
  await page.getByLabel("EVERY").fill("4");
  await page.getByLabel("Description").fill(MARKUP);
  await page.getByLabel("Engine labels").fill("nowhere");
  await expect(dialog).toContainText("the job would wait for one");
  await page.getByLabel("Engine labels").fill("");
  await page.getByLabel("Instances").fill("3");
  await expect(dialog).toContainText("2 instances would wait for an engine");
  await page.getByLabel("Instances").fill("1");
  await page.getByLabel("Priority").fill("-5");
  await page.getByLabel("Stop deadline").fill("45");
  await page.getByLabel("Move, and stay up").check();
  await expect(dialog).toContainText("None is spare to fail over to");
  await page.getByLabel("Tags").fill("finance/daily, urgent");
  await page.getByLabel("Name").fill(" ");
  await page.getByLabel("Failures on one engine").fill("2");
  await page.getByLabel("Failovers in one run").fill("7");
  await confirm(page, "Create and start");
  await expect(page.getByLabel("Name")).toHaveAttribute("aria-invalid", "true");
  await expect(page.getByLabel("Name")).toBeInViewport();
  await page.getByLabel("Name").fill("Counting");
  await expect(page.getByLabel("Name")).not.toHaveAttribute("aria-invalid");
  await review(page, "jobs-create");
  await confirm(page, "Create and start");

  await expect(jobTotals(page)).toHaveText(["400", "300", "100"]);
  await expect(jobStatus(page)).toHaveText("Inactive");
  const settings = {
    description: MARKUP,
    tags: ["finance/daily", "urgent"],
    priority: -5,
    stop_seconds: 45,
    failover: "stay_up",
    max_failures_per_engine: 2,
    max_failovers: 7,
    parameters: { EVERY: "4" },
  };
  expect(await jobOf(millrace, idOf(page.url()))).toMatchObject(settings);

  await openTab(page, "Settings");
  await page.reload();
  await expect(page.getByRole("tabpanel")).toContainText(`Description${MARKUP}`);
  await expect(page.getByRole("tabpanel")).toContainText("EVERY4");
  await review(page, "jobs-settings");

  await chooseFromMenu(page, "More actions", "Duplicate");
  await expect(page.getByLabel("EVERY")).toHaveValue("4");
  await confirm(page, "Create");
  await expect(page.getByRole("heading", { name: "Copy of Counting" })).toBeVisible();
  expect(await jobOf(millrace, idOf(page.url()))).toMatchObject({ ...settings, run_count: 0 });

  await page.goto("/organization");
  await page.getByLabel("Runs kept of each job").fill("20");
  await page.getByLabel("Days that a run is kept").fill("30");
  await button(page, "Save").click();
  await expect(toasts(page)).toContainText("saved");
  expect(await millrace.api("GET", "/organization/settings")).toMatchObject({ runs_kept: 20, run_days_kept: 30 });
});

test("a running job is edited to have two instances, each with its alerts and snapshots", async ({ page, millrace }) => {
  const dialog = page.getByRole("dialog");
  await millrace.addEngine("East", { labels: ["pair"] });
  await millrace.addEngine("West", { labels: ["pair"] });
  const id = await createJob(millrace, watched(numbers("Watched")));
  await page.goto(`/jobs/${id}?tab=settings`);
  await button(page, "Start").click();
  await expect(jobStatus(page)).toHaveText("Running");

  await button(page, "Edit").click();
  await page.getByLabel("Name").fill("Renamed");
  await confirm(page, "Save");
  await expect(page.getByRole("heading", { name: "Renamed", exact: true })).toBeVisible();
  expect(await jobOf(millrace, id)).toMatchObject({ name: "Renamed", status: "ACTIVE", run_count: 1 });

  await button(page, "Edit").click();
  await page.getByLabel("Engine labels").fill("pair");
  await page.getByLabel("Instances").fill("2");
  await expect(dialog).toContainText(/Engines that match now: (East, West|West, East)\./);
  await expect(dialog).toContainText("Saving this stops it, and starts it again");
  await review(page, "jobs-edit");
  await confirm(page, "Save and restart");
  await untilJob(millrace, id, { run_count: 2, status: "ACTIVE" });
  await openTab(page, "Instances");
  await expect(rowsOf(page, "Instances")).toContainText([/#1Running.*(East|West)/, /#2Running.*(East|West)/]);
  await expect(row(page, "#2").getByRole("cell").nth(5)).toHaveText(/^[1-9]/);
  await review(page, "jobs-instances");

  // Only the second instance reads from the beginning, and so is sure to see a 7.
  const engine = page.getByRole("tabpanel").getByLabel("Engine");
  const second = { index: 1 };
  await page.getByRole("tab", { name: /Alerts [12] raised/ }).click();
  await expect(engine.getByRole("option").nth(1)).toHaveText(/\(instance 2\): 1 raised/);
  await engine.selectOption(second);
  await expect(page.getByRole("article", { name: "Sevens" }).getByRole("alert")).toContainText(`Saw 7 ${MARKUP}`);

  await openTab(page, "Snapshots");
  await engine.selectOption(second);
  await button(page, "Capture Snapshot").click();
  await captureSnapshot(page, MARKUP, 30);
  await expect(button(row(page, MARKUP), "View")).toBeEnabled();
  await page.reload();
  await expect(page.getByRole("heading", { name: "No snapshots" })).toBeVisible();
  await engine.selectOption(second);
  await button(row(page, MARKUP), "View").click();
  await expect(dialog.locator(".record-card")).toHaveCount(20);
  await button(dialog, "Show more records").click();
  await expect(dialog.locator(".record-card")).toHaveCount(30);
  await dialog.getByLabel("Stage").selectOption("Bin");
  await expect(dialog.getByRole("heading", { level: 3 })).toHaveText(["Input 30 records", "Errors 3 records"]);
  await expect(dialog.getByRole("heading", { name: "Errors 3 records" })).toBeInViewport();
  await review(page, "jobs-snapshot");
  await confirm(page, "Done");

  await page.goto("/jobs");
  await expect(row(page, "Renamed")).toContainText("2 of 2 running");
  await button(row(page, "Renamed"), "Stop").click();
  await confirm(page, "Stop");
  await untilJob(millrace, id, { status: "INACTIVE" });

  await page.goto(`/jobs/${id}?tab=history`);
  await button(row(page, "#2"), "View Summary").click();
  const { instances } = await millrace.api<{ instances: { counts: { records: { input: number } } }[] }>(
    "GET",
    `/jobs/${id}/metrics`,
  );
  const input = instances[1]?.counts.records.input.toLocaleString("en") ?? "";
  await expect(rowsOf(dialog, "Instances").nth(1).getByRole("cell").nth(1)).toHaveText(input);
  await dialog.getByLabel("Stages of").selectOption("Instance 2");
  await expect(rowsOf(dialog, "Stages").nth(1).getByRole("cell").nth(1)).toHaveText(input);
  await expect(dialog.getByRole("table", { name: "Events" })).toContainText("West");
  await expect(dialog.getByRole("region", { name: /^Offset of instance/ })).toHaveCount(2);
  await review(page, "jobs-run-summary");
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
  const id = await createJob(millrace, document);
  // Every engine here is of one version, so the hub's warning of another is put into its answer.
  const warning = "The engine “local” is of version 0.0.1.";
  await page.route(`**/api/v1/jobs/${id}`, async (route) =>
    route.fulfill({ json: { ...(await jobOf(millrace, id)), warnings: [warning] } }),
  );
  await page.goto(`/jobs/${id}?tab=no-such-tab`);
  await expect(page.getByText(warning)).toBeVisible();
  await button(page, "Start").click();
  await expect(jobStatus(page)).toHaveText("Retrying");
  await expect(page.getByRole("alert")).toContainText(/cannot be written.* For \d+ s\./);

  await rm(obstacle);
  await expect(jobTotals(page)).toHaveText(["1", "1", "0"]);
  await expect(jobStatus(page)).toHaveText("Inactive");
  await expect(page.getByRole("alert")).toBeHidden();
  await page.unrouteAll({ behavior: "wait" });
});
