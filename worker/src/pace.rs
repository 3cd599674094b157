//! When a loop goes round again.

use std::time::Duration;

use tokio::{sync::watch, time};
use veinway_catalog::{Catalog, Result};

const FIRST_RETRY: Duration = Duration::from_millis(200);
const LAST_RETRY: Duration = Duration::from_secs(5);

pub(crate) struct Pace {
    what: &'static str,
    bell: watch::Receiver<()>,
    /// The least time between rounds, so that a stream of writes is taken in batches.
    rest: Duration,
    /// The most time between rounds.
    period: Duration,
    retry: Option<Duration>,
}

impl Pace {
    pub fn new(what: &'static str, catalog: &Catalog, rest_ms: u64, period_ms: u64) -> Self {
        let (rest, period) = (Duration::from_millis(rest_ms), Duration::from_millis(period_ms));
        Self { what, bell: catalog.bell(), rest, period, retry: None }
    }

    /// Passes on a round's value. Of failures in a row, the first is logged, and each waits longer.
    pub fn note<T>(&mut self, outcome: Result<T>) -> Option<T> {
        if let (Err(error), None) = (&outcome, self.retry) {
            tracing::warn!("{}: {error}", self.what);
        }
        let longer = self.retry.map_or(FIRST_RETRY, |retry| (retry * 2).min(LAST_RETRY));
        self.retry = outcome.is_err().then_some(longer);
        outcome.ok()
    }

    pub async fn wait(&mut self) {
        if let Some(retry) = self.retry {
            return time::sleep(retry).await;
        }
        if !self.rest.is_zero() {
            time::sleep(self.rest).await;
        }
        _ = time::timeout(self.period.saturating_sub(self.rest), self.bell.changed()).await;
    }
}
