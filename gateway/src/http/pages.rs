//! The explorer and GraphiQL, from inside the binary.

use std::io::Read;

use axum::{
    Json, Router,
    http::{HeaderMap, StatusCode, Uri, header::*},
    response::{IntoResponse, Response},
    routing::get,
};
use flate2::read::GzDecoder;
use serde_json::{Value, json};

pub(super) fn router<S: Clone + Send + Sync + 'static>() -> Router<S> {
    (veinway_playground::VIEWS.iter())
        .fold(Router::new(), |router, view| router.route(view, get(explorer)))
        .route("/graphiql", get(graphiql))
        .route("/graphiql/examples", get(examples))
        .route("/assets/{*file}", get(asset))
}

async fn explorer(headers: HeaderMap) -> Response {
    serve("index.html", &headers)
}

async fn graphiql(headers: HeaderMap) -> Response {
    serve("graphiql.html", &headers)
}

async fn asset(uri: Uri, headers: HeaderMap) -> Response {
    serve(uri.path().trim_start_matches('/'), &headers)
}

async fn examples() -> Json<Value> {
    Json(
        veinway_schema::EXAMPLES
            .iter()
            .map(|(title, query)| json!({ "title": title, "query": query }))
            .collect(),
    )
}

fn serve(path: &str, request: &HeaderMap) -> Response {
    let Some(file) = veinway_playground::file(path) else {
        return StatusCode::NOT_FOUND.into_response();
    };
    let asks = |name, value: &str| {
        request
            .get(name)
            .and_then(|given| given.to_str().ok())
            .is_some_and(|given| given.contains(value))
    };
    let headers = [
        (CONTENT_TYPE, file.content_type),
        (CONTENT_SECURITY_POLICY, veinway_playground::CONTENT_SECURITY_POLICY),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        // An address can hold a search, which is no business of a site that an asset links to.
        (REFERRER_POLICY, "same-origin"),
        (CACHE_CONTROL, if file.immutable { "max-age=31536000, immutable" } else { "no-cache" }),
        (ETAG, &file.etag),
        (VARY, "accept-encoding"),
    ];
    if asks(IF_NONE_MATCH, &file.etag) {
        return (StatusCode::NOT_MODIFIED, headers).into_response();
    }
    if asks(ACCEPT_ENCODING, "gzip") {
        return (headers, [(CONTENT_ENCODING, "gzip")], file.gzipped).into_response();
    }
    let mut plain = Vec::new();
    let unpacked = GzDecoder::new(&*file.gzipped).read_to_end(&mut plain);
    unpacked
        .map(|_| (headers, plain))
        .map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)
        .into_response()
}
