//! Replacing a job's edges. Only the difference is written, so an edge that is stated again keeps
//! its history.

use rustc_hash::FxHashSet;
use sea_orm::{ColumnTrait, QueryFilter};
use veinway_entities::edge::Column;
use veinway_model::{AssetId, EdgeId, Origin};

use super::edges::{self, NewEdge};
use crate::{Result, StoredEdge, store::WriteTx};

#[derive(Default)]
pub(super) struct EdgeChanges {
    opened: Vec<NewEdge>,
    closed: Vec<EdgeId>,
}

impl EdgeChanges {
    /// Replaces `old` by `wanted`, besides the old ones that `stays` picks.
    pub fn replace(
        &mut self,
        old: &[StoredEdge],
        wanted: Vec<NewEdge>,
        stays: impl Fn(&StoredEdge) -> bool,
    ) {
        let mut missing: FxHashSet<_> = wanted.iter().cloned().collect();
        let ended =
            old.iter().filter(|&edge| !missing.remove(&NewEdge::from(edge)) && !stays(edge));
        self.closed.extend(ended.map(|edge| edge.id));
        self.opened.extend(wanted.into_iter().filter(|edge| missing.remove(edge)));
    }

    pub async fn write(self, tx: &mut WriteTx<'_>, origin: Origin) -> Result<()> {
        edges::close(tx, self.closed).await?;
        edges::open(tx, origin, self.opened).await.map(drop)
    }
}

/// Makes `wanted` all of these jobs' edges from `origin`, besides the old ones that `stays` picks.
pub(crate) async fn restate(
    tx: &mut WriteTx<'_>,
    origin: Origin,
    jobs: &[AssetId],
    wanted: Vec<NewEdge>,
    stays: impl Fn(&StoredEdge) -> bool,
) -> Result<()> {
    let stated = edges::current().filter(Column::Origin.eq(origin));
    let old = tx.read().by(stated, Column::JobId, jobs.to_vec()).await?;
    let mut changes = EdgeChanges::default();
    changes.replace(&old, wanted, stays);
    changes.write(tx, origin).await
}
