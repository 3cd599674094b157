//! What `dbt-ol` sends.

use veinway_tests::Engine;

use super::{
    sql::{shop, task},
    *,
};
use crate::start;

fn materialized(name: &str, kind: &str) -> Value {
    shop(name).with("facets.dbt_model.config.materialized", kind.into())
}

fn tested(version: &str, kind: &str, second: u32, test: Value) -> Value {
    let url = format!("https://github.com/OpenLineage/OpenLineage/tree/{version}/integration/dbt");
    let tests = json!({ "assertions": [test.with("assertion", "unique".into())] });
    let input = shop("sales").with("inputFacets.dataQualityAssertions", tests);
    let run = event(kind, second, "tests", &second.to_string()).with("producer", url.into());
    run.moving(&[input], &[materialized("unique_sales_id", "test")])
}

#[tokio::test]
async fn a_skipped_test_has_no_result_and_the_last_one_stands() {
    let gateway = start(Engine::Sqlite).await;
    let (skipped, counted) = (json!({ "success": false }), |rows| json!({ "actual": rows }));
    let failed = |rows| counted(rows).with("success", false.into());
    let steps = [
        ("1.54.0", "FAIL", skipped.clone(), Value::Null, 0),
        ("1.54.0", "COMPLETE", counted("0").with("success", true.into()), "PASSED".into(), 0),
        ("1.54.0", "FAIL", skipped.clone(), "PASSED".into(), 0),
        // With `--consume-structured-logs`.
        ("1.54.0", "ABORT", failed("0"), "PASSED".into(), 0),
        // This version counts no rows for any test.
        ("1.46.0", "COMPLETE", skipped, "FAILED".into(), 1),
        ("1.54.0", "FAIL", failed("2"), "FAILED".into(), 1),
    ];
    for (second, (version, kind, test, outcome, alerts)) in (0..).zip(steps) {
        send(&gateway, &tested(version, kind, second, test)).await;
        let page = "... on Table { rules { latestResult { outcome } } }";
        let rules = asset(&gateway, "sales", page).await["rules"].take();
        assert_eq!(rules.as_array().unwrap().len(), 1);
        assert_eq!(rules[0]["latestResult"]["outcome"], outcome, "step {second}");
        assert_eq!(gateway.get("{ alerts { totalCount } }").await["totalCount"], alerts);
    }
    assert_eq!(names(&gateway, "TABLE").await, ["shop.public.sales"]);
}

#[tokio::test]
async fn lineage_passes_through_an_ephemeral_model_and_reaches_a_seed() {
    let gateway = start(Engine::Sqlite).await;
    let sql = r#"with __dbt__cte__paid as (select * from "shop"."public"."orders"),
        sales as (select p.amount, r.rate from __dbt__cte__paid p join "shop"."public"."rates" r on true)
        select * from sales"#;
    let cte = shop("paid").with("name", "__dbt__cte__paid".into());
    let sales = shop("sales").with("facets.columnLineage", copied(&cte, &["amount", "rate"]));
    send(&gateway, &task("DBT", sql).moving(&[shop("paid")], &[sales])).await;
    let tables = ["orders", "rates", "sales"].map(|name| format!("shop.public.{name}"));
    assert_eq!(names(&gateway, "TABLE").await, tables);
    let edges = ["orders.amount > sales.amount", "rates.rate > sales.rate"];
    assert_eq!(column_edges(&gateway).await, edges);
}

#[tokio::test]
async fn a_schema_of_only_the_documented_columns_hides_no_other() {
    let gateway = start(Engine::Sqlite).await;
    let documented = shop("orders").with("facets.schema.fields", json!([{ "name": "id" }]));
    let model = task("DBT", "select id, amount from shop.public.orders");
    send(&gateway, &model.moving(&[documented], &[shop("sales")])).await;
    assert_eq!(
        column_edges(&gateway).await,
        ["orders.amount > sales.amount", "orders.id > sales.id"]
    );
}
