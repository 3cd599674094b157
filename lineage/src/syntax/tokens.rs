//! The token stream, after what a client does before the engine sees it: `${variables}`,
//! `DELIMITER` and psql's commands. Whitespace and comments are left out.

use std::iter::Peekable;

use rustc_hash::FxHashMap;
use sqlparser::tokenizer::{Location, Span, Token, TokenWithSpan, Tokenizer};
use veinway_model::SqlDialect;

use super::lexer::{Lexeme, lexemes};
use super::lexicon::Lexicon;
use super::reader::is_among;
use super::tree::Stretch;
use crate::limits::MAX_NAME_BYTES;
use crate::{MAX_BYTES, MAX_TOKENS, TooLarge};

/// Stands for text that the tokenizer refused.
pub const UNREADABLE: Token = Token::Char(char::REPLACEMENT_CHARACTER);

#[derive(Default)]
pub struct Scanned {
    pub tokens: Vec<TokenWithSpan>,
    /// Where each token is in the script.
    pub texts: Vec<Stretch>,
}

pub fn scan(
    sql: &str,
    dialect: SqlDialect,
    variables: &mut FxHashMap<String, String>,
) -> Result<Scanned, TooLarge> {
    let lexemes = lexemes(sql, dialect)?;
    let mut client = Client {
        sql,
        dialect,
        scanned: Scanned {
            tokens: Vec::with_capacity(lexemes.len()),
            texts: Vec::with_capacity(lexemes.len()),
        },
        variables,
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

struct Client<'s> {
    sql: &'s str,
    dialect: SqlDialect,
    scanned: Scanned,
    variables: &'s mut FxHashMap<String, String>,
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
                self.push(
                    Token::make_word(word, None),
                    at,
                    Stretch { end: text.start + word.len() as u32, ..text },
                )?;
                return self.push(Token::SemiColon, at, text);
            }
        }
        let after = &onwards[written.len()..];
        if token == Token::Colon
            && let Some((value, length)) = self.psql_variable(after)
            && let Ok(tokens) = Tokenizer::new(&Lexicon(self.dialect), &value).tokenize()
        {
            text.end += length as u32;
            skip_to(text.end);
            let mut tokens =
                tokens.into_iter().filter(|token| !matches!(token, Token::Whitespace(_)));
            return tokens.try_for_each(|token| self.push(token, at, text));
        }
        // The script of a Postgres extension names its schema so.
        if self.dialect == SqlDialect::Postgres && onwards.starts_with("@extschema@") {
            text.end = text.start + "@extschema@".len() as u32;
            skip_to(text.end);
            let schema = self.substitute("${extschema}")?;
            return self.push(Token::make_word(&schema, Some('"')), at, text);
        }
        // Every branch of PL/SQL's conditional compilation counts.
        if self.dialect == SqlDialect::Oracle
            && is_among(written, &["$IF", "$ELSIF", "$ELSE", "$END", "$ERROR"])
        {
            let end = if is_among(written, &["$ERROR"]) { "$END" } else { "$THEN" };
            if !is_among(written, &["$ELSE", "$END"]) {
                let found = onwards.match_indices('$').find(|(at, _)| {
                    onwards
                        .get(*at..at + end.len())
                        .is_some_and(|word| word.eq_ignore_ascii_case(end))
                });
                skip_to(found.map_or(u32::MAX, |(at, _)| text.start + (at + end.len()) as u32));
                if found.is_none() {
                    return self.push(UNREADABLE, at, text);
                }
            }
            return Ok(());
        }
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
            // Redshift takes `[name]` for a name, except as a subscript.
            Token::LBracket
                if self.dialect == SqlDialect::Redshift
                    && let Some(name) = self.bracketed_name(text) =>
            {
                text.end += name.len() as u32 + 1;
                skip_to(text.end);
                self.push(Token::make_word(name.trim_matches('"'), Some('[')), at, text)
            }
            _ => self.push(token, at, text),
        }
    }

    fn bracketed_name(&self, bracket: Stretch) -> Option<&'s str> {
        let (before, after) =
            (&self.sql[..bracket.start as usize], &self.sql[bracket.end as usize..]);
        let is_subscript =
            before.ends_with(|ch: char| ch.is_alphanumeric() || "_])\"".contains(ch));
        let (name, _) = after[..after.floor_char_boundary(MAX_NAME_BYTES)].split_once(']')?;
        (!is_subscript && name.starts_with(|ch: char| ch.is_alphabetic() || "_\"".contains(ch)))
            .then_some(name)
    }

    /// The value of `:name` or `:"name"`, from after the colon, and how much text that takes.
    fn psql_variable(&mut self, text: &str) -> Option<(String, usize)> {
        let is_quoted = text.starts_with('"');
        let mut words =
            text[usize::from(is_quoted)..].split(|ch: char| !ch.is_alphanumeric() && ch != '_');
        let name = words
            .next()
            .filter(|_| matches!(self.dialect, SqlDialect::Postgres | SqlDialect::Redshift))?;
        let value = self.variables.get(name).filter(|_| self.substituted_bytes <= MAX_BYTES)?;
        self.substituted_bytes += value.len();
        let written = text.get(..name.len() + 2 * usize::from(is_quoted))?;
        Some((if is_quoted { format!("\"{value}\"") } else { value.clone() }, written.len()))
    }

    /// One that runs other SQL or moves rows becomes a statement of one word. Others are left out.
    fn push_psql_command(
        &mut self,
        sql: &str,
        at: Location,
        text: Stretch,
    ) -> Result<(), TooLarge> {
        let command = sql.split(|ch: char| ch.is_whitespace() || ch == '(').next().unwrap_or(sql);
        if command == "\\set"
            && let Some((name, value)) =
                sql[command.len()..].lines().next().and_then(|rest| rest.trim().split_once(' '))
            && !value.contains(['`', ':'])
        {
            self.variables.insert(name.into(), value.trim().trim_matches('\'').into());
        }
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

    fn push(&mut self, token: Token, at: Location, text: Stretch) -> Result<(), TooLarge> {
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
            && !matches!(
                self.dialect,
                SqlDialect::Tsql
                    | SqlDialect::Mysql
                    | SqlDialect::Postgres
                    | SqlDialect::Oracle
                    | SqlDialect::Bigquery
                    | SqlDialect::Snowflake
            )
        {
            let value = self.substitute(value.trim())?;
            self.variables.insert(without_namespace(name.trim()).into(), value);
        }
        Ok(())
    }

    /// A name with a variable that has no value stays one word, braces and all.
    fn push_substituted(&mut self, at: Location, text: Stretch) -> Result<(), TooLarge> {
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
    ["hivevar:", "hiveconf:", "var:"]
        .iter()
        .find_map(|space| name.strip_prefix(space))
        .unwrap_or(name)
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
