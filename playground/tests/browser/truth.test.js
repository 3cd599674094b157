// What is on screen is so, and stays so without a reload.

import assert from "node:assert/strict";
import { test } from "node:test";

import {
  article,
  button,
  draws,
  intercept,
  link,
  region,
  shows,
  startExplorer,
} from "./explorer.js";

/** For each input in a diagram, the label that lies on the level end of its link. */
const labelsByInput = (page) =>
  page.evaluate(() => {
    const all = (selector) => [...globalThis.document.querySelectorAll(selector)];
    const at = (selector, y) =>
      all(selector).filter((element) => {
        const { top, bottom } = element.getBoundingClientRect();
        return top < y && y < bottom;
      });
    const pairs = all(".react-flow__edge path").map((path) => {
      const pointAt = (length) =>
        path.getPointAtLength(length).matrixTransform(path.getScreenCTM());
      const [start, end] = [pointAt(0), pointAt(path.getTotalLength() - 20)];
      const row = at(".box-row", start.y).find(
        (each) => Math.abs(each.getBoundingClientRect().right - start.x) < 5,
      );
      return [row?.title, at(".expression", end.y).map((label) => label.title)];
    });
    return Object.fromEntries(pairs.filter(([input]) => input));
  });

test("what the explorer shows", { timeout: 600_000 }, async (t) => {
  const { ask, idOf, record, runRule, rerun, visit } = await startExplorer(t);
  const failing = (name, severity) =>
    runRule("dws.daily_sales", { name, severity, column: "region", check: { notNull: {} } });

  await visit("each branch of a UNION has its own expression", async (page) => {
    const union =
      "SELECT gross - tax AS amount FROM u.sales UNION ALL SELECT -1 * abs(refund) FROM u.refunds UNION ALL SELECT fee FROM u.fees";
    const labels = {
      gross: ["gross - tax"],
      tax: ["gross - tax"],
      refund: ["-1 * abs(refund)"],
      fee: [],
    };
    await record("ledger", `INSERT INTO u.ledger (amount) ${union}`);
    await page.goto(`/asset/${await idOf("u.ledger.amount")}/lineage`);
    await shows(page, "gross - tax");
    await draws(page, ["sales", "refunds", "fees", "ledger"]);
    assert.deepEqual(await labelsByInput(page), labels);

    await page.goto(`/workbench#${new URLSearchParams({ sql: union })}`);
    await shows(region(page, "fees"), "Inferred");
    await draws(page, ["sales", "refunds", "fees", "Result"]);
    assert.deepEqual(await labelsByInput(page), labels);
  });

  await visit("the workbench marks a mistyped table, and numbers its lines", async (page) => {
    await page.goto("/workbench");
    await page
      .getByRole("textbox", { name: "SQL" })
      .fill("SELECT o.id, c.name\nFROM ods.ordres o,\nods.customers c");
    await shows(region(page, "ordres"), "Not in the catalog");
    assert.equal(await region(page, "customers").locator("small").first().textContent(), "ods");
    assert.equal(await page.locator(".sql-editor pre").textContent(), "1\n2\n3");
  });

  await visit("a “+N more” that failed is offered again", async (page) => {
    await page.goto(`/asset/${await idOf("dws.daily_sales")}/lineage?depth=1&direction=upstream`);
    await draws(page, ["user_orders", "daily_sales"]);
    await intercept(page, "Lineage", (route) =>
      route.fulfill({ json: { errors: [{ message: "Too much", extensions: {} }] } }),
    );
    await button(page, "+3 more").click();
    await shows(page.getByRole("alert"), "Too much");
    await page.unrouteAll();
    await button(page, "+3 more").click();
    await draws(page, ["orders", "customers", "products", "user_orders", "daily_sales"]);
  });

  await visit("“As of” follows the address", async (page) => {
    await page.goto(`/asset/${await idOf("dws.daily_sales")}/lineage?depth=1&asOf=2020-01-01`);
    await draws(page, ["daily_sales"]);
    await link(page.getByRole("navigation", { name: "Views" }), "Lineage").click();
    await region(page, "user_orders").waitFor();
    assert.equal(await page.getByLabel("As of").inputValue(), "");
  });

  await visit("a dropped column and a draft term say what they are", async (page) => {
    const put = (...names) =>
      ask("mutation ($input: PutTableInput!) { putTable(input: $input) { id } }", {
        input: { name: "u.people", columns: names.map((name) => ({ name })) },
      });
    await put("id", "fax", "city");
    const fax = await idOf("u.people.fax");
    await put("id", "city");
    for (const path of [`/asset/${fax}/lineage`, `/asset/${fax}`]) {
      await page.goto(path);
      await shows(page, "This column has been dropped.");
    }

    await page.keyboard.press("Escape");
    await button(page, "Add a term").click();
    await page.getByRole("searchbox", { name: "Add a term" }).fill("Headcount");
    await page.getByRole("menuitem", { name: "Create “Headcount”" }).click();
    await link(region(page, "Terms"), "Headcount Draft").waitFor();
    await page.goto("/search?q=Headcount&kind=TERM");
    await shows(link(page, "Headcount"), "Draft");
  });

  await visit("a critical alert stays in view under lesser ones", async (page) => {
    await page.goto("/alerts");
    await shows(page, /^Live$/);
    await failing("Gravest", "CRITICAL");
    for (const n of [1, 2, 3]) await failing(`Minor ${n}`, "INFO");
    const toasts = page.getByRole("log");
    await link(toasts, "+1 more").waitFor();
    assert.deepEqual(await toasts.locator("strong").allTextContents(), [
      "Gravest",
      "Minor 3",
      "Minor 2",
    ]);
  });

  await visit("the alert on show follows mutes, and stays when it resolves", async (page) => {
    const id = await failing("Watched");
    await page.goto("/alerts");
    const detail = page.getByRole("article");
    await shows(detail, "Watched");
    const [alert] = (await ask("{ alerts(first: 1) { nodes { id } } }")).alerts.nodes;
    await ask(
      'mutation ($id: ID!) { muteAlert(id: $id, until: "2999-01-01T00:00:00Z") { id } }',
      alert,
    );
    await shows(detail, "Muted until");

    await ask(
      "mutation ($id: ID!) { updateQualityRule(id: $id, input: { check: { notNull: { maxFailingRows: 9999 } } }) { id } }",
      { id },
    );
    await rerun(id);
    await link(region(page, "Alerts"), "Watched").waitFor({ state: "detached" });
    await shows(detail, "Resolved");
    await shows(detail, "Watched");
  });

  await visit(
    "a rule that could not run does not look failed, and shows at its source",
    async (page) => {
      await page.goto(`/asset/${await idOf("ods.products")}/quality`);
      await shows(page, "No rules yet");
      await runRule("ods.products", {
        name: "Overflows",
        check: {
          customSql: {
            mode: "FAILING_ROWS",
            sql: "SELECT id FROM products WHERE abs(id - id - 9223372036854775807 - 1) > 0",
          },
        },
      });
      await shows(page.locator('.report > [data-tone="warn"]'), "1 rule could not run");
      assert.equal(await page.locator('.report > [data-tone="bad"]').count(), 0);
      await link(page, /^Alerts/).click();
      await shows(link(region(page, "Alerts"), "Overflows"), "Could not run");
      await link(page, /^Sources$/).click();
      await shows(article(page, "ods"), "1 rule could not run");
      assert.equal(await article(page, "ods").locator('[data-tone="good"]').count(), 0);
    },
  );
});
