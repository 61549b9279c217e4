// Files of any sort on the Pipelines page, and markup in every list.

import { expect, refusedWith, test } from "../support";
import { button, confirm, row } from "../support/pages";
import { numbers } from "../support/pipelines";
import { file, upload } from "../support/repository";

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

test("an import reports on each file, and a bad one spoils no other", async ({ page, allowErrors }) => {
  allowErrors(refusedWith(400));
  await page.goto("/pipelines");
  await upload(
    page,
    file("list.json", '{"shopping": ["tea"]}'),
    file("huge.json", Buffer.alloc(33 * 1024 * 1024)),
    file("export.json", streamSetsExport),
    file("numbers.json", JSON.stringify(numbers("Numbers"))),
  );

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
