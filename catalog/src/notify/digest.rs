//! The daily list of what failed.

use std::time::Duration;

use itertools::Itertools;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder};
use veinway_entities::{channel, result};
use veinway_model::{
    Action, NotificationItem, NotificationKind, Timestamp, Work, quality::CheckOutcome,
};

use super::deliveries::{self, notification};
use crate::{Caller, Catalog, Outcome, Result, Task, quality::AlertMatcher, store::grouped};

const DAY: Duration = Duration::from_secs(24 * 3600);

impl Catalog {
    pub async fn request_digest(&self, caller: &Caller) -> Result<Task> {
        caller.authorize(Action::Notify)?;
        self.enqueue(caller, Work::Digest).await
    }

    /// Lists the rules that failed or could not run in the day before `end`. A channel that has
    /// none to hear of gets nothing.
    pub async fn send_digest(&self, caller: &Caller, end: Timestamp) -> Result<Outcome> {
        let scope = self.store.read(caller.tenant);
        let channels = scope
            .all(scope.find::<channel::Entity>().filter(channel::Column::WantsDigest.eq(true)))
            .await?;
        let bad = result::Entity::find()
            .filter(result::Column::CheckedAt.between(end.minus(DAY), end))
            .filter(result::Column::Outcome.ne(CheckOutcome::Passed))
            .order_by_desc(result::Column::Id);
        let bad = grouped(scope.all(bad).await?.into_iter().map(|result| (result.rule_id, result)));
        let rules = self.rules(caller, &bad.keys().copied().collect_vec()).await?;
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
                rule_id: rule.id.to_string(),
                rule: rule.name.clone(),
                table: tables[&rule.table_id].qualified_name.clone(),
                severity: rule.severity,
                message: match bad[&rule.id].as_slice() {
                    [only] => only.message.clone(),
                    several => format!("{} times, lastly: {}", several.len(), several[0].message),
                },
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
        let outcome = Outcome::succeeded(format!("Queued for {} channels", digests.len()));
        let mut tx = self.store.upkeep(caller.tenant).await?;
        deliveries::queue(&mut tx, digests).await?;
        tx.commit_with(outcome).await
    }
}
