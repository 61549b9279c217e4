// Transformer pipelines, on Sail.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { CONNECTION_LOST, expect, test } from "../support";
import { Designer } from "../support/designer";
import { openTab, rowsOf, toasts } from "../support/jobs";
import { button, confirm, row } from "../support/pages";
import { Dock, storedDocument } from "../support/properties";
import { createPipeline, radio } from "../support/repository";
import { review } from "../support/review";
import { addStage, beginJob, columns, described, logLines, previewed, queries, service, untilRows } from "../support/sets";

const ORDERS = "id,buyer,unit price\n1,7,250\n2,8,40\n3,8,900";
const BUYERS = "id,city\n7,Oslo\n8,Lima";

test("a Spark pipeline goes from a blank canvas to its job's summary", async ({ page, context, millrace }) => {
  test.slow();
  const [designer, outbox] = [new Designer(page), join(millrace.folder, "outbox")];
  const dock = new Dock(page, designer);
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);

  await test.step("add an engine", async () => {
    await page.goto("/engines");
    await button(page, "Add engine").click();
    await page.getByLabel("Name").fill("spark");
    await radio(page, "Transformer").check();
    await review(page, "spark-add-engine");
    await confirm(page, "Create token");
    await expect(page.getByRole("group", { name: "Command" })).toContainText("--type transformer");
    const { url } = await millrace.addEngine("spark", { type: "transformer" });
    await page.goto("/engines");
    await expect(row(page, url)).toContainText("Transformer");
    await review(page, "spark-engines");
  });

  await test.step("draw", async () => {
    await page.goto("/pipelines");
    await createPipeline(page, "Large orders", { engineType: "Transformer" });
    await expect(button(page, "Authoring engine")).toHaveText("spark");
    await expect(page.getByRole("tab", { name: /Rules|Test Origin/ })).toHaveCount(0);
    await designer.tab("Spark").click();
    await designer.field("URL").fill(service("sail"));
    await review(page, "spark-settings");
    for (const [name, data, y] of [["Buyers", BUYERS, 250], ["Orders", ORDERS, 100]] as const) {
      await addStage(designer, "Raw Data", name, 140, y);
      await designer.tab("Data").click();
      await designer.field("Data").fill(data);
    }
    await designer.place("Join", 420, 175);
    await designer.place("Filter", 660, 175);
    await designer.library.getByRole("button", { name: "File", exact: true }).last().click();
    await designer.field("Path").fill(outbox);
    await designer.link("Buyers", "Join");
    await designer.link("Orders", "Join");
    await designer.link("Join", "Filter");
    await expect(designer.links).toHaveCount(4);
  });

  await test.step("swap the inputs", async () => {
    await expect(designer.linkBetween("Orders", "Join")).toHaveText("right");
    await designer.selectLink("Orders", "Join");
    await expect(columns(page, "Columns")).toHaveText([/^id /, /^buyer /, /^unit price /]);
    await button(page, "Swap left and right").click();
    await expect(designer.linkBetween("Orders", "Join")).toHaveText("left");
    await review(page, "spark-link");
    await designer.stage("Join").click();
    await designer.tab("General").click();
    await expect(dock.form.locator(".linked-input")).toHaveText(["leftOrders", "rightBuyers"]);
    await expect(dock.form.getByText(/Preconditions|Required fields|On record error|start event/)).toHaveCount(0);
    await review(page, "spark-inputs");
  });

  await test.step("complete columns", async () => {
    await designer.tab("Join").click();
    await designer.field("Join on").selectOption("condition");
    await designer.field("Condition").pressSequentially("buyer = right.");
    await expect(dock.suggestions).toHaveText(["right.idINT", "right.citySTRING"]);
    await review(page, "spark-completion");
    await dock.suggestions.first().click();
    await designer.tab("Columns").click();
    await expect(columns(page, "Input right, from Buyers")).toHaveText(["id INT", "city STRING"]);
    await expect(columns(page, "Output")).toHaveText([/^left_id/, /^buyer/, /^unit price/, /^right_id/, /^city/]);
    await review(page, "spark-columns");

    await designer.stage("Filter").click();
    await designer.field("Condition").pressSequentially("uni");
    await dock.suggestions.click();
    await page.keyboard.type(" > limmit");
    await expect(designer.field("Condition")).toHaveValue("`unit price` > limmit");
  });

  await test.step("the back end's error is on the setting at fault", async () => {
    await expect(dock.messages).toContainText("limmit");
    await designer.selectPipeline();
    await button(page, "Validate").click();
    await expect(toasts(page)).toContainText("The engine found 1 issue");
    await expect(designer.field("Condition")).toBeFocused();
    await review(page, "spark-issue");
    await designer.field("Condition").fill("`unit price` > 100");
    await button(page, "Validate").click();
    await expect(toasts(page)).toContainText("The engine found no issues");
  });

  await test.step("read and copy the SQL", async () => {
    await designer.tab("SQL").click();
    await expect(described(page, "Output")).toContainText(/JOIN.*`unit price` > 100/s);
    await button(described(page, "Output"), "Copy").click();
    await expect.poll(() => page.evaluate(() => navigator.clipboard.readText())).toContain("`unit price` > 100");
    await review(page, "spark-sql");
  });

  await test.step("only a change of the logic asks the back end again", async () => {
    await expect(dock.region.locator(".described")).toHaveAttribute("aria-busy", "false");
    const asked: string[] = [];
    page.on("request", (request) => void (request.url().endsWith("/describe") && asked.push(request.url())));
    await designer.move("Filter", 0, 24);
    await designer.tab("General").click();
    await designer.field("Description").fill("Keeps the large ones");
    const id = new URL(page.url()).pathname.replace(/.*\//, "");
    await expect.poll(async () => JSON.stringify(await storedDocument(millrace, id))).toContain("the large ones");
    expect(asked).toEqual([]);
  });

  await test.step("preview", async () => {
    await button(page, "Preview Configuration").click();
    await expect(page.getByRole("dialog").locator("label")).toHaveText(["Batch size", "Time limit (seconds)"]);
    await confirm(page, "Run Preview");
    const large = [["1", "7", "250", "7", "Oslo"], ["3", "8", "900", "8", "Lima"]];
    await expect.poll(async () => (await previewed(designer)).sort()).toEqual(large);
    await review(page, "spark-preview");
    await designer.stage("Buyers").click();
    await expect.poll(() => previewed(designer)).toEqual([["7", "Oslo"], ["8", "Lima"]]);
    await designer.tab("Data").click();
    await designer.field("Data").fill(`${BUYERS}\n9,`);
    await expect.poll(() => previewed(designer)).toContainEqual(["9", "null"]);
    expect(existsSync(outbox), "preview wrote to the destination").toBe(false);
    await button(page, "Close Preview").click();
  });

  await test.step("run a job", async () => {
    const form = await beginJob(page);
    await expect(form.getByRole("status")).toContainText("Engines that match now: spark.");
    await expect(radio(page, "Move, and stay up")).toBeVisible();
    await expect(form.getByLabel("Instances")).toHaveCount(0);
    await confirm(page, "Create and start");
    await untilRows(page, 6, 2);
    await expect(page.getByRole("tab")).toHaveText(["Monitor", "Logs", "Notifications", "Lineage", "History", "Offsets", "Schedules", "Settings"]);
    await expect(page.locator("[data-count]")).toHaveText(["3 read", "3 read", "2 written"]);
    await expect(logLines(page).filter({ hasText: "Reading 3 rows" })).toHaveCount(2);
    await page.getByRole("group", { name: "File", exact: true }).click();
    await expect(queries(page)).toHaveText([/INNER JOIN/, /outbox/]);
    await expect(logLines(page)).toHaveText([/Wrote 2 rows/]);
    await review(page, "spark-job");
    await button(page, "More actions").click();
    await expect(page.getByRole("menuitem", { name: /Reset origin|Synchronize|Balance/ })).toHaveText(["Reset origin"]);
    await page.keyboard.press("Escape");
  });

  await test.step("history", async () => {
    await openTab(page, "History");
    await button(rowsOf(page, "Runs"), "View Summary").click();
    const summary = page.getByRole("dialog");
    await expect(summary.locator(".totals dd")).toHaveText(["6", "2"]);
    await summary.getByLabel("Stage").selectOption("File");
    await expect(queries(summary)).toHaveText([/INNER JOIN/, /outbox/]);
  });
});

