// Measures the designer in Chromium. Each time runs on the page's own clock, to the frame after the result appears.

import { readFile } from "node:fs/promises";
import type { Page } from "@playwright/test";
import { expect, type Millrace, test } from "../support";
import { Designer } from "../support/designer";
import { button } from "../support/pages";

const STAGES = 200;
const RUNS = 9;

/** An origin, and nine branches of evaluators that each end in a Trash. */
function largePipeline() {
  const length = (STAGES - 2) / 9;
  const stage = (at: number) => {
    const isFirst = at % length === 0;
    const fields = [{ field: `/step${at}`, expression: "${record:value('/id') + 1}" }];
    const work = at % length === length - 1 ? { type: "trash" } : { type: "expression_evaluator", settings: { fields } };
    return { id: `s${at}`, name: `Step ${at}`, inputs: [isFirst ? "first" : `s${at - 1}`], ...work };
  };
  const stages = [
    { id: "origin", type: "dev_raw_data", settings: { data: '{"id": 1}' } },
    { id: "first", type: "field_flattener", inputs: ["origin"] },
    ...Array.from({ length: STAGES - 2 }, (_, at) => stage(at)),
  ];
  return { format: 1, name: "Large", stages };
}

/** Runs in the page. Its promise gives the time of the first frame that is finished with `selector` on the page. */
function watchFor([selector, count]: [string, number]): void {
  const appeared = new Promise<number>((resolve) => {
    const observer = new MutationObserver(() => {
      if (document.querySelectorAll(selector).length < count) return;
      observer.disconnect();
      requestAnimationFrame(() => setTimeout(() => resolve(performance.now())));
    });
    observer.observe(document, { subtree: true, childList: true, attributes: true });
  });
  const began = new Promise<number>((resolve) => {
    for (const type of ["keydown", "click"]) addEventListener(type, (event) => resolve(event.timeStamp), true);
  });
  Object.assign(window, { appeared, began });
}

const readTime = (page: Page, name: string) =>
  page.evaluate((name) => (window as unknown as Record<string, Promise<number>>)[name] as Promise<number>, name);

/** From the key or the click of `act` until `selector` is painted. */
async function timeOf(page: Page, selector: string, act: () => Promise<void>): Promise<number> {
  await expect(page.locator(selector)).toHaveCount(0);
  await page.evaluate(watchFor, [selector, 1] as [string, number]);
  await act();
  return (await readTime(page, "appeared")) - (await readTime(page, "began"));
}

async function report(what: string, measure: () => Promise<number>): Promise<void> {
  const times: number[] = [];
  while (times.length < RUNS) times.push(Math.round(await measure()));
  const sorted = times.toSorted((a, b) => a - b);
  console.log(`${what}: median ${sorted[RUNS >> 1]} ms, first ${times[0]} ms, slowest ${sorted.at(-1)} ms`);
}

test("opening", async ({ page, millrace }) => {
  const id = await millrace.importPipeline(largePipeline());
  await page.addInitScript(watchFor, [".stage", STAGES] as [string, number]);
  await report(`loading the page of ${STAGES} stages`, async () => {
    await page.goto("about:blank");
    await Designer.open(page, id);
    return readTime(page, "appeared");
  });
  const wasm = await page.evaluate(() => {
    const entries = performance.getEntriesByType("resource") as PerformanceResourceTiming[];
    const entry = entries.find(({ name }) => name.endsWith(".wasm"));
    return entry && `${new URL(entry.name).pathname}: ${entry.encodedBodySize} bytes, ${entry.transferSize} fetched again`;
  });
  console.log(wasm);
});

test("dragging", async ({ page, millrace }) => {
  const designer = await Designer.open(page, await millrace.importPipeline(largePipeline()));
  const box = await designer.stage("Step 98").boundingBox();
  if (!box) throw new Error("The stage to drag is not on screen.");
  const [x, y] = [box.x + box.width / 2, box.y + box.height / 2];
  await page.mouse.move(x, y);
  await page.mouse.down();
  // A pointer event for each frame, as from a mouse. The driver's own would wait for the page in between.
  const rate = await designer.stage("Step 98").evaluate(
    async (card, [x, y]) => {
      const [frames, began, places] = [240, await new Promise(requestAnimationFrame), new Set<number>()];
      for (let frame = 1; frame <= frames; frame++) {
        const at = { clientX: x + 120 * Math.sin(frame / 20), clientY: y + 60 * Math.sin(frame / 13) };
        card.dispatchEvent(new PointerEvent("pointermove", { ...at, bubbles: true, pointerId: 1, buttons: 1 }));
        await new Promise(requestAnimationFrame);
        places.add(card.getBoundingClientRect().x);
      }
      return { perSecond: (1000 * frames) / (performance.now() - began), places: places.size };
    },
    [x, y] as const,
  );
  await page.mouse.up();
  expect(rate.places, "the stage moved").toBeGreaterThan(100);
  console.log(`dragging one of ${STAGES} stages: ${rate.perSecond.toFixed(1)} frames a second`);
});

test("validating", async ({ page, millrace }) => {
  const designer = await Designer.open(page, await millrace.importPipeline(largePipeline()));
  await designer.stage("Step 98").click();
  await page.getByRole("tabpanel").getByLabel("Expression").first().press("End");
  await report(`a keystroke's validation error, among ${STAGES} stages`, async () => {
    const time = await timeOf(page, ".setting-issue", () => page.keyboard.press("Backspace"));
    await page.keyboard.press("}");
    await expect(designer.saveState).toHaveText("Saved");
    return time;
  });
});

test("previewing", async ({ page, millrace }) => {
  const id = await pipelineToPreview(millrace);
  await report(`previewing ${process.env.PIPELINE ?? "the bundled sample"}`, async () => {
    await Designer.open(page, id);
    return timeOf(page, '[aria-label="Record 1"]', () => button(page, "Preview").click());
  });
});

/** The file that $PIPELINE names, with the JSON in $PARAMETERS as its parameters, or else the first sample. */
async function pipelineToPreview(millrace: Millrace): Promise<string> {
  if (!process.env.PIPELINE) {
    const sample = { name: "Sample", sample: "orders" };
    return (await millrace.api<{ summary: { id: string } }>("POST", "/pipelines", sample)).summary.id;
  }
  const id = await millrace.importPipeline(new Blob([await readFile(process.env.PIPELINE)]));
  const { revision, document } = await millrace.api<{ revision: number; document: { parameters?: object } }>(
    "GET",
    `/pipelines/${id}`,
  );
  document.parameters = { ...document.parameters, ...(JSON.parse(process.env.PARAMETERS ?? "{}") as object) };
  await millrace.api("PUT", `/pipelines/${id}/draft`, { revision, document });
  return id;
}
