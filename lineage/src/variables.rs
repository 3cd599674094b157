//! Variables whose assignments can be taken back, so that each branch starts from the same values.

use std::hash::Hash;

use itertools::Itertools;
use rustc_hash::FxHashMap;

#[derive(Debug)]
pub(crate) struct Variables<K, V> {
    values: FxHashMap<K, V>,
    /// Each assignment in order, with the value that it replaced.
    replaced: Vec<(K, Option<V>)>,
}

impl<K, V> Default for Variables<K, V> {
    fn default() -> Self {
        Self { values: FxHashMap::default(), replaced: Vec::new() }
    }
}

impl<K: Clone + Eq + Hash, V: Clone> Variables<K, V> {
    pub fn get(&self, name: &K) -> Option<&V> {
        self.values.get(name)
    }

    pub fn names(&self) -> impl ExactSizeIterator<Item = &K> {
        self.values.keys()
    }

    pub fn set(&mut self, name: K, value: V) {
        let old = self.values.insert(name.clone(), value);
        self.replaced.push((name, old));
    }

    pub fn mark(&self) -> usize {
        self.replaced.len()
    }

    /// Takes back every assignment since `mark`, and gives them, the last one first.
    pub fn undo(&mut self, mark: usize) -> Vec<(K, V)> {
        let undo = |(name, old): (K, Option<V>)| {
            let new = match old {
                Some(old) => self.values.insert(name.clone(), old),
                None => self.values.remove(&name),
            };
            Some((name, new?))
        };
        self.replaced.split_off(mark).into_iter().rev().filter_map(undo).collect()
    }

    /// Like [`undo`](Self::undo), but gives only the value that each variable had in the end.
    pub fn undo_to_last(&mut self, mark: usize) -> Vec<(K, V)> {
        self.undo(mark).into_iter().unique_by(|(name, _)| name.clone()).collect()
    }

    /// What each variable may hold after one of `arms`, which are the assignments of each branch.
    /// Unless one of the arms must run and all assign it, that includes its present value.
    pub fn outcomes(&self, arms: Vec<Vec<(K, V)>>, is_exhaustive: bool) -> Vec<(K, Vec<V>)> {
        let (count, mut places) = (arms.len(), FxHashMap::default());
        let mut outcomes = Vec::<(K, Vec<usize>, Vec<V>)>::new();
        for (arm, assignments) in arms.into_iter().enumerate() {
            for (name, value) in assignments {
                let place = *places.entry(name.clone()).or_insert(outcomes.len());
                if place == outcomes.len() {
                    outcomes.push((name, Vec::new(), Vec::new()));
                }
                outcomes[place].1.push(arm);
                outcomes[place].2.push(value);
            }
        }
        let complete = |(name, arms, mut values): (K, Vec<usize>, Vec<V>)| {
            if !is_exhaustive || arms.into_iter().dedup().count() < count {
                values.extend(self.get(&name).cloned());
            }
            (name, values)
        };
        outcomes.into_iter().map(complete).collect()
    }
}
