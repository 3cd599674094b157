//! `UPDATE`, `DELETE` and `MERGE`.

use itertools::Itertools;
use veinway_model::{ColumnUse, DiagnosticKind, SqlDialect};

use super::Tracer;
use super::columns::Columns;
use super::graph::NodeId;
use super::insert::Values;
use super::scope::{Binding, Frame, Scope};
use super::tables::Place;
use crate::syntax::tree::*;

/// What a statement writes to each of its bindings, by index.
type Changes = std::collections::BTreeMap<usize, Values>;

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
        let mut changes: Changes = named.into_iter().map(|index| (index, Vec::new())).collect();
        for effect in effects {
            self.effect(effect, main, &scope, &mut changes);
        }
        if changes.is_empty() {
            changes.insert(main, Vec::new());
        }
        filters.iter().for_each(|filter| self.condition(ColumnUse::Filter, filter, &scope));
        let places =
            changes.keys().map(|&index| self.writable(&frame.bindings[index])).collect_vec();
        for binding in changes.keys().map(|&index| &frame.bindings[index]) {
            if matches!(binding.place, Some(Place::Table(_))) {
                self.graph.unread(binding.rows);
            }
        }
        let rows = self.take_rows(start);
        self.rows.push(rows);
        for (place, values) in places.into_iter().zip(changes.into_values()) {
            match place {
                Some(place) => self.store(&place, values, rows, false),
                None => self.diagnose(
                    DiagnosticKind::Unsupported,
                    self.at,
                    "the statement's target is not one table".into(),
                ),
            }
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

    fn effect(&mut self, effect: &'a Effect, main: usize, scope: &Scope, changes: &mut Changes) {
        let bindings = &scope.frame.bindings;
        if let Effect::Set(assignments) = effect {
            for (parts, node) in assignments
                .iter()
                .flat_map(|assignment| self.assignment(assignment, scope))
                .collect_vec()
            {
                let (index, column) = self.assigned_column(parts, main, bindings);
                let name = match &bindings[index].place {
                    Some(place) => self.target_column(place, column),
                    None => column.name.clone(),
                };
                changes.entry(index).or_default().push((name, node));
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
                    _ => self.by_name(&place, &row),
                }
            }
        };
        changes.entry(main).or_default().extend(values);
    }

    /// Each column that is assigned, as written, with its value.
    pub fn assignment(
        &mut self,
        assignment: &'a Assignment,
        scope: &Scope,
    ) -> Vec<(&'a [Ident], NodeId)> {
        let row = self.query(&assignment.values, Some(scope));
        self.rows.push(row.rows);
        let names = assignment.columns.iter().map(|parts| parts[0].name.clone()).collect_vec();
        if row.columns.is_closed() {
            self.check_count(
                None,
                names.len(),
                row.columns.fields().len(),
                assignment.columns[0][0].at,
            );
        }
        let nodes = self.place(&names, &row.columns);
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
        bindings: &[Binding],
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
        let is_elsewhere = self.dialect == SqlDialect::Mysql && !has_column(&bindings[main]);
        let other = bindings
            .iter()
            .position(|binding| is_elsewhere && binding.place.is_some() && has_column(binding));
        (other.unwrap_or(main), &parts[0])
    }
}
