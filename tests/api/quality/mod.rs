//! Rules, alerts and notifications.
