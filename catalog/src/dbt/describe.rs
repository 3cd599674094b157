//! What a project adds to tables that are in place: types, notes, dependencies, tests, exposures.

use std::ops::Range;

use itertools::Itertools;
use rustc_hash::FxHashSet;
use veinway_dbt::{Exposure, Table, Test};
use veinway_entities::{asset, asset_detail, script, table_detail};
use veinway_model::{
    AssetId, AssetKind, DbtClaim, DiagnosticKind, Origin, TableFacts, quality::Reported,
};

use super::{Import, Placed, claims, notes::Columns};
use crate::{
    AssetDetail, Result,
    assets::Editor,
    check,
    lineage::edges::{self, NewEdge},
    quality::{ReportedResult, ReportedRule, report, withdraw},
    store::keyed,
};

/// The id of each of a project's tests, with its table.
type Tests<'a> = FxHashSet<(AssetId, &'a str)>;
type Batch<'a> = [(&'a Table, Placed)];

impl<'a> Import<'a> {
    pub(super) fn tests(&self) -> Tests<'a> {
        let mut tests = Tests::default();
        for (table, placed) in self.project.tables.iter().zip(&self.placed) {
            tests.extend(table.tests.iter().map(|test| (placed.table, test.id.as_str())));
        }
        tests
    }

    pub(super) async fn describe(&mut self, range: Range<usize>, tests: &Tests<'_>) -> Result<()> {
        let batch = range.map(|at| (&self.project.tables[at], self.placed[at])).collect_vec();
        let tables = batch.iter().map(|(_, placed)| placed.table).collect_vec();
        let jobs = batch.iter().filter_map(|(_, placed)| placed.job).collect_vec();
        let all = tables.iter().chain(&jobs).copied().unique().collect_vec();

        let mut editor = self.edit().await?;
        editor.open(editor.tx.read().get_many::<asset::Entity>(all.clone()).await?).await?;
        self.apply_notes(&mut editor, &all).await?;
        apply_listings(&mut editor, &batch).await?;
        self.join(&mut editor, &batch, &jobs).await?;
        self.note_unread_sql(&editor, jobs).await?;

        let by = self.reporter();
        let is_gone = |table: AssetId, check: &Reported| {
            check.by == by && !tests.contains(&(table, check.key.as_str()))
        };
        withdraw(&mut editor.tx, &tables, is_gone).await?;
        let mut rules = Vec::new();
        for (table, placed) in batch.iter().filter(|(table, _)| !table.tests.is_empty()) {
            let columns = Columns::of(&editor, placed.table);
            rules.extend(table.tests.iter().map(|test| rule(test, placed.table, &columns, &by)));
        }
        report(&mut editor.tx, self.task, rules).await?;
        editor.commit(None).await
    }

    /// Adds the dependencies that the project declares, and that its SQL does not show.
    async fn join(
        &self,
        editor: &mut Editor<'_>,
        batch: &Batch<'_>,
        jobs: &[AssetId],
    ) -> Result<()> {
        let shown = edges::derived_by(editor.tx.read(), jobs.to_vec()).await?;
        let shown: FxHashSet<NewEdge> = shown.iter().map_into().collect();
        let mut declared = Vec::new();
        for (table, placed) in batch {
            if let Some((job, id)) = table.job.as_ref().zip(placed.job) {
                declared.extend(self.edges(&job.inputs, id, placed.table, AssetKind::Table));
            }
        }
        declared.retain(|edge| !shown.contains(edge));
        editor.declare_edges(jobs, declared).await
    }

    fn edges(
        &self,
        inputs: &[usize],
        job: AssetId,
        to: AssetId,
        to_kind: AssetKind,
    ) -> Vec<NewEdge> {
        let (job, froms) = (Some(job), inputs.iter().map(|input| self.placed[*input].table));
        let edge = |from| NewEdge {
            from,
            to,
            to_dataset: to,
            to_kind,
            job,
            usage: None,
            expression: None,
        };
        froms.filter(|from| *from != to).map(edge).collect()
    }

    async fn note_unread_sql(&mut self, editor: &Editor<'_>, jobs: Vec<AssetId>) -> Result<()> {
        for script in editor.tx.read().get_many::<script::Entity>(jobs).await? {
            let mut faults = script.diagnostics.iter();
            if let Some(fault) = faults.find(|fault| fault.kind == DiagnosticKind::Syntax) {
                let (job, line) = (&editor[script.asset_id].name, fault.line.unwrap_or(1));
                self.shortfalls.push(format!(
                    "the compiled SQL of `{job}` does not parse at line {line} ({})",
                    fault.message
                ));
            }
        }
        Ok(())
    }

    /// Returns their dashboards.
    pub(super) async fn expose(&mut self, exposures: &[Exposure]) -> Result<Vec<AssetId>> {
        let mut editor = self.edit().await?;
        let names = exposures.iter().map(|exposure| exposure.name.as_str()).collect_vec();
        let declared = editor.declare_for_dbt(AssetKind::Dashboard, &names).await?;
        let ids = declared.iter().map(|(id, _)| *id).collect_vec();
        editor.flush().await?;
        let stored = editor.tx.read().get_many::<asset_detail::Entity>(ids.clone()).await?;
        let mut stored = keyed(stored, |detail| detail.asset_id);

        let (mut claims, mut details, mut edges) = (Vec::new(), Vec::new(), Vec::new());
        for (exposure, &id) in exposures.iter().zip(&ids) {
            let notes = exposure.notes.clone();
            claims.push((id, DbtClaim { builds: true, notes, compiled_for: None }));
            edges.extend(self.edges(&exposure.inputs, id, id, AssetKind::Dashboard));
            let tenant_id = self.caller.tenant;
            let blank = AssetDetail { tenant_id, asset_id: id, ..Default::default() };
            let detail = stored.remove(&id).unwrap_or(blank);
            let url = exposure.url.clone().filter(|url| check::link("url", Some(url)).is_ok());
            if detail.url != url && editor[id].origin == Origin::Dbt {
                editor.tx.changes.assets.insert(id);
                details.push(AssetDetail { url, ..detail });
            }
        }
        editor.tx.put::<asset_detail::Entity>(details).await?;
        claims::put(&mut editor.tx, self.settings.digest(), claims).await?;
        self.apply_notes(&mut editor, &ids).await?;
        editor.declare_edges(&ids, edges).await?;
        editor.commit(None).await.map(|()| ids)
    }
}

