//! The HTTP routes.

mod graphql;
mod local;
mod pages;
mod reply;
mod socket;

use std::sync::Arc;

use axum::{
    Router,
    extract::{DefaultBodyLimit, State},
    http::StatusCode,
    middleware,
    response::Redirect,
    routing::get,
};
use tokio_util::sync::CancellationToken;
use veinway_catalog::{Caller, Catalog};
use veinway_schema::Api;

/// Of a request's body, and of a WebSocket message.
const MAX_BODY_BYTES: usize = 8 * 1024 * 1024;

struct Gateway {
    api: Api,
    catalog: Catalog,
    /// Ends the streams, which would otherwise keep the server from stopping.
    stopping: CancellationToken,
}

pub fn router(catalog: Catalog, stopping: CancellationToken) -> Router {
    Router::new()
        .route("/graphql", get(graphql::get).post(graphql::post))
        .route("/", get(|| async { Redirect::temporary("/graphiql") }))
        .route("/graphiql", get(pages::graphiql))
        .route("/graphiql/examples", get(pages::examples))
        .route("/assets/{*file}", get(pages::asset))
        .route("/healthz", get(|| async { "ok\n" }))
        .route("/readyz", get(ready))
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .layer(middleware::map_request(local::only))
        .with_state(Arc::new(Gateway { api: Api::new(catalog.clone()), catalog, stopping }))
}

type Shared = State<Arc<Gateway>>;

/// Only the record counts: everything else has a fallback.
async fn ready(State(gateway): Shared) -> (StatusCode, String) {
    match gateway.catalog.log_head(&Caller::local()).await {
        Ok(_) => (StatusCode::OK, "ok\n".into()),
        Err(error) => (StatusCode::SERVICE_UNAVAILABLE, format!("{error}\n")),
    }
}
