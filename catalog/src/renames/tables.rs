//! Following the tables and databases that a source has renamed or moved.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use veinway_entities::asset;
use veinway_model::{
    AssetId, AssetKind, Listing, Path, RenameEvidence,
    renames::{Listed, TableShape, renamed_tables},
};

use super::{EngineIds, as_observed};
use crate::{
    Asset, Result,
    assets::{Editor, columns_of},
    store::Scope,
};

/// What a listing shows to have been renamed since the last crawl.
#[derive(Default)]
pub(crate) struct TableRenames {
    /// Each with its new name, databases first.
    pub certain: Vec<(AssetId, Path)>,
    /// Each with the place in the listing of the table that it may have become.
    pub possible: Vec<(AssetId, usize, RenameEvidence)>,
}

impl TableRenames {
    /// `known` is what the last crawl found, and `is_gone` tells what the listing proves to be gone.
    pub async fn find(
        scope: Scope<'_>,
        listing: &Listing,
        known: &[Asset],
        ids: &EngineIds,
        is_gone: impl Fn(&Asset) -> bool,
    ) -> Result<Self> {
        let fold = |name: &str| listing.table_case.fold(name).into_owned();
        let listed_ids = listing.engine_ids.iter().map(|(path, ids)| (ids.table, path.to_string()));
        let names_by_id: FxHashMap<_, _> = listed_ids.collect();
        let id_of = |table: &Asset| ids.get(&table.id).map(|row| row.table_id);
        let has_moved = |table: &Asset| {
            id_of(table)
                .and_then(|id| names_by_id.get(&id))
                .is_some_and(|name| *name != table.qualified_name)
        };
        let mut tables = known.iter().filter(|asset| asset.kind == AssetKind::Table).collect_vec();
        let changed = tables.iter().filter(|table| is_gone(table) || has_moved(table));
        let changed = changed.map(|table| table.id).collect_vec();
        if changed.is_empty() {
            return Ok(Self::default());
        }
        let columns = columns_of(scope, &changed).await?.into_iter();
        let columns: FxHashMap<_, Vec<_>> =
            columns.map(|(id, columns)| (id, columns.iter().map(as_observed).collect())).collect();

        let new = listing.tables.iter().map(|table| Listed {
            name: fold(&table.path.to_string()),
            engine_id: listing.engine_ids.get(&table.path).map(|ids| ids.table),
            shape: TableShape {
                name: table.path.name(),
                is_view: table.table_type.is_view(),
                columns: &table.columns,
            },
        });
        let new = new.collect_vec();
        // One that could not be read is in neither list.
        let names: FxHashSet<_> = new.iter().map(|table| &table.name).collect();
        tables.retain(|table| is_gone(table) || names.contains(&fold(&table.qualified_name)));
        let old = tables.iter().map(|table| Listed {
            name: fold(&table.qualified_name),
            engine_id: id_of(table),
            shape: TableShape {
                name: &table.name,
                is_view: table.table_type.is_some_and(|kind| kind.is_view()),
                columns: columns.get(&table.id).map_or(&[], Vec::as_slice),
            },
        });
        let found = renamed_tables(&old.collect_vec(), &new);

        let moves = found.certain.iter().map(|&(was, is)| (tables[was], &listing.tables[is].path));
        let mut certain = renamed_databases(known, moves.clone(), is_gone);
        certain.extend(moves.map(|(table, path)| (table.id, path.clone())));
        let possible = found.possible.into_iter().map(|(was, is, why)| (tables[was].id, is, why));
        Ok(Self { certain, possible: possible.collect() })
    }
}

/// A database that has gone was renamed if all that left it went to one new database, and nothing
/// else did.
fn renamed_databases<'a>(
    known: &[Asset],
    moves: impl Iterator<Item = (&'a Asset, &'a Path)>,
    is_gone: impl Fn(&Asset) -> bool,
) -> Vec<(AssetId, Path)> {
    let databases = known.iter().filter(|asset| asset.kind == AssetKind::Database);
    let databases: FxHashMap<_, _> = databases.map(|database| (database.id, database)).collect();
    let taken: FxHashSet<_> = databases.values().map(|it| &it.qualified_name).collect();
    let routes = moves.filter_map(|(table, path)| Some((table.parent_id?, path.parent()?)));
    let routes = routes.unique().collect_vec();
    let (leaving, arriving) =
        (routes.iter().counts_by(|it| it.0), routes.iter().counts_by(|it| &it.1));
    let is_rename = |(from, to): &&(AssetId, Path)| {
        (leaving[from], arriving[to]) == (1, 1)
            && databases.get(from).is_some_and(|database| is_gone(database))
            && !taken.contains(&to.to_string())
    };
    routes.iter().filter(is_rename).cloned().collect()
}

/// Each table whose engine id the listing gives to another, with that other. `assets` are those of the
/// listed tables, in order.
pub(crate) fn swapped_tables(
    listing: &Listing,
    stored: &EngineIds,
    assets: &[AssetId],
) -> Vec<(AssetId, AssetId)> {
    let listed = listing.tables.iter().zip(assets);
    let holders =
        listed.filter_map(|(table, id)| Some((listing.engine_ids.get(&table.path)?.table, *id)));
    let holders: FxHashMap<_, _> = holders.collect();
    let pairs =
        stored.values().filter_map(|row| Some((row.asset_id, *holders.get(&row.table_id)?)));
    pairs.filter(|(was, is)| was != is).collect()
}

impl Editor<'_> {
    pub(crate) async fn follow_tables(&mut self, renames: &[(AssetId, Path)]) -> Result<()> {
        let ids = renames.iter().map(|(id, _)| *id).collect_vec();
        self.open(self.tx.read().get_many::<asset::Entity>(ids).await?).await?;
        for (id, path) in renames {
            // A table is placed in the database that the record has under its new name.
            if self[*id].kind == AssetKind::Database {
                self.rename(*id, path);
            }
        }
        self.flush().await?;
        renames.iter().for_each(|(id, path)| self.rename(*id, path));
        Ok(())
    }
}
