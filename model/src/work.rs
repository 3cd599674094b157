//! What a task or a schedule is to do.

use crate::{
    RuleId, SourceId,
    search::{SearchKind, SyncMode},
};

vocabulary! {
    /// What sort of work a task does.
    pub enum TaskKind {
        /// Reads a source's tables and columns.
        Crawl,
        /// Imports a dbt project.
        ImportDbt,
        /// Runs quality rules.
        Check,
        /// Brings the search index up to date.
        SyncSearch,
        /// Brings the lineage graph up to date.
        SyncGraph,
        /// Compares the search index and the lineage graph with the record.
        Verify,
        /// Sends the daily list of failures.
        Digest,
    }

    /// A disposable copy of part of the record, kept for speed.
    pub enum ProjectionKind {
        /// The search index.
        Search,
        /// The lineage graph.
        Graph,
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Work {
    Crawl { source: SourceId, allow_mass_delete: bool },
    ImportDbt(DbtImport),
    Check { rules: Vec<RuleId> },
    Sync { projection: ProjectionKind, mode: SyncMode, kind: Option<SearchKind> },
    Verify,
    Digest,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DbtImport {
    pub project: String,
    pub source: Option<String>,
    pub allow_mass_delete: bool,
    /// Whether whoever asked for it may take a masking tag off a column.
    pub may_unmask: bool,
}

impl DbtImport {
    /// A number for the project. It is negative, as no id is, and it is stored, so it never changes.
    pub fn digest(&self) -> i64 {
        xxhash_rust::xxh3::xxh3_64(self.project.as_bytes()).cast_signed() | i64::MIN
    }
}

impl Work {
    pub fn kind(&self) -> TaskKind {
        match self {
            Self::Crawl { .. } => TaskKind::Crawl,
            Self::ImportDbt(_) => TaskKind::ImportDbt,
            Self::Check { .. } => TaskKind::Check,
            Self::Sync { projection: ProjectionKind::Search, .. } => TaskKind::SyncSearch,
            Self::Sync { projection: ProjectionKind::Graph, .. } => TaskKind::SyncGraph,
            Self::Verify => TaskKind::Verify,
            Self::Digest => TaskKind::Digest,
        }
    }

    /// A number for what it works on, which no other thing in its tenant has. Ids are all larger
    /// than the fixed numbers here.
    pub fn subject(&self) -> i64 {
        match self {
            Self::Crawl { source, .. } => source.0,
            Self::ImportDbt(import) => import.digest(),
            Self::Check { rules } => rules.first().map_or(0, |rule| rule.0),
            Self::Sync { projection, mode, .. } => match (projection, mode) {
                (ProjectionKind::Search, SyncMode::Full) => 1,
                (ProjectionKind::Search, SyncMode::Incremental) => 2,
                (ProjectionKind::Graph, SyncMode::Full) => 3,
                (ProjectionKind::Graph, SyncMode::Incremental) => 4,
            },
            Self::Verify => 5,
            Self::Digest => 6,
        }
    }
}
