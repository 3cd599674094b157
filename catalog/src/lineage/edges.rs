//! Opening and closing edges. Nothing else writes them.

use itertools::Itertools;
use rustc_hash::FxHashSet;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, Select};
use veinway_entities::{
    edge::{Column, Entity},
    script,
};
use veinway_model::{AssetId, AssetKind, ColumnUse, Edge, EdgeId, Origin};

use crate::{
    Result, StoredEdge,
    store::{Scope, WriteTx},
};

/// An edge without its id and interval: what makes two edges the same.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct NewEdge {
    pub from: AssetId,
    pub to: AssetId,
    pub to_dataset: AssetId,
    pub to_kind: AssetKind,
    pub job: Option<AssetId>,
    pub usage: Option<ColumnUse>,
    pub expression: Option<String>,
}

impl From<&StoredEdge> for NewEdge {
    fn from(edge: &StoredEdge) -> Self {
        let Edge { from, to, job, usage, to_dataset, to_kind, .. } = walked(edge);
        Self { from, to, to_dataset, to_kind, job, usage, expression: edge.expression.clone() }
    }
}

/// The part of an edge that walks need.
pub(crate) fn walked(edge: &StoredEdge) -> Edge {
    Edge {
        id: edge.id,
        from: edge.from_id,
        to: edge.to_id,
        job: edge.job_id,
        usage: edge.column_use,
        to_dataset: edge.to_dataset_id,
        to_kind: edge.to_kind,
    }
}

pub(crate) fn current() -> Select<Entity> {
    Entity::find().filter(Column::ClosedRevision.is_null())
}

fn current_from(origin: Origin) -> Select<Entity> {
    current().filter(Column::Origin.eq(origin))
}

/// The open edges of one origin that start or end at any of these assets.
pub(crate) async fn touching(
    scope: Scope<'_>,
    assets: &[AssetId],
    origin: Origin,
) -> Result<Vec<StoredEdge>> {
    at_either_end(scope, current_from(origin), assets).await
}

/// The same, of every origin that states edges with no SQL behind them.
pub(crate) async fn stated(scope: Scope<'_>, assets: &[AssetId]) -> Result<Vec<StoredEdge>> {
    at_either_end(scope, current().filter(Column::Origin.ne(Origin::Sql)), assets).await
}

async fn at_either_end(
    scope: Scope<'_>,
    select: Select<Entity>,
    assets: &[AssetId],
) -> Result<Vec<StoredEdge>> {
    let mut edges = scope.by(select.clone(), Column::FromId, assets.to_vec()).await?;
    edges.extend(scope.by(select, Column::ToId, assets.to_vec()).await?);
    Ok(edges.into_iter().unique_by(|edge| edge.id).collect())
}

/// A set that holds each of these datasets at which an open edge starts or ends.
pub(crate) async fn ends_among(
    scope: Scope<'_>,
    datasets: &[AssetId],
) -> Result<FxHashSet<AssetId>> {
    let edges = at_either_end(scope, current(), datasets).await?;
    Ok(edges.iter().flat_map(|edge| [edge.from_id, edge.to_id]).collect())
}

/// The open edges that these assets' SQL gave.
pub(crate) async fn derived_by(scope: Scope<'_>, jobs: Vec<AssetId>) -> Result<Vec<StoredEdge>> {
    scope.by(current_from(Origin::Sql), Column::JobId, jobs).await
}

pub(crate) async fn open(
    tx: &mut WriteTx<'_>,
    origin: Origin,
    edges: Vec<NewEdge>,
) -> Result<Vec<StoredEdge>> {
    let row = |edge: NewEdge| StoredEdge {
        tenant_id: tx.tenant(),
        id: tx.new_id(),
        from_id: edge.from,
        to_id: edge.to,
        to_dataset_id: edge.to_dataset,
        to_kind: edge.to_kind,
        job_id: edge.job,
        origin,
        column_use: edge.usage,
        expression: edge.expression,
        opened_revision: tx.revision(),
        opened_at: tx.now(),
        closed_revision: None,
        closed_at: None,
    };
    let rows = edges.into_iter().map(row).collect_vec();
    tx.changes.edges.extend(rows.iter().map(|edge| edge.id));
    tx.insert::<Entity>(rows.clone()).await?;
    Ok(rows)
}

pub(crate) async fn close(tx: &mut WriteTx<'_>, ids: Vec<EdgeId>) -> Result<()> {
    tx.changes.edges.extend(&ids);
    tx.closed.extend(&ids);
    let end = [(Column::ClosedRevision, tx.revision().into()), (Column::ClosedAt, tx.now().into())];
    tx.set::<Entity>(ids, &end).await
}

/// Ends the lineage that deleted jobs, views and dashboards made.
pub(crate) async fn close_work_of(tx: &mut WriteTx<'_>, jobs: &[AssetId]) -> Result<()> {
    let edges = tx.read().by(current(), Column::JobId, jobs.to_vec()).await?;
    close(tx, edges.iter().map(|edge| edge.id).collect()).await
}

/// Marks the SQL that reads or writes these datasets, to be analysed again.
pub(crate) async fn mark_users_stale(
    tx: &mut WriteTx<'_>,
    datasets: &[AssetId],
    except: &[AssetId],
) -> Result<()> {
    let edges = touching(tx.read(), datasets, Origin::Sql).await?;
    let users: FxHashSet<_> =
        edges.iter().filter_map(|edge| edge.job_id).filter(|job| !except.contains(job)).collect();
    let stale = [(script::Column::StaleSince, tx.revision().into())];
    tx.set::<script::Entity>(users, &stale).await
}
