// Preview: what it shows, when it reads, when it writes, and what it reads from.

import { existsSync } from "node:fs";
import { mkdir, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, refusedWith, test } from "../support";
import { Designer } from "../support/designer";
import { button, chooseFromMenu, confirm } from "../support/pages";
import { calculate, chain, Preview, raw } from "../support/preview";
import { review } from "../support/review";

const MARKUP = "<img src=x onerror=alert(1)>";
const bin = { type: "trash", name: "Bin" };

test("list and table views show types, headers, differences, outputs, errors and links", async ({ page, millrace }) => {
  const first = `{"id": 9007199254740993, "note": "${MARKUP}", "price": "0.10000000000000000001", "ship to": {"city": "Oslo"}, "tags": ["a"]}`;
  const add = {
    fields: [{ field: "/'ship to'/zip", expression: "0150" }],
    header_attributes: [{ attribute: "table", expression: "t1" }],
    field_attributes: [{ field: "/price", attribute: "unit", expression: "EUR" }],
  };
  const others = ["lots", "7"].map((price, id) => ({ id, price, "ship to": {} }));
  const document = chain(
    "Odd values",
    raw(first, ...others),
    { type: "expression_evaluator", name: "Add", settings: add },
    { type: "field_remover", name: "Drop", settings: { fields: ["/tags"] } },
    { type: "field_type_converter", name: "Convert", settings: { by_field: [{ fields: ["/price"], to: "decimal" }] } },
    { type: "stream_selector", name: "Route", settings: { routes: [{ output: "1", condition: "${record:value('/price') > 1}" }] } },
    { ...bin, inputs: ["route.1", "route.default"] },
  );
  const designer = await Designer.open(page, await millrace.publishPipeline(document));
  const preview = new Preview(page);
  await page.keyboard.press("ControlOrMeta+Enter");
  await expect(preview.line(1, "Output", "/id")).toHaveText("id9007199254740993LONG");
  await expect(preview.value(1, "/note")).toHaveText(MARKUP);
  await expect(preview.line(1, "Output", "/tags[0]")).toHaveText("[0]aSTRING");
  await button(preview.record(1), "tags").click();
  await expect(preview.line(1, "Output", "/tags[0]")).toBeHidden();

  await preview.press("Next stage");
  await expect(preview.line(1, "Output", "/'ship to'/zip").getByRole("img", { name: "added" })).toBeVisible();
  await expect(preview.line(1, "Output", "@table")).toBeHidden();
  await preview.panel.getByLabel("Header attributes").check();
  await expect(preview.line(1, "Output", "@table")).toHaveAttribute("data-difference", "added");
  await review(page, "preview-list");
  await preview.panel.getByLabel("Header attributes").uncheck();
  await preview.panel.getByLabel("Changes only").check();
  await expect(preview.record(1).locator(".line")).toHaveText(["@tablet1ATTRIBUTE", "/price@unitEURATTRIBUTE", "/'ship to'/zip0150STRING"]);
  await page.keyboard.press("Alt+PageDown");
  await expect(preview.line(1, "Input", "/tags").getByRole("img", { name: "removed" })).toBeVisible();
  await preview.panel.getByLabel("Changes only").uncheck();

  await preview.press("Next stage");
  await expect(preview.line(1, "Output", "/price")).toHaveText("price0.10000000000000000001DECIMAL");
  await expect(preview.line(1, "Output", "/price").getByRole("img", { name: "changed" })).toBeVisible();
  await expect(designer.counts("Convert")).toHaveText(["3", "2", "1"]);
  await preview.press("Table view");
  await expect(preview.cells("/price").last().locator("del")).toHaveText("7STRING");
  await expect(preview.cells("/id")).toHaveText(["9007199254740993", "0INTEGER", "1INTEGER"]);
  await expect(preview.cells("/note")).toHaveText([MARKUP]);
  await review(page, "preview-table");
  await preview.press("List view");
  await preview.show("Errors (1)");
  await expect(preview.records).toHaveText([/Record 2.*Error CONVERTER_00.*lots/]);

  await preview.press("Next stage");
  await expect(preview.records).toHaveText([/Record 1.*Output default/, /Record 3.*Output 1/]);
  await designer.links.last().focus();
  await expect(preview.heading).toHaveText("Route, output default → Bin");
  await expect(preview.records).toHaveText([/Record 1/]);
  await preview.press("Close Preview");
  await expect(preview.panel).toBeHidden();
  await expect(button(page, "Preview")).toBeFocused();
  await expect(designer.counts("Convert")).toHaveCount(0);
});

