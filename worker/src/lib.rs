//! What the gateway does in the background: tasks, schedules, the projections' followers and
//! notifications. It must not know GraphQL.
//!
//! Every replica runs all of it. Each loop wakes on the catalog's bell, or else by its clock, and
//! finds its work in the record; so a lost wake-up costs only time.

mod follower;
mod notify;
mod pace;
mod pipelines;
mod redis;
mod tasks;
mod tenants;

use std::{sync::Arc, time::Duration};

pub use notify::{Egress, Mailer};
pub use redis::Redis;
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use veinway_catalog::{Catalog, Result};
use veinway_model::TenantId;

pub struct Settings {
    /// Tells this replica from the others, to people.
    pub name: String,
    pub redis: Option<Redis>,
    pub mailer: Option<Mailer>,
    pub egress: Egress,
    /// Cron schedules; `None` is never.
    pub full_sync: Option<String>,
    pub sweep: Option<String>,
    pub digest: Option<String>,
    /// How long alerts gather before they are sent.
    pub notify_after: Duration,
}

#[derive(Clone)]
pub struct Worker {
    catalog: Catalog,
    settings: Arc<Settings>,
    stopping: CancellationToken,
    loops: TaskTracker,
}

impl Worker {
    pub async fn start(catalog: Catalog, settings: Settings) -> Result<Self> {
        let (stopping, loops) = Default::default();
        let worker = Self { catalog, settings: Arc::new(settings), stopping, loops };
        // Here, and not only when a tenant is first seen, so that a bad schedule stops the start.
        worker.set_schedules(TenantId::DEFAULT).await?;
        worker.spawn_until_stopped(worker.clone().watch_tenants());
        worker.spawn_until_stopped(worker.clone().run_schedules());
        worker.spawn_until_stopped(worker.clone().deliver());
        worker.loops.spawn(worker.clone().run_tasks());
        if worker.catalog.has_pipelines() {
            worker.loops.spawn(worker.clone().run_pipelines());
        }
        if let Some(redis) = worker.settings.redis.clone() {
            worker.spawn_until_stopped(redis.relay_bell(worker.catalog.clone()));
        }
        Ok(worker)
    }

    /// Hands its tasks and leases back, so that another replica need not wait for them to run out.
    pub async fn stop(self) {
        self.stopping.cancel();
        self.loops.close();
        self.loops.wait().await;
    }

    /// For a loop that holds nothing, and can simply be dropped.
    fn spawn_until_stopped(&self, work: impl Future<Output = ()> + Send + 'static) {
        self.loops.spawn(self.stopping.clone().run_until_cancelled_owned(work));
    }
}
