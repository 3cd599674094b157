//! `PIVOT`, `UNPIVOT` and `MATCH_RECOGNIZE`.

use std::mem::take;

use itertools::Itertools;
use sqlparser::tokenizer::Token;
use veinway_model::SqlDialect::*;

use super::reader::{Parsed, Reader};
use super::tree::*;
use crate::limits::{MAX_NAME_BYTES, excerpt};
use crate::name::Name;

impl Reader<'_, '_> {
    pub fn at_reshape(&self) -> bool {
        *self.peek(1) == Token::LParen && self.at_any(&["PIVOT", "UNPIVOT", "MATCH_RECOGNIZE"])
            || self.at_any(&["UNPIVOT INCLUDE", "UNPIVOT EXCLUDE"])
    }

    /// `factor`, inside any reshapings that follow it.
    pub fn reshaped(&mut self, mut factor: Factor) -> Parsed<Factor> {
        while self.at_reshape() {
            self.deepen()?;
            let read = match () {
                () if self.at("PIVOT") => Self::pivot,
                () if self.at("UNPIVOT") => Self::unpivot,
                () => Self::match_recognize,
            };
            self.skip(1);
            self.eat_any(&["INCLUDE NULLS", "EXCLUDE NULLS"]);
            let source = Source::Reshaped(Box::new(factor), Box::new(self.parenthesized(read)?));
            factor = Factor { source, alias: self.alias()? };
            self.skip_table_options()?;
        }
        Ok(factor)
    }

    fn pivot(&mut self) -> Parsed<Reshape> {
        let aggregates = self.list(|reader| Ok((reader.expr()?, reader.bare_alias()?)))?;
        self.expect("FOR")?;
        let mut key = self.capture(Self::operand)?;
        self.expect("IN")?;
        let values = self.parenthesized(|reader| {
            if reader.at_query(0) {
                key.leaves.push(Leaf::Exists(Box::new(reader.query()?)));
                Ok(Vec::new())
            } else if reader.at("ANY") {
                reader.skip_until(|_| false).map(|()| Vec::new())
            } else {
                reader.list(Self::pivot_value)
            }
        })?;
        self.skip_until(|_| false)?;
        Ok(Reshape::Pivot { aggregates, key, values })
    }

    /// The name of the column that one value gives.
    fn pivot_value(&mut self) -> Parsed<Name> {
        let values = self.row()?;
        if let Some(alias) = self.bare_alias()? {
            return Ok(alias.name);
        }
        let keeps_quotes = matches!(self.dialect(), Snowflake | Oracle);
        let mut names =
            values.iter().map(|value| match (&value.form, value.text.of(&self.grammar.sql)) {
                (Form::Column(name), _) => name.text(),
                (_, written) if keeps_quotes => written,
                (_, written) => written.trim_matches(['\'', '"']),
            });
        Ok(Name::new(&excerpt(&names.join("_"), MAX_NAME_BYTES)))
    }

    fn unpivot(&mut self) -> Parsed<Reshape> {
        let values = self.one_or_list(Self::ident)?;
        self.expect("FOR")?;
        let label = self.one_or_list(Self::ident)?.swap_remove(0);
        self.expect("IN")?;
        let group = |reader: &mut Self| {
            let columns = reader.row()?;
            reader.skip_list_item().map(|()| columns)
        };
        Ok(Reshape::Unpivot {
            values,
            label,
            groups: self.parenthesized(|reader| reader.list(group))?,
        })
    }

    pub fn at_model(&self) -> bool {
        self.at("MODEL") && self.is_model(0)
    }

    /// Whether the word `MODEL` that is `ahead` starts a clause, and is no alias.
    pub fn is_model(&self, ahead: usize) -> bool {
        ["PARTITION BY", "DIMENSION BY", "RETURN", "IGNORE NAV", "KEEP NAV", "MAIN", "UNIQUE"]
            .iter()
            .any(|phrase| self.ahead_is(ahead + 1, phrase))
    }

    /// Oracle's `MODEL`, which works on the rows that `select` has so far.
    pub fn model(&mut self, select: &mut Select) -> Parsed<()> {
        self.deepen()?;
        self.skip_until(|reader| reader.at_any(&["PARTITION BY", "DIMENSION BY"]))?;
        let mut items = Vec::new();
        while self.eat_any(&["PARTITION BY", "DIMENSION BY", "MEASURES"]) {
            items.extend(self.parenthesized(Self::select_items)?);
        }
        while !self.at_token(Token::LParen) {
            self.skip(usize::from(self.at_call("ITERATE") || self.at_call("UNTIL")));
            self.skip_item()?;
        }
        let rule = |reader: &mut Self| {
            reader.eat_any(&["UPSERT ALL", "UPSERT", "UPDATE"]);
            let measure = reader.ident()?;
            reader.skip_until(|reader| reader.at_token(Token::Eq))?;
            reader.expect_token(Token::Eq)?;
            let mut rule = reader.expr()?;
            let is_supplied = |parts: &[Ident]| parts[0].name.is("ITERATION_NUMBER");
            rule.leaves.retain(|leaf| !matches!(leaf, Leaf::Column(parts) if is_supplied(parts)));
            Ok((measure, rule))
        };
        let rules = self.parenthesized(|reader| {
            if reader.at_token(Token::RParen) { Ok(Vec::new()) } else { reader.list(rule) }
        })?;
        let (from, clauses) = (take(&mut select.from), take(&mut select.clauses));
        let query = Box::new(
            Term::Select(Box::new(Select { items, from, clauses, ..Select::default() })).into(),
        );
        let input = Factor { source: Source::Query { query, lateral: false }, alias: None };
        let source = Source::Reshaped(Box::new(input), Box::new(Reshape::Model(rules)));
        select.from = vec![Join::new(JoinKind::Comma, source, None)];
        Ok(())
    }

    fn match_recognize(&mut self) -> Parsed<Reshape> {
        let mut clauses = Vec::new();
        let keys = self.after("PARTITION BY", |reader| reader.list(Self::expr))?;
        clauses.extend(keys.into_iter().flatten().map(|key| (Clause::GroupBy, key)));
        self.tail_clause(&mut clauses)?;
        let measure = |reader: &mut Self| {
            reader.eat_any(&["FINAL", "RUNNING"]);
            let value = reader.expr()?;
            reader.eat("AS");
            Ok(Item::Value(value, vec![reader.ident()?]))
        };
        let measures = self.after("MEASURES", |reader| reader.list(measure))?.unwrap_or_default();
        let all_rows = self.at("ALL ROWS");
        self.skip_until(|reader| reader.at("PATTERN"))?;
        let start = self.index();
        self.skip_until(|reader| reader.at("DEFINE"))?;
        let words =
            (start..self.index()).filter_map(|index| match &self.parser.token_at(index).token {
                Token::Word(word) => Some(self.make_ident(&word.value, word.quote_style.is_some())),
                _ => None,
            });
        let variables = words.unique_by(|variable| variable.name.clone()).collect();
        self.expect("DEFINE")?;
        clauses.extend(self.list(|reader| {
            reader.ident()?;
            reader.expect("AS")?;
            Ok((Clause::Where, reader.expr()?))
        })?);
        Ok(Reshape::Match { clauses, measures, variables, all_rows })
    }
}
