//! The change itself: its DDL is applied to the tables, and its SQL takes the place of what was
//! recorded.

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use veinway_entities::{asset, script};
use veinway_lineage::{
    Analysis, Ddl, DdlChange, Omission, Options, Reach, Schemas, Script, table_case,
};
use veinway_model::{
    AssetKind, DiagnosticKind, Path, SourceId, SqlDialect, TableType, Verdict,
    input::{ChangeImpactInput, ProposedJobInput},
};

use super::{
    ChangeFinding, Trial, WHOLE_CHANGE,
    consumers::{Consumer, Holder, Role},
    shape::needs_value,
    tables::{Author, Effect, Names, Rows, TableKey},
};
use crate::{
    Asset, Error, Result,
    assets::names,
    check,
    lineage::{
        analyze::{Variables, analyze, options, parse_with, variables},
        binding::Vicinity,
        edges,
    },
    sources::dialect_of,
};

/// How to read a script.
#[derive(Clone, Default)]
pub(super) struct Settings {
    source: Option<SourceId>,
    dialect: SqlDialect,
    database: Option<String>,
    variables: Variables,
    is_shell: bool,
}

impl Trial<'_> {
    async fn settings(
        &self,
        source: Option<String>,
        dialect: Option<SqlDialect>,
        database: Option<String>,
        others: Settings,
    ) -> Result<Settings> {
        let source = self.scope.source_called(source.as_deref()).await?;
        Ok(Settings {
            dialect: dialect.or(source.as_ref().map(dialect_of)).unwrap_or(others.dialect),
            source: source.map(|source| source.id).or(others.source),
            database: database.or(others.database),
            ..others
        })
    }

    async fn read(&mut self, sql: &str, settings: &Settings) -> Result<(Arc<Script>, Names)> {
        let Settings { source, dialect, ref database, is_shell, .. } = *settings;
        let (variables, options) =
            (settings.variables.clone(), options(dialect, database.as_deref())?);
        let script = parse_with(sql, Options { variables, is_shell, ..options }).await?;
        let near = Vicinity { source, is_confined: false, case: table_case(dialect) };
        let names = self.tables.bind(&[(script.tables(), near)]).await?.remove(0);
        Ok((script, names))
    }

    pub(super) async fn propose_script(&mut self, input: ChangeImpactInput) -> Result<Settings> {
        let ChangeImpactInput { sql, dialect, source, default_database, .. } = input;
        let given = Settings { variables: variables(input.variables)?, ..Settings::default() };
        let settings = self.settings(source, dialect, default_database, given).await?;
        let (script, names) = self.read(&sql, &settings).await?;
        let mut schemas = Schemas::default();
        for (name, key) in &names.keys {
            schemas.insert(name.clone(), self.tables[*key].now.schema());
        }
        let whole = analyze(script.clone(), schemas.clone(), None).await?;
        self.apply(&whole, &names);
        if settings.dialect == SqlDialect::Postgres {
            self.doubt_quoted_columns(&whole, &names);
        }

        // A view lasts, so it is judged against the tables as the whole change leaves them. The
        // other statements run once, on the tables as they then stand.
        let once = analyze(script.without_views(|_| true).into(), schemas, None).await?;
        self.doubt_unread(&once, &script, &names);
        self.doubt_names(&once, &script, &names);
        self.doubt_columns(&script, &names);
        self.change_rows(&once, &script, &names);
        let consumer = Consumer::job(WHOLE_CHANGE, None, script, settings.dialect, names);
        for view in self.views_of(&Consumer { is_proposed: true, line_in: None, ..consumer }) {
            if matches!(view.role, Role::View { key, .. } if self.tables[key].proposed.exists()) {
                self.consumers.add(None, view);
            }
        }
        Ok(settings)
    }

    fn apply(&mut self, analysis: &Analysis, names: &Names) {
        let replayed = names.replay(&analysis.ddl, |key| self.tables[key].now.clone());
        let refused = replayed.refused.iter().map(|(step, _)| *step).collect_vec();
        let created = analysis.created();
        for (step, reason) in replayed.refused {
            let is_preparation = matches!(step.change, DdlChange::Drop { if_exists: true })
                && created.contains(&step.table);
            if !is_preparation && !names.ambiguous.contains_key(&step.table) {
                self.doubt(names.keys[&step.table], reason, Some(step.line));
            }
        }
        let defined = analysis.ddl.iter().flat_map(|step| match &step.change {
            DdlChange::Create(table) => table.columns.as_deref().unwrap_or_default(),
            DdlChange::ReplaceColumns(columns) => columns.as_slice(),
            _ => &[],
        });
        let required: FxHashSet<_> =
            defined.filter(|column| needs_value(column)).map(|column| &column.name).collect();
        for (key, mut shape) in replayed.shapes {
            let now = &self.tables[key].now;
            for column in shape.columns.iter_mut().filter(|column| required.contains(&column.name))
            {
                column.is_required |= now.exists() && now.column(&column.name).is_none();
            }
            self.tables[key].proposed = shape;
        }
        let steps = analysis.ddl.iter().filter(|step| !refused.contains(step)).collect_vec();
        self.mark_new_views(&steps, names);
        for step in steps {
            let table = &mut self.tables[names.keys[&step.table]];
            match &step.change {
                DdlChange::Rename { to } if !table.is_redefined => {
                    table.moved_to.get_or_insert(names.keys[to]);
                }
                DdlChange::Create(new) if new.if_not_exists && table.now.exists() => {}
                DdlChange::Create(_) | DdlChange::Drop { .. } => table.is_redefined = true,
                _ => {}
            }
        }
    }

    /// Finds the tables whose names would pass to views.
    fn mark_new_views(&mut self, steps: &[&Ddl], names: &Names) {
        let was_view = |key: TableKey| {
            let old = self.tables[key].asset.as_ref().and_then(|asset| asset.table_type);
            matches!(old, Some(TableType::View | TableType::MaterializedView))
        };
        let mut is_view = FxHashMap::default();
        for step in steps {
            let key = names.keys[&step.table];
            match &step.change {
                DdlChange::Create(new) if new.if_not_exists && self.tables[key].now.exists() => {}
                DdlChange::Create(new) => _ = is_view.insert(key, new.is_view()),
                DdlChange::Rename { to } => {
                    let moves_view = is_view.remove(&key).unwrap_or_else(|| was_view(key));
                    is_view.insert(names.keys[to], moves_view);
                }
                _ => {}
            }
        }
        is_view.retain(|key, is_view| *is_view && !was_view(*key));
        for key in is_view.into_keys() {
            self.tables[key].becomes_view = self.tables[key].now.exists();
        }
    }

    fn doubt_unread(&mut self, analysis: &Analysis, script: &Script, names: &Names) {
        for fault in &analysis.diagnostics {
            let lead = match fault.kind {
                DiagnosticKind::Syntax | DiagnosticKind::Unsupported => "cannot all be read",
                _ => "cannot all be resolved",
            };
            let reason = format!("{lead}: {}", fault.message);
            let finding = ChangeFinding::new(Verdict::Unknown, WHOLE_CHANGE, reason);
            self.note(ChangeFinding { line: fault.line, ..finding });
        }
        let created = analysis.created();
        for Omission { table, text, line, reach, .. } in script.omissions() {
            let reason = format!("has a step whose effects are not judged: `{text}`");
            match table {
                _ if *reach != Reach::Unknown => {}
                // Nothing recorded can depend on the constraints of a table that is new.
                Some(name)
                    if created.contains(name) && !self.tables[names.keys[name]].now.exists() => {}
                Some(name) => self.doubt(names.keys[name], reason, Some(*line)),
                None => {
                    let finding = ChangeFinding::new(Verdict::Unknown, WHOLE_CHANGE, reason);
                    self.note(ChangeFinding { line: Some(*line), ..finding });
                }
            }
        }
    }

    fn doubt_names(&mut self, analysis: &Analysis, script: &Script, names: &Names) {
        let altered = script.omissions().iter().flat_map(|omission| &omission.table);
        let used: FxHashSet<_> =
            analysis.sources.iter().chain(&analysis.targets).chain(altered).collect();
        let (defined, created) = (analysis.ddl.iter().map(|step| &step.table), analysis.created());
        for name in used.iter().copied().chain(defined).unique() {
            let key = names.keys[name];
            let table = &self.tables[key];
            let is_there = table.now.exists() || table.proposed.exists() || created.contains(name);
            let is_missing = used.contains(name) && !is_there && !script.is_file(name);
            let reason = match names.ambiguous.get(name) {
                Some(message) => format!("is ambiguous: {message}"),
                None if is_missing => "is no table that the catalog has".into(),
                None => continue,
            };
            self.doubt(key, reason, script.line_of(name));
        }
    }

    fn doubt_columns(&mut self, script: &Script, names: &Names) {
        for Omission { table, columns, line, .. } in script.omissions() {
            let Some(key) = table.as_ref().map(|name| names.keys[name]) else { continue };
            let shape = &self.tables[key].proposed;
            let missing =
                columns.iter().find(|name| shape.is_complete && shape.column(name).is_none());
            if let Some(name) = missing {
                self.doubt(key, format!("has no column `{name}`"), Some(*line));
            }
        }
    }

    /// Postgres folds a name to lower case unless it is quoted, and then it must match exactly.
    fn doubt_quoted_columns(&mut self, analysis: &Analysis, names: &Names) {
        let mut given = FxHashSet::default();
        for step in &analysis.ddl {
            let (old, new) = match &step.change {
                DdlChange::DropColumn { name, .. } | DdlChange::RetypeColumn { name, .. } => {
                    (Some(name), None)
                }
                DdlChange::RenameColumn { from, to } => (Some(from), Some(to)),
                DdlChange::AddColumn { column, .. } => (None, Some(&column.name)),
                _ => continue,
            };
            let key = names.keys[&step.table];
            if let Some(name) =
                old.filter(|name| **name != name.to_lowercase() && !given.contains(name))
                && self.tables[key].now.column(name).is_some_and(|own| own.name != *name)
            {
                self.doubt(key, format!("has no column `{name}`"), Some(step.line));
            }
            given.extend(new);
        }
    }

    fn change_rows(&mut self, analysis: &Analysis, script: &Script, names: &Names) {
        let trimmed = script.omissions().iter().filter(|omission| omission.reach == Reach::Rows);
        let written = trimmed.flat_map(|omission| &omission.table).chain(&analysis.targets);
        let replaced = analysis.ddl.iter().map(|step| names.keys[&step.table]).filter(|key| {
            let table = &self.tables[*key];
            table.proposed.exists() && (table.is_redefined || table.moved_to.is_some())
        });
        let changed = written.map(|name| names.keys[name]).chain(replaced);
        let changed = changed.filter(|key| self.tables[*key].now.exists());
        let effects = changed.map(|key| (key, Effect::on_rows(Rows::Differ)));
        self.tables.affect(Author::Proposal, effects.collect(), &[]);
    }

    fn doubt(&mut self, table: TableKey, reason: String, line: Option<u32>) {
        let table = &self.tables[table];
        let finding = ChangeFinding::new(Verdict::Unknown, &table.name.to_string(), reason);
        self.note(ChangeFinding { line, ..finding.about(table.id(), &[]) });
    }

    pub(super) async fn propose_jobs(
        &mut self,
        jobs: Vec<ProposedJobInput>,
        shared: &Settings,
    ) -> Result<()> {
        check::list("jobs", &jobs)?;
        if let Some(twice) = jobs.iter().map(|job| &job.job).duplicates().next() {
            return Err(Error::bad_input("jobs", format!("`{twice}` is given twice")));
        }
        for job in jobs {
            self.propose_job(job, shared).await?;
        }
        Ok(())
    }

    async fn propose_job(&mut self, job: ProposedJobInput, shared: &Settings) -> Result<()> {
        let ProposedJobInput {
            job: name,
            sql,
            dialect,
            source,
            default_database,
            is_shell,
            may_be_new,
        } = job;
        let id = self.job_named(&name).await?.map(|asset| asset.id);
        if id.is_none() && !may_be_new {
            let reason = "is no job or dashboard that the catalog has".into();
            self.note(ChangeFinding::new(Verdict::Unknown, &name, reason));
        }
        let recorded = self.scope.get_many::<script::Entity>(id).await?.pop();
        let is_as_recorded = (dialect, &source, &default_database) == (None, &None, &None)
            && recorded.as_ref().is_some_and(|row| {
                let is_known = |(name, value): (&String, &String)| {
                    row.variables.as_ref().and_then(|own| own.get(name)) == Some(value)
                };
                shared.variables.iter().all(is_known)
                    && is_shell.is_none_or(|is_shell| is_shell == row.is_shell)
            });
        if is_as_recorded && recorded.as_ref().is_some_and(|row| row.text.trim() == sql.trim()) {
            return Ok(());
        }
        let others = recorded.map_or(shared.clone(), |row| Settings {
            source: row.source_id,
            dialect: row.dialect,
            database: row.default_database,
            variables: row
                .variables
                .into_iter()
                .flat_map(|own| own.0)
                .chain(shared.variables.clone())
                .collect(),
            is_shell: row.is_shell,
        });
        let others = Settings { is_shell: is_shell.unwrap_or(others.is_shell), ..others };
        let settings = self.settings(source, dialect, default_database, others).await?;
        let (script, names) = self.read(&sql, &settings).await?;

        let made = edges::derived_by(self.scope, Vec::from_iter(id)).await?;
        let written = made.iter().filter(|edge| edge.to_kind == AssetKind::Table);
        let written = written.map(|edge| edge.to_dataset_id).unique().collect_vec();
        self.tables.open(self.scope.get_many::<asset::Entity>(written.clone()).await?).await?;
        let abandoned = written.into_iter().filter_map(|table| self.tables.key_of(table));
        let role = Role::Job {
            abandoned: abandoned.filter(|key| !names.keys.values().contains(key)).collect(),
        };
        let job = Consumer::job(&name, id, script, settings.dialect, names);
        self.add_job(id.map(Holder::Script), Consumer { role, is_proposed: true, ..job });
        Ok(())
    }

    async fn job_named(&self, name: &str) -> Result<Option<Asset>> {
        check::name("jobs.job", name)?;
        let name = Path::new([name]);
        let matches = names::exactly(self.scope, [&name]).await?;
        let holders = [AssetKind::Job, AssetKind::Dashboard]
            .map(|kind| names::holder(&matches, kind, None, &name));
        Ok(holders.into_iter().flatten().find(|asset| asset.is_live()).cloned())
    }
}
