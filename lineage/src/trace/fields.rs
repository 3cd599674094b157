//! The fields of the structs, rows and records that a script builds. An array has those of its
//! elements. A stored column's fields are unknown, and each counts as the whole column.

use std::rc::Rc;

use itertools::Itertools;
use veinway_model::{DiagnosticKind, SqlDialect};

use super::Tracer;
use super::columns::{Column, Columns, Field, Rest};
use super::graph::{Node, NodeId, Step};
use crate::limits::with_stack;
use crate::name::Name;
use crate::syntax::is_among;
use crate::syntax::tree::{Ident, Text};

impl Tracer<'_> {
    pub fn fields_of(&mut self, node: NodeId) -> Option<Rc<Columns>> {
        if !self.graph.has_structs() || !self.graph.spend(1) {
            return None;
        }
        let step = match &self.graph.nodes()[node] {
            Node::Struct { fields, .. } => return Some(fields.clone()),
            Node::Step(step) if step.keeps_fields => step.computes.then_some(step.text),
            Node::Merge { .. } => None,
            _ => return None,
        };
        if let Some(known) = self.fields.get(&node) {
            return known.clone();
        }
        // A recursive CTE leads back here.
        self.fields.insert(node, None);
        let (mut shaped, mut others) = (Vec::new(), Vec::new());
        for input in self.graph.nodes()[node].inputs().to_vec() {
            match with_stack(|| self.fields_of(input)) {
                Some(fields) => shaped.push(fields),
                None => others.push(input),
            }
        }
        let fields = match &shaped[..] {
            [] => None,
            [only] if others.is_empty() => Some(only.clone()),
            _ => {
                // What a field shows as its expression is that of its own struct.
                let others = step.map_or(others.clone(), |text| match others.is_empty() {
                    true => Vec::new(),
                    false => vec![self.graph.add(Node::Step(Step::computed(text, others)))],
                });
                Some(self.combine_fields(&shaped, &others))
            }
        };
        self.fields.insert(node, fields.clone());
        fields
    }

    /// The fields of a value that is any of `shaped`, and that also depends on `others`. Structs of
    /// one size match by position unless they have the same names.
    fn combine_fields(&mut self, shaped: &[Rc<Columns>], others: &[NodeId]) -> Rc<Columns> {
        let is_whole = |columns: &Columns| columns.is_closed() && columns.fallback.is_none();
        let first = &shaped[0];
        let is_positional = |columns: &Columns| {
            is_whole(first)
                && is_whole(columns)
                && first.fields().len() == columns.fields().len()
                && !first.known().all(|own| {
                    own.name.as_ref().is_some_and(|name| columns.find(name).next().is_some())
                })
        };
        let (positional, named): (Vec<_>, Vec<_>) =
            shaped.iter().partition(|columns| is_positional(columns));
        let added = named
            .iter()
            .flat_map(|columns| columns.names())
            .filter(|name| first.find(name).next().is_none());
        let names = first
            .known()
            .map(|own| own.name.clone())
            .chain(added.unique().cloned().map(Some))
            .collect_vec();
        let mut fields = Vec::new();
        for (index, name) in names.into_iter().enumerate() {
            if !self.graph.spend(8 * shaped.len() + others.len()) {
                break;
            }
            let mut inputs =
                positional.iter().filter_map(|columns| Some(columns.at(index)?.node)).collect_vec();
            for (columns, name) in named.iter().cartesian_product(&name) {
                let name = Ident { name: name.clone(), quoted: false, at: self.at };
                inputs.extend(
                    columns
                        .find(&name.name)
                        .next()
                        .map(|own| own.node)
                        .or_else(|| self.within(&name, std::slice::from_ref(columns))),
                );
            }
            inputs.extend(others);
            fields.push(Field::Column(Column { name, node: self.graph.merge("", inputs) }));
        }
        let rests = shaped.iter().flat_map(|columns| columns.rests()).cloned().collect_vec();
        fields.extend(self.one_rest(&rests).map(|rest| {
            Field::Rest(Rc::new(Rest {
                values: [&rest.values, others].concat(),
                ..Rest::clone(&rest)
            }))
        }));
        let fallbacks = shaped.iter().filter_map(|columns| columns.fallback).collect_vec();
        let fallback =
            (!fallbacks.is_empty()).then(|| self.graph.merge("", [&fallbacks, others].concat()));
        Columns::with_fallback(fields, fallback)
    }

    /// The field at the end of `path`, or else the innermost value that holds it, and which of the two.
    pub fn field<'n>(
        &mut self,
        mut node: NodeId,
        path: impl IntoIterator<Item = &'n Name>,
    ) -> (NodeId, bool) {
        for name in path {
            let Some(fields) = self.fields_of(node) else { return (node, false) };
            let ident = Ident { name: name.clone(), quoted: false, at: self.at };
            let known = fields.find(name).next().map(|own| own.node);
            if known.is_none()
                && self.dialect == SqlDialect::Oracle
                && is_among(name.text(), &["COUNT", "FIRST", "LAST", "LIMIT"])
            {
                return (self.graph.open_merge(""), true);
            }
            match known.or_else(|| self.within(&ident, std::slice::from_ref(&fields))) {
                Some(field) => node = field,
                // A row of one column also stands for that column's value.
                None if let [Field::Column(only)] = fields.fields() => {
                    return with_stack(|| (self.field(only.node, [name]).0, false));
                }
                None => {
                    let message = format!(
                        "a struct or record has no field `{name}`, so all of its fields are taken"
                    );
                    self.diagnose(DiagnosticKind::Unresolved, self.at, message);
                    return (node, false);
                }
            }
            self.report.references.insert(node);
        }
        (node, true)
    }

    /// The same value, of which any field counts as the whole.
    pub fn without_fields(&mut self, value: NodeId) -> NodeId {
        self.graph.add(Node::Step(Step::computed(Text::default(), vec![value])))
    }

    /// The columns that `value.*` covers.
    pub fn spread(&mut self, value: NodeId) -> Rc<Columns> {
        self.fields_of(value).unwrap_or_else(|| Columns::new(vec![Field::rest_of_value(value)]))
    }

    /// `record`, with one field set to `value`, or with that added to what it may be.
    pub fn with_field(
        &mut self,
        record: NodeId,
        name: &Name,
        mut value: NodeId,
        adds: bool,
    ) -> NodeId {
        let old = self
            .fields_of(record)
            .unwrap_or_else(|| Columns::with_fallback(Vec::new(), Some(record)));
        if adds {
            let ident = Ident { name: name.clone(), quoted: false, at: self.at };
            let values = self
                .within(&ident, std::slice::from_ref(&old))
                .into_iter()
                .chain([value])
                .collect();
            value = self.graph.merge("SET", values);
        }
        let mut fields = self.fields_without(std::slice::from_ref(&old), &[]);
        match fields.iter_mut().find(|field| field.name() == Some(name)) {
            Some(field) => *field = Field::named(name.clone(), value),
            None => fields.push(Field::named(name.clone(), value)),
        }
        self.graph.add_struct(Columns::with_fallback(fields, old.fallback))
    }
}
