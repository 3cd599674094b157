//! Tasks, schedules and log followers.
