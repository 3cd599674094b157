//! What probably set an alert off. It is worked out when asked for, so it does not matter in which
//! order the rules ran.

use itertools::{Itertools, chain};
use rustc_hash::{FxHashMap, FxHashSet};
use sea_orm::{ColumnTrait, Condition, EntityTrait, QueryFilter};
use veinway_entities::{alert, asset, schema_version, script};
use veinway_model::{AlertKind, AssetId, CauseKind, RunState, SchemaChangeKind, Timestamp};

use super::upstream::{self, Upstream};
use crate::{
    Alert, Asset, Caller, Catalog, JobRun, Result, SchemaVersion, Script, masks,
    openlineage::{self, Failure},
    store::{Scope, grouped, keyed},
};

const MAX_CAUSES: usize = 20;
const MAX_CHANGES_NAMED: usize = 5;

#[derive(Clone)]
pub struct Cause {
    pub evidence: Evidence,
    /// The table, job or view where it happened.
    pub asset: AssetId,
    pub at: Timestamp,
    pub summary: String,
    /// From there to the alert's table, both included.
    pub path: Vec<AssetId>,
}

#[derive(Clone)]
pub enum Evidence {
    Alert(Box<Alert>),
    Schema(SchemaVersion),
    Sql,
    Run(Box<JobRun>),
}

impl Evidence {
    pub fn kind(&self) -> CauseKind {
        match self {
            Self::Alert(_) => CauseKind::FailingRule,
            Self::Schema(_) => CauseKind::SchemaChange,
            Self::Sql => CauseKind::SqlChange,
            Self::Run(_) => CauseKind::FailedRun,
        }
    }
}

/// Likeliest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Likelihood {
    /// A job upstream has failed, and had not completed a run since when the alert opened.
    FailedRun,
    /// A rule fails on a column that feeds the alert's.
    FeedingFailure,
    /// Another rule has begun to fail since the alert's last passed.
    NewFailure,
    Change,
    /// The catalog learned of it after the alert opened: a crawl came late, or it is a mend.
    LateChange,
    /// The alert's rule has passed in spite of it, or the job that failed has run again.
    OldFailure,
    /// Columns were only added.
    MildChange,
}

/// All that has happened upstream of some alerts since the earliest of them was sound.
struct Suspects {
    failures: FxHashMap<AssetId, Vec<Alert>>,
    versions: Vec<SchemaVersion>,
    scripts: Vec<Script>,
    runs: FxHashMap<AssetId, Failure>,
    /// The jobs whose errors could quote masked values.
    on_masked_data: FxHashSet<AssetId>,
    places: FxHashMap<AssetId, Asset>,
}

impl Catalog {
    /// Each alert's likely causes, likeliest first. Of equally likely failures the farthest upstream
    /// comes first, and of changes the nearest.
    pub async fn causes(&self, caller: &Caller, alerts: &[Alert]) -> Result<Vec<Vec<Cause>>> {
        let graph = self.graph(caller).await?;
        let (mut tables, mut columns) = (FxHashMap::default(), FxHashMap::default());
        for table in alerts.iter().map(|alert| alert.asset_id).unique().collect_vec() {
            tables.insert(table, Upstream::of(&graph, table).await?);
        }
        for column in alerts.iter().filter_map(|alert| alert.column_id).unique().collect_vec() {
            columns.insert(column, upstream::columns(&graph, column).await?);
        }
        let since = alerts.iter().map(|alert| alert.sound_at).min().unwrap_or_default();
        let suspects = Suspects::among(self.store.read(caller.tenant), &tables, since).await?;

        let causes = |alert: &Alert| {
            let upstream = &tables[&alert.asset_id];
            let feeding = alert.column_id.map(|column| &columns[&column]);
            let found = chain!(
                suspects.failures(alert, upstream, feeding),
                suspects.schema_changes(alert, upstream),
                suspects.sql_changes(alert, upstream),
                suspects.failed_runs(alert, upstream),
            );
            let ranked = found.sorted_by_key(|(likelihood, cause)| {
                let (kind, hops) = (cause.evidence.kind(), cause.path.len() as isize);
                let hops = if matches!(kind, CauseKind::FailingRule | CauseKind::FailedRun) {
                    -hops
                } else {
                    hops
                };
                (*likelihood, hops, cause.at, cause.asset)
            });
            ranked.take(MAX_CAUSES).map(|(_, cause)| cause).collect()
        };
        Ok(alerts.iter().map(causes).collect())
    }
}

