// A warehouse with one table that 600 others read.

import assert from "node:assert/strict";
import { test } from "node:test";

import { button, downloadBy, draws, link, region, shows, startExplorer } from "./explorer.js";

const LONG = "customer_orders_with_returns_by_sales_region_daily";

test("a large graph", { timeout: 600_000 }, async (t) => {
  const { idOf, record, visit } = await startExplorer(t, []);
  const copies = Array.from(
    { length: 600 },
    (_, n) => `INSERT INTO mart${n % 3}.t${n} (id) SELECT id FROM core.hub;`,
  );
  await record("fan", copies.join("\n"));
  await record(
    "deep",
    `INSERT INTO mart0.t0 (rare) SELECT rare FROM core.hub; INSERT INTO far.${LONG} (${LONG}_id) SELECT rare FROM mart0.t0`,
  );
  const hub = `/asset/${await idOf("core.hub")}/lineage`;

  await visit("finds a box, and makes its links stand out", async (page) => {
    await page.goto(hub);
    await region(page, "hub").waitFor();
    await button(page, "Find in the graph").click();
    await page.getByRole("searchbox", { name: "Find in the graph" }).fill("mart1.t100");
    await page.getByRole("menuitem", { name: "t100" }).click();
    await page.locator('.box.found[aria-label="t100"]').hover();
    assert.equal(await page.locator('.react-flow__edge path[stroke-width="2.5"]').count(), 1);
  });

  await visit("shows a lit path by itself, with whole names", async (page) => {
    await page.goto(`${hub}?column=${await idOf("core.hub.rare")}`);
    await draws(page, ["hub", "t0", LONG]);
    const cut = await page
      .locator(".box strong, .box-row span")
      .evaluateAll((names) =>
        names.filter((name) => name.scrollWidth > name.clientWidth).map((name) => name.textContent),
      );
    assert.deepEqual(cut, []);
    await page.getByLabel("Only this path").click();
    await shows(page, "Only the nearest 500 assets are drawn.");
  });

  await visit("groups by database, and unfolds one", async (page) => {
    await page.goto(`${hub}?grouped=1`);
    await draws(page, ["hub", "mart0", "mart1", "mart2"]);
    await region(page, "mart1").getByRole("button").click();
    await page
      .getByRole("region", { name: /^t\d+$/ })
      .first()
      .waitFor();
  });

  await visit("lists every dependant in a table, to filter and export", async (page) => {
    await record("odd", 'INSERT INTO "=1+1" (id) SELECT id FROM core.hub');
    await page.goto(hub);
    await button(page, "See more as a table").click();
    await page.getByRole("heading", { name: "Assets 602" }).waitFor();
    const lines = async () =>
      (await downloadBy(page, "Export CSV")).content.toString().split("\r\n");
    const all = await lines();
    assert.equal(all.length, 603);
    assert.ok(
      all.some((line) => line.startsWith(`"'=1+1"`)),
      "a name is not a formula",
    );

    await page.getByLabel("Filter the rows").fill("t599");
    await link(page, "mart2.t599").waitFor();
    assert.deepEqual((await lines()).slice(1), ["mart2.t599,Table,,Downstream,1,Inferred,"]);
  });

  await visit("dates a picture of the past", async (page) => {
    await page.goto(`${hub}?asOf=2020-01-02T12:00:00Z`);
    await draws(page, ["hub"]);
    const { name, content } = await downloadBy(page, "Export a picture");
    assert.equal(name, "core.hub@2020-01-02.png");
    assert.ok(content.readUInt32BE(16) > 2 * 400, "it is as wide as its caption");
  });
});
