//! Mail, as plain text.

use anyhow::{Context, Result};
use lettre::{
    AsyncSmtpTransport, AsyncTransport, Message, Tokio1Executor,
    message::{Mailbox, header::ContentType},
};
use veinway_model::Notification;

use super::text;

pub struct Mailer {
    relay: AsyncSmtpTransport<Tokio1Executor>,
    from: Mailbox,
}

impl Mailer {
    pub fn new(url: &str, from: &str) -> Result<Self> {
        let relay = AsyncSmtpTransport::<Tokio1Executor>::from_url(url).context("--smtp")?.build();
        Ok(Self { relay, from: from.parse().context("--mail-from")? })
    }

    pub(super) async fn send(
        &self,
        recipients: &[String],
        notification: &Notification,
    ) -> Result<()> {
        let mut mail = Message::builder()
            .from(self.from.clone())
            .message_id(Some(format!("<{}@{}>", notification.id, self.from.email.domain())))
            .subject(format!("[Veinway] {}", notification.title.replace(char::is_control, " ")))
            .header(ContentType::TEXT_PLAIN);
        for recipient in recipients {
            mail = mail.to(recipient.parse()?);
        }
        let body = format!(
            "{}\n\n{}\n",
            notification.title,
            text::lines(notification, usize::MAX).join("\n")
        );
        self.relay.send(mail.body(body)?).await?;
        Ok(())
    }
}
