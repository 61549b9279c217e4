// Provisioning: an agent is added, and a deployment goes through its life on it.

import type { Locator } from "@playwright/test";
import { expect, refusedWith, test } from "../support";
import { createJob, jobOf, rowsOf, runJob } from "../support/jobs";
import { button, chooseFromMenu, confirm } from "../support/pages";
import { numbers } from "../support/pipelines";
import { FakeCluster } from "../support/provisioning";
import { review } from "../support/review";

test("a deployment is created, started, scaled, upgraded, stopped and deleted", async ({ page, millrace, allowErrors }) => {
  test.slow();
  allowErrors(refusedWith(400), refusedWith(404), refusedWith(409));
  const dialog = page.getByRole("dialog");
  const status = page.getByRole("status", { name: "Deployment status" });
  const [agents, pods] = [rowsOf(page, "Agents"), rowsOf(page, "Pods")];
  const shownToken = async () => /millrace_agent_[\w-]+/.exec(await dialog.getByRole("group", { name: "Commands" }).locator("code").innerText())?.[0] ?? "";
  const cluster = new FakeCluster(millrace, "");
  const workUntil = (where: Locator, text: string | RegExp[]) =>
    expect(async () => {
      await cluster.round();
      await expect(where).toHaveText(text, { timeout: 300 });
    }).toPass({ intervals: [50], timeout: 30_000 });
  const upgradeTo = async (image: string) => {
    await chooseFromMenu(page, "Deployment actions", "Edit or upgrade");
    await expect(button(dialog, "Save")).toBeVisible();
    await dialog.getByLabel("Image").fill(image);
    await confirm(page, "Upgrade");
    await expect(status).toHaveText("Upgrading");
  };

  await test.step("add an agent", async () => {
    await page.goto("/deployments");
    await expect(page.getByRole("heading", { name: "No deployments yet" })).toBeVisible();
    await review(page, "deployments-empty");
    await button(page, "Add agent").click();
    await dialog.getByLabel("Name").fill("Frankfurt");
    await confirm(page, "Create token");
    cluster.token = await shownToken();
    await expect(agents).toContainText("Never connected");
    await cluster.round();
    await expect(dialog).toContainText("The agent has connected.");
    await review(page, "agent-token");
    await confirm(page, "Done");
    await expect(agents).toHaveText([/Frankfurt.*Online.*millrace-engines/]);
  });

  await test.step("create and start", async () => {
    await button(page, "New deployment").first().click();
    await dialog.getByLabel("Name").fill("Orders");
    await dialog.getByLabel("Image").fill("millrace:1");
    await dialog.getByLabel("Labels").fill("eu");
    await dialog.getByLabel("Memory of each").fill("512");
    await dialog.getByLabel("Pod template override").fill("kind: Pod");
    await confirm(page, "Create");
    await expect(dialog.getByRole("alert")).toContainText("only `metadata` and `spec`");
    await review(page, "deployment-form");
    await dialog.getByLabel("Pod template override").fill("spec:\n  priorityClassName: high");
    await confirm(page, "Create");
    await expect(status).toHaveText("Stopped");
    await expect(page.locator(".definitions")).toContainText(/millrace:1.*eu.*512 MiB.*priorityClassName/s);
    await button(page, "Start").click();
    await workUntil(pods, [/pod1.*Running/]);
    await expect(status).toHaveText("Running");
  });

  const job = await createJob(millrace, numbers("Feed"), { labels: ["eu"], failover: "never_twice" });
  await runJob(millrace, job);

  await test.step("scale", async () => {
    for (const [count, rows] of [["2", [/pod1.*Running/, /pod2.*Running/]], ["1", [/pod1.*Running/]]] as const) {
      await button(page, "Scale").click();
      await dialog.getByLabel("Engines").fill(count);
      await confirm(page, "Scale");
      await workUntil(pods, [...rows]);
      await expect(page.getByText(`${count} of ${count} ready`)).toBeVisible();
    }
  });

  await test.step("upgrade to an image that is missing, and then to a good one", async () => {
    await upgradeTo("missing:2");
    await workUntil(pods, [/pod1.*Running/, /ImagePullBackOff.*Cannot start/]);
    await review(page, "deployment-trouble");
    await page.getByRole("main").getByRole("link", { name: "Deployments" }).click();
    await expect(rowsOf(page, "Deployments")).toHaveText([/Orders.*ImagePullBackOff.*Upgrading.*Frankfurt/]);
    await review(page, "deployments");
    await chooseFromMenu(page, "Agent actions", "Remove agent");
    await confirm(page, "Remove");
    await expect(dialog).toContainText("This agent has deployments");
    await confirm(page, "Cancel");
    await page.getByRole("link", { name: "Orders" }).click();
    await upgradeTo("millrace:2");
    await workUntil(status, "Running");
    await expect.poll(async () => (await jobOf(millrace, job)).engines[0]?.name).toMatch(/-3-pod4$/);
  });

  await test.step("stop, against a job that has nowhere to go", async () => {
    await button(page, "Stop").click();
    await confirm(page, "Stop");
    await workUntil(pods, [/Draining/]);
    await expect(page.getByText("Waiting for 1 job to leave.")).toBeVisible();
    await review(page, "deployment-draining");
    await button(page, "Force").click();
    await confirm(page, "Force");
    await workUntil(status, "Stopped");
    expect(await millrace.api("GET", "/engines")).toHaveLength(1);
    expect((await jobOf(millrace, job)).problem?.kind).toBe("waiting");
  });

  await test.step("delete, replace the agent's token, and remove it", async () => {
    await chooseFromMenu(page, "Deployment actions", "Delete deployment");
    await confirm(page, "Delete");
    await expect(page.getByRole("heading", { name: "No deployments yet" })).toBeVisible();
    await chooseFromMenu(page, "Agent actions", "Replace token");
    await confirm(page, "Create token");
    const token = await shownToken();
    await expect(cluster.round()).rejects.toThrow("401");
    cluster.token = token;
    await cluster.round();
    await confirm(page, "Done");
    await chooseFromMenu(page, "Agent actions", "Remove agent");
    await confirm(page, "Remove");
    await expect(agents).toHaveCount(0);
    await expect(cluster.round()).rejects.toThrow("401");
  });
});
