//! How assets and edges are spelled in Neo4j.

use strum::VariantArray;
use veinway_model::{AssetId, AssetKind, Edge, EdgeId};

use crate::{Error, Result};

pub const DATASET_EDGE: &str = "LINEAGE_TO";
pub const COLUMN_EDGE: &str = "DERIVED_FROM";

pub fn label(kind: AssetKind) -> String {
    format!("{kind:?}")
}

pub fn labels() -> impl Iterator<Item = String> {
    AssetKind::VARIANTS.iter().copied().map(label)
}

pub fn schema() -> impl Iterator<Item = String> {
    let constraints = [
        "CREATE CONSTRAINT veinway_checkpoint IF NOT EXISTS
            FOR (c:VeinwayCheckpoint) REQUIRE c.scope IS UNIQUE",
        "CREATE CONSTRAINT veinway_asset IF NOT EXISTS
            FOR (n:VeinwayAsset) REQUIRE (n.scope, n.id) IS UNIQUE",
    ];
    let indexes = labels().map(|label| {
        format!("CREATE INDEX veinway_{label} IF NOT EXISTS FOR (n:{label}) ON (n.qualifiedName)")
    });
    constraints.into_iter().map(String::from).chain(indexes)
}

/// Binds `node` to the asset whose id is the Cypher expression `id`. Without the hint, a plan made
/// while the graph was small would go on scanning it as it grows.
pub fn find(node: &str, id: &str) -> String {
    format!(
        "MATCH ({node}:VeinwayAsset {{scope: $scope, id: {id}}})
        USING INDEX {node}:VeinwayAsset(scope, id)"
    )
}

/// The start of a name that fits an index key of 8,164 bytes. A longer one would fail its batch.
pub fn indexable(name: &str) -> &str {
    &name[..name.floor_char_boundary(8_000)]
}

/// A whole edge as one property, so that a walk reads one value for it and none of its nodes.
pub fn pack(edge: &Edge) -> String {
    let Edge { id, from, to, job, usage, to_dataset, to_kind } = edge;
    let job = job.map(|job| job.0.to_string()).unwrap_or_default();
    let usage = usage.map(<&str>::from).unwrap_or_default();
    format!("{},{},{},{job},{usage},{},{to_kind}", id.0, from.0, to.0, to_dataset.0)
}

pub fn unpack(packed: Vec<String>) -> Result<Vec<Edge>> {
    let corrupt = |text: &str| Error::other(format!("an edge in Neo4j is corrupt: `{text}`"));
    packed.iter().map(|text| parse(text).ok_or_else(|| corrupt(text))).collect()
}

fn parse(text: &str) -> Option<Edge> {
    let mut fields = text.split(',');
    let [id, from, to, job, usage, to_dataset, to_kind] = std::array::from_fn(|_| fields.next());
    let asset = |field: &str| field.parse().ok().map(AssetId);
    Some(Edge {
        id: EdgeId(id?.parse().ok()?),
        from: asset(from?)?,
        to: asset(to?)?,
        job: if job?.is_empty() { None } else { Some(asset(job?)?) },
        usage: if usage?.is_empty() { None } else { Some(usage?.parse().ok()?) },
        to_dataset: asset(to_dataset?)?,
        to_kind: to_kind?.parse().ok()?,
    })
}
