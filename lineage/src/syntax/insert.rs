//! `INSERT` in all its forms.

use std::sync::Arc;

use sqlparser::tokenizer::Token;
use veinway_model::SqlDialect::*;

use super::reader::{Parsed, Reader};
use super::tree::*;

#[rustfmt::skip]
const MODIFIERS: &[&str] = &[
    "LOW_PRIORITY", "DELAYED", "HIGH_PRIORITY", "IGNORE", "OR REPLACE", "OR IGNORE", "OR ABORT", "OR FAIL",
    "OR ROLLBACK",
];

pub const OVERRIDING: &[&str] = &["OVERRIDING SYSTEM VALUE", "OVERRIDING USER VALUE"];

impl Write {
    pub fn new(at: Position, action: Action) -> Self {
        Self { at, action, returning: Vec::new(), returning_into: None, variables: Vec::new() }
    }
}

impl Reader<'_, '_> {
    /// Reads from the verb. `from` is the clause that the branches of a multi-insert share.
    pub fn insert(&mut self, from: Option<&Arc<[Join]>>) -> Parsed<Write> {
        let at = self.position();
        self.skip(1);
        while self.eat_any(MODIFIERS) {}
        let overwrites = self.eat("OVERWRITE");
        if self.at_any(&["ALL INTO", "ALL WHEN", "FIRST WHEN", "WHEN"]) {
            return Ok(Write::new(at, self.insert_all()?));
        }
        let to_files = self.at("LOCAL DIRECTORY")
            || self.at("DIRECTORY") && self.word(1).is_empty()
            || self.at("DIRECTORY USING")
            || self.dialect() == Clickhouse
                && self.at_any(&["INTO FUNCTION", "INTO TABLE FUNCTION"]);
        let target = if to_files {
            self.eat_any(&["LOCAL DIRECTORY", "DIRECTORY"]);
            let file = self.file_target();
            self.skip_until(|reader| {
                reader.at_query_in_parentheses(0) && !reader.at("WITH SERDEPROPERTIES")
            })?;
            file
        } else {
            Some(InsertTarget { overwrites, ..self.insert_target()? })
        };
        let mut write = Write::new(at, Action::Insert { target: None, query: None, upsert: None });
        self.returning(&mut write)?;
        let (target, query) = match (target, from) {
            (target, Some(from)) => {
                let from = vec![Join::new(JoinKind::Comma, Source::Joins(from.clone()), None)];
                if !self.at_any(&["SELECT", "MAP", "REDUCE"]) {
                    return self.expected("SELECT");
                }
                let select = self.select(from)?;
                (target, Some(self.query_after(Term::Select(Box::new(select)))?))
            }
            (Some(mut target), None) if self.eat("SET") => {
                let pair = |reader: &mut Self| {
                    target.columns.push(reader.column_name()?);
                    reader.expect_token(Token::Eq)?;
                    reader.expr()
                };
                let row = self.list(pair)?;
                (Some(target), Some(Term::Values(vec![row]).into()))
            }
            (target, None) if self.skip_fragment() => (target, None),
            (target, None) if self.eat("DEFAULT VALUES") => (target, None),
            (target, None) if self.at_any(&["EXEC", "EXECUTE", "FORMAT"]) => {
                self.unsupported("the source of this INSERT")?;
                (target, None)
            }
            (target, None) => (target, Some(self.query()?)),
        };
        write.action = Action::Insert { target, query, upsert: self.upsert()?.map(Box::new) };
        self.returning(&mut write)?;
        Ok(write)
    }

    fn insert_target(&mut self) -> Parsed<InsertTarget> {
        self.skip_top()?;
        self.eat_any(&["ONCE INTO", "INTO ONCE", "INTO"]);
        if matches!(self.peek(1), Token::Word(_)) && !self.at_query(1) {
            self.eat("TABLE");
        }
        let mut target = InsertTarget::new(self.table_name()?, Vec::new());
        loop {
            if self.at_call("PARTITION") {
                target.partitions = self.partitions()?;
            } else if self.at_token(Token::LParen) && !self.at_query_in_parentheses(0) {
                target.columns = self.column_list()?;
            } else if self.eat("BY NAME") {
                target.by_name = true;
            } else if self.at_call("WITH") {
                self.skip(1);
                self.skip_item()?;
            } else if self.eat("REPLACE WHERE") {
                target.replaced_by = self.expr()?.bare_columns().collect();
            } else if self.at("AS") && !self.at_query(1)
                || self.dialect() == Oracle && !self.at_query(0) && self.at_alias()
            {
                target.alias = self.bare_alias()?;
            } else if self.dialect() == Clickhouse && self.eat("SETTINGS") {
                self.skip_until(|reader| reader.at_query(0) || reader.at("FORMAT"))?;
            } else if !self.eat_any(&["IF NOT EXISTS", "IF EXISTS", "BY POSITION"])
                && !self.eat_any(OVERRIDING)
            {
                return Ok(target);
            }
        }
    }

