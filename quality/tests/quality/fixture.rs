//! Crawled tables on real engines, and rules written as the API takes them.

use std::{sync::Mutex, time::Duration};

use async_graphql::{InputType, Value};
use serde_json::Value as Json;
use veinway_connectors::{Connector, Error, Patterns};
use veinway_model::{
    RuleId, SourceId, SourceKind,
    quality::{Check, CheckOutcome},
};
use veinway_quality::{Column, Execute, Finding, Rows, Rule, SourceError, Table, run};

use crate::database::Database;

pub fn check(json: Json) -> Check {
    Check::parse(Some(Value::from_json(json).unwrap())).unwrap()
}

/// `rule!("price", {"range": {"min": 0}})`, with "" for no column.
#[macro_export]
macro_rules! rule {
    ($column:expr, $check:tt) => {
        $crate::fixture::rule($column, serde_json::json!($check))
    };
}

pub fn rule(column: &str, json: Json) -> Rule {
    Rule {
        id: RuleId(1),
        check: check(json),
        column: Some(column.to_owned()).filter(|name| !name.is_empty()),
        row_filter: None,
        other: None,
        previous_row_count: None,
        schema_baseline: None,
    }
}

pub fn filtered(filter: &str, rule: Rule) -> Rule {
    Rule { row_filter: Some(filter.into()), ..rule }
}

pub fn against(other: &Table, rule: Rule) -> Rule {
    Rule { other: Some(other.clone()), ..rule }
}

/// A rule, and the outcome and actual value that it should have ("" for none).
pub type Case = (Rule, CheckOutcome, &'static str);

pub struct Sources {
    pub databases: Vec<Database>,
    connectors: Vec<Connector>,
    pub limit: Duration,
    pub asked: Mutex<Vec<String>>,
}

impl Sources {
    pub async fn new(engine: SourceKind, sql: &str) -> Self {
        let limit = Duration::from_secs(60);
        let mut sources =
            Self { databases: vec![], connectors: vec![], limit, asked: Mutex::default() };
        sources.add(engine, sql).await;
        sources
    }

    pub async fn add(&mut self, engine: SourceKind, sql: &str) {
        let database = Database::new(engine, sql).await;
        self.connectors.push(database.connect().await);
        self.databases.push(database);
    }

    /// As the latest source has it now.
    pub async fn table(&self, name: &str) -> Table {
        let index = self.databases.len() - 1;
        let database = &self.databases[index];
        let listing =
            self.connectors[index].list(&database.name, &Patterns::default()).await.unwrap();
        let path = database.path(name);
        let table = listing.tables.into_iter().find(|table| table.path == path).unwrap();
        let columns = table.columns.into_iter();
        Table {
            source: SourceId(index as i64),
            engine: database.engine,
            path,
            columns: columns
                .map(|own| Column {
                    base_type: table.facts.base_types.get(&own.name).cloned(),
                    name: own.name,
                    data_type: own.data_type,
                })
                .collect(),
            column_case: listing.column_case,
        }
    }

    /// Runs the rules together.
    pub async fn expect(&self, table: &Table, cases: Vec<Case>) -> Vec<Finding> {
        fn sendable<T: Send>(future: T) -> T {
            future
        }
        let rules: Vec<_> = cases.iter().map(|(rule, ..)| rule.clone()).collect();
        let findings = sendable(run(table, &rules, self)).await;
        assert_eq!(findings.len(), cases.len());
        for (finding, (rule, outcome, actual)) in findings.iter().zip(cases) {
            let found = (finding.outcome, finding.actual.as_deref().unwrap_or_default());
            assert_eq!(found, (outcome, actual), "{:?} {:?}\n{finding:?}", rule.column, rule.check);
        }
        findings
    }
}

impl Execute for Sources {
    async fn execute(&self, source: SourceId, sql: &str) -> Result<Rows, SourceError> {
        self.asked.lock().unwrap().push(sql.into());
        match self.connectors[source.0 as usize].query(sql, self.limit, 100).await {
            Ok(result) => Ok(Rows { columns: result.columns, rows: result.rows }),
            Err(Error::Rejected(reason)) => Err(SourceError::Rejected(reason)),
            Err(other) => Err(SourceError::Unavailable(other.to_string())),
        }
    }
}

/// Row 3 has a negative price and a status in capitals; 4 a bad e-mail, an unknown customer and
/// the code of 1; 5 and 6 are mostly NULL.
pub const SHOP: &str = r"
    CREATE TABLE customers (id integer, region varchar(9));
    INSERT INTO customers VALUES (1, 'north'), (2, 'south'), (NULL, NULL);
    CREATE TABLE orders (
        id integer, code varchar(9), customer integer, region varchar(9), price decimal(9,2),
        status varchar(9), email varchar(40), parent integer, serial bigint
    );
    INSERT INTO orders VALUES
        (1, 'a', 1, 'north', 0.10, 'new', 'ann@example.com', NULL, 9007199254740992),
        (2, 'b', 1, 'north', 0.20, 'it''s\', 'bo@example.com', 1, 9007199254740993),
        (3, 'c', 2, 'north', -5, 'NEW', 'Cy@example.com', 2, 1),
        (4, 'a', 7, 'south', 100, 'new', 'di@exampleXcom', 9, 2),
        (5, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
        (6, NULL, NULL, 'north', NULL, NULL, NULL, NULL, NULL);
";
