//! Taking values that have gained a mask out of stored notifications, before they are sent.

use rustc_hash::FxHashSet;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, Select};
use veinway_entities::{
    Json,
    delivery::{Column, Entity},
};
use veinway_model::{Notification, RuleId};

use crate::{Result, quality::without_quote, store::WriteTx};

const HIDDEN: &str = "the message is not shown, as it could quote a sensitive value";

/// Hides what these rules found, in delivered notifications too, which a backup would hold.
pub(crate) async fn hide_messages(tx: &mut WriteTx<'_>, rules: &FxHashSet<RuleId>) -> Result<()> {
    let rules: FxHashSet<_> = rules.iter().map(ToString::to_string).collect();
    let hide = |notification: &mut Notification| {
        hide_cause(notification);
        for item in &mut notification.items {
            if item.rule_id.as_ref().is_some_and(|id| rules.contains(id)) {
                item.message = HIDDEN.into();
            }
        }
    };
    rewrite(tx, Entity::find(), hide).await
}

/// A cause may quote the error of a job that has now turned out to handle masked data.
pub(crate) async fn hide_pending_causes(tx: &mut WriteTx<'_>) -> Result<()> {
    rewrite(tx, Entity::find().filter(Column::NextAttemptAt.is_not_null()), hide_cause).await
}

fn hide_cause(notification: &mut Notification) {
    notification.likely_cause = notification.likely_cause.as_deref().map(without_quote);
}

async fn rewrite(
    tx: &mut WriteTx<'_>,
    deliveries: Select<Entity>,
    change: impl Fn(&mut Notification),
) -> Result<()> {
    for stored in tx.read().all(tx.read().own(deliveries)).await? {
        let mut notification = stored.notification.0.clone();
        change(&mut notification);
        // Only this column, as attempts are counted outside the write lock.
        if notification != stored.notification.0 {
            tx.set::<Entity>([stored.id], &[(Column::Notification, Json(notification).into())])
                .await?;
        }
    }
    Ok(())
}
