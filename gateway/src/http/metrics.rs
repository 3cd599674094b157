//! Watches every request: its id, its line in the log, and `/metrics` for Prometheus.

use std::{sync::atomic::AtomicU64, time::Instant};

use axum::{
    extract::{MatchedPath, Request, State},
    http::{HeaderMap, HeaderValue, header::CONTENT_TYPE},
    middleware::Next,
    response::{IntoResponse, Response},
};
use prometheus_client::{
    encoding::text::encode,
    metrics::{
        counter::{ConstCounter, Counter},
        family::Family,
        gauge::Gauge,
        histogram::{Histogram, exponential_buckets},
    },
    registry::Registry,
};
use tracing::Instrument;
use veinway_catalog::{Error, Vitals};
use veinway_model::Timestamp;

use super::{Shared, reply::Refusal};
use crate::access::Credentials;

pub(super) const REQUEST_ID: &str = "x-request-id";

type Labels = Vec<(&'static str, String)>;

pub struct Metrics {
    requests: Family<Labels, Counter>,
    latency: Family<Labels, Histogram>,
}

impl Default for Metrics {
    fn default() -> Self {
        let latency = Family::<_, _>::new_with_constructor(|| {
            Histogram::new(exponential_buckets(0.000_25, 2.0, 18))
        });
        Self { requests: Family::default(), latency }
    }
}

pub(super) async fn observe(State(gateway): Shared, request: Request, next: Next) -> Response {
    // A proxy's id is kept, so that its log and ours can be joined.
    let given = request
        .headers()
        .get(REQUEST_ID)
        .and_then(|id| id.to_str().ok())
        .filter(|id| id.len() <= 128);
    let id = given.map_or_else(|| format!("{:016x}", rand::random::<u64>()), Into::into);
    let route =
        request.extensions().get::<MatchedPath>().map_or("other", MatchedPath::as_str).to_owned();
    let (method, started) = (request.method().clone(), Instant::now());
    let span = tracing::info_span!("request", id);
    let mut response = next.run(request).instrument(span.clone()).await;

    let (status, seconds) = (response.status().as_u16(), started.elapsed().as_secs_f64());
    tracing::debug!(parent: &span, %method, route, status, seconds, "answered");
    gateway.metrics.latency.get_or_create(&vec![("route", route.clone())]).observe(seconds);
    gateway
        .metrics
        .requests
        .get_or_create(&vec![("route", route), ("status", status.to_string())])
        .inc();
    response.headers_mut().extend(
        HeaderValue::try_from(id).map(|id| (axum::http::HeaderName::from_static(REQUEST_ID), id)),
    );
    response
}

pub(super) async fn scrape(
    State(gateway): Shared,
    headers: HeaderMap,
) -> Result<Response, Refusal> {
    let (gate, metrics) = (&gateway.gate, &gateway.metrics);
    let Vitals { projections, tasks, results, open_alerts } =
        gate.catalog.vitals(&gate.admit(&Credentials::in_headers(&headers)).await?).await?;

    let mut registry = Registry::with_prefix("veinway");
    registry.register("http_requests", "Requests answered", metrics.requests.clone());
    registry.register(
        "http_request_duration_seconds",
        "Time until a reply's headers",
        metrics.latency.clone(),
    );
    registry.register(
        "store_queries",
        "Statements sent to the record",
        ConstCounter::new(veinway_catalog::queries_so_far()),
    );
    let errors = Family::<Labels, Counter>::default();
    for (code, count) in gateway.api.errors_so_far() {
        errors.get_or_create(&vec![("code", code.to_string())]).inc_by(count);
    }
    registry.register("graphql_errors", "Errors in GraphQL replies", errors);

    // Where several tenants give a value for the same labels, the greatest stands.
    let mut gauges = |name: &str, help: &str, values: Vec<(Labels, f64)>| {
        let family = Family::<Labels, Gauge<f64, AtomicU64>>::default();
        for (labels, value) in values {
            let gauge = family.get_or_create(&labels);
            gauge.set(gauge.get().max(value));
        }
        registry.register(name, help, family);
    };
    let label = |name, value: &dyn ToString| (name, value.to_string());
    let lag = |since: Timestamp| (Timestamp::now().0 - since.0) as f64 / 1e6;
    let by_projection = |value: &dyn Fn(&veinway_catalog::ProjectionStatus) -> f64| {
        projections
            .iter()
            .map(|status| (vec![label("projection", &status.kind)], value(status)))
            .collect()
    };
    gauges(
        "subscribers",
        "Open subscriptions on this replica",
        vec![(Vec::new(), gateway.api.subscribers() as f64)],
    );
    gauges(
        "sync_lag_seconds",
        "Age of the oldest commit that a projection lacks",
        by_projection(&|status| status.behind_since.map_or(0.0, lag)),
    );
    gauges(
        "projection_down",
        "1 while the record answers in a projection's place",
        by_projection(&|status| (!status.is_serving).into()),
    );
    let tasks = tasks.iter().map(|(kind, state, count)| {
        (vec![label("kind", kind), label("state", state)], *count as f64)
    });
    gauges("recent_tasks", "Crawls, checks and syncs queued in the last hour", tasks.collect());
    let results =
        results.iter().map(|(outcome, count)| (vec![label("outcome", outcome)], *count as f64));
    gauges("recent_check_results", "Results of quality rules in the last hour", results.collect());
    let alerts = open_alerts.iter().map(|(kind, count)| (vec![label("kind", kind)], *count as f64));
    gauges("open_alerts", "Alerts that have not resolved", alerts.collect());

    let mut text = String::new();
    encode(&mut text, &registry).map_err(Error::internal)?;
    Ok(([(CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], text)
        .into_response())
}
