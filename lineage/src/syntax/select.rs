//! One `SELECT`: its items and its clauses.

use sqlparser::tokenizer::Token;
use veinway_model::SqlDialect::*;

use super::reader::{Parsed, Reader, is_among};
use super::tree::*;
use crate::limits::MAX_NAME_PARTS;

/// Words that follow a select item or a table, and so are no alias without `AS`.
#[rustfmt::skip]
const CLAUSE_WORDS: &[&str] = &[
    "FROM", "WHERE", "HAVING", "QUALIFY", "UNION", "INTERSECT", "EXCEPT", "MINUS", "LIMIT", "INTO", "ON",
    "USING", "WITH", "WHEN", "THEN", "ELSE", "SELECT", "INSERT", "RETURNING", "LATERAL", "PREWHERE", "FOR",
    "FETCH", "JOIN", "AND", "OR", "AS", "CREATE",
];

#[rustfmt::skip]
const MODIFIERS: &[&str] = &[
    "ALL", "DISTINCTROW", "UNIQUE", "AS STRUCT", "AS VALUE", "HIGH_PRIORITY", "STRAIGHT_JOIN", "SQL_SMALL_RESULT",
    "SQL_BIG_RESULT", "SQL_BUFFER_RESULT", "SQL_CACHE", "SQL_NO_CACHE", "SQL_CALC_FOUND_ROWS",
];

impl Reader<'_, '_> {
    /// Reads from the word `SELECT`. `from` is a `FROM` clause that came before it.
    pub fn select(&mut self, from: Vec<Join>) -> Parsed<Select> {
        let mut select = Select { from, ..Select::default() };
        let is_script = self.at_any(&["MAP", "REDUCE"]);
        self.skip(1);
        select.is_distinct =
            self.at_any(&["DISTINCT", "DISTINCTROW", "UNIQUE"]) && !self.at_call("DISTINCT ON");
        select.is_struct = self.at_any(&["AS STRUCT", "DISTINCT AS STRUCT"]);
        self.select_modifiers(&mut select.clauses)?;
        if self.context().is_procedural && self.eat("INTO") {
            select.into = Some(self.destination()?);
        }
        if is_script || self.at_script_call() {
            select.items.push(self.script_call()?);
        } else if self.dialect() == Tsql
            && self.at_token(Token::AtSign)
            && (*self.peek(2) == Token::Eq || *self.peek(3) == Token::Eq && self.touches(3))
        {
            let (targets, items) = self.list(Self::assigned_item)?.into_iter().unzip();
            (select.into, select.items) = (Some(Destination::Variables(targets)), items);
        } else if !(self.dialect() == Postgres && self.at("FROM")) {
            select.items = self.select_items()?;
        }
        if self.dialect() == Redshift && self.eat("EXCLUDE") {
            let except = self.one_or_list(Self::dotted)?;
            if let Some(Item::Star(star)) =
                select.items.iter_mut().find(|item| matches!(item, Item::Star(_)))
            {
                star.except = except;
            }
        }
        self.select_clauses(&mut select)?;
        Ok(select)
    }

    /// T-SQL's `@name = value` or `@name += value`. With no rows, the variable keeps its value.
    fn assigned_item(&mut self) -> Parsed<(Target, Item)> {
        let mut target = self.target()?;
        target.adds = !self.at_token(Token::Eq);
        self.skip(usize::from(target.adds));
        self.expect_token(Token::Eq)?;
        let (start, value) = (self.index(), self.expr()?);
        self.note_text(&target, start..self.index())?;
        Ok((Target { adds: true, ..target }, Item::Value(value, Vec::new())))
    }

    fn select_modifiers(&mut self, clauses: &mut Vec<(Clause, Expr)>) -> Parsed<()> {
        loop {
            if self.at_call("DISTINCT ON") {
                self.skip(2);
                clauses.extend(
                    self.separate_arguments()?.into_iter().map(|key| (Clause::DistinctOn, key)),
                );
            } else if self.at_call("TOP") && self.at_query(2) {
                self.skip(1);
                clauses.extend(
                    self.separate_arguments()?.into_iter().map(|limit| (Clause::Having, limit)),
                );
            } else if !self.skip_top()? && !self.eat("DISTINCT") && !self.eat_any(MODIFIERS) {
                return Ok(());
            }
        }
    }

