//! The cursor that the grammar is written with. Words are matched by their text, since many of the
//! dialects' words are not among sqlparser's keywords.

use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::Token;
use veinway_model::{DiagnosticKind, SqlDialect};

use super::hooks::Grammar;
use super::literal::string_value;
use super::tokens::UNREADABLE;
use super::tree::{Ident, Position, Stretch, Text};
use crate::dialect::fold_column;
use crate::limits::{MAX_NAME_BYTES, MAX_NAME_PARTS, MAX_NESTING, excerpt, with_stack};
use crate::name::Name;

pub type Parsed<T> = Result<T, ParserError>;

pub struct Reader<'r, 'p> {
    pub parser: &'r mut Parser<'p>,
    pub grammar: &'r Grammar,
}

/// The text of an unquoted word, and nothing for any other token.
pub fn bare_word(token: &Token) -> &str {
    match token {
        Token::Word(word) if word.quote_style.is_none() => &word.value,
        _ => "",
    }
}

pub fn is_among(word: &str, words: &[&str]) -> bool {
    words.iter().any(|candidate| candidate.eq_ignore_ascii_case(word))
}

impl Reader<'_, '_> {
    pub fn dialect(&self) -> SqlDialect {
        self.grammar.dialect
    }

    pub fn index(&self) -> usize {
        self.parser.index()
    }

    pub fn peek(&self, ahead: usize) -> &Token {
        &self.parser.token_at(self.index() + ahead).token
    }

    pub fn word(&self, ahead: usize) -> &str {
        bare_word(self.peek(ahead))
    }

    pub fn position(&self) -> Position {
        self.position_of(self.index())
    }

    pub fn position_of(&self, index: usize) -> Position {
        let last = self.grammar.texts.len().saturating_sub(1);
        let start = self.parser.token_at(index.min(last)).span.start;
        let bytes = self.grammar.texts.get(index.min(last)).copied().unwrap_or_default();
        match self.context().pinned {
            Some(pinned) => Position { bytes, ..pinned },
            None => Position {
                line: self.grammar.lines.in_script(start.line as u32),
                column: start.column as u32,
                bytes,
            },
        }
    }

    /// The text from the token at `start` to the last one read.
    pub fn text_since(&self, start: usize) -> Text {
        let texts = &self.grammar.texts;
        let bytes = match texts.get(start..self.index().min(texts.len())) {
            Some(read @ [first, ..]) => {
                Stretch { start: first.start, end: read[read.len() - 1].end }
            }
            _ => Stretch::default(),
        };
        Text { source: self.grammar.source, bytes }
    }

    pub fn written_since(&self, start: usize) -> &str {
        self.text_since(start).of(&self.grammar.sql)
    }

    /// Whether no space comes before the token that is `ahead`.
    pub fn touches(&self, ahead: usize) -> bool {
        let (texts, index) = (&self.grammar.texts, self.index() + ahead);
        index > 0 && texts.get(index).is_some_and(|text| text.start == texts[index - 1].end)
    }

    pub fn skip(&mut self, count: usize) {
        (0..count).for_each(|_| self.parser.advance_token());
    }

    pub fn seek(&mut self, index: usize) {
        self.grammar.furthest.update(|furthest| furthest.max(self.index()));
        self.skip(index.saturating_sub(self.index()));
        (index..self.index()).for_each(|_| self.parser.prev_token());
    }

    /// Whether `test` holds of what comes next, which stays unread.
    pub fn look_ahead(&mut self, test: impl FnOnce(&mut Self) -> Parsed<bool>) -> bool {
        let start = self.index();
        let holds = test(self).unwrap_or(false);
        self.seek(start);
        holds
    }

    pub fn at_end(&self) -> bool {
        matches!(self.peek(0), Token::SemiColon | Token::EOF)
    }

    /// Whether the next words are `phrase`.
    pub fn at(&self, phrase: &str) -> bool {
        self.phrase_length(0, phrase).is_some()
    }

