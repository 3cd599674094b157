//! `*`, and the clauses that edit it.

use std::rc::Rc;

use itertools::Itertools;

use super::Tracer;
use super::columns::{Columns, Field};
use super::graph::NodeId;
use super::scope::Scope;
use crate::name::Name;
use crate::syntax::tree::{Ident, Position, Star};

impl<'a> Tracer<'a> {
    /// The columns that `*` or `qualifier.*` covers. A stored struct's fields all come from its column.
    pub fn starred(&mut self, qualifier: &[Ident], scope: &Scope) -> Vec<Rc<Columns>> {
        if qualifier.is_empty() {
            return scope.frame.visible.clone();
        }
        for level in scope.outwards() {
            if let Some(binding) = self.bindings(qualifier, &level.frame.bindings).first() {
                return match binding.columns.fallback {
                    Some(value) if binding.is_generator => {
                        vec![Columns::new(vec![Field::rest_of_value(value)])]
                    }
                    _ => vec![binding.columns.clone()],
                };
            }
        }
        let (value, is_within) = self.resolve(qualifier, scope);
        vec![if is_within {
            Columns::new(vec![Field::rest_of_value(value)])
        } else {
            self.spread(value)
        }]
    }

    pub fn whole_row(&mut self, segments: &[Rc<Columns>], at: Position) -> NodeId {
        self.report_unknown_star(segments, at);
        let fields = self.fields_without(segments, &[]);
        self.graph.add_struct(Columns::new(fields))
    }

    pub fn star(&mut self, star: &'a Star, scope: &Scope, fields: &mut Vec<Field>) {
        let segments = match &star.of {
            Some(value) => {
                let value = self.step(None, value, scope);
                vec![self.spread(value)]
            }
            None => self.starred(&star.qualifier, scope),
        };
        self.report_unknown_star(&segments, star.at.unwrap_or(self.at));
        let all = segments.iter().flat_map(|columns| columns.fields());
        let edits = star.except.len() + star.replace.len() + star.rename.len();
        if !self.graph.spend(all.clone().map(Field::weight).sum::<usize>() * (16 + edits)) {
            return;
        }
        let mut except = Vec::new();
        for parts in &star.except {
            // Leaving out a struct's field keeps the column.
            if parts.len() == 1 || !self.resolve(parts, scope).1 {
                except.push(&parts[parts.len() - 1]);
            }
        }
        let edited = except.iter().copied().chain(star.replace.iter().map(|(_, name)| name));
        for name in edited.chain(star.rename.iter().map(|(name, _)| name)) {
            let found = segments.iter().flat_map(|columns| columns.find(&name.name)).next();
            self.report.references.extend(found.map(|column| column.node));
            if found.is_none() && segments.iter().all(|columns| columns.is_closed()) {
                self.missing(name, &scope.frame.bindings.iter().collect_vec());
            }
        }
        let except = except.into_iter().map(|name| name.name.clone()).collect_vec();
        let mut kept = all.filter_map(|field| field.without(&except)).collect_vec();
        for (value, name) in &star.replace {
            let node = self.step(Some(name.name.clone()), value, scope);
            replace_field(&mut kept, &name.name, Field::named(name.name.clone(), node));
        }
        for (from, to) in &star.rename {
            if let Some(node) = self.within(from, &segments) {
                replace_field(&mut kept, &from.name, Field::named(to.name.clone(), node));
            }
        }
        fields.extend(kept);
    }
}

/// Puts `new` in the place of the column called `name`. If that column is among unknown ones, then so
/// is its position, so `new` goes between two runs of them.
fn replace_field(fields: &mut Vec<Field>, name: &Name, new: Field) {
    if let Some(field) = fields.iter_mut().find(|field| field.name() == Some(name)) {
        *field = new;
    } else if let Some(index) = fields.iter().position(|field| field.column().is_none())
        && let Some(rest) = fields[index].without(std::slice::from_ref(name))
    {
        fields.splice(index..=index, [rest.clone(), new, rest]);
    }
}
