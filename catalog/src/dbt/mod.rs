//! Makes the catalog agree with a dbt project.
//!
//! A project has a claim on each table, job and dashboard that it names. What dbt says of an asset
//! follows from all the claims on it, so one project never undoes another's work.

mod build;
mod claims;
mod describe;
mod editing;
mod identify;
mod models;
mod notes;
mod remove;
mod request;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use veinway_dbt::{Project, Table};
use veinway_entities::asset;
use veinway_model::{Action, AssetId, AssetKind, DbtClaim, DbtImport, TaskId, TaskState};

use crate::{
    Caller, Catalog, Error, Outcome, Progress, Result, Source,
    assets::Editor,
    sources::{is_mass_delete, some_of},
};

/// Analysing SQL holds the write lock, so fewer than a crawl takes.
const ASSETS_PER_COMMIT: usize = 50;
/// Of SQL and columns. It keeps each statement within MySQL's packet.
const BYTES_PER_COMMIT: usize = 2 * 1024 * 1024;
const BYTES_PER_COLUMN: usize = 200;

/// One run of an import.
struct Import<'a> {
    catalog: &'a Catalog,
    caller: &'a Caller,
    task: TaskId,
    settings: &'a DbtImport,
    project: &'a Project,
    source: Option<Source>,
    /// The project's claims when the import began.
    former: FxHashMap<AssetId, DbtClaim>,
    shared_tails: FxHashSet<i64>,
    /// What each of the project's tables is in the catalog, as far as they have been built.
    placed: Vec<Placed>,
    /// What the import could not do, for people.
    shortfalls: Vec<String>,
}

#[derive(Clone, Copy)]
struct Placed {
    table: AssetId,
    job: Option<AssetId>,
    /// Whether this project decides the table's columns: not a crawl, a person or another project.
    decides: bool,
}

impl Catalog {
    /// It commits in batches. Each is harmless to repeat, so a task that was cut short starts over.
    pub async fn import_dbt(
        &self,
        caller: &Caller,
        task: TaskId,
        settings: &DbtImport,
        progress: &Progress,
    ) -> Result<Outcome> {
        let scope = self.store.read(caller.tenant);
        let input = self.input_of(caller, task).await?;
        let project = tokio::task::spawn_blocking(move || serde_json::from_str(&input)).await?;
        let project: &Project = &project.map_err(Error::internal)?;
        let mut import = Import {
            catalog: self,
            caller,
            task,
            settings,
            project,
            source: scope.source_called(settings.source.as_deref()).await?,
            former: claims::of_project(scope, settings.digest()).await?,
            shared_tails: identify::shared_tails(&project.tables),
            placed: Vec::new(),
            shortfalls: Vec::new(),
        };
        progress.expect(2 * project.tables.len() + project.exposures.len());
        let removed = Box::pin(import.run(progress)).await?;

        let summary = format!("{}: {}; {removed} removed", project.name, project.summary);
        if import.shortfalls.is_empty() {
            return Ok(Outcome::succeeded(summary));
        }
        let message = format!("{summary}. But {}", some_of(import.shortfalls.into_iter()));
        Ok(Outcome { state: TaskState::Partial, message })
    }
}

impl<'a> Import<'a> {
    /// Returns how many assets the project no longer names.
    async fn run(&mut self, progress: &Progress) -> Result<usize> {
        let Project { tables, exposures, .. } = self.project;
        self.look_before_writing().await?;
        let mut claimed = FxHashSet::default();
        for batch in batches(tables) {
            self.build(batch, &mut claimed).await?;
            progress.advance(batch.len());
        }
        // Only now are all the columns known that the project may describe and test.
        self.catalog.refresh_lineage(self.caller).await?;
        let (tests, mut start) = (self.tests(), 0);
        for batch in batches(tables) {
            self.describe(start..start + batch.len(), &tests).await?;
            start += batch.len();
            progress.advance(batch.len());
        }
        for batch in exposures.chunks(ASSETS_PER_COMMIT) {
            claimed.extend(self.expose(batch).await?);
            progress.advance(batch.len());
        }
        let removed = self.remove_all_but(&claimed).await?;
        self.catalog.refresh_lineage(self.caller).await?;
        Ok(removed)
    }

    /// Refuses an ambiguous name, and the artifacts of what may be another target or project.
    async fn look_before_writing(&self) -> Result<()> {
        let scope = self.catalog.store.read(self.caller.tenant);
        let identities = self.identify(scope, &self.project.tables).await?;
        let staying: FxHashSet<_> = identities.iter().flatten().map(|table| table.id).collect();
        let former = self.former.keys().copied().collect_vec();
        let mut tables = scope.get_many::<asset::Entity>(former).await?;
        tables.retain(|asset| asset.kind == AssetKind::Table && asset.is_live());
        let gone = tables.iter().filter(|table| !staying.contains(&table.id)).collect_vec();
        if self.settings.allow_mass_delete || !is_mass_delete(gone.len(), tables.len()) {
            return Ok(());
        }
        Err(Error::conflict(format!(
            "Stopped with nothing changed: this import would remove {} of the project's {} tables \
             ({}). If these artifacts are of another target, give them another `project` name; \
             else import with `allowMassDelete`",
            gone.len(),
            tables.len(),
            some_of(gone.iter().map(|table| format!("`{}`", table.qualified_name)).sorted()),
        )))
    }

    async fn edit(&self) -> Result<Editor<'a>> {
        let editor = self.catalog.edit(self.caller, Action::ImportDbt).await?;
        // It may have been deleted since the import began.
        editor.tx.read().source_called(self.settings.source.as_deref()).await?;
        Ok(editor)
    }

    /// Who the project's rules say runs them.
    fn reporter(&self) -> String {
        format!("dbt project {}", self.project.name)
    }
}

fn batches(mut tables: &[Table]) -> Vec<&[Table]> {
    let weight = |table: &Table| {
        let sql = table.job.as_ref().and_then(|job| job.sql.as_ref()).map_or(0, String::len);
        let listed = table.listing.as_ref().map_or(0, |listing| listing.columns.len());
        sql + (listed + table.notes.columns.len()) * BYTES_PER_COLUMN
    };
    let mut batches = Vec::new();
    while !tables.is_empty() {
        let mut bytes = 0;
        let fitting = tables.iter().take(ASSETS_PER_COMMIT).take_while(|table| {
            bytes += weight(table);
            bytes <= BYTES_PER_COMMIT
        });
        let (batch, rest) = tables.split_at(fitting.count().max(1));
        batches.push(batch);
        tables = rest;
    }
    batches
}
