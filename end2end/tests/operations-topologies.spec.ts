// Topologies: taking a proposal, watching it run, editing it, and its versions.

import { expect, refusedWith, test } from "../support";
import { jobOf, openTab, publishNext, rowsOf, untilJob } from "../support/jobs";
import { button, chooseFromMenu, confirm, row } from "../support/pages";
import { addUser, shareWith } from "../support/people";
import { review } from "../support/review";
import { addEstate, canvas, card, inspector, MOVER, version } from "../support/topologies";

test("a proposal becomes a topology, whose jobs are started, watched, traced and stopped", async ({ page, millrace }) => {
  const { mover, collect, clean, archive } = await addEstate(millrace);
  const dialog = page.getByRole("dialog");

  await test.step("take the proposal", async () => {
    await page.goto("/topologies");
    await expect(rowsOf(page, "Proposals")).toHaveText([/Collect, Archive, Clean.*\/raw/]);
    await button(page, "Review").click();
    await expect(dialog.locator(".stage")).toHaveCount(6);
    await button(dialog, "Remove Archive").click();
    await expect(dialog.locator(".stage")).toHaveCount(4);
    await button(dialog, "Archive").click();
    await expect(dialog.locator(".stage")).toHaveCount(6);
    await dialog.getByLabel("Name").fill("Orders");
    await review(page, "topology-new");
    await confirm(page, "Create");
    await expect(version(page)).toHaveText("Draft");
    await button(page, "Publish").click();
    await dialog.getByLabel("Message").fill("First");
    await confirm(page, "Publish");
    await expect(version(page)).toHaveText("Version 1");
  });
  const path = new URL(page.url()).pathname;

  await test.step("start and watch", async () => {
    const cap = { label: "Cap", jobs: [archive], measure: "most_throughput", limit: 1, window_seconds: 5 };
    const sla = await millrace.api<{ id: string }>("POST", `${path}/slas`, cap);
    await button(page, "Start all").click();
    await confirm(page, "Start all");
    await expect(dialog.getByRole("listitem")).toHaveText([/Done/, /Done/, /Collect.*Done/]);
    await review(page, "topology-started");
    await confirm(page, "Done");
    await expect(card(page, "Clean")).toContainText("Running");
    await expect(card(page, "Clean").locator("[data-count=output]")).not.toHaveText("0");
    await expect(canvas(page).locator(".link.flowing")).toHaveCount(5);
    await expect(canvas(page).locator(".link-label").first()).toHaveText(/\d.*\/s/);
    await publishNext(millrace, mover, { ...MOVER, description: "Newer" }, "Second");
    await expect(card(page, "Clean")).toContainText("v2");
    await expect(card(page, "Archive")).toContainText("SLA breach", { timeout: 30_000 });
    await review(page, "topology-live");
    await millrace.api("DELETE", `/slas/${sla.id}`);
    await expect(card(page, "Archive")).not.toContainText("SLA breach");
  });

  await test.step("trace", async () => {
    await card(page, /\/raw$/).click();
    await button(inspector(page), "Downstream").click();
    const reached = inspector(page).getByRole("list", { name: "Reached" }).getByRole("listitem");
    await expect(reached).toHaveCount(4);
    await expect(canvas(page).locator(".stage.faded")).toHaveText([/Collect/]);
    await button(reached, "Clean").click();
    await button(inspector(page), "Upstream").click();
    await expect(reached).toHaveText([/\/raw$/, "Collect"]);
    await expect(canvas(page).locator(".stage.faded")).toHaveCount(3);
    await review(page, "topology-traced");
    await inspector(page).getByRole("link", { name: "Open job" }).click();
    await expect(page).toHaveURL(`/jobs/${clean}`);
    await openTab(page, "Lineage");
    await expect(page.getByRole("list", { name: "Upstream" }).getByRole("listitem")).toHaveText([/\/raw/, /Collect/]);
    await review(page, "job-lineage");
    await page.getByRole("link", { name: "Orders", exact: true }).click();
    await expect(page).toHaveURL(path);
  });

  await test.step("stop", async () => {
    await openTab(page, "Jobs");
    await expect(rowsOf(page, "Jobs")).toHaveText([/Collect.*Running.*\d\/s/, /Running/, /Running/]);
    await review(page, "topology-jobs");
    await button(page, "Stop all").click();
    await confirm(page, "Stop all");
    await confirm(page, "Done");
    await untilJob(millrace, collect, { status: "INACTIVE" });
    await expect(rowsOf(page, "Jobs")).toHaveText([/Inactive/, /Inactive/, /Inactive/]);
    await page.goto("/topologies");
    await expect(rowsOf(page, "Topologies")).toHaveText([/Orders.*v1.*3.*None running/]);
    await expect(rowsOf(page, "Proposals")).toContainText("Orders");
    await review(page, "topologies");
  });
});

