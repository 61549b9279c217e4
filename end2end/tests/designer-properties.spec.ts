// The dock, forms, parameters, the Validation Errors list, the expression editor and the YAML view.

import type { Page } from "@playwright/test";
import { expect, test } from "../support";
import { Designer } from "../support/designer";
import { button, confirm } from "../support/pages";
import { numbers } from "../support/pipelines";
import { Dock, type StoredDocument, storedDocument } from "../support/properties";
import { review } from "../support/review";

const MARKUP = "<img src=x onerror=alert(1)>";

async function open(page: Page, id: string): Promise<[Designer, Dock]> {
  const designer = await Designer.open(page, id);
  return [designer, new Dock(page, designer)];
}

/** Trips get a total, and the dear ones are routed apart. */
function trips(name: string) {
  const data = JSON.stringify({ fare: 12.5, tip: 2, größe: "XL", [MARKUP]: 1, trip: { miles: 3 } });
  const fields = [{ field: "/total", expression: "${record:value('/fare') * RATE}" }];
  const routes = [{ output: "1", condition: "${record:value('/total') > RATE}" }];
  return {
    format: 1,
    name,
    parameters: { RATE: "2" },
    stages: [
      { id: "read", type: "dev_raw_data", name: "Trips", settings: { data } },
      { id: "total", type: "expression_evaluator", name: "Total", inputs: ["read"], settings: { fields } },
      { id: "route", type: "stream_selector", name: "Route", inputs: ["total"], settings: { routes } },
      { id: "bin", type: "trash", name: "Bin", inputs: ["route.1", "route.default"] },
    ],
  };
}

test("forms follow their definitions, and rows are added, moved and removed", async ({ page, millrace }) => {
  const document = numbers("Forms");
  const routes = ["1", "2"].map((output) => ({ output, condition: "${true}" }));
  const [settings, unsupported] = [{ routes, colour: "red" }, [{ feature: "Magic" }]];
  const stages = [
    document.stages[0],
    { id: "split", type: "stream_selector", inputs: ["numbers"], settings, unsupported },
    { id: "bin", type: "trash", inputs: ["split.1", "split.2", "split.default"] },
  ];
  const [designer, dock] = await open(page, await millrace.importPipeline({ ...document, stages }));
  await designer.stage("Numbers").click();
  await expect(designer.field("Precision")).toBeHidden();
  await designer.field("Type").selectOption("decimal");
  await expect(designer.field("Precision")).toHaveValue("10");
  await expect(designer.field("Precision")).toHaveAccessibleDescription("The most digits in all.");

  await designer.field("Name").click();
  await page.keyboard.press("Home");
  await page.keyboard.type("order");
  await expect(designer.saveState).toHaveText("Saved");
  await page.keyboard.type("_");
  await expect(designer.field("Name")).toHaveValue("order_id");
  await button(page, "Undo").click();
  await expect(designer.field("Name")).toHaveValue("id");
  await expect(designer.field("Precision")).toBeVisible();

  await button(page, "Add row to Fields").click();
  await expect(dock.cell(2, "Name")).toBeFocused();
  await expect(designer.tab("Data")).toHaveAccessibleName("Data has issues");
  await page.keyboard.insertText(`${MARKUP}\n`);
  await button(dock.row(2), "Move row up").press("Enter");
  await expect(button(dock.row(1), "Move row down")).toBeFocused();
  await dock.form.getByText("About the columns").first().click();
  await expect(dock.form.getByRole("definition").first()).toContainText("The field's name");
  await review(page, "properties-stage");

  await designer.tab("Pace").click();
  await designer.field("Batch size").fill("0");
  await expect(dock.messages).toHaveText("This must be at least 1.");
  await designer.field("Batch size").fill("${EVERY}");
  await designer.field("Record limit").fill("9007199254740993");
  await designer.tab("Help").click();
  await expect(dock.form).toContainText("Makes records of random values");

  await designer.stage("split").click();
  await button(dock.row(1), "Remove row").click();
  await expect(designer.field("Output")).toHaveText("2");
  await designer.tab("General").click();
  for (const kept of ["colour", "Magic"]) await button(page.locator(".removable", { hasText: kept }), "Remove").click();
  await expect(designer.issues).toHaveText("No issues");

  await dock.reloadOnceSaved();
  await expect(designer.links).toHaveCount(3);
  await designer.stage("Numbers").click();
  await expect(dock.cell(1, "Name")).toHaveValue(MARKUP);
  await expect(dock.cell(2, "Name")).toHaveValue("id");
  await designer.tab("Pace").click();
  await expect(designer.field("Batch size")).toHaveValue("${EVERY}");
  await expect(designer.field("Record limit")).toHaveValue("9007199254740993");
});

