// Check In, Edit, the version selector, History, Compare and deleting.

import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { CONNECTION_LOST, expect, type Millrace, refusedWith, test } from "../support";
import { Designer } from "../support/designer";
import { button, chooseFromMenu, confirm, jobStatus, row } from "../support/pages";
import { numbers } from "../support/pipelines";
import { review } from "../support/review";
import {
  checkIn,
  dialog,
  type Document,
  mode,
  press,
  revise,
  selectVersion,
  settingsOf,
  stored,
  versionSelector,
} from "../support/versions";

const MARKUP = "<img src=x onerror=alert(1)>";

interface Job {
  id: string;
  status: string;
  version: { name: string };
}

const batchSize = (size: number) => (document: Document) => void (settingsOf(document, "numbers").batch_size = size);

const createJob = (millrace: Millrace, pipeline: string, name: string) =>
  millrace.api<Job>("POST", "/jobs", { name, pipeline });

/** Opens History, and gives a way to find its entries. */
async function openHistory(page: Page) {
  await button(page, "History").click();
  return (version: string) => dialog(page, "History").getByRole("listitem", { name: version, exact: true });
}

async function showBatchSize(designer: Designer) {
  await designer.stage("Numbers").click();
  await designer.tab("Pace").click();
  return designer.field("Batch size");
}

test("a version is read-only until Edit, and editing v2 after v3 publishes v2.1", async ({ page, millrace }) => {
  await page.setViewportSize({ width: 1280, height: 720 });
  const id = await millrace.publishPipeline(numbers(`Orders ${MARKUP} of the whole northern region, by the hour`));
  await revise(millrace, id, batchSize(20), `Smaller ${MARKUP}`);
  const designer = await Designer.open(page, id);
  await expect(page.getByRole("heading", { level: 1 })).toContainText(MARKUP);
  await expect(versionSelector(page)).toHaveText("v2");
  await expect(mode(page)).toHaveText("Read-only mode");
  await expect(await showBatchSize(designer)).not.toBeEditable();
  await expect(button(page, "Check In")).toBeHidden();
  await expect(button(page, "More")).toBeInViewport({ ratio: 1 });

  await button(page, "Edit").press("Enter");
  await expect(mode(page)).toHaveText("Edit mode");
  await expect(button(page, "Check In")).toBeFocused();
  await page.reload();
  await expect(versionSelector(page)).toHaveText("v3-DRAFT");
  await expect(button(page, "More")).toBeInViewport({ ratio: 1 });
  await button(page, "Stage Library").click();
  await expect(designer.library).toBeHidden();
  await button(page, "Stage Library").click();
  await expect(designer.library).toBeVisible();
  await (await showBatchSize(designer)).fill("30");
  await checkIn(page, "Thirty");
  await expect(versionSelector(page)).toHaveText("v3");
  await expect(mode(page)).toHaveText("Read-only mode");

  await page.keyboard.press("ControlOrMeta+e");
  await (await showBatchSize(designer)).fill("40");
  await versionSelector(page).click();
  await expect(page.getByRole("menuitemradio")).toHaveText(["v4-DRAFT", /v3\s*Current\s*Thirty/, /v2.*<img/, /v1/]);
  await review(page, "versions-selector");
  await page.keyboard.press("Escape");
  await selectVersion(page, "v2");
  await page.reload();
  await expect(page.getByText("You are viewing v2. The latest is v4-DRAFT.")).toBeVisible();
  await expect(await showBatchSize(designer)).toHaveValue("20");

  await button(page, "Edit").click();
  await expect(dialog(page, "Edit v2")).toContainText("will be published as v2.1");
  await expect(dialog(page, "Edit v2")).toContainText(/v4-DRAFT.*restored for 30 days/s);
  await review(page, "versions-edit");
  await confirm(page, "Replace the draft");
  await expect(versionSelector(page)).toHaveText("v2.1-DRAFT");
  await expect(await showBatchSize(designer)).toHaveValue("20");
  await designer.field("Batch size").fill("21");
  await checkIn(page, "A fix for v2");
  await page.reload();
  await expect(versionSelector(page)).toHaveText("v2.1");
  await expect(await showBatchSize(designer)).toHaveValue("21");

  await selectVersion(page, "v1");
  await button(page, "Create Job").click();
  await confirm(page, "Create");
  await expect(jobStatus(page)).toHaveText("Inactive");
  expect((await millrace.api<{ items: Job[] }>("GET", "/jobs")).items.map((job) => job.version.name)).toEqual(["1"]);
});

