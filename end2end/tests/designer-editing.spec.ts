// Drawing and undo.

import { expect, test } from "../support";
import { Designer } from "../support/designer";
import { button } from "../support/pages";

test("a half-drawn pipeline is marked, refuses a cycle, undoes and survives a reload", async ({ page, millrace }) => {
  const designer = await Designer.open(page, await millrace.importPipeline({ format: 1, name: "Half", stages: [] }));
  await designer.library.getByRole("searchbox").fill("direct");
  await expect(button(designer.library, "Trash")).toBeHidden();
  await button(designer.library, "Directory").click();
  await designer.library.getByRole("searchbox").clear();
  await button(designer.library, "Field Masker").click();
  await button(designer.library, "Field Remover").click();
  await expect(designer.links).toHaveCount(2);

  await designer.aim("Field Remover", "Field Masker");
  await expect(designer.canvas).toContainText("round in a circle");
  await page.mouse.up();
  await expect(page.getByRole("log")).toContainText("round in a circle");
  await expect(designer.links).toHaveCount(2);

  const before = await designer.stage("Field Remover").boundingBox();
  await designer.move("Field Remover", 40, 64);
  await expect.poll(async () => (await designer.stage("Field Remover").boundingBox())?.y).toBe((before?.y ?? 0) + 64);
  await page.keyboard.press("ControlOrMeta+z");
  await expect.poll(() => designer.stage("Field Remover").boundingBox()).toEqual(before);

  await designer.stage("Field Masker").click();
  await page.keyboard.press("Delete");
  await expect(designer.links).toHaveCount(0);
  await button(page, "Undo").click();
  await expect(designer.links).toHaveCount(2);
  await button(page, "Redo").click();
  await expect(designer.stages).toHaveCount(2);
  await button(page, "Undo").click();
  await designer.selectLink("Directory", "Field Masker");
  await button(designer.menu, "Delete").click();

  await expect(designer.saveState).toHaveText("Saved");
  await page.reload();
  await expect(designer.stages).toHaveCount(3);
  await expect(designer.links).toHaveCount(1);
  await expect(designer.issues).toHaveText("6 issues");
  await expect(button(designer.stage("Directory"), "2 issues")).toBeVisible();

  await button(page, "Check In").click();
  await expect(page.getByRole("dialog")).toContainText("Mend 6 issues");
  await page.getByRole("dialog").getByRole("button", { name: /Directory › Directory/ }).click();
  await expect(designer.field("Directory")).toBeFocused();
  await expect(designer.field("Directory")).toHaveAttribute("aria-invalid", "true");
  await expect(designer.tab("Files")).toHaveAccessibleName("Files has issues");
  await page.keyboard.type("/data");
  await expect(designer.tab("Files")).toHaveAccessibleName("Files");

  await designer.issues.click();
  await page.getByRole("menuitem", { name: /Nothing feeds/ }).click();
  await designer.field("Inputs").selectOption("Directory");
  await expect(designer.links).toHaveCount(2);
});
