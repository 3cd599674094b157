//! All that decides the masks of some datasets, read in bulk.

use itertools::{Itertools, chain};
use rustc_hash::{FxHashMap, FxHashSet};
use sea_orm::{ColumnTrait, Condition, EntityTrait, QueryFilter, QueryOrder, Select};
use veinway_entities::{asset, asset_mask, edge, schema_version, script, tag_flow, value_source};
use veinway_model::{AssetId, AssetKind, ColumnUse, Origin, SourceId, TableType, TagId};

use super::{AssetMask, in_sources, key};
use crate::{
    Asset, Result, SchemaVersion, Script, StoredEdge, Tag,
    assets::logged_as,
    labels::given,
    store::{Scope, grouped, keyed},
};

/// The datasets to look at.
#[derive(Default)]
pub(super) struct Frontier {
    pub datasets: FxHashSet<AssetId>,
    /// Those for which every edge that ever led to them counts, and not only the open ones.
    pub with_history: FxHashSet<AssetId>,
    /// Closed edges that count too, as their start has gained a mask.
    pub past_edges: Vec<StoredEdge>,
}

pub(super) struct Inputs {
    pub datasets: Vec<AssetId>,
    /// The datasets, what feeds them, and the columns of all whose columns matter.
    pub assets: FxHashMap<AssetId, Asset>,
    /// Dropped ones too.
    columns: FxHashMap<AssetId, Vec<AssetId>>,
    /// By the dataset that they lead to.
    edges: FxHashMap<AssetId, Vec<StoredEdge>>,
    pub value_sources: Vec<value_source::Model>,
    pub scripts: FxHashMap<AssetId, Script>,
    /// Oldest first, of the datasets that have masks.
    pub versions: FxHashMap<AssetId, Vec<SchemaVersion>>,
    /// The masking tags that each asset was given.
    pub tags: FxHashMap<AssetId, Vec<TagId>>,
    pub stops: FxHashSet<(AssetId, TagId)>,
    /// Lifted ones too.
    masks: FxHashMap<AssetId, Vec<AssetMask>>,
    /// One of each tag, for each dataset.
    dataset_masks: FxHashMap<AssetId, Vec<AssetMask>>,
    pub source_masks: FxHashMap<SourceId, AssetMask>,
}

/// The edges that values can take: those between datasets, and the DIRECT ones between columns.
pub(super) fn carrying() -> Select<edge::Entity> {
    let usage = edge::Column::ColumnUse;
    edge::Entity::find()
        .filter(Condition::any().add(usage.is_null()).add(usage.eq(ColumnUse::Direct)))
}

/// Whether its definition, as the source gave it, is all that fills it.
pub(super) fn is_crawled_view(asset: &Asset) -> bool {
    asset.origin == Origin::Crawl
        && matches!(asset.table_type, Some(TableType::View | TableType::MaterializedView))
}

async fn all_columns(scope: Scope<'_>, datasets: Vec<AssetId>) -> Result<Vec<Asset>> {
    let mut columns = scope.by(asset::Entity::find(), asset::Column::ParentId, datasets).await?;
    columns.retain(|column| column.kind == AssetKind::Column);
    Ok(columns)
}

impl Frontier {
    async fn edges_into(&self, scope: Scope<'_>, assets: &[Asset]) -> Result<Vec<StoredEdge>> {
        let (all_time, open): (Vec<_>, Vec<_>) =
            assets.iter().partition(|asset| self.with_history.contains(&logged_as(asset)));
        let ids = |assets: Vec<&Asset>| assets.iter().map(|asset| asset.id).collect_vec();
        let (all_time, open) = (ids(all_time), ids(open));
        let current = carrying().filter(edge::Column::ClosedRevision.is_null());
        let mut edges = scope.by(current, edge::Column::ToId, open).await?;
        edges.extend(scope.by(carrying(), edge::Column::ToId, all_time).await?);
        edges.extend(self.past_edges.iter().cloned());
        // An open edge is the better one to name as a mask's way.
        edges.sort_by_key(|edge| (edge.closed_at.is_some(), edge.id));
        edges.dedup_by_key(|edge| edge.id);
        Ok(edges)
    }
}