    pub fn ahead_is(&self, ahead: usize, phrase: &str) -> bool {
        self.phrase_length(ahead, phrase).is_some()
    }

    fn phrase_length(&self, ahead: usize, mut phrase: &str) -> Option<usize> {
        for length in 1.. {
            let word = self.word(ahead + length - 1);
            let (head, rest) = phrase.split_at_checked(word.len())?;
            if !head.eq_ignore_ascii_case(word) {
                break;
            } else if rest.is_empty() {
                return Some(length);
            }
            phrase = rest.strip_prefix(' ')?;
        }
        None
    }

    pub fn at_any(&self, phrases: &[&str]) -> bool {
        self.length_of_any(phrases).is_some()
    }

    /// Of the first phrase that comes next. Its initial alone rules most of them out.
    fn length_of_any(&self, phrases: &[&str]) -> Option<usize> {
        let initial = self.word(0).as_bytes().first()? | 0x20;
        let mut likely = phrases.iter().filter(|phrase| phrase.as_bytes()[0] | 0x20 == initial);
        likely.find_map(|phrase| self.phrase_length(0, phrase))
    }

    pub fn eat(&mut self, phrase: &str) -> bool {
        self.phrase_length(0, phrase).map(|length| self.skip(length)).is_some()
    }

    pub fn eat_any(&mut self, phrases: &[&str]) -> bool {
        self.length_of_any(phrases).map(|length| self.skip(length)).is_some()
    }

    pub fn expect(&mut self, phrase: &str) -> Parsed<()> {
        if self.eat(phrase) { Ok(()) } else { self.expected(phrase) }
    }

    pub fn at_token(&self, token: Token) -> bool {
        *self.peek(0) == token
    }

    pub fn eat_token(&mut self, token: Token) -> bool {
        self.parser.consume_token(&token)
    }

    pub fn expect_token(&mut self, token: Token) -> Parsed<()> {
        if self.parser.consume_token(&token) {
            Ok(())
        } else {
            self.expected(&format!("`{token}`"))
        }
    }

    /// Whether the next tokens are `phrase (`.
    pub fn at_call(&self, phrase: &str) -> bool {
        self.phrase_length(0, phrase).is_some_and(|length| *self.peek(length) == Token::LParen)
    }

    pub fn expected<T>(&self, what: &str) -> Parsed<T> {
        let written = self.grammar.texts.get(self.index()).map(|text| text.of(&self.grammar.sql));
        let written = excerpt(written.unwrap_or_default(), 40);
        Err(ParserError::ParserError(if self.at_end() {
            format!("expected {what}, found the end of the statement")
        } else if self.at_token(UNREADABLE) {
            format!("cannot read `{written}`; is a quote or comment left open?")
        } else {
            format!("expected {what}, found `{written}`")
        }))
    }

    pub fn report(&self, kind: DiagnosticKind, at: Position, message: String) {
        self.state().diagnostics.borrow_mut().push(at.diagnostic(kind, message));
    }

