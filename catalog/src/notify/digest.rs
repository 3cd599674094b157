//! The daily list of what failed.

use std::time::Duration;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use sea_orm::{ColumnTrait, QueryFilter, QuerySelect, QueryTrait};
use veinway_entities::{channel, result};
use veinway_model::{
    Action, ChannelId, Notification, NotificationItem, NotificationKind, RuleId, Timestamp, Work,
    quality::CheckOutcome,
};

use super::deliveries::{self, notification};
use crate::{
    Caller, Catalog, CheckResult, Outcome, Result, Task, masks, quality::AlertMatcher, store::Scope,
};

const DAY: Duration = Duration::from_secs(24 * 3600);

impl Catalog {
    pub async fn request_digest(&self, caller: &Caller) -> Result<Task> {
        caller.authorize(Action::Notify)?;
        self.enqueue(caller, Work::Digest).await
    }

    /// Lists the rules that failed or could not run in the day before `end`. A channel that has
    /// none to hear of gets nothing.
    pub async fn send_digest(&self, caller: &Caller, end: Timestamp) -> Result<Outcome> {
        loop {
            let last_mask = masks::last_gain(self.store.read(caller.tenant)).await?;
            let digests = self.digests(caller, end).await?;
            let mut tx = self.store.upkeep(caller.tenant).await?;
            // A mask that has come meanwhile may hide what they quote.
            if masks::last_gain(tx.read()).await? == last_mask {
                let message = format!("Channels with failures to hear of: {}", digests.len());
                deliveries::queue(&mut tx, digests).await?;
                return tx.commit_with(Outcome::succeeded(message)).await;
            }
        }
    }

    async fn digests(
        &self,
        caller: &Caller,
        end: Timestamp,
    ) -> Result<Vec<(ChannelId, Notification)>> {
        let scope = self.store.read(caller.tenant);
        let channels = scope
            .all(scope.find::<channel::Entity>().filter(channel::Column::WantsDigest.eq(true)))
            .await?;
        let bad = bad_runs(scope, end).await?;
        let mut rules = self.rules(caller, &bad.keys().copied().collect_vec()).await?;
        rules.retain(|_, rule| rule.is_enabled);
        let subjects = rules
            .values()
            .flat_map(|rule| rule.column_id.into_iter().chain([rule.table_id]))
            .collect_vec();
        let tables = self.assets(caller, &subjects).await?;

        let mut digests = Vec::new();
        for channel in channels {
            let matcher = AlertMatcher::new(scope, &channel.filter, &subjects).await?;
            let wanted = rules
                .values()
                .filter(|rule| matcher.covers(rule.table_id, rule.column_id, rule.severity));
            let items = wanted.map(|rule| NotificationItem {
                alert_id: None,
                rule_id: Some(rule.id.to_string()),
                rule: rule.name.clone(),
                table: tables[&rule.table_id].qualified_name.clone(),
                severity: rule.severity,
                message: bad[&rule.id].clone(),
            });
            let items = items.collect_vec();
            let title = format!(
                "Quality digest for {}: {} to look at",
                end.to_utc().date_naive(),
                items.len()
            );
            let mut digest = notification(NotificationKind::Digest, title, items);
            // The same if this task is run again after a crash.
            digest.id = format!("digest_{:x}_{:x}", channel.id.0, end.0);
            digests.extend((digest.total > 0).then_some((channel.id, digest)));
        }
        Ok(digests)
    }
}

/// For each rule that did not pass every run of the day before `end`, what it found.
async fn bad_runs(scope: Scope<'_>, end: Timestamp) -> Result<FxHashMap<RuleId, String>> {
    let tallies = (scope.find::<result::Entity>().select_only())
        .expr(result::Column::Id.max())
        .expr(result::Column::Id.count())
        .filter(result::Column::CheckedAt.between(end.minus(DAY), end))
        .filter(result::Column::Outcome.ne(CheckOutcome::Passed))
        .group_by(result::Column::RuleId);
    let tallies = scope.rows(tallies.into_query()).await?;
    let counts: FxHashMap<i64, i64> =
        tallies.iter().map(|row| row.try_get_many_by_index::<(i64, i64)>()).try_collect()?;
    let latest = scope.get_many::<result::Entity>(counts.keys().copied().collect_vec()).await?;
    let told = |result: CheckResult| match counts[&result.id.0] {
        1 => (result.rule_id, result.message),
        count => (result.rule_id, format!("{count} times, most recently: {}", result.message)),
    };
    Ok(latest.into_iter().map(told).collect())
}
