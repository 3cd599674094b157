import { once } from "node:events";
import { createServer } from "node:http";
import { test } from "node:test";

import { link, region, shows, startExplorer } from "./explorer.js";

/** A stand-in for Kafka Connect that accepts any settings, and is down for all else. */
async function startConnect(t) {
  const server = createServer((request, response) => {
    const isValidation = request.url.endsWith("/validate");
    response.writeHead(isValidation ? 200 : 503, { "content-type": "application/json" });
    response.end(JSON.stringify(isValidation ? { configs: [] } : { message: "not now" }));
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
    "--kafka-brokers",
    address,
    "--pipeline-interval",
    "200ms",
  ]);

  await visit("are listed with their state, lag and last error", async (page) => {
    await page.goto("/");
    await link(page, "Pipelines").click();
    await shows(page, "No pipelines yet");

    await ask(
      `mutation { putTable(input: { name: "shop.dbo.users", columns: [{ name: "id", dataType: "int", isPrimaryKey: true }] }) { id } }`,
    );
    const input = {
      name: "copy",
      source: { url: `sqlserver://app:secret@${address}/shop` },
      target: { url: `oracle://app:secret@${address}/dw` },
      tables: [{ from: "dbo.users" }],
    };
    await ask("mutation ($input: CreatePipelineInput!) { createPipeline(input: $input) { id } }", {
      input,
    });

    const pipeline = region(page, "copy");
    await shows(pipeline.locator("header"), "Unknown");
    await shows(pipeline, /^Lag\s*Unknown$/);
    await shows(pipeline, /Kafka Connect/);
    await link(pipeline, "See lineage").click();
    await region(page, "users").first().waitFor();
  });
});
