//! Analysing stored SQL within a write: its DDL is applied, and its edges are replaced.

use std::{mem::take, sync::Arc};

use itertools::Itertools;
use rustc_hash::FxHashSet;
use veinway_entities::{Json, script};
use veinway_lineage::{Analysis, Schemas, Sink, column_case, table_case};
use veinway_model::{AssetId, AssetKind, CasePolicy, DiagnosticKind, Origin};

use super::{
    SqlAnalysis,
    analyze::analyze,
    binding::{Binding, Vicinity, bind_script},
    ddl::{Placeholders, Replay, Tables},
    edges::{self, NewEdge},
    restate::EdgeChanges,
    routines::Calls,
};
use crate::{
    Result, Script,
    assets::{ColumnSpec, Editor, names},
    renames::FormerName,
    store::{grouped, keyed},
};

pub(crate) struct Parsed {
    pub row: Script,
    pub script: Arc<veinway_lineage::Script>,
    pub calls: Calls,
    pub replay: Replay,
}

/// A script, with the tables that its names mean.
struct Bound {
    parsed: Parsed,
    near: Vicinity,
    bindings: Vec<Binding>,
}

/// What one script comes to.
struct Traced {
    row: Script,
    edges: Vec<NewEdge>,
    /// The placeholders that it names with no edge.
    mentioned: Vec<AssetId>,
    analysis: SqlAnalysis,
}

