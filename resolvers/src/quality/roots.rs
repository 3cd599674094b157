use async_graphql::{Context, Object, SimpleObject};
use veinway_catalog::Result;
use veinway_model::{AlertId, AssetId, ChannelId, RuleId, TagId, Timestamp, input::*};

use super::{Alert, NotificationChannel, QualityRule, alert::AlertConnection, channel::Delivery};
use crate::{
    assets::{AnyAsset, wrap},
    connection::{Connection, paging},
    session::{HasSession, Nullable, services},
    tasks::Task,
};

/// A few rows that break a rule.
#[derive(SimpleObject)]
struct FailingRows {
    /// The names of the columns.
    columns: Vec<String>,
    /// Each value as the engine prints it, or masked if its column has `masks`.
    rows: Vec<Vec<Option<String>>>,
}

/// What became of each definition, in the order given.
#[derive(SimpleObject)]
struct AppliedDefinitions {
    /// One for each tag.
    tags: Vec<DefinitionOutcome>,
    /// One for each term.
    terms: Vec<DefinitionOutcome>,
    /// One for each rule.
    rules: Vec<DefinitionOutcome>,
}

#[derive(Default)]
pub struct QualityQuery;

#[Object]
impl QualityQuery {
    /// Every quality rule, newest first.
    async fn quality_rules(
        &self,
        ctx: &Context<'_>,
        #[graphql(default = 50)] first: i32,
        after: Option<String>,
    ) -> Result<Connection<QualityRule>> {
        let (catalog, caller) = services(ctx);
        Ok(Connection(
            catalog.list_rules(caller, &paging(ctx, first, after)?).await?.map(Into::into),
        ))
    }

    /// Asks the source for up to 100 rows that break a rule now. They are never stored, and the
    /// request is audited. Null for a rule that no particular row breaks.
    async fn failing_rows(
        &self,
        ctx: &Context<'_>,
        rule_id: RuleId,
        #[graphql(default = 10)] first: i32,
    ) -> Nullable<FailingRows> {
        let (catalog, caller) = services(ctx);
        let sample = catalog.failing_rows(caller, rule_id, first).await.transpose()?;
        Some(sample.map(|sample| FailingRows { columns: sample.columns, rows: sample.rows }))
    }

    /// Alerts, newest first.
    async fn alerts(
        &self,
        ctx: &Context<'_>,
        filter: Option<AlertFilter>,
        #[graphql(default = 50)] first: i32,
        after: Option<String>,
    ) -> Result<AlertConnection> {
        let (catalog, caller) = services(ctx);
        let (page, head) = catalog
            .list_alerts(caller, &filter.unwrap_or_default(), &paging(ctx, first, after)?)
            .await?;
        Ok(AlertConnection { page: Connection(page.map(Alert)), event_cursor: head.to_string() })
    }

    /// Where notifications go, by name.
    async fn notification_channels(
        &self,
        ctx: &Context<'_>,
        #[graphql(default = 50)] first: i32,
        after: Option<String>,
    ) -> Result<Connection<NotificationChannel>> {
        let (catalog, caller) = services(ctx);
        Ok(Connection(
            catalog.list(caller, &paging(ctx, first, after)?).await?.map(NotificationChannel),
        ))
    }
}

#[derive(Default)]
pub struct QualityMutation;

#[Object]
impl QualityMutation {
    /// Creates a rule. Its column, bounds and SQL are checked now.
    async fn create_quality_rule(
        &self,
        ctx: &Context<'_>,
        input: CreateQualityRuleInput,
    ) -> Result<QualityRule> {
        let (catalog, caller) = services(ctx);
        catalog.create_rule(caller, input).await.map(Into::into)
    }

    /// Changes a rule.
    async fn update_quality_rule(
        &self,
        ctx: &Context<'_>,
        id: RuleId,
        input: UpdateQualityRuleInput,
        #[graphql(desc = "As you read it. If it has changed since, this is a CONFLICT.")]
        version: Option<String>,
    ) -> Result<QualityRule> {
        let (catalog, caller) = services(ctx);
        catalog.update_rule(caller, id, input, version).await.map(Into::into)
    }

    /// Deletes a rule and its results. Its alerts resolve.
    async fn delete_quality_rule(&self, ctx: &Context<'_>, id: RuleId) -> Result<QualityRule> {
        let (catalog, caller) = services(ctx);
        catalog.delete_rule(caller, id).await.map(Into::into)
    }