test("a parameter is renamed with its uses, asks before it goes, and can be a secret", async ({ page, millrace }) => {
  const id = await millrace.importPipeline(trips("Parameters"));
  const [designer, dock] = await open(page, id);
  const sent: string[] = [];
  page.on("request", (request) => {
    if (!request.url().endsWith("/draft")) return;
    sent.push((request.postDataJSON() as { document: StoredDocument }).document.parameters.DB_PASSWORD ?? "");
  });
  await designer.tab("Parameters").click();
  await designer.field("Name of parameter 1").fill("my rate");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("log")).toContainText("“my rate” cannot name a parameter");
  await expect(designer.field("Name of parameter 1")).toHaveValue("RATE");
  await designer.field("Name of parameter 1").fill("FACTOR");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("log")).toContainText("also in 2 settings");

  await button(page, "Add parameter").click();
  await expect(designer.field("Name of parameter 2")).toBeFocused();
  await designer.field("Name of parameter 2").fill("DB_PASSWORD");
  await page.keyboard.press("Tab");
  await expect(designer.field("Default of parameter 2")).toBeFocused();
  await expect(designer.field("Default of parameter 2")).toHaveAttribute("type", "password");
  await page.keyboard.type("open");
  await expect(designer.saveState).toHaveText("Saved");
  await page.keyboard.type(" sesame\n");
  await expect(page.getByText("Saved secret")).toBeVisible();
  const reference = (await storedDocument(millrace, id)).parameters.DB_PASSWORD;
  expect(reference).toMatch(/^millrace-secret:/);
  await button(page, "Replace").click();
  await expect(designer.field("Default of parameter 2")).toBeFocused();
  await designer.field("Default of parameter 1").fill("3");
  await expect(page.getByText("Saved secret")).toBeVisible();
  await expect(designer.saveState).toHaveText("Saved");
  expect(sent.filter(Boolean)).toEqual(["open sesame", reference]);

  await dock.reloadOnceSaved();
  await expect(designer.issues).toHaveText("No issues");
  await designer.tab("Parameters").click();
  await expect(page.getByText("Saved secret")).toBeVisible();
  await button(page, "Uses of FACTOR").click();
  await review(page, "properties-parameters");
  await page.getByRole("menuitem", { name: "Route › Conditions, row 1 › Condition" }).click();
  await expect(designer.field("Condition")).toBeFocused();
  await expect(designer.field("Condition")).toHaveValue("${record:value('/total') > FACTOR}");

  await designer.selectPipeline();
  await designer.tab("Parameters").click();
  await button(page, "Remove parameter 1").click();
  await expect(page.getByRole("dialog").getByRole("listitem")).toHaveText([/^Total ›/, /^Route ›/]);
  await review(page, "properties-remove-parameter");
  await confirm(page, "Cancel");
  await expect(designer.issues).toHaveText("No issues");
  await button(page, "Remove parameter 1").click();
  await confirm(page, "Remove");
  await expect(designer.issues).toHaveText("2 issues");
  await designer.field("Name of parameter 1").fill("FACTOR");
  await page.keyboard.press("Enter");
  await expect(page.getByText("Saved secret")).toBeVisible();
  await dock.reloadOnceSaved();
  expect((await storedDocument(millrace, id)).parameters).toEqual({ FACTOR: reference });
});

