//! `UPDATE`, `DELETE` and `MERGE`.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use veinway_model::{ColumnUse, DiagnosticKind, SqlDialect};

use super::Tracer;
use super::columns::Columns;
use super::graph::{Node, NodeId};
use super::insert::Values;
use super::scope::{Binding, Frame, Scope};
use super::tables::Place;
use crate::name::Name;
use crate::syntax::tree::*;

/// What a statement writes to each table.
type Changes = FxHashMap<Place, Values>;

impl<'a> Tracer<'a> {
    /// Gives the frame that `RETURNING` reads, with the target first.
    pub fn change(
        &mut self,
        targets: &[TableName],
        from: &'a [Join],
        filters: &'a [Expr],
        effects: &'a [Effect],
        outer: Option<&Scope>,
    ) -> Frame {
        let start = self.rows.len();
        let mut frame = self.from(from, outer);
        if frame.bindings.is_empty() {
            return frame;
        }
        let scope = Scope::of(&frame, outer);
        let named = targets
            .iter()
            .filter_map(|target| self.position_of(target, &frame.bindings))
            .collect_vec();
        let main = named.first().copied().unwrap_or_default();
        let mut changes = Changes::default();
        let mut written = named;
        for effect in effects {
            self.effect(effect, main, &scope, &mut changes, &mut written);
        }
        if written.is_empty() {
            written.push(main);
        }
        filters.iter().for_each(|filter| self.condition(ColumnUse::Filter, filter, &scope));
        for binding in written.into_iter().unique().map(|index| &frame.bindings[index]) {
            if let Some(place) = self.writable(binding) {
                changes.entry(place).or_default();
            }
            if matches!(binding.place, Some(Place::Table(_))) {
                self.graph.unread(binding.rows);
            }
        }
        if changes.is_empty() {
            let message = "the statement's target is not one table";
            self.diagnose(DiagnosticKind::Unsupported, self.at, message.into());
        }
        let rows = self.take_rows(start);
        self.rows.push(rows);
        for (place, values) in changes {
            self.store(&place, values, rows, false);
        }
        frame.bindings.swap(0, main);
        frame
    }

    fn position_of(&mut self, target: &TableName, bindings: &[Binding]) -> Option<usize> {
        self.graph.spend(bindings.len());
        let place = Some(self.place_of(target));
        let by_name = bindings
            .iter()
            .position(|binding| target.parts.len() == 1 && binding.is_called(target.last()));
        by_name.or_else(|| bindings.iter().position(|binding| binding.place == place))
    }

    /// The table behind a binding. T-SQL and Oracle can write through a CTE or subquery of one table.
    fn writable(&mut self, binding: &Binding) -> Option<Place> {
        binding.place.clone().or_else(|| {
            self.tables_behind(&[binding.rows]).into_iter().exactly_one().ok().map(Place::Table)
        })
    }

    /// Adds to `changes`, and adds the index of each binding that it writes to `written`.
    fn effect(
        &mut self,
        effect: &'a Effect,
        main: usize,
        scope: &Scope,
        changes: &mut Changes,
        written: &mut Vec<usize>,
    ) {
        let bindings = &scope.frame.bindings;
        if let Effect::Set(assignments) = effect {
            for (parts, node) in assignments
                .iter()
                .flat_map(|assignment| self.assignment(assignment, scope))
                .collect_vec()
            {
                let (index, column) = self.assigned_column(parts, main, scope.frame);
                written.push(index);
                if let Some((place, name)) = self.stored_column(&bindings[index], column) {
                    changes.entry(place).or_default().push((name, node));
                }
            }
            return;
        }
        let Some(place) =
            self.writable(&bindings[main]).filter(|_| self.graph.spend(16 * bindings.len()))
        else {
            return;
        };
        // A row that is inserted has no match, so only the source is in scope.
        let visible = bindings[1..].iter().map(|binding| binding.columns.clone()).collect();
        let source = Frame { bindings: bindings[1..].to_vec(), visible, ..Frame::default() };
        let values = match effect {
            Effect::Insert { columns, values: Some(values) } => {
                let row = self.query(values, Some(&Scope::of(&source, scope.outer)));
                self.rows.push(row.rows);
                self.inserted(&place, columns, &[], &row.columns, self.at)
            }
            _ => {
                self.report_unknown_star(&source.visible, self.at);
                let row = Columns::new(self.fields_without(&source.visible, &[]));
                match effect {
                    Effect::Insert { columns, .. } => {
                        self.inserted(&place, columns, &[], &row, self.at)
                    }
                    Effect::CopyByName { needs_all, except } => {
                        if *needs_all {
                            self.require_columns_of(&place, except, &source);
                        }
                        let mut values = self.by_name(&place, &row);
                        values.retain(|(name, _)| !except.contains(name));
                        values
                    }
                    Effect::Set(_) => unreachable!("it was traced above"),
                }
            }
        };
        written.push(main);
        changes.entry(place).or_default().extend(values);
    }

