//! How one asset feeds another.

use rustc_hash::FxHashSet;
use veinway_model::{AssetId, Edge};

use super::{Walk, levels::Levels};
use crate::{Direction, Layer, Result};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Path {
    /// One shortest path, both ends included, and every edge from one of its assets to the next.
    Found { assets: Vec<AssetId>, edges: Vec<Edge> },
    /// There is none.
    Unconnected,
    /// The cap on visited nodes ended the walk before one was found.
    Truncated,
}

impl Walk<'_> {
    /// One shortest path downstream. As in an impact, to reach a column is to reach its dataset.
    pub async fn path(self, from: AssetId, to: AssetId, layer: Layer) -> Result<Path> {
        if from == to {
            return Ok(Path::Found { assets: vec![from], edges: Vec::new() });
        }
        let arrives = |edge: &Edge| edge.to == to || edge.to_dataset == to;
        let mut levels = Levels::new(self, from, Direction::Downstream, layer);
        let mut last = None;
        let assets = loop {
            let look = |edge: &Edge| last = last.or(arrives(edge).then_some(edge.from));
            if !levels.advance(look).await? {
                return Ok(if levels.truncated { Path::Truncated } else { Path::Unconnected });
            }
            if let Some(last) = last {
                break levels.path_through(last, to);
            }
        };

        let steps: FxHashSet<_> = assets.windows(2).map(|step| (step[0], step[1])).collect();
        let mut edges = Vec::new();
        self.cross(&assets[..assets.len() - 1], Direction::Downstream, layer, |edge| {
            if arrives(&edge) || steps.contains(&(edge.from, edge.to)) {
                edges.push(edge);
            }
        })
        .await?;
        edges.sort_unstable_by_key(|edge| edge.id);
        Ok(Path::Found { assets, edges })
    }
}
