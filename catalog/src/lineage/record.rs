//! Storing SQL, and keeping the edges that it gives up to date.

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use sea_orm::{ColumnTrait, QueryFilter, QueryOrder, QuerySelect};
use veinway_entities::{Json, asset, script};
use veinway_lineage::{Analysis, Dataset, Schemas, Sink, column_case, table_case};
use veinway_model::{
    Action, AssetId, AssetKind, CasePolicy, Diagnostic, DiagnosticKind, Origin,
    input::RecordSqlInput,
};

use super::{
    SqlAnalysis,
    analyze::{analyze, parse},
    binding::{Vicinity, bind},
    ddl::{Replay, Tables},
    edges::{self, NewEdge},
};
use crate::{
    Caller, Catalog, Error, Result, Script,
    assets::{ColumnSpec, Editor, names},
    check,
    sources::dialect_of,
    store::{grouped, keyed},
};

const SCRIPTS_PER_COMMIT: u64 = 50;
/// Scripts that create each other's inputs might never settle, so after this many analyses in a
/// row a script no longer reshapes tables.
const MAX_REPLAYS: usize = 8;

struct Parsed {
    row: Script,
    script: Arc<veinway_lineage::Script>,
    replay: Replay,
}

impl Catalog {
    pub async fn record_sql(&self, caller: &Caller, input: RecordSqlInput) -> Result<SqlAnalysis> {
        caller.authorize(Action::RecordSql)?;
        if !matches!(input.kind, AssetKind::Job | AssetKind::Dashboard) {
            return Err(Error::bad_input("kind", "must be JOB or DASHBOARD"));
        }
        check::name("job", &input.job)?;
        check::storable("sql", &input.sql)?;
        let source = self.store.read(caller.tenant).source_called(input.source.as_deref()).await?;
        let dialect = input.dialect.or(source.as_ref().map(dialect_of)).unwrap_or_default();
        let script = parse(&input.sql, dialect, input.default_database.as_deref()).await?;

        let mut editor = self.edit(caller, Action::RecordSql).await?;
        let asset_id = editor.declare(input.kind, &input.job).await?;
        editor.tx.note(asset_id, &input.job);
        let source_id = source.map(|source| source.id);
        let row = Script {
            tenant_id: caller.tenant,
            asset_id,
            text: input.sql,
            changed_at: editor.tx.now(),
            dialect,
            source_id,
            default_database: input.default_database,
            diagnostics: Json::default(),
            ddl_digest: 0,
            stale_since: None,
        };
        let mut analyses = editor.trace(vec![Parsed { row, script, replay: Replay::All }]).await?;
        editor.commit(Some(asset_id)).await?;
        self.refresh_lineage_after_commit(caller).await;
        Ok(analyses.remove(0))
    }

    /// The write before this has succeeded, and stays so: the worker finishes what this leaves.
    pub(crate) async fn refresh_lineage_after_commit(&self, caller: &Caller) {
        if let Err(error) = Box::pin(self.refresh_lineage(caller)).await {
            tracing::warn!("analysing SQL again: {error}");
        }
    }

    /// Analyses again all SQL whose tables have changed.
    pub async fn refresh_lineage(&self, caller: &Caller) -> Result<()> {
        use script::Column::StaleSince;
        let scope = self.store.read(caller.tenant);
        let mut rounds = FxHashMap::<AssetId, usize>::default();
        loop {
            let stale = scope.find::<script::Entity>().filter(StaleSince.is_not_null());
            let stale = scope.all(stale.order_by_asc(StaleSince).limit(SCRIPTS_PER_COMMIT)).await?;
            if stale.is_empty() {
                return Ok(());
            }
            let mut parsed = Vec::new();
            for row in stale {
                let round = rounds.entry(row.asset_id).and_modify(|round| *round += 1).or_default();
                let replay =
                    if *round < MAX_REPLAYS { Replay::ChangedCreates } else { Replay::Nothing };
                parsed.push((
                    parse(&row.text, row.dialect, row.default_database.as_deref()).await,
                    row,
                    replay,
                ));
            }

            let mut editor = Editor::new(self.store.upkeep(caller.tenant).await?);
            let ids = parsed.iter().map(|(_, row, _)| row.asset_id).collect_vec();
            let stored =
                keyed(editor.tx.read().get_many::<script::Entity>(ids.clone()).await?, |row| {
                    row.asset_id
                });
            editor.open(editor.tx.read().get_many::<asset::Entity>(ids).await?).await?;
            let (mut traceable, mut set_aside) = (Vec::new(), Vec::new());
            // One that another writer has touched meanwhile is done, or comes round again.
            for (script, row, replay) in
                parsed.into_iter().filter(|(_, row, _)| stored.get(&row.asset_id) == Some(row))
            {
                match script {
                    Ok(script) if editor[row.asset_id].is_live() => {
                        traceable.push(Parsed { row, script, replay })
                    }
                    Ok(_) => set_aside.push(Script { stale_since: None, ..row }),
                    Err(Error { message, .. }) => {
                        let refusal = Diagnostic {
                            kind: DiagnosticKind::Unsupported,
                            message,
                            line: None,
                            column: None,
                        };
                        set_aside.push(Script {
                            stale_since: None,
                            diagnostics: Json(vec![refusal]),
                            ..row
                        });
                    }
                }
            }
            editor.tx.put::<script::Entity>(set_aside).await?;
            editor.trace(traceable).await?;
            editor.commit(None).await?;
        }
    }
}

