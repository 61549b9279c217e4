// Each thing that can be done to one job, and what comes of it.

import { execFile } from "node:child_process";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { CONNECTION_LOST, expect, refusedWith, test } from "../support";
import { act, addJob, createJob, type Job, jobOf, openTab, publishNext, rowsOf, runJob, toasts, untilJob } from "../support/jobs";
import { button, chooseFromMenu, confirm, jobStatus, jobTotals, row } from "../support/pages";
import { numbers } from "../support/pipelines";
import { review } from "../support/review";
import { MARKUP, orders, writeOrders } from "../support/test-runs";

/** A lease has to run out first. */
const AFTER_LEASE = { timeout: 60_000 };

test("a job is upgraded, rolled back, stopped with its schedule, and moved in its origin", async ({
  page,
  millrace,
  allowErrors,
}) => {
  allowErrors(refusedWith(400));
  const dialog = page.getByRole("dialog");
  const first = orders(millrace, MARKUP);
  await writeOrders(millrace, 1, 100);
  const pipeline = await millrace.publishPipeline({ ...first, parameters: { ...first.parameters, OLD: "a" } });
  const id = await addJob(millrace, pipeline, "Nightly", { parameters: { EVERY: "5", OLD: "b" } });
  await page.goto(`/jobs/${id}`);
  await button(page, "Start").click();
  await expect(jobTotals(page)).toHaveText(["100", "80", "20"]);
  await expect(button(page, "Upgrade")).toBeHidden();

  await test.step("upgrade and roll back", async () => {
    const stages = first.stages.map((stage) => (stage.id === "bin" ? { ...stage, name: "New bin" } : stage));
    await publishNext(millrace, pipeline, { ...first, stages }, MARKUP);
    await button(page, "Upgrade").click();
    await expect(dialog).toContainText("this version lacks: OLD.");
    await review(page, "jobs-upgrade");
    await confirm(page, "Upgrade to v2");
    await untilJob(millrace, id, { version: { name: "2" }, run_count: 2, status: "ACTIVE" });
    await writeOrders(millrace, 101, 120);
    await expect(jobTotals(page)).toHaveText(["20", "16", "4"]);
    await expect(row(page, "New bin")).toBeVisible();

    await chooseFromMenu(page, "More actions", "Change version");
    await dialog.getByLabel("Version").selectOption({ label: "v1 · First version" });
    await confirm(page, "Roll back to v1");
    await expect(page.getByText("v2 is available")).toBeVisible();
    await openTab(page, "History");
    await expect(rowsOf(page, "Runs")).toContainText([/#3v1In progress/, /#2v2Stopped/, /#1v1Stopped/]);
    await review(page, "jobs-history");
  });

  await test.step("stop, and pause the schedule", async () => {
    const timing = { cron: "0 0 29 2 *", dialect: "standard", time_zone: "UTC" };
    const schedule = { name: "Leap days", action: "start_job", target: id, timing };
    const made = await millrace.api<{ id: string }>("POST", "/schedules", schedule);
    await button(page, "Stop").click();
    await dialog.getByLabel("Pause “Leap days”").check();
    await review(page, "jobs-stop");
    await confirm(page, "Stop and pause");
    await expect(jobStatus(page)).toHaveText("Inactive");
    expect(await millrace.api("GET", `/schedules/${made.id}`)).toMatchObject({ status: "paused" });
  });

  const offset = page.getByRole("region", { name: "Offset of instance 1" });
  const runsThrough = async (input: number) => {
    await button(page, "Start").click();
    await expect(button(offset, "Upload")).toBeDisabled();
    await untilJob(millrace, id, { status: "ACTIVE", records: { input } });
    await button(page, "Stop").click();
    await confirm(page, "Stop");
    await expect(jobStatus(page)).toHaveText("Inactive");
    expect((await jobOf(millrace, id)).records.input).toBe(input);
  };
  const saved = join(millrace.folder, "offset.json");

  await test.step("download the offset, and reset the origin", async () => {
    await openTab(page, "Offsets");
    await expect(offset).toContainText("101.csv");
    await review(page, "jobs-offsets");
    const [download] = await Promise.all([page.waitForEvent("download"), button(offset, "Download").click()]);
    await download.saveAs(saved);
    const stored = await millrace.api("GET", `/jobs/${id}/offsets`);
    expect(stored).toEqual([{ instance: 1, offset: JSON.parse(await readFile(saved, "utf8")) as unknown }]);

    await act(page, "Reset origin");
    await expect(offset).toContainText("it reads from the beginning");
    await writeOrders(millrace, 121, 125);
    await runsThrough(125);
  });

  await test.step("upload it again from the file", async () => {
    await button(offset, "Upload").click();
    await dialog.getByLabel("Drop a file here").setInputFiles(saved);
    await expect(dialog.getByLabel("Or paste")).toHaveValue(/101\.csv/);
    await confirm(page, "Upload");
    await expect(dialog).toBeHidden();
    await runsThrough(5);
  });

  await test.step("paste one of StreamSets", async () => {
    await button(offset, "Upload").click();
    await dialog.getByLabel("Or paste").fill("{ no");
    await confirm(page, "Upload");
    await expect(dialog.getByRole("alert")).toContainText("This is not JSON");
    await dialog.getByLabel("Or paste").fill('{"version": 9}');
    await confirm(page, "Upload");
    await expect(dialog.getByRole("alert")).not.toContainText("This is not JSON");
    await review(page, "jobs-upload-offset");
    const offsets = {
      "$com.streamsets.pipeline.stage.origin.spooldir.SpoolDirSource.offset.version$": "1",
      "000001.csv": '{"POS":"-1"}',
    };
    await dialog.getByLabel("Or paste").fill(JSON.stringify({ version: 2, offsets }));
    await confirm(page, "Upload");
    await expect(dialog).toBeHidden();
    await runsThrough(25);
  });

  await test.step("upgrade from the command line", async () => {
    const { token } = await millrace.api<{ token: string }>("POST", "/tokens", { name: "Script", kind: "api" });
    const env = { MILLRACE_URL: millrace.url, MILLRACE_TOKEN: token };
    const upgrade = (...options: string[]) =>
      promisify(execFile)(process.env.MILLRACE ?? "", ["job", "upgrade", id, ...options], { env });
    await expect(upgrade("--version", "7")).rejects.toThrow("it has 2, 1");
    await upgrade();
    await expect(page.getByText("v2 is available")).toBeHidden();
  });
});

test("a job that hangs is forced to stop, and one that failed is acknowledged and deleted", async ({
  page,
  millrace,
  allowErrors,
}) => {
  // The page may hear of the deletion, and ask for the job, before it leaves.
  allowErrors(refusedWith(404));
  const source = { id: "read", type: "dev_raw_data", settings: { data: "{}" } };
  const hang = { id: "hang", type: "dev_fault", inputs: ["read"], settings: { fault: "hang", while_exists: millrace.folder } };
  const blocks = { format: 1, name: "Stuck", stages: [source, hang, { id: "bin", type: "trash", inputs: ["hang"] }] };
  const stuck = await createJob(millrace, blocks, { stop_seconds: 3600 });
  await runJob(millrace, stuck);
  await page.goto(`/jobs/${stuck}`);
  await button(page, "Stop").click();
  await expect(page.getByRole("dialog")).toContainText("more than 3,600 seconds, the stop is forced");
  await confirm(page, "Stop");
  await expect(jobStatus(page)).toHaveText("Stopping");
  await button(page, "Force stop").click();
  await confirm(page, "Force stop");
  await untilJob(millrace, stuck, { status: "INACTIVE", records: { output: 0 } });
  await expect(jobStatus(page)).toHaveText("Inactive");

  const stages = [
    { id: "files", type: "directory", settings: { directory: join(millrace.folder, "missing") } },
    { id: "bin", type: "trash", inputs: ["files"] },
  ];
  const document = { format: 1, name: "Doomed", stages };
  const doomed = await createJob(millrace, document);
  await page.goto(`/jobs/${doomed}`);
  await button(page, "Start").click();
  await expect(jobStatus(page)).toHaveText("Failed");
  await expect(page.getByRole("alert")).toContainText("missing");
  await expect(page.getByRole("status", { name: "Counts" })).toHaveText("Last run");
  await expect(page.getByText("Slowest")).toBeHidden();
  await review(page, "jobs-failed");
  await button(page.getByRole("alert"), "Acknowledge").click();
  await confirm(page, "Acknowledge");
  await expect(jobStatus(page)).toHaveText("Inactive");
  expect((await jobOf(millrace, doomed)).problem).toBeNull();

  await chooseFromMenu(page, "More actions", "Delete");
  await confirm(page, "Delete");
  await expect(rowsOf(page, "Jobs")).toContainText(["Stuck"]);
  await expect(jobOf(millrace, doomed)).rejects.toThrow("404");
});

test("a job is balanced, synchronized and fails over; one that cannot is left with an error", async ({
  page,
  millrace,
  allowErrors,
}) => {
  allowErrors(CONNECTION_LOST);
  const pipeline = await millrace.publishPipeline(numbers("Numbers"));
  const east = await millrace.addEngine("East", { labels: ["east", "pool"] });
  const rooted = await addJob(millrace, pipeline, "Rooted", { labels: ["east"], stop_seconds: 1 });
  const roaming = await addJob(millrace, pipeline, "Roaming", { labels: ["pool"], failover: "never_twice" });
  await runJob(millrace, rooted);
  await runJob(millrace, roaming);
  const west = await millrace.addEngine("West");
  const label = (labels: string[]) => millrace.api("PUT", `/engines/${west.id}/settings`, { labels });
  const isOn = async (engine: string) => {
    await expect(rowsOf(page, "Instances")).toContainText([new RegExp(`Running.*${engine}`)], AFTER_LEASE);
    await untilJob(millrace, roaming, { engines: [{ name: engine }], problem: null, run_count: 1 });
  };
  await page.goto(`/jobs/${roaming}?tab=instances`);
  await act(page, "Balance");
  await expect(toasts(page)).toContainText("stays where it is");

  await label(["pool"]);
  await act(page, "Balance");
  await expect(toasts(page)).toContainText("1 instance on the way");
  await isOn("West");

  await label([]);
  await act(page, "Synchronize");
  await isOn("East");

  await label(["pool"]);
  await east.stop("SIGKILL");
  await isOn("West");
  await openTab(page, "History");
  await button(page, "View Summary").click();
  await expect(page.getByRole("table", { name: "Events" })).toContainText("Taken from “East”");

  await page.goto("/jobs?attention=true");
  await expect(rowsOf(page, "Jobs")).toContainText([/Rooted.*For \d+ (s|min): .*East.*Out of touch/s]);
  await button(row(page, "Rooted"), "Stop").click();
  await confirm(page, "Stop");
  await expect(row(page, "Rooted")).toContainText("Inactive error", AFTER_LEASE);
  await page.getByRole("link", { name: "Rooted" }).click();
  await expect(page.getByText("INACTIVE_ERROR")).toBeVisible();
  await expect(page.getByRole("alert")).toContainText("East");
  await expect(button(page, "Start")).toBeHidden();
  await review(page, "jobs-inactive-error");
  await button(page, "Acknowledge").click();
  await confirm(page, "Acknowledge");
  await expect(button(page, "Start")).toBeVisible();
  expect(await jobOf(millrace, rooted)).toMatchObject({ status: "INACTIVE", problem: null });
});

test("an attached job leads to its template until it is detached", async ({ page, millrace }) => {
  const pipeline = await millrace.publishPipeline(numbers("Numbers"));
  await addJob(millrace, pipeline, "Free");
  const template = await millrace.api<{ id: string }>("POST", "/templates", { name: "Mould", pipeline });
  await millrace.api("POST", `/templates/${template.id}/instances`, { start: false });
  await page.goto("/jobs");
  await page.getByLabel("Filter by template").selectOption("Mould");
  await expect(rowsOf(page, "Jobs")).toContainText(["Mould"]);
  await expect(rowsOf(page, "Jobs")).toHaveCount(1);
  await page.getByRole("link", { name: "Mould" }).click();
  await openTab(page, "Settings");
  await expect(page.getByRole("link", { name: "Open the template" })).toHaveAttribute("href", `/templates/${template.id}`);
  await expect(button(page, "Edit")).toBeHidden();

  await chooseFromMenu(page, "More actions", "Detach from template");
  await confirm(page, "Detach");
  await expect(button(page, "Edit")).toBeEnabled();
  const { items } = await millrace.api<{ items: Job[] }>("GET", "/jobs");
  expect(items.map((job) => job.template)).toEqual([null, null]);
  await chooseFromMenu(page, "More actions", "Create template");
  await expect(page.getByRole("dialog").getByLabel("Name")).toHaveValue(/Mould/);
});
