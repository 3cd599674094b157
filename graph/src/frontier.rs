//! What a walk asks of a graph.

use std::collections::BTreeMap;

use async_trait::async_trait;
use rustc_hash::{FxHashMap, FxHashSet};
use strum::VariantArray;
use veinway_model::{AssetId, AssetKind, ColumnUse, Edge};

use crate::{LineageQuery, Result};

/// The most nodes that a walk passes to one call, which is below every database's bind limit.
pub const MAX_FRONTIER: usize = 5_000;

pub type KindCounts = BTreeMap<AssetKind, usize>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Upstream,
    Downstream,
}

impl Direction {
    /// The end at which a walk in this direction enters `edge`.
    pub fn near(self, edge: &Edge) -> AssetId {
        match self {
            Self::Upstream => edge.to,
            Self::Downstream => edge.from,
        }
    }

    /// The end at which a walk in this direction leaves `edge`.
    pub fn far(self, edge: &Edge) -> AssetId {
        match self {
            Self::Upstream => edge.from,
            Self::Downstream => edge.to,
        }
    }
}

/// The edges that a walk may cross: a set of values of [`Edge::usage`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Layer(u8);

impl Layer {
    /// Edges between datasets.
    pub const DATASETS: Self = Self::of(None);
    /// Edges along which a column's value flows.
    pub const DIRECT: Self = Self::of(Some(ColumnUse::Direct));
    /// Every edge.
    pub const ALL: Self = Self(u8::MAX);

    const fn of(usage: Option<ColumnUse>) -> Self {
        match usage {
            None => Self(1),
            Some(usage) => Self(2 << usage as u8),
        }
    }

    /// Column edges of these uses.
    pub fn columns(uses: &[ColumnUse]) -> Self {
        Self(uses.iter().fold(0, |bits, &usage| bits | Self::of(Some(usage)).0))
    }

    pub fn contains(self, usage: Option<ColumnUse>) -> bool {
        self.0 & Self::of(usage).0 != 0
    }

    /// The column uses in this layer. `contains(None)` tells whether dataset edges are in it too.
    pub fn uses(self) -> impl Iterator<Item = ColumnUse> {
        ColumnUse::VARIANTS.iter().copied().filter(move |&usage| self.contains(Some(usage)))
    }
}

/// One tenant's lineage edges.
///
/// Only [`expand`](Self::expand) is required. The other methods are short cuts, which must not
/// change an answer. `nodes` is always distinct, not empty and at most [`MAX_FRONTIER`] long.
#[async_trait]
pub trait Frontier: Send + Sync {
    /// Every edge of `layer` whose [near](Direction::near) end is in `nodes`, in any order.
    async fn expand(
        &self,
        nodes: &[AssetId],
        direction: Direction,
        layer: Layer,
    ) -> Result<Vec<Edge>>;

    /// How many distinct neighbours outside `shown` each of `nodes` has. A zero may be left out.
    async fn count_hidden(
        &self,
        nodes: &[AssetId],
        direction: Direction,
        layer: Layer,
        shown: &[AssetId],
    ) -> Result<Vec<(AssetId, usize)>> {
        let shown: FxHashSet<_> = shown.iter().collect();
        let edges = self.expand(nodes, direction, layer).await?;
        let pairs = edges.iter().map(|edge| (direction.near(edge), direction.far(edge)));
        Ok(count_distinct(pairs.filter(|(_, far)| !shown.contains(far))).into_iter().collect())
    }

    /// How many other datasets of each kind `start` reaches by dataset edges, or `None` to have
    /// the walk count them.
    async fn count_downstream(&self, _start: AssetId) -> Result<Option<KindCounts>> {
        Ok(None)
    }

    /// In one round trip, at least the edges that the query's walk would cross or count; or `None`
    /// to have the walk ask level by level.
    async fn surroundings(&self, _query: &LineageQuery) -> Result<Option<Vec<Edge>>> {
        Ok(None)
    }
}

/// How many distinct neighbours each node has among `(node, neighbour)` pairs.
pub(crate) fn count_distinct(
    pairs: impl Iterator<Item = (AssetId, AssetId)>,
) -> FxHashMap<AssetId, usize> {
    let mut counts = FxHashMap::default();
    for (node, _) in pairs.collect::<FxHashSet<_>>() {
        *counts.entry(node).or_default() += 1;
    }
    counts
}
