import assert from "node:assert/strict";
import { test } from "node:test";

import { button, downloadBy, draws, link, region, shows, startExplorer } from "./explorer.js";

test("diagrams", { timeout: 300_000 }, async (t) => {
  const { idOf, record, visit } = await startExplorer(t);
  const lineageOf = async (name, search = "") => `/asset/${await idOf(name)}/lineage?${search}`;

  await visit("follow the direction, the depth, the jobs and what is expanded", async (page) => {
    await page.goto(await lineageOf("dws.daily_sales", "depth=1"));
    await draws(page, ["user_orders", "daily_sales", "region_revenue"]);
    await button(region(page, "user_orders"), "+3 more").click();
    await draws(page, [
      "orders",
      "customers",
      "products",
      "user_orders",
      "daily_sales",
      "region_revenue",
    ]);
    await region(page, "orders").getByRole("img", { name: "Quality score 50" }).waitFor();
    assert.equal(await button(page, "+3 more").count(), 0);

    await page.getByRole("radio", { name: "Downstream" }).click();
    await page.getByRole("slider").press("ArrowRight");
    const downstream = ["daily_sales", "region_revenue", "best_regions", "Sales overview"];
    await draws(page, downstream);
    await page.getByLabel("Show jobs").click();
    await draws(page, [...downstream, "build_region_revenue"]);

    await page.getByLabel("As of").fill("2020-01-01T00:00");
    await draws(page, ["daily_sales"]);
    await button(page, "Back to now").click();
    await draws(page, [...downstream, "build_region_revenue"]);
  });

  await visit("lie left to right, can be dragged, and export as a picture", async (page) => {
    await page.goto(await lineageOf("dws.daily_sales", "depth=1"));
    const names = ["user_orders", "daily_sales", "region_revenue"];
    await draws(page, names);
    const [left, middle, right] = await Promise.all(
      names.map((name) => region(page, name).boundingBox()),
    );
    assert.ok(left.x + left.width < middle.x && middle.x + middle.width < right.x);

    await page.mouse.move(middle.x + 20, middle.y + 20);
    await page.mouse.down();
    await page.mouse.move(middle.x + 20, middle.y + 120, { steps: 10 });
    await page.mouse.up();
    assert.ok((await region(page, "daily_sales").boundingBox()).y > middle.y + 50);

    const { name, content: png } = await downloadBy(page, "Export a picture");
    assert.equal(name, "dws.daily_sales.png");
    assert.equal(png.toString("latin1", 1, 4), "PNG");
    assert.ok(png.readUInt32BE(16) > 3 * left.width, "it is as wide as the three boxes");
  });

  await visit("draw a cycle, and a table that feeds itself", async (page) => {
    await record(
      "loop",
      "INSERT INTO x.b (n) SELECT n FROM x.a; INSERT INTO x.a (n) SELECT n + 1 FROM x.b; INSERT INTO x.a (n) SELECT n * 2 FROM x.a",
    );
    await page.goto(await lineageOf("x.a", `column=${await idOf("x.a.n")}`));
    await shows(page, "n + 1");
    await draws(page, ["a", "b"]);
  });

  await visit(
    "reach everything by “+N more”, and never overlap, on random graphs",
    async (page) => {
      let seed = 7;
      const below = (limit) => (seed = (seed * 48271) % 2147483647) % limit;
      for (const schema of ["r1", "r2", "r3"]) {
        const edges = [[0, 1], ...Array.from({ length: 22 }, () => [below(12), below(12)])];
        const sql = edges
          .map(([from, to]) => `INSERT INTO ${schema}.t${to} (n) SELECT n FROM ${schema}.t${from}`)
          .join(";");
        await record(schema, sql);
        const step = (tables) =>
          edges.filter(([from]) => tables.includes(from)).map(([, to]) => to);
        const names = (tables) => [...tables].map((n) => `t${n}`);

        await page.goto(await lineageOf(`${schema}.t0`, "direction=downstream&depth=1"));
        const shown = new Set([0, ...step([0])]);
        await draws(page, names(shown));
        // A set's iterator goes on to what is added meanwhile.
        for (const table of shown) {
          const hidden = new Set(step([table]).filter((next) => !shown.has(next)));
          const offers = region(page, `t${table}`).getByRole("button", { name: /more$/ });
          // It also counts a neighbour that came in by another box, and is not joined to this one yet.
          const [offer = "0"] = await offers.allTextContents();
          assert.ok(parseInt(offer) >= hidden.size, `${offer} at ${schema}.t${table}`);
          if (hidden.size) await offers.press("Enter");
          for (const next of hidden) shown.add(next);
          await draws(page, names(shown));
        }

        const boxes = await page
          .locator(".box")
          .evaluateAll((all) => all.map((box) => box.getBoundingClientRect().toJSON()));
        const overlap = (a, b) =>
          a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
        assert.ok(
          boxes.every((a) => boxes.every((b) => a === b || !overlap(a, b))),
          schema,
        );
      }
    },
  );

  await visit("keep only the boxes in view of 500", async (page) => {
    const table = (n) => `big.t${n}`;
    const steps = Array.from(
      { length: 520 },
      (_, n) => `INSERT INTO ${table(n + 1)} (id) SELECT id FROM ${table(n >> 2)};`,
    );
    await record("big", steps.join("\n"));
    await page.goto(await lineageOf(table(0), "depth=10"));
    await shows(page, "Only the nearest 500 assets are drawn.");
    await region(page, "t0").waitFor();
    await page.locator(".box").nth(100).waitFor({ state: "detached" });

    await button(page, "Show all").click();
    await page.locator(".box").nth(499).waitFor();
  });

  await visit(
    "show the column lineage of pasted SQL, and what a migration breaks",
    async (page) => {
      await page.goto("/workbench");
      await button(page, "Try an example").click();
      await draws(page, ["orders", "customers", "customer_spend"]);
      await button(region(page, "customer_spend"), "spent").click();
      await region(page, "orders").getByRole("button", { name: "price", pressed: true }).waitFor();

      const editor = page.getByRole("textbox", { name: "SQL" });
      await editor.fill('SELECT upper(name) AS "a.b" FROM ods.products;\nSELEC 1');
      await draws(page, ["products", "Result"]);
      await shows(page.getByRole("status"), "Line 2");

      await page.getByRole("radio", { name: "What breaks?" }).click();
      await editor.fill("ALTER TABLE ods.orders DROP COLUMN discount");
      await shows(page, "This change would make something fail.");
      await page.reload();
      await link(region(page, "Findings"), "build_user_orders").first().waitFor();
    },
  );
});
