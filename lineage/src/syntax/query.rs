//! Queries: CTEs, set operations, `VALUES` and the clauses that follow them.

use sqlparser::tokenizer::Token;
use veinway_model::SqlDialect::*;

use super::reader::{Parsed, Reader, is_among};
use super::tree::*;

const SORT_CLAUSES: &[&str] =
    &["ORDER BY", "ORDER SIBLINGS BY", "SORT BY", "CLUSTER BY", "DISTRIBUTE BY"];

impl Query {
    /// A scalar subquery is named after its only column.
    pub fn form(&self) -> Form {
        let Term::Select(select) = &self.first else { return Form::Other };
        match &select.items[..] {
            [Item::Value(_, aliases)] if aliases.len() == 1 => {
                Form::Derived(aliases[0].name.clone())
            }
            [Item::Value(expr, _)] => expr.form.clone().cast(),
            _ => Form::Other,
        }
    }

    /// Whether it is one `SELECT`, with no `GROUP BY` and no item that is a common aggregate.
    pub fn is_plain_select(&self) -> bool {
        const AGGREGATES: &[&str] = &["COUNT", "SUM", "MIN", "MAX", "AVG", "GROUP_CONCAT"];
        let Term::Select(select) = &self.first else { return false };
        let aggregates = |item: &Item| match item {
            Item::Value(Expr { form: Form::Call(name), .. }, _) => {
                is_among(name.text(), AGGREGATES)
            }
            _ => false,
        };
        self.rest.is_empty()
            && select.clauses.iter().all(|(clause, _)| *clause != Clause::GroupBy)
            && !select.items.iter().any(aggregates)
    }

    /// Where its `INTO` sends the rows.
    pub fn destination(&self) -> Option<&Destination> {
        let terms = [&self.first].into_iter().chain(self.rest.last().map(|last| &last.term));
        terms
            .filter_map(|term| match term {
                Term::Select(select) => select.into.as_ref(),
                _ => None,
            })
            .next()
    }

    pub fn of_table(table: TableName) -> Self {
        let from = vec![Join::new(JoinKind::Comma, Source::Table(table), None)];
        Term::Select(Box::new(Select::everything(from))).into()
    }
}

impl Reader<'_, '_> {
    /// Whether a query starts at the token that is `ahead`, without a parenthesis before it.
    pub fn at_query(&self, ahead: usize) -> bool {
        let word = self.word(ahead);
        is_among(word, &["SELECT", "WITH", "FROM"])
            || word.eq_ignore_ascii_case("VALUES") && self.starts_operand(ahead + 1)
            || word.eq_ignore_ascii_case("TABLE") && matches!(self.peek(ahead + 1), Token::Word(_))
            || word.eq_ignore_ascii_case("SEL") && self.dialect() == Teradata
    }

    /// Whether a query starts there, after any number of parentheses.
    pub fn at_query_in_parentheses(&self, ahead: usize) -> bool {
        let inside =
            (ahead..ahead + crate::MAX_NESTING).find(|&ahead| *self.peek(ahead) != Token::LParen);
        inside.is_none_or(|inside| self.at_query(inside))
    }

    pub fn at_set_operator(&self) -> bool {
        self.at_any(&["UNION", "INTERSECT", "EXCEPT", "MINUS"])
    }

    pub fn query(&mut self) -> Parsed<Query> {
        self.nested(|reader| {
            let mut with = reader.eat("WITH");
            if with && reader.eat("XMLNAMESPACES") {
                reader.skip_item()?;
                with = reader.eat_token(Token::Comma);
            }
            let recursive = with && reader.eat("RECURSIVE");
            let ctes = if with { reader.list(Self::cte)? } else { Vec::new() };
            let first = reader.term()?;
            Ok(Query { ctes, recursive, ..reader.query_after(first)? })
        })
    }

