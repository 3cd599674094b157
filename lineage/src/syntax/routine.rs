//! The definitions of procedures, functions and packages.

use std::sync::Arc;

use sqlparser::tokenizer::Token;
use veinway_model::SqlDialect::*;
use veinway_model::{DiagnosticKind, Path};

use super::block::Statements;
use super::reader::{Parsed, Reader, bare_word, is_among};
use super::tree::*;
use crate::RoutineDefinition;
use crate::name::Name;
use crate::source::Source;

/// What a body can start with, where no word introduces it.
#[rustfmt::skip]
const BODY_WORDS: &[&str] = &[
    "BEGIN", "DECLARE", "RETURN", "SELECT", "INSERT", "UPDATE", "DELETE", "MERGE", "REPLACE", "SET", "CALL", "IF",
    "CASE", "WHILE", "LOOP", "REPEAT", "CREATE", "DROP", "TRUNCATE",
];

/// Phrases in a header that have one of those words, or `AS`.
const HEADER_PHRASES: &[&str] = &["CHARACTER SET", "EXECUTE AS", "EXEC AS", "RETURNS NULL ON"];

/// The most variables of its package that a routine sees.
const MAX_OUTER: usize = 2000;

impl Reader<'_, '_> {
    /// Reads from the word that says what kind of routine it is. `start` is that of its `CREATE`,
    /// which a member of a package does not have.
    pub fn routine(&mut self, start: Option<usize>) -> Parsed<Option<StatementKind>> {
        let first = self.state().routines.borrow().len();
        let (declared, mark) = {
            let locals = self.state().locals.borrow();
            (locals.declared.len(), locals.texts.mark())
        };
        let outcome = if self.at_any(&["PACKAGE", "TYPE BODY"]) {
            self.package().map(Some)
        } else if self.at_any(&["PROCEDURE", "PROC", "FUNCTION", "MACRO"]) {
            self.subprogram()
        } else {
            self.triggered()
        };
        let mut locals = self.state().locals.borrow_mut();
        locals.declared.truncate(declared);
        locals.texts.undo(mark);
        if let Some(start) = start.filter(|_| self.context().pinned.is_none()) {
            self.note_definitions(first, start);
        }
        outcome
    }

    fn note_definitions(&self, first: RoutineId, start: usize) {
        let (sql, tables) =
            (Arc::<str>::from(self.written_since(start)), self.state().tables.borrow());
        let database = (!tables.database().is_empty()).then(|| Path::new(tables.database()));
        let routines = self.state().routines.borrow();
        let definitions = routines[first..]
            .iter()
            .filter(|one| {
                !one.is_supplied && one.trigger.is_none() && !one.name[0].text().contains(' ')
            })
            .map(|one| {
                let name = Path::new(one.name.iter().map(Name::text));
                RoutineDefinition { name, sql: sql.clone(), default_database: database.clone() }
            });
        self.state().definitions.borrow_mut().extend(definitions);
    }

    pub fn routine_name(&mut self) -> Parsed<Vec<Name>> {
        self.eat("IF NOT EXISTS");
        let parts = self.table_parts()?.into_iter().map(|part| part.name);
        Ok(self.state().locals.borrow().package.iter().cloned().chain(parts).collect())
    }

    fn note_name(&self, name: &[Name]) {
        let mut names = self.state().routine_names.borrow_mut();
        let alike = names.entry(name[name.len() - 1].clone()).or_default();
        if alike.len() < 64 && !alike.iter().any(|known| known == name) {
            alike.push(name.to_vec());
        }
    }

    pub fn define(&self, routine: Routine) -> StatementKind {
        let mut routines = self.state().routines.borrow_mut();
        routines.push(Routine { is_supplied: self.context().pinned.is_some(), ..routine });
        StatementKind::Define(routines.len() - 1)
    }

    fn package(&mut self) -> Parsed<StatementKind> {
        self.skip(1);
        self.eat("BODY");
        let name = self.routine_name()?;
        if self.at("WRAPPED") {
            return self.skip_batch("wrapped code").map(|()| StatementKind::Block(Vec::new()));
        }
        self.skip_until(|reader| reader.at_any(&["AS", "IS"]))?;
        self.skip(usize::from(!self.at_end()));
        let outer = std::mem::replace(&mut self.state().locals.borrow_mut().package, name);
        let block = self.block();
        self.state().locals.borrow_mut().package = outer;
        block
    }