test("a draft is edited, mended, published, restored, shared and deleted", async ({ page, millrace, allowErrors, newBrowser }) => {
  allowErrors(refusedWith(404), refusedWith(409));
  const { folder, collect, clean, archive } = await addEstate(millrace);
  const { id } = await millrace.api<{ id: string }>("POST", "/topologies", { name: "Orders", jobs: [collect] });
  const path = `/topologies/${id}`;
  await millrace.api("POST", `${path}/versions`, { message: "First" });
  const dialog = page.getByRole("dialog");
  const [cards, links] = [canvas(page).locator(".stage"), canvas(page).locator(".link")];
  const stored = async (node: string) => {
    const { map } = await millrace.api<{ map: { nodes: { id: string; at: { top: number } }[] } }>("GET", `${path}?version=draft`);
    return map.nodes.find((other) => other.id === node);
  };

  await test.step("add, link, merge, rename and remove", async () => {
    await page.goto(path);
    await button(page, "Edit").click();
    await button(page, "Add jobs").click();
    await button(dialog, "Clean").click();
    await button(dialog, "Archive").click();
    await confirm(page, "Add");
    await expect(links).toHaveCount(5);
    await button(page, "Add system").click();
    await dialog.getByLabel("Name").fill("Dashboard");
    await dialog.getByLabel("Kind").selectOption("Endpoint");
    await confirm(page, "Add");
    await card(page, /\/clean$/).locator(".port.output").dragTo(card(page, "Dashboard"));
    await expect(links).toHaveCount(6);
    await card(page, /\/archive$/).click();
    await button(inspector(page), "Link to").click();
    await dialog.getByLabel("To").selectOption({ label: "Dashboard (Added by hand)" });
    await confirm(page, "Link");
    await expect(links).toHaveCount(7);
    await review(page, "topology-draft");
    await button(inspector(page), "Merge into").click();
    await dialog.getByLabel("Into").selectOption({ label: `${folder("clean")} (Folder)` });
    await confirm(page, "Merge");
    await expect(cards).toHaveCount(6);
    await card(page, /\/clean$/).click();
    await button(inspector(page), "Rename").click();
    await dialog.getByLabel("Name").fill("Lake");
    await confirm(page, "Rename");
    await button(canvas(page), "Link from Lake to Dashboard").locator(".link-icon").click();
    await page.keyboard.press("Delete");
    await expect(links).toHaveCount(5);
    await card(page, "Dashboard").click();
    await button(inspector(page), "Remove").click();
    await expect(cards).toHaveCount(5);
  });

  await test.step("move and arrange", async () => {
    await card(page, "Collect").dragTo(canvas(page), { targetPosition: { x: 120, y: 340 } });
    await expect.poll(async () => (await stored(collect))?.at.top).toBeGreaterThan(50);
    await button(page, "Arrange").click();
    await expect.poll(async () => (await stored(collect))?.at.top).toBe(0);
  });

  await test.step("another editor's change is seen before it is published", async () => {
    await button(page, "Publish").click();
    await dialog.getByLabel("Message").fill("With the lake");
    await millrace.api("POST", `${path}/draft`, { edit: { type: "add_system", name: "Shop" } });
    await expect(cards).toHaveCount(6);
    await confirm(page, "Publish");
    await expect(dialog.getByRole("alert")).toContainText("has changed this topology meanwhile");
    await confirm(page, "Publish");
    await expect(version(page)).toHaveText("Version 2");
  });

  await test.step("mend and discard", async () => {
    await millrace.api("PUT", `/jobs/${clean}`, { name: "Clean", parameters: { FROM: folder("raw"), TO: folder("tidy") } });
    await millrace.api("DELETE", `/jobs/${archive}`);
    const mismatches = page.getByRole("list", { name: "Mismatches" }).getByRole("listitem");
    await expect(mismatches).toHaveText([/was deleted/, /no longer writes “Lake”/, /writes .*\/tidy/]);
    await expect(card(page, "A job")).toContainText("Deleted");
    await review(page, "topology-mismatch");
    await button(page, "Update the draft").click();
    await expect(card(page, /\/tidy$/)).toBeVisible();
    await expect(mismatches).toHaveCount(0);
    await button(page, "Discard draft").click();
    await confirm(page, "Discard");
    await expect(card(page, "Lake")).toBeVisible();
  });

  await test.step("restore", async () => {
    await openTab(page, "History");
    await expect(rowsOf(page, "Versions")).toHaveText([/With the lake/, /First/]);
    await review(page, "topology-history");
    await row(page, "First").getByRole("link").click();
    await expect(cards).toHaveCount(2);
    await button(page, "Restore").click();
    await confirm(page, "Restore");
    await expect(version(page)).toHaveText("Draft");
    expect(await stored(clean)).toBeUndefined();
  });

  await test.step("share, rename and delete", async () => {
    const ann = await addUser(await newBrowser(), millrace, "Ann", ["topology_user"]);
    await chooseFromMenu(page, "Topology actions", "Share");
    await shareWith(page, "Ann");
    await ann.goto(`${path}?version=1`);
    await expect(canvas(ann).locator(".stage")).toHaveText([/A job.*Not shared/, /A system.*Not shared/]);
    await expect(button(ann, "Restore")).toHaveCount(0);
    await chooseFromMenu(page, "Topology actions", "Rename topology");
    await dialog.getByLabel("Name").fill("Sales");
    await confirm(page, "Save");
    await expect(ann.getByRole("heading", { name: "Sales" })).toBeVisible();
    await chooseFromMenu(page, "Topology actions", "Delete topology");
    await confirm(page, "Delete");
    await expect(page.getByRole("heading", { name: "No topologies yet" })).toBeVisible();
    expect((await jobOf(millrace, collect)).name).toBe("Collect");
  });
});
