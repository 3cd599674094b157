//! A bad facet costs that facet alone.

use veinway_tests::Engine;

use super::*;
use crate::start;

#[tokio::test]
async fn a_bad_facet_is_named_and_the_rest_of_its_event_holds() {
    let gateway = start(Engine::Sqlite).await;
    let half_bad = credited(&[("a", &table("ghost"), "x"), ("b", &table("src"), "\0")]);
    let wide = (0..10_001).map(|number| json!({ "name": number.to_string() })).collect_vec();
    let untested = json!([{ "assertion": "unique", "success": false }, { "assertion": "late" }]);
    let cases = [
        ("run.facets.parent", parent("", "p"), ".job.name: may not be missing"),
        ("run.facets.errorMessage", json!("late"), ": invalid type: string"),
        ("job.facets.sql", json!({ "query": ["SELECT 1"] }), ".query: invalid type: sequence"),
        ("job.facets.ownership", json!({ "owners": [{}] }), ".owners[0]: missing field `name`"),
        ("job.facets.lineage", json!({ "entries": [{ "type": "DATASET" }] }), ".entries[0]"),
        ("facets.schema", schema(&["a", "\0"]), ".fields[1].name: may not hold a NUL"),
        ("facets.schema", json!({ "fields": wide }), ".fields: has 10001 fields"),
        ("facets.symlinks", symlink(table(""), "TABLE"), ".identifiers[0].name"),
        ("facets.columnLineage", half_bad, ".fields.b.inputFields[0].field"),
        ("facets.dataQualityAssertions", json!({ "assertions": untested }), ".assertions[1]"),
        ("facets.dataQualityMetrics", json!({ "rowCount": "many" }), ".rowCount: invalid type"),
    ];
    for (number, (place, facet, words)) in cases.into_iter().enumerate() {
        let name = format!("out{number}");
        let output = table(&name).with("facets.documentation.description", "Kept".into());
        let run = event("COMPLETE", 1, &format!("job{number}"), &name);
        let (run, words) = match place.starts_with("facets") {
            true => (
                run.moving(&[table("src")], &[output.with(place, facet)]),
                format!("outputs[0].{place}{words}"),
            ),
            false => (
                run.moving(&[table("src")], &[output]).with(place, facet),
                format!("{place}{words}"),
            ),
        };
        let response = post(&gateway, "", &run).await;
        assert_eq!(response.status(), 200, "{place}");
        let reasons = each(&response.json::<Value>().await.unwrap()["ignored_facets"], "/reason");
        assert!(reasons.len() == 1 && reasons[0].starts_with(&words), "{words}: {reasons:?}");
        assert!(around(&gateway, &name).await.contains(&format!("src > {name}")));
        let page = "description ... on Table { columns { totalCount } rules { id } }";
        let kept = json!({ "description": "Kept", "columns": { "totalCount": 0 }, "rules": [] });
        assert_eq!(asset(&gateway, &name, page).await, kept);
    }
    assert!(!names(&gateway, "TABLE").await.contains(&"ghost".into()));
    assert!(gateway.log().contains("left a facet out"));
}

#[tokio::test]
async fn an_input_without_a_name_costs_only_its_own_edge() {
    let gateway = start(Engine::Sqlite).await;
    let lineage = credited(&[("x", &table(""), "x"), ("y", &table("a"), "y")]);
    let output = table("b").with("facets.columnLineage", lineage);
    let events = [event("START", 1, "job", "r"), event("COMPLETE", 2, "job", "r")];
    let [start, end] = events.map(|event| event.moving(&[table("a")], &[]));
    let batch = json!([start, end.with("outputs", json!([output]))]);
    let reason =
        "outputs[0].facets.columnLineage.fields.x.inputFields[0].name: is missing or empty";
    assert_eq!(
        post(&gateway, "/batch", &batch).await.json::<Value>().await.unwrap(),
        json!({ "status": "success", "summary": { "received": 2, "successful": 2, "failed": 0 },
            "failed_events": [], "ignored_facets": [{ "index": 1, "reason": reason }] })
    );
    assert_eq!(column_edges(&gateway).await, ["a.y > b.y"]);
}
