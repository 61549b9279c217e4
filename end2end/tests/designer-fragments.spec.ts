import type { Page } from "@playwright/test";
import { expect, test } from "../support";
import { Designer } from "../support/designer";
import {
  createFragment,
  hostOf,
  pick,
  six,
  sorter,
  startFragmentFrom,
  theirEmbedding,
  theirStandalone,
  trash,
} from "../support/fragments";
import { button, chooseFromMenu, confirm, jobStatus, jobTotals, row } from "../support/pages";
import { Preview } from "../support/preview";
import { download, file, names, upload } from "../support/repository";
import { review } from "../support/review";
import { checkIn, dialog, revise, settingsOf, stored, versionSelector } from "../support/versions";

const MARKUP = "<img src=x onerror=alert(1)>";

async function reload(page: Page, designer: Designer): Promise<void> {
  await expect(designer.saveState).toHaveText("Saved");
  await page.reload();
  await expect(button(page, "Preview")).toBeEnabled();
}

/** Previews, and expects how many records reach each of these stages. */
async function expectArrivals(page: Page, designer: Designer, arrivals: Record<string, number>): Promise<void> {
  await button(page, "Preview").click();
  for (const [name, count] of Object.entries(arrivals)) await expect(designer.counts(name).first()).toHaveText(`${count}`);
}

test("a blank fragment is previewed with a test origin, and is offered only once it is published", async ({ page, millrace }) => {
  const host = await millrace.importPipeline({ format: 1, name: "Host", stages: [six] });
  await page.goto("/fragments");
  await button(page, "New pipeline fragment").click();
  await page.getByLabel("Name", { exact: true }).fill("Stamp");
  await page.getByLabel("Description").fill(MARKUP);
  await confirm(page, "Next");
  await confirm(page, "Create");
  await expect(page).toHaveURL(/\/fragments\/\w+/);
  const [designer, preview, fragmentUrl] = [new Designer(page), new Preview(page), page.url()];

  await designer.tab("Test Origin").click();
  await designer.field("Test origin").selectOption({ label: "Dev Raw Data" });
  await designer.field("Data").fill('{"from": "the test origin"}');
  await button(designer.library, "Field Flattener").click();
  await expect(designer.library.getByRole("heading", { name: "Fragments" })).toHaveCount(0);
  await reload(page, designer);
  await button(page, "Preview").click();
  await preview.press("Next stage");
  await expect(preview.heading).toHaveText("Field Flattener");
  await expect(preview.value(1, "/from")).toHaveText("the test origin");

  await Designer.open(page, host);
  const shelf = designer.library.getByRole("group", { name: "Fragments" });
  await expect(shelf).toContainText("None is published yet");

  await page.goto(fragmentUrl);
  await expect(button(page, "Preview")).toBeEnabled();
  await checkIn(page, "First");
  await Designer.open(page, host);
  await expect(button(shelf, "Stamp")).toContainText(`v1 · ${MARKUP}`);
  await designer.library.getByRole("searchbox").fill("flatten");
  await expect(shelf).toBeHidden();
  await designer.library.getByRole("searchbox").fill("sta");
  await button(shelf, "Stamp").press("Enter");
  await expect(page.getByRole("dialog")).toContainText("This version has no parameters");
  await page.keyboard.press("Enter");
  await expect(designer.stage("Stamp")).toContainText("Fragment v1");
  await reload(page, designer);
  await expect(designer.linkBetween("Six", "Stamp")).toHaveCount(1);
});

test("selected stages become a draft, or a published fragment that takes their place in one step", async ({ page, millrace }) => {
  const [mark, route] = sorter("").stages;
  const stages = [six, { ...mark, inputs: ["six"] }, route, trash("Large", "route.large"), trash("Small", "route.default")];
  const rules = [{ id: "tagged", kind: "data", enabled: true, on: "mark", condition: "${record:value('/tag') != TAG}" }];
  const parameters = { TAG: "seen", LIMIT: "4", SPARE: "" };
  const id = await millrace.importPipeline({ format: 1, name: "Orders", parameters, stages, rules });
  const designer = await Designer.open(page, id);

  await startFragmentFrom(designer, "Large", "Small");
  await expect(page.getByRole("dialog")).toContainText("records enter at both “Large” and “Small”");
  await confirm(page, "Back to the pipeline");

  await designer.selectPipeline();
  await startFragmentFrom(designer, "Mark");
  await page.getByRole("checkbox", { name: /^Publish it/ }).uncheck();
  await createFragment(page, "Only a draft");
  await expect(dialog(page, "Fragment created")).toContainText("It is a draft");
  await review(page, "fragments-drafted");
  await page.getByRole("link", { name: "Open Fragment" }).click();
  await expect(versionSelector(page)).toHaveText("v1-DRAFT");
  await expect(designer.stages).toHaveCount(1);

  await Designer.open(page, id);
  await startFragmentFrom(designer, "Mark", "Route");
  await expect(page.getByRole("dialog")).toContainText("2 stages, 2 parameters, 1 rule and 2 outputs");
  await page.getByRole("dialog").getByLabel("Name").fill(MARKUP);
  await review(page, "fragments-create");
  await confirm(page, "Create");
  await expect(designer.stage(MARKUP)).toContainText("Fragment v1");
  await expect(button(designer.library, MARKUP)).toBeVisible();
  await expect(button(designer.library, "Only a draft")).toHaveCount(0);
  await button(page, "Undo").click();
  await expect(designer.stages).toHaveCount(5);
  await button(page, "Redo").click();

  await reload(page, designer);
  await expect(designer.stages).toHaveCount(4);
  const { document } = await stored(millrace, id);
  expect(document.parameters).toEqual(parameters);
  expect(document.stages[1]).toMatchObject({ fragment: { document: { rules: [{ id: "tagged" }] } } });
  await expectArrivals(page, designer, { Large: 2, Small: 4 });
  await checkIn(page, "With a fragment");
});

