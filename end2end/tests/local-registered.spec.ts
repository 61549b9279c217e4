// An engine that was alone is registered: the three types of pipeline, publishing, reverting, history and downloads.

import type { Page } from "@playwright/test";
import { ADMIN, expect, type Millrace, refusedWith } from "../support";
import type { Designer } from "../support/designer";
import { endless, test } from "../support/local";
import { button, chooseFromMenu, confirm, jobStatus, row } from "../support/pages";
import { review } from "../support/review";

interface Version {
  number: string;
  message: string;
}

/** The numbers and messages that the hub has of the pipeline with this name, newest first. */
async function onHub(millrace: Millrace, name: string): Promise<string[]> {
  const { items } = await millrace.api<{ items: [{ id: string }] }>("GET", `/pipelines?search=${name}`);
  const versions = await millrace.api<Version[]>("GET", `/pipelines/${items[0].id}/versions`);
  return versions.map(({ number, message }) => `${number} ${message}`);
}

async function describe(designer: Designer, text: string): Promise<void> {
  await designer.field("Description").fill(text);
  await designer.field("Description").blur();
  await expect(designer.saveState).toHaveText("Saved");
}

const history = (page: Page) => page.getByRole("table", { name: "Versions" }).locator("td.name");

test.beforeEach(async ({ home }) => {
  await home.start("alone");
  await home.setUp();
  await home.write("kafka", endless("Kafka to HDFS", "first"));
  await home.write("extra", endless("Remove Extra Fields"));
  await home.start("registered");
});

test("pipelines are published from Home, several with one message", async ({ page, home, millrace, allowErrors }) => {
  allowErrors(refusedWith(409), refusedWith(422));
  await home.write("unfinished", { format: 1, name: "Unfinished", stages: [] });
  await home.show();
  await page.getByLabel("Select all on this page").check();
  await button(page.getByRole("toolbar"), "Publish Pipeline").click();

  await page.getByLabel("Email").fill(ADMIN.email);
  await page.getByLabel("Password", { exact: true }).fill("not the password");
  await confirm(page, "Sign in");
  await expect(page.getByRole("dialog")).toContainText("The hub refused the sign-in.");
  await review(page, "local-hub-sign-in");
  await page.getByLabel("Password", { exact: true }).fill(ADMIN.password);
  await confirm(page, "Sign in");

  await expect(page.getByRole("dialog", { name: "Publish Pipeline" })).toBeVisible();
  await review(page, "local-publish");
  await home.commit("From the laptop");
  await expect(page.getByRole("dialog")).toContainText("Published: 2 of 3.");
  await expect(page.getByRole("dialog")).toContainText("“Unfinished” cannot be published until it is valid.");
  await confirm(page, "Done");
  await expect(row(page, "Kafka to HDFS")).toContainText("Publishedv1");
  await expect(row(page, "Unfinished")).toContainText("Local");
  for (const name of ["Kafka", "Remove"]) expect(await onHub(millrace, name)).toEqual(["1 From the laptop"]);

  await button(page, "Sign out of the hub").click();
  await expect(button(page, "Sign in to the hub")).toBeVisible();
  expect(await millrace.api("GET", "/tokens")).not.toContainEqual(expect.objectContaining({ name: "Engine laptop" }));
});

test("a change shows as an asterisk, and is reverted or published", async ({ page, home, millrace }) => {
  await home.signInToHub();
  const designer = await home.open("kafka");
  await home.publish("One", "1");
  await expect(home.title).toHaveText("Kafka to HDFS");

  await describe(designer, "a mistake");
  await expect(home.title).toHaveText("Kafka to HDFS *");
  await home.show();
  await page.getByRole("link", { name: "Kafka to HDFS *" }).click();
  await expect(home.title).toHaveText("Kafka to HDFS *");
  await chooseFromMenu(page, "Control Hub Options", "Revert Changes");
  await review(page, "local-revert");
  await confirm(page, "Yes");
  await expect(home.title).toHaveText("Kafka to HDFS");
  await expect(designer.field("Description")).toHaveValue("first");
  expect(await home.read("kafka")).not.toContain("a mistake");

  await describe(designer, "second");
  await home.publish("Two", "2");
  await expect(home.title).toHaveText("Kafka to HDFS");
  expect(await onHub(millrace, "Kafka")).toEqual(["2 Two", "1 One"]);
});

