// The usual JavaScript clients, and GraphiQL, each receive an alert from the real binary.

import assert from "node:assert/strict";
import { test } from "node:test";

import { createClient as createSseClient } from "graphql-sse";
import { createClient as createWsClient } from "graphql-ws";
import { SubscriptionClient } from "subscriptions-transport-ws";
import WebSocket from "ws";

import { newPage, startBrowser, startGateway } from "../../playground/tests/browser/harness.js";
import { ALERTS, cursor, raiseAlert } from "./gateway.js";

/** Each subscribes with a sink, and returns what closes it. */
const clients = {
  "graphql-ws": (url, request, sink) => {
    const client = createWsClient({ url: url.replace("http", "ws"), webSocketImpl: WebSocket });
    return client.subscribe(request, sink);
  },
  "graphql-sse": (url, request, sink) => createSseClient({ url }).subscribe(request, sink),
  "subscriptions-transport-ws": (url, request, sink) => {
    const client = new SubscriptionClient(url.replace("http", "ws"), {}, WebSocket);
    client.request(request).subscribe(sink);
    return () => client.close();
  },
};

test("an alert arrives", { timeout: 180_000 }, async (t) => {
  const origin = await startGateway(t);

  for (const [name, subscribe] of Object.entries(clients)) {
    await t.test(`by ${name}`, async (t) => {
      const request = { query: ALERTS, variables: { after: await cursor(origin) } };
      const received = new Promise((next, error) => {
        t.after(subscribe(`${origin}/graphql`, request, { next, error, complete: error }));
      });
      const [reply, data] = await Promise.all([received, raiseAlert(origin, name)]);
      assert.deepEqual(reply, { data });
    });
  }

  await t.test("in GraphiQL", async (t) => {
    const { page, problems } = await newPage(await startBrowser(t), origin);
    const variables = JSON.stringify({ after: await cursor(origin) });
    await page.goto(`/graphiql?${new URLSearchParams({ query: ALERTS, variables })}`);
    // The four editors each load after the button appears.
    await page.locator(".CodeMirror").nth(3).waitFor({ state: "attached" });
    await page.getByRole("button", { name: /^Execute query/ }).click();
    const data = await raiseAlert(origin, "GraphiQL");

    const result = page.locator(".result-window .CodeMirror", { hasText: "{" });
    const shown = await result.evaluate((element) => element.CodeMirror.getValue());
    assert.deepEqual(JSON.parse(shown), { data });
    assert.deepEqual(problems, []);
  });
});
