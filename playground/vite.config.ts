import { defineConfig } from "vite";

export default defineConfig({
  root: "web",
  build: {
    outDir: "../dist",
    emptyOutDir: true,
    license: { fileName: "assets/licenses.txt" },
    chunkSizeWarningLimit: 1000,
    rolldownOptions: {
      input: ["web/graphiql.html"],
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
