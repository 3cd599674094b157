//! Types, and the column definitions of DDL.

use rustc_hash::FxHashSet;
use sqlparser::tokenizer::Token;
use veinway_model::ObservedColumn;
use veinway_model::SqlDialect::*;

use super::literal::is_time_unit;
use super::reader::{Parsed, Reader, bare_word, is_among};
use super::tree::{Ident, TableName};
use crate::name::Name;

/// What may follow the first word of a type.
#[rustfmt::skip]
const TYPE_SUFFIXES: &[&str] = &[
    "PRECISION", "VARYING", "UNSIGNED", "SIGNED", "ZEROFILL", "WITH TIME ZONE", "WITHOUT TIME ZONE",
    "WITH LOCAL TIME ZONE", "ARRAY", "MULTISET",
];

/// What may follow a column's name when it has no type.
#[rustfmt::skip]
const COLUMN_OPTIONS: &[&str] = &[
    "COMMENT", "AS", "NOT", "NULL", "PRIMARY", "DEFAULT", "OPTIONS", "WITH", "REFERENCES", "UNIQUE", "CHECK",
    "CONSTRAINT", "GENERATED", "MATERIALIZED", "ALIAS", "FIRST", "AFTER",
];

#[rustfmt::skip]
const CONSTRAINTS: &[&str] = &[
    "CONSTRAINT", "PRIMARY KEY", "FOREIGN KEY", "UNIQUE", "CHECK", "WATERMARK FOR", "PERIOD FOR", "EXCLUDE USING",
    "FULLTEXT", "SPATIAL",
];

/// The list in parentheses after a table's name.
#[derive(Default)]
pub struct Elements {
    pub columns: Vec<ObservedColumn>,
    pub unfilled: Vec<Name>,
    pub like: Option<TableName>,
}

impl Reader<'_, '_> {
    /// Reads a type, and gives it as written.
    pub fn data_type(&mut self) -> Parsed<&str> {
        let start = self.index();
        let is_interval = self.at("INTERVAL");
        self.dotted()?;
        self.skip_type_parameters()?;
        loop {
            let is_unit = is_interval && (self.at("TO") || is_time_unit(self.word(0)));
            let is_array = self.at_token(Token::LBracket)
                && matches!(self.peek(1), Token::RBracket | Token::Number(..))
                && self.dialect() != Snowflake;
            if is_unit || is_array || self.at_token(Token::LParen) {
                self.skip_item()?;
            } else if self.at("ARRAY JOIN") || !self.eat_any(TYPE_SUFFIXES) {
                return Ok(self.written_since(start));
            }
        }
    }

    /// Skips the `<…>` after `ARRAY`, `MAP` or `STRUCT`.
    pub fn skip_type_parameters(&mut self) -> Parsed<()> {
        let before = bare_word(&self.parser.get_current_token().token);
        if !self.at_token(Token::Lt)
            || !is_among(
                before,
                &["ARRAY", "MAP", "STRUCT", "ROW", "MULTISET", "UNIONTYPE", "RANGE"],
            )
        {
            return Ok(());
        }
        let mut depth = 0;
        loop {
            depth += match self.peek(0) {
                Token::Lt => 1,
                Token::Gt => -1,
                Token::ShiftRight => -2,
                _ => 0,
            };
            self.skip_item()?;
            if depth <= 0 {
                return Ok(());
            }
        }
    }

    pub fn at_constraint(&self) -> bool {
        // `key` and `index` are common names for columns, except where they are reserved.
        self.at_any(CONSTRAINTS)
            || self.dialect() == Mysql && self.at_any(&["KEY", "INDEX"])
            || matches!(self.dialect(), Tsql | Clickhouse) && self.at_any(&["INDEX", "PROJECTION"])
    }

