//! What the black-box tests run the gateway with. They reach it only as its users do: by its
//! command line, over HTTP, and through the databases that it reads.

mod database;
mod gateway;
mod own_server;
mod proxy;
mod subscription;
mod warehouse;

use std::time::Duration;

pub use database::{Database, Engine};
pub use gateway::{Gateway, Setup};
pub use own_server::{Authority, OwnServer, with_parameters};
pub use proxy::{Mode, Proxy};
use serde_json::Value;
pub use subscription::Subscription;
use tokio::time::{Instant, sleep};
pub use warehouse::Warehouse;

/// Far longer than anything should take, so that a busy machine fails no test.
pub const PATIENCE: Duration = Duration::from_secs(90);

/// The URL of a real server, as `tests/servers/run` exports it.
pub fn server(name: &str) -> String {
    let variable = format!("VEINWAY_TEST_{name}");
    std::env::var(&variable)
        .unwrap_or_else(|_| panic!("{variable} is not set; use tests/servers/run"))
}

/// A name that no other test uses.
pub fn unique_name() -> String {
    format!("t{:x}", rand::random::<u64>())
}

/// Asks again and again until there is an answer.
pub async fn eventually<T>(what: &str, mut ask: impl AsyncFnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(answer) = ask().await {
            return answer;
        }
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        sleep(Duration::from_millis(50)).await;
    }
}

/// The text at a JSON pointer, like `/asset/name`, in each item of a list.
pub fn each(list: &Value, pointer: &str) -> Vec<String> {
    let items = list.as_array().unwrap_or_else(|| panic!("not a list: {list}"));
    let text = |item: &Value| match item.pointer(pointer) {
        Some(Value::String(text)) => text.clone(),
        Some(other) => other.to_string(),
        None => panic!("no {pointer} in {item}"),
    };
    items.iter().map(text).collect()
}

/// Makes three tests of each `async fn(Engine)`: one for each engine.
#[macro_export]
macro_rules! on_each_engine {
    ($($test:ident),+ $(,)?) => {$(
        mod $test {
            use $crate::Engine;

            #[tokio::test]
            async fn sqlite() {
                super::$test(Engine::Sqlite).await;
            }

            #[tokio::test]
            #[ignore = "needs Postgres"]
            async fn postgres() {
                super::$test(Engine::Postgres).await;
            }

            #[tokio::test]
            #[ignore = "needs MySQL or MariaDB"]
            async fn mysql() {
                super::$test(Engine::Mysql).await;
            }
        }
    )+};
}
