//! Names to nodes. Known columns come first, then aliases, then tables whose columns are unknown.

use std::rc::Rc;

use itertools::Itertools;
use veinway_model::{CasePolicy, DiagnosticKind, SqlDialect};

use super::Tracer;
use super::columns::{Column, Columns, Rest, SCANNED_FIELDS};
use super::graph::{Hole, Node, NodeId};
use super::scope::{Aliases, Binding, Scope};
use super::tables::Place;
use crate::dialect::{column_case, has_row_values, has_struct_fields};
use crate::name::Name;
use crate::syntax::tree::{Ident, Stretch};

/// Names that an engine supplies, unless a known column has taken them.
#[rustfmt::skip]
fn pseudo_columns(dialect: SqlDialect) -> &'static [&'static str] {
    use SqlDialect::*;
    match dialect {
        Oracle => &["ROWNUM", "ROWID", "USER", "UID", "CONNECT_BY_ISLEAF", "CONNECT_BY_ISCYCLE", "ORA_ROWSCN", "SQLERRM", "SQLCODE"],
        Postgres | Redshift => &["USER", "TG_OP", "TG_TABLE_NAME", "TG_TABLE_SCHEMA", "SQLERRM", "SQLSTATE", "CTID", "XMIN", "XMAX", "TABLEOID"],
        Hive | Spark | Databricks => &["INPUT__FILE__NAME", "BLOCK__OFFSET__INSIDE__FILE", "_METADATA"],
        Bigquery => &["_PARTITIONTIME", "_PARTITIONDATE", "_TABLE_SUFFIX", "_FILE_NAME"],
        Sqlite | Duckdb => &["ROWID", "_ROWID_"],
        Snowflake => &["METADATA$ACTION", "METADATA$ISUPDATE", "METADATA$ROW_ID", "METADATA$FILENAME", "METADATA$FILE_ROW_NUMBER", "METADATA$FILE_LAST_MODIFIED"],
        Teradata => &["DATE", "TIME", "USER"],
        Generic => &["ROWNUM"],
        _ => &[],
    }
}

impl<'a> Tracer<'a> {
    /// The value of `a.b.c`, and whether the name goes on into a struct whose fields are unknown.
    pub fn resolve(&mut self, parts: &[Ident], scope: &Scope) -> (NodeId, bool) {
        let (node, used) = match parts {
            _ if self.graph.is_exhausted() => (self.unknown(&parts[0]), 0),
            [name] => (self.bare(name, scope), 1),
            _ => self.qualified(parts, scope),
        };
        self.report.references.insert(node);
        let (node, is_exact) =
            self.field(node, parts[used.min(parts.len())..].iter().map(|part| &part.name));
        if is_exact && !matches!(self.graph.nodes()[node], Node::Column { .. }) {
            let bytes = Stretch {
                start: parts[0].at.bytes.start,
                end: parts[parts.len() - 1].at.bytes.end,
            };
            self.holes.push(Hole { bytes, node });
        }
        (node, !is_exact)
    }

    pub fn unknown(&mut self, name: &Ident) -> NodeId {
        self.graph.add(Node::Unknown(name.name.clone()))
    }

    fn bare(&mut self, name: &Ident, scope: &Scope) -> NodeId {
        if let Some(expr) = self.named_expressions.remove(&name.name) {
            let node = self.step(Some(name.name.clone()), expr, scope);
            self.named_expressions.insert(name.name.clone(), expr);
            return node;
        }
        // In MySQL a local variable hides a column.
        if self.dialect == SqlDialect::Mysql
            && let Some(value) = self.read_variable(&name.name)
        {
            return value;
        }
        for level in scope.outwards() {
            if let Some(node) = self.bare_in(name, level) {
                return node;
            }
        }
        if let Some(node) = self.read_variable(&name.name).or_else(|| self.pseudo_column(name)) {
            return node;
        }
        let bindings = scope.outwards().flat_map(|level| &level.frame.bindings).collect_vec();
        if bindings.is_empty()
            && let Some(node) = self.undeclared(name, scope)
        {
            return node;
        }
        self.missing(name, &bindings)
    }

