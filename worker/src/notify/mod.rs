//! Sends what the outbox holds.

mod egress;
mod http;
mod mail;
mod text;

use std::{sync::Arc, time::Duration};

pub use egress::Egress;
use futures::FutureExt;
pub use mail::Mailer;
use tokio::sync::Semaphore;
use veinway_catalog::{Destination, Outgoing};

use crate::{Worker, pace::Pace};

const DELIVERIES_AT_ONCE: usize = 32;
/// Well within the time for which a delivery is claimed.
const TIMEOUT: Duration = Duration::from_secs(15);

impl Worker {
    pub(crate) async fn deliver(self) {
        let mut pace = Pace::new("taking notifications", &self.catalog, 100, 500);
        let room = Arc::new(Semaphore::new(DELIVERIES_AT_ONCE));
        loop {
            let claimed = self.catalog.claim_deliveries(room.available_permits() as u64).await;
            for outgoing in pace.note(claimed).unwrap_or_default() {
                let place = room.clone().acquire_owned().await;
                self.spawn_until_stopped(self.clone().attempt(outgoing).map(|()| drop(place)));
            }
            pace.wait().await;
        }
    }

    async fn attempt(self, Outgoing { delivery, destination }: Outgoing) {
        let (notification, egress) = (&*delivery.notification, &self.settings.egress);
        let send = async {
            match (destination?, &self.settings.mailer) {
                (Destination::Webhook { url, secret }, _) => {
                    http::webhook(egress.post(&url)?, &secret, notification).await
                }
                (Destination::Slack { url }, _) => {
                    http::slack(egress.post(&url)?, notification).await
                }
                (Destination::Email { recipients }, Some(mailer)) => {
                    mailer.send(&recipients, notification).await
                }
                (Destination::Email { .. }, None) => {
                    anyhow::bail!("this server was started without --smtp")
                }
            }
        };
        let outcome = match tokio::time::timeout(TIMEOUT, send).await {
            Ok(sent) => sent.map_err(|cause| format!("{cause:#}")),
            Err(_) => Err(format!("no answer within {TIMEOUT:?}")),
        };
        if let Err(error) = self.catalog.report_delivery(&delivery, outcome).await {
            tracing::warn!("notification {} will be sent again: {error}", notification.id);
        }
    }
}
