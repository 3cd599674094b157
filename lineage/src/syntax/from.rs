//! The `FROM` clause: tables, joins and functions that make rows.

use sqlparser::tokenizer::Token;
use veinway_model::SqlDialect::*;

use super::reader::{Parsed, Reader, is_among};
use super::tree::*;
use crate::name::Name;

#[rustfmt::skip]
const JOIN_WORDS: &[&str] = &[
    "INNER", "CROSS", "LEFT", "RIGHT", "FULL", "OUTER", "NATURAL", "SEMI", "ANTI", "ASOF", "ANY", "ALL", "GLOBAL",
    "ARRAY", "POSITIONAL", "PASTE", "HASH", "LOOP", "MERGE", "REMOTE", "DIRECTED",
];

impl Reader<'_, '_> {
    pub fn joins(&mut self) -> Parsed<Vec<Join>> {
        self.nested(|reader| {
            let Factor { source, alias } = reader.factor(false)?;
            let mut joins = vec![Join::new(JoinKind::Comma, source, alias)];
            reader.more_joins(&mut joins).map(|()| joins)
        })
    }

    pub fn more_joins(&mut self, joins: &mut Vec<Join>) -> Parsed<()> {
        loop {
            if self.eat_token(Token::Comma) {
                if self.dialect() == Snowflake && (self.at_end() || self.at("WHERE")) {
                    return Ok(());
                }
                let Factor { source, alias } = self.factor(false)?;
                joins.push(Join::new(JoinKind::Comma, source, alias));
            } else if self.eat("LATERAL VIEW") {
                joins.push(self.lateral_view()?);
            } else if let Some(length) = self.join_length() {
                self.join(length, joins)?;
            } else if self.at_reshape() {
                // Spark's `PIVOT` applies to the whole clause.
                let whole =
                    Factor { source: Source::Joins(std::mem::take(joins).into()), alias: None };
                let Factor { source, alias } = self.reshaped(whole)?;
                joins.push(Join::new(JoinKind::Comma, source, alias));
            } else if let [_, .., last] = &mut joins[..]
                && self.at("ON")
                && !self.at_any(&["ON CONFLICT", "ON DUPLICATE KEY", "ON COMMIT"])
            {
                // Also the second `ON` of `a JOIN b JOIN c ON … ON …`.
                self.skip(1);
                last.on.push(self.expr()?);
            } else {
                return Ok(());
            }
        }
    }

    /// How many words spell the join operator that comes next.
    fn join_length(&self) -> Option<usize> {
        let modifiers = (0..5).take_while(|&ahead| is_among(self.word(ahead), JOIN_WORDS)).count();
        let last = self.word(modifiers);
        let is_join = is_among(last, &["JOIN", "STRAIGHT_JOIN"])
            || modifiers > 0 && is_among(last, &["APPLY"]);
        is_join.then_some(modifiers + 1)
    }

    fn join(&mut self, length: usize, joins: &mut Vec<Join>) -> Parsed<()> {
        let has = |word: &str| (0..length).any(|ahead| self.ahead_is(ahead, word));
        let is_semi = (has("SEMI") || has("ANTI")) && self.dialect() != Clickhouse;
        let kind = match (has("RIGHT"), is_semi) {
            _ if has("ARRAY") => JoinKind::Array,
            _ if has("FULL") => JoinKind::Full,
            (true, true) => JoinKind::RightSemi,
            (true, false) => JoinKind::Right,
            (false, true) => JoinKind::LeftSemi,
            (false, false) => JoinKind::Left,
        };
        let (natural, lateral) = (has("NATURAL"), has("APPLY"));
        self.skip(length);
        if kind == JoinKind::Array {
            joins.extend(self.list(Self::array_join)?);
            return Ok(());
        }
        let mut join = Join {
            kind,
            factor: self.factor(lateral)?,
            on: Vec::new(),
            using: Vec::new(),
            natural,
        };
        join.on.extend(self.after("MATCH_CONDITION", Self::expr)?);
        if self.at_call("USING") {
            self.skip(1);
            join.using = self.column_list()?;
        } else if self.dialect() == Clickhouse && self.eat("USING") {
            join.using = self.list(Self::ident)?;
        }
        joins.push(join);
        Ok(())
    }

