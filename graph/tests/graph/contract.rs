//! What every backend must answer.

use proptest::{collection::vec, prelude::*, strategy::ValueTree, test_runner::TestRunner};
use veinway_graph::{Frontier, ImpactQuery, Layer, LineageQuery, Path, Walk};
use veinway_model::{AssetId, AssetKind, ColumnUse, Edge};

use crate::{fixtures::*, model};

pub trait Backend {
    const RANDOM_GRAPHS: usize;

    async fn load(edges: &[Edge]) -> Self;
    async fn write(&mut self, opened: &[Edge], closed: &[Edge]);
    async fn scan(&self) -> Vec<Edge>;
    fn graph(&self) -> &dyn Frontier;
    async fn discard(self);

    fn walk(&self) -> Walk<'_> {
        Walk::new(self.graph())
    }
}

macro_rules! contract {
    ($backend:ty $(, #[$ignore:meta])?) => {
        contract! { @each $backend, [$(#[$ignore])?]
            a_hub_is_cut_short_with_true_hidden_counts
            a_cycle_shows_each_asset_once
            diamonds_in_a_row_are_not_enumerated
            the_two_directions_share_the_budget
            a_column_affects_only_what_reads_it
            jobs_are_listed_on_request
            a_cycle_that_nothing_feeds_is_an_origin
            the_cap_on_visited_nodes_is_reported
            random_writes_and_walks_agree_with_the_model
        }
    };
    (@each $backend:ty, $attributes:tt $($name:ident)+) => {
        $(contract! { @one $backend, $attributes $name })+
    };
    (@one $backend:ty, [$($attribute:tt)*] $name:ident) => {
        #[tokio::test]
        $($attribute)*
        async fn $name() {
            $crate::contract::$name::<$backend>().await;
        }
    };
}

/// Each node's id, depth and hidden neighbours; the number of edges; and `truncated`.
async fn picture(walk: Walk<'_>, query: LineageQuery) -> (Vec<(i64, i32, usize)>, usize, bool) {
    let lineage = walk.lineage(&query).await.unwrap();
    let nodes = lineage.nodes.iter().map(|node| (node.id.0, node.depth, node.hidden_neighbors));
    (nodes.collect(), lineage.edges.len(), lineage.truncated)
}

async fn impact_paths(walk: Walk<'_>, query: ImpactQuery<'_>) -> Vec<Vec<i64>> {
    walk.impact(&query).await.unwrap().assets.iter().map(|asset| numbers(&asset.path)).collect()
}

pub async fn a_hub_is_cut_short_with_true_hidden_counts<B: Backend>() {
    let children = (100..56_100).map(|child| (2, child));
    let backend = B::load(&flows(children.chain([(1, 2), (2, 100), (100, 3)]))).await;
    let walk = backend.walk();

    let (nodes, edges, truncated) = picture(walk, around(2, 1, 3, 500)).await;
    assert_eq!((nodes.len(), edges, truncated), (500, 500, true));
    assert_eq!(nodes[..4], [(1, -1, 0), (2, 0, 56_000 - 498), (100, 1, 1), (101, 1, 0)]);

    let at_the_rim = picture(walk, around(1, 0, 1, 500)).await;
    assert_eq!(at_the_rim, (vec![(1, 0, 0), (2, 1, 56_000)], 1, false));

    assert_eq!(walk.impact_count(AssetId(1), None).await.unwrap().total(), 56_002);
    let last = ImpactQuery { after: Some((2, AssetId(56_098))), ..everything(1, None) };
    assert_eq!(impact_paths(walk, last).await, [vec![1, 2, 56_099], vec![1, 2, 100, 3]]);
    backend.discard().await;
}

pub async fn a_cycle_shows_each_asset_once<B: Backend>() {
    let backend = B::load(&flows([(1, 2), (2, 3), (3, 4), (4, 1), (1, 1)])).await;
    assert_eq!(
        picture(backend.walk(), around(1, u32::MAX, u32::MAX, 4)).await,
        (vec![(4, -1, 0), (1, 0, 0), (2, 1, 0), (3, 2, 0)], 5, false)
    );
    assert_eq!(backend.walk().impact_count(AssetId(1), None).await.unwrap().total(), 3);
    backend.discard().await;
}

pub async fn diamonds_in_a_row_are_not_enumerated<B: Backend>() {
    let diamond = |top| [(top, top + 1), (top, top + 2), (top + 1, top + 3), (top + 2, top + 3)];
    let backend = B::load(&flows((0..120).step_by(3).flat_map(diamond))).await;
    let walk = backend.walk();

    let (nodes, edges, truncated) = picture(walk, around(0, 0, 40, 500)).await;
    assert_eq!((nodes.len(), nodes[60], edges, truncated), (61, (60, 40, 2), 80, false));
    assert_eq!(picture(walk, around(60, 80, 80, 500)).await.0.len(), 121);
    assert_eq!(picture(walk, around(0, 0, 80, 500)).await.0.len(), 121);
    assert_eq!(walk.impact_count(AssetId(0), None).await.unwrap().total(), 120);
    let origins = walk.origins(AssetId(120), Layer::DATASETS, 10).await.unwrap();
    assert_eq!((origins.total, origins.sources[0].path.len()), (1, 81));
    backend.discard().await;
}

pub async fn the_two_directions_share_the_budget<B: Backend>() {
    let pairs = (10..20).map(|n| (1, n)).chain((20..23).map(|n| (n, 1))).chain([(30, 20)]);
    let backend = B::load(&flows(pairs)).await;
    let (nodes, _, truncated) = picture(backend.walk(), around(1, 2, 2, 5)).await;
    assert_eq!(nodes, [(20, -1, 1), (21, -1, 0), (1, 0, 9), (10, 1, 0), (11, 1, 0)]);
    assert!(truncated);

    let (nodes, _, truncated) = picture(backend.walk(), around(1, 2, 2, 14)).await;
    assert_eq!((nodes[0], nodes.len(), truncated), ((20, -1, 1), 14, true));
    assert!(!picture(backend.walk(), around(1, 2, 2, 15)).await.2);
    backend.discard().await;
}

pub async fn a_column_affects_only_what_reads_it<B: Backend>() {
    let datasets = [flow(1, 2), flow(2, 9), flow(2, 19), flow(1, 3), flow(3, 29)];
    let values = [direct(1001, 2001), direct(2001, 9001), direct(2002, 19001)];
    let rows = [decides(1002, 3, ColumnUse::Filter)];
    let backend = B::load(&numbered([&datasets[..], &values, &rows].concat())).await;
    let (walk, dashboards) = (backend.walk(), Some(&[AssetKind::Dashboard][..]));

    assert_eq!(impact_paths(walk, everything(1001, dashboards)).await, [[1001, 2001, 9]]);
    assert_eq!(impact_paths(walk, everything(1002, dashboards)).await, [[1002, 3, 29]]);
    assert_eq!(impact_paths(walk, everything(1, dashboards)).await.len(), 3);
    let count = walk.impact_count(AssetId(1001), None).await.unwrap();
    let expected = [(AssetKind::Table, 1), (AssetKind::Column, 2), (AssetKind::Dashboard, 1)];
    assert_eq!(count.by_kind, expected.into());
    backend.discard().await;
}

pub async fn jobs_are_listed_on_request<B: Backend>() {
    let edges = [by(70, flow(1, 2)), by(70, flow(1, 3)), by(9, flow(2, 9)), by(71, flow(5, 2))];
    let backend = B::load(&numbered(edges)).await;
    let walk = backend.walk();
    assert_eq!(impact_paths(walk, everything(1, None)).await.len(), 3);
    assert_eq!(impact_paths(walk, everything(1, Some(&[AssetKind::Job]))).await, [[1, 70]]);
    backend.discard().await;
}

pub async fn a_cycle_that_nothing_feeds_is_an_origin<B: Backend>() {
    let fed_cycle = [(4, 5), (5, 4), (5, 1), (6, 4), (6, 1)];
    let backend = B::load(&flows(fed_cycle.into_iter().chain([(2, 1), (2, 3), (3, 2)]))).await;
    let origins = backend.walk().origins(AssetId(1), Layer::DATASETS, 10).await.unwrap();
    let paths: Vec<_> = origins.sources.iter().map(|source| numbers(&source.path)).collect();
    assert_eq!(paths, [vec![6, 1], vec![3, 2, 1]]);
    backend.discard().await;
}

pub async fn the_cap_on_visited_nodes_is_reported<B: Backend>() {
    let backend = B::load(&flows((1..8).map(|n| (n, n + 1)))).await;
    let walk = backend.walk().max_visited(3);
    let count = walk.impact_count(AssetId(1), None).await.unwrap();
    assert_eq!((count.total(), count.truncated), (3, true));
    assert!(walk.impact(&everything(1, None)).await.unwrap().truncated);
    let origins = walk.origins(AssetId(8), Layer::DATASETS, 10).await.unwrap();
    assert_eq!((origins.total, origins.truncated), (0, true));
    assert_eq!(walk.path(AssetId(1), AssetId(8), Layer::ALL).await.unwrap(), Path::Truncated);
    assert_eq!(walk.path(AssetId(8), AssetId(1), Layer::ALL).await.unwrap(), Path::Unconnected);
    backend.discard().await;
}

fn any_edge() -> impl Strategy<Value = Edge> {
    let column = || (1..10i64, 1..3i64).prop_map(|(dataset, n)| dataset * 1000 + n);
    let usage = prop_oneof![Just(ColumnUse::Filter), Just(ColumnUse::Sort)];
    let edge = prop_oneof![
        3 => (1..10i64, 1..10i64).prop_map(|(from, to)| flow(from, to)),
        4 => (column(), column()).prop_map(|(from, to)| direct(from, to)),
        1 => (column(), 1..10i64, usage).prop_map(|(from, to, usage)| decides(from, to, usage)),
    ];
    (edge, 0..5i64).prop_map(|(edge, job)| match job {
        0 => edge,
        1 => by(edge.to_dataset.0, edge),
        _ => by(70 + job, edge),
    })
}

pub async fn random_writes_and_walks_agree_with_the_model<B: Backend>() {
    let mut runner = TestRunner::deterministic();
    let question = (1..10i64, 0..3i64, 0..4u32, 0..4u32, 1..12usize);
    let case = (vec(any_edge(), 0..70), vec(any::<bool>(), 70), vec(question, 6));
    for _ in 0..B::RANDOM_GRAPHS {
        let (edges, closes, questions) = case.new_tree(&mut runner).unwrap().current();
        let edges = numbered(edges);
        let closes = |edge: &Edge| edge.id.0 % 2 == 0 && closes[edge.id.0 as usize - 1];
        let (closed, open): (Vec<Edge>, Vec<Edge>) = edges.iter().copied().partition(closes);
        let third = edges.len() / 3;

        // The writes overlap, and each comes twice.
        let mut backend = B::load(&edges[..2 * third]).await;
        for (opened, closed) in [(&[][..], &closed[..closed.len() / 2]), (&edges[third..], &closed)]
        {
            backend.write(opened, closed).await;
            backend.write(opened, closed).await;
        }
        let mut scanned = backend.scan().await;
        scanned.sort_by_key(|edge| edge.id);
        assert_eq!(scanned, open);

        for (dataset, column, upstream, downstream, size) in questions {
            let (start, layer) = match column {
                0 => (dataset, Layer::DATASETS),
                1 => (dataset * 1000 + 1, Layer::DIRECT),
                _ => (dataset * 1000 + 2, Layer::columns(&[ColumnUse::Direct, ColumnUse::Sort])),
            };
            let query = LineageQuery { layer, ..around(start, upstream, downstream, size) };
            model::check(backend.walk(), &open, query).await;
        }
        backend.discard().await;
    }
}
