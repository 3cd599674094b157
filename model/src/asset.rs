//! The kinds and states of what the catalog holds.

vocabulary! {
    /// What an asset is.
    pub enum AssetKind {
        /// A database or schema: what directly holds tables.
        Database,
        /// A table or view.
        Table,
        /// A column of a table, or a field of another dataset.
        Column,
        /// Work that reads and writes datasets.
        Job,
        /// A file or folder of data.
        File,
        /// A stream of messages.
        Topic,
        /// A report that people read.
        Dashboard,
        /// An endpoint that serves data.
        Api,
        /// A system that produces or consumes data.
        Application,
    }

    /// Whether an asset is known to exist.
    pub enum AssetStatus {
        /// Seen in its source, or declared through the API.
        Active,
        /// Only mentioned, by SQL for example. A crawl that finds it makes it ACTIVE.
        Inferred,
        /// Gone. It keeps its id, tags and history in case it returns.
        Deleted,
    }

    /// How a table holds its rows.
    pub enum TableType {
        /// The engine owns the data.
        Managed,
        /// The data lives outside the engine.
        External,
        /// A stored query.
        View,
        /// A stored query with stored results.
        MaterializedView,
    }

    /// Who wrote a value. A later one in this list outranks an earlier one.
    pub enum Origin {
        /// Passed on from upstream, along lineage.
        Inherited,
        /// Derived from recorded SQL.
        Sql,
        /// Reported by a job, in an OpenLineage event.
        OpenLineage,
        /// Known from a replication pipeline, or another connector on Kafka Connect.
        Pipeline,
        /// Read from the source.
        Crawl,
        /// Imported from a dbt project.
        Dbt,
        /// Pushed with `putTable`, `putTables` or `putAsset`.
        Api,
        /// Written by a person, in the explorer, in a spreadsheet or with a mutation like
        /// `setDescription`.
        Person,
    }

    /// Where a glossary term stands in review.
    #[derive(Default)]
    pub enum TermStatus {
        /// Proposed.
        #[default]
        Draft,
        /// Agreed.
        Approved,
        /// No longer to be used.
        Deprecated,
    }

    /// Whether an owner is one person or several.
    #[derive(Default)]
    pub enum OwnerKind {
        /// One person.
        #[default]
        Person,
        /// A group.
        Team,
    }

    /// Where an API or application stands in its life.
    pub enum Lifecycle {
        /// Not yet in use.
        Draft,
        /// In use.
        Active,
        /// In use, but to be replaced.
        Deprecated,
        /// Switched off.
        Retired,
    }

    /// The engine behind a source.
    pub enum SourceKind {
        /// PostgreSQL.
        Postgres,
        /// MySQL or MariaDB.
        Mysql,
        /// A SQLite file.
        Sqlite,
        /// A Hive Metastore, alone or with HiveServer2 to run queries.
        Hive,
        /// A Hive Metastore, with a Spark Thrift Server to run queries.
        Spark,
        /// A Hive Metastore, with Impala to run queries.
        Impala,
    }

    /// How far a task has come.
    pub enum TaskState {
        /// Waiting for a worker.
        Queued,
        /// Being worked on.
        Running,
        /// Done in full.
        Succeeded,
        /// Done in part; the message says what was left out.
        Partial,
        /// Not done; the message says why.
        Failed,
    }
}

impl TableType {
    pub fn is_view(self) -> bool {
        matches!(self, Self::View | Self::MaterializedView)
    }
}

impl SourceKind {
    /// Whether its tables are those of a Hive Metastore, whichever engine queries them.
    pub fn has_metastore(self) -> bool {
        matches!(self, Self::Hive | Self::Spark | Self::Impala)
    }
}

impl TaskState {
    pub fn has_ended(self) -> bool {
        !matches!(self, Self::Queued | Self::Running)
    }
}

/// sea-orm asks this of every part of a primary key, though only numeric keys ever use it.
#[cfg(feature = "orm")]
impl sea_orm::TryFromU64 for Origin {
    fn try_from_u64(_: u64) -> Result<Self, sea_orm::DbErr> {
        Err(sea_orm::DbErr::ConvertFromU64("Origin"))
    }
}
