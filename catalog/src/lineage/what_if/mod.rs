//! What a proposed change would break. It stores nothing.
//!
//! The change is applied to copies of the tables that it names. Each consumer of an altered table
//! is then analysed twice, against the tables as they are and as they would be. What it does to its
//! own targets alters those in turn, until nothing more moves.

mod changes;
mod columns;
mod consumers;
mod doubts;
mod drawn;
mod failures;
mod hearing;
mod mentions;
mod proposal;
mod rules;
mod shape;
mod tables;

use std::{cmp::Reverse, collections::BTreeMap};

use itertools::Itertools;
use veinway_model::{AssetId, RuleId, Verdict, input::ChangeImpactInput};

use self::{
    consumers::Consumers,
    tables::{Author, Tables},
};
use crate::{Caller, Catalog, Result, store::Scope};

/// How many steps from the change its effects are followed.
const MAX_ROUNDS: usize = 100;
const MAX_CONSUMERS: usize = 10_000;
/// What a finding is about, if it is about no one thing.
const WHOLE_CHANGE: &str = "the change";

pub struct ChangeImpact {
    pub verdict: Verdict,
    /// Worst first, then nearest.
    pub findings: Vec<ChangeFinding>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ChangeFinding {
    pub verdict: Verdict,
    pub subject: String,
    /// For a rule, its table.
    pub asset: Option<AssetId>,
    pub rule: Option<RuleId>,
    pub reason: String,
    /// From the changed table to `asset`.
    pub path: Vec<AssetId>,
    pub line: Option<u32>,
    /// The job, view or dashboard whose SQL has that line; none for the proposed script.
    pub line_in: Option<String>,
}

impl ChangeFinding {
    fn new(verdict: Verdict, subject: &str, reason: String) -> Self {
        let (asset, rule, path, line, line_in) = Default::default();
        Self { verdict, subject: subject.into(), asset, rule, reason, path, line, line_in }
    }

    /// Makes it about `asset`, to which the change comes along `path`.
    fn about(self, asset: Option<AssetId>, path: &[AssetId]) -> Self {
        Self { asset, path: path.iter().copied().chain(asset).dedup().collect(), ..self }
    }
}

/// One question, while it is being answered.
struct Trial<'a> {
    scope: Scope<'a>,
    tables: Tables<'a>,
    consumers: Consumers,
    /// Judging a consumer again replaces what was found of it.
    findings: BTreeMap<Author, Vec<ChangeFinding>>,
}

impl Catalog {
    pub async fn change_impact(
        &self,
        caller: &Caller,
        mut input: ChangeImpactInput,
    ) -> Result<ChangeImpact> {
        let scope = self.store.read(caller.tenant);
        let mut trial = Trial {
            scope,
            tables: Tables::new(scope),
            consumers: Consumers::index(scope).await?,
            findings: BTreeMap::new(),
        };
        let jobs = input.jobs.take().unwrap_or_default();
        let settings = trial.propose_script(input).await?;
        trial.propose_jobs(jobs, &settings).await?;
        trial.follow_effects().await?;

        let findings =
            trial.findings.into_values().flatten().unique().sorted_by_cached_key(|found| {
                (Reverse(found.verdict), found.path.len(), found.subject.clone(), found.line)
            });
        let findings = findings.collect_vec();
        let verdict = findings.first().map_or(Verdict::Safe, |worst| worst.verdict);
        Ok(ChangeImpact { verdict, findings })
    }
}

impl Trial<'_> {
    async fn follow_effects(&mut self) -> Result<()> {
        for _ in 0..MAX_ROUNDS {
            let altered = self.tables.take_altered();
            let Some(due) = self.consumers_due(&altered).await? else { break };
            if altered.is_empty() && due.is_empty() {
                return Ok(());
            }
            self.judge_drawn_edges(&altered).await?;
            for consumer in due {
                self.judge(consumer).await?;
            }
        }
        let reason = format!(
            "reaches more than {MAX_ROUNDS} steps or {MAX_CONSUMERS} consumers, and the rest was not judged"
        );
        self.note(ChangeFinding::new(Verdict::Unknown, WHOLE_CHANGE, reason));
        Ok(())
    }

    /// Adds a finding about the change itself.
    fn note(&mut self, finding: ChangeFinding) {
        self.findings.entry(Author::Proposal).or_default().push(finding);
    }
}
