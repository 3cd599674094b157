//! The HTTP routes.

mod graphql;
mod health;
mod listen;
mod metrics;
mod origin;
mod pages;
mod reply;
mod socket;

use std::{sync::Arc, time::Duration};

use axum::{
    Router,
    extract::{DefaultBodyLimit, State},
    http::HeaderValue,
    middleware::{from_fn_with_state, map_request_with_state},
    routing::get,
};
pub use listen::listen;
pub use origin::is_loopback;
pub use reply::{advice, status_of};
use tokio_util::sync::CancellationToken;
use veinway_schema::Api;
use veinway_worker::Redis;

use crate::access::Gate;

/// Of a request's body, and of a WebSocket message.
pub const MAX_BODY_BYTES: usize = 8 * 1024 * 1024;
/// How long a client may stall while it sends a body, or before a WebSocket's first message.
pub const CLIENT_TIMEOUT: Duration = Duration::from_secs(15);

pub struct Gateway {
    pub api: Api,
    pub gate: Gate,
    pub redis: Option<Redis>,
    /// The other sites whose pages may call it.
    pub origins: Vec<HeaderValue>,
    pub metrics: metrics::Metrics,
    /// Ends the streams, which would otherwise keep the server from stopping.
    pub stopping: CancellationToken,
}

pub type Shared = State<Arc<Gateway>>;

impl Gateway {
    pub fn router(self) -> Router {
        let gateway = Arc::new(self);
        Router::new()
            .route("/graphql", get(graphql::get).post(graphql::post))
            .route("/metrics", get(metrics::scrape))
            .merge(crate::rest::router())
            // These hold nothing of any catalog, so they need no credential.
            .merge(pages::router())
            .route("/healthz", get(health::alive))
            .route("/readyz", get(health::ready))
            .layer((
                from_fn_with_state(gateway.clone(), metrics::observe),
                map_request_with_state(gateway.clone(), origin::check),
                origin::cors(&gateway.origins),
                DefaultBodyLimit::max(MAX_BODY_BYTES),
            ))
            .with_state(gateway)
    }
}
