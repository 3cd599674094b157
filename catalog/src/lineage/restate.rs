//! Replacing the edges that dbt or a connector states for its jobs.

use rustc_hash::FxHashSet;
use sea_orm::{ColumnTrait, QueryFilter};
use veinway_entities::edge::Column;
use veinway_model::{AssetId, Origin};

use super::edges::{self, NewEdge};
use crate::{Result, StoredEdge, store::WriteTx};

/// Makes `wanted` all of these jobs' edges from `origin`, besides the old ones that `stays` picks.
/// Only the difference is written, so an edge that is stated again keeps its history.
pub(crate) async fn restate(
    tx: &mut WriteTx<'_>,
    origin: Origin,
    jobs: &[AssetId],
    mut wanted: Vec<NewEdge>,
    stays: impl Fn(&StoredEdge) -> bool,
) -> Result<()> {
    let stated = edges::current().filter(Column::Origin.eq(origin));
    let mut ended = tx.read().by(stated, Column::JobId, jobs.to_vec()).await?;
    let mut missing: FxHashSet<_> = wanted.iter().cloned().collect();
    ended.retain(|edge| !missing.remove(&NewEdge::from(edge)) && !stays(edge));
    wanted.retain(|edge| missing.remove(edge));
    edges::close(tx, ended.iter().map(|edge| edge.id).collect()).await?;
    edges::open(tx, origin, wanted).await.map(drop)
}
