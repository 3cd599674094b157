//! SQL and the renames of crawled tables: that which tells of one, and that which one has broken.

use std::sync::Arc;

use itertools::Itertools;
use veinway_lineage::{Analysis, Dataset, DdlChange, Script};
use veinway_model::{AssetId, CasePolicy, Diagnostic, DiagnosticKind, Path};

use super::{analyze::analyze, binding::Binding};
use crate::{
    Result,
    assets::{Editor, path_of},
    renames::{FormerName, former_names},
};

const CASE: CasePolicy = CasePolicy::Insensitive;

fn broken(was: impl std::fmt::Display, is: &str, line: Option<u32>) -> Diagnostic {
    let message = format!("`{was}` has been renamed to `{is}`, so this would fail");
    Diagnostic { line, ..Diagnostic::unplaced(DiagnosticKind::Broken, message) }
}

fn unresolved(analysis: &Analysis) -> usize {
    analysis.diagnostics.iter().filter(|fault| fault.kind == DiagnosticKind::Unresolved).count()
}

impl Editor<'_> {
    /// Reports each former name that a script uses, and gives it the lineage that it had before.
    pub(super) async fn follow_former_names(
        &mut self,
        job: AssetId,
        script: Arc<Script>,
        bindings: &[Binding],
        analysis: &mut Analysis,
    ) -> Result<()> {
        // A migration names the old with every right.
        let is_migrated = |name: &Path| {
            let renames = |change: &DdlChange| {
                matches!(change, DdlChange::Rename { .. } | DdlChange::RenameColumn { .. })
            };
            analysis.ddl.iter().any(|step| step.table == *name && renames(&step.change))
        };
        let tables = bindings.iter().filter_map(|it| Some((&it.name, it.table.as_ref()?.id)));
        let tables = tables.filter(|(name, _)| !is_migrated(name)).collect_vec();
        let is_outdated =
            |(name, id): &&(&Path, AssetId)| !path_of(&self[*id]).ends_with(name, CASE);
        let candidates =
            tables.iter().filter(|table| unresolved(analysis) > 0 || is_outdated(table));
        let former = former_names(self.tx.read(), candidates.map(|(_, id)| *id).collect()).await?;
        let of = |table: &AssetId| {
            former.get(table).into_iter().flatten().filter(|row| !row.is_announced)
        };

        // A former name counts if the script makes more sense with it.
        let (mut used, mut faults) = (Vec::<&FormerName>::new(), Vec::new());
        let rows = tables.iter().map(|(_, id)| id).unique().flat_map(of).collect_vec();
        for row in rows {
            let is_free = || self.column_finder(row.dataset_id).find(&row.name).is_none();
            if row.asset_id == row.dataset_id || unresolved(analysis) == 0 || !is_free() {
                continue;
            }
            used.push(row);
            let retried =
                analyze(script.clone(), self.schemas(bindings, &used), self.sink(job)).await?;
            if unresolved(&retried) < unresolved(analysis) {
                let mended =
                    analysis.diagnostics.iter().find(|it| !retried.diagnostics.contains(it));
                let column = &self[row.asset_id].name;
                faults.push(broken(&row.name, column, mended.and_then(|fault| fault.line)));
                *analysis = retried;
            } else {
                used.pop();
            }
        }
        let present = |table: &Path, column: &mut String| {
            let table = tables.iter().find(|(name, _)| *name == table).map(|(_, id)| *id);
            let row = used
                .iter()
                .find(|row| Some(row.dataset_id) == table && CASE.same(&row.name, column));
            row.into_iter().for_each(|row| column.clone_from(&self[row.asset_id].name));
        };
        for edge in analysis.column_edges.iter_mut().filter(|_| !used.is_empty()) {
            present(&edge.from_table, &mut edge.from_column);
            if let (Dataset::Table(table), Some(column)) = (&edge.to, &mut edge.to_column) {
                present(table, column);
            }
        }

        for (name, id) in tables.iter().filter(is_outdated) {
            let was_called = |row: &FormerName| {
                row.asset_id == *id
                    && row.name.parse().is_ok_and(|was: Path| was.ends_with(name, CASE))
            };
            if of(id).any(was_called)
                && (analysis.sources.contains(name) || analysis.targets.contains(name))
            {
                faults.push(broken(name, &self[*id].qualified_name, script.line_of(name)));
            }
        }
        analysis.diagnostics.extend(faults);
        Ok(())
    }

    /// Takes note of renames of crawled columns, each as its table, old name and new name. The next
    /// crawl follows one. If a crawl has been already and saw two columns, they are merged.
    pub(super) async fn note_announced(
        &mut self,
        renames: Vec<(AssetId, String, String)>,
    ) -> Result<()> {
        for (table, from, to) in renames {
            let present = self.column_finder(table);
            let is_dropped =
                |id: &AssetId| !self[*id].is_live() && CASE.same(&self[*id].name, &from);
            let dropped = self.all_columns(table).into_iter().find(is_dropped);
            match (present.find(&from), present.find(&to), dropped) {
                (Some(column), None, _) => {
                    let column = self[column].clone();
                    self.tx.note_names(vec![(&column, &to)], true).await?;
                }
                // One crawl dropped the one and added the other.
                (None, Some(into), Some(from))
                    if self[from].updated_at == self[into].created_at =>
                {
                    let former = former_names(self.tx.read(), vec![table]).await?;
                    if former.values().flatten().all(|row| row.asset_id != into) {
                        self.merge_column(from, into).await?;
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }
}
