import { ArrowRightLeft } from "lucide-react";

import { graphql } from "../api/generated";
import { usePages } from "../api/hooks";
import { t } from "../i18n";
import { Page } from "../ui/Card";
import { Empty, Loaded, More } from "../ui/states";
import { PipelineCard } from "./PipelineCard";

const Pipelines = graphql(`
  query Pipelines($after: String) {
    pipelinesEnabled
    pipelines(after: $after) {
      pageInfo {
        ...Page
      }
      nodes {
        ...Pipeline
      }
    }
  }
`);

export function PipelinesPage() {
  const pipelines = usePages(Pipelines, {}, (data) => data.pipelines, { pollMs: () => 5000 });
  const nothing = pipelines.first?.pipelinesEnabled
    ? "No pipelines yet"
    : "Pipelines are switched off on this gateway";
  return (
    <Page title={t("Pipelines")} lead={t("Tables that are copied from one database to another.")}>
      <Loaded answer={pipelines}>
        {(all) =>
          all.length ? (
            all.map((pipeline) => <PipelineCard key={pipeline.id} {...pipeline} />)
          ) : (
            <div className="card">
              <Empty icon={ArrowRightLeft} title={t(nothing)} />
            </div>
          )
        }
      </Loaded>
      <More of={pipelines} />
    </Page>
  );
}
