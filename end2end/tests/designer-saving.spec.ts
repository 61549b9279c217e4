// Autosave: no edit is lost, and none overwrites another's unseen.

import type { Page } from "@playwright/test";
import { ADMIN, CONNECTION_LOST, expect, refusedWith, test } from "../support";
import { Designer } from "../support/designer";
import { button } from "../support/pages";
import { numbers } from "../support/pipelines";
import { review } from "../support/review";
import { checkIn, dialog, mode, press, revise, settingsOf, stored, versionSelector } from "../support/versions";

const MARKUP = "<img src=x onerror=alert(1)>";

const cutOff = (page: Page) => page.route("**/draft", (route) => route.abort("connectionrefused"));

const storage = (page: Page) => page.evaluate(() => JSON.stringify(Object.entries(localStorage)));

async function resolve(page: Page) {
  await button(page.getByRole("alert"), "Resolve").click();
  return dialog(page, "Resolve the conflict");
}

test("a failed save is shown and retried, and leaving loses nothing", async ({ page, context, millrace, allowErrors }) => {
  allowErrors(CONNECTION_LOST, refusedWith(401));
  const id = await millrace.importPipeline(numbers("First"));
  const name = async () => (await stored(millrace, id)).document.name;
  const designer = await Designer.open(page, id);
  await cutOff(page);
  await designer.field("Name").fill("Second");
  await expect(designer.saveState).toHaveText("Not saved");
  await expect(page.getByRole("alert")).toContainText(/The hub does not answer.*kept in this browser/);
  await review(page, "saving-failed");

  const asked = page.waitForEvent("dialog");
  await page.close({ runBeforeUnload: true });
  await (await asked).dismiss();
  await page.getByRole("link", { name: "Jobs" }).click();
  await expect(page.getByRole("log")).toContainText("“Second” are not saved yet");
  await page.unrouteAll();
  await expect.poll(name).toBe("Second");
  await page.goBack();

  await test.step("a save whose answer is lost is no conflict with the next", async () => {
    await page.route("**/draft", async (route) => {
      await route.fetch();
      await route.abort("connectionreset");
    });
    await designer.field("Name").fill("Third");
    await expect(designer.saveState).toHaveText("Not saved");
    await designer.field("Name").fill("Fourth");
    await page.unrouteAll({ behavior: "wait" });
    await expect(designer.saveState).toHaveText("Saved");
    expect(await name()).toBe("Fourth");
  });

  await test.step("an ended session is renewed in place", async () => {
    await context.clearCookies();
    await designer.field("Name").fill("Fifth");
    await dialog(page, "Your session has ended").getByLabel("Password").fill(ADMIN.password);
    await page.keyboard.press("Enter");
    await expect(designer.saveState).toHaveText("Saved");
    await page.reload();
    await expect(designer.field("Name")).toHaveValue("Fifth");
  });

  await designer.field("Name").fill("Sixth");
  await page.getByRole("link", { name: "Jobs" }).click();
  await expect.poll(name).toBe("Sixth");
  await expect.poll(() => storage(page)).not.toContain("unsaved/");
});

test("unsaved edits outlive a closed tab, but for a secret", async ({ page, context, millrace, allowErrors }) => {
  allowErrors(CONNECTION_LOST);
  const id = await millrace.importPipeline({ ...numbers("First"), parameters: { EVERY: "10", DB_PASSWORD: "" } });
  let designer = await Designer.open(page, id);
  await cutOff(page);
  await designer.field("Name").fill("Second");
  await designer.tab("Parameters").click();
  await designer.field("Default of parameter 2").fill("t0p-s3cret");
  await page.keyboard.press("Enter");
  await expect.poll(() => storage(page)).toMatch(/Second.*SECRET-LEFT-OUT/);
  expect(await storage(page)).not.toContain("t0p-s3cret");
  await page.close();

  const tab = await context.newPage();
  designer = await Designer.open(tab, id);
  await expect(tab.getByText("recovered from this browser")).toBeVisible();
  await expect(designer.field("Name")).toHaveValue("Second");
  await expect(designer.saveState).toHaveText("Saved");
  await expect(designer.issues).toContainText("1");
  expect((await stored(millrace, id)).document.name).toBe("Second");

  await test.step("they come back as a conflict if the draft has moved on", async () => {
    await cutOff(tab);
    await designer.field("Name").fill("Third");
    await expect(designer.saveState).toHaveText("Not saved");
    await revise(millrace, id, (document) => (document.description = "Theirs"));
    tab.once("dialog", (asked) => void asked.accept());
    await tab.reload();
    await expect(tab.getByRole("alert")).toContainText("changed this draft while you were editing");
    await tab.unrouteAll();
    const conflict = await resolve(tab);
    await expect(conflict).toContainText("Nothing clashes");
    await press(conflict, "Merge");
    await expect(designer.saveState).toHaveText("Saved");
    await tab.reload();
    await expect(designer.field("Name")).toHaveValue("Third");
    await expect(designer.field("Description")).toHaveValue("Theirs");
    await expect(tab.getByText("recovered from this browser")).toBeHidden();
  });
});