    fn bare_in(&mut self, name: &Ident, scope: &Scope) -> Option<NodeId> {
        let frame = scope.frame;
        let alias =
            frame.aliases.get(&name.name).copied().filter(|_| scope.aliases != Aliases::Hidden);
        if alias.is_some() && scope.aliases == Aliases::First {
            return alias;
        }
        self.graph.spend(frame.bindings.len());
        // In `FROM t, UNNEST(hits) AS hits`, the element hides the array.
        if self.dialect == SqlDialect::Bigquery
            && let Some(element) = frame
                .bindings
                .iter()
                .find(|binding| binding.is_generator && binding.is_called(name))
        {
            let own = element
                .columns
                .implied(&name.name)
                .or_else(|| Some(element.columns.find(&name.name).next()?.node));
            return Some(own.unwrap_or_else(|| {
                self.whole_row(std::slice::from_ref(&element.columns), name.at)
            }));
        }
        if let Some(node) = self.known(name, &frame.visible) {
            return Some(node);
        }
        if let Some(node) = frame.visible.iter().find_map(|columns| columns.implied(&name.name)) {
            return Some(node);
        }
        if frame.is_hierarchical && name.name.is("LEVEL") {
            return Some(self.graph.open_merge("pseudo-column"));
        }
        let rests = self.rests(name, &frame.visible);
        if let Some(alias) = alias
            && self.prefers_alias(name, &rests, scope.aliases)
        {
            self.report.analysis.aliases_taken.push(name.name.to_string());
            return Some(alias);
        }
        if let Some(binding) = frame.bindings.iter().find(|binding| self.is_row(binding, name)) {
            // A function's row is its one value, whatever its columns are.
            if binding.is_generator {
                return Some(self.graph.merge("*", binding.columns.nodes().collect()));
            }
            return Some(self.whole_row(std::slice::from_ref(&binding.columns), name.at));
        }
        let fallbacks = frame.visible.iter().filter_map(|columns| columns.fallback).collect_vec();
        if rests.is_empty() && fallbacks.is_empty() {
            return None;
        }
        if let Some(node) = self.supplied(name) {
            return Some(node);
        }
        let is_known_outside = scope.outwards().skip(1).any(|outer| {
            self.graph.spend(outer.frame.visible.len() * SCANNED_FIELDS / 8);
            outer.frame.visible.iter().any(|columns| columns.find(&name.name).next().is_some())
        });
        if rests.iter().all(|rest| rest.tables.is_empty()) && is_known_outside {
            return None;
        }
        if is_known_outside && !rests.iter().any(|rest| self.is_shown_to_have(rest, name)) {
            let message = format!(
                "`{}` is taken from the subquery's table, whose columns are unknown; the outer query has one too",
                name.name
            );
            self.diagnose(DiagnosticKind::Ambiguous, name.at, message);
        }
        if frame.visible.iter().any(|columns| columns.may_have_fields)
            && rests.iter().any(|rest| !rest.tables.is_empty())
            && !rests.iter().any(|rest| self.is_shown_to_have(rest, name))
        {
            let message = format!(
                "`{}` is taken as a column of a table whose columns are unknown, and may be a field of an unnested struct",
                name.name
            );
            self.diagnose(DiagnosticKind::Ambiguous, name.at, message);
        }
        self.among_rests(name, rests).or_else(|| Some(self.graph.merge("UNNEST", fallbacks)))
    }

    /// Decides between an alias and a column that an unknown table may have.
    fn prefers_alias(&mut self, name: &Ident, rests: &[&Rest], rank: Aliases) -> bool {
        if rests.iter().any(|rest| self.is_shown_to_have(rest, name)) {
            return false;
        }
        if rank == Aliases::Second || rests.iter().all(|rest| rest.tables.is_empty()) {
            return true;
        }
        let is_alias = self.dialect != SqlDialect::Generic;
        let taken = if is_alias { "the alias" } else { "the column" };
        let message = format!(
            "`{}` is an alias, and may be a column of a table whose columns are unknown; {taken} is taken",
            name.name
        );
        self.diagnose(DiagnosticKind::Ambiguous, name.at, message);
        is_alias
    }

    /// Whether a bare name stands for a table's row, as it does unless a known column has it.
    pub fn means_row(&mut self, name: &Ident, scope: &Scope) -> bool {
        for Scope { frame, .. } in scope.outwards() {
            self.graph.spend(frame.bindings.len() * SCANNED_FIELDS / 8);
            if frame.visible.iter().any(|columns| columns.find(&name.name).next().is_some()) {
                return false;
            }
            if frame.bindings.iter().any(|binding| self.is_row(binding, name)) {
                return true;
            }
        }
        false
    }

    fn is_row(&self, binding: &Binding, name: &Ident) -> bool {
        let is_no_column = binding.alias.is_some() || binding.columns.is_closed();
        binding.is_called(name)
            && (binding.is_generator || has_row_values(self.dialect) && is_no_column)
    }

