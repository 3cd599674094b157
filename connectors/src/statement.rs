//! What must be known of a user's SQL before an engine sees it.
//!
//! A read-only transaction still lets a statement attach a file or change a setting, so only
//! queries are sent.

use veinway_model::SourceKind;

use crate::Error;

/// The text to send, if it is a query.
pub(crate) fn accept_query(sql: &str, engine: SourceKind) -> Result<String, Error> {
    let is_query = |word: &str| ["select", "with", "values"].contains(&&*word.to_ascii_lowercase());
    if sql.contains('\0') {
        Err(Error::Rejected("a query may not hold a NUL character".into()))
    } else if !is_query(first_word(sql)) {
        Err(not_a_query())
    } else if engine.has_metastore() {
        ensure_warehouse_query(sql).map(|()| sql.into())
    } else if engine == SourceKind::Sqlite {
        sqlite_statement(sql)
    } else {
        // The servers refuse to prepare more than one statement.
        Ok(sql.into())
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

/// One statement, since SQLite's driver prepares all that it is given, and a pragma acts when
/// prepared.
///
/// SQLite reads a name in double quotes as text if there is no such column, but never a name in
/// backticks. Turning that off for the connection would also break the views that rely on it.
fn sqlite_statement(mut sql: &str) -> Result<String, Error> {
    let (mut statement, mut ended) = (String::new(), false);
    while let Some(next) = sql.chars().next() {
        let comment = leading_comment(sql);
        let length = match (comment, next) {
            (Some((_, rest)), _) => sql.len() - rest.len(),
            (_, ';') => {
                ended = true;
                1
            }
            _ if next.is_ascii_whitespace() => 1,
            _ if ended => return Err(Error::Rejected("only one statement may run".into())),
            (_, '\'' | '"' | '`' | '[') => quoted_length(sql, next)?,
            // A parameter's name can swallow a quote, and nothing would be bound to it anyway.
            (_, '$' | '@' | ':' | '#' | '?') => {
                return Err(Error::Rejected(format!("a query may not have parameters ({next})")));
            }
            _ => next.len_utf8(),
        };
        let (token, rest) = sql.split_at(length);
        if next == '"' {
            let name = token[1..length - 1].replace("\"\"", "\"").replace('`', "``");
            // Without the spaces, it would run into a neighbour in backticks.
            statement.extend([" `", &name, "` "]);
        } else {
            statement.push_str(token);
        }
        sql = rest;
    }
    Ok(statement)
}

/// Of the text or name that `sql` begins with, quotes included. A quote within it is doubled.
fn quoted_length(sql: &str, open: char) -> Result<usize, Error> {
    let close = if open == '[' { ']' } else { open };
    let mut length = 0;
    loop {
        let inside = sql[length + 1..].find(close);
        length += 2 + inside.ok_or_else(|| Error::Rejected(format!("a {open} is not closed")))?;
        if open != close || !sql[length..].starts_with(close) {
            return Ok(length);
        }
    }
}
