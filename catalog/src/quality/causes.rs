//! What probably set an alert off. It is worked out when asked for, so it does not matter in which
//! order the rules ran.

use std::cmp::Reverse;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use sea_orm::{ColumnTrait, Condition, EntityTrait, QueryFilter};
use veinway_entities::{alert, asset, schema_version, script};
use veinway_model::{AlertKind, AssetId, AssetKind, CauseKind, SchemaChangeKind, Timestamp};

use crate::{
    Alert, Caller, Catalog, Graph, Lineage, LineageRequest, Result, SchemaVersion,
    store::{grouped, keyed},
};

const MAX_CAUSES: usize = 20;
const UPSTREAM: LineageRequest = LineageRequest {
    upstream: 100,
    downstream: 0,
    max_nodes: 2_000,
    as_of: None,
    uses: None,
    include_jobs: false,
};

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
}

impl Evidence {
    pub fn kind(&self) -> CauseKind {
        match self {
            Self::Alert(_) => CauseKind::FailingRule,
            Self::Schema(_) => CauseKind::SchemaChange,
            Self::Sql => CauseKind::SqlChange,
        }
    }
}

/// What lies upstream of one alert.
struct Upstream {
    /// Each dataset's next step towards the alert's table, which has none.
    next: FxHashMap<AssetId, Option<AssetId>>,
    /// Each job, and the nearest dataset that it writes.
    jobs: FxHashMap<AssetId, AssetId>,
    /// The columns that the alert's column is computed from.
    columns: FxHashSet<AssetId>,
}

impl Upstream {
    async fn of(graph: &Graph, alert: &Alert) -> Result<Self> {
        let Lineage { nodes, edges, .. } =
            graph.lineage(alert.asset_id, AssetKind::Table, &UPSTREAM).await?;
        let depths: FxHashMap<_, _> = nodes.iter().map(|node| (node.id, node.depth)).collect();
        let farthest_first = edges.iter().sorted_by_key(|edge| depths[&edge.to]).collect_vec();
        let inward = farthest_first.iter().filter(|edge| depths[&edge.from] < depths[&edge.to]);
        let mut columns = FxHashSet::default();
        if let Some(column) = alert.column_id {
            columns.extend(
                graph
                    .lineage(column, AssetKind::Column, &UPSTREAM)
                    .await?
                    .nodes
                    .iter()
                    .map(|node| node.id),
            );
        }
        Ok(Self {
            next: inward
                .map(|edge| (edge.from, Some(edge.to)))
                .chain([(alert.asset_id, None)])
                .collect(),
            jobs: farthest_first.iter().filter_map(|edge| Some((edge.job?, edge.to))).collect(),
            columns,
        })
    }

    fn path(&self, from: AssetId) -> Vec<AssetId> {
        std::iter::successors(Some(from), |id| self.next.get(id).copied().flatten()).collect()
    }
}

