//! The runs that jobs report.

use async_graphql::SimpleObject;

vocabulary! {
    /// How far a run has come. If its events disagree, the later state in this list stands.
    pub enum RunState {
        /// Its events have not said.
        Unknown,
        /// It has begun, and no event has said that it ended.
        Running,
        /// It ended well.
        Completed,
        /// It was stopped.
        Aborted,
        /// It ended with an error.
        Failed,
    }
}

impl RunState {
    pub fn has_ended(self) -> bool {
        self >= Self::Completed
    }
}

/// What went wrong in a run.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, SimpleObject)]
pub struct RunError {
    /// The engine's message.
    pub message: String,
    /// Where it was raised; at most the first 64 KB.
    pub stack_trace: Option<String>,
}
