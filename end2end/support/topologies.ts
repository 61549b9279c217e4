// Jobs that feed each other, and the parts of a topology's page.

import type { Locator, Page } from "@playwright/test";
import { addJob } from "./jobs";
import type { Millrace } from "./millrace";

const write = { id: "write", type: "local_fs", inputs: ["read"], settings: { directory: "${TO}", format: "json", max_records: 20 } };

/** Copies the folder FROM to the folder TO. */
export const MOVER = {
  format: 1,
  name: "Move files",
  parameters: { FROM: "in", TO: "out" },
  stages: [
    { id: "read", type: "directory", settings: { directory: "${FROM}", format: "json", allow_late_directory: true, poll_seconds: 1 } },
    write,
  ],
};

const MAKER = {
  format: 1,
  name: "Make orders",
  parameters: { TO: "out" },
  stages: [
    { id: "read", type: "dev_data_generator", settings: { fields: [{ name: "id", type: "long_sequence" }], batch_size: 20, delay_ms: 200 } },
    write,
  ],
};

/** Collect writes `raw`, which Clean copies to `clean` and Archive to `archive`. The folders are the test's own. */
export async function addEstate(millrace: Millrace) {
  const folder = (name: string) => `${millrace.folder}/${name}`;
  const [maker, mover] = [await millrace.publishPipeline(MAKER), await millrace.publishPipeline(MOVER)];
  const move = (name: string, to: string) => addJob(millrace, mover, name, { parameters: { FROM: folder("raw"), TO: folder(to) } });
  const collect = await addJob(millrace, maker, "Collect", { parameters: { TO: folder("raw") } });
  return { folder, mover, collect, clean: await move("Clean", "clean"), archive: await move("Archive", "archive") };
}

export const canvas = (page: Page): Locator => page.getByRole("group", { name: "Map", exact: true });

export const card = (page: Page, name: string | RegExp): Locator => canvas(page).getByRole("group", { name, exact: true });

export const inspector = (page: Page): Locator => page.getByRole("complementary", { name: "Selection" });

export const version = (page: Page): Locator => page.getByRole("status", { name: "Version" });
