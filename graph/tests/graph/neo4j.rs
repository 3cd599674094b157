use std::{
    collections::BTreeSet,
    hash::{BuildHasher, RandomState},
};

use neo4rs::query;
use tokio::{io::AsyncWriteExt, net::TcpListener};
use url::Url;
use veinway_graph::{
    Batch, DescribedEdge, Error, Frontier, Generation, Layer, Neo4j, Neo4jGraph, Node, Scope,
};
use veinway_model::{AssetId, AssetKind, Edge, TenantId};

use crate::{contract::Backend, fixtures::*};

const SCOPE: Scope = Scope { tenant: TenantId::DEFAULT, generation: Generation(1) };

fn url() -> Url {
    std::env::var("VEINWAY_TEST_NEO4J").expect("VEINWAY_TEST_NEO4J is unset").parse().unwrap()
}

/// A generation under a prefix of its own, which also starts each qualified name.
struct Projection {
    neo4j: Neo4j,
    prefix: String,
    graph: Neo4jGraph,
    writes: u32,
}

impl Projection {
    fn node(&self, id: i64, kind: AssetKind, name: &str) -> Node {
        let qualified_name = format!("{}.{name}", self.prefix);
        Node { id: AssetId(id), kind, name: name.into(), qualified_name }
    }

    fn batch(&self, opened: &[Edge], closed: &[Edge]) -> Batch {
        let ends = opened.iter().flat_map(|edge| {
            let from = edge.usage.map_or(kind_of(edge.from.0), |_| AssetKind::Column);
            let to = if edge.to == edge.to_dataset { edge.to_kind } else { AssetKind::Column };
            [(edge.from.0, from), (edge.to.0, to)]
        });
        let node = |(id, kind)| self.node(id, kind, &format!("n{id}"));
        let describe = |&edge: &Edge| DescribedEdge {
            edge,
            job_name: edge.job.map(|job| format!("job{}", job.0)),
            expression: edge.usage.map(|_| "concat('}', `a`, $b)".into()),
        };
        Batch {
            nodes: ends.collect::<BTreeSet<_>>().into_iter().map(node).collect(),
            renamed: Vec::new(),
            opened: opened.iter().map(describe).collect(),
            closed: closed.to_vec(),
        }
    }

    async fn apply(&mut self, batch: &Batch) -> Result<(), Error> {
        let expected = (self.writes > 0).then(|| self.writes.to_string());
        let next = (self.writes + 1).to_string();
        self.neo4j.apply(SCOPE, expected.as_deref(), &next, batch).await?;
        self.writes += 1;
        Ok(())
    }

    /// The sorted column `text` of a person's own query, in which `$p` is the prefix.
    async fn cypher(&self, cypher: &str) -> Vec<String> {
        let url = url();
        let graph = neo4rs::Graph::new(url.as_str(), url.username(), url.password().unwrap());
        let query = query(cypher).param("p", &*self.prefix);
        let mut rows = graph.unwrap().execute(query).await.unwrap();
        let mut texts = Vec::new();
        while let Some(row) = rows.next().await.unwrap() {
            texts.push(row.get("text").unwrap());
        }
        texts.sort();
        texts
    }

    async fn names(&self) -> Vec<String> {
        self.cypher(
            "MATCH (n:VeinwayAsset {scope: $p + '/1/1'}) WHERE n.id IS NOT NULL
            UNWIND labels(n) AS label WITH n, label WHERE label <> 'VeinwayAsset'
            RETURN label + ' ' + n.name AS text",
        )
        .await
    }
}

impl Backend for Projection {
    const RANDOM_GRAPHS: usize = 12;

    async fn load(edges: &[Edge]) -> Self {
        let prefix = format!("test{:x}", RandomState::new().hash_one(()));
        let neo4j = Neo4j::connect(&format!("{}?timeout=30", url()), &prefix).await.unwrap();
        let mut projection = Self { graph: neo4j.graph(SCOPE), neo4j, prefix, writes: 0 };
        projection.write(&[], &[]).await;
        for edges in edges.chunks(10_000) {
            projection.write(edges, &[]).await;
        }
        projection
    }

    async fn write(&mut self, opened: &[Edge], closed: &[Edge]) {
        self.apply(&self.batch(opened, closed)).await.unwrap();
    }

    async fn scan(&self) -> Vec<Edge> {
        let (mut edges, mut after) = (Vec::new(), None);
        loop {
            let page = self.graph.scan(after, 7).await.unwrap();
            edges.extend(page.edges);
            after = page.next;
            if after.is_none() {
                return edges;
            }
        }
    }

    fn graph(&self) -> &dyn Frontier {
        &self.graph
    }

