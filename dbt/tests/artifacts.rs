//! From artifacts to a project, across dbt's versions and adapters.

use std::collections::BTreeSet;

use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};
use veinway_dbt::{Artifacts, Manifest, Project, Table, from_json, read};

/// Nodes are given by id, and need only what sets them apart.
fn manifest(version: u32, adapter: &str, nodes: Value) -> Value {
    let url = format!("https://schemas.getdbt.com/dbt/manifest/v{version}.json");
    let mut manifest = json!({ "nodes": {}, "metadata": { "dbt_schema_version": url,
        "generated_at": "2026-03-01T08:00:00Z", "adapter_type": adapter,
        "project_id": "fb54f3c5992b96d001bb16e8e92d968d" } });
    for (id, given) in nodes.as_object().unwrap() {
        let parts: Vec<_> = id.split('.').collect();
        let is_source = parts[0] == "source";
        let mut node = json!({ "resource_type": parts[0], "package_name": parts[1],
            "name": parts[2 + usize::from(is_source)], "source_name": parts[2],
            "database": "dw", "schema": "Mart" });
        node.as_object_mut().unwrap().extend(given.as_object().unwrap().clone());
        manifest[if is_source { "sources" } else { "nodes" }][id] = node;
    }
    manifest
}

fn project(manifest: Value) -> Project {
    Project::new(&from_json(json!({ "manifest": manifest })).unwrap(), None).unwrap()
}

fn table<'a>(project: &'a Project, id: &str) -> &'a Table {
    project.tables.iter().find(|table| table.id == id).unwrap()
}

fn reads(ids: &[&str]) -> Value {
    json!({ "nodes": ids })
}