test("an older version is got from the commit history, and publishing it makes 2.1", async ({ page, home, millrace }) => {
  await home.signInToHub();
  const designer = await home.open("kafka");
  for (const number of ["1", "2", "3"]) {
    await describe(designer, `as of ${number}`);
    await home.publish(`Commit ${number}`, number);
  }
  await chooseFromMenu(page, "Control Hub Options", "Commit History");
  await expect(history(page)).toHaveText([/^3Current/, "2", "1"]);
  await button(page, "Compare v2").click();
  await expect(page.getByRole("region", { name: "Changes" })).toContainText(/as of 1.*as of 2/);
  await confirm(page, "Done");

  await chooseFromMenu(page, "Control Hub Options", "Commit History");
  await button(page, "Get v2").click();
  await expect(designer.field("Description")).toHaveValue("as of 2");
  await expect(home.type).toHaveText("Publishedv2");
  await describe(designer, "a branch");
  await home.publish("Mend 2", "2.1");
  await chooseFromMenu(page, "Control Hub Options", "Commit History");
  await expect(history(page)).toHaveText([/^2\.1Current/, "3", "2", "1"]);
  await review(page, "local-history");
  expect((await onHub(millrace, "Kafka"))[0]).toBe("2.1 Mend 2");
});

test("a published pipeline is downloaded with all its versions", async ({ page, home, millrace, allowErrors }) => {
  allowErrors(refusedWith(503));
  const pipeline = await millrace.publishPipeline(endless("Made elsewhere", "old"));
  await millrace.api("POST", "/pipelines/commit", { pipeline, document: endless("Made elsewhere", "new"), message: "Second" });
  await millrace.importPipeline(endless("Only a draft"));
  await home.signInToHub();
  await home.show();
  await chooseFromMenu(page, "Create New Pipeline", "Download Published Pipeline");
  await expect(page.getByRole("dialog").locator("td.name")).toHaveText([/Made elsewhere/]);
  await button(page, "Download Made elsewhere").click();
  await expect(page.getByRole("link", { name: "Downloaded. Open it" })).toBeVisible();
  await review(page, "local-download");
  await confirm(page, "Done");
  await expect(row(page, "Made elsewhere")).toContainText("Publishedv2");

  await millrace.stop();
  const designer = await home.open("made-elsewhere");
  await chooseFromMenu(page, "Control Hub Options", "Commit History");
  await expect(page.getByRole("dialog")).toContainText("The hub does not answer this engine");
  await button(page, "Get v1").click();
  await expect(designer.field("Description")).toHaveValue("old");
  await chooseFromMenu(page, "Start", "Start Pipeline");
  await expect(home.status).toHaveText("Running");
  await button(page, "Stop").click();
  await expect(home.status).toHaveText("Inactive");
});

test("a job's pipeline shows while it runs, is read-only, and can be stopped", async ({ page, home, millrace, allowErrors }) => {
  allowErrors(refusedWith(404));
  await home.signInToHub();
  await home.open("kafka");
  await home.publish("One", "1");
  const pipeline = await millrace.publishPipeline(endless("Sales"));
  const settings = { name: "Nightly sales", pipeline, labels: ["laptop"], failover: "never_twice" };
  const job = await millrace.api<{ id: string }>("POST", "/jobs", settings);
  await home.show();
  await millrace.api("POST", `/jobs/${job.id}/start`);

  await test.step("Home tells the three types apart", async () => {
    await expect(row(page, "Sales").getByRole("cell")).toContainText(["Job “Nightly sales”", "Control Hubv1", "Running"]);
    await expect(row(page, "Kafka to HDFS").locator(".badges")).toHaveText("Publishedv1");
    await expect(row(page, "Remove Extra Fields").locator(".badges")).toHaveText("Local");
    await review(page, "local-home");
  });

  await test.step("stopped on the hub, it goes", async () => {
    await millrace.api("POST", `/jobs/${job.id}/stop`);
    await expect(row(page, "Sales")).toBeHidden();
    await expect.poll(() => millrace.api("GET", `/jobs/${job.id}`)).toMatchObject({ status: "INACTIVE", problem: null });
    await millrace.api("POST", `/jobs/${job.id}/start`);
  });

  await test.step("it can only be watched", async () => {
    await page.getByRole("link", { name: "Sales" }).click();
    await expect(page.getByRole("status", { name: "Mode" })).toHaveText("Read-only mode");
    await expect(home.status).toHaveText("Running");
    await expect(page.locator(".totals dd").first()).toHaveText(/^[1-9]/);
    await expect(button(page, "Preview")).toBeHidden();
    await review(page, "local-controlled");
    const draft = `${home.url}/api/v1${new URL(page.url()).pathname}/draft`;
    expect((await page.request.put(draft, { data: { revision: 0, document: endless("Mine") } })).status()).toBe(403);
  });

  await test.step("the hub shows who stopped it, and does not start it again", async () => {
    await button(page, "Stop").click();
    await confirm(page, "Stop");
    await expect(page.getByRole("heading", { name: "Home" })).toBeVisible();
    await expect(row(page, "Sales")).toBeHidden();
    await page.goto(`/jobs/${job.id}`);
    await expect(jobStatus(page)).toContainText("Stopped on engine");
    await expect(page.getByRole("alert").first()).toContainText("Stopped on the engine “laptop” by its administrator, Engine Owner.");
    await review(page, "local-stopped-on-hub");
    expect(await millrace.api("GET", `/jobs/${job.id}`)).toMatchObject({ status: "INACTIVE", run_count: 2 });
  });
});
