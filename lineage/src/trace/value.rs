//! One expression: the node for its value, and what each of its leaves adds to it.

use std::rc::Rc;

use veinway_model::SqlDialect;

use super::Tracer;
use super::columns::{Column, Columns, Field, Rest};
use super::graph::{Hole, Node, NodeId, Step};
use super::scope::Scope;
use crate::limits::with_stack;
use crate::name::Name;
use crate::syntax::tree::*;

impl<'a> Tracer<'a> {
    /// The node for the value of `expr`.
    pub fn step(&mut self, name: Option<Name>, expr: &'a Expr, scope: &Scope) -> NodeId {
        let first_hole = self.holes.len();
        let (inputs, computes) = match (&expr.form, &expr.leaves[..]) {
            (Form::Column(_), [Leaf::Column(parts)]) => {
                let (node, takes_field) = with_stack(|| self.resolve(parts, scope));
                (vec![node], takes_field)
            }
            _ => (with_stack(|| self.inputs(expr, scope)), true),
        };
        let holes = if computes { self.holes_in(expr.text, first_hole) } else { Vec::new() };
        // A field of a stored struct does not have that struct's fields.
        let keeps_fields =
            expr.keeps_fields && (!computes || !matches!(expr.form, Form::Column(_)));
        self.graph.add(Node::Step(Step {
            name,
            text: expr.text,
            computes,
            keeps_fields,
            inputs,
            holes,
        }))
    }

    /// Those that have been met in `text` since there were `first` of them.
    pub fn holes_in(&mut self, text: Text, first: usize) -> Vec<Hole> {
        let met = self.holes.get(first..).unwrap_or_default();
        self.graph.spend(met.len());
        let is_inside =
            |hole: &&Hole| text.bytes.start <= hole.bytes.start && hole.bytes.end <= text.bytes.end;
        let mut holes: Vec<Hole> = met.iter().filter(is_inside).copied().collect();
        holes.sort_by_key(|hole| (hole.bytes.start, !hole.bytes.end));
        holes
    }

    pub fn inputs(&mut self, expr: &'a Expr, scope: &Scope) -> Vec<NodeId> {
        let mut inputs = Vec::with_capacity(expr.leaves.len());
        expr.leaves.iter().for_each(|leaf| self.leaf(leaf, scope, &mut inputs));
        inputs
    }

