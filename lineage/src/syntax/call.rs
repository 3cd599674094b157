//! Function calls. One grammar reads every argument list, window and subscript.

use sqlparser::tokenizer::Token;
use veinway_model::DiagnosticKind;
use veinway_model::SqlDialect::*;

use super::literal::is_time_unit;
use super::reader::{Parsed, Reader, is_among};
use super::structs::passed_on;
use super::tree::{Expr, Form, Ident, Leaf, Text};
use crate::name::Name;

/// Words that come before an argument's expression.
#[rustfmt::skip]
const CONNECTIVES: &[&str] = &[
    "FROM", "FOR", "PLACING", "ORDER BY", "PARTITION BY", "DISTRIBUTE BY", "SORT BY", "CLUSTER BY",
    "SEPARATOR", "LIMIT", "WHERE", "HAVING MAX", "HAVING MIN", "VALUE", "PASSING",
];

/// Words that come after an argument's expression, and start something that names no column.
#[rustfmt::skip]
const OPTIONS: &[&str] = &[
    "AS", "USING", "ASC", "DESC", "NULLS", "IGNORE", "RESPECT", "ON", "RETURNING", "NULL", "ABSENT", "WITH",
    "WITHOUT", "FORMAT", "DEFAULT", "ERROR", "EMPTY", "TO", "ROWS", "RANGE", "GROUPS", "CHARSET", "OMIT",
    "KEEP", "AGAINST", "CHARACTER", "IN BOOLEAN MODE", "IN NATURAL LANGUAGE", "INT", "INTEGER",
];

/// Functions that take a bare date part, such as `DAY`, before two more arguments.
#[rustfmt::skip]
const PART_BEFORE_TWO: &[&str] = &[
    "DATEADD", "DATE_ADD", "DATE_SUB", "DATEDIFF", "DATE_DIFF", "DATEDIFF_BIG", "DATE_BUCKET", "TIMEADD",
    "TIMEDIFF", "TIMESTAMPADD", "TIMESTAMPDIFF", "TIMESTAMP_ADD", "TIMESTAMP_DIFF",
];

const PART_BEFORE_ONE: &[&str] = &["DATEPART", "DATE_PART", "DATENAME", "DATETRUNC", "DATE_TRUNC"];

#[rustfmt::skip]
const COMMON_TYPES: &[&str] = &[
    "INT", "INTEGER", "BIGINT", "CHAR", "VARCHAR", "NVARCHAR", "DATE", "DATETIME", "DECIMAL", "NUMERIC", "FLOAT",
];

/// Functions that read tables which only a string names.
#[rustfmt::skip]
pub const RUN_TEXT: &[&str] = &[
    "CROSSTAB", "CROSSTAB2", "CROSSTAB3", "CROSSTAB4", "CONNECTBY", "DBLINK", "DBLINK_EXEC", "QUERY_TO_XML",
    "TABLE_TO_XML", "TS_STAT", "OPENQUERY", "OPENROWSET", "EXTERNAL_QUERY", "QUERY_TABLE", "POSTGRES_QUERY",
    "MYSQL_QUERY",
];

pub struct Argument {
    pub form: Form,
    text: Text,
    first_leaf: usize,
    /// The index of its first token.
    start: usize,
    keeps_fields: bool,
}