test("two uses have values of their own or share them, expand and collapse, and run in a job", async ({ page, millrace }) => {
  await millrace.publishPipeline({ ...sorter("Sort by size"), parameters: { TAG: MARKUP, LIMIT: "2" } }, MARKUP);
  const id = await millrace.importPipeline({ format: 1, name: "Twice", stages: [six] });
  const designer = await Designer.open(page, id);
  const joining = page.getByRole("list", { name: "Parameters in this pipeline" }).getByRole("listitem");

  await pick(page, designer, "Sort by size");
  await expect(joining).toHaveText(["Sortb_01_TAG", "Sortb_01_LIMIT"]);
  await confirm(page, "Add");
  await pick(page, designer, "Sort by size");
  const prefix = page.getByRole("dialog").getByLabel("Parameter prefix");
  await expect(prefix).toHaveValue("Sortb_02_");
  await prefix.fill("2nd");
  await expect(page.getByRole("dialog").getByRole("alert")).toContainText("does not start with a digit");
  await expect(button(page.getByRole("dialog"), "Add")).toBeDisabled();
  await prefix.fill("Sortb_01_");
  await expect(joining).toHaveText(["Sortb_01_TAGShared", "Sortb_01_LIMITShared"]);
  await review(page, "fragments-add");
  await confirm(page, "Add");

  await designer.stage("Sort by size 2").click();
  await designer.tab("Parameters").click();
  await expect(page.getByRole("tabpanel")).toContainText(`default is ${MARKUP}. Shared with “Sort by size”.`);
  await review(page, "fragments-parameters");
  await designer.field("Parameter prefix").fill("TOP_");
  await designer.field("Parameter prefix").press("Tab");
  await designer.field("TOP_LIMIT").fill("5");
  await button(designer.library, "Trash").click();
  await designer.field("Inputs").selectOption("sort_by_size_02.route.default");
  await button(page, "Auto Arrange").click();
  await designer.stage("Sort by size").click();
  await designer.tab("Outputs").click();
  const outputs = page.getByRole("tabpanel").getByRole("cell");
  await expect(outputs).toHaveText(["Route · large", "Sort by size 2", "Route · default", "Nothing yet"]);
  await review(page, "fragments-outputs");
  await button(designer.library, "Trash").click();

  await reload(page, designer);
  const values = { Sortb_01_TAG: MARKUP, Sortb_01_LIMIT: "2", TOP_TAG: MARKUP, TOP_LIMIT: "5" };
  expect((await stored(millrace, id)).document.parameters).toEqual(values);
  await button(page, "Expand Fragments").click();
  await expect(designer.stage("Mark")).toHaveCount(2);
  await designer.stage("Mark").last().click();
  await expect(designer.field("Expression")).toHaveValue("${TOP_TAG}");
  await expect(designer.field("Expression")).not.toBeEditable();
  await review(page, "fragments-expanded");
  await designer.selectPipeline();
  await button(page, "Collapse Fragments").click();
  await expect(designer.stage("Mark")).toHaveCount(0);

  await checkIn(page, "Sorted twice");
  await button(page, "Create Job").click();
  await page.getByRole("dialog").getByLabel("Sortb_01_LIMIT").fill("3");
  await confirm(page, "Create and start");
  await expect(jobTotals(page)).toHaveText(["6", "6", "0"]);
  await expect(jobStatus(page)).toHaveText("Inactive");
  await expect(row(page, "Mark").last().getByRole("cell")).toContainText(["Mark", "3", "3", "0"]);
  await expect(row(page, "Trash 2").getByRole("cell")).toContainText(["Trash 2", "3"]);
});

