//! The text that an expression or a variable holds, as far as the script tells. What is unknown
//! stays in it as `${name}`.

use std::ops::Range;

use itertools::Itertools;
use sqlparser::tokenizer::Token;
use veinway_model::SqlDialect::*;

use super::literal::string_value;
use super::reader::{Parsed, Reader, bare_word, is_among};
use super::tree::Target;
use crate::limits::{excerpt, with_stack};
use crate::name::Name;

/// What a text may be, one for each way through the branches before it.
pub type Texts = Vec<String>;

const MAX_TEXTS: usize = 16;

/// The distinct ones. Those past the limit become one that is unknown.
fn few(texts: impl Iterator<Item = String>) -> Texts {
    let mut texts = texts.unique().take(MAX_TEXTS + 1).collect_vec();
    if let Some(last) = texts.get_mut(MAX_TEXTS) {
        *last = "${other}".into();
    }
    texts
}

/// Postgres's `format`, and BigQuery's.
fn formatted(pattern: &str, arguments: &[&str]) -> String {
    let (mut result, mut rest, mut next) = (String::new(), pattern, 0);
    while let Some((before, after)) = rest.split_once('%') {
        let flags = after.trim_start_matches(|ch: char| ch.is_ascii_digit() || "$-.".contains(ch));
        let place = after[..after.len() - flags.len()]
            .split_once('$')
            .and_then(|(place, _)| place.parse::<usize>().ok());
        let index = place.map_or(next, |place| place.saturating_sub(1));
        let (mut chars, value) = (flags.chars(), arguments.get(index).copied().unwrap_or_default());
        let kind = chars.next();
        result.push_str(before);
        match kind {
            Some('%') | None => result.push('%'),
            Some('L' | 'T') => result.push_str(&quoted(value, '\'')),
            Some('I') => result.push_str(&quoted(value, '"')),
            _ => result.push_str(value),
        }
        (rest, next) = (chars.as_str(), if kind == Some('%') { next } else { index + 1 });
        if result.len() > crate::MAX_BYTES {
            break;
        }
    }
    result + rest
}

fn quoted(text: &str, mark: char) -> String {
    format!("{mark}{}{mark}", text.replace(mark, &format!("{mark}{mark}")))
}

impl Reader<'_, '_> {
    fn token(&self, index: usize) -> &Token {
        &self.parser.token_at(index).token
    }

    /// The index of the bracket that closes the one at `open`.
    pub fn closing(&self, open: usize) -> usize {
        let mut depth = 0;
        let closes = |index: &usize| {
            depth += match self.token(*index) {
                Token::LParen => 1,
                Token::RParen => -1,
                _ => 0,
            };
            depth == 0 || matches!(self.token(*index), Token::SemiColon | Token::EOF)
        };
        (open..).find(closes).unwrap_or(open)
    }

    /// The stretches between the separators that are outside brackets and `CASE`.
    fn split(&self, tokens: Range<usize>, separates: impl Fn(&Token) -> bool) -> Vec<Range<usize>> {
        let (mut parts, mut start, mut depth) = (Vec::new(), tokens.start, 0);
        for index in tokens.clone() {
            match self.token(index) {
                token if *token == Token::LParen || is_among(bare_word(token), &["CASE"]) => {
                    depth += 1
                }
                token if *token == Token::RParen || is_among(bare_word(token), &["END"]) => {
                    depth -= 1
                }
                token if depth == 0 && separates(token) => {
                    parts.push(start..index);
                    start = index + 1;
                }
                _ => {}
            }
        }
        parts.push(start..tokens.end);
        parts
    }

    pub fn texts(&self, tokens: Range<usize>) -> Parsed<Texts> {
        self.state().spend(tokens.len())?;
        let joins = |token: &Token| {
            *token == Token::StringConcat || *token == Token::Plus && self.dialect() == Tsql
        };
        with_stack(|| {
            self.joined(self.split(tokens, joins).into_iter().map(|term| self.term_texts(term)))
        })
    }

    fn joined(&self, parts: impl Iterator<Item = Parsed<Texts>>) -> Parsed<Texts> {
        let mut texts = vec![String::new()];
        for part in parts {
            let part = part?;
            let bytes = |texts: &Texts| texts.iter().map(String::len).sum::<usize>();
            self.state().spend(bytes(&part) * texts.len() + bytes(&texts) * (part.len() - 1))?;
            match &part[..] {
                [only] => texts.iter_mut().for_each(|text| text.push_str(only)),
                _ => {
                    texts = few(texts
                        .iter()
                        .cartesian_product(&part)
                        .map(|(start, end)| format!("{start}{end}")))
                }
            }
        }
        Ok(texts)
    }

