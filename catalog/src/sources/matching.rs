//! Which asset, if any, a table in a listing already is.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use veinway_model::{
    AssetId, AssetKind, CasePolicy, Listing, ObservedTable, Origin, Path, SourceId,
};

use super::is_crawled;
use crate::{
    Asset, Result,
    assets::{
        names::{self, Match, Matches},
        path_of,
    },
    store::Scope,
};

/// The names in one complete listing.
pub(super) struct Listed<'a> {
    listing: &'a Listing,
    names: FxHashSet<String>,
    routines: FxHashSet<&'a str>,
    /// How many tables end in each shortened name.
    tails: FxHashMap<i64, usize>,
}

impl<'a> Listed<'a> {
    pub fn new(listing: &'a Listing) -> Self {
        let tables = listing.tables.iter().map(|table| &table.path);
        let names = tables.clone().chain(listing.databases.iter().map(|database| &database.path));
        let names =
            names.map(|path| listing.table_case.fold(&path.to_string()).into_owned()).collect();
        let routines = listing.routines.iter().map(|routine| routine.name.as_str()).collect();
        let tails =
            tables.flat_map(Path::tails).map(|tail| tail.digest()).counts().into_iter().collect();
        Self { listing, names, routines, tails }
    }

    /// Whether the listing proves that a crawled asset no longer exists.
    pub fn lacks(&self, asset: &Asset) -> bool {
        if asset.kind == AssetKind::Job {
            return !self.routines.contains(asset.name.as_str());
        }
        let case = self.listing.table_case;
        if self.names.contains(&*case.fold(&asset.qualified_name)) {
            return false;
        }
        let path = path_of(asset);
        let is_under = |outer: &Path| {
            outer.parts().len() <= path.parts().len()
                && outer.parts().iter().zip(path.parts()).all(|(a, b)| case.same(a, b))
        };
        !self.listing.unreadable.iter().any(|unreadable| is_under(&unreadable.path))
    }

    /// For each table, the assets that it is. The first keeps its id; any others are placeholders
    /// under other names.
    pub async fn identify(
        &self,
        scope: Scope<'_>,
        source: SourceId,
        tables: &[ObservedTable],
    ) -> Result<Vec<Vec<Asset>>> {
        let tails = tables.iter().flat_map(|table| table.path.tails()).collect_vec();
        let matches = names::exactly(scope, &tails).await?;
        let sourceless =
            tails.iter().filter(|tail| matches.of(tail).any(|met| met.asset.source_id.is_none()));
        let rivals = names::ending_in(scope, sourceless.collect_vec()).await?;

        let mut taken = FxHashSet::<AssetId>::default();
        let identify = |ObservedTable { path, .. }: &ObservedTable| {
            let holder = names::holder(&matches, AssetKind::Table, Some(source), path);
            let renamed = matches
                .of(path)
                .find(|met| self.was_renamed(met, source, path))
                .map(|met| &met.asset);
            let placeholders = path.tails().flat_map(|tail| {
                matches
                    .of(&tail)
                    .filter(|met| self.stands_for(met, source, path, &rivals))
                    .collect_vec()
            });
            let own = holder.filter(|holder| holder.is_live()).or(renamed).or(holder);
            let all = own.into_iter().chain(placeholders.map(|met| &met.asset));
            all.filter(|asset| taken.insert(asset.id)).cloned().collect()
        };
        Ok(tables.iter().map(identify).collect())
    }

    /// Recorded SQL gave it this name, and its old one is gone from the source.
    fn was_renamed(&self, met: &Match, source: SourceId, path: &Path) -> bool {
        let Match { asset, name, is_current } = met;
        !is_current
            && (asset.kind, asset.source_id) == (AssetKind::Table, Some(source))
            && asset.is_live()
            && is_crawled(asset)
            && name.ends_with(path, self.listing.table_case)
            && self.lacks(asset)
    }

    /// It was declared or mentioned before any crawl, by a name that can mean only this table.
    fn stands_for(&self, met: &Match, source: SourceId, path: &Path, rivals: &Matches) -> bool {
        let Match { asset, name, is_current } = met;
        let is_strict = self.listing.table_case == CasePolicy::Sensitive && asset.is_case_sensitive;
        let is_rival = |other: &Match| {
            other.asset.is_live()
                && is_crawled(&other.asset)
                && other.asset.source_id != Some(source)
        };
        *is_current
            && asset.kind == AssetKind::Table
            && asset.is_live()
            && !is_crawled(asset)
            && (!is_strict || path.ends_with(name, CasePolicy::Sensitive))
            && self.tails.get(&name.digest()) == Some(&1)
            && match asset.source_id {
                Some(own) => own == source,
                None => {
                    matches!(asset.origin, Origin::Sql | Origin::Dbt)
                        && !rivals.of(name).any(is_rival)
                }
            }
    }
}