test("it follows edits on the records already read, and reads again only when it must", async ({ page, millrace, allowErrors }) => {
  const directory = join(millrace.folder, "in");
  const supply = async (amount: number) => {
    await mkdir(directory, { recursive: true });
    await writeFile(join(directory, "orders.json"), `{"amount": ${amount}}`);
  };
  await supply(1);
  const orders = { type: "directory", name: "Orders", settings: { directory, pattern: "${FILES}", format: "json" } };
  const times = (factor: string) => `\${record:value('/amount') * ${factor}}`;
  const document = chain("Following", orders, calculate("Scale", "/total", times("RATE")), bin);
  const id = await millrace.importPipeline({ ...document, parameters: { FILES: "*", RATE: "2" } });
  const designer = await Designer.open(page, id);
  const preview = new Preview(page);
  const total = preview.value(1, "/total");
  await designer.stage("Scale").click();
  await button(page, "Preview").click();
  await expect(total).toHaveText("2");

  await rm(directory, { recursive: true });
  await designer.field("Expression").fill(times("10"));
  await expect(total).toHaveText("10");

  await test.step("an answer that is overtaken is dropped", async () => {
    let release = () => undefined as unknown;
    const held = new Promise<void>((resolve) => (release = resolve));
    await page.route("**/api/v1/preview", (route) => held.then(() => route.continue()), { times: 1 });
    const sent = page.waitForRequest("**/api/v1/preview");
    await designer.field("Expression").fill(times("11"));
    const slow = await sent;
    await designer.field("Expression").fill(times("12"));
    await expect(total).toHaveText("12");
    release();
    await (await slow.response())?.finished();
  });

  await designer.field("Expression").fill(times("("));
  await expect(preview.panel.getByRole("status")).toContainText("Stale. In “Scale”: The expression");
  await expect(total).toHaveText("12");
  await review(page, "preview-stale");
  await designer.field("Expression").fill(times("RATE"));
  await expect(total).toHaveText("2");
  await expect(preview.panel).not.toContainText("Stale.");

  await supply(100);
  await designer.selectPipeline();
  await designer.tab("Parameters").click();
  await designer.field("Default of parameter 2").fill("3");
  await expect(total).toHaveText("3");
  await designer.field("Default of parameter 1").fill("*.json");
  await expect(total).toHaveText("300");
  await supply(200);
  await preview.press("Refresh");
  await expect(total).toHaveText("600");

  await supply(300);
  await designer.stage("Orders").click();
  await designer.field("File name pattern").fill("orders.*");
  await expect(preview.value(1, "/amount")).toHaveText("300");
  allowErrors(refusedWith(422));
  await rm(directory, { recursive: true });
  await preview.press("Refresh");
  await expect(preview.panel.getByRole("status")).toContainText(directory);
  await expect(preview.value(1, "/amount")).toHaveText("300");
});

test("the configuration is remembered, but destinations are written only in the run that asks", async ({ page, millrace }) => {
  const directory = join(millrace.folder, "out");
  const written = async () => {
    const files = await Promise.all((await readdir(directory)).map((name) => readFile(join(directory, name), "utf8")));
    return files.join("");
  };
  const save = { type: "local_fs", name: "Save", settings: { directory } };
  const document = chain("Writing", raw({ n: 1 }, { n: 2 }, { n: 3 }), calculate("Tag", "/tag", "a"), save);
  const designer = await Designer.open(page, await millrace.importPipeline(document));
  const preview = new Preview(page);
  const write = preview.dialog.getByLabel("Write to Destinations");
  await designer.stage("Save").click();
  await button(page, "Preview").click();
  await expect(preview.records).toHaveText([/not written/, /not written/, /not written/]);
  expect(existsSync(directory)).toBe(false);

  await preview.configure({ "Batch size": "1001" });
  await expect(write).not.toBeChecked();
  await confirm(page, "Run Preview");
  await expect(preview.dialog).toContainText("Write a whole number from 1 to 1,000.");
  await preview.dialog.getByLabel("Batch size").fill("2");
  await write.check();
  await expect(preview.dialog).toContainText("This run really writes to “Save”");
  await review(page, "preview-configuration");
  await confirm(page, "Run Preview and Write");
  await expect(preview.panel).toContainText("This run wrote to the destinations.");
  await expect(preview.records).toHaveText([/Written/, /Written/]);
  const once = '{"n":1,"tag":"a"}\n{"n":2,"tag":"a"}\n';
  expect(await written()).toBe(once);

  await designer.stage("Tag").click();
  await designer.field("Expression").fill("b");
  await expect(preview.value(1, "/tag")).toHaveText("b");
  await expect(preview.panel).not.toContainText("This run wrote");
  await Promise.all([page.waitForResponse("**/api/v1/preview"), preview.press("Refresh")]);
  await expect(designer.saveState).toHaveText("Saved");

  await page.reload();
  await button(page, "Preview").click();
  await expect(preview.records).toHaveCount(2);
  expect(await written()).toBe(once);
  await preview.configure();
  await expect(write).not.toBeChecked();
  await expect(preview.dialog.getByLabel("Batch size")).toHaveValue("2");
});

