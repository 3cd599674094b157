//! The JSON that Elasticsearch is sent. It uses nothing that OpenSearch lacks, and no plugin.

use itertools::{Itertools, chain};
use serde::{Serialize, Serializer, ser::SerializeMap};
use serde_json::{Map, Value, json};
use veinway_model::Revision;

use crate::{
    Document, FACET_VALUES, Query, SCAN_PAGE,
    document::Field,
    index::surviving,
    plan::{Leeway, Plan, Probe},
};

/// One shard holds tens of millions of such documents, and makes facet counts exact.
pub fn index_body(alias: &str) -> Value {
    let terms = Field::ALL.iter().map(|field| {
        let mapping = json!({ "type": "keyword", "doc_values": Field::FACETS.contains(field) });
        (field.name(), mapping)
    });
    let rest = [
        ("id", json!({ "type": "long" })),
        ("rank", json!({ "type": "integer" })),
        ("digest", json!({ "type": "long", "index": false })),
        ("checkpoint", json!({ "type": "keyword", "index": false, "doc_values": false })),
    ];
    let properties: Map<_, _> = chain!(terms, rest).map(|(name, how)| (name.into(), how)).collect();
    json!({
        "aliases": { alias: {} },
        "settings": { "number_of_shards": 1, "auto_expand_replicas": "0-1", "refresh_interval": -1 },
        "mappings": { "dynamic": "strict", "properties": properties },
    })
}

/// The body of the `_search` request that answers `query`.
pub fn search_body(query: &Query) -> Value {
    let browse = || json!({ "constant_score": { "filter": is_document() } });
    let filters = query.required().into_iter();
    let mut body = json!({
        "query": { "bool": {
            "must": query.plan.as_ref().map_or_else(browse, clause),
            "filter": filters.map(|(field, any)| json!({ "terms": { field.name(): any } })).collect_vec(),
            "must_not": query.exclusion().iter().map(clause).collect_vec(),
        } },
        "sort": ["_score", "rank", "id"],
        "size": query.first() + 1,
        "track_total_hits": true,
        "stored_fields": "_none_",
    });
    if let Some(after) = query.after() {
        body["search_after"] = json!([after.points, after.rank, after.id]);
    }
    if query.wants_facets() {
        for name in Field::FACETS.map(Field::name) {
            body["aggs"][name] = json!({ "terms": { "field": name, "size": FACET_VALUES } });
        }
    }
    body
}

pub fn scan_body(after: Option<i64>) -> Value {
    let mut body = json!({
        "query": is_document(),
        "sort": ["id", "digest"],
        "size": SCAN_PAGE,
        "track_total_hits": false,
        "stored_fields": "_none_",
    });
    if let Some(id) = after {
        body["search_after"] = json!([id, i64::MAX]);
    }
    body
}

/// Leaves out tombstones and the checkpoint, which have no terms either.
fn is_document() -> Value {
    json!({ "exists": { "field": "id" } })
}

fn clause(plan: &Plan) -> Value {
    let all = |plans: &[Plan]| plans.iter().map(clause).collect_vec();
    match plan {
        Plan::Probe(probe) => {
            json!({ "constant_score": { "filter": lookup(probe), "boost": probe.points } })
        }
        Plan::Best(plans) => json!({ "dis_max": { "queries": all(plans) } }),
        Plan::All(plans) => json!({ "bool": { "must": all(plans) } }),
    }
}

fn lookup(Probe { field, text, leeway, .. }: &Probe) -> Value {
    let field = field.name();
    match leeway {
        Leeway::None => json!({ "term": { field: text } }),
        Leeway::Prefix => json!({ "prefix": { field: text } }),
        Leeway::MissingLetter => {
            // Only a word of letters may be mistyped, so nothing in it needs escaping.
            let gaps = text.char_indices().skip(1).map(|(at, _)| text.split_at(at));
            json!({ "regexp": { field: gaps.map(|(a, b)| format!("{a}.{b}")).join("|") } })
        }
        // Without this rewrite, only the 50 nearest terms would count.
        Leeway::Edits(edits) => json!({ "fuzzy": { field: {
            "value": text, "fuzziness": edits, "prefix_length": 1, "rewrite": "constant_score",
        } } }),
    }
}

/// The body of the `_bulk` request that makes this write.
pub fn bulk_body(revision: Revision, upserts: &[Document], deletes: &[i64]) -> String {
    bulk_items(revision, upserts, deletes).iter().flat_map(|item| [&item.lines, "\n"]).collect()
}

/// One operation of a bulk request.
pub struct Item {
    pub id: i64,
    pub lines: String,
}

/// A deletion writes an empty document, because the server forgets the version of a deleted one
/// after a minute, and would then let a stale writer bring it back.
pub fn bulk_items(revision: Revision, upserts: &[Document], deletes: &[i64]) -> Vec<Item> {
    let item = |id: i64, source: &str| Item {
        id,
        lines: format!(
            "{{\"index\":{{\"_id\":\"{id}\",\"version\":{},\"version_type\":\"external_gte\"}}}}\n{source}",
            revision.0
        ),
    };
    let upserts = surviving(upserts, deletes).map(|document| {
        let source = serde_json::to_string(&Source(document));
        item(document.id, &source.expect("strings and numbers serialize"))
    });
    chain!(upserts, deletes.iter().map(|&id| item(id, "{}"))).collect()
}

struct Source<'a>(&'a Document);

impl Serialize for Source<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("id", &self.0.id)?;
        map.serialize_entry("rank", &self.0.rank())?;
        map.serialize_entry("digest", &self.0.digest().cast_signed())?;
        let terms = self.0.analyze();
        for &field in Field::ALL.iter().filter(|&&field| !terms.of(field).is_empty()) {
            map.serialize_entry(field.name(), terms.of(field))?;
        }
        map.end()
    }
}
