//! The command, and the route that it posts to.

use std::{fs, path::Path};

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};
use veinway_tests::{Engine, eventually, on_each_engine};

use super::*;
use crate::{setup, start};

on_each_engine!(an_upload_may_be_larger_than_any_other_request);

/// The exit code, and all that it printed.
async fn run(gateway: &Gateway, folder: &Path, options: &[&str]) -> (i32, String) {
    let output =
        gateway.cli(&[&["import", "dbt", folder.to_str().unwrap()], options].concat()).await;
    (
        output.status.code().unwrap(),
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
    )
}

async fn post(gateway: &Gateway, query: &str, body: String) -> (u16, Value) {
    let request = gateway.http.post(format!("{}/v1/import/dbt?{query}", gateway.url));
    let reply = request.header("content-type", "application/json").body(body).send().await.unwrap();
    (reply.status().as_u16(), reply.json().await.unwrap())
}

#[tokio::test]
async fn the_command_reads_files_as_windows_saves_them() {
    let (gateway, folder) = (start(Engine::Sqlite).await, tempfile::tempdir().unwrap());
    let mut shop = Project::shop("dw");
    shop.ran("build", 9, &[("unique_revenue", "pass")]);
    shop.save(folder.path());
    let (code, said) = run(&gateway, folder.path(), &[]).await;
    assert!(code == 0 && said.contains("2 tests, 1 test result"), "{said}");
    repeat(&gateway, &shop, json!({})).await;

    for file in fs::read_dir(folder.path()).unwrap().map(|entry| entry.unwrap().path()) {
        let text = fs::read_to_string(&file).unwrap().replace('\n', "\r\n");
        fs::write(file, format!("\u{feff}{text}")).unwrap();
    }
    let before = gateway.cursor().await;
    assert_eq!(run(&gateway, folder.path(), &[]).await, (code, said));
    assert_eq!(gateway.cursor().await, before);
}

#[tokio::test]
async fn the_command_names_the_file_and_the_place_at_fault() {
    let (gateway, folder) = (start(Engine::Sqlite).await, tempfile::tempdir().unwrap());
    let fails = async |options: &[&str], words: &[&str]| {
        let (code, said) = run(&gateway, folder.path(), options).await;
        assert!(code == 2 && words.iter().all(|word| said.contains(word)), "{words:?}: {said}");
    };
    fails(&[], &["there is no manifest.json"]).await;
    let mut shop = Project::shop("dw");
    shop.save(folder.path());
    fails(&["--source", "nowhere"], &["no source named `nowhere`"]).await;
    let catalog = folder.path().join("catalog.json");
    fails(&["--run-results", catalog.to_str().unwrap()], &["expected dbt's run-results"]).await;
    fs::write(&catalog, "{\n\"nodes\": {").unwrap();
    fails(&[], &["catalog.json", "line 2"]).await;
    fs::File::create(&catalog).unwrap().set_len((1 << 30) + 1).unwrap();
    fails(&[], &["catalog.json: is over the limit"]).await;

    shop.node("revenue")["tags"] = json!(["two\nlines"]);
    shop.save(folder.path());
    fails(&[], &["`model.shop.revenue`: tags: may not hold a line break"]).await;
    shop.node("revenue")["schema"] = json!(7);
    shop.save(folder.path());
    fails(&[], &["manifest.json", "nodes.model.shop.revenue.schema", "at line"]).await;
    let words = "manifest.nodes.model.shop.revenue.schema";
    gateway.refuses(IMPORT, json!({ "input": shop.input() }), "BAD_INPUT", words).await;
    assert_eq!(gateway.get("{ tasks(kind: IMPORT_DBT) { totalCount } }").await["totalCount"], 0);
}

async fn an_upload_may_be_larger_than_any_other_request(store: Engine) {
    let (gateway, mut shop) = (start(store).await, Project::shop("dw"));
    shop.manifest["macros"]["macro.dbt.run"]["macro_sql"] = "x".repeat(9 << 20).into();
    // The waiting project is then stored in several pieces, cut among characters of three bytes.
    let sql = format!("select 1 as one /* {} */", "表".repeat(500_000));
    shop.model("wordy", "view", &[], &sql);
    let (status, reply) = post(&gateway, "wait=true", shop.input().to_string()).await;
    assert_eq!((status, &reply["data"]["state"]), (200, &json!("SUCCEEDED")), "{reply}");
    assert_eq!((&reply["data"]["done"], &reply["data"]["total"]), (&json!(11), &json!(11)));
    let job = asset(&gateway, "dbt/shop/wordy", "... on Job { sql { text } }").await;
    assert!(job["sql"]["text"].as_str().unwrap().ends_with(&sql));
}

#[tokio::test]
async fn the_route_refuses_with_the_cause() {
    let (mut gateway, root) = setup().start_guarded().await;
    let body = Project::shop("dw").input().to_string();
    for (query, body, status, words) in [
        ("", "{\"manifest\": {\"nodes\": []}}", 400, "manifest.nodes"),
        ("", "{\"manifests\": {}}", 400, "unknown field `manifests`"),
        ("", "", 400, "line 1"),
        ("sauce=dw", &body, 400, "sauce"),
        ("source=dw", &body, 404, "no source named `dw`"),
    ] {
        let (found, reply) = post(&gateway, query, body.into()).await;
        assert!(found == status && reply["message"].as_str().unwrap().contains(words), "{reply}");
    }

    let mut socket = TcpStream::connect(gateway.url.trim_start_matches("http://")).await.unwrap();
    let head = format!(
        "POST /v1/import/dbt HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {root}\r\n\
         Connection: close\r\nContent-Length: 2000000000\r\n\r\n"
    );
    socket.write_all(head.as_bytes()).await.unwrap();
    let mut reply = String::new();
    socket.read_to_string(&mut reply).await.unwrap();
    assert!(reply.contains("over the limit of 1073741824 bytes"), "{reply}");

    gateway.act_as(&gateway.new_key("reader", "VIEWER").await, None);
    assert_eq!(post(&gateway, "", body.clone()).await.0, 403);
    gateway.act_as("nobody", None);
    assert_eq!(post(&gateway, "", body).await.0, 401);
}

#[tokio::test]
async fn an_accepted_import_survives_a_crash() {
    let (gateway, mut shop) = (start(Engine::Sqlite).await, Project::shop("dw"));
    let mut last = "revenue".to_owned();
    for name in (0..120).map(|number| format!("copy{number}")) {
        shop.model(&name, "view", &[&last], &format!("select * from @{last}"));
        last = name;
    }
    let (_, reply) = post(&gateway, "", shop.input().to_string()).await;
    let gateway = gateway.kill().await.start().await;
    let task = format!("{{ task(id: {}) {{ state endedAt }} }}", reply["data"]["id"]);
    let has_ended =
        async || Some(gateway.get(&task).await).filter(|task| !task["endedAt"].is_null());
    assert_eq!(eventually("the import ends", has_ended).await["state"], "SUCCEEDED");
    assert_eq!(columns(&gateway, &last).await, ["name", "total"]);
    repeat(&gateway, &shop, json!({})).await;
}
