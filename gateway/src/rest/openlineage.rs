//! The two routes of the OpenLineage API. Their successes have that specification's shapes.

use aide::{axum::routing::post_with, transform::TransformOperation};
use axum::{
    Json, RequestExt,
    body::Bytes,
    extract::Request,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use itertools::Itertools;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value, json, value::RawValue};
use tower_http::decompression::RequestDecompressionLayer;
use veinway_catalog::{Code, Error, Result};
use veinway_model::Action;
use veinway_openlineage::Report;

use super::{Routes, client::Client, envelope::Failure};
use crate::http::MAX_BODY_BYTES;

const MAX_BATCH: usize = 10_000;
/// A larger event, or one with SQL, is read off the async threads.
const QUICK_TO_READ_BYTES: usize = 64 * 1024;

pub(super) fn routes() -> Routes {
    Routes::new()
        .api_route("/api/v1/lineage", post_with(one, document_one))
        .api_route("/api/v1/lineage/batch", post_with(batch, document_batch))
        .layer(RequestDecompressionLayer::new())
}

fn document_one(operation: TransformOperation<'_>) -> TransformOperation<'_> {
    let operation = operation.summary("Takes an OpenLineage run, job or dataset event");
    operation.input::<Json<Map<String, Value>>>().response_with::<200, (), _>(|response| {
        response.description("Empty, or with `ignored_facets` if any facet had to be left out")
    })
}

fn document_batch(operation: TransformOperation<'_>) -> TransformOperation<'_> {
    let operation = operation.summary("Takes OpenLineage events, and tells of those that failed");
    let operation = operation.input::<Json<Vec<Map<String, Value>>>>();
    operation.response::<200, Json<BatchOutcome>>().response::<204, ()>()
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "PartialSuccess")]
struct BatchOutcome {
    /// `partial_success` if any event failed, and otherwise `success`.
    status: &'static str,
    summary: BatchSummary,
    failed_events: Vec<FailedEvent>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(default)]
    ignored_facets: Vec<IgnoredFacet>,
}

/// A facet, or a part of one, that was left out of an event.
#[derive(Serialize, JsonSchema)]
struct IgnoredFacet {
    /// The event's place in the batch, from 0.
    index: usize,
    reason: String,
}

#[derive(Serialize, JsonSchema)]
struct BatchSummary {
    received: usize,
    successful: usize,
    failed: usize,
}

#[derive(Serialize, JsonSchema)]
struct FailedEvent {
    /// Its place in the batch, from 0.
    index: usize,
    reason: String,
    retriable: bool,
}

async fn one(client: Client, request: Request) -> Result<Response, Failure> {
    let body = read(&client, request).await?;
    let has_sql = || str::from_utf8(&body).is_ok_and(|text| text.contains("\"sql\""));
    let report = if body.len() <= QUICK_TO_READ_BYTES && !has_sql() {
        Report::read(&body)
    } else {
        tokio::task::spawn_blocking(move || Report::read(&body)).await.map_err(Error::from)?
    };
    let report = report.map_err(Error::from)?;
    let ignored = ignored_facets(0, &report);
    let (catalog, caller) = client.services();
    catalog.report(caller, vec![report]).await?.remove(0)?;
    if ignored.is_empty() {
        return Ok(StatusCode::OK.into_response());
    }
    Ok(Json(json!({ "ignored_facets": ignored })).into_response())
}

/// Logs them too, since producers read nothing of a success.
fn ignored_facets(index: usize, report: &Report) -> Vec<IgnoredFacet> {
    if let Some((fault, subject)) = report.ignored.first().zip(report.subjects.last()) {
        let (name, fault) = (&subject.name.name, fault.to_string());
        tracing::warn!(name, fault, "left a facet out of an OpenLineage event");
    }
    report.ignored.iter().map(|fault| IgnoredFacet { index, reason: fault.to_string() }).collect()
}

async fn batch(client: Client, request: Request) -> Result<Response, Failure> {
    let body = read(&client, request).await?;
    let events =
        tokio::task::spawn_blocking(move || read_each(&body)).await.map_err(Error::from)??;
    let received = events.len();
    let (read, mut failed): (Vec<_>, Vec<_>) = events
        .into_iter()
        .enumerate()
        .map(|(index, event)| event.map(|report| (index, report)).map_err(|error| (index, error)))
        .partition_result();
    let ignored = read.iter().flat_map(|(index, report)| ignored_facets(*index, report));
    let ignored_facets = ignored.collect_vec();
    let (indexes, reports): (Vec<_>, Vec<_>) = read.into_iter().unzip();
    let (catalog, caller) = client.services();
    let outcomes = indexes.into_iter().zip(catalog.report(caller, reports).await?);
    failed.extend(outcomes.filter_map(|(index, outcome)| Some((index, outcome.err()?))));
    if failed.is_empty() && ignored_facets.is_empty() {
        return Ok(StatusCode::NO_CONTENT.into_response());
    }

    failed.sort_by_key(|(index, _)| *index);
    let summary =
        BatchSummary { received, successful: received - failed.len(), failed: failed.len() };
    let told = |(index, error): (usize, Error)| FailedEvent {
        index,
        retriable: error.code == Code::Unavailable,
        reason: error.message,
    };
    let status = if failed.is_empty() { "success" } else { "partial_success" };
    let failed_events = failed.into_iter().map(told).collect();
    Ok(Json(BatchOutcome { status, summary, failed_events, ignored_facets }).into_response())
}

fn read_each(body: &[u8]) -> Result<Vec<Result<Report>>> {
    let events: Vec<&RawValue> = serde_json::from_slice(body).map_err(|cause| {
        Error::bad_input("body", format!("must be an array of events: {:.300}", cause.to_string()))
    })?;
    if events.len() > MAX_BATCH {
        let cause = format!("has {} events, and the limit is {MAX_BATCH}", events.len());
        return Err(Error::bad_input("body", cause));
    }
    Ok(events.iter().map(|event| Ok(Report::read(event.get().as_bytes())?)).collect())
}

/// The limit counts the bytes after unzipping, which stops there.
async fn read(client: &Client, request: Request) -> Result<Bytes, Failure> {
    client.services().1.authorize(Action::ReportLineage)?;
    request.extract::<Bytes, _>().await.map_err(|cause| {
        let message = match cause.status() {
            StatusCode::PAYLOAD_TOO_LARGE => {
                format!("body: is over {MAX_BODY_BYTES} bytes, unzipped")
            }
            _ => format!("body: {}", cause.body_text()),
        };
        Failure::new(cause.status(), message)
    })
}
