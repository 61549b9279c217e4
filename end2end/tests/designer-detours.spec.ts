// What an author has in hand survives the detours that real work takes.

import { expect, test } from "../support";
import { Designer } from "../support/designer";
import { button, confirm } from "../support/pages";
import { numbers } from "../support/pipelines";
import { orders, TestRun, writeOrders } from "../support/test-runs";
import { checkIn, revise, selectVersion } from "../support/versions";

test("undo steps and unapplied YAML outlast a look at another version", async ({ page, millrace }) => {
  const id = await millrace.publishPipeline(numbers("Counting"));
  await revise(millrace, id, (document) => (document.description = "A draft"));
  const designer = await Designer.open(page, id);
  await expect(designer.canvas).toBeFocused();
  await designer.place("Field Masker", 500, 60);
  await expect(designer.saveState).toHaveText("Saved");
  await page.keyboard.press("Alt+4");
  const yaml = page.getByRole("textbox", { name: "YAML" });
  await yaml.press("Control+End");
  await yaml.pressSequentially("bad: [");
  await expect(designer.saveState).toHaveText("YAML not applied");

  await selectVersion(page, "v1");
  await page.goBack();
  await expect(designer.saveState).toHaveText("YAML not applied");
  await page.keyboard.press("Alt+4");
  await expect(yaml).toHaveValue(/bad: \[$/);
  await button(page, "Discard this text").click();
  await button(page, "Undo").click();
  await expect(designer.saveState).toHaveText("Saved");
  await page.reload();
  await expect(designer.stages).toHaveCount(2);
});

test("a test run can follow a failed Validate, and Check In stops it", async ({ page, millrace }) => {
  const document = { ...orders(millrace, "Orders"), parameters: { EVERY: "10", FOLDER: `${millrace.folder}/missing` } };
  const stages = [{ ...document.stages[0], settings: { directory: "${FOLDER}" } }, document.stages[1]];
  await writeOrders(millrace, 1, 100);
  const designer = await Designer.open(page, await millrace.importPipeline({ ...document, stages }));
  await button(page, "Validate").click();
  await expect(designer.issues).toHaveText("1 issue");
  const run = new TestRun(page);
  await run.start("Start with Parameters");
  await page.getByRole("dialog").getByLabel("FOLDER").fill(`${millrace.folder}/orders`);
  await confirm(page, "Start");
  await expect(designer.counts("Bin")).toHaveText(["100", "90", "10"]);

  await page.keyboard.press("Alt+1");
  await designer.selectPipeline();
  await designer.tab("Parameters").click();
  await designer.field("Default of parameter 2").fill(`${millrace.folder}/orders`);
  await checkIn(page, "Reads the orders");
  await page.goto("/draft-runs");
  await expect(page.getByRole("row").filter({ hasText: "Draft Run for Orders" })).toContainText("Inactive");
});

test("a secret that an export left out is typed where its issue leads", async ({ page, millrace }) => {
  const parameters = { EVERY: "10", DB_PASSWORD: "SECRET-LEFT-OUT" };
  const designer = await Designer.open(page, await millrace.importPipeline({ ...numbers("Imported"), parameters }));
  await designer.issues.click();
  await page.getByRole("menu").getByText("A secret was left out").click();
  await expect(designer.field("Default of parameter 2")).toBeFocused();
  await page.keyboard.type("hunter2");
  await page.keyboard.press("Tab");
  await expect(page.getByRole("tabpanel")).toContainText("Saved secret");
  await page.reload();
  await expect(designer.issues).toHaveText("No issues");
});

test("keys do what they say wherever the focus was left", async ({ page, millrace }) => {
  const designer = await Designer.open(page, await millrace.importPipeline(numbers("Counting")));
  await designer.stage("Bin").click();
  await button(page, "Auto Arrange").click();
  await page.keyboard.press("Control+d");
  await expect(designer.stages).toHaveCount(3);

  await designer.selectPipeline();
  await designer.tab("Parameters").click();
  await button(page, "Add parameter").click();
  await expect(designer.field("Name of parameter 2")).toBeFocused();
  await page.keyboard.press("Control+z");
  await expect(designer.field("Name of parameter 2")).toBeHidden();
  await designer.field("Name of parameter 1").fill("EACH");
  await page.keyboard.press("Control+s");
  await expect(page.getByRole("log")).toContainText("Renamed");
  await expect(designer.saveState).toHaveText("Saved");
  await page.reload();
  await designer.tab("Parameters").click();
  await expect(designer.field("Name of parameter 1")).toHaveValue("EACH");
});
