//! DDL: what it tells the caller, and what it changes for the statements after it.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use veinway_model::{ObservedColumn, SqlDialect, TableType};

use super::Tracer;
use super::columns::{Columns, Field, Relation};
use super::insert::Values;
use super::tables::Place;
use crate::name::Name;
use crate::syntax::tree::*;
use crate::{ColumnPosition, Ddl, DdlChange, TableDefinition};

fn untyped(name: &Name) -> ObservedColumn {
    ObservedColumn { name: name.to_string(), ..ObservedColumn::default() }
}

fn names_of(columns: &[ObservedColumn]) -> Vec<Name> {
    columns.iter().map(|column| Name::new(&column.name)).collect()
}

/// `columns`, with the partition columns marked. Those that only `PARTITIONED BY` defines go last,
/// and with `moves` all do.
fn partitioned(
    mut columns: Vec<ObservedColumn>,
    partitions: &[ObservedColumn],
    moves: bool,
) -> Vec<ObservedColumn> {
    if partitions.is_empty() {
        return columns;
    }
    let places: FxHashMap<Name, usize> = names_of(partitions).into_iter().zip(0..).collect();
    let declared: FxHashSet<Name> = names_of(&columns).into_iter().collect();
    columns
        .extend(partitions.iter().filter(|key| !declared.contains(&Name::new(&key.name))).cloned());
    let place = |column: &ObservedColumn| places.get(&Name::new(&column.name));
    columns.iter_mut().for_each(|column| column.is_partition_key |= place(column).is_some());
    if moves {
        columns.sort_by_cached_key(place);
    }
    columns
}

/// The column that a change is about, of the several that one statement may change.
fn column_of(change: &DdlChange) -> Option<Name> {
    match change {
        DdlChange::AddColumn { column: ObservedColumn { name, .. }, .. }
        | DdlChange::DropColumn { name, .. }
        | DdlChange::RenameColumn { from: name, .. }
        | DdlChange::RetypeColumn { name, .. }
        | DdlChange::MoveColumn { name, .. } => Some(Name::new(name)),
        _ => None,
    }
}

/// The index that `FIRST` or `AFTER` gives a column.
fn place_among(fields: &[Field], wanted: &ColumnPosition) -> Option<usize> {
    match wanted {
        ColumnPosition::First => Some(0),
        ColumnPosition::After(before) => {
            let before = Name::new(before);
            Some(fields.iter().position(|field| field.name() == Some(&before))? + 1)
        }
        ColumnPosition::Last => None,
    }
}

impl<'a> Tracer<'a> {
    pub fn create(&mut self, create: &'a Create) {
        let relation = create.query.as_ref().map(|query| self.query(query, None));
        let is_view = matches!(create.table_type, TableType::View | TableType::MaterializedView);
        if let Some(relation) = &relation {
            if is_view && !create.temporary && self.sink.is_some_and(|sink| sink.columns.is_some())
            {
                return self.show(relation);
            }
            if let Some(table) = &create.fills {
                let place = self.place_of(table);
                let values = self.by_name(&place, &relation.columns);
                return self.store(&place, values, relation.rows, false);
            }
        }
        let place = if create.temporary {
            Place::Temporary(create.table.last().name.clone())
        } else {
            Place::Table(create.table.id)
        };
        let (columns, values) = self.defined_columns(create, &place, relation.as_ref());
        self.unfilled.insert(place.clone(), &create.unfilled);
        if let Place::Temporary(name) = place {
            let relation = self.temporary_relation(columns.as_deref(), values, relation);
            return self.set_temporary(name, create.table.id, relation);
        }
        if !(create.if_not_exists && self.columns_of(&place).is_closed()) {
            self.set_columns(create.table.id, columns.as_deref().map(names_of).as_deref());
        }
        if let Some(relation) = relation {
            self.store(&place, values, relation.rows, true);
        }
        let definition = TableDefinition {
            table_type: create.table_type,
            columns,
            is_derived: create.query.is_some() || create.like.is_some(),
            comment: create.comment.clone(),
            if_not_exists: create.if_not_exists,
            or_replace: create.or_replace,
            like: create.like.as_ref().map(|like| self.path(like.id).clone()),
        };
        self.report_ddl(create.table.id, DdlChange::Create(definition));
    }

    /// The new table's columns if all are known, and the values that its query gives them.
    fn defined_columns(
        &mut self,
        create: &Create,
        place: &Place,
        query: Option<&Relation>,
    ) -> (Option<Vec<ObservedColumn>>, Values) {
        let mut columns = create.columns.clone();
        let (mut values, mut is_known) = (Vec::new(), !columns.is_empty());
        if let Some(Relation { columns: outputs, .. }) = query {
            values = self.by_own_name(outputs);
            if columns.is_empty() {
                self.check_output_names(outputs, &create.partitions);
            }
            // MySQL matches a table's outputs to its definitions by name, and appends the others.
            let by_name = self.dialect == SqlDialect::Mysql && create.table_type != TableType::View;
            let mut names = names_of(&columns);
            if names.is_empty() || by_name {
                let defined: FxHashSet<Name> = names.into_iter().collect();
                columns.extend(
                    values
                        .iter()
                        .filter(|(name, _)| !defined.contains(name))
                        .map(|(name, _)| untyped(name)),
                );
                is_known = outputs.is_closed();
            } else {
                if self.dialect == SqlDialect::Postgres {
                    names.extend(values.iter().skip(names.len()).map(|(name, _)| name.clone()));
                    columns.extend(names[columns.len()..].iter().map(untyped));
                }
                values = self.by_position(place, &names, outputs, self.at);
            }
        } else if let Some(like) = &create.like {
            let names = self.column_names(&self.place_of(like));
            is_known = names.is_some();
            columns.splice(..0, names.iter().flatten().map(untyped));
        }
        self.graph.spend(64 * columns.len());
        (
            is_known.then(|| partitioned(columns, &create.partitions, create.moves_partitions)),
            values,
        )
    }

