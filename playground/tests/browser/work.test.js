// Nothing that a person typed is lost, and they find their way back.

import assert from "node:assert/strict";
import { test } from "node:test";

import { button, intercept, link, region, shows, startExplorer, submit } from "./explorer.js";

test("people's work", { timeout: 600_000 }, async (t) => {
  const { ask, idOf, visit } = await startExplorer(t);
  const products = `/asset/${await idOf("ods.products")}`;

  await visit("a double click removes one label, and that can be undone", async (page) => {
    const id = await idOf("ods.products");
    for (const name of ["aaa", "bbb"]) {
      const { tag } = await ask(
        "mutation ($name: String!) { tag: createTag(input: { name: $name }) { id } }",
        { name },
      );
      await ask("mutation ($id: ID!, $tag: ID!) { addTags(assetId: $id, tagIds: [$tag]) { id } }", {
        id,
        tag: tag.id,
      });
    }
    await page.goto(products);
    await button(page, "Remove aaa").click();
    await button(page, "Remove aaa").waitFor({ state: "detached" });
    // The second click of the pair, now that the next label is under the pointer.
    await page.mouse.down({ clickCount: 2 });
    await page.mouse.up({ clickCount: 2 });
    await shows(page, "Removed aaa.");
    await button(page, "Undo").click();
    await button(page, "Remove aaa").waitFor();
    assert.deepEqual((await ask('{ table(name: "ods.products") { tags { name } } }')).table.tags, [
      { name: "aaa" },
      { name: "bbb" },
      { name: "public" },
    ]);
  });

  await visit("typed text outlasts a click outside, Esc, Back and another tab", async (page) => {
    const text = page.getByRole("textbox", { name: "Description" });
    const panel = page.getByRole("dialog");
    await page.goto(products);
    await button(page, "category").click();
    await button(panel, "Edit description").click();
    await text.fill("Half a thought");
    for (const leave of [
      () => page.mouse.click(5, 300),
      () => page.keyboard.press("Escape"),
      () => page.goBack(),
    ]) {
      await leave();
      await panel.waitFor({ state: "detached" });
      await page.waitForURL(products);
      await button(page, "category").click();
      assert.equal(await text.inputValue(), "Half a thought");
    }
    await button(panel, "Save").click();
    await shows(panel.locator(".written"), "Half a thought");
    await button(panel, "Close").click();

    await button(page, "Edit description").click();
    await text.fill("Another");
    await link(page, "Quality").click();
    await link(page, "Overview").click();
    assert.equal(await text.inputValue(), "Another");
    await button(page, "Cancel").click();
    await button(page, "Edit description").click();
    assert.notEqual(await text.inputValue(), "Another");
  });

  await visit("Cancel while a source is being reached adds none", async (page) => {
    const { source } = await ask('{ source(name: "ods") { url } }');
    await page.goto("/sources");
    await button(page, "Add a source").click();
    await page.getByLabel("Name").fill("cancelled");
    await page.getByLabel("URL").fill(source.url);
    const held = new Promise((hold) => void intercept(page, "TestConnection", hold));
    await button(page, "Add and crawl").click();
    const request = await held;
    await button(page, "Cancel").click();
    await page.getByRole("dialog").waitFor({ state: "detached" });
    await request.fulfill({ json: { data: { version: "SQLite" } } });
    await page.unrouteAll();

    await button(page, "Add a source").click();
    await submit(page, { Name: "wanted", URL: source.url }, "Add and crawl");
    const { sources } = await ask("{ sources { nodes { name } } }");
    assert.deepEqual(
      sources.nodes.filter(({ name }) => /cancelled|wanted/.test(name)),
      [{ name: "wanted" }],
    );
  });

  await visit("an owner is found by the name on show, and a term by its synonym", async (page) => {
    await ask(`mutation {
      createOwner(input: { name: "dp", displayName: "Night Shift", email: "dp@example.com" }) { id }
      createTerm(input: { name: "Stock", synonyms: ["inventory"] }) { id }
    }`);
    await page.goto(products);
    for (const [add, typed, found] of [
      ["Add an owner", "night shift", /^dp/],
      ["Add a term", "Inventory", /^Stock/],
    ]) {
      await button(page, add).click();
      await page.getByRole("searchbox", { name: add }).fill(typed);
      await page.getByRole("menuitem", { name: found }).waitFor();
      assert.equal(await page.getByRole("menuitem").count(), 1);
      await page.getByRole("menuitem").click();
      await page.getByRole("menu").waitFor({ state: "detached" });
    }
    assert.equal(await link(page, "dp@example.com").getAttribute("href"), "mailto:dp@example.com");
  });

  await visit(
    "search tells namesakes apart, takes two kinds, and keeps its place",
    async (page) => {
      await ask(`mutation {
      a: putTable(input: { name: "twin.events", source: "ods" }) { id }
      b: putTable(input: { name: "twin.events", source: "dws" }) { id }
    }`);
      await ask('{ search(query: "", fresh: true) { totalCount } }');
      await page.goto("/search?q=twin.events&kind=TABLE");
      for (const source of ["ods", "dws"])
        await link(page, new RegExp(`twin.events ${source}$`)).waitFor();

      await page.goto("/search?kind=TABLE");
      await page.getByRole("checkbox", { name: /^Column/ }).click();
      await button(page, "Remove Table").waitFor();
      await button(page, "Show more").waitFor();
      const result = page.locator(".search-results .item").nth(25);
      await result.scrollIntoViewIfNeeded();
      const place = await result.boundingBox();
      await result.click();
      await region(page, "Columns").waitFor();
      await page.goBack();
      assert.deepEqual(await result.boundingBox(), place);
    },
  );
});
