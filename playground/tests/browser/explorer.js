// What the explorer's tests share.

import assert from "node:assert/strict";

import { newPage, startBrowser, startGateway } from "./harness.js";

/**
 * Starts a gateway and a browser. Each `visit` is a subtest on a new page, which must log no error
 * but those that match `expected`.
 */
export async function startExplorer(t, ...gatewayOptions) {
  const [origin, browser] = await Promise.all([
    startGateway(t, ...gatewayOptions),
    startBrowser(t),
  ]);

  async function ask(query, variables, headers) {
    const response = await fetch(`${origin}/graphql`, {
      method: "POST",
      headers: { "content-type": "application/json", ...headers },
      body: JSON.stringify({ query, variables }),
    });
    const { data, errors } = await response.json();
    assert.equal(errors, undefined);
    return data;
  }

  const idOf = async (name) =>
    (await ask("query ($name: String!) { asset(name: $name) { id } }", { name })).asset.id;

  const visit = (name, walk, { expected, ...options } = {}) =>
    t.test(name, async () => {
      const { page, problems } = await newPage(browser, origin, {
        reducedMotion: "reduce",
        ...options,
      });
      await walk(page);
      assert.deepEqual(
        problems.filter((problem) => !expected?.test(problem)),
        [],
      );
      await page.context().close();
    });

  return { origin, ask, idOf, visit };
}

export const button = (within, name) => within.getByRole("button", { name, exact: true });

export const link = (within, name) => within.getByRole("link", { name });

export const region = (within, name) => within.getByRole("region", { name, exact: true });

export const shows = (within, text) => within.getByText(text).first().waitFor();

/** Waits until the diagram has exactly the boxes with these names, and has come to rest. */
export async function draws(page, names) {
  await page.waitForFunction((wanted) => {
    const boxes = globalThis.document.querySelectorAll('.diagram:not([aria-busy="true"]) .box');
    return (
      [...boxes]
        .map((box) => box.ariaLabel)
        .sort()
        .join() === wanted
    );
  }, names.toSorted().join());
}
