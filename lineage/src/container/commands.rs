//! The commands of SQL*Plus, SnowSQL, sqlcmd, BTEQ, Beeline and the shells of MySQL, SQLite and
//! DuckDB. Each takes one line, and needs no semicolon. Most of psql's are read with the tokens.

use veinway_model::SqlDialect::{self, *};

use crate::syntax::is_among;

pub enum Command<'l> {
    Harmless,
    /// `GO` or `/`.
    EndOfBatch,
    Define(&'l str, &'l str),
    /// The line is SQL, and its end is the statement's.
    Statement,
    /// It runs another file or program, or moves rows.
    Untraced,
}

#[rustfmt::skip]
const SQLPLUS: &[&str] = &[
    "REM", "REMARK", "PROMPT", "PRO", "SET", "SPOOL", "SPO", "WHENEVER", "COLUMN", "COL", "TTITLE", "BTITLE", "BREAK",
    "COMPUTE", "CLEAR", "PAUSE", "ACCEPT", "ACC", "UNDEFINE", "UNDEF", "VARIABLE", "VAR", "PRINT", "SHOW", "SHO",
    "CONNECT", "CONN", "DISCONNECT", "DISC", "EXIT", "QUIT", "TIMING", "DESC", "DESCRIBE", "DEFINE", "DEF",
];

#[rustfmt::skip]
const UNTRACED: &[&str] = &[
    "source", "load", "system", "sh", "shell", "run", "script", "read", "import", "restore", "r", "os", "edit",
];

/// `is_at_start` says that no statement is under way.
pub fn command(dialect: SqlDialect, line: &str, is_at_start: bool) -> Option<Command<'_>> {
    let line = line.trim();
    let (word, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    let (word, rest) = (word.trim_end_matches(';'), rest.trim());
    let is = |words: &[&str]| is_among(word, words);
    let marked =
        |mark: char| word.strip_prefix(mark).filter(|name| name.starts_with(char::is_alphabetic));
    Some(match dialect {
        Tsql if is(&["GO"])
            && (rest.starts_with("--") || rest.bytes().all(|byte| byte.is_ascii_digit())) =>
        {
            Command::EndOfBatch
        }
        Tsql if is(&[":setvar"]) => definition(rest),
        Tsql if word.starts_with("!!") => Command::Untraced,
        Tsql => marked_command(marked(':')?),
        Oracle if word == "/" && (rest.is_empty() || rest.starts_with("--")) => Command::EndOfBatch,
        // MySQL's client drops such a line, though its server would want a space after the dashes.
        Mysql if is_at_start && line.starts_with("--") => Command::Harmless,
        // One that reads the lines after it is left to the tokenizer.
        Postgres | Redshift
            if is(&["\\copy"])
                && !rest.to_lowercase().contains("stdin")
                && !rest.ends_with('\\') =>
        {
            Command::Statement
        }
        _ if !is_at_start => return None,
        Oracle if line == "." => Command::Harmless,
        Oracle if is(&["DEFINE", "DEF"]) && rest.contains('=') => definition(rest),
        Oracle if is(SQLPLUS) => Command::Harmless,
        Oracle if is(&["EXEC", "EXECUTE"]) && !rest.to_uppercase().starts_with("IMMEDIATE") => {
            Command::Statement
        }
        Oracle if is(&["START", "HOST", "HO", "COPY"]) || line.starts_with(['@', '!']) => {
            Command::Untraced
        }
        Mysql if is(&["SOURCE", "\\.", "SYSTEM", "\\!"]) => Command::Untraced,
        Mysql if is(&["USE"]) && !line.contains(';') && !rest.is_empty() => Command::Statement,
        Snowflake if is(&["!define"]) => definition(rest),
        Hive | Spark if is(&["!connect", "!set", "!quit", "!exit", "!echo", "!outputformat"]) => {
            Command::Harmless
        }
        Hive | Spark if line.starts_with('!') && !line.starts_with("!=") => Command::Untraced,
        Snowflake => marked_command(marked('!')?),
        Sqlite | Duckdb | Teradata => marked_command(marked('.')?),
        _ => return None,
    })
}

fn marked_command(name: &str) -> Command<'static> {
    if is_among(name, UNTRACED) { Command::Untraced } else { Command::Harmless }
}

/// `name = value` or `name value`.
fn definition(text: &str) -> Command<'_> {
    let (name, value) = text.split_once(['=', ' ', '\t']).unwrap_or((text, ""));
    let value = value.trim_start_matches(['=', ' ', '\t']).trim_end_matches([';', ' ']);
    Command::Define(name, value.trim_matches(['"', '\'']))
}

/// Whether SQL*Plus would read on from this statement to a `/`, past any semicolon.
pub fn starts_plsql<'t>(words: impl Iterator<Item = &'t str>) -> bool {
    const MODIFIERS: &[&str] = &["CREATE", "OR", "REPLACE", "EDITIONABLE", "NONEDITIONABLE"];
    const BLOCKS: &[&str] =
        &["DECLARE", "BEGIN", "PROCEDURE", "FUNCTION", "PACKAGE", "TRIGGER", "TYPE"];
    let mut words = words.take(6).filter(|word| !is_among(word, MODIFIERS));
    words.next().is_some_and(|word| is_among(word, BLOCKS) || word.starts_with("<<"))
}

/// The name in a client's variable at the start of `text`, and the length of the whole variable.
pub fn variable(dialect: SqlDialect, text: &str) -> Option<(&str, usize)> {
    let (opening, closing) = match dialect {
        Tsql => &[("$(", ")")][..],
        Oracle => &[("&&", ""), ("&", "")],
        Snowflake => &[("&{", "}"), ("&", ""), ("<%", "%>")],
        _ => &[],
    }
    .iter()
    .find(|(opening, _)| text.starts_with(opening))?;
    let inside = &text[opening.len()..];
    let inside = if closing.is_empty() { inside } else { inside.trim_start_matches(' ') };
    let rest = inside.trim_start_matches(|ch: char| {
        ch.is_alphanumeric() || ch == '_' || ch == '.' && *closing == "%>"
    });
    let name = &inside[..inside.len() - rest.len()];
    let rest = match *closing {
        // In SQL*Plus, a dot ends the name and is dropped.
        "" if dialect == Oracle => rest.strip_prefix('.').unwrap_or(rest),
        "" => rest,
        closing => rest.trim_start_matches(' ').strip_prefix(closing)?,
    };
    (!name.is_empty()).then_some((name, text.len() - rest.len()))
}
