//! What must be known of a user's SQL before an engine sees it.
//!
//! A read-only transaction still lets a statement attach a file or change a setting, so only
//! queries are sent.

use veinway_model::SourceKind;

use crate::Error;

pub(crate) fn ensure_query(sql: &str, engine: SourceKind) -> Result<(), Error> {
    let is_query = |word: &str| ["select", "with", "values"].contains(&&*word.to_ascii_lowercase());
    if sql.contains('\0') {
        Err(Error::Rejected("a query may not hold a NUL character".into()))
    } else if !is_query(first_word(sql)) {
        Err(not_a_query())
    } else if engine.has_metastore() {
        ensure_warehouse_query(sql)
    } else if engine == SourceKind::Sqlite {
        ensure_one_sqlite_statement(sql)
    } else {
        // The servers refuse to prepare more than one statement.
        Ok(())
    }
}

/// A warehouse has no read-only transaction. But it runs one statement, and none that begins with
/// `SELECT` writes, as `WITH … INSERT` does.
fn ensure_warehouse_query(sql: &str) -> Result<(), Error> {
    if !sql.get(..7).is_some_and(|start| start.eq_ignore_ascii_case("SELECT ")) {
        Err(not_a_query())
    } else if sql.contains("${") {
        Err(Error::Rejected("a query may not hold `${`, which names a server's variable".into()))
    } else {
        Ok(())
    }
}

pub(crate) fn not_a_query() -> Error {
    Error::Rejected("only a read-only query that returns rows may run".into())
}

fn first_word(mut sql: &str) -> &str {
    loop {
        sql = sql.trim_start_matches(|c: char| c.is_ascii_whitespace() || c == '(');
        let Some((comment, rest)) = leading_comment(sql) else {
            return sql.split(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or_default();
        };
        // MySQL runs such comments, and Postgres nests them.
        if comment.starts_with('!') || comment.starts_with("M!") || comment.contains("/*") {
            return "";
        }
        sql = rest;
    }
}

fn leading_comment(sql: &str) -> Option<(&str, &str)> {
    [("--", "\n"), ("/*", "*/")].into_iter().find_map(|(open, close)| {
        let inside = sql.strip_prefix(open)?;
        Some(inside.split_once(close).unwrap_or((inside, "")))
    })
}

/// SQLite's driver prepares every statement that it is given, and a pragma acts when prepared.
fn ensure_one_sqlite_statement(mut sql: &str) -> Result<(), Error> {
    let mut ended = false;
    while let Some(next) = sql.chars().next() {
        if let Some((_, rest)) = leading_comment(sql) {
            sql = rest;
            continue;
        }
        sql = &sql[next.len_utf8()..];
        match next {
            ';' => ended = true,
            _ if next.is_ascii_whitespace() => {}
            _ if ended => return Err(Error::Rejected("only one statement may run".into())),
            '\'' | '"' | '`' => sql = sql.split_once(next).unwrap_or_default().1,
            '[' => sql = sql.split_once(']').unwrap_or_default().1,
            // A parameter's name can swallow a quote, and nothing would be bound to it anyway.
            '$' | '@' | ':' | '#' | '?' => {
                return Err(Error::Rejected(format!("a query may not have parameters ({next})")));
            }
            _ => {}
        }
    }
    Ok(())
}
