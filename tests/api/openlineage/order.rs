//! The catalog depends on the set of events alone: not on their order, repeats or batches.

use rand::{
    RngExt, SeedableRng,
    rngs::StdRng,
    seq::{IndexedRandom, SliceRandom},
};
use veinway_tests::{Engine, on_each_engine};

use super::*;
use crate::setup;

on_each_engine!(order_and_repeats_change_nothing);

const COLUMNS: [&str; 5] = ["id", "ID", "amount", "Note", "day"];

fn some<'a>(rng: &mut StdRng, items: &[&'a str]) -> Vec<&'a str> {
    items.iter().copied().filter(|_| rng.random_bool(0.5)).collect()
}

/// One of a few datasets, by one of its names.
fn any_dataset(rng: &mut StdRng) -> Value {
    let number = rng.random_range(0..5);
    let name = format!("dw.t{number}");
    let folder = dataset("hdfs://namenode", &format!("/dw/t{number}"));
    let mut chosen = match rng.random_range(0..9) {
        0 | 1 => folder,
        2 | 3 => table(&name),
        4 => folder.with("facets.symlinks", symlink(table(&name), "TABLE")),
        5 => folder.with("facets.symlinks", symlink(dataset("hdfs://namenode/dw", &name), "TABLE")),
        6 => dataset("s3://lake", &format!("/raw/dt=2026-03-0{}", number + 1)),
        7 => table(&format!("dw.tmp_2026030{}", number % 2 + 1)),
        _ => dataset("kafka://broker", "clicks"),
    };
    let facets = [
        ("schema", schema(&some(rng, &COLUMNS[1..]))),
        ("schema", json!({ "_deleted": true })),
        ("documentation", json!({ "description": COLUMNS.choose(rng) })),
        (
            "ownership",
            json!({ "owners": [{ "name": format!("owner{}", rng.random_range(0..3)) }] }),
        ),
        ("lifecycleStateChange", json!({ "lifecycleStateChange": "DROP" })),
        ("lifecycleStateChange", json!({ "lifecycleStateChange": "CREATE" })),
    ];
    for ((name, facet), chance) in facets.into_iter().zip([0.4, 0.05, 0.2, 0.2, 0.08, 0.1]) {
        if rng.random_bool(chance) {
            chosen["facets"][name] = facet;
        }
    }
    chosen
}

fn any_event(rng: &mut StdRng) -> Value {
    let kinds = ["START", "RUNNING", "COMPLETE", "COMPLETE", "COMPLETE", "FAIL", "OTHER"];
    let job = format!("job{}", rng.random_range(0..3));
    let run = format!("{job}-{}", rng.random_range(0..4));
    let mut event = event(kinds.choose(rng).unwrap(), rng.random_range(0..20), &job, &run);
    let [inputs, mut outputs] =
        [(); 2].map(|()| (0..rng.random_range(0..3)).map(|_| any_dataset(rng)).collect_vec());
    for output in &mut outputs {
        if let Some(input) = inputs.choose(rng).filter(|_| rng.random_bool(0.6)) {
            output["facets"]["columnLineage"] = copied(input, &some(rng, &COLUMNS));
        }
    }
    let sql = format!("SELECT * FROM dw.t{}", rng.random_range(0..5));
    let parts = [
        ("run.facets.parent", parent("app", &format!("app-{}", rng.random_range(0..2)))),
        ("run.facets.errorMessage", json!({ "message": COLUMNS.choose(rng) })),
        ("job.facets.sql", json!({ "query": sql })),
        ("job.facets.jobType.integration", json!(["AIRFLOW", "DBT", "SPARK"].choose(rng))),
        ("run", Value::Null),
    ];
    for ((path, value), chance) in parts.into_iter().zip([0.2, 0.2, 0.2, 0.3, 0.1]) {
        if rng.random_bool(chance) {
            event = event.with(path, value);
        }
    }
    event.moving(&inputs, &outputs)
}

async fn order_and_repeats_change_nothing(engine: Engine) {
    let (mut gateway, operator) = setup().on(engine).await.start_guarded().await;
    let seeds = std::env::var("VEINWAY_TEST_SEEDS").map_or(4, |count| count.parse().unwrap());
    for seed in 0..seeds {
        let rng = &mut StdRng::seed_from_u64(seed + 1000 * engine as u64);
        let mut events = (0..24).map(|_| any_event(rng)).collect_vec();
        move_to_new_tenant(&mut gateway, &operator).await;
        send_batch(&gateway, &events).await;
        let whole = picture(&gateway).await;
        assert!(whole.iter().any(|line| line.contains("fromAsset")), "seed {seed} has no edge");

        events.extend_from_within(..8);
        for size in [1, 5] {
            events.shuffle(rng);
            move_to_new_tenant(&mut gateway, &operator).await;
            for batch in events.chunks(size) {
                send_batch(&gateway, batch).await;
            }
            assert_same(
                &whole,
                &picture(&gateway).await,
                &format!("seed {seed}, in batches of {size}"),
            );
        }
    }
}
