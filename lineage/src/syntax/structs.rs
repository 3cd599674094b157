//! Expressions that build a struct, and those that pass one on with its fields.

use sqlparser::tokenizer::Token;
use veinway_model::SqlDialect::*;

use super::literal::string_value;
use super::reader::{Parsed, Reader, is_among};
use super::tree::*;
use crate::name::Name;

/// Functions whose result has the fields of their first argument, or of its elements.
#[rustfmt::skip]
const KEEP_FIRST: &[&str] = &[
    "ARRAY_AGG", "ARRAY_CONCAT_AGG", "ANY_VALUE", "ARBITRARY", "COLLECT_LIST", "COLLECT_SET", "LIST", "FIRST", "LAST",
    "FIRST_VALUE", "LAST_VALUE", "NTH_VALUE", "LAG", "LEAD", "MAX", "MIN", "MAX_BY", "MIN_BY", "ARG_MAX", "ARG_MIN",
    "ELEMENT_AT", "EXPLODE", "EXPLODE_OUTER", "INLINE", "INLINE_OUTER", "UNNEST", "SORT_ARRAY", "ARRAY_REVERSE",
    "ARRAY_DISTINCT", "ARRAY_FIRST", "ARRAY_LAST", "NULLIF", "OFFSET", "SAFE_OFFSET", "ORDINAL", "SAFE_ORDINAL",
];

/// Those whose result has the fields of any argument.
const KEEP_ALL: &[&str] = &["ARRAY", "ARRAY_CONCAT", "COALESCE", "IFNULL", "NVL", "IF", "IFF"];

/// Which arguments give their fields to a function's result, if any do.
pub fn passed_on(function: &Name, count: usize) -> Option<std::ops::Range<usize>> {
    match function.text() {
        name if is_among(name, KEEP_FIRST) => Some(0..count.min(1)),
        name if is_among(name, KEEP_ALL) => {
            Some(usize::from(name.len() <= 3 && name.starts_with(['i', 'I'])).min(count)..count)
        }
        _ => None,
    }
}

impl Reader<'_, '_> {
    /// Reads `STRUCT(…)`, `STRUCT<…>(…)` or `named_struct(…)`, if that comes next.
    pub fn struct_value(&mut self) -> Parsed<bool> {
        let is_typed =
            self.at("STRUCT") && *self.peek(1) == Token::Lt && self.dialect() == Bigquery;
        let is_named = self.at_call("named_struct") && string_value(self.peek(2)).is_some();
        if !is_typed && !is_named && !self.at_call("STRUCT") && !self.at_call("struct_pack") {
            return Ok(false);
        }
        self.skip(1);
        let names = if is_typed { self.field_names()? } else { Vec::new() };
        let mut items = self.parenthesized(|reader| match reader.peek(0) {
            Token::RParen => Ok(Vec::new()),
            _ => reader.list(|reader| reader.struct_field(is_named)),
        })?;
        for (item, name) in items.iter_mut().zip(names) {
            if let Item::Value(_, aliases) = item {
                *aliases = Vec::from_iter(name);
            }
        }
        self.record(Leaf::Struct(items));
        Ok(true)
    }

    /// Reads DuckDB's `{'name': value, …}`, from the brace.
    pub fn struct_literal(&mut self) -> Parsed<()> {
        self.skip(1);
        let items = self.list(|reader| reader.struct_field(true))?;
        self.record(Leaf::Struct(items));
        self.expect_token(Token::RBrace)
    }

    fn struct_field(&mut self, has_name_first: bool) -> Parsed<Item> {
        if !has_name_first && *self.peek(1) != Token::Assignment {
            return self.select_item();
        }
        let name = self.ident()?;
        self.skip(1);
        Ok(Item::Value(self.expr()?, vec![name]))
    }

    /// Those in `<name type, …>`, where a field may have only a type.
    fn field_names(&mut self) -> Parsed<Vec<Option<Ident>>> {
        let start = self.index();
        self.skip_type_parameters()?;
        let end = self.index();
        self.seek(start + 1);
        let mut names = Vec::new();
        while self.index() < end {
            let is_named = self.name_text().is_ok() && matches!(self.peek(1), Token::Word(_));
            names.push(is_named.then(|| self.ident()).transpose()?);
            while self.index() < end && !self.eat_token(Token::Comma) {
                self.skip_item()?;
                // The `>>` that ends a type within the last field also ends the struct.
                self.skip_type_parameters()?;
            }
        }
        self.seek(end);
        Ok(names)
    }

    /// Makes all that has been read from `first_leaf` on the struct of which `field` is taken.
    pub fn take_field(&self, first_leaf: usize, start: usize, field: &Name) {
        let mut leaves = self.grammar.leaves.borrow_mut();
        match &mut leaves[first_leaf..] {
            [] => {}
            [Leaf::Field(_, path)] => path.push(field.clone()),
            _ if self.deepen().is_ok() => {
                let keeps_fields = !self.grammar.hides_fields.take();
                let leaves_of_struct = leaves.split_off(first_leaf);
                let whole = Expr {
                    text: self.text_since(start),
                    leaves: leaves_of_struct,
                    keeps_fields,
                    form: Form::Other,
                };
                leaves.push(Leaf::Field(Box::new(whole), vec![field.clone()]));
            }
            _ => {}
        }
    }
}
