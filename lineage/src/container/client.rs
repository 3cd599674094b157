//! Does to a script what its client would: follows commands, fills in variables, and ends batches.

use std::mem::{replace, take};

use rustc_hash::FxHashMap;
use veinway_model::SqlDialect::{self, *};

use super::commands::{Command, command, starts_plsql, variable};
use super::{Notes, Session};
use crate::dialect::has_backslash_escapes;
use crate::limits::excerpt;
use crate::source::Source;
use crate::{MAX_BYTES, TooLarge};

pub fn follow_commands(session: &mut Session, notes: &mut Notes) -> Result<(), TooLarge> {
    let dialect = session.dialect;
    // Only a text with a line that could be a command, or with a variable, needs reading twice.
    let may_have_any = |source: &Source| match dialect {
        Oracle | Tsql | Snowflake | Mysql | Sqlite | Duckdb | Teradata => {
            source.text.lines().any(|line| command(dialect, line, true).is_some())
                || ["&", "$(", "<%"].iter().any(|mark| source.text.contains(mark))
        }
        Hive | Spark => source.text.starts_with('!') || source.text.contains("\n!"),
        Postgres | Redshift => ["\\copy", "\\COPY"].iter().any(|word| source.text.contains(word)),
        _ => false,
    };
    if !session.batches.iter().any(may_have_any) {
        return Ok(());
    }
    let given = session.variables.iter().map(|(name, value)| (name.to_lowercase(), value.clone()));
    let mut client = Client { dialect, variables: given.collect(), ..Client::default() };
    for source in take(&mut session.batches) {
        client.read(&source, &mut session.batches, notes)?;
    }
    Ok(())
}

#[derive(Default)]
struct Client {
    dialect: SqlDialect,
    /// By their names in lower case.
    variables: FxHashMap<String, String>,
    substituted_bytes: usize,
    /// What would close the quote or comment that is open.
    closing: Option<String>,
    is_in_statement: bool,
    is_in_plsql: bool,
    is_in_command: bool,
    parentheses: usize,
}

impl Client {
    fn read(
        &mut self,
        source: &Source,
        batches: &mut Vec<Source>,
        notes: &mut Notes,
    ) -> Result<(), TooLarge> {
        let (mut batch, mut onwards) = (Source::default(), source.text.as_str());
        for (text, line) in source.text.split_inclusive('\n').zip(1..) {
            let line = source.lines.in_script(line);
            let is_at_start = !self.is_in_statement && !self.is_in_plsql;
            let found = command(self.dialect, text, is_at_start).filter(|_| self.closing.is_none());
            // In SQL*Plus, a hyphen at the end of a line goes on with the next.
            let goes_on = self.dialect == Oracle
                && !self.is_in_plsql
                && text.trim_end().ends_with('-')
                && !text.contains("--");
            let is_continued = replace(&mut self.is_in_command, false);
            let found = if is_continued { Some(Command::Harmless) } else { found };
            let is_remark =
                text.trim_start().get(..3).is_some_and(|start| start.eq_ignore_ascii_case("REM"));
            self.is_in_command = goes_on
                && !is_remark
                && matches!(found, Some(Command::Harmless | Command::Untraced));
            onwards = &onwards[text.len()..];
            let is_subtraction = || {
                !onwards.trim_start().starts_with([',', ')', ';'])
                    && !text.trim_end_matches(['-', ' ', '\n']).ends_with([',', '(', '|'])
            };
            let joined = (goes_on && !is_subtraction())
                .then(|| format!("{}\n", text.trim_end().trim_end_matches('-')));
            let text = joined.as_deref().unwrap_or(text);
            match found {
                // In parentheses, a slash on a line of its own divides.
                Some(Command::EndOfBatch) if self.parentheses == 0 || self.dialect == Tsql => {
                    batches.push(take(&mut batch));
                    (self.is_in_statement, self.is_in_plsql, self.parentheses) = (false, false, 0);
                }
                Some(Command::Harmless) => {}
                Some(Command::Define(name, value)) => {
                    let value = self.pass(value)?;
                    self.variables.insert(name.to_lowercase(), value);
                    (self.is_in_statement, self.closing) = (!is_at_start, None);
                }
                Some(Command::Untraced) => {
                    notes.untraced(line, &format!("the command `{}`", excerpt(text.trim(), 60)));
                }
                Some(Command::Statement) => {
                    batch.push(&self.pass(text.trim_start().trim_start_matches('\\'))?, line);
                    if self.parentheses == 0 && self.closing.is_none() {
                        batch.push(&self.pass(";\n")?, line);
                    }
                }
                _ => {
                    let is_code = self.closing.is_none() && !text.trim().is_empty();
                    self.is_in_plsql |= self.dialect == Oracle
                        && is_at_start
                        && is_code
                        && starts_plsql(text.split_whitespace().chain(onwards.split_whitespace()));
                    batch.push(&self.pass(text)?, line);
                }
            }
        }
        batches.push(batch);
        Ok(())
    }

