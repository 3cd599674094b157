import { graphql } from "../api/generated";
import type { DetailsFragment } from "../api/generated/graphql";
import { POLLED, useAnswer } from "../api/hooks";
import type { Answer } from "../ui/states";

export type Asset = DetailsFragment;

graphql(`
  fragment Script on Script {
    text
    dialect
    defaultDatabase
    changedAt
    diagnostics {
      kind
      message
      line
      column
    }
  }
`);

graphql(`
  fragment Details on Asset {
    ...AssetLink
    ...Labels
    ...Health
    aliases
    properties
    updatedAt
    descriptionVersion
    descriptions {
      origin
      text
    }
    owners {
      id
      name
      displayName
      email
    }
    ... on Table {
      rowCount
      sizeBytes
      crawledAt
      hasSchema
      storage {
        location
        format
      }
      partitions(first: 0) {
        totalCount
      }
      openAlerts {
        ...AlertRow
      }
      sql {
        ...Script
      }
    }
    ... on Column {
      dataset {
        id
      }
      dataType
      isNullable
      defaultValue
      statistics {
        nullFraction
        distinctCount
      }
      foreignKeys {
        referencedTableName
        referencedTable {
          ...AssetLink
        }
      }
      tagFlows {
        ...TagFlow
      }
      masks {
        ...ColumnMask
      }
    }
    ... on Job {
      url
      sql {
        ...Script
      }
    }
    ... on Dashboard {
      url
      sql {
        ...Script
      }
    }
    ... on Application {
      url
      lifecycle
    }
    ... on Api {
      method
      path
      version
      lifecycle
    }
    ... on File {
      location
      format
    }
    ... on Topic {
      location
      format
    }
  }
`);

const AssetDetails = graphql(`
  query Asset($id: ID!) {
    node(id: $id) {
      id
      ...Details
    }
  }
`);

/** Its data is null if nothing, or something other than an asset, has this id. */
export function useAsset(id: string): Answer<Asset | null> {
  const { data, error, refetch } = useAnswer(AssetDetails, { id }, POLLED);
  const asset = data && (data.node && "qualifiedName" in data.node ? data.node : null);
  return { data: asset, error, refetch };
}

export const hasColumns = (kind: string) =>
  ["TABLE", "FILE", "TOPIC", "DASHBOARD", "API"].includes(kind);
