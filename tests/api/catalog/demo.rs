//! `veinway serve --demo`.

use serde_json::json;
use veinway_tests::each;

use super::support::*;
use crate::setup;

const EVERYTHING: &str = "{ assets { nodes { id qualifiedName status description
    tags { id } terms { id } owners { id } lineage { edges { edgeId } }
    ... on Table { rules { id } schemaVersions { totalCount } } } } }";

#[tokio::test]
async fn the_demo_duplicates_nothing_and_keeps_to_itself() {
    let own = setup().start().await;
    own.put_table("mine", &[]).await;
    let own = own.stop().await;

    let demo = own.clone().with(&["--demo"]).start().await;
    assert!(!table_names(&demo).await.contains(&"mine".into()));
    let sources = demo.get("{ sources { nodes { name } } }").await;
    assert_eq!(each(&sources["nodes"], "/name"), ["ads", "dwd", "dws", "ods"]);
    let guessed = demo.get("{ tables(filter: { statuses: [INFERRED] }) { totalCount } }").await;
    assert_eq!(guessed["totalCount"], 0);
    let reach = "quality { failedCount errorCount } impact(kinds: [DASHBOARD]) { nodes { asset { name } } }";
    assert_eq!(
        table(&demo, "ods.orders", reach).await,
        json!({ "quality": { "failedCount": 1, "errorCount": 0 },
            "impact": { "nodes": [{ "asset": { "name": "Sales overview" } }] } })
    );
    let filled = demo.get(EVERYTHING).await;

    // As if the first start had been cut short just before its end.
    let demo = demo.stop().await;
    std::fs::remove_file(demo.data().join("demo/ready")).unwrap();
    let demo = demo.start().await;
    assert_eq!(demo.get(EVERYTHING).await, filled);

    demo.ask(DESCRIBE, json!({ "id": demo.id("ods.orders").await, "text": "A visitor's" })).await;
    let edited = demo.get(EVERYTHING).await;
    let demo = demo.stop().await.start().await;
    assert_eq!(demo.get(EVERYTHING).await, edited);
    demo.stop().await;

    assert_eq!(table_names(&own.start().await).await, ["mine"]);
}
