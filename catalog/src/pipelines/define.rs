//! Creating and changing pipelines. All is checked before anything is saved.

use veinway_connectors::replication::{self, Names};
use veinway_entities::{Json, pipeline_status};
use veinway_model::{
    Action, Path, PipelineId, PipelineSpec, Timestamp,
    input::{CreatePipelineInput, UpdatePipelineInput},
};

use super::{
    Pipeline, PipelineTurn,
    logins::End,
    mappings::{accept_tables, plan_copies},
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
        let source = self.accept_end(caller.tenant, "source", input.source).await?;
        let target = self.accept_end(caller.tenant, "target", input.target).await?;
        let target_schema = target.login.schema(input.target_schema.as_deref());
        let target_schema = target_schema.ok_or_else(|| {
            Error::bad_input("targetSchema", "is needed, since the target's URL names no database")
        })?;
        // Ids come with the write lock, which is not held while Kafka Connect is asked.
        let stand_in = PipelineId(i64::MAX);
        let mut spec = PipelineSpec {
            namespace: Names::namespace(prefix, &tenant, stand_in),
            mode: input.mode,
            source: source.endpoint,
            target: target.endpoint,
            target_schema,
            signal_table: signal_table(input.signal_table.as_ref())?,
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
            let End { endpoint: new, sealed: new_sealed, .. } =
                self.accept_end(caller.tenant, field, given).await?;
            if (new.engine, new.source) != (endpoint.engine, endpoint.source) {
                return Err(Error::bad_input(field, "must keep its engine and its `source`"));
            }
            (*endpoint, *sealed) = (new, new_sealed);
        }
        let mut signals = spec.signal_table.as_ref().map(Path::to_string);
        input.signal_table.apply(&mut signals);
        spec.signal_table = signal_table(signals.as_ref())?;
        input.description.apply(&mut after.description);
        after.max_lag_seconds = input.max_lag_seconds.unwrap_or(after.max_lag_seconds);
        if let Some(tables) = input.tables {
            let logins = self.logins(&after).await?;
            after.spec.0.tables = accept_tables(scope, &after.spec, &logins, tables).await?;
            plan_copies(&before.spec, &mut after.spec.0)?;
        }
        check_settings(&after)?;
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

    async fn validate(&self, pipeline: &Pipeline) -> Result<()> {
        let compiled = self.compile(pipeline).await?;
        for (field, settings) in ["source", "target"].into_iter().zip(&compiled.connectors) {
            if let Err(error) = self.replication()?.connect.validate(settings).await {
                let error = Error::from(error).at(field);
                return Err(Error { message: compiled.conceal(&error.message), ..error });
            }
        }
        Ok(())
    }
}

fn signal_table(name: Option<&String>) -> Result<Option<Path>> {
    name.map(|name| check::path("signalTable", name)).transpose()
}

fn check_settings(pipeline: &Pipeline) -> Result<()> {
    check::text("description", pipeline.description.as_ref())?;
    check::within("maxLagSeconds", pipeline.max_lag_seconds, 1, MAX_LAG_SECONDS)?;
    Ok(replication::check_spec(&pipeline.spec)?)
}
