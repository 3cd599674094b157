import "./ui/theme.css";
import "./ui/layout.css";
import "./ui/content.css";
import "./ui/controls.css";
import "./ui/overlays.css";

import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";

import { onSignOut } from "../credential";
import { cache } from "./api/client";
import { startTranslations } from "./i18n";
import { App } from "./shell/App";
import { restoreTheme } from "./shell/theme";
import { drafts } from "./ui/drafts";

const container = document.getElementById("explorer");
if (!container) throw new Error("The page has no #explorer element");

onSignOut(() => {
  drafts.clear();
  void cache.resetQueries();
});
restoreTheme();
void startTranslations().then(() => {
  createRoot(container).render(
    <QueryClientProvider client={cache}>
      <App />
    </QueryClientProvider>,
  );
});
