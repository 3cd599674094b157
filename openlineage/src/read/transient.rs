//! Keeping what does not last out of a report: CTEs, temporary tables and single partitions. Each
//! would otherwise be an asset for good.

use std::{collections::BTreeSet, mem::take};

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use veinway_model::AssetKind;

use super::{MAX_DATASETS, Reader, check, producer::Producer};
use crate::{
    Identifier, Part, Subject,
    sql::{SqlTables, Standing},
};

/// What facets say that a listed dataset is.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Nature {
    Ordinary,
    Temporary,
    /// A dbt model that is a CTE in the models that use it.
    Ephemeral,
    /// Where a dbt test would store its failing rows, if it were told to.
    Test,
}

impl Reader {
    pub(super) fn remove_transients(&mut self) {
        // An engine names what it really read and wrote, and its SQL may be a part of that.
        let is_telling = self.producer != Producer::Engine && self.flows.has_datasets();
        let sql = self.flows.sql.as_ref().filter(|_| is_telling).and_then(SqlTables::of);
        let gone = self.subjects.iter().filter(|each| self.is_transient(each, sql.as_ref()));
        let mut gone: BTreeSet<_> = gone.map(|subject| subject.key).collect();
        // Rows that reach no other output are there for another run to read.
        if self.flows.outputs.is_subset(&gone) {
            let is_written = |key: &i64| self.flows.outputs.contains(key);
            gone.retain(|key| !is_written(key) || self.listed.get(key) == Some(&Nature::Test));
        }
        // Lineage that is left with no input still replaces what the run said before.
        if !gone.is_empty() {
            self.deleted.extend(self.flows.columns.iter().map(|flow| Part::Lineage(flow.to)));
        }
        self.flows.bypass(&gone);
        self.deleted.retain(|part| !matches!(part, Part::Lineage(key) if gone.contains(key)));
        self.keep_only_used();
        if let (Some(sql), Producer::Dbt { .. }) = (sql, self.producer) {
            self.add_unlisted_sources(&sql);
        }
    }

    fn is_transient(&self, Subject { key, name, .. }: &Subject, sql: Option<&SqlTables>) -> bool {
        let nature = self.listed.get(key).copied();
        let (is_read, is_written) =
            (self.flows.inputs.contains(key), self.flows.outputs.contains(key));
        let is_table = name.kind() == AssetKind::Table;
        match (nature, sql.filter(|_| is_table).map(|sql| sql.standing(&name.path()))) {
            (Some(Nature::Test), _) | (_, Some(Standing::Transient)) => true,
            (Some(Nature::Temporary), _) if is_read && is_written => true,
            (Some(Nature::Ephemeral), Some(_)) => true,
            (None, Some(standing)) => {
                standing != Standing::Lasting && self.producer != Producer::Other
            }
            // With no SQL to tell by: Airflow lists every real table, and dbt qualifies it.
            (None, None) if is_table && self.flows.sql.is_some() => match self.producer {
                Producer::Airflow => true,
                Producer::Dbt { .. } => !name.name.contains('.'),
                Producer::Engine | Producer::Other => false,
            },
            (Some(_), None | Some(Standing::Unnamed)) => {
                is_read && is_written && name.is_numbered_scratch()
            }
            _ => false,
        }
    }

    /// Forgets the datasets that only a bad facet named, and those that were bypassed.
    pub(super) fn keep_only_used(&mut self) {
        let is_used =
            |key: &i64| self.flows.inputs.contains(key) || self.flows.outputs.contains(key);
        self.subjects.retain(|subject| is_used(&subject.key));
        self.assertions.retain(|test| is_used(&test.dataset));
    }

    /// dbt lists a model's parents, which leaves out seeds and what its ephemeral parents read.
    fn add_unlisted_sources(&mut self, sql: &SqlTables) {
        let outputs = self.subjects.iter().filter(|each| self.flows.outputs.contains(&each.key));
        let Ok(model) = outputs.map(|output| output.name.clone()).dedup().exactly_one() else {
            return;
        };
        let known = self.subjects.iter().map(|subject| subject.name.path().digest());
        let (known, parts): (FxHashSet<_>, _) = (known.collect(), model.path().parts().len());
        let whole = sql.sources().filter(|source| source.parts().len() == parts);
        for source in whole.filter(|source| !known.contains(&source.digest())).take(MAX_DATASETS) {
            let name = source.parts().join(".");
            if model.kind() == AssetKind::Table && check::name("name", &name).is_ok() {
                let name = Identifier::dataset(&model.namespace, &name, false);
                self.flows.inputs.insert(name.key());
                self.subjects.push(Subject::new(vec![name], Vec::new()));
            }
        }
    }

    /// Puts its series in the place of each dataset that is a member of one.
    pub(super) fn join_series(&mut self) {
        let mut series = FxHashMap::default();
        for subject in &mut self.subjects {
            let member = subject.key;
            subject.join_series();
            series.extend((subject.key != member).then_some((member, subject.key)));
        }
        if series.is_empty() {
            return;
        }
        let key = |member| series.get(&member).copied().unwrap_or(member);
        self.flows.created.retain(|key| !series.contains_key(key));
        self.flows.dropped.retain(|key| !series.contains_key(key));
        self.flows = self.flows.map(key);
        self.assertions.iter_mut().for_each(|test| test.dataset = key(test.dataset));
        let moved = |part| match part {
            Part::Lineage(output) => Part::Lineage(key(output)),
            Part::Sql => part,
        };
        self.deleted = take(&mut self.deleted).into_iter().map(moved).collect();
    }
}
