//! Walks for many assets share one look at whether the graph is up to date. Each has an outcome of
//! its own.

use futures::future::join_all;
use veinway_catalog::{Asset, ImpactPage, ImpactRequest, LineageRequest, Result, StoredEdge};
use veinway_model::EdgeId;

use super::{Lineage, OriginalSource};
use crate::{connection::Connection, session::Session};

impl Session {
    pub(crate) async fn lineage(&self, start: &Asset, request: LineageRequest) -> Result<Lineage> {
        let lineage =
            self.load_with((start.id, start.kind), request, |catalog, caller, starts, request| {
                Box::pin(async move {
                    let graph = catalog.graph(caller).await?;
                    Ok(join_all(starts.iter().map(|&(id, kind)| graph.lineage(id, kind, request)))
                        .await)
                })
            });
        lineage.await?.map(Lineage)
    }

    pub(crate) async fn impact(&self, start: &Asset, request: ImpactRequest) -> Result<ImpactPage> {
        let impact =
            self.load_with((start.id, start.kind), request, |catalog, caller, starts, request| {
                Box::pin(async move {
                    let (graph, mut impacts) = (catalog.graph(caller).await?, Vec::new());
                    // One at a time, as each may visit the whole graph.
                    for &(id, kind) in starts {
                        impacts.push(graph.impact(id, kind, request).await);
                    }
                    Ok(impacts)
                })
            });
        impact.await?
    }

    pub(crate) async fn origins(
        &self,
        start: &Asset,
        request: ImpactRequest,
    ) -> Result<Connection<OriginalSource>> {
        let origins =
            self.load_with((start.id, start.kind), request, |catalog, caller, starts, request| {
                Box::pin(async move {
                    let (graph, mut origins) = (catalog.graph(caller).await?, Vec::new());
                    for &(id, kind) in starts {
                        origins.push(graph.origins(id, kind, request).await);
                    }
                    Ok(origins)
                })
            });
        Ok(Connection(origins.await??.map(OriginalSource)))
    }

    pub(super) async fn edge(&self, id: EdgeId) -> Result<Option<StoredEdge>> {
        self.load(id, |catalog, caller, ids| Box::pin(catalog.edges(caller, ids))).await
    }
}
