import { useQueries, type UseQueryResult } from "@tanstack/react-query";
import { useMemo } from "react";

import { graphql } from "../api/generated";
import { asking, useAnswer } from "../api/hooks";
import { ColumnNames } from "../asset/columnNames";
import type { Answers } from "./toGraph";
import { MAX_NODES, reach, type View, WHOLE_PATH } from "./view";

/** An open box lists this many columns. The rest are found by name. */
const ROWS = 12;

graphql(`
  fragment Drawn on Asset {
    ...AssetLink
    ...Health
  }
`);

const Lineage = graphql(`
  query Lineage(
    $id: ID!
    $upstream: Int!
    $downstream: Int!
    $maxNodes: Int!
    $asOf: DateTime
    $jobs: Boolean!
  ) {
    node(id: $id) {
      id
      ... on Asset {
        lineage(
          upstream: $upstream
          downstream: $downstream
          maxNodes: $maxNodes
          asOf: $asOf
          includeJobs: $jobs
        ) {
          truncated
          nodes {
            depth
            hiddenNeighbors
            asset {
              ...Drawn
            }
          }
          edges {
            from
            to
          }
        }
      }
    }
  }
`);

const ColumnPath = graphql(`
  query ColumnPath($id: ID!, $hops: Int!, $maxNodes: Int!, $asOf: DateTime) {
    node(id: $id) {
      id
      ... on Column {
        qualifiedName
        status
        lineage(upstream: $hops, downstream: $hops, maxNodes: $maxNodes, asOf: $asOf) {
          truncated
          nodes {
            asset {
              id
              name
              status
              ... on Column {
                dataType
                dataset {
                  ...Drawn
                }
              }
            }
          }
          edges {
            from
            to
            expression
          }
        }
      }
    }
  }
`);

// React Query keeps what this returns for as long as it is equal, so the graph is not built again.
const combine = <Data>(results: UseQueryResult<Data>[]) => ({
  data: results.flatMap(({ data }) => (data ? [data] : [])),
  error: results.find(({ error }) => error)?.error ?? null,
  isLoading: results.some(({ isLoading }) => isLoading),
});

/** Everything that a view needs: a walk from the root, one from each expansion, columns and a path. */
export function useLineage(
  rootId: string,
  { direction, depth, jobs, asOf, open, expanded, column }: View,
) {
  const shared = { maxNodes: MAX_NODES, asOf };

  const main = useAnswer(
    Lineage,
    { id: rootId, jobs, ...shared, ...reach(direction, depth) },
    { keepPrevious: true },
  );
  const further = useQueries({
    queries: expanded.map(({ id, side }) =>
      asking(Lineage, { id, jobs, ...shared, ...reach(side, 1) }),
    ),
    combine,
  });
  const columns = useQueries({
    queries: open.map((id) => asking(ColumnNames, { id, first: ROWS })),
    combine,
  });
  const path = useAnswer(
    ColumnPath,
    { id: column ?? "", hops: WHOLE_PATH, ...shared },
    { enabled: column !== null, keepPrevious: column !== null },
  );

  const data = useMemo<Answers | undefined>(
    () =>
      main.data && { walks: [main.data, ...further.data], columns: columns.data, path: path.data },
    [main.data, further.data, columns.data, path.data],
  );
  return {
    data,
    error: main.error ?? further.error ?? columns.error ?? path.error,
    refetch: main.refetch,
    isLoading: main.isPlaceholderData || further.isLoading || columns.isLoading || path.isFetching,
  };
}