impl Reader<'_, '_> {
    /// Reads from the opening parenthesis of a call of `function`.
    pub fn call(&mut self, function: Name) -> Parsed<Form> {
        let first_leaf = self.leaf_count();
        self.skip(1);
        if function.is("EXISTS") && self.at_query_in_parentheses(0) {
            let query = self.query()?;
            self.record(Leaf::Exists(Box::new(query)));
            return self.expect_token(Token::RParen).map(|()| Form::Call(function));
        }
        if (function.is("VALUES") || function.is("VALUE"))
            && matches!(self.dialect(), Mysql | Generic)
        {
            let column = self.column_name()?;
            self.record(Leaf::Column(vec![
                Ident { name: Name::new("excluded"), ..column.clone() },
                column,
            ]));
            return self.expect_token(Token::RParen).map(|()| Form::Call(function));
        }
        if function.is("COLUMNS") && matches!(self.dialect(), Duckdb | Clickhouse) {
            let message = "the columns that `COLUMNS(…)` matches are not traced".to_owned();
            self.report(DiagnosticKind::Unsupported, self.position(), message);
        }
        self.report_sql_in_text(&function);
        self.skip_leading_non_value(&function)?;
        let hid_fields = self.grammar.hides_fields.get();
        let mut arguments = self.arguments(Token::RParen)?;
        if let Some(index) = self.non_value_argument(&function, &arguments) {
            let end = arguments.get(index + 1).map_or(self.leaf_count(), |next| next.first_leaf);
            let Argument { text, first_leaf, .. } = arguments[index];
            self.grammar.leaves.borrow_mut().splice(first_leaf..end, [Leaf::Constant(text)]);
        }
        if function.is("COUNT") || function.is("COUNT_BIG") {
            let mut leaves = self.grammar.leaves.borrow_mut();
            if matches!(leaves[first_leaf..], [Leaf::Star(_)]) {
                leaves.pop();
            }
        }
        self.call_suffixes()?;
        let passed_on = passed_on(&function, arguments.len());
        let keeps_fields =
            passed_on.is_some_and(|passed| arguments[passed].iter().all(|one| one.keeps_fields));
        self.grammar.hides_fields.set(hid_fields || !keeps_fields);
        let is_cast =
            is_among(function.text(), &["CAST", "TRY_CAST", "SAFE_CAST"]) && !arguments.is_empty();
        Ok(if is_cast { arguments.swap_remove(0).form.cast() } else { Form::Call(function) })
    }

    pub fn report_sql_in_text(&self, function: &Name) {
        if is_among(function.text(), RUN_TEXT) {
            let message = format!("what `{function}` is told to read, as text, is not traced");
            self.report(DiagnosticKind::Unsupported, self.position(), message);
        }
    }

    /// Skips a first argument that is a field or a type.
    fn skip_leading_non_value(&mut self, function: &Name) -> Parsed<()> {
        let is_conversion = function.is("CONVERT") || function.is("TRY_CONVERT");
        let type_comes_first = matches!(self.dialect(), Tsql | Redshift)
            || self.dialect() == Generic && is_among(self.word(0), COMMON_TYPES);
        let is_field = function.is("EXTRACT") && self.dialect() != Clickhouse
            || function.is("EXTRACT") && self.ahead_is(1, "FROM");
        if is_field || function.is("GET_FORMAT") || is_conversion && type_comes_first {
            self.skip_until(|reader| reader.at("FROM") || reader.at_token(Token::Comma))?;
            self.eat_token(Token::Comma);
        } else if function.is("XMLELEMENT") && self.eat("NAME") {
            self.ident()?;
            self.eat_token(Token::Comma);
        }
        Ok(())
    }

    /// Which argument is a date part or a type, though it reads like a column.
    fn non_value_argument(&self, function: &Name, arguments: &[Argument]) -> Option<usize> {
        let (name, count, dialect) = (function.text(), arguments.len(), self.dialect());
        let word = |index: usize| match arguments.get(index).map(|argument| &argument.form) {
            Some(Form::Column(word))
                if !arguments[index].text.of(&self.grammar.sql).contains('.') =>
            {
                word.text()
            }
            _ => "",
        };
        let ends_with = |suffix: &str| {
            name.get(name.len().saturating_sub(suffix.len())..)
                .is_some_and(|end| end.eq_ignore_ascii_case(suffix))
        };
        let starts_with_string = || arguments[0].text.of(&self.grammar.sql).starts_with('\'');
        let is_part = |index| {
            dialect == Bigquery
                || dialect == Generic && is_time_unit(word(index)) && !starts_with_string()
        };
        let takes_bare_parts = !matches!(dialect, Bigquery | Postgres | Trino | Duckdb | Hive);
        match count {
            2.. if ends_with("_TRUNC") && is_part(1) => Some(1),
            3 if ends_with("_DIFF") && is_part(2) => Some(2),
            2 if function.is("LAST_DAY") => Some(1),
            2 if function.is("CONVERT") && matches!(dialect, Mysql | Generic) => Some(1),
            _ if !takes_bare_parts || word(0).is_empty() => None,
            3.. if is_among(name, PART_BEFORE_TWO) => Some(0),
            2 if is_among(name, PART_BEFORE_ONE) && !matches!(dialect, Spark | Databricks) => {
                Some(0)
            }
            _ => None,
        }
    }

