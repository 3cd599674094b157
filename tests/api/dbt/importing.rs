//! What a project becomes.

use veinway_tests::{Engine, on_each_engine};

use super::*;
use crate::start;

on_each_engine!(a_project_becomes_tables_jobs_and_dashboards);

async fn a_project_becomes_tables_jobs_and_dashboards(store: Engine) {
    let (gateway, shop) = (start(store).await, Project::shop("dw"));
    let summary = "3 models, 1 seed, 1 source, 1 exposure, 4 dependencies, 2 tests; 0 removed";
    assert_eq!(import(&gateway, &shop).await, format!("SUCCEEDED shop: {summary}"));

    let tables =
        gateway.get("{ tables { nodes { name status tableType } } }").await["nodes"].take();
    assert_eq!(each(&tables, "/name"), ["customers", "orders", "revenue", "stg_orders"]);
    assert_eq!(each(&tables, "/tableType"), ["MANAGED", "MANAGED", "MANAGED", "VIEW"]);
    assert_eq!(each(&tables, "/status"), ["ACTIVE"; 4]);
    assert_eq!(columns(&gateway, "stg_orders").await, ["id", "customer_id", "amount"]);
    assert_eq!(
        asset(&gateway, "orders.id", "... on Column { dataType }").await["dataType"],
        "text"
    );
    assert_eq!(upstream(&gateway, "revenue").await, TABLE_LINEAGE);
    assert_eq!(upstream(&gateway, "revenue.total").await, TOTAL_LINEAGE);

    let fields = "description descriptionOrigin properties lineage(downstream: 0) { edges { job { name } } }";
    let revenue = asset(&gateway, "dw.public.revenue", fields).await;
    assert_eq!(revenue["description"], "What each customer paid");
    assert_eq!(revenue["descriptionOrigin"], "DBT");
    assert_eq!(revenue["properties"]["dbt.unique_id"], "model.shop.revenue");
    assert_eq!(revenue["properties"]["dbt.meta.tier"], "1");
    assert_eq!(each(&revenue["lineage"]["edges"], "/job/name"), ["dbt/shop/revenue"; 2]);
    assert_eq!(labels(&gateway, "revenue", "tags").await, ["finance"]);
    assert_eq!(labels(&gateway, "revenue.name", "tags").await, ["pii"]);
    assert_eq!(asset(&gateway, "revenue.name", "description").await["description"], "In full");
    assert_eq!(labels(&gateway, "revenue", "owners").await, ["accounts"]);
    assert_eq!(labels(&gateway, "dbt/shop/revenue", "owners").await, ["accounts"]);

    let board =
        asset(&gateway, "dbt/shop/board", "owners { email } ... on Dashboard { url }").await;
    let owners = json!([{ "email": "reporting@example.com" }]);
    assert_eq!(board, json!({ "owners": owners, "url": "https://bi.example.com/board" }));
    assert!(
        upstream(&gateway, "dbt/shop/board").await.contains(&"revenue > dbt/shop/board".into())
    );

    let audit =
        gateway.get("{ auditTrail(filter: { actions: [IMPORT_DBT] }) { totalCount } }").await;
    assert_ne!(audit["totalCount"], 0);
    repeat(&gateway, &shop, json!({})).await;
}

#[tokio::test]
async fn snapshots_python_models_groups_and_metrics_have_their_place() {
    let (gateway, mut shop) = (start(Engine::Sqlite).await, Project::shop("dw"));
    let history = shop.add("snapshot", "history", &["customers"]);
    history["compiled_code"] = "select * from dw.public.customers".into();
    history["config"]["group"] = "core".into();
    shop.list("history", &["id", "name", "dbt_valid_from"]);
    shop.model("forecast", "table", &["paid"], "def model(dbt, session): pass")["language"] =
        "python".into();
    shop.manifest["groups"] =
        json!({ "group.shop.core": { "name": "core", "owner": { "name": "Core data" } } });
    shop.manifest["metrics"] =
        json!({ "metric.shop.growth": { "depends_on": { "nodes": ["model.shop.forecast"] } } });
    shop.node("board")["depends_on"]["nodes"] = json!(["metric.shop.growth"]);
    shop.node("board")["url"] = "javascript:alert(1)".into();
    assert!(import(&gateway, &shop).await.contains("1 model without compiled SQL"));

    assert_eq!(columns(&gateway, "history").await, ["id", "name", "dbt_valid_from"]);
    assert_eq!(upstream(&gateway, "history.name").await, ["customers.name > history.name"]);
    let owners = asset(&gateway, "history", "owners { name kind }").await;
    assert_eq!(owners["owners"], json!([{ "name": "Core data", "kind": "TEAM" }]));
    let lineage = ["forecast > dbt/shop/board", "orders > stg_orders", "stg_orders > forecast"];
    assert_eq!(upstream(&gateway, "dbt/shop/board").await, lineage);
    assert_eq!(
        asset(&gateway, "dbt/shop/board", "... on Dashboard { url }").await["url"],
        json!(null)
    );
    repeat(&gateway, &shop, json!({})).await;
}

