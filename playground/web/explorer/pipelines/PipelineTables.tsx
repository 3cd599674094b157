import { ArrowRight } from "lucide-react";
import { Button } from "react-aria-components";

import { request } from "../api/client";
import { graphql } from "../api/generated";
import type { PipelineFragment } from "../api/generated/graphql";
import { useMay } from "../api/session";
import { t } from "../i18n";
import { Confirm } from "../ui/Confirm";

const SnapshotPipeline = graphql(`
  mutation SnapshotPipeline($name: String!, $table: String!) {
    snapshotPipeline(name: $name, table: $table) {
      id
    }
  }
`);

export function PipelineTables({
  pipeline: { name, tables, signalTable },
}: {
  pipeline: PipelineFragment;
}) {
  const maySnapshot = useMay("SNAPSHOT_PIPELINE") && signalTable;
  return (
    <details>
      <summary className="muted">{t("{{count, number}} tables", { count: tables.length })}</summary>
      {tables.map(({ fromName, toName }) => (
        <div key={fromName} className="item wrap">
          <code>{fromName}</code>
          <ArrowRight size={14} />
          <code className="grow">{toName}</code>
          {maySnapshot && (
            <Confirm
              question={t("Copy {{name}} again?", { name: fromName })}
              consequence={t("All its rows are read from the source, while changes keep flowing.")}
              answer={t("Copy again")}
              run={() => request(SnapshotPipeline, { name, table: fromName })}
            >
              <Button className="button">{t("Copy again")}</Button>
            </Confirm>
          )}
        </div>
      ))}
    </details>
  );
}
