// What holds of every page: any text, any size, either language, and with or without a key.

import assert from "node:assert/strict";
import { test } from "node:test";

import { article, button, confirm, link, region, shows, startExplorer } from "./explorer.js";
import { newFolder, veinway } from "./harness.js";

const PUT_TABLE = "mutation ($input: PutTableInput!) { table: putTable(input: $input) { id } }";

test("pages", { timeout: 300_000 }, async (t) => {
  const { origin, ask, idOf, visit } = await startExplorer(t);

  await visit("show catalog text as text", async (page) => {
    const text = "<img src=x> <b>bold</b> $t(Home) {{count}} &amp;";
    const { table } = await ask(PUT_TABLE, {
      input: { name: `odd.${text}`, description: text, columns: [{ name: text }] },
    });
    await ask('{ search(query: "", fresh: true) { totalCount } }');
    for (const path of ["/search?q=bold", `/asset/${table.id}/lineage`, `/asset/${table.id}`]) {
      await page.goto(path);
      await shows(page, text);
      assert.equal(await page.locator("main img, main b").count(), 0, path);
    }
    await link(page, `Trace ${text}`).waitFor();
  });

  await visit("draw only the columns in view of 1,000", async (page) => {
    const columns = Array.from({ length: 1000 }, (_, n) => ({ name: `c${n}` }));
    const { table } = await ask(PUT_TABLE, { input: { name: "lake.wide", columns } });
    await page.goto(`/asset/${table.id}`);
    await page.locator('[aria-setsize="1000"]').first().waitFor();
    await page.locator(".column-list").evaluate((list) => list.scrollTo(0, list.scrollHeight));
    await button(page, "c999").waitFor();
    assert.ok((await region(page, "Columns").getByRole("listitem").count()) < 50);
    await page.getByLabel("Find a column").fill("C512");
    await button(page, "c512").waitFor();

    await page.goto(`/asset/${table.id}/lineage?open=${table.id}`);
    await button(page, "988 more columns").click();
    await page.getByRole("searchbox", { name: "Find a column" }).fill("c777");
    await page.getByRole("menuitem", { name: "c777" }).click();
    await page.getByRole("button", { name: "c777", pressed: true }).waitFor();
  });

  await visit(
    "fit a phone, in the browser's language",
    async (page) => {
      const table = `/asset/${await idOf("dwd.user_orders")}`;
      const views = {
        "/": "待处理告警",
        "/search?q=订单": "条结果",
        [table]: "人工填写",
        [`${table}/lineage`]: "daily_sales",
        [`${table}/quality`]: "完整性",
        [`${table}/history`]: "版本 1",
        "/lineage": "仪表板与作业",
        "/workbench": "试试示例",
        "/alerts": "Region is known",
        "/glossary": "Revenue",
        "/sources": "搜索索引",
        "/pipelines": "未启用同步管道",
        [`${table}/lineage?table=1`]: "导出 CSV",
        [`${table}/edits`]: "新增",
        "/manage": "沿血缘传播",
        "/manage/classifications": "新建分类",
        "/manage/owners": "新建负责人",
        "/manage/imports": "导入 dbt 项目",
        "/manage/channels": "新建渠道",
        "/manage/keys": "新建密钥",
        "/manage/audit": "审计记录",
        "/asset/nothing": "资产不存在",
      };
      for (const [path, text] of Object.entries(views)) {
        await page.goto(path);
        await shows(page.getByRole("main"), text);
        assert.ok(await page.getByRole("main").evaluate((main) => main.scrollWidth <= 390), path);
      }
      assert.equal(await link(page, "同步管道").count(), 0, "the feature is off");
    },
    { locale: "zh-CN", viewport: { width: 390, height: 800 } },
  );

  await visit("list a job's runs, with why one failed", async (page) => {
    const runId = "0190c5a2-7b1e-7c3a-9d4f-2a6b8c0d1e2f";
    const producer = "https://example.com/scheduler";
    const errorMessage = {
      _producer: producer,
      _schemaURL: producer,
      message: "The disk is full",
      programmingLanguage: "java",
    };
    for (const [eventType, minute, facets] of [
      ["START", "00", {}],
      ["FAIL", "03", { errorMessage }],
    ]) {
      const event = {
        eventType,
        eventTime: `2026-05-01T10:${minute}:00Z`,
        producer,
        schemaURL: "https://openlineage.io/spec/2-0-2/OpenLineage.json#/$defs/RunEvent",
        run: { runId, facets },
        job: { namespace: "nightly", name: "load_orders" },
      };
      const response = await fetch(`${origin}/api/v1/lineage`, {
        method: "POST",
        headers: { "content-type": "application/json" },
        body: JSON.stringify(event),
      });
      assert.ok(response.ok, await response.text());
    }
    await page.goto(`/asset/${await idOf("load_orders")}`);
    await link(page, "Runs").click();
    for (const text of ["Failed", "3 min", "The disk is full"])
      await shows(page.getByRole("article", { name: runId }), text);
  });

  await visit("keep the chosen language and theme", async (page) => {
    await page.goto("/");
    await button(page, "Preferences").click();
    await page.getByRole("menuitemradio", { name: "Dark" }).click();
    await button(page, "Preferences").click();
    await page.getByRole("menuitemradio", { name: "中文" }).click();
    await link(page, "工作台").waitFor();
    await page.reload();
    await link(page, "工作台").waitFor();
    await page.locator('html[lang="zh"][data-theme="dark"]').waitFor();
  });

  await visit(
    "say when the gateway is away, and recover when it is back",
    async (page) => {
      await page.goto("/");
      await region(page, "Tables").waitFor();
      await page.route("/graphql", (route) => route.abort());
      await link(page, "Glossary").click();
      await shows(page, "The gateway did not answer.");
      await page.unroute("/graphql");
      await link(page, "Revenue").waitFor();
    },
    { expected: /ERR_FAILED/ },
  );
});

