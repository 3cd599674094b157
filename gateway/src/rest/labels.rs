//! Terms and tags.

use aide::axum::routing::{get, post, put};
use axum::{Json, extract::Path};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use veinway_catalog::{Error, Result};

use super::{
    Routes,
    client::{Client, given, shape},
    envelope::{Reply, success},
};

const TERM: &str = "{ id name definition category synonyms status owner { name } version }";
pub(super) const TAG: &str = "{ id name color description }";

pub(super) fn routes() -> Routes {
    Routes::new()
        .api_route("/api/v1/metadata/terms", get(terms).post(create_term))
        .api_route("/api/v1/metadata/terms/{termId}", put(update_term))
        .api_route("/api/v1/metadata/tags", get(tags).post(create_tag))
        .api_route("/api/v1/metadata/assets/{assetType}/{assetId}/tags", post(add_tags))
}

/// An object in GraphQL, and just its name here.
#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(from = "Value")]
pub(super) struct Named(String);

impl From<Value> for Named {
    fn from(object: Value) -> Self {
        Self(object["name"].as_str().unwrap_or_default().into())
    }
}

#[derive(Deserialize, Serialize, JsonSchema)]
pub(super) struct Tag {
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
    /// Send it back in an update, to overwrite no edit that you have not seen.
    version: String,
}

async fn terms(client: Client) -> Reply<Vec<Term>> {
    success(shape(client.list("terms", TERM).await?.into())?)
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
    /// For an update: the term's, as it was read. If it has changed since, the status is 409.
    version: Option<String>,
}

impl TermInput {
    async fn into_graphql(self, client: &Client) -> Result<Value> {
        let Self { name, definition, category, synonyms, owner, status, .. } = self;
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
        "mutation($id: ID!, $input: UpdateTermInput!, $version: String) {{ it: updateTerm(id: $id, input: $input, version: $version) {TERM} }}"
    );
    let (version, input) = (term.version.clone(), term.into_graphql(&client).await?);
    let variables = json!({ "id": of.term_id, "input": input, "version": version });
    success(shape(client.ask(&update, variables).await?)?)
}

async fn tags(client: Client) -> Reply<Vec<Tag>> {
    success(shape(client.list("tags", TAG).await?.into())?)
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
    if client.node("asset", id.clone(), "... on Asset { kind }").await?["kind"] != kind {
        Err(Error::not_found("assetId", format!("such {}", of.asset_type)))?;
    }
    let add = format!(
        "mutation($id: ID!, $tags: [ID!]!) {{ it: addTags(assetId: $id, tagIds: $tags) {{ tags {TAG} }} }}"
    );
    success(shape(
        client.ask(&add, json!({ "id": id, "tags": tags.tag_ids })).await?["tags"].take(),
    )?)
}
