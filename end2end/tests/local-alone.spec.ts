// An engine with no hub: its sign-in, its folder of pipelines, the designer, runs, and Export for Control Hub.

import { mkdir, readdir, readFile, writeFile } from "node:fs/promises";
import type { Page } from "@playwright/test";
import { CONNECTION_LOST, expect, refusedWith } from "../support";
import { Designer } from "../support/designer";
import { endless, OWNER, SECRET, test } from "../support/local";
import { button, chooseFromMenu, confirm, row } from "../support/pages";
import { Preview } from "../support/preview";
import { review } from "../support/review";
import { unzip } from "../support/zip";

async function exported(page: Page): Promise<{ name: string; content: Buffer }> {
  const [download] = await Promise.all([page.waitForEvent("download"), confirm(page, "Export")]);
  return { name: download.suggestedFilename(), content: await readFile(await download.path()) };
}

test("the engine has a sign-in of its own, which the hub's does not open", async ({ page, home, allowErrors }) => {
  allowErrors(refusedWith(401));
  await home.start("alone");
  await page.goto(home.url);
  await expect(page.getByText("Create the administrator of this engine.")).toBeVisible();
  await expect.poll(() => home.output).toMatch(/setup#\S+\s/);
  await page.goto(/http\S+setup#\S+/.exec(home.output)?.[0] ?? "");
  await page.getByLabel("Name").fill(OWNER.name);
  await page.getByLabel("Email").fill(OWNER.email);
  await page.getByLabel("Password").fill(OWNER.password);
  await button(page, "Create account").click();
  await expect(page.getByText("It is not registered with a hub.")).toBeVisible();
  await review(page, "local-home-empty");

  await chooseFromMenu(page, "Account", "Sign out");
  await page.getByLabel("Email").fill(OWNER.email);
  await page.getByLabel("Password").fill("not the password");
  await button(page, "Sign in").click();
  await expect(page.getByText("The email or the password is wrong.")).toBeVisible();
  await page.getByLabel("Password").fill(OWNER.password);
  await button(page, "Sign in").click();
  await expect(page.getByRole("heading", { name: "Home" })).toBeVisible();
});

test("a pipeline is designed, previewed, run and watched, and outlives a crash", async ({ page, home, allowErrors }) => {
  allowErrors(CONNECTION_LOST);
  await home.start("alone");
  await home.setUp();
  await mkdir(home.path("files", "in"), { recursive: true });
  await writeFile(home.path("files", "in", "1.csv"), "id,amount\n1,250\n2,40\n3,1,2\n");
  const [designer, totals] = [new Designer(page), page.getByRole("region", { name: "Monitor" }).locator(".totals dd")];

  await test.step("design", async () => {
    await home.show();
    await chooseFromMenu(page, "Create New Pipeline", "New Pipeline");
    await page.getByRole("dialog").getByLabel("Name").fill("Remove Extra Fields");
    await confirm(page, "Create");
    await expect(home.type).toHaveText("Local");
    await designer.place("Directory", 140, 160);
    await designer.field("Directory").fill("in");
    await designer.place("Local FS", 480, 160);
    await designer.field("Directory").fill("out");
    await designer.link("Directory", "Local FS");
    await expect(designer.issues).toHaveText("No issues");
    await expect.poll(() => home.read("remove-extra-fields")).toMatch(/inputs:\s+- directory/);
    await expect(button(page, "Control Hub Options")).toBeHidden();
  });

  await test.step("validate and preview", async () => {
    await button(page, "Validate").click();
    await expect(page.getByRole("log")).toContainText("The engine found no issues");
    await designer.stage("Directory").click();
    await button(page, "Preview").click();
    await expect(designer.line(1, "Output", "/amount")).toHaveText("amount250STRING");
  });

  await test.step("save the preview as a test", async () => {
    await new Preview(page).press("Save as test");
    await confirm(page, "Save test");
    await expect.poll(() => home.read("remove-extra-fields.test").catch(() => "")).toContain("250");
    expect(await home.read("remove-extra-fields")).not.toContain("250");
  });

  await test.step("start and monitor", async () => {
    await designer.selectPipeline();
    await chooseFromMenu(page, "Start", "Start Pipeline");
    await expect(home.status).toHaveText("Running");
    await expect(totals).toHaveText(["3", "2", "1"]);
    await review(page, "local-monitor");
    await page.getByRole("tab", { name: "Errors" }).click();
    await expect(page.getByRole("region", { name: "Monitor" })).toContainText("DELIMITED_PARSER");
  });

  await test.step("after a crash it runs on from its offset", async () => {
    await home.stop("SIGKILL");
    await writeFile(home.path("files", "in", "2.csv"), "id,amount\n4,900\n");
    await home.start("alone");
    await home.show();
    await expect(row(page, "Remove Extra Fields").getByRole("cell")).toContainText(["Local", "Running", "4", "3", "1"]);
  });

  await test.step("stop", async () => {
    await button(page, "Stop Remove Extra Fields").click();
    await expect(row(page, "Remove Extra Fields")).toContainText("Inactive");
    const files = await readdir(home.path("files", "out"));
    const written = await Promise.all(files.map((name) => readFile(home.path("files", "out", name), "utf8")));
    expect(written.join("").match(/(?<="id":")\d/g)?.sort()).toEqual(["1", "2", "4"]);
    await page.getByRole("link", { name: "Remove Extra Fields" }).click();
    await designer.tab("Run History").click();
    await expect(row(page, "#1")).toContainText("Stopped");
    await button(page, "View Summary").click();
    await expect(page.getByRole("dialog")).toContainText("Engine Owner asked it to stop.");
  });
});

test("the folder is the truth: files that others write are shown, or named with their fault", async ({ page, home, allowErrors }) => {
  allowErrors(refusedWith(422), refusedWith(404));
  await home.start("alone");
  await home.setUp();
  await home.show();
  await home.write("Ticks 1.0", endless("Ticks"));
  await home.write("broken", "format: 1\nname: Broken\nstagse: []\n");
  await expect(row(page, "broken")).toContainText(/broken\.yaml:3:1.*stages/);
  await review(page, "local-home-fault");

  await page.getByRole("link", { name: "Ticks" }).click();
  await page.reload();
  await expect(home.title).toHaveText("Ticks");
  await expect(button(page, "Preview")).toBeEnabled();
  await home.write("Ticks 1.0", "format: 1\nname: [\n");
  await expect(page.getByRole("alert").first()).toContainText("Ticks 1.0.yaml:2:");
  await home.write("Ticks 1.0", endless("Tocks"));
  await expect(home.title).toHaveText("Tocks");

  await chooseFromMenu(page, "More", "Duplicate");
  await confirm(page, "Duplicate");
  await expect(home.title).toHaveText("Copy of Tocks");
  await chooseFromMenu(page, "More", "Delete Pipeline");
  await confirm(page, "Delete");
  await expect(row(page, "Tocks")).toHaveCount(1);
  expect(await readdir(home.path("trash"))).toEqual([expect.stringMatching(/copy-of-tocks\.yaml$/)]);
});

test("valid pipelines are exported for Control Hub without credentials", async ({ page, home, millrace, allowErrors }) => {
  allowErrors(refusedWith(422));
  await home.start("alone");
  await home.setUp();
  await home.write("ticks", { ...endless("Ticks"), parameters: { API_TOKEN: SECRET } });
  await home.write("tocks", endless("Tocks"));
  await home.write("unfinished", { format: 1, name: "Unfinished", stages: [] });

  await test.step("one, from the canvas", async () => {
    await home.open("ticks");
    await chooseFromMenu(page, "More", "Export for Control Hub");
    await review(page, "local-export");
    const { name, content } = await exported(page);
    expect([name, content.includes(SECRET)]).toEqual(["Ticks.json", false]);
    const { stage_definitions } = JSON.parse(content.toString()) as { stage_definitions: { type: string }[] };
    expect(stage_definitions.map(({ type }) => type).sort()).toEqual(["dev_raw_data", "trash"]);
    const report = await millrace.api("POST", "/pipelines/import", content.toString());
    expect(report).toMatchObject({ pipelines: [{ name: "Ticks", secrets_needed: [{ field: "parameters.API_TOKEN" }] }] });
  });

  await test.step("several, from Home", async () => {
    await home.show();
    await page.getByLabel("Select all on this page").check();
    await button(page.getByRole("toolbar"), "Export for Control Hub").click();
    const { name, content } = await exported(page);
    expect([name, Object.keys(unzip(content))]).toEqual(["pipelines.zip", ["Ticks.json", "Tocks.json"]]);
    await expect(page.getByRole("dialog")).toContainText("“Unfinished” cannot be exported until it is valid.");
    await confirm(page, "Done");

    await chooseFromMenu(page, "Create New Pipeline", "Import");
    await page.locator("input[type=file]").setInputFiles({ name, mimeType: "application/zip", buffer: content });
    await expect(page.getByRole("dialog").getByRole("link", { name: "Open Tocks" })).toBeVisible();
    expect(await home.read("ticks-2")).toContain("SECRET-LEFT-OUT");
  });
});
