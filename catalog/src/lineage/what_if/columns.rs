//! A table's columns, found by name without a search: a wide table is asked once for each column.

use std::{
    hash::BuildHasher,
    ops::{Deref, DerefMut},
    sync::OnceLock,
};

use itertools::Itertools;
use rustc_hash::FxBuildHasher;
use veinway_model::CasePolicy;

use super::shape::Column;

#[derive(Clone, Debug, Default)]
pub(super) struct Columns {
    all: Vec<Column>,
    /// Each column's [`key`] and position, in order. Any change to the columns discards it.
    index: OnceLock<Vec<(u64, usize)>>,
}

fn key(name: &str) -> u64 {
    FxBuildHasher.hash_one(CasePolicy::Insensitive.fold(name))
}

impl Columns {
    /// That of the column spelled so or, failing that, of the first that differs only in case.
    pub fn position(&self, name: &str) -> Option<usize> {
        let keys = || self.all.iter().map(|column| key(&column.name)).zip(0..).sorted().collect();
        let (index, key) = (self.index.get_or_init(keys), key(name));
        let alike = &index[index.partition_point(|(own, _)| *own < key)..];
        let alike = alike.iter().take_while(|(own, _)| *own == key).map(|(_, at)| *at);
        let find = |case: CasePolicy| alike.clone().find(|at| case.same(&self.all[*at].name, name));
        find(CasePolicy::Sensitive).or_else(|| find(CasePolicy::Insensitive))
    }
}

impl PartialEq for Columns {
    fn eq(&self, other: &Self) -> bool {
        self.all == other.all
    }
}

impl FromIterator<Column> for Columns {
    fn from_iter<T: IntoIterator<Item = Column>>(columns: T) -> Self {
        Self { all: columns.into_iter().collect(), index: OnceLock::new() }
    }
}

impl Deref for Columns {
    type Target = Vec<Column>;

    fn deref(&self) -> &Vec<Column> {
        &self.all
    }
}

impl DerefMut for Columns {
    fn deref_mut(&mut self) -> &mut Vec<Column> {
        self.index.take();
        &mut self.all
    }
}
