//! SQL text to [`tree`]. Nothing here knows a table's columns.
//!
//! sqlparser supplies the tokenizer, the token cursor and the operator grammar. Its statement grammar
//! has no hooks inside a query and lacks much of Hive and Flink, so clauses and operands are read
//! here, by one grammar for all dialects, straight into the little that tracing needs.

mod alter;
mod call;
mod change;
mod columns;
mod create;
mod from;
mod generator;
mod hooks;
mod insert;
mod lambda;
mod lexicon;
mod literal;
mod omission;
mod operand;
mod pipe;
mod query;
mod reader;
mod reshape;
mod select;
mod session;
mod statement;
mod tables;
mod tokens;
pub mod tree;

use std::sync::Arc;

use rustc_hash::FxHashSet;
use sqlparser::parser::{Parser, ParserError};
use veinway_model::{DiagnosticKind, Path, SqlDialect};

use self::hooks::Grammar;
use self::reader::Reader;
pub use self::tables::TableNames;
pub use self::tokens::is_templated;
use self::tree::{Statement, StatementKind};
use crate::{Script, TooLarge};

pub fn parse(
    sql: Arc<str>,
    dialect: SqlDialect,
    database: Option<&Path>,
) -> Result<Script, TooLarge> {
    let scanned = tokens::scan(&sql, dialect)?;
    let grammar = Grammar::new(sql, dialect, scanned.texts, TableNames::new(dialect, database));
    // `Reader::nested` enforces our own limit.
    let parser = Parser::new(&grammar).with_recursion_limit(usize::MAX);
    let mut parser = parser.with_tokens_with_locations(scanned.tokens);
    let mut reader = Reader { parser: &mut parser, grammar: &grammar };
    let mut statements = Vec::<Arc<Statement>>::new();
    while reader.start_statement() {
        let (start, at) = (reader.index(), reader.position());
        match reader.statement() {
            Ok(kinds) => {
                statements.extend(kinds.into_iter().map(|kind| Arc::new(Statement { at, kind })))
            }
            Err(ParserError::RecursionLimitExceeded) => {
                return Err(TooLarge::Nesting { line: at.line });
            }
            Err(ParserError::ParserError(message) | ParserError::TokenizerError(message)) => {
                let failed_at = reader.recover(start);
                let message = message.split(" at Line: ").next().unwrap_or_default();
                let message =
                    format!("the statement at line {} does not parse: {message}", at.line);
                reader.report(DiagnosticKind::Syntax, failed_at, message);
            }
        }
    }
    drop(parser);
    let (tables, diagnostics) = (grammar.tables.into_inner(), grammar.diagnostics.into_inner());
    let temporary = statements.iter().filter_map(|statement| match &statement.kind {
        StatementKind::Create(new) if new.temporary => Some(&tables.paths()[new.table.id]),
        _ => None,
    });
    let temporary: FxHashSet<_> = temporary.collect();
    let mut omissions = grammar.omissions.into_inner();
    omissions.retain(|step| step.table.as_ref().is_none_or(|table| !temporary.contains(table)));
    Ok(Script {
        sql: grammar.sql,
        dialect,
        statements,
        tables: tables.into(),
        omissions,
        diagnostics,
    })
}
