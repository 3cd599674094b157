//! The picture around one asset, bounded in depth and in size.

use std::{collections::VecDeque, mem};

use rustc_hash::{FxHashMap, FxHashSet};
use veinway_model::{AssetId, Edge, Revision};

use super::Walk;
use crate::{Direction, Layer, MAX_FRONTIER, MemoryGraph, Result, count_distinct};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LineageQuery {
    pub start: AssetId,
    pub upstream: u32,
    pub downstream: u32,
    /// Counts the start, which is always shown.
    pub max_nodes: usize,
    pub layer: Layer,
    /// Without it every count of hidden neighbours is 0, and the outermost nodes, which are often
    /// most of them, are not expanded.
    pub counts_hidden: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lineage {
    /// Each asset once, by depth and then by id.
    pub nodes: Vec<LineageNode>,
    /// The edges that the walk crossed between those assets, by id.
    pub edges: Vec<Edge>,
    /// Whether a size limit, not the depth, left something out.
    pub truncated: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LineageNode {
    pub id: AssetId,
    /// Fewest hops from the start, negative upstream. Downstream wins a tie, as in a cycle.
    pub depth: i32,
    /// Distinct neighbours that are not shown, on this node's side; for the start, on both.
    pub hidden_neighbors: usize,
}

/// The half of a walk that goes in one direction.
struct Side {
    direction: Direction,
    sign: i32,
    max_hops: u32,
    seen: FxHashSet<AssetId>,
    /// Shown, but not yet expanded.
    frontier: Vec<AssetId>,
    /// Reached at the current level, and waiting for room.
    waiting: VecDeque<AssetId>,
    crossed: Vec<Edge>,
}

impl Side {
    fn new(start: AssetId, direction: Direction, sign: i32, max_hops: u32) -> Self {
        Self {
            direction,
            sign,
            max_hops,
            seen: FxHashSet::from_iter([start]),
            frontier: vec![start],
            waiting: VecDeque::new(),
            crossed: Vec::new(),
        }
    }

    async fn expand(&mut self, walk: Walk<'_>, layer: Layer) -> Result<()> {
        let (direction, nodes) = (self.direction, mem::take(&mut self.frontier));
        walk.cross(&nodes, direction, layer, |edge| {
            if self.max_hops > 0 && self.seen.insert(direction.far(&edge)) {
                self.waiting.push_back(direction.far(&edge));
            }
            self.crossed.push(edge);
        })
        .await?;
        self.waiting.make_contiguous().sort_unstable();
        Ok(())
    }
}

/// The signed depth of each node that is shown.
type Depths = FxHashMap<AssetId, i32>;

impl Walk<'_> {
    /// The assets around `query.start`, nearest first. Where a level does not fit, the two
    /// directions take turns.
    pub async fn lineage(self, query: &LineageQuery) -> Result<Lineage> {
        let Some(mut edges) = self.graph.surroundings(query).await? else {
            return self.lineage_by_level(query).await;
        };
        edges.sort_unstable_by_key(|edge| edge.id);
        edges.dedup();
        let graph = MemoryGraph::new(edges, Revision::default());
        Walk { graph: &graph, ..self }.lineage_by_level(query).await
    }

    async fn lineage_by_level(self, query: &LineageQuery) -> Result<Lineage> {
        let LineageQuery { start, layer, .. } = *query;
        let mut sides = [
            Side::new(start, Direction::Downstream, 1, query.downstream),
            Side::new(start, Direction::Upstream, -1, query.upstream),
        ];
        let mut depths = Depths::from_iter([(start, 0)]);
        let mut truncated = false;
        for hops in 1.. {
            // The start is expanded on a side of depth 0 too, to count what is hidden there.
            let least = u32::from(query.counts_hidden);
            for side in sides.iter_mut().filter(|side| hops <= side.max_hops.max(least)) {
                side.expand(self, layer).await?;
            }
            if sides.iter().all(|side| side.waiting.is_empty()) {
                break;
            }
            truncated =
                !admit(&mut sides, &mut depths, hops, query.max_nodes.min(self.max_visited));
            if truncated {
                break;
            }
        }

        let hidden = match query.counts_hidden {
            true => self.hidden_neighbors(&sides, &depths, layer).await?,
            false => FxHashMap::default(),
        };
        let node = |(&id, &depth)| LineageNode {
            id,
            depth,
            hidden_neighbors: hidden.get(&id).copied().unwrap_or(0),
        };
        let mut nodes: Vec<_> = depths.iter().map(node).collect();
        nodes.sort_unstable_by_key(|node| (node.depth, node.id));
        let mut edges: Vec<_> = (sides.into_iter().filter(|side| side.max_hops > 0))
            .flat_map(|side| side.crossed)
            .filter(|edge| depths.contains_key(&edge.from) && depths.contains_key(&edge.to))
            .collect();
        edges.sort_unstable_by_key(|edge| edge.id);
        edges.dedup();
        Ok(Lineage { nodes, edges, truncated })
    }

    async fn hidden_neighbors(
        self,
        sides: &[Side; 2],
        depths: &Depths,
        layer: Layer,
    ) -> Result<FxHashMap<AssetId, usize>> {
        let is_on = |side: &Side, node: &AssetId| depths[node] * side.sign >= 0;
        let mut hidden = count_distinct(sides.iter().flat_map(|side| {
            (side.crossed.iter())
                .map(|edge| (side.direction.near(edge), side.direction.far(edge)))
                .filter(move |(near, far)| !depths.contains_key(far) && is_on(side, near))
        }));
        let shown: Vec<_> = depths.keys().copied().collect();
        for side in sides {
            let rim: Vec<_> = side.frontier.iter().copied().filter(|n| is_on(side, n)).collect();
            for nodes in rim.chunks(MAX_FRONTIER) {
                hidden.extend(self.graph.count_hidden(nodes, side.direction, layer, &shown).await?);
            }
        }
        Ok(hidden)
    }
}

/// Shows the waiting nodes, one from each side in turn. False if some did not fit.
fn admit(sides: &mut [Side; 2], depths: &mut Depths, hops: u32, max_nodes: usize) -> bool {
    let hops = hops.cast_signed();
    let mut all_fit = true;
    while sides.iter().any(|side| !side.waiting.is_empty()) {
        for side in &mut *sides {
            let Some(node) = side.waiting.pop_front() else { continue };
            if depths.len() >= max_nodes && !depths.contains_key(&node) {
                all_fit = false;
                continue;
            }
            let depth = depths.entry(node).or_insert(side.sign * hops);
            if *depth == -hops {
                *depth = side.sign * hops;
            }
            side.frontier.push(node);
        }
    }
    all_fit
}
