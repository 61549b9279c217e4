// The canvas: building with the mouse and with the keys, several stages at once, the clipboard, the camera, fragments.

import type { Locator, Page } from "@playwright/test";
import { expect, type Millrace, test } from "../support";
import { Designer, pointOf } from "../support/designer";
import { button } from "../support/pages";
import { review } from "../support/review";

const MARKUP = "<img src=x onerror=alert(1)>";

interface Document {
  parameters?: Record<string, string>;
  layout: Record<string, { left: number; top: number }>;
}

const blank = (name: string) => ({ format: 1, name, stages: [] });

/** Raw feeds one Identity after another, and the last of them feeds Bin. Each takes a column. */
function chain(name: string, ...middle: string[]) {
  const names = ["Raw", ...middle, "Bin"];
  const type = (at: number) => (at === 0 ? "dev_raw_data" : at === names.length - 1 ? "trash" : "dev_identity");
  const stages = names.map((name, at) => ({ id: `s${at}`, type: type(at), name, inputs: at ? [`s${at - 1}`] : [] }));
  const layout = Object.fromEntries(stages.map(({ id }, at) => [id, { left: 240 * at, top: 0 }]));
  return { format: 1, name, stages, layout };
}

/** Reloads once everything is saved, and gives what the hub then holds. */
async function reloaded(page: Page, designer: Designer, millrace: Millrace, id: string): Promise<Document> {
  await expect(designer.saveState).toHaveText("Saved");
  await page.reload();
  await expect(designer.canvas).toBeVisible();
  return (await millrace.api<{ document: Document }>("GET", `/pipelines/${id}`)).document;
}

async function expectLinks(designer: Designer, ...links: string[]): Promise<void> {
  const labels = () => designer.links.evaluateAll((all) => all.map((link) => link.getAttribute("aria-label")).sort());
  await expect.poll(labels).toEqual(links.map((link) => `Link from ${link}`).sort());
}

async function press(page: Page, ...keys: string[]): Promise<void> {
  for (const key of keys) await page.keyboard.press(key.replace("Mod", "ControlOrMeta"));
}

const selected = (designer: Designer): Locator => designer.canvas.locator(".stage.selected .stage-title");

test("the help bar, quick-add and drops on links build a pipeline", async ({ page, millrace }) => {
  const id = await millrace.importPipeline(blank("Guided"));
  const designer = await Designer.open(page, id);
  const ownMark = button(designer.canvas, "Pipeline properties: 1 issue");
  await ownMark.hover();
  await expect(page.getByRole("tooltip")).toContainText("has no origin");
  await expect(designer.helpBar).toContainText("The origin is missing");
  await button(designer.helpBar, "Add Origin").click();
  await expect(page.getByRole("option", { name: /^Trash/ })).toHaveCount(0);
  await designer.choose("Dev Raw Data");
  await expect(ownMark).toBeHidden();
  await expect(designer.helpBar).toContainText("“Dev Raw Data” has an open output");
  await button(designer.helpBar, "Add Destination").click();
  await designer.choose("Trash");

  await designer.selectLink("Dev Raw Data", "Trash");
  await button(designer.helpBar, "Add Processor").click();
  await review(page, "canvas-quick-add");
  await designer.choose("Field Masker");
  await expectLinks(designer, "Dev Raw Data to Field Masker", "Field Masker to Trash");

  await designer.library.getByLabel("Stage type").selectOption("Processors");
  await designer.library.getByLabel("Library", { exact: true }).selectOption("dev");
  await expect(button(designer.library, "Field Masker")).toBeHidden();
  await expect(button(designer.library, "Dev Raw Data")).toBeHidden();
  const last = designer.linkBetween("Field Masker", "Trash");
  await designer.carry(button(designer.library, "Dev Identity"), await pointOf(last));
  await expect(last).toHaveClass(/splicing/);
  await page.mouse.up();
  await button(page, "Undo").click();
  await expectLinks(designer, "Dev Raw Data to Field Masker", "Field Masker to Trash");

  const free = await pointOf(designer.canvas, 0.3, 0.8);
  await page.mouse.dblclick(free.x, free.y);
  await designer.choose("Field Remover");
  const placed = await pointOf(designer.stage("Field Remover"));
  expect(Math.hypot(placed.x - free.x, placed.y - free.y)).toBeLessThan(24);
  await designer.carry(designer.stage("Field Remover"), await pointOf(last));
  await page.mouse.up();

  const port = (name: string) => designer.stage(name).locator('[data-output="out"]');
  await designer.carry(port("Dev Raw Data"), free);
  await page.mouse.up();
  await designer.choose("Local FS");
  await port("Field Masker").click();
  await designer.stage("Local FS").click();
  await port("Field Remover").click();
  await press(page, "Escape");
  await designer.stage("Local FS").click();
  await button(page, "Auto Arrange").click();

  const { layout } = await reloaded(page, designer, millrace, id);
  await expectLinks(
    designer,
    ...["Dev Raw Data to Field Masker", "Field Masker to Field Remover", "Field Remover to Trash"],
    ...["Dev Raw Data to Local FS", "Field Masker to Local FS"],
  );
  expect([layout.field_masker?.left, layout.field_remover?.left, layout.trash?.left]).toEqual([240, 480, 720]);

  const mark = designer.stage("Field Masker").getByRole("button", { name: /issue/ });
  await mark.hover();
  await expect(page.getByRole("tooltip")).toContainText("is required");
  await review(page, "canvas-marks");
  await mark.click();
  await expect(button(page, "Add to Fields")).toBeFocused();
});

