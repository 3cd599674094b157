//! `UPDATE`, `DELETE` and `MERGE`.

use sqlparser::tokenizer::Token;
use veinway_model::DiagnosticKind;
use veinway_model::SqlDialect::*;

use super::insert::OVERRIDING;
use super::reader::{Parsed, Reader};
use super::tree::*;

const INSERT_VERBS: &[&str] = &["INSERT", "REPLACE", "UPSERT", "INS"];

impl Reader<'_, '_> {
    pub fn at_write(&self) -> bool {
        self.at_any(INSERT_VERBS) || self.at_any(&["UPDATE", "UPD", "DELETE", "DEL", "MERGE"])
    }

    pub fn write(&mut self) -> Parsed<Write> {
        if self.at_any(INSERT_VERBS) {
            return self.insert(None);
        }
        let read = match () {
            () if self.at("MERGE") => Self::merge,
            () if self.at_any(&["DELETE", "DEL"]) => Self::delete,
            () => Self::update,
        };
        let mut write =
            Write::new(self.position(), Action::Insert { target: None, query: None, upsert: None });
        self.skip(1);
        while self.eat_any(&["LOW_PRIORITY", "QUICK", "IGNORE", "OR REPLACE", "OR IGNORE"])
            || self.skip_top()?
        {}
        write.action = read(self, &mut write)?;
        self.returning(&mut write)?;
        let mut clauses = Vec::new();
        while self.tail_clause(&mut clauses)? {}
        // With a limit, the order decides which rows are changed.
        if let Action::Change { filters, .. } = &mut write.action {
            filters.extend(clauses.into_iter().map(|(_, key)| key));
        }
        Ok(write)
    }

    fn update(&mut self, write: &mut Write) -> Parsed<Action> {
        let mut from = self.joins()?;
        let mut others = self.after("FROM", Self::joins)?;
        self.expect("SET")?;
        let effects = vec![Effect::Set(self.list(Self::assignment)?)];
        self.returning(write)?;
        if others.is_none() {
            others = self.after("FROM", Self::joins)?;
        }
        let targets = self.merge_from(&mut from, others.unwrap_or_default());
        Ok(Action::Change { targets, from, filters: self.filters()?, effects })
    }

    fn delete(&mut self, write: &mut Write) -> Parsed<Action> {
        let names_targets_first = !self.eat("FROM");
        let mut from = self.list(|reader| {
            let table = reader.delete_target()?;
            reader.skip_table_options()?;
            Ok(Join::new(JoinKind::Comma, Source::Table(table), reader.alias()?))
        })?;
        self.more_joins(&mut from)?;
        self.returning(write)?;
        let others = if self.eat_any(&["FROM", "USING"]) { self.joins()? } else { Vec::new() };
        let targets = if names_targets_first && from.len() > 1 && !others.is_empty() {
            let named = std::mem::replace(&mut from, others).into_iter();
            named.filter_map(|join| join.factor.table().cloned()).collect()
        } else {
            self.merge_from(&mut from, others)
        };
        self.eat("ALL");
        Ok(Action::Change { targets, from, filters: self.filters()?, effects: Vec::new() })
    }

    /// MySQL may write `t.*`.
    fn delete_target(&mut self) -> Parsed<TableName> {
        self.eat("ONLY");
        match self.star()? {
            Some(parts) if !parts.is_empty() => Ok(self.table_named(parts)),
            _ => self.table_name(),
        }
    }

    /// Adds a second list of tables to `from`. If that list holds the target, by alias or by name, it
    /// replaces `from`, and the target's name is returned.
    fn merge_from(&self, from: &mut Vec<Join>, others: Vec<Join>) -> Vec<TableName> {
        let by_name = matches!(self.dialect(), Tsql | Mysql | Generic);
        if let [Join { factor: Factor { source: Source::Table(target), alias: None }, .. }] =
            &from[..]
            && others.iter().any(|join| join.factor.holds(target, by_name))
        {
            let targets = vec![target.clone()];
            *from = others;
            return targets;
        }
        from.extend(others);
        Vec::new()
    }

    fn filters(&mut self) -> Parsed<Vec<Expr>> {
        if self.eat("WHERE CURRENT OF") {
            self.ident()?;
        }
        Ok(self.after("WHERE", Self::expr)?.into_iter().collect())
    }

