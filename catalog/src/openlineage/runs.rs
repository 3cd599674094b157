//! Adding events to their runs.

use std::{
    collections::{BTreeMap, BTreeSet},
    mem::take,
};

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use veinway_entities::{Json, job_run, run_flows};
use veinway_model::{AssetId, RunState, Timestamp};
use veinway_openlineage::{Flows, Part, Report, Run, Stamp, digest};

use super::{
    JobRun,
    ledger::{Ledger, State},
    past_runs::PastRuns,
    settle,
};
use crate::{
    Result,
    store::{Scope, WriteTx, grouped, keyed},
};

/// A run's or a flows' digest, and its job.
pub(super) type Key = (i64, AssetId);

struct Event<'a> {
    key: Key,
    at: Timestamp,
    run: &'a Run,
}

/// The flows that some events need to compare or add up.
#[derive(Default)]
pub(super) struct KnownFlows {
    values: FxHashMap<Key, Flows>,
    stored: FxHashSet<Key>,
    new: Vec<Key>,
}

impl Ledger {
    pub(super) async fn add_runs(
        &mut self,
        tx: &mut WriteTx<'_>,
        reports: &[&Report],
    ) -> Result<PastRuns> {
        let mut events = Vec::new();
        for (at, run) in reports.iter().filter_map(|report| Some((report.at, report.run.as_ref()?)))
        {
            let job = self.assets[&run.job];
            // A job event that names no dataset declares nothing.
            let declares = run.flows.as_ref().is_some_and(|(_, flows)| flows.has_datasets());
            let key = run.id.as_deref().map(digest).or(declares.then_some(job.0));
            events.extend(key.map(|key| Event { key: (key, job), at, run }));
        }
        let digests = events.iter().map(|event| event.key.0).collect_vec();
        let stored = tx.read().get_many::<job_run::Entity>(digests).await?;
        let stored = keyed(stored, |run| (run.digest, run.job_id));
        let mut known = self.flows_for(tx.read(), &events, &stored).await?;

        let (mut runs, mut overturned) = (FxHashMap::default(), BTreeSet::new());
        let mut superseded = Vec::new();
        for event in &events {
            let (job, begun) = (event.key.1, || stored.get(&event.key).cloned());
            let run = runs.entry(event.key).or_insert_with(|| begun().unwrap_or(blank(tx, event)));
            if let Some((digest, flows)) = &event.run.flows {
                if known.add((*digest, job), flows) {
                    self.add_spellings(flows);
                }
                let stamp = Stamp(event.at, *digest);
                let parts = restate(run, stamp, &event.run.parts);
                run.flows = Some(known.sum(run, stamp, flows, &parts)?);
                run.has_datasets |= flows.has_datasets();
            }
            add(run, event);
            let state = self.states.entry(job).or_default();
            let was_last = state.completed_run == Some(run.digest);
            overturned.extend((was_last && run.state != RunState::Completed).then_some(job));
            let last = state.completed_flows;
            weigh(state, run, &known);
            let is_new_work = !was_last && state.completed_flows != last;
            superseded.extend(last.filter(|_| is_new_work).map(|flows| (flows, job)));
        }

        let (tenant_id, received_at) = (tx.tenant(), tx.now());
        let runs = runs.into_iter().filter(|(key, run)| stored.get(key) != Some(run));
        let runs = runs.map(|(_, run)| JobRun { received_at, ..run }).collect_vec();
        let jobs = runs.iter().filter(|run| run.has_datasets).map(|run| run.job_id);
        let jobs = jobs.chain(overturned.iter().copied()).unique().collect_vec();
        let ended = runs.iter().filter(|run| run.has_datasets && run.state.has_ended());
        let mut ended =
            ended.filter_map(|run| Some((run.flows?, run.job_id))).unique().collect_vec();
        tx.put::<job_run::Entity>(runs).await?;
        let row = |key: &Key| {
            let flows = Json(known.values[key].clone());
            run_flows::Model { tenant_id, digest: key.0, job_id: key.1, flows }
        };
        tx.put::<run_flows::Entity>(known.new.iter().map(row).collect()).await?;

        for job in overturned {
            settle::find_last_completed(tx.read(), self.states.entry(job).or_default()).await?;
        }
        let unsteady = jobs.into_iter().filter(|job| !self.states[job].is_steady).collect_vec();
        self.settle(tx.read(), &unsteady).await?;
        ended.retain(|(flows, job)| {
            let state = &self.states[job];
            !state.drawn.contains(flows) && !known.are_covered(state, *flows)
        });
        Ok(PastRuns { undrawn: ended, superseded })
    }

