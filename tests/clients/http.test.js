// The real binary follows the GraphQL over HTTP specification.

import assert from "node:assert/strict";
import { test } from "node:test";

import { serverAudits } from "graphql-http";

import { startGateway } from "../../playground/tests/browser/harness.js";

test("every graphql-http audit passes", { timeout: 120_000 }, async (t) => {
  const audits = serverAudits({ url: `${await startGateway(t)}/graphql` });
  assert.notEqual(audits.length, 0);

  for (const audit of audits) {
    await t.test(`${audit.id} ${audit.name}`, async () => {
      const { status, reason } = await audit.fn();
      assert.equal(status, "ok", reason);
    });
  }
});
