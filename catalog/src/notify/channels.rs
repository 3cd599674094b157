//! Where notifications go.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::{Deserialize, Serialize};
use veinway_entities::{Json, channel};
use veinway_model::{
    Action, ChannelId, ChannelKind,
    input::{AlertFilter, PutChannelInput},
};

use crate::{
    Caller, Catalog, Channel, Error, Result, check, quality::AlertMatcher, store::WriteTx,
};

const MIN_SECRET_CHARS: usize = 16;

/// A channel's address, with its secrets.
#[derive(Serialize, Deserialize)]
pub enum Destination {
    Webhook { url: String, secret: String },
    Slack { url: String },
    Email { recipients: Vec<String> },
}

/// Keeps channels hearing of a tag or an owner that is renamed. `names` picks those in a filter.
pub(crate) async fn follow_rename(
    tx: &mut WriteTx<'_>,
    names: fn(&mut AlertFilter) -> &mut Option<Vec<String>>,
    [old, new]: [&str; 2],
) -> Result<()> {
    for stored in tx.read().all(tx.read().find::<channel::Entity>()).await? {
        let mut channel = stored.clone();
        for name in names(&mut channel.filter.0).iter_mut().flatten() {
            if check::key(name) == check::key(old) {
                *name = new.into();
            }
        }
        if channel != stored {
            tx.save(&channel).await?;
        }
    }
    Ok(())
}

impl Catalog {
    pub async fn put_channel(&self, caller: &Caller, input: PutChannelInput) -> Result<Channel> {
        caller.authorize(Action::PutChannel)?;
        let name = check::label("name", &input.name)?;
        let filter = input.filter.unwrap_or_default();
        AlertMatcher::check_names(self.store.read(caller.tenant), &filter).await?;
        check::link("url", input.url.as_ref())?;
        check::line("secret", input.secret.as_ref())?;
        let encoded = input.secret.as_ref().and_then(|secret| secret.strip_prefix("whsec_"));
        if encoded.is_some_and(|key| BASE64_STANDARD.decode(key).is_err()) {
            return Err(Error::bad_input(
                "secret",
                "starts with `whsec_`, so the rest must be Base64",
            ));
        }
        // The rest of such a URL is often the secret.
        let origin = input
            .url
            .as_ref()
            .and_then(|url| url::Url::parse(url).ok())
            .map(|url| url.origin().ascii_serialization());
        let (target, destination) =
            match (input.kind, input.url.zip(origin), input.secret, input.recipients) {
                (ChannelKind::Webhook, Some((url, origin)), Some(secret), None)
                    if secret.chars().count() >= MIN_SECRET_CHARS =>
                {
                    (origin, Destination::Webhook { url, secret })
                }
                (ChannelKind::Slack, Some((url, origin)), None, None) => {
                    (origin, Destination::Slack { url })
                }
                (ChannelKind::Email, None, None, Some(recipients)) if !recipients.is_empty() => {
                    if !self.can_mail {
                        return Err(Error::bad_input(
                            "kind",
                            "this server sends no mail; start it with --smtp and --mail-from",
                        ));
                    }
                    check::list("recipients", &recipients)?;
                    recipients
                        .iter()
                        .try_for_each(|address| check::email("recipients", address))?;
                    (recipients.join(", "), Destination::Email { recipients })
                }
                (kind, ..) => {
                    let needs = match kind {
                        ChannelKind::Webhook => &format!(
                            "`url` and a `secret` of at least {MIN_SECRET_CHARS} characters"
                        ),
                        ChannelKind::Slack => "`url`",
                        ChannelKind::Email => "`recipients`",
                    };
                    return Err(Error::bad_input(
                        "kind",
                        format!("{kind} takes {needs}, and no other address"),
                    ));
                }
            };
        let mut tx = self.store.write(caller, Action::PutChannel).await?;
        let known = tx.read().named::<Channel>(&name).await?;
        let channel = Channel {
            tenant_id: caller.tenant,
            id: known.map_or_else(|| tx.new_id(), |known| known.id),
            name_key: check::key(&name),
            name,
            kind: input.kind,
            target,
            sealed: self.key.seal(&serde_json::to_string(&destination).map_err(Error::internal)?),
            filter: Json(filter),
            wants_alerts: input.wants_alerts,
            wants_digest: input.wants_digest,
        };
        tx.save(&channel).await?;
        tx.commit_with(channel).await
    }

    /// What it has not yet been sent goes with it.
    pub async fn delete_channel(&self, caller: &Caller, id: ChannelId) -> Result<Channel> {
        let mut tx = self.store.write(caller, Action::DeleteChannel).await?;
        let channel: Channel = tx.read().require("id", id).await?;
        tx.mark(&channel);
        tx.delete::<channel::Entity>([id]).await?;
        tx.commit_with(channel).await
    }

    pub(super) fn destination(&self, channel: &Channel) -> Result<Destination> {
        let opened =
            self.key.open(&channel.sealed).and_then(|json| serde_json::from_str(&json).ok());
        opened.ok_or_else(|| {
            Error::unavailable("the channel was encrypted with another key; enter it again")
        })
    }
}
