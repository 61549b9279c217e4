// An engine's page: its labels and limits, draining, balancing and removal.

import { CONNECTION_LOST, expect, refusedWith, test } from "../support";
import { addJob, jobOf, openTab, rowsOf, toasts, untilJob } from "../support/jobs";
import { button, chooseFromMenu, confirm } from "../support/pages";
import { numbers } from "../support/pipelines";
import { review } from "../support/review";

test("an engine is found, limited, balanced, drained and removed", async ({ page, millrace, allowErrors }) => {
  allowErrors(CONNECTION_LOST, refusedWith(400), refusedWith(409));
  const east = await millrace.addEngine("East", { labels: ["east"] });
  const [local] = await millrace.api<[{ id: string; name: string }]>("GET", "/engines");
  const pipeline = await millrace.publishPipeline(numbers("Numbers"));
  const roaming = await addJob(millrace, pipeline, "Roaming", { labels: ["pool"], failover: "never_twice" });
  const rooted = await addJob(millrace, pipeline, "Rooted", { labels: ["east"] });
  const stored = () => millrace.api("GET", `/engines/${east.id}`);
  const status = page.getByRole("status", { name: "Engine status" });
  const fact = (name: string) => page.locator(".engine-summary > div").filter({ has: page.getByRole("term").getByText(name) });
  const dialog = page.getByRole("dialog");
  const jobs = rowsOf(page, "Jobs");

  await test.step("search", async () => {
    await page.goto("/engines");
    await expect(rowsOf(page, "Engines")).toHaveCount(2);
    await page.getByRole("searchbox").fill("EAST");
    await expect(rowsOf(page, "Engines")).toHaveText([/East.*Online.*Up for.*east.*\d%.*\d [KM]i?B/s]);
    await page.getByRole("link", { name: "East" }).click();
    await expect(status).toHaveText("Online");
    await expect(fact("CPU")).toContainText(/\d%Of \d+ cores?\./);
    await expect(fact("Libraries")).toContainText(/[1-9]\d+ installed/);
    await expect(page.getByRole("heading", { name: "Nothing runs here" })).toBeVisible();
  });

  await test.step("a label takes a job out of the queue, and a limit fills the engine", async () => {
    await millrace.api("POST", `/jobs/${roaming}/start`);
    await button(page, "Labels and limits").click();
    await dialog.getByLabel("Labels").fill("x".repeat(500));
    await dialog.getByLabel("Most jobs").fill("2");
    await confirm(page, "Save");
    await expect(dialog.getByLabel("Labels")).toHaveAttribute("aria-invalid", "true");
    await dialog.getByLabel("Labels").fill("pool, fast");
    await dialog.getByLabel("Most memory").fill("95");
    await review(page, "engine-settings");
    await confirm(page, "Save");
    await expect(fact("Labels").locator(".badge")).toHaveCount(3);
    expect(await stored()).toMatchObject({ settings: { max_jobs: 2, max_cpu_percent: null, max_memory_percent: 95 } });
    await untilJob(millrace, roaming, { problem: null, engines: [{ name: "East" }] });
    await millrace.api("POST", `/jobs/${rooted}/start`);
    await untilJob(millrace, rooted, { status: "ACTIVE", problem: null });
    await expect(status).toHaveText("OnlineFull");
    await expect(fact("Jobs")).toContainText("2 of 2");
    await expect(jobs).toHaveCount(2);
    await page.goto("/engines");
    await expect(rowsOf(page, "Engines").first()).toContainText(/East.*Full.*2 of 2/s);
    await review(page, "engines");
    await page.getByLabel("Status").selectOption("Full");
    await expect(rowsOf(page, "Engines")).toHaveCount(1);
    await page.getByRole("link", { name: "East" }).click();
  });

  await test.step("draining shows what is left and why", async () => {
    await button(page, "Drain").click();
    await confirm(page, "Drain");
    await expect(page.getByText("Draining, with 2 jobs left.")).toBeVisible();
    await expect(jobs).toHaveText([/is being drained/, /is being drained/]);
    await review(page, "engine");
    await button(page, "Undrain").click();
    await confirm(page, "Undrain");
    await expect(status).toHaveText("OnlineFull");
    expect(await stored()).toMatchObject({ settings: { draining: false, max_jobs: 2 } });
  });

  await test.step("balance", async () => {
    await millrace.api("PUT", `/engines/${local.id}/settings`, { labels: ["pool"] });
    await chooseFromMenu(page, "More actions", "Balance");
    await confirm(page, "Balance");
    await expect(toasts(page)).toContainText("“East” hands over “Roaming”.");
    await untilJob(millrace, roaming, { engines: [{ name: local.name }] });
    await expect(jobs).toHaveText([/Rooted/]);
  });

  await test.step("charts and log", async () => {
    await openTab(page, "Charts");
    await expect(page.getByRole("tabpanel")).toContainText(/CPU.*Memory/s);
    await openTab(page, "Logs");
    await expect(page.getByRole("tabpanel")).toContainText("INFO", { ignoreCase: true });
    await openTab(page, "Pipelines");
  });

  await test.step("a drain moves what fails over, and the engine is removed only once it is empty", async () => {
    await millrace.api("PUT", `/engines/${local.id}/settings`, { draining: true, labels: ["pool"] });
    await untilJob(millrace, roaming, { problem: null, engines: [{ name: "East" }] });
    await millrace.api("PUT", `/engines/${local.id}/settings`, { draining: false, labels: ["pool"] });
    await chooseFromMenu(page, "More actions", "Remove");
    await confirm(page, "Remove");
    await expect(dialog.getByRole("alert")).toContainText("running jobs");
    await confirm(page, "Cancel");
    await button(page, "Drain").click();
    await confirm(page, "Drain");
    await untilJob(millrace, roaming, { problem: null, engines: [{ name: local.name }], run_count: 1 });
    await expect(jobs).toHaveText([/Rooted/]);
    await button(jobs, "Stop").click();
    await confirm(page, "Stop");
    await expect(page.getByText("Drained. It holds no jobs")).toBeVisible();
    expect(await jobOf(millrace, rooted)).toMatchObject({ status: "INACTIVE" });
    await east.stop();
    await expect(status).toHaveText("OfflineDraining");
    await expect(fact("CPU")).toContainText("—");
    // The page leaves when it asks for its engine and finds that gone, whoever has removed it.
    allowErrors(new RegExp(`status of 404.*/engines/${east.id}\\)`));
    await chooseFromMenu(page, "More actions", "Remove");
    await confirm(page, "Remove");
    await expect(page).toHaveURL("/engines");
    await expect(rowsOf(page, "Engines")).toHaveCount(1);
    await expect(stored()).rejects.toThrow("404");
  });
});