test("records are edited at any stage, run with the changes and reverted", async ({ page, millrace, allowErrors }) => {
  const document = chain(
    "Editing",
    raw({ n: 1, when: "soon" }, { n: 2, when: "later" }),
    calculate("Next", "/next", "${record:value('/n') + 1}"),
    calculate("Sum", "/text", "${record:value('/n')}+${record:value('/next')}${record:attribute('unit')}"),
    bin,
  );
  const designer = await Designer.open(page, await millrace.importPipeline(document));
  const preview = new Preview(page);
  const input = (label: string) => preview.dialog.getByLabel(label, { exact: true });
  await designer.stage("Next").click();
  await button(page, "Preview").click();
  await preview.press("Edit Record 1");
  await input("/next").fill("12.5");
  await confirm(page, "Run With Changes");
  await expect(preview.dialog.getByRole("alert")).toContainText("/next is not a valid LONG. Write a whole number");
  await input("Type of /next").selectOption("DECIMAL");
  await expect(preview.dialog.getByRole("alert")).toBeHidden();
  await input("Type of /when").selectOption("DATETIME");
  await input("/when").fill("2026-02-31");
  await expect(input("/when")).toHaveAccessibleDescription(/Write a time in UTC/);
  await button(preview.dialog, "Add attribute").click();
  await preview.dialog.getByLabel(/^Name of attribute/).last().fill("unit");
  await preview.dialog.getByLabel(/^Value of attribute/).last().fill(MARKUP);
  await review(page, "preview-edit-record");
  await input("/when").fill("2026-02-28T10:00Z");
  await input("/when").press("Enter");
  await expect(preview.panel.getByRole("status")).toContainText("1 record edited.");
  await preview.press("Next stage");
  await expect(preview.value(1, "/text")).toHaveText(`1+12.5${MARKUP}`);
  await expect(preview.line(1, "Input", "/when")).toHaveText("when2026-02-28T10:00:00.000ZDATETIME");

  // An edit further up still reaches the fields that the later one left alone.
  await designer.stage("Raw").click();
  await preview.press("Edit Record 1");
  await input("Type of /n").selectOption("LONG");
  await input("/n").fill("9007199254740993");
  await confirm(page, "Apply");
  await expect(preview.panel.getByRole("status")).toContainText("2 records edited, not yet run.");
  await designer.stage("Sum").click();
  await preview.press("Run With Changes");
  await expect(preview.value(1, "/text")).toHaveText(`9007199254740993+12.5${MARKUP}`);
  await expect(preview.value(2, "/text")).toHaveText("2+3");

  allowErrors(refusedWith(400));
  await preview.press("Edit Record 2");
  await input("Type of /when").selectOption("ZONED_DATETIME");
  await confirm(page, "Run With Changes");
  await expect(preview.panel.getByRole("status").first()).toContainText(/Stale.*\/when/);
  await preview.press("Revert Changes");
  await expect(preview.value(1, "/text")).toHaveText("1+2");
  await expect(preview.panel.getByRole("status")).toHaveCount(0);
});

test("the source can be the test origin or a snapshot, and a snapshot opens as it was captured", async ({ page, millrace }) => {
  const settings = { fields: [{ name: "id", type: "long_sequence" }], batch_size: 3, delay_ms: 100 };
  const document = chain("Sources", { type: "dev_data_generator", name: "Numbers", settings }, calculate("Tag", "/tag", "then"), bin);
  const id = await millrace.importPipeline({ ...document, test_origin: { id: "test_origin", ...raw({ id: "by hand" }) } });
  const designer = await Designer.open(page, id);
  const preview = new Preview(page);
  await preview.runWith({ Source: "Test origin: Dev Raw Data" });
  await expect(preview.heading).toHaveText("Test origin");
  await expect(preview.value(1, "/id")).toHaveText("by hand");

  await chooseFromMenu(page, "Test Run", "Start Pipeline");
  await page.getByRole("tab", { name: "Snapshots" }).click();
  await button(page, "Capture Snapshot").click();
  await preview.dialog.getByLabel("Name").fill(MARKUP);
  await confirm(page, "Capture");
  const view = page.getByRole("button", { name: /^View/ });
  await expect(view).toBeEnabled();
  await button(page, "Stop Test Run").click();
  await view.click();
  await designer.stage("Tag").click();
  await designer.field("Expression").fill("now");
  await expect(designer.saveState).toHaveText("Saved");
  await expect(preview.panel.getByRole("status")).toContainText(`Snapshot “${MARKUP}”`);
  await expect(preview.value(1, "/tag")).toHaveText("then");
  await expect(preview.panel.getByRole("button", { name: /^Edit/ })).toHaveCount(0);
  await review(page, "preview-snapshot");
  const captured = await preview.value(1, "/id").innerText();

  await preview.press("Use as Preview Source");
  await expect(preview.value(1, "/tag")).toHaveText("now");
  await page.reload();
  await button(page, "Preview").click();
  await expect(preview.panel).toContainText(`From the snapshot “${MARKUP}”`);
  await expect(preview.value(1, "/id")).toHaveText(captured);
  await preview.runWith({ Source: "Origin: Numbers" });
  await expect(preview.panel).not.toContainText("From the snapshot");
  await preview.runWith({ Source: `Snapshot: ${MARKUP} (3 records)` });
  await expect(preview.panel).toContainText("From the snapshot");
});

