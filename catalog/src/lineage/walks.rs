//! Questions on the graph. A projection answers only if it holds the last lineage change.

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use veinway_graph::{Frontier, ImpactQuery, Layer, LineageQuery, Walk};
use veinway_model::{
    AssetId, AssetKind, ColumnUse, Edge, EdgeId, GraphBackend, TenantId, Timestamp,
};

use super::{
    ImpactCount, Impacted, LineageNode, LineagePath, OriginalSource, edges::NewEdge,
    job_view::JobView, sql_graph::SqlGraph,
};
use crate::{Caller, Catalog, Code, Cursor, Error, Page, Paging, Result, check::within};

const MAX_DEPTH: i32 = 100;
const MAX_NODES: i32 = 5_000;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct LineageRequest {
    pub upstream: i32,
    pub downstream: i32,
    pub max_nodes: i32,
    pub as_of: Option<Timestamp>,
    /// From a column: the edges to follow, if not just DIRECT ones.
    pub uses: Option<Vec<ColumnUse>>,
    pub include_jobs: bool,
    /// Whether each node needs the number of its neighbours that are left out.
    pub counts_hidden: bool,
}

#[derive(Clone, Debug)]
pub struct Lineage {
    pub nodes: Vec<LineageNode>,
    pub edges: Vec<LineageEdge>,
    /// The edges that are drawn in halves. A job that does `a → b; c → d` is one node, and only these
    /// show that `a` does not feed `d`.
    pub through_jobs: Vec<LineageEdge>,
    pub truncated: bool,
    pub backend: GraphBackend,
}

pub struct LineageDiff {
    pub added: Vec<LineageEdge>,
    pub removed: Vec<LineageEdge>,
    pub truncated: bool,
}

/// A stored edge or, where its job is drawn, one half of it.
#[derive(Clone, Copy, Debug)]
pub struct LineageEdge {
    pub id: EdgeId,
    pub from: AssetId,
    pub to: AssetId,
    pub job: Option<AssetId>,
    pub usage: Option<ColumnUse>,
}

impl From<&Edge> for LineageEdge {
    fn from(&Edge { id, from, to, job, usage, .. }: &Edge) -> Self {
        Self { id, from, to, job, usage }
    }
}

