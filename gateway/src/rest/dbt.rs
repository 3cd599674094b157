//! Uploads of dbt's artifacts, which are far larger than any other request and are read as a stream.

use std::{
    io::{self, Read},
    time::Duration,
};

use aide::{axum::routing::post_with, transform::TransformOperation};
use axum::{
    Json,
    body::Body,
    extract::Query,
    http::{HeaderMap, header::CONTENT_LENGTH},
};
use futures::TryStreamExt;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};
use tokio::{
    io::{AsyncRead, AsyncReadExt},
    runtime::Handle,
};
use tokio_util::io::StreamReader;
use tower_http::decompression::RequestDecompressionLayer;
use veinway_catalog::Error;
use veinway_dbt::{Fault, MAX_BYTES};
use veinway_model::input::DbtImportOptions;

use super::{
    Routes,
    client::{Client, shape},
    envelope::{Reply, success},
    task::{TASK, Task},
};

/// An upload may take any time, but may not pause for longer than this.
const STALL: Duration = Duration::from_secs(60);

pub(super) fn routes() -> Routes {
    Routes::new()
        .api_route("/v1/import/dbt", post_with(import, document))
        .layer(RequestDecompressionLayer::new())
}

fn document(operation: TransformOperation<'_>) -> TransformOperation<'_> {
    let summary = "Imports a dbt project's `manifest`, and any `catalog` and `runResults`";
    operation.summary(summary).input::<Json<Map<String, Value>>>()
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
struct Parameters {
    /// The name of the source that holds the project's tables. By default they may be in any.
    source: Option<String>,
    /// Stands in for the project's own name.
    project: Option<String>,
    /// Lets the import remove most of the project's tables.
    allow_mass_delete: bool,
    /// Answers only when the task has ended.
    wait: bool,
}

/// Answers with the import's task.
async fn import(
    client: Client,
    Query(parameters): Query<Parameters>,
    headers: HeaderMap,
    body: Body,
) -> Reply<Task> {
    let length = headers.get(CONTENT_LENGTH).and_then(|value| value.to_str().ok()?.parse().ok());
    if length > Some(MAX_BYTES) {
        return Err(Error::from(Fault::TooLarge).into());
    }
    let stream = StreamReader::new(body.into_data_stream().map_err(io::Error::other));
    let mut body = Blocking { stream, runtime: Handle::current() }.take(MAX_BYTES + 1);
    let read = move || {
        // A client that is still sending would not hear what is wrong.
        veinway_dbt::read(&mut body).inspect_err(|_| _ = io::copy(&mut body, &mut io::sink()))
    };
    let Parameters { source, project, allow_mass_delete, wait } = parameters;
    let options = DbtImportOptions { source, project, allow_mass_delete };
    let (catalog, caller) = client.services();
    let id = catalog.request_dbt_import(caller, options, read).await?.id;
    if wait {
        catalog.wait_for(caller, id).await?;
    }
    success(shape(client.node("task", id.to_string(), TASK).await?)?)
}

/// Lets a blocking thread read from the network.
struct Blocking<R> {
    stream: R,
    runtime: Handle,
}

impl<R: AsyncRead + Unpin> Read for Blocking<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let next = async { tokio::time::timeout(STALL, self.stream.read(buffer)).await };
        self.runtime.block_on(next)?
    }
}
