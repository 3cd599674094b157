import { explorerPlugin } from "@graphiql/plugin-explorer";
import { createGraphiQLFetcher, type Fetcher } from "@graphiql/toolkit";
import { GraphiQL } from "graphiql";
import { createClient } from "graphql-ws";
import { createRoot } from "react-dom/client";

import { credentialHeaders, onSignOut } from "../credential";
import { RECONNECTING } from "../socket";
import { prepareTabs } from "./tabs";

import "graphiql/style.css";
import "@graphiql/plugin-explorer/style.css";
import "./style.css";

const fetcher: Fetcher = (params, options) => {
  // Whoever signed in to the explorer is signed in here, unless the headers editor says otherwise.
  const headers = credentialHeaders();
  return createGraphiQLFetcher({
    url: `${location.origin}/graphql`,
    enableIncrementalDelivery: false,
    headers,
    // A browser cannot set headers on a WebSocket, so they go as the payload of `connection_init`.
    // The client connects only if the operation is a subscription.
    wsClient: createClient({
      ...RECONNECTING,
      connectionParams: { ...headers, ...options?.headers },
    }),
  })(params, options);
};

// That ends the subscriptions, and clears the replies that were read with the key.
onSignOut(() => location.reload());

const container = document.getElementById("graphiql");
if (!container) throw new Error("The page has no #graphiql element");

createRoot(container).render(
  <GraphiQL
    fetcher={fetcher}
    plugins={[explorerPlugin()]}
    defaultTabs={await prepareTabs(new URLSearchParams(location.hash.slice(1) || location.search))}
  >
    <GraphiQL.Logo>Veinway</GraphiQL.Logo>
  </GraphiQL>,
);
