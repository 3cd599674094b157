//! What a channel listens for, and what it is to be sent.

use veinway_model::{input::AlertFilter, quality::Severity, *};

struct_shapes! {
    #[serde(rename_all = "camelCase")]
    AlertFilter {
        states: Option<Vec<AlertState>>,
        severities: Option<Vec<Severity>>,
        kinds: Option<Vec<AlertKind>>,
        table_ids: Option<Vec<AssetId>>,
        tags: Option<Vec<String>>,
        owners: Option<Vec<String>>,
    }

    #[serde(rename_all = "camelCase")]
    Notification {
        id: String,
        kind: NotificationKind,
        title: String,
        likely_cause: Option<String>,
        items: Vec<NotificationItem>,
        total: usize,
        affected_dashboards: Vec<AffectedDashboard>,
    }

    #[serde(rename_all = "camelCase")]
    NotificationItem {
        alert_id: Option<String>,
        rule_id: Option<String>,
        rule: String,
        table: String,
        severity: Severity,
        message: String,
    }

    AffectedDashboard {
        name: String,
        owners: Vec<String>,
    }
}
