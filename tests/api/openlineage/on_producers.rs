//! Real Airflow, dbt and Flink runs report to a gateway that asks for a key. `tests/producers/run`
//! runs these.

use tempfile::TempDir;
use tokio::process::Command;
use url::Url;
use veinway_tests::{Database, Engine};

use super::*;
use crate::setup;

const PRODUCERS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/producers");

/// A gateway, and a database on Postgres for the producers to work in.
struct Shop {
    gateway: Gateway,
    key: String,
    database: Database,
    folder: TempDir,
}

impl Shop {
    async fn new() -> Self {
        let (gateway, _) = setup().start_guarded().await;
        let key = gateway.new_key("producer", "INGESTER").await;
        let tables = include_str!("../../producers/shop.sql");
        let database = Database::with(Engine::Postgres, tables).await;
        Self { gateway, key, database, folder: TempDir::new().unwrap() }
    }

    async fn run(&self, producer: &str, arguments: &[&str], exit_code: i32) {
        let url = Url::parse(&self.database.url).unwrap();
        let mut command = Command::new(format!("{PRODUCERS}/{producer}/run"));
        command.args(arguments).current_dir(&self.folder).kill_on_drop(true).envs([
            ("VEINWAY_URL", &*self.gateway.url),
            ("VEINWAY_TOKEN", &self.key),
            ("PGHOST", url.host_str().unwrap()),
            ("PGPORT", &url.port().unwrap().to_string()),
            ("PGUSER", url.username()),
            ("PGPASSWORD", url.password().unwrap()),
            ("PGDATABASE", &self.database.name),
        ]);
        let output = command.output().await.unwrap();
        let said = [output.stdout, output.stderr].concat();
        assert_eq!(output.status.code(), Some(exit_code), "{}", String::from_utf8_lossy(&said));
    }

    async fn command(&self, arguments: &[&str]) {
        let output = self.gateway.cli(&[arguments, &["--token", &self.key]].concat()).await;
        assert!(output.status.success(), "{output:?}");
    }

    fn file(&self, name: &str) -> String {
        self.folder.path().join(name).to_str().unwrap().into()
    }

    async fn tables(&self) -> Vec<String> {
        let names = names(&self.gateway, "TABLE, FILE").await;
        names.iter().map(|name| name.rsplit('.').next().unwrap().to_owned()).sorted().collect()
    }

    async fn alerts(&self) -> Vec<String> {
        each(
            &self.gateway.get("{ alerts { nodes { rule { name } } } }").await["nodes"],
            "/rule/name",
        )
    }
}

#[tokio::test]
#[ignore = "needs Airflow and Postgres"]
async fn airflow() {
    let shop = Shop::new().await;
    shop.run("airflow", &[], 0).await;
    assert_eq!(shop.tables().await, ["copied", "latest", "orders", "regional", "staged", "users"]);
    let edges = [
        "orders.amount > copied.amount",
        "orders.amount > latest.amount",
        "orders.amount > regional.total",
        "orders.amount > staged.doubled",
        "orders.id > copied.id",
        "orders.id > latest.id",
        "orders.id > staged.id",
        "users.region > regional.region",
    ];
    assert_eq!(column_edges(&shop.gateway).await, edges);
    let runs = job(&shop.gateway, "shop.dedupe", "runs { nodes { state } }").await;
    assert_eq!(each(&runs["runs"]["nodes"], "/state"), ["COMPLETED"; 2]);
}

/// One of the project's tests fails, and dbt skips the model and the tests downstream.
const A_TEST_FAILED: i32 = 1;

#[tokio::test]
#[ignore = "needs dbt and Postgres"]
async fn dbt_ol() {
    let shop = Shop::new().await;
    shop.run("dbt", &["dbt", "docs", "generate"], 0).await;
    shop.run("dbt", &["dbt-ol", "build"], A_TEST_FAILED).await;
    assert_eq!(shop.tables().await, ["daily", "orders", "sales", "totals", "users"]);
    let edges =
        ["orders.amount > sales.amount", "orders.id > sales.id", "users.region > sales.region"];
    assert_eq!(column_edges(&shop.gateway).await, edges);
    assert_eq!(shop.alerts().await, ["unique_sales_id"]);
}

#[tokio::test]
#[ignore = "needs dbt and Postgres"]
async fn dbt_ol_with_structured_logs() {
    let shop = Shop::new().await;
    shop.run("dbt", &["dbt-ol", "--consume-structured-logs", "build"], A_TEST_FAILED).await;
    assert_eq!(shop.tables().await, ["daily", "orders", "paid", "sales", "totals", "users"]);
    assert_eq!(shop.alerts().await, ["unique_sales_id"]);
}

#[tokio::test]
#[ignore = "needs dbt and Postgres"]
async fn dbt_artifacts() {
    let shop = Shop::new().await;
    shop.run("dbt", &["dbt", "docs", "generate"], 0).await;
    shop.run("dbt", &["dbt", "build"], A_TEST_FAILED).await;
    shop.command(&["import", "dbt", &shop.file("shop/target")]).await;
    let edges = [
        "orders.amount > daily.total",
        "orders.amount > sales.amount",
        "orders.id > sales.id",
        "orders.ts > daily.day",
        "users.region > sales.region",
    ];
    assert_eq!(column_edges(&shop.gateway).await, edges);
    assert_eq!(shop.alerts().await, ["unique_sales_id"]);
}

#[tokio::test]
#[ignore = "needs Flink and Postgres"]
async fn flink() {
    let shop = Shop::new().await;
    shop.run("flink", &[], 0).await;
    let edge = format!("{0}.public.orders > {0}.public.staged", shop.database.name);
    assert_eq!(around(&shop.gateway, "staged").await, [edge]);

    // The listener sends schemas, but neither column lineage nor SQL.
    assert_eq!(column_edges(&shop.gateway).await, [""; 0]);
    shop.command(&["record", "--dialect", "flink", &shop.file("load.sql")]).await;
    assert_eq!(shop.tables().await, ["orders", "staged"]);
    let edges = ["orders.amount > staged.doubled", "orders.id > staged.id"];
    assert_eq!(column_edges(&shop.gateway).await, edges);
}
