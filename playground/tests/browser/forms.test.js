import assert from "node:assert/strict";
import { test } from "node:test";

import { button, link, region, shows, startExplorer } from "./explorer.js";

/** For each check: its column, and what goes in its fields. */
const RULES = {
  notNull: ["id"],
  unique: ["id"],
  uniqueTogether: [null, { "Columns, one to a line": "name\ncategory" }],
  range: ["id", { "At least": "1", "At most": "30" }],
  regex: ["name", { "Regular expression": "^Product " }],
  enum: ["category", { "Values, one to a line": "Books\nGarden\nKitchen\n" }],
  foreignKey: ["id", { "Other table": "ods.orders", "Its columns": "product_id" }],
  volume: [null, { "At least": "30" }],
  volumeChange: [null, { "At most": "0.5" }],
  distinctCount: ["category", { "At most": "3" }],
  nullCount: ["name", { "At most": "0" }],
  singleValue: ["id", { "At least": "465" }],
  compare: ["id", { "Other table": "ods.customers", "Greatest difference": "20000" }],
  schemaChange: [null],
  customSql: [null, { "The query": "SELECT id FROM products WHERE id < 0" }],
};

async function createRule(page, check, [column, fields = {}]) {
  await button(page, "New rule").click();
  const form = page.getByRole("dialog");
  await form.getByLabel("Name", { exact: true }).fill(check);
  await form.getByLabel("Check", { exact: true }).selectOption(check);
  if (column) await form.getByLabel("Column", { exact: true }).selectOption(column);
  for (const [label, value] of Object.entries(fields)) {
    await form.getByLabel(label).fill(value);
    if (label === "Other table")
      await page.getByRole("option", { name: new RegExp(`^${value} ods$`) }).click();
  }
  await form.getByLabel("Schedule").fill("");
  await button(form, "Create rule").click();
  await form.waitFor({ state: "detached" });
}

test("forms", { timeout: 300_000 }, async (t) => {
  const { ask, idOf, visit } = await startExplorer(t);

  await visit("create a rule of each kind, which then passes", async (page) => {
    await page.goto(`/asset/${await idOf("ods.products")}/quality`);
    for (const [check, settings] of Object.entries(RULES)) await createRule(page, check, settings);
    await button(page, "Run checks").click();
    await shows(page, "15 of 15 rules pass");
    await page.getByLabel("History of volume", { exact: true }).waitFor();

    await page.goto(`/asset/${await idOf("ods.orders")}/quality`);
    await createRule(page, "freshness", ["ordered_at", { "Longest delay, in hours": "1.5" }]);
    const { table } = await ask('{ table(name: "ods.orders") { rules { name check } } }');
    assert.equal(
      table.rules.find(({ name }) => name === "freshness").check.freshness.maxDelaySeconds,
      5400,
    );
  });

  await visit("add and crawl a source, after a URL that is refused", async (page) => {
    const { source } = await ask('{ source(name: "ods") { url } }');
    await page.goto("/sources");
    await button(page, "Add a source").click();
    const form = page.getByRole("dialog");
    await form.getByLabel("Name").fill("shop");
    await form.getByLabel("URL").fill("not a URL");
    await button(form, "Add and crawl").click();
    await shows(form.getByRole("alert"), /URL/i);

    await form.getByLabel("URL").fill(source.url);
    await form.getByLabel("But not these").fill("*.products");
    await button(form, "Test connection").click();
    await shows(form, /Connected to SQLite/);
    await button(form, "Add and crawl").click();
    await shows(page.getByRole("article", { name: "shop" }), /^Crawled/);
    assert.deepEqual(await ask('{ tables(filter: { source: "shop" }) { totalCount } }'), {
      tables: { totalCount: 2 },
    });

    await button(page.getByRole("article", { name: "Search index" }), "Rebuild").click();
    await shows(region(page, "Recent tasks"), "Sync search");
  });

  await visit("add a term, and change it", async (page) => {
    await page.goto("/glossary");
    await button(page, "New term").click();
    await page.getByLabel("Name").fill("Churn");
    await page.getByLabel("Synonyms").fill("attrition\n流失");
    await button(page, "Save").click();
    await shows(page, "attrition, 流失");
    await page.getByRole("dialog").waitFor({ state: "detached" });
    await button(page, "Edit").click();
    await page.getByLabel("Definition").fill("Customers who left");
    await button(page, "Save").click();
    await link(region(page, "Terms"), "Customers who left").waitFor();
  });
});