test("each validation error leads to its field, wherever that is folded away", async ({ page, millrace }) => {
  const inner = { id: "drop", type: "field_remover", name: "Drop", settings: { fields: ["/tip", "fare"] } };
  const fragment = { document: { format: 1, kind: "fragment", name: "Tidy", stages: [inner] } };
  const routes = ["${true}", "${1 +}"].map((condition, at) => ({ output: `${at + 1}`, condition }));
  const stages = [
    { id: "read", type: "dev_raw_data", name: MARKUP, settings: { max_record_length: 0 } },
    { id: "route", type: "stream_selector", name: "Route", inputs: ["read"], settings: { routes } },
    { id: "tidy", type: "fragment", name: "Tidy", inputs: ["route.1"], fragment },
    { id: "bin", type: "trash", name: "Bin", inputs: ["tidy", "route.2", "route.default"] },
  ];
  const rules = [
    { id: "slow", kind: "metric", enabled: true, label: "Slow", condition: "${value() > LIMIT}" },
    { id: "dear", kind: "data", enabled: true, label: "Dear", condition: "${nothing()}", on: "route.2" },
  ];
  const id = await millrace.importPipeline({ format: 1, name: "Faulty", stages: [] });
  const { revision } = await millrace.api<{ revision: number }>("GET", `/pipelines/${id}`);
  await millrace.api("PUT", `/pipelines/${id}/draft`, { revision, document: { format: 1, name: "Faulty", stages, rules } });
  const [designer, dock] = await open(page, id);
  await expect(designer.issues).toHaveText("5 issues");
  await expect(designer.tab("Rules")).toHaveAccessibleName("Rules has issues");
  await button(page, "Minimise Panel").click();
  await expect(dock.form).toBeHidden();

  await page.keyboard.press("F8");
  await expect(page.getByRole("menuitem")).toHaveCount(5);
  await review(page, "properties-validation-errors");
  await page.getByRole("menuitem", { name: `${MARKUP} › Max record length` }).click();
  const length = designer.field("Max record length");
  await expect(length).toBeFocused();
  await expect(length).toHaveAccessibleDescription(/This must be at least 1/);
  await expect(dock.form.locator("summary", { hasText: "Advanced" }).getByRole("img", { name: "has issues" })).toBeVisible();
  await length.fill("500");

  await dock.panel("YAML").click();
  await dock.follow("Route › Conditions, row 2 › Condition");
  await expect(dock.cell(2, "Condition")).toBeFocused();
  await dock.cell(2, "Condition").fill("${false}");

  for (const [rule, heading, condition] of [
    ["Slow", "Pipeline", "${value() > 1}"],
    ["Dear", "Route, output 2 → Bin", "${true}"],
  ] as const) {
    await dock.follow(`Rule “${rule}” › Condition`);
    await expect(dock.region.getByRole("heading", { level: 2 })).toHaveText(heading);
    const input = dock.region.getByRole("article", { name: rule }).getByLabel("Condition");
    await expect(input).toBeFocused();
    await input.fill(condition);
  }

  await dock.reloadOnceSaved();
  await expect(designer.issues).toHaveText("1 issue");
  await dock.follow("Tidy › Drop › Fields 2");
  await expect(designer.field("Fields 2")).toBeFocused();
  await expect(designer.field("Fields 2")).not.toBeEditable();
  await expect(dock.underlined).toHaveText("fare");
  await review(page, "properties-inside-fragment");
});

test("expressions complete previewed fields and underline their faults, beside the records", async ({ page, millrace }) => {
  const rules = [{ id: "dear", kind: "data", label: "Dear", on: "total" }];
  const id = await millrace.importPipeline({ ...trips("Expressions"), rules });
  await page.setViewportSize({ width: 1280, height: 720 });
  const [designer, dock] = await open(page, id);
  await designer.stage("Total").click();
  const [path, expression] = [dock.cell(1, "Field"), dock.cell(1, "Expression")];
  await path.press("Control+Space");
  await expect(page.getByText("Run a preview, and the fields")).toBeVisible();
  await button(page, "Preview").click();
  const total = designer.line(1, "Output", "/total");
  await expect(total).toContainText("25");

  await path.fill("");
  await path.press("/");
  await expect(dock.suggestions.filter({ hasText: MARKUP })).toHaveCount(1);
  await page.keyboard.type("mil");
  await expect(dock.suggestions).toHaveText(["/trip/milesINTEGER"]);
  await page.keyboard.press("Tab");
  await expect(path).toHaveValue("/mil");
  await expect(expression).toBeFocused();
  await path.fill("/total");

  await expression.fill("😀é ");
  await page.keyboard.type("${toup");
  await expect(expression).toHaveAttribute("aria-expanded", "true");
  await expect(dock.suggestions).toHaveText(["str:toUpper(text)The text in upper case."]);
  await page.keyboard.press("Enter");
  await expect(expression).toHaveValue("😀é ${toup");
  await page.keyboard.press("ArrowDown");
  await expect(expression).toHaveAttribute("aria-activedescendant", (await dock.suggestions.getAttribute("id")) ?? "");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("tooltip")).toContainText("str:toUpper(text)");
  await page.keyboard.type("record:val");
  await page.keyboard.press("ArrowDown");
  await review(page, "properties-completion");
  await page.keyboard.press("Tab");
  await dock.suggestions.filter({ hasText: "/'größe'STRING" }).click();
  await page.keyboard.press("ControlOrMeta+End");
  await page.keyboard.type("} ");
  await page.keyboard.press("Control+Space");
  await expect(dock.suggestions.first()).toContainText("RATEA parameter. By default: 2");
  await expect(dock.suggestions.filter({ hasText: /^YYYY/ })).toHaveCount(0);
  await page.keyboard.press("Enter");
  const written = "😀é ${str:toUpper(record:value(\"/'größe'\"))} ${RATE}";
  await expect(expression).toHaveValue(written);
  await expect(total).toContainText("😀é XL 2");
  await expect(dock.form.locator("[data-ink=function]")).toHaveText(["str:toUpper", "record:value"]);

  await expression.fill("😀é ${größe + str:trum('ü')}");
  await expect(dock.underlined).toHaveText(["größe", "str:trum"]);
  await expect(expression).toHaveAccessibleDescription(/größe is not a parameter.*no function named str:trum/);
  await review(page, "properties-underline");
  await expression.fill(written);
  await expect(dock.underlined).toHaveCount(0);

  await dock.follow("Rule “Dear” › Condition");
  await expect(dock.region.getByLabel("Condition", { exact: true })).toBeFocused();
  await page.keyboard.type("${tota");
  await expect(dock.suggestions).toHaveText(["/totalSTRING"]);
  await page.keyboard.press("Escape");
  await expect(dock.suggestions).toHaveCount(0);

  await dock.reloadOnceSaved();
  await designer.stage("Total").click();
  await expect(expression).toHaveValue(written);
});

