//! Each acknowledged write is in the change log once, in order.

use futures::future::join_all;
use serde_json::{Value, json};
use veinway_tests::{Engine, Gateway, each, eventually, on_each_engine};

use super::support::*;
use crate::start;

on_each_engine!(followers_see_each_commit_once_in_order, a_retry_after_a_crash_is_written_once);

const CHANGES: &str =
    "subscription($after: String) { catalogChanges(after: $after) { assets { name } } }";
const WRITERS: usize = 6;
const WRITES: usize = 12;

/// The name of the first asset in each commit, up to the one that made `end`.
async fn follow(gateway: &Gateway, after: &Value) -> Vec<String> {
    let mut changes = gateway.subscribe(CHANGES, json!({ "after": after })).await;
    let mut names = Vec::new();
    loop {
        match each(&changes.event().await["assets"], "/name").remove(0) {
            name if name == "end" => return names,
            name => names.push(name),
        }
    }
}

/// Some writes are slow, and some are rolled back after they have taken the lock.
async fn write_many(gateway: &Gateway, writer: usize) {
    let wide: Vec<_> = (0..300).map(|number| json!({ "name": format!("c{number}") })).collect();
    for write in 0..WRITES {
        let columns = if write == writer { &wide[..] } else { &[] };
        put(
            gateway,
            PUT_TABLE,
            json!({ "name": format!("w{writer}_{write}"), "columns": columns }),
        )
        .await;
        let refused = json!({ "input": { "name": "refused", "source": "nowhere" } });
        gateway.refuses(PUT_TABLE, refused, "NOT_FOUND", "nowhere").await;
    }
}

async fn followers_see_each_commit_once_in_order(store: Engine) {
    let first = start(store).await;
    let replica = match store {
        Engine::Sqlite => None,
        _ => Some(first.setup.replica().start().await),
    };
    let gateways = [&first, replica.as_ref().unwrap_or(&first)];
    let after = first.cursor().await;
    let write = async {
        join_all((0..WRITERS).map(|writer| write_many(gateways[writer % 2], writer))).await;
        first.put_table("end", &[]).await;
    };
    let (_, seen, seen_elsewhere) =
        tokio::join!(write, follow(gateways[0], &after), follow(gateways[1], &after));

    assert_eq!(seen, seen_elsewhere);
    assert_eq!(seen, follow(&first, &after).await, "a late follower sees the same");
    assert_eq!(seen.len(), WRITERS * WRITES);
    for writer in 0..WRITERS {
        let own = seen.iter().filter(|name| name.starts_with(&format!("w{writer}_"))).cloned();
        assert!(own.eq((0..WRITES).map(|write| format!("w{writer}_{write}"))), "{seen:?}");
    }
}

async fn a_retry_after_a_crash_is_written_once(store: Engine) {
    let mut gateway = start(store).await;
    let after = gateway.cursor().await;
    let input = |number: usize| json!({ "input": { "name": format!("t{number}"), "columns": [{ "name": "a" }] } });
    let mut acknowledged = 0;
    for _ in 0..3 {
        let enough = acknowledged + 5;
        let write = async {
            while let Ok(reply) = gateway.try_send(PUT_TABLE, input(acknowledged)).await {
                assert!(reply.get("errors").is_none(), "{reply}");
                acknowledged += 1;
            }
        };
        let crash = async {
            eventually("some writes are in", async || {
                (table_names(&gateway).await.len() > enough).then_some(())
            })
            .await;
            gateway.signal("KILL").await;
        };
        tokio::join!(write, crash);
        gateway = gateway.kill().await.start().await;
    }
    gateway.ask(PUT_TABLE, input(acknowledged)).await;
    gateway.put_table("end", &[]).await;

    let expected: Vec<_> = (0..=acknowledged).map(|number| format!("t{number}")).collect();
    assert_eq!(follow(&gateway, &after).await, expected);
    assert_eq!(gateway.get("{ tables { totalCount } }").await["totalCount"], expected.len() + 1);
}
