//! Large scripts: those within the limits are traced in full, and the others are refused.
//!
//! Tracing stops with a diagnostic after a fixed amount of work, so a full result for a large script
//! shows that the work did not grow faster than the script.

use itertools::Itertools;
use veinway_lineage::*;
use veinway_model::{DiagnosticKind, SqlDialect};

use crate::fixture::add_tables;

/// Runs on the smallest stack that a server's threads have.
fn analyze(sql: String) -> Result<Analysis, TooLarge> {
    let analyze = move || {
        let mut schemas = Schemas::default();
        add_tables(&mut schemas, "s(a b c) t(x y)");
        Ok(Script::parse(&sql, SqlDialect::Generic, None)?
            .analyze(&schemas, Some(&Sink::default())))
    };
    std::thread::Builder::new().stack_size(2 << 20).spawn(analyze).unwrap().join().unwrap()
}

fn in_full(sql: String) -> Analysis {
    let analysis = analyze(sql).unwrap();
    assert_eq!(analysis.diagnostics, []);
    analysis
}

fn cte_chain(first: &str, items: &str) -> String {
    let link =
        |n: usize| format!("c{n} AS (SELECT {items} FROM c{0} l JOIN c{0} r ON l.a = r.a)", n - 1);
    format!(
        "WITH c0 AS (SELECT * FROM {first}), {} SELECT a FROM c200",
        (1..=200).map(link).join(", ")
    )
}

#[test]
fn a_chain_of_ctes_that_each_read_the_last_twice_stays_linear() {
    let analysis = in_full(cte_chain("s", "l.a + r.b AS a, l.b + r.a AS b"));
    assert_eq!(analysis.column_edges.len(), 4);
    assert!(analysis.derivations.len() <= 2 * 200 + 3);
}

#[test]
fn so_does_a_chain_of_stars_over_an_unknown_table() {
    let analysis = analyze(cte_chain("m", "*")).unwrap();
    assert!(analysis.diagnostics.iter().all(|found| found.kind == DiagnosticKind::Unresolved));
    assert_eq!(analysis.column_edges.len(), 2);
}

#[test]
fn columns_that_double_at_each_cte_are_cut_off_with_a_diagnostic() {
    let link = |n: usize| format!("c{n} AS (SELECT *, * FROM c{})", n - 1);
    let sql = format!(
        "WITH c0 AS (SELECT * FROM s), {} SELECT * FROM c60",
        (1..=60).map(link).join(", ")
    );
    let diagnostics = analyze(sql).unwrap().diagnostics;
    assert_eq!(
        diagnostics.iter().map(|found| found.kind).collect_vec(),
        [DiagnosticKind::Unsupported]
    );
}

#[test]
fn five_thousand_statements_that_build_on_each_other_stay_linear() {
    let link = |n: usize| {
        let previous = n - 1;
        format!(
            "CREATE TEMP TABLE v{n} AS SELECT a + 1 AS a, b FROM v{previous} WHERE b > 0; CREATE TABLE o{n} AS SELECT * FROM v{n};"
        )
    };
    let analysis = in_full(format!(
        "CREATE TEMP TABLE v0 AS SELECT * FROM s; {}",
        (1..=5000).map(link).join("\n")
    ));
    assert_eq!((analysis.table_edges.len(), analysis.column_edges.len()), (5000, 15_000));
}

#[test]
fn long_flat_chains_need_no_stack() {
    let chains = [
        format!("SELECT {} FROM s", ["a"; 100_000].join(" + ")),
        format!("SELECT CASE WHEN b OR {} THEN 1 END FROM s", ["b IS NULL"; 30_000].join(" AND ")),
        format!("SELECT a{} FROM s", "::int".repeat(50_000)),
        ["SELECT a FROM s"; 20_000].join(" UNION ALL "),
        format!("SELECT s.a FROM s {}", (0..1000).map(|n| format!("CROSS JOIN t t{n}")).join(" ")),
        format!("SELECT a FROM s WHERE 1 IN ({})", (0..100_000).join(",")),
    ];
    for sql in chains {
        assert_eq!(in_full(sql).column_edges.len(), 1);
    }
}

