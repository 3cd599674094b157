//! The record as a graph to walk: for a past time, or while no projection is up to date.

use async_trait::async_trait;
use sea_orm::{
    ColumnTrait, Condition, EntityTrait, QueryFilter, QuerySelect, QueryTrait, Select,
    TryGetableMany, sea_query::ExprTrait,
};
use veinway_entities::edge::{Column, Entity};
use veinway_graph::{Direction, Frontier, Layer};
use veinway_model::{AssetId, Edge, TenantId, Timestamp};

use super::edges;
use crate::{Catalog, Error};

pub(super) struct SqlGraph {
    pub catalog: Catalog,
    pub tenant: TenantId,
    pub as_of: Option<Timestamp>,
}

/// The edges that held at a past time, or that hold now.
pub(super) fn held(as_of: Option<Timestamp>) -> Select<Entity> {
    let Some(time) = as_of else { return edges::current() };
    let not_yet_closed =
        Condition::any().add(Column::ClosedAt.is_null()).add(Column::ClosedAt.gt(time));
    Entity::find().filter(Column::OpenedAt.lte(time)).filter(not_yet_closed)
}

/// The columns of the near and the far end.
fn ends(direction: Direction) -> (Column, Column) {
    match direction {
        Direction::Upstream => (Column::ToId, Column::FromId),
        Direction::Downstream => (Column::FromId, Column::ToId),
    }
}

impl SqlGraph {
    /// No columns yet, of the edges of `layer` whose `near` end is one of `nodes`.
    fn leaving(&self, nodes: &[AssetId], near: Column, layer: Layer) -> Select<Entity> {
        let in_layer = Condition::any()
            .add(Column::ColumnUse.is_in(layer.uses()))
            .add_option(layer.contains(None).then(|| Column::ColumnUse.is_null()));
        let edges = held(self.as_of).select_only().filter(Column::TenantId.eq(self.tenant));
        edges.filter(in_layer).filter(self.among(near, nodes))
    }

    fn among(&self, end: Column, nodes: &[AssetId]) -> Condition {
        let nodes = nodes.iter().map(|&node| node.into()).collect();
        let record = self.catalog.store.read(self.tenant);
        record.among(end, nodes).into_iter().fold(Condition::any(), Condition::add)
    }

    async fn read<T: TryGetableMany>(
        &self,
        select: Select<Entity>,
    ) -> veinway_graph::Result<Vec<T>> {
        let rows = self.catalog.store.read(self.tenant).rows(select.into_query()).await;
        let tuples: Result<_, Error> =
            rows.and_then(|rows| rows.iter().map(|row| Ok(row.try_get_many_by_index()?)).collect());
        tuples.map_err(veinway_graph::Error::other)
    }
}

#[async_trait]
impl Frontier for SqlGraph {
    async fn expand(
        &self,
        nodes: &[AssetId],
        direction: Direction,
        layer: Layer,
    ) -> veinway_graph::Result<Vec<Edge>> {
        use Column::*;
        let columns = [Id, FromId, ToId, JobId, ColumnUse, ToDatasetId, ToKind];
        let rows =
            self.read(self.leaving(nodes, ends(direction).0, layer).columns(columns)).await?;
        let edge = |(id, from, to, job, usage, to_dataset, to_kind)| Edge {
            id,
            from,
            to,
            job,
            usage,
            to_dataset,
            to_kind,
        };
        Ok(rows.into_iter().map(edge).collect())
    }

    async fn count_hidden(
        &self,
        nodes: &[AssetId],
        direction: Direction,
        layer: Layer,
        shown: &[AssetId],
    ) -> veinway_graph::Result<Vec<(AssetId, usize)>> {
        let (near, far) = ends(direction);
        let hidden = self.leaving(nodes, near, layer).filter(self.among(far, shown).not());
        let counts = hidden.column(near).expr(far.into_expr().count_distinct()).group_by(near);
        let counts = self.read::<(AssetId, i64)>(counts).await?;
        Ok(counts.into_iter().map(|(node, count)| (node, count as usize)).collect())
    }
}
