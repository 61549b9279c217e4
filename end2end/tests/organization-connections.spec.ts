// Connections, on a real PostgreSQL: making and trying one, using it without seeing it, and matching an import.

import type { Page } from "@playwright/test";
import { expect, type Millrace, test } from "../support";
import { Designer } from "../support/designer";
import { createJob, runJob } from "../support/jobs";
import { button, confirm, row } from "../support/pages";
import { addUser, shareWith } from "../support/people";
import { Postgres } from "../support/postgres";
import { storedDocument } from "../support/properties";
import { file, upload } from "../support/repository";
import { review } from "../support/review";
import { zip } from "../support/zip";

const TABLES = `CREATE TABLE orders (id int PRIMARY KEY, item text, at timestamptz); CREATE TABLE copy (LIKE orders);
  INSERT INTO orders VALUES (1, '<b>pen</b>', '2024-01-02 03:04:05Z'), (2, 'ink', NULL)`;
const setting = (page: Page, name: string) => page.locator(`.setting[data-place="${name}"]`);

async function addConnection(millrace: Millrace, { url, user, password }: Postgres, name = "Sales"): Promise<string> {
  const connection = { name, type: "database", settings: { url, user, password } };
  return (await millrace.api<{ id: string }>("POST", "/connections", connection)).id;
}

function copying(read: object, write: object) {
  const stages = [
    { id: "read", name: "Read", type: "database_query", settings: { query: "TABLE orders", interval_seconds: 999, ...read } },
    { id: "write", name: "Write", type: "database_producer", inputs: ["read"], settings: { table: "copy", ...write } },
  ];
  return { format: 1, name: "Copy orders", stages };
}

test("a connection is tested, saved and browsed, and its password stays with its address", async ({ page, allowErrors }) => {
  allowErrors(/status of 422/);
  const database = new Postgres(TABLES);
  await page.goto("/connections");
  await page.getByRole("link", { name: "New connection" }).click();
  await page.getByLabel("Name", { exact: true }).fill("Sales");
  await page.getByLabel("Type").selectOption("Database");
  await page.getByLabel("URL").fill(database.url);
  await page.getByLabel("User").fill(database.user);
  await page.getByLabel("Password").fill("wrong");
  await button(page, "Test").click();
  await expect(setting(page, "password")).toContainText("password authentication failed");
  await review(page, "connection-failed");
  await page.getByLabel("Password").fill(database.password);
  await button(page, "Test").click();
  await expect(page.getByText(/Connected to PostgreSQL \d+/)).toBeVisible();
  await button(page, "Save").click();
  await expect(page.getByRole("heading", { name: "Sales" })).toBeVisible();
  await expect(setting(page, "password")).toContainText("Saved secret");

  await button(page, "List").click();
  await button(page, `${database.user}.orders`).click();
  await expect(row(page, "pen").getByRole("cell")).toHaveText(["1", "<b>pen</b>", "2024-01-02T03:04:05.000Z"]);
  await review(page, "connection");

  await page.getByLabel("URL").fill(`${database.url}?sslmode=disable`);
  await button(page, "Save").click();
  await expect(setting(page, "password")).toContainText("saved for another address");
  await button(page, "Replace").click();
  await page.getByLabel("Password").fill(database.password);
  await button(page, "Save").click();
  await expect(setting(page, "password")).toContainText("Saved secret");
  await button(page, "Delete").click();
  await confirm(page, "Delete");
  await expect(page.getByRole("heading", { name: "No connections yet" })).toBeVisible();
});