    pub fn factor(&mut self, lateral: bool) -> Parsed<Factor> {
        let lateral = self.eat("LATERAL") || lateral || self.dialect() == Duckdb;
        let mut factor = self.source(lateral)?;
        self.skip_table_options()?;
        if let Some(alias) = self.alias()? {
            factor.alias = Some(alias);
        }
        if let Source::Generator(generator) = &mut factor.source
            && self.eat("WITH OFFSET")
        {
            generator.counter =
                Some(self.bare_alias()?.map_or_else(|| Name::new("offset"), |alias| alias.name));
        }
        // Redshift's `AT index` names an element's position, which comes from the array as well.
        if let Some(alias) = factor.alias.as_mut().filter(|_| self.dialect() == Redshift)
            && self.eat("AT")
        {
            alias.columns = vec![alias.name.clone(), self.ident()?];
        }
        self.skip_table_options()?;
        self.reshaped(factor)
    }

    pub fn source(&mut self, lateral: bool) -> Parsed<Factor> {
        let source = if self.at_token(Token::LParen) {
            return self.parenthesized(|reader| reader.source_in_parentheses(lateral));
        } else if self.at("VALUES") && self.starts_operand(1) {
            self.skip(1);
            Source::Query { query: Box::new(self.values()?.into()), lateral }
        } else if self.at_call("ROWS FROM") {
            // Like `UNNEST`, it sets the outputs of its arguments side by side.
            let function = self.make_ident("unnest", false);
            self.skip(2);
            Source::Generator(self.generator(function)?)
        } else if self.at_call("TABLE") && !self.word(2).is_empty()
            || self.at_call("TABLE")
                && self.dialect() != Snowflake
                && *self.peek(3) != Token::RParen
            || self.at_call("STREAM") && matches!(self.dialect(), Spark | Databricks)
        {
            // Oracle's `TABLE(collection)` gives the elements of a value.
            if self.dialect() == Oracle
                && self.look_ahead(|reader| {
                    reader.skip(2);
                    Ok(reader.at("CAST")
                        || reader.at_query(0)
                        || reader.dotted().is_ok() && reader.at_token(Token::RParen))
                })
            {
                let function = self.make_ident("table", false);
                self.skip(1);
                return Ok(Factor {
                    source: Source::Generator(self.generator(function)?),
                    alias: None,
                });
            }
            self.skip(1);
            return self.parenthesized(|reader| reader.nested(|reader| reader.source(true)));
        } else if matches!(self.dialect(), Snowflake | Databricks)
            && let Some(file) = self.file()
        {
            self.skip_group_if_any()?;
            Source::Table(file)
        } else {
            if self.at("ONLY") && self.dialect() == Postgres
                || self.at("STREAM") && self.dialect() == Databricks
            {
                self.skip(1);
            }
            self.skip(usize::from(self.dialect() == Tsql && self.at_token(Token::DoubleColon)));
            if self.ends_select_item(0) && !self.at("START") && *self.peek(1) != Token::Period {
                return self.expected("a table");
            }
            let parts = self.table_parts()?;
            if self.at_token(Token::LParen) && !self.at_bare_hint() {
                self.table_function(parts)?
            } else {
                // Postgres's `t*` also reads the tables that inherit from `t`.
                self.skip(usize::from(self.dialect() == Postgres && self.at_token(Token::Mul)));
                // Delta's `t@v12` is a version of `t`.
                let has_version = self.at_token(Token::AtSign) && self.touches(0);
                self.skip(
                    2 * usize::from(has_version && matches!(self.dialect(), Spark | Databricks)),
                );
                Source::Table(self.table_named(parts))
            }
        };
        Ok(Factor { source, alias: None })
    }

    fn source_in_parentheses(&mut self, lateral: bool) -> Parsed<Factor> {
        let derived = |query| Factor {
            source: Source::Query { query: Box::new(query), lateral },
            alias: None,
        };
        if self.at_query(0) && !self.at("VALUES")
            || self.at("VALUES") && !self.has_alias_after_values()
        {
            return self.query().map(derived);
        }
        let mut joins = self.joins()?;
        if joins.len() > 1 {
            return Ok(Factor { source: Source::Joins(joins.into()), alias: None });
        }
        match joins.remove(0).factor {
            Factor { source: Source::Query { query, .. }, alias: None } => {
                self.query_after(Term::Query(query)).map(derived)
            }
            factor => Ok(factor),
        }
    }