test("a valid pipeline is built and wired with the keyboard alone", async ({ page, millrace }) => {
  const id = await millrace.importPipeline(blank("Keys"));
  const designer = await Designer.open(page, id);
  await expect(designer.canvas).toBeFocused();
  await press(page, "a");
  await designer.choose("Dev Raw Data");
  await press(page, "a");
  await designer.choose("Dev Identity");
  await expect(designer.announcement).toHaveText("Added Dev Identity after Dev Raw Data.");
  await press(page, "Escape", "a");
  await designer.choose("Trash");
  await expect(designer.links).toHaveCount(1);

  await press(page, "ArrowLeft");
  await expect(designer.announcement).toContainText("Dev Identity, Processor. 1 link in, 0 links out. 1 issue:");
  await press(page, "l");
  await expect(page.getByRole("dialog").getByRole("option")).toHaveText([/^Trash/]);
  await designer.choose("Trash");
  await press(page, "Home", "l");
  await designer.choose("Trash");
  await press(page, "o", "o");
  await expect(designer.announcement).toHaveText("Link from Dev Raw Data to Trash, 2 of 2.");
  await press(page, "Delete", "End", "i", "a");
  await designer.choose("Dev Identity");
  await expect(designer.announcement).toHaveText("Added Dev Identity 2 between Dev Identity and Trash.");
  await press(page, "Mod+Delete");
  await expectLinks(designer, "Dev Raw Data to Dev Identity", "Dev Identity to Trash");

  await designer.command("Go to Dev Identity");
  await press(page, "Shift+ArrowRight");
  await expect(selected(designer)).toHaveText(["Dev Identity", "Trash"]);
  await press(page, "Mod+Shift+ArrowDown", "Mod+ArrowDown", "Mod+ArrowDown");
  await expect(designer.announcement).toHaveText("Moved 2 stages to 720, 56.");
  await press(page, "Mod+z", "Mod+ArrowUp");

  await press(page, "Home", "Enter");
  await expect(page.getByRole("tab", { selected: true })).toBeFocused();
  await press(page, "F6", "?");
  await expect(page.getByRole("dialog", { name: "Keyboard Shortcuts" })).toContainText("Link StageL");
  await review(page, "canvas-keys");
  await press(page, "Escape", "Mod+k");
  await expect(page.getByRole("option", { name: /^Redo/ })).toHaveAttribute("aria-disabled", "true");
  await review(page, "canvas-palette");
  await designer.choose("Add Trash");
  await expect(selected(designer)).toHaveText("Trash 2");
  await press(page, "Delete");

  const { layout } = await reloaded(page, designer, millrace, id);
  await expect(designer.issues).toHaveText("No issues");
  await expectLinks(designer, "Dev Raw Data to Dev Identity", "Dev Identity to Trash");
  expect(Object.values(layout).map(({ top }) => top)).toEqual([0, -8, -8]);
});