test("Check In validates first, and History shows overrides, tags and what is in use", async ({
  page,
  millrace,
  allowErrors,
}) => {
  allowErrors(refusedWith(409), CONNECTION_LOST);
  const stages = [
    { id: "inbox", type: "directory", name: "Inbox", settings: { directory: join(millrace.folder, "missing") } },
    { id: "bin", type: "trash", inputs: ["inbox"] },
  ];
  const id = await millrace.importPipeline({ format: 1, name: "Files", stages });
  const designer = await Designer.open(page, id);
  const checkingIn = dialog(page, "Check In");
  const reason = page.getByLabel("Reason to publish anyway");

  await button(page, "Check In").click();
  await page.getByLabel("Commit message").fill(`Reads the share ${MARKUP}`);
  await expect(checkingIn).toContainText(/Validation failed.*Inbox › Directory.*missing/s);
  await press(checkingIn, "Publish and Close");
  await expect(reason).toBeFocused();
  await reason.fill(`Only production mounts it ${MARKUP}`);
  await review(page, "versions-check-in");
  await reason.press("Enter");
  await expect(versionSelector(page)).toHaveText("v1");
  await createJob(millrace, id, "Nightly files");

  await button(page, "Edit").click();
  await expect(mode(page)).toHaveText("Edit mode");
  await button(page, "Check In").click();
  await checkingIn.getByRole("button", { name: /Inbox › Directory/ }).click();
  await designer.field("Directory").fill(millrace.folder);
  await expect(designer.saveState).toHaveText("Saved");
  await page.route(`${millrace.engineUrl}/api/v1/validate`, (route) => route.abort("connectionrefused"));
  await button(page, "Check In").click();
  await expect(checkingIn).toContainText("Validation could not run");
  await expect(reason).toBeVisible();
  await page.unrouteAll();
  await button(checkingIn, "Try again").click();
  await expect(reason).toBeHidden();
  await page.getByLabel("Commit message").fill("Reads a local folder");
  await press(checkingIn, "Publish and Close");
  await expect(versionSelector(page)).toHaveText("v2");

  await millrace.api("PUT", `/pipelines/${id}/authoring-engine`, { engine: "system" });
  await page.reload();
  await button(page, "Edit").click();
  await button(page, "Check In").click();
  await expect(checkingIn).toContainText(/Validation could not run.*system engine/s);
  await press(checkingIn, "Cancel");
  await expect(versionSelector(page)).toHaveText("v3-DRAFT");
  await page.keyboard.press("ControlOrMeta+Shift+s");
  await page.getByLabel("Commit message").fill("From the train");
  await reason.fill("No engine in reach");
  await press(checkingIn, "Publish and Close");
  await expect(versionSelector(page)).toHaveText("v3");

  let entry = await openHistory(page);
  for (const [version, tag] of [["v1", "production"], ["v1", "old"], ["v1", MARKUP], ["v2", "production"]] as const) {
    await entry(version).getByRole("textbox").fill(tag);
    await page.keyboard.press("Enter");
    await expect(entry(version).getByRole("textbox")).toHaveValue("");
    await expect(button(entry(version), `Remove the tag ${tag}`)).toBeVisible();
  }
  await button(entry("v1"), "Remove the tag old").click();
  await expect(entry("v1").locator(".version-tags")).toHaveText(MARKUP);

  await page.reload();
  entry = await openHistory(page);
  await expect(entry("v3")).toContainText(/Current.*From the train.*overridden: No engine in reach.*system engine/s);
  await expect(entry("v2")).toContainText(/production.*Test Administrator, just now, from v1.*Validated on \w/s);
  await expect(entry("v1")).toContainText(`Validation overridden: Only production mounts it ${MARKUP}Inbox: `);
  await expect(entry("v1").locator(".version-tags")).toHaveText(MARKUP);
  await review(page, "versions-history");

  await button(page, "Delete v1").click();
  await press(dialog(page, "Delete v1?"), "Delete");
  await expect(dialog(page, "Delete v1?").getByRole("alert")).toContainText("Nightly files");
  await press(dialog(page, "Delete v1?"), "Cancel");
  await button(page, "Delete v3").click();
  await press(dialog(page, "Delete v3?"), "Delete");
  await expect(entry("v2")).toContainText("Current");
  await button(page, "Create a job for v1").click();
  await expect(page.getByRole("dialog").getByLabel("Version").locator(":checked")).toContainText("v1");
  await page.reload();
  await expect(versionSelector(page)).toHaveText("v2");
  entry = await openHistory(page);
  await expect(entry("v1")).toBeVisible();
  await expect(entry("v3")).toBeHidden();
  await button(page, "View v1").click();
  await expect(versionSelector(page)).toHaveText("v1");
});

