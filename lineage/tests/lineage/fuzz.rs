//! Damages the fixtures at random. Whatever comes out must be analysed without a panic.

use itertools::Itertools;
use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};
use veinway_lineage::{Analysis, Derivation, Script};
use veinway_model::ColumnUse;

use crate::{FIXTURES, fixture};

const ROUNDS: usize = 30_000;

#[rustfmt::skip]
const ODDITIES: &[&str] = &[
    "'", "\"", "`", "[", "]", "(", ")", "{", "}", ";", ".", ",", "*", "/*", "--", "$$", "${", "{{", "@", "#", "\\",
    "\0", "\r", "\n", "é", "表", "🙂", "\u{a0}", "''", "\"\"", "/*!", "1e", "::", "<", ">>", "{%", "%}", "}}", "[[",
    "]]", "&", "$(", "<<", "\nGO\n", "\n/\n", " END ", " BEGIN ", ":=",
];

pub fn seeded() -> TestRng {
    TestRng::deterministic_rng(RngAlgorithm::ChaCha)
}

pub fn pick<'i, T>(random: &mut TestRng, items: &'i [T]) -> &'i T {
    &items[random.random_range(0..items.len())]
}

fn pieces(sql: &str) -> Vec<&str> {
    sql.split_inclusive(|ch: char| !ch.is_alphanumeric() && ch != '_').collect()
}

fn mutate(random: &mut TestRng, sql: &str, donor: &str) -> String {
    let (mut parts, donor) = (pieces(sql), pieces(donor));
    for _ in 0..random.random_range(1..4) {
        let at = random.random_range(0..=parts.len());
        let end = parts.len().min(at + random.random_range(0..4));
        let from = random.random_range(0..donor.len());
        match random.random_range(0..8) {
            0 => parts.truncate(at),
            1 => parts.insert(at, ODDITIES[random.random_range(0..ODDITIES.len())]),
            2 => drop(parts.drain(at..end)),
            3 => drop(parts.splice(at..at, parts[at..end].to_vec())),
            _ => drop(
                parts
                    .splice(at..end, donor[from..].iter().copied().take(random.random_range(1..6))),
            ),
        }
    }
    parts.concat()
}

fn check_invariants(script: &Script, analysis: &Analysis) {
    assert!(
        analysis
            .sources
            .iter()
            .chain(&analysis.targets)
            .all(|table| script.tables().contains(table))
    );
    assert!(analysis.table_edges.iter().all_unique());
    assert!(analysis.table_edges.iter().all(|(from, _)| analysis.sources.contains(from)));
    assert!(
        analysis
            .column_edges
            .iter()
            .all(|edge| edge.to_column.is_some() == (edge.usage == ColumnUse::Direct))
    );
    assert!(analysis.outputs.iter().all(|output| output.derivation < analysis.derivations.len()));
    for (index, derivation) in analysis.derivations.iter().enumerate() {
        assert!(
            !matches!(derivation, Derivation::Step { inputs, .. } if inputs.iter().any(|&input| input >= index))
        );
    }
    for problem in &analysis.problems {
        assert!(analysis.diagnostics.iter().any(|found| found.line == Some(problem.line)));
    }
}

#[test]
fn damaged_sql_never_panics() {
    let fixtures = FIXTURES.iter().flat_map(|text| fixture::read(text)).collect_vec();
    let (dialects, random) = (fixture::all_dialects(), &mut seeded());
    for round in 0..ROUNDS {
        let (fixture, donor) = (pick(random, &fixtures), pick(random, &fixtures));
        let sql = mutate(random, &fixture.sql, &donor.sql);
        let dialect = *pick(random, if round % 4 == 0 { &dialects } else { &fixture.dialects });
        let outcome = std::panic::catch_unwind(|| {
            let script = Script::parse(&sql, dialect, None).unwrap();
            let analysis = script.analyze_briefly(&fixture.schemas, fixture.sink.as_ref());
            check_invariants(&script, &analysis.expect("a small script takes little work"));
        });
        assert!(outcome.is_ok(), "{dialect}: {sql:?}");
    }
}
