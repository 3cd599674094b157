//! The REST routes. Each but OpenLineage's runs a fixed GraphQL operation in this process and
//! reshapes its reply, so the two interfaces can't differ in rules, limits or answers.

mod client;
mod dbt;
mod dictionary;
mod envelope;
mod index;
mod lineage;
mod openlineage;
mod quality;
mod search;

use std::sync::Arc;

use aide::{
    axum::ApiRouter,
    openapi::{OpenApi, SecurityScheme},
};
use axum::{Json, Router, middleware::map_response, routing::get};

pub use dbt::uploads;

use crate::http::Gateway;

type Routes = ApiRouter<Arc<Gateway>>;

pub fn router() -> Router<Arc<Gateway>> {
    let groups = [
        lineage::routes(),
        openlineage::routes(),
        dictionary::routes(),
        quality::routes(),
        search::routes(),
        index::routes(),
    ];
    let bearer = SecurityScheme::Http {
        scheme: "bearer".into(),
        bearer_format: None,
        description: None,
        extensions: Default::default(),
    };
    let mut document = OpenApi::default();
    let routes = groups.into_iter().fold(Routes::new(), Routes::merge).finish_api_with(
        &mut document,
        |api| {
            api.title("Veinway")
                .version(env!("CARGO_PKG_VERSION"))
                .security_scheme("bearer", bearer)
                .security_requirement("bearer")
                .default_response_with::<Json<envelope::Failure>, _>(|failure| {
                    failure.description("`code` repeats the HTTP status.")
                })
        },
    );
    let document = Arc::new(document);
    routes
        .layer(map_response(envelope::wrap_rejection))
        .route("/api/openapi.json", get(async move || Json(document)))
}
