// A job's Monitor tab: rates, errors and the slowest stage on the pipeline itself.

import type { WebSocketRoute } from "@playwright/test";
import { CONNECTION_LOST, expect, test } from "../support";
import { trash } from "../support/fragments";
import { addJob, createJob, openTab, rowsOf, runJob, untilJob } from "../support/jobs";
import { jobTotals } from "../support/pages";
import { numbers } from "../support/pipelines";
import { review } from "../support/review";

interface Counts {
  records: { input: number; output: number; error: number };
}

const RATE = /^[1-9][\d.]*\/s$/;
const shown = ({ records }: Counts) => [records.input, records.output, records.error].map((n) => n.toLocaleString("en"));

/** Every tenth number is refused inside a fragment, whose delay is by far the slowest stage. */
function slowed(name: string) {
  const { stages, ...rest } = numbers(name);
  const check = { id: "check", type: "delay", name: "Check", settings: { delay_ms: 0 }, preconditions: ["${record:value('/id') % 10 != 0}"] };
  const wait = { id: "wait", type: "delay", name: "Wait", inputs: ["check"], settings: { delay_ms: 150 } };
  const document = { format: 1, kind: "fragment", name: "Gate", stages: [check, wait] };
  const box = { id: "gate", type: "fragment", name: "Gate", inputs: ["numbers"], fragment: { document } };
  return { ...rest, stages: [stages[0], box, trash("Bin", "gate")] };
}

test("rates, errors and the slowest stage are drawn on the pipeline, for all instances or one", async ({ page, millrace }) => {
  await millrace.addEngine("Second");
  const job = await createJob(millrace, slowed("Slowed"), { instance_count: 2 });
  const card = (name: string) => page.getByRole("group", { name, exact: true });
  const counts = page.getByRole("status", { name: "Counts" });
  const rates = page.locator(".link-label");
  let asked = 0;
  page.on("request", (request) => (asked += Number(request.url().endsWith("/metrics"))));

  await page.goto(`/jobs/${job}`);
  await expect(counts).toHaveText("Not run yet");
  await runJob(millrace, job);
  await expect(counts).toHaveText("Live");
  const askedBefore = asked;
  await expect(rates).toHaveText([RATE, RATE, RATE]);
  await expect(card("Wait")).toContainText(/Slowest: \d+% of the time/);
  await expect(page.getByText(/Slowest/)).toHaveCount(1);
  await expect(page.locator(".totals .rate").first()).toHaveText(RATE);
  await expect(jobTotals(page).first()).not.toHaveText(await jobTotals(page).first().innerText());
  expect(asked, "the counts are pushed, not asked for").toBe(askedBefore);
  await review(page, "job-monitor");

  await card("Check").getByRole("link").click();
  await expect(page.getByRole("tab", { name: "Errors" })).toHaveAttribute("aria-selected", "true");
  await expect(page.getByLabel("Stage", { exact: true }).locator(":checked")).toContainText("Check");
  await openTab(page, "Monitor");

  await millrace.api("POST", `/jobs/${job}/stop`);
  await untilJob(millrace, job, { status: "INACTIVE" });
  const final = await millrace.api<{ counts: Counts; instances: [unknown, { counts: Counts }] }>("GET", `/jobs/${job}/metrics`);
  await expect(counts).toHaveText("Last run");
  await expect(jobTotals(page)).toHaveText(shown(final.counts));
  await expect(rates).toHaveText(["", "", ""]);

  await page.getByLabel("Instance", { exact: true }).selectOption("Instance 2");
  await expect(page).toHaveURL(/instance=2/);
  await page.reload();
  const own = shown(final.instances[1].counts);
  await expect(jobTotals(page)).toHaveText(own);
  await expect(card("Bin").locator("[data-count=input]")).toHaveText(own[1] ?? "");
  await expect(rowsOf(page, "Stages").getByRole("link")).toHaveText(own.slice(2));
  await jobTotals(page).getByRole("link").press("Enter");
  await expect(page.getByLabel("Stage", { exact: true })).toHaveValue("");
});

test("without its socket the tab asks instead, and without the hub it says so", async ({ page, millrace, allowErrors }) => {
  allowErrors(CONNECTION_LOST);
  const job = await addJob(millrace, await millrace.publishPipeline(numbers("Numbers")), "Numbers");
  await runJob(millrace, job);
  let answer = (socket: WebSocketRoute): unknown => socket.close();
  await page.routeWebSocket(/\/jobs\/\w+\/live$/, (socket) => answer(socket));
  const counts = page.getByRole("status", { name: "Counts" });
  const rate = page.locator(".link-label");

  await page.goto(`/jobs/${job}`);
  await expect(counts).toContainText("No live connection");
  await expect(rate).toHaveText(RATE);

  await page.route("**/metrics", (route) => route.abort("connectionrefused"));
  await expect(counts).toContainText("Out of date");
  await expect(rate).toBeEmpty();

  answer = (socket) => socket.connectToServer();
  await page.unroute("**/metrics");
  await expect(counts).toHaveText("Live");
  await expect(rate).toHaveText(RATE);
});
