//! The columns of the tables that a script mentions.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use veinway_model::Path;

use crate::name::Name;

/// Each known table's columns in the order that `SELECT *` gives them.
#[derive(Clone, Debug, Default)]
pub struct Schemas {
    /// Tables whose names differ only in case share an entry.
    tables: FxHashMap<Vec<Name>, Vec<(Path, Vec<Name>)>>,
}

impl Schemas {
    /// Replaces what was known of `name`. A table without columns counts as unknown.
    pub fn insert(&mut self, name: Path, columns: Vec<String>) {
        let spellings = self.tables.entry(key(&name)).or_default();
        spellings.retain(|(spelling, _)| *spelling != name);
        if !columns.is_empty() {
            spellings.push((name, columns.iter().map(|column| Name::new(column)).collect()));
        }
    }

    /// Only what is known of these tables.
    pub(crate) fn of(&self, names: &[Path]) -> Self {
        let known = names
            .iter()
            .map(key)
            .filter_map(|key| Some((key.clone(), self.tables.get(&key)?.clone())));
        Self { tables: known.collect() }
    }

    /// The table spelled `name`, or else the only one that differs in case and is not `taken`.
    pub(crate) fn find(&self, name: &Path, taken: impl Fn(&Path) -> bool) -> Option<&[Name]> {
        let spellings = self.tables.get(&key(name))?;
        let exact = spellings.iter().find(|(spelling, _)| spelling == name);
        let loose = || spellings.iter().filter(|(spelling, _)| !taken(spelling)).exactly_one().ok();
        exact.or_else(loose).map(|(_, columns)| columns.as_slice())
    }
}

fn key(path: &Path) -> Vec<Name> {
    path.parts().iter().map(|part| Name::new(part)).collect()
}