    pub fn skip_batch(&mut self, what: &str) -> Parsed<()> {
        self.report(DiagnosticKind::Unsupported, self.position(), format!("{what} is not traced"));
        self.seek(self.grammar.texts.len());
        Ok(())
    }

    /// `([mode] name [mode] type [DEFAULT value], …)`. T-SQL may leave the parentheses out.
    pub fn parameters(&mut self) -> Parsed<Vec<Parameter>> {
        let is_listed = self.eat_token(Token::LParen);
        let mut parameters = Vec::new();
        while is_listed && !self.eat_token(Token::RParen)
            || !is_listed && self.at_token(Token::AtSign)
        {
            let start = self.index();
            while self.eat_any(&["IN", "OUT", "INOUT", "VARIADIC"]) {}
            // In Postgres, a parameter may have only a type.
            let is_named = !matches!(
                self.peek(1),
                Token::Comma | Token::RParen | Token::LParen | Token::LBracket
            ) || self.dialect() == Duckdb;
            let name = if is_named { self.variable()? } else { Name::new("") };
            self.eat("AS");
            while !matches!(self.peek(0), Token::Comma | Token::RParen)
                && (is_listed || !self.at_any(&["AS", "WITH", "FOR"]))
            {
                self.skip_item()?;
                self.skip_type_parameters()?;
            }
            let words =
                || (start..self.index()).map(|index| bare_word(&self.parser.token_at(index).token));
            let has = |modes: &[&str]| words().any(|word| is_among(word, modes));
            let is_input = !has(&["OUT"]) || has(&["IN"]) || self.dialect() == Tsql;
            self.forget_text(name.clone(), false);
            self.state().locals.borrow_mut().declared.push(name.clone());
            parameters.push(Parameter {
                name,
                is_input,
                is_output: has(&["OUT", "INOUT", "OUTPUT"]),
                renames_fields: has(&["STRUCT"]),
            });
            self.eat_token(Token::Comma);
        }
        Ok(parameters)
    }

    fn subprogram(&mut self) -> Parsed<Option<StatementKind>> {
        let (at, dialect) = (self.position(), self.dialect());
        let is_function = self.at("FUNCTION") || self.at("MACRO") && dialect != Teradata;
        self.skip(1);
        let name = self.routine_name()?;
        let outer = {
            let declared = &self.state().locals.borrow().declared;
            declared[declared.len().saturating_sub(MAX_OUTER)..].to_vec()
        };
        self.state().spend(8 * outer.len())?;
        let has_parameters = self.at_token(Token::LParen);
        let parameters = self.parameters()?;
        let mut routine = Routine { name, parameters, outer, is_function, ..Routine::default() };
        let (mut text, mut language, mut result_table) = (None, None, None);
        let is_inline = loop {
            if self.at_end() || text.is_some() && self.opens_statement(0) {
                break false;
            } else if self.eat_any(HEADER_PHRASES)
                || dialect == Oracle && self.eat_any(&["RETURN SELF AS", "RETURN"])
            {
                self.skip(usize::from(!self.at_end()));
            } else if self.eat("RETURNS") {
                result_table = self.returns(&mut routine)?;
            } else if self.eat("LANGUAGE") {
                language = Some(self.ident()?.name);
            } else if self.eat_any(&["AS", "IS"]) {
                let Some(source) = self.string_source() else { break true };
                text = Some(source);
                self.skip(1);
            } else if self.at("WRAPPED") {
                return self.skip_batch("wrapped code").map(|()| None);
            } else if self.at_body() && text.is_none() {
                break true;
            } else {
                self.skip_item()?;
            }
        };
        // These dialects only register a class, and ClickHouse's functions can read no table.
        if is_function
            && (!has_parameters && matches!(dialect, Hive | Spark | Databricks | Flink | Generic)
                || dialect == Clickhouse)
        {
            return self.skip_statement().map(|()| None);
        }
        self.note_name(&routine.name);
        routine.body = match text {
            Some(source) => self.body_in_string(source, language, is_function)?,
            None if is_inline => self.inline_body(is_function)?,
            // A declaration ahead of the definition, or code that is kept elsewhere.
            None => return Ok(None),
        };
        if let Some(StatementKind::Create(table)) = result_table {
            let rows = Value::Rows(Box::new(Query::of_table(table.table.clone())));
            routine.body.insert(0, Statement { at, kind: StatementKind::Create(table) });
            routine.body.push(Statement { at, kind: StatementKind::Return(Some(rows)) });
        }
        Ok(Some(self.define(routine)))
    }

