// Alerts of rules, of the hub's own watch and of data SLAs.

import type { Page } from "@playwright/test";
import { expect, refusedWith, test } from "../support";
import { createJob, jobOf, openTab, rowsOf, runJob, toasts } from "../support/jobs";
import { button, confirm, row } from "../support/pages";
import { numbers } from "../support/pipelines";
import { review } from "../support/review";

const MARKUP = "<b>bold</b>";

const bell = (page: Page) => page.getByRole("link", { name: /^\d+ open alerts?$/ });

const ruled = (name: string) => ({
  ...numbers(name),
  rules: [
    { id: "seven", label: "Seven", kind: "data", on: "numbers", condition: "${record:value('/id') == 7}", alert: `Saw \${record:value('/id') * 6} ${MARKUP}` },
    { id: "many", label: "Many", kind: "metric", condition: "${value() > 10}", settings: { metric: "input_records" } },
    { id: "errors", label: "Errors", kind: "metric", condition: "${value() > 1}", settings: { metric: "error_records" } },
  ].map((rule) => ({ ...rule, enabled: true })),
});

test("rules' alerts are counted, looked into, filtered, and acknowledged singly and in bulk", async ({ page, millrace }) => {
  await page.goto("/alerts");
  await expect(page.getByRole("heading", { name: "No alerts" })).toBeVisible();
  await expect(bell(page)).toHaveAccessibleName("0 open alerts");
  const [orders, refunds] = [await createJob(millrace, ruled("Orders")), await createJob(millrace, ruled("Refunds"))];
  await runJob(millrace, orders);
  await runJob(millrace, refunds);
  await expect(bell(page)).toHaveText("6");
  await page.getByRole("link", { name: "Dashboard" }).click();
  await expect(page.getByRole("group", { name: "Open alerts" }).getByRole("listitem")).toHaveCount(5);
  await review(page, "alerts-dashboard");
  await bell(page).click();
  await expect(page.getByLabel("State")).toHaveValue("open");
  await review(page, "alerts");

  const seven = row(page, "Seven").filter({ hasText: "Orders" });
  await expect(seven).toContainText(`Saw … ${MARKUP} A record matched.`);
  await button(seven, "Records").click();
  await expect(page.getByRole("dialog")).toContainText(`Saw 42 ${MARKUP}`);
  await expect(page.getByRole("dialog").locator(".record-card")).toContainText([/id.*7/]);
  await review(page, "alerts-records");
  await confirm(page, "Done");
  await button(seven, "Acknowledge").click();
  await expect(bell(page)).toHaveText("5");

  await row(page, "Many").filter({ hasText: "Orders" }).getByRole("link", { name: "Orders" }).click();
  await expect(page.getByRole("article", { name: "Seven" })).not.toContainText("Saw 42");
  await button(page.getByRole("article", { name: "Many" }), "Acknowledge").click();
  await expect(bell(page)).toHaveText("4");

  await bell(page).click();
  await page.getByLabel("Kind").selectOption("Metric rule");
  await page.getByLabel("Search alerts").fill("refunds");
  await expect(rowsOf(page, "Alerts")).toHaveCount(2);
  await button(page, "Acknowledge all that match").click();
  await expect(toasts(page)).toContainText("Acknowledged 2 alerts.");
  await button(page, "Show all").click();
  await expect(rowsOf(page, "Alerts")).toHaveCount(6);
  await page.getByLabel("Select all on this page").check();
  await button(page.getByRole("toolbar", { name: "Selection" }), "Acknowledge").click();
  await expect(bell(page)).toHaveAccessibleName("0 open alerts");
  await expect(seven).toContainText("Acknowledgedby Test Administrator");
});

test("a silent engine raises an alert at the limit that was set, and its return resolves it", async ({ page, millrace }) => {
  const engine = await millrace.addEngine("East");
  await page.goto("/alerts");
  await button(page, "Built-in alerts").click();
  await page.getByLabel("Silent engine").fill("5");
  await page.getByLabel("Engine memory").fill("");
  await review(page, "alerts-settings");
  await confirm(page, "Save");
  await expect.poll(() => millrace.api("GET", "/alerts/settings")).toMatchObject({ silent_engine_seconds: 5, engine_memory_percent: null });

  await engine.stop("SIGKILL");
  await expect(row(page, "East")).toContainText(/not heard from it for over 5 s.*Open/, { timeout: 40_000 });
  await engine.start();
  await expect(row(page, "East")).toContainText("Resolved");
  await expect(bell(page)).toHaveAccessibleName("0 open alerts");
});

test("an SLA is set, breached, eased, disabled and deleted", async ({ page, millrace, allowErrors }) => {
  allowErrors(refusedWith(400));
  const [busy, idle] = [await createJob(millrace, numbers("Busy")), await createJob(millrace, numbers("Idle"))];
  await runJob(millrace, busy);
  const { id } = await millrace.api<{ id: string }>("POST", "/topologies", { name: "Shop", jobs: [busy, idle] });
  await millrace.api("POST", `/topologies/${id}/versions`, { message: "First" });
  await page.goto(`/topologies/${id}`);
  await openTab(page, "Data SLAs");
  await button(page, "New SLA").click();
  const dialog = page.getByRole("dialog");
  await dialog.getByLabel("Label").fill(`Steady ${MARKUP}`);
  await dialog.getByLabel("Records written a second").fill("0");
  await dialog.getByLabel("Unit").selectOption("seconds");
  for (const job of ["Busy", "Idle"]) await dialog.getByLabel(job).check();
  await dialog.getByLabel("Alert text").fill("Call the shop.");
  await confirm(page, "Create");
  await expect(dialog).toContainText("A least value of 0 can never be breached.");
  await dialog.getByLabel("Records written a second").fill("2.5");
  await review(page, "slas-form");
  await confirm(page, "Create");

  const sla = row(page, `Steady ${MARKUP}`);
  const standings = sla.getByRole("listitem");
  await expect(sla).toContainText("Expects at least 2.5 records/s over 5 s");
  await expect(standings).toContainText([/MetBusy[\d.]+ records\/s/, /BreachedIdle0 records\/s/], { timeout: 40_000 });
  await expect(bell(page)).toHaveText("1");
  await review(page, "slas");
  await page.getByRole("link", { name: "Alerts of this topology" }).click();
  await expect(rowsOf(page, "Alerts")).toContainText([/Call the shop\. The job “Idle” had 0 records\/s/]);
  await page.getByRole("link", { name: "Shop", exact: true }).first().click();

  const choose = async (item: string) => {
    await button(sla, "More actions").click();
    await page.getByRole("menu").getByText(item, { exact: true }).click();
  };
  await choose("Edit");
  await dialog.getByLabel("Leave a job out while it is stopped").check();
  await confirm(page, "Save");
  await expect(standings).toContainText([/Busy/, /Not watchedIdle/]);
  await expect(bell(page)).toHaveAccessibleName("0 open alerts");
  await choose("Disable");
  await expect(standings).toContainText([/Not watchedBusy/, /Not watchedIdle/]);
  await choose("Enable");
  await expect(standings.first()).toContainText(/Measuring|Met/);
  await choose("Delete");
  await confirm(page, "Delete");
  await expect(page.getByRole("heading", { name: "No data SLAs" })).toBeVisible();
  expect(await jobOf(millrace, busy)).toMatchObject({ status: "ACTIVE" });
});
