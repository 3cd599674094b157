//! Writes to a generation, each guarded by its checkpoint.

use std::sync::LazyLock;

use neo4rs::BoltType;
use veinway_model::{AssetId, AssetKind, Edge};

use super::{
    Neo4j, Patience, Scope,
    layout::{COLUMN_EDGE, DATASET_EDGE, find, indexable, label, labels, pack},
};
use crate::{Error, Result};

const DELETED_AT_ONCE: i64 = 10_000;

/// One transaction's writes, applied in this order. About 10,000 items load fastest.
#[derive(Clone, Debug, Default)]
pub struct Batch {
    /// Created or updated.
    pub nodes: Vec<Node>,
    /// Updated if they are in the graph, and otherwise ignored.
    pub renamed: Vec<Node>,
    /// Created or updated. Both ends must be in `nodes` or in the graph, or the batch fails.
    pub opened: Vec<DescribedEdge>,
    /// Known by id and ends. An end that is left with no edge goes too.
    pub closed: Vec<Edge>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Node {
    pub id: AssetId,
    pub kind: AssetKind,
    pub name: String,
    pub qualified_name: String,
}

/// An edge, with what people want to read on it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DescribedEdge {
    pub edge: Edge,
    pub job_name: Option<String>,
    pub expression: Option<String>,
}

impl Neo4j {
    /// Applies `batch` and moves the checkpoint from `expected` to `checkpoint`, all or nothing.
    /// Expecting `None` begins the generation.
    ///
    /// If the checkpoint is another, the error is [`Error::Stale`]; if there is none, because the
    /// generation was wiped or dropped, [`Error::Missing`]. After [`Error::Unavailable`] the batch
    /// may have been applied: [`checkpoint`](Self::checkpoint) tells.
    pub async fn apply(
        &self,
        scope: Scope,
        expected: Option<&str>,
        checkpoint: &str,
        batch: &Batch,
    ) -> Result<()> {
        if expected.is_none() {
            self.begin(scope).await?;
        }
        let opened = |of_datasets: bool| -> BoltType {
            let is_wanted = |open: &&DescribedEdge| open.edge.usage.is_none() == of_datasets;
            batch.opened.iter().filter(is_wanted).map(opened_row).collect()
        };
        let closed = batch.closed.iter().map(|edge| BoltType::from_iter(edge_key(edge)));
        let query = self.scoped(scope, &APPLY).params([
            ("expected", expected.into()),
            ("checkpoint", checkpoint.into()),
            ("nodes", batch.nodes.iter().map(node_row).collect()),
            ("renamed", batch.renamed.iter().map(node_row).collect()),
            (DATASET_EDGE, opened(true)),
            (COLUMN_EDGE, opened(false)),
            ("closed", closed.collect::<BoltType>()),
        ]);
        match self.client.ask::<Option<String>>(query, Patience::Long).await {
            Ok(Some(found)) if found.as_deref() == expected => Ok(()),
            Ok(Some(found @ Some(_))) => Err(Error::Stale { found }),
            Ok(_) => Err(Error::Missing),
            Err(Error::Other(error)) if error.to_string().contains("ArithmeticError") => {
                Err(Error::other("an end of an opened edge is neither in the batch nor in Neo4j"))
            }
            Err(error) => Err(error),
        }
    }

    async fn begin(&self, scope: Scope) -> Result<()> {
        // Whatever wiped the last generation may have taken the indexes too.
        self.prepare().await?;
        let cypher = "MERGE (c:VeinwayCheckpoint {scope: $scope}) ON CREATE
            SET c.prefix = $prefix, c.tenant = $tenant, c.generation = $generation, c.locks = 0";
        let query = (self.scoped(scope, cypher).param("prefix", &*self.prefix))
            .params([("tenant", scope.tenant.0), ("generation", scope.generation.0)]);
        self.client.ask::<()>(query, Patience::Long).await.map(drop)
    }

