//! Uses of a table that leave no lineage edge, and that what-if must still see.

use serde_json::json;
use veinway_tests::Engine;

use super::{what_if::judge, *};
use crate::start;

const DROP_ST: &str = "ALTER TABLE d.o DROP COLUMN st";
const DROP_UN: &str = "ALTER TABLE d.o DROP COLUMN un";
const ADD_Z: &str = "ALTER TABLE d.o ADD COLUMN z int";
const DROP_TABLE: &str = "DROP TABLE d.o";
const RENAME: &str = "ALTER TABLE d.o RENAME TO d.p";
const RECASE: &str = r#"ALTER TABLE d.o RENAME COLUMN amt TO "Amt""#;
const FILL: &str = "INSERT INTO d.t (id, amt) SELECT id, amt FROM d.o";
const MERGE: &str = "MERGE INTO d.t USING d.o ON t.id = o.id WHEN MATCHED THEN UPDATE SET *";
const TO_VIEW: &str = "ALTER TABLE d.t RENAME TO d.u; CREATE VIEW d.t AS SELECT * FROM d.u";

/// The dialect, a job, a change, and its verdict.
#[rustfmt::skip]
const CASES: &[(&str, &str, &str, &str)] = &[
    ("TRINO", "SELECT id FROM hive.d.o WHERE st = 1", DROP_ST, "UNKNOWN"),
    ("GENERIC", "SELECT id FROM main.o WHERE st = 1", DROP_ST, "UNKNOWN"),
    ("TRINO", "SELECT id FROM hive.e.o WHERE st = 1", DROP_ST, "SAFE"),

    ("GENERIC", "SELECT id FROM {{ ref('o') }} WHERE st = 1", DROP_ST, "UNKNOWN"),
    ("GENERIC", "SELECT id FROM {{ ref('t') }}", DROP_TABLE, "SAFE"),
    ("HIVE", "SELECT id FROM ${table}", DROP_TABLE, "UNKNOWN"),
    ("HIVE", "#!/bin/sh\nt=d.o\nhive -e \"SELECT st FROM $t\"", DROP_ST, "BREAKS"),
    ("ORACLE", "SET DEFINE OFF\nINSERT INTO d.t SELECT id, st FROM d.o;", DROP_TABLE, "BREAKS"),
    ("POSTGRES", "DO $$ BEGIN PERFORM st FROM d.o; END $$", DROP_ST, "BREAKS"),
    ("POSTGRES", "DO $$ BEGIN PERFORM st FROM d.o; END $$", DROP_UN, "SAFE"),
    ("POSTGRES", "SELECT {% if wide %}id{% else %}st{% endif %} FROM d.o", DROP_ST, "BREAKS"),
    ("POSTGRES", "CALL unrecorded()", DROP_ST, "UNKNOWN"),
    ("TSQL", "EXEC (@command)", DROP_ST, "UNKNOWN"),
    ("POSTGRES", FILL, "CREATE OR REPLACE FUNCTION f() RETURNS int RETURN 1", "UNKNOWN"),
    ("HIVE", "SELECT id FROM ${db}.${table}", RENAME, "UNKNOWN"),
    ("HIVE", "SELECT st FROM d.${table}", DROP_ST, "UNKNOWN"),
    ("GENERIC", "INSERT INTO {{ params.target }} SELECT id FROM d.t", DROP_TABLE, "UNKNOWN"),
    ("HIVE", "SELECT id FROM d.o${suffix}", DROP_TABLE, "UNKNOWN"),
    ("HIVE", "SELECT id FROM d.log_${day}", DROP_TABLE, "SAFE"),
    ("HIVE", "SET name=d.t; SELECT id FROM ${name}", DROP_TABLE, "SAFE"),
    ("HIVE", "SET name=d.o; SELECT id FROM ${name}", DROP_TABLE, "BREAKS"),
    ("HIVE", "SELECT id, ${col} FROM d.o", DROP_ST, "UNKNOWN"),
    ("HIVE", "SELECT id FROM d.o WHERE ${cond}", DROP_ST, "UNKNOWN"),
    ("HIVE", "SELECT id FROM d.o WHERE id = 1 AND (${cond})", DROP_ST, "UNKNOWN"),
    ("GENERIC", "SELECT id FROM d.o WHERE {{ cond }}", DROP_ST, "UNKNOWN"),
    ("HIVE", "SELECT id FROM d.o WHERE ${cond}", ADD_Z, "SAFE"),
    ("HIVE", "SELECT id, '${dt}' AS dt FROM d.o WHERE id = ${dt} AND amt BETWEEN ${a} AND ${b}", DROP_ST, "SAFE"),

    ("POSTGRES", "INSERT INTO d.o (id) VALUES (1) ON CONFLICT (id, st) DO NOTHING", DROP_ST, "BREAKS"),
    ("POSTGRES", "INSERT INTO d.o (id) VALUES (1) ON CONFLICT (id) WHERE st = 1 DO UPDATE SET amt = 1", DROP_ST, "BREAKS"),
    ("POSTGRES", "INSERT INTO d.o (id) VALUES (1) ON CONFLICT (id, st) DO NOTHING", DROP_UN, "SAFE"),

    ("POSTGRES", "COPY d.o (id, st) FROM '/f'", DROP_ST, "BREAKS"),
    ("POSTGRES", "COPY d.o (id, st) FROM '/f'", DROP_UN, "SAFE"),
    ("POSTGRES", "COPY d.o FROM '/f'", ADD_Z, "UNKNOWN"),
    ("MYSQL", "LOAD DATA INFILE 'f' INTO TABLE d.o CHARACTER SET utf8 (id, @x, st)", DROP_ST, "BREAKS"),
    ("MYSQL", "LOAD DATA INFILE 'f' INTO TABLE d.o (id, @x) SET st = @x", DROP_ST, "BREAKS"),
    ("MYSQL", "LOAD DATA INFILE 'f' INTO TABLE d.o (id, @x) SET st = @x", DROP_UN, "SAFE"),
    ("HIVE", "LOAD DATA INPATH 'f' INTO TABLE d.o PARTITION (st = 1)", DROP_ST, "BREAKS"),
    ("HIVE", "TRUNCATE TABLE d.o", DROP_ST, "SAFE"),

    ("POSTGRES", "SELECT amt FROM d.o", RECASE, "BREAKS"),
    ("POSTGRES", "SELECT id FROM d.o", RECASE, "SAFE"),
    ("POSTGRES", FILL, r#"ALTER TABLE d.o DROP COLUMN "UN""#, "UNKNOWN"),
    ("POSTGRES", FILL, "ALTER TABLE d.o DROP COLUMN UN", "SAFE"),

    ("MYSQL", FILL, "ALTER TABLE d.t MODIFY amt int NOT NULL", "UNKNOWN"),
    ("MYSQL", FILL, "ALTER TABLE d.t CHANGE amt amt int NOT NULL", "UNKNOWN"),
    ("MYSQL", FILL, "ALTER TABLE d.t MODIFY amt int UNIQUE", "UNKNOWN"),
    ("POSTGRES", FILL, "CREATE UNIQUE INDEX i ON d.t (amt)", "UNKNOWN"),
    ("POSTGRES", FILL, "ALTER TABLE d.t ADD COLUMN z int CHECK (z IS NOT NULL)", "UNKNOWN"),
    ("POSTGRES", FILL, "CREATE INDEX CONCURRENTLY i ON d.t USING btree (amt DESC, abs(id)) WHERE id > 0", "SAFE"),

    ("POSTGRES", FILL, "DROP TABLE d.t; CREATE TABLE d.t (id int, amt int, z int NOT NULL)", "UNKNOWN"),

    ("HIVE", "ALTER TABLE d.o ADD PARTITION (st = 1)", DROP_TABLE, "BREAKS"),
    ("HIVE", "ALTER TABLE d.o ADD PARTITION (st = 1)", DROP_ST, "BREAKS"),
    ("HIVE", "MSCK REPAIR TABLE d.o", DROP_TABLE, "BREAKS"),
    ("HIVE", "MSCK REPAIR TABLE d.o", DROP_ST, "SAFE"),
    ("DATABRICKS", "OPTIMIZE d.o ZORDER BY (st)", DROP_ST, "BREAKS"),
    ("POSTGRES", "CREATE INDEX i ON d.o (st)", DROP_ST, "BREAKS"),
    ("POSTGRES", "CREATE INDEX i ON d.o (st)", DROP_UN, "SAFE"),
    ("POSTGRES", FILL, "CREATE INDEX i ON nope (x)", "UNKNOWN"),
    ("POSTGRES", FILL, "CREATE INDEX i ON d.o (nope)", "UNKNOWN"),
    ("POSTGRES", FILL, "COMMENT ON COLUMN d.o.nope IS 'x'", "UNKNOWN"),
    ("POSTGRES", FILL, "ALTER TABLE d.o ADD z int; COMMENT ON COLUMN d.o.z IS 'x'", "SAFE"),
    ("POSTGRES", FILL, "CREATE TEMP TABLE x (a int); CREATE INDEX ON x (a)", "SAFE"),
    ("POSTGRES", FILL, "REVOKE SELECT ON d.o FROM etl", "UNKNOWN"),
    ("TSQL", FILL, "DENY SELECT ON d.o TO etl", "UNKNOWN"),

    ("POSTGRES", "GRANT SELECT, INSERT ON TABLE d.o TO etl", DROP_TABLE, "BREAKS"),
    ("POSTGRES", "GRANT SELECT ON d.o TO etl", DROP_ST, "SAFE"),
    ("POSTGRES", "GRANT SELECT (st) ON d.o TO etl", DROP_ST, "UNKNOWN"),
    ("POSTGRES", "GRANT SELECT ON d.t, d.o TO etl", DROP_TABLE, "UNKNOWN"),
    ("POSTGRES", "GRANT SELECT ON e.o TO etl", DROP_TABLE, "SAFE"),
    ("POSTGRES", "REVOKE SELECT ON d.o FROM etl", DROP_TABLE, "UNKNOWN"),
    ("POSTGRES", "VACUUM FULL ANALYZE d.o", RENAME, "BREAKS"),
    ("POSTGRES", "VACUUM ${table}", DROP_TABLE, "UNKNOWN"),
    ("POSTGRES", "ANALYZE d.o", DROP_TABLE, "BREAKS"),
    ("POSTGRES", "ANALYZE d.o (st)", DROP_ST, "UNKNOWN"),
    ("POSTGRES", "CREATE POLICY p ON d.o USING (st = 1)", DROP_ST, "UNKNOWN"),
    ("MYSQL", "ANALYZE TABLE d.t, d.o", DROP_TABLE, "UNKNOWN"),
    ("HIVE", "DESCRIBE d.o", RENAME, "UNKNOWN"),
    ("POSTGRES", FILL, "GRANT SELECT ON d.o TO etl; GRANT USAGE ON SCHEMA d TO etl; VACUUM FULL", "SAFE"),

    ("GENERIC", "SELECT count(*) FROM (SELECT DISTINCT * FROM d.o) q", DROP_ST, "CHANGES"),
    ("GENERIC", "SELECT count(*) FROM (SELECT * FROM d.o UNION SELECT * FROM d.o) q", DROP_ST, "CHANGES"),
    ("GENERIC", "SELECT count(*) FROM (SELECT * FROM d.o UNION ALL SELECT * FROM d.o) q", DROP_ST, "SAFE"),
    ("GENERIC", "SELECT DISTINCT id FROM d.o", DROP_ST, "SAFE"),

    ("GENERIC", "SELECT id, amt AS st FROM d.o WHERE st = 1", DROP_ST, "UNKNOWN"),
    ("POSTGRES", "SELECT id, sum(amt) AS st FROM d.o GROUP BY id, st", DROP_ST, "UNKNOWN"),
    ("POSTGRES", "SELECT id, amt AS st FROM d.o ORDER BY st", DROP_ST, "SAFE"),

    ("SPARK", MERGE, "ALTER TABLE d.t ADD COLUMN z int", "BREAKS"),
    ("SPARK", MERGE, "ALTER TABLE d.o DROP COLUMN amt", "BREAKS"),
    ("SPARK", MERGE, DROP_ST, "SAFE"),
    ("SPARK", "SET spark.databricks.delta.schema.autoMerge.enabled = true; MERGE INTO d.t USING d.o ON t.id = o.id WHEN MATCHED THEN UPDATE SET *", "ALTER TABLE d.t ADD COLUMN z int", "SAFE"),
    ("POSTGRES", "SELECT * FROM crosstab('SELECT id, st, amt FROM d.o') AS c (id int, a int)", DROP_TABLE, "UNKNOWN"),
    ("POSTGRES", "SELECT (r).st FROM d.o r", DROP_ST, "BREAKS"),
    ("POSTGRES", "SELECT (r).st FROM d.o r", DROP_UN, "SAFE"),

    ("POSTGRES", "INSERT INTO d.o (id) VALUES (1) ON CONFLICT (id) DO UPDATE SET amt = excluded.st", DROP_ST, "BREAKS"),
    ("MYSQL", "UPDATE d.o JOIN d.t USING (id) SET st = 1", "ALTER TABLE d.t ADD st int", "BREAKS"),
    ("MYSQL", "INSERT INTO d.o (id) SELECT id FROM d.t ON DUPLICATE KEY UPDATE st = st + 1", "ALTER TABLE d.t ADD st int", "BREAKS"),
    ("SPARK", "INSERT INTO d.o REPLACE WHERE st = 1 VALUES (1, 2, 3, 4)", "ALTER TABLE d.o RENAME COLUMN st TO z", "BREAKS"),
    ("HIVE", "TRUNCATE TABLE d.o PARTITION (st = 1)", DROP_ST, "BREAKS"),

    ("MYSQL", "SELECT * INTO @a, @b, @c, @d FROM d.o", ADD_Z, "BREAKS"),
    ("SPARK", "SELECT * FROM d.o ORDER BY 4", DROP_ST, "BREAKS"),
    ("SPARK", "CREATE TABLE d.n AS SELECT *, 1 AS z FROM d.o", ADD_Z, "BREAKS"),
    ("SPARK", "CREATE TABLE d.m USING parquet PARTITIONED BY (st) AS SELECT * FROM d.o", DROP_ST, "BREAKS"),
    ("POSTGRES", "DELETE FROM d.t WHERE (id, amt, 1, 2) IN (SELECT * FROM d.o)", ADD_Z, "UNKNOWN"),
    ("POSTGRES", "SELECT *, count(*) FROM d.o GROUP BY id, amt, st, un", ADD_Z, "UNKNOWN"),
    ("SPARK", "SELECT p FROM d.o x (p, q, r, s)", ADD_Z, "UNKNOWN"),

    ("HIVE", FILL, TO_VIEW, "BREAKS"),
    ("POSTGRES", FILL, TO_VIEW, "UNKNOWN"),
    ("HIVE", FILL, "CREATE VIEW d.v AS SELECT * FROM d.t; ALTER TABLE d.t RENAME TO d.u; ALTER VIEW d.v RENAME TO d.t", "BREAKS"),
    ("POSTGRES", FILL, "\\echo Don't run twice\nDROP TABLE d.o;", "BREAKS"),
    ("MYSQL", "UPDATE d.o SET amt = DEFAULT(st)", DROP_ST, "BREAKS"),
    ("SNOWFLAKE", "SELECT $1, $4 FROM d.o", DROP_UN, "BREAKS"),
    ("MYSQL", "UPDATE d.o JOIN d.t USING (id) SET id = 1", DROP_UN, "SAFE"),
    ("DUCKDB", "CREATE TABLE d.k AS SELECT *, 1 AS z FROM d.o", ADD_Z, "CHANGES"),
    ("HIVE", FILL, "DROP TABLE d.t; CREATE TABLE d.t (id int) PARTITIONED BY (amt int)", "UNKNOWN"),
    ("MYSQL", FILL, "ALTER TABLE d.t MODIFY amt int FIRST", "UNKNOWN"),
];

#[tokio::test]
async fn a_use_that_leaves_no_edge_is_judged_too() {
    let gateway = start(Engine::Sqlite).await;
    declare(&gateway, &["d.o(id amt st un)", "d.t(id amt)"]).await;
    let mut misjudged = Vec::new();
    for (dialect, job, change, verdict) in CASES {
        gateway.record_with(json!({ "job": "job", "sql": job, "dialect": dialect })).await;
        let found = judge(&gateway, json!({ "sql": change, "dialect": dialect })).await;
        if !found.first().map_or("SAFE", String::as_str).starts_with(verdict) {
            misjudged.push(format!("{change} under {job} gave {found:?}, and not {verdict}"));
        }
    }
    assert!(misjudged.is_empty(), "{}", misjudged.join("\n"));
}

#[tokio::test]
async fn a_copy_that_takes_a_tables_place_keeps_its_partitions() {
    let gateway = start(Engine::Sqlite).await;
    declare(&gateway, &["d.o(id amt)"]).await;
    let table = "CREATE TABLE d.t (id int) PARTITIONED BY (amt int)";
    let fill = "INSERT INTO d.t PARTITION (amt) SELECT id, amt FROM d.o";
    for (job, sql) in [("setup", table), ("job", fill)] {
        gateway.record_with(json!({ "job": job, "sql": sql, "dialect": "HIVE" })).await;
    }
    let swap = "CREATE TABLE d.n LIKE d.t; DROP TABLE d.t; ALTER TABLE d.n RENAME TO d.t";
    let found = judge(&gateway, json!({ "sql": swap, "dialect": "HIVE" })).await;
    assert!(found.is_empty(), "its writer is unaffected: {found:?}");
}
