//! Three public projects import to the counts that their files give.
//!
//! `VEINWAY_TEST_SHARED` names a folder that holds their artifacts under `data/dbt`.

use std::collections::BTreeSet;

use veinway_tests::Engine;

use super::*;
use crate::start;

struct Counts {
    summary: &'static str,
    tables: usize,
    columns: usize,
    jobs: usize,
    rules: usize,
    passed: usize,
    /// The models whose SQL reads no table, and so have no lineage.
    generated: &'static [&'static str],
}

fn list<'a>(value: &'a Value, pointer: &str) -> &'a [Value] {
    value.pointer(pointer).unwrap().as_array().unwrap()
}

/// The tables that a node depends on, through any ephemeral models.
fn parents(manifest: &Value, node: &Value) -> BTreeSet<String> {
    let tables = |id: &Value| {
        let id = id.as_str().unwrap();
        let parent = manifest["nodes"].get(id).unwrap_or(&manifest["sources"][id]);
        match parent["config"]["materialized"] == "ephemeral" {
            true => parents(manifest, parent),
            false => [name_of(parent)].into(),
        }
    };
    list(node, "/depends_on/nodes").iter().flat_map(tables).collect()
}

fn name_of(node: &Value) -> String {
    let parts = ["database", "schema", "alias", "identifier"];
    parts.iter().filter_map(|part| node[*part].as_str()).join(".")
}

async fn check(project: &str, expected: Counts) {
    let shared = std::env::var("VEINWAY_TEST_SHARED").expect("VEINWAY_TEST_SHARED is not set");
    let (gateway, folder) = (start(Engine::Sqlite).await, format!("{shared}/data/dbt/{project}"));
    let run =
        async || String::from_utf8(gateway.cli(&["import", "dbt", &folder]).await.stdout).unwrap();
    assert_eq!(run().await.trim(), format!("SUCCEEDED: {}; 0 removed", expected.summary));
    let before = gateway.cursor().await;
    run().await;
    assert_eq!(gateway.cursor().await, before);

    let all = "{ tables(first: 500) { nodes { status columns(first: 500) { totalCount }
        rules { latestResult { outcome } } } } }";
    let all = gateway.get(all).await;
    let tables = list(&all, "/nodes");
    assert_eq!(each(&all["nodes"], "/status"), vec!["ACTIVE"; expected.tables]);
    let columns = tables.iter().map(|table| table["columns"]["totalCount"].as_u64().unwrap());
    assert_eq!(columns.sum::<u64>(), expected.columns as u64);
    let rules = tables.iter().flat_map(|table| list(table, "/rules")).collect_vec();
    let passed = rules.iter().filter(|rule| rule["latestResult"]["outcome"] == "PASSED");
    assert_eq!((rules.len(), passed.count()), (expected.rules, expected.passed));

    let manifest = std::fs::read(format!("{folder}/manifest.json")).unwrap();
    let manifest: Value = serde_json::from_slice(&manifest).unwrap();
    let models = manifest["nodes"].as_object().unwrap().values().filter(|node| {
        node["resource_type"] == "model" && node["config"]["materialized"] != "ephemeral"
    });
    assert_eq!(models.clone().count(), expected.jobs);
    let mut generated = Vec::new();
    for model in models {
        let fields = "lineage(downstream: 0) { edges { fromAsset { qualifiedName }
            job { ... on Job { sql { diagnostics { message } } } } } }
            columns(first: 500) { nodes { lineage(downstream: 0) { edges { use } } } }";
        let (name, found) = (name_of(model), table(&gateway, &name_of(model), fields).await);
        let edges = &found["lineage"]["edges"];
        let inputs =
            each(edges, "/fromAsset/qualifiedName").into_iter().filter(|from| *from != name);
        assert_eq!(inputs.collect::<BTreeSet<_>>(), parents(&manifest, model), "{name}");
        for diagnostics in each(edges, "/job/sql/diagnostics") {
            assert_eq!(diagnostics, "[]", "{name}");
        }
        if each(&found["columns"]["nodes"], "/lineage/edges").iter().all(|edges| edges == "[]") {
            generated.push(model["name"].as_str().unwrap());
        }
    }
    assert_eq!(generated.into_iter().sorted().collect_vec(), expected.generated);
}

#[tokio::test]
#[ignore = "needs the shared data"]
async fn jaffle_shop_on_duckdb() {
    let summary = "jaffle_shop: 13 models, 6 seeds, 6 sources, 17 dependencies, 27 tests";
    let generated = &["metricflow_time_spine"];
    let counts =
        Counts { summary, tables: 19, columns: 112, jobs: 13, rules: 27, passed: 0, generated };
    check("jaffle_shop", counts).await;
}

#[tokio::test]
#[ignore = "needs the shared data"]
async fn jaffle_shop_on_spark_with_manifest_v4() {
    let summary = "jaffle_shop: 5 models, 3 seeds, 8 dependencies, 20 tests, 20 test results";
    // The catalog has 31 columns. It lacks `customers`, whose SQL gives 7.
    let counts = Counts {
        summary,
        tables: 8,
        columns: 31 + 7,
        jobs: 5,
        rules: 20,
        passed: 20,
        generated: &[],
    };
    check("jaffle_shop_classic", counts).await;
}

#[tokio::test]
#[ignore = "needs the shared data"]
async fn jira_on_postgres_with_ephemeral_models() {
    let summary =
        "jira_integration_tests: 61 models, 22 seeds, 18 sources, 108 dependencies, 40 tests";
    let counts = Counts {
        summary,
        tables: 70,
        columns: 720,
        jobs: 48,
        rules: 40,
        passed: 0,
        generated: &[],
    };
    check("fivetran_jira", counts).await;
}
