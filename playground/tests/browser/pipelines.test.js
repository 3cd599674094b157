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
    await ask("mutation ($input: PutTableInput!) { putTable(input: $input) { id } }", {
      input: {
        name: "shop.dbo.signals",
        columns: ["id", "type", "data"].map((name) => ({ name })),
      },
    });
    await button(page, "New pipeline").click();
    const urlOf = (end) => page.getByRole("group", { name: end, exact: true }).getByLabel("URL");
    await urlOf("From").fill(`sqlserver://app:secret@${address}/shop`);
    await urlOf("To").fill(`oracle://app:secret@${address}/dw`);
    await button(page, "Mask or change a column").click();
    await page.getByLabel("Mask it").check();
    await submit(
      page,
      {
        Name: "copy",
        "Table to copy": "dbo.users",
        "Its name": "email",
        "Signaling table": "dbo.signals",
      },
      "Create and start",
    );
    const tables = async () =>
      (await ask('{ pipeline(name: "copy") { tables { toName columns { name rename mask } } } }'))
        .pipeline.tables;
    const [created] = await tables();
    assert.deepEqual(created.columns, [{ name: "email", rename: null, mask: true }]);

    await button(page, "Edit copy").click();
    await submit(page, { "Rename to": "address" });
    assert.deepEqual(await tables(), [
      { ...created, columns: [{ name: "email", rename: "address", mask: true }] },
    ]);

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
