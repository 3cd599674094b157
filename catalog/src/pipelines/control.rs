//! Pausing, resuming and restarting a pipeline, and copying a table again.

use itertools::Itertools;
use veinway_model::{Action, CasePolicy, PipelineMode, Timestamp};

use super::Pipeline;
use crate::{Caller, Catalog, Error, Result, check};

impl Catalog {
    pub async fn pause_pipeline(&self, caller: &Caller, name: &str) -> Result<Pipeline> {
        let pause = |pipeline, _| Ok(Pipeline { is_paused: true, ..pipeline });
        self.control(caller, Action::PausePipeline, name, pause).await
    }

    pub async fn resume_pipeline(&self, caller: &Caller, name: &str) -> Result<Pipeline> {
        let resume = |pipeline, _| Ok(Pipeline { is_paused: false, ..pipeline });
        self.control(caller, Action::ResumePipeline, name, resume).await
    }

    pub async fn restart_pipeline(&self, caller: &Caller, name: &str) -> Result<Pipeline> {
        let restart = |pipeline, now| Ok(Pipeline { restarted_at: Some(now), ..pipeline });
        self.control(caller, Action::RestartPipeline, name, restart).await
    }

    pub async fn snapshot_pipeline(
        &self,
        caller: &Caller,
        name: &str,
        table: &str,
    ) -> Result<Pipeline> {
        let request = |mut pipeline: Pipeline, now| {
            let (spec, wanted) = (&mut pipeline.spec.0, check::path("table", table)?);
            if spec.mode == PipelineMode::FullCopy {
                return Err(Error::conflict("a FULL_COPY runs once; create another pipeline"));
            }
            if spec.signal_table.is_none() {
                return Err(Error::conflict(
                    "Debezium copies a table again only with a signaling table. Create one in the \
                     source, with (id varchar(64) PRIMARY KEY, type varchar(32) NOT NULL, data \
                     varchar(2048)), and give it as the pipeline's `signalTable`",
                ));
            }
            let alike = spec.tables.iter_mut();
            let alike = alike.filter(|each| each.from.ends_with(&wanted, CasePolicy::Insensitive));
            let best =
                alike.max_set_by_key(|each| each.from.ends_with(&wanted, CasePolicy::Sensitive));
            let Ok(only) = best.into_iter().exactly_one() else {
                let cause = format!("`{wanted}` must name exactly one of the pipeline's tables");
                return Err(Error::bad_input("table", cause));
            };
            only.snapshot_at = Some(now);
            Ok(pipeline)
        };
        self.control(caller, Action::SnapshotPipeline, name, request).await
    }

    async fn control(
        &self,
        caller: &Caller,
        action: Action,
        name: &str,
        change: impl FnOnce(Pipeline, Timestamp) -> Result<Pipeline>,
    ) -> Result<Pipeline> {
        let mut tx = self.store.write(caller, action).await?;
        self.replication()?;
        let before = tx.read().live_pipeline(name).await?;
        let after = change(before.clone(), tx.now())?;
        let after = tx.change_pipeline(&before, after).await?;
        tx.commit_with(after).await
    }
}
