//! Accepting a project's artifacts. All that is wrong with them is said before anything is queued.

use itertools::Itertools;
use veinway_dbt::{Artifacts, Fault, Project, Table};
use veinway_model::{Action, DbtImport, Notes, Work, input::DbtImportOptions};

use crate::{Caller, Catalog, Code, Error, Result, Task, assets::MAX_COLUMNS, check};

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Field { field, cause } => Self::bad_input(&field, cause),
            Fault::TooLarge => Self::new(Code::TooExpensive, format!("the body {fault}")),
            Fault::Utf16 => Self::new(Code::BadInput, format!("the body {fault}")),
            Fault::Unreadable(cause) => Self::new(Code::BadInput, format!("the body: {cause}")),
        }
    }
}

impl Catalog {
    /// `read` may block, and is called only if the caller may import.
    pub async fn request_dbt_import(
        &self,
        caller: &Caller,
        options: DbtImportOptions,
        read: impl FnOnce() -> Result<Artifacts, Fault> + Send + 'static,
    ) -> Result<Task> {
        caller.authorize(Action::ImportDbt)?;
        let DbtImportOptions { source, project, allow_mass_delete } = options;
        let plan = move || -> Result<_> {
            let project = Project::new(&read()?, project.as_deref())?;
            check_project(&project)?;
            Ok((serde_json::to_string(&project).map_err(Error::internal)?, project.name))
        };
        let (input, project) = tokio::task::spawn_blocking(plan).await??;
        self.store.read(caller.tenant).source_called(source.as_deref()).await?;
        let may_unmask = caller.may(Action::Unmask);
        let work = Work::ImportDbt(DbtImport { project, source, allow_mass_delete, may_unmask });
        self.enqueue_with_input(caller, work, &input).await
    }
}

fn check_project(project: &Project) -> Result<()> {
    check::name("project", &project.name)?;
    let tables = project.tables.iter().map(|table| (&table.id, check_table(table)));
    let exposures = project.exposures.iter().map(|exposure| {
        (&exposure.id, check::name("name", &exposure.name).and(check_notes(&exposure.notes)))
    });
    tables.chain(exposures).try_for_each(|(id, checked)| {
        checked.map_err(|error| Error::bad_input("manifest", format!("`{id}`: {error}")))
    })
}

fn check_table(table: &Table) -> Result<()> {
    check::parts("relation_name", &table.path)?;
    table.job.iter().try_for_each(|job| check::name("name", &job.name))?;
    let listed = table.listing.iter().flat_map(|listing| &listing.columns).collect_vec();
    check::at_most("its columns in the catalog", listed.len(), MAX_COLUMNS, "columns")?;
    listed
        .iter()
        .try_for_each(|column| check::storable("its columns in the catalog", &column.name))?;
    check_notes(&table.notes)
}

fn check_notes(notes: &Notes) -> Result<()> {
    check::at_most("columns", notes.columns.len(), MAX_COLUMNS, "columns")?;
    notes.columns.iter().try_for_each(|column| check::name("columns", &column.name))?;
    let mut tags = notes.columns.iter().flat_map(|column| &column.tags).chain(&notes.tags);
    tags.try_for_each(|tag| check::name("tags", tag))?;
    notes.owners.iter().try_for_each(|owner| check::name("owner", &owner.name))
}
