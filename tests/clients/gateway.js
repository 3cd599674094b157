// What the tests ask of the demo gateway.

import assert from "node:assert/strict";

export const ALERTS = `subscription ($after: String) {
  qualityAlerts(after: $after) { state alert { title } }
}`;

export async function ask(origin, query, variables) {
  const response = await fetch(`${origin}/graphql`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ query, variables }),
  });
  const { data, errors } = await response.json();
  assert.equal(errors, undefined);
  return data;
}

/** A subscription that starts after this misses nothing, however long it takes to connect. */
export async function cursor(origin) {
  return (await ask(origin, "{ alerts(first: 0) { eventCursor } }")).alerts.eventCursor;
}

/** Saves and runs a rule that fails, and returns the event that this must cause. */
export async function raiseAlert(origin, title) {
  const { table } = await ask(origin, '{ table(name: "ods.orders") { id } }');
  const { rule } = await ask(
    origin,
    "mutation ($input: CreateQualityRuleInput!) { rule: createQualityRule(input: $input) { id } }",
    { input: { name: title, tableId: table.id, check: { volume: { max: 0 } } } },
  );
  await ask(origin, "mutation ($id: ID!) { runQualityChecks(ruleIds: [$id]) { id } }", rule);
  return { qualityAlerts: { state: "OPEN", alert: { title } } };
}
