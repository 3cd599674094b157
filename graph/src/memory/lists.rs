//! Adjacency lists threaded through one array: 40 bytes an edge, and no allocation for a node.

use rustc_hash::{FxHashMap, FxHashSet};
use veinway_model::{AssetId, AssetKind, ColumnUse, Edge, EdgeId};

use crate::Direction;

const END: u32 = u32::MAX;
const UP: usize = Direction::Upstream as usize;
const DOWN: usize = Direction::Downstream as usize;

/// An edge, with nodes in place of asset ids. The pairs are indexed by [`Direction`].
pub(super) struct Slot {
    id: EdgeId,
    /// Apart from `has_job`, as an `Option` would take eight bytes more.
    job: AssetId,
    has_job: bool,
    near: [u32; 2],
    next: [u32; 2],
    to_dataset: u32,
    pub usage: Option<ColumnUse>,
    pub to_kind: AssetKind,
}

impl Slot {
    pub fn to(&self) -> u32 {
        self.near[UP]
    }

    fn key(&self) -> (EdgeId, [u32; 2]) {
        (self.id, self.near)
    }
}

/// A node keeps its number after its last edge has gone, so a walk can hold it across writes.
#[derive(Default)]
pub(super) struct Lists {
    nodes: FxHashMap<AssetId, u32>,
    assets: Vec<AssetId>,
    heads: [Vec<u32>; 2],
    slots: Vec<Slot>,
    free: Vec<u32>,
}

impl Lists {
    pub fn node(&self, asset: AssetId) -> Option<u32> {
        self.nodes.get(&asset).copied()
    }

    pub fn node_count(&self) -> u32 {
        self.assets.len() as u32
    }

    pub fn edge_count(&self) -> usize {
        self.slots.len() - self.free.len()
    }

    pub fn slots(&self, node: u32, direction: Direction) -> impl Iterator<Item = &Slot> {
        let side = direction as usize;
        let slot = |at: u32| self.slots.get(at as usize);
        std::iter::successors(slot(self.heads[side][node as usize]), move |s| slot(s.next[side]))
    }

    pub fn edge(&self, slot: &Slot) -> Edge {
        let asset = |node: u32| self.assets[node as usize];
        Edge {
            id: slot.id,
            from: asset(slot.near[DOWN]),
            to: asset(slot.near[UP]),
            job: slot.has_job.then_some(slot.job),
            usage: slot.usage,
            to_dataset: asset(slot.to_dataset),
            to_kind: slot.to_kind,
        }
    }

    /// Stores an edge that stays out of every list until [`link_all`](Self::link_all).
    pub fn push_unlinked(&mut self, edge: &Edge) {
        let slot = self.slot(edge);
        self.slots.push(slot);
    }

    /// Puts each node's outgoing edges side by side, which spares long walks most cache misses.
    pub fn link_all(&mut self) {
        self.slots.sort_unstable_by_key(|slot| slot.near[DOWN]);
        for at in (0..self.slots.len()).rev() {
            self.link(at);
        }
    }

    pub fn insert(&mut self, edge: &Edge) {
        self.push_unlinked(edge);
        let mut at = self.slots.len() - 1;
        if let Some(free) = self.free.pop() {
            at = free as usize;
            self.slots.swap_remove(at);
        }
        self.link(at);
    }

    /// Removes the edges that have the id and the ends of one of these. Each list is read once,
    /// however many of its edges go.
    pub fn remove<'a>(&mut self, edges: impl Iterator<Item = &'a Edge>) {
        let key = |edge: &Edge| Some((edge.id, [self.node(edge.to)?, self.node(edge.from)?]));
        let keys: FxHashSet<_> = edges.filter_map(key).collect();
        for side in [UP, DOWN] {
            for node in keys.iter().map(|(_, near)| near[side]).collect::<FxHashSet<_>>() {
                let (mut previous, mut at) = (END, self.heads[side][node as usize]);
                while let Some(slot) = self.slots.get(at as usize) {
                    let next = slot.next[side];
                    if keys.contains(&slot.key()) {
                        match self.slots.get_mut(previous as usize) {
                            Some(previous) => previous.next[side] = next,
                            None => self.heads[side][node as usize] = next,
                        }
                        self.free.extend((side == DOWN).then_some(at));
                    } else {
                        previous = at;
                    }
                    at = next;
                }
            }
        }
    }

    fn link(&mut self, at: usize) {
        let slot = &mut self.slots[at];
        for side in [UP, DOWN] {
            let head = &mut self.heads[side][slot.near[side] as usize];
            slot.next[side] = std::mem::replace(head, at as u32);
        }
    }

    fn slot(&mut self, edge: &Edge) -> Slot {
        let (from, to) = (self.intern(edge.from), self.intern(edge.to));
        Slot {
            id: edge.id,
            job: edge.job.unwrap_or_default(),
            has_job: edge.job.is_some(),
            near: [to, from],
            next: [END; 2],
            to_dataset: if edge.to_dataset == edge.to { to } else { self.intern(edge.to_dataset) },
            usage: edge.usage,
            to_kind: edge.to_kind,
        }
    }

    fn intern(&mut self, asset: AssetId) -> u32 {
        *self.nodes.entry(asset).or_insert_with(|| {
            self.heads.iter_mut().for_each(|heads| heads.push(END));
            self.assets.push(asset);
            self.assets.len() as u32 - 1
        })
    }
}
