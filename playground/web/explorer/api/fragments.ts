// Selections that several pages share.

import { graphql } from "./generated";

graphql(`
  fragment AssetLink on Asset {
    id
    kind
    name
    qualifiedName
    status
    source {
      name
    }
    ... on Table {
      tableType
    }
  }
`);

graphql(`
  fragment Health on Table {
    quality {
      score
      failedCount
      errorCount
    }
  }
`);

graphql(`
  fragment AssetRow on Asset {
    ...AssetLink
    description
    ...Health
  }
`);

graphql(`
  fragment Labels on Asset {
    tags {
      id
      name
      color
      mask
    }
    terms {
      id
      name
      status
    }
  }
`);

graphql(`
  fragment Page on PageInfo {
    hasNextPage
    endCursor
  }
`);
