//! What is refused when a rule is saved.

use veinway_model::{CasePolicy, Path, SourceId, SourceKind};
use veinway_quality::{Column, Rule, Table, validate};

use crate::{
    fixture::{against, filtered},
    rule,
};

pub fn table(engine: SourceKind) -> Table {
    let column = |(name, kind): (&str, &str)| Column {
        name: name.into(),
        data_type: Some(kind.into()),
        base_type: None,
    };
    let columns = [("id", "integer"), ("Name", "text"), ("seen", "timestamp(3) with time zone")];
    Table {
        source: SourceId(1),
        engine,
        path: Path::new(["shop", "t"]),
        columns: columns.map(column).into(),
        column_case: match engine {
            SourceKind::Postgres => CasePolicy::Sensitive,
            _ => CasePolicy::Insensitive,
        },
    }
}

#[track_caller]
fn assert_refused(engine: SourceKind, rule: &Rule, field: &str, cause: &str) {
    let invalid = validate(&table(engine), rule).expect_err(&format!("{rule:?}"));
    assert!(invalid.field == field && invalid.message.contains(cause), "{invalid:?}");
}

#[test]
fn a_mistake_names_its_field_and_cause() {
    let own = table(SourceKind::Postgres);
    let away = Table { source: SourceId(2), ..own.clone() };
    let key = |columns: &[&str]| rule!("id", {"foreignKey": {"referencedTableId": "asset_1", "referencedColumns": columns}});
    let zone = |zone: &str| rule!("seen", {"freshness": {"maxDelaySeconds": 1, "timeZone": zone}});
    let compare =
        rule!("id", {"compare": {"measure": "SUM", "otherTableId": "asset_1", "otherColumn": "x"}});
    let verdict = rule!("", {"customSql": {"sql": "SELECT count(*) FROM t", "mode": "VERDICT"}});
    for (rule, field, cause) in [
        (rule!("", {"notNull": {}}), "column", "needs a column"),
        (rule!("name", {"notNull": {}}), "column", "shop.t has no column `name`"),
        (
            rule!("id", {"unique": {"maxFailingRows": -1}}),
            "check.unique.maxFailingRows",
            "negative",
        ),
        (rule!("id", {"unique": {"maxFailingRatio": 5}}), "check.unique.maxFailingRatio", "0 to 1"),
        (
            rule!("", {"uniqueTogether": {"columns": ["id", "id"]}}),
            "check.uniqueTogether.columns",
            "twice",
        ),
        (rule!("id", {"range": {}}), "check.range", "give min"),
        (rule!("id", {"range": {"min": 1, "equals": 1}}), "check.range", "or else equals"),
        (rule!("id", {"range": {"min": 2, "max": 1}}), "check.range.min", "above max"),
        (rule!("Name", {"range": {"min": 2}}), "column", "Name is text"),
        (rule!("", {"volume": {"max": -1}}), "check.volume", "negative"),
        (rule!("", {"volume": {"max": 1, "maxFailingRows": 1}}), "check.volume", "only a range"),
        (rule!("id", {"enum": {"values": []}}), "check.enum.values", "from 1"),
        (rule!("id", {"enum": {"values": ["1) OR (1"]}}), "check.enum.values", "holds numbers"),
        (rule!("Name", {"regex": {"pattern": "a\0"}}), "check.regex.pattern", "NUL"),
        (rule!("id", {"freshness": {"maxDelaySeconds": 1}}), "column", "needs times"),
        (zone("Mars/Olympus"), "check.freshness.timeZone", "expected a zone"),
        (zone("UTC"), "check.freshness.timeZone", "of their own"),
        (key(&["id"]), "check.foreignKey.referencedTableId", "unknown"),
        (against(&away, key(&["id"])), "check.foreignKey.referencedTableId", "another source"),
        (against(&own, key(&["id", "Name"])), "check.foreignKey.referencedColumns", "as many"),
        (against(&away, compare), "check.compare.otherColumn", "no column"),
        (verdict, "check.customSql.sql", "is_pass"),
        (filtered("id > 1", rule!("", {"schemaChange": {}})), "rowFilter", "takes no"),
    ] {
        assert_refused(SourceKind::Postgres, &rule, field, cause);
    }
    let pattern = rule!("name", {"regex": {"pattern": "(a"}});
    assert_refused(SourceKind::Sqlite, &pattern, "check.regex.pattern", "unclosed group");
}

#[test]
fn a_row_filter_is_one_condition_on_the_tables_columns() {
    let with = |filter: &str| filtered(filter, rule!("id", {"notNull": {}}));
    let chain = |terms| vec!["1"; terms].join("+");
    for (filter, cause) in [
        ("", "one SQL condition"),
        ("id > 1) OR (1 = 1", "found )"),
        ("id > 1; DROP TABLE t", "found ;"),
        ("id > 1 UNION SELECT 1", "found UNION"),
        ("id > 1 /* open", "one SQL condition"),
        ("idd > 1", "no column idd"),
        ("\"name\" = 'x'", "no column"),
        (&chain(3000), "longer than"),
        (&format!("{}1{}", "(".repeat(1000), ")".repeat(1000)), "recursion"),
    ] {
        assert_refused(SourceKind::Postgres, &with(filter), "rowFilter", cause);
    }
    for (engine, filter) in [
        (
            SourceKind::Postgres,
            "ID > 1 AND \"Name\" ~ ';' AND seen > current_date - interval '1 day'",
        ),
        (SourceKind::Postgres, "id IN (SELECT other_id FROM other)"),
        (SourceKind::Postgres, &chain(2500)),
        (SourceKind::Mysql, "timestampdiff(DAY, seen, utc_timestamp) < 2 AND name <> \"x\""),
    ] {
        assert_eq!(validate(&table(engine), &with(filter)), Ok(()));
    }
}

#[test]
fn custom_sql_is_one_query_that_only_reads() {
    for (engine, sql) in [
        (SourceKind::Postgres, "DELETE FROM t"),
        (SourceKind::Postgres, "WITH gone AS (DELETE FROM t RETURNING id) SELECT * FROM gone"),
        (SourceKind::Postgres, "SELECT * INTO copy FROM t"),
        (SourceKind::Postgres, "SELECT * FROM t FOR UPDATE"),
        (SourceKind::Postgres, "SELECT 1; SELECT 2"),
        (SourceKind::Postgres, "SELEC 1"),
        (SourceKind::Mysql, "SELECT 1 INTO OUTFILE 'out'"),
        (SourceKind::Mysql, "SELECT 1 /*M! INTO OUTFILE 'out' */"),
        (SourceKind::Sqlite, "WITH one AS (SELECT 1) UPDATE t SET id = 1"),
        (SourceKind::Sqlite, "ATTACH 'other.db' AS other"),
    ] {
        let rule = rule!("", {"customSql": {"sql": sql, "mode": "FAILING_ROWS"}});
        assert_refused(engine, &rule, "check.customSql.sql", "read-only");
    }
}
