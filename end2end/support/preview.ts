// The preview panel and its dialogs.

import type { Locator, Page } from "@playwright/test";
import { button } from "./pages";

export class Preview {
  readonly panel: Locator;
  readonly heading: Locator;
  readonly records: Locator;
  readonly dialog: Locator;

  constructor(private readonly page: Page) {
    this.panel = page.getByRole("region", { name: "Preview" });
    this.heading = this.panel.getByRole("heading", { level: 2 }).first();
    this.records = this.panel.getByRole("article");
    this.dialog = page.getByRole("dialog");
  }

  record(number: number): Locator {
    return this.panel.getByRole("article", { name: `Record ${number}`, exact: true });
  }

  /** A field's name, value and type. An attribute's path is `@` and its name. */
  line(record: number, side: "Input" | "Output", path: string): Locator {
    return this.record(record).getByRole("group", { name: side }).locator(`[data-path="${path}"]`);
  }

  value(record: number, path: string): Locator {
    return this.line(record, "Output", path).locator(".line-value");
  }

  /** One column of the table view. */
  cells(path: string): Locator {
    return this.panel.locator(`td[data-path="${path}"]`);
  }

  press(name: string): Promise<void> {
    return button(this.panel, name).click();
  }

  async show(group: string): Promise<void> {
    await this.panel.getByLabel("Records to show").selectOption({ label: group });
  }

  /** Opens Preview Configuration, and sets its inputs by their labels. */
  async configure(values: Record<string, string> = {}): Promise<void> {
    await button(this.page, "Preview Configuration").click();
    for (const [label, value] of Object.entries(values)) {
      const input = this.dialog.getByLabel(label, { exact: true });
      await (label === "Source" ? input.selectOption({ label: value }) : input.fill(value));
    }
  }

  async runWith(values: Record<string, string>): Promise<void> {
    await this.configure(values);
    await button(this.dialog, "Run Preview").click();
  }
}

/** A pipeline in which each stage reads the one before, unless it names its inputs. Their ids are their names in lower case. */
export function chain(name: string, ...stages: ({ name: string } & Record<string, unknown>)[]) {
  const ids = stages.map((stage) => stage.name.toLowerCase());
  return { format: 1, name, stages: stages.map((stage, at) => ({ id: ids[at], inputs: ids.slice(0, at).slice(-1), ...stage })) };
}

export const raw = (...records: (object | string)[]) => ({
  type: "dev_raw_data",
  name: "Raw",
  settings: { data: records.map((record) => (typeof record === "string" ? record : JSON.stringify(record))).join("\n") },
});

export const calculate = (name: string, field: string, expression: string) => ({
  type: "expression_evaluator",
  name,
  settings: { fields: [{ field, expression }] },
});
