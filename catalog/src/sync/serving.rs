//! Whether a projection may answer a read.

use std::{
    sync::{Arc, atomic::Ordering::Relaxed},
    time::Duration,
};

use tokio::time::Instant;
use veinway_graph::Frontier;
use veinway_model::{GraphBackend, ProjectionKind, Revision, TenantId};
use veinway_search::Generation;

use super::Handle;
use crate::{Catalog, Result};

/// The graph in memory catches up faster than the record could walk, so a read waits this long.
const GRAPH_PATIENCE: Duration = Duration::from_millis(250);
/// How long a search that must be fresh waits, before the record answers it.
pub(super) const SEARCH_PATIENCE: Duration = Duration::from_secs(10);

impl Catalog {
    /// The serving generation, once it holds `revision`.
    pub(super) async fn generation_at(
        &self,
        copy: Handle<'_>,
        tenant: TenantId,
        revision: Revision,
        patience: Duration,
    ) -> Result<Option<i64>> {
        let (start, mut pause) = (Instant::now(), Duration::from_millis(1));
        while !copy.is_down.load(Relaxed) {
            let state = self.state(copy, tenant).await?;
            if state.generation.is_some() && state.revision >= revision {
                return Ok(state.generation);
            }
            let is_hopeless = state.last_error.is_some()
                || (state.generation.is_none() && patience < SEARCH_PATIENCE);
            if is_hopeless || start.elapsed() >= patience {
                break;
            }
            // The write may be another replica's, of which this one's follower hasn't heard.
            self.ring_bell();
            tokio::time::sleep(pause).await;
            pause = (pause * 2).min(Duration::from_millis(20));
        }
        Ok(None)
    }

    /// The projected graph, if it holds the last change to lineage.
    pub(crate) async fn current_graph(
        &self,
        tenant: TenantId,
    ) -> Result<Option<(Arc<dyn Frontier>, GraphBackend)>> {
        let (copy, graph) =
            (self.projections.require(ProjectionKind::Graph)?, &self.projections.graph.backend);
        let needed = self.store.head(tenant).await?.lineage_revision;
        let patience = if graph.is_shared() { Duration::ZERO } else { GRAPH_PATIENCE };
        let generation = self.generation_at(copy, tenant, needed, patience).await?;
        Ok(generation
            .and_then(|generation| graph.frontier(tenant, generation))
            .zip(Some(graph.label())))
    }

    /// The index to search; if `fresh`, only once it holds every write so far.
    pub(crate) async fn current_index(
        &self,
        tenant: TenantId,
        fresh: bool,
    ) -> Result<Option<veinway_search::Scope>> {
        let Some(copy) = self.projections.get(ProjectionKind::Search) else { return Ok(None) };
        let (needed, patience) = match fresh {
            true => (self.store.head(tenant).await?.revision, SEARCH_PATIENCE),
            false => Default::default(),
        };
        let generation = self.generation_at(copy, tenant, needed, patience).await?;
        Ok(generation
            .map(|generation| veinway_search::Scope { tenant, generation: Generation(generation) }))
    }

    /// Lets reads try a backend again once it answers.
    pub async fn probe(&self, projection: ProjectionKind) {
        let Some(copy) = self.projections.get(projection) else { return };
        if copy.is_down.load(Relaxed) && copy.backend.generations(TenantId::DEFAULT).await.is_ok() {
            copy.is_down.store(false, Relaxed);
        }
    }
}
