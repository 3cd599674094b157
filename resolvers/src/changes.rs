//! The stream of changes to the catalog.

use async_graphql::{Context, ID, Object, Subscription};
use futures::{Stream, TryStreamExt};
use veinway_catalog::{self as catalog, MAX_PAGE, Result};
use veinway_model::{AssetId, Timestamp};

use crate::{
    assets::AnyAsset,
    lineage::LineageEdge,
    many::Many,
    session::{HasSession, services},
};

struct CatalogEvent(catalog::CatalogEvent);

impl CatalogEvent {
    fn changed_assets(&self) -> impl Iterator<Item = AssetId> {
        self.0.changes.all_assets().into_iter()
    }
}

/// One commit. It says what to look at again, and not what was done to it.
#[Object]
impl CatalogEvent {
    /// Pass it as `after` to resume with the next event, on any replica, for 7 days.
    async fn cursor(&self) -> &str {
        &self.0.cursor
    }

    /// When it was committed.
    async fn at(&self) -> Timestamp {
        self.0.at
    }

    /// Who made it; `veinway` for scheduled work.
    async fn actor(&self) -> &str {
        &self.0.actor
    }

    /// Every asset, tag, classification, term, owner and source that was created, changed or
    /// deleted. A change to a column is one to its dataset.
    async fn ids(&self) -> Many<ID> {
        let changes = &self.0.changes;
        let ids = itertools::chain!(
            self.changed_assets().map(ID::from),
            changes.tags.iter().map(ID::from),
            changes.classifications.iter().map(ID::from),
            changes.terms.iter().map(ID::from),
            changes.owners.iter().map(ID::from),
            changes.sources.iter().map(ID::from),
        );
        ids.collect()
    }

    /// The first 500 of the assets among `ids`, as they are now.
    async fn assets(&self, ctx: &Context<'_>) -> Result<Many<AnyAsset>> {
        ctx.session().assets(self.changed_assets().take(MAX_PAGE).collect::<Vec<_>>()).await
    }

    /// How many lineage edges began or ended.
    async fn edge_count(&self) -> usize {
        self.0.changes.edges.len()
    }

    /// The first 500 of those edges.
    async fn edges(&self, ctx: &Context<'_>) -> Result<Many<LineageEdge>> {
        let (catalog, caller) = services(ctx);
        let ids: Vec<_> = self.0.changes.edges.iter().copied().take(MAX_PAGE).collect();
        let edges = catalog.edges(caller, &ids).await?;
        Ok(ids.iter().filter_map(|id| edges.get(id)).map(|edge| LineageEdge(edge.into())).collect())
    }
}

#[derive(Default)]
pub struct ChangeSubscription;

#[Subscription]
impl ChangeSubscription {
    /// Each commit that changes assets, labels, sources or lineage, once and in order. Pass an
    /// event's cursor as `after` to resume with nothing missed.
    async fn catalog_changes(
        &self,
        ctx: &Context<'_>,
        after: Option<String>,
    ) -> Result<impl Stream<Item = Result<CatalogEvent>> + use<>> {
        let (catalog, caller) = services(ctx);
        Ok(catalog.catalog_events(caller, after.as_deref()).await?.map_ok(CatalogEvent))
    }
}
