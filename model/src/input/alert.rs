use async_graphql::InputObject;

use crate::{AlertKind, AlertState, AssetId, ChannelKind, quality::Severity};

/// Which alerts are wanted. All conditions must hold.
#[derive(Clone, Debug, Default, PartialEq, InputObject)]
pub struct AlertFilter {
    /// In any of these states. In a subscription, the state that the event entered.
    pub states: Option<Vec<AlertState>>,
    /// Of any of these severities.
    pub severities: Option<Vec<Severity>>,
    /// Of any of these kinds.
    pub kinds: Option<Vec<AlertKind>>,
    /// On any of these tables.
    pub table_ids: Option<Vec<AssetId>>,
    /// On a table or column that carries any of the tags with these names.
    pub tags: Option<Vec<String>>,
    /// On a table or column of any of the owners with these names.
    pub owners: Option<Vec<String>>,
}

/// Where to send notifications. It replaces the channel of the same name.
#[derive(InputObject)]
#[graphql(name = "PutNotificationChannelInput")]
pub struct PutChannelInput {
    /// Unique, whatever its letter case.
    pub name: String,
    /// How notifications travel.
    pub kind: ChannelKind,
    /// For WEBHOOK and SLACK. Only its origin is shown again.
    pub url: Option<String>,
    /// For WEBHOOK: the key of each request's signature, at least 16 characters. Never shown again.
    pub secret: Option<String>,
    /// For EMAIL.
    pub recipients: Option<Vec<String>>,
    /// Which alerts it hears of. By default all.
    pub filter: Option<AlertFilter>,
    /// Whether it hears when alerts open and resolve.
    #[graphql(default = true)]
    pub wants_alerts: bool,
    /// Whether it gets the daily digest of yesterday's failures.
    #[graphql(default)]
    pub wants_digest: bool,
}
