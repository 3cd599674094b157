//! Variables that have no value. One that stands for a value is a constant. One that may stand for
//! SQL is reported, and the statement around it is still traced.

use sqlparser::tokenizer::Token;
use veinway_model::DiagnosticKind;

use super::reader::{Reader, bare_word, is_among};
use super::tokens::is_templated;
use crate::container::holds_value;

impl Reader<'_, '_> {
    pub fn at_template(&self) -> bool {
        matches!(self.peek(0), Token::Word(word) if word.quote_style.is_some() && is_templated(&word.value))
    }

    /// Whether the next token is a variable that may hold any SQL, and nothing else.
    pub fn at_fragment(&self) -> bool {
        let is_alone =
            |text: &str| text.starts_with(['$', '{']) && text.ends_with('}') && !holds_value(text);
        self.at_template() && self.name_text().is_ok_and(|(text, _)| is_alone(text))
    }

    /// Reports the next token as a variable whose SQL is unknown.
    pub fn report_fragment(&self) {
        let (at, name) = (self.position(), self.name_text().map_or("", |(text, _)| text));
        self.state().fragment_line.update(|line| line.or(Some(at.line)));
        self.report(
            DiagnosticKind::Unresolved,
            at,
            format!("`{name}` has no value, and may stand for SQL"),
        );
    }

    /// Reports and skips such a variable, if one comes next.
    pub fn skip_fragment(&mut self) -> bool {
        let found = self.at_fragment();
        if found {
            self.report_fragment();
            self.state().fragments.update(|count| count + 1);
            self.skip(1);
        }
        found
    }

    /// Whether a column could well stand at the next token: it starts a condition, a key, a select
    /// item or a call's arguments. The `AND` of a `BETWEEN` starts none.
    pub fn expects_column(&self) -> bool {
        const OPENERS: &[&str] = &[
            "WHERE", "ON", "HAVING", "QUALIFY", "BY", "AND", "OR", "NOT", "SELECT", "DISTINCT",
            "WHEN", "THEN", "ELSE",
        ];
        const TAKE_VALUES: &[&str] = &[
            "IN",
            "VALUES",
            "TOP",
            "LIMIT",
            "BETWEEN",
            "DATE",
            "TO_DATE",
            "TIMESTAMP",
            "INTERVAL",
        ];
        const LOOK_BACK: usize = 64;
        let before = (0..self.index()).rev().take(LOOK_BACK);
        let before = before.map(|index| &self.parser.token_at(index).token);
        let is_first_inside = self.parser.get_current_token().token == Token::LParen;
        let mut words = before.skip_while(|token| **token == Token::LParen).map(bare_word);
        let last = words.next().unwrap_or_default();
        let is_between = |word: &str| word.eq_ignore_ascii_case("BETWEEN");
        if !is_among(last, OPENERS) {
            return is_first_inside && !last.is_empty() && !is_among(last, TAKE_VALUES);
        }
        !last.eq_ignore_ascii_case("AND")
            || !words
                .find(|word| is_between(word) || is_among(word, OPENERS))
                .is_some_and(is_between)
    }
}
