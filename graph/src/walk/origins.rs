//! The original sources of one asset.

use rustc_hash::FxHashSet;
use veinway_model::{AssetId, Edge};

use super::{Walk, levels::Levels};
use crate::{Direction, Layer, Result};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origins {
    /// The nearest ones, by depth and then by id.
    pub sources: Vec<OriginalSource>,
    pub total: usize,
    /// Whether the cap on visited nodes ended the walk, so that there may be more.
    pub truncated: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OriginalSource {
    pub id: AssetId,
    pub depth: u32,
    /// One shortest path as data flows, from `id` to the start: `depth + 1` assets.
    pub path: Vec<AssetId>,
}

impl Walk<'_> {
    /// The `first` nearest assets upstream of `start` that nothing feeds. A cycle that nothing
    /// feeds is a source too, and its farthest member stands for it.
    pub async fn origins(self, start: AssetId, layer: Layer, first: usize) -> Result<Origins> {
        let mut levels = Levels::new(self, start, Direction::Upstream, layer);
        let (mut nodes, mut flows) = (Vec::new(), Vec::new());
        while levels.advance(|edge: &Edge| flows.push((edge.from, edge.to))).await? {
            nodes.extend(levels.frontier.iter().map(|&id| (levels.depth, id)));
        }
        flows.sort_unstable();

        // What feeds a node that was never expanded is unknown, so all below it counts as fed.
        let mut unknown = FxHashSet::default();
        for &node in &levels.frontier {
            flood(&flows, node, &mut unknown).await;
        }
        // Farthest first, a node that no earlier one feeds may still be fed by a later one. The
        // same sieve in the opposite order removes those, and leaves the nearest first.
        for _ in 0..2 {
            let (mut fed, mut unfed) = (unknown.clone(), Vec::new());
            for &(depth, id) in nodes.iter().rev() {
                if flood(&flows, id, &mut fed).await {
                    unfed.push((depth, id));
                }
            }
            nodes = unfed;
        }

        let source = |&(depth, id)| OriginalSource { id, depth, path: levels.way_back(id) };
        let sources = nodes.iter().take(first).map(source).collect();
        Ok(Origins { sources, total: nodes.len(), truncated: levels.truncated })
    }
}

/// Adds `node`, and all that it feeds by the sorted `flows`, to `fed`. False if it was there.
async fn flood(flows: &[(AssetId, AssetId)], node: AssetId, fed: &mut FxHashSet<AssetId>) -> bool {
    if !fed.insert(node) {
        return false;
    }
    let mut pending = vec![node];
    while let Some(node) = pending.pop() {
        let outgoing = &flows[flows.partition_point(|&(from, _)| from < node)..];
        let targets = outgoing.iter().take_while(|&&(from, _)| from == node).map(|&(_, to)| to);
        pending.extend(targets.filter(|&to| fed.insert(to)));
        tokio::task::consume_budget().await;
    }
    true
}