    /// Makes the table's present columns those that a SCHEMA_CHANGE rule compares with.
    async fn accept_schema_baseline(
        &self,
        ctx: &Context<'_>,
        rule_id: RuleId,
    ) -> Result<QualityRule> {
        let (catalog, caller) = services(ctx);
        catalog.accept_baseline(caller, rule_id).await.map(Into::into)
    }

    /// Makes the number of rows that a `volumeChange` rule last counted the level that it compares
    /// with. Its alert resolves when it next passes.
    async fn accept_volume_baseline(
        &self,
        ctx: &Context<'_>,
        rule_id: RuleId,
    ) -> Result<QualityRule> {
        let (catalog, caller) = services(ctx);
        catalog.accept_volume(caller, rule_id).await.map(Into::into)
    }

    /// Lifts the masks that have reached a column, or all of a dataset's columns, from elsewhere. A
    /// mask returns if new lineage brings it again, and columns downstream keep theirs.
    async fn lift_mask(
        &self,
        ctx: &Context<'_>,
        asset_id: AssetId,
        #[graphql(desc = "Only this tag's masks.")] tag_id: Option<TagId>,
    ) -> Result<AnyAsset> {
        let (catalog, caller) = services(ctx);
        catalog.lift_mask(caller, asset_id, tag_id).await.map(wrap)
    }

    /// Runs the rules named, or a table's, or else all that are on. The task is PARTIAL or FAILED only
    /// if rules could not run, or there were none; what they found is in its `results`.
    async fn run_quality_checks(
        &self,
        ctx: &Context<'_>,
        table_id: Option<AssetId>,
        rule_ids: Option<Vec<RuleId>>,
        #[graphql(default)] wait: bool,
    ) -> Result<Task> {
        let (catalog, caller) = services(ctx);
        ctx.session().started(catalog.request_checks(caller, table_id, rule_ids).await?, wait).await
    }

    /// Creates or replaces tags, terms and rules, all or none. An error's `field` is a path like
    /// `rules.3.column`.
    async fn apply_definitions(
        &self,
        ctx: &Context<'_>,
        input: DefinitionsInput,
        #[graphql(default, desc = "Checks everything, and changes nothing.")] dry_run: bool,
    ) -> Result<AppliedDefinitions> {
        let (catalog, caller) = services(ctx);
        let applied = catalog.apply_definitions(caller, input, dry_run).await?;
        Ok(AppliedDefinitions { tags: applied.tags, terms: applied.terms, rules: applied.rules })
    }

    /// Says that someone is on it. The alert still resolves only when its rule passes.
    async fn acknowledge_alert(&self, ctx: &Context<'_>, id: AlertId) -> Result<Alert> {
        let (catalog, caller) = services(ctx);
        catalog.acknowledge_alert(caller, id).await.map(Alert)
    }

    /// Holds back notifications about the alert's rule until then; null ends that. The subscription
    /// still carries its events.
    async fn mute_alert(
        &self,
        ctx: &Context<'_>,
        id: AlertId,
        until: Option<Timestamp>,
    ) -> Result<Alert> {
        let (catalog, caller) = services(ctx);
        catalog.mute_alert(caller, id, until).await.map(Alert)
    }

    /// Creates a channel, or replaces the one with this name.
    async fn put_notification_channel(
        &self,
        ctx: &Context<'_>,
        input: PutChannelInput,
    ) -> Result<NotificationChannel> {
        let (catalog, caller) = services(ctx);
        catalog.put_channel(caller, input).await.map(NotificationChannel)
    }

    /// Deletes a channel, and what it has not yet been sent.
    async fn delete_notification_channel(
        &self,
        ctx: &Context<'_>,
        id: ChannelId,
    ) -> Result<NotificationChannel> {
        let (catalog, caller) = services(ctx);
        catalog.delete_channel(caller, id).await.map(NotificationChannel)
    }

    /// Queues a test notification. The channel's `deliveries` tell how it fared.
    async fn test_notification_channel(
        &self,
        ctx: &Context<'_>,
        id: ChannelId,
    ) -> Result<Delivery> {
        let (catalog, caller) = services(ctx);
        catalog.test_channel(caller, id).await.map(Delivery)
    }

    /// Sends the digest of the last 24 hours' failures now.
    async fn send_digest(&self, ctx: &Context<'_>, #[graphql(default)] wait: bool) -> Result<Task> {
        let (catalog, caller) = services(ctx);
        ctx.session().started(catalog.request_digest(caller).await?, wait).await
    }
}
