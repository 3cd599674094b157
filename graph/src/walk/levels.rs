//! Breadth-first search, a level at a time.

use std::{collections::hash_map::Entry, mem};

use rustc_hash::FxHashMap;
use veinway_model::{AssetId, Edge};

use super::Walk;
use crate::{Direction, Layer, MAX_FRONTIER, Result};

impl Walk<'_> {
    /// Passes on the edges of `nodes`, node by node if those are sorted, and then by edge id.
    pub(super) async fn cross(
        self,
        nodes: &[AssetId],
        direction: Direction,
        layer: Layer,
        mut each: impl FnMut(Edge),
    ) -> Result<()> {
        for chunk in nodes.chunks(MAX_FRONTIER) {
            let mut edges = self.graph.expand(chunk, direction, layer).await?;
            edges.sort_unstable_by_key(|edge| (direction.near(edge), edge.id));
            // A graph in memory never suspends, so a long walk would keep its thread to itself.
            if edges.len() + chunk.len() >= MAX_FRONTIER {
                tokio::task::yield_now().await;
            }
            edges.into_iter().for_each(&mut each);
        }
        tokio::task::consume_budget().await;
        Ok(())
    }
}

pub(super) struct Levels<'a> {
    walk: Walk<'a>,
    direction: Direction,
    layer: Layer,
    /// The node from which each was first reached. The start is its own parent.
    parents: FxHashMap<AssetId, AssetId>,
    /// The nodes `depth` hops away, by id. They have not been expanded.
    pub frontier: Vec<AssetId>,
    pub depth: u32,
    pub truncated: bool,
}

impl<'a> Levels<'a> {
    pub fn new(walk: Walk<'a>, start: AssetId, direction: Direction, layer: Layer) -> Self {
        let parents = FxHashMap::from_iter([(start, start)]);
        Self { walk, direction, layer, parents, frontier: vec![start], depth: 0, truncated: false }
    }

    /// Goes one hop further and passes on every edge crossed. False when the search is over.
    pub async fn advance(&mut self, mut each: impl FnMut(&Edge)) -> Result<bool> {
        if self.frontier.is_empty() {
            return Ok(false);
        }
        if self.parents.len() > self.walk.max_visited {
            self.truncated = true;
            return Ok(false);
        }
        let Self { walk, direction, layer, .. } = *self;
        let nodes = mem::take(&mut self.frontier);
        walk.cross(&nodes, direction, layer, |edge| {
            if let Entry::Vacant(entry) = self.parents.entry(direction.far(&edge)) {
                self.frontier.push(*entry.key());
                entry.insert(direction.near(&edge));
            }
            each(&edge);
        })
        .await?;
        self.frontier.sort_unstable();
        self.depth += 1;
        Ok(true)
    }

    /// A shortest way back from a visited node to the start, both included.
    pub fn way_back(&self, node: AssetId) -> Vec<AssetId> {
        let parent = |node: &AssetId| Some(self.parents[node]).filter(|parent| parent != node);
        std::iter::successors(Some(node), parent).collect()
    }

    /// A shortest path from the start to a visited node, and then to `last`.
    pub fn path_through(&self, node: AssetId, last: AssetId) -> Vec<AssetId> {
        self.way_back(node).into_iter().rev().chain([last]).collect()
    }
}
