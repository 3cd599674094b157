//! Brings masks in line with a write, within that write.
//!
//! Each round gives some datasets the masks that are one step away. What gained any is looked at
//! again in the next round, with all that it feeds or once fed.

use itertools::{Itertools, chain};
use rustc_hash::{FxHashMap, FxHashSet};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter};
use veinway_entities::{asset, asset_mask, asset_tag, edge, script, value_source};
use veinway_model::{AssetId, SourceId, TableType, Timestamp};

use super::{
    AssetMask, Key,
    inputs::{Frontier, Inputs, carrying},
    key, masking_tags,
    offers::{self, Offer},
    untraced,
    value_sources::link_replacements,
    withdraw,
};
use crate::{
    Result, Tag,
    assets::logged_as,
    lineage::edges,
    notify, quality,
    store::{Scope, WriteTx},
};

/// For a tag that has gained or lost its mask.
pub(crate) async fn restart(tx: &mut WriteTx<'_>, tag: &Tag) -> Result<()> {
    if tag.mask.is_none() {
        return tx.delete_by::<asset_mask::Entity>(asset_mask::Column::TagId, [tag.id], None).await;
    }
    let links =
        tx.read().by(asset_tag::Entity::find(), asset_tag::Column::LabelId, [tag.id]).await?;
    tx.relabelled.extend(links.iter().map(|link| link.asset_id));
    Ok(())
}

pub(crate) async fn settle(tx: &mut WriteTx<'_>) -> Result<()> {
    let changes = &tx.changes;
    let is_idle = tx.relabelled.is_empty()
        && changes.edges.is_empty()
        && changes.assets.is_empty()
        && changes.details.is_empty();
    if is_idle || masking_tags(tx.read()).await?.is_empty() {
        return Ok(());
    }
    let mut frontier = changed(tx).await?;
    let mut spread = Spread::default();
    while !frontier.datasets.is_empty() {
        frontier = Box::pin(spread.round(tx, frontier)).await?;
    }
    if !spread.gained.is_empty() {
        quality::hide_quotes(tx, spread.gained.into_iter().collect()).await?;
        notify::hide_pending_causes(tx).await?;
    }
    Ok(())
}

/// The datasets whose tags, columns, SQL or incoming edges the write has changed.
async fn changed(tx: &mut WriteTx<'_>) -> Result<Frontier> {
    let edges = tx.read().get_many::<edge::Entity>(tx.changes.edges.clone()).await?;
    link_replacements(tx, &edges).await?;
    let scope = tx.read();
    let relabelled = scope.get_many::<asset::Entity>(tx.relabelled.clone()).await?;
    let relabelled = relabelled.iter().map(logged_as).collect_vec();
    let scripts = scope.get_many::<script::Entity>(tx.changes.details.clone()).await?;
    let written = written_by(scope, scripts.iter().map(|it| it.asset_id).collect()).await?;
    let fed = edges.iter().map(|edge| edge.to_dataset_id);
    Ok(Frontier {
        datasets: chain!(relabelled.clone(), tx.changes.assets.clone(), written, fed).collect(),
        // A tag that is no longer stopped may have come by an edge that has closed.
        with_history: relabelled.into_iter().collect(),
        past_edges: Vec::new(),
    })
}

/// These views, and the datasets that these jobs write.
async fn written_by(scope: Scope<'_>, jobs: Vec<AssetId>) -> Result<Vec<AssetId>> {
    let between_datasets = edges::current().filter(edge::Column::ColumnUse.is_null());
    let edges = scope.by(between_datasets, edge::Column::JobId, jobs.clone()).await?;
    Ok(edges.iter().map(|edge| edge.to_dataset_id).chain(jobs).collect())
}

#[derive(Default)]
struct Spread {
    /// The columns, datasets and sources that have gained a mask.
    gained: FxHashSet<i64>,
    /// Since when each mask that this write withdrew had been there, in case it comes back.
    withdrawn: FxHashMap<Key, Timestamp>,
}

