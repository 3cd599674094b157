//! The token stream, after what a client does before the engine sees it: `${variables}`,
//! `DELIMITER` and psql's commands. Whitespace and comments are left out.

use std::iter::Peekable;

use rustc_hash::FxHashMap;
use sqlparser::tokenizer::{Location, Span, Token, TokenWithSpan, Tokenizer, Whitespace};
use veinway_model::SqlDialect;

use super::lexicon::Lexicon;
use super::reader::{bare_word, is_among};
use super::tree::Text;
use crate::limits::MAX_NAME_BYTES;
use crate::{MAX_BYTES, MAX_TOKENS, TooLarge};

/// Stands for text that the tokenizer refused.
pub const UNREADABLE: Token = Token::Char(char::REPLACEMENT_CHARACTER);

/// Each unclosed quote or comment costs a scan to the end of the script.
const MAX_RESTARTS: usize = 20;

#[derive(Default)]
pub struct Scanned {
    pub tokens: Vec<TokenWithSpan>,
    /// Where each token is in the script.
    pub texts: Vec<Text>,
}

struct Lexeme {
    token: Token,
    at: Location,
    text: Text,
}

pub fn scan(sql: &str, dialect: SqlDialect) -> Result<Scanned, TooLarge> {
    let mut lexemes = Vec::with_capacity(sql.len() / 6);
    lex(&mut Cursor { sql, byte: 0, at: Location::new(1, 1) }, sql.len(), dialect, &mut lexemes)?;
    let mut client = Client {
        sql,
        dialect,
        scanned: Scanned {
            tokens: Vec::with_capacity(lexemes.len()),
            texts: Vec::with_capacity(lexemes.len()),
        },
        variables: FxHashMap::default(),
        substituted_bytes: 0,
        delimiter: None,
        statement_start: 0,
    };
    let mut lexemes = lexemes.into_iter().peekable();
    while let Some(lexeme) = lexemes.next() {
        client.take(lexeme, &mut lexemes)?;
    }
    Ok(client.scanned)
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
            let text = Text { start, end: cursor.advance(absolute(span.end)) };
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
        let text = Text { start, end: cursor.byte as u32 };
        if restart == MAX_RESTARTS || !is_in_raw_text(cursor.sql, lexemes, dialect) {
            lexemes.push(Lexeme { token: UNREADABLE, at, text });
        }
        let text = Text { start: cursor.sql.floor_char_boundary(cursor.byte - 1) as u32, ..text };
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

struct Client<'s> {
    sql: &'s str,
    dialect: SqlDialect,
    scanned: Scanned,
    variables: FxHashMap<&'s str, String>,
    substituted_bytes: usize,
    delimiter: Option<&'s str>,
    /// The index of the current statement's first token.
    statement_start: usize,
}

type Lexemes = Peekable<std::vec::IntoIter<Lexeme>>;

impl<'s> Client<'s> {
    fn take(&mut self, lexeme: Lexeme, rest: &mut Lexemes) -> Result<(), TooLarge> {
        let Lexeme { token, at, mut text } = lexeme;
        let (written, onwards) = (text.of(self.sql), &self.sql[text.start as usize..]);
        let mut skip_to = |end: u32| while rest.next_if(|next| next.text.start < end).is_some() {};
        let is_first = self.statement_start == self.scanned.tokens.len();
        if is_first
            && self.dialect == SqlDialect::Mysql
            && written.eq_ignore_ascii_case("DELIMITER")
        {
            let line = onwards.lines().next().unwrap_or_default();
            self.delimiter = line.split_whitespace().nth(1).filter(|word| word.len() <= 16);
            skip_to(text.start + line.len() as u32);
            return Ok(());
        }
        if token == Token::Backslash
            && matches!(self.dialect, SqlDialect::Postgres | SqlDialect::Redshift)
        {
            return self.push_psql_command(onwards, at, text);
        }
        if let Some(delimiter) = self.delimiter.filter(|delimiter| !delimiter.starts_with(';')) {
            if onwards.starts_with(delimiter) {
                skip_to(text.start + delimiter.len() as u32);
                return self.push(Token::SemiColon, at, text);
            }
            if let (Token::Word(_), Some(word)) = (&token, written.strip_suffix(delimiter)) {
                self.push(Token::make_word(word, None), at, text)?;
                return self.push(Token::SemiColon, at, text);
            }
        }
        let after = &onwards[written.len()..];
        let opens_variable = after.starts_with('{') && (written.ends_with('$') || written == "{")
            || matches!(token, Token::Word(_)) && after.starts_with("{{");
        if opens_variable && let Some(length) = templated_length(onwards) {
            text.end = text.start + length as u32;
            skip_to(text.end);
            return self.push_substituted(at, text);
        }
        match &token {
            Token::Word(word) if word.quote_style.is_some() && word.value.contains("${") => {
                let value = self.substitute(&word.value)?;
                self.push(Token::make_word(&value, word.quote_style), at, text)
            }
            // A Python driver's parameter that touches its operator: `>%(since)s`.
            Token::CustomBinaryOperator(operator)
                if operator.ends_with('%') && ends_parameter(after) =>
            {
                self.push(Token::Eq, at, text)?;
                self.push(Token::Mod, at, text)
            }
            _ => self.push(token, at, text),
        }
    }

