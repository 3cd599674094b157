//! The outbox. A delivery is marked done only after it has arrived, so it arrives at least once.

use std::time::Duration;

use sea_orm::{ActiveValue::Set, ColumnTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect};
use veinway_entities::{
    Json,
    delivery::{ActiveModel, Column, Entity},
};
use veinway_model::{
    Action, ChannelId, DeliveryId, Notification, NotificationItem, NotificationKind, TenantId,
    Timestamp,
};

use super::Destination;
use crate::{
    Caller, Catalog, Channel, Delivery, Page, Paging, Result,
    store::{Order, WriteTx},
};

const MAX_ITEMS: usize = 100;
/// The waits double from one second up to an hour, so this is about a day.
const MAX_ATTEMPTS: i32 = 36;
const LONGEST_WAIT: Duration = Duration::from_secs(3600);
/// After this long, an attempt whose worker has not reported is made again.
const ATTEMPT_LEASE: Duration = Duration::from_secs(30);
const RETENTION: Duration = Duration::from_secs(30 * 24 * 3600);

/// A delivery that this process is to attempt.
pub struct Outgoing {
    pub delivery: Delivery,
    pub destination: Result<Destination>,
}

pub(super) fn notification(
    kind: NotificationKind,
    title: String,
    mut items: Vec<NotificationItem>,
) -> Notification {
    let total = items.len();
    items.sort_by(|a, b| (a.severity, &a.table, &a.rule).cmp(&(b.severity, &b.table, &b.rule)));
    items.truncate(MAX_ITEMS);
    Notification {
        id: String::new(),
        kind,
        title,
        likely_cause: None,
        items,
        total,
        affected_dashboards: Vec::new(),
    }
}

pub(super) async fn queue(
    tx: &mut WriteTx<'_>,
    notifications: Vec<(ChannelId, Notification)>,
) -> Result<Vec<Delivery>> {
    let delivery = |(channel_id, mut notification): (_, Notification)| {
        let id: DeliveryId = tx.new_id();
        if notification.id.is_empty() {
            notification.id = id.to_string();
        }
        Delivery {
            tenant_id: tx.tenant(),
            id,
            channel_id,
            notification: Json(notification),
            attempts: 0,
            next_attempt_at: Some(tx.now()),
            delivered_at: None,
            last_error: None,
            created_at: tx.now(),
        }
    };
    let deliveries: Vec<_> = notifications.into_iter().map(delivery).collect();
    tx.insert::<Entity>(deliveries.clone()).await?;
    Ok(deliveries)
}

impl Catalog {
    pub async fn test_channel(&self, caller: &Caller, id: ChannelId) -> Result<Delivery> {
        let mut tx = self.store.write(caller, Action::Notify).await?;
        let channel: Channel = tx.read().require("id", id).await?;
        tx.note(id, &channel.name);
        let test = notification(
            NotificationKind::Test,
            format!("A test of the channel `{}`", channel.name),
            Vec::new(),
        );
        let delivery = queue(&mut tx, vec![(id, test)]).await?.remove(0);
        tx.commit_with(delivery).await
    }

    /// For each channel, a page of its deliveries, newest first.
    pub async fn deliveries(
        &self,
        caller: &Caller,
        channels: &[ChannelId],
        paging: &Paging,
    ) -> Result<Vec<Page<Delivery>>> {
        caller.authorize(Action::ReadChannels)?;
        let lists =
            channels.iter().map(|id| Entity::find().filter(Column::ChannelId.eq(*id))).collect();
        self.store
            .read(caller.tenant)
            .pages(lists, Order::NewestFirst(Column::Id, Column::Id), paging)
            .await
    }

    /// Takes up to `limit` of the deliveries that are due, of any tenant.
    pub async fn claim_deliveries(&self, limit: u64) -> Result<Vec<Outgoing>> {
        let now = Timestamp::now();
        let due = Entity::find()
            .filter(Column::NextAttemptAt.lte(now))
            .order_by_asc(Column::NextAttemptAt)
            .limit(limit);
        let mut claimed = Vec::new();
        for due in due.all(self.store.all_tenants()).await? {
            let attempts = due.attempts + 1;
            let claim = ActiveModel {
                attempts: Set(attempts),
                next_attempt_at: Set(Some(now + ATTEMPT_LEASE)),
                ..Default::default()
            };
            if self.update_delivery(&due, claim).await? {
                let channel =
                    self.store.read(due.tenant_id).require("channel", due.channel_id).await;
                let destination = channel.and_then(|channel| self.destination(&channel));
                claimed.push(Outgoing { delivery: Delivery { attempts, ..due }, destination });
            }
        }
        Ok(claimed)
    }

    pub async fn report_delivery(
        &self,
        delivery: &Delivery,
        outcome: Result<(), String>,
    ) -> Result<()> {
        let now = Timestamp::now();
        let wait = Duration::from_secs(1 << (delivery.attempts - 1).clamp(0, 20)).min(LONGEST_WAIT);
        let report = ActiveModel {
            next_attempt_at: Set(
                (outcome.is_err() && delivery.attempts < MAX_ATTEMPTS).then(|| now + wait)
            ),
            delivered_at: Set(outcome.is_ok().then_some(now)),
            last_error: Set(outcome.err().map(|cause| cause.replace('\0', ""))),
            ..Default::default()
        };
        self.update_delivery(delivery, report).await.map(drop)
    }

    async fn update_delivery(&self, seen: &Delivery, change: ActiveModel) -> Result<bool> {
        let update = Entity::update_many()
            .set(change)
            .filter(Column::Id.eq(seen.id))
            .filter(Column::Attempts.eq(seen.attempts));
        Ok(update.exec(self.store.bookkeeping()).await?.rows_affected == 1)
    }

    pub(crate) async fn forget_old_deliveries(&self, tenant: TenantId) -> Result<()> {
        let old =
            Entity::delete_many().filter(Column::CreatedAt.lt(Timestamp::now().minus(RETENTION)));
        old.filter(Column::TenantId.eq(tenant)).exec(self.store.bookkeeping()).await?;
        Ok(())
    }
}
