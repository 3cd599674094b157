// Tools can read the real binary's schema, and generate types from it.

import assert from "node:assert/strict";
import { mkdtemp, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";

import { codegen } from "@graphql-codegen/core";
import * as typescript from "@graphql-codegen/typescript";
import * as operations from "@graphql-codegen/typescript-operations";
import { buildClientSchema, getIntrospectionQuery, parse, printSchema, validateSchema } from "graphql";
import ts from "typescript";

import { startGateway } from "../../playground/tests/browser/harness.js";
import { ask } from "./gateway.js";

const EXAMPLES = join(import.meta.dirname, "../../schema/operations");
const EVERYTHING = {
  specifiedByUrl: true,
  directiveIsRepeatable: true,
  schemaDescription: true,
  inputValueDeprecation: true,
  oneOf: true,
};
const USAGE = `
  import type { CheckInput, SearchQuery } from "./types";
  export const kinds = (reply: SearchQuery): string[] => reply.search.nodes.map((hit) => hit.kind);
  export const check: CheckInput = { notNull: {} };
  // @ts-expect-error A check is of one kind only.
  export const twoChecks: CheckInput = { notNull: {}, unique: {} };
`;

async function introspect(origin, options) {
  return buildClientSchema(await ask(origin, getIntrospectionQuery(options)));
}

async function generateTypes(schema) {
  const documents = (await readdir(EXAMPLES)).map(async (location) => ({
    location,
    document: parse(await readFile(join(EXAMPLES, location), "utf8")),
  }));
  return codegen({
    filename: "types.ts",
    schema: parse(printSchema(schema)),
    documents: await Promise.all(documents),
    config: { scalars: { DateTime: "string", Decimal: "string" }, defaultScalarType: "unknown" },
    plugins: [{ typescript: {} }, { operations: {} }],
    pluginMap: { typescript, operations },
  });
}

test("the served schema", { timeout: 120_000 }, async (t) => {
  const origin = await startGateway(t);

  await t.test("is introspected within the default limits", async () => {
    assert.deepEqual(validateSchema(await introspect(origin)), []);
    assert.deepEqual(validateSchema(await introspect(origin, EVERYTHING)), []);
  });

  await t.test("gives types, with the examples, that compile under strict tsc", async (t) => {
    const folder = await mkdtemp(join(tmpdir(), "veinway-types-"));
    t.after(() => rm(folder, { recursive: true }));
    const types = await generateTypes(await introspect(origin, EVERYTHING));
    await writeFile(join(folder, "types.ts"), types);
    await writeFile(join(folder, "usage.ts"), USAGE);

    const options = { strict: true, noEmit: true, lib: ["lib.es2022.d.ts"], types: [] };
    const problems = ts.getPreEmitDiagnostics(ts.createProgram([join(folder, "usage.ts")], options));
    assert.equal(ts.formatDiagnostics(problems, ts.createCompilerHost(options)), "");
  });
});
