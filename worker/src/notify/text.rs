//! A notification in words.

use itertools::Itertools;
use veinway_model::{AffectedDashboard, Notification};

/// The lines under the title, with at most `max_items` of the rules.
pub(super) fn lines(notification: &Notification, max_items: usize) -> Vec<String> {
    let mut lines = Vec::from_iter(
        notification.likely_cause.as_ref().map(|cause| format!("Likely cause: {cause}")),
    );
    let shown = &notification.items[..notification.items.len().min(max_items)];
    lines.extend(shown.iter().map(|item| {
        format!("- [{}] {} on {}: {}", item.severity, item.rule, item.table, item.message)
    }));
    if notification.total > shown.len() {
        lines.push(format!("and {} more", notification.total - shown.len()));
    }
    if !notification.affected_dashboards.is_empty() {
        let dashboard =
            |AffectedDashboard { name, owners }: &AffectedDashboard| match owners.as_slice() {
                [] => name.clone(),
                owners => format!("{name} ({})", owners.join(", ")),
            };
        lines.push(format!(
            "Affected dashboards: {}",
            notification.affected_dashboards.iter().map(dashboard).join("; ")
        ));
    }
    lines
}
