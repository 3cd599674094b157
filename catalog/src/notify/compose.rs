//! From notices to notifications, one for each cause.

use std::time::Duration;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use sea_orm::{
    ColumnTrait, Condition, EntityTrait, QueryFilter, QueryOrder, QuerySelect, QueryTrait, Select,
};
use veinway_entities::{alert, channel, notice, pipeline, rule, task};
use veinway_model::{
    AffectedDashboard, AlertId, AlertKind, AlertState, AssetId, AssetKind, ChannelId, Notification,
    NotificationItem, NotificationKind, PipelineId, TaskKind, TaskState, TenantId, Timestamp,
};

use super::deliveries::{self, notification};
use crate::{
    Alert, Asset, Caller, Catalog, Cause, Evidence, ImpactRequest, Owner, Paging, Pipeline, Result,
    labels::linked, masks, quality::AlertMatcher, store::grouped,
};

/// Checks that are still running hold notices back no longer than this, beyond the quiet time.
const MAX_HOLD: Duration = Duration::from_secs(120);
const MAX_DASHBOARDS: i32 = 20;

/// What a group of alerts has in common.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Root {
    /// Bad data, which is first seen in this table.
    Table(AssetId),
    /// A change to this table, job or view.
    Change(AssetId),
    /// Rules could not run for this reason, such as a source that is down.
    Trouble(String),
    Pipeline(Option<PipelineId>),
    Resolved,
}

impl Catalog {
    /// Turns a tenant's notices into deliveries once no new one has come for `quiet` and no check
    /// is running, so that one fault's alerts are all there to be grouped.
    pub async fn compose_notifications(&self, tenant: TenantId, quiet: Duration) -> Result<()> {
        let (caller, scope, now) =
            (&Caller::system(tenant), self.store.read(tenant), Timestamp::now());
        let due = scope.own(unmuted(now)).order_by_asc(notice::Column::Id);
        let Some(oldest) = scope.one(due.clone()).await? else { return Ok(()) };
        let may_wait = oldest.created_at + quiet + MAX_HOLD > now;
        let checking = task::Entity::find()
            .filter(task::Column::State.is_in([TaskState::Queued, TaskState::Running]))
            .filter(task::Column::Kind.eq(TaskKind::Check));
        if may_wait && !scope.all(checking).await?.is_empty() {
            return Ok(());
        }
        // Read only now, so that a check that has just ended is wholly among them.
        let notices = scope.all(due).await?;
        if notices.last().is_none_or(|newest| may_wait && newest.created_at + quiet > now) {
            return Ok(());
        }
        let last_mask = masks::last_gain(scope).await?;
        let alerts = self
            .alerts(caller, &notices.iter().map(|notice| notice.alert_id).collect_vec())
            .await?;
        let rules = alerts.values().filter_map(|alert| alert.rule_id).collect_vec();
        let pipelines = alerts.values().filter_map(|alert| alert.pipeline_id).collect_vec();
        let rules = self.rules(caller, &rules).await?;
        let pipelines = self.get::<Pipeline>(caller, &pipelines).await?;
        let muted_until = |id: &AlertId| match alerts[id].rule_id {
            Some(rule) => rules.get(&rule)?.muted_until,
            None => pipelines.get(&alerts[id].pipeline_id?)?.muted_until,
        };

        // An alert that opened and resolved while it was muted is no news.
        let held = notices
            .iter()
            .map(|notice| notice.alert_id)
            .duplicates()
            .filter(|id| muted_until(id) > alerts[id].resolved_at);
        let held: FxHashSet<_> = held.collect();
        let news = notices.iter().filter(|notice| !held.contains(&notice.alert_id));
        let news =
            news.map(|notice| (notice.state, alerts[&notice.alert_id].clone())).collect_vec();
        let notifications = self.notifications_of(caller, &news).await?;

        let mut tx = self.store.upkeep(caller.tenant).await?;
        // A mask that has come meanwhile may hide what these quote, so the next round starts over.
        if masks::last_gain(tx.read()).await? != last_mask {
            return Ok(());
        }
        let ids = notices.iter().map(|notice| notice.id).collect_vec();
        // If any is gone, another replica got here first.
        if tx.read().get_many::<notice::Entity>(ids.clone()).await?.len() == ids.len() {
            tx.delete::<notice::Entity>(ids).await?;
            deliveries::queue(&mut tx, notifications).await?;
        }
        tx.commit_quietly().await
    }

