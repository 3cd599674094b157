//! Reading assets and what hangs on them. Each read serves many assets at once.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter};
use veinway_entities::{
    Tenanted, asset, asset_name, asset_properties, former_name, outranked_description,
    schema_version,
};
use veinway_model::{AssetId, AssetKind, Origin, Properties};

use super::{is_live, logged_as};
use crate::{
    Asset, Caller, Catalog, Cursor, Page, Paging, Result, SchemaVersion,
    store::{Order, Scope, Shelf, grouped, keyed},
};

/// What one origin says of an asset.
#[derive(Clone, Debug)]
pub struct Description {
    pub origin: Origin,
    pub text: String,
}

/// Each dataset's live columns, in order.
pub(crate) async fn columns_of(
    scope: Scope<'_>,
    datasets: &[AssetId],
) -> Result<FxHashMap<AssetId, Vec<Asset>>> {
    let memo = scope.memo().await?;
    let (mut found, missing) = memo.recall(Shelf::Columns, datasets);
    if !missing.is_empty() {
        let mut read =
            scope.by(asset::Entity::find(), asset::Column::ParentId, missing.clone()).await?;
        read.retain(|column| column.kind == AssetKind::Column && column.is_live());
        let mut read =
            grouped(read.into_iter().filter_map(|column| Some((column.parent_id?, column))));
        for dataset in missing.into_iter().unique() {
            let mut columns = read.remove(&dataset).unwrap_or_default();
            columns.sort_by_key(|column| (column.position, column.id));
            memo.keep(Shelf::Columns, dataset, Some(dataset), &columns);
            found.insert(dataset, columns);
        }
    }
    found.retain(|_, columns| !columns.is_empty());
    Ok(found)
}

pub(crate) async fn rows_of_assets(
    scope: Scope<'_>,
    ids: &[AssetId],
) -> Result<FxHashMap<AssetId, Asset>> {
    let memo = scope.memo().await?;
    let (mut found, missing) = memo.recall(Shelf::Rows, ids);
    if missing.is_empty() {
        return Ok(found);
    }
    for asset in scope.get_many::<asset::Entity>(missing).await? {
        memo.keep(Shelf::Rows, asset.id, Some(logged_as(&asset)), &asset);
        found.insert(asset.id, asset);
    }
    Ok(found)
}

impl Cursor {
    /// A column's place among its dataset's.
    pub fn of_column(column: &Asset) -> Self {
        Self::ranked(column.position, column.id)
    }

    /// A place in a list that is short enough to be counted through.
    pub fn at(index: usize) -> Self {
        Self::ranked(index as i64, 0)
    }
}

impl Catalog {
    pub async fn assets(
        &self,
        caller: &Caller,
        ids: &[AssetId],
    ) -> Result<FxHashMap<AssetId, Asset>> {
        rows_of_assets(self.store.read(caller.tenant), ids).await
    }

    pub async fn columns(
        &self,
        caller: &Caller,
        datasets: &[AssetId],
    ) -> Result<FxHashMap<AssetId, Vec<Asset>>> {
        columns_of(self.store.read(caller.tenant), datasets).await
    }

    pub async fn table_details(
        &self,
        caller: &Caller,
        ids: &[AssetId],
    ) -> Result<FxHashMap<AssetId, crate::TableDetail>> {
        self.rows_of::<veinway_entities::table_detail::Entity, _>(caller, ids, |row| row.asset_id)
            .await
    }

    pub async fn asset_details(
        &self,
        caller: &Caller,
        ids: &[AssetId],
    ) -> Result<FxHashMap<AssetId, crate::AssetDetail>> {
        self.rows_of::<veinway_entities::asset_detail::Entity, _>(caller, ids, |row| row.asset_id)
            .await
    }

    pub async fn scripts(
        &self,
        caller: &Caller,
        ids: &[AssetId],
    ) -> Result<FxHashMap<AssetId, crate::Script>> {
        self.rows_of::<veinway_entities::script::Entity, _>(caller, ids, |row| row.asset_id).await
    }

