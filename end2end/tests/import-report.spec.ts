// The summary of an import of several pipelines.

import { expect, test } from "../support";
import { file, upload } from "../support/repository";
import { review } from "../support/review";

/** A StreamSets export of one origin and a Trash. */
function exported(title: string, origin: string, settings: Record<string, unknown> = {}) {
  const stage = (instanceName: string, className: string) => ({ instanceName, stageName: `com_streamsets_pipeline_stage_${className}` });
  const configuration = Object.entries(settings).map(([name, value]) => ({ name, value }));
  const stages = [
    { ...stage("read", origin), configuration, outputLanes: ["lane"] },
    { ...stage("drop", "destination_devnull_NullDTarget"), inputLanes: ["lane"] },
  ];
  return file(`${title}.json`, JSON.stringify({ pipelineConfig: { title, configuration: [], stages } }));
}

const query = { query: "SELECT 1", isIncrementalMode: false };
const login = { ...query, "hikariConfigBean.connectionString": "jdbc:postgresql://db.invalid/sales", "hikariConfigBean.username": "loader" };

test("an import ranks what holds its pipelines up, across its files", async ({ page, millrace }) => {
  await millrace.api("POST", "/connections", { name: "Sales", type: "database", settings: { url: "sqlite:sales.db" } });
  await page.goto("/pipelines");
  await upload(
    page,
    exported("Abacus", "AbacusDSource"),
    exported("Orders", "origin_jdbc_JdbcDSource", login),
    exported("Refunds", "origin_jdbc_JdbcDSource", login),
    exported("Stock", "origin_jdbc_JdbcDSource", { ...query, connectionSelection: "Warehouse" }),
    ...["Payroll", "Ledger", "Claims"].map((title) => exported(title, "TapeDSource")),
    exported("Numbers", "devtest_RandomSource", { fields: "a" }),
  );

  const summary = page.getByRole("region", { name: "Summary" });
  await expect(summary).toContainText("1 ready3 waiting for secrets or connections4 blocked");
  await expect(summary.getByRole("listitem")).toHaveText([
    /Unsupported.*Tape.*Payroll, Ledger, Claims.*3 pipelines/,
    /Secret.*A password or key.*Orders, Refunds.*2 pipelines/,
    /Unsupported.*Abacus.*1 pipeline/,
    /Connection.*Warehouse.*Stock.*1 pipeline/,
  ]);
  await review(page, "import-summary");

  const stock = page.getByRole("group", { name: "Stock", exact: true });
  await stock.getByRole("combobox").selectOption({ label: "Sales" });
  await stock.getByRole("button", { name: "Match" }).click();
  await expect(summary).toContainText("2 ready2 waiting");
  await expect(summary.getByRole("listitem")).toHaveCount(3);
});