impl Spread {
    async fn round(&mut self, tx: &mut WriteTx<'_>, mut frontier: Frontier) -> Result<Frontier> {
        let inputs = Inputs::read(tx.read(), &frontier).await?;
        let gaps = untraced::gaps(&inputs);

        let mut needless = withdraw::needless(&inputs, &gaps);
        needless.retain(|mask| !self.withdrawn.contains_key(&key(mask)));
        if !needless.is_empty() {
            // Some of these may have another cause, which the next round finds.
            for mask in withdraw::with_descendants(tx, needless).await? {
                self.withdrawn.insert(key(&mask), mask.since);
                frontier.datasets.insert(mask.dataset_id);
                frontier.with_history.insert(mask.dataset_id);
            }
            return Ok(frontier);
        }

        let (rows, gains) = self.accept(&inputs, offers::of(&inputs, &gaps), tx.now());
        tx.put::<asset_mask::Entity>(rows).await?;
        let sources = gains.iter().filter_map(|mask| inputs.assets[&mask.dataset_id].source_id);
        let sources = sources.unique().collect_vec();
        self.gained.extend(gains.iter().flat_map(|mask| [mask.asset_id.0, mask.dataset_id.0]));
        self.gained.extend(sources.iter().map(|source| source.0));

        let mut next = fed_by(tx.read(), &gains).await?;
        for source in sources.into_iter().filter(|it| !inputs.source_masks.contains_key(it)) {
            next.datasets.extend(filled_by_sql(tx.read(), source).await?);
        }
        Ok(next)
    }

    /// The rows to write, and those of them that hide what was not hidden.
    fn accept(
        &self,
        inputs: &Inputs,
        offers: Vec<Offer>,
        now: Timestamp,
    ) -> (Vec<AssetMask>, Vec<AssetMask>) {
        let (mut rows, mut gains, mut taken) = (Vec::new(), Vec::new(), FxHashSet::default());
        for offer in offers {
            let own = key(&offer.mask);
            let held = inputs.stored_masks(offer.mask.asset_id).iter().find(|it| key(it) == own);
            if held.is_some_and(|held| !offer.replaces(held)) || !taken.insert(own) {
                continue;
            }
            let active = held.filter(|held| held.lifted_at.is_none()).map(|held| held.since);
            let since = active.or(self.withdrawn.get(&own).copied()).unwrap_or(now);
            let mask = AssetMask { since, ..offer.mask };
            gains.extend(active.is_none().then(|| mask.clone()));
            rows.push(mask);
        }
        (rows, gains)
    }
}

/// The datasets that hold these masks, and those that get or once got values from them.
async fn fed_by(scope: Scope<'_>, masks: &[AssetMask]) -> Result<Frontier> {
    let holders = masks.iter().flat_map(|mask| [mask.asset_id, mask.dataset_id]).collect_vec();
    let mut edges = scope.by(carrying(), edge::Column::FromId, holders.clone()).await?;
    let links = value_source::Entity::find();
    let links = scope.by(links, value_source::Column::FromId, holders).await?;
    let linked = links.iter().map(|link| link.asset_id).collect_vec();
    let linked = scope.get_many::<asset::Entity>(linked).await?;
    let datasets = chain!(
        masks.iter().map(|mask| mask.dataset_id),
        edges.iter().map(|edge| edge.to_dataset_id),
        linked.iter().map(logged_as),
    );
    let datasets = datasets.collect();
    edges.retain(|edge| edge.closed_at.is_some());
    // Whether a closed edge between datasets was traced depends on the column edges of its time.
    let whole = edges.iter().filter(|edge| edge.column_use.is_none());
    let with_history = whole.map(|edge| edge.to_dataset_id).collect();
    Ok(Frontier { datasets, with_history, past_edges: edges })
}

/// A source's views, and the datasets that its jobs write. With the source's first mask, those that
/// could read any of its tables have something to hide.
async fn filled_by_sql(scope: Scope<'_>, source: SourceId) -> Result<Vec<AssetId>> {
    let views = (scope.find::<asset::Entity>())
        .filter(asset::Column::SourceId.eq(source))
        .filter(asset::Column::TableType.is_in([TableType::View, TableType::MaterializedView]));
    let scripts = scope.find::<script::Entity>().filter(script::Column::SourceId.eq(source));
    let (views, scripts) = (scope.all(views).await?, scope.all(scripts).await?);
    let jobs = chain!(views.iter().map(|it| it.id), scripts.iter().map(|it| it.asset_id)).collect();
    written_by(scope, jobs).await
}