test("Publish and Update moves the chosen jobs, and restarts one that runs", async ({ page, millrace }) => {
  const id = await millrace.publishPipeline(numbers("Counting"));
  const jobs: Job[] = [];
  for (const name of ["Busy", `Idle ${MARKUP}`, "Left behind"]) jobs.push(await createJob(millrace, id, name));
  const states = async () => {
    const now = await Promise.all(jobs.map((job) => millrace.api<Job>("GET", `/jobs/${job.id}`)));
    return now.map((job) => `${job.status} v${job.version.name}`);
  };
  await millrace.api("POST", `/jobs/${jobs[0]?.id ?? ""}/start`);
  await expect.poll(states).toEqual(["ACTIVE v1", "INACTIVE v1", "INACTIVE v1"]);
  await revise(millrace, id, batchSize(20));
  await Designer.open(page, id);
  await checkIn(page, "Smaller batches", "Publish and Update");

  const updating = dialog(page, "Update Jobs");
  await expect(row(page, "Busy")).toContainText("v1 Running");
  await expect(button(updating, "Update")).toBeDisabled();
  await updating.getByLabel("Choose all").check();
  await updating.getByLabel("Left behind").uncheck();
  await review(page, "versions-update-jobs");
  await press(updating, "Update");
  await expect(updating.getByRole("listitem")).toHaveText(["BusyRestarting on v2.", `Idle ${MARKUP}Moved to v2.`]);
  await review(page, "versions-update-outcomes");
  await press(updating, "Close");
  await expect.poll(states).toEqual(["ACTIVE v2", "INACTIVE v2", "INACTIVE v1"]);

  await page.reload();
  await button(page, "Edit").click();
  await checkIn(page, "For a new job alone", "Publish and Update");
  await press(updating, "Skip and Create Job");
  await expect(page.getByRole("dialog").getByLabel("Version").locator(":checked")).toContainText("v3");
  expect(await states()).toEqual(["ACTIVE v2", "INACTIVE v2", "INACTIVE v1"]);
});

test("a fragment is checked in without an engine, and its pipelines are updated", async ({ page, millrace }) => {
  const remover = { id: "drop", type: "field_remover", name: "Drop", settings: { fields: ["/a"] } };
  const document = { format: 1, kind: "fragment", name: "Tidy", stages: [remover] };
  const id = await millrace.publishPipeline(document);
  const source = { id, version: (await stored(millrace, id)).summary.published?.id, number: "1" };
  const host = (name: string) => ({
    format: 1,
    name,
    stages: [
      { id: "raw", type: "dev_raw_data" },
      { id: "tidy", type: "fragment", name: "Tidy", inputs: ["raw"], fragment: { source, document } },
      { id: "bin", type: "trash", inputs: ["tidy"] },
    ],
  });
  const published = await millrace.publishPipeline(host("Finished"));
  await millrace.importPipeline(host("Under way"));
  await millrace.api("PUT", `/pipelines/${id}/authoring-engine`, { engine: "system" });
  await revise(millrace, id, (fragment) => (settingsOf(fragment, "drop").fields = ["/b"]));

  await page.goto(`/fragments/${id}`);
  await checkIn(page, "Drops b", "Publish and Update");
  const updating = dialog(page, "Update Pipelines");
  await updating.getByLabel("Choose all").check();
  await press(updating, "Update");
  await expect(updating.getByRole("listitem")).toHaveText([/Finished.*published as v2/, /Under way.*in its draft/]);
  await press(updating, "Close");
  await expect(button(page, "Create Job")).toBeHidden();

  await page.goto(`/pipelines/${published}`);
  await button(page, "Compare with Previous Version").click();
  const changes = page.getByRole("region", { name: "Changes" }).locator(".change");
  await expect(changes).toHaveText(["Fragment versionTidy v1Tidy v2", "Inside › Drop › Fields/a/b"]);
});

