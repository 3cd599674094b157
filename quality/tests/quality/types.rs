//! A check that is accepted for a column's type can run on it.

use itertools::Itertools;
use serde_json::json;
use veinway_model::{
    SourceKind,
    quality::CheckOutcome::{Error, Failed, Passed},
};
use veinway_quality::{Column, Execute, Rule, Table, run, sample_sql, validate};

use crate::{
    fixture::{Sources, against, rule},
    validation::table,
};

on_every_engine!(every_check_on_every_type_runs_or_is_refused);

/// Each type, with a value of it.
fn types(engine: SourceKind) -> Vec<(&'static str, &'static str)> {
    let list = match engine {
        SourceKind::Postgres => {
            "smallint='1'|numeric(9,2)='1'|real='1'|money='1'|oid='1'|text='a'|char(3)='a'|name='a'
            |bytea='a'|boolean='t'|date='2026-01-01'|timestamptz='2026-01-01'|time='10:00'
            |timetz='10:00'|interval='1 day'|uuid=gen_random_uuid()|json='{}'|jsonb='{}'|xml='<a/>'
            |jsonpath='$.a'|point='1,2'|line='{1,2,3}'|lseg='1,2,3,4'|box='1,2,3,4'|path='1,2,3,4'
            |polygon='1,2,3,4,5,0'|circle='1,2,3'|inet='10.0.0.1'|cidr='10.0.0.0/8'|bit(2)='10'
            |macaddr='08:00:2b:01:02:03'|varbit='1'|tsvector='a'|tsquery='a'|int4range='[1,2)'
            |pg_lsn='0/1'|xid='1'|integer[]='{1}'|text[]='{a}'|json[]='{1}'|point[]='{}'|mood='ok'
            |mood[]='{ok}'|amount='1'|document='{}'|pair=ROW(1, '{}')|document[]='{1}'|feeling='ok'|regclass='pg_class'"
        }
        SourceKind::Mysql => {
            "tinyint=1|bigint unsigned=1|decimal(9,2)=1|double=1|bit(3)=1|year=2026|varchar(9)='a'
            |text='a'|binary(3)='a'|blob='a'|longblob='a'|date='2026-01-01'|time='10:00'
            |datetime='2026-01-01'|timestamp='2026-01-01'|enum('a')='a'|set('a')='a'|json='{}'
            |point=point(1,2)|geometry=point(1,2)|varchar(9) CHARACTER SET latin1='a'"
        }
        _ => "integer=1|real=1.5|text='a'|blob=x'6162'|json='{}'|boolean=1|date='2026-01-01'|=1",
    };
    list.split('|').map(|pair| pair.trim().split_once('=').unwrap()).collect()
}

fn checks(table: &Table, column: &str) -> Vec<Rule> {
    let measure =
        |measure| json!({ "singleValue": { "measure": measure, "bounds": { "min": 0 } } });
    let key = |to: &str| json!({ "foreignKey": { "referencedTableId": "asset_1", "referencedColumns": [to] } });
    let checks = [
        json!({ "notNull": {} }),
        json!({ "unique": {} }),
        json!({ "uniqueTogether": { "columns": ["id", column] } }),
        json!({ "distinctCount": { "min": 1 } }),
        json!({ "range": { "min": 5 } }),
        json!({ "regex": { "pattern": "x" } }),
        json!({ "enum": { "values": ["7"] } }),
        json!({ "freshness": { "maxDelaySeconds": 1 } }),
        measure("MAX"),
        measure("AVERAGE"),
        key(column),
        key("id"),
        key("word"),
    ];
    checks.into_iter().map(|check| against(table, rule(column, check))).collect()
}

async fn every_check_on_every_type_runs_or_is_refused(engine: SourceKind) {
    let types = types(engine);
    let own = "CREATE TYPE mood AS ENUM ('ok'); CREATE DOMAIN amount AS numeric;
        CREATE DOMAIN feeling AS mood; CREATE DOMAIN document AS json; CREATE TYPE pair AS (a integer, b json);";
    let columns =
        types.iter().enumerate().map(|(index, (kind, _))| format!("c{index} {kind}")).join(", ");
    let row = format!("(1, 'a', {})", types.iter().map(|(_, value)| value).join(", "));
    let sql = format!(
        "{} CREATE TABLE t (id integer, word varchar(9), {columns}); INSERT INTO t VALUES {row}, {row}",
        if engine == SourceKind::Postgres { own } else { "" }
    );
    let sources = Sources::new(engine, &sql).await;
    let (table, mut faults) = (sources.table("t").await, Vec::new());
    for column in &table.columns[2..] {
        let mut rules = checks(&table, &column.name);
        rules.retain(|rule| validate(&table, rule).is_ok());
        for (rule, finding) in rules.iter().zip(run(&table, &rules, &sources).await) {
            let mut fault = (finding.outcome == Error).then_some(finding.message);
            let sample = sample_sql(&table, rule, 1).unwrap();
            if let Some(sql) = sample.filter(|_| finding.outcome == Failed) {
                fault = sources.execute(table.source, &sql).await.err().map(|it| it.to_string());
            }
            let kind = rule.check.rule_type();
            faults.extend(fault.map(|fault| format!("{kind} on {:?}: {fault}", column.data_type)));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn json_is_compared_by_its_value_and_a_key_of_another_type_by_its_text() {
    let sql = r#"CREATE TABLE t (doc json, id integer, code text);
        INSERT INTO t VALUES ('{"a": 1, "b": 2}', 1, '2'), ('{"b":2,"a":1}', 2, '1'), ('{}', 3, '9')"#;
    let sources = Sources::new(SourceKind::Postgres, sql).await;
    let table = sources.table("t").await;
    let key =
        json!({ "foreignKey": { "referencedTableId": "asset_1", "referencedColumns": ["id"] } });
    let cases = vec![
        (rule("doc", json!({ "unique": {} })), Failed, "1"),
        (rule("doc", json!({ "distinctCount": { "equals": 2 } })), Passed, "2"),
        (against(&table, rule("code", key)), Failed, "1"),
    ];
    sources.expect(&table, cases).await;
}

#[test]
fn a_warehouse_refuses_what_it_cannot_do_with_a_nested_type() {
    use SourceKind::{Hive, Impala, Spark};
    let (unique, pattern) = (json!({ "unique": {} }), json!({ "regex": { "pattern": "a" } }));
    for (engine, kind, check, is_accepted) in [
        (Spark, "array<int>", &unique, true),
        (Spark, "array<map<string,int>>", &unique, false),
        (Hive, "map<string,int>", &unique, false),
        (Impala, "struct<a:int>", &unique, false),
        (Spark, "array<int>", &pattern, true),
        (Hive, "array<int>", &pattern, false),
    ] {
        let columns =
            vec![Column { name: "c".into(), data_type: Some(kind.into()), base_type: None }];
        let outcome = validate(&Table { columns, ..table(engine) }, &rule("c", check.clone()));
        assert_eq!(outcome.is_ok(), is_accepted, "{check} on {kind} in {engine}");
    }
}
