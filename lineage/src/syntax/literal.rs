//! Literals and intervals.

use sqlparser::tokenizer::Token;
use veinway_model::SqlDialect::*;

use super::reader::{Parsed, Reader, is_among};
use super::tree::{Form, Leaf};

#[rustfmt::skip]
const TIME_UNITS: &[&str] = &[
    "YEAR", "QUARTER", "MONTH", "WEEK", "DAY", "HOUR", "MINUTE", "SECOND", "MILLISECOND", "MICROSECOND",
    "NANOSECOND",
];

/// `DAY`, `DAYS` or `DAY_HOUR`.
pub fn is_time_unit(word: &str) -> bool {
    word.split('_').all(|unit| is_among(unit.strip_suffix(['s', 'S']).unwrap_or(unit), TIME_UNITS))
}

#[rustfmt::skip]
pub fn is_string(token: &Token) -> bool {
    use Token::*;
    matches!(
        token,
        SingleQuotedString(_) | DoubleQuotedString(_) | TripleSingleQuotedString(_)
            | TripleDoubleQuotedString(_) | DollarQuotedString(_) | SingleQuotedByteStringLiteral(_)
            | DoubleQuotedByteStringLiteral(_) | TripleSingleQuotedByteStringLiteral(_)
            | TripleDoubleQuotedByteStringLiteral(_) | SingleQuotedRawStringLiteral(_)
            | DoubleQuotedRawStringLiteral(_) | TripleSingleQuotedRawStringLiteral(_)
            | TripleDoubleQuotedRawStringLiteral(_) | NationalStringLiteral(_)
            | QuoteDelimitedStringLiteral(_) | NationalQuoteDelimitedStringLiteral(_)
            | EscapedStringLiteral(_) | UnicodeStringLiteral(_) | HexStringLiteral(_)
    )
}

/// The text in a string of characters.
#[rustfmt::skip]
pub fn string_value(token: &Token) -> Option<&str> {
    use Token::*;
    match token {
        SingleQuotedString(text) | DoubleQuotedString(text) | TripleSingleQuotedString(text)
        | TripleDoubleQuotedString(text) | SingleQuotedRawStringLiteral(text) | DoubleQuotedRawStringLiteral(text)
        | TripleSingleQuotedRawStringLiteral(text) | TripleDoubleQuotedRawStringLiteral(text)
        | NationalStringLiteral(text) | EscapedStringLiteral(text) | UnicodeStringLiteral(text) => Some(text),
        DollarQuotedString(string) => Some(&string.value),
        QuoteDelimitedStringLiteral(string) | NationalQuoteDelimitedStringLiteral(string) => Some(&string.value),
        _ => None,
    }
}

impl Reader<'_, '_> {
    /// A constant of `length` tokens and then any strings, which some dialects join.
    pub fn literal(&mut self, length: usize) -> Form {
        let start = self.index();
        self.skip(length);
        while is_string(self.peek(0)) && (length == 0 || self.index() == start + length) {
            self.skip(1);
        }
        self.record(Leaf::Constant(self.text_since(start)));
        Form::Other
    }

    /// `10L` or `1BD`, which the tokenizer takes for a name that starts with a digit.
    pub fn is_number_with_suffix(&self, word: &str) -> bool {
        let suffix = word.trim_start_matches(|ch: char| ch.is_ascii_digit() || ch == '.');
        suffix.len() < word.len() && is_among(suffix, &["L", "S", "Y", "D", "F", "BD"])
    }

    /// Hive's `date + 30 days`.
    pub fn at_bare_interval(&self) -> bool {
        matches!(self.dialect(), Hive | Spark | Databricks | Generic)
            && matches!(self.parser.get_current_token().token, Token::Plus | Token::Minus)
            && is_time_unit(self.word(1))
            && *self.peek(2) != Token::Comma
            && !self.ahead_is(2, "FROM")
    }

    pub fn interval(&mut self) -> Parsed<()> {
        let (start, first_leaf) = (self.index(), self.leaf_count());
        self.skip(1);
        let is_literal =
            is_string(self.peek(0)) || is_time_unit(self.word(1)) && self.word(0).is_empty();
        if is_literal && !self.at_token(Token::LParen) {
            self.skip(1);
        } else {
            self.subexpression()?;
        }
        self.time_units()?;
        if self.leaf_count() == first_leaf {
            self.record(Leaf::Constant(self.text_since(start)));
        }
        Ok(())
    }

    pub fn time_units(&mut self) -> Parsed<()> {
        while is_time_unit(self.word(0)) {
            self.skip(1);
            self.skip_group_if_any()?;
            // Spark allows `INTERVAL 1 DAY 2 HOURS`.
            let is_amount = is_string(self.peek(0)) || matches!(self.peek(0), Token::Number(..));
            if (is_amount || self.at("TO")) && is_time_unit(self.word(1)) {
                self.skip(1);
            } else {
                break;
            }
        }
        Ok(())
    }
}