    /// A variable or a pseudo-column.
    fn supplied(&mut self, name: &Ident) -> Option<NodeId> {
        if self
            .variables
            .get(&name.name)
            .is_some_and(|variable| variable.is_bare && variable.is_set)
        {
            return self.read_variable(&name.name);
        }
        self.pseudo_column(name)
    }

    /// A name in a routine or a block that nothing declares is the engine's, such as `SQLCODE`, or
    /// another package's. Like a parameter, it has no source here.
    fn undeclared(&mut self, name: &Ident, scope: &Scope) -> Option<NodeId> {
        let routine = self.calls.active.last().map(|(id, _)| *id);
        if name.name.is("NEW") || name.name.is("OLD") {
            self.report.uses_trigger_rows.extend(routine);
        }
        let is_procedural =
            routine.is_some() || scope.outwards().any(|level| level.frame.is_procedural);
        is_procedural.then(|| self.graph.open_merge(""))
    }

    fn pseudo_column(&mut self, name: &Ident) -> Option<NodeId> {
        let is_pseudo =
            !name.quoted && pseudo_columns(self.dialect).iter().any(|word| name.name.is(word));
        is_pseudo.then(|| self.graph.open_merge("pseudo-column"))
    }

    /// The known column called `name`. Several are a problem.
    pub fn known(&mut self, name: &Ident, segments: &[Rc<Columns>]) -> Option<NodeId> {
        let mut found = segments.iter().flat_map(|columns| columns.find(&name.name));
        self.graph.spend(segments.len() * SCANNED_FIELDS / 8);
        let first = found.next()?;
        let is_exact = |column: &&Column| {
            column.name.as_ref().is_some_and(|own| own.text() == name.name.text())
        };
        let Some(second) = found.next() else {
            if name.quoted && self.dialect == SqlDialect::Postgres && !is_exact(&first) {
                self.report_missing(name, &[first.node]);
            }
            return Some(first.node);
        };
        let mut candidates = [first, second].into_iter().chain(found).collect_vec();
        self.graph.spend(candidates.len());
        if column_case(self.dialect) == CasePolicy::Sensitive && candidates.iter().any(is_exact) {
            candidates.retain(is_exact);
        }
        let nodes = candidates.iter().map(|column| column.node).collect_vec();
        if nodes.len() > 1 {
            self.report_ambiguous(name, &nodes);
        }
        Some(if nodes.iter().all_equal() { nodes[0] } else { self.unknown(name) })
    }

