//! Functions that make rows. Every output depends on the arguments.

use std::rc::Rc;

use itertools::Itertools;
use veinway_model::SqlDialect;

use super::Tracer;
use super::columns::{Columns, Field};
use super::graph::{Node, NodeId, Step};
use super::scope::{Binding, Frame, Scope};
use crate::dialect::{fold_column, has_struct_fields};
use crate::name::Name;
use crate::syntax::tree::*;

enum Outputs {
    Named(&'static [&'static str]),
    /// One column, called as the alias is. It may be a struct, whose fields are then in scope.
    Element,
    Unknown,
}

#[rustfmt::skip]
fn outputs(function: &Name) -> Outputs {
    Outputs::Named(match function.text().to_ascii_lowercase().as_str() {
        "explode" | "explode_outer" => &["col"],
        "posexplode" | "posexplode_outer" => &["pos", "col"],
        "flatten" => &["seq", "key", "path", "index", "value", "this"],
        "split_to_table" | "strtok_split_to_table" => &["seq", "index", "value"],
        "string_split" | "json_array_elements" | "jsonb_array_elements" | "json_array_elements_text"
        | "jsonb_array_elements_text" => &["value"],
        "openjson" => &["key", "value", "type"],
        "json_each" | "jsonb_each" | "json_each_text" | "jsonb_each_text" | "each" => &["key", "value"],
        "range" => &["id"],
        "generator" => &[],
        "unnest" | "generate_series" | "generate_subscripts" | "regexp_split_to_table" | "regexp_matches"
        | "string_to_table" | "json_object_keys" | "jsonb_object_keys" => return Outputs::Element,
        _ => return Outputs::Unknown,
    })
}

impl<'a> Tracer<'a> {
    pub fn generator(
        &mut self,
        call: &'a Generator,
        alias: Option<&Alias>,
        siblings: &Scope,
    ) -> Binding {
        let (start, first_hole) = (self.rows.len(), self.holes.len());
        let function = &call.function.name;
        let table = call.arguments.iter().enumerate().find_map(|(index, argument)| match &argument
            .leaves[..]
        {
            [Leaf::Table(query)] => Some((index, query)),
            _ => None,
        });
        let columns = match table {
            Some((index, query)) => self.table_function(call, index, query, siblings),
            None => {
                let arguments = call
                    .arguments
                    .iter()
                    .map(|argument| self.inputs(argument, siblings))
                    .collect_vec();
                self.generated(call, alias, arguments, first_hole)
            }
        };
        let binding = Binding::new(None, columns, self.take_rows(start));
        Binding { own_name: Some(function.clone()), is_generator: table.is_none(), ..binding }
    }

    fn generated(
        &mut self,
        call: &Generator,
        alias: Option<&Alias>,
        arguments: Vec<Vec<NodeId>>,
        first_hole: usize,
    ) -> Rc<Columns> {
        let function = &call.function.name;
        let holes = self.holes_in(call.text, first_hole);
        let opens_structs =
            ["unnest", "inline", "inline_outer", "table"].iter().any(|name| function.is(name));
        let keeps_fields =
            (opens_structs || function.is("explode") || function.is("explode_outer"))
                && matches!(&call.arguments[..], [only] if only.keeps_fields);
        let step = |inputs| {
            Node::Step(Step {
                keeps_fields,
                holes: holes.clone(),
                ..Step::computed(call.text, inputs)
            })
        };
        let value = self.graph.add(step(arguments.concat()));
        let built = self.fields_of(value).filter(|_| opens_structs);
        let aliased = alias.map_or(&[][..], |alias| &alias.columns);
        let listed = if aliased.is_empty() { &call.columns } else { aliased };
        let mut fields =
            listed.iter().map(|column| Field::named(column.name.clone(), value)).collect_vec();
        let counts_in_list =
            call.counter.is_some() && !aliased.is_empty() && fields.len() > arguments.len().max(1);
        // `UNNEST(a, b)` zips its arrays, each into a column of its own.
        if function.is("unnest")
            && arguments.len() > 1
            && arguments.len() + usize::from(counts_in_list) == fields.len()
        {
            for ((field, column), inputs) in fields.iter_mut().zip(listed).zip(arguments) {
                *field = Field::named(column.name.clone(), self.graph.add(step(inputs)));
            }
        }
        let (mut fallback, mut implied) = (None, Vec::new());
        match outputs(function) {
            _ if let Some(built) = built.filter(|built| {
                listed.is_empty() || listed.len() == built.fields().len() && listed.len() > 1
            }) =>
            {
                // A Postgres or BigQuery alias names the element, and its fields are in scope too.
                fields = self.renamed(&built, listed).fields().to_vec();
                implied.extend(alias.map(|alias| Field::named(alias.name.name.clone(), value)));
                fallback = built.fallback;
            }
            _ if !listed.is_empty() => {}
            Outputs::Named(names) => {
                // A map gives these instead.
                if names.ends_with(&["col"]) {
                    implied.extend(["key", "value"].map(|name| self.output(name, value)));
                }
                fields.extend(names.iter().map(|name| self.output(name, value)));
                let has_more = function.text().to_ascii_lowercase().contains("explode")
                    || self.dialect == SqlDialect::Sqlite;
                fallback = has_more.then_some(value);
            }
            Outputs::Element if alias.is_some() || self.dialect != SqlDialect::Bigquery => {
                fields.push(Field::named(
                    alias.map_or(function, |alias| &alias.name.name).clone(),
                    value,
                ));
                fallback = Some(value);
            }
            _ => fields.push(Field::rest_of_value(value)),
        }
        fields.extend(
            call.counter.clone().filter(|_| !counts_in_list).map(|name| Field::named(name, value)),
        );
        let is_scalar = |argument: &Expr| match &argument.form {
            Form::Call(name) => ["split", "generate_", "regexp_", "json_", "sequence"]
                .iter()
                .any(|start| name.text().to_ascii_lowercase().starts_with(start)),
            _ => argument
                .leaves
                .iter()
                .all(|leaf| matches!(leaf, Leaf::Constant(_) | Leaf::Variable(..))),
        };
        let may_have_fields = opens_structs
            && listed.is_empty()
            && has_struct_fields(self.dialect)
            && !call.arguments.iter().all(is_scalar)
            && self.fields_of(value).is_none();
        let mut columns = Columns::of(fields, fallback);
        (columns.implied, columns.may_have_fields) = (implied, may_have_fields);
        Rc::new(columns)
    }

