// Which of a script's tables the catalog has. The analysis takes any name on trust.

import { useQueries, type UseQueryResult } from "@tanstack/react-query";
import { useMemo } from "react";

import { graphql } from "../api/generated";
import type { KnownTableQuery } from "../api/generated/graphql";
import { asking } from "../api/hooks";

const KnownTable = graphql(`
  query KnownTable($name: String!) {
    table(name: $name) {
      ...AssetLink
    }
  }
`);

/** By name. It is null for a table that the catalog lacks, and missing until that is known. */
export type Known = Map<string, KnownTableQuery["table"] | undefined>;

// A name that several sources have gives an error, and so is not marked as unknown.
const combine = (results: UseQueryResult<KnownTableQuery>[]) =>
  results.map(({ data }) => data?.table);

export function useKnownTables(names: string[]): Known {
  const tables = useQueries({
    queries: names.map((name) => asking(KnownTable, { name })),
    combine,
  });
  return useMemo(() => new Map(names.map((name, index) => [name, tables[index]])), [names, tables]);
}