    /// Runs `read` one level deeper. Every cycle in the grammar passes through here.
    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let depth = self.state().depth.get();
        self.deepen()?;
        let result = with_stack(|| read(self));
        self.state().depth.set(depth);
        result
    }

    /// Counts one more level, until the enclosing [`nested`](Self::nested) ends.
    pub fn deepen(&self) -> Parsed<()> {
        let depth = self.state().depth.get() + 1;
        self.state().depth.set(depth);
        if depth > MAX_NESTING { Err(ParserError::RecursionLimitExceeded) } else { Ok(()) }
    }

    pub fn list<T>(&mut self, mut read: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![read(self)?];
        while self.eat_token(Token::Comma) {
            items.push(read(self)?);
        }
        Ok(items)
    }

    pub fn parenthesized<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.expect_token(Token::LParen)?;
        let inside = read(self)?;
        self.expect_token(Token::RParen)?;
        Ok(inside)
    }

    /// `item` or `(item, …)`.
    pub fn one_or_list<T>(
        &mut self,
        mut read: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        if self.at_token(Token::LParen) {
            self.parenthesized(|reader| reader.list(read))
        } else {
            Ok(vec![read(self)?])
        }
    }

    /// Reads `read` if `phrase` comes first.
    pub fn after<T>(
        &mut self,
        phrase: &str,
        read: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<Option<T>> {
        self.eat(phrase).then(|| read(self)).transpose()
    }

    /// Skips one token, or a whole group in brackets.
    pub fn skip_item(&mut self) -> Parsed<()> {
        let mut depth = 0_usize;
        loop {
            match self.peek(0) {
                Token::LParen | Token::LBracket | Token::LBrace => depth += 1,
                Token::RParen | Token::RBracket | Token::RBrace if depth > 0 => depth -= 1,
                Token::RParen | Token::RBracket | Token::RBrace => {
                    return self.expected("no bracket");
                }
                token if self.at_end() || *token == UNREADABLE => {
                    return self.expected(if depth > 0 { "a closing bracket" } else { "more" });
                }
                _ => {}
            }
            self.skip(1);
            if depth == 0 {
                return Ok(());
            }
        }
    }

    /// Skips to where `stop` holds, or to the end of the group or the statement.
    pub fn skip_until(&mut self, stop: impl Fn(&Self) -> bool) -> Parsed<()> {
        while !self.at_end() && !self.at_token(Token::RParen) && !stop(self) {
            self.skip_item()?;
        }
        Ok(())
    }

    pub fn skip_list_item(&mut self) -> Parsed<()> {
        self.skip_until(|reader| reader.at_token(Token::Comma))
    }

    pub fn skip_group_if_any(&mut self) -> Parsed<()> {
        if self.at_token(Token::LParen) { self.skip_item() } else { Ok(()) }
    }

    /// The next token's text and whether it is quoted, if it can be a name.
    pub fn name_text(&self) -> Parsed<(&str, bool)> {
        let (text, quoted) = match self.peek(0) {
            Token::Word(word) => (&word.value, word.quote_style.is_some()),
            Token::SingleQuotedString(text) | Token::DoubleQuotedString(text) => (text, true),
            _ => return self.expected("a name"),
        };
        match text.len() {
            1..=MAX_NAME_BYTES => Ok((text, quoted)),
            _ => self.expected(&format!("a name of 1 to {MAX_NAME_BYTES} bytes")),
        }
    }

    pub fn ident(&mut self) -> Parsed<Ident> {
        let (text, quoted) = self.name_text()?;
        let ident = self.make_ident(text, quoted);
        self.skip(1);
        Ok(ident)
    }

    pub fn make_ident(&self, text: &str, quoted: bool) -> Ident {
        Ident {
            name: Name::new(&fold_column(self.dialect(), text, quoted)),
            quoted,
            at: self.position(),
        }
    }

    /// `a.b.c`, stopping before a `.*` or a method call.
    pub fn dotted(&mut self) -> Parsed<Vec<Ident>> {
        let mut parts = vec![self.ident()?];
        while self.at_token(Token::Period)
            && matches!(self.peek(1), Token::Word(_) | Token::DoubleQuotedString(_))
        {
            if parts.len() == MAX_NAME_PARTS {
                return self.expected(&format!("at most {MAX_NAME_PARTS} parts in a name"));
            }
            self.skip(1);
            parts.push(self.ident()?);
        }
        Ok(parts)
    }

    /// A column's own name, without any qualifier.
    pub fn column_name(&mut self) -> Parsed<Ident> {
        Ok(self.dotted()?.pop().expect("a name has a part"))
    }

    pub fn string(&mut self) -> Option<String> {
        let text = string_value(self.peek(0))?.to_owned();
        self.skip(1);
        Some(text)
    }
}
