import "./sources.css";

import { Database } from "lucide-react";

import { graphql } from "../api/generated";
import { POLLED, useAnswer, usePages } from "../api/hooks";
import { useMay } from "../api/session";
import { t } from "../i18n";
import { usePanel } from "../paths";
import { Page } from "../ui/Card";
import { AddButton } from "../ui/controls";
import { Empty, Loaded, More } from "../ui/states";
import { Renames } from "./Renames";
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

// Between crawls, rules that cannot run are the first sign that a source is down.
const StalledRules = graphql(`
  query StalledRules {
    alerts(filter: { kinds: [CHECK_ERROR], states: [OPEN, ACKNOWLEDGED] }, first: 500) {
      nodes {
        id
        message
        asset {
          source {
            name
          }
        }
      }
    }
  }
`);

export function SourcesPage() {
  const panel = usePanel("source");
  const stalled = useAnswer(StalledRules, {}, POLLED).data?.alerts.nodes ?? [];
  const sources = usePages(Sources, {}, (data) => data.sources, {
    pollMs: (pages) =>
      pollMs(pages?.flatMap((page) => page.sources.nodes.map(({ latestCrawl }) => latestCrawl))),
  });
  const addButton = useMay("CREATE_SOURCE") && (
    <AddButton label={t("Add a source")} onClick={panel.open} />
  );
  const edited = sources.data?.find(({ id }) => id === panel.shown);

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
                all.map((source) => (
                  <SourceRow
                    key={source.id}
                    source={source}
                    stalled={stalled.filter(({ asset }) => asset?.source?.name === source.name)}
                    edit={() => panel.open(source.id)}
                  />
                ))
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
          <Renames />
          <Syncs />
        </div>
      </div>
      {(edited ?? panel.shown === "new") && <SourceForm source={edited} onClose={panel.close} />}
    </Page>
  );
}
