//! Uploads of dbt's artifacts, which are far larger than any other request and are read as a stream.

use std::{
    io::{self, Read},
    sync::Arc,
    time::Duration,
};

use axum::{
    Router,
    body::Body,
    extract::Query,
    http::{HeaderMap, header::CONTENT_LENGTH},
    middleware::map_response,
    routing::post,
};
use futures::TryStreamExt;
use serde::Deserialize;
use serde_json::{Value, json};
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
    client::Client,
    envelope::{Reply, success, wrap_rejection},
};
use crate::http::Gateway;

/// An upload may take any time, but may not pause for longer than this.
const STALL: Duration = Duration::from_secs(60);

pub fn uploads() -> Router<Arc<Gateway>> {
    Router::new()
        .route("/v1/import/dbt", post(import))
        .layer(RequestDecompressionLayer::new())
        .layer(map_response(wrap_rejection))
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
struct Parameters {
    source: Option<String>,
    project: Option<String>,
    allow_mass_delete: bool,
    wait: bool,
}

/// Answers with the import's task.
async fn import(
    client: Client,
    Query(parameters): Query<Parameters>,
    headers: HeaderMap,
    body: Body,
) -> Reply<Value> {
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
    let task = "query($id: ID!) { it: task(id: $id) { id state message done total } }";
    success(client.ask(task, json!({ "id": id.to_string() })).await?)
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
