//! Tables, columns and every other kind of asset.

mod declare;
mod editor;
mod filter;
mod find;
mod merge;
pub(crate) mod names;
mod put_tables;
mod read;
mod search_path;

use itertools::Itertools;
use sea_orm::{ColumnTrait, sea_query::Expr};
use veinway_entities::asset;
use veinway_model::{AssetId, AssetKind, AssetStatus, Path};

pub(crate) use editor::{ColumnFinder, ColumnSpec, Editor};
pub use find::NameQuery;
pub use read::Description;
pub(crate) use read::{columns_of, rows_of_assets};
pub(crate) use search_path::SearchPaths;

use crate::{
    Asset, Error, Result,
    store::{Scope, WriteTx, keyed},
};

/// The most columns that a dataset may have. Engines allow from 1,000 to 4,096.
pub(crate) const MAX_COLUMNS: usize = 10_000;

pub(crate) fn is_live() -> Expr {
    asset::Column::Status.ne(AssetStatus::Deleted)
}

/// The id under which the log records a change to this asset.
pub(crate) fn logged_as(asset: &Asset) -> AssetId {
    asset.parent_id.filter(|_| asset.kind == AssetKind::Column).unwrap_or(asset.id)
}

/// Whether names of this kind have parts. In the others, a dot is just a character.
pub(crate) fn has_parts(kind: AssetKind) -> bool {
    matches!(kind, AssetKind::Database | AssetKind::Table)
}

/// The name of an asset other than a column.
pub(crate) fn path_of(asset: &Asset) -> Path {
    let parts = has_parts(asset.kind).then(|| asset.qualified_name.parse().ok());
    parts.flatten().unwrap_or_else(|| Path::new([&asset.name]))
}

fn unknown(field: &'static str, id: AssetId) -> Error {
    Error::not_found(field, format_args!("asset with the id {id}"))
}

impl WriteTx<'_> {
    /// Logs a change to an asset's description or labels, after which its columns need no second look.
    pub(crate) fn mark_annotated(&mut self, asset: &Asset) {
        match logged_as(asset) {
            dataset if dataset != asset.id => self.changes.assets.insert(dataset),
            whole => self.changes.annotated.insert(whole),
        };
    }
}

impl Scope<'_> {
    pub(crate) async fn asset(self, field: &'static str, id: AssetId) -> Result<Asset> {
        self.get::<asset::Entity>(id).await?.ok_or_else(|| unknown(field, id))
    }

    pub(crate) async fn live_asset(self, field: &'static str, id: AssetId) -> Result<Asset> {
        Ok(self.live_assets(field, &[id]).await?.remove(0))
    }

    /// Each once, in the order given.
    pub(crate) async fn live_assets(
        self,
        field: &'static str,
        ids: &[AssetId],
    ) -> Result<Vec<Asset>> {
        let mut found =
            keyed(self.get_many::<asset::Entity>(ids.to_vec()).await?, |asset| asset.id);
        let live = |id: &AssetId| match found.remove(id) {
            Some(asset) if asset.is_live() => Ok(asset),
            Some(asset) => {
                Err(Error::conflict(format!("`{}` is deleted", asset.qualified_name)).at(field))
            }
            None => Err(unknown(field, *id)),
        };
        ids.iter().unique().map(live).collect()
    }
}