#[test]
fn a_very_wide_query_is_traced() {
    let names = (0..20_000).map(|n| format!("c{n}")).collect_vec();
    let inner = names.iter().map(|name| format!("a AS {name}")).join(", ");
    let analysis = in_full(format!("SELECT {} FROM (SELECT {inner} FROM s) q", names.join(", ")));
    assert_eq!(analysis.column_edges.len(), 20_000);
}

#[test]
fn nesting_works_near_the_limit_and_is_refused_past_it() {
    // Each with the levels that one repeat takes.
    let shapes = [
        ("SELECT ", "(", "a", ")", " FROM s", 1),
        ("SELECT ", "f(", "a", ")", " FROM s", 1),
        ("SELECT ", "NOT ", "a", "", " FROM s", 1),
        ("SELECT ", "- ", "a", "", " FROM s", 1),
        ("SELECT ", "CASE WHEN 1 THEN ", "a", " END", " FROM s", 1),
        ("SELECT ", "(SELECT ", "a", ")", " FROM s", 2),
        ("SELECT a FROM ", "(SELECT a FROM ", "s", ") q", "", 2),
        ("SELECT a FROM ", "(", "s", " CROSS JOIN t)", "", 1),
        ("", "(", "SELECT a FROM s", ")", "", 1),
        ("", "WITH c AS (", "SELECT a FROM s", ") SELECT a FROM c", "", 1),
        ("SELECT a FROM s", "", "", " LIMIT 1 UNION SELECT a FROM s", "", 1),
        ("FROM s", "", "", " |> SELECT a", "", 1),
    ];
    for (before, open, middle, close, after, levels) in shapes {
        let nest = |depth: usize| {
            format!("{before}{}{middle}{}{after}", open.repeat(depth), close.repeat(depth))
        };
        assert_eq!(
            in_full(nest((MAX_NESTING - 5) / levels)).column_edges.len(),
            1,
            "{open}{close}"
        );
        assert_eq!(analyze(nest(20_000)), Err(TooLarge::Nesting { line: 1 }), "{open}{close}");
    }
}

#[test]
fn too_many_bytes_or_tokens_are_refused() {
    assert_eq!(analyze(" ".repeat(MAX_BYTES + 1)), Err(TooLarge::Bytes));
    assert_eq!(analyze(",".repeat(MAX_TOKENS + 1)), Err(TooLarge::Tokens));
}

#[test]
fn variables_that_double_are_refused() {
    assert_eq!(analyze(format!("SET v=x; {}", "SET v=${v}${v};".repeat(60))), Err(TooLarge::Bytes));
}

#[test]
fn diagnostics_past_a_thousand_of_a_kind_are_counted() {
    let diagnostics = analyze(format!("{} CALL p()", "oops;\n".repeat(1500))).unwrap().diagnostics;
    let [.., counted, last] = &diagnostics[..] else { panic!("too few diagnostics") };
    assert_eq!(counted.message, "500 more of this kind, from here on, are left out");
    assert_eq!((diagnostics.len(), last.kind), (1002, DiagnosticKind::Unsupported));
}

#[test]
fn a_brief_analysis_is_whole_or_declined() {
    let mut schemas = Schemas::default();
    add_tables(&mut schemas, "s(a b c)");
    let doubled = |times: usize| {
        let link = |n: usize| format!(", c{n} AS (SELECT *, * FROM c{})", n - 1);
        let links = (1..=times).map(link).join("");
        let sql = format!("WITH c0 AS (SELECT * FROM s){links} SELECT * FROM c{times}");
        Script::parse(&sql, SqlDialect::Generic, None).unwrap()
    };
    let mut declined = Vec::new();
    for script in (1..=12).map(doubled) {
        let (brief, full) =
            (script.analyze_briefly(&schemas, None), script.analyze(&schemas, None));
        assert_eq!(full.diagnostics, []);
        assert!(brief.as_ref().is_none_or(|brief| *brief == full));
        declined.push(brief.is_none());
    }
    assert_eq!(declined.into_iter().dedup().collect_vec(), [false, true]);
}

#[test]
fn what_a_failed_statement_looked_ahead_at_is_not_read_again() {
    let sql = "SELECT TRANSFORM ( x x ".repeat(500);
    let script = Script::parse(&sql, SqlDialect::Tsql, None).unwrap();
    assert_eq!(script.analyze(&Schemas::default(), None).diagnostics.len(), 1);
}
