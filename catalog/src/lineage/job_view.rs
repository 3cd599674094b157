//! Lets a walk start at a job.
//!
//! A job labels edges and is no node of the graph: as one, it would invent `a → d` from
//! `a → b; c → d`. Only a walk that starts at it sees it between all that it reads and writes.

use std::sync::Arc;

use async_trait::async_trait;
use itertools::Itertools;
use veinway_entities::edge::Column;
use veinway_graph::{Direction, Frontier, Layer};
use veinway_model::{AssetId, AssetKind, Edge, Timestamp};

use super::{edges, sql_graph::held};
use crate::{Result, store::Scope};

/// A job, and edges into and out of it. The default has none, and changes nothing.
#[derive(Clone, Default)]
pub(super) struct JobView(Option<(AssetId, Vec<Edge>)>);

impl JobView {
    pub async fn of(scope: Scope<'_>, job: AssetId, as_of: Option<Timestamp>) -> Result<Self> {
        let work = scope.by(held(as_of), Column::JobId, [job]).await?;
        let work = work
            .iter()
            .map(edges::walked)
            .filter(|edge| edge.usage.is_none())
            .sorted_by_key(|edge| edge.id);
        let halves = work.flat_map(|edge| {
            [
                Edge { to: job, to_dataset: job, to_kind: AssetKind::Job, ..edge },
                Edge { from: job, ..edge },
            ]
        });
        let halves =
            halves.filter(|edge| edge.from != edge.to).unique_by(|edge| (edge.from, edge.to));
        Ok(Self(Some((job, halves.collect()))))
    }

    pub fn over(&self, graph: Arc<dyn Frontier>) -> Arc<dyn Frontier> {
        match self.0.clone() {
            Some((job, halves)) => Arc::new(Overlay { graph, job, halves }),
            None => graph,
        }
    }
}

struct Overlay {
    graph: Arc<dyn Frontier>,
    job: AssetId,
    halves: Vec<Edge>,
}

#[async_trait]
impl Frontier for Overlay {
    async fn expand(
        &self,
        nodes: &[AssetId],
        direction: Direction,
        layer: Layer,
    ) -> veinway_graph::Result<Vec<Edge>> {
        let mut edges = self.graph.expand(nodes, direction, layer).await?;
        edges.retain(|edge| direction.near(edge) != self.job);
        if nodes.contains(&self.job) {
            edges.extend(self.halves.iter().filter(|edge| direction.near(edge) == self.job));
        }
        Ok(edges)
    }
}
