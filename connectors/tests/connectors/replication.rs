//! Pipelines compiled to connectors' settings. `tests/pipelines/run` tries them on Debezium.

use proptest::{prelude::*, test_runner::RngSeed};
use regex::Regex;
use serde_json::{Value, json};
use veinway_connectors::{
    Error,
    replication::{Blueprint, Cluster, Login, Settings, check_spec, check_workers, fit_table},
};
use veinway_model::{
    Gauge, PipelineEndpoint, PipelineId, PipelineMode, PipelineSpec, PipelineTable, Reading,
    ReplicatedColumn, Timestamp, input::ColumnMapping,
};

const POSTGRES: &str = "postgres://app:pw@db/shop";
const MARIADB: &str = "mariadb://app:pw@db/dw";

/// The first is the key.
fn schema(columns: &[(&str, &str)]) -> Vec<ReplicatedColumn> {
    let column = |(n, (name, kind)): (usize, &(&str, &str))| ReplicatedColumn {
        name: (*name).into(),
        data_type: Some((*kind).into()),
        is_key: n == 0,
        has_default: true,
    };
    columns.iter().enumerate().map(column).collect()
}

fn users(mappings: Value, row_filter: Value) -> PipelineTable {
    let mapping = |given: &Value| {
        let mut whole = json!(ColumnMapping::default());
        whole.as_object_mut().unwrap().extend(given.as_object().unwrap().clone());
        serde_json::from_value(whole).unwrap()
    };
    PipelineTable {
        from: "shop.public.users".parse().unwrap(),
        to: "dw.users".parse().unwrap(),
        columns: mappings.as_array().unwrap().iter().map(mapping).collect(),
        row_filter: serde_json::from_value(row_filter).unwrap(),
        schema: schema(&[
            ("id", "integer"),
            ("mail", "text"),
            ("age", "integer"),
            ("born", "date"),
        ]),
        snapshot_at: Some(Timestamp(1)),
    }
}

fn compile(
    [source, target]: [&str; 2],
    mut table: PipelineTable,
    existing: Option<&[ReplicatedColumn]>,
) -> Result<[Settings; 3], Error> {
    let [source, target] = &[Login::parse(source)?, Login::parse(target)?];
    let end = |login: &Login| PipelineEndpoint {
        engine: login.engine,
        source: None,
        url: None,
        secret: None,
    };
    let mut spec = PipelineSpec {
        namespace: "veinway.acme.7".into(),
        mode: PipelineMode::FullCopyAndChanges,
        source: end(source),
        target: end(target),
        target_schema: target.schema(None).unwrap(),
        signal_table: "public.signals".parse().ok(),
        tables: Vec::new(),
    };
    fit_table(&spec, &mut table, existing)?;
    spec.tables.push(table);
    check_spec(&spec)?;
    let cluster = &Cluster {
        brokers: Some("kafka:9092".into()),
        allows_row_filters: true,
        ..Default::default()
    };
    Blueprint {
        id: PipelineId(7),
        tenant: "acme",
        spec: &spec,
        source,
        target,
        cluster,
        shared_targets: &[],
    }
    .compile()
}

#[track_caller]
fn refused(compiled: Result<[Settings; 3], Error>, words: &str) {
    let error = compiled.expect_err(words).to_string();
    assert!(error.contains(words), "{error}");
}

#[test]
fn each_engine_has_its_own_settings_and_url() {
    for (url, key, value, signals, jdbc) in [
        (
            "postgres://app@db/shop?sslmode=require",
            "slot.name",
            "veinway_7",
            "public.signals",
            "jdbc:postgresql://db:5432/shop?sslmode=require",
        ),
        (
            "mysql://app@db/shop",
            "database.ssl.mode",
            "preferred",
            "public.signals",
            "jdbc:mysql://db:3306/shop?sslMode=PREFERRED&",
        ),
        (
            "mariadb://app@db/shop",
            "database.server.id",
            "1073741831",
            "public.signals",
            "jdbc:mariadb://db:3306/shop?sslMode=disable&allowLocalInfile=false&",
        ),
        (
            "sqlserver://app@[::1]/shop?sslmode=verify-full",
            "database.names",
            "shop",
            "shop.public.signals",
            "jdbc:sqlserver://[::1]:1433;databaseName=shop;encrypt=true;trustServerCertificate=false",
        ),
        (
            "oracle://app@db/CDB/PDB",
            "database.pdb.name",
            "PDB",
            "PDB.public.signals",
            "jdbc:oracle:thin:@//db:1521/PDB",
        ),
    ] {
        let [source, sink, _] = compile([url, url], users(json!([]), json!([])), None).unwrap();
        assert_eq!((&*source[key], &*source["signal.data.collection"]), (value, signals));
        assert!(sink["connection.url"].starts_with(jdbc), "{}", sink["connection.url"]);
    }
}

