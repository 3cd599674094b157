//! OpenLineage's own client and Spark listener report to a gateway that asks for a key.

use tokio::process::Command;

use super::*;
use crate::setup;

const TESTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests");

async fn output_of(command: &mut Command) -> String {
    let output = command.kill_on_drop(true).output().await.unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim().into()
}

/// The folder that it is in.
async fn install(what: &str) -> String {
    output_of(&mut Command::new(format!("{TESTS}/servers/{what}/install"))).await
}

#[tokio::test]
#[ignore = "needs OpenLineage's Python client"]
async fn the_python_client_reports_column_lineage() {
    let (gateway, _) = setup().start_guarded().await;
    let mut python = Command::new("python3");
    python.arg(format!("{TESTS}/api/openlineage/python_job.py")).envs([
        ("PYTHONPATH", format!("{}/python", install("openlineage").await)),
        ("OPENLINEAGE__TRANSPORT__TYPE", "http".into()),
        ("OPENLINEAGE__TRANSPORT__URL", gateway.url.clone()),
        ("OPENLINEAGE__TRANSPORT__COMPRESSION", "gzip".into()),
        ("OPENLINEAGE__TRANSPORT__AUTH__TYPE", "api_key".into()),
        ("OPENLINEAGE__TRANSPORT__AUTH__APIKEY", gateway.new_key("python", "INGESTER").await),
    ]);
    output_of(&mut python).await;
    assert_eq!(
        around(&gateway, "revenue.total").await,
        ["shop.public.orders.amount > shop.public.revenue.total"]
    );
    let runs = job(&gateway, "sum_up", "runs { nodes { state } }").await;
    assert_eq!(each(&runs["runs"]["nodes"], "/state"), ["COMPLETED"]);
}

#[tokio::test]
#[ignore = "needs Spark and OpenLineage's listener"]
async fn a_spark_job_reports_column_lineage() {
    let (spark, listener) = (install("spark").await, install("openlineage").await);
    let (gateway, _) = setup().start_guarded().await;
    let settings = [
        "spark.extraListeners=io.openlineage.spark.agent.OpenLineageSparkListener".into(),
        "spark.openlineage.transport.type=http".into(),
        format!("spark.openlineage.transport.url={}", gateway.url),
        "spark.openlineage.transport.compression=gzip".into(),
        "spark.openlineage.transport.auth.type=api_key".into(),
        format!(
            "spark.openlineage.transport.auth.apiKey={}",
            gateway.new_key("spark", "INGESTER").await
        ),
        "spark.openlineage.transport.timeoutInMillis=60000".into(),
        "spark.ui.enabled=false".into(),
        "spark.sql.shuffle.partitions=1".into(),
    ];
    let folder = tempfile::tempdir().unwrap();
    let mut submit = Command::new(format!("{spark}/bin/spark-submit"));
    submit
        .current_dir(&folder)
        .envs([("SPARK_HOME", &*spark), ("SPARK_LOCAL_IP", "127.0.0.1")])
        .args(["--master", "local[1]", "--driver-memory", "512m"])
        .args(["--driver-java-options", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"])
        .args(["--jars", &format!("{listener}/openlineage-spark_2.13.jar")])
        .args(settings.iter().flat_map(|setting: &String| ["--conf", setting.as_str()]))
        .arg(format!("{TESTS}/api/openlineage/spark_job.py"));
    output_of(&mut submit).await;

    assert_eq!(
        names(&gateway, "TABLE, FILE").await,
        ["default.customers", "default.orders", "default.revenue"]
    );
    assert_eq!(
        around(&gateway, "revenue.total").await,
        ["default.orders.amount > default.revenue.total"]
    );
    let joined = crate::lineage::edges(&gateway, "orders.customer_id", "uses: [JOIN]").await;
    assert_eq!(joined, ["default.orders.customer_id > default.revenue"]);
    let runs =
        job(&gateway, "nightly", "runs { nodes { state children { nodes { state } } } }").await;
    assert_eq!(each(&runs["runs"]["nodes"], "/state"), ["COMPLETED"]);
    assert!(
        each(&runs["runs"]["nodes"][0]["children"]["nodes"], "/state")
            .contains(&"COMPLETED".into())
    );
}
