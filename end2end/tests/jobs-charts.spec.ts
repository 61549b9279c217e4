// Charts of jobs, engines and the hub, from the hub's own database and from InfluxDB.

import type { Locator, Page } from "@playwright/test";
import { expect as baseExpect, refusedWith, test } from "../support";
import { Influx } from "../support/influx";
import { createJob, type Job, jobOf, runJob, untilJob } from "../support/jobs";
import { button } from "../support/pages";
import { numbers } from "../support/pipelines";
import { review } from "../support/review";

type Instance = Pick<Job, "records">;

// Every value takes a few seconds to be stored and fetched.
const expect = baseExpect.configure({ timeout: 45_000 });
test.describe.configure({ timeout: 300_000 });

const chart = (page: Page, title: string): Locator => page.getByRole("figure", { name: title, exact: true });
const entry = (page: Page, title: string, line: string): Locator =>
  chart(page, title).getByRole("listitem").filter({ hasText: new RegExp(`^${line}`) });
const inAll = (records: number): string => `${records.toLocaleString("en-US")} in all`;
const live = (page: Page): Locator => page.getByRole("region", { name: "Charts" }).getByText("Live", { exact: true });
const rangeOf = (page: Page): number[] => ["from", "to"].map((key) => Number(new URL(page.url()).searchParams.get(key)));

test("a job's charts are read by pointer and keyboard, over any range and for each instance", async ({ page, millrace }) => {
  const second = await millrace.addEngine("second");
  const id = await createJob(millrace, numbers("Counting"), { instance_count: 2 });
  const [input, range] = [entry(page, "Throughput", "Input"), page.getByLabel("Time range")];
  await page.goto(`/jobs/${id}?tab=charts`);
  await expect(chart(page, "Throughput")).toContainText("No data in this range");

  await runJob(millrace, id);
  await expect(input.locator("strong")).toHaveText(/^[1-9].*\/s$/);
  await expect(entry(page, "Error rate", "Of the input")).toContainText("10%");
  await expect(live(page)).toBeVisible();
  await range.selectOption("Latest run");
  const slider = page.getByRole("slider", { name: "Throughput over time" });
  await expect(slider).toHaveAttribute("aria-valuemax", /^([4-9]|\d\d)$/);

  await millrace.api("POST", `/jobs/${id}/stop`);
  await untilJob(millrace, id, { status: "INACTIVE" });
  const { records, instances } = await millrace.api<Job & { instances: [Instance, Instance] }>("GET", `/jobs/${id}`);
  await expect(input.locator("small")).toHaveText(inAll(records.input));
  await expect(entry(page, "Throughput", "Errors").locator("small")).toHaveText(inAll(records.error));
  await page.getByLabel("Instance", { exact: true }).selectOption("Instance 2");
  await expect(input.locator("small")).toHaveText(inAll(instances[1].records.input));
  await page.getByLabel("Instance", { exact: true }).selectOption("All instances");
  await expect(input.locator("small")).toHaveText(inAll(records.input));
  await expect(live(page)).toBeHidden();

  // The pointer reads every chart at once.
  const picture = page.getByRole("img", { name: "Throughput chart" });
  await picture.hover();
  await expect(input.locator("strong")).toHaveText(/\/s$|no data/);
  await expect(chart(page, "Error rate")).toContainText(/\d{4}-\d\d-\d\d \d\d:\d\d:\d\d/);

  await page.mouse.move(0, 0);
  await slider.focus();
  await page.keyboard.press("Home");
  await expect(slider).toHaveAttribute("aria-valuenow", "0");
  await page.keyboard.press("ArrowRight");
  await expect(slider).toHaveAttribute("aria-valuetext", /:\d\d, Input .+, Output .+, Errors .+/);
  for (const key of ["Shift+ArrowRight", "Shift+ArrowRight", "Enter"]) await page.keyboard.press(key);
  await expect(range).toHaveValue("custom");
  await expect(slider).toHaveAttribute("aria-valuemax", "2");
  await button(page, "Zoom out").click();
  await expect(slider).not.toHaveAttribute("aria-valuemax", "2");

  // Before the job ran there is a gap, and no line at zero.
  await range.selectOption("Last 15 minutes");
  await expect(slider).toHaveAttribute("aria-valuemax", /^22[45]$/);
  await expect(picture.locator("path.series-0")).toHaveAttribute("d", /^M[5-9]\d\./);
  const box = (await picture.boundingBox()) ?? { x: 0, y: 0, width: 0 };
  await page.mouse.move(box.x + box.width * 0.1, box.y + 20);
  await expect(input.locator("strong")).toHaveText("no data");
  await page.mouse.down();
  await page.mouse.move(box.x + box.width * 0.3, box.y + 20, { steps: 3 });
  await page.mouse.up();
  await expect(chart(page, "Throughput")).toContainText("No data in this range");
  const [from = 0, to = 0] = rangeOf(page);
  expect(Math.round((to - from) / 60_000)).toBe(3);
  await page.reload();
  await expect(page.getByLabel("To", { exact: true })).not.toHaveValue("");
  await expect(chart(page, "Throughput")).toContainText("No data in this range");

  await page.getByLabel("To", { exact: true }).fill("");
  await button(page, "Apply").click();
  await expect(input.locator("small")).toHaveText(inAll(records.input));
  await expect(live(page)).toBeVisible();
  await review(page, "job-charts");
  await range.selectOption("Last 30 days");
  await expect(page.getByText("Steps of 2 h")).toBeVisible();
  await expect(input.locator("small")).toHaveText(inAll(records.input));

  await page.goto(`/engines/${second.id}?tab=charts`);
  await expect(entry(page, "Memory", "Resident")).toContainText(/\d [MG]iB/);
  await expect(entry(page, "CPU", "Of all cores")).toContainText(/\d%/);

  await page.getByRole("link", { name: "System", exact: true }).click();
  await expect(entry(page, "Linked engines", "Reporting").locator("strong")).toHaveText("2");
  await expect(entry(page, "Jobs by status", "Inactive").locator("strong")).toHaveText("1");
  await expect(entry(page, "Requests", "All").locator("small")).toHaveText(/^[1-9]/);
  await range.selectOption("Last 5 minutes");
  await expect(page.getByText("Steps of 2 s")).toBeVisible();
  await review(page, "system");
});

