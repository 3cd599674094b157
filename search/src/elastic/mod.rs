//! Indexes on Elasticsearch or OpenSearch, which any number of processes may share.

mod body;
mod bulk;
mod connection;

use std::{collections::HashMap, sync::Arc, time::Duration};

use async_trait::async_trait;
use elasticsearch::{
    GetParts, IndexParts, SearchParts,
    indices::{IndicesCreateParts, IndicesDeleteParts, IndicesGetAliasParts, IndicesRefreshParts},
    params::VersionType,
};
use itertools::Itertools;
use serde::{
    Deserialize,
    de::{DeserializeOwned, IgnoredAny},
};
use serde_json::{Value, json};
use veinway_model::{Revision, TenantId, search::SearchBackend};

use self::connection::Connection;
pub use self::{
    body::{bulk_body, search_body},
    connection::Options,
};
use crate::{
    Cursor, Document, Error, Generation, Index, Page, Query, Result, Scope, document::Field, facet,
};

/// The id of the document that holds the checkpoint. Every other id is a number.
const CHECKPOINT: &str = "checkpoint";
/// Added to an alias, names its index.
const SUFFIX: &str = ".data";
/// How the server refuses a document that it has at a later revision.
const SUPERSEDED: &str = "version_conflict_engine_exception";

pub struct Elasticsearch {
    connection: Arc<Connection>,
    prefix: String,
    write_timeout: Duration,
}

#[derive(Deserialize)]
struct Found<Sort> {
    hits: Hits<Sort>,
    #[serde(default)]
    aggregations: HashMap<String, Buckets>,
}

#[derive(Deserialize)]
struct Hits<Sort> {
    total: Option<Total>,
    hits: Vec<Sorted<Sort>>,
}

#[derive(Deserialize)]
struct Total {
    value: u64,
}

#[derive(Deserialize)]
struct Sorted<Sort> {
    sort: Sort,
}

#[derive(Deserialize)]
struct Buckets {
    buckets: Vec<Bucket>,
}

#[derive(Deserialize)]
struct Bucket {
    key: String,
    doc_count: u32,
}

impl Elasticsearch {
    /// Checks the options, without calling the server.
    pub fn new(options: &Options) -> Result<Self> {
        let prefix = &options.prefix;
        let allowed = |c: char| matches!(c, 'a'..='z' | '0'..='9' | '-' | '_');
        if !prefix.starts_with(char::is_alphanumeric)
            || !prefix.chars().all(allowed)
            || prefix.len() > 100
        {
            return Err(Error::Misconfigured(format!(
                "the index prefix `{prefix}` must be 1 to 100 lower-case letters, digits, `-` or `_`, \
                 starting with a letter or digit"
            )));
        }
        let connection = Connection::new(options)?;
        Ok(Self { connection, prefix: prefix.clone(), write_timeout: options.write_timeout })
    }

    /// Calls the server once. [`Error::Misconfigured`] names a wrong URL, password or certificate;
    /// [`Error::Unavailable`] means that it is down for now.
    pub async fn check(&self) -> Result<()> {
        self.connection.check(&self.prefix).await
    }

    /// The name that an index is read and written by. Writes require it to be an alias, so the
    /// server can't make a new, empty index in place of one that was wiped.
    pub fn alias(&self, scope: Scope) -> String {
        format!("{}.{}.{}", self.prefix, scope.tenant.0, scope.generation.0)
    }

    fn client(&self) -> &elasticsearch::Elasticsearch {
        &self.connection.client
    }

    async fn find<Sort: DeserializeOwned>(&self, scope: Scope, body: Value) -> Result<Found<Sort>> {
        let alias = [&*self.alias(scope)];
        let request = self.client().search(SearchParts::Index(&alias));
        self.connection.call(request.allow_partial_search_results(false).body(body).send()).await
    }
}

#[async_trait]
impl Index for Elasticsearch {
    fn backend(&self) -> SearchBackend {
        SearchBackend::Elasticsearch
    }

    async fn create(&self, scope: Scope) -> Result<()> {
        let (indices, alias) = (self.client().indices(), self.alias(scope));
        let name = alias.clone() + SUFFIX;
        let request =
            indices.create(IndicesCreateParts::Index(&name)).body(body::index_body(&alias));
        let reply =
            self.connection.send(request.request_timeout(self.write_timeout).send()).await?;
        if reply.fault().kind == "resource_already_exists_exception" {
            return Ok(());
        }
        self.connection.read::<IgnoredAny>(&reply).map(drop)
    }

