//! The record as a graph to walk: for a past time, or while no projection is up to date.

use async_trait::async_trait;
use sea_orm::{ColumnTrait, Condition, EntityTrait, QueryFilter, Select};
use veinway_entities::edge::{Column, Entity};
use veinway_graph::{Direction, Frontier, Layer};
use veinway_model::{AssetId, Edge, TenantId, Timestamp};

use super::edges;
use crate::Catalog;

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

#[async_trait]
impl Frontier for SqlGraph {
    async fn expand(
        &self,
        nodes: &[AssetId],
        direction: Direction,
        layer: Layer,
    ) -> veinway_graph::Result<Vec<Edge>> {
        let near = match direction {
            Direction::Upstream => Column::ToId,
            Direction::Downstream => Column::FromId,
        };
        let rows =
            self.catalog.store.read(self.tenant).by(held(self.as_of), near, nodes.to_vec()).await;
        let rows = rows.map_err(veinway_graph::Error::other)?;
        Ok(rows.iter().map(edges::walked).filter(|edge| layer.contains(edge.usage)).collect())
    }
}
