//! Our extensions to sqlparser's expression parser, and the state that they share.
//!
//! Operands are recorded as they are read, and every hook returns a blank. So sqlparser never builds
//! a deep tree, whose drop would overflow the stack.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use sqlparser::ast::{Expr as SqlExpr, Value};
use sqlparser::dialect::{Dialect, Precedence};
use sqlparser::parser::Parser;
use sqlparser::tokenizer::Token;
use veinway_model::SqlDialect;

use super::reader::{Parsed, Reader, bare_word, is_among};
use super::state::State;
use super::tree::{Expr, Form, Leaf, Stretch};
use crate::name::Name;
use crate::source::Lines;

#[derive(Debug)]
pub struct Grammar {
    pub state: Rc<State>,
    pub sql: Arc<str>,
    /// Which of the script's sources `sql` is.
    pub source: u32,
    pub lines: Lines,
    pub dialect: SqlDialect,
    pub texts: Vec<Stretch>,
    /// The furthest token from which the reader has gone back.
    pub furthest: Cell<usize>,
    /// The leaves of every expression that is being read, outermost first.
    pub leaves: RefCell<Vec<Leaf>>,
    pub lambda_parameters: RefCell<Vec<Name>>,
    /// Whether the expression that is being read has passed a struct to a function that may change it.
    pub hides_fields: Cell<bool>,
    /// How many `?` have been read.
    pub placeholders: Cell<usize>,
    /// The tokens and form of the operand that ended last.
    last_operand: RefCell<(Range<usize>, Form)>,
    /// Makes the next call of the infix hook decline, so that sqlparser reads the operator.
    delegating: Cell<bool>,
}

impl Grammar {
    pub fn new(
        state: Rc<State>,
        sql: Arc<str>,
        source: u32,
        lines: Lines,
        dialect: SqlDialect,
        texts: Vec<Stretch>,
    ) -> Self {
        Self {
            state,
            sql,
            source,
            lines,
            dialect,
            texts,
            furthest: Cell::default(),
            leaves: RefCell::default(),
            lambda_parameters: RefCell::default(),
            hides_fields: Cell::default(),
            placeholders: Cell::default(),
            last_operand: RefCell::default(),
            delegating: Cell::default(),
        }
    }
}

fn blank() -> SqlExpr {
    SqlExpr::value(Value::Null)
}

impl Dialect for Grammar {
    fn is_identifier_start(&self, _: char) -> bool {
        false
    }

    fn is_identifier_part(&self, _: char) -> bool {
        false
    }

    fn parse_prefix(&self, parser: &mut Parser) -> Option<Parsed<SqlExpr>> {
        let start = parser.index();
        let form = Reader { parser, grammar: self }.nested(Reader::operand);
        Some(form.map(|form| {
            self.last_operand.replace((start..parser.index(), form));
            blank()
        }))
    }

    fn get_next_precedence(&self, parser: &Parser) -> Option<Parsed<u8>> {
        let is_operator = match &parser.peek_token_ref().token {
            Token::Word(_) => self.extra_operator(parser)? > 0,
            // The second half of `a ? b : c`.
            Token::Colon => self.dialect == SqlDialect::Clickhouse,
            token => is_operator(token),
        };
        Some(Ok(if is_operator { self.prec_value(Precedence::PlusMinus) } else { 0 }))
    }

    fn parse_infix(
        &self,
        parser: &mut Parser,
        _: &SqlExpr,
        precedence: u8,
    ) -> Option<Parsed<SqlExpr>> {
        if self.delegating.take() {
            return None;
        }
        let length = match parser.peek_token_ref().token {
            Token::Word(_) => self.extra_operator(parser),
            // `**`, `//` and `^=` are two tokens each.
            _ => Some(
                1 + usize::from(matches!(
                    parser.peek_tokens_ref().map(|next| &next.token),
                    [Token::Mul, Token::Mul] | [Token::Div, Token::Div] | [Token::Caret, Token::Eq]
                )),
            ),
        };
        let mut reader = Reader { parser, grammar: self };
        let outcome = match length {
            Some(length) => {
                reader.skip(length);
                if reader.at_table_after_in() {
                    return Some(reader.table_after_in().map(|()| blank()));
                }
                reader.parser.parse_subexpr(precedence).map(drop)
            }

            None => {
                self.delegating.set(true);
                reader.parser.parse_infix(blank(), precedence).map(drop)
            }
        };
        Some(outcome.map(|()| blank()))
    }
}