test("with authentication", { timeout: 300_000 }, async (t) => {
  const data = await newFolder();
  const newKey = (role) => veinway("key", "create", role, "--role", role, "--data", data).trim();
  const [admin, viewer] = [newKey("admin"), newKey("viewer")];
  const { ask, visit } = await startExplorer(t, [], data);
  const asAdmin = { authorization: `Bearer ${admin}` };
  const { table } = await ask(PUT_TABLE, { input: { name: "shop.orders" } }, asAdmin);

  async function signIn(page, key) {
    await page.getByLabel("API key or token").fill(key);
    await button(page, "Sign in").click();
  }
  /** The browser logs each refusal. */
  const refusals = { expected: /401/ };

  await visit(
    "a key opens the linked page, the stream and GraphiQL",
    async (page) => {
      await page.goto(`/asset/${table.id}`);
      await signIn(page, "wrong");
      await page.getByRole("alert").waitFor();
      await signIn(page, admin);
      await button(page, "Edit description").waitFor();

      await button(page, "Open in GraphiQL").click();
      const [tab] = await Promise.all([
        page.waitForEvent("popup"),
        page.getByRole("menuitem", { name: "Asset", exact: true }).click(),
      ]);
      await tab.locator(".CodeMirror").nth(3).waitFor({ state: "attached" });
      await tab.getByRole("button", { name: /^Execute query/ }).click();
      await shows(tab.locator(".result-window"), "shop.orders");
      await tab.goto("/glossary");
      await shows(tab, "No terms yet");

      await link(page, "Alerts").click();
      await shows(page, /^Live$/);
      await button(page, "Preferences").click();
      await page.getByRole("menuitem", { name: "Sign out" }).click();
      await button(page, "Sign in").waitFor();
      await button(tab, "Sign in").waitFor();
    },
    refusals,
  );

  await visit(
    "an admin makes a key that works, and revokes it",
    async (page) => {
      await page.goto("/manage/keys");
      await signIn(page, admin);
      await button(page, "New key").click();
      await page.getByLabel("Name").fill("ci");
      await page.getByLabel("Role").selectOption("INGESTER");
      await button(page, "Create key").click();
      const authorization = `Bearer ${await page.locator(".token").textContent()}`;
      const { viewer } = await ask("{ viewer { role } }", {}, { authorization });
      assert.equal(viewer.role, "INGESTER");
      await button(page, "Done").click();
      await button(article(page, "ci"), "Revoke").click();
      await confirm(page, "Revoke");
      await shows(article(page, "ci"), "Revoked");
    },
    refusals,
  );

  await visit(
    "a viewer is offered no edits, and is asked again once the key is revoked",
    async (page) => {
      await page.goto(`/asset/${table.id}`);
      await signIn(page, viewer);
      await shows(page, "Nobody has described this yet.");
      assert.equal(await page.getByRole("main").getByRole("button").count(), 0);
      await link(page, "Manage").click();
      await shows(page, "None yet");
      assert.equal(await page.getByRole("main").getByRole("button").count(), 0);
      assert.equal(await link(page, "API keys").count(), 0);

      const { apiKeys } = await ask("{ apiKeys { nodes { id name } } }", {}, asAdmin);
      const { id } = apiKeys.nodes.find(({ name }) => name === "viewer");
      await ask("mutation ($id: ID!) { revokeApiKey(id: $id) { id } }", { id }, asAdmin);
      await button(page, "Sign in").waitFor();
    },
    refusals,
  );
});
