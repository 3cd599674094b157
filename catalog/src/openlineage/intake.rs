//! Events that arrive together share a commit, since a tenant's writers take turns.

use std::{
    collections::{VecDeque, hash_map::Entry},
    sync::Arc,
};

use futures::{FutureExt, future::join_all};
use itertools::Itertools;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use tokio::sync::oneshot;
use veinway_model::{Action, Changes, TenantId};
use veinway_openlineage::{Fault, Report};

use super::ledger::Ledger;
use crate::{Caller, Catalog, Code, Error, Result, assets::Editor};

/// Enough to make commits cheap, and few enough that other writers hardly wait.
const EVENTS_PER_COMMIT: usize = 250;
const WEIGHT_PER_COMMIT: usize = 10_000;

struct Waiting {
    report: Report,
    answer: oneshot::Sender<Result<()>>,
}

/// A tenant and an actor, of which a commit has one.
type Sender = (TenantId, Arc<str>);

/// A queue for each sender. It exists while a task is emptying it.
#[derive(Default)]
pub(crate) struct Queues(Mutex<FxHashMap<Sender, VecDeque<Waiting>>>);

impl Queues {
    /// True if the queue is new.
    fn push(&self, caller: &Caller, events: Vec<Waiting>) -> bool {
        let mut queues = self.0.lock();
        let queue = queues.entry((caller.tenant, caller.actor.clone()));
        let is_new = matches!(queue, Entry::Vacant(_));
        queue.or_default().extend(events);
        is_new
    }

    fn take(&self, caller: &Caller) -> Vec<Waiting> {
        let mut queues = self.0.lock();
        let queue = queues.entry((caller.tenant, caller.actor.clone())).or_default();
        let mut weight = 0;
        let has_room = |event: &&Waiting| {
            let before = weight;
            weight += event.report.weight();
            before < WEIGHT_PER_COMMIT
        };
        let count = queue.iter().take(EVENTS_PER_COMMIT).take_while(has_room).count();
        queue.drain(..count).collect()
    }

    fn close_if_empty(&self, caller: &Caller) -> bool {
        let (mut queues, key) = (self.0.lock(), (caller.tenant, caller.actor.clone()));
        let is_empty = queues.get(&key).is_none_or(VecDeque::is_empty);
        if is_empty {
            queues.remove(&key);
        }
        is_empty
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        Self::bad_input(&fault.field, fault.cause)
    }
}

impl Catalog {
    /// An outcome for each report, once it is committed. Sending one again is always harmless.
    pub async fn report(&self, caller: &Caller, reports: Vec<Report>) -> Result<Vec<Result<()>>> {
        caller.authorize(Action::ReportLineage)?;
        let wait = |report| {
            let (answer, outcome) = oneshot::channel();
            (Waiting { report, answer }, outcome)
        };
        let (events, outcomes): (Vec<_>, Vec<_>) = reports.into_iter().map(wait).unzip();
        if !events.is_empty() && self.events.push(caller, events) {
            // A task of its own, so that a client that hangs up cancels nobody else's events.
            tokio::spawn(self.clone().empty_queue(caller.clone()));
        }
        let outcomes = join_all(outcomes).await.into_iter();
        Ok(outcomes.map(|outcome| outcome.map_err(Error::internal)?).collect())
    }

    async fn empty_queue(self, caller: Caller) {
        while !self.events.close_if_empty(&caller) {
            // After a panic its own senders get an error, and the queue goes on.
            _ = std::panic::AssertUnwindSafe(self.take_group(&caller)).catch_unwind().await;
        }
    }

    async fn take_group(&self, caller: &Caller) {
        // The lock comes first: those who were just answered can send again meanwhile, and join.
        let editor = self.edit(caller, Action::ReportLineage).await;
        let group = self.events.take(caller);
        let reports = group.iter().map(|event| &event.report).collect_vec();
        let outcome = self.write_reports(editor, &reports).await;
        // One event that can't be stored must not take the others with it.
        let is_in_doubt =
            group.len() > 1 && outcome.as_ref().is_err_and(|error| error.code != Code::Unavailable);
        for Waiting { report, answer } in group {
            _ = answer.send(if is_in_doubt {
                self.write_reports(self.edit(caller, Action::ReportLineage).await, &[&report]).await
            } else {
                outcome.clone()
            });
        }
    }

    async fn write_reports(&self, editor: Result<Editor<'_>>, reports: &[&Report]) -> Result<()> {
        let mut editor = editor?;
        Box::pin(editor.take_in(reports)).await?;
        if editor.tx.changes == Changes::default() && editor.tx.relabelled.is_empty() {
            return Box::pin(editor.tx.commit_quietly()).await;
        }
        // The worker analyses again any SQL on the tables that changed.
        Box::pin(editor.commit(None)).await
    }
}

impl Editor<'_> {
    async fn take_in(&mut self, reports: &[&Report]) -> Result<()> {
        let subjects = reports.iter().flat_map(|report| &report.subjects).collect_vec();
        let identified = Box::pin(self.identify(&subjects)).await?;
        let mut ledger = Ledger::read(self.tx.read(), identified).await?;
        reports.iter().for_each(|report| ledger.add_facts(report));
        let past = ledger.add_runs(&mut self.tx, reports).await?;
        let news = ledger.write(&mut self.tx).await?;
        let has_tests = reports.iter().any(|report| !report.assertions.is_empty());
        if news.changed.is_empty() && news.rewired.is_empty() && !has_tests {
            return Box::pin(self.link_past_runs(past)).await;
        }

        let mut reshaped = Box::pin(self.show(&news.changed)).await?;
        reshaped.extend(&news.rewired);
        Box::pin(self.draw_reported(reshaped)).await?;
        self.flush().await?;
        Box::pin(self.link_past_runs(past)).await?;
        Box::pin(self.report_assertions(reports, &news.assets)).await?;
        let subjects = news.changed.into_iter().chain(news.rewired).collect_vec();
        for asset in self.tx.read().get_many::<veinway_entities::asset::Entity>(subjects).await? {
            self.tx.note_asset(&asset);
        }
        Ok(())
    }
}
