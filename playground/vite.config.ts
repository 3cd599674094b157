import locales from "@react-aria/optimize-locales-plugin";
import { defineConfig } from "vite";

const gateway = process.env.VEINWAY_URL ?? "http://127.0.0.1:4000";

export default defineConfig({
  root: "web",
  plugins: [{ ...locales.vite({ locales: ["en-US", "zh-CN"] }), enforce: "pre" }],
  server: {
    // The gateway refuses a foreign `Origin`, so the proxy speaks as the gateway's own page.
    proxy: {
      "^/(graphql$|graphiql/examples$|v1/import/dbt)": {
        target: gateway,
        ws: true,
        changeOrigin: true,
        headers: { origin: gateway },
      },
    },
  },
  build: {
    // The first versions with `light-dark()`, which the colours are written in.
    target: ["chrome123", "firefox120", "safari17.5"],
    outDir: "../dist",
    emptyOutDir: true,
    license: { fileName: "assets/licenses.txt" },
    chunkSizeWarningLimit: 1000,
    rolldownOptions: {
      input: ["web/index.html", "web/graphiql.html"],
      // The libraries' "use client" directives mean nothing without server rendering.
      checks: { moduleLevelDirective: false },
    },
  },
  css: {
    postcss: {
      plugins: [
        {
          // GraphiQL's inlined fonts would nearly double the size of the assets.
          postcssPlugin: "drop-fonts",
          AtRule: { "font-face": (rule) => void rule.remove() },
        },
      ],
    },
  },
});