test("an editor previews with a shared connection and never sees its values", async ({ page, newBrowser, millrace, allowErrors }) => {
  allowErrors(/status of 409/);
  const database = new Postgres(TABLES);
  const id = await addConnection(millrace, database);
  const ann = await addUser(await newBrowser(), millrace, "Ann", ["pipeline_editor"]);
  const [engine] = await millrace.api<[{ id: string }]>("GET", "/engines");
  const { id: annId } = (await (await ann.request.get("/api/v1/session")).json()) as { id: string };
  await millrace.api("PUT", `/sharing/${engine.id}`, { shares: [{ with: annId, allowed: { execute: true } }] });
  const document = copying({ url: "postgresql://127.0.0.1/old", password: "an old one" }, { connection: `millrace-connection:${id}` });
  const created = await ann.request.post("/api/v1/pipelines", { data: { name: document.name, document } });
  const pipeline = ((await created.json()) as { summary: { id: string } }).summary.id;

  await (await Designer.open(ann, pipeline)).stage("Read").click();
  const choice = setting(ann, "connection").getByRole("combobox");
  await expect(choice.getByRole("option")).toHaveCount(1);
  await page.goto(`/connections/${id}`);
  await button(page, "Share").click();
  await shareWith(page, "Ann");
  await choice.selectOption("Sales");
  await expect(setting(ann, "url")).toHaveCount(0);
  const stored = async () => Object.keys((await storedDocument(millrace, pipeline)).stages[0]?.settings ?? {}).sort();
  await expect.poll(stored).toEqual(["connection", "interval_seconds", "query"]);
  await button(ann, "Preview").first().click();
  await expect(ann.getByText("<b>pen</b>").first()).toBeVisible();
  await review(ann, "connection-in-designer");

  await ann.goto(`/connections/${id}`);
  await button(ann, "Test").click();
  await expect(ann.getByText("Connected to PostgreSQL")).toBeVisible();
  await expect(ann.getByRole("region", { name: "Settings" })).not.toContainText(database.user);
  await expect(button(ann, "Save").or(button(ann, "Delete"))).toHaveCount(0);

  await expect(row(page, "Copy orders")).toContainText("Draft");
  await button(page, "Delete").click();
  await confirm(page, "Delete");
  await expect(page.getByRole("dialog")).toContainText("used by the draft of “Copy orders”");
});

test("an edit holds from a job's next run, with no new version", async ({ page, millrace }) => {
  const [first, second] = [new Postgres(TABLES), new Postgres(TABLES)];
  const id = await addConnection(millrace, first);
  const chosen = { connection: `millrace-connection:${id}` };
  const job = await createJob(millrace, copying(chosen, chosen));
  await runJob(millrace, job);
  await expect.poll(() => first.run("SELECT count(*) FROM copy")).toBe("2");
  await millrace.api("POST", `/jobs/${job}/stop`);

  await page.goto(`/connections/${id}`);
  await expect(row(page, "v1").getByRole("link")).toHaveCount(2);
  await page.getByLabel("User").fill(second.user);
  await button(page, "Replace").click();
  await page.getByLabel("Password").fill(second.password);
  await button(page, "Save").click();
  await expect(setting(page, "password")).toContainText("Saved secret");
  await expect.poll(async () => (await millrace.api<{ status: string }>("GET", `/jobs/${job}`)).status).toBe("INACTIVE");
  await runJob(millrace, job);
  await expect.poll(() => second.run("SELECT count(*) FROM copy")).toBe("2");
  expect(first.run("SELECT count(*) FROM copy")).toBe("2");
});

test("an export that names a Control Hub connection asks for its match", async ({ page, millrace }) => {
  const id = await addConnection(millrace, new Postgres(TABLES));
  const configuration = Object.entries({
    "hikariConfigBean.connectionSelection": "1234:acme",
    "jdbcSourceConfigBean.query": "TABLE orders",
    "jdbcSourceConfigBean.isIncrementalMode": false,
  }).map(([name, value]) => ({ name, value }));
  const stageName = (name: string) => `com_streamsets_pipeline_stage_${name}`;
  const stages = [
    { instanceName: "read", stageName: stageName("origin_jdbc_JdbcDSource"), configuration, outputLanes: ["rows"] },
    { instanceName: "drop", stageName: stageName("destination_devnull_NullDTarget"), inputLanes: ["rows"] },
  ];
  const members = {
    "orders.json": JSON.stringify({ pipelineConfig: { title: "Orders", configuration: [], stages } }),
    "connections_metadata.json": JSON.stringify({ "1234:acme": { name: "Old warehouse", type: "STREAMSETS_JDBC" } }),
  };
  await page.goto("/pipelines");
  await upload(page, file("export.zip", zip(members)));
  const report = page.getByRole("group", { name: "Orders" });
  await expect(report).toContainText("Needs 1 connection");
  await report.getByLabel("Match for the connection “Old warehouse”").selectOption("Sales");
  await review(page, "connection-match");
  await button(report, "Match").click();
  await expect(report).toContainText("Ready");
  await page.goto(`/connections/${id}`);
  await expect(row(page, "Orders")).toContainText("Draft");
});