    pub fn skip_top(&mut self) -> Parsed<bool> {
        let found = self.at("TOP") && matches!(self.peek(1), Token::Number(..) | Token::LParen);
        if found {
            self.skip(1);
            self.skip_item()?;
            self.eat("PERCENT");
            self.eat("WITH TIES");
        }
        Ok(found)
    }

    /// The clauses after the items, in any order, since the dialects disagree on it.
    pub fn select_clauses(&mut self, select: &mut Select) -> Parsed<()> {
        loop {
            let clause = if self.eat("FROM") {
                select.from.extend(self.joins()?);
                continue;
            } else if self.eat_any(&["WHERE", "PREWHERE", "START WITH"]) {
                Clause::Where
            } else if self.eat("GROUP BY") {
                self.group_by(select)?;
                continue;
            } else if self.eat_any(&["HAVING", "QUALIFY"]) {
                Clause::Having
            } else if self.eat_any(&["CONNECT BY NOCYCLE", "CONNECT BY"]) {
                Clause::ConnectBy
            } else if self.eat("WINDOW") {
                select.windows.extend(self.list(Self::named_window)?);
                continue;
            } else if self.at("LATERAL VIEW") {
                self.more_joins(&mut select.from)?;
                continue;
            } else if self.eat_any(&["INTO", "BULK COLLECT INTO"]) {
                select.into = Some(self.destination()?);
                continue;
            } else if self.dialect() == Oracle && self.at_model() {
                self.model(select)?;
                continue;
            } else if self.skip_fragment() {
                // It may have been a condition, or a join.
                self.more_joins(&mut select.from)?;
                if !self.eat_any(&["AND", "OR"]) {
                    continue;
                }
                Clause::Where
            } else {
                return Ok(());
            };
            select.clauses.push((clause, self.expr()?));
        }
    }

    fn group_by(&mut self, select: &mut Select) -> Parsed<()> {
        self.eat("DISTINCT");
        select.groups_by_all = self.eat("ALL") && !self.starts_operand(0);
        let mut has_more = !select.groups_by_all;
        while has_more {
            self.eat("GROUPING SETS");
            let key = self.sort_key()?;
            select.clauses.extend(key.map(|key| (Clause::GroupBy, key)));
            while self.eat_any(&["WITH ROLLUP", "WITH CUBE", "WITH TOTALS"]) {}
            has_more = self.eat_token(Token::Comma) || self.at("GROUPING SETS");
        }
        Ok(())
    }

    fn named_window(&mut self) -> Parsed<(Ident, Expr)> {
        let name = self.ident()?;
        self.expect("AS")?;
        if self.at_token(Token::LParen) {
            return Ok((name, self.capture(Self::window)?));
        }
        Ok((name, Expr { leaves: vec![Leaf::Window(self.ident()?)], ..Expr::default() }))
    }

    pub fn destination(&mut self) -> Parsed<Destination> {
        if self.at_any(&["OUTFILE", "DUMPFILE"]) {
            self.skip(1);
            let file = self.file_target().map(|target| Destination::File(target.table));
            self.skip_until(|reader| reader.at("FROM"))?;
            return Ok(file.unwrap_or(Destination::Variables(Vec::new())));
        }
        let has_variables = self.context().is_procedural
            && self.dialect() != Tsql
            && !self.at_any(&["TEMP", "TEMPORARY", "TABLE"]);
        if matches!(self.peek(0), Token::AtSign | Token::Colon)
            || matches!(self.dialect(), Mysql | Oracle)
            || has_variables
        {
            self.eat("STRICT");
            return self.targets().map(Destination::Variables);
        }
        let temporary = *self.peek(1) != Token::Period
            && !self.ahead_is(1, "FROM")
            && self.eat_any(&["TEMP", "TEMPORARY"]);
        self.eat("UNLOGGED");
        self.eat("TABLE");
        Ok(Destination::Table { name: self.table_name()?, temporary })
    }

