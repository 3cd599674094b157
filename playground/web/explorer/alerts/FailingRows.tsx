import { useMutation } from "@tanstack/react-query";

import { request } from "../api/client";
import { graphql } from "../api/generated";
import { useMay } from "../api/session";
import { t } from "../i18n";
import { Card } from "../ui/Card";
import { Problem } from "../ui/states";
import { Code } from "../ui/text";

const Sample = graphql(`
  query FailingRows($ruleId: ID!) {
    failingRows(ruleId: $ruleId) {
      columns
      rows
    }
  }
`);

export function FailingRows({ ruleId, sql }: { ruleId: string; sql: string }) {
  // It runs a query in the source, so it is asked for by hand and never again by itself.
  const sampling = useMutation({ mutationFn: () => request(Sample, { ruleId }) });
  const sample = sampling.data?.failingRows;
  const fetchButton = useMay("SAMPLE_ROWS") && (
    <button className="button" disabled={sampling.isPending} onClick={() => sampling.mutate()}>
      {t("Fetch a sample")}
    </button>
  );
  return (
    <Card title={t("Failing rows")} actions={fetchButton}>
      <Code>{sql}</Code>
      <Problem error={sampling.error} />
      {sample?.rows.length ? (
        <div className="table-scroll" tabIndex={0}>
          <table className="sample">
            <thead>
              <tr>
                {sample.columns.map((name, index) => (
                  <th key={index}>{name}</th>
                ))}
              </tr>
            </thead>
            <tbody>
              {sample.rows.map((row, index) => (
                <tr key={index}>
                  {row.map((value, index) => (
                    <td key={index}>{value ?? <i className="muted">NULL</i>}</td>
                  ))}
                </tr>
              ))}
            </tbody>
          </table>
        </div>
      ) : (
        sampling.isSuccess && <p className="muted padded">{t("No row breaks the rule now.")}</p>
      )}
    </Card>
  );
}
