import type { CodegenConfig } from "@graphql-codegen/cli";

// The output is not committed. All that reaches the bundle from it is the text of our own
// operations, so additions to the schema leave `dist/` as it is.
export default {
  schema: "../schema/schema.graphql",
  documents: ["web/explorer/**/*.{ts,tsx}", "!web/explorer/api/generated/**"],
  generates: {
    "web/explorer/api/generated/": {
      preset: "client",
      presetConfig: { fragmentMasking: false },
      config: {
        documentMode: "string",
        enumsAsTypes: true,
        useTypeImports: true,
        skipTypename: true,
        avoidOptionals: { field: true },
        strictScalars: true,
        scalars: { DateTime: "string", Decimal: "string", JSON: "unknown", _Any: "unknown" },
      },
    },
  },
} satisfies CodegenConfig;
