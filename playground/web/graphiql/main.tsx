import { explorerPlugin } from "@graphiql/plugin-explorer";
import { createGraphiQLFetcher } from "@graphiql/toolkit";
import { GraphiQL } from "graphiql";
import { createRoot } from "react-dom/client";

import { credentialHeaders } from "../credential";
import { prepareTabs } from "./tabs";

import "graphiql/style.css";
import "@graphiql/plugin-explorer/style.css";
import "./style.css";

const endpoint = `${location.origin}/graphql`;

// A browser cannot set headers on a WebSocket, so for subscriptions the fetcher
// sends those of the headers editor as the payload of `connection_init`.
const fetcher = createGraphiQLFetcher({
  url: endpoint,
  subscriptionUrl: endpoint.replace(/^http/, "ws"),
  enableIncrementalDelivery: false,
  // Whoever signed in to the explorer is signed in here, unless the headers editor says otherwise.
  headers: credentialHeaders(),
  wsConnectionParams: credentialHeaders(),
});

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
