//! Deleting a pipeline. Its row outlives its connectors and its replication slot, so that neither
//! is ever forgotten.

use std::time::Duration;

use itertools::Itertools;
use veinway_connectors::{
    SourceUrl,
    replication::{Login, Names},
};
use veinway_entities::pipeline;
use veinway_model::{Action, PipelineState, SourceId};

use super::{
    Pipeline,
    alerts::set_alerts,
    steer::{Setback, Sight, Steering},
};
use crate::{Caller, Catalog, Error, Result, Source, assets::Editor, store::Scope};

const SLOT_TIMEOUT: Duration = Duration::from_secs(10);

pub struct PipelineDeletion {
    pub pipeline: Pipeline,
    /// What stays, for people.
    pub left_behind: Vec<String>,
}

/// A source's login may be all that can drop a pipeline's slot.
pub(crate) async fn refuse_if_piped(scope: Scope<'_>, source: SourceId) -> Result<()> {
    let all = scope.all(scope.find::<pipeline::Entity>()).await?;
    match all.iter().find(|pipeline| pipeline.spec.sources().contains(&source)) {
        Some(user) => {
            Err(Error::conflict(format!("the pipeline `{}` uses it; delete that first", user.name)))
        }
        None => Ok(()),
    }
}

/// A pipeline's offsets and slot can't follow its source to another database.
pub(crate) async fn refuse_move_if_piped(
    scope: Scope<'_>,
    source: &Source,
    url: &str,
) -> Result<()> {
    match (Login::parse(&source.url), Login::parse(url)) {
        (Ok(old), Ok(new)) if old.is_beside(&new) => Ok(()),
        _ => refuse_if_piped(scope, source.id).await,
    }
}

impl Catalog {
    /// With `force`, forgets a pipeline whose deletion is stuck.
    pub async fn delete_pipeline(
        &self,
        caller: &Caller,
        name: &str,
        force: bool,
    ) -> Result<PipelineDeletion> {
        let mut editor = self.edit(caller, Action::DeletePipeline).await?;
        let before = editor.tx.read().pipeline(name).await?;
        if force && !before.is_deleting {
            return Err(Error::bad_input(
                "force",
                "is for a deletion that is stuck; try without it first",
            ));
        }
        let doomed = Pipeline { is_deleting: true, ..before.clone() };
        let pipeline = editor.tx.change_pipeline(&before, doomed).await?;
        if force {
            forget(&mut editor, &pipeline).await?;
        }
        editor.commit(None).await?;
        Ok(PipelineDeletion { left_behind: left_behind(&pipeline, force), pipeline })
    }

    /// Tries the pipeline's own login, and then its source's.
    async fn drop_slot(&self, pipeline: &Pipeline, slot: &str) -> Result<()> {
        let (tenant, end) = (pipeline.tenant_id, &pipeline.spec.source);
        let sql = format!(
            "SELECT pg_drop_replication_slot(slot_name)::text FROM pg_replication_slots \
             WHERE slot_name = '{slot}'"
        );
        let as_pipeline = async {
            let url = SourceUrl::parse(&self.url_of(tenant, end, &pipeline.sealed_source).await?)?;
            Ok::<_, Error>(self.dial(tenant, &url).await?.query(&sql, SLOT_TIMEOUT, 1).await?)
        };
        match (as_pipeline.await, end.source.filter(|_| end.url.is_some())) {
            (Err(_), Some(id)) => {
                let source: Source = self.store.read(tenant).require("source", id).await?;
                self.connector(&source).await?.query(&sql, SLOT_TIMEOUT, 1).await?;
                Ok(())
            }
            (outcome, _) => outcome.map(drop),
        }
    }
}

impl Steering<'_> {
    pub async fn remove(&mut self) -> Sight {
        let (catalog, pipeline) = (self.catalog, self.pipeline);
        let names = Names::new(pipeline.id, &pipeline.spec);
        let mut was_running = false;
        for (_, name) in names.connectors() {
            match self.own(&name).await {
                Ok(Some(_)) => {
                    self.replication.connect.delete(&name).await?;
                    was_running = true;
                }
                Ok(None) | Err(Setback::Failed(_)) => {}
                Err(outage) => return Err(outage),
            }
        }
        // Its task lets go of the slot a moment later.
        if was_running {
            return Ok(PipelineState::Deleting);
        }
        if let Some(slot) = names.slot() {
            self.may_try()?;
            catalog.drop_slot(pipeline, &slot).await.map_err(|error| {
                let summary =
                    format!("Its replication slot could not be dropped. {}", how_to_drop(&slot));
                Setback::failed(summary, Some(error.message))
            })?;
        }
        let mut editor = Editor::new(catalog.store.upkeep(pipeline.tenant_id).await?);
        forget(&mut editor, pipeline).await?;
        editor.commit(None).await?;
        (self.status.failures, self.status.fault) = (0, None);
        Ok(PipelineState::Deleting)
    }
}

async fn forget(editor: &mut Editor<'_>, pipeline: &Pipeline) -> Result<()> {
    let job = editor.tx.read().asset("job", pipeline.job_id).await?;
    editor.open(vec![job]).await?;
    editor.delete(pipeline.job_id);
    set_alerts(&mut editor.tx, pipeline, Vec::new()).await?;
    editor.tx.mark(pipeline);
    editor.tx.delete::<pipeline::Entity>([pipeline.id]).await
}

fn how_to_drop(slot: &str) -> String {
    format!(
        "It holds back the source's log until someone runs SELECT pg_drop_replication_slot('{slot}')."
    )
}

fn left_behind(pipeline: &Pipeline, is_forced: bool) -> Vec<String> {
    let (spec, names) = (&*pipeline.spec, Names::new(pipeline.id, &pipeline.spec));
    let mut left = vec![
        format!(
            "The tables in the target: {}.",
            spec.tables.iter().map(|table| &table.to).join(", ")
        ),
        format!(
            "The Kafka topics whose names begin with `{}.`, and the connectors' offsets.",
            spec.namespace
        ),
        "Any quality rules that compare its tables.".into(),
    ];
    left.extend(spec.signal_table.iter().map(|table| format!("The signaling table `{table}`.")));
    if let Some(slot) = names.slot() {
        left.push(format!("The publication in the source, which DROP PUBLICATION {slot} removes."));
        left.extend(
            is_forced.then(|| format!("Perhaps the replication slot. {}", how_to_drop(&slot))),
        );
    }
    if is_forced {
        let connectors = names.connectors().map(|(_, name)| name).join(", ");
        left.push(format!("Perhaps the connectors: {connectors}."));
    }
    left
}
