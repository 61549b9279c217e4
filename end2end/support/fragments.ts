// Fragments: documents, StreamSets' shapes of them, and the steps of using one.

import { expect, type Page } from "@playwright/test";
import type { Designer } from "./designer";
import type { Millrace } from "./millrace";
import { button, confirm } from "./pages";
import { stored } from "./versions";

/** Six records, whose `/n` runs from 1 to 6. */
const SIX = [1, 2, 3, 4, 5, 6].map((n) => JSON.stringify({ n })).join("\n");

export const six = { id: "six", type: "dev_raw_data", name: "Six", settings: { data: SIX, stop_at_end: true } };

export const trash = (name: string, ...inputs: string[]) => ({ id: name.toLowerCase(), type: "trash", name, inputs });

/** Writes the parameter TAG into each record, and parts those above LIMIT from the rest. */
export const sorter = (name: string) => ({
  format: 1,
  kind: "fragment",
  name,
  parameters: { TAG: "seen", LIMIT: "2" },
  stages: [
    { id: "mark", type: "expression_evaluator", name: "Mark", settings: { fields: [{ field: "/tag", expression: "${TAG}" }] } },
    {
      id: "route",
      type: "stream_selector",
      name: "Route",
      inputs: ["mark"],
      settings: { routes: [{ output: "large", condition: "${record:value('/n') > LIMIT}" }] },
    },
  ],
});

/** A pipeline with one box, which holds the fragment's current version. */
export async function hostOf(millrace: Millrace, fragment: string, name: string) {
  const { summary, document } = await stored(millrace, fragment);
  const source = { id: fragment, version: summary.published?.id, number: summary.published?.number };
  const box = { id: "sort", type: "fragment", name: "Sort", inputs: ["six"], fragment: { source, prefix: "S_", document } };
  const stages = [six, box, trash("Large", "sort.route.large"), trash("Small", "sort.route.default")];
  return { format: 1, name, parameters: { S_TAG: "seen", S_LIMIT: "4" }, stages };
}

/** Leaves the Add Fragment dialog open. */
export async function pick(page: Page, designer: Designer, name: string): Promise<void> {
  await button(designer.library, name).click();
  await expect(button(page.getByRole("dialog"), "Add")).toBeEnabled();
}

export async function startFragmentFrom(designer: Designer, first: string, ...others: string[]): Promise<void> {
  await designer.select(first, ...others);
  await button(designer.menu, "Create Pipeline Fragment").click();
}

export async function createFragment(page: Page, name: string): Promise<void> {
  await page.getByRole("dialog").getByLabel("Name").fill(name);
  await confirm(page, "Create");
}

const pairs = (settings: object) => Object.entries(settings).map(([name, value]: [string, unknown]) => ({ name, value }));

const instance = (instanceName: string, type: string, settings: object, inputLanes: string[], outputLanes: string[], ui = {}) => ({
  instanceName,
  stageName: `com_streamsets_pipeline_stage_${type}`,
  stageVersion: "1",
  configuration: pairs(settings),
  uiInfo: { label: instanceName.split("_").at(-1), ...ui },
  inputLanes,
  outputLanes,
});

const rawData = (name: string, rawData: string) =>
  instance(name, "devtest_rawdata_RawDataDSource", { rawData, dataFormat: "JSON", stopAfterFirstBatch: true }, [], ["read"]);

/** A fragment as StreamSets writes it. In a pipeline, its stages' names and its parameter have prefixes. */
function theirFragment(use: string, prefix: string, inputs: string[]) {
  const lanePredicates = [
    { outputLane: "high", predicate: `\${record:value('/n') > ${prefix}FLOOR}` },
    { outputLane: "low", predicate: "default" },
  ];
  return {
    schemaVersion: 2,
    fragmentId: "Split0001",
    fragmentInstanceId: use,
    title: "Split by floor",
    configuration: pairs({ constants: [{ key: `${prefix}FLOOR`, value: "1" }] }),
    stages: [instance(use ? `${use}_Choose` : "Choose", "processor_selector_SelectorDProcessor", { lanePredicates }, inputs, ["high", "low"])],
  };
}

export const theirStandalone = {
  pipelineFragmentConfig: {
    ...theirFragment("", "", []),
    title: "Split alone",
    metadata: { labels: ["Processors"] },
    testOriginStage: rawData("Sample", '{"n": 9}'),
  },
};

export const theirEmbedding = {
  pipelineConfig: {
    schemaVersion: 6,
    title: "Floors",
    configuration: pairs({ constants: [{ key: "SP_FLOOR", value: "5" }] }),
    stages: [
      rawData("Read", SIX),
      instance(
        "Split_1_FragmentProcessor_1",
        "processor_fragment_FragmentProcessor",
        { "conf.fragmentId": "Split0001", "conf.fragmentInstanceId": "Split_1" },
        ["read"],
        ["high", "low"],
        { label: "Split 1", parameterNamePrefix: "SP_" },
      ),
      instance("High", "destination_devnull_NullDTarget", {}, ["high"], []),
      instance("Low", "destination_devnull_NullDTarget", {}, ["low"], []),
    ],
    fragments: [theirFragment("Split_1", "SP_", ["read"])],
  },
};
