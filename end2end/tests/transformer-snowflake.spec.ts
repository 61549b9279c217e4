// Transformer for Snowflake pipelines, on an emulator that checks no login and creates the database that one names.

import { randomBytes } from "node:crypto";
import { expect, test } from "../support";
import { Designer } from "../support/designer";
import { createJob, openTab, rowsOf, toasts, untilJob } from "../support/jobs";
import { button, confirm } from "../support/pages";
import { Dock, storedDocument } from "../support/properties";
import { createPipeline, radio } from "../support/repository";
import { review } from "../support/review";
import { beginJob, columns, described, logLines, previewed, queries, service, untilRows } from "../support/sets";

const PASSWORD = "flake-s3cret";

const login = () => ({ account: service("snowflake"), user: "ann", password: PASSWORD });
const freshDatabase = () => `SHOP_${randomBytes(4).toString("hex").toUpperCase()}`;

/** Fills the table ORDERS. */
function seeding(database: string) {
  const stages = [
    { id: "rows", type: "raw_data", settings: { data: "ID,CITY,AMOUNT\n1,Oslo,250\n2,Lima,40\n3,Lima,900" } },
    { id: "orders", type: "table_destination", inputs: ["rows"], settings: { table: "ORDERS" } },
  ];
  return { format: 1, name: "Seed", engine: "snowflake", settings: { ...login(), database, schema: "PUBLIC" }, stages };
}

let [database, engine] = ["", ""];

test.beforeEach(async ({ millrace }) => {
  [database, engine] = [freshDatabase(), (await millrace.addEngine("flake", { type: "snowflake" })).id];
  const job = await createJob(millrace, seeding(database));
  await millrace.api("POST", `/jobs/${job}/start`);
  await untilJob(millrace, job, { status: "INACTIVE", problem: null, records: { output: 3 } });
});