    fn cte(&mut self) -> Parsed<Cte> {
        if self.dialect() == Clickhouse && !self.at_named_query() {
            let value = self.expr()?;
            self.expect("AS")?;
            return Ok(Cte::Value(self.ident()?, value));
        }
        let name = self.ident()?;
        let columns = self.column_list()?;
        self.eat("AS");
        self.eat_any(&["MATERIALIZED", "NOT MATERIALIZED"]);
        let query = self.parenthesized(Self::query)?;
        while self.at_any(&["SEARCH", "CYCLE"]) {
            self.skip_until(|reader| reader.at("SET"))?;
            self.expect("SET")?;
            self.skip_until(|reader| {
                reader.at_token(Token::Comma)
                    || reader.at_query(0)
                    || reader.at_write()
                    || reader.at("CYCLE")
            })?;
        }
        Ok(Cte::Query(Alias { name, columns }, query))
    }

    /// `name AS (` or `name (columns) AS (`, as opposed to ClickHouse's `expression AS name`.
    fn at_named_query(&mut self) -> bool {
        self.look_ahead(|reader| {
            reader.ident()?;
            reader.skip_group_if_any().map(|()| reader.at_call("AS"))
        })
    }

    /// Names in parentheses, if they come next. A type or comment after a name is skipped.
    pub fn column_list(&mut self) -> Parsed<Vec<Ident>> {
        if !self.at_token(Token::LParen) || self.at_query_in_parentheses(1) {
            return Ok(Vec::new());
        }
        self.parenthesized(|reader| {
            if reader.at_token(Token::RParen) {
                return Ok(Vec::new());
            }
            reader.list(|reader| {
                if reader.at_fragment() {
                    reader.report_fragment();
                }
                let name = reader.column_name()?;
                reader.skip_list_item().map(|()| name)
            })
        })
    }

    pub fn query_after(&mut self, first: Term) -> Parsed<Query> {
        let mut query = Query::from(first);
        if matches!(query.first, Term::Writes(_)) {
            return Ok(query);
        }
        while self.at_set_operator() {
            // `INTERSECT` binds tightest, so after `EXCEPT` it is part of what is taken away.
            let follows_except = query.rest.last().is_some_and(|operation| operation.subtracts);
            let subtracts =
                self.at_any(&["EXCEPT", "MINUS"]) || self.at("INTERSECT") && follows_except;
            let (at, compares_rows) = (self.position(), !self.at("UNION ALL"));
            self.skip(1);
            self.eat_any(&["ALL", "DISTINCT"]);
            let by_name = self.eat_any(&["BY NAME", "CORRESPONDING", "STRICT CORRESPONDING"]);
            let term =
                if self.at("WITH") { Term::Query(Box::new(self.query()?)) } else { self.term()? };
            query.rest.push(SetOperation { at, subtracts, by_name, compares_rows, term });
        }
        let clauses = match &mut query.first {
            Term::Select(select) if query.rest.is_empty() => &mut select.clauses,
            _ => &mut query.clauses,
        };
        while self.tail_clause(clauses)? {}
        if let Term::Select(select) = &mut query.first
            && (self.dialect() == Mysql || self.context().is_procedural)
            && self.eat("INTO")
        {
            select.into = Some(self.destination()?);
            self.tail_clause(&mut select.clauses)?;
        }
        // Hive lets each side of a set operation have its own `ORDER BY` and `LIMIT`.
        if self.at_set_operator() {
            return self.nested(|reader| reader.query_after(Term::Query(Box::new(query))));
        }
        if self.eat_token(Token::VerticalBarRightAngleBracket) {
            return self.nested(|reader| reader.pipe(query));
        }
        Ok(query)
    }

    fn term(&mut self) -> Parsed<Term> {
        if self.at_any(&["SELECT", "SEL"]) {
            Ok(Term::Select(Box::new(self.select(Vec::new())?)))
        } else if self.at_token(Token::LParen) {
            Ok(Term::Query(Box::new(self.parenthesized(Self::query)?)))
        } else if self.eat_any(&["VALUES", "VALUE"]) {
            self.values()
        } else if self.eat("TABLE") {
            Ok(Query::of_table(self.table_name()?).first)
        } else if self.eat("FROM") {
            self.term_after_from()
        } else if self.at_write() {
            Ok(Term::Writes(vec![self.write()?]))
        } else {
            self.expected("a query")
        }
    }

