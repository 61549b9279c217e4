// The dock, its forms, the expression editor and the YAML view.

import { expect, type Locator, type Page } from "@playwright/test";
import type { Designer } from "./designer";
import type { Millrace } from "./millrace";
import { button } from "./pages";

export interface StoredStage {
  id: string;
  type: string;
  name?: string;
  settings?: Record<string, unknown>;
}

export interface StoredDocument {
  name: string;
  parameters: Record<string, string>;
  stages: StoredStage[];
  test_origin?: StoredStage;
  layout: Record<string, { left: number; top: number }>;
}

export const storedDocument = async (millrace: Millrace, id: string): Promise<StoredDocument> =>
  (await millrace.api<{ document: StoredDocument }>("GET", `/pipelines/${id}`)).document;

export class Dock {
  readonly region: Locator;
  readonly form: Locator;
  readonly suggestions: Locator;
  readonly underlined: Locator;
  readonly messages: Locator;
  readonly yaml: Locator;

  constructor(
    private readonly page: Page,
    private readonly designer: Designer,
  ) {
    this.region = page.getByRole("region", { name: "Dock" });
    this.form = page.getByRole("tabpanel");
    this.suggestions = page.getByRole("listbox", { name: "Suggestions" }).getByRole("option");
    this.underlined = this.region.locator(".faulty");
    this.messages = this.region.locator(".setting-issue");
    this.yaml = page.getByRole("textbox", { name: "YAML" });
  }

  panel(name: string): Locator {
    return this.page.getByRole("group", { name: "Panel" }).getByRole("button", { name });
  }

  row(number: number): Locator {
    return this.form.getByRole("group", { name: `Row ${number}`, exact: true });
  }

  cell(row: number, column: string): Locator {
    return this.row(row).getByLabel(column, { exact: true });
  }

  /** Chooses an entry of the Validation Errors list. */
  async follow(place: string): Promise<void> {
    await button(this.page, "Validation Errors").click();
    await this.page.getByRole("menuitem", { name: place }).click();
  }

  /** Selects the first occurrence of this text in the YAML, to type over it. */
  async selectYaml(text: string): Promise<void> {
    await expect.poll(() => this.yaml.inputValue()).toContain(text);
    await this.yaml.evaluate((input: HTMLTextAreaElement, wanted) => {
      input.focus();
      input.setSelectionRange(input.value.indexOf(wanted), input.value.indexOf(wanted) + wanted.length);
    }, text);
  }

  async reloadOnceSaved(): Promise<void> {
    await expect(this.designer.saveState).toHaveText("Saved");
    await this.page.reload();
    await expect(button(this.page, "Preview")).toBeEnabled();
  }
}
