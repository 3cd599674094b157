//! Black-box tests: each starts the real binary and uses it as a user would.

mod catalog;
mod commands;
mod dbt;
mod lineage;
mod manual;
mod openlineage;
mod pipelines;
mod quality;
mod server;
mod sheets;
mod sync;

use veinway_tests::{Engine, Gateway, Setup};

fn setup() -> Setup {
    Setup::new(env!("CARGO_BIN_EXE_veinway"))
}

/// An empty gateway whose record is on this engine.
async fn start(store: Engine) -> Gateway {
    setup().on(store).await.start().await
}
