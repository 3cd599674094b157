//! Operands: what stands between the operators of an expression.

use sqlparser::dialect::{Dialect, Precedence};
use sqlparser::tokenizer::Token;
use veinway_model::SqlDialect::*;

use super::literal::{is_string, is_time_unit};
use super::reader::{Parsed, Reader, bare_word, is_among};
use super::tree::{Form, Ident, Leaf, Term};
use crate::container::holds_value;
use crate::name::Name;

/// Words that end an expression rather than start one.
#[rustfmt::skip]
const NEVER_OPERANDS: &[&str] = &[
    "SELECT", "FROM", "WHERE", "HAVING", "UNION", "INTERSECT", "JOIN", "ON", "AND", "OR", "AS", "WHEN",
    "THEN", "ELSE", "INTO", "IN", "IS",
];

/// Words that show a word before them, such as `interval`, to be a column.
const AFTER_OPERANDS: &[&str] = &["LIKE", "BETWEEN", "NOT", "ASC", "DESC", "ROWS", "RANGE"];

/// Words that are values, never columns.
#[rustfmt::skip]
const CONSTANTS: &[&str] = &[
    "NULL", "TRUE", "FALSE", "DEFAULT", "CURRENT_DATE", "CURRENT_TIME", "CURRENT_TIMESTAMP", "LOCALTIME",
    "LOCALTIMESTAMP", "CURRENT_USER", "SESSION_USER", "SYSTEM_USER", "CURRENT_CATALOG", "CURRENT_SCHEMA",
    "CURRENT_ROLE", "CURRENT_DATETIME", "UTC_DATE", "UTC_TIME", "UTC_TIMESTAMP", "SYSDATE", "SYSTIMESTAMP",
    "GROUPING__ID",
];

#[rustfmt::skip]
const LITERAL_TYPES: &[&str] = &[
    "DATE", "TIME", "TIMESTAMP", "DATETIME", "TIMESTAMPTZ", "TIMESTAMP_NTZ", "TIMESTAMP_LTZ", "JSON",
    "NUMERIC", "BIGNUMERIC", "DECIMAL", "UUID", "REAL", "DOUBLE", "BIGINT", "VARCHAR", "CHAR",
];

impl Reader<'_, '_> {
    pub fn operand(&mut self) -> Parsed<Form> {
        let hid_fields = self.grammar.hides_fields.take();
        let form = self.primary_and_suffixes();
        self.grammar.hides_fields.update(|hides| hides || hid_fields);
        form
    }

    fn primary_and_suffixes(&mut self) -> Parsed<Form> {
        let (start, first_leaf) = (self.index(), self.leaf_count());
        let mut form = self.primary()?;
        loop {
            let field = match (self.peek(0), self.peek(1)) {
                (Token::DoubleColon, _) => {
                    self.skip(1);
                    self.data_type()?;
                    self.grammar.hides_fields.set(true);
                    form = form.cast();
                    continue;
                }
                // Every element, in a path into JSON.
                (Token::LBracket, Token::Mul) if *self.peek(2) == Token::RBracket => {
                    self.skip(3);
                    None
                }
                (Token::LBracket, _) => {
                    self.skip(1);
                    let hid_fields = self.grammar.hides_fields.get();
                    self.arguments(Token::RBracket)?;
                    self.grammar.hides_fields.set(hid_fields);
                    None
                }
                (Token::LParen, Token::Plus) if *self.peek(2) == Token::RParen => {
                    self.skip(3);
                    continue;
                }
                // Teradata's attributes, or an element of a PL/SQL collection.
                (Token::LParen, _)
                    if self.dialect() == Teradata
                        || self.dialect() == Oracle && self.context().is_procedural =>
                {
                    self.skip_item()?;
                    continue;
                }
                (Token::Period, Token::Mul | Token::Number(..) | Token::Placeholder(_)) => {
                    self.skip(2);
                    None
                }
                (Token::Period, Token::Word(_)) if matches!(form, Form::Column(_)) => {
                    self.member(first_leaf)?
                }
                (Token::Period, Token::Word(_)) if *self.peek(2) != Token::LParen => {
                    let field = self.field()?;
                    field.inspect(|field| self.take_field(first_leaf, start, field))
                }
                (Token::Period, _) => self.field()?,
                // An attribute of a cursor, such as `c%NOTFOUND`.
                (Token::Mod, Token::Word(_)) if self.dialect() == Oracle => {
                    self.skip(2);
                    self.skip_group_if_any()?;
                    self.grammar.leaves.borrow_mut().truncate(first_leaf);
                    None
                }
                (Token::Colon, Token::Word(_) | Token::LBracket) if self.has_json_paths() => {
                    self.field()?
                }
                (Token::Word(_), _) if self.at("COLLATE") => {
                    self.skip(1);
                    self.dotted()?;
                    continue;
                }
                (Token::Word(_), _) if self.at_interval_qualifier() => {
                    self.time_units()?;
                    None
                }
                (Token::Word(_), _)
                    if self.at_any(&["ISNULL", "NOTNULL"])
                        && matches!(self.dialect(), Postgres | Redshift | Sqlite | Duckdb) =>
                {
                    self.skip(1);
                    None
                }
                _ => return Ok(form),
            };
            let has_leaves = self.leaf_count() > first_leaf;
            form = field.filter(|_| has_leaves).map_or(Form::Other, Form::Derived);
        }
    }

