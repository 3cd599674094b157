//! The target has the source's rows, all of them and no others, and only the right server gets them.

use veinway_tests::{Authority, OwnServer, with_parameters};

use super::*;
use crate::pipelines::{CREATE, UPDATE, await_alerts, await_state, create};

const ITEMS: &str = "SELECT concat_ws('|', id, name) FROM items ORDER BY id";

#[tokio::test]
#[ignore = "needs Kafka"]
async fn truncate_is_copied_in_order_from_postgres_through_every_mapping() {
    let shop = "CREATE TABLE items (n int PRIMARY KEY, op text, before int, mail text, ssn text);
        ALTER TABLE items REPLICA IDENTITY FULL;
        INSERT INTO items VALUES (1, 't', 1, 'hidden-1', 'hidden-2'), (2, 'd', 2, NULL, NULL);
        CREATE TABLE kept (id int PRIMARY KEY); INSERT INTO kept VALUES (1);
        CREATE TABLE unborn (id int PRIMARY KEY)";
    let (shop, dw) =
        (Database::with(Engine::Postgres, shop).await, Database::new(Engine::Mysql).await);
    let gateway = setup().start().await;
    let items = json!({
        "from": "items", "rowFilter": [{ "column": "n", "is": "LESS", "values": ["9"] }],
        "columns": [
            { "name": "n", "rename": "id" }, { "name": "op", "rename": "name" }, { "name": "before", "cast": "TEXT" },
            { "name": "mail", "mask": true }, { "name": "ssn", "drop": true },
        ],
    });
    let tables = json!([items, { "from": "kept" }, { "from": "unborn" }]);
    let name = create(&gateway, between(&gateway, &shop, &dw, tables).await).await;
    await_rows(&gateway, &dw, ITEMS, &["1|t", "2|d"]).await;

    shop.run("DELETE FROM items WHERE n = 1").await;
    await_rows(&gateway, &dw, ITEMS, &["2|d"]).await;
    shop.run(
        "INSERT INTO items (n, op) VALUES (3, 'early'); TRUNCATE items;
         INSERT INTO items (n, op) VALUES (4, 'late'), (9, 'hidden-3')",
    )
    .await;
    await_rows(&gateway, &dw, ITEMS, &["4|late"]).await;
    await_rows(&gateway, &dw, "SELECT concat(id) FROM kept", &["1"]).await;
    assert!(topics_hold(&name, "late") && !topics_hold(&name, "hidden-"));

    shop.run("TRUNCATE unborn; INSERT INTO unborn VALUES (7)").await;
    let says_why = |seen: &Value| seen["lastError"].to_string().contains("create it there");
    await_pipeline(&gateway, "it asks for the table", says_why).await;
    dw.run("CREATE TABLE unborn (id int PRIMARY KEY)").await;
    await_state(&gateway, "STREAMING").await;
    await_rows(&gateway, &dw, "SELECT concat(id) FROM unborn", &["7"]).await;
    delete(&gateway).await;
}

#[tokio::test]
#[ignore = "needs Kafka"]
async fn truncate_is_copied_from_mariadb_unless_another_pipeline_shares_the_table() {
    let table = "CREATE TABLE items (id int PRIMARY KEY, name varchar(20))";
    let shop =
        Database::with(Engine::Mysql, &format!("{table}; INSERT INTO items VALUES (1, 'pen')"))
            .await;
    let branch =
        Database::with(Engine::Postgres, &format!("{table}; INSERT INTO items VALUES (10, 'cup')"))
            .await;
    let (dw, gateway) = (Database::new(Engine::Postgres).await, setup().start().await);
    let mut wanted = between(&gateway, &shop, &dw, json!([{ "from": "items" }])).await;
    create(&gateway, wanted.clone()).await;
    await_rows(&gateway, &dw, ITEMS, &["1|pen"]).await;
    shop.run("TRUNCATE items; INSERT INTO items VALUES (2, 'ink')").await;
    await_rows(&gateway, &dw, ITEMS, &["2|ink"]).await;

    gateway.add_source("branch", &branch.url).await;
    (wanted["input"]["name"], wanted["input"]["source"]["source"]) =
        ("second".into(), "branch".into());
    create(&gateway, wanted).await;
    await_rows(&gateway, &dw, ITEMS, &["2|ink", "10|cup"]).await;
    branch.run("DELETE FROM items; TRUNCATE items; INSERT INTO items VALUES (11, 'mug')").await;
    await_rows(&gateway, &dw, ITEMS, &["2|ink", "11|mug"]).await;
    gateway.get(&DELETE.replace("copy", "second")).await;
    let count = async || gateway.get("{ pipelines { totalCount } }").await["totalCount"] == 1;
    veinway_tests::eventually("it is gone", async || count().await.then_some(())).await;
    delete(&gateway).await;
}

