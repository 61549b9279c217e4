// Test runs of a draft: starting, monitoring and stopping them, their history, and the Draft Runs view.

import { CONNECTION_LOST, expect, test } from "../support";
import { Designer } from "../support/designer";
import { hostOf, sorter } from "../support/fragments";
import { button, confirm, row } from "../support/pages";
import { numbers } from "../support/pipelines";
import { review } from "../support/review";
import { captureSnapshot, MARKUP, orders, TestRun, watched, writeOrders } from "../support/test-runs";

test("test runs go on, start over or take parameters, and each is in the history", async ({ page, millrace }) => {
  await writeOrders(millrace, 1, 100);
  const designer = await Designer.open(page, await millrace.importPipeline(orders(millrace, "Orders")));
  const run = new TestRun(page);
  await run.start();
  await expect(run.totals).toHaveText(["100", "90", "10"]);
  await expect(designer.counts("Bin")).toHaveText(["100", "90", "10"]);
  await run.stop();

  await writeOrders(millrace, 101, 120);
  await run.start();
  await expect(run.totals).toHaveText(["20", "18", "2"]);
  await run.show("Errors");
  await expect(run.monitor.locator(".error-record")).toHaveCount(12);
  await expect(run.monitor.locator("h3:text('From earlier runs') ~ .error-record")).toHaveCount(10);
  await run.stop();
  await run.start("Reset Origin and Start");
  await expect(run.totals).toHaveText(["120", "108", "12"]);
  await run.stop();

  await run.start("Start with Parameters");
  await page.getByRole("dialog").getByLabel("EVERY").fill("4");
  await page.getByLabel("Reset the origin first").check();
  await review(page, "test-runs-parameters");
  await confirm(page, "Start");
  await expect(run.totals).toHaveText(["120", "90", "30"]);
  await run.stop();

  await page.reload();
  await designer.tab("Test Run History").click();
  const time = /^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d/;
  await expect(row(page, "#2").getByRole("cell")).toContainText(["v1-DRAFT", "Stopped", time, time, "20", "18", "2"]);
  await review(page, "test-runs-history");
  const summary = page.getByRole("dialog");
  await button(row(page, "#1"), "View Summary").click();
  await expect(summary).toContainText("EVERY10");
  await expect(row(page, "Bin").getByRole("cell")).toContainText(["Bin", "100", "90", "10"]);
  await confirm(page, "Done");
  await button(row(page, "#4"), "View Summary").click();
  await expect(summary).toContainText("EVERY4");
  await review(page, "test-runs-summary");
});

test("Test Run is active only for a complete draft on a registered engine, and says why", async ({ page, millrace }) => {
  const [run, document] = [new TestRun(page), numbers("Numbers", 100)];
  const expectRefusal = async (reason: RegExp) => {
    await expect(run.menu).toHaveAttribute("title", reason);
    await expect(run.menu).toBeDisabled();
    await run.menu.press("Enter");
    await expect(page.getByRole("log")).toContainText(reason);
  };
  await Designer.open(page, await millrace.publishPipeline(document));
  await expect(button(page, "Edit")).toBeVisible();
  await expect(button(page, "Test Run")).toBeHidden();

  const onSystem = await millrace.importPipeline(document);
  await millrace.api("PUT", `/pipelines/${onSystem}/authoring-engine`, { engine: "system" });
  await page.goto(`/pipelines/${onSystem}`);
  await expectRefusal(/system engine/);

  const designer = await Designer.open(page, await millrace.importPipeline(document));
  await designer.stage("Bin").click();
  await page.keyboard.press("Delete");
  await expectRefusal(/complete draft/);
  await page.keyboard.press("Control+z");

  await expect(run.menu).toBeEnabled();
  await run.menu.press("Enter");
  await review(page, "test-runs-menu");
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await expect(run.totals).toHaveText(["100", "90", "10"]);
  await expect(run.status).toHaveText("Inactive");
  await expect(run.menu).toBeFocused();
});

test("the monitor follows the selection, and the run keeps the draft it began with", async ({ page, millrace }) => {
  await writeOrders(millrace, 1, 100);
  const designer = await Designer.open(page, await millrace.importPipeline(orders(millrace, MARKUP)));
  const run = new TestRun(page);
  await run.start();
  await expect(run.totals).toHaveText(["100", "90", "10"]);
  await expect(run.monitor.getByRole("img", { name: "Throughput chart" })).toBeVisible();
  await review(page, "test-runs-statistics");

  await designer.stage("Inbox").click();
  await expect(run.totals.nth(1)).toHaveText("100");
  await expect(run.totals.nth(2)).toHaveText("0");
  await run.show("Errors");
  await expect(run.monitor).toContainText("The filters leave out 10 error records.");
  await button(run.monitor, "Show all stages").click();
  await expect(run.monitor.locator(".error-record")).toHaveCount(10);
  await run.monitor.locator(".error-record summary").first().click();
  await expect(run.monitor.locator(".error-record pre").first()).toContainText(MARKUP);
  await review(page, "test-runs-errors");

  await run.show("Statistics");
  await button(run.monitor, "Bin").click();
  await expect(run.monitor.locator(".stage-ways dl")).toHaveText(/Written9090%Sent to error1010%/);
  const note = run.monitor.getByText("The draft has changed since this test run began");
  await designer.move("Bin", 40, 0);
  await expect(note).toBeHidden();
  await page.keyboard.press("Delete");
  await expect(note).toBeVisible();
  await expect(designer.saveState).toHaveText("Saved");

  await page.reload();
  await writeOrders(millrace, 101, 120);
  await expect(run.totals).toHaveText(["120", "108", "12"]);
  await expect(note).toBeVisible();
  await designer.stage("Inbox").click();
  await review(page, "test-runs-stage");
});