    fn term_texts(&self, Range { start, end }: Range<usize>) -> Parsed<Texts> {
        let strings = (start..end).map(|index| string_value(self.token(index)));
        if let Some(text) = strings.collect::<Option<String>>() {
            return Ok(vec![text]);
        }
        let is_marked = matches!(self.token(start), Token::AtSign | Token::Colon);
        let variable = match self.token(start + usize::from(is_marked)) {
            _ if end != start + 1 + usize::from(is_marked) => None,
            Token::Number(digits, _) => return Ok(vec![digits.clone()]),
            Token::Word(word) if *self.token(start) == Token::AtSign => {
                Some(format!("@{}", word.value))
            }
            Token::Word(word) => Some(word.value.clone()),
            Token::Placeholder(name) => Some(name.trim_start_matches('$').into()),
            _ => None,
        };
        let known = variable
            .and_then(|name| self.state().locals.borrow().texts.get(&Name::new(&name)).cloned());
        let open = (start..end).find(|index| *self.token(*index) == Token::LParen);
        let computed = match open.filter(|open| self.closing(*open) + 1 == end && open - start < 4)
        {
            Some(open) if open == start => Some(self.texts(start + 1..end - 1)?),
            Some(open) => self.call_texts(bare_word(self.token(open - 1)), open + 1..end - 1)?,
            None => known.map(|texts| texts.to_vec()),
        };
        let words = (start..end).map(|index| bare_word(self.token(index)));
        let name = || excerpt(words.rev().find(|word| !word.is_empty()).unwrap_or("value"), 60);
        Ok(computed
            .filter(|texts| !texts.is_empty())
            .unwrap_or_else(|| vec![format!("${{{}}}", name())]))
    }

    fn call_texts(&self, function: &str, tokens: Range<usize>) -> Parsed<Option<Texts>> {
        let arguments = self
            .split(tokens, |token| *token == Token::Comma || is_among(bare_word(token), &["AS"]));
        let each = || arguments.iter().map(|argument| self.texts(argument.clone()));
        let first = |change: &dyn Fn(&str) -> String| {
            Ok(Some(self.texts(arguments[0].clone())?.iter().map(|text| change(text)).collect()))
        };
        match function.to_ascii_lowercase().as_str() {
            "concat" => self.joined(each()).map(Some),
            "cast" | "to_clob" | "trim" | "ltrim" | "rtrim" | "sql_object_name"
            | "simple_sql_name" => first(&str::to_owned),
            "quote_ident" | "quotename" | "enquote_name" if arguments.len() == 1 => {
                first(&|text| quoted(text, '"'))
            }
            "quotename" | "quote_literal" | "quote_nullable" | "quote" | "enquote_literal" => {
                first(&|text| quoted(text, '\''))
            }
            "char" | "nchar" | "chr" => {
                first(&|code| code.parse::<u8>().map_or(' ', char::from).into())
            }
            name @ ("format" | "replace") => {
                let arguments: Vec<Texts> = each().try_collect()?;
                let mut texts = Vec::new();
                for choice in arguments.iter().multi_cartesian_product().take(MAX_TEXTS + 1) {
                    let choice = choice.into_iter().map(String::as_str).collect_vec();
                    let text = match choice[..] {
                        [text, from, to] if name == "replace" && !from.is_empty() => {
                            self.state().spend(text.matches(from).count() * to.len())?;
                            text.replace(from, to)
                        }
                        _ => formatted(choice[0], &choice[1..]),
                    };
                    self.state().spend(text.len() + choice.len())?;
                    texts.push(text);
                }
                Ok(Some(few(texts.into_iter())))
            }
            _ => Ok(None),
        }
    }

    /// Notes that `target` now holds the value of these tokens.
    pub fn note_text(&self, target: &Target, tokens: Range<usize>) -> Parsed<()> {
        let name = target.variable.clone();
        let mut texts = self.texts(tokens)?;
        if target.adds {
            let old = self.state().locals.borrow().texts.get(&name).map(|old| old.to_vec());
            let old = old
                .filter(|old| !old.is_empty() && self.dialect() == Tsql)
                .unwrap_or_else(|| vec!["${value}".into()]);
            texts = self.joined([Ok(old), Ok(texts)].into_iter())?;
        }
        if target.field.is_none() {
            // An unknown value goes by its variable's name, and so does one whose digits may change.
            let is_unknown = |text: &String| {
                is_one_variable(text) || text.starts_with(|ch: char| ch.is_ascii_digit())
            };
            let texts =
                texts.into_iter().map(|text| if is_unknown(&text) { unknown(&name) } else { text });
            self.state().locals.borrow_mut().texts.set(name.clone(), few(texts).into());
        }
        Ok(())
    }

    /// Notes that a variable holds a value that the script does not show, or none at all.
    pub fn forget_text(&self, name: Name, is_null: bool) {
        let texts = if is_null { Vec::new() } else { vec![unknown(&name)] };
        self.state().locals.borrow_mut().texts.set(name, texts.into());
    }

    pub fn join_texts(
        &self,
        arms: Vec<Vec<(Name, std::rc::Rc<[String]>)>>,
        is_exhaustive: bool,
    ) -> Parsed<()> {
        let texts = &mut self.state().locals.borrow_mut().texts;
        for (name, values) in texts.outcomes(arms, is_exhaustive) {
            let joined = few(values.iter().flat_map(|value| value.iter().cloned()));
            self.state().spend(joined.iter().map(String::len).sum())?;
            texts.set(name, joined.into());
        }
        Ok(())
    }
}

fn unknown(name: &Name) -> String {
    format!("${{{}}}", name.text().trim_start_matches(['@', '$']))
}

/// Whether the text is nothing but a variable with no value.
pub fn is_one_variable(text: &str) -> bool {
    text.strip_prefix("${").is_some_and(|rest| rest.find('}') == Some(rest.len().wrapping_sub(1)))
}
