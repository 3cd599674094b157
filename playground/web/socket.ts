import type { ClientOptions } from "graphql-ws";

/** How both pages subscribe: they go on trying for as long as the gateway is away. */
export const RECONNECTING = {
  url: `${location.origin.replace(/^http/, "ws")}/graphql`,
  shouldRetry: () => true,
  retryAttempts: Infinity,
  retryWait: (tries) => new Promise((done) => setTimeout(done, Math.min(500 * 2 ** tries, 5000))),
} satisfies ClientOptions;
