//! Takes tasks from the queue and runs them.

use std::{panic::AssertUnwindSafe, sync::Arc, time::Duration};

use futures::FutureExt;
use tokio::sync::Semaphore;
use veinway_catalog::{Caller, Error, Outcome, Progress, Result, Task};
use veinway_model::{TaskKind, Work};

use crate::{Worker, pace::Pace};

const TASKS_AT_ONCE: usize = 8;
const HEARTBEAT: Duration = Duration::from_millis(500);
/// Syncs are left to whichever replica holds the projection's lease.
const KINDS: &[TaskKind] =
    &[TaskKind::Crawl, TaskKind::ImportDbt, TaskKind::Check, TaskKind::Verify, TaskKind::Digest];

impl Worker {
    pub(crate) async fn run_tasks(self) {
        let mut pace = Pace::new("taking a task", &self.catalog, 10, 1000);
        let room = Arc::new(Semaphore::new(TASKS_AT_ONCE));
        let take = async {
            while let Ok(place) = room.clone().acquire_owned().await {
                match pace.note(self.catalog.claim_task(KINDS, None).await).flatten() {
                    Some(task) => {
                        _ = self.loops.spawn(self.clone().run(task).map(|()| drop(place)))
                    }
                    None => pace.wait().await,
                }
            }
        };
        self.stopping.run_until_cancelled(take).await;
    }

    async fn run(self, task: Task) {
        let (catalog, progress) = (&self.catalog, &Progress::default());
        let caller = &Caller::on_behalf_of(task.tenant_id, &task.actor);
        let work = async {
            match &*task.work {
                Work::Crawl { source, allow_mass_delete } => {
                    catalog.crawl(caller, *source, *allow_mass_delete, progress).await
                }
                Work::ImportDbt(import) => {
                    catalog.import_dbt(caller, task.id, import, progress).await
                }
                Work::Check { rules } => catalog.run_checks(caller, task.id, rules, progress).await,
                Work::Verify => catalog.verify(caller, progress).await,
                Work::Digest => catalog.send_digest(caller, task.created_at).await,
                Work::Sync { .. } => Err(Error::internal("a sync was claimed without a lease")),
            }
        };
        self.attend(&task, progress, work).await;
    }

    /// Does a task's work while reporting on it. The work is dropped if another worker takes the
    /// task over, or if this one stops.
    pub(crate) async fn attend(
        &self,
        task: &Task,
        progress: &Progress,
        work: impl Future<Output = Result<Outcome>>,
    ) {
        let heartbeat = async {
            loop {
                tokio::time::sleep(HEARTBEAT).await;
                if let Ok(false) = self.catalog.renew_task(task, progress).await {
                    return;
                }
            }
        };
        // Nothing is reported until the work has been dropped, with any transaction that it holds.
        let ended = tokio::select! {
            outcome = AssertUnwindSafe(Box::pin(work)).catch_unwind() => Some(outcome),
            () = heartbeat => return,
            () = self.stopping.cancelled() => None,
        };
        let reported = match ended {
            Some(outcome) => {
                let outcome = outcome
                    .unwrap_or_else(|_| Err(Error::internal(format!("task {} panicked", task.id))));
                self.catalog.end_task(task, progress, outcome.unwrap_or_else(Outcome::from)).await
            }
            None => self.catalog.release_task(task).await,
        };
        if let Err(error) = reported {
            tracing::warn!("task {} will be run again: {error}", task.id);
        }
    }
}
