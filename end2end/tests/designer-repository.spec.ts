// The pipeline repository: creating, lists, samples, the trash, export and import.

import { expect, type Millrace, refusedWith, test } from "../support";
import { button, confirm, row } from "../support/pages";
import { numbers } from "../support/pipelines";
import {
  act,
  actOnSelection,
  createPipeline,
  download,
  file,
  names,
  outcomes,
  radio,
  select,
  upload,
} from "../support/repository";
import { review } from "../support/review";
import { unzip, zip } from "../support/zip";

const MARKUP = "<img src=x onerror=alert(1)>";

interface Detail {
  revision: number;
  summary: { authoring_engine: string | null; description: string };
  document: { name: string; stages: object[] };
}

const stored = (millrace: Millrace, id: string) => millrace.api<Detail>("GET", `/pipelines/${id}`);
const idIn = (url: string) => new URL(url).pathname.replace(/.*\//, "");

async function edit(millrace: Millrace, id: string, document: object): Promise<void> {
  await millrace.api("PUT", `/pipelines/${id}/draft`, { revision: (await stored(millrace, id)).revision, document });
}

test("a blank pipeline and a fragment are created step by step, from the keyboard", async ({ page, millrace }) => {
  await page.goto("/pipelines");
  await button(page, "New pipeline").click();
  await page.keyboard.type(`Customers ${MARKUP}`);
  await page.keyboard.press("Tab");
  await page.keyboard.type("Who buys what");
  await expect(radio(page, "Data Collector")).toBeChecked();
  await expect(radio(page, "Transformer")).toHaveAccessibleDescription(/Apache Spark/);
  await review(page, "repository-new");
  await page.keyboard.press("Enter");
  const engines = page.getByRole("dialog", { name: "Select an Authoring Data Collector" });
  await expect(engines.getByRole("radio").first()).toBeFocused();
  await review(page, "repository-new-engine");
  await confirm(page, "Back");
  await expect(page.getByLabel("Description")).toHaveValue("Who buys what");
  await page.keyboard.press("Enter");
  await expect(radio(page, "local")).toBeEnabled();
  await page.keyboard.press("Tab");
  await expect(radio(page, "local")).toBeFocused();
  await page.keyboard.press("Enter");
  await expect(page.getByRole("heading", { name: `Customers ${MARKUP}` })).toBeVisible();
  const [engine] = await millrace.api<[{ id: string }]>("GET", "/engines");
  expect((await stored(millrace, idIn(page.url()))).summary.authoring_engine).toBe(engine.id);

  await page.goto("/fragments");
  await button(page, "New pipeline fragment").click();
  await page.keyboard.type("Given up");
  await page.keyboard.press("Enter");
  await expect(engines).toBeVisible();
  await page.keyboard.press("Escape");
  await expect(button(page, "New pipeline fragment")).toBeFocused();
  await page.keyboard.press("Enter");
  await expect(page.getByRole("dialog", { name: "New Pipeline Fragment" })).not.toContainText("Sample");
  await page.keyboard.type("Mask cards");
  await confirm(page, "Next");
  await radio(page, "System engine").check();
  await confirm(page, "Create");
  await expect(page).toHaveURL(/\/fragments\/\w+/);
  expect((await stored(millrace, idIn(page.url()))).summary.authoring_engine).toBe("system");

  await page.goto("/fragments");
  await expect(names(page)).toHaveText(["Mask cards"]);
  await page.goto("/pipelines");
  await expect(page.locator("tbody tr")).toHaveText([/Customers <img.*Who buys what.*Draft.*Data Collector/]);
});

test("system and user-defined samples are looked at and started from", async ({ page, millrace }) => {
  const own = `House style ${MARKUP}`;
  await millrace.publishPipeline({ ...numbers(own), description: `How we count ${MARKUP}` });
  await page.goto("/pipelines");
  await act(page, own, "Use as Sample Pipeline");
  await expect(row(page, own).locator(".badge")).toHaveText(["v1", "Sample"]);

  await page.goto("/samples");
  await expect(row(page, own)).toContainText("User-defined");
  expect(await row(page, "System").count()).toBeGreaterThanOrEqual(6);
  await review(page, "repository-samples");
  await button(page, "Shop orders").click();
  await expect(page).toHaveURL(/sample=/);
  await page.reload();
  const viewer = page.getByRole("dialog", { name: "Shop orders" });
  await viewer.getByRole("group", { name: "Orders", exact: true }).click();
  await expect(viewer.getByRole("region", { name: "Details" })).toContainText("Rye flour");
  await review(page, "repository-sample-viewer");
  await confirm(page, "Create Pipeline");
  await expect(page.getByLabel("Name", { exact: true })).toHaveValue("Shop orders");
  await confirm(page, "Next");
  await expect(radio(page, "Shop orders")).toBeChecked();
  await review(page, "repository-new-sample");
  await page.getByLabel("Sample type", { exact: true }).selectOption("User-defined samples");
  await expect(page.getByRole("dialog").getByRole("radio")).toHaveCount(1);
  await expect(radio(page, own)).toBeChecked();
  await confirm(page, "Next");
  await confirm(page, "Create");
  await expect(page).toHaveURL(/\/pipelines\/\w+/);
  await page.reload();
  await expect(page.locator(".stage")).toHaveText([/Numbers/, /Bin/]);

  await page.goto("/pipelines");
  await createPipeline(page, "My orders", { sample: "Shop orders" });
  await page.reload();
  await expect(page.locator(".stage")).toHaveCount(7);

  await page.goto("/samples");
  await page.getByLabel("Filter by sample type").selectOption("User-defined samples");
  await expect(names(page)).toHaveText([own]);
  await button(page, `Remove ${own} from Sample Pipelines`).click();
  await expect(page.getByRole("heading", { name: "No matches" })).toBeVisible();
  await page.reload();
  await expect(page.getByRole("heading", { name: "No matches" })).toBeVisible();
});

test("a list follows the hub, and keeps its search, filters, order and page in the address", async ({ page, millrace }) => {
  await page.goto("/pipelines");
  for (let index = 10; index < 62; index++) {
    await millrace.api("POST", "/pipelines", { name: `Filler ${index}`, labels: [index % 2 ? "odd" : "even"] });
  }
  const odd = "50%25 & more";
  await millrace.publishPipeline(numbers(odd));
  const pages = page.getByRole("navigation", { name: "Pages" });
  await expect(pages).toHaveText("1–50 of 53");
  await expect(names(page).first()).toHaveText(odd);

  await button(page, "Name").click();
  await button(page, "Name").click();
  await expect(page.getByRole("columnheader", { name: "Name" })).toHaveAttribute("aria-sort", "descending");
  await button(page, "Next page").click();
  await expect(pages).toHaveText("51–53 of 53");
  await page.reload();
  await expect(names(page)).toHaveText(["Filler 11", "Filler 10", odd]);

  await button(row(page, "Filler 11"), "odd").click();
  await page.getByRole("searchbox").pressSequentially("LER 6");
  await expect(names(page)).toHaveText(["Filler 61"]);
  await page.reload();
  await expect(page.getByLabel("Filter by label")).toHaveValue("odd");
  await expect(names(page)).toHaveText(["Filler 61"]);
  await page.getByLabel("Filter by engine type").selectOption("Transformer");
  await button(page, "Show all").click();
  await expect(pages).toHaveText("1–50 of 53");

  await page.getByLabel("Filter by status").selectOption("Published");
  await expect(names(page)).toHaveText([odd]);
  await page.getByRole("searchbox").fill("%25 & M");
  await page.reload();
  await expect(page.getByRole("searchbox")).toHaveValue("%25 & M");
  await names(page).click();
  await expect(page.getByRole("heading", { name: odd })).toBeVisible();
  await page.goBack();
  await expect(names(page)).toHaveText([odd]);

  await page.goto("/pipelines?page=99&sort=nonsense");
  await expect(pages).toHaveText("51–53 of 53");
});

test("pipelines are labelled, duplicated and deleted, with an outcome for each", async ({ page, millrace, allowErrors }) => {
  allowErrors(refusedWith(409));
  const [used, spare] = ["Nightly orders", `Spare ${MARKUP}`];
  const pipeline = await millrace.publishPipeline({ ...numbers(used), description: "Loads the day's orders" });
  await millrace.api("POST", "/jobs", { name: "Its job", pipeline });
  await millrace.api("POST", "/pipelines", { name: spare, labels: ["old"] });
  await millrace.api("POST", "/pipelines", { name: "Stock levels", labels: ["warehouse", "hourly", "eu"] });
  await page.goto("/pipelines?sort=name");
  await select(page, used, spare);
  await review(page, "repository-list");
  await actOnSelection(page, "Label");
  await page.keyboard.type(`finance, ${MARKUP}`);
  await button(page.getByRole("dialog"), "eu").click();
  await page.getByRole("checkbox", { name: "old on 1 of 2" }).uncheck();
  await review(page, "repository-labels");
  await confirm(page, "Apply");
  await expect(page.getByRole("toolbar", { name: "Selection" })).toBeHidden();
  await page.reload();
  await expect(page.getByLabel("Filter by label").getByRole("option")).toHaveText(
    ["Any label", MARKUP, "eu", "finance", "hourly", "warehouse"],
  );

  await act(page, used, "Duplicate");
  await review(page, "repository-duplicate");
  await confirm(page, "Duplicate");
  await expect(page.getByRole("heading", { name: `Copy of ${used}` })).toBeVisible();
  await page.goto("/pipelines?sort=name&label=finance");
  await expect(names(page)).toHaveText([`Copy of ${used}`, used, spare]);
  await expect(row(page, "Copy of").locator(".badge")).toHaveText(["Draft"]);

  await act(page, used, "Delete");
  await confirm(page, "Delete");
  await expect(page.getByRole("dialog").getByRole("alert")).toContainText("“Its job”");
  await confirm(page, "Cancel");
  await page.getByRole("checkbox", { name: "Select all on this page" }).check();
  await actOnSelection(page, "Delete");
  await review(page, "repository-delete");
  await confirm(page, "Delete");
  await expect(outcomes(page)).toHaveText([/^Nightly orders.*Refused.*“Its job”/, /^Copy of.*trash/, /^Spare <img.*trash/]);
  await review(page, "repository-outcomes");
  await confirm(page, "Done");
  await expect(page.getByRole("toolbar", { name: "Selection" })).toContainText("1 selected");
  await page.reload();
  await expect(names(page)).toHaveText([used]);
});

test("the trash restores pipelines and drafts, and loses no draft that is in the way", async ({ page, millrace }) => {
  const whole = `Returns ${MARKUP}`;
  await millrace.api("DELETE", `/pipelines/${await millrace.publishPipeline(numbers(whole))}`);
  const fragment = await millrace.importPipeline({ format: 1, kind: "fragment", name: "Half a fragment" });
  await millrace.api("DELETE", `/pipelines/${fragment}`);
  const id = await millrace.publishPipeline(numbers("Orders"));
  await edit(millrace, id, numbers("Orders, first try"));
  await millrace.api("DELETE", `/pipelines/${id}/draft`);
  await edit(millrace, id, numbers("Orders, second try"));

  await page.goto("/trash");
  const rows = page.locator("tbody tr");
  await expect(rows).toHaveText([/first try.*based on v1.*Draft.*30 more days/, /Fragment/, /Returns <img.*Pipeline/]);
  await review(page, "repository-trash");
  await select(page, "Orders, first try", whole);
  await actOnSelection(page, "Restore");
  await confirm(page, "Restore");
  await expect(outcomes(page)).toHaveText([/Returns.*Restored/, /first try.*Restored.*replaced is in the trash/]);
  await page.reload();
  await expect(rows).toHaveText([/second try/, /Half a fragment/]);
  expect((await stored(millrace, id)).document.name).toBe("Orders, first try");

  await page.getByLabel("Filter by what was deleted").selectOption("Drafts");
  await button(page, "Restore Orders, second try").click();
  await expect(rows).toHaveText([/first try/]);
  await page.goto("/pipelines");
  await expect(rows).toHaveText([/second try.*v1Draft/, /Returns.*v1/]);

  await page.goto("/trash");
  await page.getByRole("checkbox", { name: "Select all on this page" }).check();
  await actOnSelection(page, "Delete for good");
  await confirm(page, "Delete for good");
  await expect(page.getByRole("dialog")).toBeHidden();
  await page.reload();
  await expect(page.getByRole("heading", { name: "The trash is empty" })).toBeVisible();
});

test("an export holds no password, and its import names the secrets to type", async ({ page, millrace, allowErrors }) => {
  allowErrors(refusedWith(409));
  const parameters = { EVERY: "10", DB_PASSWORD: "hunter2-typed", FEED: "https://ann:hunter2-in-url@feed.invalid/today" };
  const id = await millrace.publishPipeline({ ...numbers("Büro feed"), parameters });
  await millrace.api("POST", `/pipelines/${id}/labels`, { add: ["travels"] });
  await millrace.publishPipeline(numbers("Plain"));
  await millrace.importPipeline(numbers("Sketch"));

  await page.goto("/pipelines?sort=name");
  await act(page, "Büro feed", "Export");
  await review(page, "repository-export");
  const single = await download(page);
  await page.getByRole("checkbox", { name: "Select all on this page" }).check();
  await actOnSelection(page, "Export");
  await radio(page, "Current version").check();
  const several = await download(page);
  await expect(outcomes(page)).toHaveText([/Sketch.*Refused.*no version yet/, /Büro feed.*Exported/, /Plain.*Exported/]);
  await confirm(page, "Done");

  const members = unzip(several.buffer);
  expect([single.name, several.name]).toEqual(["Büro feed.json", "pipelines.zip"]);
  expect(Object.keys(members)).toEqual(["Büro feed.json", "Plain.json"]);
  for (const text of [single.buffer.toString(), members["Büro feed.json"] ?? ""]) {
    expect(text).not.toMatch(/hunter2|millrace-secret/);
    expect(text).toContain("@feed.invalid/today");
    const { stage_definitions } = JSON.parse(text) as { stage_definitions: { type: string }[] };
    expect(stage_definitions.map(({ type }) => type)).toEqual(["dev_data_generator", "trash"]);
  }

  await upload(page, single, several);
  for (const { name } of [single, several]) {
    const report = page.getByRole("region", { name }).getByRole("group", { name: "Büro feed" }).first();
    await expect(report.locator(".pill")).toHaveText(["Needs 2 secrets"]);
    await expect(report).toContainText("parameters.DB_PASSWORD, parameters.FEED");
  }
  await expect(page.getByRole("group", { name: "Plain" }).locator(".pill")).toHaveText(["Ready"]);
  await review(page, "repository-import");
  await page.goto("/pipelines?label=travels&status=unpublished");
  await expect(names(page)).toHaveText(["Büro feed", "Büro feed"]);
});

test("a zip's bad member stops no other, and its fragment is filed once", async ({ page }) => {
  const fragment = { format: 1, kind: "fragment", name: "Discard", stages: [{ id: "bin", type: "trash" }] };
  const box = { id: "discard", type: "fragment", inputs: ["numbers"], fragment: { document: fragment } };
  const host = { ...numbers(MARKUP), stages: [numbers("").stages[0], box] };
  const lacking = { ...numbers("Lacking"), unsupported: [{ feature: "Cluster mode" }] };
  const archive = zip({
    "a-host.json": JSON.stringify(host),
    "broken.json": '{"format": 1, "name": ',
    "empty.json": JSON.stringify({ format: 1, name: "Empty" }),
    "fragment.json": JSON.stringify(fragment),
    "lacking.json": JSON.stringify(lacking),
  });
  await page.goto("/pipelines");
  await upload(page, file("mixed.zip", archive));
  const report = page.getByRole("region", { name: "mixed.zip" });
  await expect(report).toContainText("4 imported, 1 skipped");
  await expect(report.getByRole("alert")).toContainText("broken.json");
  await expect(report.locator("summary")).toHaveText([
    /DiscardFragmentReady/,
    /<img.*Ready/,
    /Empty\d+ issue/,
    /Lacking1 unsupported/,
  ]);
  await report.getByText("Lacking", { exact: true }).click();
  await expect(report.getByText("Cluster mode")).toBeVisible();

  await page.goto("/fragments");
  await expect(page.locator("tbody tr")).toHaveText([/Discard.*v1/]);
  await page.goto("/pipelines?sort=name");
  await expect(names(page)).toHaveText([MARKUP, "Empty", "Lacking"]);
});