    /// Reads none for a job whose events and runs all have the same.
    async fn flows_for(
        &self,
        scope: Scope<'_>,
        events: &[Event<'_>],
        runs: &FxHashMap<Key, JobRun>,
    ) -> Result<KnownFlows> {
        let (mut stored, mut given) = (FxHashSet::default(), FxHashSet::default());
        for Event { key, run, .. } in events {
            let own = runs.get(key).and_then(|run| run.flows);
            let known = own.into_iter().chain(self.states[&key.1].completed_flows);
            stored.extend(known.map(|digest| (digest, key.1)));
            given.extend(run.flows.as_ref().map(|(digest, _)| (*digest, key.1)));
        }
        let by_job = grouped(stored.union(&given).map(|key: &Key| (key.1, *key)));
        let wanted = by_job.into_values().filter(|all| all.len() > 1 || !stored.contains(&all[0]));
        let mut known =
            KnownFlows::read(scope, wanted.flatten().map(|key| key.0).collect()).await?;
        known.stored.extend(stored);
        Ok(known)
    }
}

impl KnownFlows {
    pub async fn read(scope: Scope<'_>, digests: Vec<i64>) -> Result<Self> {
        let rows = scope.get_many::<run_flows::Entity>(digests).await?;
        let values: FxHashMap<_, _> =
            rows.into_iter().map(|row| ((row.digest, row.job_id), row.flows.0)).collect();
        Ok(Self { stored: values.keys().copied().collect(), values, new: Vec::new() })
    }

    pub fn get(&self, key: Key) -> Option<&Flows> {
        self.values.get(&key)
    }

    /// Whether the job's last completed run is known to have said all that these flows do.
    pub fn are_covered(&self, state: &State, flows: i64) -> bool {
        let get = |digest| self.get((digest, state.asset_id));
        let both = state.completed_flows.and_then(get).zip(get(flows));
        state.completed_flows == Some(flows) || both.is_some_and(|(all, part)| all.covers(part))
    }

    /// True if they are new.
    fn add(&mut self, key: Key, flows: &Flows) -> bool {
        let is_new = self.stored.insert(key);
        if is_new {
            self.values.insert(key, flows.clone());
            self.new.push(key);
        }
        is_new
    }

    /// The digest of a run's flows, with those of one more event.
    fn sum(
        &mut self,
        run: &JobRun,
        Stamp(at, added): Stamp,
        flows: &Flows,
        parts: &BTreeSet<Part>,
    ) -> Result<i64> {
        let Some(own) = run.flows.filter(|own| *own != added) else { return Ok(added) };
        // Job events don't add up: the latest stands.
        if run.run_id.is_none() {
            return Ok((run.latest_at, own).max((at, added)).1);
        }
        let mut sum = self.get((own, run.job_id)).cloned().unwrap_or_default();
        sum.add(flows, parts);
        sum.check_size()?;
        let key = (digest(&sum), run.job_id);
        self.add(key, &sum);
        Ok(key.0)
    }
}

fn blank(tx: &WriteTx<'_>, event: &Event<'_>) -> JobRun {
    JobRun {
        tenant_id: tx.tenant(),
        digest: event.key.0,
        job_id: event.key.1,
        run_id: event.run.id.clone(),
        state: RunState::Unknown,
        first_at: event.at,
        started_at: None,
        latest_at: event.at,
        received_at: tx.now(),
        parent_run_id: None,
        parent_digest: None,
        error: None,
        flows: None,
        has_datasets: false,
        stamps: Json::default(),
    }
}

/// Notes that an event stated these parts, and returns those on which it is the latest.
fn restate(run: &mut JobRun, stamp: Stamp, parts: &[Part]) -> BTreeSet<Part> {
    let mut stamps = BTreeMap::from_iter(take(&mut run.stamps.0));
    let is_news = |part: &&Part| stamps.get(*part).is_none_or(|known| *known < stamp);
    let news: BTreeSet<_> = parts.iter().filter(is_news).copied().collect();
    stamps.extend(news.iter().map(|part| (*part, stamp)));
    run.stamps.0 = Vec::from_iter(stamps);
    news
}

/// Each part is a least or a greatest value, so that the order of events makes no difference.
fn add(run: &mut JobRun, &Event { at, run: given, .. }: &Event<'_>) {
    run.latest_at = (run.state.has_ended(), run.latest_at).max((given.state.has_ended(), at)).1;
    run.state = run.state.max(given.state);
    run.first_at = run.first_at.min(at);
    run.started_at = run.started_at.into_iter().chain(given.is_start.then_some(at)).min();
    if given.parent_id > run.parent_run_id {
        run.parent_digest = given.parent_id.as_deref().map(digest);
        run.parent_run_id = given.parent_id.clone();
    }
    let error = given.error.clone().map(|error| (at, error));
    run.error = run.error.take().map(|known| known.0).max(error).map(Json);
}

/// Notes a job's last completed run, and whether this one could change the job's edges.
fn weigh(state: &mut State, run: &JobRun, known: &KnownFlows) {
    let Some(flows) = run.flows.filter(|_| run.has_datasets) else { return };
    let is_last =
        (Some(run.latest_at), Some(run.digest)) >= (state.completed_at, state.completed_run);
    if run.state == RunState::Completed && is_last {
        state.is_steady &= state.completed_flows == Some(flows);
        settle::set_last_completed(state, Some(run));
    } else {
        state.is_steady &= known.are_covered(state, flows);
    }
}
