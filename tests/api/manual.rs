//! The examples in the README and the manual, on the demo.

use std::{fs, path::Path};

use serde_json::{Value, json};
use tokio::process::Command;
use veinway_tests::Gateway;

use crate::setup;

/// Their every example is about the demo, and must find something there.
const ABOUT_THE_DEMO: [&str; 2] = ["first-steps.md", "cookbook.md"];

/// A page's fenced blocks, each with its language.
fn blocks(page: &Path) -> Vec<(String, String)> {
    let text = fs::read_to_string(page).unwrap();
    let fenced = text.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'));
    fenced.map(|(language, code)| (language.into(), code.into())).collect()
}

/// The errors that validation finds. The whole document is validated, but another operation is run.
async fn validate(gateway: &Gateway, example: &str) -> Value {
    let (head, body) = example.split_at(example.find(['{', '(']).unwrap());
    let kind = head.split_whitespace().next().unwrap_or("query");
    let query = format!("{kind} Example {body} query Idle {{ __typename }}");
    let request = gateway.http.post(format!("{}/graphql", gateway.url));
    let reply = request.json(&json!({ "query": query, "operationName": "Idle" })).send().await;
    reply.unwrap().json::<Value>().await.unwrap()["errors"].take()
}

/// Whether it holds a null or an empty list where its fields' own values or `nodes` should be.
fn has_gap(data: &Value) -> bool {
    let is_empty = |value: &Value| value.is_null() || *value == json!([]);
    let mut fields = data.as_object().unwrap().values();
    fields.any(|value| is_empty(value) || value.get("nodes").is_some_and(is_empty))
}

/// Runs shell commands as a reader would, with the demo already started.
async fn run_shell(gateway: &Gateway, script: &str) {
    let folder = Path::new(env!("CARGO_BIN_EXE_veinway")).parent().unwrap();
    let script = script.replace("localhost:4000", &gateway.url);
    let mut shell = Command::new("sh");
    shell.args(["-ec", &script]).current_dir(gateway.setup.data().parent().unwrap()).env_clear();
    shell
        .env("PATH", format!("{}:/usr/bin:/bin", folder.display()))
        .env("VEINWAY_URL", &gateway.url);
    let ran = shell.output().await.unwrap();
    let has_errors = String::from_utf8_lossy(&ran.stdout).contains("\"errors\"");
    assert!(ran.status.success() && !has_errors, "{script}\ngave {ran:?}");
}

async fn follow(gateway: &Gateway, page: &Path) -> usize {
    let is_about_demo = ABOUT_THE_DEMO.iter().any(|name| page.ends_with(name));
    let (mut data, mut examples) = (Value::Null, 0);
    for (language, code) in blocks(page) {
        let place = format!("{}:\n{code}", page.display());
        match &*language {
            "graphql" => {
                examples += 1;
                assert_eq!(validate(gateway, &code).await, Value::Null, "{place}");
                // Those would reach another host, need variables, or never end.
                if code.contains("://") || code.contains('$') || code.starts_with("subscription") {
                    continue;
                }
                let mut reply = gateway.send(&code, json!({})).await;
                data = reply["data"].take();
                // It may need a source or a setting that the demo lacks.
                let refusal = reply["errors"][0]["extensions"]["code"].as_str();
                let needs_more = matches!(refusal, Some("NOT_FOUND" | "CONFLICT"));
                let is_fine = match reply.get("errors") {
                    Some(_) => needs_more && !is_about_demo,
                    None => !is_about_demo || !has_gap(&data),
                };
                assert!(is_fine, "{place}gave {data} and {reply}");
            }
            "json" if is_about_demo => {
                assert_eq!(data, serde_json::from_str::<Value>(&code).unwrap(), "{place}");
            }
            "sh" if is_about_demo && !code.contains("veinway serve")
                || page.ends_with("README.md") && code.starts_with("curl") =>
            {
                run_shell(gateway, &code).await;
            }
            _ => {}
        }
    }
    examples
}

#[tokio::test]
async fn every_example_runs_or_is_valid() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let pages = fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let mut pages: Vec<_> = pages.filter(|page| page.extension() == Some("md".as_ref())).collect();
    pages.push(root.join("README.md"));
    pages.sort();

    let shared = setup().with(&["--demo"]).start().await;
    assert!(validate(&shared, "mutation { createTag(name: 1) { id } }").await.is_array());
    let mut examples = 0;
    for page in &pages {
        if ABOUT_THE_DEMO.iter().any(|name| page.ends_with(name)) {
            examples += follow(&setup().with(&["--demo"]).start().await, page).await;
        } else {
            examples += follow(&shared, page).await;
        }
    }
    assert!(examples > 20, "only {examples} examples were found");
}
