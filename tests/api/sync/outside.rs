//! A test's own part of the shared servers, and a direct look at it.

use std::{cell::RefCell, collections::BTreeSet};

use neo4rs::{Graph, Query, query};
use redis::{AsyncCommands, aio::MultiplexedConnection};
use reqwest::Method;
use serde_json::{Value, json};
use sqlx::{AssertSqlSafe, Connection, MySqlConnection, PgConnection, raw_sql};
use url::Url;
use veinway_tests::{Engine, Gateway, Proxy, Setup, server, unique_name};

use super::settle;
use crate::setup;

/// What lies under its prefix is removed with this value, which must outlive the gateways.
pub struct Outside {
    pub prefix: String,
    used: RefCell<BTreeSet<&'static str>>,
}

impl Outside {
    pub fn new() -> Self {
        Self { prefix: unique_name(), used: RefCell::default() }
    }

    /// Adds `ELASTICSEARCH`, `NEO4J` or `REDIS` to a gateway.
    pub fn add(&self, setup: Setup, name: &'static str) -> Setup {
        self.used.borrow_mut().insert(name);
        setup.env("VEINWAY_PREFIX", &self.prefix).env(&format!("VEINWAY_{name}"), &server(name))
    }

    /// Postgres and all three servers.
    pub async fn scaled_out(&self) -> Setup {
        let setup = setup().on(Engine::Postgres).await;
        ["ELASTICSEARCH", "NEO4J", "REDIS"].into_iter().fold(setup, |all, one| self.add(all, one))
    }

    /// Replicas named `a` and `b`. The first holds both leases.
    pub async fn two_replicas(&self) -> (Replica, Replica) {
        let setup = self.scaled_out().await;
        let first = Replica::start(&setup, "a").await;
        (first, Replica::start(&setup, "b").await)
    }

    /// Calls the search server on all of the prefix's indexes.
    pub async fn call_indexes(&self, method: Method, path: &str, body: Option<Value>) -> Value {
        elasticsearch(method, &format!("{}.*/{path}", self.prefix), body).await
    }

    pub async fn indexes(&self) -> Vec<String> {
        let found = self.call_indexes(Method::GET, "_alias", None).await;
        found.as_object().unwrap().keys().cloned().collect()
    }

    /// Replaces a document, and keeps its version.
    pub async fn overwrite(&self, index: &str, id: &str, document: Value) {
        let path = format!("{index}/_doc/{id}");
        let version = elasticsearch(Method::GET, &path, None).await["_version"].take();
        let path = format!("{path}?refresh=true&version_type=external_gte&version={version}");
        elasticsearch(Method::PUT, &path, Some(document)).await;
    }

    /// Sets or lifts a block: `write` is refused for good, and `read_only_allow_delete` for now.
    pub async fn block(&self, block: &str, is_set: bool) {
        let setting = json!({ format!("index.blocks.{block}"): is_set.then_some(true) });
        self.call_indexes(Method::PUT, "_settings", Some(setting)).await;
    }

    /// Whether the search server holds a document with this name, published or not.
    pub async fn has_document(&self, name: &str) -> bool {
        self.call_indexes(Method::POST, "_refresh", None).await;
        self.call_indexes(Method::GET, &format!("_count?q=literal:{name}"), None).await["count"]
            != 0
    }

    pub async fn wipe_indexes(&self) {
        for index in self.indexes().await {
            elasticsearch(Method::DELETE, &format!("{index}?ignore_unavailable=true"), None).await;
        }
    }

    /// The column `result` of a statement in which `c` is each of the prefix's checkpoints.
    pub async fn cypher(&self, rest: &str) -> Vec<String> {
        let statement = format!("MATCH (c:VeinwayCheckpoint {{prefix: $prefix}}) {rest}");
        cypher(query(&statement).param("prefix", &*self.prefix)).await
    }

    pub async fn wipe_graph(&self) {
        for scope in self.cypher("WITH c, c.scope AS result DELETE c RETURN result").await {
            let delete = "MATCH (n:VeinwayAsset) USING INDEX n:VeinwayAsset(scope, id)
                WHERE n.scope = $scope AND n.id IS NOT NULL
                WITH n LIMIT 10000 DETACH DELETE n RETURN toString(count(*)) AS result";
            while cypher(query(delete).param("scope", &*scope)).await != ["0"] {}
        }
    }