    /// Spark's `(VALUES (1), (2) AS t(x))`.
    fn has_alias_after_values(&mut self) -> bool {
        matches!(self.dialect(), Spark | Databricks)
            && self.look_ahead(|reader| {
                reader
                    .skip_until(|reader| reader.at_any(&["AS", "SELECT"]))
                    .map(|()| reader.at("AS"))
            })
    }

    /// Samples, hints and time travel, which change no column's lineage.
    pub fn skip_table_options(&mut self) -> Parsed<()> {
        while !self.word(0).is_empty() {
            let is_sample = self.at("TABLESAMPLE")
                || self.at("SAMPLE")
                    && self.dialect() != Teradata
                    && (matches!(self.peek(1), Token::LParen | Token::Number(..))
                        || *self.peek(2) == Token::LParen && self.dialect() == Snowflake);
            if is_sample || self.at("USING SAMPLE") {
                self.eat("USING");
                self.skip(1);
                self.skip(usize::from(!self.word(0).is_empty()));
                self.skip_item()?;
                if self.eat_token(Token::Div) {
                    self.skip_item()?;
                } else if self.eat_token(Token::Mod) || self.eat_any(&["ROWS", "PERCENT"]) {
                    self.skip_group_if_any()?;
                }
            } else if self.eat_any(&[
                "FOR SYSTEM_TIME FROM",
                "FOR SYSTEM_TIME BETWEEN",
                "FOR SYSTEM_TIME CONTAINED IN",
            ]) {
                self.expr()?;
                self.after("TO", Self::expr)?;
            } else if self.dialect() == Clickhouse && self.eat("ON CLUSTER") {
                self.skip_item()?;
            } else if self.eat_any(&[
                "FOR SYSTEM_TIME AS OF",
                "FOR SYSTEM TIME AS OF",
                "FOR TIMESTAMP AS OF",
                "FOR VERSION AS OF",
                "TIMESTAMP AS OF",
                "VERSION AS OF",
                "AS OF TIMESTAMP",
                "AS OF SCN",
                "INDEXED BY",
            ]) {
                self.expr()?;
            } else if self.at_any(&[
                "USE INDEX",
                "USE KEY",
                "FORCE INDEX",
                "FORCE KEY",
                "IGNORE INDEX",
                "IGNORE KEY",
            ]) {
                self.skip_until(|reader| reader.at_token(Token::LParen))?;
                self.skip_item()?;
            } else if *self.peek(1) == Token::LParen
                && self.at_any(&[
                    "WITH",
                    "PARTITION",
                    "SUBPARTITION",
                    "AT",
                    "BEFORE",
                    "CHANGES",
                    "REPEATABLE",
                    "SEED",
                ])
            {
                self.skip(1);
                self.skip_item()?;
            } else if !(self.dialect() == Clickhouse && self.eat("FINAL")
                || self.eat_any(&["NOT INDEXED", "FOR SYSTEM_TIME ALL"]))
            {
                break;
            }
        }
        if self.at_bare_hint() {
            self.skip_item()?;
        }
        Ok(())
    }

    /// T-SQL's `(NOLOCK)`, without the `WITH` before it.
    fn at_bare_hint(&self) -> bool {
        self.at_token(Token::LParen)
            && is_among(self.word(1), &["NOLOCK", "ROWLOCK", "TABLOCK", "UPDLOCK", "READPAST"])
    }

    pub fn at_alias(&self) -> bool {
        let starts_clause = || {
            self.ends_select_item(0)
                || self.at_fragment()
                || self.join_length().is_some()
                || self.at_reshape()
                || self.at_any(&["SET", "MATCH_CONDITION", "DEFAULT VALUES"])
                || self.at_any(&["MAP", "REDUCE", "VALUES"]) && self.starts_operand(1)
                || self.dialect() == Tsql && self.at("OUTPUT")
        };
        matches!(self.peek(0), Token::Word(_) | Token::DoubleQuotedString(_)) && !starts_clause()
    }

    pub fn bare_alias(&mut self) -> Parsed<Option<Ident>> {
        (self.eat("AS") || self.at_alias()).then(|| self.ident()).transpose()
    }

    pub fn alias(&mut self) -> Parsed<Option<Alias>> {
        let name = if self.at_call("AS") {
            self.skip(1);
            self.make_ident("", false)
        } else {
            let Some(name) = self.bare_alias()? else { return Ok(None) };
            name
        };
        let columns = if self.at_bare_hint() { Vec::new() } else { self.column_list()? };
        Ok(Some(Alias { name, columns }))
    }
}