test("a Spark connection is tested by a Transformer engine, and chosen by a pipeline", async ({ page, millrace, allowErrors }) => {
  allowErrors(CONNECTION_LOST);
  const engine = await millrace.addEngine("spark", { type: "transformer" });
  await page.goto("/connections/new");
  await page.getByLabel("Name", { exact: true }).fill("Cluster");
  await page.getByLabel("Type").selectOption("spark");
  await expect(page.getByLabel("Authoring engine").getByRole("option")).toHaveText(["spark"]);
  await page.getByLabel("URL").fill(service("sail"));
  await button(page, "Test").click();
  await expect(page.getByText(/^Connected to/)).toBeVisible();
  await button(page, "Save").click();
  await expect(page.getByRole("heading", { name: "Cluster" })).toBeVisible();
  const connection = page.url();

  const stages = [{ id: "Pens", type: "raw_data" }, { id: "Bin", type: "trash", inputs: ["Pens"] }];
  const designer = await Designer.open(page, await millrace.importPipeline({ format: 1, name: "Pens", engine: "transformer", stages }));
  await designer.tab("Spark").click();
  await designer.field("Connection").selectOption({ label: "Cluster" });
  await expect(designer.field("URL")).toBeHidden();
  await designer.stage("Pens").click();
  await designer.tab("Columns").click();
  await expect(columns(page, "Output")).toHaveText([/^id/, /^item/, /^price/]);

  await button(page, "Test Run").click();
  await page.getByRole("menuitem", { name: "Start Pipeline" }).click();
  await expect(page.locator(".totals dd")).toHaveText(["2", "2"]);
  await expect(page.getByRole("tab")).toHaveText(["Statistics", "History"]);
  await expect(logLines(page)).toHaveText([/Reading 2 rows/]);
  await review(page, "spark-test-run");

  await new Dock(page, designer).panel("Properties").click();
  await designer.tab("Columns").click();
  await page.route(`${engine.url}/api/v1/describe`, (route) => route.abort("connectionrefused"));
  await button(page, "Ask again").click();
  await expect(page.getByRole("tabpanel").getByRole("alert")).toContainText("does not answer");
  await page.unrouteAll();
  await button(page, "Ask again").click();
  await expect(columns(page, "Output")).toHaveCount(3);

  await designer.chooseEngine("System engine");
  await expect(page.getByRole("tabpanel")).toContainText("The back end cannot be asked. The system engine");
  await expect(designer.issues).toHaveText("No issues");
  await review(page, "spark-no-engine");
  await page.goto(connection);
  await expect(rowsOf(page, "Uses")).toHaveText([/Pens.*Draft/]);
});