test("with InfluxDB, charts come from there, and its outage stops no job and loses no count", async ({
  page,
  millrace,
  allowErrors,
}) => {
  allowErrors(refusedWith(503));
  const influx = await Influx.prepare(millrace.folder);
  try {
    await Promise.all([influx.start(), millrace.stop()]);
    await millrace.start(["--influxdb", influx.url, "--influxdb-database", "charts", "--hub-name", "east 1"]);
    const id = await createJob(millrace, numbers("Counting"));
    await runJob(millrace, id);
    await page.goto(`/jobs/${id}?tab=charts`);
    const input = entry(page, "Throughput", "Input");
    await expect(input.locator("strong")).toHaveText(/^[1-9].*\/s$/);

    await influx.kill();
    const banner = page.getByRole("alert").filter({ hasText: "InfluxDB does not answer" });
    await expect(banner).toBeVisible();
    const before = (await jobOf(millrace, id)).records.input;
    await expect.poll(async () => (await jobOf(millrace, id)).records.input).toBeGreaterThan(before);
    await millrace.api("POST", `/jobs/${id}/stop`);
    await untilJob(millrace, id, { status: "INACTIVE", problem: null });

    await influx.start();
    const { records } = await jobOf(millrace, id);
    await expect(input.locator("small")).toHaveText(inAll(records.input));
    await expect(banner).toBeHidden();
    expect(await influx.value("charts", `SELECT sum(input) FROM job WHERE job = '${id}'`)).toBe(records.input);

    await page.goto("/system");
    await page.getByLabel("Hub", { exact: true }).selectOption("east 1");
    await expect(page).toHaveURL(/hub=east/);
    await expect(entry(page, "Memory", "Resident")).toContainText(/\d [MG]iB/);
    await page.goto("about:blank");
  } finally {
    await influx.kill();
  }
});
