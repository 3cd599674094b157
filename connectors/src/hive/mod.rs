//! A warehouse: a Hive Metastore to crawl, and Hive, Spark or Impala to run queries.
//!
//! Each works while the other is down, so a call connects only to the one that it needs.

mod address;
mod metastore;
mod results;
mod secrets;
mod server;
mod spark;
mod statistics;
mod table;
mod value;
mod wire;

pub(crate) use address::Warehouse;
pub(crate) use metastore::list;
pub(crate) use server::query;

use crate::Error;

/// Connects to both: `Hive Metastore 4.0.1; Apache Hive 4.0.1`.
pub(crate) async fn version(warehouse: &Warehouse) -> Result<String, Error> {
    let metastore = metastore::version(warehouse).await?;
    Ok(match &warehouse.query_server {
        Some(server) => format!("{metastore}; {}", server::version(server).await?),
        None => metastore,
    })
}
