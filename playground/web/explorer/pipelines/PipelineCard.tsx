import type { ReactNode } from "react";
import { Link } from "wouter";

import { AlertRow } from "../alerts/AlertRow";
import { graphql } from "../api/generated";
import type { PipelineFragment } from "../api/generated/graphql";
import { t, word } from "../i18n";
import { duration, number } from "../i18n/format";
import { paths } from "../paths";
import { Badge, Status } from "../ui/Badge";
import { Card } from "../ui/Card";
import { Ago, Facts, Prose } from "../ui/text";
import { PipelineTables } from "./PipelineTables";

graphql(`
  fragment Pipeline on Pipeline {
    id
    name
    description
    mode
    state
    isPaused
    signalTable
    tables {
      ...CopiedTable
    }
    lastError
    lagSeconds
    maxLagSeconds
    recordsWritten
    recordsPending
    checkedAt
    source {
      ...End
    }
    target {
      ...End
    }
    job {
      id
    }
    openAlerts {
      ...AlertRow
    }
  }
`);

export function PipelineCard({
  pipeline,
  children,
}: {
  pipeline: PipelineFragment;
  children: ReactNode;
}) {
  const { lagSeconds: lag, recordsWritten: written, recordsPending: pending, lastError } = pipeline;
  const actions = (
    <span className="row">
      <Status value={pipeline.state} />
      <Link className="button" href={paths.asset(pipeline.job.id, "lineage")}>
        {t("See lineage")}
      </Link>
    </span>
  );
  return (
    <Card title={pipeline.name} actions={actions}>
      <div className="item">
        <div className="grow stack">
          {pipeline.description && <p>{pipeline.description}</p>}
          <div className="columns browse">
            <Facts
              of={[
                [t("From"), <code>{pipeline.source.url}</code>],
                [t("To"), <code>{pipeline.target.url}</code>],
                [t("Mode"), word(pipeline.mode)],
                [t("Checked"), pipeline.checkedAt && <Ago time={pipeline.checkedAt} />],
              ]}
            />
            <Facts
              of={[
                [
                  t("Lag"),
                  lag === null ? (
                    word("UNKNOWN")
                  ) : (
                    <Badge tone={lag > pipeline.maxLagSeconds ? "bad" : "good"}>
                      {duration(lag)}
                    </Badge>
                  ),
                ],
                [t("Records written"), written !== null && number(written)],
                [t("Records waiting"), pending !== null && number(pending)],
              ]}
            />
          </div>
          {lastError && (
            <p className="notice written" data-tone="bad">
              <Prose text={lastError} />
            </p>
          )}
          <PipelineTables pipeline={pipeline} />
          {children}
        </div>
      </div>
      {pipeline.openAlerts.map((alert) => (
        <AlertRow key={alert.id} alert={alert} brief />
      ))}
    </Card>
  );
}
