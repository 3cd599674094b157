//! The statements that only procedural languages have, and which grammar reads each.

use sqlparser::tokenizer::Token;
use veinway_model::SqlDialect::*;

use super::reader::{Parsed, Reader, is_among};
use super::tree::*;
use crate::name::Name;

/// Statements of procedural languages that move no data.
#[rustfmt::skip]
const INERT: &[&str] = &[
    "NULL", "GOTO", "LEAVE", "ITERATE", "BREAK", "CLOSE", "MOVE", "SIGNAL", "RESIGNAL", "GET DIAGNOSTICS",
    "GET STACKED", "GET CURRENT", "PRAGMA",
];

impl Reader<'_, '_> {
    /// Reads a statement that only a procedural language has, if one comes next.
    pub fn procedural_statement(&mut self) -> Parsed<Option<Vec<StatementKind>>> {
        let (dialect, is_procedural) = (self.dialect(), self.context().is_procedural);
        Ok(Some(if self.at_assignment() {
            self.variable_assignment()?
        } else if self.eat("LET") {
            self.variable_declaration()?
        } else if self.eat("DECLARE") {
            self.declare()?
        } else if self.eat("OPEN") {
            self.open()?
        } else if self.eat("FETCH") {
            self.fetch()?
        } else if self.at("CALL") || self.at_function_call() {
            self.skip(1);
            self.call_statement(None)?
        } else if self.eat("PREPARE") {
            self.prepare()?
        } else if self.at_any(&["EXECUTE", "EXEC"]) {
            self.execute()?
        } else if self.at("DO") && dialect != Mysql {
            self.anonymous_block()?
        } else if self.at("PERFORM") {
            let select = Term::Select(Box::new(self.select(Vec::new())?));
            vec![StatementKind::Assign(
                Vec::new(),
                Value::Rows(Box::new(self.query_after(select)?)),
            )]
        } else if self.eat_any(&["RETURN", "PIPE ROW"]) {
            self.return_statement()?
        } else if self.eat_any(&["EXIT", "CONTINUE"]) {
            self.skip_until(|reader| reader.at("WHEN") || reader.at_next_statement())?;
            Vec::from_iter(self.after("WHEN", Self::expr)?.map(StatementKind::Evaluate))
        } else if self.eat_any(&["ASSERT", "DO"]) || dialect == Tsql && self.eat("PRINT") {
            let value = self.expr()?;
            self.skip_statement().map(|()| vec![StatementKind::Evaluate(value)])?
        } else if self.eat_any(INERT) {
            self.skip_statement().map(|()| Vec::new())?
        } else if self.at_bare_call()
            && (dialect == Oracle && is_procedural || dialect == Tsql && self.index() == 0)
        {
            self.call_statement(None)?
        } else {
            return Ok(None);
        }))
    }

    /// Whether a procedure's name comes next, with no word before it.
    fn at_bare_call(&self) -> bool {
        const VERBS: &[&str] = &[
            "COMMIT", "ROLLBACK", "RAISE", "END", "SELECT", "VALUES", "INSERT", "DELETE", "UPDATE",
        ];
        match self.dialect() {
            Tsql => self.name_text().is_ok_and(|(name, is_quoted)| {
                is_quoted && !self.at_template() || name.to_lowercase().starts_with("sp_")
            }),
            _ => {
                matches!(self.peek(0), Token::Word(_))
                    && matches!(self.peek(1), Token::LParen | Token::Period | Token::SemiColon)
                    && !self.at_any(VERBS)
            }
        }
    }

    /// Whether Postgres's `SELECT` or `PERFORM` only calls a user's function, as `CALL` would a
    /// procedure. After `SELECT`, only a schema shows that the function is not one of the engine's.
    fn at_function_call(&mut self) -> bool {
        let is_perform = self.at("PERFORM");
        matches!(self.dialect(), Postgres | Redshift)
            && (is_perform
                || self.at("SELECT")
                    && *self.peek(2) == Token::Period
                    && *self.peek(4) == Token::LParen)
            && !self.word(1).to_lowercase().starts_with("pg_")
            && !is_among(self.word(1), &["setval", "nextval", "set_config", "count"])
            && (is_perform || !self.context().is_procedural)
            && self.look_ahead(|reader| {
                reader.skip(1);
                reader.dotted()?;
                Ok(reader.at_token(Token::LParen) && reader.skip_item().is_ok() && reader.at_end())
            })
    }