    /// One that runs other SQL or moves rows becomes a statement of one word. Others are left out.
    fn push_psql_command(&mut self, sql: &str, at: Location, text: Text) -> Result<(), TooLarge> {
        let command = sql.split(|ch: char| ch.is_whitespace() || ch == '(').next().unwrap_or(sql);
        if is_among(command, &["\\g", "\\gx", "\\gset", "\\gexec"]) {
            self.push(Token::SemiColon, at, text)?;
        }
        if is_among(
            command,
            &["\\i", "\\ir", "\\include", "\\include_relative", "\\copy", "\\gexec"],
        ) {
            self.push(Token::make_word(command, None), at, text)?;
            self.push(Token::SemiColon, at, text)?;
        }
        Ok(())
    }

    fn push(&mut self, token: Token, at: Location, text: Text) -> Result<(), TooLarge> {
        if self.scanned.tokens.len() == MAX_TOKENS {
            return Err(TooLarge::Tokens);
        }
        if token == Token::SemiColon {
            self.remember_variable(text.start)?;
            self.statement_start = self.scanned.tokens.len() + 1;
        }
        self.scanned.tokens.push(TokenWithSpan { token, span: Span::new(at, at) });
        self.scanned.texts.push(text);
        Ok(())
    }

    /// Notes the statement that ends at `end`, if it is `SET name=value`.
    fn remember_variable(&mut self, end: u32) -> Result<(), TooLarge> {
        if let Some(first) = self.scanned.texts.get(self.statement_start)
            && first.of(self.sql).eq_ignore_ascii_case("SET")
            && let Some(setting) = self.sql.get(first.end as usize..end as usize)
            && let Some((name, value)) = setting.split_once('=')
        {
            let value = self.substitute(value.trim())?;
            self.variables.insert(without_namespace(name.trim()), value);
        }
        Ok(())
    }

    /// A name with a variable that has no value stays one word, braces and all.
    fn push_substituted(&mut self, at: Location, text: Text) -> Result<(), TooLarge> {
        let value = self.substitute(text.of(self.sql))?;
        if !is_templated(&value)
            && let Ok(tokens) = Tokenizer::new(&Lexicon(self.dialect), &value).tokenize()
        {
            let mut tokens =
                tokens.into_iter().filter(|token| !matches!(token, Token::Whitespace(_)));
            return tokens.try_for_each(|token| self.push(token, at, text));
        }
        self.push(Token::make_word(&value, Some('`')), at, text)
    }

    fn substitute(&mut self, mut text: &str) -> Result<String, TooLarge> {
        let mut result = String::new();
        while let Some(start) = text.find("${")
            && let Some(length) = text[start..].find('}')
        {
            let (variable, after) = text[start..].split_at(length + 1);
            let value = self.variables.get(without_namespace(&variable[2..length]));
            self.substituted_bytes += value.map_or(0, String::len);
            if self.substituted_bytes > MAX_BYTES {
                return Err(TooLarge::Bytes);
            }
            result.extend([&text[..start], value.map_or(variable, String::as_str)]);
            text = after;
        }
        Ok(result + text)
    }
}

/// Whether `text` starts with what follows the `%` of `%s` or `%(name)s`.
fn ends_parameter(text: &str) -> bool {
    let is_in_name = |ch: char| ch.is_alphanumeric() || ch == '_';
    let after = match text.strip_prefix('(') {
        Some(named) => named.trim_start_matches(is_in_name).strip_prefix(")s"),
        None => text.strip_prefix('s'),
    };
    after.is_some_and(|after| !after.starts_with(|ch| is_in_name(ch) || ch == '.'))
}

/// Whether a word holds a variable that has no value.
pub fn is_templated(word: &str) -> bool {
    word.contains("${") || word.contains("{{")
}

fn without_namespace(name: &str) -> &str {
    name.strip_prefix("hivevar:").or(name.strip_prefix("hiveconf:")).unwrap_or(name)
}

/// The length of the leading run of name characters, `${…}` and `{{…}}`, unless a brace stays open.
fn templated_length(text: &str) -> Option<usize> {
    let mut depth = 0_usize;
    for (index, ch) in text.char_indices().take(MAX_NAME_BYTES / 4) {
        match ch {
            '{' => depth += 1,
            '}' if depth > 0 => depth -= 1,
            '\n' | ';' if depth > 0 => return None,
            _ if depth > 0 || ch.is_alphanumeric() || matches!(ch, '_' | '$') => {}
            _ => return (index > 0).then_some(index),
        }
    }
    (depth == 0 && text.len() <= MAX_NAME_BYTES / 4).then_some(text.len())
}
