//! From a job's flows to its edges.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use sea_orm::{ColumnTrait, QueryFilter};
use veinway_entities::{asset, edge, report_facts, report_name, report_state};
use veinway_model::{AssetId, AssetKind, Origin};
use veinway_openlineage::{ColumnFlow, Flows};

use super::{columns::Columns, runs::KnownFlows};
use crate::{
    Result, StoredEdge,
    assets::{Editor, logged_as},
    lineage::edges::{self, NewEdge},
    store::{Scope, grouped, keyed},
};

impl Editor<'_> {
    /// Replaces, by their difference, the reported edges of these jobs and of all on these datasets.
    pub(super) async fn draw_reported(&mut self, ids: Vec<AssetId>) -> Result<()> {
        let scope = self.tx.read();
        let used = edges::touching(scope, &ids, Origin::OpenLineage).await?;
        let jobs = used.iter().filter_map(|edge| edge.job_id).chain(ids).collect_vec();
        let work = work_of(scope, jobs).await?;
        if work.is_empty() {
            return Ok(());
        }
        let reported = edges::current().filter(edge::Column::Origin.eq(Origin::OpenLineage));
        let old =
            scope.by(reported, edge::Column::JobId, work.keys().copied().collect_vec()).await?;
        let datasets = work.values().flatten().flat_map(Flows::datasets).map(AssetId);
        let ids = datasets.chain(work.keys().copied()).unique().collect_vec();
        let said = scope.get_many::<report_facts::Entity>(ids.clone()).await?;
        let mut said = keyed(said, |row| row.asset_id);
        self.open_ids(ids.clone()).await?;

        let mut columns = FxHashMap::default();
        for id in ids.into_iter().filter(|id| self[*id].kind != AssetKind::Job) {
            let spellings = said.remove(&id).unwrap_or_default().spellings.0;
            columns.insert(id, Columns::of(self, id, spellings));
        }
        let mut new = Vec::new();
        for (job, mut runs) in work {
            if !self[job].is_live() {
                continue;
            }
            for run in &mut runs {
                self.trace_columns(run).await?;
            }
            new.extend(self.dataset_edges(job, &runs));
            for flow in runs.iter().flat_map(|run| &run.columns) {
                new.extend(self.column_edge(job, flow, &mut columns));
            }
        }
        self.replace_edges(old, new).await
    }

    fn edge(&self, job: AssetId, from: AssetId, to: AssetId) -> NewEdge {
        let (to_kind, job) = (self[to].kind, Some(job));
        NewEdge { from, to, to_dataset: to, to_kind, job, usage: None, expression: None }
    }

    /// What goes nowhere ends at the job itself, and what comes from nowhere starts there.
    fn dataset_edges(&self, job: AssetId, runs: &[Flows]) -> Vec<NewEdge> {
        let mut pairs: BTreeSet<_> = runs.iter().flat_map(Flows::pairs).collect();
        let (feeding, fed): (BTreeSet<_>, BTreeSet<_>) = pairs.iter().copied().unzip();
        for run in runs {
            pairs.extend(run.inputs.difference(&feeding).map(|input| (*input, job.0)));
            pairs.extend(run.outputs.difference(&fed).map(|output| (job.0, *output)));
        }
        pairs.into_iter().map(|(from, to)| self.edge(job, AssetId(from), AssetId(to))).collect()
    }

    fn column_edge(
        &mut self,
        job: AssetId,
        flow: &ColumnFlow,
        columns: &mut FxHashMap<AssetId, Columns>,
    ) -> Option<NewEdge> {
        let datasets = self.edge(job, AssetId(flow.from), AssetId(flow.to));
        let is_to_itself = flow.from == flow.to
            && flow
                .to_column
                .as_ref()
                .is_some_and(|to| to.to_lowercase() == flow.from_column.to_lowercase());
        if is_to_itself || !self[datasets.from].is_live() || !self[datasets.to].is_live() {
            return None;
        }
        let from = columns.get_mut(&datasets.from)?.require(self, &flow.from_column)?;
        let to = match &flow.to_column {
            Some(name) => columns.get_mut(&datasets.to)?.require(self, name)?,
            None => datasets.to,
        };
        let (usage, expression) = (Some(flow.usage), flow.expression.clone());
        (from != to).then_some(NewEdge { from, to, usage, expression, ..datasets })
    }

    async fn replace_edges(&mut self, mut old: Vec<StoredEdge>, new: Vec<NewEdge>) -> Result<()> {
        let known: FxHashSet<NewEdge> = old.iter().map_into().collect();
        let kept: FxHashSet<_> = new.iter().collect();
        old.retain(|edge| !kept.contains(&NewEdge::from(edge)));
        let new = new.into_iter().unique().filter(|edge| !known.contains(edge)).collect_vec();

        let ends = old.iter().filter(|edge| edge.column_use.is_some());
        let ends = ends.flat_map(|edge| [edge.from_id, edge.to_id]).collect_vec();
        let ends = self.tx.read().get_many::<asset::Entity>(ends).await?;
        let datasets = ends.iter().map(logged_as).unique().collect_vec();
        self.open_ids(datasets.clone()).await?;
        self.forget_columns(&datasets, &old, &new).await?;

        self.flush().await?;
        edges::close(&mut self.tx, old.iter().map(|edge| edge.id).collect()).await?;
        edges::open(&mut self.tx, Origin::OpenLineage, new).await.map(drop)
    }
}

/// For each of these that is a reported job, the flows that count, between assets.
async fn work_of(scope: Scope<'_>, ids: Vec<AssetId>) -> Result<BTreeMap<AssetId, Vec<Flows>>> {
    let states = scope.get_many::<report_state::Entity>(ids).await?;
    let digests = states.iter().flat_map(|job| job.drawn.iter().copied()).collect_vec();
    let known = KnownFlows::read(scope, digests).await?;
    let mut drawn = Vec::new();
    for job in &states {
        let adds =
            |flows: &i64| job.completed_flows == Some(*flows) || !known.are_covered(job, *flows);
        let runs = job.drawn.iter().copied().filter(adds);
        drawn.extend(
            runs.filter_map(|flows| Some((job.asset_id, known.get((flows, job.asset_id))?))),
        );
    }
    let keys = drawn.iter().flat_map(|(_, flows)| flows.datasets()).collect_vec();
    let names = keyed(scope.get_many::<report_name::Entity>(keys).await?, |name| name.digest);
    let mapped =
        drawn.into_iter().map(|(job, flows)| (job, flows.map(|key| names[&key].asset_id.0)));
    Ok(grouped(mapped).into_iter().collect())
}