impl Editor<'_> {
    /// Stores each script, whose asset is open, and replaces its edges by their difference.
    pub(crate) async fn trace(&mut self, scripts: Vec<Parsed>) -> Result<Vec<SqlAnalysis>> {
        let jobs = scripts.iter().map(|parsed| parsed.row.asset_id).collect_vec();
        let old_rows = self.tx.read().get_many::<script::Entity>(jobs.clone()).await?;
        let old_rows = keyed(old_rows, |row| row.asset_id);
        let old_edges = edges::derived_by(self.tx.read(), jobs.clone()).await?;
        let mut old_edges = grouped(old_edges.into_iter().map(|edge| (edge.job_id, edge)));

        let (mut placeholders, mut changes) = (Placeholders::default(), EdgeChanges::default());
        let (mut analyses, mut rows, mut mentions) = (Vec::new(), Vec::new(), Vec::new());
        let (mut routines, outdated) = (Vec::new(), self.tx.with_outdated_calls(&scripts).await?);
        for mut bound in self.bind_all(scripts).await? {
            let job = bound.parsed.row.asset_id;
            let calls = take(&mut bound.parsed.calls);
            routines.extend(self.tx.routine_names(job, &bound.parsed.script, calls));
            if let Some(old) = old_rows.get(&job) {
                bound.parsed.continue_from(old);
            }
            let Traced { row, edges, mentioned, analysis } =
                self.trace_one(bound, &mut placeholders).await?;
            let old = old_edges.remove(&Some(job)).unwrap_or_default();
            // A statement that no longer parses may still run, so then the old edges stay.
            let is_partial = !is_all_parsed(&analysis.analysis);
            changes.replace(&old, edges, |_| is_partial);
            let stale_since = outdated.contains(&job).then(|| self.tx.revision());
            let row = Script { stale_since, ..row };
            rows.extend(Some(row).filter(|row| old_rows.get(&job) != Some(row)));
            mentions.extend(mentioned.into_iter().map(|table| (job, table)));
            analyses.push(analysis);
        }

        self.flush().await?;
        self.tx.changes.details.extend(rows.iter().map(|row| row.asset_id));
        self.tx.put::<script::Entity>(rows).await?;
        Box::pin(self.tx.set_routine_names(jobs.clone(), routines)).await?;
        self.tx.set_mentions(jobs, mentions).await?;
        changes.write(&mut self.tx, Origin::Sql).await?;
        Ok(analyses)
    }

    /// Looks up the names of all the scripts at once, and opens the tables that they mean.
    async fn bind_all(&mut self, scripts: Vec<Parsed>) -> Result<Vec<Bound>> {
        let mentioned = scripts.iter().flat_map(|parsed| parsed.script.tables()).collect_vec();
        let matches = names::ending_in(self.tx.read(), mentioned).await?;
        let mut all = Vec::new();
        for parsed in scripts {
            let near = Vicinity {
                source: parsed.row.source_id,
                is_confined: self[parsed.row.asset_id].kind == AssetKind::Table
                    || self[parsed.row.asset_id].origin == Origin::Crawl,
                case: table_case(parsed.row.dialect),
            };
            let bindings = bind_script(self.tx.read(), &matches, &parsed.script, near).await?;
            all.push(Bound { parsed, near, bindings });
        }
        let bindings = all.iter().flat_map(|bound| &bound.bindings);
        self.open(bindings.filter_map(|binding| binding.table.clone()).collect()).await?;
        Ok(all)
    }

    async fn trace_one(&mut self, bound: Bound, placeholders: &mut Placeholders) -> Result<Traced> {
        let Bound { parsed: Parsed { row, script, replay, .. }, near, bindings } = bound;
        let (job, case) = (row.asset_id, column_case(row.dialect));
        let mut analysis =
            analyze(script.clone(), self.schemas(&bindings, &[]), self.sink(job)).await?;
        Box::pin(self.follow_former_names(job, script, &bindings, &mut analysis)).await?;

        let mut tables = Tables::new(near, &bindings, placeholders, replay);
        let ddl_digest = tables.apply_ddl(self, &analysis.ddl, case, row.ddl_digest);
        for (holder, renamed) in take(&mut tables.displaced) {
            self.merge(holder, renamed).await?;
        }
        Box::pin(self.note_announced(take(&mut tables.announced))).await?;
        if self[job].kind == AssetKind::Dashboard && is_all_parsed(&analysis) {
            self.show_outputs(job, &analysis, case);
        }
        let edges = self.edges_of(job, &analysis, &mut tables, case);

        let ends: FxHashSet<_> =
            edges.iter().flat_map(|edge| [edge.from, edge.to_dataset]).collect();
        let mentioned = tables.bound().map(|(_, table)| table);
        let mentioned =
            mentioned.filter(|id| self[*id].origin == Origin::Sql && !ends.contains(id)).collect();
        let name = |id: AssetId| self[id].qualified_name.clone();
        let names = tables.bound().map(|(table, id)| (table.clone(), name(id))).collect();
        analysis.diagnostics.extend(bindings.into_iter().filter_map(|binding| binding.diagnostic));
        let diagnostics = Json(analysis.diagnostics.clone());
        let row = Script { ddl_digest, diagnostics, stale_since: None, ..row };
        Ok(Traced {
            row,
            edges,
            mentioned,
            analysis: SqlAnalysis { analysis, names, sink_name: name(job) },
        })
    }

    /// The columns of the tables that a script names, of which `renamed` have their former names.
    pub(super) fn schemas(&self, bindings: &[Binding], renamed: &[&FormerName]) -> Schemas {
        let name_of = |column: AssetId| {
            let former = renamed.iter().find(|row| row.asset_id == column);
            former.map_or(&self[column].name, |row| &row.name).clone()
        };
        let mut schemas = Schemas::default();
        for Binding { name, table, .. } in bindings {
            if let Some(table) = table.as_ref().filter(|table| self[table.id].has_schema) {
                schemas
                    .insert(name.clone(), self.schema(table.id).into_iter().map(name_of).collect());
            }
        }
        schemas
    }

    /// A view's query fills its known columns; a dashboard's makes them.
    pub(super) fn sink(&self, job: AssetId) -> Option<Sink> {
        match self[job].kind {
            AssetKind::Table => Some(Sink { columns: Some(self.column_names(job)) }),
            AssetKind::Dashboard => Some(Sink::default()),
            _ => None,
        }
    }

    fn show_outputs(&mut self, dashboard: AssetId, analysis: &Analysis, case: CasePolicy) {
        let names = analysis.outputs.iter().map(|output| &output.name);
        let columns = names.unique_by(|name| case.fold(name)).cloned().map(ColumnSpec::named);
        self.set_columns(dashboard, Origin::Sql, case, columns.collect());
    }

    fn column_names(&self, dataset: AssetId) -> Vec<String> {
        self.schema(dataset).into_iter().map(|column| self[column].name.clone()).collect()
    }
}

fn is_all_parsed(analysis: &Analysis) -> bool {
    analysis.diagnostics.iter().all(|fault| fault.kind != DiagnosticKind::Syntax)
}

impl Parsed {
    /// The same text, recorded again, is no new event.
    fn continue_from(&mut self, old: &Script) {
        let row = &mut self.row;
        if old.text != row.text {
            return;
        }
        row.changed_at = old.changed_at;
        let has_same_names = (old.dialect, old.source_id, &old.default_database, &old.variables)
            == (row.dialect, row.source_id, &row.default_database, &row.variables);
        if has_same_names && self.replay == Replay::All {
            (self.replay, row.ddl_digest) = (Replay::Again, old.ddl_digest);
        }
    }
}
