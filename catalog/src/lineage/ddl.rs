//! What a recorded script does to the catalog's tables. A crawled table is left to its crawler.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use veinway_lineage::{ColumnPosition, Ddl, DdlChange, TableDefinition};
use veinway_model::{AssetId, AssetKind, CasePolicy, ObservedColumn, Origin, Path, SourceId};

use super::binding::{Binding, Vicinity};
use crate::assets::{ColumnSpec, Editor, path_of};

/// How much of a script's DDL to apply. Other scripts may have altered its tables since it was
/// recorded, so an analysis that nobody asked for repeats only what now comes out differently.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Replay {
    All,
    /// The same text is recorded again: all, but for an unchanged CREATE of a table that exists.
    Again,
    /// Only the tables that take their columns from a query, if those have changed.
    ChangedCreates,
    Nothing,
}

/// The placeholders made in this transaction, which its look-ups have not seen.
pub(super) type Placeholders = FxHashMap<(Option<SourceId>, String), AssetId>;

/// The asset behind each name in one script.
pub(super) struct Tables<'a> {
    near: Vicinity,
    ids: FxHashMap<Path, AssetId>,
    files: FxHashSet<Path>,
    placeholders: &'a mut Placeholders,
    replay: Replay,
    /// Each table whose name a renamed one has taken, with that one. The two are to be merged.
    pub displaced: Vec<(AssetId, AssetId)>,
    /// Each crawled table of which the script renames a column, with that one's old name and new.
    pub announced: Vec<(AssetId, String, String)>,
}

impl<'a> Tables<'a> {
    pub fn new(
        near: Vicinity,
        bindings: &[Binding],
        placeholders: &'a mut Placeholders,
        replay: Replay,
    ) -> Self {
        let ids = bindings
            .iter()
            .filter_map(|binding| Some((binding.name.clone(), binding.table.as_ref()?.id)));
        let files = bindings.iter().filter(|binding| binding.is_file);
        let files = files.map(|binding| binding.name.clone()).collect();
        Self {
            near,
            ids: ids.collect(),
            files,
            placeholders,
            replay,
            displaced: Vec::new(),
            announced: Vec::new(),
        }
    }

    pub fn get(&self, name: &Path) -> Option<AssetId> {
        self.ids.get(name).copied()
    }

    pub fn bound(&self) -> impl Iterator<Item = (&Path, AssetId)> {
        self.ids.iter().map(|(name, id)| (name, *id))
    }

    /// The table with this name, or a new placeholder for it.
    pub fn require(&mut self, editor: &mut Editor<'_>, name: &Path) -> AssetId {
        let (kind, source, case) = match self.files.contains(name) {
            true => (AssetKind::File, None, CasePolicy::Sensitive),
            false => (AssetKind::Table, self.near.source, self.near.case),
        };
        *self.ids.entry(name.clone()).or_insert_with(|| {
            let made = self.placeholders.entry((source, case.fold(&name.to_string()).into_owned()));
            *made.or_insert_with(|| editor.create(kind, source, name, Origin::Sql, case))
        })
    }

    /// Returns the digest of the script's CREATE statements.
    pub fn apply_ddl(
        &mut self,
        editor: &mut Editor<'_>,
        ddl: &[Ddl],
        case: CasePolicy,
        last_digest: i64,
    ) -> i64 {
        let digest = digest(ddl);
        let swaps = self.bind_swaps(editor, ddl);
        let mut remade = FxHashSet::default();
        for (index, step) in ddl.iter().enumerate() {
            let is_due = match (&step.change, self.replay) {
                (_, Replay::Nothing) => false,
                (_, Replay::All) => true,
                (DdlChange::Create(new), _) if new.is_derived && digest != last_digest => {
                    remade.insert(&step.table);
                    true
                }
                (DdlChange::Create(_), Replay::Again) => !self.exists(editor, &step.table),
                (_, Replay::Again) => true,
                (DdlChange::Drop { .. } | DdlChange::Rename { .. }, Replay::ChangedCreates) => {
                    false
                }
                // What the script goes on to do to a table that was just made again.
                (_, Replay::ChangedCreates) => remade.contains(&step.table),
            };
            let table = match &step.change {
                _ if !is_due => None,
                DdlChange::Create(_) | DdlChange::Rename { .. } if !swaps.contains(&index) => {
                    Some(self.require(editor, &step.table))
                }
                _ => self.get(&step.table),
            };
            let Some(table) = table else { continue };
            let is_crawled = editor[table].origin == Origin::Crawl;
            match &step.change {
                DdlChange::Rename { .. } if swaps.contains(&index) => self.revive(editor, table),
                DdlChange::Rename { to } => self.rename(editor, table, &step.table, to),
                DdlChange::RenameColumn { from, to } if is_crawled => {
                    self.announced.push((table, from.clone(), to.clone()));
                }
                _ if is_crawled => {}
                DdlChange::Create(definition) => self.create(editor, table, definition, case),
                DdlChange::Drop { .. } => editor.delete(table),
                change => alter(editor, table, change, case),
            }
        }
        digest
    }

    fn exists(&self, editor: &Editor<'_>, name: &Path) -> bool {
        self.get(name).is_some_and(|table| editor[table].is_live() && editor[table].has_schema)
    }

