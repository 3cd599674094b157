//! The REST routes. Each but OpenLineage's and dbt's runs a fixed GraphQL operation in this process
//! and reshapes its reply, so the two interfaces can't differ in rules, limits or answers.

mod checks;
mod client;
mod dbt;
mod envelope;
mod index;
mod labels;
mod lineage;
mod openlineage;
mod record;
mod rules;
mod search;
mod tables;
mod task;

use std::sync::Arc;

use aide::{
    axum::ApiRouter,
    openapi::{OpenApi, SecurityScheme},
};
use axum::{Json, Router, middleware::map_response, routing::get};
use tower_http::timeout::RequestBodyDeadlineLayer;

use crate::http::{CLIENT_TIMEOUT, Gateway};

type Routes = ApiRouter<Arc<Gateway>>;

pub fn router() -> Router<Arc<Gateway>> {
    let groups = [
        record::routes(),
        lineage::routes(),
        openlineage::routes(),
        tables::routes(),
        labels::routes(),
        rules::routes(),
        checks::routes(),
        search::routes(),
        index::routes(),
    ];
    let bearer = SecurityScheme::Http {
        scheme: "bearer".into(),
        bearer_format: None,
        description: None,
        extensions: Default::default(),
    };
    let timed = groups.into_iter().fold(Routes::new(), Routes::merge);
    // An upload may take any time, so it has no deadline.
    let routes = timed.layer(RequestBodyDeadlineLayer::new(CLIENT_TIMEOUT)).merge(dbt::routes());
    let mut document = OpenApi::default();
    let routes = routes.finish_api_with(&mut document, |api| {
        api.title("Veinway")
            .version(env!("CARGO_PKG_VERSION"))
            .security_scheme("bearer", bearer)
            .security_requirement("bearer")
            .default_response_with::<Json<envelope::Failure>, _>(|failure| {
                failure.description("`code` repeats the HTTP status.")
            })
    });
    let document = Arc::new(document);
    routes
        .layer(map_response(envelope::wrap_rejection))
        .route("/api/openapi.json", get(async move || Json(document)))
}
