//! What lies upstream of a table or a column, in the form that looking for causes needs.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use veinway_model::{AssetId, AssetKind};

use crate::{Graph, Lineage, LineageRequest, Result, store::grouped};

const UPSTREAM: LineageRequest = LineageRequest {
    upstream: 100,
    downstream: 0,
    max_nodes: 2_000,
    as_of: None,
    uses: None,
    include_jobs: false,
    counts_hidden: false,
};

pub(super) struct Upstream {
    /// Each dataset's next step towards the table, which has none.
    pub next: FxHashMap<AssetId, Option<AssetId>>,
    /// Each job, and the nearest dataset that it writes.
    pub jobs: FxHashMap<AssetId, AssetId>,
    /// The datasets that the table feeds in turn.
    pub cycle: FxHashSet<AssetId>,
}

impl Upstream {
    pub async fn of(graph: &Graph, table: AssetId) -> Result<Self> {
        let Lineage { nodes, edges, .. } =
            graph.lineage(table, AssetKind::Table, &UPSTREAM).await?;
        let depths: FxHashMap<_, _> = nodes.iter().map(|node| (node.id, node.depth)).collect();
        let farthest_first = edges.iter().sorted_by_key(|edge| depths[&edge.to]).collect_vec();
        let inward = farthest_first.iter().filter(|edge| depths[&edge.from] < depths[&edge.to]);

        let mut feeds = grouped(edges.iter().map(|edge| (edge.from, edge.to)));
        let (mut cycle, mut reached) = (FxHashSet::default(), vec![table]);
        while let Some(dataset) = reached.pop() {
            cycle.insert(dataset);
            reached.extend(feeds.remove(&dataset).unwrap_or_default());
        }
        Ok(Self {
            next: inward.map(|edge| (edge.from, Some(edge.to))).chain([(table, None)]).collect(),
            jobs: farthest_first.iter().filter_map(|edge| Some((edge.job?, edge.to))).collect(),
            cycle,
        })
    }

    /// From there to the table, both included.
    pub fn path(&self, from: AssetId) -> Vec<AssetId> {
        std::iter::successors(Some(from), |id| self.next.get(id).copied().flatten()).collect()
    }
}

/// The columns that this one is computed from.
pub(super) async fn columns(graph: &Graph, column: AssetId) -> Result<FxHashSet<AssetId>> {
    let Lineage { nodes, .. } = graph.lineage(column, AssetKind::Column, &UPSTREAM).await?;
    Ok(nodes.iter().map(|node| node.id).collect())
}
