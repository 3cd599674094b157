//! Webhooks, plain and in Slack's format.

use anyhow::{Result, ensure};
use base64::{Engine, prelude::BASE64_STANDARD};
use hmac::{Hmac, KeyInit, Mac};
use reqwest::{RequestBuilder, header::CONTENT_TYPE};
use serde_json::json;
use sha2::Sha256;
use veinway_model::{Notification, Timestamp};

use super::text;

const SLACK_ITEMS: usize = 20;

/// Signed as Standard Webhooks says, so that any of its libraries can verify it.
pub(super) async fn webhook(
    post: RequestBuilder,
    secret: &str,
    notification: &Notification,
) -> Result<()> {
    let (id, time) = (&notification.id, Timestamp::now().to_utc().timestamp());
    let body = serde_json::to_string(notification)?;
    let key = match secret.strip_prefix("whsec_") {
        Some(encoded) => BASE64_STANDARD.decode(encoded)?,
        None => secret.into(),
    };
    let signature = Hmac::<Sha256>::new_from_slice(&key)?
        .chain_update(format!("{id}.{time}.{body}"))
        .finalize();
    let request = post
        .header(CONTENT_TYPE, "application/json")
        .header("webhook-id", id)
        .header("webhook-timestamp", time)
        .header(
            "webhook-signature",
            format!("v1,{}", BASE64_STANDARD.encode(signature.into_bytes())),
        );
    send(request.body(body)).await
}

pub(super) async fn slack(post: RequestBuilder, notification: &Notification) -> Result<()> {
    let lines =
        [notification.title.clone()].into_iter().chain(text::lines(notification, SLACK_ITEMS));
    // Unescaped, a table named `<!channel>` would call everyone.
    let text = lines
        .collect::<Vec<_>>()
        .join("\n")
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;");
    send(
        post.header("webhook-id", &notification.id).json(&json!({ "text": text, "mrkdwn": false })),
    )
    .await
}

/// An error holds neither the URL, which may be a secret, nor the reply, which is not ours to show.
async fn send(request: RequestBuilder) -> Result<()> {
    let status = request.send().await.map_err(reqwest::Error::without_url)?.status();
    ensure!(status.is_success(), "the receiver answered {status}");
    Ok(())
}
