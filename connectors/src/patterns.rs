//! Which of a source's tables a crawl takes.

use std::collections::HashSet;

use globset::{Glob, GlobSet, GlobSetBuilder};
use veinway_model::{Listing, Path};

use crate::Error;

/// Case-sensitive globs. One with a dot (`public.*`) is matched against a table's qualified name
/// and its trailing whole parts; one without (`tmp_*`) against the table's own name.
///
/// No include pattern means every table, and an exclude pattern always wins.
#[derive(Clone, Debug, Default)]
pub struct Patterns {
    include: Option<Globs>,
    exclude: Option<Globs>,
}

impl Patterns {
    pub fn new(include: &[String], exclude: &[String]) -> Result<Self, Error> {
        Ok(Self { include: Globs::new(include)?, exclude: Globs::new(exclude)? })
    }

    pub fn matches(&self, table: &Path) -> bool {
        self.include.as_ref().is_none_or(|globs| globs.matches(table))
            && !self.exclude.as_ref().is_some_and(|globs| globs.matches(table))
    }

    /// Keeps a database that holds a listed table, or that would hold one of any name.
    pub(crate) fn trim_databases(&self, listing: &mut Listing) {
        let tables = listing.tables.iter().map(|table| &table.path);
        let unreadable = listing.unreadable.iter().map(|table| &table.path);
        let used: HashSet<_> = tables.chain(unreadable).filter_map(Path::parent).collect();
        listing.databases.retain(|database| {
            used.contains(&database.path) || self.matches(&database.path.child(""))
        });
    }
}

#[derive(Clone, Debug)]
struct Globs {
    bare: GlobSet,
    qualified: GlobSet,
}

impl Globs {
    fn new(patterns: &[String]) -> Result<Option<Self>, Error> {
        if patterns.is_empty() {
            return Ok(None);
        }
        if patterns.iter().any(|pattern| pattern.trim().is_empty()) {
            return Err(Error::Invalid("a pattern may not be empty".into()));
        }
        let compile = |dotted: bool| {
            let mut set = GlobSetBuilder::new();
            for pattern in patterns.iter().filter(|pattern| pattern.contains('.') == dotted) {
                set.add(Glob::new(pattern)?);
            }
            set.build()
        };
        let invalid = |cause: globset::Error| Error::Invalid(cause.to_string());
        let bare = compile(false).map_err(invalid)?;
        Ok(Some(Self { bare, qualified: compile(true).map_err(invalid)? }))
    }

    fn matches(&self, table: &Path) -> bool {
        // A part that holds a dot may be written with or without its quotes.
        let spellings = |tail: Path| [tail.parts().join("."), tail.to_string()];
        self.bare.is_match(table.name())
            || table.tails().flat_map(spellings).any(|text| self.qualified.is_match(text))
    }
}
