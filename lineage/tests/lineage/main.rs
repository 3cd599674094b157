//! The analyser, through its public interface.

mod fixture;
mod fuzz;
mod generated;
mod limits;
mod render;
mod silence;

macro_rules! fixtures {
    ($($name:ident),+) => {
        const FIXTURES: &[&str] = &[$(include_str!(concat!("fixtures/", stringify!($name), ".txt"))),+];
        $(#[test]
        fn $name() {
            fixture::check(include_str!(concat!("fixtures/", stringify!($name), ".txt")));
        })+
    };
}

fixtures!(
    expressions,
    scopes,
    unknown_schemas,
    generators,
    writes,
    scripts,
    ddl,
    names,
    reports,
    procedures,
    dynamic,
    nested,
    files,
    templates,
    containers,
    steps
);

#[test]
fn a_script_can_be_shared_between_threads() {
    use veinway_lineage::{Schemas, Script};

    let script = Script::parse("SELECT a FROM s", Default::default(), None).unwrap();
    let analyze = || script.analyze(&Schemas::default(), None);
    assert_eq!(std::thread::scope(|threads| threads.spawn(analyze).join().unwrap()), analyze());
}

#[test]
fn a_quoted_name_is_read_back_as_a_name() {
    use veinway_lineage::{Schemas, Script, quote};
    use veinway_model::SqlDialect::*;

    for dialect in [Generic, Postgres, Mysql, Sqlite, Hive, Spark, Snowflake] {
        let sql = format!("SELECT {} FROM {}", quote(dialect, "a`\"b"), quote(dialect, "s"));
        let script = Script::parse(&sql, dialect, None).unwrap();
        let analysis = script.analyze(&Schemas::default(), Some(&Default::default()));
        let columns: Vec<_> = analysis.references.iter().map(|used| &*used.column).collect();
        assert_eq!(columns, ["a`\"b"], "{sql}");
    }
}
