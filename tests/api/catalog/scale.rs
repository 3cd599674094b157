//! The number of queries does not grow with the number of tables.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use serde_json::{Value, json};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpStream},
};
use veinway_tests::{Database, Engine, each, eventually, on_each_engine};

use super::{engines::on_each_server, labels::create, support::*};
use crate::{setup, start};

on_each_engine!(a_page_of_500_tables_takes_as_many_store_queries_as_one_of_5);
on_each_server!(a_crawl_of_60_tables_takes_as_many_source_queries_as_one_of_2);

const DEEP_PAGE: &str = "query($first: Int!) { tables(first: $first) { totalCount nodes {
    name description properties rowCount source { name } database { name }
    tags { name classification { name } } terms { name owner { name } } owners { name }
    columns { nodes { name dataType tags { name } terms { name } } }
    schemaVersions { nodes { version } }
    lineage { backend nodes { asset { name tags { name } } } }
    quality { score results { outcome rule { name } } }
} } }";

async fn a_page_of_500_tables_takes_as_many_store_queries_as_one_of_5(store: Engine) {
    let tables = format!("BEGIN; {} COMMIT", create_tables(1000..1500));
    let uncached = setup().on(store).await.with(&["--cache-mb=0"]);
    let (gateway, shop) = tokio::join!(uncached.start(), Database::with(Engine::Sqlite, &tables));
    gateway.add_source("shop", &shop.url).await;
    let copy = |number| format!("INSERT INTO t{} SELECT * FROM t{number};", number + 1);
    gateway.record("chain", &(1000..1499).map(copy).collect::<Vec<_>>().concat()).await;

    let ids = each(&gateway.get("{ tables(first: 500) { nodes { id } } }").await["nodes"], "/id");
    let group = create(&gateway, "Classification", json!({ "name": "Tier" })).await;
    let tag = create(&gateway, "Tag", json!({ "name": "gold", "classificationId": group })).await;
    let owner = create(&gateway, "Owner", json!({ "name": "finance" })).await;
    let term = create(&gateway, "Term", json!({ "name": "Order", "ownerId": owner })).await;
    let tag_all =
        "mutation($ids: [ID!]!, $tag: ID!) { tagAssets(assetIds: $ids, tagIds: [$tag]) { id } }";
    gateway.ask(tag_all, json!({ "ids": ids, "tag": tag })).await;
    for id in ids.iter().step_by(50) {
        let label = "mutation($id: ID!, $term: ID!, $owner: ID!) {
            addTerms(assetId: $id, termIds: [$term]) { id } addOwners(assetId: $id, ownerIds: [$owner]) { id }
            createQualityRule(input: { name: \"Has an id\", tableId: $id, column: \"id\", check: { notNull: {} } }) { id } }";
        gateway.ask(label, json!({ "id": id, "term": term, "owner": owner })).await;
    }
    gateway.get("mutation { runQualityChecks(wait: true) { state } }").await;

    let cost = async |first: usize| -> Option<Value> {
        let mut reply = gateway.send(DEEP_PAGE, json!({ "first": first })).await;
        assert!(reply.get("errors").is_none(), "{}", reply["errors"]);
        let tables = &reply["data"]["tables"]["nodes"];
        assert_eq!(each(tables, "/tags/0/name"), vec!["gold"; first]);
        assert_eq!(tables[0]["quality"]["results"][0]["rule"]["name"], "Has an id");
        let is_loaded = tables[0]["lineage"]["backend"] == "MEMORY";
        is_loaded.then(|| reply["extensions"]["cost"]["storeQueries"].take())
    };
    let few = eventually("the graph is loaded", async || cost(5).await).await;
    assert!(few.as_u64().unwrap() > 0);
    assert_eq!(cost(500).await, Some(few));
}

async fn a_crawl_of_60_tables_takes_as_many_source_queries_as_one_of_2(engine: Engine) {
    let (gateway, shop) = tokio::join!(start(Engine::Sqlite), Database::new(engine));
    let (url, requests) = count_requests(&shop.url).await;
    gateway.add_source("shop", &url).await;
    let mut counts = Vec::new();
    for numbers in [0..1, 1..30] {
        let views = numbers.clone().map(|n| format!("CREATE VIEW v{n} AS SELECT id FROM t{n};"));
        shop.run(&(create_tables(numbers) + &views.collect::<Vec<_>>().concat())).await;
        requests.store(0, Relaxed);
        recrawl(&gateway).await;
        counts.push(requests.load(Relaxed));
    }
    assert_eq!(table_names(&gateway).await.len(), 60);
    assert!(counts[0] > 0 && counts[0] == counts[1], "{counts:?}");
}

/// The URL of a relay to a database, and how many requests the server has answered through it.
async fn count_requests(url: &str) -> (String, Arc<AtomicUsize>) {
    let address = url.rsplit_once('@').unwrap().1.split_once('/').unwrap().0.to_owned();
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = url.replace(&address, &listener.local_addr().unwrap().to_string());
    let requests = Arc::new(AtomicUsize::new(0));
    let counter = requests.clone();
    tokio::spawn(async move {
        while let Ok((client, _)) = listener.accept().await {
            let server = TcpStream::connect(&address).await.unwrap();
            tokio::spawn(relay(client, server, counter.clone()));
        }
    });
    (format!("{url}?sslmode=disable"), requests)
}

async fn relay(
    mut client: TcpStream,
    mut server: TcpStream,
    requests: Arc<AtomicUsize>,
) -> std::io::Result<()> {
    let (mut up, mut down, mut is_asked) = (vec![0; 8192], vec![0; 8192], false);
    loop {
        tokio::select! {
            Ok(length @ 1..) = client.read(&mut up) => {
                is_asked = true;
                server.write_all(&up[..length]).await?;
            }
            Ok(length @ 1..) = server.read(&mut down) => {
                requests.fetch_add(std::mem::take(&mut is_asked).into(), Relaxed);
                client.write_all(&down[..length]).await?;
            }
            else => return Ok(()),
        }
    }
}
