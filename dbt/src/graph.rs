//! The dependencies that a project declares, between those of its nodes that are relations.

use itertools::{Itertools, chain};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::manifest::{Manifest, Node};

type Edges<'a> = FxHashMap<&'a str, Vec<&'a str>>;

pub(crate) struct Graph<'a> {
    manifest: &'a Manifest,
    parents: Edges<'a>,
    children: Edges<'a>,
    /// The length of the longest path to each node. A node on or behind a cycle has none.
    depths: FxHashMap<&'a str, usize>,
}

impl<'a> Graph<'a> {
    pub fn new(manifest: &'a Manifest) -> Self {
        let Manifest { nodes, sources, exposures, .. } = manifest;
        let Manifest { metrics, semantic_models, saved_queries, functions, .. } = manifest;
        let nodes = chain!(nodes, sources, exposures).map(|(id, node)| (id, &node.depends_on));
        let links = chain!(metrics, semantic_models, saved_queries, functions);
        let all = nodes.chain(links.map(|(id, link)| (id, &link.depends_on))).collect_vec();
        let known: FxHashSet<_> = all.iter().map(|(id, _)| *id).collect();

        let (mut parents, mut children) = (Edges::default(), Edges::default());
        for (id, depends_on) in all {
            let own = depends_on.nodes.iter().filter(|parent| known.contains(parent)).unique();
            let own = own.map(String::as_str).collect_vec();
            own.iter().for_each(|parent| children.entry(parent).or_default().push(id));
            parents.insert(id, own);
        }
        let depths = depths(&parents, &children);
        Self { manifest, parents, children, depths }
    }

    pub fn node(&self, id: &str) -> Option<&'a Node> {
        self.manifest.nodes.get(id).or_else(|| self.manifest.sources.get(id))
    }

    /// Sorts a node after all that it depends on.
    pub fn rank<'i>(&self, id: &'i str) -> (usize, &'i str) {
        (self.depths.get(id).copied().unwrap_or(usize::MAX), id)
    }

    pub fn parents(&self, id: &str) -> &[&'a str] {
        self.parents.get(id).map_or(&[], Vec::as_slice)
    }

    /// The relations that a node reads: itself, or through ephemeral models, metrics and the like.
    pub fn inputs(&self, id: &str) -> Vec<&'a str> {
        self.nearest_relations(id, &self.parents)
    }

    /// The relations into which an ephemeral model is inlined.
    pub fn consumers(&self, id: &str) -> Vec<&'a str> {
        self.nearest_relations(id, &self.children)
    }

    fn nearest_relations(&self, id: &str, edges: &Edges<'a>) -> Vec<&'a str> {
        let mut pending = edges.get(id).cloned().unwrap_or_default();
        let (mut seen, mut found) = (FxHashSet::default(), Vec::new());
        while let Some(next) = pending.pop() {
            match self.node(next) {
                _ if !seen.insert(next) => {}
                Some(node) if node.is_relation() => found.push(next),
                _ => pending.extend(edges.get(next).into_iter().flatten()),
            }
        }
        found.sort_by_key(|id| self.rank(id));
        found
    }
}

fn depths<'a>(parents: &Edges<'a>, children: &Edges<'a>) -> FxHashMap<&'a str, usize> {
    let mut waiting: FxHashMap<_, _> = parents.iter().map(|(id, own)| (*id, own.len())).collect();
    let mut level =
        waiting.iter().filter(|(_, count)| **count == 0).map(|(id, _)| *id).collect_vec();
    let (mut depths, mut depth) = (FxHashMap::default(), 0);
    while !level.is_empty() {
        depths.extend(level.iter().map(|id| (*id, depth)));
        let next = level.iter().filter_map(|id| children.get(id)).flatten().copied();
        let is_ready = |child: &&'a str| {
            *waiting.entry(*child).and_modify(|count| *count -= 1).or_default() == 0
        };
        (level, depth) = (next.filter(is_ready).collect(), depth + 1);
    }
    depths
}
