// The designer and its authoring engine.

import { join } from "node:path";
import { CONNECTION_LOST, expect, refusedWith, test } from "../support";
import { Designer } from "../support/designer";
import { button } from "../support/pages";
import { numbers } from "../support/pipelines";

const toTrash = (name: string, origin: object, ...between: object[]) => {
  const stages = [origin, ...between, { type: "trash", name: "Bin" }];
  const linked = stages.map((stage, at) => ({ ...stage, id: `s${at}`, inputs: at ? [`s${at - 1}`] : [] }));
  return { format: 1, name, stages: linked };
};

test("two engines offer different stages, and the choice is remembered", async ({ page, millrace }) => {
  await millrace.addEngine("Complete");
  await millrace.addEngine("Lean", { libraries: ["basic"], labels: ["edge"] });
  const designer = await Designer.open(page, await millrace.importPipeline(numbers("Counting")));
  await designer.chooseEngine("Complete");
  await expect(button(designer.library, "Dev Data Generator")).toBeVisible();
  await expect(designer.issues).toHaveText("No issues");

  await button(page, "Authoring engine").click();
  const lean = page.getByRole("menuitemradio").filter({ hasText: "Lean" });
  await expect(lean).toHaveText(/Reachable\s*v\d.*edge/);
  await Promise.all([page.waitForResponse(/authoring-engine$/), lean.click()]);
  await expect(designer.stage("Numbers")).toContainText("Unavailable");
  await expect(button(designer.library, "Directory")).toBeVisible();
  await expect(button(designer.library, "Dev Data Generator")).toBeHidden();
  await expect(designer.issues).toHaveText("1 issue");

  await page.reload();
  await expect(button(page, "Authoring engine")).toHaveText("Lean");
  await expect(designer.stage("Numbers")).toContainText("Unavailable");
  await designer.stage("Numbers").click();
  await designer.tab("Kept settings").click();
  await expect(page.getByRole("tabpanel")).toContainText("batch_size50");

  await designer.chooseEngine("Complete");
  await expect(designer.issues).toHaveText("No issues");
  await designer.tab("Pace").click();
  await expect(designer.field("Batch size")).toHaveValue("50");
});

test("an unreachable engine shows as such, and the draft is kept", async ({ page, millrace, allowErrors }) => {
  allowErrors(CONNECTION_LOST);
  const engine = await millrace.addEngine("Fickle");
  const id = await millrace.importPipeline(numbers("Counting"));
  await millrace.api("PUT", `/pipelines/${id}/authoring-engine`, { engine: engine.id });
  const designer = await Designer.open(page, id);
  await engine.stop();
  const notice = page.getByRole("status").filter({ hasText: "The engine “Fickle” is unreachable" });

  await page.reload();
  await expect(notice).toContainText(engine.url);
  for (const command of ["Preview", "Validate"]) {
    await expect(button(page, command)).toBeDisabled();
    await expect(button(page, command)).toHaveAttribute("title", "The authoring engine is unreachable");
  }
  await designer.place("Field Masker", 500, 60);
  await expect(designer.saveState).toHaveText("Saved");
  await page.reload();
  await expect(designer.stage("Field Masker")).toBeVisible();
  await expect(notice).toBeVisible();

  // The hub hears from the engine again before this browser can reach it.
  await page.route(`${engine.url}/**`, (route) => route.abort("connectionrefused"));
  await engine.start();
  await page.reload();
  await expect(notice).toBeVisible();
  await page.unrouteAll();
  await button(notice, "Try again").click();
  await expect(button(page, "Preview")).toBeEnabled();
  await expect(designer.stages).toHaveCount(3);
});

test("what only the engine can find is marked on its field", async ({ page, millrace, allowErrors }) => {
  allowErrors(refusedWith(422));
  const origin = { type: "directory", name: "Inbox", settings: { directory: join(millrace.folder, "missing") } };
  const designer = await Designer.open(page, await millrace.importPipeline(toTrash("Lost", origin)));
  await expect(designer.issues).toHaveText("No issues");
  await button(page, "Validate").click();
  await expect(designer.field("Directory")).toBeFocused();
  await expect(page.locator(".setting-issue")).toContainText("missing");

  await button(page, "Preview").click();
  await expect(designer.preview).toContainText("The preview could not run");
  await designer.preview.getByRole("button", { name: /Inbox › Directory/ }).click();
  await designer.field("Directory").fill(millrace.folder);
  await expect(designer.issues).toHaveText("No issues");
});

test("preview keeps long integers exact and markup as text, and marks what changed", async ({ page, millrace }) => {
  const data = '{"id": 9007199254740993, "note": "<img src=x><b>bold</b>", "ship to": {"city": "Oslo"}, "tags": ["a"]}';
  const fields = [{ field: "/'ship to'/zip", expression: "0150" }];
  const attributes = [{ attribute: "table", expression: "t1" }];
  const document = toTrash(
    "Odd values",
    { type: "dev_raw_data", name: "Raw", settings: { data } },
    { type: "expression_evaluator", name: "Add", settings: { fields, header_attributes: attributes } },
    { type: "field_remover", name: "Drop", settings: { fields: ["/tags"] } },
  );
  const designer = await Designer.open(page, await millrace.importPipeline(document));
  await button(page, "Preview").click();
  await expect(designer.line(1, "Output", "/id")).toHaveText("id9007199254740993LONG");
  await expect(designer.line(1, "Output", "/note")).toHaveText("note<img src=x><b>bold</b>STRING");
  await expect(designer.line(1, "Output", "/tags[0]")).toHaveText("[0]aSTRING");

  await button(page, "Next stage").click();
  await page.getByLabel("Changes only").check();
  await expect(designer.record(1).locator(".line")).toHaveText(["zip0150STRING"]);
  await page.getByLabel("Header attributes").check();
  await expect(designer.line(1, "Output", "@table")).toHaveAttribute("data-difference", "added");
  await button(page, "Next stage").click();
  await expect(designer.line(1, "Input", "/tags")).toHaveAttribute("data-difference", "removed");

  await designer.stage("Drop").press("Delete");
  await expect(designer.preview).toContainText("The pipeline has changed since this preview");
});
