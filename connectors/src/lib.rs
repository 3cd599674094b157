//! Outside systems: databases, the Hive Metastore, spreadsheets and Kafka Connect. It knows nothing
//! of the catalog.
//!
//! A source's URL comes from a user, so it is never a way to the gateway's own files or
//! credentials. Every connection to a source is read-only, and every statement has a time limit.

mod connector;
mod error;
mod hive;
mod kafka_connect;
mod mysql;
mod patterns;
mod postgres;
pub mod replication;
mod roots;
mod rows;
mod session;
pub mod sheet;
mod source_url;
mod sqlite;
mod statement;
mod tls;

pub use connector::Connector;
pub use error::Error;
pub use kafka_connect::{ConnectError, ConnectorStatus, KafkaConnect, Offset};
pub use patterns::Patterns;
pub use roots::SqliteRoots;
pub use rows::Rows;
pub use source_url::SourceUrl;
pub use tls::{Tunnel, mysql_record, postgres_record};
