// Jobs through the API, and the parts of their pages.

import { expect, type Locator, type Page } from "@playwright/test";
import type { Millrace } from "./millrace";
import { chooseFromMenu, confirm } from "./pages";

/** As much of a job as the specs look at. */
export interface Job {
  id: string;
  name: string;
  status: string;
  version: { name: string };
  template: string | null;
  problem: { kind: string; message: string } | null;
  engines: { name: string }[];
  records: { input: number; output: number; error: number };
  run_count: number;
}

/** Creates a job of a published pipeline, and gives its id. `rest` are its parameters and settings. */
export async function addJob(millrace: Millrace, pipeline: string, name: string, rest: object = {}): Promise<string> {
  return (await millrace.api<Job>("POST", "/jobs", { name, pipeline, ...rest })).id;
}

/** Publishes the document, and creates a job of the same name. */
export async function createJob(millrace: Millrace, document: { name: string }, rest: object = {}): Promise<string> {
  return addJob(millrace, await millrace.publishPipeline(document), document.name, rest);
}

export const jobOf = (millrace: Millrace, id: string): Promise<Job> => millrace.api<Job>("GET", `/jobs/${id}`);

/** Waits until the hub says this of the job. */
export const untilJob = (millrace: Millrace, id: string, wanted: Record<string, unknown>): Promise<void> =>
  expect.poll(() => jobOf(millrace, id), { timeout: 60_000, intervals: [100, 250] }).toMatchObject(wanted);

/** Starts the job, and waits until it runs. */
export async function runJob(millrace: Millrace, id: string): Promise<void> {
  await millrace.api("POST", `/jobs/${id}/start`);
  await untilJob(millrace, id, { status: "ACTIVE", problem: null });
}

/** Publishes `document` as the pipeline's next version. */
export async function publishNext(millrace: Millrace, pipeline: string, document: object, message: string): Promise<void> {
  const { revision } = await millrace.api<{ revision: number }>("GET", `/pipelines/${pipeline}`);
  await millrace.api("PUT", `/pipelines/${pipeline}/draft`, { revision, document });
  await millrace.api("POST", `/pipelines/${pipeline}/versions`, { message });
}

export const openTab = (page: Page, name: string): Promise<void> => page.getByRole("tab", { name }).click();

export const toasts = (page: Page): Locator => page.getByRole("log", { name: "Notifications" });

export const rowsOf = (within: Page | Locator, table: string): Locator =>
  within.getByRole("table", { name: table, exact: true }).locator("tbody tr");

/** Chooses an action from the menu of a job's page, and confirms it. */
export async function act(page: Page, action: string): Promise<void> {
  await chooseFromMenu(page, "More actions", action);
  await confirm(page, action);
  await expect(page.getByRole("dialog")).toBeHidden();
}
