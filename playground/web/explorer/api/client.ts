// The one way to the gateway: typed documents over HTTP, and a cache of their answers.

import type { DocumentTypeDecoration } from "@graphql-typed-document-node/core";
import { QueryCache, QueryClient } from "@tanstack/react-query";
import { ClientError, GraphQLClient } from "graphql-request";

import { credentialHeaders } from "../../credential";

export type Document<Data, Variables> = DocumentTypeDecoration<Data, Variables> & {
  toString(): string;
};

const client = new GraphQLClient(`${location.origin}/graphql`, { headers: credentialHeaders });

export async function request<Data, Variables extends object>(
  document: Document<Data, Variables>,
  variables: NoInfer<Variables>,
  signal?: AbortSignal,
): Promise<Data> {
  const reply = await client.rawRequest<Data>({
    query: document.toString(),
    variables,
    signal,
  });
  return reply.data;
}

/** What the gateway said went wrong; nothing if it could not be reached. */
export const apiError = (error: unknown) =>
  error instanceof ClientError ? error.response.errors?.[0] : undefined;

export const hasCode = (error: unknown, code: string) => apiError(error)?.extensions.code === code;

/** A refusal that the page has put into words of its own. */
export class Refusal extends Error {}

/** What failed because the gateway or its store was away is asked for until they are back. */
export const retryMs = (error: Error | null) =>
  error !== null && (!apiError(error) || hasCode(error, "UNAVAILABLE")) && 5000;

export const SESSION = "session";

export const cache: QueryClient = new QueryClient({
  queryCache: new QueryCache({
    onError(error, { queryKey }) {
      // A key can expire at any time. Asking for the session again brings up the sign-in page.
      if (hasCode(error, "UNAUTHENTICATED") && queryKey[0] !== SESSION) {
        void cache.resetQueries({ queryKey: [SESSION] });
      }
    },
  }),
  defaultOptions: {
    // The gateway may be on this machine, so it is tried even while the browser is offline.
    queries: {
      networkMode: "always",
      staleTime: 5000,
      refetchInterval: ({ state }) => retryMs(state.error),
      retry: (failures, error) => failures < 2 && !apiError(error),
    },
    mutations: { networkMode: "always" },
  },
});

/** Reads all that is on screen again. The session stays, since a new one would restart the stream. */
export const refreshView = () =>
  cache.invalidateQueries({ predicate: ({ queryKey }) => queryKey[0] !== SESSION });
