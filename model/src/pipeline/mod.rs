//! Replication pipelines: what each is to copy, and how it is faring.

mod gauge;

use std::collections::BTreeMap;

pub use gauge::{Gauge, Reading};

use crate::{
    AssetId, Path, SourceId, Timestamp,
    input::{ColumnMapping, RowCondition},
};

vocabulary! {
    /// A database that a pipeline can read or write. A URL's scheme chooses it.
    pub enum PipelineEngine {
        /// `postgres://`
        Postgres,
        /// `mysql://`
        Mysql,
        /// `mariadb://`
        Mariadb,
        /// `sqlserver://`
        SqlServer,
        /// `oracle://`
        Oracle,
    }

    /// Which rows a pipeline copies.
    #[derive(Default)]
    pub enum PipelineMode {
        /// Those that are there now, once.
        FullCopy,
        /// Inserts, updates and deletes from now on, into tables that exist.
        ChangesOnly,
        /// Those that are there now, and then every change.
        #[default]
        FullCopyAndChanges,
    }

    /// What a pipeline was last seen doing.
    #[derive(Default)]
    pub enum PipelineState {
        /// Its connectors are being made, or moved between workers.
        #[default]
        Starting,
        /// It is making its first copy.
        Copying,
        /// It is following changes.
        Streaming,
        /// A FULL_COPY has arrived.
        Completed,
        /// It has been paused.
        Paused,
        /// A task has failed, and is being restarted.
        Retrying,
        /// Restarts have not helped, and an alert is open. They go on, less often.
        Failed,
        /// Kafka Connect does not answer.
        Unknown,
        /// Its connectors and its replication slot are being removed.
        Deleting,
    }

    /// What a column can be cast to.
    pub enum CastType {
        /// Text.
        Text,
        /// A 64-bit integer. A fraction is cut off.
        Integer,
        /// A 64-bit floating-point number.
        Float,
        /// True or false.
        Boolean,
    }

    /// How a row filter tests a column. As in SQL, NULL passes only IS_NULL.
    pub enum Comparison {
        /// It is one of the values.
        In,
        /// It is none of the values.
        NotIn,
        /// It is less than the one value.
        Less,
        /// It is no more than the one value.
        AtMost,
        /// It is no less than the one value.
        AtLeast,
        /// It is more than the one value.
        Greater,
        /// It is NULL.
        IsNull,
        /// It is not NULL.
        IsNotNull,
    }
}

/// All that a pipeline's connectors are made from, but for the logins.
#[derive(Clone, Debug, PartialEq)]
pub struct PipelineSpec {
    /// Begins the names of its topics and connectors: `prefix.tenant.number`.
    pub namespace: String,
    pub mode: PipelineMode,
    pub source: PipelineEndpoint,
    pub target: PipelineEndpoint,
    /// The database or schema that holds the copies.
    pub target_schema: Path,
    pub signal_table: Option<Path>,
    pub tables: Vec<PipelineTable>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct PipelineEndpoint {
    pub engine: PipelineEngine,
    pub source: Option<SourceId>,
    /// Without its password. `None` if the login is the source's.
    pub url: Option<String>,
    /// The password's name in the workers' config provider.
    pub secret: Option<String>,
}

/// Tables are kept by name, as the connectors know them, so a merge of assets changes nothing here.
#[derive(Clone, Debug, PartialEq)]
pub struct PipelineTable {
    pub from: Path,
    pub to: Path,
    pub columns: Vec<ColumnMapping>,
    pub row_filter: Vec<RowCondition>,
    /// The source's columns when the mapping was accepted, and those that were added since.
    pub schema: Vec<ReplicatedColumn>,
    /// When it was last asked to be copied again.
    pub snapshot_at: Option<Timestamp>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ReplicatedColumn {
    pub name: String,
    pub data_type: Option<String>,
    pub is_key: bool,
    pub has_default: bool,
}

impl PipelineSpec {
    /// Those of its ends that are sources.
    pub fn sources(&self) -> Vec<SourceId> {
        [self.source.source, self.target.source].into_iter().flatten().collect()
    }
}

impl PipelineTable {
    pub fn mapping(&self, column: &str) -> Option<&ColumnMapping> {
        self.columns.iter().find(|mapping| mapping.name == column)
    }

    /// A source column's name in the target, unless it is left out.
    pub fn target_of<'a>(&'a self, column: &'a str) -> Option<&'a str> {
        match self.mapping(column) {
            Some(mapping) if mapping.drop => None,
            mapping => mapping.and_then(|mapping| mapping.rename.as_deref()).or(Some(column)),
        }
    }
}

/// What the reconciler knows of a pipeline between its rounds.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PipelineStatus {
    pub state: PipelineState,
    pub checked_at: Option<Timestamp>,
    /// Since when it has been starting, or out of sight.
    pub waiting_since: Option<Timestamp>,
    /// The pipeline's latest change and request for a restart that have been acted on.
    pub changed_at: Timestamp,
    pub restarted_at: Option<Timestamp>,
    pub fault: Option<Fault>,
    /// How often it has failed since it last ran for a good while.
    pub failures: u32,
    pub failed_at: Timestamp,
    pub retry_at: Option<Timestamp>,
    pub gauge: Gauge,
    pub lag_seconds: Option<i64>,
    /// By the source table's name.
    pub written: BTreeMap<String, i64>,
    pub pending: Option<i64>,
    /// Stands for the tables and columns that its lineage was last drawn from.
    pub survey: u64,
    /// What has happened to those that it relies on.
    pub drift: Vec<Trouble>,
    /// Crawls of the target since the survey last changed, and the time and count of the latest.
    pub crawls: u32,
    pub crawled: (Timestamp, i64),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Fault {
    /// In our own words, so anyone may read it.
    pub summary: String,
    /// In a connector's or a database's words, which may quote a row.
    pub detail: Option<String>,
}

/// Something that deserves an alert. Its title tells it from the pipeline's others.
#[derive(Clone, Debug, PartialEq)]
pub struct Trouble {
    pub title: String,
    pub message: String,
    pub asset: AssetId,
}
