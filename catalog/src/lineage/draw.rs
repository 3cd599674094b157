//! Edges that people draw by hand.

use rustc_hash::FxHashMap;
use veinway_entities::edge;
use veinway_model::{Action, AssetKind, ColumnUse, EdgeId, Origin, input::LineageEdgeInput};

use super::edges::{self, NewEdge};
use crate::{Caller, Catalog, Error, Result, StoredEdge, assets::logged_as, check};

impl Catalog {
    pub async fn edges(
        &self,
        caller: &Caller,
        ids: &[EdgeId],
    ) -> Result<FxHashMap<EdgeId, StoredEdge>> {
        self.rows_of::<edge::Entity, _>(caller, ids, |edge| edge.id).await
    }

    /// An edge from a column also joins the two datasets. Drawing an edge twice changes nothing.
    pub async fn draw_edge(&self, caller: &Caller, input: LineageEdgeInput) -> Result<StoredEdge> {
        caller.authorize(Action::AddEdge)?;
        use AssetKind::{Column, Database, Job};
        check::text("expression", input.expression.as_ref())?;
        let mut tx = self.store.write(caller, Action::AddEdge).await?;
        let from = tx.read().live_asset("from", input.from).await?;
        let to = tx.read().live_asset("to", input.to).await?;
        let usage = input.usage.or((from.kind == Column).then_some(ColumnUse::Direct));
        let fault = match (from.kind, to.kind) {
            _ if from.id == to.id => Some("is the same asset as `from`"),
            (Database | Job, _) | (_, Database | Job) => {
                Some("an edge joins datasets or columns; give a job as `jobId`")
            }
            (kind, _) if kind != Column && usage.is_some() => {
                Some("`use` applies only to an edge from a column")
            }
            (_, kind) if (kind == Column) != (usage == Some(ColumnUse::Direct)) => {
                Some("must be a column if, and only if, the edge is a DIRECT one from a column")
            }
            _ => None,
        };
        if let Some(fault) = fault {
            return Err(Error::bad_input("to", fault));
        }
        if let Some(job) = input.job_id
            && tx.read().live_asset("jobId", job).await?.kind != Job
        {
            return Err(Error::bad_input("jobId", "is not a job"));
        }

        [&from, &to].iter().for_each(|end| tx.note_asset(end));
        let to_dataset = tx.read().asset("to", logged_as(&to)).await?;
        let drawn = NewEdge {
            from: from.id,
            to: to.id,
            to_dataset: to_dataset.id,
            to_kind: to_dataset.kind,
            job: input.job_id,
            usage,
            expression: input.expression,
        };
        let between_datasets = NewEdge {
            from: logged_as(&from),
            to: to_dataset.id,
            usage: None,
            expression: None,
            ..drawn.clone()
        };
        let mut stored =
            edges::touching(tx.read(), &[to.id, to_dataset.id], Origin::Person).await?;
        let implied = (usage.is_some() && between_datasets.from != between_datasets.to)
            .then_some(between_datasets);
        let mut missing: Vec<_> = implied.into_iter().chain([drawn.clone()]).collect();
        missing.retain(|edge| stored.iter().all(|stored| NewEdge::from(stored) != *edge));
        stored.extend(edges::open(&mut tx, Origin::Person, missing).await?);
        tx.commit().await?;
        let edge = stored.into_iter().find(|stored| NewEdge::from(stored) == drawn);
        edge.ok_or_else(|| Error::internal("a drawn edge was not stored"))
    }

    pub async fn erase_edge(&self, caller: &Caller, id: EdgeId) -> Result<StoredEdge> {
        let mut tx = self.store.write(caller, Action::RemoveEdge).await?;
        let edge = tx.read().get::<edge::Entity>(id).await?.filter(|edge| edge.closed_at.is_none());
        let edge = edge.ok_or_else(|| Error::not_found("id", format!("edge with the id {id}")))?;
        if edge.origin == Origin::Dbt {
            return Err(Error::conflict("this edge comes from dbt; import the project without it"));
        }
        if edge.origin == Origin::OpenLineage {
            return Err(Error::conflict(
                "its job reports this edge; it ends with a completed run without it, or with the job",
            ));
        }
        if edge.origin == Origin::Pipeline {
            return Err(Error::conflict("this edge comes from a pipeline; change or delete that"));
        }
        if edge.origin != Origin::Person {
            return Err(Error::conflict(
                "this edge comes from SQL; record the job again without it, or delete the job",
            ));
        }
        for end in [edge.from_id, edge.to_id] {
            tx.note_asset(&tx.read().asset("id", end).await?);
        }
        edges::close(&mut tx, vec![id]).await?;
        tx.commit().await?;
        Ok(edge)
    }
}
