//! Lineage passes through a run's temporary tables.

use veinway_tests::Engine;

use super::{
    sql::{shop, task},
    *,
};
use crate::start;

fn fed(output: Value, column: &str, input: &Value, from: &str) -> Value {
    output.with("facets.columnLineage", credited(&[(column, input, from)]))
}

fn changed(dataset: Value, change: &str) -> Value {
    dataset.with("facets.lifecycleStateChange.lifecycleStateChange", change.into())
}

/// `users.email` reaches `report.address` through `between`.
fn staged(second: u32, between: &Value) -> Value {
    let outputs = [
        fed(between.clone(), "mail", &table("users"), "email"),
        fed(table("report"), "address", between, "Mail"),
    ];
    let run = event("COMPLETE", second, "load", &second.to_string());
    run.moving(&[table("users"), between.clone()], &outputs)
}

async fn assert_bypassed(gateway: &Gateway) {
    assert_eq!(names(gateway, "TABLE, FILE").await, ["report", "users"]);
    assert_eq!(around(gateway, "report").await, ["users > report"]);
    assert_eq!(column_edges(gateway).await, ["users.email > report.address"]);
}

#[tokio::test]
async fn a_table_that_is_temporary_by_its_name_or_its_type_is_no_asset() {
    let gateway = start(Engine::Sqlite).await;
    let typed = json!({ "datasetType": "TABLE", "subType": "TEMPORARY" });
    let between = [
        table("dw.tmp_users_20260301"),
        table("tmp.users_7"),
        table("dw.work").with("facets.datasetType", typed),
        dataset("s3://lake", "/work/tmp_8"),
    ];
    for (second, between) in (0..).zip(between) {
        send(&gateway, &staged(second, &between)).await;
        assert_bypassed(&gateway).await;
    }
    send(&gateway, &staged(9, &table("dw.work"))).await;
    assert_eq!(around(&gateway, "report").await, ["dw.work > report", "users > dw.work"]);
}

#[tokio::test]
async fn a_table_that_a_run_makes_and_drops_is_bypassed_in_any_order() {
    let run = |kind, second| event(kind, second, "load", "r");
    let made = changed(fed(table("work"), "mail", &table("users"), "email"), "CREATE");
    let report = fed(table("report"), "address", &table("work"), "mail");
    let events = [
        run("RUNNING", 1).moving(&[table("users")], &[made]),
        run("RUNNING", 2).moving(&[table("work")], &[report]),
        run("COMPLETE", 3).moving(&[], &[changed(table("work"), "DROP")]),
    ];
    for order in events.iter().permutations(3) {
        let gateway = start(Engine::Sqlite).await;
        for event in order {
            send(&gateway, event).await;
        }
        assert_bypassed(&gateway).await;
    }
}

#[tokio::test]
async fn a_table_that_a_run_empties_and_drops_is_still_its_input() {
    let gateway = start(Engine::Sqlite).await;
    let outputs = [changed(table("old"), "DROP"), table("archive")];
    send(&gateway, &event("COMPLETE", 1, "move", "r").moving(&[table("old")], &outputs)).await;
    assert!(around(&gateway, "archive").await.contains(&"old > archive".into()));
}

#[tokio::test]
async fn tables_that_the_sql_makes_for_itself_are_bypassed_whether_listed_or_not() {
    let sql = "CREATE TEMPORARY TABLE work AS SELECT email AS mail, age FROM users;
        CREATE TABLE step AS SELECT lower(mail) AS mail FROM work WHERE age > 17;
        INSERT INTO report (address) SELECT mail FROM step;
        DROP TABLE step";
    for count in [1, 3] {
        let gateway = start(Engine::Sqlite).await;
        let inputs = [shop("users"), shop("work"), shop("step")];
        let report = fed(shop("report"), "mail", &shop("step"), "mail");
        let outputs = [report, shop("work"), shop("step")];
        send(&gateway, &task("AIRFLOW", sql).moving(&inputs[..count], &outputs[..count])).await;
        assert_eq!(names(&gateway, "TABLE").await, ["shop.public.report", "shop.public.users"]);
        assert_eq!(column_edges(&gateway).await, ["users.email > report.address"]);
        let filters = crate::lineage::edges(&gateway, "users.age", "uses: [FILTER]").await;
        assert_eq!(filters, ["shop.public.users.age > shop.public.report"]);
    }
}

#[tokio::test]
async fn tables_that_pass_rows_from_job_to_job_are_one_for_all_runs() {
    let gateway = start(Engine::Sqlite).await;
    for day in 1..=3 {
        let between = table(&format!("dw.tmp_users_2026030{day}"));
        let run =
            |step: u32, job: &str| event("COMPLETE", 3 * day + step, job, &format!("{job}{day}"));
        let made = fed(between.clone(), "mail", &table("users"), "email");
        let sql =
            format!("INSERT INTO report (address) SELECT mail FROM dw.tmp_users_2026030{day}");
        let events = [
            run(0, "stage").moving(&[table("users")], &[made]),
            run(1, "load")
                .moving(std::slice::from_ref(&between), &[table("report")])
                .with("job.facets.sql.query", sql.into()),
            run(2, "clean").moving(&[], &[changed(between, "DROP")]),
        ];
        send_batch(&gateway, &events).await;
    }
    assert_eq!(names(&gateway, "TABLE").await, ["dw.tmp_users_*", "report", "users"]);
    let edges = ["tmp_users_*.mail > report.address", "users.email > tmp_users_*.mail"];
    assert_eq!(column_edges(&gateway).await, edges);
}

#[tokio::test]
async fn a_mask_reaches_the_output_through_a_bypassed_table_and_through_a_series() {
    let copy = |second, job: &str, from: &Value, to: Value, columns: (&str, &str)| {
        let output = fed(to, columns.1, from, columns.0);
        event("COMPLETE", second, job, job).moving(std::slice::from_ref(from), &[output])
    };
    let passed_on = |written: Value, read: Value| {
        vec![
            copy(1, "stage", &table("users"), written, ("email", "mail")),
            copy(2, "load", &read, table("report"), ("mail", "address")),
        ]
    };
    let folder = |path| dataset("s3://lake", path);
    for events in [
        vec![staged(1, &table("tmp_users_20260301"))],
        passed_on(table("tmp_users_20260301"), table("tmp_users_20260301")),
        passed_on(folder("/users/dt=2026-03-01"), folder("/users/dt=2026-03-01/part-00000")),
    ] {
        let gateway = start(Engine::Sqlite).await;
        gateway.put_table("users", &["email"]).await;
        let tag = "mutation { createTag(input: { name: \"PII\", mask: EMAIL }) { id } }";
        let (tag, email) = (gateway.get(tag).await["id"].take(), gateway.id("users.email").await);
        let add = format!("mutation {{ addTags(assetId: {email}, tagIds: [{tag}]) {{ id }} }}");
        gateway.get(&add).await;
        send_batch(&gateway, &events).await;
        let page = "... on Column { masks { mask reason } }";
        let masks = asset(&gateway, "report.address", page).await["masks"].take();
        assert_eq!(masks, json!([{ "mask": "EMAIL", "reason": "LINEAGE" }]));
    }
}
