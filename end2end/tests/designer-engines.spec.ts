// The designer and its authoring engine.

import { readdir } from "node:fs/promises";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { CONNECTION_LOST, expect, refusedWith, test } from "../support";
import { Designer } from "../support/designer";
import { announceEngine, SecureProxy } from "../support/network";
import { button, confirm } from "../support/pages";
import { numbers } from "../support/pipelines";
import { freePort } from "../support/process";
import { review } from "../support/review";

const option = (page: Page, name: string) => page.getByRole("dialog").getByRole("radio", { name, exact: true });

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
  await expect(option(page, "Lean")).toHaveAccessibleDescription(/Reachable\s*v\d.*edge/);
  await option(page, "Lean").check();
  await confirm(page, "Select");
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
  const notice = page.getByRole("status").filter({ hasText: "The engine “Fickle” cannot be used" });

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

test("the chooser says why an engine cannot be chosen", async ({ page, millrace, allowErrors }) => {
  allowErrors(CONNECTION_LOST, /ERR_CERT_AUTHORITY_INVALID/);
  const proxy = await SecureProxy.start(millrace.folder);
  try {
    await millrace.addEngine("<b>Self-signed</b>", { publicUrl: (port) => Promise.resolve(proxy.serve(port)) });
    await millrace.addEngine("Walled in", { publicUrl: async () => `http://127.0.0.1:${await freePort()}` });
    await announceEngine(millrace, { name: "Antique", version: "0.0.9" });
    await Designer.open(page, await millrace.importPipeline(numbers("Counting")));
    await button(page, "Authoring engine").click();
    for (const [name, reason] of [
      ["<b>Self-signed</b>", /Untrusted certificate.*accept the certificate/],
      ["Walled in", /Unreachable.*It is running, but/],
      ["Antique", /Too old.*version 0\.0\.9/],
    ] as const) {
      await expect(option(page, name)).toHaveAccessibleDescription(reason);
      await expect(option(page, name)).toBeDisabled();
    }
    await review(page, "engines-chooser");
  } finally {
    proxy.close();
  }
});

test.describe("behind HTTPS", () => {
  test.use({ ignoreHTTPSErrors: true });

  test("an engine on plain HTTP is refused for its protocol", async ({ page, millrace, allowErrors }) => {
    allowErrors(refusedWith(401), /CORS policy|ERR_FAILED|WebSocket connection/);
    const proxy = await SecureProxy.start(millrace.folder);
    try {
      // The page never calls this address.
      await millrace.addEngine("Plain", { publicUrl: (port) => Promise.resolve(`http://plain.invalid:${port}`) });
      const id = await millrace.importPipeline(numbers("Counting"));
      await page.goto(`${proxy.serve(Number(new URL(millrace.url).port))}/pipelines/${id}`);
      await expect(page.getByRole("status").filter({ hasText: "answers only the hub's own address" })).toBeVisible();
      await review(page, "engines-notice");
      await button(page, "Choose another").click();
      await expect(option(page, "Plain")).toHaveAccessibleDescription(/Other protocol.*This page uses HTTPS/);
      await expect(option(page, "Plain")).toBeDisabled();
      await expect(option(page, "System engine")).toBeChecked();
    } finally {
      proxy.close();
    }
  });
});

test("the system engine gives definitions and implicit validation, until it is turned off", async ({ page, millrace }) => {
  const id = await millrace.importPipeline(numbers("Counting"));
  const designer = await Designer.open(page, id);
  await designer.chooseEngine("System engine");
  await page.reload();
  await expect(button(page, "Authoring engine")).toHaveText("System engine");
  for (const command of ["Preview", "Validate"]) {
    await expect(button(page, command)).toBeDisabled();
    await expect(button(page, command)).toHaveAttribute("title", /The system engine cannot/);
  }
  await designer.place("Field Masker", 500, 60);
  await expect(designer.issues).toHaveText(/\d issues/);
  await expect(designer.saveState).toHaveText("Saved");

  await page.getByRole("link", { name: "My Organization" }).click();
  await page.getByLabel("Enable the system engine").uncheck();
  await review(page, "organization");
  await button(page, "Save").click();
  await expect(page.getByText("The settings are saved.")).toBeVisible();
  await page.reload();
  await expect(page.getByLabel("Enable the system engine")).not.toBeChecked();
  await Designer.open(page, id);
  await button(page, "Authoring engine").click();
  await expect(page.getByRole("dialog").getByRole("radio")).toHaveCount(1);
  await expect(option(page, "System engine")).toBeHidden();
});

test("an engine keeps nothing of a preview or a validation", async ({ page, millrace }) => {
  const engine = await millrace.addEngine("Clean");
  const files = () => readdir(join(millrace.folder, `engine-${new URL(engine.url).port}`), { recursive: true });
  const before = await files();
  const sample = { name: "Orders", sample: "contacts", authoring_engine: engine.id };
  const { summary } = await millrace.api<{ summary: { id: string } }>("POST", "/pipelines", sample);
  const designer = await Designer.open(page, summary.id);
  await button(page, "Validate").click();
  await expect(page.getByText("The engine found no issues.")).toBeVisible();
  await button(page, "Preview").click();
  await expect(designer.record(1)).toContainText("Example.com");
  expect(await files()).toEqual(before);
});

test("every bundled sample runs as it is", async ({ millrace }) => {
  const samples = await millrace.api<{ id: string; name: string }[]>("GET", "/samples");
  expect(samples.length).toBeGreaterThanOrEqual(6);
  for (const { id: sample, name } of samples) {
    const { summary } = await millrace.api<{ summary: { id: string } }>("POST", "/pipelines", { name, sample });
    await millrace.api("POST", `/pipelines/${summary.id}/versions`, { message: "As it is" });
    const job = await millrace.api<{ id: string }>("POST", "/jobs", { name, pipeline: summary.id });
    await millrace.api("POST", `/jobs/${job.id}/start`);
    const state = () => millrace.api<{ problem: string | null; records: { output: number } }>("GET", `/jobs/${job.id}`);
    await expect.poll(async () => (await state()).records.output, name).toBeGreaterThan(0);
    expect((await state()).problem, name).toBeNull();
  }
});
