//! Scripts that are more than plain SQL: their variables, routines and files.

use serde_json::json;
use veinway_tests::Engine;

use super::*;
use crate::start;

#[tokio::test]
async fn a_script_is_analysed_again_with_the_variables_that_it_was_recorded_with() {
    let gateway = start(Engine::Sqlite).await;
    let sql = "hive -e \"CREATE TABLE d.t AS SELECT * FROM $source\"";
    let variables = json!([{ "name": "source", "value": "d.s" }]);
    gateway
        .record_with(json!({ "job": "job", "sql": sql, "isShell": true, "variables": variables }))
        .await;
    gateway.record("setup", "CREATE TABLE d.s (a int)").await;
    assert_eq!(edges(&gateway, "d.t.a", "upstream: 1").await, ["d.s.a > d.t.a"]);
    let stored =
        asset(&gateway, "job", "... on Job { sql { isShell variables { name value } } }").await;
    assert_eq!(stored["sql"], json!({ "isShell": true, "variables": variables }));
}

#[tokio::test]
async fn a_call_reaches_a_routine_that_the_caller_supplies() {
    let gateway = start(Engine::Sqlite).await;
    let query = "query($input: AnalyzeSqlInput!) { analyzeSql(input: $input) { sourceTables targetTables } }";
    let routines = json!([{ "name": "fill", "definition": "CREATE PROCEDURE fill() INSERT INTO t (a) SELECT a FROM s" }]);
    let input = json!({ "sql": "CALL fill()", "dialect": "MYSQL", "routines": routines });
    let expected = json!({ "sourceTables": ["s"], "targetTables": ["t"] });
    assert_eq!(gateway.ask(query, json!({ "input": input })).await, expected);

    let twice = json!({ "sql": "", "variables": [{ "name": "a", "value": "" }, { "name": "a", "value": "" }] });
    gateway.refuses(query, json!({ "input": twice }), "BAD_INPUT", "`a` is given twice").await;
}

#[tokio::test]
async fn a_path_is_one_file_for_all_the_jobs_that_name_it() {
    let gateway = start(Engine::Sqlite).await;
    for (job, sql) in [
        ("export", "INSERT OVERWRITE DIRECTORY '/Lake/Out' SELECT a FROM d.s"),
        ("import", "CREATE TABLE d.t AS SELECT a FROM parquet.`/Lake/Out/`"),
    ] {
        gateway.record_with(json!({ "job": job, "sql": sql, "dialect": "SPARK" })).await;
    }
    assert_eq!(asset(&gateway, "/Lake/Out", "kind").await["kind"], "FILE");
    assert_eq!(edges(&gateway, "d.t", "upstream: 2").await, ["/Lake/Out > d.t", "d.s > /Lake/Out"]);
}