    /// A new table needs names that differ, and among them each partition key that has no type.
    fn check_output_names(&mut self, outputs: &Columns, partitions: &[ObservedColumn]) {
        let case = crate::column_case(self.dialect);
        let repeated = outputs.names().duplicates_by(|name| case.fold(name.text())).next();
        let renames_them = matches!(
            self.dialect,
            SqlDialect::Sqlite | SqlDialect::Duckdb | SqlDialect::Clickhouse
        );
        if let Some(name) = repeated.filter(|_| !renames_them) {
            self.report_repeated(name);
        }
        for key in partitions.iter().filter(|key| key.data_type.is_none() && outputs.is_closed()) {
            let key = Ident { name: Name::new(&key.name), quoted: false, at: self.at };
            if outputs.find(&key.name).next().is_none() {
                self.report_missing(&key, &outputs.nodes().take(1).collect_vec());
            }
        }
    }

    fn temporary_relation(
        &mut self,
        columns: Option<&[ObservedColumn]>,
        values: Values,
        query: Option<Relation>,
    ) -> Relation {
        let empty = self.graph.open_merge("");
        let Some(columns) = columns else {
            return query.unwrap_or_else(|| Relation {
                columns: Columns::new(vec![Field::rest_of_value(empty)]),
                rows: empty,
            });
        };
        let values: FxHashMap<&str, _> =
            values.iter().map(|(name, node)| (name.text(), *node)).collect();
        let field = |column: &ObservedColumn| {
            Field::named(
                Name::new(&column.name),
                *values.get(column.name.as_str()).unwrap_or(&empty),
            )
        };
        Relation {
            columns: Columns::new(columns.iter().map(field).collect()),
            rows: query.map_or(empty, |query| query.rows),
        }
    }

    pub fn alter(&mut self, name: &TableName, alterations: &[Alteration]) {
        let mut name = name;
        for alteration in alterations {
            match (self.place_of(name), alteration) {
                _ if self.graph.is_exhausted() => return,
                (Place::Temporary(own), Alteration::Rename(to)) => {
                    let relation =
                        self.temporaries.remove(&own).expect("the place was just found").relation;
                    self.set_temporary(to.last().name.clone(), to.id, relation);
                }
                (Place::Temporary(own), Alteration::Other(DdlChange::Drop { .. })) => {
                    drop(self.temporaries.remove(&own))
                }
                (place, Alteration::Rename(to)) => {
                    let names = self.column_names(&place);
                    self.set_columns(to.id, names.as_deref());
                    self.set_columns(name.id, None);
                    self.report.defined.insert(to.id);
                    self.report_ddl(name.id, DdlChange::Rename { to: self.path(to.id).clone() });
                }
                (place, Alteration::Other(change)) => self.alter_columns(name, &place, change),
            }
            if let Alteration::Rename(to) = alteration {
                name = to;
            }
        }
    }

    fn alter_columns(&mut self, name: &TableName, place: &Place, change: &DdlChange) {
        let old = self.columns_of(place);
        let mut fields = self.fields_without(std::slice::from_ref(&old), &[]);
        let position = |column: &str| {
            let column = Name::new(column);
            old.fields().iter().position(|field| field.name() == Some(&column))
        };
        let empty = self.graph.open_merge("");
        match change {
            DdlChange::AddColumn { column, position: wanted }
                if position(&column.name).is_none() =>
            {
                let index = place_among(&fields, wanted).unwrap_or(fields.len());
                fields.insert(index, Field::named(Name::new(&column.name), empty));
            }
            DdlChange::MoveColumn { name, position: wanted } => {
                if let Some(from) = position(name).filter(|from| *from < fields.len()) {
                    let moved = fields.remove(from);
                    fields.insert(place_among(&fields, wanted).unwrap_or(from), moved);
                }
            }
            DdlChange::DropColumn { name, .. } => {
                fields = self.fields_without(&[old], &[Name::new(name)])
            }
            DdlChange::RenameColumn { from, to } => {
                if let Some(Field::Column(column)) =
                    position(from).and_then(|index| fields.get_mut(index))
                {
                    column.name = Some(Name::new(to));
                }
            }
            DdlChange::ReplaceColumns(_) | DdlChange::Drop { .. } => {
                fields = vec![Field::rest_of_value(empty)]
            }
            _ => {}
        }
        let columns = Columns::new(fields);
        if let Place::Temporary(own) = place {
            let rows = self.read(place).rows;
            return self.set_temporary(own.clone(), name.id, Relation { columns, rows });
        }
        self.set_columns(
            name.id,
            columns.is_closed().then(|| columns.names().cloned().collect_vec()).as_deref(),
        );
        // Such a table is temporary by its name, even if this script did not make it.
        if !name.last().name.text().starts_with('#') {
            self.report_ddl(name.id, change.clone());
        }
    }

    fn report_ddl(&mut self, table: TableId, change: DdlChange) {
        let step = (table, self.at.line, std::mem::discriminant(&change), column_of(&change));
        if !self.report.ddl_lines.insert(step) && self.is_repeat {
            return;
        }
        let ddl = Ddl { table: self.path(table).clone(), change, line: self.at.line };
        self.report.analysis.ddl.push(ddl);
        self.report.defined.insert(table);
    }
}