test("several stages are selected, moved, duplicated and deleted, each in one step", async ({ page, millrace }) => {
  const id = await millrace.importPipeline(chain("Many", MARKUP, "Second"));
  const designer = await Designer.open(page, id);
  await designer.select("Raw", MARKUP, "Second", "Raw");
  await expect(selected(designer)).toHaveText([MARKUP, "Second"]);
  await expect(page.getByRole("list", { name: "Selected stages" }).getByRole("listitem")).toHaveText([MARKUP, "Second"]);
  await review(page, "canvas-selection");

  await designer.move("Second", 0, -56);
  await button(designer.menu, "Duplicate Stage").click();
  await expect(selected(designer)).toHaveText([`${MARKUP} 2`, "Second 2"]);
  await expect(designer.linkBetween(`${MARKUP} 2`, "Second 2")).toBeAttached();
  await press(page, "Mod+a");
  await button(designer.menu, "Delete").click();
  await expect(designer.stages).toHaveCount(0);
  await press(page, "Mod+z", "Mod+z", "Mod+y");
  await expect(designer.stages).toHaveCount(6);

  await designer.selectPipeline();
  const [from, to] = [await pointOf(designer.stage(MARKUP), -0.1, -0.2), await pointOf(designer.stage("Second"))];
  await page.keyboard.down("Shift");
  await page.mouse.move(from.x, from.y);
  await page.mouse.down();
  await page.mouse.move(to.x, to.y, { steps: 3 });
  await page.mouse.up();
  await page.keyboard.up("Shift");
  await expect(selected(designer)).toHaveText([MARKUP, "Second"]);
  await button(page, "Delete and Relink").click();
  await designer.select("Raw", "Bin", "Second 2");
  await button(page, "Deselect Bin").click();
  await button(page, "Align Top").click();

  const { layout } = await reloaded(page, designer, millrace, id);
  await expectLinks(designer, "Raw to Bin", `${MARKUP} 2 to Second 2`);
  expect(layout.s1_2?.top).toBeGreaterThan(0);
  expect(layout.s2_2).toEqual({ left: 480, top: 0 });
});

test("stages are copied to another tab with what they need, and other text is refused", async ({ page, context, millrace }) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  const source = chain("Source", "Gate");
  Object.assign(source.stages[1] ?? {}, { preconditions: ["${LIMIT > 0 && DB_PASSWORD != ''}"] });
  const rules = [{ id: "watch", kind: "data", on: "s1", label: "Watch", condition: "${true}" }];
  const parameters = { LIMIT: "5", UNUSED: "1", DB_PASSWORD: "open sesame" };
  const sourceId = await millrace.importPipeline({ ...source, parameters, rules });
  const from = await Designer.open(page, sourceId);
  await expect(from.linkBetween("Gate", "Bin")).toHaveClass(/watched/);
  await expect(from.linkBetween("Raw", "Gate")).not.toHaveClass(/watched/);
  await from.select("Gate", "Bin");
  await button(page, "Copy to Clipboard").click();
  await expect(page.getByRole("log")).toContainText("Copied 2 stages");
  const text = await page.evaluate(() => navigator.clipboard.readText());
  expect(text).toContain("DB_PASSWORD: millrace-secret:");
  expect(text).not.toMatch(/sesame|UNUSED|Raw/);

  const [tab, id] = [await context.newPage(), await millrace.importPipeline(chain("Target"))];
  const designer = await Designer.open(tab, id);
  await designer.selectPipeline();
  await press(tab, "Mod+v");
  await expect(selected(designer)).toHaveText(["Gate", "Bin 2"]);
  await designer.command("Fit to View");
  await designer.stage("Bin").click();
  await press(tab, "Mod+x");
  await expect(designer.stages).toHaveCount(3);
  await designer.command("Paste");
  await expect(selected(designer)).toHaveText("Bin");

  await tab.evaluate(() => navigator.clipboard.writeText("milk, eggs"));
  await press(tab, "Mod+v");
  await expect(tab.getByRole("log")).toContainText("The clipboard holds no stages");
  await designer.selectPipeline();
  await designer.field("Name").selectText();
  await press(tab, "Mod+v");
  await expect(designer.field("Name")).toHaveValue("milk, eggs");

  const stored = await reloaded(tab, designer, millrace, id);
  await expect(designer.stages).toHaveCount(4);
  await expectLinks(designer, "Gate to Bin 2");
  await expect(designer.linkBetween("Gate", "Bin 2")).toHaveClass(/watched/);
  expect(stored.parameters).toEqual({ LIMIT: "5", DB_PASSWORD: /millrace-secret:[\w-]+/.exec(text)?.[0] });
});

