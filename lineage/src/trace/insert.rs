//! Inserts and bare queries: which output goes to which column.

use std::rc::Rc;

use itertools::Itertools;
use rustc_hash::FxHashSet;
use veinway_model::{ColumnUse, DiagnosticKind, SqlDialect};

use super::Tracer;
use super::columns::{Columns, Field, Relation};
use super::graph::{Node, NodeId, Step};
use super::scope::{Binding, Frame, Scope};
use super::tables::Place;
use crate::name::Name;
use crate::syntax::tree::*;

pub type Values = Vec<(Name, NodeId)>;

impl<'a> Tracer<'a> {
    pub fn bare_query(&mut self, query: &'a Query) {
        let relation = self.query(query, None);
        match &query.first {
            // The last statement of a function in plain SQL gives its result.
            _ if self.current_routine().is_some_and(|routine| routine.is_function) => {
                let row = (!relation.columns.fields().is_empty()).then(|| self.row_of(&relation));
                row.into_iter().for_each(|row| self.give_back(Some(row)));
            }
            Term::Writes(_) => {}
            _ => self.show(&relation),
        }
    }

    /// Makes the columns of `relation` the script's outputs.
    pub fn show(&mut self, relation: &Relation) {
        let values = match self.sink.and_then(|sink| sink.columns.as_ref()) {
            Some(names) => {
                let names = names.iter().map(|name| Name::new(name)).collect_vec();
                self.by_position(&Place::Sink, &names, &relation.columns, self.at)
            }
            None => self.by_own_name(&relation.columns),
        };
        values.iter().for_each(|(name, node)| self.report_output(name, *node));
        if self.sink.is_some() {
            self.report_write(&Place::Sink, &values, relation.rows);
        }
    }

    /// Each known column under its own name, or under the one that an engine would make up.
    pub fn by_own_name(&mut self, columns: &Columns) -> Values {
        let mut values = Vec::new();
        for (index, column) in columns.known().enumerate() {
            let name = match (&column.name, &self.graph.nodes()[column.node]) {
                (Some(name), _) => name.clone(),
                _ if self.dialect == SqlDialect::Hive => Name::new(&format!("_c{index}")),
                (_, Node::Step(Step { text, .. })) => Name::new(&self.expression(*text)),
                _ => Name::new(&format!("column{}", index + 1)),
            };
            if !self.graph.spend(1 + name.text().len() / 4) {
                break;
            }
            values.push((name, column.node));
        }
        values
    }

    pub fn by_position(
        &mut self,
        place: &Place,
        names: &[Name],
        columns: &Columns,
        at: Position,
    ) -> Values {
        let found = columns.known().count();
        if columns.is_closed() && columns.fallback.is_none() || found > names.len() {
            self.check_count(Some(place), names.len(), found, at);
        }
        self.graph.spend(names.len());
        let nodes = self.place(names.len(), columns);
        names.iter().zip(nodes).filter_map(|(name, node)| Some((name.clone(), node?))).collect()
    }

    /// Each column of `place` that `columns` has, or may have, under the same name.
    pub fn by_name(&mut self, place: &Place, columns: &Rc<Columns>) -> Values {
        let names = self.column_names(place).unwrap_or_else(|| columns.names().cloned().collect());
        let value = |name: Name| {
            let ident = Ident { name, quoted: false, at: self.at };
            let node = self.within(&ident, std::slice::from_ref(columns))?;
            Some((ident.name, node))
        };
        names.into_iter().filter_map(value).collect()
    }

    /// Gives what the statement returns.
    pub fn write(&mut self, write: &'a Write, outer: Option<&Scope>) -> Relation {
        let start = self.rows.len();
        let mut frame = match &write.action {
            Action::Insert { target: Some(target), query, upsert } => {
                self.insert(target, query.as_ref(), upsert.as_deref(), write.at, outer)
            }
            Action::Insert { target: None, query, .. } => {
                query.iter().for_each(|query| drop(self.query(query, outer)));
                Frame::default()
            }
            Action::InsertAll { branches, query } => {
                self.insert_all(branches, query, outer);
                Frame::default()
            }
            Action::Change { targets, from, filters, effects } => {
                self.change(targets, from, filters, effects, outer)
            }
        };
        if let Some(target) = frame.bindings.iter().find(|binding| binding.place.is_some()).cloned()
            && let Some(place) = target.place.as_ref().filter(|_| !write.returning.is_empty())
        {
            let rows = self.read(place).rows;
            self.rows.push(rows);
            let versions = ["inserted", "deleted", "new", "old"].map(|name| Some(Name::new(name)));
            frame.bindings.extend(versions.map(|alias| Binding { alias, ..target.clone() }));
        }
        let columns = self.items(&write.returning, &mut frame, outer);
        let returned = Relation { columns, rows: self.take_rows(start) };
        if let Some(target) = &write.returning_into {
            self.insert_relation(target, &returned, write.at);
        }
        if !write.variables.is_empty() {
            let row = self.row_of(&returned);
            self.assign(&write.variables, &row);
        }
        returned
    }

