//! Each rule type finds the faults planted for it.

use chrono::{TimeDelta, Utc};
use chrono_tz::Tz;
use serde_json::json;
use veinway_model::{
    SourceKind,
    quality::CheckOutcome::{Error, Failed, Passed},
};
use veinway_quality::{Execute, Rule, run, sample_sql};

use crate::{
    fixture::{SHOP, Sources, against, filtered},
    rule,
};

on_every_engine!(
    rules_on_each_row_count_and_list_their_failures,
    tolerances_and_filters_apply,
    measures_are_exact,
    volume_is_compared_with_the_last_run,
    tables_are_compared_across_sources,
    custom_sql_gives_rows_or_a_verdict,
    freshness_is_the_true_delay_in_any_zone,
    schema_changes_are_named,
);

async fn rules_on_each_row_count_and_list_their_failures(engine: SourceKind) {
    let sources = Sources::new(engine, SHOP).await;
    let (orders, customers) = (sources.table("orders").await, sources.table("customers").await);
    let key = |own: &[&str], other: &[&str]| {
        rule!("", {"foreignKey": {
            "referencedTableId": "asset_1", "columns": own, "referencedColumns": other
        }})
    };
    let customer = rule!("customer", {"foreignKey": {
        "referencedTableId": "asset_1", "referencedColumns": ["id"]
    }});
    let cases = [
        (rule!("id", {"notNull": {}}), "0", ""),
        (rule!("code", {"notNull": {}}), "2", "5 6"),
        (rule!("id", {"unique": {}}), "0", ""),
        (rule!("code", {"unique": {}}), "1", "1 4"),
        (rule!("", {"uniqueTogether": {"columns": ["code", "region"]}}), "0", ""),
        (rule!("", {"uniqueTogether": {"columns": ["customer", "region"]}}), "1", "1 2"),
        (rule!("price", {"range": {"min": -5, "max": 100}}), "0", ""),
        (rule!("price", {"range": {"min": 0.1, "max": "99.99"}}), "2", "3 4"),
        (rule!("serial", {"range": {"max": "9007199254740992"}}), "1", "2"),
        (rule!("email", {"regex": {"pattern": r"^[a-z]+@example\.com$"}}), "2", "3 4"),
        (rule!("id", {"regex": {"pattern": r"^\d$"}}), "0", ""),
        (rule!("status", {"enum": {"values": ["new", r"it's\", "') OR ('"]}}), "1", "3"),
        (rule!("price", {"enum": {"values": ["0.1", "0.2", "100"]}}), "1", "3"),
        (against(&customers, customer), "1", "4"),
        (against(&customers, key(&["customer", "region"], &["id", "region"])), "2", "3 4"),
        (against(&orders, key(&["parent"], &["id"])), "1", "4"),
    ];
    let outcome = |count| if count == "0" { Passed } else { Failed };
    let expected = cases.iter().map(|(rule, count, _)| (rule.clone(), outcome(*count), *count));
    let findings = sources.expect(&orders, expected.collect()).await;
    assert_eq!(findings[1].message, "2 of 6 rows have no value in code");

    for (finding, (rule, _, ids)) in findings.iter().zip(&cases) {
        let sql = finding.failing_rows_sql.as_ref().unwrap();
        let rows = sources.execute(orders.source, sql).await.unwrap().rows;
        let mut found: Vec<_> = rows.iter().map(|row| row[0].as_deref().unwrap()).collect();
        found.sort();
        assert_eq!(found.join(" "), *ids, "{sql}");
        let sample = sample_sql(&orders, rule, 1).unwrap().unwrap();
        let sample = sources.execute(orders.source, &sample).await.unwrap();
        assert_eq!(sample.rows.len(), rows.len().min(1));
    }
}

async fn tolerances_and_filters_apply(engine: SourceKind) {
    let sources = Sources::new(engine, SHOP).await;
    let orders = sources.table("orders").await;
    let either = "id = 5 OR id < 2 -- the ends";
    let cases = vec![
        (rule!("code", {"notNull": {"maxFailingRows": 2}}), Passed, "2"),
        (rule!("code", {"notNull": {"maxFailingRows": 1}}), Failed, "2"),
        (rule!("code", {"notNull": {"maxFailingRatio": "0.33333333333333333334"}}), Passed, "2"),
        (rule!("code", {"notNull": {"maxFailingRatio": "0.33333333333333333333"}}), Failed, "2"),
        (rule!("price", {"range": {"min": 0, "maxFailingRows": 1}}), Passed, "1"),
        (filtered(either, rule!("code", {"notNull": {"maxFailingRatio": 0.5}})), Passed, "1"),
        (filtered(either, rule!("code", {"notNull": {"maxFailingRatio": 0.4}})), Failed, "1"),
        (filtered("region = 'north'", rule!("code", {"unique": {}})), Passed, "0"),
        (
            filtered("id IN (SELECT id FROM customers)", rule!("", {"volume": {"equals": 2}})),
            Passed,
            "2",
        ),
    ];
    sources.expect(&orders, cases.clone()).await;
    // With no unfiltered rule among them, the scan itself is filtered.
    sources.expect(&orders, cases[5..].to_vec()).await;
    assert!(
        sources.asked.lock().unwrap().iter().any(|sql| sql.contains(") OR (region = 'north')"))
    );
}

async fn measures_are_exact(engine: SourceKind) {
    let sources = Sources::new(engine, SHOP).await;
    let equal = |column, measure: &str, value: &str| rule!(column, {"singleValue": {"measure": measure, "bounds": {"equals": value}}});
    let cases = vec![
        (rule!("", {"volume": {"min": 6, "max": 6}}), Passed, "6"),
        (rule!("", {"volume": {"min": 7}}), Failed, "6"),
        (rule!("code", {"distinctCount": {"equals": 3}}), Passed, "3"),
        (rule!("code", {"distinctCount": {"max": 2}}), Failed, "3"),
        (rule!("code", {"nullCount": {"max": 2}}), Passed, "2"),
        (rule!("code", {"nullCount": {"max": 1}}), Failed, "2"),
        (equal("price", "MIN", "-5.000"), Passed, "-5"),
        (equal("serial", "MAX", "9007199254740992"), Failed, "9007199254740993"),
        (equal("serial", "SUM", "18014398509481988"), Passed, "18014398509481988"),
        (filtered("id < 3", equal("price", "SUM", "0.3")), Passed, "0.3"),
        (equal("price", "AVERAGE", "23.825"), Passed, "23.825"),
        (
            filtered("id < 4", equal("customer", "AVERAGE", "1.3333")),
            Failed,
            "1.3333333333333333333",
        ),
    ];
    let findings = sources.expect(&sources.table("orders").await, cases).await;
    assert_eq!(findings[1].message, "the number of rows is 6; expected at least 7");
}

async fn volume_is_compared_with_the_last_run(engine: SourceKind) {
    let sources = Sources::new(engine, SHOP).await;
    let since = |previous_row_count, relative: bool| {
        let bounds = json!({"min": -0.25, "max": 1});
        Rule {
            previous_row_count,
            ..rule!("", {"volumeChange": {"bounds": bounds, "relative": relative}})
        }
    };
    let cases = vec![
        (since(None, false), Passed, ""),
        (since(Some(5), false), Passed, "1"),
        (since(Some(8), false), Failed, "-2"),
        (since(Some(8), true), Passed, "-0.25"),
        (since(Some(2), true), Failed, "2"),
        (since(Some(0), true), Failed, ""),
    ];
    let findings = sources.expect(&sources.table("orders").await, cases).await;
    assert!(findings.iter().all(|finding| finding.row_count == Some(6)));
}

async fn tables_are_compared_across_sources(engine: SourceKind) {
    let mut sources = Sources::new(engine, SHOP).await;
    let orders = sources.table("orders").await;
    let copy = "CREATE TABLE orders (price decimal(9,2), n integer);
        INSERT INTO orders VALUES (95.1, 2), (0.2, 4), (4.7, NULL)";
    sources.add(SourceKind::Sqlite, copy).await;
    let copy = sources.table("orders").await;
    let compare = |column, mut check: serde_json::Value| {
        check["otherTableId"] = "asset_1".into();
        against(&copy, rule!(column, { "compare": check }))
    };
    let cases = vec![
        (compare("", json!({"measure": "ROW_COUNT"})), Failed, "6"),
        (compare("", json!({"measure": "ROW_COUNT", "maxDifference": 3})), Passed, "6"),
        (
            compare("", json!({"measure": "ROW_COUNT", "otherMeasure": "SUM", "otherColumn": "n"})),
            Passed,
            "6",
        ),
        (compare("price", json!({"measure": "SUM", "otherRowFilter": "n > 0"})), Passed, "95.3"),
        (compare("price", json!({"measure": "SUM", "maxDifferenceRatio": 0.047})), Passed, "95.3"),
        (compare("price", json!({"measure": "SUM", "maxDifferenceRatio": 0.046})), Failed, "95.3"),
        (compare("price", json!({"measure": "MAX", "otherRowFilter": "n > 9"})), Failed, "100"),
    ];
    assert_eq!(sources.expect(&orders, cases).await[0].expected.as_deref(), Some("3"));
}

async fn custom_sql_gives_rows_or_a_verdict(engine: SourceKind) {
    let sources = Sources::new(engine, SHOP).await;
    let verdict = |sql: &str| rule!("", {"customSql": {"sql": sql, "mode": "VERDICT"}});
    let rows = |most: i32| {
        let sql =
            "WITH o AS (SELECT * FROM orders) SELECT id FROM o WHERE price < 0.15 -- cheap\n;";
        rule!("", {"customSql": {"sql": sql, "mode": "FAILING_ROWS", "maxFailingRows": most}})
    };
    let cases = vec![
        (rows(0), Failed, "2"),
        (rows(2), Passed, "2"),
        (verdict("SELECT count(*) AS result, count(*) = 6 AS is_pass FROM orders"), Passed, "6"),
        (verdict("SELECT count(*) = 7 AS is_pass, count(*) AS result FROM orders"), Failed, "6"),
        (verdict("SELECT 'fine' AS RESULT, 'T' AS IS_PASS"), Passed, "fine"),
        (verdict("SELECT NULL AS result, 'F' AS is_pass"), Failed, ""),
        (verdict("SELECT 1 AS result, 'maybe' AS is_pass"), Error, ""),
        (verdict("SELECT 1 AS result, NULL AS is_pass"), Error, ""),
        (verdict("SELECT id AS result, 'T' AS is_pass FROM orders"), Error, ""),
        (verdict("SELECT id AS result, 'T' AS is_pass FROM orders WHERE id > 9"), Error, ""),
    ];
    sources.expect(&sources.table("orders").await, cases).await;
}

async fn freshness_is_the_true_delay_in_any_zone(engine: SourceKind) {
    let two_hours_ago = |zone: Tz| (Utc::now() - TimeDelta::hours(2)).with_timezone(&zone);
    let far = two_hours_ago(Tz::America__Phoenix);
    let (columns, source_local, instant) = match engine {
        SourceKind::Postgres => (
            "own timestamp, far timestamp, instant timestamptz",
            format!("'{}'", two_hours_ago(Tz::Asia__Tokyo).naive_local()),
            format!("'{}'", far.to_rfc3339()),
        ),
        SourceKind::Mysql => (
            "own datetime, far datetime, instant timestamp NULL",
            "now() - INTERVAL 2 HOUR".into(),
            format!("from_unixtime({})", far.timestamp()),
        ),
        _ => (
            "own integer, far datetime, instant text",
            far.timestamp().to_string(),
            format!("'{}'", far.to_rfc3339()),
        ),
    };
    let sql = format!(
        "CREATE TABLE events ({columns}); INSERT INTO events VALUES
         ({source_local}, '{}', {instant}), (NULL, '2001-01-01 00:00:00', NULL)",
        far.naive_local()
    );
    let sources = Sources::new(engine, &sql).await;
    if engine == SourceKind::Postgres {
        let database = &sources.databases[0];
        database
            .execute(&format!("ALTER DATABASE {} SET timezone = 'Asia/Tokyo'", database.name))
            .await;
    }
    let events = sources.table("events").await;
    for (longest, outcome) in [(3600, Failed), (9000, Passed)] {
        let rules = [("own", None), ("instant", None), ("far", Some("America/Phoenix"))].map(
            |(column, zone)| rule!(column, {"freshness": {"maxDelaySeconds": longest, "timeZone": zone}}),
        );
        for finding in run(&events, &rules, &sources).await {
            assert_eq!(finding.outcome, outcome, "{finding:?}");
            let delay: i64 = finding.actual.unwrap().parse().unwrap();
            assert!((7199..7800).contains(&delay), "{delay}");
        }
    }
}

async fn schema_changes_are_named(engine: SourceKind) {
    let sources = Sources::new(engine, "CREATE TABLE t (a integer, b text, c text)").await;
    let before = sources.table("t").await;
    let since = |rule| Rule { schema_baseline: Some(before.columns.clone()), ..rule };
    let strict = rule!("", {"schemaChange": {}});
    sources
        .expect(&before, vec![(since(strict.clone()), Passed, "0"), (strict.clone(), Error, "")])
        .await;

    sources.databases[0].execute("DROP TABLE t; CREATE TABLE t (a integer, b date, d text)").await;
    let all = rule!("", {"schemaChange": {"allowAdded": true, "allowDropped": true, "allowRetyped": true}});
    let cases = vec![
        (since(strict), Failed, "3"),
        (since(rule!("", {"schemaChange": {"allowAdded": true}})), Failed, "2"),
        (since(all), Passed, "0"),
    ];
    let findings = sources.expect(&sources.table("t").await, cases).await;
    assert_eq!(
        findings[0].message.to_lowercase(),
        "retyped b from text to date; dropped c; added d"
    );
}
