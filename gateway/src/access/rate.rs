//! Requests a minute, for each credential.
//!
//! A request never waits for Redis. Replicas count alone and add up several times a second, so
//! together they may let a little more through, and during an outage each counts for itself.

use std::{collections::HashMap, sync::Arc, time::Duration};

use parking_lot::Mutex;
use veinway_catalog::{Caller, Code, Error, Result};
use veinway_model::{TenantId, Timestamp};
use veinway_worker::Redis;

const MINUTE: Duration = Duration::from_secs(60);
const SHARE_EVERY: Duration = Duration::from_millis(200);

#[derive(Clone)]
pub struct RateLimit {
    /// Zero is no limit.
    per_minute: u64,
    window: Arc<Mutex<Window>>,
}

#[derive(Default)]
struct Window {
    minute: u64,
    counts: HashMap<(TenantId, Arc<str>), Count>,
}

#[derive(Clone, Copy, Default)]
struct Count {
    /// By this replica.
    own: u64,
    /// How many of those Redis has been told of.
    told: u64,
    others: u64,
}

fn seconds_now() -> u64 {
    Timestamp::now().to_utc().timestamp().unsigned_abs()
}

impl RateLimit {
    pub fn new(per_minute: u64, redis: Option<Redis>) -> Self {
        let limit = Self { per_minute, window: Arc::default() };
        if let Some(redis) = redis {
            tokio::spawn(limit.clone().share(redis));
        }
        limit
    }

    /// Until the count starts again.
    pub fn seconds_left() -> u64 {
        MINUTE.as_secs() - seconds_now() % MINUTE.as_secs()
    }

    pub(super) fn count(&self, caller: &Caller) -> Result<()> {
        if self.per_minute == 0 {
            return Ok(());
        }
        let (mut window, minute) = (self.window.lock(), seconds_now() / MINUTE.as_secs());
        if window.minute != minute {
            *window = Window { minute, counts: HashMap::new() };
        }
        let count = window.counts.entry((caller.tenant, caller.actor.clone())).or_default();
        if count.own + count.others >= self.per_minute {
            let cause = format!(
                "this credential is over its {} requests a minute (--rate-limit)",
                self.per_minute
            );
            return Err(Error::new(Code::RateLimited, cause));
        }
        count.own += 1;
        Ok(())
    }

    async fn share(self, redis: Redis) {
        loop {
            tokio::time::sleep(SHARE_EVERY).await;
            let (minute, counts) = {
                let window = self.window.lock();
                (window.minute, window.counts.clone())
            };
            for ((tenant, actor), sent) in
                counts.into_iter().filter(|(_, count)| count.own > count.told)
            {
                let name = format!("rate:{minute}:{}:{actor}", tenant.0);
                let Some(total) = redis.add(&name, sent.own - sent.told, 2 * MINUTE).await else {
                    break;
                };
                let mut window = self.window.lock();
                let is_current = window.minute == minute;
                if let Some(count) = window.counts.get_mut(&(tenant, actor)).filter(|_| is_current)
                {
                    (count.told, count.others) = (sent.own, total.saturating_sub(sent.own));
                }
            }
        }
    }
}