    async fn notifications_of(
        &self,
        caller: &Caller,
        news: &[(AlertState, Alert)],
    ) -> Result<Vec<(ChannelId, Notification)>> {
        let scope = self.store.read(caller.tenant);
        let channels = scope
            .all(scope.find::<channel::Entity>().filter(channel::Column::WantsAlerts.eq(true)))
            .await?;
        if channels.is_empty() {
            return Ok(Vec::new());
        }
        let opened = news
            .iter()
            .filter(|(state, _)| *state == AlertState::Open)
            .map(|(_, alert)| alert.clone())
            .collect_vec();
        let causes = opened.iter().map(|alert| alert.id).zip(self.causes(caller, &opened).await?);
        let causes: FxHashMap<_, _> =
            causes.filter_map(|(id, causes)| Some((id, causes.into_iter().next()?))).collect();
        let subjects = news
            .iter()
            .flat_map(|(_, alert)| alert.column_id.into_iter().chain([alert.asset_id]))
            .collect_vec();
        let tables = self.assets(caller, &subjects).await?;

        let mut notifications = Vec::new();
        for channel in channels {
            let matcher = AlertMatcher::new(scope, &channel.filter, &subjects).await?;
            let wanted = news.iter().filter(|(state, alert)| matcher.matches(alert, *state));
            let groups = grouped(wanted.map(|(state, alert)| {
                (root(*state, alert, &causes), (alert, trace(alert, &causes).last()))
            }));
            for (root, group) in groups.into_iter().sorted_by(|(a, _), (b, _)| a.cmp(b)) {
                let item = |(alert, _): &(&Alert, _)| NotificationItem {
                    alert_id: Some(alert.id.to_string()),
                    rule_id: alert.rule_id.map(|id| id.to_string()),
                    rule: alert.title.clone(),
                    table: tables[&alert.asset_id].qualified_name.clone(),
                    severity: alert.severity,
                    message: alert.message.clone(),
                };
                let items = group.iter().map(item).collect_vec();
                let (kind, one, several) = match root {
                    Root::Resolved => {
                        (NotificationKind::AlertsResolved, "has resolved", "alerts have resolved")
                    }
                    Root::Trouble(_) => {
                        (NotificationKind::AlertsOpened, "could not run", "rules could not run")
                    }
                    Root::Pipeline(_) => {
                        (NotificationKind::AlertsOpened, "", "alerts on a pipeline")
                    }
                    _ => (NotificationKind::AlertsOpened, "failed", "rules failed"),
                };
                let title = match items.as_slice() {
                    [only] if only.rule_id.is_none() && root == Root::Resolved => {
                        format!("Resolved: {}", only.rule)
                    }
                    [only] if only.rule_id.is_none() => only.rule.clone(),
                    [only] => format!("`{}` on `{}` {one}", only.rule, only.table),
                    _ => format!("{} {several}", items.len()),
                };
                let mut told = notification(kind, title, items);
                if root != Root::Resolved {
                    told.likely_cause =
                        group.iter().find_map(|(_, cause)| Some(cause.as_ref()?.summary.clone()));
                    let failing = group.iter().map(|(alert, _)| alert.asset_id).unique();
                    let failing = failing.map(|id| &tables[&id]).collect_vec();
                    told.affected_dashboards = self.dashboards_fed_by(caller, &failing).await?;
                }
                notifications.push((channel.id, told));
            }
        }
        Ok(notifications)
    }

    async fn dashboards_fed_by(
        &self,
        caller: &Caller,
        tables: &[&Asset],
    ) -> Result<Vec<AffectedDashboard>> {
        let request = ImpactRequest {
            kinds: Some(vec![AssetKind::Dashboard]),
            as_of: None,
            paging: Paging::new(MAX_DASHBOARDS, None, false)?,
        };
        let (graph, mut ids) = (self.graph(caller).await?, Vec::new());
        for table in tables {
            ids.extend(
                graph
                    .impact(table.id, table.kind, &request)
                    .await?
                    .page
                    .items
                    .iter()
                    .map(|dashboard| dashboard.id),
            );
        }
        let ids = ids.into_iter().unique().take(MAX_DASHBOARDS as usize).collect_vec();
        let dashboards = self.assets(caller, &ids).await?;
        let mut owners = linked::<Owner>(self.store.read(caller.tenant), &ids).await?;
        let affected =
            ids.iter().filter_map(|id| dashboards.get(id)).map(|dashboard| AffectedDashboard {
                name: dashboard.name.clone(),
                owners: owners
                    .remove(&dashboard.id)
                    .unwrap_or_default()
                    .into_iter()
                    .map(|owner| owner.display_name.unwrap_or(owner.name))
                    .collect(),
            });
        Ok(affected.collect())
    }
}

/// The notices of rules and pipelines that are not muted. The others wait for the mute to end.
fn unmuted(now: Timestamp) -> Select<notice::Entity> {
    let muted = rule::Entity::find().select_only().column(rule::Column::Id);
    let muted = muted.filter(rule::Column::MutedUntil.gte(now)).into_query();
    let held = alert::Entity::find().select_only().column(alert::Column::Id);
    let silent = pipeline::Entity::find().select_only().column(pipeline::Column::Id);
    let silent = silent.filter(pipeline::Column::MutedUntil.gte(now)).into_query();
    let is_muted = Condition::any()
        .add(alert::Column::RuleId.in_subquery(muted))
        .add(alert::Column::PipelineId.in_subquery(silent));
    let held = held.filter(is_muted).into_query();
    notice::Entity::find().filter(notice::Column::AlertId.not_in_subquery(held))
}

/// An alert's likeliest cause, then that one's, and so on as far as they are known.
fn trace<'a>(
    alert: &Alert,
    causes: &'a FxHashMap<AlertId, Cause>,
) -> impl Iterator<Item = &'a Cause> + use<'a> {
    let further = |cause: &&Cause| match &cause.evidence {
        Evidence::Alert(upstream) => causes.get(&upstream.id),
        _ => None,
    };
    // A cycle too large for one walk could still lead round for ever.
    std::iter::successors(causes.get(&alert.id), further).take(causes.len())
}

fn root(state: AlertState, alert: &Alert, causes: &FxHashMap<AlertId, Cause>) -> Root {
    match (state, alert.kind, trace(alert, causes).last()) {
        (AlertState::Resolved, ..) => Root::Resolved,
        (_, AlertKind::Pipeline, _) => Root::Pipeline(alert.pipeline_id),
        (_, _, Some(Cause { evidence: Evidence::Alert(_), asset, .. })) => Root::Table(*asset),
        (_, _, Some(change)) => Root::Change(change.asset),
        (_, AlertKind::CheckError, None) => Root::Trouble(alert.message.clone()),
        (_, _, None) => Root::Table(alert.asset_id),
    }
}
