//! Which asset, if any, a project's table already is.

use itertools::{Itertools, chain};
use rustc_hash::FxHashSet;
use sea_orm::{ColumnTrait, QueryFilter};
use veinway_dbt::Table;
use veinway_entities::source;
use veinway_lineage::table_case;
use veinway_model::{AssetId, AssetKind, CasePolicy, Origin, Path, SourceId, SourceKind};

use super::Import;
use crate::{
    Asset, Error, Result,
    assets::names::{self, Match, Matches},
    store::Scope,
};

/// Of several tables that fit a name, the greatest is meant. The fields are in order of weight.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    /// Even if it is deleted, as the project's SQL will mean it too.
    is_known_in_own_source: bool,
    is_live: bool,
    is_claimed: bool,
    is_known: bool,
}

fn is_known(table: &Asset) -> bool {
    table.origin >= Origin::Crawl
}

/// A name's schema and table, which every way to write it ends in.
fn short(path: &Path) -> Path {
    Path::new(&path.parts()[path.parts().len().saturating_sub(2)..])
}

/// The digests of the short names that several of these tables have.
pub(super) fn shared_tails(tables: &[Table]) -> FxHashSet<i64> {
    tables.iter().map(|table| short(&table.path).digest()).duplicates().collect()
}

impl Import<'_> {
    pub(super) fn source_id(&self) -> Option<SourceId> {
        self.source.as_ref().map(|source| source.id)
    }

    /// The name that a crawl of the project's source would give the table.
    pub(super) fn name_of(&self, table: &Table) -> Path {
        match self.source.as_ref().map(|source| (source.kind, &source.name)) {
            None | Some((SourceKind::Postgres, _)) => table.path.clone(),
            Some((SourceKind::Sqlite, source)) => Path::new([source.as_str(), table.path.name()]),
            Some(_) => short(&table.path),
        }
    }

    /// For each table, the assets that it is. The first keeps its id; any others stood in for it.
    pub(super) async fn identify(
        &self,
        scope: Scope<'_>,
        tables: &[Table],
    ) -> Result<Vec<Vec<Asset>>> {
        let tails =
            tables.iter().flat_map(|table| [short(&table.path), short(&self.name_of(table))]);
        let tails = tails.collect_vec();
        let matches = names::ending_in(scope, &tails).await?;
        let deleted = scope.find::<source::Entity>().filter(source::Column::IsDeleted.eq(true));
        let deleted: FxHashSet<_> = scope.all(deleted).await?.iter().map(|gone| gone.id).collect();

        let mut identities = Vec::new();
        for table in tables {
            let name = self.name_of(table);
            let mut fits = self.fitting(&matches, &name, &table.path);
            fits.retain(|met| met.asset.source_id.is_none_or(|source| !deleted.contains(&source)));
            let nearest = fits.iter().copied().max_set_by_key(|met| self.rank(&met.asset));
            let own = match names::best(&name, nearest.into_iter()).as_slice() {
                several @ [first, _, ..] if first.is_live() => {
                    let error = names::ambiguous(scope, &name.to_string(), several).await?;
                    let message = format!("{error}. Nothing was imported; give a `source`");
                    return Err(Error { message, ..error });
                }
                one_or_deleted => one_or_deleted.last().copied(),
            };
            // What another source once had says nothing of this project's table.
            let own = own.filter(|own| {
                own.is_live() || own.source_id == self.source_id() || self.has(own.id)
            });
            let earlier = fits.iter().map(|met| &met.asset).filter(|table| {
                table.is_live()
                    && (table.origin, table.source_id) == (Origin::Dbt, None)
                    && self.has(table.id)
                    && own.is_some_and(Asset::is_live)
            });
            let placeholders = self.placeholders(&matches, &name);
            let all = chain!(own, earlier, placeholders).unique_by(|asset| asset.id);
            identities.push(all.cloned().collect());
        }
        Ok(identities)
    }

    fn has(&self, asset: AssetId) -> bool {
        self.former.contains_key(&asset)
    }

    fn is_in_reach(&self, table: &Asset) -> bool {
        let source = self.source_id();
        table.kind == AssetKind::Table
            && (source.is_none() || table.source_id.is_none() || table.source_id == source)
    }

    /// The tables that have the name that the source gives it, or the one that the project does.
    fn fitting<'m>(&self, matches: &'m Matches, name: &Path, spelled: &Path) -> Vec<&'m Match> {
        let is_sensitive = table_case(self.project.dialect) == CasePolicy::Sensitive;
        let mut fits = Vec::new();
        for name in [name, spelled].into_iter().dedup() {
            fits.extend(matches.of(&short(name)).filter(|met| {
                let case = if is_sensitive { met.asset.case() } else { CasePolicy::Insensitive };
                self.is_in_reach(&met.asset) && met.name.ends_with(name, case)
            }));
        }
        fits
    }

    fn rank(&self, table: &Asset) -> Rank {
        let is_in_own_source = self.source.is_some() && table.source_id == self.source_id();
        Rank {
            is_known_in_own_source: is_in_own_source && is_known(table),
            is_live: table.is_live(),
            is_claimed: self.has(table.id),
            is_known: is_known(table),
        }
    }

    /// What SQL has mentioned by its schema and table alone, if that can mean no other table.
    fn placeholders<'m>(&self, matches: &'m Matches, name: &Path) -> Vec<&'m Asset> {
        let tail = short(name);
        let alike = matches.of(&tail).filter(|met| met.is_current && met.asset.is_live());
        let others = alike.filter(|met| !met.name.ends_with(name, CasePolicy::Insensitive));
        let others = others.filter(|met| met.asset.kind == AssetKind::Table).collect_vec();
        let stands_in = |met: &&Match| {
            met.asset.origin == Origin::Sql
                && met.name.parts().len() == tail.parts().len()
                && (met.asset.source_id.is_none() || met.asset.source_id == self.source_id())
        };
        let is_sure = others.iter().all(stands_in) && !self.shared_tails.contains(&tail.digest());
        if is_sure { others.iter().map(|met| &met.asset).collect() } else { Vec::new() }
    }
}