#[test]
fn a_url_can_add_nothing_to_a_drivers_settings() {
    for (url, words) in [
        ("sqlserver://app@db;encrypt=false/shop", "neither a name nor an address"),
        ("mysql://app@db/shop%3FautoDeserialize=true", "only letters"),
        ("mysql://app@db/shop?allowLoadLocalInfile=true", "not allowed"),
        ("postgres://app:%24%7Benv:HOME%7D@db/shop", "would expand"),
        ("postgres://%24%7Benv%3AHOME%7D@db/shop", "would expand"),
        ("postgres://app@db", "names no database"),
        ("sqlite:///shop.db", "must start with"),
    ] {
        refused(compile([url, MARIADB], users(json!([]), json!([])), None), words);
    }
}

#[test]
fn an_authority_is_handed_on_or_the_pipeline_is_refused() {
    let pem = rcgen::generate_simple_self_signed([]).unwrap().cert.pem();
    let trusting = |url: &str, pem: &str| {
        let pairs = [("sslmode", "require"), ("sslrootcert", pem)];
        url::Url::parse_with_params(url, pairs).unwrap().to_string()
    };
    let between =
        |source: &str, target: &str| compile([source, target], users(json!([]), json!([])), None);
    let noted = format!("{pem}${{env:HOME}}&allowLocalInfile=true");
    let [source, sink, _] =
        between(&trusting(POSTGRES, &noted), &trusting(MARIADB, &noted)).unwrap();
    assert_eq!(source["database.sslmode"], "verify-ca");
    assert_eq!(source["driver.sslfactoryarg"].replace('\n', ""), pem.replace('\n', ""));
    let url = &sink["connection.url"];
    assert!(url.contains("sslMode=verify-ca") && url.ends_with(&source["driver.sslfactoryarg"]));

    refused(between(&trusting(POSTGRES, &pem.repeat(2)), MARIADB), "more than one authority");
    for url in [MARIADB, "mysql://app@db/shop", "sqlserver://app@db/shop"] {
        refused(between(&trusting(url, &pem), POSTGRES), "workers' trust store");
    }
    refused(between(POSTGRES, &trusting("mysql://app@db/dw", &pem)), "workers' trust store");
}

#[test]
fn the_workers_version_is_read_as_each_vendor_writes_it() {
    for version in ["3.9.0", "3.10.1", "4.1.2", "3.9.0.redhat-00001", "7.9.1-ccs", "8.0.0-0-ce"] {
        assert_eq!(check_workers(version), Ok(()));
    }
    for version in ["3.8.1", "2.10.0", "3.4.1.7.3.1.0-197", "7.8.0-ccs", "6.2.0-ce", "unknown", ""]
    {
        assert!(check_workers(version).is_err(), "{version}");
    }
}

#[test]
fn a_mapping_that_would_give_a_false_copy_is_refused() {
    for (mapping, words) in [
        (json!({ "name": "id", "mask": true }), "part of the key"),
        (json!({ "name": "age", "mask": true }), "is not text"),
        (json!({ "name": "mail", "cast": "BOOLEAN" }), "is text"),
        (json!({ "name": "born", "cast": "TEXT" }), "can't be cast"),
        (json!({ "name": "age", "rename": "MAIL" }), "two columns"),
        (json!({ "name": "age", "rename": "a`b" }), "can't use the name"),
        (json!({ "name": "age", "rename": "b", "drop": true }), "is dropped"),
    ] {
        refused(compile([POSTGRES, MARIADB], users(json!([mapping]), json!([])), None), words);
    }
    for (column, is, values, words) in [
        ("age", "IN", json!(["1) || true"]), "is a number"),
        ("age", "LESS", json!(["1", "2"]), "one value"),
        ("mail", "LESS", json!(["a"]), "needs a number"),
        ("born", "IN", json!(["2020-01-01"]), "not known to be one"),
    ] {
        let filter = json!([{ "column": column, "is": is, "values": values }]);
        refused(compile([POSTGRES, MARIADB], users(json!([]), filter), None), words);
    }
    let dropping = users(json!([{ "name": "mail", "drop": true }]), json!([]));
    let whole = dropping.schema.clone();
    refused(compile([POSTGRES, MARIADB], dropping, Some(&whole)), "would keep its values");
    let other_key = schema(&[("mail", "text"), ("id", "int")]);
    refused(
        compile([POSTGRES, MARIADB], users(json!([]), json!([])), Some(&other_key)),
        "must be (id)",
    );
}

