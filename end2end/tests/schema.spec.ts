// `millrace schema`, judged by the validator that editors' YAML support uses. It opens no browser.

import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

import { expect, test } from "@playwright/test";
import { Ajv } from "ajv";
import { parse } from "yaml";

const ROOT = join(import.meta.dirname, "../..");

function printed(...options: string[]): object {
  const text = execFileSync(process.env.MILLRACE ?? "", ["schema", ...options], { maxBuffer: 1 << 24 });
  return JSON.parse(text.toString()) as object;
}

/** Gives what the schema finds wrong with a document. */
function judge(schema: object): (document: unknown) => string {
  const ajv = new Ajv({ allErrors: true, strictTypes: false, keywords: ["enumDescriptions"], code: { optimize: false } });
  const validate = ajv.compile(schema);
  return (document) => (validate(document) ? "" : JSON.stringify(validate.errors));
}

const read = (path: string) => readFileSync(join(ROOT, path), "utf8").replaceAll("\r", "");
const yamlBlocks = (page: string) => [...page.matchAll(/^```yaml\n(.*?)^```/gms)].map(([, block]) => block ?? "");

let faultsOf: (document: unknown) => string;
test.beforeAll(() => {
  faultsOf = judge(printed());
});

test("every sample, every stage's example and the manual's pipelines pass the schema", () => {
  const samples = readdirSync(join(ROOT, "cli/samples")).filter((name) => /(?<!\.test)\.yaml$/.test(name));
  const inManual = yamlBlocks(read("docs/pipelines.md")).filter((block) => block.startsWith("format:"));
  const texts = [...samples.map((name) => read(`cli/samples/${name}`)), ...inManual];
  expect(texts.length).toBeGreaterThan(8);
  for (const text of texts) expect(faultsOf(parse(text)), text).toBe("");

  // Another test keeps this page equal to the stages' own examples.
  const stages = read("docs/stages.md").split("\n## ").flatMap((section) => {
    const type = / Type `(\w+)`/.exec(section)?.[1];
    return yamlBlocks(section).map((block) => ({ id: "it", type, settings: (parse(block) ?? {}) as unknown }));
  });
  expect(stages.length).toBeGreaterThan(80);
  for (const stage of stages) expect(faultsOf({ format: 1, name: "Example", stages: [stage] }), stage.type).toBe("");
});

test("the schema refuses slips, and takes expressions where they are allowed", () => {
  const sound = `
format: 1
name: Orders
settings: {rate_limit: 5}
stages:
- {id: read, type: directory, settings: {directory: in, batch_size: '\${SIZE}', order: timestamp, subfolders: true}}
- {id: route, type: stream_selector, inputs: [read], settings: {routes: [{output: a, condition: '\${true}'}]}}
- {id: own, type: acme@1.2.0/initials, settings: {anything: 1}}
- {id: kept, type: com_acme_Target, foreign: {label: Acme, role: destination}, settings: {anyThing: 1}}
- id: box
  type: fragment
  fragment: {document: {format: 1, kind: fragment, name: Inner, stages: [{id: out, type: local_fs, settings: {prefix: a}}]}}
notifications: {states: [FINISHED]}
`;
  expect(faultsOf(parse(sound))).toBe("");
  for (const [right, wrong, fault] of [
    ["batch_size", "batchsize", '"additionalProperty":"batchsize"'],
    ["condition", "conditon", '"additionalProperty":"conditon"'],
    ["prefix", "prefx", '"additionalProperty":"prefx"'],
    ["rate_limit", "ratelimit", '"additionalProperty":"ratelimit"'],
    ["inputs", "input", '"additionalProperty":"input"'],
    ["directory: in, ", "", '"missingProperty":"directory"'],
    ["type: directory", "type: directroy", "/stages/0/type"],
    ["order: timestamp", "order: timestmap", "/stages/0/settings/order"],
    ["'${SIZE}'", "many", "/stages/0/settings/batch_size"],
    ["'${SIZE}'", "0", "/stages/0/settings/batch_size"],
    ["subfolders: true", "subfolders: '${DEEP}'", "/stages/0/settings/subfolders"],
    ["FINISHED", "FINISHD", "/notifications/states/0"],
    ["name: Orders", "name: Orders\nengine: transformer", "/stages/0/type"],
  ] as const) {
    expect(faultsOf(parse(sound.replace(right, () => wrong))), wrong).toContain(fault);
  }
  expect(JSON.stringify(printed())).toMatch(/"pattern_syntax":\{"enum":\["glob","regex"\].*?"description":"How the pattern[^}]*"default":"glob"/);
});

test("a file of tests has a schema too", () => {
  const faultsOfTests = judge(printed("--tests"));
  const sound = `
tests:
- name: Large orders
  input: {raw: "id\\n1"}
  stand_ins: {lookup: [{when: {id: 1}, set: {tier: gold}}]}
  expect: {keep: [{id: 1}], drop: 0}
  errors: [{stage: keep}]
`;
  expect(faultsOfTests(parse(sound))).toBe("");
  expect(faultsOfTests(parse(sound.replace("expect", "expcet")))).toContain('"additionalProperty":"expcet"');
  expect(faultsOfTests(parse(sound.replace("when", "wehn")))).toContain('"additionalProperty":"wehn"');
});
