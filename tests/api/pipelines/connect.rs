//! A stand-in for Kafka Connect's REST API, whose replies have the shapes of the real one's.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, MutexGuard},
};

use axum::{
    Json, Router,
    http::{Method, StatusCode, Uri},
};
use serde_json::{Value, json};
use tokio::{net::TcpListener, time::Instant};
use veinway_tests::eventually;

#[derive(Clone)]
pub struct Connect {
    pub url: String,
    pub address: String,
    cluster: Arc<Mutex<Cluster>>,
}

#[derive(Default)]
pub struct Cluster {
    pub connectors: BTreeMap<String, Connector>,
    /// What every request is answered with.
    pub outage: Option<StatusCode>,
    /// Why settings are refused.
    pub objection: Option<String>,
    /// The workers', if it is not the one that the real tests run on.
    pub version: Option<&'static str>,
    pub requests: usize,
    /// Each request that changed something, like `PUT name/config`.
    pub changes: Vec<(String, Instant)>,
}

#[derive(Default)]
pub struct Connector {
    pub settings: Value,
    pub is_paused: bool,
    /// Why its task has failed. No restart cures it.
    pub trace: Option<String>,
    pub offsets: Vec<Value>,
    pub topics: Vec<&'static str>,
}

impl Connect {
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let connect = Self { url: format!("http://{address}"), address, cluster: Arc::default() };
        let served = connect.clone();
        let answer = move |method: Method, uri: Uri, body: String| async move {
            let body = serde_json::from_str(&body).unwrap_or_default();
            let (status, reply) = served.cluster().answer(method.as_str(), uri.path(), body);
            (status, Json(reply))
        };
        tokio::spawn(axum::serve(listener, Router::new().fallback(answer)).into_future());
        connect
    }

    pub fn cluster(&self) -> MutexGuard<'_, Cluster> {
        self.cluster.lock().unwrap()
    }

    pub async fn until(&self, what: &str, holds: impl Fn(&Cluster) -> bool) {
        eventually(what, async || holds(&self.cluster()).then_some(())).await;
    }

    /// Waits for as many requests as several rounds make.
    pub async fn rounds(&self) {
        let enough = self.cluster().requests + 30;
        self.until("some rounds have passed", |cluster| cluster.requests > enough).await;
    }

    /// Edits a connector, once it exists.
    pub async fn edit<T>(&self, name: &str, change: impl FnOnce(&mut Connector) -> T) -> T {
        self.until(&format!("{name} exists"), |cluster| cluster.connectors.contains_key(name))
            .await;
        change(self.cluster().connectors.get_mut(name).unwrap())
    }

    pub async fn settings(&self, name: &str) -> Value {
        self.edit(name, |connector| connector.settings.clone()).await
    }
}

impl Cluster {
    pub fn times_of(&self, change: &str) -> Vec<Instant> {
        self.changes.iter().filter(|(made, _)| made == change).map(|(_, at)| *at).collect()
    }

    fn answer(&mut self, method: &str, path: &str, body: Value) -> (StatusCode, Value) {
        self.requests += 1;
        let refusal = |status, message: &str| (status, json!({ "message": message }));
        if let Some(status) = self.outage {
            return refusal(status, "not now");
        }
        let (name, part) = match path.split('/').skip(1).collect::<Vec<_>>()[..] {
            [""] => return (StatusCode::OK, json!({ "version": self.version.unwrap_or("4.1.2") })),
            ["connectors"] => {
                return (StatusCode::OK, json!(Vec::from_iter(self.connectors.keys())));
            }
            ["connector-plugins", _, "config", "validate"] => {
                let errors = Vec::from_iter(&self.objection);
                let value = json!({ "name": "database.hostname", "errors": errors });
                return (StatusCode::OK, json!({ "configs": [{ "value": value }] }));
            }
            ["connectors", name] => (name, ""),
            ["connectors", name, part] => (name, part),
            _ => panic!("Kafka Connect has no {path}"),
        };
        if method != "GET" {
            self.changes.push((format!("{method} {name}/{part}"), Instant::now()));
        }
        if (method, part) == ("PUT", "config") {
            if let Some(objection) = &self.objection {
                return refusal(StatusCode::BAD_REQUEST, objection);
            }
            self.connectors.entry(name.into()).or_default();
        }
        let Some(connector) = self.connectors.get_mut(name) else {
            return refusal(StatusCode::NOT_FOUND, "no such connector");
        };
        let state = if connector.is_paused { "PAUSED" } else { "RUNNING" };
        let mut reply = Value::Null;
        match (method, part) {
            ("GET", "config") => reply = connector.settings.clone(),
            ("GET", "offsets") => reply = json!({ "offsets": connector.offsets }),
            ("GET", "topics") => reply = json!({ name: { "topics": connector.topics } }),
            ("GET", "status") => {
                let of_task = if connector.trace.is_some() { "FAILED" } else { state };
                let task = json!({ "id": 0, "state": of_task, "trace": connector.trace });
                reply = json!({ "connector": { "state": state }, "tasks": [task] });
            }
            ("PUT", "config") => connector.settings = body,
            ("PUT", "pause" | "resume") => connector.is_paused = part == "pause",
            ("POST", "restart") => {}
            ("DELETE", "") => _ = self.connectors.remove(name),
            _ => panic!("Kafka Connect has no {method} {path}"),
        }
        (StatusCode::OK, reply)
    }
}
