//! A reported dataset's columns: those of its latest schema, and any others that its edges need.
//! A schema may be partial: dbt's has only the columns that someone has documented.

use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use veinway_entities::edge;
use veinway_model::{AssetId, AssetStatus, CasePolicy, ObservedColumn, Origin};
use veinway_openlineage::Field;

use crate::{
    Result, StoredEdge,
    assets::{ColumnSpec, Editor, MAX_COLUMNS},
    lineage::edges::{self, NewEdge},
    store::grouped,
};

/// One dataset's columns, by name in lower case.
pub(super) struct Columns {
    dataset: AssetId,
    by_name: FxHashMap<String, Vec<AssetId>>,
    spellings: BTreeMap<String, String>,
}

impl Columns {
    pub fn of(editor: &Editor<'_>, dataset: AssetId, spellings: BTreeMap<String, String>) -> Self {
        let columns = editor.schema(dataset).into_iter();
        let by_name = grouped(columns.map(|id| (editor[id].name.to_lowercase(), id)));
        Self { dataset, by_name, spellings }
    }

    pub fn find(&self, editor: &Editor<'_>, name: &str) -> Option<AssetId> {
        let alike = self.by_name.get(&name.to_lowercase())?;
        alike.iter().find(|id| editor[**id].name == name).or(alike.first()).copied()
    }

    /// The column that lineage means by `name`. It is added, unless another origin knows them all.
    pub fn require(&mut self, editor: &mut Editor<'_>, name: &str) -> Option<AssetId> {
        if !editor[self.dataset].is_live() {
            return None;
        }
        let (folded, is_reported) = (name.to_lowercase(), editor.is_reported(self.dataset));
        let spelling = self.spellings.get(&folded).unwrap_or(&folded).clone();
        // A nested field counts for the column that holds it.
        let outer = name.split_once('.').and_then(|(outer, _)| self.find(editor, outer));
        let outer = outer.filter(|id| editor[*id].status == AssetStatus::Active);
        match self.find(editor, name) {
            Some(id) if editor[id].status == AssetStatus::Active => return Some(id),
            _ if outer.is_some() => return outer,
            Some(id) => {
                if is_reported {
                    editor.name_column(id, spelling);
                }
                return Some(id);
            }
            None => {}
        }
        if (editor[self.dataset].has_schema && !is_reported) || self.by_name.len() >= MAX_COLUMNS {
            return None;
        }
        let id = editor.infer_column(self.dataset, &spelling, CasePolicy::Insensitive);
        self.by_name.insert(folded, vec![id]);
        Some(id)
    }
}

impl Editor<'_> {
    fn columns_in(&self, dataset: AssetId, status: AssetStatus) -> Vec<AssetId> {
        self.schema(dataset).into_iter().filter(|id| self[*id].status == status).collect()
    }

    pub(super) fn inferred_columns(&self, dataset: AssetId) -> Vec<AssetId> {
        self.columns_in(dataset, AssetStatus::Inferred)
    }

    pub(super) fn declared_columns(&self, dataset: AssetId) -> Vec<String> {
        let columns = self.columns_in(dataset, AssetStatus::Active).into_iter();
        columns.map(|id| self[id].name.clone()).collect()
    }

    /// dbt's schema of a model without a catalog is what people have documented, with no types.
    pub(super) fn may_lack_columns(&self, dataset: AssetId) -> bool {
        let columns = self.columns_in(dataset, AssetStatus::Active);
        self.is_reported(dataset) && columns.iter().any(|id| self[*id].data_type.is_none())
    }

    /// With no fields, its columns are no longer known.
    pub(super) fn set_schema(&mut self, dataset: AssetId, fields: Vec<Field>) {
        let fields = fields.into_iter().unique_by(|field| field.name.clone()).collect_vec();
        let are_alike = !fields.iter().map(|field| field.name.to_lowercase()).all_unique();
        let case = if are_alike { CasePolicy::Sensitive } else { CasePolicy::Insensitive };
        let spec = |Field { name, data_type, description: comment }| {
            ColumnSpec::from(ObservedColumn { name, data_type, comment, ..Default::default() })
        };
        let (mut inferred, count) = (self.inferred_columns(dataset), fields.len());
        self.set_columns(
            dataset,
            Origin::OpenLineage,
            case,
            fields.into_iter().map(spec).collect(),
        );
        self[dataset].has_schema = count > 0;
        inferred.retain(|id| !self[*id].is_live());
        for (position, id) in (count as i32..).zip(inferred) {
            (self[id].status, self[id].position) = (AssetStatus::Inferred, position);
        }
    }

    /// For a dataset whose columns another origin decides.
    pub(super) fn describe_columns(&mut self, dataset: AssetId, fields: &[Field]) {
        let columns = Columns::of(self, dataset, BTreeMap::new());
        let text = |field: &Field| columns.find(self, &field.name).zip(field.description.clone());
        let texts: FxHashMap<_, _> = fields.iter().filter_map(text).collect();
        for id in self.schema(dataset) {
            self.describe(id, Origin::OpenLineage, texts.get(&id).map(String::as_str));
        }
    }

    /// Deletes the inferred columns of these datasets that will be left without an edge.
    pub(super) async fn forget_columns(
        &mut self,
        datasets: &[AssetId],
        closing: &[StoredEdge],
        opening: &[NewEdge],
    ) -> Result<()> {
        let reported = datasets.iter().filter(|id| self.is_reported(**id));
        let mut unused: FxHashSet<_> = reported.flat_map(|id| self.inferred_columns(*id)).collect();
        let closing: FxHashSet<_> = closing.iter().map(|edge| edge.id).collect();
        let mut used = opening.iter().flat_map(|edge| [edge.from, edge.to]).collect_vec();
        for end in [edge::Column::FromId, edge::Column::ToId] {
            let open = self.tx.read().by(edges::current(), end, unused.clone()).await?;
            let staying = open.iter().filter(|edge| !closing.contains(&edge.id));
            used.extend(staying.flat_map(|edge| [edge.from_id, edge.to_id]));
        }
        used.iter().for_each(|id| _ = unused.remove(id));
        let emptied = unused.iter().filter_map(|id| self[*id].parent_id).unique().collect_vec();
        unused.into_iter().for_each(|id| self.delete(id));
        emptied.into_iter().for_each(|dataset| self.renumber_columns(dataset));
        Ok(())
    }
}
