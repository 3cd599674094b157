//! Why a graph gave no answer.

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure of the store behind a graph. No message holds a password.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The URL, password, database or prefix is wrong, so a retry will not help.
    #[error("{0}")]
    Config(String),
    /// The store is down or too slow right now.
    #[error("{0}")]
    Unavailable(String),
    /// The generation was never built, was dropped or was wiped.
    #[error("the lineage graph is missing and must be rebuilt")]
    Missing,
    /// Another writer moved the checkpoint. Nothing was written.
    #[error("another writer moved the lineage graph's checkpoint")]
    Stale { found: Option<String> },
    /// Anything else, such as the error of a backend in another crate.
    #[error(transparent)]
    Other(Box<dyn std::error::Error + Send + Sync>),
}

impl Error {
    pub fn other(cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self::Other(cause.into())
    }
}