    fn rests<'c>(&mut self, name: &Ident, segments: &'c [Rc<Columns>]) -> Vec<&'c Rest> {
        let rests =
            segments.iter().flat_map(|columns| columns.rests()).map(Rc::as_ref).collect_vec();
        if !self.graph.spend(rests.iter().map(|rest| 4 * rest.weight()).sum()) || rests.is_empty() {
            return Vec::new();
        }
        rests
            .into_iter()
            .filter(|rest| !rest.except.contains(&name.name))
            .unique_by(|rest| (&rest.tables, &rest.values))
            .collect()
    }

    fn is_shown_to_have(&self, rest: &Rest, name: &Ident) -> bool {
        rest.tables.iter().any(|&table| self.graph.has_column(table, &name.name))
    }

    /// With two unknown tables, a name belongs to one only if the script has shown that it has it.
    fn among_rests(&mut self, name: &Ident, mut rests: Vec<&Rest>) -> Option<NodeId> {
        if rests.iter().any(|rest| !rest.tables.is_empty()) {
            rests.retain(|rest| !rest.tables.is_empty());
        }
        if rests.len() > 1 && rests.iter().any(|rest| self.is_shown_to_have(rest, name)) {
            rests.retain(|rest| self.is_shown_to_have(rest, name));
        }
        if let [rest] = rests[..] {
            return Some(self.of_rest(rest, &name.name));
        }
        rests.first()?;
        let tables = self.list_tables(rests.iter().flat_map(|rest| rest.tables.iter().copied()));
        let message =
            format!("`{}` could be in any of {tables}, whose columns are unknown", name.name);
        self.diagnose(DiagnosticKind::Ambiguous, name.at, message);
        Some(self.unknown(name))
    }

    pub fn of_rest(&mut self, rest: &Rest, name: &Name) -> NodeId {
        let mut inputs =
            rest.tables.iter().map(|&table| self.graph.column(table, name)).collect_vec();
        self.report.references.extend(&inputs);
        inputs.extend(&rest.values);
        self.graph.merge("UNION", inputs)
    }

    /// The column called `name` in these columns alone.
    pub fn within(&mut self, name: &Ident, segments: &[Rc<Columns>]) -> Option<NodeId> {
        let implied = || segments.iter().find_map(|columns| columns.implied(&name.name));
        self.known(name, segments).or_else(implied).or_else(|| self.supplied_on_row(name)).or_else(
            || {
                let rests = self.rests(name, segments);
                self.among_rests(name, rests)
                    .or_else(|| segments.iter().find_map(|columns| columns.fallback))
            },
        )
    }

    fn supplied_on_row(&mut self, name: &Ident) -> Option<NodeId> {
        let can_be_column = ["USER", "UID", "DATE", "TIME"].iter().any(|word| name.name.is(word));
        if can_be_column { None } else { self.pseudo_column(name) }
    }

    /// Gives the node, and how many parts it took to name the column.
    fn qualified(&mut self, parts: &[Ident], scope: &Scope) -> (NodeId, usize) {
        let mut lacking = None;
        for level in scope.outwards() {
            for split in (1..parts.len().min(5)).rev() {
                let bindings = self.bindings(&parts[..split], &level.frame.bindings);
                let segments = bindings.iter().map(|binding| binding.columns.clone()).collect_vec();
                if bindings.is_empty() {
                    continue;
                } else if let Some(node) = self.within(&parts[split], &segments) {
                    return (node, split + 1);
                }
                lacking = lacking.or(Some((split, bindings)));
            }
            let alias = level
                .frame
                .aliases
                .get(&parts[0].name)
                .filter(|_| level.aliases != Aliases::Hidden);
            if has_struct_fields(self.dialect)
                && let Some(node) = self.known(&parts[0], &level.frame.visible).or(alias.copied())
            {
                return (node, 1);
            }
        }
        if let Some((split, bindings)) = lacking {
            return (self.missing(&parts[split], &bindings), split + 1);
        }
        // A record's field, or a variable after the name of its routine or package.
        if let Some(value) = self.read_variable(&parts[0].name) {
            return (value, 1);
        }
        let routine = self.current_routine();
        if routine.is_some_and(|routine| routine.name.contains(&parts[0].name))
            && let Some(value) = self.read_variable(&parts[1].name)
        {
            return (value, 2);
        }
        // Some engines let a table's own name stand though it has an alias.
        let (qualifier, column) = (&parts[parts.len() - 2], &parts[parts.len() - 1]);
        let all = scope.outwards().flat_map(|level| &level.frame.bindings);
        if let Ok(binding) =
            all.filter(|binding| binding.own_name.as_ref() == Some(&qualifier.name)).exactly_one()
            && let Some(node) = self.within(column, std::slice::from_ref(&binding.columns))
        {
            return (node, parts.len());
        }
        if has_struct_fields(self.dialect) {
            return (self.bare(&parts[0], scope), 1);
        }
        let is_no_table = self.dialect == SqlDialect::Oracle
            || routine.is_some_and(|routine| routine.needs_trigger)
            || scope.outwards().all(|level| level.frame.bindings.is_empty());
        if is_no_table && let Some(node) = self.undeclared(&parts[0], scope) {
            return (node, parts.len());
        }
        self.report_unknown_table(qualifier);
        (self.unknown(column), parts.len())
    }

    /// The bindings that `qualifier` names: an alias, or the last parts of a table's name.
    pub fn bindings<'b>(
        &mut self,
        qualifier: &[Ident],
        bindings: &'b [Binding],
    ) -> Vec<&'b Binding> {
        self.graph.spend(bindings.len());
        let (name, database) = qualifier.split_last().expect("a qualifier has a part");
        let in_database = |binding: &&Binding| match &binding.place {
            Some(Place::Table(table)) if binding.alias.is_none() => {
                let own = self.path(*table).parts().iter().rev().skip(1);
                own.zip(database.iter().rev())
                    .all(|(own, part)| CasePolicy::Insensitive.same(own, part.name.text()))
            }
            _ => database.is_empty() || binding.alias.is_none(),
        };
        let mut found = bindings
            .iter()
            .filter(|binding| binding.is_called(name))
            .filter(in_database)
            .collect_vec();
        let is_exact =
            |binding: &&Binding| binding.name().is_some_and(|own| own.text() == name.name.text());
        if found.len() > 1 && found.iter().any(is_exact) {
            found.retain(is_exact);
        }
        found
    }

    pub fn missing(&mut self, name: &Ident, bindings: &[&Binding]) -> NodeId {
        let mut behind = Vec::new();
        for binding in bindings {
            behind.push(binding.rows);
            behind.extend(binding.columns.nodes().take(1));
        }
        self.report_missing(name, &behind);
        self.unknown(name)
    }
}
