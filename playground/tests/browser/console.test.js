// What a role may do needs no terminal.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { test } from "node:test";

import {
  article,
  button,
  confirm,
  downloadBy,
  link,
  region,
  shows,
  startExplorer,
  submit,
} from "./explorer.js";

const file = (name, content) => ({ name, mimeType: "text/plain", buffer: Buffer.from(content) });

function manifestOf(models) {
  const node = (name) => [
    `model.shop.${name}`,
    {
      resource_type: "model",
      unique_id: `model.shop.${name}`,
      package_name: "shop",
      name,
      alias: name,
      database: "wh",
      schema: "marts",
      compiled_code: "select 1 as id",
      config: { materialized: "table" },
    },
  ];
  const metadata = {
    dbt_schema_version: "https://schemas.getdbt.com/dbt/manifest/v12.json",
    project_name: "shop",
    generated_at: new Date().toJSON(),
    adapter_type: "postgres",
  };
  return file(
    "manifest.json",
    JSON.stringify({ metadata, nodes: Object.fromEntries(models.map(node)), sources: {} }),
  );
}

test("the console", { timeout: 600_000 }, async (t) => {
  const { ask, idOf, record, runRule, rerun, changeSource, visit } = await startExplorer(t);

  await visit("shows, edits and deletes a rule, with errors in the form's words", async (page) => {
    const check = { range: { min: "0.10", max: "30", maxFailingRatio: "0.25" } };
    await runRule("ods.products", { name: "Ids", column: "id", check });
    await page.goto(`/asset/${await idOf("ods.products")}/quality`);
    await article(page, "Ids").getByText("Settings").click();
    await shows(article(page, "Ids"), /Share that may fail, from 0 to 1\s*0.25/);

    await button(page, "Edit Ids").click();
    await page.getByLabel("Share that may fail").fill("7");
    await button(page, "Save").click();
    await shows(page.getByRole("alert"), /^Share that may fail, from 0 to 1: a ratio/);
    await submit(page, { "Share that may fail, from 0 to 1": "0.25", "At most": "40" });
    const [{ check: saved }] = (await ask('{ table(name: "ods.products") { rules { check } } }'))
      .table.rules;
    assert.deepEqual(
      [saved.range.min, saved.range.max, saved.range.maxFailingRatio].map(Number),
      [0.1, 40, 0.25],
    );

    await button(page, "Delete Ids").click();
    await confirm(page, "Delete");
    await shows(page, "No rules yet");
  });

  await visit("accepts a table's new columns", async (page) => {
    const id = await runRule("ods.products", { name: "Shape", check: { schemaChange: {} } });
    await changeSource("ods", "ALTER TABLE products ADD COLUMN weight INTEGER");
    await rerun(id);
    await page.goto(`/asset/${await idOf("ods.products")}/quality`);
    await button(page, "Accept these columns").click();
    await confirm(page, "Accept");
    await shows(article(page, "Shape"), "Passed");
  });

  await visit("accepts a rename that a crawl could not be sure of", async (page) => {
    await ask(
      'mutation ($id: ID!) { setDescription(assetId: $id, description: "In grams") { id } }',
      { id: await idOf("ods.products.weight") },
    );
    await changeSource("ods", "ALTER TABLE products RENAME COLUMN weight TO mass");
    await page.goto("/sources");
    await shows(article(page, "weight"), "Same position");
    await button(article(page, "weight"), "Merge").click();
    await article(page, "weight").waitFor({ state: "detached" });
    const { column } = await ask('{ column(name: "ods.products.mass") { description } }');
    assert.equal(column.description, "In grams");
  });

  await visit("accepts a volume's new level", async (page) => {
    const id = await runRule("ods.products", {
      name: "Steady",
      check: { volumeChange: { bounds: { min: "-5" } } },
    });
    await changeSource("ods", "DELETE FROM products WHERE id > 10");
    await rerun(id);
    await page.goto(`/asset/${await idOf("ods.products")}/quality`);
    await button(page, "Accept this level").click();
    await shows(page, "Later runs compare with 10 instead of 30.");
    await confirm(page, "Accept");
    await shows(article(page, "Steady"), "Passed");
  });

  await visit("confirms a mass deletion, and deletes a source", async (page) => {
    const { source } = await ask('{ source(name: "ods") { url } }');
    await ask(
      'mutation ($url: String!) { createSource(input: { name: "spare", url: $url }) { id } crawlSource(name: "spare", wait: true) { id } }',
      source,
    );
    await page.goto("/sources");
    await button(page, "Edit spare").click();
    await submit(page, { "Only these tables": "*.orders" });
    const row = article(page, "spare");
    await button(row, "Crawl").click();
    await button(row, "Confirm the deletion").click();
    await confirm(page, "Crawl and delete");
    await shows(row, /2 (deleted|removed)/);
    await button(page, "Delete spare").click();
    await confirm(page, "Delete");
    await row.waitFor({ state: "detached" });
  });

  await visit("merges one table into another, and deletes that", async (page) => {
    await record(
      "typo",
      "INSERT INTO m.report (n) SELECT n FROM m.old_name; INSERT INTO m.other (n) SELECT n FROM m.new_name",
    );
    await ask('{ search(query: "", fresh: true) { totalCount } }');
    const into = await idOf("m.new_name");
    await page.goto(`/asset/${await idOf("m.old_name")}`);
    await button(page, "Merge").click();
    await page.getByLabel("Merge it into").fill("new_name");
    await page.getByRole("option", { name: "m.new_name" }).click();
    await submit(page, {}, "Merge");
    await page.waitForURL(`/asset/${into}`);
    assert.equal(await idOf("m.old_name"), into);

    await button(page, "Delete").click();
    await confirm(page, "Delete");
    await shows(page.locator(".asset-header"), "Deleted");
    await link(page, "Audit trail").click();
    await shows(region(page, "Audit trail").getByRole("article"), "Merge assets");
  });

  await visit("keeps classifications, tags and owners", async (page) => {
    await page.goto("/manage/classifications");
    await button(page, "New classification").click();
    await page.getByLabel("One tag to an asset").check();
    await submit(page, { Name: "Tier" });
    await link(page, "Tags").click();
    await button(page, "New tag").click();
    await page.getByLabel("Classification").selectOption({ label: "Tier" });
    await submit(page, { Name: "platinum" });
    await button(page, "Edit platinum").click();
    await page.getByLabel("Mask", { exact: true }).selectOption("WHOLE");
    await submit(page, { Colour: "gold" });
    assert.deepEqual(
      (await ask('{ tag(name: "platinum") { color mask classification { name isExclusive } } }'))
        .tag,
      {
        color: "gold",
        mask: "WHOLE",
        classification: { name: "Tier", isExclusive: true },
      },
    );
    await button(page, "Delete platinum").click();
    await confirm(page, "Delete");
    await article(page, "platinum").waitFor({ state: "detached" });

    await link(page, "Owners").click();
    await button(page, "New owner").click();
    await submit(page, {
      "Login or handle": "fin",
      "Name to show": "Finance",
      "E-mail": "fin@example.com",
    });
    await shows(article(page, "fin"), "fin@example.com");
  });

  await visit("labels many assets at once", async (page) => {
    const tagged = async () =>
      (await ask('{ tag(name: "audited") { assets { totalCount } } }')).tag.assets.totalCount;
    await page.goto("/search?kind=TABLE&source=ods");
    await button(page, "Edit many").click();
    await page.getByLabel("0 of 3 selected").check();
    await button(page, "Add a tag").click();
    await page.getByRole("searchbox", { name: "Add a tag" }).fill("audited");
    await page.getByRole("menuitem", { name: "Create “audited”" }).click();
    await shows(page, "Done for 3 of 3 assets.");
    assert.equal(await tagged(), 3);

    await page.getByRole("checkbox", { name: /ods.orders/ }).uncheck();
    await button(page, "Remove a tag").click();
    await page.getByRole("menuitem", { name: "audited" }).click();
    await shows(page, "Done for 2 of 2 assets.");
    assert.equal(await tagged(), 1);
  });

  await visit("exports a spreadsheet, and imports one after a preview", async (page) => {
    const description = async () =>
      (await ask('{ table(name: "ods.products") { description } }')).table.description;
    await page.goto("/manage/imports");
    assert.match(
      (await downloadBy(page, "Tables and columns")).content.toString(),
      /ods\.products/,
    );

    const card = region(page, "Import a spreadsheet");
    async function preview(csv) {
      await card.getByLabel("A CSV or .xlsx file").setInputFiles(file("sheet.csv", csv));
      await button(card, "Preview the changes").click();
    }
    await preview("table,description\nods.nothing,Lost\n");
    await shows(card, "Row 2");
    await preview("table,description\nods.products,在售商品\n");
    await card.getByRole("cell", { name: "在售商品" }).waitFor();
    assert.notEqual(await description(), "在售商品");
    await button(card, "Import").click();
    await shows(card, "Imported. Rows that changed: 1 of 1.");
    assert.equal(await description(), "在售商品");
  });

  await visit("imports a dbt project, and confirms that most of it is gone", async (page) => {
    await page.goto("/manage/imports");
    const card = region(page, "Import a dbt project");
    await card.getByLabel("manifest.json").setInputFiles(manifestOf(["a", "b", "c"]));
    await button(card, "Import").click();
    await shows(card, "Succeeded");
    await card.getByLabel("manifest.json").setInputFiles(manifestOf(["a"]));
    await button(card, "Import").click();
    await button(card, "Confirm the deletion").click();
    await confirm(page, "Import and delete");
    await shows(card, "Succeeded");
    assert.deepEqual(
      (await ask('{ tables(filter: { database: "marts" }) { nodes { name } } }')).tables.nodes,
      [{ name: "a" }],
    );
  });

  await visit("adds a channel, tests it, and makes no second of its name", async (page) => {
    const receiver = createServer((_, response) => response.end()).listen(0, "127.0.0.1");
    t.after(() => receiver.close());
    await once(receiver, "listening");
    const fields = { Name: "on-call", URL: `http://127.0.0.1:${receiver.address().port}/hook` };
    await page.goto("/manage/channels");
    await button(page, "New channel").click();
    await page.getByLabel("Critical").check();
    await submit(page, fields);
    await shows(article(page, "on-call"), "Critical");
    await button(page, "Send a test").click();
    await shows(article(page, "on-call"), "Delivered");

    await button(page, "New channel").click();
    for (const [label, value] of Object.entries(fields))
      await page.getByLabel(label, { exact: true }).fill(value);
    await button(page, "Save").click();
    await shows(page, "There is a channel of this name already.");
  });
});
