//! What the caller provides: a way to query a source.

use veinway_model::SourceId;

pub(crate) const REJECTED: &str = "the source rejected the query";

pub trait Execute: Sync {
    /// Runs one read-only query. Several are asked for at once, so the limits on time and on
    /// concurrency are the implementation's. A check's query returns at most two rows.
    ///
    /// The session is in the source's own time zone.
    fn execute(
        &self,
        source: SourceId,
        sql: &str,
    ) -> impl Future<Output = Result<Rows, SourceError>> + Send;
}

/// Each value is exact, as the engine prints it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Rows {
    pub columns: Vec<String>,
    pub rows: Vec<Vec<Option<String>>>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SourceError {
    /// The source is down, or the query ran out of time. Asking again in pieces would not help.
    #[error("{0}")]
    Unavailable(String),
    /// The source works, but this statement does not.
    #[error("{REJECTED}: {0}")]
    Rejected(String),
}