    pub fn assignment(&mut self) -> Parsed<Assignment> {
        if self.dialect() == Tsql && self.at_token(Token::AtSign) {
            let message = "a variable that an UPDATE sets is not traced".to_owned();
            self.report(DiagnosticKind::Unsupported, self.position(), message);
            self.skip(3);
            // `@name = column = value` also sets the column.
            if *self.peek(1) != Token::Eq {
                let values = Term::Values(vec![vec![self.expr()?]]).into();
                return Ok(Assignment { columns: Vec::new(), values });
            }
        }
        let is_row = self.at_token(Token::LParen);
        let columns = self.one_or_list(Self::dotted)?;
        while self.at_token(Token::LBracket) {
            self.skip_item()?;
        }
        let is_compound =
            *self.peek(1) == Token::Eq && self.touches(1) && !self.at_token(Token::Eq);
        self.skip(usize::from(is_compound));
        if !self.eat_token(Token::Assignment) {
            self.expect_token(Token::Eq)?;
        }
        let values = if is_row && self.at_token(Token::LParen) && self.at_query(1) {
            self.parenthesized(Self::query)?
        } else if is_row {
            let row = self.row()?;
            match &row[..] {
                [Expr { leaves, .. }] if let [Leaf::Star(qualifier)] = &leaves[..] => {
                    let star = Star { qualifier: qualifier.clone(), ..Star::default() };
                    let items = vec![Item::Star(Box::new(star))];
                    Term::Select(Box::new(Select { items, ..Select::default() })).into()
                }
                _ => Term::Values(vec![row]).into(),
            }
        } else {
            let mut value = self.expr()?;
            if is_compound {
                value.leaves.push(Leaf::Column(columns[0].clone()));
                value.form = Form::Other;
            }
            Term::Values(vec![vec![value]]).into()
        };
        Ok(Assignment { columns, values })
    }

    fn merge(&mut self, _: &mut Write) -> Parsed<Action> {
        let evolves = self.eat("WITH SCHEMA EVOLUTION") || self.state().evolves_schemas.get();
        self.eat("INTO");
        let target = self.factor(false)?;
        self.expect("USING")?;
        let mut source = Join {
            factor: self.factor(false)?,
            ..Join::new(JoinKind::Left, Source::Joins([].into()), None)
        };
        if self.eat("USING") {
            source.using = self.column_list()?;
        } else if !self.at("ON") {
            // The source is itself a join, whose last `ON` is the merge's.
            let mut joins = vec![source];
            self.more_joins(&mut joins)?;
            let on = joins.last_mut().and_then(|last| last.on.pop());
            source = Join::new(JoinKind::Left, Source::Joins(joins.into()), None);
            source.on.extend(on);
        }
        source.on.extend(self.after("ON", Self::expr)?);
        let (mut filters, mut effects) = (Vec::new(), Vec::new());
        while self.eat_any(&["WHEN MATCHED", "WHEN NOT MATCHED"]) {
            self.eat_any(&["BY TARGET", "BY SOURCE"]);
            filters.extend(self.after("AND", Self::expr)?);
            self.expect("THEN")?;
            effects.extend(self.merge_effect(evolves)?);
            while self.eat_any(&["WHERE", "DELETE WHERE"]) {
                filters.push(self.expr()?);
            }
        }
        if self.eat("REMOVE DUPLICATES") {
            effects.push(Effect::Insert { columns: Vec::new(), values: None });
        }
        let from = vec![Join::new(JoinKind::Comma, target.source, target.alias), source];
        Ok(Action::Change { targets: Vec::new(), from, filters, effects })
    }

    fn merge_effect(&mut self, evolves: bool) -> Parsed<Option<Effect>> {
        if self.eat_any(&["DELETE", "DO NOTHING", "INSERT DEFAULT VALUES"]) {
            return Ok(None);
        }
        let is_insert = self.eat("INSERT");
        if !is_insert {
            self.expect("UPDATE")?;
            self.eat("SET");
        }
        let is_all = self.eat_token(Token::Mul) || self.eat("ALL BY NAME");
        if is_all || self.eat("BY NAME") {
            let except = self.after("EXCEPT", Self::column_list)?.into_iter().flatten();
            let except = except.map(|column| column.name).collect();
            return Ok(Some(Effect::CopyByName { needs_all: is_all && !evolves, except }));
        }
        if !is_insert {
            return Ok(Some(Effect::Set(self.list(Self::assignment)?)));
        }
        let columns = self.column_list()?;
        self.eat_any(OVERRIDING);
        let values = self.after("VALUES", Self::values)?.map(Query::from);
        self.eat("ROW");
        Ok(Some(Effect::Insert { columns, values }))
    }
}

impl Factor {
    pub fn table(&self) -> Option<&TableName> {
        match &self.source {
            Source::Table(table) => Some(table),
            _ => None,
        }
    }

    fn holds(&self, target: &TableName, by_name: bool) -> bool {
        let is_alias =
            |alias: &Alias| target.parts.len() == 1 && alias.name.name == target.last().name;
        match &self.source {
            _ if self.alias.as_ref().is_some_and(is_alias) => true,
            Source::Table(table) => table.id == target.id && (by_name || self.alias.is_none()),
            Source::Joins(joins) => joins.iter().any(|join| join.factor.holds(target, by_name)),
            _ => false,
        }
    }
}
