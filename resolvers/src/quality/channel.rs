//! Where notifications go, and how they have fared.

use async_graphql::{Context, Object};
use veinway_catalog::{self as catalog, Result};
use veinway_model::{ChannelId, ChannelKind, JsonValue, NotificationKind, Timestamp};

use crate::{
    connection::{Connection, paging},
    session::HasSession,
};

pub(crate) struct NotificationChannel(pub catalog::Channel);

/// Where notifications go.
#[Object]
impl NotificationChannel {
    /// Opaque and permanent.
    pub async fn id(&self) -> ChannelId {
        self.0.id
    }

    /// Unique, whatever its letter case.
    async fn name(&self) -> &str {
        &self.0.name
    }

    /// How notifications travel.
    async fn kind(&self) -> ChannelKind {
        self.0.kind
    }

    /// The recipients, or the URL's origin.
    async fn target(&self) -> &str {
        &self.0.target
    }

    /// Which alerts it hears of, in the shape of `AlertFilter`.
    async fn filter(&self) -> JsonValue {
        JsonValue::of_input(&*self.0.filter)
    }

    /// Whether it hears when alerts open and resolve.
    async fn wants_alerts(&self) -> bool {
        self.0.wants_alerts
    }

    /// Whether it gets the daily digest.
    async fn wants_digest(&self) -> bool {
        self.0.wants_digest
    }

    /// What it has been sent or is about to be, newest first. They are kept for 30 days.
    async fn deliveries(
        &self,
        ctx: &Context<'_>,
        #[graphql(default = 50)] first: i32,
        after: Option<String>,
    ) -> Result<Connection<Delivery>> {
        let page = ctx.session().load_with(
            self.0.id,
            paging(ctx, first, after)?,
            |catalog, caller, ids, paging| Box::pin(catalog.deliveries(caller, ids, paging)),
        );
        Ok(Connection(page.await?.map(Delivery)))
    }
}

pub(crate) struct Delivery(pub catalog::Delivery);

/// One notification on its way to one channel.
#[Object]
impl Delivery {
    /// The same on every attempt, so that a receiver can drop repeats.
    async fn notification_id(&self) -> &str {
        &self.0.notification.id
    }

    /// What it tells.
    async fn kind(&self) -> NotificationKind {
        self.0.notification.kind
    }

    /// Its first line.
    async fn title(&self) -> &str {
        &self.0.notification.title
    }

    /// How often it has been tried.
    async fn attempts(&self) -> i32 {
        self.0.attempts
    }

    /// When it was made.
    async fn created_at(&self) -> Timestamp {
        self.0.created_at
    }

    /// When it arrived.
    async fn delivered_at(&self) -> Option<Timestamp> {
        self.0.delivered_at
    }

    /// Null once it has arrived, or been given up after about a day.
    async fn next_attempt_at(&self) -> Option<Timestamp> {
        self.0.next_attempt_at
    }

    /// Why the last attempt failed.
    async fn last_error(&self) -> Option<&str> {
        self.0.last_error.as_deref()
    }
}