    /// Finds the renames that only swap a rebuilt table into place: `new → t` where the script made
    /// `new`, and `t → old` before it. Then `t` keeps its id, and what is written to `new` is
    /// written to `t`.
    fn bind_swaps(&mut self, editor: &mut Editor<'_>, ddl: &[Ddl]) -> Vec<usize> {
        let mut swaps = Vec::new();
        let (mut created, mut vacated) = (Vec::new(), FxHashMap::default());
        for (index, step) in ddl.iter().enumerate() {
            match &step.change {
                DdlChange::Create(_) => {
                    created.push(&step.table);
                    swaps.extend(vacated.remove(&step.table));
                }
                DdlChange::Rename { to } if created.contains(&&step.table) => {
                    let table = self.require(editor, to);
                    self.ids.insert(step.table.clone(), table);
                    swaps.extend(vacated.remove(to).into_iter().chain([index]));
                }
                DdlChange::Rename { .. } => _ = vacated.insert(&step.table, index),
                _ => {}
            }
        }
        swaps
    }

    fn revive(&self, editor: &mut Editor<'_>, table: AssetId) {
        if matches!(self.replay, Replay::All | Replay::Again)
            && editor[table].origin != Origin::Crawl
        {
            editor.claim(table, editor[table].origin);
        }
    }

    fn rename(&mut self, editor: &mut Editor<'_>, table: AssetId, from: &Path, to: &Path) {
        // The script may spell the name shorter than the catalog does.
        let whole = path_of(&editor[table]);
        let outer = whole.parts().len().saturating_sub(from.parts().len().max(to.parts().len()));
        let name = Path::new(whole.parts()[..outer].iter().chain(to.parts()));
        match self.get(to).filter(|holder| *holder != table && editor[*holder].is_live()) {
            // The crawler came first, and took it for a new table.
            Some(holder) if editor[holder].origin == Origin::Crawl => {
                let was_dropped = editor[table].origin == Origin::Crawl && !editor[table].is_live();
                let is_successor = editor[holder].created_at > editor[table].created_at;
                self.displaced.extend((was_dropped && is_successor).then_some((table, holder)));
            }
            // The crawler will find it under the new name, and know it by this alias.
            _ if editor[table].origin == Origin::Crawl => editor.alias(table, name),
            holder => {
                editor.rename(table, &name);
                self.displaced.extend(holder.map(|holder| (holder, table)));
            }
        }
        self.ids.insert(to.clone(), table);
    }

    fn create(
        &self,
        editor: &mut Editor<'_>,
        table: AssetId,
        definition: &TableDefinition,
        case: CasePolicy,
    ) {
        let exists = editor[table].is_live() && editor[table].has_schema;
        self.revive(editor, table);
        if (exists && definition.if_not_exists) || !editor[table].is_live() {
            return;
        }
        editor[table].table_type = Some(definition.table_type);
        editor.describe(table, Origin::Sql, definition.comment.as_deref());
        match &definition.columns {
            Some(columns) => {
                let columns = columns.iter().unique_by(|column| case.fold(&column.name));
                editor.set_columns(table, Origin::Sql, case, columns.map(spec).collect());
            }
            None if editor[table].origin == Origin::Sql => editor[table].has_schema = false,
            None => {}
        }
    }
}

fn digest(ddl: &[Ddl]) -> i64 {
    let created = ddl.iter().filter_map(|step| match &step.change {
        DdlChange::Create(definition) => {
            Some(definition.columns.as_ref().map(|all| all.iter().map(|c| &c.name).collect_vec()))
        }
        _ => None,
    });
    let text = serde_json::to_vec(&created.collect_vec()).unwrap_or_default();
    xxhash_rust::xxh3::xxh3_64(&text).cast_signed()
}

/// A column that a query makes has only a name, and leaves what else is known of it alone.
fn spec(column: &ObservedColumn) -> ColumnSpec {
    if column.data_type.is_none() && column.comment.is_none() {
        ColumnSpec::named(column.name.clone())
    } else {
        column.clone().into()
    }
}

/// Recording a script twice is harmless: a change that has been made already is skipped.
fn alter(editor: &mut Editor<'_>, table: AssetId, change: &DdlChange, case: CasePolicy) {
    if !editor[table].is_live() {
        return;
    }
    let (ids, had_schema) = (editor.schema(table), editor[table].has_schema);
    let known = editor.column_finder(table);
    let place = |name: &str| {
        let column = known.find(name)?;
        ids.iter().position(|id| *id == column)
    };
    let partition_keys = ids.iter().rev().take_while(|id| editor[**id].is_partition_key).count();
    let mut specs = ids.iter().map(|id| ColumnSpec::named(editor[*id].name.clone())).collect_vec();
    let index_for = |position: &ColumnPosition| match position {
        ColumnPosition::First => Some(0),
        ColumnPosition::After(name) => Some(place(name)? + 1),
        ColumnPosition::Last => None,
    };
    match change {
        DdlChange::AddColumn { column, position } if place(&column.name).is_none() => {
            specs.insert(index_for(position).unwrap_or(ids.len() - partition_keys), spec(column));
        }
        DdlChange::MoveColumn { name, position } => {
            if let Some((from, to)) = place(name).zip(index_for(position)) {
                let moved = specs.remove(from);
                specs.insert(to - usize::from(from < to), moved);
            }
        }
        DdlChange::DropColumn { name, .. } => _ = place(name).map(|index| specs.remove(index)),
        DdlChange::RenameColumn { from, to } => {
            if let Some(index) =
                place(from).filter(|index| place(to).is_none_or(|other| other == *index))
            {
                specs[index].0.name = to.clone();
                editor.name_column(ids[index], to.clone());
            }
        }
        DdlChange::RetypeColumn { name, data_type } => {
            if let Some(index) = place(name) {
                editor[ids[index]].data_type = Some(data_type.clone());
            }
        }
        DdlChange::ReplaceColumns(columns) => {
            _ = specs.splice(..ids.len() - partition_keys, columns.iter().map(spec))
        }
        _ => {}
    }
    editor.set_columns(table, Origin::Sql, case, specs);
    editor[table].has_schema = had_schema;
}
