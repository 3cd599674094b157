//! Creating and changing pipelines. All is checked before anything is saved.

use veinway_connectors::replication::{self, Names};
use veinway_entities::{Json, pipeline_status};
use veinway_model::{
    Action, Patch, PipelineId, PipelineSpec, Timestamp,
    input::{CreatePipelineInput, UpdatePipelineInput},
};

use super::{
    Pipeline, PipelineTurn,
    mappings::{accept_signal_table, accept_tables, plan_copies},
};
use crate::{Caller, Catalog, Error, Result, Source, check};

const MAX_LAG_SECONDS: i32 = 30 * 24 * 3600;

impl Catalog {
    pub async fn create_pipeline(
        &self,
        caller: &Caller,
        input: CreatePipelineInput,
    ) -> Result<Pipeline> {
        caller.authorize(Action::CreatePipeline)?;
        let (prefix, scope) = (&self.replication()?.prefix, self.store.read(caller.tenant));
        let tenant = self.store.head(caller.tenant).await?.name;
        let name = check::label("name", &input.name)?;
        check::line("targetSchema", input.target_schema.as_ref())?;
        let source = self.accept_end(caller.tenant, "source", input.source, None).await?;
        let target = self.accept_end(caller.tenant, "target", input.target, None).await?;
        let target_schema = target.login.schema(input.target_schema.as_deref());
        let target_schema = target_schema.ok_or_else(|| {
            Error::bad_input("targetSchema", "is needed, since the target's URL names no database")
        })?;
        let signal_table =
            accept_signal_table(scope, source.endpoint.source, input.signal_table).await?;
        // Ids come with the write lock, which is not held while Kafka Connect is asked.
        let stand_in = PipelineId(i64::MAX);
        let mut spec = PipelineSpec {
            namespace: Names::namespace(prefix, &tenant, stand_in),
            mode: input.mode,
            source: source.endpoint,
            target: target.endpoint,
            target_schema,
            signal_table,
            tables: Vec::new(),
        };
        spec.tables =
            accept_tables(scope, &spec, &[source.login, target.login], input.tables).await?;
        let mut pipeline = Pipeline {
            tenant_id: caller.tenant,
            id: stand_in,
            name_key: check::key(&name),
            name,
            description: input.description,
            job_id: Default::default(),
            spec: Json(spec),
            sealed_source: source.sealed,
            sealed_target: target.sealed,
            max_lag_seconds: input.max_lag_seconds,
            is_paused: false,
            is_deleting: false,
            changed_at: Timestamp::now(),
            restarted_at: None,
            muted_until: None,
        };
        check_settings(&pipeline)?;
        self.check_targets(&pipeline).await?;
        self.validate(&pipeline).await?;

        let mut editor = self.edit(caller, Action::CreatePipeline).await?;
        // A source that is deleted meanwhile has not seen this pipeline.
        for source in pipeline.spec.sources() {
            let source: Source = editor.tx.read().require("source", source).await?;
            editor.tx.read().source(&source.name).await?;
        }
        pipeline.id = editor.tx.new_id();
        pipeline.spec.0.namespace = Names::namespace(prefix, &tenant, pipeline.id);
        pipeline.job_id = editor.draw_pipeline(&pipeline).await?;
        editor.tx.save(&pipeline).await?;
        let turn = PipelineTurn {
            tenant_id: caller.tenant,
            pipeline_id: pipeline.id,
            next_at: Timestamp(0),
            lease_until: Timestamp(0),
            status: Json::default(),
        };
        editor.tx.insert::<pipeline_status::Entity>(vec![turn]).await?;
        editor.commit(None).await.map(|()| pipeline)
    }

    pub async fn update_pipeline(
        &self,
        caller: &Caller,
        name: &str,
        input: UpdatePipelineInput,
    ) -> Result<Pipeline> {
        caller.authorize(Action::UpdatePipeline)?;
        let scope = self.store.read(caller.tenant);
        let before = scope.live_pipeline(name).await?;
        let mut after = before.clone();
        let spec = &mut after.spec.0;
        for (field, given, endpoint, sealed) in [
            ("source", input.source, &mut spec.source, &mut after.sealed_source),
            ("target", input.target, &mut spec.target, &mut after.sealed_target),
        ] {
            let Some(given) = given else { continue };
            let new = self.accept_end(caller.tenant, field, given, Some(endpoint)).await?;
            if !self.is_same_end(caller.tenant, endpoint, &new).await? {
                let cause = "must keep its `source`, server and database; create another pipeline";
                return Err(Error::bad_input(field, cause));
            }
            (*endpoint, *sealed) = (new.endpoint, new.sealed);
        }
        if let Patch::Set(name) = input.signal_table {
            spec.signal_table = accept_signal_table(scope, spec.source.source, name).await?;
        }
        input.description.apply(&mut after.description);
        after.max_lag_seconds = input.max_lag_seconds.unwrap_or(after.max_lag_seconds);
        let is_remapped = input.tables.is_some();
        if let Some(tables) = input.tables {
            let logins = self.logins(&after).await?;
            after.spec.0.tables = accept_tables(scope, &after.spec, &logins, tables).await?;
            plan_copies(&before.spec, &mut after.spec.0)?;
        }
        check_settings(&after)?;
        if is_remapped {
            self.check_targets(&after).await?;
        }
        let is_rewired = (&after.spec, &after.sealed_source, &after.sealed_target)
            != (&before.spec, &before.sealed_source, &before.sealed_target);
        if is_rewired {
            self.validate(&after).await?;
        }

        let mut editor = self.edit(caller, Action::UpdatePipeline).await?;
        if editor.tx.read().pipeline(name).await? != before {
            return Err(Error::conflict("the pipeline was changed meanwhile; try again"));
        }
        editor.draw_pipeline(&after).await?;
        let after = editor.tx.change_pipeline(&before, after).await?;
        editor.commit(None).await.map(|()| after)
    }

    async fn check_targets(&self, pipeline: &Pipeline) -> Result<()> {
        match self.merging_targets(pipeline).await?.into_iter().next() {
            Some((_, cause)) => Err(Error::bad_input("tables", cause)),
            None => Ok(()),
        }
    }

    async fn validate(&self, pipeline: &Pipeline) -> Result<()> {
        let compiled = self.compile(pipeline).await?;
        let version = self.replication()?.connect.version().await?;
        replication::check_workers(&version).map_err(|cause| Error::conflict(cause.to_string()))?;
        for (field, settings) in ["source", "target"].into_iter().zip(&compiled.connectors) {
            if let Err(error) = self.replication()?.connect.validate(settings).await {
                let error = Error::from(error).at(field);
                return Err(Error { message: compiled.conceal(&error.message), ..error });
            }
        }
        Ok(())
    }
}

fn check_settings(pipeline: &Pipeline) -> Result<()> {
    check::text("description", pipeline.description.as_ref())?;
    check::within("maxLagSeconds", pipeline.max_lag_seconds, 1, MAX_LAG_SECONDS)?;
    Ok(replication::check_spec(&pipeline.spec)?)
}
