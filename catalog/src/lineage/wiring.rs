//! From an analysis, which has names, to edges between assets.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use veinway_lineage::{Analysis, ColumnEdge, Dataset};
use veinway_model::{AssetId, CasePolicy, Path};

use super::{ddl::Tables, edges::NewEdge};
use crate::{assets::Editor, store::grouped};

impl Editor<'_> {
    /// Makes a placeholder for each table and column that the catalog lacks.
    pub(super) fn edges_of(
        &mut self,
        job: AssetId,
        analysis: &Analysis,
        tables: &mut Tables<'_>,
        case: CasePolicy,
    ) -> Vec<NewEdge> {
        for table in analysis.sources.iter().chain(&analysis.targets) {
            tables.require(self, table);
        }
        let between = |editor: &Self, from: &Path, to: &Dataset| {
            let to = match to {
                Dataset::Table(name) => tables.get(name)?,
                Dataset::Sink => job,
            };
            let (from, to_kind, job) = (tables.get(from)?, editor[to].kind, Some(job));
            Some(NewEdge { from, to, to_dataset: to, to_kind, job, usage: None, expression: None })
        };

        // What is read and goes nowhere is consumed by the job itself.
        let feeding: FxHashSet<_> = analysis.table_edges.iter().map(|(from, _)| from).collect();
        let consumed = analysis.sources.iter().filter(|table| !feeding.contains(table));
        let flows = analysis.table_edges.iter().map(|(from, to)| (from, to));
        let flows = flows.chain(consumed.map(|table| (table, &Dataset::Sink)));
        let mut edges = flows.filter_map(|(from, to)| between(self, from, to)).collect_vec();

        let mut columns = ColumnIndex { case, by_dataset: FxHashMap::default() };
        for flow in &analysis.column_edges {
            let datasets = between(self, &flow.from_table, &flow.to);
            edges.extend(datasets.and_then(|datasets| columns.narrow(self, datasets, flow)));
        }
        edges.into_iter().unique().collect()
    }
}

/// Finds columns by name, and adds those that SQL mentions to tables whose schema is unknown.
struct ColumnIndex {
    case: CasePolicy,
    by_dataset: FxHashMap<AssetId, FxHashMap<String, Vec<AssetId>>>,
}

impl ColumnIndex {
    /// The edge between two datasets, narrowed to the columns of `flow`.
    fn narrow(
        &mut self,
        editor: &mut Editor<'_>,
        datasets: NewEdge,
        flow: &ColumnEdge,
    ) -> Option<NewEdge> {
        let from = self.find(editor, datasets.from, &flow.from_column)?;
        let to = match &flow.to_column {
            Some(name) => self.find(editor, datasets.to, name)?,
            None => datasets.to,
        };
        let (usage, expression) = (Some(flow.usage), flow.expression.clone());
        (from != to).then_some(NewEdge { from, to, usage, expression, ..datasets })
    }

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
