//! Alerts, and the notifications that tell people of them.

use serde::{Deserialize, Serialize};

use crate::quality::Severity;

vocabulary! {
    /// What an alert is about.
    pub enum AlertKind {
        /// The data breaks a rule.
        CheckFailed,
        /// A rule could not run, so nothing is known of the data.
        CheckError,
        /// A replication pipeline is in trouble.
        Pipeline,
    }

    /// Where an alert stands.
    pub enum AlertState {
        /// Nobody has taken it on.
        Open,
        /// Someone has seen it.
        Acknowledged,
        /// The trouble is over, or its rule or pipeline was switched off or deleted.
        Resolved,
    }

    /// What may have set an alert off.
    pub enum CauseKind {
        /// A rule upstream is failing too.
        FailingRule,
        /// Columns changed, here or upstream, since the rule last passed.
        SchemaChange,
        /// The SQL of a job or view upstream changed since the rule last passed.
        SqlChange,
        /// A run of a job upstream failed or was aborted.
        FailedRun,
    }

    /// How a notification travels.
    pub enum ChannelKind {
        /// Signed JSON, posted to a URL.
        Webhook,
        /// A message for a Slack incoming webhook.
        Slack,
        /// Mail, through the server's SMTP relay.
        Email,
    }

    /// What a notification tells.
    pub enum NotificationKind {
        /// Alerts with one likely cause have opened.
        AlertsOpened,
        /// Alerts have resolved.
        AlertsResolved,
        /// These rules failed yesterday.
        Digest,
        /// Someone is trying the channel out.
        Test,
    }
}

/// What a channel is sent. As JSON, it is the body of a webhook.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Notification {
    /// The same on every attempt, so that a receiver can drop repeats.
    pub id: String,
    pub kind: NotificationKind,
    pub title: String,
    pub likely_cause: Option<String>,
    /// The worst first. A long list is cut; `total` is its true length.
    pub items: Vec<NotificationItem>,
    pub total: usize,
    pub affected_dashboards: Vec<AffectedDashboard>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct NotificationItem {
    /// A digest lists rules and not alerts, so it has none.
    pub alert_id: Option<String>,
    /// A pipeline's alert has none, and its title stands for the rule's name.
    pub rule_id: Option<String>,
    pub rule: String,
    pub table: String,
    pub severity: Severity,
    pub message: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AffectedDashboard {
    pub name: String,
    pub owners: Vec<String>,
}
