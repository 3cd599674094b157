//! Nothing is silent: whatever stands around a statement, it is traced or there is a diagnostic.

use itertools::Itertools;
use proptest::prelude::RngExt;
use veinway_lineage::{Analysis, Schemas, Script, TooLarge, analyze_together};
use veinway_model::ColumnUse;
use veinway_model::SqlDialect::{self, *};

use crate::fixture::{add_tables, all_dialects};
use crate::fuzz::{pick, seeded};

#[rustfmt::skip]
const WRITES: &[&str] = &[
    "INSERT INTO tN (x) SELECT a FROM sN", "CREATE TABLE tN AS SELECT a AS x FROM sN", "UPDATE tN SET x = (SELECT a FROM sN)",
    "CREATE VIEW tN AS\nSELECT a AS x FROM sN", "WITH q AS (SELECT a FROM sN)\nINSERT INTO tN (x) SELECT a FROM q",
    "MERGE INTO tN USING sN ON 1 = 1 WHEN MATCHED THEN\nUPDATE SET x = sN.a",
];

/// Lines that move no data, or that some client takes as a command.
#[rustfmt::skip]
const OTHERS: &[&str] = &[
    "SET DEFINE OFF", "SET x = 1", "USE d", "COMMIT", "GRANT SELECT ON k TO reader", "SHOW TABLES", "DROP INDEX i",
    "CREATE INDEX i ON k (l)", "CREATE SEQUENCE q", "ALTER TABLE k ADD l int", "DROP TABLE k", "ANALYZE k", "CALL p()",
    "CREATE TABLE k (l int)", "TRUNCATE TABLE k", "COMMENT ON TABLE k IS 'l'", "PROMPT loading", "REM note", "GO", "/",
    "!set a=b", ":setvar a b", ";\n.mode csv", "\\echo hello", "@other.sql", "-----", "SPOOL out", "DESCRIBE k", "BEGIN",
    "END", "EXEC p", "DECLARE v int", "ADD JAR x", "SELECT 1", "nonsense here", "ALTER SESSION SET a = 1", "{{ header }}",
];

fn analyze(sql: &str, dialect: SqlDialect, schemas: &Schemas) -> Analysis {
    Script::parse(sql, dialect, None).unwrap().analyze(schemas, None)
}

fn has_edge(analysis: &Analysis, number: usize) -> bool {
    analysis.column_edges.iter().any(|edge| {
        edge.usage == ColumnUse::Direct
            && edge.from_table.name().eq_ignore_ascii_case(&format!("s{number}"))
    })
}

#[test]
fn no_line_swallows_the_statement_after_it() {
    let (dialects, random) = (all_dialects(), &mut seeded());
    let mut swallowed = Vec::new();
    for _ in 0..4000 {
        let dialect = *pick(random, &dialects);
        let other = *pick(random, OTHERS);
        let ends = [0; 2].map(|_| *pick(random, &["", ";"]));
        let [first, second] = [0, 1].map(|number| {
            pick(random, WRITES)
                .replace("tN", &format!("t{number}"))
                .replace("sN", &format!("s{number}"))
        });
        let sql = format!("{first}{}\n{other}{}\n{second};", ends[0], ends[1]);
        let analysis = analyze(&sql, dialect, &Schemas::default());
        let is_unread = |found: &veinway_model::Diagnostic| {
            found.kind <= veinway_model::DiagnosticKind::Unsupported
        };
        if !(has_edge(&analysis, 0) && has_edge(&analysis, 1)
            || analysis.diagnostics.iter().any(is_unread))
        {
            swallowed.push(format!("{dialect}: {sql}"));
        }
    }
    assert!(swallowed.is_empty(), "{}", swallowed.iter().take(12).join("\n\n"));
}

