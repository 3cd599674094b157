import assert from "node:assert/strict";
import { test } from "node:test";

import { button, confirm, link, region, shows, startExplorer } from "./explorer.js";

test("masks", { timeout: 300_000 }, async (t) => {
  const { ask, idOf, record, visit } = await startExplorer(t);
  const masksOf = async (name) =>
    (await ask("query ($name: String!) { column(name: $name) { masks { reason } } }", { name }))
      .column.masks;
  const copy = (table) =>
    record(table, `INSERT INTO k.${table} (contact, phone) SELECT email, phone FROM ods.customers`);

  await visit(
    "one that outlived its edge says where it came from, and can be lifted",
    async (page) => {
      await copy("leads");
      await record(
        "leads",
        "INSERT INTO k.leads (contact, phone) SELECT region, region FROM ods.customers",
      );
      await page.goto(`/asset/${await idOf("k.leads.contact")}`);
      const masks = region(page, "Masks");
      await shows(masks, "copied or computed from a masked column");
      await link(masks, "ods.customers.email").waitFor();
      await button(masks, "Lift this mask").click();
      await confirm(page, "Lift");
      assert.deepEqual(await masksOf("k.leads.contact"), []);
      assert.deepEqual(await masksOf("k.leads.phone"), [{ reason: "LINEAGE" }]);

      await button(page, "Close").click();
      await page.getByRole("img", { name: "Masked" }).waitFor();
      await button(page, "Lift masks").click();
      await confirm(page, "Lift");
      assert.deepEqual(await masksOf("k.leads.phone"), []);
    },
  );

  await visit("that of a column's own tag is not offered for lifting", async (page) => {
    await page.goto(`/asset/${await idOf("ods.customers.email")}`);
    await shows(region(page, "Masks"), "This column or its table has the tag.");
    assert.equal(await button(page, "Lift this mask").count(), 0);
  });

  await visit("an inherited tag can be stopped, and let through again", async (page) => {
    await copy("hashed");
    await page.goto(`/asset/${await idOf("k.hashed.contact")}`);
    await button(page, "Stop it here").click();
    await confirm(page, "Stop it here");
    await shows(page, "PII is stopped at this column.");
    await button(page, "Let it through").click();
    await confirm(page, "Let it through");
    await shows(page, "PII is inherited from ods.customers.email.");
  });
});
