// Examples of other subgraphs. Each adds a field to Veinway's `Table`, under one of its two keys.

import { buildSubgraphSchema } from "@apollo/subgraph";
import { parse } from "graphql";

const FEDERATION = `extend schema
  @link(url: "https://specs.apollo.dev/federation/v2.3", import: ["@key"])`;

/** A service that has stored Veinway's ids. `stars` is a Map from a table's id to a count. */
export function reviews(stars) {
  const typeDefs = parse(`${FEDERATION}
    type Table @key(fields: "id") {
      id: ID!
      stars: Int
    }
    type Query {
      starredTables: [Table]!
    }
  `);
  const resolvers = {
    Table: { stars: (table) => stars.get(table.id) },
    Query: { starredTables: () => [...stars.keys()].map((id) => ({ id })) },
  };
  return buildSubgraphSchema({ typeDefs, resolvers });
}

/** A service that knows tables only by name. `bills` lists `{ source, table, cost }`. */
export function billing(bills) {
  const typeDefs = parse(`${FEDERATION}
    type Table @key(fields: "source { name } qualifiedName") {
      source: Source
      qualifiedName: String!
      monthlyCost: Float
    }
    type Source {
      name: String!
    }
    type Query {
      billedTables: [Table]!
    }
  `);
  const resolvers = {
    Table: {
      monthlyCost: ({ source, qualifiedName }) =>
        bills.find((bill) => bill.source === source?.name && bill.table === qualifiedName)?.cost,
    },
    Query: {
      billedTables: () =>
        bills.map((bill) => ({ source: { name: bill.source }, qualifiedName: bill.table })),
    },
  };
  return buildSubgraphSchema({ typeDefs, resolvers });
}