test("the YAML view and the canvas edit one document", async ({ page, millrace }) => {
  // So long that only some of its lines are drawn at a time.
  const description = `${MARKUP}\n`.repeat(400);
  const document = { ...trips("Text"), description, parameters: { RATE: "2", DB_PASSWORD: "open sesame" } };
  const id = await millrace.importPipeline(document);
  const reference = (await storedDocument(millrace, id)).parameters.DB_PASSWORD ?? "";
  await page.clock.install();
  const [designer, dock] = await open(page, id);
  await page.keyboard.press("Alt+4");
  await expect(dock.yaml).toHaveValue(new RegExp(`DB_PASSWORD: "?${reference}`));

  // With the clock held, these are one burst however slow the machine is.
  await dock.selectYaml("Bin");
  await page.clock.pauseAt(Date.now() + 30_000);
  for (const name of ["R", "Ru"]) {
    await page.keyboard.type(name.slice(-1));
    await page.clock.runFor(500);
    await expect(designer.stage(name)).toBeVisible();
  }
  await page.clock.resume();
  await button(page, "Undo").click();
  await expect(dock.yaml).toHaveValue(/name: Bin\n/);

  await dock.selectYaml("- id: bin");
  await page.keyboard.insertText("- id: copy\n  type: trash\n  name: Co\n  inputs:\n  - total\n- id: bin");
  for (const key of ["ArrowUp", "ArrowUp", "ArrowUp", "End"]) await page.keyboard.press(key);
  await expect(designer.stage("Co")).toBeVisible();
  await expect(dock.yaml).toHaveValue(/\n {2}copy:\n {4}left: /);
  await page.keyboard.type("py\ndescription: Typed on");
  await expect(designer.stage("Copy")).toBeVisible();

  await dock.selectYaml("type: stream_selector");
  await page.keyboard.insertText("typ: stream_selector");
  const line = (await dock.yaml.inputValue()).split("\n").findIndex((text) => text.includes("typ: ")) + 1;
  await expect(dock.region.getByRole("alert")).toContainText(`Line ${line}: unknown field typ`);
  await button(page, "Go to line").click();
  await expect(page.locator(".yaml-line.refused")).toBeInViewport();
  await review(page, "properties-yaml");

  await dock.panel("Properties").click();
  await expect(dock.panel("YAML")).toHaveAccessibleName("YAML has issues");
  await designer.field("Name").fill("Renamed meanwhile");
  await dock.panel("YAML").click();
  await dock.selectYaml("typ: stream_selector");
  await page.keyboard.insertText("type: stream_selector\n  description: Mended");
  await expect(dock.region.getByRole("alert")).toBeHidden();
  await dock.panel("YAML").click();
  await expect(dock.yaml).toHaveValue(/name: Renamed meanwhile\n[^]*description: Mended\n/);

  await dock.selectYaml("format: 1");
  await page.keyboard.insertText("format: 1\nkind: fragment");
  await expect(dock.region.getByRole("alert")).toContainText("Line 2: this is a pipeline, and its kind cannot be changed");
  await button(page, "Discard this text").click();
  await expect(dock.yaml).not.toHaveValue(/kind:/);

  await dock.reloadOnceSaved();
  await expect(designer.stage("Copy")).toBeVisible();
  const stored = await storedDocument(millrace, id);
  expect(stored).toMatchObject({ name: "Renamed meanwhile", parameters: { DB_PASSWORD: reference } });
  expect(stored.stages.slice(2, 4)).toMatchObject([{ description: "Mended" }, { description: "Typed on" }]);
  expect(new Set(Object.values(stored.layout).map(({ left, top }) => `${left} ${top}`)).size).toBe(5);
});

