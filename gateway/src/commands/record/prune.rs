//! Deletes the jobs of a collection whose files are gone.

use std::collections::HashSet;

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Value, json};
use veinway_model::AssetKind;

use crate::commands::client::{PageInfo, Server};

const LIST: &str = "query($kind: AssetKind!, $after: String) {
    answer: assets(kinds: [$kind], first: 500, after: $after) { pageInfo { hasNextPage endCursor }
    nodes { id name ... on Job { sql { collection } } ... on Dashboard { sql { collection } } } } }";
const DELETE: &str = "mutation($id: ID!) { answer: deleteAsset(id: $id) { id } }";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Page {
    nodes: Vec<Recorded>,
    page_info: PageInfo,
}

#[derive(Deserialize)]
struct Recorded {
    id: String,
    name: String,
    sql: Option<Script>,
}

#[derive(Deserialize)]
struct Script {
    collection: Option<String>,
}

/// Deletes the assets of this kind in `collections` that are not among `kept`, and gives their names.
pub async fn prune(
    server: &Server,
    kind: AssetKind,
    collections: &HashSet<&str>,
    kept: &HashSet<&str>,
) -> Result<Vec<String>> {
    let is_gone = |job: &Recorded| {
        let collection = job.sql.as_ref().and_then(|sql| sql.collection.as_deref());
        collection.is_some_and(|name| collections.contains(name))
            && !kept.contains(job.name.as_str())
    };
    let (mut gone, mut after) = (Vec::new(), None);
    loop {
        let page: Page = server.ask(LIST, json!({ "kind": kind, "after": after })).await?;
        gone.extend(page.nodes.into_iter().filter(is_gone));
        after = page.page_info.next();
        if after.is_none() {
            break;
        }
    }
    for job in &gone {
        server.ask::<Value>(DELETE, json!({ "id": job.id })).await?;
    }
    Ok(gone.into_iter().map(|job| job.name).collect())
}