/// The truth is the analysis with every table's columns given.
#[test]
fn an_edge_that_starts_at_a_guessed_column_comes_with_a_diagnostic() {
    const NAMES: &[&str] = &["a", "b", "c", "d", "f"];
    #[rustfmt::skip]
    const SOURCES: &[(SqlDialect, &str)] = &[
        (Postgres, "m"), (Postgres, "m, n"), (Postgres, "m JOIN n ON m.a = n.c"), (Postgres, "(SELECT * FROM m) q, n"),
        (Postgres, "(SELECT a AS d, b FROM m) q"), (Postgres, "m, LATERAL (SELECT c AS f FROM n) q"),
        (Hive, "m LATERAL VIEW explode(a) q AS f"), (Bigquery, "m, UNNEST(m.a)"), (Bigquery, "m, UNNEST(m.a) AS e"),
        (Bigquery, "m, UNNEST([STRUCT(m.b AS f)])"), (Spark, "m LATERAL VIEW inline(m.a) q"),
    ];
    let (mut known, random) = (Schemas::default(), &mut seeded());
    add_tables(&mut known, "m(a b) n(c d)");
    let edges = |analysis: &Analysis| {
        analysis
            .column_edges
            .iter()
            .map(|edge| (edge.from_table.clone(), edge.from_column.clone(), edge.to_column.clone()))
            .collect_vec()
    };
    let mut compared = 0;
    for _ in 0..2000 {
        let (dialect, source) = *pick(random, SOURCES);
        let items = (0..random.random_range(1..4))
            .map(|index| format!("{} AS x{index}", pick(random, NAMES)))
            .join(", ");
        let sql = format!("CREATE TABLE o AS SELECT {items} FROM {source}");
        let (truth, guess) =
            (analyze(&sql, dialect, &known), analyze(&sql, dialect, &Schemas::default()));
        if truth.diagnostics.is_empty() && guess.diagnostics.is_empty() {
            assert_eq!(edges(&guess), edges(&truth), "{dialect}: {sql}");
            compared += 1;
        }
    }
    assert!(compared > 100);
}

#[test]
fn each_migration_sees_what_those_before_it_have_left() {
    let texts = [
        "CREATE TABLE s (a int)",
        "CREATE VIEW v AS SELECT * FROM s",
        "ALTER TABLE s ADD b int",
        "CREATE VIEW w AS SELECT * FROM s",
    ];
    let scripts = texts.map(|sql| Script::parse(sql, Postgres, None).unwrap());
    let analyses = analyze_together(&scripts.each_ref(), &Schemas::default());
    assert_eq!(
        analyses.iter().map(|analysis| analysis.column_edges.len()).collect_vec(),
        [0, 1, 0, 2]
    );
}

#[test]
fn scripts_do_not_share_a_table_that_only_a_variable_names() {
    let texts = ["CREATE TABLE ${target} (k int)", "INSERT INTO ${target} SELECT a FROM s"];
    let scripts = texts.map(|sql| Script::parse(sql, Hive, None).unwrap());
    let analyses = analyze_together(&scripts.each_ref(), &Schemas::default());
    assert_eq!(analyses[1].column_edges[0].to_column.as_deref(), Some("a"));
}

#[test]
fn what_expands_without_end_is_refused() {
    let refusal = |text: String, dialect| Script::parse(&text, dialect, None).err();
    let loops = "{% for i in range(9999) %}{% for j in range(9999) %}x{% endfor %}{% endfor %}";
    assert_eq!(refusal(loops.into(), Generic), Some(TooLarge::Template));
    assert_eq!(
        refusal(format!("#!/bin/sh\nv=x\n{}", "v=$v$v\n".repeat(60)), Hive),
        Some(TooLarge::Shell)
    );
    assert_eq!(
        refusal(format!("#!/bin/sh\n{}true{}", "( ".repeat(5000), " )".repeat(5000)), Hive),
        Some(TooLarge::Shell)
    );
    assert_eq!(
        refusal(format!("SET @v = 'x' {}", "SET @v = @v + @v ".repeat(60)), Tsql),
        Some(TooLarge::Bytes)
    );
    assert_eq!(refusal("BEGIN ".repeat(5000), Oracle), Some(TooLarge::Nesting { line: 1 }));
}
