// Metric, data and drift rules: made in the designer, evaluated by the engine, seen in the monitor.

import type { Locator, Page } from "@playwright/test";
import { expect, test } from "../support";
import { Designer } from "../support/designer";
import { button, chooseFromMenu } from "../support/pages";
import { chain, raw } from "../support/preview";
import { review } from "../support/review";

const MARKUP = "<img src=x onerror=alert(1)>";
const rule = (page: Page, name: string) => page.getByRole("article", { name, exact: true });
const input = (within: Locator, label: string) => within.getByLabel(label, { exact: true });

const orders = raw({ amount: 5 }, { amount: 5000 }, { amount: 7, coupon: "new" });
const document = chain("Watched", orders, { type: "dev_identity", name: "Pass" }, { type: "trash", name: "Bin" });

test("a rule of each kind is made, darkens its link, and raises its alert in a test run", async ({ page, millrace }) => {
  const designer = await Designer.open(page, await millrace.importPipeline(document));
  const link = designer.linkBetween("Raw", "Pass");
  await expect(link).not.toHaveAccessibleDescription("Has rules");
  await designer.selectLink("Raw", "Pass");
  await button(page, "Add Data Rule").click();
  await expect(input(rule(page, "Data rule 1"), "Label")).toBeFocused();
  await input(rule(page, "Data rule 1"), "Label").fill(MARKUP);
  await expect(rule(page, MARKUP)).toContainText("The rule needs a condition.");
  await input(rule(page, MARKUP), "Condition").fill("${record:value('/amount') > 1000}");
  await input(rule(page, MARKUP), "Alert text").fill("An order of ${record:value('/amount')}");
  await expect(link).toHaveAccessibleDescription("Has rules");
  await review(page, "rules-link");
  await button(page, "Add Drift Rule").click();

  await designer.selectPipeline();
  await designer.tab("Rules").click();
  await button(page, "Add Metric Rule").click();
  const metric = rule(page, "Metric rule 1");
  await input(metric, "Metric").selectOption("Input records");
  await input(metric, "Stage").selectOption("Pass");
  await input(metric, "Condition").fill("${value() > 2}");
  await input(metric, "Alert text").fill("${value()} came in");
  await chooseFromMenu(page, "Ready-made rules", "Pipeline is idle");
  await input(rule(page, "Pipeline is idle"), "Enabled").uncheck();
  await chooseFromMenu(page, "Ready-made rules", "Batch is slow");
  await button(rule(page, "Batch is slow"), "Delete rule").click();
  await expect(button(page, "Add Metric Rule")).toBeFocused();
  await expect(designer.saveState).toHaveText("Saved");

  await page.reload();
  const shade = (own: Locator) => own.locator("circle").evaluate((circle) => getComputedStyle(circle).fill);
  await expect(link).toHaveAccessibleDescription("Has rules");
  expect(await shade(link)).not.toBe(await shade(designer.linkBetween("Pass", "Bin")));
  await designer.tab("Rules").click();
  await expect(page.getByRole("article").locator("strong")).toHaveText(["Metric rule 1", "Pipeline is idle", MARKUP, "Drift rule 1"]);
  await expect(input(rule(page, "Pipeline is idle"), "Enabled")).not.toBeChecked();
  await review(page, "rules-pipeline");

  await chooseFromMenu(page, "Test Run", "Start Pipeline");
  await page.getByRole("tab", { name: /^Alerts/ }).click();
  await expect(rule(page, "Metric rule 1").getByRole("alert")).toContainText("3 came in");
  await expect(rule(page, MARKUP).getByRole("alert")).toContainText("An order of 5000");
  await expect(rule(page, "Drift rule 1").getByRole("alert")).toContainText("coupon");
  await expect(rule(page, "Pipeline is idle")).toHaveCount(0);
  await button(rule(page, MARKUP), "Acknowledge").click();
  await expect(button(page, "Acknowledge")).toHaveCount(2);
  await expect(rule(page, MARKUP).getByRole("alert")).toHaveCount(0);
});

test("an issue leads to its rule's field, and a published version's rules are read-only", async ({ page, millrace }) => {
  const rules = [
    { id: "busy", kind: "metric", label: "Busy", enabled: true, condition: "${value() >}" },
    { id: "large", kind: "data", label: "Large", enabled: true, on: "pass", condition: "${true}", settings: { threshold: "many" } },
    { id: "lost", kind: "drift", label: "Lost", enabled: true, on: "gone", condition: "${drift:size('/', true)}" },
  ];
  const id = await millrace.importPipeline({ ...document, rules });
  const designer = await Designer.open(page, id);
  const follow = async (message: RegExp, field: Locator) => {
    await designer.issues.click();
    await page.getByRole("menuitem", { name: message }).first().click();
    await expect(field).toBeFocused();
  };
  await follow(/is not a number/, input(rule(page, "Large"), "Threshold value"));
  await input(rule(page, "Large"), "Threshold value").fill("3");
  await follow(/does not exist/, input(rule(page, "Lost"), "Link"));
  await input(rule(page, "Lost"), "Link").selectOption("Raw");
  await follow(/./, input(rule(page, "Busy"), "Condition"));
  await input(rule(page, "Busy"), "Enabled").uncheck();
  await expect(rule(page, "Busy")).toContainText("The disabled rule “Busy” could not run");
  await expect(designer.saveState).toHaveText("Saved");

  await millrace.api("POST", `/pipelines/${id}/versions`, { message: "With rules" });
  await page.reload();
  await designer.tab("Rules").click();
  await rule(page, "Large").getByRole("button", { name: /^Large/ }).click();
  await expect(input(rule(page, "Large"), "Threshold value")).toHaveValue("3");
  await expect(input(rule(page, "Large"), "Threshold value")).not.toBeEditable();
  await expect(input(rule(page, "Large"), "Enabled")).toBeDisabled();
  await expect(button(rule(page, "Large"), "Delete rule")).toBeDisabled();
  await expect(button(page, "Add Data Rule")).toBeDisabled();
});
