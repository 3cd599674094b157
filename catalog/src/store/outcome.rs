//! Whether a caller's change was committed, which its reply must tell even if that fails afterwards.

use std::sync::Arc;

use parking_lot::Mutex;
use sea_orm::DbErr;

use crate::{Error, Result};

/// What became of a change.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum CommitState {
    #[default]
    NotCommitted,
    /// The database did not answer the commit.
    Unknown,
    /// Also if there was nothing to change, or the change is a task that is now queued.
    Committed,
}

/// Learns what becomes of the change that one call makes. Clones share what they know.
#[derive(Clone, Default)]
pub struct CommitWatch(Arc<Mutex<CommitState>>);

tokio::task_local! {
    static WATCH: CommitWatch;
}

impl CommitWatch {
    pub async fn over<T>(self, call: impl Future<Output = T>) -> T {
        WATCH.scope(self, call).await
    }

    pub fn state(&self) -> CommitState {
        *self.0.lock()
    }
}

/// Takes the step that makes a change last. `is_requested` is false for the server's own upkeep.
pub(crate) async fn commit<T>(
    is_requested: bool,
    step: impl Future<Output = Result<T, DbErr>>,
) -> Result<T> {
    let done = step.await;
    if is_requested {
        let state = if done.is_ok() { CommitState::Committed } else { CommitState::Unknown };
        _ = WATCH.try_with(|watch| *watch.0.lock() = state);
    }
    done.map_err(|cause| {
        let error = Error::from(cause);
        let message = format!("{error}; the change may or may not have been committed");
        Error { message, ..error }
    })
}
