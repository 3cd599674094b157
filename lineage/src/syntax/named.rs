//! Operands that are names: columns, variables, and the calls that start with a name.

use sqlparser::tokenizer::Token;
use veinway_model::SqlDialect::*;

use super::reader::{Parsed, Reader, is_among};
use super::tokens::is_templated;
use super::tree::{Form, Ident, Leaf};
use crate::limits::MAX_NAME_PARTS;
use crate::name::Name;

impl Reader<'_, '_> {
    pub fn named_operand(&mut self) -> Parsed<Form> {
        let start = self.index();
        let mut parts = self.dotted()?;
        if self.dialect() == Bigquery && parts[0].quoted && !self.at_token(Token::LParen) {
            parts = self.split_quoted(parts);
        }
        // Snowflake's `model!method(…)`.
        if self.at_token(Token::ExclamationMark) && *self.peek(2) == Token::LParen {
            self.skip(1);
            parts.push(self.ident()?);
        }
        let last = parts[parts.len() - 1].name.clone();
        let is_outer_join_mark = *self.peek(1) == Token::Plus && *self.peek(2) == Token::RParen;
        if self.at_token(Token::LParen) && !is_outer_join_mark && !self.at_teradata_attributes() {
            // In PL/SQL, parentheses after a collection take an element.
            if self.dialect() == Oracle
                && parts.len() == 1
                && self
                    .state()
                    .locals
                    .borrow()
                    .declared
                    .iter()
                    .rev()
                    .take(500)
                    .any(|name| *name == last)
            {
                self.record(Leaf::Column(parts));
                return self.skip_item().map(|()| Form::Other);
            }
            if let Some(call) = self.users_call(&parts)? {
                self.record(Leaf::Call(Box::new(call)));
                return self.call_suffixes().map(|()| Form::Call(last));
            }
            parts.pop();
            if !parts.is_empty() && self.is_method(&last) {
                self.record(Leaf::Column(parts));
            } else if let [schema, ..] = &parts[..] {
                self.report_undefined_function(schema, &last);
            }
            return self.call(last);
        }
        if let Some(place) = self.column_number(1).filter(|_| self.at_token(Token::Period)) {
            self.record(Leaf::Numbered(parts, place));
        } else if matches!(self.peek(1), Token::Placeholder(_)) && self.at_token(Token::Period)
            || parts.len() > 1 && (last.is("NEXTVAL") || last.is("CURRVAL"))
        {
            self.record(Leaf::Constant(self.text_since(start)));
        } else if !self.grammar.lambda_parameters.borrow().contains(&parts[0].name) {
            self.record(Leaf::Column(parts));
        }
        Ok(Form::Column(last))
    }

    /// BigQuery lets one pair of quotes hold the whole name of a table, as a column's qualifier too.
    pub fn split_quoted(&self, mut parts: Vec<Ident>) -> Vec<Ident> {
        let first = parts[0].clone();
        if !is_templated(first.name.text()) {
            let pieces = first.name.text().split('.').take(MAX_NAME_PARTS);
            parts
                .splice(..1, pieces.map(|piece| Ident { name: Name::new(piece), ..first.clone() }));
        }
        parts
    }

    /// `column.method(…)` reads like `schema.function(…)`, so only the engines' own are known.
    fn is_method(&self, name: &Name) -> bool {
        #[rustfmt::skip]
        const TSQL: &[&str] = &[
            "value", "nodes", "query", "exist", "ToString", "GetAncestor", "GetDescendant", "GetLevel", "IsDescendantOf",
            "GetReparentedValue", "AsTextZM", "AsGml", "MakeValid", "Reduce", "Filter", "BufferWithTolerance",
            "EnvelopeCenter", "ReorientObject", "ShortestLineTo",
        ];
        const ORACLE: &[&str] =
            &["getClobVal", "getStringVal", "getNumberVal", "extract", "existsNode"];
        let is_spatial = || {
            name.text().strip_prefix("ST").is_some_and(|rest| {
                rest.starts_with(char::is_uppercase) && rest.contains(char::is_lowercase)
            })
        };
        match self.dialect() {
            Tsql | Generic => is_among(name.text(), TSQL) || is_spatial(),
            Oracle => is_among(name.text(), ORACLE),
            _ => false,
        }
    }

    /// `(TITLE 'x')` or `(FORMAT 'x')` after a column, rather than a function's arguments.
    fn at_teradata_attributes(&self) -> bool {
        let takes_value =
            is_among(self.word(1), &["TITLE", "FORMAT", "NAMED"]) && self.starts_operand(2);
        let is_type =
            is_among(self.word(1), &["INTEGER", "CHAR", "VARCHAR", "DECIMAL", "CASESPECIFIC"]);
        self.dialect() == Teradata && (takes_value || is_type)
    }

    /// The place, from 0, of the column that Snowflake's `$1` stands for.
    pub fn column_number(&self, ahead: usize) -> Option<usize> {
        let Token::Placeholder(text) = self.peek(ahead) else { return None };
        let number: usize = text.strip_prefix('$')?.parse().ok()?;
        number.checked_sub(1).filter(|_| self.dialect() == Snowflake)
    }

    /// A `?` is the variable whose name is its number.
    pub fn placeholder(&mut self) {
        let (start, number) = (self.index(), self.grammar.placeholders.get() + 1);
        self.grammar.placeholders.set(number);
        self.skip(1);
        self.record(Leaf::Variable(Name::new(&number.to_string()), self.text_since(start)));
    }

    /// A variable's name with its `@`, and without its `:` or `$`.
    pub fn variable(&mut self) -> Parsed<Name> {
        let mark = if matches!(self.peek(0), Token::AtSign | Token::AtAt) { "@" } else { "" };
        while matches!(self.peek(0), Token::AtSign | Token::AtAt | Token::Colon) {
            self.skip(1);
        }
        let name = match self.peek(0) {
            Token::Placeholder(text) | Token::Number(text, _) => {
                Name::new(text.trim_start_matches('$'))
            }
            _ => Name::new(&format!("{mark}{}", self.name_text()?.0)),
        };
        self.skip(1);
        Ok(name)
    }

    pub fn variable_operand(&mut self) -> Parsed<()> {
        let start = self.index();
        let name = self.variable()?;
        self.record(Leaf::Variable(name, self.text_since(start)));
        Ok(())
    }
}