    pub(crate) async fn rows_of<E: Tenanted, K>(
        &self,
        caller: &Caller,
        ids: &[K],
        id: fn(&E::Model) -> K,
    ) -> Result<FxHashMap<K, E::Model>>
    where
        K: Copy + Eq + std::hash::Hash + Into<sea_orm::Value>,
    {
        Ok(keyed(self.store.read(caller.tenant).get_many::<E>(ids.to_vec()).await?, id))
    }

    /// The descriptions that each asset's own outranks, highest origin first.
    pub async fn outranked_descriptions(
        &self,
        caller: &Caller,
        ids: &[AssetId],
    ) -> Result<FxHashMap<AssetId, Vec<Description>>> {
        let scope = self.store.read(caller.tenant);
        let rows = scope.get_many::<outranked_description::Entity>(ids.to_vec()).await?;
        let rows = rows.into_iter().sorted_by_key(|row| row.origin).rev();
        Ok(grouped(
            rows.map(|row| {
                (row.asset_id, Description { origin: row.origin, text: row.description })
            }),
        ))
    }

    /// Where two origins give the same key, the higher one's value stands.
    pub async fn properties(
        &self,
        caller: &Caller,
        ids: &[AssetId],
    ) -> Result<FxHashMap<AssetId, Properties>> {
        let rows = self
            .store
            .read(caller.tenant)
            .get_many::<asset_properties::Entity>(ids.to_vec())
            .await?;
        let mut merged = FxHashMap::<_, Properties>::default();
        for row in rows.into_iter().sorted_by_key(|row| row.origin) {
            merged.entry(row.asset_id).or_default().extend(row.properties.0);
        }
        Ok(merged)
    }

    /// The other names that find each asset.
    pub async fn aliases(
        &self,
        caller: &Caller,
        ids: &[AssetId],
    ) -> Result<FxHashMap<AssetId, Vec<String>>> {
        let scope = self.store.read(caller.tenant);
        let rows =
            scope.by(asset_name::Entity::find(), asset_name::Column::AssetId, ids.to_vec()).await?;
        let aliases = rows.into_iter().filter(|row| row.is_whole && !row.is_current);
        let mut aliases = aliases.map(|row| (row.asset_id, row.name)).collect_vec();
        let of_columns =
            former_name::Entity::find().filter(former_name::Column::IsAnnounced.eq(false));
        let mut former = scope.by(of_columns, former_name::Column::AssetId, ids.to_vec()).await?;
        former.retain(|row| row.asset_id != row.dataset_id);
        let datasets =
            rows_of_assets(scope, &former.iter().map(|row| row.dataset_id).collect_vec()).await?;
        aliases.extend(former.iter().filter_map(|row| {
            let dataset = &datasets.get(&row.dataset_id)?.qualified_name;
            Some((row.asset_id, veinway_model::column_name(dataset, &row.name)))
        }));
        Ok(grouped(aliases.into_iter().sorted()))
    }

    /// For each dataset, a page of its schema's versions, newest first.
    pub async fn schema_versions(
        &self,
        caller: &Caller,
        datasets: &[AssetId],
        paging: &Paging,
    ) -> Result<Vec<Page<SchemaVersion>>> {
        use schema_version::{Column, Entity};
        let lists =
            datasets.iter().map(|id| Entity::find().filter(Column::AssetId.eq(*id))).collect();
        self.store
            .read(caller.tenant)
            .pages(lists, Order::NewestFirst(Column::Version, Column::Version), paging)
            .await
    }

    /// For each database, a page of its tables, by name.
    pub async fn tables_in(
        &self,
        caller: &Caller,
        databases: &[AssetId],
        paging: &Paging,
    ) -> Result<Vec<Page<Asset>>> {
        let tables = |id: &AssetId| {
            let tables = asset::Entity::find().filter(asset::Column::ParentId.eq(*id));
            // Naming the index's own condition lets the planner use it.
            tables.filter(asset::Column::SortKey.is_not_null()).filter(is_live())
        };
        let order = Order::ByKey(asset::Column::SortKey, asset::Column::Id);
        self.store
            .read(caller.tenant)
            .pages(databases.iter().map(tables).collect(), order, paging)
            .await
    }
}