    async fn discard(self) {
        self.neo4j.drop_generation(SCOPE).await.unwrap();
        assert_eq!(self.neo4j.generations(SCOPE.tenant).await.unwrap(), []);
        assert_eq!(self.names().await, [""; 0]);
    }
}

contract!(Projection, #[ignore = "needs Neo4j"]);

#[tokio::test]
#[ignore = "needs Neo4j"]
async fn people_can_run_their_own_cypher() {
    let chain = (1..8).map(|n| flow(n, n + 1)).chain([flow(2, 9), by(70, direct(1001, 2001))]);
    let projection = Projection::load(&numbered(chain)).await;
    let tables = "MATCH (:Table {qualifiedName: $p + '.n1'})-[:LINEAGE_TO*1..5]->(t)
        WITH DISTINCT t RETURN t.name AS text";
    assert_eq!(projection.cypher(tables).await, ["n2", "n3", "n4", "n5", "n6", "n9"]);
    let columns = "MATCH (:Column {qualifiedName: $p + '.n1001'})-[r:DERIVED_FROM]->(c:Column)
        UNWIND [c.name, r.use, r.job, r.expression] AS text RETURN text";
    let expected = ["DIRECT", "concat('}', `a`, $b)", "job70", "n2001"];
    assert_eq!(projection.cypher(columns).await, expected);
    projection.discard().await;
}

#[tokio::test]
#[ignore = "needs Neo4j"]
async fn nodes_follow_renames_and_leave_with_their_last_edge() {
    let edges = flows([(1, 2), (2, 3)]);
    let mut projection = Projection::load(&edges).await;
    let mut long = projection.node(2, AssetKind::Table, "long");
    long.qualified_name = "表".repeat(5_000);
    let absent = projection.node(4, AssetKind::Table, "absent");
    let renamed = vec![projection.node(1, AssetKind::Topic, "events"), long, absent];
    projection.apply(&Batch { renamed, closed: vec![edges[1]], ..Batch::default() }).await.unwrap();
    assert_eq!(projection.names().await, ["Table long", "Topic events"]);
    projection.discard().await;
}

#[tokio::test]
#[ignore = "needs Neo4j"]
async fn a_batch_with_an_unknown_end_writes_nothing() {
    let mut projection = Projection::load(&[]).await;
    let mut batch = projection.batch(&flows([(1, 2), (2, 3)]), &[]);
    batch.nodes.pop();
    let error = projection.apply(&batch).await.unwrap_err();
    assert!(error.to_string().contains("an end of an opened edge"), "{error}");
    assert_eq!(projection.names().await, [""; 0]);
    assert_eq!(projection.neo4j.checkpoint(SCOPE).await.unwrap().as_deref(), Some("1"));
    projection.discard().await;
}

#[tokio::test]
#[ignore = "needs Neo4j"]
async fn a_stale_worker_brings_nothing_back() {
    let edges = flows([(1, 2)]);
    let mut projection = Projection::load(&edges).await;
    projection.write(&[], &edges).await;
    for expected in [None, Some("1")] {
        let late =
            projection.neo4j.apply(SCOPE, expected, "2", &projection.batch(&edges, &[])).await;
        assert!(matches!(&late, Err(Error::Stale { found: Some(at) }) if at == "3"), "{late:?}");
    }
    assert_eq!(projection.scan().await, []);
    assert_eq!(projection.neo4j.checkpoint(SCOPE).await.unwrap().as_deref(), Some("3"));
    projection.discard().await;
}

#[tokio::test]
#[ignore = "needs Neo4j"]
async fn of_racing_workers_exactly_one_writes() {
    let projection = Projection::load(&[]).await;
    for round in 1..=10 {
        let mut workers = tokio::task::JoinSet::new();
        for worker in 0..6 {
            let neo4j = projection.neo4j.clone();
            let batch = projection.batch(&flows([(round, 100 + worker)]), &[]);
            let (expected, next) = (round.to_string(), (round + 1).to_string());
            workers.spawn(async move { neo4j.apply(SCOPE, Some(&expected), &next, &batch).await });
        }
        let outcomes = workers.join_all().await;
        let refused = outcomes.iter().filter(|outcome| matches!(outcome, Err(Error::Stale { .. })));
        assert_eq!(refused.count(), 5, "{outcomes:?}");
    }
    assert_eq!(projection.scan().await.len(), 10);
    projection.discard().await;
}

#[tokio::test]
#[ignore = "needs Neo4j"]
async fn tenants_and_generations_keep_apart() {
    let projection = Projection::load(&flows([(1, 2)])).await;
    let neo4j = &projection.neo4j;
    let others =
        [Scope { generation: Generation(2), ..SCOPE }, Scope { tenant: TenantId(2), ..SCOPE }];
    let edges = flows([(1, 3), (3, 2)]);
    for scope in others {
        neo4j.apply(scope, None, "built", &projection.batch(&edges, &[])).await.unwrap();
    }
    assert_eq!(neo4j.generations(SCOPE.tenant).await.unwrap(), [Generation(1), Generation(2)]);
    for scope in others {
        assert_eq!(neo4j.graph(scope).scan(None, 10).await.unwrap().edges.len(), 2);
        neo4j.drop_generation(scope).await.unwrap();
        assert!(matches!(neo4j.graph(scope).scan(None, 10).await, Err(Error::Missing)));
        assert_eq!(projection.walk().impact_count(AssetId(1), None).await.unwrap().total(), 1);
    }
    projection.discard().await;
}

#[tokio::test]
#[ignore = "needs Neo4j"]
async fn a_wiped_graph_is_missing_and_not_empty() {
    let edges = flows([(1, 2)]);
    let mut projection = Projection::load(&edges).await;
    let wipe = "MATCH (n:VeinwayAsset {scope: $p + '/1/1'}) WHERE n.id IS NOT NULL DETACH DELETE n
        WITH count(*) AS assets MATCH (c:VeinwayCheckpoint {prefix: $p}) DELETE c";
    projection.cypher(wipe).await;

    let (walk, start) = (projection.walk(), AssetId(1));
    assert!(matches!(walk.lineage(&around(1, 1, 1, 10)).await, Err(Error::Missing)));
    assert!(matches!(walk.impact(&everything(1, None)).await, Err(Error::Missing)));
    assert!(matches!(walk.impact_count(start, None).await, Err(Error::Missing)));
    assert!(matches!(walk.origins(start, Layer::DATASETS, 1).await, Err(Error::Missing)));
    assert!(matches!(projection.apply(&Batch::default()).await, Err(Error::Missing)));
    assert_eq!(projection.neo4j.checkpoint(SCOPE).await.unwrap(), None);

    projection.writes = 0;
    projection.write(&edges, &[]).await;
    assert_eq!(projection.scan().await, edges);
    projection.discard().await;
}

async fn assert_misconfigured(url: &str, cause: &str) {
    let Err(Error::Config(message)) = Neo4j::connect(url, "test").await else {
        panic!("{url} is not reported as wrong");
    };
    assert!(message.contains(cause) && !message.contains("s3cret"), "{message}");
}

#[tokio::test]
#[ignore = "needs Neo4j"]
async fn a_wrong_password_or_database_is_named() {
    let mut wrong = url();
    wrong.set_password(Some("s3cret")).unwrap();
    assert_misconfigured(wrong.as_str(), "password").await;
    assert_misconfigured(&format!("{}/nowhere", url()), "no such database").await;
    Neo4j::connect(&format!("{}/neo4j", url()), "test").await.unwrap();
}

#[tokio::test]
async fn a_wrong_url_is_named_without_its_password() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let host = listener.local_addr().unwrap();
    tokio::spawn(async move {
        let mut sockets = Vec::new();
        while let Ok((mut socket, _)) = listener.accept().await {
            socket.write_all(b"HTTP/1.1 400 Bad Request\r\n\r\n").await.unwrap();
            sockets.push(socket);
        }
    });
    for (url, cause) in [
        (format!("neo4j:s3cret@{host}"), "bolt://"),
        (format!("http://neo4j:s3cret@{host}"), "bolt://"),
        (format!("bolt://neo4j:s3cret/x@{host}"), "invalid port"),
        (format!("bolt://neo4j:1/s3cret@{host}"), "percent-encode"),
        (format!("bolt://neo4j:s3cret@{host}?timeout=soon"), "`timeout`"),
        (format!("bolt://{host}?password=s3cret"), "options"),
        (format!("bolt://neo4j:s3cret@{host}"), "HTTP port"),
        (format!("bolt+ssc://neo4j:s3cret@{host}"), "TLS"),
    ] {
        assert_misconfigured(&url, cause).await;
    }
    assert!(matches!(Neo4j::new(&format!("bolt://{host}"), "a/b"), Err(Error::Config(_))));
}

#[tokio::test]
async fn a_silent_server_costs_one_time_out() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("bolt://neo4j:s3cret@{}?timeout=0.05", listener.local_addr().unwrap());
    let graph = Neo4j::new(&url, "test").unwrap().graph(SCOPE);
    for cause in ["no answer within 300ms", "a recent call timed out"] {
        let outcome = graph.scan(None, 1).await;
        let is_named = matches!(&outcome, Err(Error::Unavailable(text)) if text.contains(cause));
        assert!(is_named, "{outcome:?}");
    }
    drop(listener);
    assert!(matches!(Neo4j::connect(&url, "test").await, Err(Error::Unavailable(_))));
}
