//! The lineage graph inside this process.

use std::sync::Arc;

use async_trait::async_trait;
use futures::TryStreamExt;
use itertools::Itertools;
use parking_lot::RwLock;
use rustc_hash::FxHashMap;
use veinway_graph::{Frontier, MemoryGraph, MemoryLoader};
use veinway_model::{Changes, GraphBackend, TenantId};

use super::{Backend, Target, edges};
use crate::{Position, Progress, Result, lineage::edges::walked};

type Built = (Arc<MemoryGraph>, Position);

#[derive(Default)]
pub(super) struct MemoryCopy(RwLock<FxHashMap<(TenantId, i64), Built>>);

fn key(target: Target<'_>) -> (TenantId, i64) {
    (target.record.tenant, target.generation)
}

impl MemoryCopy {
    fn built(&self, target: Target<'_>) -> Result<Arc<MemoryGraph>> {
        Ok(self.0.read().get(&key(target)).ok_or(veinway_graph::Error::Missing)?.0.clone())
    }
}

#[async_trait]
impl Backend for MemoryCopy {
    fn name(&self) -> &'static str {
        GraphBackend::Memory.into()
    }

    fn graph(&self, target: Target<'_>) -> Option<(Arc<dyn Frontier>, GraphBackend)> {
        Some((self.built(target).ok()?, GraphBackend::Memory))
    }

    fn is_shared(&self) -> bool {
        false
    }

    async fn generations(&self, tenant: TenantId) -> Result<Vec<i64>> {
        Ok(self.0.read().keys().filter(|key| key.0 == tenant).map(|key| key.1).sorted().collect())
    }

    async fn remove(&self, target: Target<'_>) -> Result<()> {
        self.0.write().remove(&key(target));
        Ok(())
    }

    async fn position(&self, target: Target<'_>) -> Result<Option<Position>> {
        Ok(self.0.read().get(&key(target)).map(|(_, position)| *position))
    }

    async fn build(&self, target: Target<'_>, at: Position, progress: &Progress) -> Result<()> {
        let mut loader = MemoryLoader::default();
        let mut batches = std::pin::pin!(edges::all(target.record, progress).await?);
        while let Some(edges) = batches.try_next().await? {
            loader.extend(edges.iter().map(walked));
        }
        let graph = tokio::task::spawn_blocking(move || loader.finish(at.revision)).await?;
        self.0.write().insert(key(target), (Arc::new(graph), at));
        Ok(())
    }

    async fn apply(
        &self,
        target: Target<'_>,
        _: Position,
        to: Position,
        changes: &Changes,
    ) -> Result<()> {
        let (open, closed) = edges::changed(target.record, changes).await?;
        let graph = self.built(target)?;
        graph.apply(&open.iter().map(walked).collect_vec(), &closed, to.revision);
        self.0.write().insert(key(target), (graph, to));
        Ok(())
    }

    async fn differences(&self, target: Target<'_>, progress: &Progress) -> Result<Vec<i64>> {
        let copied = self.built(target)?.edges().collect();
        edges::differences(target.record, copied, progress).await
    }
}