impl Catalog {
    /// Each alert's likely causes, likeliest first: a failing rule on a column that feeds this one,
    /// then other failing rules, each the farthest upstream first, then changes, nearest first.
    pub async fn causes(&self, caller: &Caller, alerts: &[Alert]) -> Result<Vec<Vec<Cause>>> {
        let (scope, graph) = (self.store.read(caller.tenant), self.graph(caller).await?);
        let mut upstreams = Vec::new();
        for alert in alerts {
            upstreams.push(Upstream::of(&graph, alert).await?);
        }
        let earliest = alerts.iter().map(|alert| alert.sound_at).min().unwrap_or_default();
        let datasets =
            upstreams.iter().flat_map(|upstream| upstream.next.keys().copied()).collect_vec();
        let jobs =
            upstreams.iter().flat_map(|upstream| upstream.jobs.keys().copied()).collect_vec();

        let lasted = Condition::any()
            .add(alert::Column::ResolvedAt.is_null())
            .add(alert::Column::ResolvedAt.gt(earliest));
        let failures = alert::Entity::find()
            .filter(alert::Column::Kind.eq(AlertKind::CheckFailed))
            .filter(lasted);
        let failures = scope.by(failures, alert::Column::AssetId, datasets.clone()).await?;
        let versions =
            schema_version::Entity::find().filter(schema_version::Column::CreatedAt.gt(earliest));
        let mut versions = scope.by(versions, schema_version::Column::AssetId, datasets).await?;
        versions.retain(|version| !version.changes.is_empty());
        let scripts = script::Entity::find().filter(script::Column::ChangedAt.gt(earliest));
        let scripts = scope.by(scripts, script::Column::AssetId, jobs).await?;

        let places = itertools::chain!(
            failures.iter().map(|a| a.asset_id),
            versions.iter().map(|v| v.asset_id),
            scripts.iter().map(|s| s.asset_id)
        );
        let places =
            keyed(scope.get_many::<asset::Entity>(places.collect_vec()).await?, |asset| asset.id);
        let name = |id: AssetId| places.get(&id).map_or("", |asset| &asset.qualified_name);
        let failures = grouped(failures.iter().map(|failure| (failure.asset_id, failure)));

        let causes = |(alert, upstream): (&Alert, Upstream)| {
            let is_during = |time: Timestamp| alert.sound_at < time && time <= alert.opened_at;
            let overlaps = |other: &Alert| {
                other.resolved_at.is_none_or(|end| end > alert.sound_at)
                    && alert.resolved_at.is_none_or(|end| end > other.opened_at)
            };
            let mut ranked = Vec::new();
            // A rule that can't run is not caused by bad data.
            let tables = upstream
                .next
                .keys()
                .filter(|id| **id != alert.asset_id && alert.kind == AlertKind::CheckFailed);
            for &other in
                tables.filter_map(|id| failures.get(id)).flatten().filter(|other| overlaps(other))
            {
                let (asset, path) = (other.asset_id, upstream.path(other.asset_id));
                let feeds =
                    other.column_id.is_some_and(|column| upstream.columns.contains(&column));
                let summary =
                    format!("`{}` failed on `{}`: {}", other.title, name(asset), other.message);
                let rank = (if feeds { 0 } else { 1 }, -(path.len() as isize));
                ranked.push((
                    rank,
                    Cause {
                        evidence: Evidence::Alert(Box::new(other.clone())),
                        asset,
                        at: other.opened_at,
                        summary,
                        path,
                    },
                ));
            }
            for version in versions
                .iter()
                .filter(|v| upstream.next.contains_key(&v.asset_id) && is_during(v.created_at))
            {
                let (asset, path) = (version.asset_id, upstream.path(version.asset_id));
                let changes = version.changes.iter().take(5).map(|change| {
                    format!(
                        "`{}` {}",
                        change.column,
                        change.kind.to_string().to_lowercase().replace('_', " ")
                    )
                });
                let summary =
                    format!("The columns of `{}` changed: {}", name(asset), changes.format(", "));
                let is_mild =
                    version.changes.iter().all(|change| change.kind == SchemaChangeKind::Added);
                let rank = (if is_mild { 3 } else { 2 }, path.len() as isize);
                ranked.push((
                    rank,
                    Cause {
                        evidence: Evidence::Schema(version.clone()),
                        asset,
                        at: version.created_at,
                        summary,
                        path,
                    },
                ));
            }
            for script in scripts.iter().filter(|script| is_during(script.changed_at)) {
                let Some(written) = upstream.jobs.get(&script.asset_id) else { continue };
                let (asset, summary) =
                    (script.asset_id, format!("The SQL of `{}` changed", name(script.asset_id)));
                let path = [asset].into_iter().chain(upstream.path(*written)).dedup().collect_vec();
                ranked.push((
                    (2, path.len() as isize),
                    Cause { evidence: Evidence::Sql, asset, at: script.changed_at, summary, path },
                ));
            }
            ranked.sort_by_key(|(rank, cause)| {
                (*rank, Reverse(cause.evidence.kind()), cause.at, cause.asset)
            });
            ranked.into_iter().take(MAX_CAUSES).map(|(_, cause)| cause).collect()
        };
        Ok(alerts.iter().zip(upstreams).map(causes).collect())
    }
}