    /// Deletes a generation in many small transactions. It is missing to walks and writers from the
    /// first of them, and listed by [`generations`](Self::generations) until the last.
    pub async fn drop_generation(&self, scope: Scope) -> Result<()> {
        let checkpoint = "MATCH (c:VeinwayCheckpoint {scope: $scope})";
        let retire = format!("{checkpoint} SET c.dropped = true REMOVE c.value");
        self.client.ask::<()>(self.scoped(scope, &retire), Patience::Long).await?;

        let delete = "MATCH (n:VeinwayAsset) USING INDEX n:VeinwayAsset(scope, id)
            WHERE n.scope = $scope AND n.id IS NOT NULL
            WITH n LIMIT $limit DETACH DELETE n RETURN count(*) AS result";
        let delete = self.scoped(scope, delete).param("limit", DELETED_AT_ONCE);
        while self.client.ask(delete.clone(), Patience::Long).await? > Some(0_i64) {}

        let forget = self.scoped(scope, &format!("{checkpoint} WHERE c.dropped DELETE c"));
        self.client.ask::<()>(forget, Patience::Long).await.map(drop)
    }
}

// Rows are lists, as maps would spell out their keys for every row.

fn node_row(node: &Node) -> BoltType {
    let text = [&label(node.kind), &node.name, indexable(&node.qualified_name)];
    [BoltType::from(node.id.0)].into_iter().chain(text.map(BoltType::from)).collect()
}

fn edge_key(edge: &Edge) -> [BoltType; 3] {
    [edge.id.0, edge.from.0, edge.to.0].map(BoltType::from)
}

fn opened_row(DescribedEdge { edge, job_name, expression }: &DescribedEdge) -> BoltType {
    let (packed, usage) = (pack(edge), edge.usage.map(<&str>::from));
    let text = [Some(&*packed), usage, job_name.as_deref(), expression.as_deref()];
    edge_key(edge).into_iter().chain(text.map(BoltType::from)).collect()
}

/// Returns the checkpoint that it found, or no row if the generation is gone.
static APPLY: LazyLock<String> = LazyLock::new(|| {
    let describe = format!(
        "SET n.name = row[2], n.qualifiedName = row[3]
        WITH n, row WHERE NOT row[1] IN labels(n) REMOVE n:{} SET n:$(row[1])",
        labels().collect::<Vec<_>>().join(":"),
    );
    let ends = format!("{} {}", find("source", "row[1]"), find("target", "row[2]"));
    // Cypher has no statement that raises an error, so a missing end divides by zero.
    let [open_datasets, open_columns] = [DATASET_EDGE, COLUMN_EDGE].map(|kind| {
        format!(
            "CALL () {{
                UNWIND ${kind} AS row {ends}
                MERGE (source)-[r:{kind} {{id: row[0]}}]->(target)
                SET r.packed = row[3], r.use = row[4], r.job = row[5], r.expression = row[6]
                RETURN 1 / toInteger(count(*) >= size(${kind})) AS {kind}
            }}"
        )
    });
    let find_renamed = find("n", "row[0]");
    // The first SET takes the checkpoint's lock, so the value read after it cannot go stale.
    format!(
        "MATCH (c:VeinwayCheckpoint {{scope: $scope}}) SET c.locks = c.locks + 1
        WITH c, c.value AS found WHERE c.dropped IS NULL
        CALL (c, found) {{
            WITH c WHERE found = $expected OR (found IS NULL AND $expected IS NULL)
            SET c.value = $checkpoint
            WITH c
            CALL () {{
                UNWIND $nodes AS row MERGE (n:VeinwayAsset {{scope: $scope, id: row[0]}}) {describe}
            }}
            CALL () {{ UNWIND $renamed AS row {find_renamed} {describe} }}
            {open_datasets}
            {open_columns}
            CALL () {{
                UNWIND $closed AS row {ends}
                OPTIONAL MATCH (source)-[r:{DATASET_EDGE}|{COLUMN_EDGE} {{id: row[0]}}]->(target)
                DELETE r
                WITH collect(source) + collect(target) AS ends UNWIND ends AS n
                WITH DISTINCT n WHERE NOT EXISTS {{ (n)--() }} DELETE n
            }}
        }}
        RETURN found AS result"
    )
});