#[tokio::test]
async fn sql_that_does_not_parse_is_named_and_leaves_the_declared_lineage() {
    let (gateway, mut shop) = (start(Engine::Sqlite).await, Project::shop("dw"));
    shop.node("revenue")["compiled_code"] = "select 1\nfrom from from".into();
    let ended = try_import(&gateway, &shop, json!({})).await;
    assert!(ended.starts_with("PARTIAL"), "{ended}");
    assert!(ended.contains("`dbt/shop/revenue` does not parse at line 2"), "{ended}");
    assert_eq!(upstream(&gateway, "revenue").await, TABLE_LINEAGE);
    repeat(&gateway, &shop, json!({})).await;
}

#[tokio::test]
async fn a_catalog_older_than_the_manifest_gives_types_and_the_sql_gives_columns() {
    let (gateway, mut shop) = (start(Engine::Sqlite).await, Project::shop("dw"));
    shop.list("stg_orders", &["id", "customer_id", "amount", "legacy"]);
    import(&gateway, &shop).await;
    assert_eq!(columns(&gateway, "stg_orders").await, ["id", "customer_id", "amount", "legacy"]);

    shop.manifest["metadata"]["generated_at"] = "2026-03-02T08:00:00Z".into();
    shop.model("stg_orders", "view", &["orders"], "select *, amount * 2 as twice from @orders");
    import(&gateway, &shop).await;
    let found = table(&gateway, "stg_orders", "columns { nodes { name dataType } }").await;
    assert_eq!(each(&found["columns"]["nodes"], "/name"), ["id", "customer_id", "amount", "twice"]);
    assert_eq!(each(&found["columns"]["nodes"], "/dataType"), ["text", "text", "text", "null"]);
    repeat(&gateway, &shop, json!({})).await;
}

#[tokio::test]
async fn a_proposed_change_is_judged_against_models_and_exposures() {
    let gateway = start(Engine::Sqlite).await;
    import(&gateway, &Project::shop("dw")).await;
    let judge = "query($sql: String!) { changeImpact(input: { sql: $sql, dialect: POSTGRES }) {
        findings { verdict subject } } }";
    for (sql, subject) in [
        ("ALTER TABLE dw.public.customers DROP COLUMN name", "dbt/shop/revenue"),
        ("DROP TABLE dw.public.revenue", "dbt/shop/board"),
    ] {
        let findings = gateway.ask(judge, json!({ "sql": sql })).await["findings"].take();
        let breaks = json!({ "verdict": "BREAKS", "subject": subject });
        assert!(findings.as_array().unwrap().contains(&breaks), "{sql}: {findings}");
    }
}

#[tokio::test]
async fn a_table_that_sql_has_mentioned_is_adopted() {
    let gateway = start(Engine::Sqlite).await;
    gateway
        .record("send out", "INSERT INTO public.export (total) SELECT total FROM public.revenue")
        .await;
    let mentioned = gateway.id("revenue").await;
    import(&gateway, &Project::shop("dw")).await;
    assert_eq!(gateway.id("dw.public.revenue").await, mentioned);
    assert!(upstream(&gateway, "export.total").await.contains(&TOTAL_LINEAGE[0].into()));
    repeat(&gateway, &Project::shop("dw"), json!({})).await;
}
