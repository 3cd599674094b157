//! The server: its start, its routes, its limits and who may use it.

mod backup;
mod commits;
mod federation;
mod guard;
mod http;
mod keys;
mod operations;
mod released;
mod rest;
mod roles;
mod sdl;
mod start;
mod surroundings;
mod tenants;
mod tls;
mod tokens;

use serde_json::{Value, json};
use veinway_tests::Gateway;

/// A POST to `/graphql`, to add headers to.
fn post(gateway: &Gateway, body: &Value) -> reqwest::RequestBuilder {
    gateway.http.post(format!("{}/graphql", gateway.url)).json(body)
}

fn typename() -> Value {
    json!({ "query": "{ __typename }" })
}

/// The status, and the first error's code and message.
async fn refusal(request: reqwest::RequestBuilder) -> (u16, String) {
    let response = request.send().await.unwrap();
    let (status, reply) = (response.status().as_u16(), response.json::<Value>().await.unwrap());
    let error = &reply["errors"][0];
    (
        status,
        format!(
            "{} {}",
            error["extensions"]["code"].as_str().unwrap_or("no error"),
            error["message"]
        ),
    )
}

#[track_caller]
fn assert_refused((status, said): (u16, String), expected: u16, words: &str) {
    assert!(
        status == expected && said.contains(words),
        "expected {expected} with `{words}`, got {status} {said}"
    );
}