impl Grammar {
    /// How many tokens spell the next word operator, for those that sqlparser lacks or would read a
    /// subquery after. Zero for a word that only looks like an operator.
    fn extra_operator(&self, parser: &Parser) -> Option<usize> {
        let word = |n| bare_word(&parser.peek_nth_token_ref(n).token);
        let is = |n, expected: &str| word(n).eq_ignore_ascii_case(expected);
        let is_followed = || {
            !matches!(
                parser.peek_nth_token_ref(1).token,
                Token::Comma | Token::RParen | Token::SemiColon | Token::EOF
            ) && !is(1, "FROM")
        };
        let prefix = usize::from(is(0, "GLOBAL"));
        let prefix = prefix + usize::from(is(prefix, "NOT"));
        if is(0, "IN")
            && (is(1, "BOOLEAN") && is(2, "MODE") || is(1, "NATURAL") && is(2, "LANGUAGE"))
        {
            Some(0)
        } else if is(prefix, "IN") {
            Some(prefix + 1)
        } else if ["DIV", "MOD", "GLOB", "MATCH"].iter().any(|operator| is(0, operator)) {
            Some(usize::from(is_followed()))
        } else if self.dialect == SqlDialect::Teradata
            && is_among(word(0), &["EQ", "NE", "LT", "LE", "GT", "GE"])
            || self.dialect == SqlDialect::Sqlite
                && is(0, "IS")
                && !is(1, "DISTINCT")
                && !is(2, "DISTINCT")
        {
            Some(1)
        } else if is(0, "OPERATOR") {
            let close = (3..8).find(|&n| parser.peek_nth_token_ref(n).token == Token::RParen);
            Some(
                close
                    .filter(|_| parser.peek_nth_token_ref(1).token == Token::LParen)
                    .map_or(0, |close| close + 1),
            )
        } else if is(0, "SOUNDS") && is(1, "LIKE") {
            Some(2)
        } else if is(0, "MEMBER") {
            Some(if is(1, "OF") { 2 } else { 0 })
        } else {
            None
        }
    }
}

#[rustfmt::skip]
fn is_operator(token: &Token) -> bool {
    use Token::*;
    matches!(
        token,
        Eq | DoubleEq | Neq | Lt | Gt | LtEq | GtEq | Spaceship | Plus | Minus | Mul | Div | Mod
            | StringConcat | Assignment | Ampersand | Pipe | Caret | Sharp | ShiftLeft | ShiftRight
            | Overlap | Tilde | TildeAsterisk | ExclamationMarkTilde | ExclamationMarkTildeAsterisk
            | DoubleTilde | DoubleTildeAsterisk | ExclamationMarkDoubleTilde
            | ExclamationMarkDoubleTildeAsterisk | CaretAt | Arrow | LongArrow | HashArrow
            | HashLongArrow | AtArrow | ArrowAt | HashMinus | AtQuestion | AtAt | Question
            | QuestionAnd | QuestionPipe | TwoWayArrow | AmpersandLeftAngleBracket
            | AmpersandRightAngleBracket | TildeEqual | QuestionMarkSharp | CustomBinaryOperator(_)
    ) || matches!(token, Placeholder(text) if text == "?")
}

impl Reader<'_, '_> {
    pub fn expr(&mut self) -> Parsed<Expr> {
        self.capture(Self::subexpression)
    }

    /// Reads an expression whose leaves belong to the one around it.
    pub fn subexpression(&mut self) -> Parsed<Form> {
        let start = self.index();
        self.parser.parse_expr()?;
        let (tokens, form) = self.grammar.last_operand.take();
        Ok(if tokens == (start..self.index()) { form } else { Form::Other })
    }

    /// Makes one expression of all that `read` reads.
    pub fn capture(&mut self, read: impl FnOnce(&mut Self) -> Parsed<Form>) -> Parsed<Expr> {
        let (start, first_leaf) = (self.index(), self.leaf_count());
        let outer = self.grammar.hides_fields.take();
        let form = read(self);
        let keeps_fields = !self.grammar.hides_fields.replace(outer);
        let leaves = self.grammar.leaves.borrow_mut().drain(first_leaf..).collect();
        Ok(Expr { text: self.text_since(start), form: form?, leaves, keeps_fields })
    }

    /// ClickHouse and SQLite let a table's name stand after `IN`.
    fn at_table_after_in(&self) -> bool {
        matches!(self.dialect(), SqlDialect::Clickhouse | SqlDialect::Sqlite)
            && is_among(bare_word(&self.parser.get_current_token().token), &["IN"])
            && matches!(self.peek(0), Token::Word(_))
            && !matches!(self.peek(1), Token::LParen | Token::LBracket)
            && !self.at_template()
    }

    fn table_after_in(&mut self) -> Parsed<()> {
        let table = self.table_name()?;
        self.record(Leaf::Set(table));
        Ok(())
    }

    pub fn record(&self, leaf: Leaf) {
        self.grammar.leaves.borrow_mut().push(leaf);
    }

    pub fn leaf_count(&self) -> usize {
        self.grammar.leaves.borrow().len()
    }
}
