// Sequences: building one, watching it run, and stopping it.

import { expect, refusedWith, test } from "../support";
import { addJob, createJob, jobOf, rowsOf, untilJob } from "../support/jobs";
import { button, chooseFromMenu, confirm, row } from "../support/pages";
import { numbers } from "../support/pipelines";
import { review } from "../support/review";

test("a sequence is built, run step by step, stopped, scheduled, edited and deleted", async ({ page, millrace, allowErrors }) => {
  // The page may hear of the deletion, and ask for the sequence, before it leaves.
  allowErrors(refusedWith(400), refusedWith(404));
  const short = await millrace.publishPipeline(numbers("Short", 100));
  const [orders, report] = [await addJob(millrace, short, "Orders"), await addJob(millrace, short, "Report")];
  const feed = await createJob(millrace, numbers("Feed"));
  const dialog = page.getByRole("dialog");
  const step = (number: number) => dialog.getByRole("group", { name: `Step ${number}` });
  const progress = page.getByRole("region", { name: "Progress" });
  const cards = progress.locator("ul > li");
  const status = page.getByRole("status", { name: "Sequence status" });
  const stored = () => millrace.api("GET", new URL(page.url()).pathname);

  await test.step("build", async () => {
    await page.goto("/sequences");
    await expect(page.getByRole("heading", { name: "No sequences yet" })).toBeVisible();
    await button(page, "New sequence").first().click();
    await dialog.getByLabel("Name").fill("Night");
    await dialog.getByLabel("Time limit").fill("90");
    await button(step(1), "Report").click();
    await button(dialog, "Add step").click();
    await expect(step(2).getByRole("searchbox")).toBeFocused();
    await button(step(2), "Orders").click();
    await button(step(2), "Feed").click();
    await step(2).getByLabel("Ignore errors").check();
    await review(page, "sequence-form");
    await button(step(2), "Move up").click();
    await button(dialog, "Add step").click();
    await confirm(page, "Create");
    await expect(dialog.getByRole("alert")).toContainText("Step 3 has no jobs");
    await button(step(3), "Remove step").click();
    await confirm(page, "Create");
    await expect(status).toHaveText("Never run");
    expect(await stored()).toMatchObject({
      limit_minutes: 90,
      steps: [
        { jobs: [{ job: { id: orders } }, { job: { id: feed } }], ignore_error: true },
        { jobs: [{ job: { id: report } }], ignore_error: false },
      ],
    });
  });

  await test.step("the second step waits for all of the first", async () => {
    await button(page, "Start").click();
    await expect(cards).toHaveText([/Orders.*Finished.*100 in, 90 out/, /Feed.*Running.*: [1-9]/, /Report.*Pending/], { timeout: 60_000 });
    expect(await jobOf(millrace, report)).toMatchObject({ run_count: 0 });
    await expect(progress).toContainText(/Time runs out in 1 h \d\d min/);
    await review(page, "sequence");
    await millrace.api("POST", `/jobs/${feed}/stop`);
    await expect(status).toHaveText("Finished with errors", { timeout: 60_000 });
    await expect(cards).toHaveText([/Finished/, /Stopped/, /Finished.*100 in/]);
  });

  await test.step("start and stop from the list", async () => {
    await page.getByRole("navigation").getByRole("link", { name: "Sequences" }).click();
    const night = row(page, "Orders + Feed → Report");
    await button(night, "Start").click();
    await expect(night).toContainText("At step 1 of 2.");
    await review(page, "sequences");
    await button(night, "Stop").click();
    await confirm(page, "Stop");
    await expect(night).toContainText(/Stopped.*Test Administrator stopped it\./, { timeout: 60_000 });
    await untilJob(millrace, feed, { status: "INACTIVE", run_count: 2 });
    expect(await jobOf(millrace, report)).toMatchObject({ run_count: 1 });

    await night.getByRole("link", { name: "Night" }).click();
    await expect(cards.last()).toContainText("Not run");
    await expect(rowsOf(page, "Runs")).toContainText(["Stopped", "Finished with errors"]);
    await button(page, "Run 1").click();
    await expect(progress.getByRole("heading", { name: "Run 1" })).toBeVisible();
    await expect(cards.last()).toContainText("Finished");
  });

  await test.step("schedule, edit and delete", async () => {
    await button(page, "New schedule").click();
    await expect(dialog.getByLabel("Name")).toHaveValue("Start Night");
    await dialog.getByLabel("Not before").fill("2080-01-01T00:00");
    await confirm(page, "Create");
    await expect(rowsOf(page, "Schedules")).toContainText(["Start sequence Night"]);

    await expect(millrace.api("DELETE", `/jobs/${feed}`)).rejects.toThrow("This job is in the sequence “Night”");
    await chooseFromMenu(page, "Sequence actions", "Edit sequence");
    await button(step(1), "Remove Feed").click();
    await button(step(2), "Add job").click();
    await button(step(2), "Orders").click();
    await confirm(page, "Save");
    await expect(cards).toHaveText(["Orders", "Report", "Orders"]);
    await millrace.api("DELETE", `/jobs/${feed}`);

    await page.goto(`/jobs/${report}?tab=schedules`);
    await page.getByRole("tabpanel").getByRole("link", { name: "Night" }).click();
    await chooseFromMenu(page, "Sequence actions", "Delete sequence");
    await confirm(page, "Delete");
    await expect(page.getByRole("heading", { name: "No sequences yet" })).toBeVisible();
    expect(await millrace.api("GET", "/schedules")).toMatchObject({ total: 0 });
  });
});
