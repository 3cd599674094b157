//! After any write, a gateway with a cache answers as one without.

use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};
use serde_json::{Value, json};
use veinway_tests::{Engine, Gateway, each, on_each_engine};

use super::{labels::create, support::*};
use crate::setup;

on_each_engine!(another_replicas_random_writes_show_at_once);

const TABLES: [&str; 5] = ["a.one", "b.one", "a.two", "a.three", "b.four"];
const KINDS: [&str; 3] = ["Tag", "Term", "Owner"];
const FIELDS: &str = "fragment Fields on Asset { id qualifiedName status description updatedAt
    tags { name propagates } terms { name owner { name } } owners { name } }
    fragment Page on Table { ...Fields hasSchema database { ...Fields }
        columns { nodes { ...Fields dataType position } } }";

/// Every table in a list and by each of its names, and every asset that there has been by its id.
fn everything(ids: &[String]) -> String {
    let names = TABLES.iter().flat_map(|name| [*name, &name[2..]]).enumerate();
    let named = names.map(|(n, name)| format!("t{n}: table(name: \"{name}\") {{ ...Page }}"));
    let nodes = ids.iter().map(|id| format!("{id}: node(id: \"{id}\") {{ ...Fields }}"));
    let fields = named.chain(nodes).collect::<Vec<_>>().join(" ");
    format!("{{ tables {{ nodes {{ ...Page }} }} {fields} }} {FIELDS}")
}

async fn another_replicas_random_writes_show_at_once(store: Engine) {
    let mut setup = setup().on(store).await;
    if store == Engine::Sqlite {
        setup = setup.sharing_its_file();
    }
    let plain = setup.clone().with(&["--cache-mb=0"]).start().await;
    let cached = setup.replica().start().await;
    compare_after_random_writes(&plain, &cached, &plain, store as u64).await;
}

#[tokio::test]
async fn a_sole_writers_random_writes_show_at_once() {
    let shared = setup().sharing_its_file();
    let cached = shared.clone().env("VEINWAY_DATABASE", "").start().await;
    let plain = shared.replica().with(&["--cache-mb=0"]).start().await;
    compare_after_random_writes(&cached, &cached, &plain, 3).await;
}

async fn compare_after_random_writes(
    writer: &Gateway,
    cached: &Gateway,
    plain: &Gateway,
    seed: u64,
) {
    let random = &mut StdRng::seed_from_u64(seed);
    let (mut assets, mut labels) = (Vec::new(), KINDS.map(|_| Vec::new()));
    for name in TABLES {
        writer.put_table(name, &["x", "y"]).await;
    }
    let (mut accepted, mut saved) = (0, 0);
    for step in 0..50 {
        let listed = plain.get("{ tables { nodes { id columns { nodes { id } } } } }").await;
        let tables = listed["nodes"].as_array().unwrap();
        let columns = tables.iter().flat_map(|table| each(&table["columns"]["nodes"], "/id"));
        assets.extend(columns.chain(each(&listed["nodes"], "/id")));
        assets.sort();
        assets.dedup();

        let query = everything(&assets);
        let before = cached.send(&query, Value::Null).await;
        let reply = write(writer, random, step, &assets, &mut labels).await;
        accepted += usize::from(reply.get("errors").is_none());
        let (ours, right) = (cached.send(&query, Value::Null), plain.send(&query, Value::Null));
        let (ours, right) = (ours.await, right.await);
        assert!(right["data"]["tables"].is_object(), "{right}");
        assert_eq!(ours["data"], right["data"], "after step {step}, which gave {reply}");
        let queries = |reply: &Value| reply["extensions"]["cost"]["storeQueries"].as_u64();
        saved += usize::from(queries(&before) < queries(&right));
    }
    assert!(accepted > 25 && saved > 25, "{accepted} writes; the cache served {saved} reads");
}

/// It may be refused, as when its asset is deleted.
async fn write(
    gateway: &Gateway,
    random: &mut StdRng,
    step: usize,
    assets: &[String],
    labels: &mut [Vec<Value>; 3],
) -> Value {
    let [table, other] = [(); 2].map(|()| TABLES.choose(random).unwrap());
    let asset = json!(assets.choose(random).unwrap());
    let number = random.random_range(0..3);
    let (kind, labels) = (KINDS[number], &mut labels[number]);
    if labels.is_empty() {
        let mut input = json!({ "name": format!("label{step}") });
        if kind == "Tag" {
            input["propagates"] = true.into();
        }
        labels.push(create(gateway, kind, input).await);
    }
    let (label, ids) = (&labels[0].clone(), format!("{}Ids", kind.to_lowercase()));
    let sql = |sql: String| {
        format!("recordSql(input: {{ job: \"j{number}\", sql: \"{sql}\" }}) {{ sourceTables }}")
    };
    let mutation = match random.random_range(0..16) {
        0 | 1 => {
            let columns = ["x", "y", "z"].sample(random, 2);
            let columns: Vec<_> = columns.map(|name| json!({ "name": name })).collect();
            let input = json!({ "input": { "name": table, "columns": columns } });
            return gateway.send(PUT_TABLE, input).await;
        }
        2 | 3 => format!("setDescription(assetId: {asset}, description: \"{step}\") {{ id }}"),
        4..=7 => format!("add{kind}s(assetId: {asset}, {ids}: [{label}]) {{ id }}"),
        8 => format!("remove{kind}s(assetId: {asset}, {ids}: [{label}]) {{ id }}"),
        9 => format!("update{kind}(id: {label}, input: {{ name: \"new{step}\" }}) {{ id }}"),
        10 => format!("delete{kind}(id: {}) {{ id }}", labels.remove(0)),
        11 => format!("deleteAsset(id: {asset}) {{ id }}"),
        12 => {
            let tables = gateway.get("{ tables { nodes { id } } }").await;
            let ids = each(&tables["nodes"], "/id");
            let [from, into] = [(); 2].map(|()| json!(ids.choose(random)));
            format!("mergeAssets(from: {from}, into: {into}) {{ id }}")
        }
        13 => sql(format!("DROP TABLE {other}; ALTER TABLE {table} RENAME TO {other}")),
        _ => sql(format!("INSERT INTO {table} SELECT * FROM {other}")),
    };
    gateway.send(&format!("mutation {{ {mutation} }}"), Value::Null).await
}
