//! Cursors, and the variables of loops.

use sqlparser::tokenizer::Token;
use veinway_model::DiagnosticKind;
use veinway_model::SqlDialect::*;

use super::reader::{Parsed, Reader, bare_word, is_among};
use super::tree::*;
use crate::name::Name;

impl Reader<'_, '_> {
    /// Reads from after the word `CURSOR`, or in Oracle from after the name.
    pub fn cursor(&mut self, name: Name) -> Parsed<Vec<StatementKind>> {
        self.state().locals.borrow_mut().cursors.insert(name.clone());
        let parameters = if self.at_token(Token::LParen) { self.parameters()? } else { Vec::new() };
        self.skip_until(|reader| {
            reader.at_any(&["FOR", "IS"]) || reader.dialect() == Tsql && reader.at_next_statement()
        })?;
        let mut kinds = vec![StatementKind::Declare(name.clone(), None)];
        if self.eat_any(&["FOR", "IS"]) {
            if self.at_query_in_parentheses(0) {
                kinds.push(StatementKind::Cursor {
                    name,
                    parameters,
                    query: Box::new(self.query()?),
                });
            } else {
                // Snowflake's result set, or a prepared statement.
                kinds.push(StatementKind::Assign(vec![name.into()], Value::Expr(self.expr()?)));
            }
        }
        Ok(kinds)
    }

    /// Reads from after `OPEN`.
    pub fn open(&mut self) -> Parsed<Vec<StatementKind>> {
        if self.at_any(&["SYMMETRIC KEY", "MASTER KEY"]) {
            return self.skip_statement().map(|()| Vec::new());
        }
        self.eat("GLOBAL");
        let name = self.variable()?;
        self.eat_any(&["NO SCROLL", "SCROLL"]);
        if self.eat("FOR") {
            return self.rows_into(vec![name.into()]);
        }
        self.eat("USING");
        Ok(vec![self.opening(name)?])
    }

    fn opening(&mut self, name: Name) -> Parsed<StatementKind> {
        let arguments =
            if self.at_token(Token::LParen) { self.named_arguments()? } else { Vec::new() };
        Ok(StatementKind::Open(name, arguments))
    }

    /// A query, or else the text of one.
    fn rows_into(&mut self, targets: Vec<Target>) -> Parsed<Vec<StatementKind>> {
        if self.at_query_in_parentheses(0) || self.at_write() {
            return Ok(vec![StatementKind::Assign(targets, Value::Rows(Box::new(self.query()?)))]);
        }
        self.eat("EXECUTE");
        self.dynamic_sql(targets)
    }

    /// Reads from after `FETCH`.
    pub fn fetch(&mut self) -> Parsed<Vec<StatementKind>> {
        let start = self.index();
        self.skip_until(|reader| {
            reader.at_any(&["INTO", "BULK COLLECT"]) || reader.at_next_statement()
        })?;
        let (end, is_bulk) = (self.index(), self.at("BULK"));
        if end == start {
            return self.expected("a cursor");
        }
        let is_marked = end > start + 1 && self.parser.token_at(end - 2).token == Token::AtSign;
        self.seek(end - 1 - usize::from(is_marked));
        let cursor = self.variable_value()?;
        if !self.eat_any(&["INTO", "BULK COLLECT INTO"]) {
            return Ok(Vec::new());
        }
        let targets = self.targets()?;
        if is_bulk {
            self.after("LIMIT", Self::expr)?;
        }
        Ok(vec![StatementKind::Assign(targets, Value::Expr(cursor))])
    }

    /// A variable's name as an expression.
    pub fn variable_value(&mut self) -> Parsed<Expr> {
        let (start, name) = (self.index(), self.variable()?);
        let text = self.text_since(start);
        Ok(Expr { text, leaves: vec![Leaf::Variable(name, text)], ..Expr::default() })
    }

    /// Reads from after `FOR`, `FOREACH` or `FORALL` to the body.
    pub fn loop_variable(&mut self, is_forall: bool) -> Parsed<Vec<StatementKind>> {
        let targets = self.targets()?;
        let mut kinds = Vec::new();
        if let [Target { variable, field: None, .. }] = &targets[..]
            && !matches!(self.dialect(), Postgres | Redshift)
        {
            kinds.push(self.declared(variable.clone(), None));
        }
        self.after("SLICE", Self::expr)?;
        if !self.eat_any(&["IN", "AS"]) {
            return self.expected("IN");
        }
        self.skip(if self.ahead_is(1, "CURSOR FOR") { 3 } else { 0 });
        let is_cursor = self
            .name_text()
            .is_ok_and(|(name, _)| self.state().locals.borrow().cursors.contains(&Name::new(name)));
        if self.at_query_in_parentheses(0) || self.at_write() || self.at("EXECUTE") {
            kinds.extend(self.rows_into(targets)?);
        } else if is_cursor && *self.peek(1) != Token::Period {
            let (name, cursor) = (Name::new(self.name_text()?.0), self.variable_value()?);
            kinds
                .extend([self.opening(name)?, StatementKind::Assign(targets, Value::Expr(cursor))]);
        } else if self.eat("ARRAY")
            || *self.peek(1) != Token::Period && is_among(self.word(1), &["DO", "LOOP"])
        {
            kinds.push(StatementKind::Assign(targets, Value::Expr(self.expr()?)));
        } else {
            // A counter's bounds give it no value of a table's.
            let (start, at) = (self.index(), self.position());
            self.skip_until(|reader| {
                reader.at_any(&["LOOP", "DO"])
                    || is_forall && (reader.at_write() || reader.at("EXECUTE"))
            })?;
            let tokens = (start..self.index()).map(|index| &self.parser.token_at(index).token);
            if !is_forall
                && !self.written_since(start).contains("..")
                && !tokens.clone().any(|token| is_among(bare_word(token), &["TO"]))
            {
                self.report(
                    DiagnosticKind::Unresolved,
                    at,
                    "the cursor of this loop is not declared in the script".into(),
                );
            }
            kinds.push(StatementKind::Assign(targets, Value::Expr(Expr::default())));
        }
        Ok(kinds)
    }
}
