//! Tables, columns, terms and tags.

use aide::axum::routing::{get, post, put};
use axum::{
    Json,
    extract::{Path, Query},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use veinway_catalog::{Error, Result};

use super::{
    Routes,
    client::{Client, given, shape},
    envelope::{Reply, success},
};

const TABLE: &str = "fragment T on Table { id name qualifiedName description status tableType rowCount sizeBytes
    database { name: qualifiedName } source { name } owners { name } tags { id name color description } }";
const TERM: &str = "{ id name definition category synonyms status owner { name } }";
const TAG: &str = "{ id name color description }";

pub(super) fn routes() -> Routes {
    Routes::new()
        .api_route("/api/v1/metadata/search", get(search))
        .api_route("/api/v1/metadata/tables", get(tables))
        .api_route("/api/v1/metadata/tables/{tableId}", get(table))
        .api_route("/api/v1/metadata/tables/{tableId}/columns", get(columns))
        .api_route("/api/v1/metadata/terms", get(terms).post(create_term))
        .api_route("/api/v1/metadata/terms/{termId}", put(update_term))
        .api_route("/api/v1/metadata/tags", get(tags).post(create_tag))
        .api_route("/api/v1/metadata/assets/{assetType}/{assetId}/tags", post(add_tags))
}

/// An object in GraphQL, and just its name here.
#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(from = "Value")]
struct Named(String);

impl From<Value> for Named {
    fn from(object: Value) -> Self {
        Self(object["name"].as_str().unwrap_or_default().into())
    }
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

#[derive(Deserialize, Serialize, JsonSchema)]
struct Tag {
    id: String,
    name: String,
    color: Option<String>,
    description: Option<String>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
struct Term {
    id: String,
    name: String,
    definition: Option<String>,
    category: Option<String>,
    synonyms: Vec<String>,
    #[schemars(with = "Option<String>")]
    owner: Option<Named>,
    status: String,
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
            it: search(query: $query, filter: $filter, first: $first, after: $after, fresh: true) {{ totalCount nodes {{ node {{ ...T }} }} }} }} {TABLE}"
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
    success(shape(
        client
            .find(
                "such table",
                &format!("query($id: ID!) {{ it: node(id: $id) {{ ...T }} }} {TABLE}"),
                json!({ "id": id }),
            )
            .await?,
    )?)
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

pub(super) async fn list(client: &Client, field: &str, selection: &str) -> Result<Value> {
    let page = format!(
        "query($after: String) {{ it: {field}(first: 500, after: $after) {{ nodes {selection} pageInfo {{ hasNextPage endCursor }} }} }}"
    );
    Ok(client.all(&page, json!({}), "").await?.into())
}

async fn terms(client: Client) -> Reply<Vec<Term>> {
    success(shape(list(&client, "terms", TERM).await?)?)
}

/// In an update, what is left out stays.
#[derive(Deserialize, JsonSchema)]
struct TermInput {
    name: Option<String>,
    definition: Option<String>,
    category: Option<String>,
    synonyms: Option<Vec<String>>,
    /// An owner's name.
    owner: Option<String>,
    /// DRAFT, APPROVED or DEPRECATED.
    status: Option<String>,
}

impl TermInput {
    async fn into_graphql(self, client: &Client) -> Result<Value> {
        let Self { name, definition, category, synonyms, owner, status } = self;
        let mut input = json!({ "name": name, "definition": definition, "category": category, "synonyms": synonyms, "status": status.map(|status| status.to_uppercase()) });
        if let Some(owner) = owner {
            let find = "query($name: String!) { it: owner(name: $name) { id } }";
            input["ownerId"] = client
                .find(&format!("owner named `{owner}`"), find, json!({ "name": owner }))
                .await?["id"]
                .take();
        }
        Ok(given(input))
    }
}

async fn create_term(client: Client, Json(term): Json<TermInput>) -> Reply<Term> {
    let create =
        format!("mutation($input: CreateTermInput!) {{ it: createTerm(input: $input) {TERM} }}");
    success(shape(
        client.ask(&create, json!({ "input": term.into_graphql(&client).await? })).await?,
    )?)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct TermId {
    term_id: String,
}

async fn update_term(
    client: Client,
    Path(of): Path<TermId>,
    Json(term): Json<TermInput>,
) -> Reply<Term> {
    let update = format!(
        "mutation($id: ID!, $input: UpdateTermInput!) {{ it: updateTerm(id: $id, input: $input) {TERM} }}"
    );
    success(shape(
        client
            .ask(&update, json!({ "id": of.term_id, "input": term.into_graphql(&client).await? }))
            .await?,
    )?)
}

async fn tags(client: Client) -> Reply<Vec<Tag>> {
    success(shape(list(&client, "tags", TAG).await?)?)
}

#[derive(Deserialize, Serialize, JsonSchema)]
struct TagInput {
    name: String,
    color: Option<String>,
    description: Option<String>,
}

async fn create_tag(client: Client, Json(tag): Json<TagInput>) -> Reply<Tag> {
    let create =
        format!("mutation($input: CreateTagInput!) {{ it: createTag(input: $input) {TAG} }}");
    success(shape(client.ask(&create, json!({ "input": tag })).await?)?)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct TypedAsset {
    /// `table`, `column`, `dashboard` and so on.
    asset_type: String,
    /// Its id, or its name.
    asset_id: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct TagIds {
    tag_ids: Vec<String>,
}

/// Returns all of the asset's tags.
async fn add_tags(
    client: Client,
    Path(of): Path<TypedAsset>,
    Json(tags): Json<TagIds>,
) -> Reply<Vec<Tag>> {
    let kind = super::search::kind(&of.asset_type)?.to_string();
    let id = client.asset_id(&of.asset_id, Some(&kind)).await?;
    if client
        .find(
            "such asset",
            "query($id: ID!) { it: node(id: $id) { ... on Asset { kind } } }",
            json!({ "id": id }),
        )
        .await?["kind"]
        != kind
    {
        Err(Error::not_found("assetId", format!("such {}", of.asset_type)))?;
    }
    let add = format!(
        "mutation($id: ID!, $tags: [ID!]!) {{ it: addTags(assetId: $id, tagIds: $tags) {{ tags {TAG} }} }}"
    );
    success(shape(
        client.ask(&add, json!({ "id": id, "tags": tags.tag_ids })).await?["tags"].take(),
    )?)
}
