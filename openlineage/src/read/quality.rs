//! The tests that an event reports.

use serde_json::Value;
use veinway_model::quality::{RuleType, Severity};

use super::{
    Fault, Reader,
    check::{self, Result, under},
    producer::Producer,
    wire::{self, EventType, Facet},
};
use crate::Assertion;

const MAX_ASSERTIONS: usize = 5_000;

impl Reader {
    pub(super) fn assertions(&mut self, dataset: i64, facet: wire::Assertions) -> Result<()> {
        // dbt sends a run's results with its START too.
        if self.event_type == Some(EventType::Start) {
            return Ok(());
        }
        let given = facet.or_blank().assertions;
        let count = self.assertions.len() + given.len();
        check::at_most("assertions", count, MAX_ASSERTIONS, "assertions")?;
        let read = |(index, given): (usize, wire::Assertion)| {
            let has_passed = Some(given.success).filter(|_| !self.was_skipped(&given));
            under(format_args!("assertions[{index}]"), read(dataset, given, has_passed))
        };
        let assertions = given.into_iter().enumerate().map(read).collect::<Result<Vec<_>>>()?;
        self.assertions.extend(assertions);
        Ok(())
    }

    /// dbt says `success: false` of a test that it did not run. It then either aborts the test's
    /// run, or leaves out the number of failing rows.
    fn was_skipped(&self, test: &wire::Assertion) -> bool {
        let Producer::Dbt { counts_failures } = self.producer else { return false };
        let is_aborted = self.event_type == Some(EventType::Abort);
        !test.success && (is_aborted || (counts_failures && test.actual.is_none()))
    }
}

fn read(dataset: i64, given: wire::Assertion, has_passed: Option<bool>) -> Result<Assertion> {
    let column = check::storable(given.column);
    let name = match (check::storable(given.name), &column) {
        (Some(name), _) => name,
        (None, Some(column)) => format!("{} on {column}", given.assertion),
        (None, None) => given.assertion.clone(),
    };
    // dbt names a test after all of its arguments, so any length is taken.
    let name = check::clipped(Some(name));
    let name = name.ok_or_else(|| Fault::new("assertion", "may not be empty"))?;
    let shown = |value: Option<Value>| {
        check::clipped(
            value.map(|value| value.as_str().map_or_else(|| value.to_string(), Into::into)),
        )
    };
    let is_warning = given.severity.eq_ignore_ascii_case("warn");
    Ok(Assertion {
        dataset,
        name,
        description: check::text("description", given.description)?,
        column,
        rule_type: rule_type(&given.assertion),
        severity: if is_warning { Severity::Info } else { Severity::Warning },
        has_passed,
        actual: shown(given.actual),
        expected: shown(given.expected),
    })
}

/// By the words in the names that dbt and Great Expectations give their tests.
fn rule_type(assertion: &str) -> RuleType {
    const WORDS: &[(&str, RuleType)] = &[
        ("null", RuleType::NotNull),
        ("unique_value_count", RuleType::DistinctCount),
        ("unique", RuleType::Unique),
        ("accepted_values", RuleType::Enum),
        ("in_set", RuleType::Enum),
        ("relationships", RuleType::ForeignKey),
        ("regex", RuleType::Regex),
        ("freshness", RuleType::Freshness),
        ("row_count", RuleType::Volume),
        ("column_values_to_be_between", RuleType::Range),
    ];
    let known = WORDS.iter().find(|(word, _)| assertion.contains(word));
    known.map_or(RuleType::CustomSql, |(_, rule_type)| *rule_type)
}
