import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { test } from "node:test";

import { button, confirm, link, region, shows, startExplorer, submit } from "./explorer.js";

/** A stand-in for Kafka Connect that gives its version, accepts any settings, and is down for all else. */
async function startConnect(t) {
  const server = createServer((request, response) => {
    const works = request.url === "/" || request.url.endsWith("/validate");
    response.writeHead(works ? 200 : 503, { "content-type": "application/json" });
    response.end(
      JSON.stringify(works ? { version: "4.1.2", configs: [] } : { message: "not now" }),
    );
  }).listen(0, "127.0.0.1");
  t.after(() => server.close());
  await once(server, "listening");
  return `127.0.0.1:${server.address().port}`;
}

test("pipelines", { timeout: 300_000 }, async (t) => {
  const address = await startConnect(t);
  const { ask, visit } = await startExplorer(t, [
    "--kafka-connect",
    `http://${address}`,
    "--connect-plain-passwords",
    "--kafka-brokers",
    address,
    "--pipeline-interval",
    "200ms",
  ]);

  await visit("are created, listed with their state, lag and last error, and run", async (page) => {
    await page.goto("/");
    await link(page, "Pipelines").click();
    await shows(page, "No pipelines yet");

    await ask(
      `mutation { putTable(input: { name: "shop.dbo.users", columns: [{ name: "id", dataType: "int", isPrimaryKey: true }, { name: "email", dataType: "varchar(80)" }] }) { id } }`,
    );
    await button(page, "New pipeline").click();
    const urlOf = (end) => page.getByRole("group", { name: end, exact: true }).getByLabel("URL");
    await urlOf("From").fill(`sqlserver://app:secret@${address}/shop`);
    await urlOf("To").fill(`oracle://app:secret@${address}/dw`);
    await submit(
      page,
      { Name: "copy", "Table to copy": "dbo.users", "Columns to mask": "email" },
      "Create and start",
    );
    const saved = await ask('{ pipeline(name: "copy") { tables { columns { name mask } } } }');
    assert.deepEqual(saved.pipeline.tables, [{ columns: [{ name: "email", mask: true }] }]);

    const pipeline = region(page, "copy");
    await shows(pipeline.locator("header"), "Unknown");
    await shows(pipeline, /^Lag\s*Unknown$/);
    await shows(pipeline, /Kafka Connect/);
    await link(pipeline, "See lineage").click();
    await region(page, "users").first().waitFor();

    await page.goBack();
    await button(pipeline, "Pause").click();
    await button(pipeline, "Resume").click();
    await button(pipeline, "Pause").waitFor();
    await button(pipeline, "Delete copy").click();
    await confirm(page, "Delete");
    await button(pipeline, "Stop waiting").click();
    await confirm(page, "Forget it");
    await shows(page, "No pipelines yet");
  });
});