#[test]
fn old_and_new_manifests_give_the_same_project() {
    let old = manifest(4, "postgres", json!({ "model.shop.a": { "compiled_sql": "select 1" } }));
    let new = json!({ "model.shop.a": { "compiled_code": "select 1", "language": "sql",
        "relation_name": "\"dw\".\"Mart\".\"a\"", "description": null, "columns": null } });
    let mut new = manifest(12, "postgres", new);
    new["metadata"]["project_name"] = "shop".into();
    let old = project(old);
    assert_eq!(old, project(new));
    let sql = old.tables[0].job.as_ref().unwrap().sql.as_deref();
    assert_eq!(sql, Some(r#"CREATE TABLE "dw"."Mart"."a" AS select 1"#));
}

#[test]
fn a_relation_is_named_as_its_warehouse_stores_it() {
    for (adapter, relation, expected) in [
        ("snowflake", json!("dw.Mart.a"), "DW.MART.A"),
        ("snowflake", json!("dw.\"Mart\".a"), "DW.Mart.A"),
        ("snowflake", json!(null), "DW.MART.A"),
        ("bigquery", json!("`my-dw`.`Mart`.`a`"), "my-dw.Mart.a"),
        ("spark", json!(null), "mart.a"),
        ("databricks", json!("`dw`.`Mart`.`a`"), "dw.mart.a"),
        ("sqlserver", json!("\"dw\".\"Mart\".\"a\""), "dw.Mart.a"),
        ("clickhouse", json!("`Mart`.`a`"), "Mart.a"),
        ("athena", json!("\"dw\".\"Mart\".\"a\""), "dw.mart.a"),
        ("duckdb", json!("read_parquet('a.parquet')"), "dw.Mart.a"),
        ("unheard_of", json!("\"dw\".\"Mart\".\"a.b\""), "dw.Mart.\"a.b\""),
    ] {
        for materialized in ["table", "view", "materialized_view"] {
            let model = json!({ "relation_name": relation, "compiled_code": "-- why\nwith c as (select x from s.t) select * from c",
                "config": { "materialized": materialized } });
            let project = project(manifest(12, adapter, json!({ "model.shop.a": model })));
            let Table { path, job, .. } = &project.tables[0];
            assert_eq!(path.to_string(), expected, "{adapter}");
            let sql = job.as_ref().unwrap().sql.as_ref().unwrap();
            let script = veinway_lineage::Script::parse(sql, project.dialect, None).unwrap();
            let analysis = script.analyze(&Default::default(), None);
            assert_eq!(analysis.targets, std::slice::from_ref(path), "{sql}");
            assert_eq!(analysis.column_edges.len(), 1, "{sql}");
        }
    }
}

#[test]
fn jobs_are_named_by_project_package_and_version() {
    let nodes = json!({ "model.shop.a.v2": {}, "model.stripe.b": {}, "seed.shop.c": {},
        "model.other_project.d": { "original_file_path": "" } });
    let project = project(manifest(12, "postgres", nodes));
    let jobs = project.tables.iter().filter_map(|table| Some(table.job.as_ref()?.name.as_str()));
    assert_eq!(jobs.collect::<Vec<_>>(), ["dbt/shop/a.v2", "dbt/shop/stripe/b"]);
    assert!(!table(&project, "model.other_project.d").is_built);
}

#[test]
fn a_test_is_about_the_table_that_it_was_written_under() {
    let relationship = |model: &str| {
        json!({ "depends_on": reads(&["source.shop.app.a", "model.shop.b"]), "column_name": "\"Id\"",
            "test_metadata": { "name": "relationships", "kwargs": { "model": model } } })
    };
    let nodes = json!({
        "source.shop.app.a": {},
        "model.shop.inlined": { "depends_on": reads(&["source.shop.app.a"]), "config": { "materialized": "ephemeral" } },
        "model.shop.b": { "depends_on": reads(&["model.shop.inlined"]) },
        "test.shop.of_source": relationship("{{ get_where_subquery(source('app', 'a')) }}"),
        "test.shop.of_model": relationship("{{ get_where_subquery(ref('b')) }}"),
        "test.shop.of_inlined": { "depends_on": reads(&["model.shop.inlined"]), "column_name": "id" },
        "test.shop.singular": { "depends_on": reads(&["model.shop.b", "source.shop.app.a"]) },
    });
    let project = project(manifest(7, "postgres", nodes));
    let tests = |id| {
        let tests = table(&project, id).tests.iter();
        tests.map(|test| (test.name.as_str(), test.column.as_deref())).collect::<Vec<_>>()
    };
    assert_eq!(tests("source.shop.app.a"), [("of_source", Some("Id"))]);
    assert_eq!(
        tests("model.shop.b"),
        [("of_inlined", None), ("of_model", Some("Id")), ("singular", None)]
    );
}

#[test]
fn a_fault_says_what_and_where() {
    let fault = |bytes: &[u8]| read::<Manifest>(&mut &*bytes).err().unwrap().to_string();
    let old = manifest(3, "postgres", json!({})).to_string();
    assert!(
        fault(old.as_bytes()).starts_with("`metadata.dbt_schema_version`: manifest v3 is too old")
    );
    assert!(fault(b"\xff\xfe{\0}\0").contains("UTF-16"));
    assert!(
        fault(b"{\"nodes\": {\n\"a\": {\"name\": \"a\"}}}")
            .contains("`nodes.a`: missing field `resource_type` at line 2")
    );
    let twice = manifest(12, "postgres", json!({})).to_string().repeat(2);
    assert!(fault(twice.as_bytes()).contains("trailing characters"));
}

/// For each model, whether it is ephemeral, and the earlier models that it reads.
fn graphs() -> impl Strategy<Value = Vec<(bool, Vec<usize>)>> {
    let models =
        prop::collection::vec((any::<bool>(), prop::collection::vec(0..30usize, 0..4)), 1..30);
    models.prop_map(|mut models| {
        for (index, (_, parents)) in models.iter_mut().enumerate() {
            parents.retain(|parent| *parent < index);
        }
        models
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 64, ..Default::default() })]

    #[test]
    fn each_table_follows_the_tables_that_it_reads(models in graphs()) {
        // The order of the names is the reverse of that of the work.
        let id = |index: usize| format!("model.shop.m{}", 99 - index);
        let (mut nodes, mut expected) = (json!({}), Vec::<BTreeSet<String>>::new());
        for (index, (is_ephemeral, parents)) in models.iter().enumerate() {
            let ids: Vec<_> = parents.iter().map(|parent| id(*parent)).collect();
            nodes[id(index)] = json!({ "depends_on": { "nodes": ids },
                "config": { "materialized": if *is_ephemeral { "ephemeral" } else { "view" } } });
            let tables = |&parent: &usize| match models[parent].0 {
                true => expected[parent].clone(),
                false => [id(parent)].into(),
            };
            let tables = parents.iter().flat_map(tables).collect();
            expected.push(tables);
        }
        let artifacts: Artifacts = from_json(json!({ "manifest": manifest(12, "postgres", nodes) })).unwrap();
        let project = Project::new(&artifacts, None).unwrap();
        prop_assert_eq!(project.tables.len(), models.iter().filter(|model| !model.0).count());
        for (place, table) in project.tables.iter().enumerate() {
            let inputs = &table.job.as_ref().unwrap().inputs;
            prop_assert!(inputs.iter().all(|input| *input < place));
            let found: BTreeSet<_> = inputs.iter().map(|input| project.tables[*input].id.clone()).collect();
            let index = (0..models.len()).find(|index| id(*index) == table.id).unwrap();
            prop_assert_eq!(&found, &expected[index]);
        }
        // What the command sends must mean what its files do.
        let sent: Artifacts = read(&mut &*serde_json::to_vec(&artifacts).unwrap()).unwrap();
        prop_assert_eq!(Project::new(&sent, None).unwrap(), project);
    }
}
