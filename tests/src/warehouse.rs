//! An empty database of a test's own, in the warehouse that `tests/servers/hive.sh` starts.

use url::Url;

use crate::{server, unique_name};

/// It lasts until the warehouse stops.
pub struct Warehouse {
    pub name: String,
}

impl Warehouse {
    pub async fn with(sql: &str) -> Self {
        let name = unique_name();
        post(format!("CREATE DATABASE {name} COMMENT 'A test'; USE {name}; {sql}")).await;
        Self { name }
    }

    /// Runs a script, which is split at every semicolon.
    pub async fn run(&self, sql: &str) {
        post(format!("USE {}; {sql}", self.name)).await;
    }

    /// With the query server that asks for no password.
    pub fn url(&self) -> String {
        self.url_through("HIVE").into()
    }

    /// With the query server of this [`server`].
    pub fn url_through(&self, name: &str) -> Url {
        let mut url = Url::parse(&server(name)).unwrap();
        url.set_path(&self.name);
        url
    }
}

async fn post(script: String) {
    let client = reqwest::Client::builder().no_proxy().build().unwrap();
    let reply = client.post(server("HIVE_SCRIPTS")).body(script.clone()).send().await.unwrap();
    assert!(reply.status().is_success(), "{} in: {script:.500}", reply.text().await.unwrap());
}