impl Suspects {
    async fn among(
        scope: Scope<'_>,
        upstreams: &FxHashMap<AssetId, Upstream>,
        since: Timestamp,
    ) -> Result<Self> {
        let datasets = upstreams.values().flat_map(|each| each.next.keys().copied()).collect_vec();
        let jobs = upstreams.values().flat_map(|each| each.jobs.keys().copied()).collect_vec();

        let lasted = Condition::any()
            .add(alert::Column::ResolvedAt.is_null())
            .add(alert::Column::ResolvedAt.gt(since));
        let failures = alert::Entity::find()
            .filter(alert::Column::Kind.eq(AlertKind::CheckFailed))
            .filter(lasted);
        let failures = scope.by(failures, alert::Column::AssetId, datasets.clone()).await?;
        let versions =
            schema_version::Entity::find().filter(schema_version::Column::CreatedAt.gt(since));
        let mut versions = scope.by(versions, schema_version::Column::AssetId, datasets).await?;
        versions.retain(|version| !version.changes.is_empty());
        let scripts = script::Entity::find().filter(script::Column::ChangedAt.gt(since));
        let scripts = scope.by(scripts, script::Column::AssetId, jobs.clone()).await?;
        let runs = openlineage::failures(scope, jobs.into_iter().unique().collect()).await?;
        let on_masked_data =
            masks::jobs_on_masked_data(scope, runs.keys().copied().collect()).await?;

        let places = chain!(
            failures.iter().map(|failure| failure.asset_id),
            versions.iter().map(|version| version.asset_id),
            scripts.iter().map(|script| script.asset_id),
            runs.keys().copied(),
        );
        let places = scope.get_many::<asset::Entity>(places.collect_vec()).await?;
        Ok(Self {
            failures: grouped(failures.into_iter().map(|failure| (failure.asset_id, failure))),
            versions,
            scripts,
            runs,
            on_masked_data,
            places: keyed(places, |asset| asset.id),
        })
    }

    fn name(&self, id: AssetId) -> &str {
        self.places.get(&id).map_or("", |asset| &asset.qualified_name)
    }

    fn failures(
        &self,
        alert: &Alert,
        upstream: &Upstream,
        feeding: Option<&FxHashSet<AssetId>>,
    ) -> Vec<(Likelihood, Cause)> {
        // A rule that can't run is not caused by bad data.
        if alert.kind != AlertKind::CheckFailed {
            return Vec::new();
        }
        let may_be_cause = |other: &&Alert| {
            let overlaps = other.resolved_at.is_none_or(|end| end > alert.sound_at)
                && alert.resolved_at.is_none_or(|end| end > other.opened_at);
            // Tables in a cycle would blame each other, so there only the earlier alert counts.
            overlaps && (other.id < alert.id || !upstream.cycle.contains(&other.asset_id))
        };
        let cause = |other: &Alert| {
            let likelihood = match other.column_id.zip(feeding) {
                Some((column, feeding)) if feeding.contains(&column) => Likelihood::FeedingFailure,
                _ if other.opened_at > alert.sound_at => Likelihood::NewFailure,
                _ => Likelihood::OldFailure,
            };
            let Alert { asset_id: asset, opened_at: at, title, message, .. } = other;
            let summary = format!("`{title}` failed on `{}`: {message}", self.name(*asset));
            let (evidence, path) =
                (Evidence::Alert(Box::new(other.clone())), upstream.path(*asset));
            (likelihood, Cause { evidence, asset: *asset, at: *at, summary, path })
        };
        let tables = upstream.next.keys().filter(|table| **table != alert.asset_id);
        tables
            .filter_map(|table| self.failures.get(table))
            .flatten()
            .filter(may_be_cause)
            .map(cause)
            .collect()
    }

