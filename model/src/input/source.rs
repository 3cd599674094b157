use async_graphql::InputObject;

use crate::Patch;

/// A database to crawl and check.
#[derive(Default, InputObject)]
pub struct CreateSourceInput {
    /// Unique, and fixed from now on.
    pub name: String,
    /// `postgres://`, `mysql://`, `sqlite://` or `thrift://` (a Hive Metastore). Its password is never shown again.
    pub url: String,
    /// What it holds.
    pub description: Option<String>,
    /// Patterns like `public.*` for the tables to crawl; none means all.
    pub include: Option<Vec<String>>,
    /// Patterns for the tables to leave out.
    pub exclude: Option<Vec<String>>,
    /// When to crawl, as a cron expression in UTC. Hourly if left out; null for never.
    pub schedule: Patch<String>,
    /// Saves the source without first connecting to it.
    #[graphql(default)]
    pub skip_test: bool,
}

/// Changes to a source. A field that is left out stays as it is.
#[derive(Default, InputObject)]
pub struct UpdateSourceInput {
    /// A new address or password, for the same engine.
    pub url: Option<String>,
    /// What it holds.
    pub description: Patch<String>,
    /// Patterns for the tables to crawl; an empty list means all.
    pub include: Option<Vec<String>>,
    /// Patterns for the tables to leave out.
    pub exclude: Option<Vec<String>>,
    /// When to crawl, as a cron expression in UTC; null for never.
    pub schedule: Patch<String>,
    /// Saves a new URL without first connecting to it.
    #[graphql(default)]
    pub skip_test: bool,
}
