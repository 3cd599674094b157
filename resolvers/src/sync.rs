//! The state of the search index and the lineage graph, and syncing them.

use async_graphql::{Context, Object};
use veinway_catalog::{ProjectionStatus, Result};
use veinway_model::{
    ProjectionKind, Timestamp,
    search::{SearchKind, SyncMode},
};

use crate::{
    session::{HasSession, services},
    tasks::Task,
};

pub(crate) struct Projection(pub ProjectionStatus);

/// A disposable copy of part of the record, and how it is doing.
#[Object]
impl Projection {
    /// What it holds.
    async fn kind(&self) -> ProjectionKind {
        self.0.kind
    }

    /// Where: EMBEDDED, ELASTICSEARCH, MEMORY or NEO4J.
    async fn backend(&self) -> &str {
        self.0.backend
    }

    /// False while it is down or being built for the first time; the record answers then.
    async fn is_serving(&self) -> bool {
        self.0.is_serving
    }

    /// How many commits it lacks. Null if there is no sound copy.
    async fn commits_behind(&self) -> Option<i64> {
        self.0.commits_behind
    }

    /// When the oldest commit that it lacks was made.
    async fn behind_since(&self) -> Option<Timestamp> {
        self.0.behind_since
    }

    /// When it was last built anew.
    async fn full_sync_at(&self) -> Option<Timestamp> {
        self.0.full_sync_at
    }

    /// When it last took changes.
    async fn incremental_sync_at(&self) -> Option<Timestamp> {
        self.0.incremental_sync_at
    }

    /// The replica that is working on it.
    async fn lease_holder(&self) -> Option<&str> {
        self.0.lease_holder.as_deref()
    }

    /// Why its last sync failed; null once one succeeds.
    async fn last_error(&self) -> Option<&str> {
        self.0.last_error.as_deref()
    }
}

#[derive(Default)]
pub struct SyncQuery;

#[Object]
impl SyncQuery {
    /// The search index, unless it is switched off, and the lineage graph.
    async fn projections(&self, ctx: &Context<'_>) -> Result<Vec<Projection>> {
        let (catalog, caller) = services(ctx);
        Ok(catalog.projection_statuses(caller).await?.into_iter().map(Projection).collect())
    }
}

#[derive(Default)]
pub struct SyncMutation;

#[Object]
impl SyncMutation {
    /// Brings the search index up to date. Search keeps answering meanwhile.
    async fn sync_search(
        &self,
        ctx: &Context<'_>,
        mode: SyncMode,
        #[graphql(default)] wait: bool,
        #[graphql(
            desc = "With FULL: indexes only this kind again, in place. INCREMENTAL covers every kind."
        )]
        kind: Option<SearchKind>,
    ) -> Result<Task> {
        let (catalog, caller) = services(ctx);
        ctx.session()
            .started(catalog.request_sync(caller, ProjectionKind::Search, mode, kind).await?, wait)
            .await
    }

    /// Brings the lineage graph up to date. Lineage keeps answering meanwhile.
    async fn sync_graph(
        &self,
        ctx: &Context<'_>,
        mode: SyncMode,
        #[graphql(default)] wait: bool,
    ) -> Result<Task> {
        let (catalog, caller) = services(ctx);
        ctx.session()
            .started(catalog.request_sync(caller, ProjectionKind::Graph, mode, None).await?, wait)
            .await
    }

    /// Compares each projection with the record. The task fails if they differ.
    async fn verify_projections(
        &self,
        ctx: &Context<'_>,
        #[graphql(default)] wait: bool,
    ) -> Result<Task> {
        let (catalog, caller) = services(ctx);
        ctx.session().started(catalog.request_verify(caller).await?, wait).await
    }
}