    pub fn call_suffixes(&mut self) -> Parsed<()> {
        loop {
            if self.at_token(Token::LParen) && self.dialect() == Clickhouse {
                self.skip(1);
            } else if let Some(suffix) = ["FILTER", "WITHIN GROUP", "KEEP", "AGAINST", "OVER"]
                .iter()
                .find(|suffix| self.at_call(suffix))
            {
                self.eat(suffix);
                if *suffix == "OVER" {
                    self.window()?;
                    continue;
                }
                self.skip(1);
                self.eat_any(&["DENSE_RANK FIRST", "DENSE_RANK LAST"]);
            } else if self.at("OVER")
                && matches!(self.peek(1), Token::Word(_))
                && !self.ahead_is(1, "FROM")
            {
                self.skip(1);
                let window = self.ident()?;
                self.record(Leaf::Window(window));
                continue;
            } else if self.eat_any(&["IGNORE NULLS", "RESPECT NULLS"]) {
                continue;
            } else if self.at_any(&["FROM FIRST", "FROM LAST"])
                && is_among(self.word(2), &["OVER", "IGNORE", "RESPECT"])
            {
                self.skip(2);
                continue;
            } else {
                return Ok(());
            }
            self.arguments(Token::RParen)?;
        }
    }

    /// A window's definition, in its parentheses.
    pub fn window(&mut self) -> Parsed<Form> {
        self.expect_token(Token::LParen)?;
        let at_frame = |reader: &Self| reader.at_any(&["ROWS", "RANGE", "GROUPS"]);
        if matches!(self.peek(0), Token::Word(_)) && !self.ahead_is(1, "BY") && !at_frame(self) {
            let base = self.ident()?;
            self.record(Leaf::Window(base));
        }
        if at_frame(self) {
            self.skip_options(&Token::RParen)?;
        }
        self.arguments(Token::RParen).map(|_| Form::Other)
    }

    /// Reads up to and including `close`.
    pub fn arguments(&mut self, close: Token) -> Parsed<Vec<Argument>> {
        let mut arguments = Vec::new();
        // A slice may leave out its bounds.
        while close == Token::RBracket
            && (self.eat_token(Token::Colon) || self.eat_token(Token::DoubleColon))
        {}
        while *self.peek(0) != close {
            let (start, first_leaf) = (self.index(), self.leaf_count());
            let hid_fields = self.grammar.hides_fields.take();
            let form = self.argument(&close)?;
            let keeps_fields = !self.grammar.hides_fields.get();
            self.grammar.hides_fields.set(hid_fields || !keeps_fields);
            arguments.push(Argument {
                form,
                text: self.text_since(start),
                first_leaf,
                start,
                keeps_fields,
            });
            if *self.peek(0) == close || self.eat_token(Token::Comma) {
                continue;
            }
            self.continue_subquery(first_leaf)?;
            if self.at_any(OPTIONS) {
                self.skip_options(&close)?;
            }
            let is_separated = self.eat_token(Token::Comma) || self.eat_token(Token::Colon);
            if !is_separated && *self.peek(0) != close && !self.at_any(CONNECTIVES) {
                return self.expected(&format!("`,` or `{close}`"));
            }
        }
        self.skip(1);
        Ok(arguments)
    }

    fn skip_options(&mut self, close: &Token) -> Parsed<()> {
        if self.eat("AS") && !self.word(0).is_empty() {
            self.data_type()?;
        }
        loop {
            let at_subquery =
                |reader: &Self| reader.at_token(Token::LParen) && reader.ahead_is(1, "SELECT");
            self.skip_until(|reader| {
                reader.peek(0) == close
                    || reader.at_token(Token::Comma)
                    || reader.at_any(CONNECTIVES)
                    || at_subquery(reader)
            })?;
            if !at_subquery(self) {
                return Ok(());
            }
            self.subexpression()?;
        }
    }

