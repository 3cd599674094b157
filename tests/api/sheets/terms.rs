//! The glossary.

use itertools::Itertools;
use serde_json::json;
use veinway_tests::{Engine, each, on_each_engine};

use super::*;
use crate::start;

on_each_engine!(terms_are_created_and_updated, a_large_glossary_takes_few_queries);

async fn terms_are_created_and_updated(store: Engine) {
    let gateway = start(store).await;
    create(&gateway, "Owner", json!({ "name": "Finance" })).await;
    let file = "term,definition,category,synonyms,status,owner
        Revenue,\"Paid orders, after discounts\",Sales,GMV; 销售额,approved,finance
        Churn,,,,,";
    let dry = import(&gateway, "Terms", file, json!({ "dryRun": true })).await;
    assert!(lines(&gateway, "Terms").await.is_empty());
    assert_eq!(import(&gateway, "Terms", file, json!({})).await, dry);
    assert_eq!(each(&dry["changes"], "/after"), ["Revenue", "Churn"]);
    let revenue = "Revenue,\"Paid orders, after discounts\",Sales,GMV; 销售额,APPROVED,Finance";
    assert_eq!(lines(&gateway, "Terms").await, ["Churn,,,,DRAFT,", revenue]);

    let table = gateway.put_table("orders", &[]).await;
    import(&gateway, "Dictionary", "table,terms\norders,revenue", json!({})).await;
    let edited = "term,definition,synonyms,owner\nREVENUE,,turnover; gmv,";
    let report = import(&gateway, "Terms", edited, json!({})).await;
    assert_eq!(
        (&report["keptCount"], &report["changes"]),
        (
            &json!(3),
            &json!([{ "row": 2, "name": "Revenue", "field": "synonyms",
                "before": "GMV; 销售额", "after": "GMV; 销售额; turnover" }])
        )
    );
    let search = "{ search(query: \"turnover\", fresh: true) { nodes { name } } }";
    let found = each(&gateway.get(search).await["nodes"], "/name");
    assert!(found.contains(&"orders".into()), "{table} is not among {found:?}");
    import(&gateway, "Terms", edited, json!({ "replace": true })).await;
    assert_eq!(lines(&gateway, "Terms").await[1], "Revenue,,Sales,GMV; turnover,APPROVED,");

    let bad = format!(
        "term,definition,status,owner\nFine,\"two\nlines\",,\n\n,no name,,\nfine,again,,
        A,,agreed,nobody\nB,#N/A,,\nC,{},,\n{},,,\n---,,,\nD,a\0,,",
        "x".repeat(70_000),
        "n".repeat(256)
    );
    let expected = [
        (4, "term: may not be empty"),
        (5, "`fine` is also in row 2"),
        (6, "not `agreed`. there is no owner `nobody`"),
        (7, "a formula's error"),
        (8, "definition: is too long"),
        (9, "term: is too long"),
        (10, "has no letter, digit or definition"),
        (11, "may not hold a NUL"),
    ];
    refuses_rows(&gateway, "Terms", variables(bad, json!({})), &expected).await;
}

async fn a_large_glossary_takes_few_queries(store: Engine) {
    let gateway = start(store).await;
    let rows = (0..2_500).map(|n| format!("t{n},means {n},team {}", n % 7)).join("\n");
    let sent = variables(format!("term,definition,owner\n{rows}"), json!({ "createLabels": true }));
    let reply = gateway.send(&mutation("Terms"), sent).await;
    let report = &reply["data"]["importTerms"];
    assert_eq!(report["changedRowCount"], 2_500);
    assert_eq!(report["createdLabels"].as_array().unwrap().len(), 7);
    assert!(reply["extensions"]["cost"]["storeQueries"].as_u64().unwrap() < 60);
    assert_eq!(gateway.get("{ terms { totalCount } }").await["totalCount"], 2_500);
}

#[tokio::test]
async fn a_running_import_tells_its_progress() {
    let setup = crate::setup();
    let gateway = setup.start().await;
    let url = format!("sqlite://{}", setup.data().join("catalog.db").display());
    let mut rival = <sqlx::SqliteConnection as sqlx::Connection>::connect(&url).await.unwrap();
    sqlx::raw_sql("BEGIN IMMEDIATE").execute(&mut rival).await.unwrap();

    let progress = "{ importProgress(progressKey: \"mine\") { done total } }";
    let watch = async {
        veinway_tests::eventually("the import waits for the lock", async || {
            (gateway.get(progress).await == json!({ "done": 0, "total": 2 })).then_some(())
        })
        .await;
        sqlx::raw_sql("ROLLBACK").execute(&mut rival).await.unwrap();
    };
    let file = "term,definition\na,1\nb,2";
    tokio::join!(import(&gateway, "Terms", file, json!({ "progressKey": "mine" })), watch);
    assert!(gateway.get(progress).await.is_null());
}
