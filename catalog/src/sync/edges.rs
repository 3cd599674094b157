//! The record's edges, as a graph's copy is filled from them and compared with them.

use futures::{Stream, TryStreamExt, stream};
use rustc_hash::FxHashSet;
use veinway_entities::edge;
use veinway_model::{Changes, Edge};

use crate::{
    Progress, Result, StoredEdge,
    lineage::edges::{current, walked},
    store::Scope,
};

pub(super) const EDGES_AT_ONCE: usize = 5_000;

/// Every open edge, a batch at a time.
pub(super) async fn all<'a>(
    record: Scope<'a>,
    progress: &'a Progress,
) -> Result<impl Stream<Item = Result<Vec<StoredEdge>>> + 'a> {
    progress.expect(record.counts(vec![record.own(current())]).await?[0] as usize);
    Ok(stream::try_unfold(0, move |after| async move {
        let edges = record.after(current(), after, EDGES_AT_ONCE as u64).await?;
        progress.advance(edges.len());
        Ok(edges.last().map(|last| last.id.0).map(|last| (edges, last)))
    }))
}

/// Of the edges that changed, those that are open now and those that are closed.
pub(super) async fn changed(
    record: Scope<'_>,
    changes: &Changes,
) -> Result<(Vec<StoredEdge>, Vec<Edge>)> {
    let edges = record.get_many::<edge::Entity>(changes.edges.clone()).await?;
    let (open, closed): (Vec<_>, Vec<_>) =
        edges.into_iter().partition(|edge| edge.closed_at.is_none());
    Ok((open, closed.iter().map(walked).collect()))
}

/// The ids of the edges that only one of the copy and the record has.
pub(super) async fn differences(
    record: Scope<'_>,
    mut copied: FxHashSet<Edge>,
    progress: &Progress,
) -> Result<Vec<i64>> {
    let mut ids = Vec::new();
    let mut batches = std::pin::pin!(all(record, progress).await?);
    while let Some(edges) = batches.try_next().await? {
        ids.extend(edges.iter().filter(|edge| !copied.remove(&walked(edge))).map(|edge| edge.id.0));
    }
    ids.extend(copied.iter().map(|edge| edge.id.0));
    Ok(ids)
}
