//! One tenant's open edges, held in this process.

mod lists;

use async_trait::async_trait;
use parking_lot::RwLock;
use rustc_hash::FxHashSet;
use strum::VariantArray;
use veinway_model::{AssetId, AssetKind, Edge, Revision};

use self::lists::Lists;
use crate::{Direction, Frontier, KindCounts, Layer, MAX_FRONTIER, Result};

/// One tenant's open edges.
///
/// A walk holds the lock for at most [`MAX_FRONTIER`] nodes at a time. So it never keeps a writer
/// waiting for long, and its later levels may see writes that its earlier ones did not.
#[derive(Default)]
pub struct MemoryGraph {
    state: RwLock<State>,
}

#[derive(Default)]
struct State {
    lists: Lists,
    revision: Revision,
}

/// Builds a [`MemoryGraph`] from distinct edges that arrive a page at a time.
#[derive(Default)]
pub struct MemoryLoader(Lists);

impl Extend<Edge> for MemoryLoader {
    fn extend<I: IntoIterator<Item = Edge>>(&mut self, edges: I) {
        edges.into_iter().for_each(|edge| self.0.push_unlinked(&edge));
    }
}

impl MemoryLoader {
    /// Sorts every edge, so run it off the async threads for a large graph.
    pub fn finish(mut self, revision: Revision) -> MemoryGraph {
        self.0.link_all();
        MemoryGraph { state: RwLock::new(State { lists: self.0, revision }) }
    }
}

impl MemoryGraph {
    /// The graph of these distinct edges.
    pub fn new(edges: impl IntoIterator<Item = Edge>, revision: Revision) -> Self {
        let mut loader = MemoryLoader::default();
        loader.extend(edges);
        loader.finish(revision)
    }

    /// Adds or replaces `opened`, then removes `closed`, in one step. An edge is known by its id
    /// and its two ends. A replay changes nothing, and an older `revision` is ignored.
    pub fn apply(&self, opened: &[Edge], closed: &[Edge], revision: Revision) {
        let key = |edge: &Edge| (edge.id, edge.from, edge.to);
        let mut settled: FxHashSet<_> = closed.iter().map(key).collect();
        let mut state = self.state.write();
        if revision < state.revision {
            return;
        }
        state.lists.remove(opened.iter().chain(closed));
        for edge in opened.iter().rev().filter(|edge| settled.insert(key(edge))) {
            state.lists.insert(edge);
        }
        state.revision = revision;
    }

    /// The last revision that the graph holds.
    pub fn revision(&self) -> Revision {
        self.state.read().revision
    }

    pub fn edge_count(&self) -> usize {
        self.state.read().lists.edge_count()
    }

    /// Every edge, in no order. One that is open throughout appears once, whatever is written.
    pub fn edges(&self) -> impl Iterator<Item = Edge> {
        let nodes = self.state.read().lists.node_count();
        (0..nodes).flat_map(|node| {
            let lists = &self.state.read().lists;
            lists.slots(node, Direction::Downstream).map(|s| lists.edge(s)).collect::<Vec<_>>()
        })
    }
}

#[async_trait]
impl Frontier for MemoryGraph {
    async fn expand(
        &self,
        nodes: &[AssetId],
        direction: Direction,
        layer: Layer,
    ) -> Result<Vec<Edge>> {
        let lists = &self.state.read().lists;
        let nodes = nodes.iter().filter_map(|&asset| lists.node(asset));
        let slots = nodes.flat_map(|node| lists.slots(node, direction));
        Ok(slots.filter(|slot| layer.contains(slot.usage)).map(|slot| lists.edge(slot)).collect())
    }

    /// Node numbers let a bit stand for each visited node, where the walk must hash ids.
    async fn count_downstream(&self, start: AssetId) -> Result<Option<KindCounts>> {
        let Some(start) = self.state.read().lists.node(start) else { return Ok(None) };
        let mut counts = [0; AssetKind::VARIANTS.len()];
        let mut seen = Bits::default();
        seen.insert(start);
        let mut frontier = vec![start];
        while !frontier.is_empty() {
            let mut next = Vec::new();
            for nodes in frontier.chunks(MAX_FRONTIER) {
                if nodes.len() == MAX_FRONTIER {
                    tokio::task::yield_now().await;
                }
                tokio::task::consume_budget().await;
                let lists = &self.state.read().lists;
                for slot in nodes.iter().flat_map(|&n| lists.slots(n, Direction::Downstream)) {
                    if slot.usage.is_none() && seen.insert(slot.to()) {
                        counts[slot.to_kind as usize] += 1;
                        next.push(slot.to());
                    }
                }
            }
            // In this order the next level reads memory front to back.
            next.sort_unstable();
            frontier = next;
        }
        let counts = AssetKind::VARIANTS.iter().copied().zip(counts);
        Ok(Some(counts.filter(|&(_, count)| count > 0).collect()))
    }
}

#[derive(Default)]
struct Bits(Vec<u64>);

impl Bits {
    /// False if `index` was set already.
    fn insert(&mut self, index: u32) -> bool {
        let (word, bit) = (index as usize / 64, 1 << (index % 64));
        if word >= self.0.len() {
            self.0.resize(word + 1, 0);
        }
        let is_new = self.0[word] & bit == 0;
        self.0[word] |= bit;
        is_new
    }
}
