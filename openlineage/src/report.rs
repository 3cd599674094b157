//! What one event says, checked and in the catalog's terms.

use veinway_model::{
    RunError, RunState, Timestamp,
    quality::{RuleType, Severity},
};

use crate::{Fact, Fault, Flows, Identifier, Part};

/// Its parts refer to each other by [`Identifier::key`].
#[derive(Debug)]
pub struct Report {
    pub at: Timestamp,
    /// Every job and dataset that it names.
    pub subjects: Vec<Subject>,
    pub run: Option<Run>,
    pub assertions: Vec<Assertion>,
    /// What was wrong with the first few facets that had to be left out.
    pub ignored: Vec<Fault>,
}

#[derive(Debug)]
pub struct Subject {
    /// The best of the names that this event gives it, and that name's key.
    pub name: Identifier,
    pub key: i64,
    /// The others.
    pub links: Vec<(i64, Identifier)>,
    /// Each with its digest.
    pub facts: Vec<(i64, Fact)>,
}

#[derive(Debug)]
pub struct Run {
    pub job: i64,
    /// A job event has none: it declares lineage that no run has shown.
    pub id: Option<String>,
    pub state: RunState,
    pub is_start: bool,
    pub parent_id: Option<String>,
    pub error: Option<RunError>,
    /// With its digest. `None` if the event names no dataset, and has no SQL.
    pub flows: Option<(i64, Flows)>,
    /// Those of the flows that the event states, or deletes.
    pub parts: Vec<Part>,
}

/// A test that another tool ran on a dataset.
#[derive(Debug)]
pub struct Assertion {
    pub dataset: i64,
    /// Tells it from the dataset's other tests.
    pub name: String,
    pub description: Option<String>,
    pub column: Option<String>,
    pub rule_type: RuleType,
    pub severity: Severity,
    /// `None` if it was not run.
    pub has_passed: Option<bool>,
    pub actual: Option<String>,
    pub expected: Option<String>,
}

impl Report {
    /// Roughly the most rows that it could write.
    pub fn weight(&self) -> usize {
        let fields =
            |(_, fact): &(i64, Fact)| if let Fact::Schema(all) = fact { all.len() } else { 0 };
        let fields: usize = self.subjects.iter().flat_map(|each| &each.facts).map(fields).sum();
        let flows = self.run.as_ref().and_then(|run| run.flows.as_ref());
        let edges =
            flows.map_or(0, |(_, all)| all.inputs.len() * all.outputs.len() + all.columns.len());
        self.subjects.len() + fields + edges + self.assertions.len()
    }
}

impl Subject {
    /// `names` may not be empty.
    pub fn new(mut names: Vec<Identifier>, facts: Vec<Fact>) -> Self {
        names.sort();
        names.dedup();
        let name = names.remove(0);
        Self {
            key: name.key(),
            name,
            links: names.into_iter().map(|link| (link.key(), link)).collect(),
            facts: facts.into_iter().map(|fact| (crate::digest(&fact), fact)).collect(),
        }
    }

    pub fn keys(&self) -> impl Iterator<Item = i64> {
        self.links.iter().map(|(key, _)| *key).chain([self.key])
    }
}
