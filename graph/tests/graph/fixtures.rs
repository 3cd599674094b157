//! Short ways to write edges and questions. Dataset `d` holds the columns `d * 1000 + n`.

use veinway_graph::{ImpactQuery, Layer, LineageQuery};
use veinway_model::{AssetId, AssetKind, ColumnUse, Edge, EdgeId};

pub fn kind_of(dataset: i64) -> AssetKind {
    if dataset % 10 == 9 { AssetKind::Dashboard } else { AssetKind::Table }
}

pub fn flow(from: i64, to: i64) -> Edge {
    Edge {
        id: EdgeId(0),
        from: AssetId(from),
        to: AssetId(to),
        job: None,
        usage: None,
        to_dataset: AssetId(to),
        to_kind: kind_of(to),
    }
}

pub fn direct(from: i64, to: i64) -> Edge {
    Edge { to: AssetId(to), usage: Some(ColumnUse::Direct), ..flow(from, to / 1000) }
}

pub fn decides(from: i64, dataset: i64, usage: ColumnUse) -> Edge {
    Edge { usage: Some(usage), ..flow(from, dataset) }
}

pub fn by(job: i64, edge: Edge) -> Edge {
    Edge { job: Some(AssetId(job)), ..edge }
}

pub fn numbered(edges: impl IntoIterator<Item = Edge>) -> Vec<Edge> {
    edges.into_iter().zip(1..).map(|(edge, id)| Edge { id: EdgeId(id), ..edge }).collect()
}

pub fn flows(pairs: impl IntoIterator<Item = (i64, i64)>) -> Vec<Edge> {
    numbered(pairs.into_iter().map(|(from, to)| flow(from, to)))
}

pub fn around(start: i64, upstream: u32, downstream: u32, max_nodes: usize) -> LineageQuery {
    LineageQuery {
        start: AssetId(start),
        upstream,
        downstream,
        max_nodes,
        layer: Layer::DATASETS,
        counts_hidden: true,
    }
}

pub fn everything(start: i64, kinds: Option<&[AssetKind]>) -> ImpactQuery<'_> {
    ImpactQuery { start: AssetId(start), kinds, first: usize::MAX, after: None }
}

pub fn numbers(assets: &[AssetId]) -> Vec<i64> {
    assets.iter().map(|asset| asset.0).collect()
}