test("a test origin is chosen and configured, and the dock keeps its height", async ({ page, millrace }) => {
  const id = await millrace.importPipeline(trips("Tested"));
  const [designer, dock] = await open(page, id);
  const height = async () => (await dock.region.boundingBox())?.height ?? 0;
  const grip = page.getByRole("separator", { name: "Resize the panel" });
  await grip.hover();
  await page.mouse.down();
  await page.mouse.move(700, 450);
  await page.mouse.up();
  await grip.press("ArrowUp");
  await expect.poll(height).toBeCloseTo(900 * 0.54, 0);
  await expect(dock.panel("Monitor")).toBeHidden();

  await designer.tab("Test Origin").click();
  await designer.field("Test origin").selectOption({ label: "Directory" });
  await expect(dock.messages).toHaveText("Directory is required.");
  await expect(designer.issues).toHaveText("No issues");
  await designer.field("Test origin").selectOption({ label: "Dev Raw Data" });
  await designer.field("Data").fill(`fare\n${MARKUP}`);
  await designer.field("Format").selectOption("delimited");
  await button(page, "Maximise Panel").click();
  await expect(designer.canvas).toBeHidden();
  await review(page, "properties-test-origin");
  await page.keyboard.press("Alt+0");
  await expect(designer.stage("Trips")).toBeVisible();

  await dock.reloadOnceSaved();
  expect(await height()).toBeCloseTo(900 * 0.54, 0);
  await designer.tab("Test Origin").click();
  await expect(designer.field("Data")).toHaveValue(`fare\n${MARKUP}`);
  await expect(designer.field("Header")).toBeVisible();
  await designer.field("Test origin").selectOption({ label: "None" });
  await dock.reloadOnceSaved();
  expect((await storedDocument(millrace, id)).test_origin).toBeUndefined();
});

test("nothing of a published version can be typed into, and a fragment has no run tabs", async ({ page, millrace }) => {
  const document = trips("Published");
  const [designer, dock] = await open(
    page,
    await millrace.publishPipeline({ ...document, parameters: { RATE: "2", DB_PASSWORD: "open sesame" } }),
  );
  const editable = dock.form.locator(":is(input, textarea):read-write, :is(select, [type=checkbox], .add):enabled");
  const expectLocked = async (...tabs: string[]) => {
    for (const tab of tabs) {
      await designer.tab(tab).click();
      await expect(dock.form.locator("input, textarea, select").first()).toBeVisible();
      await expect(editable).toHaveCount(0);
      await expect(dock.form.getByRole("button", { name: /^(Remove|Move|Unlink|Replace|Clear)/, disabled: false })).toHaveCount(0);
    }
  };
  const tabs = await page.getByRole("tab").allTextContents();
  expect([...tabs.slice(0, 2), ...tabs.slice(-5)]).toEqual(["General", "Parameters", "Test Origin", "Rules", "Notifications", "Tests", "Test Run History"]);
  await expectLocked(...tabs.slice(0, -4), "Notifications");
  await designer.stage("Route").click();
  await designer.field("Condition").press("Control+Space");
  await expect(dock.suggestions).toHaveCount(0);
  await expectLocked(...(await page.getByRole("tab").allTextContents()).slice(0, -1));
  await dock.panel("YAML").click();
  await expect(dock.yaml).not.toBeEditable();

  await button(page, "Edit").click();
  await expect(designer.saveState).toHaveText("Saved");
  await dock.panel("YAML").click();
  await expect(dock.yaml).toBeEditable();

  const fragment = await millrace.importPipeline({ ...document, kind: "fragment", name: "Part" });
  await page.goto(`/fragments/${fragment}`);
  await expect(page.getByRole("tab")).toHaveText(["General", "Parameters", "Test Origin", "Rules", "Tests"]);
});