test("two authors' saves are merged, or one side is chosen", async ({ page, millrace, allowErrors }) => {
  allowErrors(refusedWith(409));
  const id = await millrace.importPipeline(numbers("Shared"));
  const designer = await Designer.open(page, id);
  /** They save while the caret is in the name here, so this tab does not follow. */
  const clash = async (theirs: string, mine: string, batchSize = 50) => {
    await designer.field("Name").click();
    await revise(millrace, id, (document) => {
      document.name = theirs;
      settingsOf(document, "numbers").batch_size = batchSize;
    });
    await designer.field("Name").fill(mine);
    await expect(page.getByRole("alert")).toContainText("Test Administrator changed this draft");
    await expect(designer.saveState).toHaveText("Not saved");
    expect((await stored(millrace, id)).document.name).toBe(theirs);
  };

  await clash(`Theirs ${MARKUP}`, "Mine", 20);
  await designer.field("Description").fill("Typed during the conflict");
  const conflict = await resolve(page);
  const changes = (name: string) => conflict.getByRole("region", { name }).locator(".change");
  await expect(changes("Your changes")).toHaveText(["NameSharedMine", "DescriptionTyped during the conflict"]);
  await expect(changes("Their changes")).toHaveText([`NameSharedTheirs ${MARKUP}`, "Batch size5020"]);
  await press(conflict, "Merge");
  await expect(conflict.getByRole("radio", { name: /^Mine/ })).toBeFocused();
  await conflict.getByRole("group", { name: "General › Name" }).getByRole("radio", { name: /^Theirs/ }).check();
  await review(page, "saving-conflict");
  await press(conflict, "Merge");
  await expect(designer.saveState).toHaveText("Saved");
  await page.reload();
  await expect(designer.field("Name")).toHaveValue(`Theirs ${MARKUP}`);
  await expect(designer.field("Description")).toHaveValue("Typed during the conflict");
  expect(settingsOf((await stored(millrace, id)).document, "numbers").batch_size).toBe(20);

  await clash("Theirs again", "Mine again", 30);
  await press(await resolve(page), "Keep mine");
  await expect(designer.saveState).toHaveText("Saved");
  const { document } = await stored(millrace, id);
  expect([document.name, settingsOf(document, "numbers").batch_size]).toEqual(["Mine again", 20]);

  await clash("Theirs at last", "Mine at last");
  await press(await resolve(page), "Load theirs");
  await expect(designer.field("Name")).toHaveValue("Theirs at last");
  await expect(designer.saveState).toHaveText("Saved");
  await button(page, "Undo").click();
  await expect(designer.field("Name")).toHaveValue("Mine at last");

  await test.step("Check In does not publish a save that its author has not seen", async () => {
    await expect(designer.saveState).toHaveText("Saved");
    await button(page, "Check In").click();
    await page.getByLabel("Commit message").fill("Mine");
    await revise(millrace, id, (document) => (document.name = "Slipped in"));
    await press(dialog(page, "Check In"), "Publish and Close");
    await expect(page.getByRole("alert")).toContainText("changed elsewhere just now");
    await press(dialog(page, "Check In"), "Cancel");
    await expect(designer.field("Name")).toHaveValue("Slipped in");
    expect((await stored(millrace, id)).summary.published).toBeNull();
  });
});

test("an idle tab follows another's saves, publishing and deleting", async ({ page, context, millrace, allowErrors }) => {
  allowErrors(refusedWith(404), refusedWith(409));
  const id = await millrace.importPipeline(numbers("First"));
  const idle = await Designer.open(page, id);
  await idle.field("Description").fill("An edit to undo");
  await idle.selectPipeline();
  await expect(idle.saveState).toHaveText("Saved");
  await expect(button(page, "Undo")).toBeEnabled();

  const tab = await context.newPage();
  const busy = await Designer.open(tab, id);
  await busy.field("Name").fill("Second");
  await expect(idle.field("Name")).toHaveValue("Second");
  await expect(button(page, "Undo")).toBeDisabled();
  await checkIn(tab, `Ready ${MARKUP}`);
  await expect(page.getByText(`Test Administrator published v1: Ready ${MARKUP}`)).toBeVisible();
  await expect(mode(page)).toHaveText("Read-only mode");
  await button(tab, "Edit").click();
  await expect(versionSelector(page)).toHaveText("v2-DRAFT");
  await tab.close();

  await test.step("an autosave does not bring back a draft that was deleted elsewhere", async () => {
    await revise(millrace, id, (document) => (document.name = "Third"));
    await expect(idle.field("Name")).toHaveValue("Third");
    await idle.field("Name").click();
    await millrace.api("DELETE", `/pipelines/${id}/draft`);
    await idle.field("Name").fill("Fourth");
    await expect(page.getByRole("alert")).toContainText("deleted this draft");
    expect((await stored(millrace, id)).summary.has_draft).toBe(false);
    await press(await resolve(page), "Keep mine");
    await expect(idle.saveState).toHaveText("Saved");
    await page.reload();
    await expect(idle.field("Name")).toHaveValue("Fourth");
  });

  await millrace.api("DELETE", `/pipelines/${id}`);
  await expect(page.getByRole("alert")).toContainText("This pipeline was deleted elsewhere");
  await expect(mode(page)).toHaveText("Read-only mode");
  const { items } = await millrace.api<{ items: { id: string; is_draft: boolean }[] }>("GET", "/trash");
  await millrace.api("POST", `/trash/${items.find((entry) => !entry.is_draft)?.id ?? ""}/restore`);
  await expect(mode(page)).toHaveText("Edit mode");
  await expect(page.getByRole("alert")).toBeHidden();
});