test("a fragment previews with its test origin, and its box shows what enters and leaves it", async ({ page, millrace }) => {
  const inner = chain("Twice", calculate("First", "/a", "1"), calculate("Second", "/b", "2"));
  const fragment = { ...inner, kind: "fragment", test_origin: { id: "test_origin", ...raw({ from: "test" }) } };
  const preview = new Preview(page);
  await Designer.open(page, await millrace.importPipeline(fragment));
  await button(page, "Preview").click();
  await expect(preview.heading).toHaveText("Test origin");
  await preview.press("Next stage");
  await expect(preview.line(1, "Input", "/from")).toHaveText("fromtestSTRING");
  await expect(preview.value(1, "/a")).toHaveText("1");

  const host = chain("Host", raw({ from: "host" }), { type: "fragment", name: "Twice", fragment: { document: fragment } }, bin);
  await Designer.open(page, await millrace.importPipeline(host));
  await button(page, "Preview").click();
  const added = preview.record(1).locator('.line[data-difference="added"] .line-name');
  await preview.press("Next stage");
  await expect(preview.heading).toHaveText("Twice");
  await expect(added).toHaveText(["a", "b"]);
  await button(page, "Expand Fragments").first().click();
  await page.getByRole("group", { name: "Second", exact: true }).click();
  await expect(preview.heading).toHaveText("Second");
  await expect(added).toHaveText(["b"]);
  await preview.press("Previous stage");
  await expect(added).toHaveText(["a"]);
});

test("many, wide and huge records are shown a part at a time, and the time limit holds", async ({ page, millrace }) => {
  const directory = join(millrace.folder, "in");
  const wide = { text: "x".repeat(500_000), ...Object.fromEntries(Array.from({ length: 5000 }, (_, at) => [`f${at}`, at])) };
  const records = [wide, ...Array.from({ length: 1200 }, (_, at) => ({ n: at + 2 }))];
  await mkdir(directory);
  await writeFile(join(directory, "all.json"), records.map((record) => JSON.stringify(record)).join("\n"));
  const read = { type: "directory", name: "Read", settings: { directory, format: "json" } };
  const document = chain("Large", read, { type: "delay", name: "Wait", settings: { delay_ms: 0 } }, bin);
  const designer = await Designer.open(page, await millrace.importPipeline(document));
  const preview = new Preview(page);
  await preview.runWith({ "Batch size": "1000" });
  await expect(preview.records).toHaveCount(50);
  await expect(preview.record(1).locator(".line")).toHaveCount(200);
  await expect(preview.value(1, "/text")).toHaveText(`${"x".repeat(200)}… 499,800 more characters`);
  await preview.press("Show more fields");
  await expect(preview.record(1).locator(".line")).toHaveCount(400);
  await preview.press("Edit Record 1");
  await preview.dialog.getByLabel("Search the fields").fill("f4999");
  await expect(preview.dialog.getByLabel("/f4999", { exact: true })).toHaveValue("4999");
  await confirm(page, "Cancel");
  await preview.press("Table view");
  await expect(preview.panel.getByRole("columnheader")).toHaveCount(2 + 40);
  await preview.panel.getByLabel("Page").selectOption({ label: "951–1,000" });
  await expect(preview.cells("/n").last()).toHaveText("1000");

  await preview.runWith({ "Batch size": "1", "Time limit (seconds)": "1" });
  await designer.stage("Wait").click();
  await designer.field("Delay (ms)").fill("60000");
  await expect(preview.panel).toContainText("The time limit was reached");
});
