//! The search index, on Tantivy or Elasticsearch.

use async_trait::async_trait;
use futures::TryStreamExt;
use itertools::Itertools;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use strum::VariantArray;
use veinway_model::{
    Changes, TenantId,
    search::{SearchBackend, SearchKind},
};
use veinway_search::{Elasticsearch, Generation, Index, MAPPING_VERSION, Tantivy};

use super::{Backend, Lease, SearchStore, Target};
use crate::{
    Error, Position, Progress, Result,
    search::batches::{self, Batches, Writes},
};

pub(super) struct SearchCopy {
    index: Box<dyn Index>,
    /// Publishing is costly on Tantivy, so commits that change no document are passed over: an
    /// index that says it is at the first position is as good as at the second.
    passed_over: Mutex<FxHashMap<veinway_search::Scope, (Position, Position)>>,
}

pub(super) fn scope(target: Target<'_>) -> veinway_search::Scope {
    veinway_search::Scope {
        tenant: target.record.tenant,
        generation: Generation(target.generation),
    }
}

/// Begins every checkpoint, so that an index with another mapping has no position and is rebuilt.
fn mapping() -> String {
    format!("v{MAPPING_VERSION}:")
}

impl SearchCopy {
    pub(super) async fn connect(store: SearchStore) -> Result<Option<Self>> {
        let index: Box<dyn Index> = match store {
            SearchStore::Off => return Ok(None),
            SearchStore::Folder(folder) => Box::new(Tantivy::new(folder)),
            SearchStore::Elasticsearch(options) => {
                let named = |cause| Error::bad_input("--elasticsearch", cause);
                let server = Elasticsearch::new(&options).map_err(named)?;
                match server.check().await {
                    Err(veinway_search::Error::Unavailable(cause)) => {
                        tracing::warn!("--elasticsearch: {cause}")
                    }
                    checked => checked.map_err(named)?,
                }
                Box::new(server)
            }
        };
        Ok(Some(Self { index, passed_over: Mutex::default() }))
    }

    /// Reads the next batch from the record while the index takes this one.
    async fn write_all(
        &self,
        target: Target<'_>,
        at: Position,
        batches: Batches<'_>,
    ) -> Result<()> {
        let write = |Writes { upserts, deletes }| async move {
            Ok::<_, Error>(self.index.write(scope(target), at.revision, upserts, deletes).await?)
        };
        batches.try_for_each_concurrent(2, write).await?;
        self.publish(target, at).await
    }

    async fn publish(&self, target: Target<'_>, at: Position) -> Result<()> {
        let checkpoint = format!("{}{at}", mapping());
        Ok(self.index.publish(scope(target), at.revision, &checkpoint).await?)
    }
}

#[async_trait]
impl Backend for SearchCopy {
    fn name(&self) -> &'static str {
        self.index.backend().into()
    }

    fn index(&self) -> Option<&dyn Index> {
        Some(&*self.index)
    }

    fn is_shared(&self) -> bool {
        self.index.backend() == SearchBackend::Elasticsearch
    }

    async fn generations(&self, tenant: TenantId) -> Result<Vec<i64>> {
        Ok(self
            .index
            .generations(tenant)
            .await?
            .into_iter()
            .map(|generation| generation.0)
            .collect())
    }

    async fn remove(&self, target: Target<'_>) -> Result<()> {
        self.passed_over.lock().remove(&scope(target));
        Ok(self.index.drop_index(scope(target)).await?)
    }

    async fn position(&self, target: Target<'_>) -> Result<Option<Position>> {
        let published = match self.index.checkpoint(scope(target)).await {
            Err(veinway_search::Error::Missing | veinway_search::Error::Corrupt(_)) => None,
            checkpoint => checkpoint?.and_then(|text| text.strip_prefix(&mapping())?.parse().ok()),
        };
        Ok(match self.passed_over.lock().get(&scope(target)) {
            Some(&(from, to)) if Some(from) == published => Some(to),
            _ => published,
        })
    }

    async fn build(&self, target: Target<'_>, at: Position, progress: &Progress) -> Result<()> {
        self.index.create(scope(target)).await?;
        let everything = batches::of_kinds(target.record, SearchKind::VARIANTS, progress).await?;
        let living = everything.map_ok(|writes| Writes { deletes: Vec::new(), ..writes });
        self.write_all(target, at, Box::pin(living)).await
    }

    async fn apply(
        &self,
        target: Target<'_>,
        from: Position,
        to: Position,
        changes: &Changes,
    ) -> Result<()> {
        if let Some(batches) = batches::changed(target.record, changes) {
            return self.write_all(target, to, batches).await;
        }
        // Other replicas know only what is published.
        if self.is_shared() {
            return self.publish(target, to).await;
        }
        let mut passed_over = self.passed_over.lock();
        let span = passed_over.entry(scope(target)).or_insert((from, from));
        *span = (if span.1 == from { span.0 } else { from }, to);
        Ok(())
    }

    async fn rewrite(
        &self,
        target: Target<'_>,
        lease: &Lease,
        kind: SearchKind,
        progress: &Progress,
    ) -> Result<()> {
        let mut batches = batches::of_kinds(target.record, &[kind], progress).await?;
        loop {
            // Incremental sync goes on between batches, but never between a read and its write.
            let _turn = lease.turn.lock().await;
            let at = self.position(target).await?.ok_or(veinway_search::Error::Missing)?;
            let Some(Writes { upserts, deletes }) = batches.try_next().await? else {
                return self.publish(target, at).await;
            };
            self.index.write(scope(target), at.revision, upserts, deletes).await?;
        }
    }

    async fn differences(&self, target: Target<'_>, progress: &Progress) -> Result<Vec<i64>> {
        let (mut indexed, mut after) = (FxHashMap::default(), None);
        loop {
            let page = self.index.scan(scope(target), after).await?;
            let Some((last, _)) = page.last() else { break };
            after = Some(*last);
            indexed.extend(page);
        }
        let mut ids = Vec::new();
        let mut batches = batches::of_kinds(target.record, SearchKind::VARIANTS, progress).await?;
        while let Some(Writes { upserts, .. }) = batches.try_next().await? {
            let wrong = upserts
                .iter()
                .filter(|document| indexed.remove(&document.id) != Some(document.digest()));
            ids.extend(wrong.map(|document| document.id));
        }
        Ok(ids.into_iter().chain(indexed.into_keys()).collect_vec())
    }
}
