//! Tags that follow DIRECT column edges.

use std::collections::{BTreeMap, BTreeSet};

use rand::{RngExt, SeedableRng, rngs::StdRng};
use serde_json::json;
use veinway_tests::{Engine, on_each_engine};

use super::*;
use crate::start;

on_each_engine!(
    a_tag_follows_values_until_it_is_stopped_or_its_edge_goes,
    a_tag_lists_each_live_asset_once
);

/// Each column of a table that has a tag, with where it came from if it is inherited.
async fn tagged(gateway: &Gateway) -> BTreeMap<String, Option<String>> {
    let query = "{ tables { nodes { columns { nodes {
        qualifiedName tags { name } tagFlows { inheritedFrom { qualifiedName } } } } } } }";
    let tables = gateway.get(query).await;
    let columns = tables["nodes"].as_array().unwrap().iter();
    let columns = columns.flat_map(|table| table["columns"]["nodes"].as_array().unwrap());
    let name = |column: &Value| column["qualifiedName"].as_str().map(String::from);
    let columns = columns.filter(|column| column["tags"] != json!([]));
    columns
        .map(|column| (name(column).unwrap(), name(&column["tagFlows"][0]["inheritedFrom"])))
        .collect()
}

async fn stop(gateway: &Gateway, column: &str, tag: &Value, is_stopped: bool) {
    let column = gateway.id(column).await;
    let stop = format!(
        "mutation {{ stopTag(columnId: {column}, tagId: {tag}, stopped: {is_stopped}) {{ id }} }}"
    );
    gateway.get(&stop).await;
}

async fn a_tag_follows_values_until_it_is_stopped_or_its_edge_goes(store: Engine) {
    let gateway = start(store).await;
    let names = async || tagged(&gateway).await.into_keys().join(" ");
    declare(&gateway, &["a(id mail)", "b(id mail)", "c(mail)"]).await;
    let tag = create(&gateway, "Tag", json!({ "name": "PII", "propagates": true })).await;
    gateway.record("ab", "INSERT INTO b SELECT id, lower(mail) FROM a WHERE mail <> ''").await;
    label(&gateway, "addTags", "a.mail", &tag).await;
    gateway
        .record("bc", "INSERT INTO c SELECT mail FROM b; INSERT INTO b SELECT 1, mail FROM c")
        .await;
    assert_eq!(names().await, "a.mail b.mail c.mail");
    assert_eq!(tagged(&gateway).await["c.mail"].as_deref(), Some("a.mail"));

    stop(&gateway, "b.mail", &tag, true).await;
    assert_eq!(names().await, "a.mail");
    stop(&gateway, "b.mail", &tag, false).await;
    for (propagates, expected) in [(false, "a.mail"), (true, "a.mail b.mail c.mail")] {
        let update = format!(
            "mutation {{ updateTag(id: {tag}, input: {{ propagates: {propagates} }}) {{ id }} }}"
        );
        gateway.get(&update).await;
        assert_eq!(names().await, expected);
    }

    // The cycle between `b` and `c` must not keep the tag alive.
    gateway.record("ab", "INSERT INTO b SELECT id, '' FROM a").await;
    assert_eq!(names().await, "a.mail");
}

async fn a_tag_lists_each_live_asset_once(store: Engine) {
    let gateway = start(store).await;
    declare(&gateway, &["a(mail)", "b(mail)", "c(mail)", "gone(mail)"]).await;
    let tag = create(&gateway, "Tag", json!({ "name": "PII", "propagates": true })).await;
    gateway.record("ab", "INSERT INTO b SELECT mail FROM a").await;
    // `b.mail` inherits it, and is then given it as well.
    for asset in ["a.mail", "b.mail", "c.mail", "gone"] {
        label(&gateway, "addTags", asset, &tag).await;
    }
    let gone = gateway.id("gone").await;
    gateway.get(&format!("mutation {{ deleteAsset(id: {gone}) {{ id }} }}")).await;

    let query = "query($after: String) { tag(name: \"PII\") { assets(first: 1, after: $after) {
        totalCount nodes { qualifiedName } pageInfo { hasNextPage endCursor } } } }";
    let mut after = Value::Null;
    for name in ["c.mail", "b.mail", "a.mail"] {
        let mut page = gateway.ask(query, json!({ "after": after })).await["assets"].take();
        assert_eq!(page["nodes"], json!([{ "qualifiedName": name }]));
        assert_eq!(page["totalCount"], 3);
        assert_eq!(page["pageInfo"]["hasNextPage"], name != "a.mail");
        after = page["pageInfo"]["endCursor"].take();
    }
}

#[derive(Debug, Default)]
struct Model {
    /// Each column's inputs.
    inputs: BTreeMap<usize, Vec<usize>>,
    given: BTreeSet<usize>,
    stopped: BTreeSet<usize>,
}

impl Model {
    /// The columns that a tag given to `source` reaches.
    fn reach(&self, source: usize) -> BTreeSet<usize> {
        let mut reached = BTreeSet::from([source]);
        for _ in 0..self.inputs.len() {
            for (column, inputs) in &self.inputs {
                let inherits = !self.stopped.contains(column) && !self.given.contains(column);
                if inherits && inputs.iter().any(|input| reached.contains(input)) {
                    reached.insert(*column);
                }
            }
        }
        reached
    }
}

#[tokio::test]
async fn inherited_tags_agree_with_a_simple_model() {
    const COLUMNS: usize = 7;
    let gateway = start(Engine::Sqlite).await;
    let name = |column: usize| format!("t{column}.x");
    for column in 0..COLUMNS {
        gateway.put_table(&format!("t{column}"), &["x"]).await;
    }
    let tag = create(&gateway, "Tag", json!({ "name": "PII", "propagates": true })).await;
    let (mut random, mut model) = (StdRng::seed_from_u64(5), Model::default());
    for step in 0..150 {
        let column = random.random_range(0..COLUMNS);
        match random.random_range(0..4) {
            0 => {
                let is_given = random.random_bool(0.35);
                label(
                    &gateway,
                    if is_given { "addTags" } else { "removeTags" },
                    &name(column),
                    &tag,
                )
                .await;
                _ = if is_given { model.given.insert(column) } else { model.given.remove(&column) };
            }
            1 => {
                let is_stopped = random.random_bool(0.3);
                stop(&gateway, &name(column), &tag, is_stopped).await;
                _ = if is_stopped {
                    model.stopped.insert(column)
                } else {
                    model.stopped.remove(&column)
                };
            }
            _ => {
                let inputs = (0..COLUMNS).filter(|_| random.random_bool(0.22)).collect_vec();
                let reads =
                    inputs.iter().map(|input| format!(" UNION SELECT x FROM t{input}")).join("");
                gateway
                    .record(
                        &format!("job{column}"),
                        &format!("INSERT INTO t{column} SELECT 1{reads}"),
                    )
                    .await;
                model.inputs.insert(column, inputs);
            }
        }
        let mut sources = BTreeMap::<_, Vec<_>>::new();
        for &source in &model.given {
            for column in model.reach(source) {
                sources
                    .entry(name(column))
                    .or_default()
                    .push((column != source).then(|| name(source)));
            }
        }
        let found = tagged(&gateway).await;
        let agrees = found.keys().eq(sources.keys())
            && found.iter().all(|(column, source)| sources[column].contains(source));
        assert!(agrees, "at step {step}, {found:?} is not what follows from {model:?}");
    }
}