    /// Reads from after `RETURNS`, and gives the table variable that T-SQL declares there.
    fn returns(&mut self, routine: &mut Routine) -> Parsed<Option<StatementKind>> {
        routine.needs_trigger = self.at("TRIGGER");
        routine.renames_fields = self.at("STRUCT") || self.ahead_is(2, "STRUCT");
        if self.at_token(Token::AtSign) {
            return self.table_variable().map(Some);
        }
        if self.at_call("TABLE") {
            self.skip(1);
            routine.columns = self.column_list()?.into_iter().map(|column| column.name).collect();
        }
        Ok(None)
    }

    pub fn at_body(&self) -> bool {
        match self.dialect() {
            Postgres | Redshift => self.at_any(&["BEGIN ATOMIC", "RETURN"]),
            Tsql => self.at_any(&["BEGIN", "RETURN"]),
            Oracle | Snowflake | Sqlite => self.at_any(&["BEGIN", "DECLARE", "CALL"]),
            _ => {
                self.at_any(BODY_WORDS) || *self.peek(1) == Token::Colon && !self.word(0).is_empty()
            }
        }
    }

    pub fn inline_body(&mut self, is_function: bool) -> Parsed<Statements> {
        let at = self.position();
        let kind = match self.dialect() {
            Oracle | Tsql if self.at_any(&["LANGUAGE", "EXTERNAL"]) => {
                return self.unsupported("a body in another language").map(|()| Vec::new());
            }
            Tsql => return self.procedural(Self::rest_of_batch),
            Oracle if !self.at_any(&["DECLARE", "CALL"]) => self.block()?,
            Teradata if self.eat_token(Token::LParen) => {
                let mut all = Vec::new();
                while self.start_statement() && !self.eat_token(Token::RParen) {
                    all.extend(self.one_statement()?);
                }
                return Ok(all);
            }
            _ if is_function
                && !self.at_any(&["BEGIN", "DECLARE", "RETURN"])
                && *self.peek(1) != Token::Colon =>
            {
                self.eat("TABLE");
                StatementKind::Return(Some(self.procedural(Self::returned_value)?))
            }
            _ => return self.one_statement(),
        };
        if is_function && self.at_call("OPTIONS") {
            self.skip_statement()?;
        }
        Ok(vec![Statement { at, kind }])
    }

    /// A T-SQL routine has all of its batch, and no other can be created in one.
    fn rest_of_batch(&mut self) -> Parsed<Statements> {
        const NEXT: &[&str] = &[
            "GO",
            "CREATE PROCEDURE",
            "CREATE PROC",
            "CREATE FUNCTION",
            "CREATE TRIGGER",
            "CREATE VIEW",
            "CREATE OR ALTER",
        ];
        let mut all = Vec::new();
        while self.start_statement() && !self.at_any(NEXT) {
            self.statement_into(&mut all)?;
        }
        Ok(all)
    }

    pub fn body_in_string(
        &mut self,
        source: Source,
        language: Option<Name>,
        is_function: bool,
    ) -> Parsed<Statements> {
        if let Some(language) = language.filter(|name| !is_among(name.text(), &["sql", "plpgsql"]))
        {
            // In these, a function in another language sees only its arguments.
            let is_pure = is_function
                && (self.dialect() != Postgres || is_among(language.text(), &["c", "internal"]));
            if !is_pure {
                let at = Position { line: source.lines.in_script(1), ..self.position() };
                self.report(
                    DiagnosticKind::Unsupported,
                    at,
                    format!("a body in {language} is not traced"),
                );
            }
            return Ok(Vec::new());
        }
        let is_expression = is_function && self.dialect() == Snowflake;
        self.procedural(|reader| {
            reader.read_inner(source, |inner| {
                let mut all = Vec::new();
                if is_expression && !inner.at_any(&["BEGIN", "DECLARE"]) {
                    inner.recovering(&mut all, |inner| {
                        Ok(vec![StatementKind::Return(Some(inner.returned_value()?))])
                    })?;
                }
                inner.statements().map(|rest| all.into_iter().chain(rest).collect())
            })
        })
    }
}
