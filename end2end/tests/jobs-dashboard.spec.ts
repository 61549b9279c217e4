// The home page, and the navigation around it.

import { rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { CONNECTION_LOST, expect, test } from "../support";
import { addJob, jobOf, rowsOf, runJob, untilJob } from "../support/jobs";
import { button, confirm } from "../support/pages";
import { faulty, numbers } from "../support/pipelines";
import { review } from "../support/review";

test("the dashboard leads from an empty hub to a first job, and from trouble back to calm", async ({
  page,
  millrace,
  allowErrors,
}) => {
  // The list of engines tries the one that is down.
  allowErrors(CONNECTION_LOST);
  const attention = page.getByRole("region", { name: "Needs attention" });
  const entries = (group: string) => attention.getByRole("group", { name: group }).getByRole("listitem");
  const panel = (name: string) => page.getByRole("region", { name, exact: true });
  const calm = page.getByRole("heading", { name: "Nothing needs attention" });
  const home = () => page.getByRole("link", { name: "Dashboard" }).click();
  const trouble = join(millrace.folder, "trouble");
  await page.setViewportSize({ width: 1280, height: 720 });

  await page.goto("/");
  const steps = panel("Get started").getByRole("listitem");
  await expect(steps).toHaveText([/Done: Connect an engine/, /^\s*Publish a pipeline/, /^\s*Run it as a job/]);
  const links = page.getByRole("navigation", { name: "Main" }).getByRole("link");
  await expect(links.last()).toBeInViewport({ ratio: 1 });
  await expect(button(page, "Account")).toBeInViewport({ ratio: 1 });
  await review(page, "dashboard-first-run");
  const pipeline = await millrace.publishPipeline(numbers("Numbers"));
  await expect(steps.nth(1)).toContainText("Done");

  const steady = await addJob(millrace, pipeline, "Steady");
  const training = await addJob(millrace, pipeline, "Training", { labels: ["gpu"] });
  const brittle = await addJob(millrace, await millrace.publishPipeline(faulty("Brittle", trouble)), "Brittle");
  const timing = { cron: "0 0 29 2 *", dialect: "standard", time_zone: "UTC" };
  await millrace.api("POST", "/schedules", { name: "Leap day", action: "stop_job", target: steady, timing });
  await runJob(millrace, steady);

  await test.step("all is calm, and each figure leads to its list", async () => {
    await expect(calm).toBeVisible();
    await expect(panel("Get started")).toBeHidden();
    await expect(panel("Next firings").getByRole("listitem")).toHaveText(/^Stop “Steady” in \d/);
    await expect(panel("Jobs").getByRole("link", { name: "Active 1", exact: true })).toBeVisible();
    await review(page, "dashboard-calm");
    await panel("Jobs").getByRole("link", { name: "Inactive 2" }).click();
    await expect(rowsOf(page, "Jobs")).toHaveText([/Brittle/, /Training/]);
    await expect(links.and(page.locator("[aria-current]"))).toHaveText("Jobs");
    await home();
    await panel("Engines").getByRole("link", { name: "Available 1" }).click();
    await expect(page.getByLabel("Status")).toHaveValue("available");
    await expect(rowsOf(page, "Engines")).toHaveCount(1);
    await home();
  });

  const sequence = await millrace.api<{ id: string }>("POST", "/sequences", { name: "Night", steps: [{ jobs: [brittle] }] });
  const spare = await millrace.addEngine("Spare");
  await spare.stop();
  // Or the list of engines would load itself again for the new one, in the middle of a click.
  await page.reload();

  await test.step("trouble comes to the top by itself", async () => {
    await writeFile(trouble, "");
    await millrace.api("POST", `/sequences/${sequence.id}/start`);
    await millrace.api("POST", `/jobs/${training}/start`);
    await expect(entries("Jobs with a problem")).toHaveText([/Brittle.*Failed.*For \d+ .*DEV_FAULT/s, /Training.*Waiting.*For \d+ .*gpu/s]);
    await expect(entries("Engines that take no jobs")).toHaveText(/Spare.*Offline.*For \d+ .*Start it/s);
    await expect(entries("Waiting in the queue")).toHaveText(/Training.*First in line.*gpu/s);
    await expect(entries("Failed sequences")).toHaveText(/Night.*Failed.*ago.*“Brittle” did not finish/s);
    await expect(calm).toBeHidden();
    await review(page, "dashboard");
    await attention.getByRole("link", { name: "Jobs with a problem 2" }).click();
    await expect(rowsOf(page, "Jobs")).toHaveText([/Brittle/, /Training/]);
    await home();
    await attention.getByRole("link", { name: "Engines that take no jobs 1" }).click();
    await expect(rowsOf(page, "Engines")).toHaveText([/Spare/]);
    await home();
  });

  await test.step("a failed job is started again, or acknowledged", async () => {
    const entry = entries("Jobs with a problem").filter({ hasText: "Brittle" });
    await button(entry, "Start").click();
    await untilJob(millrace, brittle, { run_count: 2, status: "INACTIVE" });
    await page.reload();
    await button(entry, "Acknowledge").click();
    await confirm(page, "Acknowledge");
    await expect(entry).toBeHidden();
    expect(await jobOf(millrace, brittle)).toMatchObject({ problem: null });
  });

  await test.step("what is mended goes away", async () => {
    await rm(trouble);
    await millrace.api("POST", `/sequences/${sequence.id}/start`);
    await millrace.api("POST", `/jobs/${training}/stop`);
    await millrace.api("DELETE", `/engines/${spare.id}`);
    await expect(calm).toBeVisible();
  });
});