    pub fn leaf(&mut self, leaf: &'a Leaf, scope: &Scope, inputs: &mut Vec<NodeId>) {
        match leaf {
            _ if self.graph.is_exhausted() => {}
            Leaf::Column(parts) => inputs.push(self.resolve(parts, scope).0),
            Leaf::Member(parts) => {
                let named = if self.means_row(&parts[0], scope) { parts } else { &parts[..1] };
                let (value, _) = self.resolve(named, scope);
                inputs
                    .push(self.field(value, parts[named.len()..].iter().map(|part| &part.name)).0);
            }
            Leaf::Numbered(qualifier, place) => {
                let segments = self.starred(qualifier, scope);
                let fields = segments.iter().flat_map(|columns| columns.fields());
                self.graph.spend(fields.clone().take(*place).count());
                match fields.clone().map_while(Field::column).nth(*place) {
                    Some(found) => inputs.push(found.node),
                    None if !segments.is_empty() && segments.iter().all(|own| own.is_closed()) => {
                        self.check_count(None, place + 1, fields.count(), self.at);
                    }
                    None if segments.is_empty() => {
                        inputs.extend(self.read_variable(&Name::new(&(place + 1).to_string())))
                    }
                    // A file's fields have only numbers.
                    None if let Some(rest) =
                        fields.clone().find_map(|field| self.rest_of_file(field)) =>
                    {
                        inputs.push(self.of_rest(rest, &Name::new(&format!("${}", place + 1))));
                    }
                    None => self.report_unknown_star(&segments, self.at),
                }
            }
            Leaf::Variable(name, text) if let Some(node) = self.read_variable(name) => {
                self.holes.push(Hole { bytes: text.bytes, node });
                inputs.push(node);
            }
            Leaf::Constant(text) | Leaf::Variable(_, text) => {
                inputs.push(self.graph.add(Node::Constant(*text)))
            }
            Leaf::Struct(items) => {
                let fields = self.struct_fields(items, scope);
                inputs.push(self.graph.add_struct(fields));
            }
            Leaf::Field(whole, path) => {
                let whole = self.step(None, whole, scope);
                let (field, is_exact) = self.field(whole, path);
                inputs.push(if is_exact { field } else { self.without_fields(field) });
            }
            Leaf::Call(call) => {
                let (result, arguments) = self.call(call, Some(scope));
                self.rows.push(result.rows);
                let fields = self.fields_of(result.value);
                // A query's one column is the function's value, and no struct.
                let only = fields
                    .as_ref()
                    .filter(|fields| fields.fields().len() == 1)
                    .and_then(|fields| fields.at(0));
                let value = only.map_or(result.value, |only| only.node);
                inputs.push(value);
                // An argument may decide the result by an `IF` alone.
                if self.fields_of(value).is_none() {
                    inputs.extend(arguments);
                }
            }
            Leaf::Set(name) if self.names_value(name, scope) => {
                inputs.push(self.resolve(&name.parts, scope).0)
            }
            Leaf::Set(name) => {
                let table = self.table(name);
                self.rows.push(table.rows);
                inputs.push(self.whole_row(&[table.columns], name.last().at));
            }
            Leaf::Star(qualifier) => {
                let segments = self.starred(qualifier, scope);
                inputs.push(
                    self.whole_row(&segments, qualifier.first().map_or(self.at, |first| first.at)),
                );
            }
            Leaf::Window(name) => inputs.extend(scope.frame.windows.get(&name.name)),
            Leaf::Query(query) | Leaf::Table(query) => {
                let relation = self.query(query, Some(scope));
                self.rows.push(relation.rows);
                self.graph.spend(relation.columns.fields().len());
                if matches!(leaf, Leaf::Query(_)) {
                    self.rely_on_width(&relation.columns);
                }
                let is_struct = matches!(&query.first, Term::Select(select) if select.is_struct);
                if is_struct
                    || relation.columns.fields().len() > 1 && matches!(leaf, Leaf::Query(_))
                {
                    inputs.push(self.graph.add_struct(relation.columns));
                } else {
                    inputs.extend(relation.columns.nodes());
                }
            }
            Leaf::Exists(query) => {
                // The columns of an `EXISTS` do not matter, so unknown ones leave nothing untold.
                let was_quiet = std::mem::replace(&mut self.report.ignores_unknown_stars, true);
                let relation = self.query(query, Some(scope));
                self.report.ignores_unknown_stars = was_quiet;
                self.rows.push(relation.rows);
            }
        }
    }

    fn struct_fields(&mut self, items: &'a [Item], scope: &Scope) -> Rc<Columns> {
        let mut fields = Vec::with_capacity(items.len());
        for item in items {
            match item {
                Item::Unknown => fields.push(Field::rest_of_value(self.graph.open_merge(""))),
                Item::Star(star) => self.star(star, scope, &mut fields),
                Item::Value(value, aliases) => {
                    let name = aliases
                        .first()
                        .map(|alias| alias.name.clone())
                        .or_else(|| self.implicit_name(&value.form));
                    let is_numbered = matches!(
                        self.dialect,
                        SqlDialect::Hive | SqlDialect::Spark | SqlDialect::Databricks
                    );
                    let name =
                        name.filter(|_| self.dialect != SqlDialect::Hive || !aliases.is_empty());
                    let name = name.or_else(|| {
                        is_numbered.then(|| Name::new(&format!("col{}", fields.len() + 1)))
                    });
                    fields.push(Field::Column(Column {
                        node: self.step(name.clone(), value, scope),
                        name,
                    }));
                }
            }
        }
        Columns::new(fields)
    }

    /// Whether the name after ClickHouse's `IN` is that of an array, and not of a table.
    fn names_value(&self, name: &TableName, scope: &Scope) -> bool {
        let own = &name.last().name;
        let is_here = |level: &Scope| {
            level.frame.aliases.contains_key(own)
                || level.frame.visible.iter().any(|columns| columns.find(own).next().is_some())
        };
        self.named_expressions.contains_key(own) || scope.outwards().any(is_here)
    }

    fn rest_of_file<'f>(&self, field: &'f Field) -> Option<&'f Rest> {
        let Field::Rest(rest) = field else { return None };
        rest.tables.iter().all(|table| self.script.is_file(self.path(*table))).then_some(rest)
    }
}