test("a Snowflake pipeline goes from a blank canvas to its job's summary", async ({ page, millrace }) => {
  const designer = new Designer(page);
  const dock = new Dock(page, designer);
  const tables = designer.library.getByRole("button", { name: "Table", exact: true });

  await test.step("log in, with a password that is sealed", async () => {
    await page.goto("/pipelines");
    await createPipeline(page, "Totals", { engineType: "Transformer for Snowflake" });
    await expect(button(page, "Authoring engine")).toHaveText("flake");
    await designer.tab("Warehouse").click();
    const settings = { Account: login().account, User: "ann", Password: PASSWORD, Database: database, Schema: "PUBLIC" };
    for (const [label, value] of Object.entries(settings)) await designer.field(label).fill(value);
    await expect(dock.form).toContainText("Saved secret");
    const stored = await storedDocument(millrace, new URL(page.url()).pathname.replace(/.*\//, ""));
    expect(JSON.stringify(stored)).not.toContain(PASSWORD);
    await review(page, "snowflake-settings");
  });

  await test.step("an unknown table is the origin's issue", async () => {
    await tables.first().click();
    await designer.field("Table").fill("ORDRES");
    await button(page, "Validate").click();
    await expect(toasts(page)).toContainText(/The engine found \d issue/);
    await expect(dock.messages).toContainText(/ORDRES/i);
    await designer.field("Table").fill("ORDERS");
    await designer.tab("Columns").click();
    await expect(columns(page, "Output")).toHaveText([/^ID NUMBER/, /^CITY (TEXT|VARCHAR)/, /^AMOUNT NUMBER/]);
  });

  await test.step("complete a column, and a word of a query", async () => {
    await button(designer.library, "SQL Query").click();
    await designer.field("Query").fill("");
    await page.keyboard.type("SELECT CITY, MAX(am");
    await dock.suggestions.click();
    await page.keyboard.type(") AS TOTAL FROM $table GROUP BY 1");
    await designer.tab("Columns").click();
    await expect(columns(page, "Output")).toHaveText([/^CITY/, /^TOTAL/]);
    await button(designer.library, "Sort").click();
    await dock.cell(1, "Column").press("Control+Space");
    await expect(dock.suggestions).toContainText(["CITY", "TOTAL"]);
    await dock.suggestions.last().click();
    await expect(dock.cell(1, "Column")).toHaveValue("TOTAL");
  });

  await test.step("a destination shows its statements", async () => {
    await tables.last().click();
    await designer.field("Table").fill("TOTALS");
    await designer.tab("SQL").click();
    await expect(described(page, "Statements of a run")).toContainText(/CREATE TABLE "TOTALS".*MAX\(AMOUNT\)/s);
    await expect(designer.issues).toHaveText("No issues");
    await review(page, "snowflake-statements");
  });

  await test.step("preview", async () => {
    await button(page, "Preview").click();
    await expect.poll(() => previewed(designer)).toEqual([["Oslo", "250"], ["Lima", "900"]]);
    await expect(designer.preview.getByRole("heading", { level: 3 })).toHaveText("Input, from Sort");
    await button(page, "Close Preview").click();
  });

  await test.step("run a job", async () => {
    const form = await beginJob(page);
    await expect(form.getByLabel("Priority")).toBeVisible();
    await expect(form.getByText(/Instances|Failover/)).toHaveCount(0);
    await expect(radio(page, "Stay on its engine")).toHaveCount(0);
    await review(page, "snowflake-job-form");
    await confirm(page, "Create and start");
    await untilRows(page, 3, 2);
    await expect(page.getByText(/Error records|a second/)).toHaveCount(0);
    await expect(queries(page)).toHaveCount(0);
    await review(page, "snowflake-job");
    await page.getByRole("group", { name: "SQL Query", exact: true }).click();
    await expect(queries(page)).toHaveText([/TEMPORARY TABLE.*MAX\(AMOUNT\)/s]);
    await page.getByRole("group", { name: "Table 2", exact: true }).click();
    await expect(queries(page)).toHaveText([/CREATE TABLE "TOTALS"/]);
    await expect(logLines(page)).toHaveText([/Wrote 2 rows/]);
    await page.getByRole("group", { name: "Pipeline", exact: true }).click({ position: { x: 4, y: 60 } });
    await expect(logLines(page).filter({ hasText: /Reading 3 rows|Wrote 2 rows/ })).toHaveCount(2);
  });

  await test.step("each run keeps its own queries", async () => {
    await openTab(page, "History");
    await button(page, "Start").click();
    await expect(rowsOf(page, "Runs")).toHaveText([/#2.*Finished/, /#1.*Finished/]);
    const summary = page.getByRole("dialog");
    for (const [at, statement] of [[0, /INSERT INTO/], [1, /CREATE TABLE/]] as const) {
      await button(rowsOf(page, "Runs").nth(at), "View Summary").click();
      await expect(summary.locator(".totals dd")).toHaveText(["3", "2"]);
      await summary.getByLabel("Stage").selectOption("Table 2");
      await expect(queries(summary)).toHaveText([statement]);
      await expect(logLines(summary)).toHaveText([/Wrote 2 rows/]);
      if (at === 0) await review(page, "snowflake-summary");
      await page.keyboard.press("Escape");
    }
    await openTab(page, "Settings");
    await expect(page.getByRole("tabpanel").getByRole("term")).not.toContainText(["Failover"]);
  });
});

test("with Snowpark preview off the engine gives columns, but no row", async ({ page, millrace }) => {
  const stages = [{ id: "Orders", type: "table_origin", settings: { table: "ORDERS" } }];
  const document = { ...seeding(database), name: "Orders", stages };
  const connection = { name: "Flake", type: "snowflake", settings: login() };
  const { id } = await millrace.api<{ id: string }>("POST", "/connections", connection);
  const ask = async (allow: string, path: string, data: object) => {
    const { token, url } = await millrace.api<{ token: string; url: string }>("POST", `/engines/${engine}/tickets`, { allow });
    const answer = await page.request.post(`${url}/api/v1${path}`, { data, headers: { authorization: `Bearer ${token}` } });
    return [answer.status(), (await answer.text()).includes("Oslo")];
  };
  const answers = async () => [
    await ask("author", "/describe", { document }),
    await ask("author", "/preview", { document }),
    await ask("connect", "/connection/preview", { connection: { saved: id }, item: [database, "PUBLIC", "ORDERS"] }),
  ];
  expect(await answers()).toEqual([[200, false], [200, true], [200, true]]);

  await page.goto("/organization");
  await page.getByLabel("Enable Snowpark Preview").uncheck();
  await button(page, "Save").click();
  await expect.poll(answers).toEqual([[200, false], [403, false], [403, false]]);

  await page.goto(`/pipelines/${await millrace.importPipeline(document)}`);
  const designer = new Designer(page);
  await designer.stage("Orders").click();
  await designer.tab("Columns").click();
  await expect(columns(page, "Output")).toHaveCount(3);
  await expect(button(page, "Preview")).toBeDisabled();
  await expect(button(page, "Preview")).toHaveAttribute("title", /turned Snowpark preview off/);

  await page.goto(`/connections/${id}`);
  await page.getByLabel("Authoring engine").selectOption({ label: "flake" });
  await button(page, "List").click();
  await page.getByLabel("Search").fill(database);
  await expect(button(page, `${database}.PUBLIC.ORDERS`)).toBeDisabled();
});