    /// `DAY TO SECOND` or `MONTH(4)` after a value. A unit alone is an alias.
    fn at_interval_qualifier(&self) -> bool {
        let has_precision =
            matches!(self.dialect(), Teradata | Oracle) && *self.peek(1) == Token::LParen;
        is_time_unit(self.word(0))
            && (has_precision || self.ahead_is(1, "TO") && is_time_unit(self.word(2)))
    }

    fn has_json_paths(&self) -> bool {
        let follows_literal = is_string(&self.parser.get_current_token().token);
        matches!(self.dialect(), Snowflake | Databricks | Spark | Generic) && !follows_literal
    }

    /// A field or a method, after its `.` or `:`.
    fn field(&mut self) -> Parsed<Option<Name>> {
        self.skip(1);
        if self.at_token(Token::LBracket) {
            return Ok(None);
        }
        let field = self.ident()?;
        if self.eat_token(Token::LParen) {
            self.arguments(Token::RParen)?;
        }
        Ok(Some(field.name))
    }

    /// The same after a name in parentheses, which is the one leaf from `first_leaf` on.
    fn member(&mut self, first_leaf: usize) -> Parsed<Option<Name>> {
        let (start, field) = (self.index(), self.field()?);
        if let (Some(name), Token::Word(word)) = (&field, &self.parser.token_at(start + 1).token)
            && let [leaf] = &mut self.grammar.leaves.borrow_mut()[first_leaf..]
            && let Leaf::Column(parts) = leaf
            && let [whole] = &parts[..]
        {
            let (quoted, at) = (word.quote_style.is_some(), self.position_of(start + 1));
            *leaf = Leaf::Member([whole.clone(), Ident { name: name.clone(), quoted, at }]);
        }
        Ok(field)
    }

    fn primary(&mut self) -> Parsed<Form> {
        let start = self.index();
        match self.peek(0) {
            Token::Word(_) => return self.word_operand(),
            Token::DoubleQuotedString(_) if *self.peek(1) == Token::Period => {
                return self.named_operand();
            }
            Token::LParen => return self.group(),
            Token::Number(..) if self.at_bare_interval() => return Ok(self.literal(2)),
            Token::Number(digits, _) => {
                let form = digits.parse().map_or(Form::Other, Form::Integer);
                // A suffix gives the type, as in `1.5D`.
                self.skip(1 + usize::from(self.touches(1) && self.word(1).len() == 1));
                self.record(Leaf::Constant(self.text_since(start)));
                return Ok(form);
            }
            Token::LBracket => {
                self.skip(1);
                self.arguments(Token::RBracket)?;
            }
            Token::LBrace => self.braces()?,
            Token::Question => self.placeholder(),
            Token::Placeholder(text) if text == "?" => self.placeholder(),
            Token::AtSign | Token::AtAt | Token::Colon
                if self.touches(1) && self.dialect() != Postgres =>
            {
                self.variable_operand()?;
            }
            Token::Placeholder(_) if let Some(place) = self.column_number(0) => {
                self.skip(1);
                self.record(Leaf::Numbered(Vec::new(), place));
            }
            Token::Colon | Token::Placeholder(_) => self.variable_operand()?,
            Token::Mod if *self.peek(1) == Token::LParen || self.ahead_is(1, "s") => {
                // A Python driver's `%s` or `%(name)s`.
                self.skip(1);
                self.skip_group_if_any()?;
                self.expect("s")?;
                self.record(Leaf::Constant(self.text_since(start)));
            }
            Token::Plus
            | Token::Minus
            | Token::Tilde
            | Token::ExclamationMark
            | Token::DoubleExclamationMark
            | Token::AtSign
            | Token::PGSquareRoot
            | Token::PGCubeRoot => {
                self.skip(1);
                self.nested(Self::operand)?;
            }
            token if is_string(token) => return Ok(self.literal(0)),
            _ => return self.expected("an expression"),
        }
        Ok(Form::Other)
    }

    /// A struct or map literal, an ODBC escape, or a ClickHouse parameter.
    fn braces(&mut self) -> Parsed<()> {
        let start = self.index();
        if self.dialect() == Clickhouse && !self.word(1).is_empty() {
            self.skip_item()?;
            self.record(Leaf::Constant(self.text_since(start)));
            return Ok(());
        }
        if self.dialect() == Duckdb
            && *self.peek(2) == Token::Colon
            && !is_among(bare_word(&self.parser.get_current_token().token), &["MAP"])
            && is_string(self.peek(1))
        {
            return self.struct_literal();
        }
        self.skip(1);
        if *self.peek(1) != Token::Colon {
            self.eat_any(&["fn", "d", "t", "ts"]);
        }
        self.arguments(Token::RBrace).map(drop)
    }

