//! An event's SQL against the column lineage that its producer gives.

use veinway_tests::Engine;

use super::*;
use crate::start;

const JOIN: &str =
    "INSERT INTO visits SELECT h.id, city FROM hits h JOIN places p ON p.id = h.place";

pub fn shop(name: &str) -> Value {
    dataset("postgres://db:5432", &format!("shop.public.{name}"))
}

pub fn task(integration: &str, sql: &str) -> Value {
    event("COMPLETE", 1, "task", "r")
        .with("job.facets.jobType.integration", integration.into())
        .with("job.facets.sql.query", sql.into())
}

fn with_schema(name: &str, columns: &[&str]) -> Value {
    shop(name).with("facets.schema", schema(columns))
}

/// As Airflow's parser has it, with each column from the join's first table.
fn misjoined(integration: &str, sql: &str, inputs: &[Value]) -> Value {
    let lineage = copied(&shop("hits"), &["id", "city"]);
    let visits = with_schema("visits", &["id", "city"]).with("facets.columnLineage", lineage);
    task(integration, sql).moving(inputs, &[visits])
}

fn known_inputs() -> [Value; 2] {
    [with_schema("hits", &["id", "place"]), with_schema("places", &["id", "city"])]
}

async fn edges_of(event: &Value) -> Vec<String> {
    let gateway = start(Engine::Sqlite).await;
    send(&gateway, event).await;
    column_edges(&gateway).await
}

const RIGHT: [&str; 2] = ["hits.id > visits.id", "places.city > visits.city"];
const AS_GIVEN: [&str; 2] = ["hits.city > visits.city", "hits.id > visits.id"];

#[tokio::test]
async fn sql_that_is_fully_resolved_outranks_all_but_an_engine_s_plan() {
    for (integration, edges) in [("AIRFLOW", RIGHT), ("OWN", RIGHT), ("SPARK", AS_GIVEN)] {
        assert_eq!(edges_of(&misjoined(integration, JOIN, &known_inputs())).await, edges);
    }
}

#[tokio::test]
async fn the_producer_s_lineage_stands_where_the_sql_tells_too_little() {
    let unknown = [shop("hits"), shop("places")];
    assert_eq!(edges_of(&misjoined("OWN", JOIN, &unknown)).await, AS_GIVEN);
    assert_eq!(edges_of(&misjoined("AIRFLOW", "INSRT visits", &unknown)).await, AS_GIVEN);
    let of_a_view = "INSERT INTO visits SELECT id, city FROM recent_hits";
    assert_eq!(edges_of(&misjoined("AIRFLOW", of_a_view, &unknown)).await, AS_GIVEN);
}

#[tokio::test]
async fn a_parser_s_guess_is_left_out_until_schemas_settle_it() {
    let gateway = start(Engine::Sqlite).await;
    send(&gateway, &misjoined("AIRFLOW", JOIN, &[shop("hits"), shop("places")])).await;
    assert_eq!(column_edges(&gateway).await, RIGHT[..1]);
    send(&gateway, &event("START", 2, "other", "o").moving(&known_inputs(), &[])).await;
    assert_eq!(column_edges(&gateway).await, RIGHT);
}

#[tokio::test]
async fn a_cte_or_subquery_is_no_table() {
    let through_cte = "INSERT INTO visits WITH src AS (SELECT * FROM hits) SELECT id FROM src";
    let cases = [
        (through_cte, shop("src"), false),
        (through_cte, shop("src"), true),
        ("INSERT INTO visits SELECT t.id FROM (SELECT * FROM hits) t", shop("t"), false),
        (
            "INSERT INTO visits SELECT id FROM (SELECT * FROM hits) t",
            shop("t").with("name", "".into()),
            false,
        ),
        (
            "INSERT INTO visits WITH hits AS (SELECT key AS id FROM shop.public.hits) SELECT id FROM hits",
            shop("hits").with("name", "hits".into()),
            false,
        ),
    ];
    for (sql, named, is_listed) in cases {
        let gateway = start(Engine::Sqlite).await;
        let visits = shop("visits").with("facets.columnLineage", copied(&named, &["id"]));
        let inputs = [shop("hits"), named];
        let event = task("AIRFLOW", sql).moving(&inputs[..1 + usize::from(is_listed)], &[visits]);
        send(&gateway, &event).await;
        assert_eq!(
            names(&gateway, "TABLE").await,
            ["shop.public.hits", "shop.public.visits"],
            "{sql}"
        );
        let column = if sql.contains("key") { "key" } else { "id" };
        assert_eq!(column_edges(&gateway).await, [format!("hits.{column} > visits.id")], "{sql}");
    }
}

#[tokio::test]
async fn an_input_that_the_sql_does_not_name_still_feeds_the_output() {
    let gateway = start(Engine::Sqlite).await;
    let event = task("AIRFLOW", "INSERT INTO visits (id) SELECT id FROM hits");
    send(&gateway, &event.moving(&[shop("hits"), shop("inlet")], &[shop("visits")])).await;
    let edges = ["hits", "inlet"].map(|from| format!("shop.public.{from} > shop.public.visits"));
    assert_eq!(around(&gateway, "visits").await, edges);
}
