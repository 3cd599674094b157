//! Makes one pipeline's connectors agree with it, and restarts those that fail.

use veinway_connectors::{
    ConnectError,
    replication::{Names, OWNER, Settings, check_workers},
};
use veinway_model::{Fault, PipelineState, PipelineStatus, Timestamp};

use super::{Pipeline, Replication};
use crate::{Catalog, Code, Error};

pub(super) const RESTARTS_BEFORE_ALERT: u32 = 3;
/// Each wait is twice the last, from one round up to 2 to this power.
const MAX_DOUBLINGS: u32 = 6;
/// A task may run for a while before it fails again, so failures are forgotten only after this many.
const ROUNDS_TO_RECOVER: u32 = 12;

/// Why a round did not end with a state.
pub(super) enum Setback {
    /// Kafka Connect or our own record could not be asked, which is not the pipeline's fault.
    Blind(String),
    Rebalancing,
    Failed(Fault),
    /// It has failed, and the next attempt is not yet due or has only just been made.
    Retrying,
}

impl Setback {
    pub fn failed(summary: impl Into<String>, detail: Option<String>) -> Self {
        Self::Failed(Fault { summary: summary.into(), detail })
    }
}

impl From<ConnectError> for Setback {
    fn from(error: ConnectError) -> Self {
        match error {
            ConnectError::Rebalancing => Self::Rebalancing,
            ConnectError::Unavailable(cause) => Self::Blind(cause),
            ConnectError::Refused(cause) => {
                Self::failed("Kafka Connect refuses the connectors' settings.", Some(cause))
            }
        }
    }
}

impl From<Error> for Setback {
    fn from(error: Error) -> Self {
        match error.code {
            Code::Unavailable | Code::Internal => Self::Blind(error.message),
            _ => Self::failed(error.message, None),
        }
    }
}

pub(super) type Sight<T = PipelineState> = Result<T, Setback>;

pub(super) struct Steering<'a> {
    pub catalog: &'a Catalog,
    pub replication: &'a Replication,
    pub pipeline: &'a Pipeline,
    pub status: &'a mut PipelineStatus,
    pub now: Timestamp,
}

impl<'a> Steering<'a> {
    pub fn new(
        catalog: &'a Catalog,
        replication: &'a Replication,
        pipeline: &'a Pipeline,
        status: &'a mut PipelineStatus,
    ) -> Self {
        let now = Timestamp::now();
        // Whatever a person has done may be the cure.
        if status.changed_at != pipeline.changed_at {
            (status.changed_at, status.retry_at) =
                (pipeline.changed_at, status.retry_at.map(|_| now));
        }
        Self { catalog, replication, pipeline, status, now }
    }

    /// Whether something that may fail again can be tried now.
    pub fn may_try(&self) -> Sight<()> {
        if self.status.retry_at > Some(self.now) { Err(Setback::Retrying) } else { Ok(()) }
    }

    /// Its settings if it exists, unless it is someone else's.
    pub async fn own(&self, name: &str) -> Sight<Option<Settings>> {
        match self.replication.connect.settings(name).await? {
            Some(other) if other.get(OWNER) != Some(&self.pipeline.id.to_string()) => {
                let summary = format!(
                    "The connector `{name}` was made by someone else, so it is left alone."
                );
                Err(Setback::failed(summary, None))
            }
            own => Ok(own),
        }
    }

    pub async fn steer(&mut self) -> Sight {
        if self.pipeline.is_deleting {
            return self.remove().await;
        }
        if self.pipeline.is_paused {
            return self.pause().await;
        }
        if let Err(cause) = check_workers(&self.replication.connect.version().await?) {
            // Left running, they would go on writing wrong values.
            self.pause().await?;
            return Err(Setback::failed(format!("{cause}."), None));
        }
        let compiled = self.catalog.compile(self.pipeline).await?;
        let names = Names::new(self.pipeline.id, &self.pipeline.spec).connectors();
        let (mut are_running, mut setback) = (true, None);
        // One that has failed does not keep the others from their settings.
        for ((role, name), settings) in names.iter().zip(&compiled.connectors) {
            match self.run(role, name, settings).await {
                Ok(is_running) => are_running &= is_running,
                Err(Setback::Failed(Fault { summary, detail })) => {
                    let detail = detail.map(|detail| compiled.conceal(&detail));
                    setback.get_or_insert(Setback::failed(summary, detail));
                }
                Err(Setback::Retrying) => _ = setback.get_or_insert(Setback::Retrying),
                Err(Setback::Blind(cause)) => return Err(Setback::Blind(compiled.conceal(&cause))),
                Err(Setback::Rebalancing) => return Err(Setback::Rebalancing),
            }
        }
        self.status.restarted_at = self.pipeline.restarted_at;
        if matches!(setback, Some(Setback::Retrying)) && self.may_try().is_ok() {
            self.status.retry_at = None;
        }
        let state = self.measure().await;
        setback.map_or(if are_running { state } else { Ok(PipelineState::Starting) }, Err)
    }

