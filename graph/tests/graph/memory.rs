use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering},
};

use veinway_graph::{Direction, Frontier, ImpactQuery, Layer, MemoryGraph, Result, Walk};
use veinway_model::{AssetId, Edge, Revision};

use crate::{contract::Backend, fixtures::*};

impl Backend for MemoryGraph {
    const RANDOM_GRAPHS: usize = 150;

    async fn load(edges: &[Edge]) -> Self {
        Self::new(edges.iter().copied(), Revision(1))
    }

    async fn write(&mut self, opened: &[Edge], closed: &[Edge]) {
        self.apply(opened, closed, Revision(self.revision().0 + 1));
    }

    async fn scan(&self) -> Vec<Edge> {
        assert_eq!(self.edges().count(), self.edge_count());
        self.edges().collect()
    }

    fn graph(&self) -> &dyn Frontier {
        self
    }

    async fn discard(self) {}
}

contract!(MemoryGraph);

#[test]
fn a_late_write_brings_nothing_back() {
    let (graph, edges) = (MemoryGraph::default(), flows([(1, 2)]));
    graph.apply(&edges, &[], Revision(1));
    graph.apply(&[], &edges, Revision(2));
    graph.apply(&edges, &[], Revision(1));
    assert_eq!((graph.edge_count(), graph.revision()), (0, Revision(2)));
}

#[tokio::test]
async fn a_page_of_impact_walks_no_further_than_it_must() {
    struct Counting(MemoryGraph, AtomicUsize);

    #[async_trait::async_trait]
    impl Frontier for Counting {
        async fn expand(&self, ids: &[AssetId], to: Direction, layer: Layer) -> Result<Vec<Edge>> {
            self.1.fetch_add(1, Ordering::Relaxed);
            self.0.expand(ids, to, layer).await
        }
    }

    let chain = MemoryGraph::load(&flows((1..100).map(|n| (n, n + 1)))).await;
    let graph = Counting(chain, AtomicUsize::new(0));
    let query = ImpactQuery { first: 2, ..everything(1, None) };
    assert!(Walk::new(&graph).impact(&query).await.unwrap().has_next);
    assert_eq!(graph.1.into_inner(), 3);
}

#[tokio::test]
async fn a_long_walk_lets_a_writer_in_and_survives_it() {
    let edges = flows((2..20_000).flat_map(|n| [(1, n), (n, n + 100_000)]));
    let graph = Arc::new(MemoryGraph::load(&edges).await);
    let writer = Arc::clone(&graph);
    // The runtime has one thread, so this runs only if the walk yields.
    tokio::spawn(async move { writer.apply(&flows([(500_000, 500_001)]), &edges, Revision(2)) });
    let count = graph.walk().impact_count(AssetId(1), None).await.unwrap();
    assert_eq!((graph.revision(), count.total()), (Revision(2), 19_998));
}