    pub fn table_elements(&mut self) -> Parsed<Elements> {
        let mut elements = Elements::default();
        let (mut key, mut is_partial) = (FxHashSet::<Name>::default(), false);
        self.expect_token(Token::LParen)?;
        while !self.eat_token(Token::RParen) {
            if self.eat("LIKE") {
                elements.like = Some(self.table_name()?);
            } else if self.at_fragment() && matches!(self.peek(1), Token::Comma | Token::RParen) {
                self.skip_fragment();
                is_partial = true;
            } else if self.at_constraint() {
                self.skip_until(|reader| {
                    reader.at("PRIMARY KEY") || reader.at_token(Token::Comma)
                })?;
                if self.at("PRIMARY KEY") {
                    self.skip_until(|reader| reader.at_token(Token::LParen))?;
                    key.extend(self.column_list()?.into_iter().map(|column| column.name));
                }
            } else {
                let (start, column) = (self.index(), self.column_definition()?);
                elements.unfilled.extend(self.is_unfilled(start).then(|| Name::new(&column.name)));
                elements.columns.push(column);
            }
            self.skip_list_item()?;
            if !self.eat_token(Token::Comma) && !self.at_token(Token::RParen) {
                return self.expected("`,` or `)`");
            }
        }
        if is_partial {
            return Ok(Elements::default());
        }
        for column in
            elements.columns.iter_mut().filter(|column| key.contains(&Name::new(&column.name)))
        {
            column.is_primary_key = true;
            column.is_nullable = Some(false);
        }
        Ok(elements)
    }

    /// Stops before a comma, or the `FIRST` or `AFTER` of an `ALTER TABLE`.
    pub fn column_definition(&mut self) -> Parsed<ObservedColumn> {
        let Ident { name, .. } = self.ident()?;
        let mut column = ObservedColumn { name: name.to_string(), ..ObservedColumn::default() };
        if matches!(self.peek(0), Token::Word(_)) && !self.at_any(COLUMN_OPTIONS) {
            column.data_type = Some(self.data_type()?.to_owned());
            column.is_nullable = Some(true);
        }
        let at_end = |reader: &Self| {
            matches!(reader.peek(0), Token::Comma | Token::RParen)
                || reader.at_any(&["FIRST", "AFTER"])
                || reader.at_next_statement()
        };
        while !at_end(self) {
            if self.eat("NOT NULL") {
                column.is_nullable = Some(false);
            } else if self.eat("PRIMARY KEY") {
                column.is_primary_key = true;
                column.is_nullable = Some(false);
            } else if self.at_any(&["BY DEFAULT", "SET DEFAULT"]) {
                self.skip(2);
            } else if self.eat("DEFAULT") {
                let start = self.index();
                self.skip_item()?;
                self.skip_until(|reader| {
                    at_end(reader) || reader.at_any(COLUMN_OPTIONS) || reader.at("ON")
                })?;
                column.default_value = Some(self.written_since(start).to_owned());
            } else if let Some(comment) = self.comment()? {
                column.comment = Some(comment);
            } else {
                self.skip_item()?;
            }
        }
        Ok(column)
    }

    /// Whether an `INSERT` by position passes over the column that is defined from `start` on.
    fn is_unfilled(&mut self, start: usize) -> bool {
        let marks: &[&str] = match self.dialect() {
            Flink => &["VIRTUAL"],
            Tsql => &["IDENTITY"],
            Mysql | Oracle => &["INVISIBLE"],
            Clickhouse => &["MATERIALIZED", "ALIAS"],
            _ => return false,
        };
        let end = self.index();
        self.look_ahead(|reader| {
            reader.seek(start + 1);
            let is_computed = reader.at("AS");
            reader.skip_until(|reader| reader.index() >= end || reader.at_any(marks))?;
            Ok(is_computed || reader.index() < end)
        })
    }

    /// `COMMENT 'text'`, or BigQuery's `OPTIONS (description = 'text')`, if that comes next.
    pub fn comment(&mut self) -> Parsed<Option<String>> {
        let start = self.index();
        let mut comment = None;
        if self.eat("COMMENT") {
            self.eat_token(Token::Eq);
            comment = self.string();
        } else if self.at_call("OPTIONS") {
            self.skip(2);
            self.skip_until(|reader| reader.at("description"))?;
            if self.eat("description") && self.eat_token(Token::Eq) {
                comment = self.string();
            }
            self.skip_until(|_| false)?;
            self.expect_token(Token::RParen)?;
        }
        if comment.is_none() {
            self.seek(start);
        }
        Ok(comment)
    }
}
