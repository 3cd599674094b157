//! The outside databases that are crawled and checked.

mod connect;
mod crawl;
mod matching;
mod owners;
mod scripts;

use itertools::Itertools;
use sea_orm::{ColumnTrait, QueryFilter};
use strum::VariantArray;
use veinway_connectors::Patterns;
use veinway_entities::{Json, asset, source};
use veinway_model::{
    Action, AssetKind, Origin, Patch, SourceId, SourceKind, SqlDialect, Work,
    input::{CreateSourceInput, UpdateSourceInput},
};

pub(crate) use connect::Connectors;
pub(crate) use crawl::{is_mass_delete, some_of};

use crate::{
    Asset, Caller, Catalog, Error, Page, Paging, Result, Source, Task, check,
    labels::by_name,
    store::{Scope, WriteTx},
    work::schedules,
};

const HOURLY: &str = "0 * * * *";

pub(crate) fn dialect_of(source: &Source) -> SqlDialect {
    match source.kind {
        SourceKind::Postgres => SqlDialect::Postgres,
        SourceKind::Mysql => SqlDialect::Mysql,
        SourceKind::Sqlite => SqlDialect::Sqlite,
        SourceKind::Hive | SourceKind::Impala => SqlDialect::Hive,
        SourceKind::Spark => SqlDialect::Spark,
    }
}

impl Scope<'_> {
    pub(crate) async fn source(self, name: &str) -> Result<Source> {
        let source = self.named::<Source>(name).await?.filter(|source| !source.is_deleted);
        source.ok_or_else(|| Error::not_found("source", format!("source named `{name}`")))
    }

    /// The same, for a call whose argument is `name`.
    async fn source_by_name(self, name: &str) -> Result<Source> {
        self.source(name).await.map_err(|error| error.at("name"))
    }

    pub(crate) async fn source_called(self, name: Option<&str>) -> Result<Option<Source>> {
        Ok(match name {
            Some(name) => Some(self.source(name).await?),
            None => None,
        })
    }

    /// A source's live assets, without their columns.
    async fn contents(self, source: SourceId) -> Result<Vec<Asset>> {
        let assets = self.of_kinds(AssetKind::VARIANTS).filter(asset::Column::SourceId.eq(source));
        self.all(assets.filter(crate::assets::is_live())).await
    }
}

impl Catalog {
    pub async fn sources(&self, caller: &Caller, paging: &Paging) -> Result<Page<Source>> {
        let scope = self.store.read(caller.tenant);
        scope
            .page(
                scope.find().filter(source::Column::IsDeleted.eq(false)),
                by_name::<Source>(),
                paging,
            )
            .await
    }

    pub async fn create_source(&self, caller: &Caller, input: CreateSourceInput) -> Result<Source> {
        caller.authorize(Action::CreateSource)?;
        let name = check::label("name", &input.name)?;
        let url = self.accept_url(caller, &input.url, input.skip_test).await?;
        let mut tx = self.store.write(caller, Action::CreateSource).await?;
        let former = tx.read().named::<Source>(&name).await?.filter(|source| source.is_deleted);
        let source = Source {
            tenant_id: caller.tenant,
            id: former.map_or_else(|| tx.new_id(), |former| former.id),
            name_key: check::key(&name),
            name,
            kind: url.kind(),
            url: url.redacted(),
            sealed_url: self.key.seal(&input.url),
            include: Json::default(),
            exclude: Json::default(),
            description: None,
            schedule: Some(HOURLY.into()),
            crawled_at: None,
            is_deleted: false,
        };
        let CreateSourceInput { description, include, exclude, schedule, .. } = input;
        let description = Patch::Set(description);
        edit(
            tx,
            source,
            UpdateSourceInput { description, include, exclude, schedule, ..Default::default() },
        )
        .await
    }

