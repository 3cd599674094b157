//! Counts open subscriptions, so that there is a limit to them and no one caller can take it all.

use std::{collections::HashMap, sync::Arc};

use parking_lot::Mutex;
use veinway_catalog::{Caller, Code, Error, Result};
use veinway_model::TenantId;

type Holder = (TenantId, Arc<str>);

#[derive(Clone)]
pub(crate) struct Subscribers {
    limit: usize,
    held: Arc<Mutex<HashMap<Holder, usize>>>,
}

/// Counts as one subscription until it is dropped.
pub(crate) struct Place(Subscribers, Holder);

impl Subscribers {
    pub fn new(limit: usize) -> Self {
        Self { limit, held: Arc::default() }
    }

    pub fn count(&self) -> usize {
        self.held.lock().values().sum()
    }

    pub fn join(&self, caller: &Caller) -> Result<Place> {
        let (mut held, holder) = (self.held.lock(), (caller.tenant, caller.actor.clone()));
        let (own, share) = (held.get(&holder).copied().unwrap_or_default(), self.limit.div_ceil(2));
        if own >= share || held.values().sum::<usize>() >= self.limit {
            let cause = format!(
                "this server holds at most {} subscriptions, and {share} for one credential (--max-subscriptions)",
                self.limit
            );
            return Err(Error::new(Code::TooExpensive, cause));
        }
        held.insert(holder.clone(), own + 1);
        Ok(Place(self.clone(), holder))
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        let mut held = self.0.held.lock();
        if let Some(own @ 2..) = held.remove(&self.1) {
            held.insert(self.1.clone(), own - 1);
        }
    }
}