test("a box moves to another version, and Publish and Update moves the pipelines that are chosen", async ({ page, millrace }) => {
  const fragment = await millrace.publishPipeline(sorter("Sorter"));
  const moved = await millrace.publishPipeline(await hostOf(millrace, fragment, "Moved"));
  const left = await millrace.importPipeline(await hostOf(millrace, fragment, "Left behind"));
  const designer = await Designer.open(page, fragment);
  await button(page, "Edit").click();
  await designer.stage("Route").click();
  await designer.field("Condition").fill("${record:value('/n') >= LIMIT}");
  await checkIn(page, "The limit is large too", "Publish and Update");
  const update = dialog(page, "Update Pipelines");
  await expect(update.getByRole("checkbox", { name: "Left behind" })).not.toBeChecked();
  await update.getByRole("checkbox", { name: "Moved" }).check();
  await confirm(page, "Update");
  await expect(update).toContainText("Updated, and published as v2");

  await Designer.open(page, moved);
  await expect(designer.stage("Sort")).toContainText("Fragment v2");
  await expectArrivals(page, designer, { Large: 3, Small: 3 });
  await Designer.open(page, moved);
  await designer.stage("Sort").click();
  await expect(designer.field("Version")).toBeDisabled();

  await Designer.open(page, left);
  await designer.stage("Sort").click();
  await expect(page.getByText("v2 available")).toBeVisible();
  await review(page, "fragments-properties");
  await button(page, "Update to v2").click();
  await expect(page.getByText("v2 available")).toBeHidden();

  const rename = [{ output: "huge", condition: "${record:value('/n') > LIMIT * 2}" }];
  await revise(millrace, fragment, (document) => (settingsOf(document, "route").routes = rename), "Huge");
  await expect(page.getByText("v3 available")).toBeVisible();
  await designer.field("Version").selectOption({ label: "v3 · Huge" });
  await expect(page.getByRole("log")).toContainText(/Removed 1 link \(to “.+”\).* that v3 has no place for/);
  await expect(designer.links).toHaveCount(2);
  await button(page, "Undo").click();

  await reload(page, designer);
  await expect(designer.stage("Sort")).toContainText("Fragment v2");
  await expect(designer.links).toHaveCount(3);
  expect((await stored(millrace, left)).document.parameters).toEqual({ S_TAG: "seen", S_LIMIT: "4" });
  await designer.stage("Sort").click();
  await page.getByRole("link", { name: "Open “Sorter”" }).click();
  await expect(versionSelector(page)).toHaveText("v2");
});

test("a fragment travels alone or inside a pipeline, and an issue in it leads to its stage", async ({ page, millrace }) => {
  const fragment = await millrace.publishPipeline(sorter("Sorter"));
  const host = await millrace.importPipeline(await hostOf(millrace, fragment, "Carrier"));
  const exported = [];
  for (const id of [fragment, host]) {
    await Designer.open(page, id);
    await chooseFromMenu(page, "More", "Export");
    exported.push(await download(page));
  }
  await page.goto("/fragments");
  for (const id of [host, fragment]) await millrace.api("DELETE", `/pipelines/${id}`);
  const [alone, carrier] = exported.map(({ buffer }) => buffer.toString());
  const broken = carrier?.replaceAll("${TAG}", "${TAG +}").replaceAll("Carrier", "Broken").replaceAll("Sorter", "Faulty");

  const files = { "alone.json": alone?.replaceAll("Sorter", "Alone"), "carrier.json": carrier, "broken.json": broken };
  await upload(page, ...Object.entries(files).map(([name, text]) => file(name, text ?? "")));
  for (const name of ["Alone", "Carrier", "Sorter"]) await expect(page.getByRole("group", { name })).toContainText("Ready");
  const brokenPath = await page.getByRole("link", { name: "Open Broken" }).getAttribute("href");
  await page.getByRole("link", { name: "Open Carrier" }).click();
  const designer = new Designer(page);
  await expect(designer.stage("Sort")).toContainText("Fragment v1");
  await expectArrivals(page, designer, { Large: 2, Small: 4 });
  await checkIn(page, "Imported");

  await page.goto(brokenPath ?? "");
  await designer.stage("Sort").click();
  const issues = page.getByRole("region", { name: "Issues inside the fragment" });
  await expect(issues).toContainText("In “Mark”: The expression is malformed");
  await review(page, "fragments-issues");
  await issues.getByRole("button").click();
  await expect(designer.field("Expression")).toBeFocused();

  await page.goto("/fragments");
  await expect(names(page)).toHaveCount(3);
});

test("StreamSets' standalone and embedded fragments are imported, and work", async ({ page }) => {
  await page.goto("/fragments");
  await upload(page, file("alone.json", JSON.stringify(theirStandalone)), file("floors.json", JSON.stringify(theirEmbedding)));
  for (const name of ["Split alone", "Floors", "Split by floor"]) {
    await expect(page.getByRole("group", { name })).toContainText("Ready");
  }
  await page.getByRole("link", { name: "Open Floors" }).click();
  const [designer, preview] = [new Designer(page), new Preview(page)];
  await reload(page, designer);
  await designer.stage("Split 1").click();
  await designer.tab("Parameters").click();
  await expect(designer.field("SP_FLOOR")).toHaveValue("5");
  await expect(button(designer.library, "Split by floor")).toContainText("v1");
  await expectArrivals(page, designer, { High: 1, Low: 5 });

  await page.goto("/fragments");
  await expect(row(page, "Split alone")).toContainText("Processors");
  await names(page).filter({ hasText: "Split alone" }).click();
  await button(page, "Preview").click();
  await expect(preview.value(1, "/n")).toHaveText("9");
});
