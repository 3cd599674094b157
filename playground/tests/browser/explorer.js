// What the explorer's tests share.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFile } from "node:fs/promises";

import { newPage, startBrowser, startGateway } from "./harness.js";

/**
 * Starts a gateway and a browser. Each `visit` is a subtest on a new page, which must log no error
 * but those that match `expected`.
 */
export async function startExplorer(t, ...gatewayOptions) {
  // One after the other: a browser that starts after the gateway has failed would never be closed.
  const origin = await startGateway(t, ...gatewayOptions);
  const browser = await startBrowser(t);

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

  const record = (job, sql) =>
    ask("mutation ($input: RecordSqlInput!) { recordSql(input: $input) { targetTables } }", {
      input: { job, sql },
    });

  /** Saves a rule on the table with this name, runs it, and returns its id. */
  async function runRule(table, rule) {
    const { created } = await ask(
      "mutation ($input: CreateQualityRuleInput!) { created: createQualityRule(input: $input) { id } }",
      { input: { tableId: await idOf(table), ...rule } },
    );
    await rerun(created.id);
    return created.id;
  }

  /** Changes one of the demo's SQLite files behind the gateway's back, and crawls it. */
  async function changeSource(name, sql) {
    const { source } = await ask("query ($name: String!) { source(name: $name) { url } }", {
      name,
    });
    const script = "import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript(sys.argv[2])";
    execFileSync("python3", ["-c", script, new URL(source.url).pathname, sql]);
    await ask("mutation ($name: String!) { crawlSource(name: $name, wait: true) { id } }", {
      name,
    });
  }

  const rerun = (id) =>
    ask("mutation ($id: ID!) { runQualityChecks(ruleIds: [$id], wait: true) { id } }", { id });

  const visit = (name, walk, { expected, ...options } = {}) =>
    t.test(name, async () => {
      const { page, problems } = await newPage(browser, origin, {
        reducedMotion: "reduce",
        ...options,
      });
      try {
        await walk(page);
      } finally {
        await page.context().close();
      }
      assert.deepEqual(
        problems.filter((problem) => !expected?.test(problem)),
        [],
      );
    });

  return { origin, ask, idOf, record, runRule, rerun, changeSource, visit };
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

export const article = (within, name) => within.getByRole("article", { name, exact: true });

/** Fills the fields of the open panel by their labels, sends it, and waits for it to close. */
export async function submit(page, fields, action = "Save") {
  const form = page.getByRole("dialog");
  for (const [label, value] of Object.entries(fields))
    await form.getByLabel(label, { exact: true }).fill(value);
  await button(form, action).click();
  await form.waitFor({ state: "detached" }).catch(async () => {
    assert.fail(`The form stays open: ${await form.getByRole("alert").allTextContents()}`);
  });
}

export async function confirm(page, answer) {
  const question = page.getByRole("alertdialog");
  await button(question, answer).click();
  await question.waitFor({ state: "detached" });
}

export async function downloadBy(page, name) {
  const [download] = await Promise.all([page.waitForEvent("download"), button(page, name).click()]);
  return { name: download.suggestedFilename(), content: await readFile(await download.path()) };
}

/** Routes the requests for the operation with this name to `handle`. */
export const intercept = (page, operation, handle) =>
  page.route("/graphql", (route) =>
    new RegExp(`(query|mutation) ${operation}\\b`).test(route.request().postData())
      ? handle(route)
      : route.fallback(),
  );
