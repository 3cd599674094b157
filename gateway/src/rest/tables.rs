//! Tables and their columns.

use aide::axum::routing::get;
use axum::extract::{Path, Query};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use veinway_catalog::Result;

use super::{
    Routes,
    client::{Client, shape},
    envelope::{Reply, success},
    labels::{Named, TAG, Tag},
};

const TABLE: &str = "... on Table { id name qualifiedName description status tableType rowCount sizeBytes
    database { name: qualifiedName } source { name } owners { name } tags { id name color description } }";

pub(super) fn routes() -> Routes {
    Routes::new()
        .api_route("/api/v1/metadata/search", get(search))
        .api_route("/api/v1/metadata/tables", get(tables))
        .api_route("/api/v1/metadata/tables/{tableId}", get(table))
        .api_route("/api/v1/metadata/tables/{tableId}/columns", get(columns))
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Table {
    id: String,
    name: String,
    qualified_name: String,
    #[schemars(with = "Option<String>")]
    database: Option<Named>,
    #[schemars(with = "Option<String>")]
    source: Option<Named>,
    description: Option<String>,
    status: String,
    table_type: Option<String>,
    row_count: Option<f64>,
    size_bytes: Option<f64>,
    #[schemars(with = "Vec<String>")]
    owners: Vec<Named>,
    tags: Vec<Tag>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Column {
    id: String,
    name: String,
    position: u32,
    data_type: Option<String>,
    description: Option<String>,
    is_nullable: Option<bool>,
    default_value: Option<String>,
    is_primary_key: bool,
    is_partition_key: bool,
    tags: Vec<Tag>,
}

#[derive(Deserialize, JsonSchema)]
struct TableSearch {
    keyword: Option<String>,
    database: Option<String>,
    /// Names, separated by commas. A table must carry all of them.
    tags: Option<String>,
    /// From 0.
    page: Option<usize>,
    /// At most 500. By default 20 for `search`, and 500 for `tables`.
    size: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
struct Tables {
    total: u64,
    items: Vec<Table>,
}

async fn find_tables(client: &Client, asked: TableSearch, size: usize) -> Result<Tables> {
    let (query, size) = (asked.keyword.unwrap_or_default(), asked.size.unwrap_or(size));
    let tags: Vec<_> = asked
        .tags
        .iter()
        .flat_map(|tags| tags.split(','))
        .map(str::trim)
        .filter(|tag| !tag.is_empty())
        .collect();
    let filter = json!({ "kinds": ["TABLE"], "database": asked.database.filter(|name| !name.is_empty()), "tags": tags });
    let after =
        client.skip_hits(&query, &filter, asked.page.unwrap_or(0).saturating_mul(size)).await?;
    let search = format!(
        "query($query: String!, $filter: SearchFilter, $first: Int!, $after: String) {{
            it: search(query: $query, filter: $filter, first: $first, after: $after, fresh: true) {{ totalCount nodes {{ node {{ {TABLE} }} }} }} }}"
    );
    let mut found = client
        .ask(&search, json!({ "query": query, "filter": filter, "first": size, "after": after }))
        .await?;
    let items =
        shape::<Vec<Value>>(found["nodes"].take())?.into_iter().map(|mut hit| hit["node"].take());
    Ok(Tables { total: shape(found["totalCount"].take())?, items: shape(items.collect())? })
}

async fn search(client: Client, Query(asked): Query<TableSearch>) -> Reply<Tables> {
    success(find_tables(&client, asked, 20).await?)
}

async fn tables(client: Client, Query(asked): Query<TableSearch>) -> Reply<Vec<Table>> {
    success(find_tables(&client, asked, 500).await?.items)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct TableId {
    /// A table's id, or its name.
    pub table_id: String,
}

async fn table(client: Client, Path(of): Path<TableId>) -> Reply<Table> {
    let id = client.asset_id(&of.table_id, Some("TABLE")).await?;
    success(shape(client.node("table", id, TABLE).await?)?)
}

async fn columns(client: Client, Path(of): Path<TableId>) -> Reply<Vec<Column>> {
    let page = format!(
        "query($id: ID!, $after: String) {{ it: node(id: $id) {{ ... on Table {{ columns(first: 500, after: $after) {{
            nodes {{ id name position dataType description isNullable defaultValue isPrimaryKey isPartitionKey tags {TAG} }}
            pageInfo {{ hasNextPage endCursor }} }} }} }} }}"
    );
    let id = client.asset_id(&of.table_id, Some("TABLE")).await?;
    success(shape(client.all(&page, json!({ "id": id }), "/columns").await?.into())?)
}
