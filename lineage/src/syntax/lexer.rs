//! Text to tokens with their places, by sqlparser's tokenizer. What that refuses costs one statement.

use sqlparser::tokenizer::{Location, Token, TokenWithSpan, Tokenizer, Whitespace};
use veinway_model::SqlDialect;

use super::lexicon::Lexicon;
use super::reader::{bare_word, is_among};
use super::tokens::UNREADABLE;
use super::tree::Stretch;
use crate::{MAX_TOKENS, TooLarge};

/// Each unclosed quote or comment costs a scan to the end of the script.
const MAX_RESTARTS: usize = 20;

pub struct Lexeme {
    pub token: Token,
    pub at: Location,
    pub text: Stretch,
}

pub fn lexemes(sql: &str, dialect: SqlDialect) -> Result<Vec<Lexeme>, TooLarge> {
    let mut lexemes = Vec::with_capacity(sql.len() / 6);
    let mut cursor = Cursor { sql, byte: 0, at: Location::new(1, 1) };
    lex(&mut cursor, sql.len(), dialect, &mut lexemes).map(|()| lexemes)
}

/// Reads from `cursor` to the byte `end`. After text that cannot be tokenized, starts again at the
/// next semicolon, or after the psql command that holds it.
fn lex(
    cursor: &mut Cursor,
    end: usize,
    dialect: SqlDialect,
    lexemes: &mut Vec<Lexeme>,
) -> Result<(), TooLarge> {
    let is_psql = matches!(dialect, SqlDialect::Postgres | SqlDialect::Redshift);
    let mut command_end = 0;
    for restart in 0..=MAX_RESTARTS {
        let origin = cursor.at;
        let absolute = |at: Location| match at.line {
            0 | 1 => Location::new(origin.line, origin.column + at.column.saturating_sub(1)),
            line => Location::new(origin.line + line - 1, at.column),
        };
        // Each space is a token, so indented SQL has nearly as many tokens as bytes.
        let mut tokens = Vec::with_capacity(Ord::min(end - cursor.byte, MAX_TOKENS));
        let outcome = Tokenizer::new(&Lexicon(dialect), &cursor.sql[cursor.byte..end])
            .tokenize_with_location_into_buf(&mut tokens);
        let mut is_whole = outcome.is_ok();
        let mut reached = tokens.last().map(|last| absolute(last.span.end));
        for TokenWithSpan { token, span } in tokens {
            if matches!(token, Token::Whitespace(Whitespace::Space | Whitespace::Newline)) {
                continue;
            }
            let (start, at) = (cursor.advance(absolute(span.start)), cursor.at);
            let mut inside = *cursor;
            let text = Stretch { start, end: cursor.advance(absolute(span.end)) };
            let before = &cursor.sql[..start as usize];
            let overruns = match &token {
                _ if before.len() < command_end => cursor.byte > command_end,
                // `SET path=/logs/*/x;` opens no comment, and `SET name=bob's;` no string.
                Token::Whitespace(Whitespace::MultiLineComment(inner)) => {
                    inner.contains(';')
                        && !before.ends_with(char::is_whitespace)
                        && is_in_raw_text(cursor.sql, lexemes, dialect)
                }
                Token::SingleQuotedString(inner) => {
                    inner.contains(';')
                        && before.ends_with(char::is_alphanumeric)
                        && is_in_raw_text(cursor.sql, lexemes, dialect)
                }
                _ => false,
            };
            if overruns {
                (*cursor, reached, is_whole) = (inside, None, false);
                break;
            }
            match &token {
                _ if before.len() < command_end => {}
                // `mysqldump` wraps its views in `/*!50001 … */`. sqlparser can open such comments,
                // but then misplaces their tokens.
                Token::Whitespace(Whitespace::MultiLineComment(comment))
                    if dialect == SqlDialect::Mysql
                        && let Some(versioned) = comment.strip_prefix('!') =>
                {
                    let digits = versioned.bytes().take_while(u8::is_ascii_digit).count();
                    inside
                        .advance(Location::new(at.line, at.column + ("/*!".len() + digits) as u64));
                    lex(&mut inside, text.end as usize - "*/".len(), dialect, lexemes)?;
                }
                Token::Whitespace(_) | Token::CopyData { .. } => {}
                _ if lexemes.len() >= MAX_TOKENS => return Err(TooLarge::Tokens),
                Token::Backslash if is_psql && cursor.sql[cursor.byte..].starts_with(';') => {}
                // One lexeme, to the end of the line.
                Token::Backslash if is_psql => {
                    let line = cursor.sql[before.len()..end].split_inclusive('\n').next();
                    command_end = before.len() + line.map_or(0, str::len);
                    lexemes.push(Lexeme { token, at, text });
                }
                _ => lexemes.push(Lexeme { token, at, text }),
            }
        }
        if is_whole {
            break;
        }
        let (start, at) = (cursor.advance(reached.unwrap_or(origin)), cursor.at);
        if cursor.byte < command_end && restart < MAX_RESTARTS {
            while cursor.byte < command_end && cursor.step().is_some() {}
            continue;
        }
        while cursor.byte < end && (cursor.step() != Some(b';') || restart == MAX_RESTARTS) {}
        let text = Stretch { start, end: cursor.byte as u32 };
        if restart == MAX_RESTARTS || !is_in_raw_text(cursor.sql, lexemes, dialect) {
            lexemes.push(Lexeme { token: UNREADABLE, at, text });
        }
        let text =
            Stretch { start: cursor.sql.floor_char_boundary(cursor.byte - 1) as u32, ..text };
        lexemes.push(Lexeme { token: Token::SemiColon, at, text });
    }
    Ok(())
}

/// Whether the last statement is one of those that Hive's clients take as they stand. Not so if a
/// quote in it has run past a semicolon, as it may then hold other statements.
fn is_in_raw_text(sql: &str, lexemes: &[Lexeme], dialect: SqlDialect) -> bool {
    const LONGEST: usize = 100;
    let recent = &lexemes[lexemes.len().saturating_sub(LONGEST)..];
    let statement = recent.rsplit(|lexeme| lexeme.token == Token::SemiColon).next();
    let Some(statement @ [first, rest @ ..]) = statement else { return false };
    let is_one_of = |lexeme: &Lexeme, words| is_among(bare_word(&lexeme.token), words);
    matches!(dialect, SqlDialect::Hive | SqlDialect::Spark | SqlDialect::Databricks)
        && statement.len() < LONGEST
        && is_one_of(first, &["SET", "ADD", "DFS"])
        && !rest.first().is_some_and(|second| is_one_of(second, &["VAR", "VARIABLE"]))
        && !rest.iter().any(|lexeme| lexeme.text.of(sql).contains(';'))
}

/// Turns the tokenizer's lines and columns into byte offsets, in one pass.
#[derive(Clone, Copy)]
struct Cursor<'s> {
    sql: &'s str,
    byte: usize,
    at: Location,
}

impl Cursor<'_> {
    /// Passes one character, and returns its first byte.
    fn step(&mut self) -> Option<u8> {
        let first = *self.sql.as_bytes().get(self.byte)?;
        self.byte += first.leading_ones().max(1) as usize;
        self.at = match first {
            b'\n' => Location { line: self.at.line + 1, column: 1 },
            _ => Location { column: self.at.column + 1, ..self.at },
        };
        Some(first)
    }

    fn advance(&mut self, to: Location) -> u32 {
        while self.at < to && self.step().is_some() {}
        self.byte as u32
    }
}
