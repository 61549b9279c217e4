// Stage libraries: installing one, external files, and the versions of a custom one.

import { readFileSync } from "node:fs";
import { expect, type Millrace, refusedWith, test } from "../support";
import { Designer } from "../support/designer";
import { createJob, type Job } from "../support/jobs";
import { button, chooseFromMenu, confirm, row } from "../support/pages";
import { addUser } from "../support/people";
import { storedDocument } from "../support/properties";
import { file } from "../support/repository";
import { review } from "../support/review";
import { zip } from "../support/zip";

const example = (name: string) => readFileSync(`../docs/examples/text-tools/${name}`, "utf8");

const textTools = (version: string, separator: string) =>
  zip({
    "text-tools/library.yaml": example("library.yaml").replace("1.0.0", version).replace('"."', `"${separator}"`),
    "text-tools/initials.js": example("initials.js"),
  });

const names = (middle: object) => ({
  format: 1,
  name: "Names",
  stages: [
    { id: "read", name: "Read", type: "dev_raw_data", settings: { data: '{"name": "ada king"}' } },
    { id: "middle", name: "Middle", inputs: ["read"], ...middle },
    { id: "bin", name: "Bin", type: "trash", inputs: ["middle"] },
  ],
});

const onlyEngine = async (millrace: Millrace) => (await millrace.api<[{ id: string }]>("GET", "/engines"))[0].id;

test("an engine administrator installs a greyed stage's library, and the job that waited for it starts", async ({ page, newBrowser, millrace }) => {
  const script = "import shout\nfor record in sdc.records:\n    record.value['name'] = shout.loud(record.value['name'])\n    sdc.output.write(record)";
  const job = await createJob(millrace, names({ type: "python_evaluator" }));
  await millrace.api("POST", `/jobs/${job}/start`);
  const state = () => millrace.api<Job>("GET", `/jobs/${job}`);
  await expect.poll(async () => (await state()).problem?.message).toContain("python");

  const ann = await addUser(await newBrowser(), millrace, "Ann", ["pipeline_editor"]);
  const { id: annId } = (await (await ann.request.get("/api/v1/session")).json()) as { id: string };
  const engine = await onlyEngine(millrace);
  await millrace.api("PUT", `/sharing/${engine}`, { shares: [{ with: annId, allowed: { execute: true } }] });
  const created = await ann.request.post("/api/v1/pipelines", { data: { name: "Hers" } });
  const hers = await Designer.open(ann, ((await created.json()) as { summary: { id: string } }).summary.id);
  await button(hers.library, "Python Evaluator").click();
  await expect(ann.getByRole("dialog")).toContainText("Ask an engine administrator");
  await expect(button(ann.getByRole("dialog"), "Install")).toBeDisabled();
  const change = { allow: "libraries", change: { action: "install", library: "python" } };
  expect((await ann.request.post(`/api/v1/engines/${engine}/tickets`, { data: change })).status()).toBe(403);

  const draft = { ...names({ type: "python_evaluator", settings: { script } }), name: "Loud" };
  const designer = await Designer.open(page, await millrace.importPipeline(draft));
  await expect(designer.stage("Middle")).toContainText("Unavailable");
  await button(designer.library, "Python Evaluator").click();
  await expect(page.getByRole("dialog")).toContainText("run programs as the engine's own user");
  await review(page, "library-install");
  await confirm(page, "Install");
  await expect(designer.stage("Middle")).not.toContainText("Unavailable");
  await expect.poll(async () => (await state()).records.output).toBeGreaterThan(0);

  await designer.stage("Middle").click();
  await designer.tab("External Libraries").click();
  await page.getByLabel("Upload External Library").setInputFiles(file("shout.py", "def loud(text):\n    return text.upper()\n"));
  await expect(row(page, "shout.py")).toBeVisible();
  await review(page, "library-external");
  await button(page, "Preview").first().click();
  await designer.stage("Middle").click();
  await expect(page.getByText("ADA KING").first()).toBeVisible();

  await page.goto("/audit");
  await expect(row(page, "Install the library python.")).toContainText("Test Administrator");
});

test("versions of a custom library stand side by side, and stages move between them", async ({ page, millrace, allowErrors }) => {
  allowErrors(refusedWith(422));
  await page.goto(`/engines/${await onlyEngine(millrace)}?tab=libraries`);
  const upload = (content: Buffer) => page.getByLabel("Upload a custom library").setInputFiles(file("tools.zip", content));
  for (const [version, separator] of [["1.9.0", "."], ["1.10.0", "+"]] as const) {
    await upload(textTools(version, separator));
    await expect(row(page, `text-tools@${version}`)).toContainText("Initials");
  }
  await upload(textTools("1.9.0", "-"));
  await expect(page.getByRole("alert").filter({ hasText: "text-tools@1.9.0 is installed already" })).toBeVisible();
  await review(page, "library-list");

  const document = names({ type: "text-tools@1.9.0/initials", settings: { field: "name" } });
  const id = await millrace.importPipeline(document);
  const designer = await Designer.open(page, id);
  await expect(button(designer.library, "Initials")).toHaveCount(1);
  await chooseFromMenu(page, "More", "Update Stage Libraries");
  await confirm(page, "Choose the newest");
  await review(page, "library-update");
  await confirm(page, "Update");
  await expect.poll(async () => (await storedDocument(millrace, id)).stages[1]).toMatchObject({ type: "text-tools@1.10.0/initials" });
  await button(page, "Preview").first().click();
  await designer.stage("Middle").click();
  await expect(page.getByText("A+K+").first()).toBeVisible();

  await page.close();
  await millrace.stop();
  await millrace.start();
  const job = await createJob(millrace, { ...document, name: "After a restart" });
  await millrace.api("POST", `/jobs/${job}/start`);
  await expect.poll(async () => (await millrace.api<Job>("GET", `/jobs/${job}`)).records.output).toBeGreaterThan(0);
});
