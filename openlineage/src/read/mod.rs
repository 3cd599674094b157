//! From an event's JSON to its report.

mod check;
mod dataset;
mod facets;
mod json;
mod lineage;
mod producer;
mod quality;
mod transient;
mod wire;

use std::{collections::BTreeSet, mem::take};

pub use check::Fault;
use check::{Ignored, Result, under};
use chrono::NaiveDateTime;
use dataset::Place;
use producer::Producer;
use rustc_hash::FxHashMap;
use transient::Nature;
use veinway_model::{RunError, RunState, Timestamp};
use wire::EventType;

use crate::{Assertion, Fact, Flows, Identifier, Part, Report, Run, Subject, digest};

const MAX_DATASETS: usize = 5_000;
/// Of inputs times outputs, and of steps of column lineage.
pub(crate) const MAX_EDGES: usize = 100_000;

/// A report in the making.
#[derive(Default)]
struct Reader {
    /// `None` for an event without a run.
    event_type: Option<EventType>,
    producer: Producer,
    subjects: Vec<Subject>,
    /// The datasets that the event lists, where a facet may refer to others too.
    listed: FxHashMap<i64, Nature>,
    /// The key of each dataset so far, by its namespace and name as the event spells them.
    keys: FxHashMap<(String, String), i64>,
    flows: Flows,
    deleted: BTreeSet<Part>,
    assertions: Vec<Assertion>,
    ignored: Ignored,
    /// The first input without a name, in the facet that is being read.
    nameless: Option<Fault>,
}

impl Report {
    /// Reads a run, job or dataset event.
    pub fn read(json: &[u8]) -> Result<Self> {
        let mut event: wire::Event = json::parse(json, "event")?;
        let at = time(&event.event_time)?;
        let mut reader = Reader::default();
        let run = match (event.job.take(), event.dataset.take()) {
            (Some(job), _) => Some(reader.job_event(job, event)?),
            (None, Some(dataset)) if event.run.is_none() => reader.dataset_event(dataset)?,
            (None, _) => return Err(Fault::new("job", "is missing")),
        };
        let Reader { subjects, assertions, ignored: Ignored(ignored), .. } = reader;
        Ok(Self { at, subjects, run, assertions, ignored })
    }
}

impl Flows {
    /// The limits hold for an event, and for all of a run's events together.
    pub fn check_size(&self) -> Result<()> {
        let pairs = self.inputs.len() * self.outputs.len();
        check::at_most("outputs", pairs, MAX_EDGES, "pairs of an input and an output in its run")?;
        check::at_most("outputs", self.columns.len(), MAX_EDGES, "column edges in its run")
    }
}

/// Some producers leave the zone out, and mean UTC.
fn time(text: &str) -> Result<Timestamp> {
    let zoneless = |cause| text.parse::<NaiveDateTime>().map_err(|_| cause);
    let time = text.parse().or_else(|cause| zoneless(cause).map(|time| time.and_utc().into()));
    time.map_err(|cause: String| Fault::new("eventTime", cause))
}

impl Reader {
    fn job_event(&mut self, mut job: wire::Job, event: wire::Event) -> Result<Run> {
        under("job", check::identifier(&job.namespace, &job.name))?;
        let name = Identifier::job(&job.namespace, &job.name);
        self.event_type = event.run.as_ref().map(|_| event.event_type.unwrap_or(EventType::Other));
        self.producer = Producer::of(event.producer.get(), job.facets.job_type.get());

        self.datasets(event.inputs, event.outputs)?;
        self.entries(take(&mut job.facets.lineage));
        let dialect = self.subjects.iter().find_map(|dataset| dataset.name.dialect());
        let mut facts = facets::of_job(job.facets, dialect, &mut self.ignored);
        self.flows.sql = facts.iter().find_map(|fact| match fact {
            Fact::Sql(sql) => sql.clone(),
            _ => None,
        });
        if !self.flows.columns.is_empty() {
            self.flows.basis = self.producer.basis();
        }
        self.remove_transients();
        self.join_series();

        let mut run = self.declaration(&name)?;
        if let Some(given) = event.run {
            let parent = under("run", self.run(given, &mut run))?;
            facts.extend(parent.filter(|parent| *parent != run.job).map(Fact::Parent));
        }
        self.subjects.push(Subject::new(vec![name], facts));
        Ok(run)
    }

    /// Every edge belongs to a job, so one is made up for lineage that a dataset declares itself.
    fn dataset_event(&mut self, dataset: wire::Dataset) -> Result<Option<Run>> {
        let (key, lineage) = self.dataset(dataset, Place::Alone)?;
        self.lineage(key, lineage, Place::Alone);
        let has_lineage = self.flows != Flows::default();
        self.flows.outputs.insert(key);
        self.keep_only_used();
        self.join_series();
        if !has_lineage {
            return Ok(None);
        }
        let name = &self.subjects[0].name;
        let job = Identifier::job(&name.namespace, &format!("lineage of {}", name.name));
        let run = self.declaration(&job)?;
        self.subjects.push(Subject::new(vec![job], Vec::new()));
        Ok(Some(run))
    }

    /// What the job reads and writes, as yet of no run.
    fn declaration(&mut self, job: &Identifier) -> Result<Run> {
        let flows = take(&mut self.flows);
        flows.check_size()?;
        let mut parts = take(&mut self.deleted);
        let traced = flows.columns.iter().map(|flow| flow.to).chain(flows.stated.keys().copied());
        parts.extend(traced.map(Part::Lineage).chain(flows.sql.as_ref().map(|_| Part::Sql)));
        Ok(Run {
            parts: Vec::from_iter(parts),
            job: job.key(),
            id: None,
            state: RunState::Unknown,
            is_start: false,
            parent_id: None,
            error: None,
            flows: (flows != Flows::default()).then(|| (digest(&flows), flows)),
        })
    }

    /// Returns the key of the parent's job.
    fn run(&mut self, given: wire::Run, run: &mut Run) -> Result<Option<i64>> {
        run.id = Some(run_id(given.run_id)?);
        run.is_start = self.event_type == Some(EventType::Start);
        run.state = match self.event_type {
            Some(EventType::Start | EventType::Running) => RunState::Running,
            Some(EventType::Complete) => RunState::Completed,
            Some(EventType::Abort) => RunState::Aborted,
            Some(EventType::Fail) => RunState::Failed,
            Some(EventType::Other) | None => RunState::Unknown,
        };
        let error = given.facets.error_message.read(|error| {
            let message = check::clipped(Some(error.message)).unwrap_or_default();
            Ok(RunError { message, stack_trace: check::clipped(error.stack_trace) })
        });
        run.error = self.ignored.unless_bad("run.facets.errorMessage", error);
        let parent = given.facets.parent.read(|wire::Parent { run, job }| {
            under("job", check::identifier(&job.namespace, &job.name))?;
            Ok((under("run", run_id(run.run_id))?, job))
        });
        let Some((parent_id, job)) = self.ignored.unless_bad("run.facets.parent", parent) else {
            return Ok(None);
        };
        run.parent_id = Some(parent_id).filter(|id| run.id.as_ref() != Some(id));
        let job = Identifier::job(&job.namespace, &job.name);
        self.subjects.push(Subject::new(vec![job], Vec::new()));
        Ok(self.subjects.last().map(|job| job.key))
    }
}

/// It should be a UUID, in which case means nothing, but any name is taken.
fn run_id(id: String) -> Result<String> {
    check::name("runId", &id)?;
    Ok(id.to_ascii_lowercase())
}
