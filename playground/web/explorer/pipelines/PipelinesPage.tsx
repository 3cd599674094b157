import { ArrowRightLeft } from "lucide-react";
import { useState } from "react";

import { graphql } from "../api/generated";
import { POLLED, usePages } from "../api/hooks";
import { useMay } from "../api/session";
import { t } from "../i18n";
import { usePanel } from "../paths";
import { Page } from "../ui/Card";
import { AddButton } from "../ui/controls";
import { Empty, Loaded, More } from "../ui/states";
import { Prose } from "../ui/text";
import { PipelineActions } from "./PipelineActions";
import { PipelineCard } from "./PipelineCard";
import { PipelineForm } from "./PipelineForm";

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
  const pipelines = usePages(Pipelines, {}, (data) => data.pipelines, POLLED);
  const nothing = pipelines.first?.pipelinesEnabled
    ? "No pipelines yet"
    : "Pipelines are switched off on this gateway";
  const panel = usePanel("pipeline");
  const edited = pipelines.data?.find(({ id }) => id === panel.shown);
  const [leftBehind, setLeftBehind] = useState<string[]>([]);
  const addButton = useMay("CREATE_PIPELINE") && pipelines.first?.pipelinesEnabled && (
    <AddButton label={t("New pipeline")} onClick={panel.open} />
  );
  return (
    <Page
      title={t("Pipelines")}
      lead={t("Tables that are copied from one database to another.")}
      actions={addButton}
    >
      {leftBehind.map((note) => (
        <p key={note} className="notice" role="status" data-tone="info">
          <strong>{t("Left behind")}</strong> · <Prose text={note} />
        </p>
      ))}
      <Loaded answer={pipelines}>
        {(all) =>
          all.length ? (
            all.map((pipeline) => (
              <PipelineCard key={pipeline.id} pipeline={pipeline}>
                <PipelineActions
                  pipeline={pipeline}
                  edit={() => panel.open(pipeline.id)}
                  onDeleted={setLeftBehind}
                />
              </PipelineCard>
            ))
          ) : (
            <div className="card">
              <Empty icon={ArrowRightLeft} title={t(nothing)} />
            </div>
          )
        }
      </Loaded>
      <More of={pipelines} />
      {(edited ?? panel.shown === "new") && (
        <PipelineForm pipeline={edited} onClose={panel.close} />
      )}
    </Page>
  );
}
