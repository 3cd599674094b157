// The real binary composes with other subgraphs, and answers through Apollo's router.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { test } from "node:test";

import { composeServices } from "@apollo/composition";
import { ApolloGateway } from "@apollo/gateway";
import { parse } from "graphql";
import { createHandler } from "graphql-http/lib/use/http";

import { startGateway } from "../../playground/tests/browser/harness.js";
import { billing, reviews } from "./example-subgraphs.js";
import { ask } from "./gateway.js";

/** Serves GraphQL on a free port, and returns its origin. */
async function serve(t, options) {
  const server = createServer(createHandler(options)).listen(0, "127.0.0.1");
  t.after(() => server.close());
  await once(server, "listening");
  return `http://127.0.0.1:${server.address().port}`;
}

async function startRouter(t, origins) {
  const subgraphs = Object.entries(origins).map(async ([name, origin]) => {
    const { _service } = await ask(origin, "{ _service { sdl } }");
    return { name, url: `${origin}/graphql`, typeDefs: parse(_service.sdl) };
  });
  const { supergraphSdl, errors } = composeServices(await Promise.all(subgraphs));
  assert.deepEqual(errors?.map(String), undefined);

  const router = new ApolloGateway({ supergraphSdl });
  const { schema, executor } = await router.load();
  t.after(() => router.stop());
  let requests = 0;
  // The router keeps a plan for each `queryHash`.
  const execute = ({ document }) =>
    executor({ schema, document, request: {}, context: {}, queryHash: String(requests++) });
  return serve(t, { schema, execute });
}

test("a router joins tables with other subgraphs", { timeout: 120_000 }, async (t) => {
  const veinway = await startGateway(t);
  const FIELDS = "id qualifiedName source { name } columns { nodes { name } }";
  const ORDERS = 'table(name: "ods.orders")';
  const { table } = await ask(veinway, `{ ${ORDERS} { ${FIELDS} } }`);
  const bill = { source: table.source.name, table: table.qualifiedName, cost: 12.5 };
  const router = await startRouter(t, {
    veinway,
    reviews: await serve(t, { schema: reviews(new Map([[table.id, 4]])) }),
    billing: await serve(t, { schema: billing([bill]) }),
  });

  await t.test("from Veinway, by both keys", async () => {
    assert.deepEqual(await ask(router, `{ ${ORDERS} { ${FIELDS} stars monthlyCost } }`), {
      table: { ...table, stars: 4, monthlyCost: 12.5 },
    });
  });

  await t.test("to Veinway, by id", async () => {
    assert.deepEqual(await ask(router, `{ starredTables { ${FIELDS} stars } }`), {
      starredTables: [{ ...table, stars: 4 }],
    });
  });

  await t.test("to Veinway by source and name, and on by id", async () => {
    assert.deepEqual(await ask(router, `{ billedTables { ${FIELDS} monthlyCost stars } }`), {
      billedTables: [{ ...table, monthlyCost: 12.5, stars: 4 }],
    });
  });
});