    fn schema_changes(&self, alert: &Alert, upstream: &Upstream) -> Vec<(Likelihood, Cause)> {
        let cause = |version: &SchemaVersion| {
            let (asset, at) = (version.asset_id, version.created_at);
            let mut likelihood =
                of_change(alert, at).filter(|_| upstream.next.contains_key(&asset))?;
            if version.changes.iter().all(|change| change.kind == SchemaChangeKind::Added) {
                likelihood = Likelihood::MildChange;
            }
            let changes = version.changes.iter().take(MAX_CHANGES_NAMED).map(|change| {
                let kind = change.kind.to_string().to_lowercase().replace('_', " ");
                format!("`{}` {kind}", change.column)
            });
            let summary =
                format!("The columns of `{}` changed: {}", self.name(asset), changes.format(", "));
            let (evidence, path) = (Evidence::Schema(version.clone()), upstream.path(asset));
            Some((likelihood, Cause { evidence, asset, at, summary, path }))
        };
        self.versions.iter().filter_map(cause).collect()
    }

    fn sql_changes(&self, alert: &Alert, upstream: &Upstream) -> Vec<(Likelihood, Cause)> {
        let cause = |&Script { asset_id: asset, changed_at: at, .. }: &Script| {
            let (likelihood, written) = (of_change(alert, at)?, upstream.jobs.get(&asset)?);
            let summary = format!("The SQL of `{}` changed", self.name(asset));
            // A view is its own job.
            let path = chain!([asset], upstream.path(*written)).dedup().collect();
            Some((likelihood, Cause { evidence: Evidence::Sql, asset, at, summary, path }))
        };
        self.scripts.iter().filter_map(cause).collect()
    }

    /// A failure counts even from before the rule last passed, unless it has been made good: a
    /// table takes a while to go stale.
    fn failed_runs(&self, alert: &Alert, upstream: &Upstream) -> Vec<(Likelihood, Cause)> {
        let cause = |(&asset, job): (&AssetId, &Failure)| {
            let written = upstream.jobs.get(&asset)?;
            let before = |end: Option<Timestamp>| {
                job.runs.iter().find(|run| end.is_none_or(|end| run.latest_at <= end))
            };
            let likelihood = |run: &JobRun| {
                if run.latest_at > alert.opened_at {
                    Some(Likelihood::LateChange)
                } else if job.was_made_good(run, alert.opened_at) {
                    (run.latest_at > alert.sound_at).then_some(Likelihood::OldFailure)
                } else {
                    Some(Likelihood::FailedRun)
                }
            };
            let mut runs = chain!(before(Some(alert.opened_at)), before(alert.resolved_at));
            let (likelihood, run) = runs.find_map(|run| Some((likelihood(run)?, run)))?;
            let verb = if run.state == RunState::Aborted { "was aborted" } else { "failed" };
            let mut summary = format!("A run of `{}` {verb}", self.name(asset));
            let error = run.error.as_ref().filter(|_| !self.on_masked_data.contains(&asset));
            let line = error.and_then(|error| error.0.1.message.lines().next());
            summary.extend(line.map(|line| format!(": {line:.300}")));
            let path = chain!([asset], upstream.path(*written)).dedup().collect();
            let (evidence, at) = (Evidence::Run(Box::new(run.clone())), run.latest_at);
            Some((likelihood, Cause { evidence, asset, at, summary, path }))
        };
        self.runs.iter().filter_map(cause).collect()
    }
}

/// A cause's summary without the message of the alert or the run that it names.
pub(crate) fn without_quote(summary: &str) -> String {
    let end = summary.find("`: ").map(|start| start + 1);
    let of_run = ["` failed", "` was aborted"]
        .into_iter()
        .filter_map(|verb| Some(summary.find(&format!("{verb}: "))? + verb.len()));
    summary[..of_run.chain(end).min().unwrap_or(summary.len())].into()
}

fn of_change(alert: &Alert, at: Timestamp) -> Option<Likelihood> {
    let is_during = alert.sound_at < at && alert.resolved_at.is_none_or(|end| at < end);
    is_during.then_some(if at <= alert.opened_at {
        Likelihood::Change
    } else {
        Likelihood::LateChange
    })
}
