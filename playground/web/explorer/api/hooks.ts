import {
  keepPreviousData,
  queryOptions,
  useInfiniteQuery,
  useMutation,
  useQuery,
} from "@tanstack/react-query";
import { useEffect, useMemo } from "react";

import { type Document, refreshView, request, retryMs } from "./client";

/** Kept with a query, so that "Open in GraphiQL" can list those of the view. */
export type Operation = { query: string; variables: object };

declare module "@tanstack/react-query" {
  interface Register {
    queryMeta: Operation;
  }
}

interface Options<Data> {
  /** How long to wait before asking again, given the last answer. */
  pollMs?: (data?: Data) => number;
  enabled?: boolean;
  /** Shows the last answer while the one for new variables loads. */
  keepPrevious?: boolean;
}

/** For what changes without an event: a rule's latest result, an alert's message, a mute. */
export const POLLED = { pollMs: () => 5000 };

export function asking<Data, Variables extends object>(
  document: Document<Data, Variables>,
  variables: NoInfer<Variables>,
) {
  const query = document.toString();
  return queryOptions({
    queryKey: [query, variables],
    queryFn: ({ signal }) => request(document, variables, signal),
    meta: { query, variables },
  });
}

export function useAnswer<Data, Variables extends object>(
  document: Document<Data, Variables>,
  variables: NoInfer<Variables>,
  { enabled, keepPrevious, pollMs }: Options<Data> = {},
) {
  return useQuery({
    ...asking(document, variables),
    enabled,
    placeholderData: keepPrevious ? keepPreviousData : undefined,
    refetchInterval: ({ state }) => pollMs?.(state.data) ?? retryMs(state.error),
  });
}

interface Connection<Item> {
  nodes: Item[];
  pageInfo: { hasNextPage: boolean; endCursor: string | null };
}

/**
 * Pages through the connection that `pick` finds in an answer. With `all`, it goes on to the end
 * unasked. `items` keeps its identity between renders if `pick` does.
 */
export function usePages<Data, Variables extends { after?: string | null }, Item>(
  document: Document<Data, Variables>,
  variables: NoInfer<Variables>,
  pick: (data: Data) => Connection<Item> | null | undefined,
  { enabled, keepPrevious, all, pollMs }: Options<Data[]> & { all?: boolean } = {},
) {
  const query = document.toString();
  const pages = useInfiniteQuery({
    queryKey: [query, variables, "pages"],
    queryFn: ({ pageParam, signal }) =>
      request(document, { ...variables, after: pageParam }, signal),
    initialPageParam: null as string | null,
    getNextPageParam(last) {
      const pageInfo = pick(last)?.pageInfo;
      return pageInfo?.hasNextPage ? pageInfo.endCursor : null;
    },
    meta: { query, variables },
    enabled,
    placeholderData: keepPrevious ? keepPreviousData : undefined,
    refetchInterval: ({ state }) => pollMs?.(state.data?.pages) ?? retryMs(state.error),
  });

  const { data, error, hasNextPage, isFetching, fetchNextPage, refetch } = pages;
  useEffect(() => {
    if (all && hasNextPage && !isFetching && !error) void fetchNextPage();
  }, [all, data, hasNextPage, isFetching, error, fetchNextPage]);

  const items = useMemo(() => data?.pages.flatMap((page) => pick(page)?.nodes ?? []), [data, pick]);
  return {
    data: items,
    first: data?.pages[0],
    error,
    hasNextPage,
    isFetching,
    fetchNextPage,
    refetch,
  };
}

/** A change, which ends once all that is on screen has been read again. */
export function useChange<Input, Result>(change: (input: Input) => Promise<Result>) {
  return useMutation({ mutationFn: change, onSettled: refreshView });
}

export function useAction<Data, Variables extends object>(document: Document<Data, Variables>) {
  return useChange((variables: Variables) => request(document, variables));
}
