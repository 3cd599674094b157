//! A compiled rule: what to ask, and how to judge the answers.

use bigdecimal::BigDecimal;
use veinway_model::{SourceId, quality::Decimal};

pub(crate) struct Plan {
    pub probes: Vec<Probe>,
    pub failing_rows_sql: Option<String>,
    pub judge: Box<Judge>,
}

/// It fails when the answers say nothing about the data.
type Judge = dyn Fn(&mut Answers) -> Result<Verdict, String> + Send + Sync;

impl Plan {
    pub fn new(
        probes: Vec<Probe>,
        judge: impl Fn(&mut Answers) -> Result<Verdict, String> + Send + Sync + 'static,
    ) -> Self {
        Self { probes, failing_rows_sql: None, judge: Box::new(judge) }
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Probe {
    /// One value, which can share a scan of its table with others.
    Aggregate(Aggregate),
    /// A query that would slow a shared scan, or cannot be part of one.
    Query { source: SourceId, sql: String },
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Aggregate {
    pub source: SourceId,
    pub table: String,
    /// The expression applies this itself. It is here so that a scan can skip rows that nothing
    /// wants.
    pub filter: Option<String>,
    pub expression: String,
}

/// The values that a plan's probes returned, read in order.
pub(crate) struct Answers(pub std::vec::IntoIter<Option<String>>);

impl Answers {
    pub fn text(&mut self) -> Result<Option<String>, String> {
        self.0.next().ok_or_else(|| "the source returned too few values".into())
    }

    pub fn count(&mut self) -> Result<i64, String> {
        let count = self.text()?.and_then(|text| text.parse().ok());
        count.ok_or_else(|| "the source returned something other than a count".into())
    }

    pub fn number(&mut self) -> Result<Reading, String> {
        Ok(self.text()?.map_or(Reading::Nothing, |text| match text.parse::<Decimal>() {
            Ok(number) => Reading::Number(number.value().clone()),
            Err(_) => Reading::NotANumber,
        }))
    }
}

pub(crate) enum Reading {
    Number(BigDecimal),
    /// There were no values to measure.
    Nothing,
    /// NaN, an infinity, or text in a SQLite column of numbers.
    NotANumber,
}

#[derive(Default)]
pub(crate) struct Verdict {
    pub passed: bool,
    pub actual: Option<String>,
    pub expected: Option<String>,
    pub message: String,
    pub row_count: Option<i64>,
}
