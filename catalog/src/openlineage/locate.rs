//! Where events meet the assets that crawls, SQL and people have made, whichever comes first.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use sea_orm::{
    ColumnTrait, EntityTrait, QueryFilter, QueryTrait,
    sea_query::{Expr, ExprTrait},
};
use veinway_entities::{asset, report_name, source};
use veinway_model::{Action, AssetId, AssetKind, CasePolicy, Listing, Origin, Path, SourceId};
use veinway_openlineage::{Class, Identifier, Site};

use crate::{
    Asset, Caller, Catalog, Result, Source,
    assets::{
        names::{self, Match, Matches},
        path_of,
    },
    store::Scope,
};

const TABLES_PER_COMMIT: usize = 100;

/// The asset that each of these names is already, by the name's key.
pub(super) async fn locate(
    scope: Scope<'_>,
    wanted: FxHashMap<i64, &Identifier>,
) -> Result<FxHashMap<i64, Asset>> {
    let paths = wanted.values().map(|name| name.path()).collect_vec();
    let matches = names::ending_in(scope, &paths).await?;
    let sources = scope.all(scope.find::<source::Entity>()).await?;
    let sources = sources.iter().filter(|source| !source.is_deleted);
    let sites =
        sources.map(|source| (source.id, Site::new(&source.name, &source.url))).collect_vec();
    let found = |(key, name)| Some((key, only_fit(&matches, &sites, name)?.clone()));
    Ok(wanted.into_iter().filter_map(found).collect())
}

/// A table on another server is another table, however it is named: staging is not production.
fn only_fit<'a>(
    matches: &'a Matches,
    sites: &[(SourceId, Site)],
    name: &Identifier,
) -> Option<&'a Asset> {
    let serving = sites.iter().filter(|(_, site)| site.serves(name)).map(|(id, _)| *id);
    let (serving, path) = (serving.collect_vec(), name.path());
    let is_served = |asset: &Asset| asset.source_id.is_some_and(|id| serving.contains(&id));
    let fits = |Match { asset, name: known_as, is_current }: &&Match| {
        let is_namesake = *is_current
            && asset.is_live()
            && asset.origin != Origin::OpenLineage
            && known_as.parts().len() == path.parts().len();
        asset.kind == name.kind()
            && match name.class {
                Class::Job | Class::Topic | Class::File => is_namesake && *known_as == path,
                Class::Unplaced => is_namesake || is_served(asset),
                Class::Served | Class::Foreign => {
                    is_served(asset) || (is_namesake && asset.source_id.is_none())
                }
            }
    };
    let rank = |met: &&Match| (is_served(&met.asset), met.asset.origin != Origin::Sql);
    let nearest = matches.of(&path).filter(fits).max_set_by_key(rank);
    names::best(&path, nearest.into_iter()).into_iter().exactly_one().ok()
}

impl Catalog {
    /// Moves into a source the tables of its listing that only events have named so far. The crawl
    /// then adopts them in place.
    pub(crate) async fn hand_over_reported(
        &self,
        caller: &Caller,
        source: &Source,
        listing: &Listing,
    ) -> Result<()> {
        let due = awaiting(self.store.read(caller.tenant), source, listing).await?;
        for tables in due.chunks(TABLES_PER_COMMIT) {
            let mut editor = self.edit(caller, Action::Crawl).await?;
            editor.open_ids(tables.iter().map(|(id, _)| *id).collect()).await?;
            for &(id, case) in tables {
                if editor.is_reported(id) && editor[id].source_id.is_none() {
                    editor.move_to(id, Some(source.id));
                    editor[id].is_case_sensitive = case == CasePolicy::Sensitive;
                }
            }
            editor.commit(None).await?;
        }
        Ok(())
    }
}

/// Each with the way in which its name matches the listing's.
async fn awaiting(
    scope: Scope<'_>,
    source: &Source,
    listing: &Listing,
) -> Result<Vec<(AssetId, CasePolicy)>> {
    let site = Site::new(&source.name, &source.url);
    let reported = sourceless(scope, &site).await?;
    if reported.is_empty() {
        return Ok(Vec::new());
    }
    let served = reported.iter().filter(|name| site.serves(&name.identifier));
    let served: FxHashSet<_> = served.map(|name| name.asset_id).collect();
    let unplaced = reported.iter().filter(|name| name.identifier.class == Class::Unplaced);
    let ids = unplaced.map(|name| name.asset_id).chain(served.iter().copied()).collect_vec();
    let tables = scope.get_many::<asset::Entity>(ids).await?;
    let paths = tables.iter().map(path_of).collect_vec();
    let namesakes = names::exactly(scope, &paths).await?;

    let listed: FxHashSet<_> = listing.tables.iter().map(|table| &table.path).collect();
    let wholes = listed.iter().map(|path| path.digest()).counts();
    let tails = listed.iter().flat_map(|path| path.tails()).map(|tail| tail.digest()).counts();
    let is_rival = |Match { asset, .. }: &Match| {
        asset.is_live() && asset.origin == Origin::Crawl && asset.source_id != Some(source.id)
    };
    let due = |(table, path): (&Asset, &Path)| {
        let is_served = served.contains(&table.id);
        let is_own =
            table.kind == AssetKind::Table && (is_served || !namesakes.of(path).any(is_rival));
        let fits = if is_served { &tails } else { &wholes }.get(&path.digest()) == Some(&1);
        let case = listed.contains(path).then_some(listing.table_case);
        Some(table.id).filter(|_| is_own).zip(case.or(fits.then_some(CasePolicy::Insensitive)))
    };
    Ok(tables.iter().zip(&paths).filter_map(due).collect())
}

/// The names of reported tables that are in no source, and could be in this one.
async fn sourceless(scope: Scope<'_>, site: &Site) -> Result<Vec<report_name::Model>> {
    use report_name::{Column, Entity};
    let mut select = Entity::find()
        .filter(asset::Column::SourceId.is_null())
        .filter(asset::Column::Origin.eq(Origin::OpenLineage));
    let on = Expr::col(Column::AssetId.as_column_ref()).equals(asset::Column::Id.as_column_ref());
    QueryTrait::query(&mut select).inner_join(asset::Entity, on);
    scope.by(select, Column::HostKey, site.host_keys()).await
}
