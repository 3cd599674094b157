//! Which columns are sensitive, and why.
//!
//! A tag with a mask marks an asset. From there the mask goes wherever the values could go, whether
//! or not the tag itself propagates. Rows outlive edges, so it stays when its path ends, until an
//! admin lifts it, stops the tag on the way, or takes the tag off.

mod inputs;
mod lift;
mod offers;
mod renames;
mod spread;
mod untraced;
mod upgrade;
mod value_sources;
mod withdraw;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use sea_orm::{
    ColumnTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect, QueryTrait, Select,
    sea_query::{Expr, ExprTrait},
};
use veinway_entities::{
    asset,
    asset_mask::{Column, Entity},
    edge, tag,
};
use veinway_model::{AssetId, SourceId, TagId, Timestamp, quality::Mask};

pub(crate) use spread::{restart, settle};
pub(crate) use value_sources::{link, link_both_ways};
pub use veinway_entities::asset_mask::Model as AssetMask;

use crate::{
    Caller, Catalog, Result, Tag,
    store::{Scope, grouped, keyed},
};

/// An asset has one mask for each of these.
type Key = (AssetId, TagId, bool);

fn key(mask: &AssetMask) -> Key {
    (mask.asset_id, mask.tag_id, mask.is_traced)
}

fn active() -> Select<Entity> {
    Entity::find().filter(Column::LiftedAt.is_null())
}

async fn masking_tags(scope: Scope<'_>) -> Result<Vec<Tag>> {
    scope.all(scope.find::<tag::Entity>().filter(tag::Column::Mask.is_not_null())).await
}

/// The masks on each of these assets, each with how it hides a value.
pub(crate) async fn on(
    scope: Scope<'_>,
    assets: Vec<AssetId>,
) -> Result<FxHashMap<AssetId, Vec<(AssetMask, Mask)>>> {
    let mut masks = scope.by(active(), Column::AssetId, assets).await?;
    // A tag that has come by a known way says more than the same tag's untraced mask.
    masks.sort_by_key(|mask| (mask.asset_id, mask.tag_id, !mask.is_traced));
    masks.dedup_by_key(|mask| (mask.asset_id, mask.tag_id));
    let tags = masks.iter().map(|mask| mask.tag_id).collect_vec();
    let tags = keyed(scope.get_many::<tag::Entity>(tags).await?, |tag| tag.id);
    let with_style = |mask: AssetMask| {
        let style = tags.get(&mask.tag_id).and_then(|tag| tag.mask).filter(|_| mask.is_traced);
        (mask.asset_id, (mask, style.unwrap_or(Mask::Whole)))
    };
    Ok(grouped(masks.into_iter().map(with_style)))
}

/// A set that holds each of these columns that is masked, and each of these datasets that has one.
pub(crate) async fn masked(scope: Scope<'_>, assets: &[AssetId]) -> Result<FxHashSet<AssetId>> {
    let mut found = FxHashSet::default();
    for by in [Column::AssetId, Column::DatasetId] {
        let masks = scope.by(active(), by, assets.to_vec()).await?;
        found.extend(masks.iter().flat_map(|mask| [mask.asset_id, mask.dataset_id]));
    }
    Ok(found)
}

/// One mask of each of these sources that has any. It stands for them all.
pub(crate) async fn in_sources(
    scope: Scope<'_>,
    sources: Vec<SourceId>,
) -> Result<FxHashMap<SourceId, AssetMask>> {
    let mut found = FxHashMap::default();
    for source in sources.into_iter().unique().collect_vec() {
        let mut masks = active()
            .filter(Column::TenantId.eq(scope.tenant))
            .filter(asset::Column::SourceId.eq(source))
            .order_by_asc(Column::Since);
        let dataset = Expr::col(Column::DatasetId.as_column_ref());
        let on = dataset.equals(asset::Column::Id.as_column_ref());
        QueryTrait::query(&mut masks).inner_join(asset::Entity, on);
        found.extend(scope.one(masks).await?.map(|mask| (source, mask)));
    }
    Ok(found)
}

/// When a mask last reached something. What was read before that may hold values that it hides.
pub(crate) async fn last_gain(scope: Scope<'_>) -> Result<Option<Timestamp>> {
    let latest = scope.find::<Entity>().order_by_desc(Column::Since).limit(1);
    Ok(scope.all(latest).await?.pop().map(|mask| mask.since))
}

/// Those of these jobs that have ever read or written a dataset that is masked now.
pub(crate) async fn jobs_on_masked_data(
    scope: Scope<'_>,
    jobs: Vec<AssetId>,
) -> Result<FxHashSet<AssetId>> {
    if jobs.is_empty() || last_gain(scope).await?.is_none() {
        return Ok(FxHashSet::default());
    }
    let between_datasets = edge::Entity::find().filter(edge::Column::ColumnUse.is_null());
    let edges = scope.by(between_datasets, edge::Column::JobId, jobs).await?;
    let ends = edges.iter().flat_map(|edge| [edge.from_id, edge.to_id]).collect_vec();
    let masked = masked(scope, &ends).await?;
    let touching =
        edges.iter().filter(|edge| masked.contains(&edge.from_id) || masked.contains(&edge.to_id));
    Ok(touching.filter_map(|edge| edge.job_id).collect())
}

impl Catalog {
    pub async fn masks(
        &self,
        caller: &Caller,
        columns: &[AssetId],
    ) -> Result<FxHashMap<AssetId, Vec<(AssetMask, Mask)>>> {
        on(self.store.read(caller.tenant), columns.to_vec()).await
    }

    /// Whether each of these jobs has handled masked data, which its errors could then quote.
    pub async fn handles_masked_data(
        &self,
        caller: &Caller,
        jobs: &[AssetId],
    ) -> Result<Vec<bool>> {
        let found = jobs_on_masked_data(self.store.read(caller.tenant), jobs.to_vec()).await?;
        Ok(jobs.iter().map(|job| found.contains(job)).collect())
    }
}
