//! An alert's life. It changes only under the write lock, so each step happens once.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, Select};
use veinway_entities::{
    alert::{Column, Entity},
    notice, rule,
};
use veinway_model::{
    Action, AlertId, AlertKind, AlertState, AssetId, RuleId, Timestamp, input::AlertFilter,
    quality::CheckOutcome,
};

use super::{AlertMatcher, filter};
use crate::{
    Alert, Caller, Catalog, CheckResult, Error, Page, Paging, Pipeline, Position, Result, Rule,
    store::{Order, Scope, WriteTx, keyed},
};

pub(crate) fn unresolved() -> Select<Entity> {
    Entity::find().filter(Column::ResolvedAt.is_null())
}

/// Opens, updates and resolves alerts by each rule's newest result. A rule that could not run says
/// nothing of the data, so it leaves an alert about the data as it is.
pub(super) async fn follow(tx: &mut WriteTx<'_>, latest: &[(Rule, CheckResult)]) -> Result<()> {
    let ids = latest.iter().map(|(rule, _)| rule.id).collect_vec();
    let mut open = keyed(tx.read().by(unresolved(), Column::RuleId, ids).await?, |alert| {
        (alert.rule_id, alert.kind)
    });
    let mut steps = Vec::new();
    for (rule, result) in latest.iter().filter(|(rule, _)| rule.is_enabled) {
        let (raised, ended): (_, &[_]) = match result.outcome {
            CheckOutcome::Passed => (None, &[AlertKind::CheckFailed, AlertKind::CheckError]),
            CheckOutcome::Failed => (Some(AlertKind::CheckFailed), &[AlertKind::CheckError]),
            CheckOutcome::Error => (Some(AlertKind::CheckError), &[]),
        };
        let ended = ended.iter().filter_map(|kind| open.remove(&(Some(rule.id), *kind)));
        steps.extend(ended.map(|alert| (alert, Some(AlertState::Resolved))));
        let Some(kind) = raised else { continue };
        let known = open.remove(&(Some(rule.id), kind));
        let entered = known.is_none().then_some(AlertState::Open);
        let mut alert = known.unwrap_or_else(|| Alert {
            tenant_id: rule.tenant_id,
            id: tx.new_id(),
            kind,
            state: AlertState::Open,
            severity: rule.severity,
            title: String::new(),
            message: String::new(),
            asset_id: rule.table_id,
            column_id: rule.column_id,
            rule_id: Some(rule.id),
            result_id: Some(result.id),
            pipeline_id: None,
            sound_at: rule.sound_at,
            opened_at: tx.now(),
            acknowledged_at: None,
            acknowledged_by: None,
            resolved_at: None,
        });
        (alert.title, alert.severity) = (rule.name.clone(), rule.severity);
        (alert.asset_id, alert.column_id) = (rule.table_id, rule.column_id);
        (alert.message, alert.result_id) = (result.message.clone(), Some(result.id));
        steps.push((alert, entered));
    }
    write(tx, steps).await.map(drop)
}

pub(super) async fn resolve_all(tx: &mut WriteTx<'_>, rules: &[RuleId]) -> Result<()> {
    let open = tx.read().by(unresolved(), Column::RuleId, rules.to_vec()).await?;
    let steps = open.into_iter().map(|alert| (alert, Some(AlertState::Resolved)));
    write(tx, steps.collect()).await.map(drop)
}

/// Writes alerts, each with the state that it enters, if any.
pub(crate) async fn write(
    tx: &mut WriteTx<'_>,
    steps: Vec<(Alert, Option<AlertState>)>,
) -> Result<Vec<Alert>> {
    let (mut alerts, mut notices) = (Vec::new(), Vec::new());
    for (mut alert, entered) in steps {
        tx.changes.alerts.insert(alert.id);
        if let Some(state) = entered {
            alert.state = state;
            alert.resolved_at = (state == AlertState::Resolved).then(|| tx.now());
            tx.changes.alert_events.push((alert.id, state));
        }
        if let Some(state) = entered.filter(|state| *state != AlertState::Acknowledged) {
            notices.push(notice::Model {
                tenant_id: alert.tenant_id,
                id: tx.new_id(),
                alert_id: alert.id,
                state,
                created_at: tx.now(),
            });
        }
        alerts.push(alert);
    }
    tx.put::<Entity>(alerts.clone()).await?;
    tx.insert::<notice::Entity>(notices).await?;
    Ok(alerts)
}