    fn output(&self, name: &str, value: NodeId) -> Field {
        Field::named(Name::new(&fold_column(self.dialect, name, false)), value)
    }

    /// A function of a table keeps that table's columns. Flink's windows add three from the time column.
    fn table_function(
        &mut self,
        call: &'a Generator,
        index: usize,
        table: &'a Query,
        siblings: &Scope,
    ) -> Rc<Columns> {
        let input = self.query(table, siblings.outer);
        self.rows.push(input.rows);
        let frame = Frame::of(Binding::new(None, input.columns.clone(), input.rows));
        let others = call.arguments.iter().enumerate().filter(|(other, _)| *other != index);
        let inputs = others
            .flat_map(|(_, argument)| self.inputs(argument, &Scope::of(&frame, Some(siblings))))
            .collect();
        let value = self.graph.add(Node::Step(Step::computed(call.text, inputs)));
        if !["TUMBLE", "HOP", "CUMULATE", "SESSION"]
            .iter()
            .any(|window| call.function.name.is(window))
        {
            let fields = self.fields_without(&frame.visible, &[]);
            let everything = self.graph.merge("*", input.columns.nodes().chain([value]).collect());
            return Columns::with_fallback(fields, Some(everything));
        }
        let added =
            ["window_start", "window_end", "window_time"].map(|name| self.output(name, value));
        let names = added.iter().filter_map(Field::name).cloned().collect_vec();
        Columns::new(self.fields_without(&frame.visible, &names).into_iter().chain(added).collect())
    }

    pub fn unnested(&mut self, array: NodeId, name: &Ident) -> Binding {
        let columns =
            Columns::with_fallback(vec![Field::named(name.name.clone(), array)], Some(array));
        Binding {
            is_generator: true,
            ..Binding::new(Some(name.name.clone()), columns, self.graph.open_merge(""))
        }
    }

    /// Adds the outputs of a Hive generator that stands in a select list without aliases.
    pub fn spread_generator(
        &mut self,
        form: &Form,
        value: NodeId,
        fields: &mut Vec<Field>,
        fallback: &mut Option<NodeId>,
    ) -> bool {
        let (Form::Call(function), SqlDialect::Hive | SqlDialect::Spark | SqlDialect::Databricks) =
            (form, self.dialect)
        else {
            return false;
        };
        match outputs(function) {
            Outputs::Named(names @ [.., "col"]) => {
                fields.extend(names.iter().map(|name| self.output(name, value)));
                // A map gives `key` and `value` instead.
                *fallback = Some(value);
            }
            _ if ["inline", "inline_outer", "json_tuple", "parse_url_tuple", "stack"]
                .iter()
                .any(|name| function.is(name)) =>
            {
                fields.extend_from_slice(self.spread(value).fields());
            }
            _ => return false,
        }
        true
    }
}