impl Editor<'_> {
    /// Stores each script, whose asset is open, and replaces its edges by their difference.
    async fn trace(&mut self, scripts: Vec<Parsed>) -> Result<Vec<SqlAnalysis>> {
        let mentioned = scripts.iter().flat_map(|parsed| parsed.script.tables()).collect_vec();
        let matches = names::ending_in(self.tx.read(), mentioned).await?;
        let jobs = scripts.iter().map(|parsed| parsed.row.asset_id).collect_vec();
        let stored_rows =
            keyed(self.tx.read().get_many::<script::Entity>(jobs.clone()).await?, |row| {
                row.asset_id
            });
        let stored_edges = edges::derived_by(self.tx.read(), jobs).await?;
        let mut stored_edges = grouped(stored_edges.into_iter().map(|edge| (edge.job_id, edge)));

        let mut all_bindings = Vec::new();
        for Parsed { row, script, .. } in &scripts {
            let is_confined = self[row.asset_id].kind == AssetKind::Table;
            let near =
                Vicinity { source: row.source_id, is_confined, case: table_case(row.dialect) };
            all_bindings.push((near, bind(self.tx.read(), &matches, script.tables(), near).await?));
        }
        let bound = all_bindings
            .iter()
            .flat_map(|(_, bindings)| bindings)
            .filter_map(|binding| binding.table.clone());
        self.open(bound.collect()).await?;

        let mut placeholders = FxHashMap::default();
        let (mut analyses, mut rows, mut opened, mut closed) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for (Parsed { mut row, script, replay }, (near, bindings)) in
            scripts.into_iter().zip(all_bindings)
        {
            let (job, case) = (row.asset_id, column_case(row.dialect));
            let mut schemas = Schemas::default();
            for (name, table) in
                bindings.iter().filter_map(|binding| Some((&binding.name, binding.table.as_ref()?)))
            {
                if self[table.id].has_schema {
                    schemas.insert(name.clone(), self.column_names(table.id));
                }
            }
            let sink = match self[job].kind {
                AssetKind::Table => Some(Sink { columns: Some(self.column_names(job)) }),
                AssetKind::Dashboard => Some(Sink::default()),
                _ => None,
            };
            let mut analysis = analyze(script, schemas, sink).await?;
            let failed =
                analysis.diagnostics.iter().any(|fault| fault.kind == DiagnosticKind::Syntax);

            let mut tables = Tables::new(near, &bindings, &mut placeholders, replay);
            row.ddl_digest = tables.apply_ddl(self, &analysis.ddl, case, row.ddl_digest);
            for (holder, renamed) in std::mem::take(&mut tables.displaced) {
                self.merge(holder, renamed).await?;
            }
            if self[job].kind == AssetKind::Dashboard && !failed {
                let outputs = analysis
                    .outputs
                    .iter()
                    .map(|output| &output.name)
                    .unique_by(|name| case.fold(name));
                self.set_columns(
                    job,
                    Origin::Sql,
                    case,
                    outputs.cloned().map(ColumnSpec::named).collect(),
                );
            }
            let wanted = self.edges_of(job, &analysis, &mut tables, case);
            let stored = stored_edges.remove(&Some(job)).unwrap_or_default();
            let (had, has): (FxHashSet<NewEdge>, FxHashSet<_>) =
                (stored.iter().map_into().collect(), wanted.iter().collect());
            // A statement that no longer parses may still run, so its edges stay.
            closed.extend(
                stored
                    .iter()
                    .filter(|edge| !failed && !has.contains(&NewEdge::from(*edge)))
                    .map(|edge| edge.id),
            );
            opened.extend(wanted.iter().filter(|edge| !had.contains(edge)).cloned());

            let names = tables
                .bound()
                .map(|(name, id)| (Dataset::Table(name.clone()), id))
                .chain([(Dataset::Sink, job)]);
            let names =
                names.map(|(dataset, id)| (dataset, self[id].qualified_name.clone())).collect();
            analysis
                .diagnostics
                .extend(bindings.into_iter().filter_map(|binding| binding.diagnostic));
            (row.diagnostics, row.stale_since) = (Json(analysis.diagnostics.clone()), None);
            let stored = stored_rows.get(&job);
            row.changed_at = stored
                .filter(|stored| stored.text == row.text)
                .map_or(row.changed_at, |same| same.changed_at);
            rows.extend(Some(row).filter(|row| stored != Some(row)));
            analyses.push(SqlAnalysis { analysis, names });
        }
        self.flush().await?;
        self.tx.changes.details.extend(rows.iter().map(|row| row.asset_id));
        self.tx.put::<script::Entity>(rows).await?;
        edges::close(&mut self.tx, closed).await?;
        edges::open(&mut self.tx, Origin::Sql, opened).await?;
        Ok(analyses)
    }

    fn column_names(&self, dataset: AssetId) -> Vec<String> {
        self.schema(dataset).into_iter().map(|column| self[column].name.clone()).collect()
    }

    fn edges_of(
        &mut self,
        job: AssetId,
        analysis: &Analysis,
        tables: &mut Tables<'_>,
        case: CasePolicy,
    ) -> Vec<NewEdge> {
        for table in analysis.sources.iter().chain(&analysis.targets) {
            tables.require(self, table);
        }
        let mut columns = ColumnIndex { case, by_dataset: FxHashMap::default() };
        let id_of = |dataset: &Dataset| match dataset {
            Dataset::Table(name) => tables.get(name),
            Dataset::Sink => Some(job),
        };
        let edge = |editor: &Self, from, to| NewEdge {
            from,
            to,
            to_dataset: to,
            to_kind: editor[to].kind,
            job: Some(job),
            usage: None,
            expression: None,
        };

        // What is read and goes nowhere is consumed by the job itself.
        let feeding: FxHashSet<_> = analysis.table_edges.iter().map(|(from, _)| from).collect();
        let consumed = analysis
            .sources
            .iter()
            .filter(|table| !feeding.contains(table))
            .map(|table| (table, &Dataset::Sink));
        let flows = analysis.table_edges.iter().map(|(from, to)| (from, to)).chain(consumed);
        let mut wanted = flows
            .filter_map(|(from, to)| Some(edge(self, tables.get(from)?, id_of(to)?)))
            .collect_vec();

        for flow in &analysis.column_edges {
            let (Some(from), Some(dataset)) = (tables.get(&flow.from_table), id_of(&flow.to))
            else {
                continue;
            };
            let from = columns.find(self, from, &flow.from_column);
            let to = flow
                .to_column
                .as_ref()
                .map_or(Some(dataset), |name| columns.find(self, dataset, name));
            if let Some((from, to)) = from.zip(to).filter(|(from, to)| from != to) {
                wanted.push(NewEdge {
                    to,
                    usage: Some(flow.usage),
                    expression: flow.expression.clone(),
                    ..edge(self, from, dataset)
                });
            }
        }
        wanted.into_iter().unique().collect()
    }
}

/// Finds columns by name, and adds those that SQL mentions to tables whose schema is unknown.
struct ColumnIndex {
    case: CasePolicy,
    by_dataset: FxHashMap<AssetId, FxHashMap<String, Vec<AssetId>>>,
}

impl ColumnIndex {
    fn find(&mut self, editor: &mut Editor<'_>, dataset: AssetId, name: &str) -> Option<AssetId> {
        let index = || {
            grouped(
                editor.schema(dataset).into_iter().map(|id| (editor[id].name.to_lowercase(), id)),
            )
        };
        let alike = self
            .by_dataset
            .entry(dataset)
            .or_insert_with(index)
            .entry(name.to_lowercase())
            .or_default();
        let exact = alike.iter().find(|id| editor[**id].name == name);
        let loose = || {
            alike
                .iter()
                .find(|id| self.case == CasePolicy::Insensitive || !editor[**id].is_case_sensitive)
        };
        let found = exact.or_else(loose).copied();
        if found.is_some() || editor[dataset].has_schema {
            return found;
        }
        alike.push(editor.infer_column(dataset, name, self.case));
        alike.last().copied()
    }
}