    /// Whatever stands in parentheses: an expression, a row, a subquery or a lambda's parameters.
    fn group(&mut self) -> Parsed<Form> {
        self.skip(1);
        let mut arguments = self.arguments(Token::RParen)?;
        Ok(if arguments.len() == 1 { arguments.remove(0).form } else { Form::Other })
    }

    /// Carries on from `(SELECT …)`, which was read as an operand, if a set operation follows it.
    pub fn continue_subquery(&mut self, first_leaf: usize) -> Parsed<()> {
        let mut leaves = self.grammar.leaves.borrow_mut();
        if leaves.len() == first_leaf + 1
            && self.at_set_operator()
            && let Some(Leaf::Query(query)) = leaves.pop_if(|leaf| matches!(leaf, Leaf::Query(_)))
        {
            drop(leaves);
            let query = self.query_after(Term::Query(query))?;
            self.record(Leaf::Query(Box::new(query)));
        }
        Ok(())
    }

    fn word_operand(&mut self) -> Parsed<Form> {
        let (word, next) = (self.word(0), self.peek(1));
        if matches!(next, Token::Period) {
            return self.named_operand();
        }
        if word.is_empty() {
            if !self.at_template() {
                return self.named_operand();
            }
            if *next == Token::LParen {
                return self.named_operand();
            }
            if !self.name_text().is_ok_and(|(text, _)| holds_value(text)) && self.expects_column() {
                self.report_fragment();
            }
            return Ok(self.literal(1));
        }
        let is_call = *next == Token::LParen;
        let is_typed = is_string(next)
            && (is_among(word, LITERAL_TYPES)
                || self.touches(1) && (word.len() == 1 || word.starts_with('_'))
                || word.starts_with("_utf")
                || self.dialect() == Postgres
                    && !is_among(word, &["INTERVAL", "CASE", "NOT"])
                    && !is_among(word, NEVER_OPERANDS));
        if is_typed || !is_call && is_among(word, CONSTANTS) || self.is_number_with_suffix(word) {
            return Ok(self.literal(1));
        }
        let is_function = is_call && self.dialect() == Clickhouse;
        if is_among(word, NEVER_OPERANDS) && !is_function || self.at_any(&["GROUP BY", "ORDER BY"])
        {
            return self.expected("an expression");
        }
        if self.at_any(&["TIMESTAMP WITH TIME ZONE", "TIMESTAMP WITHOUT TIME ZONE"]) {
            return Ok(self.literal(4));
        }
        if (is_call || *self.peek(1) == Token::Lt) && self.struct_value()? {
            return Ok(Form::Call(Name::new("struct")));
        }
        if self.eat("CASE") {
            self.parser.parse_case_expr()?;
        } else if self.eat("NOT") {
            self.parser.parse_subexpr(self.grammar.prec_value(Precedence::UnaryNot))?;
        } else if self.at("INTERVAL") && self.starts_operand(1) {
            self.interval()?;
        } else if self.at_any(&["NEXT VALUE FOR"]) {
            self.skip(3);
            self.dotted()?;
        } else if self.at_prefix_word()
            && !matches!(self.peek(1), Token::Plus | Token::Minus)
            && self.starts_operand(1)
        {
            self.skip(1);
            self.nested(Self::operand)?;
        } else if self.at_any(&["ARRAY", "STRUCT", "MAP"])
            && (matches!(self.peek(1), Token::LBrace)
                || self.at("ARRAY") && *self.peek(1) == Token::LBracket
                || *self.peek(1) == Token::Lt && self.dialect() == Bigquery)
        {
            self.skip(1);
            self.skip_type_parameters()?;
            self.nested(Self::primary)?;
        } else {
            return self.named_operand();
        }
        Ok(Form::Other)
    }

    fn at_prefix_word(&self) -> bool {
        self.at_any(&["PRIOR", "CONNECT_BY_ROOT", "BINARY", "VARIADIC", "APPROXIMATE"])
            || self.at_any(&["SYMMETRIC", "ASYMMETRIC"])
                && is_among(bare_word(&self.parser.get_current_token().token), &["BETWEEN"])
    }

    pub fn starts_operand(&self, ahead: usize) -> bool {
        match self.peek(ahead) {
            Token::Word(_) => {
                !is_among(self.word(ahead), NEVER_OPERANDS)
                    && !is_among(self.word(ahead), AFTER_OPERANDS)
                    && !self.ends_select_item(ahead)
            }
            Token::Number(..) | Token::LParen | Token::Minus | Token::Plus | Token::AtSign => true,
            Token::Placeholder(_) | Token::Colon => true,
            token => is_string(token),
        }
    }
}

impl Form {
    pub fn cast(self) -> Self {
        match self {
            Self::Column(name) => Self::Derived(name),
            Self::Integer(_) => Self::Other,
            form => form,
        }
    }
}
