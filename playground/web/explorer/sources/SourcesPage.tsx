import "./sources.css";

import { Database, Plus } from "lucide-react";
import { useState } from "react";

import { graphql } from "../api/generated";
import { usePages } from "../api/hooks";
import { useMay } from "../api/session";
import { t } from "../i18n";
import { Page } from "../ui/Card";
import { Empty, Loaded, More } from "../ui/states";
import { SourceForm } from "./SourceForm";
import { SourceRow } from "./SourceRow";
import { Syncs } from "./Syncs";
import { pollMs } from "./tasks";

const Sources = graphql(`
  query Sources($after: String) {
    sources(after: $after) {
      pageInfo {
        ...Page
      }
      nodes {
        ...Source
      }
    }
  }
`);

export function SourcesPage() {
  const [isAdding, setAdding] = useState(false);
  const sources = usePages(Sources, {}, (data) => data.sources, {
    pollMs: (pages) =>
      pollMs(pages?.flatMap((page) => page.sources.nodes.map(({ latestCrawl }) => latestCrawl))),
  });
  const addButton = useMay("CREATE_SOURCE") && (
    <button className="button primary" onClick={() => setAdding(true)}>
      <Plus size={15} />
      {t("Add a source")}
    </button>
  );

  return (
    <Page
      title={t("Sources")}
      lead={t("The databases that are crawled and checked.")}
      actions={addButton}
    >
      <div className="columns sources">
        <section className="card" aria-label={t("Sources")}>
          <Loaded answer={sources}>
            {(all) =>
              all.length ? (
                all.map((source) => <SourceRow key={source.id} source={source} />)
              ) : (
                <Empty icon={Database} title={t("No sources yet")}>
                  <p>{t("Connect a database, and its tables, columns and views appear here.")}</p>
                </Empty>
              )
            }
          </Loaded>
          <More of={sources} />
        </section>
        <div className="stack">
          <Syncs />
        </div>
      </div>
      {isAdding && <SourceForm onClose={() => setAdding(false)} />}
    </Page>
  );
}
