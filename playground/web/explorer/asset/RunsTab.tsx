import { CirclePlay } from "lucide-react";

import { graphql } from "../api/generated";
import type { RunFragment } from "../api/generated/graphql";
import { usePages } from "../api/hooks";
import { t } from "../i18n";
import { dateTime, duration } from "../i18n/format";
import { Status } from "../ui/Badge";
import { Card } from "../ui/Card";
import { Empty, Loaded, More } from "../ui/states";
import { Code } from "../ui/text";

graphql(`
  fragment Run on JobRun {
    runId
    state
    firstEventAt
    startedAt
    endedAt
    error {
      message
      stackTrace
    }
  }
`);

const Runs = graphql(`
  query Runs($jobId: ID!, $after: String) {
    node(id: $jobId) {
      id
      ... on Job {
        runs(first: 30, after: $after) {
          totalCount
          pageInfo {
            ...Page
          }
          nodes {
            ...Run
          }
        }
      }
    }
  }
`);

export function RunsTab({ jobId }: { jobId: string }) {
  const runs = usePages(
    Runs,
    { jobId },
    ({ node }) => (node && "runs" in node ? node.runs : null),
    { pollMs: () => 10_000 },
  );
  const job = runs.first?.node;
  return (
    <div className="page">
      <Card title={t("Runs")} count={job && "runs" in job ? job.runs.totalCount : 0}>
        <Loaded answer={runs}>
          {(all) =>
            all.length ? (
              all.map((run) => <Run key={run.runId} {...run} />)
            ) : (
              <Empty icon={CirclePlay} title={t("No runs are known")}>
                <p>{t("Runs appear here when the job sends OpenLineage events.")}</p>
              </Empty>
            )
          }
        </Loaded>
        <More of={runs} />
      </Card>
    </div>
  );
}

function Run({ runId, state, firstEventAt, startedAt, endedAt, error }: RunFragment) {
  const time = startedAt ?? firstEventAt;
  return (
    <article className="item top" aria-label={runId}>
      <div className="grow stack tight">
        <div>
          <div className="row spread">
            <strong>
              <time dateTime={time}>{dateTime(time)}</time>
            </strong>
            <Status value={state} />
          </div>
          <small className="dotted">
            {startedAt && endedAt && (
              <span>{duration((Date.parse(endedAt) - Date.parse(startedAt)) / 1000)}</span>
            )}
            <code>{runId}</code>
          </small>
        </div>
        {error && (
          <p className="notice written" data-tone="bad">
            {error.message}
          </p>
        )}
        {error?.stackTrace && (
          <details>
            <summary className="muted">{t("Stack trace")}</summary>
            <Code>{error.stackTrace}</Code>
          </details>
        )}
      </div>
    </article>
  );
}
