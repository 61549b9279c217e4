// Data delivery reports: defining one, and reading, printing, downloading, mailing and scheduling what it gives.

import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, type Millrace, refusedWith, test } from "../support";
import { createJob, rowsOf, untilJob } from "../support/jobs";
import { button, chooseFromMenu, confirm, row } from "../support/pages";
import { numbers } from "../support/pipelines";
import { review } from "../support/review";

/** A job that has read this many numbers, of which a tenth failed and the rest went to the folder. */
async function finishedJob(millrace: Millrace, name: string, records: number, folder: string): Promise<string> {
  const { stages, ...rest } = numbers(name, records);
  const settings = { directory: join(millrace.folder, folder) };
  const document = { ...rest, stages: [stages[0], { ...stages[1], type: "local_fs", settings }] };
  const job = await createJob(millrace, document);
  await millrace.api("POST", `/jobs/${job}/start`);
  await untilJob(millrace, job, { status: "INACTIVE", records: { input: records } });
  return job;
}

test("a topology's report is defined, generated, downloaded, mailed and printed", async ({ page, millrace, allowErrors }) => {
  allowErrors(refusedWith(400));
  await millrace.stop();
  await millrace.start(["--smtp-url", `smtp://127.0.0.1:${process.env.MILLRACE_TEST_SMTP}`, "--mail-from", "hub@example.test"]);
  const jobs = await Promise.all([
    finishedJob(millrace, "Orders", 300, "lake"),
    finishedJob(millrace, "Returns", 100, "lake"),
    finishedJob(millrace, "=Clicks", 200, "archive"),
  ]);
  await millrace.api("POST", "/topologies", { name: "Shop", jobs });
  const domain = `reports-${Date.now()}.test`;
  const dialog = page.getByRole("dialog");
  const report = page.getByRole("article", { name: "Report" });
  const mail = () => readFile(join(process.env.MILLRACE_TEST_SMTP_MAIL ?? "", domain), "utf8").catch(() => "");

  await test.step("define", async () => {
    await page.goto("/reports");
    await expect(page.getByRole("heading", { name: "No reports yet" })).toBeVisible();
    await button(page, "New report").first().click();
    await dialog.getByLabel("Name").fill("Shop deliveries");
    await dialog.getByLabel("About").selectOption("A topology");
    await dialog.getByLabel("Topology").selectOption({ label: "Shop" });
    await dialog.getByLabel("Period").selectOption("The last hours");
    await dialog.getByLabel("Hours", { exact: true }).fill("3");
    await dialog.getByLabel("Recipients").fill("nobody");
    await confirm(page, "Create");
    await expect(dialog.getByRole("alert")).toContainText("nobody");
    await dialog.getByLabel("Recipients").fill(`team@${domain}`);
    await review(page, "report-form");
    await confirm(page, "Create");
    await expect(page.getByRole("heading", { name: "No stored reports" })).toBeVisible();
    await expect(page.locator(".page-header")).toContainText("The last 3 hours");
  });

  await test.step("generate", async () => {
    await button(page, "Generate").click();
    await expect(report.getByRole("definition")).toHaveText(["600", "540", "60"]);
    await expect(rowsOf(report, "By job")).toHaveText([/^Orders50%30027030$/, /^=Clicks33%20018020$/, /^Returns17%1009010$/]);
    await expect(rowsOf(report, "By destination")).toHaveText([/lake.*Orders, Returns67%40036040$/, /archive.*=Clicks33%20018020$/]);
    await expect(report.getByRole("figure")).toHaveCount(3);
    await expect(report.getByRole("slider", { name: "Records over time" })).toHaveAttribute("aria-valuetext", /Input \d+, Output/);
    await review(page, "report");
  });

  await test.step("download", async () => {
    const [download] = await Promise.all([page.waitForEvent("download"), button(page, "Download CSV").click()]);
    expect(download.suggestedFilename()).toBe("Shop-deliveries-report-1.csv");
    expect(await readFile(await download.path(), "utf8")).toMatch(/^job,'=Clicks,.*,200,180,20$/m);
  });

  await test.step("mail", async () => {
    await button(page, "Mail").click();
    await expect(dialog.getByLabel("To")).toHaveValue(`team@${domain}`);
    await dialog.getByLabel("To").fill(`refused@${domain}`);
    await review(page, "report-mail");
    await confirm(page, "Send");
    await expect(row(page, `refused@${domain}`)).toContainText("No such mailbox");
    await chooseFromMenu(page, "Report actions", "Generate and mail");
    await expect(row(page, `team@${domain}`)).toContainText("Delivered");
    expect(await mail()).toContain("Shop-deliveries-report-2.csv");
    await expect(report.getByRole("heading", { name: /^Report 2:/ })).toBeVisible();
    await expect(rowsOf(page, "Stored reports")).toHaveText([/^Report 2.*60054060/, /^Report 1.*60054060/]);
    await page.getByRole("link", { name: "Report 1" }).click();
    await expect(report.getByRole("heading", { name: /^Report 1:/ })).toBeInViewport();
  });

  await test.step("print", async () => {
    await page.emulateMedia({ media: "print", colorScheme: "dark" });
    await expect(report).toHaveCSS("background-color", "rgb(255, 255, 255)");
    await expect(page.getByRole("button").or(page.getByRole("link"))).toHaveCount(0);
    await expect(page.getByRole("table")).toHaveCount(2);
    if (process.env.SCREENSHOTS) await page.pdf({ path: join(process.env.SCREENSHOTS, "report.pdf"), format: "A4" });
    await page.emulateMedia({ media: null, colorScheme: null });
    await page.evaluate(() => addEventListener("beforeprint", () => document.body.setAttribute("data-printed", "")));
    await button(page, "Print").click();
    await expect(page.locator("body")).toHaveAttribute("data-printed");
  });
});

test("a job's report is edited, scheduled and deleted", async ({ page, millrace, allowErrors }) => {
  allowErrors(refusedWith(400), refusedWith(404));
  await finishedJob(millrace, "Orders", 50, "lake");
  const dialog = page.getByRole("dialog");
  const day = (ahead: number) => new Date(Date.now() + ahead * 86_400_000).toISOString().slice(0, 10);
  await page.goto("/reports");
  await button(page, "New report").first().click();
  await dialog.getByLabel("Name").fill("Daily orders");
  await button(dialog, "Orders").click();
  await dialog.getByLabel("Recipients").fill("team@example.test");
  await confirm(page, "Create");

  await chooseFromMenu(page, "Report actions", "Edit definition");
  await dialog.getByLabel("Period").selectOption("A fixed range");
  await dialog.getByLabel("Time zone").fill("Europe/Berlin");
  await dialog.getByLabel("From").fill(`${day(-2)}T10:07`);
  await dialog.getByLabel("Until").fill(`${day(2)}T00:00`);
  await confirm(page, "Save");
  await expect(dialog.getByRole("alert")).toContainText("quarter hour");
  await review(page, "report-form-fixed");
  await dialog.getByLabel("From").fill(`${day(-2)}T10:15`);
  await confirm(page, "Save");
  await expect(page.locator(".page-header")).toContainText(`${day(-2)} 10:15 to ${day(2)} 00:00 (Europe/Berlin)`);

  await button(page, "New schedule").click();
  await expect(dialog.getByLabel("Name")).toHaveValue("Generate Daily orders");
  await confirm(page, "Create");
  await expect(rowsOf(page, "Schedules")).toContainText("Generate report Daily orders");

  await page.getByRole("link", { name: "Reports" }).last().click();
  await expect(row(page, "Daily orders")).toContainText("team@example.test");
  await review(page, "reports");
  await chooseFromMenu(page, "Report actions", "Generate and mail");
  const report = page.getByRole("article", { name: "Report" });
  await expect(report.getByRole("definition")).toHaveText(["50", "45", "5"]);
  const times = report.getByRole("slider", { name: "Records over time" });
  await times.press("Home");
  await expect(times).toHaveAttribute("aria-valuetext", new RegExp(`^${day(-2)} 10:15`));
  await expect(report).toContainText(/It was not mailed\..*mail server/);
  await review(page, "report-unmailed");

  await chooseFromMenu(page, "Report actions", "Delete");
  await confirm(page, "Delete");
  await expect(page.getByRole("heading", { name: "No reports yet" })).toBeVisible();
  expect(await millrace.api("GET", "/schedules")).toMatchObject({ total: 0 });
});
