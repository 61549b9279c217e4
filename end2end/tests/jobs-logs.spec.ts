// Reading a job's log and an engine's.

import { mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { expect, test } from "../support";
import { createJob, runJob, untilJob } from "../support/jobs";
import { button } from "../support/pages";
import { review } from "../support/review";

const lines = (page: Page) => page.getByRole("region", { name: "Log", exact: true }).getByRole("listitem");
const choose = (page: Page, filter: string, option: string) =>
  page.getByRole("combobox", { name: filter, exact: true }).selectOption({ label: option });

test("a job's log is followed, filtered, read back and downloaded, and quotes no record", async ({ page, millrace }) => {
  const inbox = join(millrace.folder, "in");
  await mkdir(inbox);
  const deliver = async (name: string, text: string) => {
    await writeFile(join(millrace.folder, "draft"), text);
    await rename(join(millrace.folder, "draft"), join(inbox, name));
  };
  const stages = [
    { id: "read", type: "directory", name: "Inbox", settings: { directory: inbox, poll_seconds: 1 } },
    { id: "bin", type: "trash", name: "Bin", inputs: ["read"], required_fields: ["/amount"] },
  ];
  const document = { format: 1, name: "Sales", stages };
  const job = await createJob(millrace, document);
  await page.goto(`/jobs/${job}?tab=logs`);
  await expect(page.getByRole("heading", { name: "Nothing logged yet" })).toBeVisible();

  await runJob(millrace, job);
  await deliver("<b>first.csv", "who\nconfidential\n");
  const story = ["Starting v1", "from the beginning", "InboxReading <b>first.csv", "Finished reading", "BinSent 1 record to error"];
  await expect(lines(page)).toContainText(story);
  await review(page, "logs");

  await choose(page, "Level", "Warnings and errors");
  await expect(lines(page)).toContainText(["COMMON_0001"]);
  await expect(lines(page)).toHaveCount(1);
  await choose(page, "Stage", "Inbox");
  await expect(page.getByRole("heading", { name: "No matches" })).toBeVisible();
  await choose(page, "Level", "All levels");
  await expect(lines(page)).toHaveCount(2);
  await choose(page, "Stage", "All stages");

  // Two runs, each within what a run may log in a second, make more than a page.
  for (const run of [1, 2]) {
    for (let file = 0; file < 55; file++) await deliver(`run${run}-${file}.csv`, "amount\n1\n");
    await untilJob(millrace, job, { records: { output: 55 } });
    await millrace.api("POST", `/jobs/${job}/stop`);
    await untilJob(millrace, job, { status: "INACTIVE" });
    if (run === 1) await runJob(millrace, job);
  }
  await expect(lines(page).last()).toContainText("Stopped: 55 read");
  await page.reload();
  await expect(lines(page)).toHaveCount(200);
  await expect(lines(page).last()).toBeInViewport();
  await button(page, "Load older lines").click();
  await expect(lines(page)).toHaveCount(229);
  await expect(lines(page).first()).toContainText("Starting v1");
  await expect(page.getByLabel("Follow")).not.toBeChecked();

  await choose(page, "Run", "Run 2");
  await page.getByLabel("Search the log").fill("RESUMING");
  await expect(lines(page)).toContainText(["Resuming from the saved offset."]);
  await expect(lines(page)).toHaveCount(1);
  await page.getByLabel("Search the log").fill("");
  await choose(page, "Run", "Run 1");
  await expect(lines(page)).toHaveCount(116);
  const [download] = await Promise.all([page.waitForEvent("download"), button(page, "Download").click()]);
  const text = await readFile(await download.path(), "utf8");
  expect([download.suggestedFilename(), text.trim().split("\n").length]).toEqual(["Sales.log", 116]);
  expect(text).toContain("WARNING [instance 1] bin: Sent 1 record to error");
  expect(text).not.toContain("confidential");
});

test("each instance's lines are told apart, and an engine has a log of its own", async ({ page, millrace }) => {
  const far = await millrace.addEngine("Far");
  const stages = [
    { id: "read", type: "directory", name: "Inbox", settings: { directory: join(millrace.folder, "missing") } },
    { id: "bin", type: "trash", inputs: ["read"] },
  ];
  const document = { format: 1, name: "Doomed", stages };
  const job = await createJob(millrace, document, { instance_count: 2 });
  await millrace.api("POST", `/jobs/${job}/start`);

  await page.goto(`/jobs/${job}?tab=logs`);
  await choose(page, "Level", "Errors");
  await expect(lines(page)).toHaveCount(2);
  await choose(page, "Instance", "Instance 2");
  await expect(lines(page)).toHaveText([/#2 InboxFailed with .*missing/]);

  await page.goto(`/engines/${far.id}?tab=logs`);
  await expect(lines(page)).toContainText(["registered", `job id="${job}"`]);
  await expect(lines(page).filter({ hasText: "Doomed" })).toHaveCount(0);
});
