//! Alerts, their causes, and the stream of them.

use async_graphql::{Context, Object, SimpleObject, Subscription};
use futures::{Stream, TryStreamExt};
use veinway_catalog::{self as catalog, Cause, Evidence, ImpactRequest, MAX_PAGE, Paging, Result};
use veinway_model::{
    AlertId, AlertKind, AlertState, AssetKind, CauseKind, Timestamp, input::AlertFilter,
    quality::Severity,
};

use super::{QualityResult, QualityRule};
use crate::{
    assets::{AnyAsset, Dashboard, Row, SchemaVersion},
    connection::Connection,
    many::Many,
    pipelines::Pipeline,
    runs::JobRun,
    session::{HasSession, Nullable, Session, nullable, services},
};

impl Session {
    pub(crate) async fn alert(&self, id: AlertId) -> Result<Option<Alert>> {
        Ok(self
            .load(id, |catalog, caller, ids| Box::pin(catalog.alerts(caller, ids)))
            .await?
            .map(Alert))
    }
}

pub(crate) struct Alert(pub catalog::Alert);

/// A spell during which a rule fails or cannot run, or a pipeline is in trouble. It opens once, and
/// resolves once.
#[Object]
impl Alert {
    /// Opaque and permanent.
    pub async fn id(&self) -> AlertId {
        self.0.id
    }

    /// What it is about.
    async fn kind(&self) -> AlertKind {
        self.0.kind
    }

    /// Where it stands.
    async fn state(&self) -> AlertState {
        self.0.state
    }

    /// How much it matters.
    async fn severity(&self) -> Severity {
        self.0.severity
    }

    /// The rule's name, or what ails the pipeline.
    async fn title(&self) -> &str {
        &self.0.title
    }

    /// What the latest run found.
    async fn message(&self) -> &str {
        &self.0.message
    }

    /// When it opened.
    async fn opened_at(&self) -> Timestamp {
        self.0.opened_at
    }

    /// When someone took it on.
    async fn acknowledged_at(&self) -> Option<Timestamp> {
        self.0.acknowledged_at
    }

    /// Who took it on.
    async fn acknowledged_by(&self) -> Option<&str> {
        self.0.acknowledged_by.as_deref()
    }

    /// When it ended.
    async fn resolved_at(&self) -> Option<Timestamp> {
        self.0.resolved_at
    }

    /// The table concerned, or a pipeline's job.
    async fn asset(&self, ctx: &Context<'_>) -> Nullable<AnyAsset> {
        Some(ctx.session().asset(self.0.asset_id).await)
    }

    /// Null for a pipeline's alert, or if the rule has been deleted.
    async fn rule(&self, ctx: &Context<'_>) -> Nullable<QualityRule> {
        ctx.session().rule(self.0.rule_id?).await.transpose()
    }

    /// Null for a rule's alert, or if the pipeline has been deleted.
    async fn pipeline(&self, ctx: &Context<'_>) -> Nullable<Pipeline> {
        ctx.session().named_if(self.0.pipeline_id).await.map(|row| row.map(Pipeline)).transpose()
    }

    /// The latest result that kept it open. Null once that is past its retention.
    async fn result(&self, ctx: &Context<'_>) -> Nullable<QualityResult> {
        ctx.session().result(self.0.result_id?).await
    }

    /// What probably set it off, likeliest first: runs and rules that fail upstream, and changes to
    /// schemas or SQL since the rule last passed.
    async fn likely_causes(&self, ctx: &Context<'_>) -> Nullable<Many<LikelyCause>> {
        let causes = ctx.session().load(self.0.id, |catalog, caller, ids| {
            Box::pin(async move {
                let alerts: Vec<_> = catalog.alerts(caller, ids).await?.into_values().collect();
                Ok(alerts
                    .iter()
                    .map(|alert| alert.id)
                    .zip(catalog.causes(caller, &alerts).await?)
                    .collect())
            })
        });
        Some(causes.await.map(|causes| crate::many::many(causes, LikelyCause)))
    }

    /// The dashboards downstream of the table, nearest first; at most 500. The table's `impact` pages
    /// through all.
    async fn affected_dashboards(&self, ctx: &Context<'_>) -> Nullable<Many<Dashboard>> {
        nullable(async {
            let (session, paging) = (ctx.session(), Paging::new(MAX_PAGE as i32, None, false)?);
            let request =
                ImpactRequest { kinds: Some(vec![AssetKind::Dashboard]), as_of: None, paging };
            let impact =
                session.impact(&*session.asset::<Row>(self.0.asset_id).await?, request).await?;
            session.assets(impact.page.items.iter().map(|dashboard| dashboard.id)).await.map(Some)
        })
        .await
    }
}

pub(crate) struct LikelyCause(pub Cause);

/// Something that may have set an alert off.
#[Object]
impl LikelyCause {
    /// What sort of thing it is.
    async fn kind(&self) -> CauseKind {
        self.0.evidence.kind()
    }

    /// What happened, for people.
    async fn summary(&self) -> &str {
        &self.0.summary
    }

    /// When it happened.
    async fn at(&self) -> Timestamp {
        self.0.at
    }

    /// For FAILING_RULE: the alert upstream.
    async fn alert(&self) -> Option<Alert> {
        if let Evidence::Alert(alert) = &self.0.evidence {
            Some(Alert((**alert).clone()))
        } else {
            None
        }
    }

    /// For SCHEMA_CHANGE: the version that it made.
    async fn schema_version(&self) -> Option<SchemaVersion> {
        if let Evidence::Schema(version) = &self.0.evidence {
            Some(SchemaVersion(version.clone()))
        } else {
            None
        }
    }

    /// For FAILED_RUN: the run.
    async fn run(&self) -> Option<JobRun> {
        if let Evidence::Run(run) = &self.0.evidence { Some(JobRun((**run).clone())) } else { None }
    }

    /// The table, job or view where it happened.
    async fn asset(&self, ctx: &Context<'_>) -> Result<AnyAsset> {
        ctx.session().asset(self.0.asset).await
    }

    /// From there to the alert's table, both ends included.
    async fn path(&self, ctx: &Context<'_>) -> Result<Many<AnyAsset>> {
        ctx.session().assets(self.0.path.clone()).await
    }
}

/// One page of alerts.
#[derive(SimpleObject)]
pub(crate) struct AlertConnection {
    #[graphql(flatten)]
    pub(super) page: Connection<Alert, true>,
    /// Subscribe after this to miss nothing between the list and the stream.
    pub(super) event_cursor: String,
}

/// An alert has opened, been acknowledged or resolved.
#[derive(SimpleObject)]
struct AlertEvent {
    /// Pass it as `after` to resume with the next event, on any replica, for 7 days.
    cursor: String,
    /// The state entered by this event, which a replay keeps even if the alert has moved on.
    state: AlertState,
    /// The alert.
    alert: Alert,
}

#[derive(Default)]
pub struct AlertSubscription;

#[Subscription]
impl AlertSubscription {
    /// Each time an alert opens, is acknowledged or resolves, once and in order. Pass an event's
    /// cursor as `after` to resume with nothing missed.
    async fn quality_alerts(
        &self,
        ctx: &Context<'_>,
        filter: Option<AlertFilter>,
        after: Option<String>,
    ) -> Result<impl Stream<Item = Result<AlertEvent>> + use<>> {
        let (catalog, caller) = services(ctx);
        let events =
            catalog.alert_events(caller, filter.unwrap_or_default(), after.as_deref()).await?;
        Ok(events.map_ok(|event| AlertEvent {
            cursor: event.cursor,
            state: event.state,
            alert: Alert(event.alert),
        }))
    }
}
