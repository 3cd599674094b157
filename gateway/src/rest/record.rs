//! Recording a job's SQL.

use aide::axum::routing::post;
use axum::Json;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use veinway_model::{Path as Name, SqlDialect};

use super::{
    Routes,
    client::{Client, shape},
    envelope::{Reply, success},
};

pub(super) fn routes() -> Routes {
    Routes::new().api_route("/api/lineage/parse", post(parse))
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Script {
    sql: String,
    /// If it names a dialect, like `HIVE` or `SPARK_SQL`, the SQL is read in that one.
    task_type: Option<String>,
    task_name: String,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Parsed {
    source_tables: Vec<String>,
    target_tables: Vec<String>,
    #[serde(skip_deserializing)]
    column_lineages: Vec<ColumnLineage>,
    /// What could not be parsed or resolved.
    diagnostics: Vec<Value>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ColumnLineage {
    source_table: String,
    source_column: String,
    target_table: String,
    target_column: String,
    expression: Option<String>,
}

async fn parse(client: Client, Json(script): Json<Script>) -> Reply<Parsed> {
    let named = script.task_type.as_ref().map(|kind| kind.to_uppercase());
    let dialect = named.and_then(|kind| {
        kind.split(['_', '-', ' ']).find_map(|word| word.parse::<SqlDialect>().ok())
    });
    let record = "mutation($input: RecordSqlInput!) { it: recordSql(input: $input) {
        sourceTables targetTables columnEdges { from to use expression } diagnostics { kind message line } } }";
    let mut analysis = client
        .ask(
            record,
            json!({ "input": { "job": script.task_name, "sql": script.sql, "dialect": dialect } }),
        )
        .await?;
    if let Some(task_type) = script.task_type {
        let read = "query($name: String!) { it: asset(name: $name, kind: JOB) { properties } }";
        let mut properties =
            client.ask(read, json!({ "name": script.task_name })).await?["properties"].take();
        properties["taskType"] = task_type.into();
        let put = "mutation($input: PutAssetInput!) { it: putAsset(input: $input) { id } }";
        client.ask(put, json!({ "input": { "kind": "JOB", "name": script.task_name, "properties": properties } })).await?;
    }
    let split = |column: &Value| {
        let name: Name = column.as_str()?.parse().ok()?;
        Some((name.parent()?.to_string(), name.name().to_owned()))
    };
    let edges: Vec<Value> = shape(analysis["columnEdges"].take())?;
    let lineages = edges.iter().filter(|edge| edge["use"] == "DIRECT").filter_map(|edge| {
        let ((source_table, source_column), (target_table, target_column)) =
            (split(&edge["from"])?, split(&edge["to"])?);
        Some(ColumnLineage {
            source_table,
            source_column,
            target_table,
            target_column,
            expression: edge["expression"].as_str().map(Into::into),
        })
    });
    success(Parsed { column_lineages: lineages.collect(), ..shape(analysis)? })
}