    fn execute(&mut self) -> Parsed<Vec<StatementKind>> {
        let is_plpgsql =
            matches!(self.dialect(), Postgres | Redshift | Generic) && self.context().is_procedural;
        self.skip(1);
        if self.at("IMMEDIATE FROM") || self.at_any(&["NOTEBOOK", "DBT PROJECT", "JOB SERVICE"]) {
            self.unsupported("what this EXECUTE runs").map(|()| Vec::new())
        } else if self.eat("IMMEDIATE") || is_plpgsql {
            self.dynamic_sql(Vec::new())
        } else if self.at_any(&["AS", "TASK", "ALERT"]) {
            self.skip_statement().map(|()| Vec::new())
        } else if self.at_token(Token::LParen) && self.dialect() == Tsql {
            let tokens = self.index() + 1..self.closing(self.index());
            self.skip_item()?;
            if self.at("AT") {
                return self.unsupported("SQL that runs on a linked server").map(|()| Vec::new());
            }
            let run = self.run_text(tokens, Vec::new(), Vec::new())?;
            self.skip_statement().map(|()| vec![run])
        } else if self.dialect() == Oracle {
            self.one_statement().map(|all| all.into_iter().map(|one| one.kind).collect())
        } else if matches!(self.dialect(), Tsql | Teradata | Generic) {
            let has_result = self.at_token(Token::AtSign) && *self.peek(2) == Token::Eq;
            self.skip(3 * usize::from(has_result));
            self.call_statement(None)
        } else {
            self.execute_prepared()
        }
    }

    /// Postgres's `DO`.
    fn anonymous_block(&mut self) -> Parsed<Vec<StatementKind>> {
        self.skip(1);
        let before = self.after("LANGUAGE", Self::ident)?;
        let Some(source) = self.string_source() else {
            return self.expected("a block in a string");
        };
        self.skip(1);
        let language =
            self.after("LANGUAGE", Self::ident)?.or(before).map(|language| language.name);
        Ok(vec![StatementKind::Block(self.body_in_string(source, language, false)?)])
    }

    fn return_statement(&mut self) -> Parsed<Vec<StatementKind>> {
        if self.eat("QUERY EXECUTE") {
            let rows = Name::new("RETURN QUERY");
            let mut kinds = self.dynamic_sql(vec![rows.clone().into()])?;
            let leaves = vec![Leaf::Variable(rows, Text::default())];
            kinds
                .push(StatementKind::Return(Some(Value::Expr(Expr { leaves, ..Expr::default() }))));
            return Ok(kinds);
        }
        let is_tsql_function = self.dialect() == Tsql
            && self.index() > 0
            && self.look_ahead(|reader| {
                reader.seek(reader.index().saturating_sub(2));
                Ok(reader.at("AS RETURN"))
            });
        if matches!(self.dialect(), Postgres | Redshift | Generic) {
            self.eat_any(&["QUERY", "NEXT"]);
        }
        let is_bare = self.at_end()
            || self.dialect() == Tsql && !is_tsql_function && self.starts_tsql_statement(0);
        Ok(vec![StatementKind::Return(if is_bare { None } else { Some(self.returned_value()?) })])
    }

    pub fn returned_value(&mut self) -> Parsed<Value> {
        if self.at_call("TABLE") {
            self.skip(1);
        }
        let is_whole = |reader: &mut Self| {
            reader.skip_item().map(|()| reader.at_next_statement() || reader.at_set_operator())
        };
        if self.at_query(0) || self.at_query_in_parentheses(0) && self.look_ahead(is_whole) {
            return Ok(Value::Rows(Box::new(self.query()?)));
        }
        self.procedural_value()
    }
}
