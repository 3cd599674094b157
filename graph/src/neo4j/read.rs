//! One generation as a [`Frontier`]. Each answer is a single row that holds a list.

use async_trait::async_trait;
use neo4rs::{BoltType, Query};
use serde::de::DeserializeOwned;
use strum::VariantArray;
use veinway_model::{AssetId, AssetKind, Edge};

use super::{
    Neo4j, Patience, Scope,
    layout::{COLUMN_EDGE, DATASET_EDGE, find, label, unpack},
};
use crate::{Direction, Error, Frontier, KindCounts, Layer, LineageQuery, Result};

/// Cypher takes a depth only as a literal, and plans a statement anew for each.
const MAX_LITERAL_DEPTH: u32 = 100;
/// Surroundings with more edges than this for each node shown are cheaper to walk level by level.
const EDGES_PER_NODE: usize = 10;
const MAX_SURROUNDINGS: usize = 100_000;

/// One generation of one tenant's graph.
#[derive(Clone)]
pub struct Neo4jGraph {
    pub(super) neo4j: Neo4j,
    pub(super) scope: Scope,
}

#[derive(Debug)]
pub struct EdgePage {
    pub edges: Vec<Edge>,
    /// The `after` of the next page, or `None` if this was the last.
    pub next: Option<AssetId>,
}

impl Neo4jGraph {
    /// The edges that leave the next `nodes` assets, in order of asset id.
    pub async fn scan(&self, after: Option<AssetId>, nodes: u32) -> Result<EdgePage> {
        let cypher = format!(
            "MATCH (n:VeinwayAsset) USING INDEX n:VeinwayAsset(scope, id)
            WHERE n.scope = $scope AND n.id > $after
            WITH n ORDER BY n.scope, n.id LIMIT $nodes
            OPTIONAL MATCH (n)-[r:{DATASET_EDGE}|{COLUMN_EDGE}]->()
            WITH [max(n.id), collect(r.packed)] AS result"
        );
        let query = (self.checked(&cypher).param("nodes", i64::from(nodes.max(1))))
            .param("after", after.map_or(i64::MIN, |after| after.0));
        let (last, edges): (Option<i64>, _) = self.read(query, Patience::Long).await?;
        Ok(EdgePage { edges: unpack(edges)?, next: last.map(AssetId) })
    }

    /// Returns the one `result` of `cypher`, but no row if the generation is gone. A drop clears the
    /// checkpoint first and this reads it last, so a half-dropped graph never answers.
    fn checked(&self, cypher: &str) -> Query {
        let check = "MATCH (c:VeinwayCheckpoint {scope: $scope}) WHERE c.value IS NOT NULL";
        self.neo4j.scoped(self.scope, &format!("{cypher} {check} RETURN result"))
    }

    fn in_layer(&self, cypher: &str, layer: Layer) -> Query {
        self.checked(cypher).param("uses", layer.uses().map(<&str>::from).collect::<BoltType>())
    }

    async fn read<T: DeserializeOwned>(&self, query: Query, patience: Patience) -> Result<T> {
        self.neo4j.client.require_responsive()?;
        self.neo4j.client.ask(query, patience).await?.ok_or(Error::Missing)
    }
}

fn ids(assets: &[AssetId]) -> BoltType {
    assets.iter().map(|asset| asset.0).collect()
}

fn arrow(direction: Direction, variable: &str, layer: Layer, length: &str) -> String {
    let types = match (layer.contains(None), layer.uses().next()) {
        (true, None) => DATASET_EDGE,
        (true, Some(_)) => &format!("{DATASET_EDGE}|{COLUMN_EDGE}"),
        (false, _) => COLUMN_EDGE,
    };
    match direction {
        Direction::Upstream => format!("<-[{variable}:{types}{length}]-"),
        Direction::Downstream => format!("-[{variable}:{types}{length}]->"),
    }
}