test("a fragment's stages are counted one by one, and its parameters can be given", async ({ page, millrace }) => {
  const fragment = await millrace.publishPipeline(sorter("Sorter"));
  const designer = await Designer.open(page, await millrace.importPipeline(await hostOf(millrace, fragment, "Host")));
  const run = new TestRun(page);
  await run.start("Start with Parameters");
  await page.getByRole("dialog").getByLabel("S_LIMIT").fill("5");
  await confirm(page, "Start");
  await expect(run.totals).toHaveText(["6", "6", "0"]);
  await expect(run.status).toHaveText("Inactive");

  await page.reload();
  await run.show("Statistics");
  await designer.stage("Sort").click();
  await expect(run.monitor.locator("tbody .name")).toHaveText([/Mark/, /Route/]);
  await run.monitor.getByRole("button", { name: "Route" }).click();
  await expect(run.monitor.locator(".stage-ways dl")).toHaveText(/“large”117%Output “default”583%/);
  await run.start("Start with Parameters");
  await expect(page.getByRole("dialog").getByLabel("S_LIMIT")).toHaveValue("5");
});

test("alerts are raised and acknowledged, and snapshots captured, viewed and deleted", async ({ page, millrace }) => {
  const designer = await Designer.open(page, await millrace.importPipeline(watched(numbers("Watched"))));
  const run = new TestRun(page);
  await run.start();
  const bell = button(page, "Alerts: 1 raised");
  await bell.click();
  const rule = (name: string) => run.monitor.getByRole("article", { name });
  await expect(rule("Sevens").getByRole("alert")).toContainText(`Saw 7 ${MARKUP}`);
  await expect(rule("Sevens")).toContainText(/after Numbers.*Matched 1 of \d/);
  await expect(rule("Too many errors")).toContainText(/Latest value [1-9]/);
  await expect(rule("Broken")).toContainText("could not be evaluated");
  await rule("Sevens").getByText("Sample records").click();
  await expect(rule("Sevens").locator('[data-path="/id"]')).toContainText("7");
  await review(page, "test-runs-alerts");
  await button(rule("Sevens"), "Acknowledge").click();
  await expect(bell).toBeHidden();

  await page.keyboard.press("Control+k");
  await page.keyboard.type("Capture Snapshot");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("dialog", { name: "Capture Snapshot" })).toBeVisible();
  await review(page, "test-runs-capture");
  await captureSnapshot(page, MARKUP, 5);
  await expect(button(row(page, MARKUP), "View")).toBeEnabled();
  await review(page, "test-runs-snapshots");
  await run.stop();

  await page.reload();
  await run.show("Alerts");
  await expect(rule("Sevens")).toContainText("Matched 1 of");
  await expect(rule("Sevens").getByRole("alert")).toBeHidden();
  await run.show("Snapshots");
  await expect(button(run.monitor, "Capture Snapshot")).toBeDisabled();
  await button(row(page, MARKUP), "View").click();
  await expect(designer.record(5)).toBeVisible();
  await expect(designer.record(6)).toBeHidden();

  await run.show("Snapshots");
  await button(run.monitor, `Delete ${MARKUP}`).click();
  await confirm(page, "Delete");
  await expect(run.monitor.getByRole("heading", { name: "No snapshots" })).toBeVisible();
});

test("a test run outlives its tab and the hub, and is found in Draft Runs", async ({ context, millrace, allowErrors }) => {
  allowErrors(CONNECTION_LOST);
  const engine = await millrace.addEngine("Workbench");
  const pipeline = await millrace.importPipeline(numbers(MARKUP));
  await millrace.api("PUT", `/pipelines/${pipeline}/authoring-engine`, { engine: engine.id });
  const other = await millrace.importPipeline(numbers("Short", 100));
  await millrace.api("POST", `/pipelines/${other}/draft-run`, { engine: engine.id });
  const closed = await context.newPage();
  await Designer.open(closed, pipeline);
  const before = new TestRun(closed);
  await before.start();
  await expect.poll(() => before.recordsIn()).toBeGreaterThan(0);
  const seen = await before.recordsIn();
  await closed.close();
  await millrace.stop();
  await millrace.start();

  const page = await context.newPage();
  await page.goto("/jobs");
  await expect(page.getByRole("heading", { name: "No jobs yet" })).toBeVisible();
  await page.getByRole("link", { name: "Draft Runs" }).click();
  const going = row(page, `Draft Run for ${MARKUP}`);
  await expect(going).toContainText(/Running.*Workbench/);
  await expect(row(page, "Draft Run for Short")).toContainText("Inactive");
  await expect(button(going, `Delete Draft Run for ${MARKUP}`)).toBeDisabled();
  await review(page, "test-runs-list");
  await page.getByRole("searchbox", { name: "Search draft runs" }).fill("short");
  await expect(going).toBeHidden();
  await page.getByRole("link", { name: "Draft Run for Short" }).click();
  const run = new TestRun(page);
  await expect(run.totals).toHaveText(["100", "90", "10"]);

  await page.goto(`/pipelines/${pipeline}`);
  await expect(run.status).toHaveText("Running");
  await expect.poll(() => run.recordsIn()).toBeGreaterThan(seen + 500);
  await run.show("History");
  await expect(run.monitor.locator("tbody tr")).toContainText([/#1.*In progress/]);

  await page.goto("/draft-runs");
  await button(going, "Stop").click();
  await button(going, `Delete Draft Run for ${MARKUP}`).click();
  await confirm(page, "Delete");
  await expect(going).toBeHidden();
  await page.goto(`/pipelines/${pipeline}?panel=monitor`);
  await expect(page.getByRole("heading", { name: "No test runs yet" })).toBeVisible();
});
