//! Microbatch models, whose SQL is in files beside the manifest.

use std::{fs, path::Path, time::SystemTime};

use veinway_tests::Engine;

use super::*;
use crate::start;

fn built() -> Project {
    let mut shop = Project::shop("dw");
    let daily = shop.model("daily", "incremental", &["orders"], "");
    daily["config"]["incremental_strategy"] = "microbatch".into();
    daily["compiled_code"] = Value::Null;
    shop.ran("build", 9, &[("daily", "success")]);
    shop
}

fn write_batch(folder: &Path, day: &str, column: &str, compiled_at: SystemTime) {
    let sql = format!(
        "select sum({column}) as total from (select * from dw.public.orders where id > 0) _dbt_et"
    );
    let file = folder.join(format!("daily_{day}.sql"));
    fs::create_dir_all(folder).unwrap();
    fs::write(&file, sql).unwrap();
    fs::File::options().write(true).open(file).unwrap().set_modified(compiled_at).unwrap();
}

async fn import_folder(gateway: &Gateway, project: &Project, target: &Path) -> String {
    project.save(target);
    let output = gateway.cli(&["import", "dbt", target.to_str().unwrap()]).await;
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[tokio::test]
async fn the_batch_that_was_compiled_last_gives_the_column_lineage() {
    let (gateway, target) = (start(Engine::Sqlite).await, tempfile::tempdir().unwrap());
    let batches = target.path().join("compiled/shop/models/daily");
    write_batch(&batches, "2026-03-02", "customer_id", SystemTime::UNIX_EPOCH);
    // A backfill, after the model was corrected.
    write_batch(&batches, "2026-01-01", "amount", SystemTime::now());
    import_folder(&gateway, &built(), target.path()).await;
    assert_eq!(upstream(&gateway, "daily.total").await, ["orders.amount > daily.total"]);
}

#[tokio::test]
async fn no_batch_is_read_of_an_earlier_command_or_outside_the_folder() {
    let (gateway, root) = (start(Engine::Sqlite).await, tempfile::tempdir().unwrap());
    let target = root.path().join("target");
    for folder in [target.join("compiled/shop/models/daily"), root.path().join("daily")] {
        write_batch(&folder, "2026-03-01", "amount", SystemTime::now());
    }
    let (mut parsed, mut astray) = (built(), built());
    parsed.manifest["metadata"]["invocation_id"] = "a later one".into();
    astray.node("daily")["original_file_path"] = "../../../daily.sql".into();
    for project in [parsed, astray] {
        let said = import_folder(&gateway, &project, &target).await;
        assert!(said.contains("1 model without compiled SQL"), "{said}");
    }
}