    /// Reports each column of `place` that `source` is known to lack.
    fn require_columns_of(&mut self, place: &Place, except: &[Name], source: &Frame) {
        let names = self.column_names(place).unwrap_or_default();
        self.graph.spend(names.len() * except.len());
        for name in names.into_iter().filter(|name| !except.contains(name)) {
            let column = Ident { name, quoted: false, at: self.at };
            if !self.graph.is_exhausted() && self.within(&column, &source.visible).is_none() {
                self.missing(&column, &source.bindings.iter().collect_vec());
            }
        }
    }

    /// Where an assigned column is kept. Through a CTE or subquery, that is its one source.
    fn stored_column(&mut self, binding: &Binding, column: &Ident) -> Option<(Place, Name)> {
        if let Some(place) = &binding.place {
            return Some((place.clone(), self.target_column(place, column)));
        }
        let node = self.within(column, std::slice::from_ref(&binding.columns));
        let sources = node.map(|node| self.graph.sources(node)).unwrap_or_default();
        if let [source] = sources[..]
            && let Node::Column { table, name } = &self.graph.nodes()[source.node]
        {
            return Some((Place::Table(*table), name.clone()));
        }
        let message =
            format!("`{}` is not one table's column, so its new value is not traced", column.name);
        self.diagnose(DiagnosticKind::Unsupported, column.at, message);
        None
    }

    /// Each column that is assigned, as written, with its value.
    pub fn assignment(
        &mut self,
        assignment: &'a Assignment,
        scope: &Scope,
    ) -> Vec<(&'a [Ident], NodeId)> {
        let row = self.query(&assignment.values, Some(scope));
        self.rows.push(row.rows);
        let count = assignment.columns.len();
        if row.columns.is_closed() && count > 0 {
            self.check_count(None, count, row.columns.fields().len(), assignment.columns[0][0].at);
        }
        let nodes = self.place(count, &row.columns);
        assignment
            .columns
            .iter()
            .zip(nodes)
            .filter_map(|(parts, node)| Some((&parts[..], node?)))
            .collect()
    }

    /// Which binding an assigned name belongs to, and which part of the name is the column.
    fn assigned_column<'i>(
        &mut self,
        parts: &'i [Ident],
        main: usize,
        Frame { bindings, visible, .. }: &Frame,
    ) -> (usize, &'i Ident) {
        self.graph.spend(8 * bindings.len());
        let can_write_any = matches!(self.dialect, SqlDialect::Mysql | SqlDialect::Generic);
        for split in (1..parts.len().min(4)).rev() {
            let is_main = bindings[main].own_name.as_ref() == Some(&parts[split - 1].name);
            let named = self
                .bindings(&parts[..split], bindings)
                .first()
                .and_then(|found| bindings.element_offset(found));
            match named {
                Some(index) if can_write_any => return (index, &parts[split]),
                _ if named.is_some() || is_main => return (main, &parts[split]),
                _ => {}
            }
        }
        let has_column = |binding: &Binding| binding.columns.find(&parts[0].name).next().is_some();
        if self.dialect == SqlDialect::Mysql {
            self.report_if_in_several(&parts[0], visible.iter().map(AsRef::as_ref));
        }
        let is_elsewhere = self.dialect == SqlDialect::Mysql && !has_column(&bindings[main]);
        let other = bindings
            .iter()
            .position(|binding| is_elsewhere && binding.place.is_some() && has_column(binding));
        (other.unwrap_or(main), &parts[0])
    }
}