    pub async fn update_source(
        &self,
        caller: &Caller,
        name: &str,
        input: UpdateSourceInput,
    ) -> Result<Source> {
        caller.authorize(Action::UpdateSource)?;
        let url = match &input.url {
            Some(text) => {
                Some((self.accept_url(caller, text, input.skip_test).await?, self.key.seal(text)))
            }
            None => None,
        };
        let tx = self.store.write(caller, Action::UpdateSource).await?;
        let mut source = tx.read().source_by_name(name).await?;
        if let Some((url, sealed)) = url {
            if url.kind() != source.kind
                && !(url.kind().has_metastore() && source.kind.has_metastore())
            {
                return Err(Error::bad_input(
                    "url",
                    format!("must be for {}, as the source is", source.kind),
                ));
            }
            crate::pipelines::refuse_move_if_piped(tx.read(), &source, &url.redacted()).await?;
            (source.kind, source.url, source.sealed_url) = (url.kind(), url.redacted(), sealed);
        }
        edit(tx, source, input).await
    }

    /// Forgets its credentials and deletes its assets, which return with their ids if a source of
    /// this name is added and crawled again.
    pub async fn delete_source(&self, caller: &Caller, name: &str) -> Result<Source> {
        caller.authorize(Action::DeleteSource)?;
        let scope = self.store.read(caller.tenant);
        let id = scope.source_by_name(name).await?.id;
        crate::pipelines::refuse_if_piped(scope, id).await?;
        self.switch_off_rules(caller, id).await?;
        // The source goes last, so that a call that was cut short can be repeated.
        self.delete_all(caller, Action::DeleteSource, scope.contents(id).await?).await?;
        let tx = self.store.write(caller, Action::DeleteSource).await?;
        let source = Source {
            is_deleted: true,
            sealed_url: String::new(),
            schedule: None,
            ..tx.read().source_by_name(name).await?
        };
        let source = edit(tx, source, UpdateSourceInput::default()).await?;
        self.connectors.lock().remove(&id);
        self.delete_all(caller, Action::DeleteSource, scope.contents(id).await?).await?;
        Ok(source)
    }

    async fn delete_all(&self, caller: &Caller, action: Action, assets: Vec<Asset>) -> Result<()> {
        let tables_first = assets.iter().sorted_by_key(|asset| asset.kind == AssetKind::Database);
        for ids in tables_first.map(|asset| asset.id).collect_vec().chunks(crawl::TABLES_PER_COMMIT)
        {
            let mut editor = self.edit(caller, action).await?;
            let assets = editor.tx.read().get_many::<asset::Entity>(ids.to_vec()).await?;
            editor.open(assets).await?;
            ids.iter().for_each(|id| editor.delete(*id));
            editor.commit(None).await?;
        }
        Ok(())
    }

    pub async fn request_crawl(
        &self,
        caller: &Caller,
        name: &str,
        allow_mass_delete: bool,
    ) -> Result<Task> {
        caller.authorize(Action::Crawl)?;
        let source = self.store.read(caller.tenant).source_by_name(name).await?.id;
        self.enqueue(caller, Work::Crawl { source, allow_mass_delete }).await
    }
}

async fn edit(mut tx: WriteTx<'_>, mut source: Source, input: UpdateSourceInput) -> Result<Source> {
    check::text("description", input.description.value())?;
    input.description.apply(&mut source.description);
    input.schedule.apply(&mut source.schedule);
    for (field, given, patterns) in [
        ("include", input.include, &mut source.include),
        ("exclude", input.exclude, &mut source.exclude),
    ] {
        let Some(given) = given else { continue };
        check::list(field, &given)?;
        given.iter().try_for_each(|pattern| check::name(field, pattern))?;
        Patterns::new(&given, &[]).map_err(|cause| Error::bad_input(field, cause))?;
        *patterns = Json(given);
    }
    tx.save(&source).await?;
    let crawl = Work::Crawl { source: source.id, allow_mass_delete: false };
    schedules::set(&mut tx, "schedule", crawl, source.schedule.as_deref()).await?;
    tx.commit().await?;
    Ok(source)
}

fn is_crawled(asset: &Asset) -> bool {
    asset.origin == Origin::Crawl
}
