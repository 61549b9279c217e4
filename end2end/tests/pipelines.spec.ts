// The Pipelines page: listing, creating, importing and deleting.

import { expect, refusedWith, test } from "../support";
import { button, confirm, row } from "../support/pages";
import { numbers } from "../support/pipelines";

const file = (name: string, content: string | Buffer) => ({
  name,
  mimeType: "text/plain",
  buffer: Buffer.from(content),
});

/** A StreamSets export whose only stage is one that Millrace lacks. */
const streamSetsExport = JSON.stringify({
  pipelineConfig: {
    title: "From the mainframe",
    configuration: [],
    stages: [
      {
        instanceName: "Tape_01",
        stageName: "com_example_TapeReaderDSource",
        configuration: [],
        uiInfo: { label: "Tape", stageType: "SOURCE" },
        outputLanes: ["tape"],
      },
    ],
  },
});

test("a new pipeline opens in the designer, on an engine that this browser reaches", async ({ page }) => {
  await page.goto("/pipelines");
  await button(page, "New pipeline").click();
  await expect(page.getByRole("dialog").getByText("Reachable", { exact: true })).toBeVisible();
  await page.keyboard.press("Escape");
  await expect(button(page, "New pipeline")).toBeFocused();

  await page.keyboard.press("Enter");
  await expect(page.getByLabel("Name")).toBeFocused();
  await page.keyboard.type("Customers");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("heading", { name: "Customers" })).toBeVisible();
  await page.getByRole("navigation", { name: "Main" }).getByRole("link", { name: "Pipelines" }).click();
  await expect(row(page, "Customers")).toContainText("Draft");
});

test("the list follows the hub, and is searched, paged and deleted from", async ({ page, millrace }) => {
  await page.goto("/pipelines");
  for (let index = 0; index < 50; index++) await millrace.api("POST", "/pipelines", { name: `Filler ${index}` });
  await millrace.publishPipeline(numbers("50% & more"));
  await expect(page.getByRole("navigation", { name: "Pages" })).toHaveText("1–50 of 51");
  await button(page, "Next page").click();
  await expect(page.locator("tbody tr")).toHaveCount(1);

  await page.getByRole("searchbox").fill("% & M");
  await expect(page.locator("tbody tr")).toHaveText([/50% & more.*v1/]);
  await button(page, "Delete 50% & more").click();
  await confirm(page, "Delete");
  await expect(page.getByRole("heading", { name: "No matches" })).toBeVisible();
  await page.getByRole("searchbox").clear();
  await expect(page.locator("tbody tr")).toHaveCount(50);
});

test("a pipeline that a job uses is not deleted, and the dialog says why", async ({ page, millrace, allowErrors }) => {
  allowErrors(refusedWith(409));
  const pipeline = await millrace.publishPipeline(numbers("In use"));
  await millrace.api("POST", "/jobs", { name: "Its job", pipeline });
  await page.goto("/pipelines");
  await button(page, "Delete In use").click();
  await confirm(page, "Delete");
  await expect(page.getByRole("dialog").getByRole("alert")).toContainText("job");
});

test("an import reports on each file, and a bad one spoils no other", async ({ page, allowErrors }) => {
  allowErrors(refusedWith(400));
  await page.goto("/pipelines");
  await button(page, "Import").click();
  await page
    .getByLabel("Drop files here")
    .setInputFiles([
      file("list.json", '{"shopping": ["tea"]}'),
      file("huge.json", Buffer.alloc(33 * 1024 * 1024)),
      file("export.json", streamSetsExport),
      file("numbers.json", JSON.stringify(numbers("Numbers"))),
    ]);

  const report = (name: string) => page.getByRole("region", { name });
  await expect(report("list.json").getByRole("alert")).toContainText("not a pipeline");
  await expect(report("huge.json").getByRole("alert")).toContainText("larger than 32 MiB");
  await expect(report("numbers.json")).toContainText("Ready");
  await expect(report("export.json")).toContainText("1 unsupported");
  await expect(report("export.json").getByRole("listitem").first()).toContainText("Tape_01");

  await page.getByRole("link", { name: "Open From the mainframe" }).click();
  await expect(page.getByRole("heading", { name: "From the mainframe" })).toBeVisible();
});

test("a dropped file is imported", async ({ page }) => {
  await page.goto("/pipelines");
  await button(page, "Import a file").click();
  const dataTransfer = await page.evaluateHandle(() => {
    const transfer = new DataTransfer();
    transfer.items.add(new File(["format: 1\nname: Dropped\nstages: []\n"], "dropped.yaml"));
    return transfer;
  });
  await page.getByText("Drop files here").dispatchEvent("drop", { dataTransfer });
  await expect(page.getByRole("region", { name: "dropped.yaml" })).toContainText("To mend in the designer");
  await confirm(page, "Done");
  await expect(row(page, "Dropped")).toBeVisible();
});

test("markup in names stays text", async ({ page, millrace }) => {
  const name = `<b id="markup">Tom & "Jerry"</b>`;
  const document = numbers(name);
  for (const stage of document.stages) stage.name = name;
  const pipeline = await millrace.publishPipeline({ ...document, description: name }, name);
  const job = await millrace.api<{ id: string }>("POST", "/jobs", { name, pipeline });
  await millrace.addEngine(name);

  for (const path of ["/pipelines", "/jobs", `/jobs/${job.id}`, "/engines", "/tokens"]) {
    await page.goto(path);
    await expect(row(page, name).first()).toBeVisible();
    await expect(page.locator("#markup")).toHaveCount(0);
  }
});
