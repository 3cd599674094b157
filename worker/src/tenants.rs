//! Watches every tenant's log, and starts the loops that each tenant has.

use std::{collections::HashSet, time::Duration};

use tokio::time::Instant;
use veinway_catalog::{Caller, Result};
use veinway_model::{ProjectionKind, TenantId, Work, search::SyncMode};

use crate::{Worker, pace::Pace};

const PROJECTIONS: [ProjectionKind; 2] = [ProjectionKind::Search, ProjectionKind::Graph];
/// Without Redis, this is how soon a replica notices another's write.
const POLL_MS: u64 = 250;
const HOUSEKEEPING: Duration = Duration::from_secs(3600);

impl Worker {
    pub(crate) async fn watch_tenants(self) {
        let mut pace = Pace::new("reading the change log", &self.catalog, POLL_MS, POLL_MS);
        let (mut known, mut last) = (HashSet::new(), None);
        loop {
            let heads = pace.note(self.catalog.log_heads().await);
            for &(tenant, _) in heads.iter().flatten() {
                if !known.contains(&tenant) && pace.note(self.set_schedules(tenant).await).is_some()
                {
                    known.insert(tenant);
                    self.serve_tenant(tenant);
                }
            }
            if heads != last {
                self.catalog.ring_bell();
                last = heads;
            }
            pace.wait().await;
        }
    }

    pub(crate) async fn set_schedules(&self, tenant: TenantId) -> Result<()> {
        let (caller, settings) = (Caller::system(tenant), &self.settings);
        let syncs = [
            ("--full-sync", SyncMode::Full, &settings.full_sync),
            ("--sweep", SyncMode::Incremental, &settings.sweep),
        ];
        for projection in PROJECTIONS {
            for (setting, mode, cron) in syncs {
                let cron = cron.as_deref().filter(|_| self.catalog.is_shared(projection).is_some());
                self.catalog
                    .schedule(&caller, setting, Work::Sync { projection, mode, kind: None }, cron)
                    .await?;
            }
        }
        self.catalog.schedule(&caller, "--digest", Work::Digest, settings.digest.as_deref()).await
    }

    fn serve_tenant(&self, tenant: TenantId) {
        for projection in
            PROJECTIONS.into_iter().filter(|kind| self.catalog.is_shared(*kind).is_some())
        {
            self.loops.spawn(self.clone().follow(tenant, projection));
        }
        self.spawn_until_stopped(self.clone().keep_house(tenant));
    }

    async fn keep_house(self, tenant: TenantId) {
        let mut pace = Pace::new("housekeeping", &self.catalog, 500, 1000);
        let (mut next_cleaning, mut has_joined_series) = (Instant::now(), false);
        loop {
            let round = async {
                self.catalog.compose_notifications(tenant, self.settings.notify_after).await?;
                // What a writer that stopped half-way left.
                self.catalog.refresh_lineage(&Caller::system(tenant)).await?;
                if Instant::now() >= next_cleaning {
                    self.catalog.forget_old(tenant).await?;
                    next_cleaning = Instant::now() + HOUSEKEEPING;
                }
                if !has_joined_series {
                    Box::pin(self.catalog.join_series(tenant)).await?;
                    has_joined_series = true;
                }
                Ok(())
            };
            pace.note(round.await);
            pace.wait().await;
        }
    }

    pub(crate) async fn run_schedules(self) {
        let mut pace = Pace::new("queueing scheduled work", &self.catalog, 1000, 1000);
        let probes = async {
            loop {
                futures::future::join_all(
                    PROJECTIONS.map(|projection| self.catalog.probe(projection)),
                )
                .await;
                tokio::time::sleep(Duration::from_secs(1)).await;
            }
        };
        let schedules = async {
            loop {
                pace.note(self.catalog.enqueue_due().await);
                pace.wait().await;
            }
        };
        tokio::join!(probes, schedules);
    }
}
