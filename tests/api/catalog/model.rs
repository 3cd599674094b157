//! Random declarations, deletions and crawls agree with a simple model.

use std::collections::BTreeMap;

use rand::{RngExt, SeedableRng, rngs::StdRng, seq::SliceRandom};
use serde_json::{Value, json};
use veinway_tests::{Engine, Gateway, on_each_engine};

use super::support::*;

on_each_engine!(random_steps_agree_with_a_model);

type Columns = Vec<&'static str>;

#[derive(Default)]
struct Table {
    is_live: bool,
    is_crawled: bool,
    columns: Columns,
    versions: usize,
    description: Option<String>,
}

impl Table {
    fn reshape(&mut self, columns: Columns) {
        self.versions += usize::from(columns != self.columns);
        (self.is_live, self.columns) = (true, columns);
    }
}

async fn random_steps_agree_with_a_model(engine: Engine) {
    let (gateway, shop) = crawled(engine, "SELECT 1").await;
    let database =
        gateway.get("{ assets { nodes { qualifiedName } } }").await["nodes"][0]["qualifiedName"]
            .take();
    let text = if engine == Engine::Sqlite { "TEXT" } else { "text" };
    let random = &mut StdRng::seed_from_u64(engine as u64);
    let (mut source, mut model) =
        (BTreeMap::<String, Columns>::new(), BTreeMap::<String, Table>::new());
    let mut ids = BTreeMap::<String, Value>::new();
    for step in 0..60 {
        let name = format!("t{}", random.random_range(0..4));
        let mut columns = vec!["a", "b", "c", "d"];
        columns.shuffle(random);
        columns.truncate(random.random_range(1..=3));
        let table = model.entry(name.clone()).or_default();
        match random.random_range(0..9) {
            0 | 1 => {
                let list = columns.join(" text, ");
                shop.run(&format!(
                    "DROP TABLE IF EXISTS {name}; CREATE TABLE {name} ({list} text)"
                ))
                .await;
                source.insert(name, columns);
            }
            2 => {
                shop.run(&format!("DROP TABLE IF EXISTS {name}")).await;
                source.remove(&name);
            }
            3 if !(table.is_live && table.is_crawled) => {
                let column = |name| json!({ "name": name, "dataType": text, "isNullable": true });
                let input = json!({ "name": format!("{}.{name}", database.as_str().unwrap()), "source": "shop",
                    "columns": columns.iter().map(column).collect::<Vec<_>>() });
                put(&gateway, PUT_TABLE, input).await;
                table.reshape(columns);
                table.is_crawled = false;
            }
            4 if table.is_live => {
                table.description = random.random_bool(0.7).then(|| format!("Step {step}"));
                gateway.ask(DESCRIBE, json!({ "id": ids[&name], "text": table.description })).await;
            }
            5 if table.is_live => {
                gateway.ask(DELETE, json!({ "id": ids[&name] })).await;
                table.is_live = false;
            }
            _ => {
                let crawl = "mutation { crawlSource(name: \"shop\", wait: true, allowMassDelete: true) { state } }";
                assert_eq!(gateway.get(crawl).await["state"], "SUCCEEDED");
                model.values_mut().for_each(|table| table.is_live &= !table.is_crawled);
                for (name, columns) in &source {
                    let table = model.entry(name.clone()).or_default();
                    table.reshape(columns.clone());
                    table.is_crawled = true;
                }
            }
        }
        compare(&gateway, &model, &mut ids, step).await;
    }
}

/// `ids` holds the id that each table and column had when it was first seen, which it must keep.
async fn compare(
    gateway: &Gateway,
    model: &BTreeMap<String, Table>,
    ids: &mut BTreeMap<String, Value>,
    step: usize,
) {
    let all = "{ tables { nodes { id name description schemaVersions { totalCount } columns { nodes { id name } } } } }";
    let actual = gateway.get(all).await["nodes"].take();
    let mut id =
        |name: String, seen: &Value| ids.entry(name).or_insert_with(|| seen["id"].clone()).clone();
    let mut expected = Vec::new();
    for (index, (name, table)) in model.iter().filter(|(_, table)| table.is_live).enumerate() {
        let seen = &actual[index];
        let column = |(index, column)| json!({ "id": id(format!("{name}.{column}"), &seen["columns"]["nodes"][index]), "name": column });
        let columns: Vec<_> = table.columns.iter().enumerate().map(column).collect();
        expected.push(
            json!({ "id": id(name.clone(), seen), "name": name, "description": table.description,
            "schemaVersions": { "totalCount": table.versions }, "columns": { "nodes": columns } }),
        );
    }
    assert_eq!(actual, json!(expected), "after step {step}");
}
