//! A pipeline's alerts: one for each of its troubles, for as long as that lasts.

use rustc_hash::FxHashMap;
use veinway_entities::alert::Column;
use veinway_model::{
    AlertKind, AlertState, PipelineId, PipelineStatus, Timestamp, Trouble, quality::Severity,
};

use super::{Pipeline, steer::RESTARTS_BEFORE_ALERT};
use crate::{
    Alert, Caller, Catalog, Result,
    quality::alerts::{unresolved, write},
    store::{Scope, WriteTx, grouped, keyed},
};

type Troubles = Vec<(Trouble, Severity)>;

/// A message holds no figure that moves, since each new wording is a write.
pub(super) fn troubles(pipeline: &Pipeline, status: &PipelineStatus) -> Troubles {
    let (name, limit) = (&pipeline.name, i64::from(pipeline.max_lag_seconds));
    let own = |what: &str, message: String| Trouble {
        title: format!("The pipeline `{name}` {what}"),
        message,
        asset: pipeline.job_id,
    };
    let mut troubles = Vec::new();
    let waited = status.waiting_since.map(|since| (Timestamp::now().0 - since.0) / 1_000_000);
    match &status.fault {
        Some(fault) if status.failures > RESTARTS_BEFORE_ALERT => {
            let what = if pipeline.is_deleting { "can't be deleted" } else { "has failed" };
            troubles.push((own(what, fault.summary.clone()), Severity::Critical));
        }
        _ if waited > Some(limit) => {
            let message =
                format!("Kafka Connect has not run it, or not answered, for over {limit} s.");
            troubles.push((own("is not running", message), Severity::Critical));
        }
        _ => {}
    }
    if pipeline.is_deleting {
        return troubles;
    }
    if status.lag_seconds > Some(limit) && !pipeline.is_paused {
        let message = format!("The target is more than {limit} s behind the source.");
        troubles.push((own("is lagging", message), Severity::Warning));
    }
    troubles.extend(status.drift.iter().map(|drift| (drift.clone(), Severity::Warning)));
    troubles
}

async fn open_alerts(scope: Scope<'_>, pipeline: PipelineId) -> Result<FxHashMap<String, Alert>> {
    let open = scope.by(unresolved(), Column::PipelineId, [pipeline]).await?;
    Ok(keyed(open, |alert| alert.title.clone()))
}

/// Makes these the pipeline's open alerts.
pub(super) async fn set_alerts(
    tx: &mut WriteTx<'_>,
    pipeline: &Pipeline,
    troubles: Troubles,
) -> Result<()> {
    let (mut open, mut steps) = (open_alerts(tx.read(), pipeline.id).await?, Vec::new());
    for (Trouble { title, message, asset }, severity) in troubles {
        steps.push(match open.remove(&title) {
            Some(alert) if alert.message == message => continue,
            Some(alert) => (Alert { message, ..alert }, None),
            None => {
                let alert = Alert {
                    tenant_id: pipeline.tenant_id,
                    id: tx.new_id(),
                    kind: AlertKind::Pipeline,
                    state: AlertState::Open,
                    severity,
                    title,
                    message,
                    asset_id: asset,
                    column_id: None,
                    rule_id: None,
                    result_id: None,
                    pipeline_id: Some(pipeline.id),
                    sound_at: pipeline.changed_at,
                    opened_at: tx.now(),
                    acknowledged_at: None,
                    acknowledged_by: None,
                    resolved_at: None,
                };
                (alert, Some(AlertState::Open))
            }
        });
    }
    steps.extend(open.into_values().map(|alert| (alert, Some(AlertState::Resolved))));
    write(tx, steps).await.map(drop)
}

impl Catalog {
    /// Takes the write lock only if there is something to change.
    pub(super) async fn follow_troubles(
        &self,
        pipeline: &Pipeline,
        troubles: Troubles,
    ) -> Result<()> {
        let open = open_alerts(self.store.read(pipeline.tenant_id), pipeline.id).await?;
        let is_told = |(trouble, _): &(Trouble, _)| {
            open.get(&trouble.title).is_some_and(|alert| alert.message == trouble.message)
        };
        if open.len() == troubles.len() && troubles.iter().all(is_told) {
            return Ok(());
        }
        let mut tx = self.store.upkeep(pipeline.tenant_id).await?;
        // It may have been removed by force meanwhile, and nothing would resolve these.
        if tx.read().get::<veinway_entities::pipeline::Entity>(pipeline.id).await?.is_some() {
            set_alerts(&mut tx, pipeline, troubles).await?;
        }
        tx.commit().await
    }

    /// Each pipeline's unresolved alerts.
    pub async fn pipeline_alerts(
        &self,
        caller: &Caller,
        ids: &[PipelineId],
    ) -> Result<FxHashMap<PipelineId, Vec<Alert>>> {
        let scope = self.store.read(caller.tenant);
        let mut open = scope.by(unresolved(), Column::PipelineId, ids.to_vec()).await?;
        open.sort_by_key(|alert| (alert.severity, alert.id));
        Ok(grouped(open.into_iter().filter_map(|alert| Some((alert.pipeline_id?, alert)))))
    }
}
