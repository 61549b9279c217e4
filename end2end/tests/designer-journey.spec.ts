// The main job, end to end: draw, configure, preview, check in, run. Records must never reach the hub.

import { existsSync } from "node:fs";
import { mkdir, readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { expect, test } from "../support";
import { Designer } from "../support/designer";
import { button, confirm, jobStatus, jobTotals } from "../support/pages";
import { createPipeline } from "../support/repository";
import { checkIn } from "../support/versions";

/** Found in every record, and nowhere in the pipeline. */
const MARKER = "zq7marker";
const ORDERS = `customer,amount\n${MARKER}-ann,250\n${MARKER}-bob,40\n${MARKER}-cy,${MARKER}-lots\n${MARKER}-dee,900\n`;

/** Gives everything that the page has exchanged with one origin: addresses, bodies and WebSocket frames. */
function watchTraffic(page: Page, origin: string): () => Promise<string> {
  const texts: Promise<string>[] = [];
  const isWatched = (url: string) => new URL(url).host === new URL(origin).host;
  page.on("request", (request) => {
    if (isWatched(request.url())) texts.push(Promise.resolve(`${request.url()} ${request.postData() ?? ""}`));
  });
  page.on("response", (response) => {
    if (isWatched(response.url()) && response.url().includes("/api/")) {
      texts.push(response.status() === 204 ? Promise.resolve("") : response.text());
    }
  });
  page.on("websocket", (socket) => {
    const keep = ({ payload }: { payload: string | Buffer }) =>
      texts.push(Promise.resolve(`frame ${payload.toString()}`));
    if (isWatched(socket.url())) socket.on("framesent", keep).on("framereceived", keep);
  });
  return async () => (await Promise.all(texts)).join("\n");
}

/** The contents of the files directly in a folder, joined. */
async function contentsOf(folder: string): Promise<string> {
  const files = (await readdir(folder, { withFileTypes: true })).filter((entry) => entry.isFile());
  return (await Promise.all(files.map((file) => readFile(join(folder, file.name), "latin1")))).join("\n");
}

test("a pipeline is drawn, previewed and run, and no record reaches the hub", async ({ page, millrace }) => {
  const [inbox, outbox] = [join(millrace.folder, "inbox"), join(millrace.folder, "outbox")];
  await mkdir(inbox);
  await writeFile(join(inbox, "orders.csv"), ORDERS);
  const [hubTraffic, engineTraffic] = [watchTraffic(page, millrace.url), watchTraffic(page, millrace.engineUrl)];
  const designer = new Designer(page);

  await test.step("draw", async () => {
    await page.goto("/pipelines");
    await createPipeline(page, "Large orders");
    await expect(designer.canvas).toContainText("Start with an origin");
    await designer.place("Directory", 140, 180);
    await designer.place("Field Type Converter", 390, 180);
    await designer.place("Stream Selector", 640, 180);
    await designer.place("Local FS", 930, 110);
    await designer.place("Trash", 930, 250);
    await designer.link("Directory", "Field Type Converter");
    await designer.link("Field Type Converter", "Stream Selector");
    await designer.link("Stream Selector", "Local FS", "1");
    await designer.link("Stream Selector", "Trash", "default");
    await expect(designer.links).toHaveCount(4);
  });

  await test.step("configure", async () => {
    await designer.stage("Directory").click();
    await designer.field("Directory").fill(inbox);
    await designer.stage("Field Type Converter").click();
    await button(page, "Add to Fields").click();
    await expect(designer.field("Fields 1")).toBeFocused();
    await page.keyboard.type("/amount");
    await designer.field("Convert to").selectOption("long");
    await designer.stage("Stream Selector").click();
    await designer.field("Condition").fill("${record:value('/amount') > 100}");
    await designer.stage("Local FS").click();
    await designer.field("Directory").fill(outbox);
    await expect(designer.issues).toHaveText("No issues");
    await button(page, "Validate").click();
    await expect(page.getByRole("log")).toContainText("The engine found no issues");
  });

  await test.step("preview", async () => {
    await designer.stage("Field Type Converter").click();
    await button(page, "Preview").click();
    const amount = (side: "Input" | "Output") => designer.line(1, side, "/amount");
    await expect(amount("Input")).toHaveText("amount250STRING");
    await expect(amount("Output")).toHaveText("amount250LONG");
    await expect(amount("Output")).toHaveAttribute("data-difference", "changed");
    await page.getByLabel("Records to show").selectOption({ label: "Errors (1)" });
    await expect(designer.preview.getByRole("article")).toHaveText([/Record 3.*Error CONVERTER_00/]);
    await expect(designer.record(3).locator(".record-error")).toContainText(`${MARKER}-lots`);
    await expect(designer.counts("Field Type Converter")).toHaveText(["4", "3", "1"]);

    await page.getByLabel("Records to show").selectOption({ label: "All (4)" });
    await button(page, "Next stage").click();
    await expect(designer.record(1)).toContainText("Output 1");
    await expect(designer.record(2)).toContainText("Output default");
    await expect(designer.counts("Local FS")).toHaveText(["2", "2", "0"]);
    expect(existsSync(outbox), "preview wrote to the destination").toBe(false);
  });

  await test.step("check in and run", async () => {
    await checkIn(page, "Keep the large orders", "Publish and Update");
    await expect(page.getByRole("dialog")).toContainText("Published as v1");
    await expect(button(page.getByRole("dialog"), "Create Job")).toBeFocused();
    await confirm(page, "Create Job");
    await confirm(page, "Create and start");
    await expect(jobTotals(page)).toHaveText(["4", "3", "1"]);
    await expect(designer.counts("Field Type Converter")).toHaveText(["4", "3", "1"]);
    await expect(designer.counts("Local FS")).toHaveText(["2", "2", "0"]);
    await page.getByRole("tab", { name: "Errors" }).click();
    await expect(page.locator(".error-record")).toContainText(`${MARKER}-lots`);
    await button(page, "Stop").click();
    await confirm(page, "Stop");
    await expect(jobStatus(page)).toHaveText("Inactive");
    expect((await contentsOf(outbox)).trim().split("\n")).toEqual([
      `{"customer":"${MARKER}-ann","amount":250}`,
      `{"customer":"${MARKER}-dee","amount":900}`,
    ]);
  });

  await test.step("records went from the engine to the browser alone", async () => {
    const [withHub, withEngine] = [await hubTraffic(), await engineTraffic()];
    expect(withEngine).toContain(`${millrace.engineUrl}/api/v1/preview`);
    expect(withEngine).toContain(`${millrace.engineUrl}/api/v1/validate`);
    expect(withEngine).toContain(`${MARKER}-ann`);
    expect(withHub).not.toMatch(/\/api\/v1\/(preview|validate)/);
    const database = await contentsOf(join(millrace.folder, "data"));
    // The searches below would find the marker, since they find these.
    expect(withHub).toContain("Keep the large orders");
    expect(withHub).toContain("frame {");
    expect(database.includes("Keep the large orders"), "the database holds the message").toBe(true);
    expect(withHub).not.toContain(MARKER);
    expect(database.includes(MARKER), "the database holds a record").toBe(false);
  });
});