    /// Whether it and its task are running with these settings.
    async fn run(&self, role: &str, name: &str, settings: &Settings) -> Sight<bool> {
        let connect = &self.replication.connect;
        if self.own(name).await?.as_ref() != Some(settings) {
            self.may_try()?;
            connect.put(name, settings).await?;
            return Ok(false);
        }
        let Some(seen) = connect.status(name).await? else { return Ok(false) };
        if seen.is_paused() {
            connect.set_paused(name, false).await?;
        } else if self.status.restarted_at != self.pipeline.restarted_at {
            connect.restart(name, false).await?;
        } else if let Some(cause) = seen.failure() {
            if self.status.retry_at.is_none() {
                return Err(Setback::failed(summary(role, &cause), Some(cause)));
            }
            self.may_try()?;
            connect.restart(name, true).await?;
            return Err(Setback::Retrying);
        } else {
            return Ok(seen.is_running());
        }
        Ok(false)
    }

    /// Needs no settings, so it works when those are at fault.
    async fn pause(&mut self) -> Sight {
        let connect = &self.replication.connect;
        for (_, name) in Names::new(self.pipeline.id, &self.pipeline.spec).connectors() {
            if self.own(&name).await?.is_some()
                && connect.status(&name).await?.is_none_or(|seen| !seen.is_paused())
            {
                connect.set_paused(&name, true).await?;
            }
        }
        self.measure().await.map(|_| PipelineState::Paused)
    }

    /// Notes how the round went; `None` if it ran out of time.
    pub fn conclude(self, sight: Option<Sight>) {
        let Self { status, now, pipeline, replication, .. } = self;
        let failing = |failures| match failures > RESTARTS_BEFORE_ALERT {
            true => PipelineState::Failed,
            false => PipelineState::Retrying,
        };
        let is_due = status.retry_at <= Some(now);
        status.state = match sight.unwrap_or(Err(Setback::Blind("it answers too slowly".into()))) {
            Ok(state) => {
                status.retry_at = None;
                if status.failed_at + replication.interval * ROUNDS_TO_RECOVER < now
                    || status.failures == 0
                {
                    (status.failures, status.fault) = (0, None);
                }
                if state == PipelineState::Starting && status.failures > 0 {
                    failing(status.failures)
                } else {
                    state
                }
            }
            Err(Setback::Rebalancing) => status.state,
            Err(Setback::Blind(cause)) => {
                (status.lag_seconds, status.pending) = (None, None);
                if status.failures == 0 {
                    let summary = "Kafka Connect can't be asked.".into();
                    status.fault = Some(Fault { summary, detail: Some(cause) });
                }
                PipelineState::Unknown
            }
            Err(Setback::Failed(fault)) => {
                if is_due {
                    let wait = replication.interval * (1 << status.failures.min(MAX_DOUBLINGS));
                    (status.failures, status.retry_at) = (status.failures + 1, Some(now + wait));
                }
                (status.fault, status.failed_at) = (Some(fault), now);
                failing(status.failures)
            }
            Err(Setback::Retrying) => {
                status.failed_at = now;
                failing(status.failures)
            }
        };
        let is_waiting = matches!(status.state, PipelineState::Starting | PipelineState::Unknown);
        status.waiting_since = is_waiting.then(|| status.waiting_since.unwrap_or(now));
        status.checked_at = Some(now);
        if pipeline.is_deleting {
            status.state = PipelineState::Deleting;
        }
    }
}

/// In our own words, since a connector's may quote a row.
fn summary(role: &str, cause: &str) -> String {
    // The sink makes a missing table from the record at hand, and a TRUNCATE has no columns.
    let hint = if cause.contains("'record_key' cannot have null schema") {
        " A table was truncated before its first row made it in the target; create it there."
    } else if cause.contains("row-level security") {
        " Row security hides rows from its login, which needs BYPASSRLS."
    } else {
        ""
    };
    format!("Its {role} connector has failed.{hint}")
}
