//! What a load balancer asks.

use axum::{Json, extract::State, http::StatusCode};
use serde_json::{Value, json};
use veinway_catalog::Caller;

use super::Shared;

pub(super) async fn alive() -> Json<Value> {
    Json(json!({ "alive": true }))
}

/// Only the record decides, as everything else has a fallback.
pub(super) async fn ready(State(gateway): Shared) -> (StatusCode, Json<Value>) {
    let state = |is_up| json!(if is_up { "up" } else { "down" });
    let projections = gateway.gate.catalog.projection_statuses(&Caller::local()).await;
    let mut dependencies = json!({ "record": state(projections.is_ok()) });
    for projection in projections.iter().flatten() {
        dependencies[projection.kind.to_string().to_lowercase()] =
            state(projection.is_serving && projection.last_error.is_none());
    }
    if let Some(redis) = &gateway.redis {
        dependencies["redis"] = state(redis.is_up().await);
    }
    let status = if projections.is_ok() { StatusCode::OK } else { StatusCode::SERVICE_UNAVAILABLE };
    (status, Json(json!({ "ready": projections.is_ok(), "dependencies": dependencies })))
}
