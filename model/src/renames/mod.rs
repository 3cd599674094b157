//! Which tables and columns of a new listing are old ones under other names.
//!
//! A rename is taken for certain only by the engine's own ids, or on evidence that a drop and an
//! addition would hardly leave. Anything less is a suggestion. Names are compared as they are given,
//! so fold them first if the engine ignores their case.

mod columns;
mod tables;

use std::{
    collections::{HashMap, HashSet},
    hash::Hash,
};

pub use columns::renamed_columns;
pub use tables::renamed_tables;

use crate::ObservedColumn;

vocabulary! {
    /// Why a new table or column may be a deleted one under another name.
    pub enum RenameEvidence {
        /// The columns are in the same place in their table.
        SamePosition,
        /// Of the columns that came and went together, only these two have this type.
        SameType,
        /// The tables have the same name in different databases.
        SameName,
        /// The tables have the same columns.
        SameColumns,
        /// The tables have most of their columns in common.
        SimilarColumns,
    }
}

/// A table or column on one side of a comparison.
pub struct Listed<T> {
    /// For a table, its qualified name.
    pub name: String,
    pub engine_id: Option<i64>,
    pub shape: T,
}

/// What is compared of a table.
pub struct TableShape<'a> {
    /// The last part of its name.
    pub name: &'a str,
    pub is_view: bool,
    pub columns: &'a [ObservedColumn],
}

/// Each finding has an index in the old list, and one in the new.
#[derive(Debug, Default, PartialEq)]
pub struct Renames {
    pub certain: Vec<(usize, usize)>,
    pub possible: Vec<(usize, usize, RenameEvidence)>,
}

fn by_name<T>(list: &[Listed<T>]) -> HashMap<&str, usize> {
    list.iter().enumerate().map(|(index, item)| (item.name.as_str(), index)).collect()
}

/// The renames that the engine's ids show. `is_rebuilt` tells whether the new holder of an old name
/// is to be taken for the old one all the same.
fn by_engine_id<T>(
    old: &[Listed<T>],
    new: &[Listed<T>],
    is_rebuilt: impl Fn(&T, &T) -> bool,
) -> Vec<(usize, usize)> {
    let ids = new.iter().enumerate().filter_map(|(index, item)| Some((item.engine_id?, index)));
    let (ids, old_names, new_names): (HashMap<_, _>, _, _) =
        (ids.collect(), by_name(old), by_name(new));
    let mut moves = HashMap::new();
    for (index, was) in old.iter().enumerate() {
        let holder = new_names.get(was.name.as_str()).map(|holder| &new[*holder]);
        if !holder.is_some_and(|holder| is_rebuilt(&was.shape, &holder.shape)) {
            let is = was.engine_id.and_then(|id| ids.get(&id));
            moves.extend(is.filter(|is| new[**is].name != was.name).map(|is| (index, *is)));
        }
    }
    // One that takes the name of another that has gone is its replacement, and the name keeps its id.
    loop {
        let is_blocked = |is: usize| {
            old_names.get(new[is].name.as_str()).is_some_and(|holder| !moves.contains_key(holder))
        };
        let blocked: Vec<_> =
            moves.iter().filter(|(_, is)| is_blocked(**is)).map(|(was, _)| *was).collect();
        if blocked.is_empty() {
            let mut moves = Vec::from_iter(moves);
            moves.sort();
            return moves;
        }
        blocked.iter().for_each(|was| _ = moves.remove(was));
    }
}

/// The old items whose names have gone and the new ones whose names are new, but for `renames`.
fn unmatched<T>(
    old: &[Listed<T>],
    new: &[Listed<T>],
    renames: &[(usize, usize)],
) -> [Vec<usize>; 2] {
    let (was, is): (Vec<_>, Vec<_>) = renames.iter().copied().unzip();
    [(old, new, was), (new, old, is)].map(|(own, other, renamed)| {
        let (names, renamed) = (by_name(other), HashSet::<_>::from_iter(renamed));
        let is_alone =
            |at: &usize| !names.contains_key(own[*at].name.as_str()) && !renamed.contains(at);
        (0..own.len()).filter(is_alone).collect()
    })
}

/// The pairs of `gone` and `added` that have a key which no other on their side has.
fn unique_pairs<K: Eq + Hash>(
    [gone, added]: &[Vec<usize>; 2],
    old_key: impl Fn(usize) -> K,
    new_key: impl Fn(usize) -> K,
) -> Vec<(usize, usize)> {
    let mut groups = HashMap::<K, [Vec<usize>; 2]>::new();
    gone.iter().for_each(|was| groups.entry(old_key(*was)).or_default()[0].push(*was));
    added.iter().for_each(|is| groups.entry(new_key(*is)).or_default()[1].push(*is));
    let alone = groups.into_values().filter(|[was, is]| was.len() == 1 && is.len() == 1);
    let mut pairs: Vec<_> = alone.map(|[was, is]| (was[0], is[0])).collect();
    pairs.sort();
    pairs
}

/// Takes `pairs` out of what is still to be matched, and returns them.
fn take_out(
    [gone, added]: &mut [Vec<usize>; 2],
    pairs: Vec<(usize, usize)>,
) -> Vec<(usize, usize)> {
    let (was, is): (HashSet<_>, HashSet<_>) = pairs.iter().copied().unzip();
    gone.retain(|index| !was.contains(index));
    added.retain(|index| !is.contains(index));
    pairs
}

impl Renames {
    fn suggest(&mut self, pairs: Vec<(usize, usize)>, evidence: RenameEvidence) {
        self.possible.extend(pairs.into_iter().map(|(was, is)| (was, is, evidence)));
    }
}
