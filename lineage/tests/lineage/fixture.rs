//! The format of `fixtures/*.txt`. A fixture is a title, settings, SQL and expectations:
//!
//! ```text
//! ## Aliases can swap names | postgres spark
//! @tables v(a b)
//! INSERT INTO t SELECT b AS a, a AS b FROM v
//! => columns t.x < v.b; t.y < v.a
//! ```
//!
//! It runs in each dialect after the bar, or else in all. `@tables` adds to [`TABLES`], `@database`
//! is the default database, `@var` gives a variable, `@routine` a routine's name and definition,
//! and `@sink` lists the sink's columns, if any. The expectations are those
//! of [`render`]; `columns` and `diagnostics` are expected to be empty unless given.

use itertools::Itertools;
use veinway_lineage::{Options, RoutineDefinition, Schemas, Script, Sink};
use veinway_model::SqlDialect;

use crate::render::render;

/// Known to every fixture. By convention, `m` and `n` are tables whose columns are unknown.
const TABLES: &str = "s(a b c) u(a d e) t(x y) w(x y z) p(x y dt hr) one(x)";

const DIALECTS: &str = "generic postgres mysql sqlite hive spark flink trino snowflake bigquery \
    redshift databricks duckdb clickhouse tsql oracle teradata";

pub struct Fixture<'t> {
    title: &'t str,
    pub dialects: Vec<SqlDialect>,
    pub schemas: Schemas,
    options: Options,
    pub sink: Option<Sink>,
    pub sql: String,
    expected: Vec<(&'t str, &'t str)>,
}

pub fn all_dialects() -> Vec<SqlDialect> {
    DIALECTS.split_whitespace().map(|name| name.parse().unwrap()).collect()
}

/// Reads `s(a b) t(x)`.
pub fn add_tables(schemas: &mut Schemas, tables: &str) {
    for (name, columns) in tables.split(')').filter_map(|table| table.split_once('(')) {
        schemas.insert(
            name.trim().parse().unwrap(),
            columns.split_whitespace().map(Into::into).collect(),
        );
    }
}

pub fn read(text: &str) -> impl Iterator<Item = Fixture<'_>> {
    text.split("## ").skip(1).map(|text| {
        let mut lines = text.trim_end().lines();
        let heading = lines.next().unwrap();
        let (title, dialects) = heading.split_once(" | ").unwrap_or((heading, DIALECTS));
        let dialects = dialects.split_whitespace().map(|name| name.parse().unwrap()).collect();
        let mut fixture = Fixture {
            title,
            dialects,
            schemas: Schemas::default(),
            options: Options::default(),
            sink: None,
            sql: String::new(),
            expected: Vec::new(),
        };
        add_tables(&mut fixture.schemas, TABLES);
        lines.for_each(|line| fixture.read_line(line));
        assert!(!fixture.expected.is_empty(), "`{title}` expects nothing");
        for section in ["columns", "diagnostics"] {
            if !fixture.expected.iter().any(|(given, _)| given.eq_ignore_ascii_case(section)) {
                fixture.expected.push((section, ""));
            }
        }
        fixture
    })
}

impl<'t> Fixture<'t> {
    fn read_line(&mut self, line: &'t str) {
        let split = |line: &'t str| line.split_once(' ').unwrap_or((line, ""));
        match split(line) {
            ("@tables", tables) => add_tables(&mut self.schemas, tables),
            ("@database", name) => self.options.default_database = Some(name.parse().unwrap()),
            ("@var", variable) => self
                .options
                .variables
                .extend(variable.split_once('=').map(|(name, value)| (name.into(), value.into()))),
            ("@routine", definition) => {
                let (name, sql) = split(definition);
                let definition = RoutineDefinition {
                    name: name.parse().unwrap(),
                    sql: sql.into(),
                    default_database: None,
                };
                self.options.routines = [definition].into_iter().collect();
            }
            ("@sink", names) => {
                let columns =
                    (!names.is_empty()).then(|| names.split(' ').map(Into::into).collect());
                self.sink = Some(Sink { columns });
            }
            ("=>", expectation) => self.expected.push(split(expectation)),
            _ => self.sql.extend([line, "\n"]),
        }
    }

    fn failures(&self, dialect: SqlDialect) -> Vec<String> {
        let script =
            Script::parse_with(&self.sql, &Options { dialect, ..self.options.clone() }).unwrap();
        let analysis = script.analyze(&self.schemas, self.sink.as_ref());
        let failure = |&(section, expected): &(&str, &str)| {
            let mut found = render(&section.to_lowercase(), &script, &analysis);
            // A section in capitals is compared with its case.
            if section.starts_with(char::is_lowercase) {
                found = found.to_lowercase();
            }
            let messages =
                analysis.diagnostics.iter().map(|diagnostic| &diagnostic.message).join("; ");
            (found != expected).then(|| format!("{} ({dialect}), {section}\n  expected {expected}\n  found    {found}\n  {messages}", self.title))
        };
        self.expected.iter().filter_map(failure).collect()
    }
}

pub fn check(text: &str) {
    let first_failing = |fixture: Fixture| {
        let mut failures = fixture.dialects.iter().map(|&dialect| fixture.failures(dialect));
        failures.find(|failures| !failures.is_empty())
    };
    let failures = read(text).filter_map(first_failing).flatten().join("\n");
    assert!(failures.is_empty(), "\n{failures}");
}
