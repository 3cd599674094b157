//! Whether SQL calls a function that could return values from tables that the SQL does not name.
//!
//! It goes by tokens, so it also judges views and jobs that the parser can't read.

use std::{collections::HashSet, sync::LazyLock};

use sqlparser::{
    keywords::Keyword,
    tokenizer::{Token, Tokenizer, Word},
};
use veinway_model::SourceKind;

use crate::user_sql;

/// The words that stand before a parenthesis in SQL's own syntax, and the engines' common functions,
/// which see only their arguments.
static HARMLESS: LazyLock<HashSet<&str>> =
    LazyLock::new(|| include_str!("harmless_calls.txt").split_whitespace().collect());

/// Postgres's own functions that run a query or read a table that is given to them as text.
const READING_PREFIXES: [&str; 7] =
    ["query_to_", "table_to_", "cursor_to_", "schema_to_", "database_to_", "ts_stat", "pg_read_"];

/// Who wrote a piece of SQL.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Author {
    Person,
    /// It is a view's definition as a crawl gets it, in which a user's function is qualified or,
    /// by MySQL, quoted.
    Engine,
}

/// What in some SQL keeps its outputs from being traced to columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Calls {
    pub has_unknown_function: bool,
    /// Then an output that copies a column in one branch may hold anything in another.
    pub has_union: bool,
}

impl Calls {
    pub fn of(engine: SourceKind, sql: &str, author: Author) -> Self {
        let Ok(mut tokens) = Tokenizer::new(user_sql::dialect(engine), sql).tokenize() else {
            return Self { has_unknown_function: can_read_tables(engine), has_union: true };
        };
        tokens.retain(|token| !matches!(token, Token::Whitespace(_)));
        let mut openings = (0..tokens.len()).filter(|index| tokens[*index] == Token::LParen);
        Self {
            has_unknown_function: can_read_tables(engine)
                && openings.any(|index| ends_in_unknown_function(&tokens[..index], engine, author)),
            has_union: tokens.iter().any(|token| keyword(token) == Some(Keyword::UNION)),
        }
    }
}

/// A SQLite file holds no functions, and those of Hive and Impala can't run a query.
fn can_read_tables(engine: SourceKind) -> bool {
    matches!(engine, SourceKind::Postgres | SourceKind::Mysql | SourceKind::Spark)
}

fn keyword(token: &Token) -> Option<Keyword> {
    if let Token::Word(word) = token { Some(word.keyword) } else { None }
}

/// `tokens` are all that come before an opening parenthesis.
fn ends_in_unknown_function(tokens: &[Token], engine: SourceKind, author: Author) -> bool {
    let [before @ .., Token::Word(name)] = tokens else { return false };
    let (mut before, mut schema) = (before, None::<&Word>);
    while let [rest @ .., Token::Word(part), Token::Period] = before {
        (before, schema) = (rest, schema.or(Some(part)));
    }
    if before.last().is_some_and(introduces_a_name) {
        return false;
    }
    if schema.is_some_and(|schema| !schema.value.eq_ignore_ascii_case("pg_catalog")) {
        return true;
    }
    let folded = name.value.to_lowercase();
    match (engine, author) {
        (SourceKind::Spark, _) => false,
        (SourceKind::Mysql, _) if name.quote_style.is_some() => true,
        (_, Author::Engine) => READING_PREFIXES.iter().any(|start| folded.starts_with(start)),
        (_, Author::Person) => !HARMLESS.contains(folded.as_str()),
    }
}

/// Whether what follows is a table with its columns or a type with its size, or decides only which
/// rows are joined.
fn introduces_a_name(token: &Token) -> bool {
    use Keyword::{
        AS, COPY, EXISTS, INDEX, INTO, KEY, ON, RECURSIVE, REFERENCES, TABLE, VIEW, WITH,
    };
    *token == Token::DoubleColon
        || matches!(
            keyword(token),
            Some(
                AS | COPY
                    | EXISTS
                    | INDEX
                    | INTO
                    | KEY
                    | ON
                    | RECURSIVE
                    | REFERENCES
                    | TABLE
                    | VIEW
                    | WITH
            )
        )
}
