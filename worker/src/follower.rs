//! Keeps one tenant's projection in step with the log, whenever this replica holds its lease.

use std::time::Duration;

use tokio::{sync::watch, time::sleep};
use veinway_catalog::{Error, Lease, Progress, Result};
use veinway_model::{ProjectionKind, TaskKind, TenantId, Work};

use crate::{Worker, pace::Pace};

const LEASE_RETRY_MS: u64 = 500;
const RENEWAL: Duration = Duration::from_secs(1);
/// How soon a copy that was wiped is noticed, if nothing is written or searched.
const PROBE_MS: u64 = 3000;
/// Lets reads that began on a generation finish before it is removed.
const GRACE: Duration = Duration::from_secs(2);

impl Worker {
    pub(crate) async fn follow(self, tenant: TenantId, projection: ProjectionKind) {
        let mut pace =
            Pace::new("taking a projection's lease", &self.catalog, LEASE_RETRY_MS, LEASE_RETRY_MS);
        let redis = self
            .settings
            .redis
            .as_ref()
            .filter(|_| self.catalog.is_shared(projection) == Some(true));
        let key = format!("lease:{}:{projection}", tenant.0);
        while !self.stopping.is_cancelled() {
            // Redis spares the database the other replicas' attempts. It never decides alone.
            let has_turn = match redis {
                Some(redis) => redis.hold(&key, Lease::TERM).await,
                None => true,
            };
            if has_turn {
                if let Some(lease) = pace
                    .note(self.catalog.acquire(tenant, projection, &self.settings.name).await)
                    .flatten()
                {
                    let renew = async {
                        while self.catalog.renew(&lease, Lease::TERM).await.unwrap_or(true) {
                            let in_redis = futures::future::OptionFuture::from(
                                redis.map(|redis| redis.hold(&key, Lease::TERM)),
                            );
                            tokio::join!(in_redis, sleep(RENEWAL));
                        }
                    };
                    self.stopping
                        .run_until_cancelled(futures::future::select(
                            Box::pin(renew),
                            Box::pin(self.work_on(&lease)),
                        ))
                        .await;
                    _ = self.catalog.renew(&lease, Duration::ZERO).await;
                }
                if let Some(redis) = redis {
                    redis.release(&key).await;
                }
            }
            self.stopping.run_until_cancelled(pace.wait()).await;
        }
    }

    /// Incremental sync goes on beside a full one, so that the serving generation stays fresh.
    async fn work_on(&self, lease: &Lease) {
        let (is_sound, soundness) = watch::channel(true);
        let incremental = async {
            // Publishing to an index costs far more than a graph's update, so it waits for company.
            let rest_ms = if lease.projection == ProjectionKind::Search { 150 } else { 0 };
            let mut pace = Pace::new("incremental sync", &self.catalog, rest_ms, PROBE_MS);
            loop {
                if let Some(sound) = pace.note(self.catalog.catch_up(lease).await) {
                    is_sound.send_if_modified(|was| std::mem::replace(was, sound) != sound);
                }
                pace.wait().await;
            }
        };
        let full = async {
            let (mut soundness, mut pace) =
                (soundness, Pace::new("full sync", &self.catalog, 100, 500));
            loop {
                let needs_rebuild = !*soundness.borrow_and_update();
                pace.note(self.sync_once(lease, needs_rebuild).await);
                tokio::select! {
                    () = pace.wait() => {}
                    _ = soundness.changed() => {}
                }
            }
        };
        tokio::join!(incremental, full);
    }

    /// Runs a queued sync or, if there is none and it is needed, an unasked rebuild.
    async fn sync_once(&self, lease: &Lease, needs_rebuild: bool) -> Result<()> {
        let kind = match lease.projection {
            ProjectionKind::Search => TaskKind::SyncSearch,
            ProjectionKind::Graph => TaskKind::SyncGraph,
        };
        let progress = &Progress::default();
        match self.catalog.claim_task(&[kind], Some(lease.tenant)).await? {
            Some(task) => {
                let Work::Sync { mode, kind, .. } = *task.work else {
                    return Err(Error::internal("a sync task has other work"));
                };
                self.attend(&task, progress, self.catalog.sync(lease, mode, kind, progress)).await;
            }
            None if needs_rebuild && !self.catalog.catch_up(lease).await? => {
                self.catalog.rebuild(lease, progress).await?
            }
            None => return Ok(()),
        }
        self.catalog.ring_bell();
        let (catalog, replaced) =
            (self.catalog.clone(), self.catalog.replaced_generations(lease).await?);
        self.spawn_until_stopped(async move {
            sleep(GRACE).await;
            if let Err(error) = catalog.remove_generations(replaced).await {
                tracing::warn!("an old generation is left for the next sync to remove: {error}");
            }
        });
        Ok(())
    }
}
