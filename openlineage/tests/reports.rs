//! What is read from events, in process: series' names, and flows through temporary tables.

use std::collections::BTreeSet;

use itertools::Itertools;
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};
use serde_json::{Value, json};
use veinway_model::ColumnUse;
use veinway_openlineage::{ColumnFlow, Flows, Identifier, Report};

#[test]
fn a_name_that_changes_from_run_to_run_has_a_series() {
    let cases = include_str!("series.txt").lines();
    let mut wrong = Vec::new();
    for case in cases.filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let (name, expected) = case.split_once(" -> ").unzip();
        let name = name.unwrap_or(case);
        let (namespace, root) =
            if name.starts_with('/') { ("s3://lake", "s3://lake") } else { ("postgres://db", "") };
        let series = Identifier::dataset(namespace, name, false).series();
        let again = series.as_ref().and_then(Identifier::series);
        let found = series.map(|series| series.name);
        if found != expected.map(|name| format!("{root}{name}")) || again.is_some() {
            wrong.push(format!("{case}: {found:?}, and then {again:?}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

type Column = (i64, String);

/// The pairs of columns that direct edges join, through any datasets that `may_pass`.
fn joined(flows: &Flows, may_pass: impl Fn(i64) -> bool) -> BTreeSet<(Column, Column)> {
    let ends = |flow: &ColumnFlow| {
        Some(((flow.from, flow.from_column.clone()), (flow.to, flow.to_column.clone()?)))
    };
    let mut pairs: BTreeSet<_> = flows.columns.iter().filter_map(ends).collect();
    loop {
        let longer = pairs.iter().cartesian_product(&pairs);
        let longer = longer.filter(|((_, end), (start, _))| end == start && may_pass(end.0));
        let longer = longer.map(|((from, _), (_, to))| (from.clone(), to.clone())).collect_vec();
        if longer.iter().all(|pair| pairs.contains(pair)) {
            return pairs;
        }
        pairs.extend(longer);
    }
}

#[test]
fn a_bypass_neither_loses_nor_invents_a_path() {
    for seed in 0..300 {
        let rng = &mut StdRng::seed_from_u64(seed);
        let mut flows = Flows::default();
        for _ in 0..14 {
            let [from, to] = [(); 2].map(|()| rng.random_range(0..6));
            let [from_column, to_column] = [(); 2].map(|()| rng.random_range(0..2).to_string());
            let to_column = Some(to_column).filter(|_| rng.random_bool(0.8));
            let usage = if to_column.is_some() { ColumnUse::Direct } else { ColumnUse::Filter };
            let expression = None;
            flows.columns.insert(ColumnFlow {
                from,
                from_column,
                to,
                to_column,
                usage,
                expression,
            });
            flows.inputs.insert(from);
            flows.outputs.insert(to);
        }
        let gone: BTreeSet<i64> = (0..6).filter(|_| rng.random_bool(0.4)).collect();
        let mut expected = joined(&flows, |dataset| gone.contains(&dataset));
        expected.retain(|(from, to)| !gone.contains(&from.0) && !gone.contains(&to.0));
        flows.bypass(&gone);
        assert_eq!(joined(&flows, |_| false), expected, "seed {seed}");
        assert!(flows.named_columns().all(|(dataset, _)| !gone.contains(&dataset)), "seed {seed}");
    }
}

/// Replaces one value at or within `json`.
fn spoil(json: &mut Value, rng: &mut StdRng) {
    let mut parts = match json {
        Value::Object(all) => all.values_mut().collect_vec(),
        Value::Array(all) => all.iter_mut().collect_vec(),
        _ => Vec::new(),
    };
    if parts.is_empty() || rng.random_bool(0.2) {
        let junk = json!([null, "", "\0", 7, -1.5, true, [], [7], {}, { "name": 7 }]);
        *json = junk.as_array().unwrap().choose(rng).unwrap().clone();
    } else {
        spoil(parts.swap_remove(rng.random_range(0..parts.len())), rng);
    }
}

#[test]
fn no_fault_in_a_facet_costs_an_event_its_datasets() {
    let name = |name: &str| json!({ "namespace": "postgres://db", "name": name });
    let input = json!({ "namespace": "postgres://db", "name": "a", "field": "x",
        "transformations": [{ "type": "DIRECT", "description": "x" }] });
    let mut event = json!({ "eventTime": "2026-03-01T00:00:00Z", "eventType": "COMPLETE",
        "run": { "runId": "r" }, "job": name("load"), "inputs": [name("a")], "outputs": [name("b")] });
    event["run"]["facets"] = json!({ "errorMessage": { "message": "late" },
        "parent": { "run": { "runId": "p" }, "job": name("dag") } });
    event["job"]["facets"] = json!({ "sql": { "query": "INSERT INTO b (x) SELECT x FROM a" },
        "jobType": { "integration": "AIRFLOW" }, "ownership": { "owners": [{ "name": "data" }] },
        "lineage": { "entries": [{ "namespace": "postgres://db", "name": "b", "inputs": [input] }] } });
    event["outputs"][0]["facets"] = json!({ "schema": { "fields": [{ "name": "x", "type": "int" }] },
        "columnLineage": { "fields": { "x": { "inputFields": [input] } }, "dataset": [input] },
        "symlinks": { "identifiers": [{ "namespace": "s3://lake", "name": "b" }] },
        "lifecycleStateChange": { "lifecycleStateChange": "RENAME", "previousIdentifier": name("c") },
        "dataQualityAssertions": { "assertions": [{ "assertion": "unique", "success": true }] },
        "dataQualityMetrics": { "rowCount": 1 }, "documentation": { "description": "Copies" } });

    let mut noticed = 0;
    for seed in 0..2_000 {
        let (rng, mut event) = (&mut StdRng::seed_from_u64(seed), event.clone());
        let place = ["/run/facets", "/job/facets", "/outputs/0/facets"].choose(rng).unwrap();
        let facets = event.pointer_mut(place).unwrap().as_object_mut().unwrap();
        let index = rng.random_range(0..facets.len());
        spoil(facets.values_mut().nth(index).unwrap(), rng);

        let report = Report::read(event.to_string().as_bytes());
        let report = report.unwrap_or_else(|fault| panic!("{fault} in {event}"));
        let key = |name| Identifier::dataset("postgres://db", name, false).key();
        let (_, flows) = report.run.unwrap().flows.unwrap();
        assert!(flows.pairs().contains(&(key("a"), key("b"))), "{event}");
        assert!(flows.datasets().all(|key| report.subjects.iter().any(|each| each.key == key)));
        noticed += usize::from(!report.ignored.is_empty());
    }
    assert!(noticed > 1_000, "{noticed}");
}
