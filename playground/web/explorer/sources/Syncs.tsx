import { request } from "../api/client";
import { graphql } from "../api/generated";
import type { SyncsQuery } from "../api/generated/graphql";
import { useAnswer, useChange } from "../api/hooks";
import { useMay } from "../api/session";
import { t, word } from "../i18n";
import { Badge, Status } from "../ui/Badge";
import { Card } from "../ui/Card";
import { Loaded, Problem } from "../ui/states";
import { Ago } from "../ui/text";
import { pollMs, TaskProgress } from "./tasks";

const SyncStates = graphql(`
  query Syncs {
    projections {
      kind
      backend
      isServing
      commitsBehind
      fullSyncAt
      lastError
    }
    tasks(first: 6) {
      nodes {
        ...Task
        source {
          name
        }
      }
    }
  }
`);

const REBUILDS = {
  SEARCH: graphql(`
    mutation RebuildSearch {
      task: syncSearch(mode: FULL) {
        id
      }
    }
  `),
  GRAPH: graphql(`
    mutation RebuildGraph {
      task: syncGraph(mode: FULL) {
        id
      }
    }
  `),
};

export function Syncs() {
  const answer = useAnswer(SyncStates, {}, { pollMs: (data) => pollMs(data?.tasks.nodes) });
  return (
    <Loaded answer={answer}>
      {({ projections, tasks }) => (
        <>
          <Card title={t("Syncs")}>
            {projections.map((projection) => (
              <Projection key={projection.kind} {...projection} />
            ))}
          </Card>
          {tasks.nodes.length > 0 && (
            <Card title={t("Recent tasks")}>
              {tasks.nodes.map((task) => (
                <div key={task.id} className="item top">
                  <div className="grow stack tight">
                    <div className="row">
                      <strong className="grow truncate">
                        {word(task.kind)} <span className="qualifier">{task.source?.name}</span>
                      </strong>
                      <small>
                        <Ago time={task.createdAt} />
                      </small>
                      <Status value={task.state} />
                    </div>
                    {task.state !== "SUCCEEDED" && <TaskProgress task={task} />}
                  </div>
                </div>
              ))}
            </Card>
          )}
        </>
      )}
    </Loaded>
  );
}

function Projection({
  kind,
  backend,
  isServing,
  commitsBehind,
  fullSyncAt,
  lastError,
}: SyncsQuery["projections"][number]) {
  const rebuilding = useChange(() => request(REBUILDS[kind], {}));
  const mayRebuild = useMay("SYNC");
  const [tone, state] =
    !isServing || commitsBehind === null
      ? ["bad", t("Not serving")]
      : commitsBehind
        ? ["warn", t("{{count, number}} changes behind", { count: commitsBehind })]
        : ["good", t("Up to date")];
  return (
    <article className="item" aria-label={word(kind)}>
      <div className="grow stack tight">
        <div className="row wrap">
          <strong>{word(kind)}</strong>
          <Badge tone={tone}>{state}</Badge>
        </div>
        <small className="dotted">
          <span>{word(backend)}</span>
          {fullSyncAt && (
            <span>
              {t("Built")} <Ago time={fullSyncAt} />
            </span>
          )}
        </small>
        {lastError && (
          <p className="notice" data-tone="bad">
            {lastError}
          </p>
        )}
        <Problem error={rebuilding.error} />
      </div>
      {mayRebuild && (
        <button
          className="button"
          disabled={rebuilding.isPending}
          onClick={() => rebuilding.mutate(undefined)}
        >
          {t("Rebuild")}
        </button>
      )}
    </article>
  );
}
