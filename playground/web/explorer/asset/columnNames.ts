import { graphql } from "../api/generated";
import type { ColumnNamesQuery } from "../api/generated/graphql";
import { usePages } from "../api/hooks";

graphql(`
  fragment NamePage on ColumnConnection {
    totalCount
    pageInfo {
      ...Page
    }
    nodes {
      id
      name
      dataType
    }
  }
`);

export const ColumnNames = graphql(`
  query ColumnNames($id: ID!, $first: Int!, $after: String) {
    node(id: $id) {
      id
      ... on Table {
        columns(first: $first, after: $after) {
          ...NamePage
        }
      }
      ... on Dashboard {
        columns(first: $first, after: $after) {
          ...NamePage
        }
      }
      ... on File {
        columns(first: $first, after: $after) {
          ...NamePage
        }
      }
      ... on Topic {
        columns(first: $first, after: $after) {
          ...NamePage
        }
      }
      ... on Api {
        columns(first: $first, after: $after) {
          ...NamePage
        }
      }
    }
  }
`);

export const columnsIn = ({ node }: ColumnNamesQuery) =>
  node && "columns" in node ? node.columns : null;

export const useColumnNames = (id: string) =>
  usePages(ColumnNames, { id, first: 500 }, columnsIn, { all: true });