test("Compare lists changes apart from moves, and shows no secret", async ({ page, millrace }) => {
  const layout = (top: number) => ({ numbers: { left: 0, top }, bin: { left: 640, top } });
  const parameters = { EVERY: "10", DB_PASSWORD: "first-s3cret" };
  const id = await millrace.publishPipeline({ ...numbers("Counting"), parameters, layout: layout(0) });
  const moveAll = (document: Document) => {
    document.layout = layout(80);
    Object.assign(settingsOf(document, "numbers"), { batch_size: 20, record_limit: undefined });
  };
  await revise(millrace, id, moveAll, "Smaller batches");
  await Designer.open(page, id);
  const comparing = dialog(page, "Compare Versions");
  const region = (name: string) => comparing.getByRole("region", { name, exact: true });
  const mark = (side: string, stage: string) => region(side).getByRole("group", { name: stage }).locator("[data-mark]");
  const section = (name: string) => region("Changes").getByRole("group", { name, exact: true });

  await button(page, "Compare with Previous Version").click();
  await expect(region("Changes").locator(".change-count")).toHaveText("1 change");
  await expect(region("Changes").locator(".change")).toHaveText(["Batch size5020"]);
  await comparing.getByText("2 stages moved").click();
  await expect(region("Changes").getByRole("listitem")).toHaveText(["Numbers0, 0 → 0, 80", "Bin640, 0 → 640, 80"]);
  await expect(mark("After", "Numbers")).toHaveAttribute("data-mark", "changed");
  await expect(mark("Before", "Bin")).toHaveAttribute("data-mark", "moved");

  await revise(millrace, id, (document) => {
    const remover = { id: "drop", type: "field_remover", name: MARKUP, inputs: ["numbers"], settings: { fields: ["/a"] } };
    document.stages = [...document.stages.map((stage) => (stage.id === "bin" ? { ...stage, inputs: ["drop"] } : stage)), remover];
    document.layout = { ...layout(80), drop: { left: 320, top: 80 } };
    document.parameters = { EVERY: "10", DB_PASSWORD: "second-s3cret" };
    settingsOf(document, "numbers").fields = [{ name: "key", type: "long_sequence" }];
  });
  await page.reload();
  await openHistory(page);
  await button(page, "Compare v3-DRAFT").click();
  await comparing.getByLabel("From", { exact: true }).selectOption({ label: "v1 · First version" });
  await expect(section("Numbers").locator(".change")).toHaveText(["Fields › row 1 › Nameidkey", "Batch size5020"]);
  await expect(section("Parameters").locator(".change")).toHaveText(["DB_PASSWORD‹secret 1›‹secret 2›"]);
  await expect(section("Links").locator("del")).toHaveText(["Numbers → Bin"]);
  await expect(section("Links").locator("ins")).toHaveText([`${MARKUP} → Bin`, `Numbers → ${MARKUP}`]);
  await expect(mark("After", MARKUP)).toHaveAttribute("data-mark", "added");
  await region("After").getByRole("group", { name: MARKUP }).click();
  await expect(section(MARKUP)).toHaveClass(/selected/);
  expect(await comparing.innerHTML()).not.toMatch(/s3cret|millrace-secret/);
  await review(page, "versions-compare");
});

test("More exports and duplicates, and what is deleted stays deleted", async ({ page, millrace, allowErrors }) => {
  allowErrors(refusedWith(404));
  const id = await millrace.publishPipeline(numbers("Counting"));
  await revise(millrace, id, batchSize(20), "Smaller batches");
  const designer = await Designer.open(page, id);
  await button(page, "Edit").click();
  await expect(mode(page)).toHaveText("Edit mode");
  await designer.field("Name").fill("Typed just now");
  await chooseFromMenu(page, "More", "Export");
  const [download] = await Promise.all([page.waitForEvent("download"), confirm(page, "Export")]);
  expect(await readFile(await download.path(), "utf8")).toContain("Typed just now");
  await expect(page.getByRole("dialog")).toBeHidden();

  await designer.field("Name").fill("Doomed");
  await button(page, "Delete Draft").click();
  await expect(page.getByRole("dialog")).toContainText("restored for 30 days");
  await confirm(page, "Delete");
  await expect(versionSelector(page)).toHaveText("v2");
  await expect(designer.field("Name")).toHaveValue("Counting");
  await page.reload();
  await expect(mode(page)).toHaveText("Read-only mode");
  await expect(designer.field("Name")).toHaveValue("Counting");

  await chooseFromMenu(page, "More", "Import");
  await expect(page.getByRole("dialog")).toHaveAccessibleName(/^Import/);
  await page.keyboard.press("Escape");
  await designer.command("Select a Version");
  await designer.choose("First version");
  await expect(versionSelector(page)).toHaveText("v1");
  await chooseFromMenu(page, "More", "Duplicate");
  await page.getByRole("dialog").getByLabel("Name").fill("Copy of the first");
  await confirm(page, "Duplicate");
  await expect(versionSelector(page)).toHaveText("v1-DRAFT");
  await expect(await showBatchSize(designer)).toHaveValue("50");

  await page.goBack();
  await button(page, "Delete Pipeline").click();
  await expect(page.getByRole("dialog")).toContainText("restored for 30 days");
  await review(page, "versions-delete");
  await page.getByLabel("Only v1").check();
  await confirm(page, "Delete");
  await expect(versionSelector(page)).toHaveText("v2");

  await chooseFromMenu(page, "More", "Delete Pipeline");
  await confirm(page, "Delete");
  await expect(page).toHaveURL("/pipelines");
  await page.goto(`/pipelines/${id}`);
  await page.getByRole("link", { name: "Look in the trash" }).click();
  await expect(row(page, "Counting")).toBeVisible();
});