    /// Variables that take values which the script does not show.
    pub fn targets(&mut self) -> Parsed<Vec<Target>> {
        let targets = self.list(Self::target)?;
        targets.iter().for_each(|target| self.forget_text(target.variable.clone(), false));
        Ok(targets)
    }

    pub fn select_items(&mut self) -> Parsed<Vec<Item>> {
        let mut items = vec![self.select_item()?];
        let allows_trailing_comma =
            matches!(self.dialect(), Generic | Snowflake | Bigquery | Duckdb | Clickhouse);
        while self.eat_token(Token::Comma) {
            if allows_trailing_comma
                && (self.at("FROM") || self.at_end() || self.at_token(Token::RParen))
            {
                break;
            }
            items.push(self.select_item()?);
        }
        Ok(items)
    }

    pub fn select_item(&mut self) -> Parsed<Item> {
        let at = Some(self.position());
        if let Some(qualifier) = self.star()? {
            return self.star_options(Star { at, qualifier, ..Star::default() });
        }
        let is_qualified = *self.peek(1) == Token::Period;
        if let Some(except) = self.hive_exclusion(2 * usize::from(is_qualified)) {
            let mut qualifier = self.dotted()?;
            qualifier.pop();
            return Ok(Item::Star(Box::new(Star { at, qualifier, except, ..Star::default() })));
        }
        let names_first = match self.peek(1) {
            Token::Eq => self.dialect() == Tsql,
            Token::Colon => self.dialect() == Duckdb,
            _ => false,
        };
        if names_first && self.name_text().is_ok() {
            let alias = self.ident()?;
            self.skip(1);
            return Ok(Item::Value(self.expr()?, vec![alias]));
        }
        if self.at_fragment() {
            let is_whole = matches!(self.peek(1), Token::Comma) || self.ahead_is(1, "FROM");
            self.report_fragment();
            // It may be any number of columns.
            if is_whole {
                self.skip(1);
                return Ok(Item::Unknown);
            }
        }
        let expr = self.expr()?;
        if self.parser.get_current_token().token == Token::Mul {
            return self.star_options(Star { at, of: Some(expr), ..Star::default() });
        }
        let aliases = if self.eat("AS") {
            self.one_or_list(Self::ident)?
        } else if self.name_text().is_ok() && !self.ends_select_item(0) && !self.at_fragment() {
            vec![self.ident()?]
        } else {
            Vec::new()
        };
        Ok(Item::Value(expr, aliases))
    }

    /// The names in `` `(a|b)?+.+` ``, the regular expression that Hive users write for "all but these".
    fn hive_exclusion(&self, ahead: usize) -> Option<Vec<Vec<Ident>>> {
        let Token::Word(word) = self.peek(ahead) else { return None };
        let names = word.value.strip_prefix('(')?.strip_suffix(")?+.+")?;
        let names = names.split('|').map(|name| vec![self.make_ident(name, true)]);
        matches!(self.dialect(), Hive | Spark | Databricks).then(|| names.collect())
    }

    pub fn ends_select_item(&self, ahead: usize) -> bool {
        let word = self.word(ahead);
        let is = |expected: &str| word.eq_ignore_ascii_case(expected);
        let next = self.peek(ahead + 1);
        is_among(word, CLAUSE_WORDS)
            || self.ahead_is(ahead + 1, "BY")
            || is("WINDOW") && self.ahead_is(ahead + 2, "AS")
            || is("START") && self.ahead_is(ahead + 1, "WITH")
            || is("ORDER") && self.ahead_is(ahead + 1, "SIBLINGS")
            || is("OFFSET") && matches!(next, Token::Number(..) | Token::Placeholder(_))
            || is("OPTION") && *next == Token::LParen
            || is("LOCK") && self.ahead_is(ahead + 1, "IN")
            || self.dialect() == Teradata && is("SAMPLE")
            || is("END") && !matches!(next, Token::Comma) && !self.ahead_is(ahead + 1, "FROM")
            || self.dialect() == Redshift && is("EXCLUDE")
            || self.dialect() == Clickhouse && (is("SETTINGS") || is("FORMAT"))
            || self.dialect() == Tsql && self.starts_tsql_statement(ahead)
            || is("BULK") && self.ahead_is(ahead + 1, "COLLECT")
            || (is("LOOP") || is("DO")) && self.context().is_procedural
            || is("MODEL") && self.dialect() == Oracle && self.is_model(ahead)
            || self.opens_statement(ahead)
    }