test("the camera zooms, fits, follows the minimap and pans at the edge of a drag", async ({ page, millrace }) => {
  const steps = Array.from({ length: 18 }, (_, at) => `Step ${at + 1}`);
  const id = await millrace.importPipeline(chain("Long", ...steps));
  const designer = await Designer.open(page, id);
  const [minimap, title] = [page.locator(".minimap"), designer.stage("Step 9").locator(".stage-title")];
  await expect(designer.stage("Bin")).toBeInViewport();
  await expect(title).toBeHidden();
  await expect(minimap).toBeHidden();

  await designer.stage("Step 9").click();
  await press(page, "+", "+", "+");
  await button(page, "Zoom in").click();
  await page.keyboard.down("Control");
  await designer.stage("Step 9").hover();
  await page.mouse.wheel(0, -100);
  await page.keyboard.up("Control");
  await expect(title).toBeVisible();
  await expect(designer.stage("Bin")).not.toBeInViewport();
  await review(page, "canvas-minimap");
  await designer.carry(minimap, await pointOf(minimap, 0.92));
  await page.mouse.up();
  await expect(designer.stage("Bin")).toBeInViewport();

  const start = await pointOf(designer.stage("Bin"));
  const empty = await pointOf(designer.canvas, 0.4, 0.1);
  await page.mouse.move(empty.x, empty.y);
  await page.mouse.down();
  await page.mouse.move(empty.x - 50, empty.y + 20, { steps: 2 });
  await page.mouse.up();
  const panned = await pointOf(designer.stage("Bin"));
  expect([panned.x - start.x, panned.y - start.y].map(Math.round)).toEqual([-50, 20]);

  await designer.carry(designer.stage("Bin"), await pointOf(designer.canvas, 0.002, 0.2));
  await expect(designer.stage("Step 6")).toBeInViewport();
  await page.mouse.up();
  await button(page, "Fit to view").click();
  await expect(minimap).toBeHidden();
  await button(page, "Minimap").click();
  await expect(minimap).toBeVisible();
  const { layout } = await reloaded(page, designer, millrace, id);
  expect(layout.s19?.left).toBeLessThan(240 * 8);
});

test("a read-only version is selected, expanded and copied, but not changed", async ({ page, context, millrace }) => {
  await context.grantPermissions(["clipboard-read"]);
  const stages = [
    { id: "first", type: "dev_identity", name: "First" },
    { id: "second", type: "dev_identity", name: "Second", inputs: ["first"] },
  ];
  const document = { format: 1, kind: "fragment", name: "Pair", stages };
  const pipeline = chain("Boxed", MARKUP);
  Object.assign(pipeline.stages[1] ?? {}, { type: "fragment", fragment: { prefix: "P_", document } });
  Object.assign(pipeline.stages[0] ?? {}, { settings: { data: '{"a": 1} {"a": 2}' } });
  const id = await millrace.publishPipeline(pipeline);
  const designer = await Designer.open(page, id);
  await expect(designer.stage(MARKUP)).toContainText("Fragment v1");
  await button(page, "Preview").click();
  await expect(designer.counts(MARKUP)).toHaveText(["2", "2", "0"]);

  await designer.stage(MARKUP).click();
  await expect(designer.menu.getByRole("button")).toHaveCount(1);
  await button(designer.menu, "Expand").click();
  await expect(designer.frame(MARKUP)).toContainText(MARKUP);
  await expectLinks(designer, "Raw to First", "First to Second", "Second to Bin");
  await expect(designer.counts("Second")).toHaveText(["2", "2", "0"]);
  await designer.stage("Second").click();
  await review(page, "canvas-fragment");

  await designer.move("Bin", 0, 40);
  await designer.link("Raw", "Bin");
  await press(page, "f");
  await press(page, "Mod+ArrowDown", "Delete", "Mod+d", "a", "Mod+a", "Mod+x", "Mod+v");
  await expect(page.getByRole("log")).toContainText("This version is read-only");
  expect(await page.evaluate(() => navigator.clipboard.readText())).toContain("name: Pair");
  await button(page, "Collapse Fragments").click();
  await expectLinks(designer, `Raw to ${MARKUP}`, `${MARKUP} to Bin`);
  expect((await pointOf(designer.stage("Bin"))).y).toBe((await pointOf(designer.stage("Raw"))).y);

  await page.reload();
  await button(page, "Edit").click();
  await expect(designer.library).toBeVisible();
  await button(page, "Expand Fragments").click();
  await designer.stage("First").click();
  await press(page, "Delete");
  await expect(designer.announcement).toHaveText("A fragment's stages are read-only");
  await designer.move("First", 0, -48);
  await designer.selectLink("Raw", "First");
  await press(page, "Delete");
  await designer.link("Raw", "Second");
  await designer.selectLink("Second", "Bin");
  await press(page, "a");
  await designer.choose("Dev Identity");
  const stored = await reloaded(page, designer, millrace, id);
  await expectLinks(designer, `Raw to ${MARKUP}`, `${MARKUP} to Dev Identity`, "Dev Identity to Bin");
  expect(stored.layout.s1?.top).toBeLessThan(0);
});
