// The Engines page.

import { execFileSync } from "node:child_process";
import { CONNECTION_LOST, expect, test } from "../support";
import { button, confirm, row } from "../support/pages";

test("an engine is added with the command's token, goes offline and is removed", async ({
  page,
  millrace,
  allowErrors,
}) => {
  allowErrors(CONNECTION_LOST);
  await page.goto("/engines");
  await expect(row(page, millrace.engineUrl)).toContainText(/Online.*Reachable/s);

  await button(page, "Add engine").click();
  await page.getByLabel("Name").fill("Sam's box");
  await page.getByLabel("Labels").fill("west, gpu");
  await confirm(page, "Create token");
  const command = await page.getByRole("group", { name: "Command" }).locator("code").innerText();
  // What a shell makes of the command.
  const words = execFileSync("sh", ["-c", `printf '%s\\n' ${command}`], { encoding: "utf8" })
    .trim()
    .split("\n");
  const token = words[words.indexOf("--token") + 1];
  const options = ["--hub", millrace.url, "--token", token, "--name=Sam's box", "--label", "west", "--label", "gpu"];
  expect(words).toEqual(["millrace", "engine", ...options]);

  const engine = await millrace.addEngine("Sam's box", { token, labels: ["west", "gpu"], libraries: ["basic"] });
  await expect(page.getByText("The engine has registered.")).toBeVisible();
  await confirm(page, "Done");
  const added = row(page, engine.url);
  await expect(added).toContainText(/Online.*Reachable.*west.*gpu/s);

  await engine.stop();
  await expect(added).toContainText(/Offline.*Last seen.*Unreachable/s, { timeout: 40_000 });
  await button(added, "Remove Sam's box").click();
  await confirm(page, "Remove");
  await expect(added).toBeHidden();
});

test("an engine that the hub hears but the browser cannot reach is shown as such", async ({
  page,
  millrace,
  allowErrors,
}) => {
  allowErrors(CONNECTION_LOST);
  await page.route(`${millrace.engineUrl}/**`, (route) => route.abort("connectionrefused"));
  await page.goto("/engines");
  await expect(row(page, millrace.engineUrl)).toContainText(/Online.*Unreachable/s);
});