/// Binds each edge `r` of the layer that leads from `n`, and its far end `m`.
fn step(direction: Direction, layer: Layer) -> String {
    let is_whole = layer == Layer::DATASETS || layer == Layer::ALL;
    let filter = if is_whole { "" } else { "WHERE r.use IN $uses" };
    format!("MATCH (n){}(m) {filter}", arrow(direction, "r", layer, ""))
}

#[async_trait]
impl Frontier for Neo4jGraph {
    async fn expand(
        &self,
        nodes: &[AssetId],
        direction: Direction,
        layer: Layer,
    ) -> Result<Vec<Edge>> {
        let (find, step) = (find("n", "id"), step(direction, layer));
        let cypher = format!("UNWIND $nodes AS id {find} {step} WITH collect(r.packed) AS result");
        let query = self.in_layer(&cypher, layer).param("nodes", ids(nodes));
        unpack(self.read(query, Patience::Short).await?)
    }

    async fn count_hidden(
        &self,
        nodes: &[AssetId],
        direction: Direction,
        layer: Layer,
        shown: &[AssetId],
    ) -> Result<Vec<(AssetId, usize)>> {
        let (find, step) = (find("n", "id"), step(direction, layer));
        let cypher = format!(
            "UNWIND $nodes AS id {find} {step}
            WITH DISTINCT id, m WHERE NOT m.id IN $shown
            WITH id, count(*) AS hidden WITH collect([id, hidden]) AS result"
        );
        let query = self.in_layer(&cypher, layer).param("nodes", ids(nodes));
        let counts: Vec<(i64, usize)> =
            self.read(query.param("shown", ids(shown)), Patience::Short).await?;
        Ok(counts.into_iter().map(|(id, hidden)| (AssetId(id), hidden)).collect())
    }

    /// Here and below, `DISTINCT` on the far end is what makes Neo4j search breadth first, where
    /// it would otherwise enumerate paths.
    async fn count_downstream(&self, start: AssetId) -> Result<Option<KindCounts>> {
        let kinds = AssetKind::VARIANTS;
        let cases = (kinds.iter().enumerate())
            .map(|(index, &kind)| format!("WHEN n:{} THEN {index} ", label(kind)))
            .collect::<String>();
        let cypher = format!(
            "{} MATCH (start)-[:{DATASET_EDGE}*1..]->(n) WITH DISTINCT start, n WHERE n <> start
            WITH CASE {cases} END AS kind, count(*) AS assets
            WITH collect([kind, assets]) AS result",
            find("start", "$start"),
        );
        let query = self.checked(&cypher).param("start", start.0);
        let counts: Vec<(usize, usize)> = self.read(query, Patience::Long).await?;
        Ok(Some(counts.into_iter().map(|(index, count)| (kinds[index], count)).collect()))
    }

    async fn surroundings(&self, query: &LineageQuery) -> Result<Option<Vec<Edge>>> {
        let LineageQuery { start, upstream, downstream, max_nodes, layer, counts_hidden } = *query;
        if upstream.max(downstream) > MAX_LITERAL_DEPTH {
            return Ok(None);
        }
        let side = |direction, depth: u32| {
            let reach = match depth.checked_sub(u32::from(!counts_hidden)) {
                None => return "[]".into(),
                Some(0) => "WITH start AS n".into(),
                Some(depth) => {
                    let arrow = arrow(direction, "", layer, &format!("*0..{depth}"));
                    format!("MATCH (start){arrow}(n) WITH DISTINCT n")
                }
            };
            format!("COLLECT {{ {reach} {} RETURN r.packed LIMIT $limit }}", step(direction, layer))
        };
        let cypher = format!(
            "OPTIONAL {} WITH {} + {} AS edges
            WITH CASE WHEN size(edges) < $limit THEN edges END AS result",
            find("start", "$start"),
            side(Direction::Upstream, upstream),
            side(Direction::Downstream, downstream),
        );
        let limit = max_nodes.saturating_mul(EDGES_PER_NODE).min(MAX_SURROUNDINGS) as i64;
        let query = self.in_layer(&cypher, layer).param("start", start.0).param("limit", limit);
        self.read::<Option<_>>(query, Patience::Short).await?.map(unpack).transpose()
    }
}