    /// Gives a line with its variables filled in, and notes what it leaves open.
    fn pass(&mut self, line: &str) -> Result<String, TooLarge> {
        let (mut passed, mut rest) = (String::with_capacity(line.len()), line);
        while !rest.is_empty() {
            let length = if let Some((name, length)) = variable(self.dialect, rest) {
                match self.variables.get(&name.to_lowercase()) {
                    Some(value) => {
                        self.substituted_bytes += value.len();
                        passed.push_str(value);
                    }
                    // `R&D` in a string is far more often text than a variable.
                    None if matches!(self.closing.as_deref(), Some("'" | "*/")) => {
                        passed.push_str(&rest[..length])
                    }
                    None => passed.extend(["${", name, "}"]),
                }
                self.is_in_statement |= self.closing.is_none();
                length
            } else {
                let length = self.step(rest);
                passed.push_str(&rest[..length]);
                length
            };
            if self.substituted_bytes > MAX_BYTES {
                return Err(TooLarge::Bytes);
            }
            rest = &rest[length..];
        }
        Ok(passed)
    }

    /// Passes the character, mark or comment that `text` starts with, and gives its length.
    fn step(&mut self, text: &str) -> usize {
        let mut chars = text.chars();
        let first = chars.next().expect("the text is not empty");
        if let Some(closing) = &self.closing {
            let is_quote = matches!(closing.as_str(), "'" | "\"");
            if first == '\\' && is_quote && has_backslash_escapes(self.dialect) {
                return 1 + chars.next().map_or(0, char::len_utf8);
            }
            let closed = self.closing.take_if(|closing| text.starts_with(closing.as_str()));
            return closed.map_or(first.len_utf8(), |closing| closing.len());
        }
        let (length, closing) = match (first, chars.next(), self.dialect) {
            ('-', Some('-'), _) | ('/', Some('/'), Snowflake) | ('#', _, Mysql) => {
                return text.len();
            }
            ('/', Some('*'), _) => {
                self.closing = Some("*/".into());
                return 2;
            }
            _ if first.is_whitespace() => return first.len_utf8(),
            ('q' | 'Q', Some('\''), Oracle) if let Some(opening) = chars.next() => {
                let pair = "[({<".find(opening).and_then(|index| "])}>".chars().nth(index));
                (2 + opening.len_utf8(), Some(format!("{}'", pair.unwrap_or(opening))))
            }
            ('$', Some('$'), Snowflake | Duckdb) => (2, Some("$$".into())),
            ('[', _, Tsql) => (1, Some("]".into())),
            ('\'' | '"' | '`', ..) => (1, Some(first.into())),
            _ => (first.len_utf8(), None),
        };
        self.parentheses = match first {
            '(' => self.parentheses + 1,
            ')' => self.parentheses.saturating_sub(1),
            ';' => 0,
            _ => self.parentheses,
        };
        (self.closing, self.is_in_statement) = (closing, first != ';');
        length
    }
}
