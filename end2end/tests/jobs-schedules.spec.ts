// Schedules: one real firing, and everything else that can be done while it is awaited.

import type { Locator, Page } from "@playwright/test";
import { expect, type Millrace, refusedWith, test } from "../support";
import { createJob, jobOf, openTab, rowsOf } from "../support/jobs";
import { button, confirm, row } from "../support/pages";
import { numbers } from "../support/pipelines";
import { review } from "../support/review";

interface Schedule {
  id: string;
  name: string;
}

test.use({ timezoneId: "America/Chicago" });

async function stored(millrace: Millrace, name: string): Promise<Schedule | undefined> {
  return (await millrace.api<{ items: Schedule[] }>("GET", "/schedules")).items.find((one) => one.name === name);
}

async function choose(page: Page, schedule: Locator, item: string): Promise<void> {
  await button(schedule, "More actions").click();
  await page.getByRole("menuitem", { name: item }).click();
}

test("a schedule starts its job, while others are made, paused, edited and deleted", async ({ page, millrace, allowErrors }) => {
  test.setTimeout(240_000);
  allowErrors(refusedWith(400));
  const [counting, backup] = [await createJob(millrace, numbers("Counting")), await createJob(millrace, numbers("Backup"))];
  const dialog = page.getByRole("dialog");
  const cron = dialog.getByLabel("Cron expression");
  const firings = dialog.getByRole("list", { name: "Next firings" }).getByRole("listitem");

  await test.step("one for every minute, from the job's page", async () => {
    await page.goto(`/jobs/${counting}`);
    await openTab(page, "Schedules");
    await expect(page.getByText("Nothing is scheduled.")).toBeVisible();
    await button(page, "New schedule").click();
    await expect(dialog.getByLabel("Name")).toHaveValue("Start Counting");
    await expect(dialog.getByLabel("Time zone")).toHaveValue("America/Chicago");
    await cron.fill("* * * * *");
    await confirm(page, "Create");
    await expect(rowsOf(page, "Schedules")).toContainText([/Start Counting.*Every minute.*Running/]);
  });

  await test.step("the form reads the expression in the chosen dialect and zone", async () => {
    await page.getByRole("navigation").getByRole("link", { name: "Schedules" }).click();
    await expect(page.getByRole("heading", { name: "Schedules", level: 1 })).toBeVisible();
    await button(page, "New schedule").click();
    await expect(button(dialog, "Create")).toBeDisabled();
    await dialog.getByLabel("Action").selectOption("Upgrade a job");
    await button(dialog, "Backup").click();
    await expect(dialog.getByLabel("Name")).toHaveValue("Upgrade Backup");
    await button(dialog, "Weekdays").click();
    await expect(dialog).toContainText("At 06:00, on Monday to Friday");

    await cron.fill("30 6 * * 2");
    await expect(dialog).toContainText("At 06:30, on Tuesday");
    await dialog.getByLabel("Dialect").selectOption("Control Hub (Quartz)");
    await expect(dialog).toContainText("At 06:30, on Monday");

    await cron.fill("30 25 * * ?");
    await expect(cron).toHaveAccessibleDescription(/In the hour field, “25” is not valid/);
    await expect(firings).toHaveCount(0);
    await confirm(page, "Create");
    await expect(dialog.locator("footer").getByRole("alert")).toContainText("In the hour field");

    await cron.fill("30 2 * * ?");
    await expect(dialog.getByRole("alert")).toHaveCount(0);
    await dialog.getByLabel("Time zone").fill("Europe/Berlin");
    await dialog.getByLabel("Not before").fill("2080-03-29T00:00");
    await dialog.getByLabel("Missed triggers").selectOption("Run once");
    await expect(firings).toContainText([
      "Fri 2080-03-29 02:30 CET",
      "Sat 2080-03-30 02:30 CET",
      /Sun 2080-03-31 03:00 CEST.*The clocks skip 02:30/,
      "Mon 2080-04-01 02:30 CEST",
      "Tue 2080-04-02 02:30 CEST",
    ]);
    await review(page, "schedule-form");
    await confirm(page, "Create");
    await expect(dialog).toBeHidden();
    expect(await stored(millrace, "Upgrade Backup")).toMatchObject({
      action: "upgrade_job",
      target: { id: backup },
      missed: "run_once",
      timing: { cron: "30 2 * * ?", dialect: "control_hub", time_zone: "Europe/Berlin", from: "2080-03-29T00:00" },
    });
  });

  await test.step("pause, filter, resume and edit", async () => {
    const upgrade = row(page, "Backup");
    await button(upgrade, "Pause").click();
    await expect(upgrade).toContainText("Paused");
    expect(await stored(millrace, "Upgrade Backup")).toMatchObject({ status: "paused" });
    await review(page, "schedules");
    await page.getByLabel("Status").selectOption("Paused");
    await expect(rowsOf(page, "Schedules")).toContainText(["Upgrade Backup"]);
    await expect(rowsOf(page, "Schedules")).toHaveCount(1);
    await page.getByLabel("Status").selectOption("Any status");
    await expect(rowsOf(page, "Schedules")).toHaveCount(2);
    await button(upgrade, "Resume").click();
    await expect(upgrade).toContainText("Fri 2080-03-29 02:30 CET");

    await choose(page, upgrade, "Edit");
    await dialog.getByLabel("Name").fill("<b>Month end</b>");
    await cron.fill("0 22 LW * ?");
    await dialog.getByLabel("Not after").fill("2080-05-01T00:00");
    await expect(firings).toHaveCount(2);
    await confirm(page, "Save");
    await expect(upgrade).toContainText(/<b>Month end<\/b>.*on the last weekday of the month/);
    expect(await stored(millrace, "<b>Month end</b>")).toMatchObject({ missed: "run_once", timing: { until: "2080-05-01T00:00" } });

    await choose(page, upgrade, "History");
    await expect(dialog).toContainText("Its first time has not come yet.");
    await confirm(page, "Done");
    await choose(page, upgrade, "Delete");
    await confirm(page, "Delete");
    await expect(upgrade).toBeHidden();
    expect(await stored(millrace, "<b>Month end</b>")).toBeUndefined();
  });

  await test.step("the firing shows in the history as it happens", async () => {
    await button(page, "Start Counting").click();
    await expect(rowsOf(dialog, "Triggers").last()).toContainText(/:00Done\s*Started run 1\./, { timeout: 100_000 });
    expect(await jobOf(millrace, counting)).toMatchObject({ run_count: 1, status: expect.stringMatching(/^ACTIV/) });
    await review(page, "schedule-history");
  });
});
