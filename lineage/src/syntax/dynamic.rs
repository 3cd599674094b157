//! Dynamic SQL, which is traced as far as its text is known.

use std::ops::Range;

use itertools::Itertools;
use sqlparser::tokenizer::Token;
use veinway_model::DiagnosticKind;
use veinway_model::SqlDialect::*;

use super::block::Statements;
use super::literal::string_value;
use super::reader::{Parsed, Reader};
use super::state::Context;
use super::tokens::is_templated;
use super::tree::*;
use crate::name::Name;
use crate::source::{Source, count_lines};

/// The names after each `:` in `sql`, which Oracle binds in order.
fn bind_names(sql: &str) -> Vec<Name> {
    let outside_strings = sql.split('\'').step_by(2).flat_map(|code| code.split(':').skip(1));
    let names = outside_strings
        .filter_map(|rest| rest.split(|ch: char| !ch.is_alphanumeric() && ch != '_').next());
    names.filter(|name| !name.is_empty()).map(Name::new).collect()
}

impl Reader<'_, '_> {
    /// The string that comes next, with the lines that it stands on.
    pub fn string_source(&self) -> Option<Source> {
        let text = string_value(self.peek(0))?.to_owned();
        let first = self.parser.token_at(self.index()).span.start.line as u32;
        Some(Source {
            lines: self.grammar.lines.part(first, count_lines(&text) as usize + 1),
            text,
        })
    }

    /// Reads from the expression that gives the text. Its rows go to `targets`, or to an `INTO`.
    pub fn dynamic_sql(&mut self, mut targets: Vec<Target>) -> Parsed<Vec<StatementKind>> {
        let start = self.index();
        let text = self.expr()?;
        let (tokens, mut arguments) = (start..self.index(), Vec::new());
        loop {
            if self.eat_any(&["INTO STRICT", "INTO", "BULK COLLECT INTO", "RETURNING INTO"]) {
                targets = self.targets()?;
            } else if self.eat("USING") {
                arguments = self.bound_values()?;
            } else {
                break;
            }
        }
        let run = self.run_text(tokens, arguments, targets)?;
        Ok(vec![StatementKind::Evaluate(text), run])
    }

    fn bound_values(&mut self) -> Parsed<Vec<(Option<Name>, Expr)>> {
        if self.dialect() == Snowflake {
            return self.named_arguments();
        }
        self.list(|reader| {
            while reader.eat_any(&["IN", "OUT"]) {}
            let value = reader.expr()?;
            let name = reader.after("AS", Self::ident)?.map(|name| name.name);
            let mark = if reader.dialect() == Bigquery { "@" } else { "" };
            Ok((name.map(|name| Name::new(&format!("{mark}{name}"))), value))
        })
    }

    /// The statements in the text that `tokens` give, with its parameters bound to `arguments`.
    pub fn run_text(
        &mut self,
        tokens: Range<usize>,
        arguments: Vec<(Option<Name>, Expr)>,
        targets: Vec<Target>,
    ) -> Parsed<StatementKind> {
        let (end, at) = (self.index(), self.position_of(tokens.start));
        self.seek(tokens.start);
        let literal = self.string_source().filter(|_| tokens.len() == 1);
        self.seek(end);
        let is_literal = literal.is_some();
        let sources = match literal {
            Some(source) => vec![source],
            None => self.texts(tokens)?.iter().map(|text| Source::made_at(text, at.line)).collect(),
        };
        let positional = match (self.dialect(), sources.first()) {
            (Oracle, Some(source)) => bind_names(&source.text),
            _ => Vec::new(),
        };
        let mut all = Vec::new();
        for (index, (name, value)) in arguments.into_iter().enumerate() {
            let name = name
                .or(positional.get(index).cloned())
                .unwrap_or_else(|| Name::new(&(index + 1).to_string()));
            all.push(Statement { at, kind: StatementKind::Bind(name, value) });
        }
        let mut arms = Vec::new();
        for source in sources {
            let mut statements = self.dynamic_statements(source, is_literal, at)?;
            if let Some(last) = statements
                .pop_if(|last| !targets.is_empty() && matches!(last.kind, StatementKind::Query(_)))
                && let StatementKind::Query(query) = last.kind
            {
                let kind = StatementKind::Assign(targets.clone(), Value::Rows(Box::new(query)));
                statements.push(Statement { kind, ..last });
            }
            arms.push(statements);
        }
        all.push(Statement { at, kind: StatementKind::Branches { arms, is_exhaustive: true } });
        Ok(StatementKind::Block(all))
    }

    fn dynamic_statements(
        &mut self,
        source: Source,
        is_literal: bool,
        at: Position,
    ) -> Parsed<Statements> {
        let is_partial = is_templated(&source.text);
        let (reported, fragments) =
            (self.state().diagnostics.borrow().len(), self.state().fragments.get());
        let statements = if source.text.trim_start().starts_with("${") {
            self.report(
                DiagnosticKind::Unsupported,
                at,
                "dynamic SQL whose text is unknown is not traced".into(),
            );
            Vec::new()
        } else {
            // In these, the text is plain SQL even if a routine runs it.
            let is_procedural = self.context().is_procedural
                && !matches!(self.dialect(), Postgres | Redshift | Mysql);
            let context = Context {
                is_guessed: !is_literal || is_partial || self.context().is_guessed,
                is_procedural,
                ..self.context()
            };
            // A `USE` in it ends with it in T-SQL, and is too rare elsewhere to follow.
            let database = self.state().tables.borrow().database().to_vec();
            let statements = self.in_context(context, |reader| reader.inner_statements(source))?;
            self.state().tables.borrow_mut().set_database(database);
            statements
        };
        let is_unread = self.state().diagnostics.borrow()[reported..]
            .iter()
            .map(|found| found.kind)
            .contains(&DiagnosticKind::Unsupported);
        let has_fragment = self.state().fragments.get() > fragments;
        if is_partial && (is_unread || has_fragment) {
            self.state().unknown_sql_line.update(|line| line.or(Some(at.line)));
        }
        Ok(statements)
    }

    /// MySQL's `PREPARE name FROM text`, or Postgres's `PREPARE name AS statement`, from the name.
    pub fn prepare(&mut self) -> Parsed<Vec<StatementKind>> {
        if self.eat("TRANSACTION") {
            return self.skip_statement().map(|()| Vec::new());
        }
        let name = self.ident()?.name;
        self.skip_group_if_any()?;
        if !self.eat_any(&["AS", "FROM"]) {
            return self.expected("AS or FROM");
        }
        let at = self.position();
        let kinds = match self.at_query(0) || self.at_write() {
            true => self.nested(Self::statement)?,
            false => self.dynamic_sql(Vec::new())?,
        };
        // It is a procedure whose parameters have only numbers, and which sees its session's variables.
        let body = kinds.into_iter().map(|kind| Statement { at, kind }).collect();
        Ok(vec![self.define(Routine { name: vec![prepared(&name)], body, ..Routine::default() })])
    }

    /// `EXECUTE name` of a prepared statement, from the name.
    pub fn execute_prepared(&mut self) -> Parsed<Vec<StatementKind>> {
        let at = self.position();
        let name = vec![prepared(&self.ident()?.name)];
        let arguments = match self.eat("USING") {
            true => self.bound_values()?,
            false if self.at_token(Token::LParen) => self.named_arguments()?,
            false => Vec::new(),
        };
        Ok(vec![StatementKind::Call(Call { name, at, arguments }, None)])
    }
}

/// Prepared statements have names of their own, apart from those of routines.
fn prepared(name: &Name) -> Name {
    Name::new(&format!("EXECUTE {name}"))
}