    async fn generations(&self, tenant: TenantId) -> Result<Vec<Generation>> {
        let (indices, start) = (self.client().indices(), format!("{}.{}.", self.prefix, tenant.0));
        let pattern = [&*format!("{start}*{SUFFIX}")];
        let request = indices.get_alias(IndicesGetAliasParts::Index(&pattern));
        let names: HashMap<String, IgnoredAny> = self.connection.call(request.send()).await?;
        let number = |name: &String| name.strip_prefix(&start)?.strip_suffix(SUFFIX)?.parse().ok();
        Ok(names.keys().filter_map(number).map(Generation).sorted().collect())
    }

    async fn drop_index(&self, scope: Scope) -> Result<()> {
        let (indices, name) = (self.client().indices(), [&*(self.alias(scope) + SUFFIX)]);
        let request = indices.delete(IndicesDeleteParts::Index(&name)).ignore_unavailable(true);
        let sent = request.request_timeout(self.write_timeout).send();
        self.connection.call::<IgnoredAny>(sent).await.map(drop)
    }

    async fn write(
        &self,
        scope: Scope,
        revision: Revision,
        upserts: Vec<Document>,
        deletes: Vec<i64>,
    ) -> Result<()> {
        if upserts.is_empty() && deletes.is_empty() {
            return self.checkpoint(scope).await.map(drop);
        }
        let items =
            tokio::task::spawn_blocking(move || body::bulk_items(revision, &upserts, &deletes));
        let items = items.await.map_err(|error| Error::Unavailable(error.to_string()))?;
        self.write_items(&self.alias(scope), &items).await
    }

    async fn publish(&self, scope: Scope, revision: Revision, checkpoint: &str) -> Result<()> {
        // In this order, whoever reads the checkpoint can also find what it stands for.
        let (indices, alias) = (self.client().indices(), [&*self.alias(scope)]);
        let refresh = indices.refresh(IndicesRefreshParts::Index(&alias));
        let done: Value =
            self.connection.call(refresh.request_timeout(self.write_timeout).send()).await?;
        if done["_shards"]["failed"] != 0 || done["_shards"]["successful"] == 0 {
            return Err(Error::Unavailable(format!("a refresh failed: {}", done["_shards"])));
        }
        let request = self
            .client()
            .index(IndexParts::IndexId(alias[0], CHECKPOINT))
            .require_alias(true)
            .version(revision.0)
            .version_type(VersionType::ExternalGte)
            .request_timeout(self.write_timeout)
            .body(json!({ "checkpoint": checkpoint }));
        let reply = self.connection.send(request.send()).await?;
        if reply.fault().kind == SUPERSEDED {
            return Ok(());
        }
        self.connection.read::<IgnoredAny>(&reply).map(drop)
    }

    async fn checkpoint(&self, scope: Scope) -> Result<Option<String>> {
        let alias = self.alias(scope);
        let request = self.client().get(GetParts::IndexId(&alias, CHECKPOINT));
        let reply = self.connection.send(request.send()).await?;
        if reply.status == 404 && reply.json()["found"] == false {
            return Ok(None);
        }
        let stored: Value = self.connection.read(&reply)?;
        Ok(stored["_source"]["checkpoint"].as_str().map(str::to_owned))
    }

    async fn search(&self, scope: Scope, query: &Query) -> Result<Page> {
        let Found { hits, mut aggregations } =
            self.find::<(f32, u16, i64)>(scope, search_body(query)).await?;
        let best = hits.hits.into_iter().map(|Sorted { sort: (score, rank, id) }| Cursor {
            points: score.round() as u16,
            rank,
            id,
        });
        let facets = Field::FACETS.map(Field::name).into_iter().filter_map(|name| {
            let buckets = aggregations.remove(name)?.buckets;
            Some(facet(name, buckets.into_iter().map(|bucket| (bucket.key, bucket.doc_count))))
        });
        let total = hits.total.map_or(0, |total| total.value);
        Ok(Page::new(best.collect(), query.first(), total, facets.collect()))
    }

    async fn scan(&self, scope: Scope, after: Option<i64>) -> Result<Vec<(i64, u64)>> {
        let found = self.find::<(i64, i64)>(scope, body::scan_body(after)).await?;
        let hits = found.hits.hits.into_iter();
        Ok(hits.map(|Sorted { sort: (id, digest) }| (id, digest.cast_unsigned())).collect())
    }
}
