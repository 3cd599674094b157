//! The names that columns and crawled tables used to have.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use veinway_entities::former_name::Entity;
pub(crate) use veinway_entities::former_name::Model as FormerName;
use veinway_model::AssetId;

use crate::{
    Asset, Result,
    assets::logged_as,
    store::{Scope, WriteTx, grouped},
};

/// Those of each of these datasets and of its columns.
pub(crate) async fn former_names(
    scope: Scope<'_>,
    datasets: Vec<AssetId>,
) -> Result<FxHashMap<AssetId, Vec<FormerName>>> {
    let rows = scope.get_many::<Entity>(datasets).await?;
    Ok(grouped(rows.into_iter().map(|row| (row.dataset_id, row))))
}

impl WriteTx<'_> {
    /// Notes a name that each asset had or, with `is_announced`, that it is going to have.
    pub(crate) async fn note_names(
        &mut self,
        names: Vec<(&Asset, &str)>,
        is_announced: bool,
    ) -> Result<()> {
        let row = |(asset, name): (&Asset, &str)| FormerName {
            tenant_id: asset.tenant_id,
            dataset_id: logged_as(asset),
            asset_id: asset.id,
            digest: xxhash_rust::xxh3::xxh3_64(name.as_bytes()).cast_signed(),
            name: name.into(),
            is_announced,
        };
        let rows = names.into_iter().map(row).unique_by(|row| (row.asset_id, row.digest));
        self.put::<Entity>(rows.collect()).await
    }
}
