// The designer, driven as its user drives it: with the mouse.

import { expect, type Locator, type Page } from "@playwright/test";
import { button, confirm } from "./pages";

interface Point {
  x: number;
  y: number;
}

export class Designer {
  readonly canvas: Locator;
  readonly library: Locator;
  readonly stages: Locator;
  readonly links: Locator;
  /** The pop-up menu of what is selected. */
  readonly menu: Locator;
  readonly helpBar: Locator;
  /** What a screen reader is told. */
  readonly announcement: Locator;
  readonly issues: Locator;
  readonly saveState: Locator;
  readonly preview: Locator;

  constructor(private readonly page: Page) {
    this.canvas = page.getByRole("application", { name: "Canvas" });
    this.library = page.getByRole("complementary", { name: "Stage library" });
    this.stages = this.canvas.locator(".stage");
    this.links = this.canvas.locator(".link");
    this.menu = this.canvas.getByRole("group", { name: "Selection", exact: true });
    this.helpBar = page.getByRole("group", { name: "Pipeline Creation Help Bar" });
    this.announcement = page.locator(".announcer");
    this.issues = button(page, "Validation Errors");
    this.saveState = page.getByRole("status", { name: "Save state" });
    this.preview = page.getByRole("region", { name: "Preview" });
  }

  /** Opens a pipeline, and waits until the authoring engine has answered. */
  static async open(page: Page, id: string): Promise<Designer> {
    await page.goto(`/pipelines/${id}`);
    await expect(button(page, "Preview")).toBeEnabled();
    return new Designer(page);
  }

  stage(name: string): Locator {
    return this.canvas.getByRole("group", { name, exact: true });
  }

  /** The outline around the stages of an expanded fragment. */
  frame(name: string): Locator {
    return this.stage(`${name}, expanded`);
  }

  linkBetween(from: string, to: string): Locator {
    return button(this.canvas, `Link from ${from} to ${to}`);
  }

  /** A stage's records in, records out and error records. */
  counts(name: string): Locator {
    return this.page.getByRole("group", { name, exact: true }).locator("[data-count]");
  }

  field(label: string): Locator {
    return this.page.getByRole("tabpanel").getByLabel(label, { exact: true });
  }

  tab(name: string): Locator {
    return this.page.getByRole("tab", { name: new RegExp(`^${name}( has issues)?$`) });
  }

  record(number: number): Locator {
    return this.preview.getByRole("article", { name: `Record ${number}`, exact: true });
  }

  /** One field of a previewed record. */
  line(record: number, side: "Input" | "Output", path: string): Locator {
    return this.record(record).getByRole("group", { name: side }).locator(`[data-path="${path}"]`);
  }

  /** Drags a stage from the library to a point of the canvas. */
  async place(label: string, x: number, y: number): Promise<void> {
    const corner = await pointOf(this.canvas, 0, 0);
    await this.carry(button(this.library, label), { x: corner.x + x, y: corner.y + y });
    await expect(this.page.locator(".stage.ghost")).toContainText(label);
    await this.page.mouse.up();
  }

  /** Draws a link, and keeps the button down over the other stage. */
  async aim(from: string, to: string, output = "out"): Promise<void> {
    await this.carry(this.stage(from).locator(`[data-output="${output}"]`), await pointOf(this.stage(to)));
  }

  async link(from: string, to: string, output = "out"): Promise<void> {
    await this.aim(from, to, output);
    await this.page.mouse.up();
  }

  async move(name: string, x: number, y: number): Promise<void> {
    const start = await pointOf(this.stage(name));
    await this.carry(this.stage(name), { x: start.x + x, y: start.y + y });
    await this.page.mouse.up();
  }

  /** Selects the first stage, and adds the others with Shift. */
  async select(first: string, ...others: string[]): Promise<void> {
    await this.stage(first).click();
    for (const name of others) await this.stage(name).click({ modifiers: ["Shift"] });
  }

  async selectLink(from: string, to: string): Promise<void> {
    await this.linkBetween(from, to).locator(".link-icon").click();
  }

  /** Searches the list that is open, such as the palette, and takes its best answer. */
  async choose(search: string): Promise<void> {
    const list = this.page.locator("dialog.chooser");
    await expect(list.getByRole("combobox")).toBeFocused();
    await this.page.keyboard.type(search);
    await expect(list.getByRole("option", { selected: true })).toContainText(search);
    await this.page.keyboard.press("Enter");
  }

  /** Runs a command from the palette. */
  async command(name: string): Promise<void> {
    await this.page.keyboard.press("ControlOrMeta+k");
    await this.choose(name);
  }

  async selectPipeline(): Promise<void> {
    await this.canvas.click({ position: { x: 4, y: 4 } });
  }

  async chooseEngine(name: string): Promise<void> {
    await button(this.page, "Authoring engine").click();
    await this.page.getByRole("dialog").getByRole("radio", { name, exact: true }).check();
    await confirm(this.page, "Select");
    await expect(this.page.getByRole("dialog")).toBeHidden();
  }

  /** Drags to a point of the window, and keeps the button down. */
  async carry(source: Locator, to: Point): Promise<void> {
    await source.hover();
    await this.page.mouse.down();
    await this.page.mouse.move(to.x, to.y, { steps: 4 });
  }
}

/** A point of an element, given as fractions of its size. */
export async function pointOf(element: Locator, across = 0.5, down = 0.5): Promise<Point> {
  const box = await element.boundingBox();
  if (!box) throw new Error(`${element.toString()} is not on screen`);
  return { x: box.x + box.width * across, y: box.y + box.height * down };
}
