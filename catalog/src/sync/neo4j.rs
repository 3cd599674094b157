//! The lineage graph in Neo4j.

use std::sync::Arc;

use async_trait::async_trait;
use futures::TryStreamExt;
use itertools::Itertools;
use rustc_hash::FxHashSet;
use sea_orm::EntityTrait;
use veinway_entities::{asset, edge};
use veinway_graph::{Batch, DescribedEdge, Frontier, Generation, Neo4j, Node};
use veinway_model::{AssetKind, Changes, GraphBackend, TenantId};

use super::{
    Backend, Target,
    edges::{self, EDGES_AT_ONCE},
};
use crate::{
    Asset, Error, Position, Progress, Result, StoredEdge,
    lineage::edges::{current, walked},
    store::{Scope, keyed},
};

/// About 5,000 nodes, with their columns.
const DATASETS_AT_ONCE: usize = 250;

pub(super) struct Neo4jCopy(Neo4j);

fn scope(target: Target<'_>) -> veinway_graph::Scope {
    veinway_graph::Scope { tenant: target.record.tenant, generation: Generation(target.generation) }
}

/// A checkpoint is a position and, between the batches of one step, a mark that only its writer
/// knows. So of two replicas that start the same step, one is refused at its next batch.
fn position_in(checkpoint: &str) -> Option<Position> {
    checkpoint.split('#').next()?.parse().ok()
}

/// Gathers one step's writes, so that a small step is one transaction and no walk sees half of it.
struct Writer<'a> {
    neo4j: &'a Neo4j,
    target: Target<'a>,
    checkpoint: Option<String>,
    pending: Batch,
}

impl<'a> Writer<'a> {
    fn new(neo4j: &'a Neo4j, target: Target<'a>, checkpoint: Option<String>) -> Self {
        Self { neo4j, target, checkpoint, pending: Batch::default() }
    }

    async fn add(&mut self, more: Batch) -> Result<()> {
        let Batch { nodes, renamed, opened, closed } = &mut self.pending;
        nodes.extend(more.nodes);
        renamed.extend(more.renamed);
        opened.extend(more.opened);
        closed.extend(more.closed);
        if renamed.len() + opened.len() + closed.len() < EDGES_AT_ONCE {
            return Ok(());
        }
        let from = self.checkpoint.as_deref().and_then(position_in);
        let from = from.map(|from| from.to_string()).unwrap_or_default();
        self.flush(format!("{from}#{:x}", rand::random::<u64>())).await
    }

    async fn flush(&mut self, checkpoint: String) -> Result<()> {
        let (expected, batch) = (self.checkpoint.take(), std::mem::take(&mut self.pending));
        self.neo4j.apply(scope(self.target), expected.as_deref(), &checkpoint, &batch).await?;
        self.checkpoint = Some(checkpoint);
        Ok(())
    }
}

fn node(asset: &Asset) -> Node {
    Node {
        id: asset.id,
        kind: asset.kind,
        name: asset.name.clone(),
        qualified_name: asset.qualified_name.clone(),
    }
}

/// A batch that opens these edges, with their ends.
async fn opening(record: Scope<'_>, edges: &[StoredEdge]) -> Result<Batch> {
    let ends = edges.iter().flat_map(|edge| [edge.from_id, edge.to_id]).unique().collect_vec();
    let named =
        ends.iter().copied().chain(edges.iter().filter_map(|edge| edge.job_id)).collect_vec();
    let assets = keyed(record.get_many::<asset::Entity>(named).await?, |asset| asset.id);
    let described = |edge: &StoredEdge| DescribedEdge {
        edge: walked(edge),
        job_name: edge.job_id.and_then(|job| Some(assets.get(&job)?.qualified_name.clone())),
        expression: edge.expression.clone(),
    };
    let nodes = ends.iter().filter_map(|id| assets.get(id)).map(node).collect();
    Ok(Batch { nodes, opened: edges.iter().map(described).collect(), ..Batch::default() })
}

