//! Which way each unknown condition goes, so that a few renderings reach every branch.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

/// An `if` or `elif`.
pub struct Branch {
    /// The condition, without any `not` before it.
    pub subject: String,
    pub is_negated: bool,
    /// The index of the tag that ends what it guards.
    pub end: usize,
}

#[derive(Default)]
pub struct Choices {
    /// By the index of their tags.
    branches: BTreeMap<usize, Branch>,
    tried: BTreeSet<(usize, bool)>,
    /// The conditions that have gone only one way so far.
    untried: BTreeSet<usize>,
    /// In this rendering. The same condition goes the same way wherever it is written.
    subjects: FxHashMap<String, bool>,
    taken: BTreeSet<(usize, bool)>,
}

impl Choices {
    pub fn new(branches: BTreeMap<usize, Branch>) -> Self {
        Self { branches, ..Self::default() }
    }

    pub fn choose(&mut self, tag: usize) -> bool {
        let Some(Branch { subject, is_negated, end }) = self.branches.get(&tag) else {
            return true;
        };
        let wanted = !self.tried.contains(&(tag, true))
            || self.untried.range(tag + 1..(*end).max(tag + 1)).next().is_some();
        let holds = *self.subjects.entry(subject.clone()).or_insert(wanted != *is_negated);
        self.taken.insert((tag, holds != *is_negated));
        holds != *is_negated
    }

    /// Whether the rendering took any new way.
    pub fn finish_rendering(&mut self) -> bool {
        let known = self.tried.len();
        self.tried.append(&mut self.taken);
        let one_way = self.tried.iter().filter(|(tag, way)| !self.tried.contains(&(*tag, !way)));
        self.untried = one_way.map(|(tag, _)| *tag).collect();
        self.subjects.clear();
        self.tried.len() > known
    }

    pub fn abandon_rendering(&mut self) {
        self.subjects.clear();
        self.taken.clear();
    }

    pub fn has_untried(&self) -> bool {
        !self.untried.is_empty()
    }
}