test("a fragment is made of set-based stages, and described inside its pipeline", async ({ page, millrace }) => {
  await millrace.addEngine("spark", { type: "transformer" });
  await page.goto("/fragments");
  await button(page, "New pipeline fragment").click();
  await page.getByLabel("Name", { exact: true }).fill("Dear");
  await radio(page, "Transformer").check();
  await confirm(page, "Next");
  await expect(radio(page, "spark")).toBeChecked();
  await confirm(page, "Create");
  const designer = new Designer(page);
  await designer.place("Filter", 300, 150);
  await designer.field("Condition").fill("price > 10");
  await expect(designer.issues).toHaveText("No issues");
  await expect(button(page, "Preview")).toHaveAttribute("title", /in a pipeline that uses it/);

  await expect(designer.saveState).toHaveText("Saved");
  const document = await storedDocument(millrace, new URL(page.url()).pathname.replace(/.*\//, ""));
  const stages = [
    { id: "Pens", type: "raw_data" },
    { id: "Dear", type: "fragment", inputs: ["Pens"], fragment: { document } },
  ];
  const host = { format: 1, name: "Pens", engine: "transformer", settings: { url: service("sail") }, stages };
  await Designer.open(page, await millrace.importPipeline(host));
  await designer.stage("Dear").click();
  await designer.tab("SQL").click();
  await expect(page.getByRole("group", { name: "Statement" })).toContainText("price > 10");
  await button(page, "Preview").click();
  await expect.poll(() => previewed(designer)).toEqual([["2", "ink", expect.stringMatching(/^12/)]]);
});
