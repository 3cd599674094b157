// The three things that people come to the explorer for.

import assert from "node:assert/strict";
import { test } from "node:test";

import { button, draws, link, region, shows, startExplorer } from "./explorer.js";

test("journeys on the demo", { timeout: 300_000 }, async (t) => {
  const { ask, runRule, visit } = await startExplorer(t);

  /** Saves and runs a rule that the demo's planted fault breaks. */
  const raiseAlert = (name) =>
    runRule("dws.daily_sales", { name, column: "region", check: { notNull: {} } });

  await visit("find a table and edit it", async (page) => {
    await page.goto("/");
    await link(region(page, "Tables"), "ods.orders").waitFor();
    await page.keyboard.press("/");
    await page.keyboard.type("custmer");
    await page.getByRole("option", { name: "dws.customer_value" }).first().waitFor();
    await page.keyboard.press("Enter");
    await page.getByRole("checkbox", { name: /^dws/ }).first().click();
    await button(page, "Remove dws").waitFor();
    await page.locator("mark", { hasText: "customer" }).first().waitFor();
    await link(page, /^Table dws.customer_value/).click();

    await button(page, "Edit description").click();
    await page.getByRole("textbox", { name: "Description" }).fill("Spending so far. 累计消费");
    await button(page, "Save").click();
    await button(page, "Save").waitFor({ state: "detached" });
    await shows(page, "Spending so far. 累计消费");

    await button(page, "Add a tag").click();
    await page.getByRole("searchbox", { name: "Add a tag" }).fill("finance");
    await page.getByRole("menuitem", { name: "Create “finance”" }).click();
    await link(region(page, "Tags"), "finance").waitFor();
    await button(page, "Remove Analytics").click();
    await link(region(page, "Owners"), /^Analytics$/).waitFor({ state: "detached" });

    await button(page, "lifetime_value").click();
    await button(page.getByRole("dialog", { name: "lifetime_value" }), "Add a term").click();
    await page.getByRole("menuitem", { name: "Revenue" }).click();
    await button(page, "Remove Revenue").waitFor();

    assert.deepEqual(
      await ask(`{
        table(name: "dws.customer_value") { description tags { name } owners { name } }
        column(name: "customer_value.lifetime_value") { terms { name } }
      }`),
      {
        table: {
          description: "Spending so far. 累计消费",
          tags: [{ name: "finance" }],
          owners: [],
        },
        column: { terms: [{ name: "Revenue" }] },
      },
    );
  });

  await visit("trace a dashboard's column to its source", async (page) => {
    await page.goto("/");
    await page.getByRole("combobox").pressSequentially("sales over");
    await page
      .getByRole("option", { name: /Dashboard Sales overview/ })
      .first()
      .click();
    await link(page.getByRole("navigation", { name: "Views" }), "Lineage").click();
    const near = ["Sales overview", "region_revenue", "daily_sales", "user_orders"];
    await draws(page, near);
    await region(page, "Sales overview").getByRole("button", { expanded: false }).click();
    await button(region(page, "Sales overview"), "revenue").click();

    async function isTraced() {
      await draws(page, [...near, "orders"]);
      const lit = region(page, "orders").getByRole("button", { pressed: true }).locator("span");
      assert.deepEqual((await lit.allTextContents()).sort(), ["discount", "price", "quantity"]);
      await shows(page, "o.price * o.quantity - o.discount");
      assert.deepEqual((await page.locator(".expression").allTextContents()).sort(), [
        "o.price * o.quantity - o.discount",
        "round(revenue)",
        "sum(amount)",
        "sum(revenue)",
      ]);
    }
    await isTraced();
    // The address alone brings the same view back.
    await page.reload();
    await isTraced();
  });

  await visit("see an alert arrive and reach its cause", async (page) => {
    await page.goto("/alerts");
    await shows(page, /^Live$/);
    await raiseAlert("Sales have a region");
    await link(region(page, "Alerts"), "Sales have a region").waitFor();
    await link(page.getByRole("log"), "Sales have a region").click();

    await page.getByRole("heading", { name: "Sales have a region" }).waitFor();
    await link(region(page, "Affected dashboards"), "Sales overview").waitFor();
    await link(region(page, "Likely causes"), "Every order has a customer").click();
    await page.getByRole("heading", { name: "Every order has a customer" }).waitFor();
    await button(page, "Fetch a sample").click();
    await page.getByRole("cell", { name: "NULL" }).nth(2).waitFor();
    await button(page, "Acknowledge").click();
    await shows(page, "Acknowledged by");

    const { alerts } = await ask(
      "{ alerts(filter: { states: [ACKNOWLEDGED] }) { nodes { title } } }",
    );
    assert.deepEqual(alerts.nodes, [{ title: "Every order has a customer" }]);
  });

  await visit("miss no alert, and see none twice, when the connection is lost", async (page) => {
    let socket;
    let isDown = false;
    await page.routeWebSocket("/graphql", (route) => {
      if (isDown) return route.close();
      socket = route;
      route.connectToServer();
    });
    const arrived = (name) => link(page.getByRole("log"), name);
    await page.goto("/alerts");
    await shows(page, /^Live$/);
    await raiseAlert("Before the cut");
    await arrived("Before the cut").waitFor();
    await button(page.getByRole("log"), "Close").click();

    isDown = true;
    await socket.close();
    await shows(page, "Connecting…");
    await raiseAlert("During the cut");
    isDown = false;

    await arrived("During the cut").waitFor();
    assert.equal(await arrived("Before the cut").count(), 0);
  });
});
