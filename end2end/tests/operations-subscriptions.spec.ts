// Subscriptions, their deliveries, and a pipeline's own notifications.

import { randomUUID } from "node:crypto";
import { expect, type Millrace, refusedWith } from "../support";
import { Designer } from "../support/designer";
import { addJob, createJob, openTab, rowsOf, toasts, untilJob } from "../support/jobs";
import { button, chooseFromMenu, confirm, row } from "../support/pages";
import { numbers } from "../support/pipelines";
import { Dock } from "../support/properties";
import { review } from "../support/review";
import { subjectsAt, test } from "../support/subscriptions";

async function runToEnd(millrace: Millrace, job: string): Promise<void> {
  await millrace.api("POST", `/jobs/${job}/start`);
  await untilJob(millrace, job, { status: "INACTIVE", problem: null });
}

test("a subscription is created, tested, triggered, retried, edited and deleted", async ({ page, millrace, endpoint, allowErrors }) => {
  allowErrors(refusedWith(400), refusedWith(404));
  const [dialog, deliveries, domain] = [page.getByRole("dialog"), rowsOf(page, "Deliveries"), `${randomUUID()}.test`];
  const field = (label: string) => dialog.getByLabel(label, { exact: true });
  const menu = (item: string) => chooseFromMenu(page, "Subscription actions", item);
  const stored = () => millrace.api("GET", new URL(page.url()).pathname);

  await test.step("create a webhook with a simple condition", async () => {
    await page.goto("/subscriptions");
    await expect(page.getByRole("heading", { name: "No subscriptions yet" })).toBeVisible();
    await button(page, "New subscription").first().click();
    await field("Name").fill("Ended jobs");
    await field("Send").selectOption("If a value matches");
    await field("Compared with").selectOption("INACTIVE");
    await field("URL").fill(`${endpoint.url}/hook`);
    await field("Headers").fill("X-Job: {{JOB_NAME}}");
    await field("Body").fill('{"job": "{{JOB_NAM}}"}');
    await field("Authentication").selectOption("Bearer token");
    await field("Token").fill("t0ken");
    await expect(field("Values")).toContainText("{{JOB_NAME}}");
    await review(page, "subscription-form");
    await confirm(page, "Create");
    await expect(field("Body")).toHaveAccessibleDescription(/no value named JOB_NAM /);
    await field("Body").fill('{"job": "{{JOB_NAME}}"}');
    await confirm(page, "Create");
    await expect(page.getByRole("heading", { name: "Ended jobs" })).toBeVisible();
    expect(await stored()).toMatchObject({ condition: "${TO_STATUS == 'INACTIVE'}", action: { auth: { secret: "(kept)" } } });
  });

  await test.step("test it, and retry what failed", async () => {
    await button(page, "Send test").click();
    await expect(toasts(page)).toContainText("The test was delivered. The endpoint answered 200 OK.");
    endpoint.status = 403;
    await runToEnd(millrace, await createJob(millrace, numbers("Orders", 10)));
    await expect(deliveries).toHaveText([/“Orders” went from \w+ to INACTIVE.*Failed.*403 Forbidden/, /Test: .*Delivered/]);
    await review(page, "subscription");
    endpoint.status = 200;
    await button(page, "Retry now").click();
    await expect(deliveries.first()).toContainText(/Delivered.*2 attempts/);
    expect(endpoint.received.at(-1)).toMatchObject({ body: '{"job": "Orders"}', headers: { authorization: "Bearer t0ken", "x-job": "Orders" } });
  });

  await test.step("turn it into a post to Slack, and into mail", async () => {
    await menu("Edit subscription");
    await expect(field("Compared with")).toHaveValue("INACTIVE");
    await field("Send").selectOption("If an expression is true");
    await expect(field("Condition")).toHaveValue("${TO_STATUS == 'INACTIVE'}");
    await field("Send").selectOption("If the job has failed");
    await field("Action").selectOption("Post to Slack");
    await field("Body").fill("");
    await confirm(page, "Save");
    await expect(page.getByText("Slack at 127.0.0.1")).toBeVisible();
    expect(await stored()).toMatchObject({
      condition: "${TO_COLOR == 'RED' && str:startsWith(TO_STATUS, 'INACTIVE')}",
      action: { preset: "slack", url: "(kept)" },
    });

    await menu("Edit subscription");
    await field("Event").selectOption("Pipeline committed");
    await field("Send").selectOption("If an expression is true");
    await field("Action").selectOption("Send e-mail");
    await field("Recipients").fill(`ops@${domain}`);
    await field("Subject").fill("New: {{PIPELINE_NAME}}");
    await field("Condition").fill("${TO_STATUS == 'INACTIVE'}");
    await confirm(page, "Save");
    await expect(field("Condition")).toHaveAccessibleDescription(/no value named TO_STATUS/);
    await field("Condition").fill("${str:startsWith(PIPELINE_NAME, 'Inv')}");
    await review(page, "subscription-mail-form");
    await confirm(page, "Save");
    await expect(dialog).toBeHidden();
    await millrace.publishPipeline(numbers("Invoices"));
    await expect.poll(() => subjectsAt(domain)).toEqual(["New: Invoices"]);
  });

  await test.step("turn events off; disable and delete from the list", async () => {
    await page.goto("/organization");
    await page.getByRole("checkbox", { name: "Enable events" }).uncheck();
    await page.locator("form", { hasText: "Enable events" }).getByRole("button", { name: "Save" }).click();
    await page.getByRole("navigation").getByRole("link", { name: "Subscriptions" }).click();
    await expect(page.getByText("Events are turned off")).toBeVisible();
    await menu("Disable");
    await expect(row(page, "Ended jobs")).toContainText(/Disabled.*E-mail to ops@.*Delivered/);
    await review(page, "subscriptions");
    await menu("Delete subscription");
    await confirm(page, "Delete");
    await expect(page.getByRole("heading", { name: "No subscriptions yet" })).toBeVisible();
  });
});