    /// Gives the frame that `RETURNING` reads.
    fn insert(
        &mut self,
        target: &InsertTarget,
        query: Option<&'a Query>,
        upsert: Option<&'a Upsert>,
        at: Position,
        outer: Option<&Scope>,
    ) -> Frame {
        let place = self.place_of(&target.table);
        self.last_frame = Frame::default();
        for name in &target.replaced_by {
            self.target_column(&place, name);
        }
        let (values, rows) = match query {
            Some(query) => {
                let relation = self.query(query, outer);
                (self.insert_relation(target, &relation, at), relation.rows)
            }
            None => {
                for name in
                    target.columns.iter().chain(target.partitions.iter().map(|(name, _)| name))
                {
                    self.target_column(&place, name);
                }
                if target.is_loaded_by_position
                    && let Place::Table(table) = place
                {
                    let table = self.path(table).clone();
                    self.report.analysis.loaded_by_position.push(table);
                }
                let files = target
                    .loaded_from
                    .iter()
                    .map(|file| self.graph.add(Node::Table(file.id)))
                    .collect();
                let rows = self.graph.merge("", files);
                self.store(&place, Vec::new(), rows, target.overwrites);
                (Vec::new(), rows)
            }
        };
        let alias = target.alias.as_ref().map(|alias| alias.name.clone());
        let binding = Binding::new(alias, self.columns_of(&place), self.graph.open_merge(""));
        let own_name = Some(target.table.last().name.clone());
        let mut frame = Frame::of(Binding { own_name, place: Some(place.clone()), ..binding });
        if let Some(upsert) = upsert {
            let start = self.rows.len();
            self.rows.push(rows);
            let source = std::mem::take(&mut self.last_frame);
            for key in &upsert.conflict {
                self.inputs(key, &Scope::of(&frame, None));
            }
            if self.dialect == SqlDialect::Mysql && query.is_some_and(Query::is_plain_select) {
                self.check_bare_names(upsert, &frame, &source);
            }
            self.bind_new_row(&place, &mut frame, upsert, values, rows);
            let source = Scope::of(&source, outer);
            let scope = Scope::of(&frame, Some(&source));
            let assigned = upsert
                .assignments
                .iter()
                .flat_map(|assignment| self.assignment(assignment, &scope))
                .collect_vec();
            let column = |(parts, node): (&[Ident], _)| {
                (self.target_column(&place, &parts[parts.len() - 1]), node)
            };
            let values = assigned.into_iter().map(column).collect();
            upsert
                .filter
                .iter()
                .for_each(|filter| self.condition(ColumnUse::Filter, filter, &scope));
            let rows = self.take_rows(start);
            self.store(&place, values, rows, false);
        }
        frame
    }

    /// MySQL looks for a name in the target and in the tables of a plain `SELECT` at once.
    fn check_bare_names(&mut self, upsert: &Upsert, target: &Frame, source: &Frame) {
        for assignment in &upsert.assignments {
            let Term::Values(rows) = &assignment.values.first else { continue };
            for name in rows.iter().flatten().flat_map(Expr::bare_columns) {
                if self.graph.spend(8 * source.visible.len()) {
                    let tables = target.visible.iter().chain(&source.visible);
                    self.report_if_in_several(&name, tables.map(Rc::as_ref));
                }
            }
        }
    }

    fn bind_new_row(
        &mut self,
        place: &Place,
        frame: &mut Frame,
        upsert: &Upsert,
        values: Values,
        rows: NodeId,
    ) {
        let given = values.into_iter().map(|(name, node)| Field::named(name, node)).collect();
        // A column that the insert leaves out has its default.
        let default = self.graph.open_merge("DEFAULT");
        let given = Columns::with_fallback(given, Some(default));
        let field = |name: Name| {
            let node = given.find(&name).next().map_or(default, |column| column.node);
            Field::named(name, node)
        };
        let all = self.column_names(place).map(|names| names.into_iter().map(field).collect());
        let columns = all.map_or_else(|| given.clone(), Columns::new);
        frame.bindings.push(Binding::new(Some(Name::new("excluded")), columns.clone(), rows));
        if let Some(row) = &upsert.row {
            let renamed =
                self.renamed(if row.columns.is_empty() { &columns } else { &given }, &row.columns);
            frame.visible.extend((!row.columns.is_empty()).then(|| renamed.clone()));
            frame.bindings.push(Binding::new(Some(row.name.name.clone()), renamed, rows));
        }
    }

