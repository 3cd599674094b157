//! The SQL of a project's models, which is stored and analysed as any job's is.

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashSet;
use veinway_dbt::{Job, Table};
use veinway_entities::{Json, script};
use veinway_model::{AssetId, DbtClaim, Notes, Path};

use super::{Import, Placed};
use crate::{
    Result, Script,
    assets::Editor,
    lineage::{Parsed, Replay, parse},
    store::keyed,
};

type Sql = Arc<veinway_lineage::Script>;

/// A job that is open in the editor.
pub(super) struct Model<'a> {
    pub table: &'a Table,
    pub job: &'a Job,
    pub id: AssetId,
    pub has_returned: bool,
    pub placed: Placed,
    pub sql: Option<Sql>,
}

impl Import<'_> {
    pub(super) async fn parse(&mut self, table: &Table) -> Option<Sql> {
        let sql = table.job.as_ref()?.sql.as_ref()?;
        let parsed = parse(sql, self.project.dialect, None).await;
        parsed.map_err(|error| self.shortfalls.push(format!("`{}`: {error}", table.id))).ok()
    }

    pub(super) fn claim_on(&self, model: &Model<'_>) -> DbtClaim {
        let Notes { owners, properties, .. } = model.table.notes.clone();
        let notes = Notes { owners, properties, ..Default::default() };
        let compiled_for = match model.sql {
            Some(_) => Some((model.table.path.clone(), self.inputs(model).cloned().collect())),
            None => self.still_compiled_for(model).cloned(),
        };
        DbtClaim { builds: true, notes, compiled_for }
    }

    fn inputs(&self, model: &Model<'_>) -> impl Iterator<Item = &Path> {
        model.job.inputs.iter().map(|input| &self.project.tables[*input].path)
    }

    /// An earlier import's SQL serves a model that has none, until it would show a step that the
    /// project has removed.
    fn still_compiled_for(&self, model: &Model<'_>) -> Option<&(Path, Vec<Path>)> {
        let inputs: FxHashSet<_> = self.inputs(model).map(Path::digest).collect();
        self.former.get(&model.id)?.compiled_for.as_ref().filter(|(target, read)| {
            target.digest() == model.table.path.digest()
                && read.iter().all(|input| inputs.contains(&input.digest()))
        })
    }

    /// Analyses the SQL that has changed. Returns the jobs that need no second look.
    pub(super) async fn record(
        &self,
        editor: &mut Editor<'_>,
        models: Vec<Model<'_>>,
    ) -> Result<Vec<AssetId>> {
        let jobs = models.iter().map(|model| model.id).collect_vec();
        let stored = editor.tx.read().get_many::<script::Entity>(jobs).await?;
        let stored = keyed(stored, |row| row.asset_id);
        let (mut changed, mut outdated, mut returned) = (Vec::new(), Vec::new(), Vec::new());
        for model in &models {
            let (Some(script), Some(text)) = (model.sql.clone(), model.job.sql.clone()) else {
                match self.still_compiled_for(model) {
                    None if stored.contains_key(&model.id) => outdated.push(model.id),
                    Some(_) if model.has_returned => returned.push(model.id),
                    _ => {}
                }
                continue;
            };
            let row = Script {
                tenant_id: self.caller.tenant,
                asset_id: model.id,
                text,
                changed_at: editor.tx.now(),
                dialect: self.project.dialect,
                source_id: self.source_id().or(editor[model.placed.table].source_id),
                default_database: None,
                diagnostics: Json::default(),
                variables: None,
                is_shell: false,
                collection: None,
                ddl_digest: 0,
                stale_since: None,
            };
            let is_same = |old: &Script| {
                (&old.text, old.dialect, old.source_id) == (&row.text, row.dialect, row.source_id)
            };
            if model.has_returned || !stored.get(&model.id).is_some_and(is_same) {
                let is_listed =
                    model.table.listing.as_ref().is_some_and(|found| found.outranks_sql);
                let makes_columns = model.placed.decides && !is_listed;
                let replay = if makes_columns { Replay::All } else { Replay::Nothing };
                changed.push(Parsed { row, script, calls: Default::default(), replay });
            }
        }
        editor.forget_sql(outdated).await?;
        let stale = [(script::Column::StaleSince, editor.tx.revision().into())];
        editor.tx.set::<script::Entity>(returned, &stale).await?;

        let jobs = changed.iter().map(|parsed| parsed.row.asset_id).collect_vec();
        let analysed = jobs.into_iter().zip(editor.trace(changed).await?);
        let whole = analysed.filter(|(_, sql)| sql.analysis.diagnostics.is_empty());
        Ok(whole.map(|(job, _)| job).collect())
    }
}
