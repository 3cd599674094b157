import assert from "node:assert/strict";
import { EventEmitter, once } from "node:events";
import { test } from "node:test";

import { newPage, startBrowser, startGateway } from "./harness.js";

const tabs = (page) => page.locator(".graphiql-tab-button");

/** Runs the query in front, and returns the reply that the page shows. */
async function run(page) {
  // The four editors (query, variables, headers, reply) each load after the button appears.
  await page.locator(".CodeMirror").nth(3).waitFor({ state: "attached" });
  await page.getByRole("button", { name: /^Execute query/ }).click();
  const result = page.locator(".result-window .CodeMirror", { hasText: "{" });
  // The editor draws only the lines in view, so ask it for the whole text.
  return JSON.parse(await result.evaluate((element) => element.CodeMirror.getValue()));
}

test("GraphiQL", { timeout: 180_000 }, async (t) => {
  const origin = await startGateway(t);
  const browser = await startBrowser(t);
  const examples = await (await fetch(`${origin}/graphiql/examples`)).json();

  await t.test("opens on the examples, and the first one returns data", async () => {
    const { page, problems } = await newPage(browser, origin);
    const response = await page.goto("/graphiql");
    const reply = await run(page);

    assert.match(response.headers()["content-security-policy"], /default-src 'self'/);
    assert.equal(await tabs(page).count(), examples.length);
    assert.equal(reply.errors, undefined);
    assert.ok(Object.values(reply.data).some((value) => value !== null));
    assert.deepEqual(problems, []);
  });

  await t.test("subscribes again when the connection is lost", async () => {
    const { page } = await newPage(browser, origin);
    const subscriptions = new EventEmitter();
    await page.routeWebSocket("/graphql", (socket) => {
      const server = socket.connectToServer();
      socket.onMessage((message) => {
        server.send(message);
        if (JSON.parse(message).type === "subscribe") subscriptions.emit("sent", socket);
      });
    });
    await page.goto(
      `/graphiql?${new URLSearchParams({ query: "subscription Changes { catalogChanges { actor } }" })}`,
    );
    await page.locator(".CodeMirror").nth(3).waitFor({ state: "attached" });
    const [[socket]] = await Promise.all([
      once(subscriptions, "sent"),
      page.getByRole("button", { name: /^Execute query/ }).click(),
    ]);

    const [[next]] = await Promise.all([once(subscriptions, "sent"), socket.close({ code: 1001 })]);
    assert.notEqual(next, socket);
    await page.getByRole("button", { name: /^Stop query/ }).waitFor();
  });

  await t.test("runs the query and variables of a link", async () => {
    const { page, problems } = await newPage(browser, origin);
    const link = new URLSearchParams({
      query: "query Linked($name: String!) { __type(name: $name) { name } }",
      variables: '{ "name": "Boolean" }',
    });
    await page.goto(`/graphiql?${link}`);

    assert.deepEqual((await run(page)).data, { __type: { name: "Boolean" } });
    assert.equal(await tabs(page).count(), examples.length + 1);
    assert.deepEqual(problems, []);
  });
});
