//! The SQL that a rule's author writes: row filters and custom queries.
//!
//! It is parsed only to be checked. The source gets the author's own text.

use std::{
    ops::ControlFlow::{self, Break, Continue},
    sync::LazyLock,
};

use regex::Regex;
use sqlparser::{
    ast::{Expr, Ident, Query, Select, Statement, Visit, Visitor},
    dialect::{DatabricksDialect, Dialect, MySqlDialect, PostgreSqlDialect, SQLiteDialect},
    keywords::ALL_KEYWORDS,
    parser::{Parser, ParserError},
    tokenizer::{Token, Tokenizer},
};
use veinway_model::SourceKind;

use crate::Table;

const MAX_BYTES: usize = 100_000;
/// Dropping a much longer chain of terms would overflow the stack.
const MAX_TOKENS: usize = 5_000;

/// The ways in which a warehouse's SELECT runs a program, calls any Java method or reads a file or
/// a variable. They are sought in the bare text, as three engines disagree on what is a comment.
static BEYOND_TABLES: LazyLock<Regex> = LazyLock::new(|| {
    let call = r"\b(reflect2?|try_reflect|java_method|in_file|identifier)`?\s*(\(|--|/\*)";
    let script = r#"\busing\s*(r?['"]|--|/\*)"#;
    Regex::new(&format!(r"(?i){call}|{script}|\$\{{")).expect("the pattern is valid")
});

/// The filter in parentheses, if it is one expression over the table's columns.
pub(crate) fn condition(table: &Table, text: &str) -> Result<String, String> {
    inspect(&parse_condition(table.engine, text)?, Some(table))?;
    Ok(enclosed(text))
}

/// The query in parentheses, if it is one that only reads.
pub(crate) fn query(engine: SourceKind, text: &str) -> Result<String, String> {
    inspect(&parse_query(engine, text)?, None)?;
    Ok(enclosed(unterminated(text)))
}

pub(crate) fn parse_condition(engine: SourceKind, text: &str) -> Result<Expr, String> {
    parse(engine, text, "one SQL condition", |parser| parser.parse_expr())
}

pub(crate) fn parse_query(engine: SourceKind, text: &str) -> Result<Box<Query>, String> {
    parse(engine, unterminated(text), "one read-only query", |parser| parser.parse_query())
}

fn unterminated(text: &str) -> &str {
    text.trim_end_matches(|c: char| c == ';' || c.is_whitespace())
}

fn enclosed(text: &str) -> String {
    let may_end_in_comment = text.contains("--") || text.contains('#');
    format!("({}{})", text.trim(), if may_end_in_comment { "\n" } else { "" })
}

pub(crate) fn dialect(engine: SourceKind) -> &'static dyn Dialect {
    match engine {
        SourceKind::Postgres => &PostgreSqlDialect {},
        SourceKind::Mysql => &MySqlDialect {},
        SourceKind::Sqlite => &SQLiteDialect {},
        // The parser's own Hive and Spark dialects lack their backslash escapes.
        SourceKind::Hive | SourceKind::Spark | SourceKind::Impala => &DatabricksDialect {},
    }
}

fn parse<T>(
    engine: SourceKind,
    text: &str,
    expected: &str,
    read: fn(&mut Parser) -> Result<T, ParserError>,
) -> Result<T, String> {
    let dialect = dialect(engine);
    let refuse = |cause: &dyn std::fmt::Display| format!("expected {expected}: {cause}");
    if text.len() > MAX_BYTES {
        return Err(refuse(&format!("it is longer than {MAX_BYTES} bytes")));
    }
    if text.contains('\0') {
        return Err(refuse(&"it holds a NUL character"));
    }
    if engine == SourceKind::Mysql && (text.contains("/*!") || text.contains("/*M!")) {
        return Err(refuse(&"it holds a comment that the server would run"));
    }
    if let Some(found) = BEYOND_TABLES.find(text).filter(|_| engine.has_metastore()) {
        return Err(refuse(&format!("`{}` could reach beyond the tables", found.as_str())));
    }
    let tokens = Tokenizer::new(dialect, text).tokenize_with_location().map_err(|e| refuse(&e))?;
    if tokens.iter().filter(|at| !matches!(at.token, Token::Whitespace(_))).count() > MAX_TOKENS {
        return Err(refuse(&format!("it is longer than {MAX_TOKENS} words and signs")));
    }
    let mut parser = Parser::new(dialect).with_tokens_with_locations(tokens);
    let tree = read(&mut parser).map_err(|cause| refuse(&cause))?;
    match parser.peek_token() {
        end if end.token == Token::EOF => Ok(tree),
        more => Err(refuse(&format!("found {more} after it{}", more.span.start))),
    }
}

fn inspect(tree: &impl Visit, table: Option<&Table>) -> Result<(), String> {
    tree.visit(&mut Inspector { table, depth: 0 }).break_value().map_or(Ok(()), Err)
}

struct Inspector<'a> {
    /// What a name outside any subquery must be a column of.
    table: Option<&'a Table>,
    depth: usize,
}

fn refuse_if(is_wrong: bool, message: &str) -> ControlFlow<String> {
    if is_wrong { Break(message.into()) } else { Continue(()) }
}

impl Visitor for Inspector<'_> {
    type Break = String;

    fn pre_visit_statement(&mut self, _: &Statement) -> ControlFlow<String> {
        Break("the SQL must be read-only, but it writes".into())
    }

    fn pre_visit_select(&mut self, select: &Select) -> ControlFlow<String> {
        refuse_if(select.into.is_some(), "the SQL must be read-only, but it has INTO")
    }

    fn pre_visit_query(&mut self, query: &Query) -> ControlFlow<String> {
        self.depth += 1;
        refuse_if(!query.locks.is_empty(), "the SQL must be read-only, but it locks rows")
    }

    fn post_visit_query(&mut self, _: &Query) -> ControlFlow<String> {
        self.depth -= 1;
        Continue(())
    }

    fn pre_visit_expr(&mut self, expression: &Expr) -> ControlFlow<String> {
        match (expression, self.table) {
            (Expr::Identifier(name), Some(table)) if self.depth == 0 && !is_known(table, name) => {
                Break(format!("{} has no column {name}", table.path))
            }
            _ => Continue(()),
        }
    }
}

/// The parser also takes some of the engine's own words for names, like the unit in
/// `timestampdiff(DAY, a, b)`.
fn is_known(table: &Table, name: &Ident) -> bool {
    if name.quote_style.is_some() {
        return table.column(&name.value).is_some();
    }
    let word = name.value.to_ascii_uppercase();
    table.column(&name.value.to_ascii_lowercase()).is_some()
        || ALL_KEYWORDS.contains(&&*word)
        || ["ROWID", "UTC_DATE", "UTC_TIME", "UTC_TIMESTAMP"].contains(&&*word)
}