    fn insert_all(
        &mut self,
        branches: &'a [InsertBranch],
        query: &'a Query,
        outer: Option<&Scope>,
    ) {
        let source = self.query(query, outer);
        let frame = Frame::of(Binding::new(None, source.columns.clone(), source.rows));
        let scope = Scope::of(&frame, outer);
        // A branch's rows can depend on every condition before it.
        let mut rows = source.rows;
        for branch in branches {
            let start = self.rows.len();
            self.rows.push(rows);
            branch
                .condition
                .iter()
                .for_each(|condition| self.condition(ColumnUse::Filter, condition, &scope));
            let values = branch.values.as_ref().map(|values| self.query(values, Some(&scope)));
            self.rows.extend(values.as_ref().map(|values| values.rows));
            rows = self.take_rows(start);
            self.graph.summarize(rows);
            let columns = values.map_or(source.columns.clone(), |values| values.columns);
            self.insert_relation(
                &branch.target,
                &Relation { columns, rows },
                branch.target.table.last().at,
            );
        }
    }

    fn insert_relation(
        &mut self,
        target: &InsertTarget,
        relation: &Relation,
        at: Position,
    ) -> Values {
        let place = self.place_of(&target.table);
        let values = if target.by_name {
            for name in relation.columns.names() {
                self.target_column(&place, &Ident { name: name.clone(), quoted: false, at });
            }
            self.by_name(&place, &relation.columns)
        } else if self.script.is_file(self.path(target.table.id)) && target.columns.is_empty() {
            self.by_own_name(&relation.columns)
        } else {
            self.inserted(&place, &target.columns, &target.partitions, &relation.columns, at)
        };
        let overwrites = target.overwrites && target.partitions.is_empty();
        self.store(&place, values.clone(), relation.rows, overwrites);
        values
    }

    /// Maps by position: to the listed columns or else the table's, then to the dynamic partitions.
    pub fn inserted(
        &mut self,
        place: &Place,
        listed: &[Ident],
        partitions: &[(Ident, bool)],
        columns: &Columns,
        at: Position,
    ) -> Values {
        let partitions = partitions
            .iter()
            .map(|(name, is_fixed)| (self.target_column(place, name), *is_fixed))
            .collect_vec();
        let partitioned: FxHashSet<&Name> = partitions.iter().map(|(name, _)| name).collect();
        let dynamic =
            partitions.iter().filter(|(_, is_fixed)| !is_fixed).map(|(name, _)| name.clone());
        let names = if !listed.is_empty() {
            listed
                .iter()
                .map(|name| self.target_column(place, name))
                .chain(dynamic)
                .unique_by(Name::to_string)
                .collect_vec()
        } else if let Some(mut names) = self.column_names(place) {
            let unfilled = self.unfilled.get(place).copied().unwrap_or_default();
            self.graph.spend(unfilled.len());
            let unfilled: FxHashSet<_> = unfilled.iter().collect();
            names.retain(|name| !partitioned.contains(name) && !unfilled.contains(name));
            names.extend(dynamic);
            if matches!(self.dialect, SqlDialect::Postgres | SqlDialect::Redshift)
                && columns.is_closed()
            {
                // The remaining columns take their defaults.
                names.truncate(columns.fields().len());
            }
            names
        } else {
            return self.inserted_into_unknown(place, &dynamic.collect_vec(), columns, at);
        };
        self.by_position(place, &names, columns, at)
    }

    /// With no schema for the target, an output's own name is the best that is known.
    fn inserted_into_unknown(
        &mut self,
        place: &Place,
        dynamic: &[Name],
        columns: &Columns,
        at: Position,
    ) -> Values {
        let trailing = columns.fields().iter().rev().map_while(Field::column);
        let mut values =
            dynamic.iter().rev().cloned().zip(trailing.map(|column| column.node)).collect_vec();
        let others = columns.known().collect_vec();
        let others = &others[..others.len() - values.len()];
        values.splice(
            ..0,
            others.iter().filter_map(|column| Some((column.name.clone()?, column.node))),
        );
        if others.iter().any(|column| !self.graph.sources(column.node).is_empty()) {
            let table = match place {
                Place::Table(table) => self.list_tables([*table]),
                _ => "the target".to_owned(),
            };
            let message = format!(
                "the columns of {table} are unknown, so only outputs that have a name are mapped, by that name"
            );
            self.diagnose(DiagnosticKind::Unresolved, at, message);
        }
        values
    }
}
