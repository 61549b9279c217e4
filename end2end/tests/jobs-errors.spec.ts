// Browsing, searching and replaying a job's error records.

import { mkdir, readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { CONNECTION_LOST, expect, refusedWith, test } from "../support";
import { addJob, createJob, jobOf, publishNext, untilJob } from "../support/jobs";
import { button, confirm } from "../support/pages";
import { numbers } from "../support/pipelines";
import { review } from "../support/review";

const records = (page: Page) => page.locator(".error-record");
const report = (page: Page, text: string) => page.getByRole("status").filter({ hasText: text });

test("an amount that failed is replayed through the mended converter, once", async ({ page, millrace, allowErrors }) => {
  allowErrors(refusedWith(409));
  const [inbox, outbox] = [join(millrace.folder, "in"), join(millrace.folder, "out")];
  await mkdir(inbox);
  await writeFile(join(inbox, "sales.csv"), 'who,amount\nann,5\nbob,"7,5"\ncat,9\ndan,1,too many\n');
  const sales = (locale: string) => ({
    format: 1,
    name: "Sales",
    parameters: { TARGET: join(millrace.folder, "unused") },
    stages: [
      { id: "read", type: "directory", name: "Inbox", settings: { directory: inbox } },
      {
        id: "convert",
        type: "field_type_converter",
        name: "Amounts",
        inputs: ["read"],
        settings: { by_field: [{ fields: ["/amount"], to: "double", locale }] },
      },
      { id: "write", type: "local_fs", inputs: ["convert"], settings: { directory: "${TARGET}" } },
    ],
  });
  const pipeline = await millrace.publishPipeline(sales(""));
  const job = await addJob(millrace, pipeline, "Sales", { parameters: { TARGET: outbox } });
  await millrace.api("POST", `/jobs/${job}/start`);
  await untilJob(millrace, job, { records: { input: 4, output: 2, error: 2 } });
  await publishNext(millrace, pipeline, sales("de-DE"), "Decimal commas");

  const toHub: string[] = [];
  page.on("request", (request) => request.url().startsWith(millrace.url) && toHub.push(request.url(), request.postData() ?? ""));
  await page.goto(`/jobs/${job}?tab=errors`);
  const [unread, bob] = [records(page).filter({ hasText: "Inbox" }), records(page).filter({ hasText: "Amounts" })];
  await unread.locator("summary").click();
  await expect(unread).toContainText("The origin made no record of this");
  await expect(unread.getByRole("checkbox")).toBeDisabled();
  await page.getByLabel("Search error records").fill("BOB");
  await expect(records(page)).toHaveCount(1);
  await bob.locator("summary").click();
  await expect(bob).toContainText("failed in run 1, in v1");
  await expect(bob.locator("pre")).toContainText('"amount": "7,5"');
  expect(toHub.join()).not.toMatch(/bob|\/errors/i);

  await test.step("through the same version it fails again, as a new error", async () => {
    await bob.getByRole("checkbox").check();
    await button(page, "Replay 1 selected").click();
    await page.getByRole("dialog").getByLabel("Version", { exact: true }).selectOption({ label: "v1 · First version" });
    await review(page, "errors-replay");
    await confirm(page, "Replay");
    await expect(report(page, "Replay 1 through v1")).toContainText("finished: 1 of 1 replayed, 1 failed again.");
    await expect(records(page)).toHaveCount(2);
    await expect(bob.first()).toContainText("failed in replay 1");
    await expect(bob.last()).toContainText("Replayed in v1");
  });

  await test.step("two people press at once", async () => {
    const other = await page.context().newPage();
    await other.goto(`/jobs/${job}?tab=errors`);
    await button(other, "Replay all 1").click();
    await page.bringToFront();
    await button(page, "Replay all 1").click();
    await button(page.getByRole("dialog"), "Replay").dblclick();
    await expect(report(page, "Replay 2 through v2")).toContainText("finished: 1 of 1 replayed, 1 written.");
    await confirm(other, "Replay");
    await expect(other.getByRole("dialog")).toContainText("None of these error records is left to replay.");
    await other.close();
  });

  await page.reload();
  await expect(bob.first()).toContainText("Replayed in v2");
  await expect(button(page, "Replay")).toBeDisabled();
  await bob.first().locator("summary").click();
  await review(page, "errors");
  await page.getByLabel("Replayed", { exact: true }).selectOption("Not replayed");
  await expect(records(page)).toHaveText([/Inbox/]);

  expect(await jobOf(millrace, job)).toMatchObject({ status: "ACTIVE", version: { name: "1" }, records: { input: 4 } });
  await millrace.api("POST", `/jobs/${job}/stop`);
  await untilJob(millrace, job, { status: "INACTIVE" });
  const files = await Promise.all((await readdir(outbox)).map((file) => readFile(join(outbox, file), "utf8")));
  const rows = files.flatMap((text) => text.trim().split("\n")).map((line) => JSON.parse(line) as { amount: number });
  expect(rows.map((row) => row.amount).sort()).toEqual([5, 7.5, 9]);
});

test("the records of two engines are paged and replayed together, and one that is gone is named", async ({ page, millrace, allowErrors }) => {
  allowErrors(CONNECTION_LOST);
  const far = await millrace.addEngine("Far");
  const document = numbers("Counting", 60);
  const job = await createJob(millrace, document, { instance_count: 2, parameters: { EVERY: "2" } });
  await millrace.api("POST", `/jobs/${job}/start`);
  await untilJob(millrace, job, { status: "INACTIVE", records: { error: 60 } });

  await page.goto(`/jobs/${job}?tab=errors`);
  const pages = page.getByRole("navigation", { name: "Pages" });
  await expect(pages).toHaveText("1–50 of 60");
  await button(pages, "Older records").click();
  await expect(pages).toHaveText("51–60 of 60");
  await expect(records(page)).toHaveCount(10);
  await expect(button(pages, "Older records")).toBeDisabled();
  await button(pages, "Newer records").click();
  await expect(records(page)).toHaveCount(50);
  await page.getByLabel("Stage", { exact: true }).selectOption("Bin");
  await page.getByLabel("Code").selectOption("COMMON_0001");
  await page.getByLabel("Search error records").fill("no such text");
  await expect(page.getByText("The filters leave out 60 error records.")).toBeVisible();
  await page.getByLabel("Search error records").fill("58");
  await expect(pages).toHaveText("1–2 of 2");

  await button(page, "Replay all 2").click();
  await confirm(page, "Replay");
  await expect(report(page, "finished: 1 of 1 replayed, 1 failed again")).toHaveCount(2);

  await far.stop();
  await page.getByLabel("Search error records").fill("");
  await expect(report(page, "Any error records on the engine “Far” are left out.")).toBeVisible();
  await expect(pages).toHaveText("1–31 of 31");
});
