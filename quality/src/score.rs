//! A table's report, from the latest outcome of each of its rules.

use std::collections::BTreeMap;

use itertools::Itertools;
use veinway_model::quality::{CheckOutcome, Dimension, RuleType};

/// A score is the percentage of rules that passed. One that could not run did not pass.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Score {
    /// `None` until a rule has run.
    pub overall: Option<f64>,
    pub passed: usize,
    pub failed: usize,
    pub errors: usize,
    /// Only the dimensions that have a rule.
    pub dimensions: BTreeMap<Dimension, f64>,
}

pub fn score(latest: impl IntoIterator<Item = (RuleType, CheckOutcome)>) -> Score {
    let groups = latest.into_iter().map(|(rule, outcome)| (rule.dimension(), outcome));
    let groups = groups.into_group_map();
    let all: Vec<_> = groups.values().flatten().copied().collect();
    Score {
        overall: (!all.is_empty()).then(|| percentage(&all)),
        passed: count(&all, CheckOutcome::Passed),
        failed: count(&all, CheckOutcome::Failed),
        errors: count(&all, CheckOutcome::Error),
        dimensions: groups.iter().map(|(&dimension, own)| (dimension, percentage(own))).collect(),
    }
}

fn count(outcomes: &[CheckOutcome], wanted: CheckOutcome) -> usize {
    outcomes.iter().filter(|&&outcome| outcome == wanted).count()
}

fn percentage(outcomes: &[CheckOutcome]) -> f64 {
    100.0 * count(outcomes, CheckOutcome::Passed) as f64 / outcomes.len() as f64
}