#[tokio::test]
#[ignore = "needs Kafka"]
async fn text_keys_that_differ_only_slightly_stay_apart_in_mariadb() {
    let shop = "CREATE TABLE items (id text PRIMARY KEY, name int);
        INSERT INTO items VALUES ('a', 1), ('A', 2), ('á', 3), ('a ', 4), ('😀', 5), ('😁', 6)";
    let (shop, dw) =
        (Database::with(Engine::Postgres, shop).await, Database::new(Engine::Mysql).await);
    let gateway = setup().start().await;
    let wanted = between(&gateway, &shop, &dw, json!([{ "from": "items" }])).await;
    gateway
        .refuses(CREATE, wanted.clone(), "BAD_INPUT", "`COLLATE utf8mb4_nopad_bin` to its database")
        .await;
    dw.run("ALTER DATABASE COLLATE utf8mb4_bin").await;
    gateway.refuses(CREATE, wanted.clone(), "BAD_INPUT", "trailing spaces").await;
    dw.run("ALTER DATABASE COLLATE utf8mb4_nopad_bin").await;
    create(&gateway, wanted).await;
    let all = "SELECT CONVERT(CONCAT(id, name) USING utf8mb4) COLLATE utf8mb4_general_ci FROM items ORDER BY name";
    await_rows(&gateway, &dw, all, &["a1", "A2", "á3", "a 4", "😀5", "😁6"]).await;
    shop.run("DELETE FROM items WHERE id <> 'a '").await;
    await_rows(&gateway, &dw, all, &["a 4"]).await;

    dw.run("ALTER TABLE items MODIFY id varchar(200) COLLATE utf8mb4_general_ci").await;
    let title = format!("The pipeline `copy` may merge rows in `{}.items`", dw.name);
    await_alerts(&gateway, &[&title]).await;
    let again = json!({ "input": { "tables": [{ "from": "items" }] } });
    gateway.refuses(UPDATE, again, "BAD_INPUT", "give that column").await;
    dw.run("ALTER TABLE items MODIFY id varchar(200) COLLATE utf8mb4_nopad_bin").await;
    await_alerts(&gateway, &[]).await;
    delete(&gateway).await;
}

#[tokio::test]
#[ignore = "needs Kafka"]
async fn a_copy_that_row_security_would_thin_out_fails() {
    let (shop, dw) = (Database::new(Engine::Postgres).await, Database::new(Engine::Postgres).await);
    let reader = &shop.name;
    shop.run(&format!(
        "CREATE USER {reader} PASSWORD 'pw' REPLICATION;
        CREATE TABLE items (id int PRIMARY KEY, name text); INSERT INTO items VALUES (1, 'pen'), (2, 'ink');
        ALTER TABLE items ENABLE ROW LEVEL SECURITY; CREATE POLICY few ON items USING (id = 1);
        GRANT SELECT ON items TO {reader}"
    ))
    .await;
    let gateway = setup().start().await;
    let mut wanted = between(&gateway, &shop, &dw, json!([{ "from": "items" }])).await;
    let url = with_parameters(&shop.url, &[("user", reader), ("password", "pw")]);
    (wanted["input"]["mode"], wanted["input"]["source"]["url"]) = ("FULL_COPY".into(), url.into());
    create(&gateway, wanted).await;
    let says_why = |seen: &Value| seen["lastError"].to_string().contains("needs BYPASSRLS");
    await_pipeline(&gateway, "it names the cause", says_why).await;
    shop.run(&format!("ALTER USER {reader} BYPASSRLS")).await;
    await_state(&gateway, "COMPLETED").await;
    await_rows(&gateway, &dw, ITEMS, &["1|pen", "2|ink"]).await;
    delete(&gateway).await;
    shop.run(&format!("DROP OWNED BY {reader}; DROP USER {reader}")).await;
}

#[tokio::test]
#[ignore = "needs Kafka"]
async fn the_workers_trust_only_the_given_authority() {
    let (authority, stranger) = (Authority::generate(), Authority::generate());
    let certificate = authority.sign("db");
    let postgres = OwnServer::start(Engine::Postgres, &certificate, "-c wal_level=logical", &[]);
    let mariadb = OwnServer::start(Engine::Mysql, &certificate, "", &[]);
    let shop =
        "CREATE TABLE items (id int PRIMARY KEY, name text); INSERT INTO items VALUES (1, 'pen')";
    let shop = postgres.database(shop).await;
    let trusting = |database: &Database, authority: &Authority| {
        with_parameters(&database.url, &[("sslmode", "require"), ("sslrootcert", &authority.pem())])
    };
    for server in [&postgres, &mariadb] {
        let (dw, gateway) = (server.database("SELECT 1").await, setup().start().await);
        let mut wanted = between(&gateway, &shop, &dw, json!([{ "from": "items" }])).await;
        wanted["input"]["source"]["url"] = trusting(&shop, &stranger).into();
        wanted["input"]["target"]["url"] = trusting(&dw, &stranger).into();
        gateway.refuses(CREATE, wanted.clone(), "BAD_INPUT", "SSL error").await;

        wanted["input"]["source"]["url"] = trusting(&shop, &authority).into();
        create(&gateway, wanted).await;
        let is_refused = |seen: &Value| seen["lastError"].to_string().contains("PKIX");
        await_pipeline(&gateway, "the sink refuses the target", is_refused).await;
        assert!(rows(&dw, ITEMS).await.is_err());

        let target = json!({ "source": "dw", "url": trusting(&dw, &authority) });
        gateway.ask(UPDATE, json!({ "input": { "target": target } })).await;
        await_state(&gateway, "STREAMING").await;
        shop.run("UPDATE items SET name = name || 's'").await;
        let now = rows(&shop, ITEMS).await.unwrap();
        await_rows(&gateway, &dw, ITEMS, &[&now[0]]).await;
        delete(&gateway).await;
    }
}
