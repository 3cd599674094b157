// No edit replaces a colleague's unseen, and any edit can be taken back.

import assert from "node:assert/strict";
import { test } from "node:test";

import {
  article,
  button,
  confirm,
  link,
  region,
  shows,
  startExplorer,
  submit,
} from "./explorer.js";

const CONFLICT = "Someone changed this while you were editing";
const ANYWAY = "Save my changes anyway";

test("versions and history", { timeout: 600_000 }, async (t) => {
  const { ask, idOf, runRule, visit } = await startExplorer(t);
  const id = await idOf("ods.products");
  const describe = (text) =>
    ask(
      "mutation ($id: ID!, $text: String) { setDescription(assetId: $id, description: $text) { id } }",
      { id, text },
    );
  const description = async () =>
    (await ask('{ table(name: "ods.products") { description } }')).table.description;

  await visit(
    "a stale description is shown beside the colleague's, even from a draft",
    async (page) => {
      await page.goto(`/asset/${id}`);
      await button(page, "Edit description").click();
      await page.getByRole("textbox", { name: "Description" }).fill("Mine");
      await link(page, "Quality").click();
      await describe("Theirs");
      await link(page, /^History$/).click();
      await shows(region(page, "History"), "Theirs");
      await link(page, "Overview").click();

      await button(page, "Save").click();
      await shows(region(page, "It now says"), "Theirs");
      assert.equal(await description(), "Theirs");
      await button(page, ANYWAY).click();
      await button(page, "Save").waitFor({ state: "detached" });
      assert.equal(await description(), "Mine");
    },
  );

  await visit(
    "a stale term shows the conflict, and then keeps the colleague's fields",
    async (page) => {
      const { term } = await ask('mutation { term: createTerm(input: { name: "Churn" }) { id } }');
      await page.goto(`/glossary/${term.id}`);
      await button(page, "Edit").click();
      await page.getByRole("textbox", { name: "Definition" }).fill("Customers who left");
      await ask(
        'mutation ($id: ID!) { updateTerm(id: $id, input: { status: APPROVED, synonyms: ["attrition"] }) { id } }',
        term,
      );
      await button(page, "Save").click();
      await shows(region(page, "Latest edits"), "attrition");
      await submit(page, {}, ANYWAY);
      assert.deepEqual((await ask('{ term(name: "Churn") { definition status synonyms } }')).term, {
        definition: "Customers who left",
        status: "APPROVED",
        synonyms: ["attrition"],
      });
    },
  );

  await visit(
    "a stale rule shows the conflict, and a deleted one can be restored",
    async (page) => {
      const rule = await runRule("ods.products", { name: "Rows", check: { volume: { min: "1" } } });
      await page.goto(`/asset/${id}/quality`);
      await button(page, "Edit Rows").click();
      await page.getByLabel("At least").fill("2");
      await ask(
        "mutation ($rule: ID!) { updateQualityRule(id: $rule, input: { severity: CRITICAL }) { id } }",
        { rule },
      );
      await button(page, "Save").click();
      await shows(page, CONFLICT);
      await submit(page, {}, ANYWAY);

      await button(page, "Delete Rows").click();
      await confirm(page, "Delete");
      await page.goto("/manage/history?kind=RULE");
      await button(article(page, "Rows").first(), "Restore").click();
      await confirm(page, "Restore");
      const [restored] = (
        await ask('{ table(name: "ods.products") { rules { id severity check } } }')
      ).table.rules;
      assert.deepEqual(
        [restored.id, restored.severity, restored.check.volume.min],
        [rule, "CRITICAL", "2"],
      );
    },
  );

  await visit(
    "an earlier description is restored, but not over one that came unseen",
    async (page) => {
      await describe("Good");
      await describe("Spoilt");
      await page.goto(`/asset/${id}/edits`);
      const spoiling = article(page, "ods.products").filter({
        has: page.locator("del", { hasText: "Good" }),
      });
      await button(spoiling, "Restore").click();
      await describe("Unseen");
      await button(page.getByRole("alertdialog"), "Restore").click();
      await page.getByRole("alertdialog").getByRole("alert").waitFor();
      assert.equal(await description(), "Unseen");
      await confirm(page, "Restore");
      assert.equal(await description(), "Good");
    },
  );

  await visit("a pushed description says so", async (page) => {
    const { table } = await ask(
      'mutation { table: putTable(input: { name: "h.pushed", description: "By a program" }) { id } }',
    );
    await page.goto(`/asset/${table.id}`);
    await shows(page, "Pushed through the API");
  });
});