#[test]
fn a_column_that_the_sink_would_create_wrongly_must_exist_or_be_cast() {
    for (kind, cast, words) in
        [("numeric", "FLOAT", "lose digits"), ("timestamp with time zone", "TEXT", "its default")]
    {
        let columns = schema(&[("id", "integer"), ("x", kind)]);
        let table =
            |mappings| PipelineTable { schema: columns.clone(), ..users(mappings, json!([])) };
        refused(compile([POSTGRES, MARIADB], table(json!([])), None), words);
        compile([POSTGRES, MARIADB], table(json!([])), Some(&columns)).unwrap();
        compile([POSTGRES, MARIADB], table(json!([{ "name": "x", "cast": cast }])), None).unwrap();
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

    #[test]
    fn names_and_values_stay_text(table in "[a-c$#@ _é订-]{1,6}", column in r#"[a-c${}:,'"\\.*( ]{1,6}"#, value in r#"[a-c${}:'"\\\n]{0,8}"#) {
        let mapping = json!([{ "name": column, "rename": "new", "mask": true }]);
        let mut given = users(mapping, json!([{ "column": column, "is": "IN", "values": [value] }]));
        given.schema[1].name.clone_from(&column);
        given.from = given.from.parent().unwrap().child(&table);
        let Ok([source, sink, meter]) = compile([POSTGRES, MARIADB], given, None) else { return Ok(()) };

        for (key, setting) in source.iter().chain(&sink).chain(&meter) {
            prop_assert!(key == "collection.name.format" || !setting.contains("${"), "{key} = {setting}");
        }
        let captured = source["table.include.list"].split(',').next().unwrap();
        let captured = Regex::new(&format!("^(?:{captured})$")).unwrap();
        let (own, other) = (format!("public.{table}"), format!("public_{table}"));
        prop_assert!(captured.is_match(&own) && !captured.is_match(&other));
        let script = &source["transforms.filter0.condition"];
        prop_assert!(!script.contains(['\\', '"', '$', '\n']) && script.matches('\'').count().is_multiple_of(2), "{script}");
        prop_assert!(sink["topics"].bytes().all(|c| c.is_ascii_alphanumeric() || b"._-".contains(&c)));
    }

    /// The source commits one record a second, and the sink writes when it likes.
    #[test]
    fn the_gauge_never_takes_the_target_for_fresher_than_it_is(writes in prop::collection::vec(0..3_i64, 1..400)) {
        let (mut gauge, mut written, mut last) = (Gauge::default(), 1, None);
        for (second, more) in (1..).zip(writes) {
            written = second.min(written + more / 2);
            let at = Timestamp(second);
            let fresh_at = gauge.read(Reading { at, source_at: Some(at), heartbeats: second, produced: second, written });
            prop_assert!(last <= fresh_at && fresh_at <= Some(Timestamp(written)));
            last = fresh_at;
        }
    }
}

#[test]
fn an_idle_source_has_no_lag_but_a_silent_one_has() {
    let mut gauge = Gauge::default();
    let mut read = |second, heartbeats| {
        let source_at = Some(Timestamp(1));
        gauge
            .read(Reading { at: Timestamp(second), source_at, heartbeats, produced: 5, written: 5 })
            .unwrap()
            .0
    };
    assert_eq!(
        [read(10, 1), read(20, 2), read(30, 3), read(40, 4), read(50, 4)],
        [1, 1, 30, 40, 40]
    );
}