/// Gives the tables that the project decides their statistics, and the columns their types.
async fn apply_listings(editor: &mut Editor<'_>, batch: &Batch<'_>) -> Result<()> {
    let decided = batch.iter().filter(|(_, placed)| placed.decides);
    let mut decided = decided.map(|(table, placed)| (*table, placed.table)).collect_vec();
    decided.retain(|(_, id)| editor[*id].origin == Origin::Dbt && editor[*id].is_live());
    let ids = decided.iter().map(|(_, id)| *id).collect_vec();
    let stored = editor.tx.read().get_many::<table_detail::Entity>(ids).await?;
    let mut stored = keyed(stored, |detail| detail.asset_id);
    for (table, id) in decided {
        let columns = Columns::of(editor, id);
        let listed = table.listing.iter().flat_map(|listing| &listing.columns);
        let listed = listed.filter_map(|column| Some((&column.name, column.data_type.as_ref()?)));
        let declared = table.declared_types.iter().map(|(name, data_type)| (name, data_type));
        // The warehouse's spelling comes last, and so stands.
        for (name, data_type) in declared.chain(listed) {
            if let Some(column) = columns.find(name) {
                editor[column].data_type = Some(data_type.clone());
            }
        }
        let Some(listing) = &table.listing else { continue };
        let known = stored.remove(&id).map(|detail| detail.facts.0).unwrap_or_default();
        let (row_count, size_bytes) = (listing.row_count, listing.size_bytes);
        if (known.row_count, known.size_bytes) != (row_count, size_bytes) {
            editor.set_facts(id, TableFacts { row_count, size_bytes, ..known });
        }
    }
    Ok(())
}

fn rule(test: &Test, table: AssetId, columns: &Columns, by: &str) -> ReportedRule {
    ReportedRule {
        table,
        column: test.column.as_deref().and_then(|name| columns.find(name)),
        name: test.name.clone(),
        description: test.description.clone(),
        severity: test.severity,
        check: Reported { by: by.into(), key: test.id.clone(), rule_type: test.rule_type },
        result: test.result.as_ref().map(|result| ReportedResult {
            outcome: result.outcome,
            actual: result.failures.map(|failures| failures.to_string()),
            message: result.message.clone(),
            duration_ms: result.duration_ms,
            failing_rows_sql: result.failing_rows_sql.clone(),
            at: result.at,
        }),
    }
}
