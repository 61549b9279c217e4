// Tests for pipelines: saved from a preview, run in their tab and by Check In, and compared between versions.

import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import type { Page } from "@playwright/test";
import { expect, refusedWith, test } from "../support";
import { Designer } from "../support/designer";
import { button } from "../support/pages";
import { calculate, chain, Preview, raw } from "../support/preview";
import { review } from "../support/review";
import { dialog, press, stored, versionSelector } from "../support/versions";

const MARKUP = "<img src=x onerror=alert(1)>";
const entry = (page: Page, name: string) => page.getByRole("article", { name, exact: true });

const orders = raw({ item: "pen", count: 2 }, { item: MARKUP, count: 5 });
const double = calculate("Double", "/twice", "${record:value('/count') * 2}");
const bin = { type: "trash", name: "Bin" };
const doubling = { name: "Doubles", input: { records: [{ count: 4 }] }, expect: { double: [{ count: 4, twice: 8 }] } };

async function openTests(designer: Designer) {
  await designer.selectPipeline();
  await designer.tab("Tests").click();
}

test("a preview is saved as a test, which then runs without the system that it asked", async ({ page, millrace }) => {
  const prices = createServer((_, response) => response.end('{"price": 3}')).unref();
  await once(prices.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(prices.address() as AddressInfo).port}`;
  const ask = { type: "http_processor", name: "Ask", settings: { url, response_headers: "nowhere" } };
  const id = await millrace.importPipeline(chain("Orders", orders, calculate("Stamp", "/id", "${uuid:uuid()}"), ask, double, bin));
  const designer = await Designer.open(page, id);
  await button(page, "Preview").click();
  await new Preview(page).press("Save as test");
  const saving = dialog(page, "Save as test");
  await expect(saving).toContainText("will be stored in the hub: 2 records as read, what other systems answered,");
  await expect(saving.getByRole("region", { name: "The test as YAML" })).toContainText(MARKUP);
  await expect(saving.getByLabel("Fields not to compare")).toHaveValue("/id");
  await review(page, "tests-save");
  await press(saving, "Cancel");
  expect((await stored(millrace, id)).document).not.toHaveProperty("tests");

  await new Preview(page).press("Save as test");
  await saving.getByLabel("Name").fill(`Two ${MARKUP}`);
  await saving.getByLabel("Fields not to compare").fill("/id, /item");
  await press(saving, "Save test");
  await expect.poll(async () => (await stored(millrace, id)).document).toMatchObject({
    tests: [{ name: `Two ${MARKUP}`, ignore: ["/id", "/item"], expect: { bin: [{ twice: 4, response: { price: 3 } }, { twice: 10 }] } }],
  });

  prices.close().closeAllConnections();
  await page.reload();
  await openTests(designer);
  const saved = entry(page, `Two ${MARKUP}`);
  await expect(saved).toContainText("Not run");
  await button(page, "Run all").click();
  await expect(saved).toContainText("Passed");
  await saved.getByRole("button", { name: /^Two/ }).click();
  await expect(saved.getByRole("region", { name: "The test as YAML" })).toContainText("stand_ins");
  await review(page, "tests-list");
});

test("Check In runs the tests, and takes a failure as it takes failed validation", async ({ page, millrace }) => {
  const id = await millrace.importPipeline({ ...chain("Orders", orders, double, bin), tests: [doubling] });
  const designer = await Designer.open(page, id);
  const checkingIn = dialog(page, "Check In");
  await button(page, "Check In").click();
  await expect(checkingIn).toContainText("1 test passed.");
  await page.getByLabel("Commit message").fill("Doubles");
  await press(checkingIn, "Publish and Close");
  await expect(versionSelector(page)).toHaveText("v1");

  const { revision, document } = await stored(millrace, id);
  const wrong = { ...doubling, expect: { double: [{ count: 4, twice: 12 }] } };
  await millrace.api("PUT", `/pipelines/${id}/draft`, { revision, document: { ...document, tests: [wrong] } });
  await page.reload();
  await openTests(designer);
  await button(entry(page, "Doubles"), "Run test").click();
  await expect(entry(page, "Doubles")).toContainText("Failed");
  await expect(entry(page, "Doubles").locator(".change")).toHaveText(["record 1, /twice128"]);
  await review(page, "tests-failed");

  await button(page, "Check In").click();
  await expect(checkingIn).toContainText("1 test failed.");
  await expect(checkingIn.getByRole("group", { name: "Test: Doubles" })).toContainText("record 1, /twice");
  await page.getByLabel("Commit message").fill("Triples, soon");
  await press(checkingIn, "Publish and Close");
  await expect(page.getByLabel("Reason to publish anyway")).toBeFocused();
  await page.getByLabel("Reason to publish anyway").fill("The test comes first");
  await review(page, "tests-check-in");
  await press(checkingIn, "Publish and Close");
  await expect(versionSelector(page)).toHaveText("v2");
  const [newest] = await millrace.api<{ validation: unknown }[]>("GET", `/pipelines/${id}/versions`);
  expect(newest?.validation).toEqual({
    type: "overridden",
    reason: "The test comes first",
    findings: ["Test “Doubles”: double: the records are not as expected."],
  });

  await button(page, "Compare with Previous Version").click();
  const changed = dialog(page, "Compare Versions").getByRole("group", { name: "Test: Doubles" });
  await expect(changed).toContainText(/Expected at double.*twice: 8.*twice: 12/s);
  await review(page, "tests-compare");
});

test("a test whose stage is deleted is reported, and can be deleted in turn", async ({ page, millrace }) => {
  const id = await millrace.importPipeline({ ...chain("Orders", orders, double, bin), tests: [doubling] });
  const designer = await Designer.open(page, id);
  await designer.stage("Double").click();
  await page.keyboard.press("Delete");
  await openTests(designer);
  await expect(entry(page, "Doubles")).toContainText(/Broken.*There is no stage double/s);
  await review(page, "tests-broken");
  await button(entry(page, "Doubles"), "Delete test").click();
  await expect(button(page, "Run all")).toBeDisabled();
  await expect.poll(async () => (await stored(millrace, id)).document).not.toHaveProperty("tests");
  await review(page, "tests-none");
});

test("no test is made of a preview once the organization has turned preview off", async ({ page, millrace, allowErrors }) => {
  allowErrors(refusedWith(403));
  const id = await millrace.importPipeline(chain("Orders", orders, double, bin));
  await Designer.open(page, id);
  await button(page, "Preview").click();
  await new Preview(page).press("Save as test");
  const saving = dialog(page, "Save as test");
  await expect(saving).toContainText("will be stored in the hub");
  await millrace.api("PUT", "/organization/settings", { preview: { snowflake: true, other_engines: false } });
  await press(saving, "Save test");
  await expect(page.getByText("the hub takes no new records in a test")).toBeVisible();
  await review(page, "tests-refused");
  expect((await stored(millrace, id)).document).not.toHaveProperty("tests");
});
