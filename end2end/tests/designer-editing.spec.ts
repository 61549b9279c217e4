// Drawing, forms, undo and autosave.

import { CONNECTION_LOST, expect, type Millrace, refusedWith, test } from "../support";
import { Designer } from "../support/designer";
import { button } from "../support/pages";
import { numbers } from "../support/pipelines";

interface Stored {
  revision: number;
  document: { name: string; parameters: Record<string, string>; stages: { settings?: Record<string, unknown> }[] };
}

const stored = (millrace: Millrace, id: string) => millrace.api<Stored>("GET", `/pipelines/${id}`);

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
  await designer.move("Field Remover", 40, 96);
  await expect.poll(async () => (await designer.stage("Field Remover").boundingBox())?.y).toBe((before?.y ?? 0) + 96);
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
  await designer.links.first().click({ force: true });
  await button(page, "Delete link").click();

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

test("forms follow their definitions, and typing keeps its caret through a save", async ({ page, millrace }) => {
  const id = await millrace.importPipeline(numbers("Forms"));
  const designer = await Designer.open(page, id);
  await designer.stage("Numbers").click();
  await expect(designer.field("Precision")).toBeHidden();
  await designer.field("Type").selectOption("decimal");
  await expect(designer.field("Precision")).toHaveValue("10");

  await designer.field("Name").click();
  await page.keyboard.press("Home");
  await page.keyboard.type("order");
  await expect(designer.saveState).toHaveText("Saved");
  await page.keyboard.type("_");
  await expect(designer.field("Name")).toHaveValue("order_id");
  await button(page, "Undo").click();
  await expect(designer.field("Name")).toHaveValue("id");
  await expect(designer.field("Precision")).toBeVisible();

  await designer.tab("Pace").click();
  await designer.field("Batch size").fill("0");
  await expect(page.locator(".setting-issue")).toHaveText("This must be at least 1.");
  await designer.field("Batch size").fill("${EVERY}");
  await designer.field("Record limit").fill("9007199254740993");
  await expect(designer.issues).toHaveText("No issues");
  await expect(designer.saveState).toHaveText("Saved");
  await page.reload();
  await designer.stage("Numbers").click();
  await designer.tab("Pace").click();
  await expect(designer.field("Batch size")).toHaveValue("${EVERY}");
  await expect(designer.field("Record limit")).toHaveValue("9007199254740993");
});

test("a route's link goes with its row, and what cannot be honoured can be removed", async ({ page, millrace }) => {
  const routes = ["1", "2"].map((output) => ({ output, condition: "${true}" }));
  const unsupported = [{ feature: "Magic" }];
  const stages = [
    { id: "raw", type: "dev_raw_data" },
    { id: "split", type: "stream_selector", inputs: ["raw"], settings: { routes, colour: "red" }, unsupported },
    { id: "bin", type: "trash", inputs: ["split.1", "split.2", "split.default"] },
  ];
  const designer = await Designer.open(page, await millrace.importPipeline({ format: 1, name: "Routes", stages }));
  await designer.stage("split").click();
  await button(page, "Remove row").first().click();
  await expect(designer.stage("split").locator(".port-label")).toHaveText(["2", "default"]);
  await expect(designer.field("Output")).toHaveText("2");
  await expect(designer.links).toHaveCount(3);

  await designer.tab("General").click();
  for (const kept of ["colour", "Magic"]) await button(page.locator(".removable", { hasText: kept }), "Remove").click();
  await expect(designer.issues).toHaveText("No issues");
});

test("a secret is sent once, whole, and comes back as a reference", async ({ page, millrace }) => {
  const id = await millrace.importPipeline(numbers("Secrets"));
  const designer = await Designer.open(page, id);
  const sent: string[] = [];
  page.on("request", (request) => {
    if (!request.url().endsWith("/draft")) return;
    sent.push((request.postDataJSON() as Stored).document.parameters.DB_PASSWORD ?? "");
  });
  await designer.tab("Parameters").click();
  await button(page, "Add parameter").click();
  await designer.field("Name of parameter 2").fill("DB_PASSWORD");
  await page.keyboard.press("Tab");
  await expect(designer.field("Default of parameter 2")).toHaveAttribute("type", "password");
  await page.keyboard.type("open");
  await expect(designer.saveState).toHaveText("Saved");
  await page.keyboard.type(" sesame\n");
  await expect(page.getByText("Saved secret")).toBeVisible();
  const reference = (await stored(millrace, id)).document.parameters.DB_PASSWORD;
  expect(reference).toMatch(/^millrace-secret:/);

  await button(page, "Replace").click();
  await expect(designer.field("Default of parameter 2")).toBeFocused();
  await designer.field("Default of parameter 1").fill("3");
  await expect(page.getByText("Saved secret")).toBeVisible();
  await expect(designer.saveState).toHaveText("Saved");
  expect(sent.filter(Boolean)).toEqual(["open sesame", reference]);
});

test("a failed save is shown and retried, and leaving loses nothing", async ({ page, millrace, allowErrors }) => {
  allowErrors(CONNECTION_LOST);
  const id = await millrace.importPipeline(numbers("First"));
  const designer = await Designer.open(page, id);
  await page.route("**/draft", (route) => route.abort("connectionrefused"));
  await designer.field("Name").fill("Second");
  await expect(designer.saveState).toHaveText("Not saved");
  await expect(page.getByRole("alert")).toContainText("The hub does not answer");

  const asked = page.waitForEvent("dialog");
  await page.close({ runBeforeUnload: true });
  await (await asked).dismiss();
  await page.getByRole("link", { name: "Jobs" }).click();
  await expect(page.getByRole("log")).toContainText("“Second” are not saved yet");
  await page.goBack();
  await expect(designer.field("Name")).toHaveValue("Second");
  await page.unrouteAll();
  await expect(designer.saveState).toHaveText("Saved");

  await designer.field("Name").fill("Third");
  await page.getByRole("link", { name: "Jobs" }).click();
  await expect.poll(async () => (await stored(millrace, id)).document.name).toBe("Third");
});

test("a save from elsewhere lets the author choose a side", async ({ page, millrace, allowErrors }) => {
  allowErrors(refusedWith(409));
  const id = await millrace.importPipeline(numbers("Shared"));
  const designer = await Designer.open(page, id);
  const clash = async (theirs: string, mine: string) => {
    const { revision, document } = await stored(millrace, id);
    await millrace.api("PUT", `/pipelines/${id}/draft`, { revision, document: { ...document, name: theirs } });
    await designer.field("Name").fill(mine);
    await expect(page.getByRole("alert")).toContainText("changed elsewhere");
    expect((await stored(millrace, id)).document.name).toBe(theirs);
  };
  await clash("Theirs", "Mine");
  await button(page, "Keep mine").click();
  await expect(designer.saveState).toHaveText("Saved");
  expect((await stored(millrace, id)).document.name).toBe("Mine");

  await clash("Theirs again", "Mine again");
  await button(page, "Load theirs").click();
  await expect(designer.field("Name")).toHaveValue("Theirs again");
  await expect(designer.saveState).toHaveText("Saved");
  await button(page, "Undo").click();
  await expect(designer.field("Name")).toHaveValue("Mine again");
});