impl Inputs {
    pub async fn read(scope: Scope<'_>, frontier: &Frontier) -> Result<Self> {
        let mut own = scope.get_many::<asset::Entity>(frontier.datasets.clone()).await?;
        own.retain(|asset| !matches!(asset.kind, AssetKind::Database | AssetKind::Job));
        let datasets = own.iter().map(|asset| asset.id).sorted().collect_vec();
        let views: FxHashSet<_> =
            own.iter().filter(|it| is_crawled_view(it)).map(|it| it.id).collect();
        own.extend(all_columns(scope, datasets.clone()).await?);
        let ids = own.iter().map(|asset| asset.id).collect_vec();

        let edges = frontier.edges_into(scope, &own).await?;
        let value_sources = scope.get_many::<value_source::Entity>(ids.clone()).await?;
        let linked = value_sources.iter().map(|link| link.from_id).collect_vec();
        let feeding = edges.iter().map(|edge| edge.from_id).chain(linked.clone()).collect_vec();
        let mut others = scope.get_many::<asset::Entity>(feeding.clone()).await?;
        others.extend(all_columns(scope, linked).await?);

        let holders = chain!(&datasets, &feeding).copied().collect_vec();
        let all_masks = asset_mask::Entity::find;
        let mut masks = scope.by(all_masks(), asset_mask::Column::DatasetId, holders).await?;
        masks.extend(scope.by(all_masks(), asset_mask::Column::AssetId, feeding).await?);
        masks.sort_by_key(key);
        masks.dedup();
        let active = masks.iter().filter(|mask| mask.lifted_at.is_none());
        // The latest of each tag, as that is the one that could bring back a lifted mask.
        let latest = active.sorted_by_key(|mask| std::cmp::Reverse(mask.since));
        let latest = latest.unique_by(|mask| (mask.dataset_id, mask.tag_id));
        let dataset_masks = grouped(latest.map(|mask| (mask.dataset_id, mask.clone())));

        let renamable = |id: &&AssetId| dataset_masks.contains_key(id) && !views.contains(id);
        let versioned = datasets.iter().filter(renamable).copied().collect_vec();
        let oldest_first =
            schema_version::Entity::find().order_by_asc(schema_version::Column::Version);
        let versions = scope.by(oldest_first, schema_version::Column::AssetId, versioned).await?;

        let analysed = edges.iter().filter(|edge| edge.origin == Origin::Sql);
        let jobs = analysed.filter_map(|edge| edge.job_id).chain(views).collect_vec();
        let scripts = scope.get_many::<script::Entity>(jobs).await?;
        let sources = chain!(
            scripts.iter().map(|script| script.source_id),
            own.iter().map(|asset| asset.source_id)
        );
        let sources = sources.flatten().collect_vec();
        let source_masks = in_sources(scope, sources).await?;

        let masking = |(asset, tags): (AssetId, Vec<Tag>)| {
            (asset, tags.iter().filter(|tag| tag.mask.is_some()).map(|tag| tag.id).collect())
        };
        let tags = given::<Tag>(scope, &ids).await?.into_iter().map(masking).collect();
        let stops = tag_flow::Entity::find().filter(tag_flow::Column::SourceId.is_null());
        let stops = scope.by(stops, tag_flow::Column::AssetId, ids).await?;

        own.extend(others);
        let assets = keyed(own, |asset| asset.id);
        let columns = assets.values().filter(|asset| asset.kind == AssetKind::Column);
        let columns = columns.filter_map(|column| Some((column.parent_id?, column.id))).sorted();
        Ok(Self {
            datasets,
            columns: grouped(columns),
            assets,
            edges: grouped(edges.into_iter().map(|edge| (edge.to_dataset_id, edge))),
            value_sources,
            scripts: keyed(scripts, |script| script.asset_id),
            versions: grouped(versions.into_iter().map(|version| (version.asset_id, version))),
            tags,
            stops: stops.iter().map(|stop| (stop.asset_id, stop.tag_id)).collect(),
            masks: grouped(masks.into_iter().map(|mask| (mask.asset_id, mask))),
            dataset_masks,
            source_masks,
        })
    }

    pub fn columns(&self, dataset: AssetId) -> impl Iterator<Item = &Asset> + Clone {
        self.columns.get(&dataset).into_iter().flatten().map(|id| &self.assets[id])
    }

    /// A dataset, and then its columns.
    pub fn parts(&self, dataset: AssetId) -> impl Iterator<Item = AssetId> {
        chain!([dataset], self.columns(dataset).map(|column| column.id))
    }

    pub fn edges_into(&self, dataset: AssetId) -> &[StoredEdge] {
        self.edges.get(&dataset).map_or(&[], Vec::as_slice)
    }

    /// Lifted ones too.
    pub fn stored_masks(&self, asset: AssetId) -> &[AssetMask] {
        self.masks.get(&asset).map_or(&[], Vec::as_slice)
    }

    pub fn masks_on(&self, asset: AssetId) -> impl Iterator<Item = &AssetMask> {
        self.stored_masks(asset).iter().filter(|mask| mask.lifted_at.is_none())
    }

    /// One for each tag that masks anything in a dataset.
    pub fn masks_in(&self, dataset: AssetId) -> &[AssetMask] {
        self.dataset_masks.get(&dataset).map_or(&[], Vec::as_slice)
    }
}