test("a pipeline's own notifications are edited in the designer and sent for its job", async ({ page, millrace, endpoint }) => {
  const domain = `${randomUUID()}.test`;
  const [{ id }] = (await millrace.api<{ pipelines: [{ id: string }] }>("POST", "/pipelines/import", numbers("Orders", 10))).pipelines;
  const designer = await Designer.open(page, id);
  const dock = new Dock(page, designer);
  await designer.tab("Notifications").click();
  await button(page, "Add to E-mail on a state").click();
  await dock.form.getByLabel("E-mail on a state 1", { exact: true }).fill("ops");
  await expect(dock.messages).toContainText(["Write one e-mail address"]);
  await dock.form.getByLabel("E-mail on a state 1", { exact: true }).fill(`ops@${domain}`);
  await button(page, "Add row to Webhooks on a state").click();
  await dock.cell(1, "URL").fill(`${endpoint.url}/s3cret`);
  await dock.cell(1, "Name").fill("Chat");
  await expect.poll(async () => JSON.stringify(await millrace.api("GET", `/pipelines/${id}`))).toMatch(/"name":"Chat"/);
  await expect(designer.saveState).toHaveText("Saved");
  expect(JSON.stringify(await millrace.api("GET", `/pipelines/${id}`))).not.toContain("s3cret");
  await review(page, "pipeline-notifications");

  await millrace.api("POST", `/pipelines/${id}/versions`, { message: "Notifies" });
  const job = await addJob(millrace, id, "Nightly");
  await runToEnd(millrace, job);
  await expect.poll(() => subjectsAt(domain)).toEqual(["The pipeline of the job “Nightly” is now FINISHED."]);
  await expect.poll(() => endpoint.received).toMatchObject([{ path: "/s3cret" }]);
  expect(endpoint.received[0]?.body).toContain("Orders is now FINISHED.");
  await page.goto(`/jobs/${job}`);
  await openTab(page, "Notifications");
  await expect(rowsOf(page, "Deliveries")).toHaveText([/To ops@.*Delivered/, /To Chat.*Delivered/]);
});
