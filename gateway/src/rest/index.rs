//! One search document at a time, and syncs. A write goes to the record, and the index follows.

use aide::axum::routing::{get, post};
use axum::{Json, extract::Path};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use veinway_catalog::{Error, Result};
use veinway_model::search::SearchKind;

use super::{
    Routes,
    client::{Client, shape},
    envelope::{Reply, success},
    search::{DOCUMENT, Type, kind},
    task::{TASK, Task},
};

pub(super) fn routes() -> Routes {
    Routes::new()
        .api_route("/v1/search/{type}/{id}", get(read).delete(delete))
        .api_route("/v1/search/{type}/index", post(put))
        .api_route("/v1/search/sync/full", post(sync_all))
        .api_route("/v1/search/sync/{type}/full", post(sync_in_full))
        .api_route("/v1/search/sync/{type}/incremental", post(sync_changes))
}

#[derive(Deserialize, JsonSchema)]
struct Typed {
    /// A lower-case search kind; `app` is an application and `user` an owner.
    r#type: String,
    id: String,
}

/// What the mutations on a kind are named after.
fn noun(kind: SearchKind) -> Result<&'static str> {
    match kind {
        SearchKind::Tag => Ok("Tag"),
        SearchKind::Term => Ok("Term"),
        SearchKind::Owner => Ok("Owner"),
        SearchKind::Alert | SearchKind::Audit => Err(Error::bad_input(
            "type",
            "alerts and audit entries are written by the server alone",
        )),
        _ => Ok("Asset"),
    }
}

async fn document(client: &Client, of: &Typed) -> Result<Value> {
    let kind = kind(&of.r#type)?;
    let found = client.node(&of.r#type, &*of.id, DOCUMENT).await?;
    let own =
        found["typename"].as_str().and_then(|name| name.trim_end_matches("Entry").parse().ok());
    if own == Some(kind) && found["status"] != "DELETED" {
        Ok(found)
    } else {
        Err(Error::not_found("id", format!("such {}", of.r#type)))
    }
}

async fn read(client: Client, Path(of): Path<Typed>) -> Reply<Value> {
    success(document(&client, &of).await?)
}

/// Returns what was deleted.
async fn delete(client: Client, Path(of): Path<Typed>) -> Reply<Value> {
    let (noun, deleted) = (noun(kind(&of.r#type)?)?, document(&client, &of).await?);
    client
        .ask(
            &format!("mutation($id: ID!) {{ it: delete{noun}(id: $id) {{ id }} }}"),
            json!({ "id": of.id }),
        )
        .await?;
    success(deleted)
}

/// Takes the fields of that kind's GraphQL input, and updates whatever has the same `name`.
async fn put(
    client: Client,
    Path(of): Path<Type>,
    Json(mut fields): Json<Map<String, Value>>,
) -> Reply<Value> {
    // Ids are ours to give.
    fields.remove("id");
    let kind = kind(&of.r#type)?;
    let (declared, call, id) = match noun(kind)? {
        "Asset" if kind == SearchKind::Table => {
            ("$input: PutTableInput!".into(), "putTable(input: $input)".into(), Value::Null)
        }
        "Asset" => {
            fields.insert("kind".into(), json!(kind));
            fields.extend(
                fields
                    .get("status")
                    .and_then(Value::as_str)
                    .map(|status| ("lifecycle".into(), status.to_uppercase().into())),
            );
            fields.remove("status");
            ("$input: PutAssetInput!".into(), "putAsset(input: $input)".into(), Value::Null)
        }
        noun => {
            let find = format!(
                "query($name: String!) {{ it: {}(name: $name) {{ id }} }}",
                noun.to_lowercase()
            );
            match client.ask(&find, json!({ "name": fields.get("name") })).await?["id"].take() {
                Value::Null => (
                    format!("$input: Create{noun}Input!"),
                    format!("create{noun}(input: $input)"),
                    Value::Null,
                ),
                id => (
                    format!("$id: ID!, $input: Update{noun}Input!"),
                    format!("update{noun}(id: $id, input: $input)"),
                    id,
                ),
            }
        }
    };
    let written = client
        .ask(
            &format!("mutation({declared}) {{ it: {call} {{ id }} }}"),
            json!({ "id": id, "input": fields }),
        )
        .await?;
    success(
        document(&client, &Typed { r#type: of.r#type, id: shape(written["id"].clone())? }).await?,
    )
}

async fn sync(client: Client, mode: &str, kind: Option<SearchKind>) -> Reply<Task> {
    let start = format!(
        "mutation($mode: SyncMode!, $kind: SearchKind) {{
            it: syncSearch(mode: $mode, kind: $kind) {{ {TASK} }} }}"
    );
    success(shape(client.ask(&start, json!({ "mode": mode, "kind": kind })).await?)?)
}

async fn sync_all(client: Client) -> Reply<Task> {
    sync(client, "FULL", None).await
}

async fn sync_in_full(client: Client, Path(of): Path<Type>) -> Reply<Task> {
    sync(client, "FULL", Some(kind(&of.r#type)?)).await
}

async fn sync_changes(client: Client, Path(of): Path<Type>) -> Reply<Task> {
    sync(client, "INCREMENTAL", Some(kind(&of.r#type)?)).await
}