impl Neo4jCopy {
    pub async fn connect(url: &str, prefix: &str) -> Result<Self> {
        let named = |cause| Error::bad_input("--neo4j", cause);
        let neo4j = Neo4j::new(url, prefix).map_err(named)?;
        match neo4j.prepare().await {
            Err(veinway_graph::Error::Unavailable(cause)) => tracing::warn!("--neo4j: {cause}"),
            checked => checked.map_err(named)?,
        }
        Ok(Self(neo4j))
    }
}

#[async_trait]
impl Backend for Neo4jCopy {
    fn name(&self) -> &'static str {
        GraphBackend::Neo4j.into()
    }

    fn graph(&self, target: Target<'_>) -> Option<(Arc<dyn Frontier>, GraphBackend)> {
        Some((Arc::new(self.0.graph(scope(target))), GraphBackend::Neo4j))
    }

    fn is_shared(&self) -> bool {
        true
    }

    async fn generations(&self, tenant: TenantId) -> Result<Vec<i64>> {
        Ok(self.0.generations(tenant).await?.into_iter().map(|generation| generation.0).collect())
    }

    async fn remove(&self, target: Target<'_>) -> Result<()> {
        Ok(self.0.drop_generation(scope(target)).await?)
    }

    async fn position(&self, target: Target<'_>) -> Result<Option<Position>> {
        Ok(self.0.checkpoint(scope(target)).await?.as_deref().and_then(position_in))
    }

    async fn build(&self, target: Target<'_>, at: Position, progress: &Progress) -> Result<()> {
        let mut writer = Writer::new(&self.0, target, None);
        let mut batches = std::pin::pin!(edges::all(target.record, progress).await?);
        while let Some(edges) = batches.try_next().await? {
            writer.add(opening(target.record, &edges).await?).await?;
        }
        writer.flush(at.to_string()).await
    }

    async fn apply(
        &self,
        target: Target<'_>,
        from: Position,
        to: Position,
        changes: &Changes,
    ) -> Result<()> {
        let checkpoint = self.0.checkpoint(scope(target)).await?;
        if checkpoint.as_deref().and_then(position_in) != Some(from) {
            return Err(veinway_graph::Error::Stale { found: checkpoint }.into());
        }
        let (record, mut writer) = (target.record, Writer::new(&self.0, target, checkpoint));
        for ids in changes.assets.iter().copied().collect_vec().chunks(DATASETS_AT_ONCE) {
            let mut assets = record.get_many::<asset::Entity>(ids.to_vec()).await?;
            assets.retain(|asset| asset.kind != AssetKind::Database);
            let ids = assets.iter().map(|asset| asset.id).collect_vec();
            // A view is the job of the edges into it, which carry its name.
            let views = assets.iter().filter(|asset| asset.table_type.is_some());
            let views = views.map(|view| view.id).collect_vec();
            let labelled = record.by(current(), edge::Column::JobId, views).await?;
            assets.extend(record.by(asset::Entity::find(), asset::Column::ParentId, ids).await?);
            let renamed = assets.iter().map(node).collect();
            writer.add(Batch { renamed, ..Batch::default() }).await?;
            for edges in labelled.chunks(EDGES_AT_ONCE) {
                writer.add(opening(record, edges).await?).await?;
            }
        }
        let (open, closed) = edges::changed(record, changes).await?;
        for edges in open.chunks(EDGES_AT_ONCE) {
            writer.add(opening(record, edges).await?).await?;
        }
        for edges in closed.chunks(EDGES_AT_ONCE) {
            writer.add(Batch { closed: edges.to_vec(), ..Batch::default() }).await?;
        }
        writer.flush(to.to_string()).await
    }

    async fn differences(&self, target: Target<'_>, progress: &Progress) -> Result<Vec<i64>> {
        let graph = self.0.graph(scope(target));
        let (mut copied, mut after) = (FxHashSet::default(), None);
        loop {
            let page = graph.scan(after, EDGES_AT_ONCE as u32).await?;
            copied.extend(page.edges);
            after = page.next;
            if after.is_none() {
                return edges::differences(target.record, copied, progress).await;
            }
        }
    }
}
