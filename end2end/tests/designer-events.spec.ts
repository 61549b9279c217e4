// Events, the pipeline's feeds, and what preview and the job page show of them.

import { mkdir, readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "../support";
import { Designer } from "../support/designer";
import { button, confirm, jobStatus, jobTotals } from "../support/pages";
import { checkIn } from "../support/versions";

test("an event finishes a job whose error records go to a destination of their own", async ({ page, millrace }) => {
  const [directory, rejects] = [join(millrace.folder, "in"), join(millrace.folder, "rejects")];
  await mkdir(directory);
  await writeFile(join(directory, "orders.csv"), Buffer.from("city;amount\nKöln;12\nGraz;0\nBern;7\n", "latin1"));
  const hide = { masks: [{ fields: ["/city"] }] };
  const stages = [
    { id: "read", type: "directory", name: "Orders", settings: { directory } },
    { id: "hide", type: "field_masker", name: "Hide", inputs: ["read"], settings: hide },
    { id: "twice", type: "dev_record_creator", name: "Twice", inputs: ["hide"] },
    { id: "bin", type: "trash", name: "Bin", inputs: ["twice"], preconditions: ["${record:value('/amount') > 0}"] },
    { id: "rejects", type: "local_fs", name: "Rejects", settings: { directory: rejects } },
  ];
  const designer = await Designer.open(page, await millrace.importPipeline({ format: 1, name: "Nightly", stages }));

  await designer.stage("Rejects").click();
  await designer.tab("General").click();
  await designer.field("Inputs").selectOption({ label: "The pipeline's error records" });
  await expect(designer.stage("Rejects").locator(".feed-chip")).toHaveText("Error records");

  await designer.stage("Orders").click();
  await designer.tab("General").click();
  await expect(page.getByRole("tabpanel")).toContainText("no-more-data");
  await designer.field("Produce events").check();
  await button(designer.library, "Pipeline Finisher").click();
  await designer.field("Event type").fill("no-more-data");
  const eventLink = button(designer.canvas, "Events from Orders to Pipeline Finisher");
  await expect(eventLink).toHaveClass(/events/);

  await designer.stage("Orders").click();
  await designer.tab("General").click();
  await designer.field("Produce events").uncheck();
  await expect(eventLink).toHaveCount(0);
  await button(page, "Undo").click();
  await expect(designer.issues).toHaveText("No issues");

  await designer.selectPipeline();
  await button(page, "Preview").click();
  await expect(designer.preview).toContainText("Detected: Windows-1252, semicolons");
  await expect(designer.preview.getByRole("article", { name: "Event new-file" })).toBeVisible();
  await expect(designer.counts("Orders")).toHaveText(["3", "3", "0"]);
  await designer.stage("Twice").click();
  await expect(designer.preview.getByRole("article", { name: "Record 3, 2 of 2" })).toBeVisible();
  await designer.stage("Rejects").click();
  await expect(designer.preview.getByRole("article", { name: "Record 2, 1 of 2" })).toContainText("Graz");

  await checkIn(page, "Finish by itself", "Publish and Update");
  await confirm(page, "Create Job");
  await confirm(page, "Create and start");
  await expect(jobTotals(page)).toHaveText(["3", "4", "2"]);
  await expect(jobStatus(page)).toHaveText("Inactive");
  await expect(page.locator(".feed-chip")).toHaveText("Error records");
  await page.getByRole("tab", { name: "Errors" }).click();
  await page.locator(".error-record summary").first().click();
  await expect(page.locator(".error-record").first().locator("pre")).toContainText(["Graz", "xxxx"]);
  const [file = ""] = await readdir(rejects);
  expect(await readFile(join(rejects, file), "utf8")).toBe('{"city":"Graz","amount":"0"}\n'.repeat(2));
});