impl From<&crate::StoredEdge> for LineageEdge {
    fn from(edge: &crate::StoredEdge) -> Self {
        (&super::edges::walked(edge)).into()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ImpactRequest {
    pub kinds: Option<Vec<AssetKind>>,
    pub as_of: Option<Timestamp>,
    pub paging: Paging,
}

#[derive(Clone, Debug)]
pub struct ImpactPage {
    pub page: Page<Impacted>,
    /// If the request asked for a total.
    pub by_kind: Vec<(AssetKind, usize)>,
    pub truncated: bool,
}

/// One tenant's lineage, no older than the moment when this was made.
#[derive(Clone)]
pub struct Graph {
    catalog: Catalog,
    tenant: TenantId,
    projected: Option<(Arc<dyn Frontier>, GraphBackend)>,
}

impl Catalog {
    pub async fn graph(&self, caller: &Caller) -> Result<Graph> {
        let projected = self.current_graph(caller.tenant).await?;
        Ok(Graph { catalog: self.clone(), tenant: caller.tenant, projected })
    }
}

fn layer(start: AssetKind, uses: Option<&[ColumnUse]>) -> Layer {
    if start == AssetKind::Column {
        uses.map_or(Layer::DIRECT, Layer::columns)
    } else {
        Layer::DATASETS
    }
}

impl Graph {
    /// Asks the projection and, if that fails or the past is wanted, the record.
    async fn ask<T, F>(
        &self,
        as_of: Option<Timestamp>,
        question: impl Fn(Arc<dyn Frontier>) -> F,
    ) -> Result<(T, GraphBackend)>
    where
        F: Future<Output = veinway_graph::Result<T>>,
    {
        if let Some((graph, backend)) = self
            .projected
            .clone()
            .filter(|_| as_of.is_none() && self.catalog.projections.graph.is_up())
        {
            match question(graph).await {
                Ok(answer) => return Ok((answer, backend)),
                Err(error) => self.catalog.projections.graph.note_failure(&error.into()),
            }
        }
        let record = SqlGraph { catalog: self.catalog.clone(), tenant: self.tenant, as_of };
        Ok((question(Arc::new(record)).await?, GraphBackend::Database))
    }

    pub async fn lineage(
        &self,
        start: AssetId,
        kind: AssetKind,
        request: &LineageRequest,
    ) -> Result<Lineage> {
        let query = LineageQuery {
            start,
            upstream: within("upstream", request.upstream, 0, MAX_DEPTH)?,
            downstream: within("downstream", request.downstream, 0, MAX_DEPTH)?,
            max_nodes: within("maxNodes", request.max_nodes, 1, MAX_NODES)? as usize,
            layer: layer(kind, request.uses.as_deref()),
            counts_hidden: request.counts_hidden,
        };
        let (query, view) = (&query, &self.view(start, kind, request.as_of).await?);
        let walk = |graph| async move { Walk::new(&*view.over(graph)).lineage(query).await };
        let (walked, backend) = self.ask(request.as_of, walk).await?;
        let edges = walked.edges.iter().map_into().collect();
        let lineage = Lineage {
            nodes: walked.nodes,
            edges,
            through_jobs: Vec::new(),
            truncated: walked.truncated,
            backend,
        };
        Ok(if request.include_jobs { lineage.with_jobs_drawn(&walked.edges) } else { lineage })
    }

    /// How the lineage that `request` asks for differs from the same at `since`.
    pub async fn diff(
        &self,
        start: AssetId,
        kind: AssetKind,
        since: Timestamp,
        request: LineageRequest,
    ) -> Result<LineageDiff> {
        let after = self.lineage(start, kind, &request).await?;
        let before =
            self.lineage(start, kind, &LineageRequest { as_of: Some(since), ..request }).await?;
        let ids = before.edges.iter().chain(&after.edges).map(|edge| edge.id).collect_vec();
        let stored = self.catalog.edges(&Caller::system(self.tenant), &ids).await?;
        // An edge that ended and came back has another id, but is no difference.
        let only_in = |one: &Lineage, other: &Lineage| {
            let what =
                |edge: &LineageEdge| (edge.from, edge.to, stored.get(&edge.id).map(NewEdge::from));
            let others: FxHashSet<_> = other.edges.iter().map(what).collect();
            one.edges.iter().filter(|edge| !others.contains(&what(edge))).copied().collect()
        };
        Ok(LineageDiff {
            added: only_in(&after, &before),
            removed: only_in(&before, &after),
            truncated: before.truncated || after.truncated,
        })
    }

    pub async fn impact(
        &self,
        start: AssetId,
        kind: AssetKind,
        request: &ImpactRequest,
    ) -> Result<ImpactPage> {
        let (kinds, paging) = (request.kinds.as_deref(), &request.paging);
        let after = paging.after.as_ref().map(|after| (after.rank as u32, AssetId(after.id)));
        let query = &ImpactQuery { start, kinds, first: paging.first, after };
        let view = &self.view(start, kind, request.as_of).await?;
        let question = |graph| async move {
            let graph = view.over(graph);
            let walk = Walk::new(&*graph);
            let count =
                if paging.with_total { Some(walk.impact_count(start, kinds).await?) } else { None };
            Ok((walk.impact(query).await?, count))
        };
        let ((found, count), _) = self.ask(request.as_of, question).await?;
        let rows =
            found.assets.into_iter().map(|asset| (Cursor::ranked(asset.depth, asset.id), asset));
        let total = count.as_ref().map(|count| count.total() as u64);
        Ok(ImpactPage {
            page: Page { has_next: found.has_next, ..paging.page(rows, total) },
            truncated: found.truncated || count.as_ref().is_some_and(|count| count.truncated),
            by_kind: count.into_iter().flat_map(|count: ImpactCount| count.by_kind).collect(),
        })
    }

    /// The sources upstream that nothing feeds, nearest first.
    pub async fn origins(
        &self,
        start: AssetId,
        kind: AssetKind,
        request: &ImpactRequest,
    ) -> Result<Page<OriginalSource>> {
        let view = &self.view(start, kind, request.as_of).await?;
        let paging = &request.paging;
        let seen = paging.after.as_ref().map_or(0, |after| after.rank.unsigned_abs() as usize + 1);
        let first = seen.saturating_add(paging.first + 1);
        let walk = |graph| async move {
            Walk::new(&*view.over(graph)).origins(start, layer(kind, None), first).await
        };
        let (origins, _) = self.ask(request.as_of, walk).await?;
        if origins.truncated {
            let cause = "too many assets lie upstream to tell which are the origins";
            return Err(Error::new(Code::TooExpensive, cause));
        }
        let rows = origins
            .sources
            .into_iter()
            .enumerate()
            .skip(seen)
            .map(|(index, source)| (Cursor::at(index), source));
        Ok(paging.page(rows, Some(origins.total as u64)))
    }

    pub async fn path(
        &self,
        from: AssetId,
        kind: AssetKind,
        to: AssetId,
        as_of: Option<Timestamp>,
    ) -> Result<LineagePath> {
        let layer = if kind == AssetKind::Column { Layer::ALL } else { Layer::DATASETS };
        let view = &self.view(from, kind, as_of).await?;
        let walk = |graph| async move { Walk::new(&*view.over(graph)).path(from, to, layer).await };
        Ok(self.ask(as_of, walk).await?.0)
    }

    async fn view(
        &self,
        start: AssetId,
        kind: AssetKind,
        as_of: Option<Timestamp>,
    ) -> Result<JobView> {
        let scope = self.catalog.store.read(self.tenant);
        if kind == AssetKind::Job {
            JobView::of(scope, start, as_of).await
        } else {
            Ok(JobView::default())
        }
    }
}

impl Lineage {
    /// Puts each job between the ends of its edges. It costs no depth: it takes its target's.
    fn with_jobs_drawn(mut self, walked: &[Edge]) -> Self {
        let mut depths: FxHashMap<_, _> =
            self.nodes.iter().map(|node| (node.id, node.depth)).collect();
        let mut edges = Vec::new();
        for edge in walked {
            let whole = LineageEdge::from(edge);
            // A view or dashboard is its own job.
            let Some(job) = edge.job.filter(|job| ![edge.to_dataset, edge.from].contains(job))
            else {
                edges.push(whole);
                continue;
            };
            if !depths.contains_key(&job) {
                let depth = depths.get(&edge.to).copied().unwrap_or_default();
                depths.insert(job, depth);
                self.nodes.push(LineageNode { id: job, depth, hidden_neighbors: 0 });
            }
            self.through_jobs.push(whole);
            edges.extend([LineageEdge { to: job, ..whole }, LineageEdge { from: job, ..whole }]);
        }
        self.edges = edges
            .into_iter()
            .unique_by(|edge| (edge.from, edge.to, edge.job, edge.usage))
            .collect();
        self
    }
}