    /// The table, partition and columns of a `LOAD DATA`.
    pub fn load_target(&mut self) -> Parsed<InsertTarget> {
        let mut target = InsertTarget::new(self.table_name()?, Vec::new());
        target.is_loaded_by_position = true;
        target.partitions = self.partitions()?;
        let mut column = |reader: &mut Self| {
            if matches!(reader.peek(0), Token::Word(_)) {
                target.columns.push(reader.column_name()?);
            }
            reader.skip_list_item()
        };
        while matches!(self.dialect(), Mysql | Generic) && !self.at_end() && !self.at("FROM") {
            if self.at_token(Token::LParen) {
                self.parenthesized(|reader| reader.list(&mut column))?;
                target.is_loaded_by_position = false;
            } else if self.eat("SET") {
                self.list(&mut column)?;
            } else {
                self.eat_any(&["PARTITION", "CHARACTER SET"]);
                self.skip_item()?;
            }
        }
        Ok(target)
    }

    /// An index's `(key, …)` and `WHERE`, as far as they are there.
    pub fn index_keys(&mut self) -> Parsed<Vec<Expr>> {
        let key = |reader: &mut Self| {
            let key = reader.expr()?;
            reader.skip_list_item().map(|()| key)
        };
        let mut keys = Vec::new();
        while self.at_token(Token::LParen) {
            keys.extend(self.parenthesized(|reader| reader.list(key))?);
            self.eat("INCLUDE");
        }
        keys.extend(self.after("WHERE", Self::expr)?);
        Ok(keys)
    }

    /// The columns of a `PARTITION (…)`, if that comes next, each with whether its value is fixed.
    pub fn partitions(&mut self) -> Parsed<Vec<(Ident, bool)>> {
        if !self.at_call("PARTITION") {
            return Ok(Vec::new());
        }
        self.skip(1);
        let listed = self.parenthesized(|reader| reader.list(Self::partition))?;
        // In these, the list names partitions and not columns.
        Ok(if matches!(self.dialect(), Mysql | Oracle) { Vec::new() } else { listed })
    }

    fn partition(&mut self) -> Parsed<(Ident, bool)> {
        let column = self.ident()?;
        let is_fixed = self.at_token(Token::Eq);
        self.skip_list_item().map(|()| (column, is_fixed))
    }

    pub fn multi_insert(&mut self, from: Vec<Join>) -> Parsed<Vec<Write>> {
        let from = from.into();
        let mut writes = Vec::new();
        while self.at("INSERT") {
            writes.push(self.insert(Some(&from))?);
        }
        Ok(writes)
    }

    fn insert_all(&mut self) -> Parsed<Action> {
        self.eat_any(&["ALL", "FIRST"]);
        let mut branches = Vec::new();
        while self.at_any(&["WHEN", "ELSE", "INTO"]) {
            let condition = self.after("WHEN", Self::expr)?;
            self.eat_any(&["THEN", "ELSE"]);
            self.expect("INTO")?;
            let target = InsertTarget::new(self.table_name()?, self.column_list()?);
            let values = self.after("VALUES", Self::values)?.map(Query::from);
            branches.push(InsertBranch { condition, target, values });
        }
        Ok(Action::InsertAll { branches, query: self.query()? })
    }

    fn upsert(&mut self) -> Parsed<Option<Upsert>> {
        let row = if self.at("AS") { self.alias()? } else { None };
        let mut conflict = Vec::new();
        if self.eat("ON CONFLICT") {
            conflict = self.index_keys()?;
            self.skip_until(|reader| reader.at("DO"))?;
            if self.eat("DO NOTHING") {
                return Ok(Some(Upsert { row, conflict, assignments: Vec::new(), filter: None }));
            }
            self.expect("DO UPDATE SET")?;
        } else if !self.eat("ON DUPLICATE KEY UPDATE") {
            return Ok(None);
        }
        let assignments = self.list(Self::assignment)?;
        Ok(Some(Upsert { row, conflict, assignments, filter: self.after("WHERE", Self::expr)? }))
    }

    pub fn returning(&mut self, write: &mut Write) -> Parsed<()> {
        if self.eat_any(&["RETURNING", "OUTPUT", "THEN RETURN"])
            || self.dialect() == Oracle && self.eat("RETURN")
        {
            write.returning = self.select_items()?;
            if self.dialect() == Tsql && self.eat("INTO") {
                write.returning_into =
                    Some(InsertTarget::new(self.table_name()?, self.column_list()?));
            } else if self.eat_any(&["INTO STRICT", "INTO", "BULK COLLECT INTO"]) {
                write.variables = self.targets()?;
            }
        }
        Ok(())
    }
}
