//! Long and recurring work: the queue, and what fills it.

mod input;
pub(crate) mod schedules;
mod tasks;

use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use veinway_model::TaskState;

use crate::Error;

/// How far running work has come. The work moves it, and the worker reports it.
#[derive(Default)]
pub struct Progress {
    done: AtomicI64,
    total: AtomicI64,
}

impl Progress {
    pub(crate) fn expect(&self, more: usize) {
        self.total.fetch_add(more as i64, Relaxed);
    }

    pub(crate) fn advance(&self, by: usize) {
        self.done.fetch_add(by as i64, Relaxed);
    }

    /// What is done, out of a total that is unknown until some work is expected.
    pub(crate) fn read(&self) -> (i64, Option<i64>) {
        let (done, total) = (self.done.load(Relaxed), self.total.load(Relaxed));
        (done, (total > 0).then_some(total.max(done)))
    }
}

/// How work ended.
pub struct Outcome {
    pub state: TaskState,
    pub message: String,
}

impl Outcome {
    pub fn succeeded(message: impl Into<String>) -> Self {
        Self { state: TaskState::Succeeded, message: message.into() }
    }
}

impl From<Error> for Outcome {
    fn from(error: Error) -> Self {
        Self { state: TaskState::Failed, message: error.message }
    }
}