    /// Reads `*` or `t.*`, if that comes next, and gives the qualifier.
    pub fn star(&mut self) -> Parsed<Option<Vec<Ident>>> {
        let is_part = |part: &usize| *self.peek(2 * part + 1) == Token::Period;
        let parts = (0..MAX_NAME_PARTS).take_while(is_part).count();
        if *self.peek(2 * parts) != Token::Mul || parts > 0 && self.name_text().is_err() {
            return Ok(None);
        }
        let mut qualifier = if parts > 0 { self.dotted()? } else { Vec::new() };
        if self.dialect() == Bigquery && qualifier.first().is_some_and(|first| first.quoted) {
            qualifier = self.split_quoted(qualifier);
        }
        self.skip(if parts > 0 { 2 } else { 1 });
        Ok(Some(qualifier))
    }

    fn star_options(&mut self, mut star: Star) -> Parsed<Item> {
        loop {
            let lists_columns = self.at_call("EXCEPT") && !self.at_query_in_parentheses(1)
                || self.at("EXCEPT") && self.dialect() == Clickhouse && self.ahead_is(2, "FROM");
            if lists_columns || self.at("EXCLUDE") {
                self.skip(1);
                star.except.extend(self.one_or_list(Self::dotted)?);
            } else if self.eat("REPLACE") {
                star.replace.extend(self.one_or_list(|reader| {
                    let value = reader.expr()?;
                    reader.eat("AS");
                    Ok((value, reader.ident()?))
                })?);
            } else if self.eat("RENAME") {
                star.rename.extend(self.one_or_list(Self::renaming)?);
            } else {
                return Ok(Item::Star(Box::new(star)));
            }
        }
    }

    pub fn renaming(&mut self) -> Parsed<(Ident, Ident)> {
        let from = self.column_name()?;
        self.eat("AS");
        Ok((from, self.ident()?))
    }

    /// Hive's `TRANSFORM(…) USING 'script'`, as opposed to the function of that name.
    fn at_script_call(&mut self) -> bool {
        self.at_call("TRANSFORM")
            && self.look_ahead(|reader| {
                reader.skip(1);
                reader.skip_item().map(|()| reader.at_any(&["USING", "ROW FORMAT", "RECORDWRITER"]))
            })
    }

    /// Every output of a script depends on all its inputs.
    fn script_call(&mut self) -> Parsed<Item> {
        let inputs =
            self.capture(|reader| reader.list(Self::subexpression).map(|_| Form::Other))?;
        self.skip_until(|reader| reader.at("USING"))?;
        self.expect("USING")?;
        self.skip_item()?;
        let outputs = if !self.eat("AS") {
            vec![self.make_ident("key", false), self.make_ident("value", false)]
        } else if self.at_token(Token::LParen) {
            self.column_list()?
        } else {
            self.list(|reader| {
                let name = reader.ident()?;
                if !reader.word(0).is_empty() && !reader.ends_select_item(0) && !reader.at("ROW") {
                    reader.data_type()?;
                }
                Ok(name)
            })?
        };
        if self.at_any(&["ROW FORMAT", "RECORDREADER"]) {
            self.skip_until(|reader| {
                reader.at_any(&["FROM", "WHERE", "INSERT", "CLUSTER", "DISTRIBUTE", "SORT"])
            })?;
        }
        Ok(Item::Value(inputs, outputs))
    }
}