    fn term_after_from(&mut self) -> Parsed<Term> {
        let from = self.joins()?;
        if self.at("INSERT") {
            return self.multi_insert(from).map(Term::Writes);
        }
        if self.at_any(&["SELECT", "MAP", "REDUCE"]) {
            return Ok(Term::Select(Box::new(self.select(from)?)));
        }
        let mut select = Select::everything(from);
        self.select_clauses(&mut select)?;
        Ok(Term::Select(Box::new(select)))
    }

    pub fn values(&mut self) -> Parsed<Term> {
        // A record gives its fields.
        let is_record = self.dialect() == Oracle && !self.word(0).is_empty() && !self.at("ROW");
        let is_spread = self.at_token(Token::LParen)
            && *self.peek(3) == Token::Mul
            && *self.peek(2) == Token::Period;
        if is_record || is_spread {
            let items = match is_record {
                true => {
                    vec![Item::Star(Box::new(Star { of: Some(self.expr()?), ..Star::default() }))]
                }
                false => self.parenthesized(Self::select_items)?,
            };
            return Ok(Term::Select(Box::new(Select { items, ..Select::default() })));
        }
        let mut rows = vec![self.row()?];
        let is_bare = self.parser.get_current_token().token != Token::RParen;
        while self.at_token(Token::Comma)
            && (is_bare || *self.peek(1) == Token::LParen || self.ahead_is(1, "ROW"))
        {
            self.skip(1);
            rows.push(self.row()?);
        }
        Ok(Term::Values(rows))
    }

    pub fn row(&mut self) -> Parsed<Vec<Expr>> {
        if self.at_call("ROW") {
            self.skip(1);
        }
        if self.at_token(Token::LParen) {
            self.separate_arguments()
        } else {
            Ok(vec![self.expr()?])
        }
    }

    /// Reads one clause that sorts, limits or locks, if there is one.
    pub fn tail_clause(&mut self, clauses: &mut Vec<(Clause, Expr)>) -> Parsed<bool> {
        if self.eat_any(SORT_CLAUSES) {
            let keys = self.list(Self::sort_key)?;
            clauses.extend(keys.into_iter().flatten().map(|key| (Clause::OrderBy, key)));
        } else if self.eat_any(&["LIMIT", "OFFSET"]) {
            if !self.eat("ALL") {
                clauses.extend(
                    self.list(Self::expr)?.into_iter().map(|limit| (Clause::Having, limit)),
                );
            }
            self.eat_any(&["ROWS", "ROW", "WITH TIES", "PERCENT"]);
            let keys = self.after("BY", |reader| reader.list(Self::expr))?;
            clauses.extend(keys.into_iter().flatten().map(|key| (Clause::DistinctOn, key)));
        } else if self.at_any(&["FETCH FIRST", "FETCH NEXT"]) && !self.ahead_is(2, "FROM") {
            self.skip_until(|reader| reader.at_any(&["ONLY", "WITH TIES"]))?;
            self.eat_any(&["ONLY", "WITH TIES"]);
        } else if self.at_any(&[
            "FOR UPDATE",
            "FOR SHARE",
            "FOR NO",
            "FOR KEY",
            "FOR READ",
            "FOR XML",
            "FOR JSON",
            "LOCK IN",
        ]) || self.dialect() == Clickhouse
            && self.at_any(&["SETTINGS", "FORMAT", "INTERPOLATE"])
            || self.at_call("OPTION")
            || self.dialect() == Duckdb && self.at("USING SAMPLE")
            || self.dialect() == Teradata && self.at("SAMPLE")
        {
            self.skip(1);
            self.skip_until(|reader| {
                let at_destination = reader.at_any(&["INTO", "LOOP"]);
                at_destination || reader.at_set_operator() || reader.at_next_statement()
            })?;
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    /// Nothing for `ORDER BY ALL`.
    pub fn sort_key(&mut self) -> Parsed<Option<Expr>> {
        let key = if self.eat("ALL") { None } else { Some(self.expr()?) };
        if self.at("USING") && self.word(1).is_empty() {
            self.skip(2);
        }
        while self.eat_any(&["ASC", "DESC", "NULLS FIRST", "NULLS LAST"]) {}
        if self.eat("WITH FILL") {
            while self.eat_any(&["FROM", "TO", "STEP"]) {
                self.expr()?;
            }
        }
        Ok(key)
    }
}
