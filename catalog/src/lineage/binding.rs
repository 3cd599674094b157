//! Which table in the catalog each name in a script means.

use itertools::Itertools;
use veinway_lineage::Script;
use veinway_model::{AssetKind, CasePolicy, Diagnostic, DiagnosticKind, Origin, Path, SourceId};

use crate::{
    Asset, Result,
    assets::{
        SearchPaths,
        names::{self, Match, Matches},
    },
    store::Scope,
};

/// Where a script's names are looked for.
#[derive(Clone, Copy)]
pub(super) struct Vicinity {
    pub source: Option<SourceId>,
    /// A view can read only its own source; a job may read any.
    pub is_confined: bool,
    pub case: CasePolicy,
}

pub(super) struct Binding {
    pub name: Path,
    /// `None` if it needs a new placeholder.
    pub table: Option<Asset>,
    pub diagnostic: Option<Diagnostic>,
    pub is_file: bool,
}

/// Of several tables that fit a name, the greatest is meant. The fields are in order of weight.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    /// Even if it is deleted: the name does not move on to another source's table.
    is_known_in_own_source: bool,
    is_live: bool,
    is_known: bool,
    is_in_own_source: bool,
}

/// Whether a crawl or a person has said that it exists, where a placeholder is only mentioned.
fn is_known(table: &Asset) -> bool {
    table.origin != Origin::Sql
}

impl Vicinity {
    fn is_own(self, table: &Asset) -> bool {
        self.source.is_some() && table.source_id == self.source
    }

    fn could_mean(self, name: &Path, Match { asset: table, name: known_as, .. }: &Match) -> bool {
        let case = if self.case == CasePolicy::Sensitive { table.case() } else { self.case };
        let is_in_reach = match (self.source, table.source_id) {
            (own, its) if own == its => true,
            _ if self.is_confined => false,
            // What another source once had, or only mentions, says nothing about this one.
            (Some(_), Some(_)) => table.is_live() && is_known(table),
            _ => true,
        };
        table.kind == AssetKind::Table && known_as.ends_with(name, case) && is_in_reach
    }

    fn rank(self, table: &Asset) -> Rank {
        Rank {
            is_known_in_own_source: is_known(table) && self.is_own(table),
            is_live: table.is_live(),
            is_known: is_known(table),
            is_in_own_source: self.is_own(table),
        }
    }
}

/// Tries the script's source, then every other. A name that fits several tables is bound to none
/// of them.
pub(super) async fn bind(
    scope: Scope<'_>,
    matches: &Matches,
    names: &[Path],
    near: Vicinity,
) -> Result<Vec<Binding>> {
    let search_paths = SearchPaths::for_ties(scope, matches, names).await?;
    let mut bindings = Vec::new();
    for name in names {
        let possible = matches.of(name).filter(|met| near.could_mean(name, met));
        let nearest = possible.max_set_by_key(|met| near.rank(&met.asset));
        let best = search_paths.settle(name, names::best(name, nearest.into_iter()));
        let (table, diagnostic) = match best.as_slice() {
            several @ [first, _, ..] if first.is_live() => {
                let message = names::ambiguous(scope, &name.to_string(), several).await?.message;
                let diagnostic = Diagnostic::unplaced(DiagnosticKind::Ambiguous, message);
                let holder = names::holder(matches, AssetKind::Table, near.source, name);
                (holder.filter(|table| !is_known(table)), Some(diagnostic))
            }
            one_or_deleted => (one_or_deleted.last().copied(), None),
        };
        bindings.push(Binding {
            name: name.clone(),
            table: table.cloned(),
            diagnostic,
            is_file: false,
        });
    }
    Ok(bindings)
}

/// Binds a script's tables, and its files, each of which is the one with exactly its path.
pub(super) async fn bind_script(
    scope: Scope<'_>,
    matches: &Matches,
    script: &Script,
    near: Vicinity,
) -> Result<Vec<Binding>> {
    let mut bindings = bind(scope, matches, script.tables(), near).await?;
    for binding in bindings.iter_mut().filter(|binding| script.is_file(&binding.name)) {
        let is_it = |met: &&Match| met.asset.kind == AssetKind::File && met.name == binding.name;
        let file = matches.of(&binding.name).find(is_it).map(|met| met.asset.clone());
        (binding.table, binding.diagnostic, binding.is_file) = (file, None, true);
    }
    Ok(bindings)
}