    pub async fn keys(&self) -> Vec<String> {
        redis().await.keys(format!("{}:*", self.prefix)).await.unwrap()
    }

    pub async fn wipe_keys(&self) {
        for key in self.keys().await {
            redis().await.del::<_, ()>(key).await.unwrap();
        }
    }
}

impl Drop for Outside {
    fn drop(&mut self) {
        let (prefix, used) = (self.prefix.clone(), self.used.take());
        if used.is_empty() {
            return;
        }
        let wipe = move || {
            let outside = Self { prefix, used: RefCell::default() };
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
            runtime.unwrap().block_on(async {
                for name in used {
                    match name {
                        "ELASTICSEARCH" => outside.wipe_indexes().await,
                        "NEO4J" => outside.wipe_graph().await,
                        _ => outside.wipe_keys().await,
                    }
                }
            });
        };
        _ = std::thread::spawn(wipe).join();
    }
}

async fn elasticsearch(method: Method, path: &str, body: Option<Value>) -> Value {
    let url = format!("{}/{path}", server("ELASTICSEARCH"));
    let mut request = reqwest::Client::new().request(method, url);
    if let Some(body) = body {
        request = request.json(&body);
    }
    request.send().await.unwrap().error_for_status().unwrap().json().await.unwrap()
}

async fn cypher(statement: Query) -> Vec<String> {
    let url = Url::parse(&server("NEO4J")).unwrap();
    let address = &url[url::Position::BeforeHost..url::Position::AfterPort];
    let graph = Graph::new(address, url.username(), url.password().unwrap()).unwrap();
    let (mut rows, mut results) = (graph.execute(statement).await.unwrap(), Vec::new());
    while let Some(row) = rows.next().await.unwrap() {
        results.push(row.get("result").unwrap());
    }
    results
}

pub async fn redis() -> MultiplexedConnection {
    let patient =
        redis::AsyncConnectionConfig::new().set_connection_timeout(None).set_response_timeout(None);
    let client = redis::Client::open(server("REDIS")).unwrap();
    client.get_multiplexed_async_connection_with_config(&patient).await.unwrap()
}

/// A gateway that reaches each server through a proxy of its own.
pub struct Replica {
    pub gateway: Gateway,
    pub elasticsearch: Proxy,
    pub neo4j: Proxy,
    pub redis: Proxy,
}

impl Replica {
    async fn start(setup: &Setup, name: &str) -> Self {
        let elasticsearch = Proxy::to(&server("ELASTICSEARCH")).await;
        let (neo4j, redis) = (Proxy::to(&server("NEO4J")).await, Proxy::to(&server("REDIS")).await);
        let setup = (setup.replica().with(&["--replica-name", name]))
            .env("VEINWAY_ELASTICSEARCH", &elasticsearch.url)
            .env("VEINWAY_NEO4J", &neo4j.url)
            .env("VEINWAY_REDIS", &redis.url);
        let gateway = setup.start().await;
        settle(&gateway).await;
        Self { gateway, elasticsearch, neo4j, redis }
    }
}

impl std::ops::Deref for Replica {
    type Target = Gateway;

    fn deref(&self) -> &Gateway {
        &self.gateway
    }
}

/// A connection to a database that stays open, and so can hold a lock.
pub enum Session {
    Postgres(PgConnection),
    Mysql(MySqlConnection),
}

impl Session {
    pub async fn on(url: &str) -> Self {
        match url.starts_with("mysql") {
            true => Self::Mysql(MySqlConnection::connect(url).await.unwrap()),
            false => Self::Postgres(PgConnection::connect(url).await.unwrap()),
        }
    }

    /// The number of rows that a script returns.
    pub async fn rows(&mut self, sql: &str) -> usize {
        let sql = raw_sql(AssertSqlSafe(sql.to_owned()));
        match self {
            Self::Postgres(connection) => sql.fetch_all(connection).await.unwrap().len(),
            Self::Mysql(connection) => sql.fetch_all(connection).await.unwrap().len(),
        }
    }
}