impl Catalog {
    pub async fn alerts(
        &self,
        caller: &Caller,
        ids: &[AlertId],
    ) -> Result<FxHashMap<AlertId, Alert>> {
        self.rows_of::<Entity, _>(caller, ids, |alert| alert.id).await
    }

    /// The unresolved alerts on each table, worst first.
    pub async fn alerts_on(
        &self,
        caller: &Caller,
        tables: &[AssetId],
    ) -> Result<FxHashMap<AssetId, Vec<Alert>>> {
        let alerts = self
            .store
            .read(caller.tenant)
            .by(unresolved(), Column::AssetId, tables.to_vec())
            .await?;
        Ok(crate::store::grouped(
            alerts
                .into_iter()
                .sorted_by_key(|alert| (alert.severity, alert.id))
                .map(|alert| (alert.asset_id, alert)),
        ))
    }

    /// A page of alerts, newest first, and a position in the log from before it was read.
    pub async fn list_alerts(
        &self,
        caller: &Caller,
        filter: &AlertFilter,
        paging: &Paging,
    ) -> Result<(Page<Alert>, Position)> {
        AlertMatcher::check(filter)?;
        let (scope, head) = (self.store.read(caller.tenant), self.log_head(caller).await?);
        let alerts = scope.own(Entity::find()).filter(filter::condition(scope, filter).await?);
        Ok((scope.page(alerts, Order::NewestFirst(Column::Id, Column::Id), paging).await?, head))
    }

    pub async fn acknowledge_alert(&self, caller: &Caller, id: AlertId) -> Result<Alert> {
        let mut tx = self.store.write(caller, Action::AcknowledgeAlert).await?;
        let alert = require(tx.read(), id).await?;
        tx.note(id, &alert.title);
        match alert.state {
            AlertState::Open => {}
            AlertState::Acknowledged => return Ok(alert),
            AlertState::Resolved => return Err(Error::conflict("the alert has resolved already")),
        }
        let seen = Alert {
            acknowledged_at: Some(tx.now()),
            acknowledged_by: Some(caller.actor.to_string()),
            ..alert
        };
        let alert = write(&mut tx, vec![(seen, Some(AlertState::Acknowledged))]).await?.remove(0);
        tx.commit_with(alert).await
    }

    /// Holds back notifications about the alert's rule or pipeline, however often it opens and resolves.
    pub async fn mute_alert(
        &self,
        caller: &Caller,
        id: AlertId,
        until: Option<Timestamp>,
    ) -> Result<Alert> {
        let mut tx = self.store.write(caller, Action::MuteAlert).await?;
        let alert = require(tx.read(), id).await?;
        tx.note(id, &alert.title);
        if until.is_some_and(|until| until <= tx.now()) {
            return Err(Error::bad_input("until", "must lie in the future"));
        }
        // When a mute ended is kept, to tell which alerts came and went during it.
        let now = Some(tx.now());
        if let Some(id) = alert.rule_id {
            let rule = tx.read().rule("id", id).await?;
            tx.changes.rules.insert(rule.id);
            let muted_until = until.or(rule.muted_until.min(now));
            tx.put::<rule::Entity>(vec![Rule { muted_until, ..rule }]).await?;
        }
        if let Some(id) = alert.pipeline_id {
            let pipeline: Pipeline = tx.read().require("id", id).await?;
            let muted_until = until.or(pipeline.muted_until.min(now));
            tx.save(&Pipeline { muted_until, ..pipeline }).await?;
        }
        tx.commit_with(alert).await
    }
}

async fn require(scope: Scope<'_>, id: AlertId) -> Result<Alert> {
    scope
        .get::<Entity>(id)
        .await?
        .ok_or_else(|| Error::not_found("id", format!("alert with the id {id}")))
}
