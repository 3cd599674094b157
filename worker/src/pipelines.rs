//! Looks at each pipeline whose turn has come.

use std::sync::Arc;

use futures::FutureExt;
use tokio::sync::Semaphore;
use veinway_catalog::PipelineTurn;

use crate::{Worker, pace::Pace};

const PIPELINES_AT_ONCE: usize = 16;

impl Worker {
    pub(crate) async fn run_pipelines(self) {
        let mut pace = Pace::new("taking pipelines", &self.catalog, 50, 250);
        let room = Arc::new(Semaphore::new(PIPELINES_AT_ONCE));
        // Not cancelled from outside, so that a pipeline that is claimed is always handed back.
        while !self.stopping.is_cancelled() {
            let claimed = self.catalog.claim_pipelines(room.available_permits() as u64).await;
            for turn in pace.note(claimed).unwrap_or_default() {
                let place = room.clone().acquire_owned().await;
                self.loops.spawn(self.clone().reconcile(turn).map(|()| drop(place)));
            }
            self.stopping.run_until_cancelled(pace.wait()).await;
        }
    }

    async fn reconcile(self, turn: PipelineTurn) {
        let round = Box::pin(self.catalog.reconcile_pipeline(&turn));
        let outcome = match self.stopping.run_until_cancelled(round).await {
            Some(outcome) => outcome,
            None => self.catalog.release_pipeline(&turn).await,
        };
        if let Err(error) = outcome {
            tracing::warn!("reconciling {}: {error}", turn.pipeline_id);
        }
    }
}