    fn argument(&mut self, close: &Token) -> Parsed<Form> {
        if !self.word(0).is_empty() {
            self.skip_argument_prefixes();
        }
        let is_named = matches!(self.peek(1), Token::RArrow | Token::Assignment)
            || *close == Token::RBrace && *self.peek(1) == Token::Colon;
        if is_named && matches!(self.peek(0), Token::Word(_)) {
            self.skip(2);
        }
        if self.at_query(0) && !self.at_any(&["FROM", "TABLE"]) && !self.at_inserted_value() {
            let query = self.query()?;
            let form = query.form();
            self.record(Leaf::Query(Box::new(query)));
            return Ok(form);
        }
        if self.dialect() == Bigquery
            && self.at("MODEL")
            && matches!(self.peek(1), Token::Word(_))
            && self.starts_operand(1)
        {
            self.skip(1);
            self.table_parts()?;
        } else if self.at("TABLE")
            && self.starts_operand(1)
            && !matches!(self.peek(1), Token::Plus | Token::Minus)
        {
            let table = self.table_argument()?;
            self.record(Leaf::Table(Box::new(table)));
        } else if let Some(qualifier) = self.star()? {
            self.record(Leaf::Star(qualifier));
            if self.eat_any(&["EXCLUDE", "EXCEPT"]) {
                self.skip_item()?;
            }
        } else if !self.lambda()? {
            return self.subexpression();
        }
        Ok(Form::Other)
    }

    /// MySQL's `VALUES(column)`.
    fn at_inserted_value(&self) -> bool {
        self.dialect() == Mysql && self.at_call("VALUES")
    }

    /// Each of these words could also be a column, so it counts only before another operand.
    fn skip_argument_prefixes(&mut self) {
        const MODIFIERS: &[&str] = &["DISTINCT", "ALL", "BOTH", "LEADING", "TRAILING"];
        let follows_argument = !matches!(
            self.parser.get_current_token().token,
            Token::LParen | Token::Comma | Token::LBracket
        );
        if self.at_any(MODIFIERS)
            && !matches!(self.peek(1), Token::Comma | Token::RParen | Token::Period)
        {
            self.skip(1);
        }
        if self.at("KEY") && matches!(self.peek(1), Token::SingleQuotedString(_)) {
            self.skip(1);
        }
        if follows_argument || !self.at_any(&["VALUE", "LIMIT", "SEPARATOR", "PASSING", "PLACING"])
        {
            self.eat_any(CONNECTIVES);
        }
    }

    /// The arguments of a function that makes rows, each as an expression of its own.
    pub fn separate_arguments(&mut self) -> Parsed<Vec<Expr>> {
        self.each_argument(|_, _, value| value)
    }

    /// The same, each with the name before its `=>`.
    pub fn named_arguments(&mut self) -> Parsed<Vec<(Option<Name>, Expr)>> {
        self.each_argument(|reader, start, value| {
            let [name, mark] = [start, start + 1].map(|index| &reader.parser.token_at(index).token);
            match (name, mark) {
                (Token::Word(name), Token::RArrow | Token::Assignment) => {
                    (Some(Name::new(&name.value)), value)
                }
                _ => (None, value),
            }
        })
    }

    fn each_argument<T>(&mut self, make: impl Fn(&Self, usize, Expr) -> T) -> Parsed<Vec<T>> {
        self.expect_token(Token::LParen)?;
        let arguments = self.arguments(Token::RParen)?;
        let mut leaves = self.grammar.leaves.borrow_mut();
        let separate = |Argument { form, text, first_leaf, start, keeps_fields }| {
            make(
                self,
                start,
                Expr { text, form, leaves: leaves.drain(first_leaf..).collect(), keeps_fields },
            )
        };
        let mut arguments: Vec<T> = arguments.into_iter().rev().map(separate).collect();
        arguments.reverse();
        Ok(arguments)
    }
}
