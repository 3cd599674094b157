//! Editing a dataset's columns.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use veinway_model::{
    AssetId, AssetKind, AssetStatus, CasePolicy, ObservedColumn, Origin, Patch, input::ColumnInput,
};

use super::{Editor, status_from};

/// What a writer says of one column. What it leaves out stays.
pub(crate) struct ColumnSpec(pub ColumnInput);

impl From<ObservedColumn> for ColumnSpec {
    fn from(column: ObservedColumn) -> Self {
        Self(ColumnInput {
            name: column.name,
            data_type: Patch::Set(column.data_type),
            description: Patch::Set(column.comment),
            is_nullable: Patch::Set(column.is_nullable),
            default_value: Patch::Set(column.default_value.map(|text| text.replace('\0', "\\0"))),
            is_primary_key: Some(column.is_primary_key),
            is_partition_key: Some(column.is_partition_key),
        })
    }
}

impl ColumnSpec {
    pub fn named(name: String) -> Self {
        Self(ColumnInput { name, ..Default::default() })
    }
}

/// The columns that a dataset had when this was made, by their names in lower case.
#[derive(Default)]
pub(crate) struct ColumnFinder(FxHashMap<String, Vec<(String, AssetId)>>);

impl ColumnFinder {
    pub fn add(&mut self, name: &str, column: AssetId) {
        self.0.entry(name.to_lowercase()).or_default().push((name.into(), column));
    }

    /// The column spelled `name` or, failing that, the only one that differs just in letter case.
    pub fn find(&self, name: &str) -> Option<AssetId> {
        let alike = self.0.get(&name.to_lowercase())?.iter();
        let best = alike.max_set_by_key(|(spelling, _)| spelling == name);
        best.into_iter().exactly_one().ok().map(|(_, column)| *column)
    }
}

impl Editor<'_> {
    pub fn all_columns(&self, dataset: AssetId) -> Vec<AssetId> {
        self.columns.get(&dataset).cloned().unwrap_or_default()
    }

    /// Its columns in order or, if it is deleted, those that it had then.
    pub fn schema(&self, dataset: AssetId) -> Vec<AssetId> {
        let deleted_at = (!self[dataset].is_live()).then(|| self[dataset].updated_at);
        let mut columns = self.all_columns(dataset);
        columns.retain(|id| self[*id].is_live() || Some(self[*id].updated_at) == deleted_at);
        columns.sort_by_key(|id| (self[*id].position, *id));
        columns
    }

    pub fn column_finder(&self, dataset: AssetId) -> ColumnFinder {
        let mut finder = ColumnFinder::default();
        self.schema(dataset).into_iter().for_each(|id| finder.add(&self[id].name, id));
        finder
    }

    /// Makes these all of its columns. One that was there before, even if dropped since, keeps its
    /// id.
    pub fn set_columns(
        &mut self,
        dataset: AssetId,
        origin: Origin,
        case: CasePolicy,
        specs: Vec<ColumnSpec>,
    ) {
        let existing =
            self.all_columns(dataset).into_iter().sorted_by_key(|id| self[*id].is_live());
        let mut unmatched: FxHashMap<_, _> =
            existing.map(|id| (self[id].name.clone(), id)).collect();
        let exact = specs.iter().map(|spec| unmatched.remove(&spec.0.name)).collect_vec();
        // A column that SQL only mentioned may have been spelled in any case.
        let loose =
            |id: &AssetId| case == CasePolicy::Insensitive || self[*id].origin == Origin::Sql;
        let unmatched = unmatched.into_values().filter(loose).sorted();
        let mut by_folded: FxHashMap<_, _> =
            unmatched.map(|id| (self[id].name.to_lowercase(), id)).collect();

        let mut kept = FxHashSet::default();
        for (position, (ColumnSpec(spec), exact)) in specs.into_iter().zip(exact).enumerate() {
            let found = exact.or_else(|| by_folded.remove(&spec.name.to_lowercase()));
            let id = found.unwrap_or_else(|| self.add_column(dataset, origin, case));
            kept.insert(id);
            if let Patch::Set(text) = &spec.description {
                self.describe(id, origin, text.as_deref());
            }
            if self[id].name != spec.name || found.is_none() {
                self.name_column(id, spec.name);
            }
            let (decider, column) = (self[dataset].origin, &mut self[id]);
            (column.origin, column.status) = (decider, status_from(decider));
            column.is_case_sensitive = case == CasePolicy::Sensitive;
            column.position = position as i32;
            spec.data_type.apply(&mut column.data_type);
            spec.is_nullable.apply(&mut column.is_nullable);
            spec.default_value.apply(&mut column.default_value);
            column.is_primary_key = spec.is_primary_key.unwrap_or(column.is_primary_key);
            column.is_partition_key = spec.is_partition_key.unwrap_or(column.is_partition_key);
        }
        for id in self.all_columns(dataset).into_iter().filter(|id| !kept.contains(id)) {
            self[id].status = AssetStatus::Deleted;
        }
        self[dataset].has_schema = true;
    }

    /// Adds a column that SQL mentions to a dataset whose columns are not all known.
    pub fn infer_column(&mut self, dataset: AssetId, name: &str, case: CasePolicy) -> AssetId {
        let is_former = |id: &AssetId| !self[*id].is_live() && case.same(&self[*id].name, name);
        let former = self.all_columns(dataset).into_iter().find(is_former);
        let position = self.schema(dataset).len() as i32;
        let id = former.unwrap_or_else(|| self.add_column(dataset, Origin::Sql, case));
        let status =
            if self[dataset].is_live() { AssetStatus::Inferred } else { AssetStatus::Deleted };
        if status == AssetStatus::Inferred {
            // It may be one that an earlier schema had.
            self[id].data_type = None;
            self.describe(id, Origin::OpenLineage, None);
        }
        self.name_column(id, name.into());
        (self[id].origin, self[id].status, self[id].position) = (Origin::Sql, status, position);
        id
    }

    /// Closes the gaps that deleted columns have left.
    pub fn renumber_columns(&mut self, dataset: AssetId) {
        for (position, id) in self.schema(dataset).into_iter().enumerate() {
            self[id].position = position as i32;
        }
    }

    fn add_column(&mut self, dataset: AssetId, origin: Origin, case: CasePolicy) -> AssetId {
        let id = self.blank(AssetKind::Column, self[dataset].source_id, origin, case);
        self[id].parent_id = Some(dataset);
        self.columns.entry(dataset).or_default().push(id);
        id
    }
}
