//! Declarations of variables, and assignments to them.

use sqlparser::tokenizer::Token;
use veinway_model::SqlDialect::*;
use veinway_model::TableType;

use super::block::Statements;
use super::reader::{Parsed, Reader, is_among};
use super::tree::*;
use crate::name::Name;

impl Reader<'_, '_> {
    /// Whether one `DECLARE` starts a list of declarations, which runs to a `BEGIN`.
    pub fn has_declaration_sections(&self) -> bool {
        match self.dialect() {
            Oracle | Snowflake => true,
            Postgres | Redshift => self.context().is_procedural,
            // A body in a string.
            Generic => self.context().is_procedural && self.index() == 0,
            _ => false,
        }
    }

    /// Reads up to a `BEGIN`, or to the `END` of a package.
    pub fn declarations(&mut self) -> Parsed<Statements> {
        let mut all = Vec::new();
        while self.start_statement() && !self.at_any(&["BEGIN", "END"]) {
            if !self.eat("DECLARE") {
                self.recovering(&mut all, Self::declaration)?;
            }
        }
        Ok(all)
    }

    fn declaration(&mut self) -> Parsed<Vec<StatementKind>> {
        const METHODS: &[&str] =
            &["MEMBER", "STATIC", "CONSTRUCTOR", "OVERRIDING", "MAP", "ORDER", "FINAL"];
        let is_oracle = self.dialect() == Oracle;
        while is_oracle && self.eat_any(METHODS) {}
        if is_oracle && self.at_any(&["PROCEDURE", "FUNCTION"]) {
            return Ok(self.routine(None)?.into_iter().collect());
        }
        let kinds = if is_oracle && self.eat_any(&["TYPE", "SUBTYPE"]) {
            self.type_declaration().map(|()| Vec::new())?
        } else if is_oracle && self.eat("PRAGMA") {
            self.skip_statement().map(|()| Vec::new())?
        } else if self.eat("CURSOR") {
            let name = self.variable()?;
            self.cursor(name)?
        } else {
            self.variable_declaration()?
        };
        if self.at_end() { Ok(kinds) } else { self.expected("`;`") }
    }

    /// Notes the fields of a record, or of the elements of a table of records.
    fn type_declaration(&mut self) -> Parsed<()> {
        let name = self.ident()?.name;
        let fields = if self.eat("IS RECORD") {
            Some(self.column_list()?.into_iter().map(|field| field.name).collect())
        } else if self.eat("IS TABLE OF") {
            let element = self.column_name()?.name;
            self.state().locals.borrow().record_types.get(&element).cloned()
        } else {
            None
        };
        self.state().locals.borrow_mut().record_types.extend(fields.map(|fields| (name, fields)));
        self.skip_statement()
    }

    pub fn declared(&self, name: Name, row_type: Option<RowType>) -> StatementKind {
        self.state().locals.borrow_mut().declared.push(name.clone());
        StatementKind::Declare(name, row_type)
    }

    /// `name [, name] [type] [:= value]`, or a cursor.
    pub fn variable_declaration(&mut self) -> Parsed<Vec<StatementKind>> {
        let mut names = vec![self.variable()?];
        while self.dialect() != Tsql && self.eat_token(Token::Comma) {
            names.push(self.variable()?);
        }
        while self.eat_any(&["AS", "CONSTANT", "NO SCROLL", "SCROLL", "INSENSITIVE"]) {}
        if self.eat("CURSOR") {
            return self.cursor(names.swap_remove(0));
        }
        let row_type = self.row_type();
        let is_at_value = |reader: &Self| {
            matches!(reader.peek(0), Token::Assignment | Token::Eq)
                || reader.at_any(&["DEFAULT", "ALIAS FOR"])
        };
        while !(is_at_value(self)
            || self.at_next_statement()
            || self.at_token(Token::Comma)
            || self.dialect() == Tsql && self.starts_tsql_statement(0))
        {
            self.skip_item()?;
            self.skip_type_parameters()?;
        }
        let mut row_type = row_type;
        let mut kinds: Vec<_> =
            names.iter().map(|name| self.declared(name.clone(), row_type.take())).collect();
        let first = names[0].clone();
        if is_at_value(self) {
            self.skip(1 + usize::from(self.at("ALIAS")));
            kinds.extend(self.assigned_value(first.clone().into())?);
            let copy = |name: Name| {
                let leaves = vec![Leaf::Variable(first.clone(), Text::default())];
                StatementKind::Assign(
                    vec![name.into()],
                    Value::Expr(Expr { leaves, ..Expr::default() }),
                )
            };
            kinds.extend(names.into_iter().skip(1).map(copy));
        } else {
            names.into_iter().for_each(|name| self.forget_text(name, true));
        }
        Ok(kinds)
    }

    /// What names the fields of the type that comes next, which stays unread.
    fn row_type(&mut self) -> Option<RowType> {
        let mut found = None;
        self.look_ahead(|reader| {
            let parts = reader.table_parts()?;
            let last = &parts[parts.len() - 1].name;
            let is_cursor = reader.state().locals.borrow().cursors.contains(last);
            found = match reader.at_token(Token::Mod) && reader.ahead_is(1, "ROWTYPE") && !is_cursor
            {
                true => Some(RowType::Table(reader.table_named(parts))),
                false => reader
                    .state()
                    .locals
                    .borrow()
                    .record_types
                    .get(last)
                    .cloned()
                    .map(RowType::Fields),
            };
            Ok(true)
        });
        found
    }

    /// Reads from after a `DECLARE` that is a statement of its own.
    pub fn declare(&mut self) -> Parsed<Vec<StatementKind>> {
        self.eat("OR REPLACE");
        self.eat_any(&["VARIABLE", "VAR"]);
        if self.ahead_is(1, "HANDLER FOR") {
            self.skip(3);
            self.list(|reader| {
                reader.eat_any(&["SQLSTATE VALUE", "SQLSTATE", "NOT"]);
                reader.skip_item()
            })?;
            return Ok(vec![StatementKind::Branches {
                arms: vec![self.one_statement()?],
                is_exhaustive: false,
            }]);
        }
        let one = |reader: &mut Self| {
            if !reader.at_token(Token::AtSign)
                || !reader.ahead_is(2, "TABLE") && !reader.ahead_is(2, "AS TABLE")
            {
                return reader.variable_declaration();
            }
            Ok(vec![reader.table_variable()?])
        };
        Ok(self.list(one)?.into_iter().flatten().collect())
    }

    /// T-SQL's `@name TABLE (…)`.
    pub fn table_variable(&mut self) -> Parsed<StatementKind> {
        let mut create = Create::new(self.table_name()?, TableType::Managed);
        self.eat("AS");
        self.expect("TABLE")?;
        let elements = self.table_elements()?;
        (create.columns, create.unfilled) = (elements.columns, elements.unfilled);
        Ok(StatementKind::Create(Box::new(create)))
    }

    /// `name`, `@name`, `record.field` or `array(index)`.
    pub fn target(&mut self) -> Parsed<Target> {
        let mut target = Target::from(self.variable()?);
        loop {
            let is_element = self.at_token(Token::LBracket)
                || self.dialect() == Oracle && self.at_token(Token::LParen);
            if is_element {
                self.skip_item()?;
                target.adds = true;
            } else if self.eat_token(Token::Period) {
                let field = self.ident()?.name;
                target.adds |= target.field.is_some();
                target.field.get_or_insert(field);
            } else {
                return Ok(target);
            }
        }
    }

    /// Whether `target := value` comes next, or in PL/pgSQL `target = value`.
    pub fn at_assignment(&mut self) -> bool {
        let takes_equals = matches!(self.dialect(), Postgres | Redshift | Generic);
        let may_be =
            matches!(self.peek(1), Token::Assignment | Token::Eq | Token::Period | Token::LBracket)
                || self.dialect() == Oracle
                    && (self.at_token(Token::Colon)
                        || *self.peek(1) == Token::LParen && !self.at_query(0));
        may_be
            && self.context().is_procedural
            && self.look_ahead(|reader| {
                reader.target()?;
                Ok(reader.at_token(Token::Assignment) || takes_equals && reader.at_token(Token::Eq))
            })
    }

    /// `target = value`, `target += value` or `(target, …) = value`.
    pub fn variable_assignment(&mut self) -> Parsed<Vec<StatementKind>> {
        let start = self.index();
        let mut targets = self.one_or_list(Self::target)?;
        let is_compound =
            !matches!(self.peek(0), Token::Eq | Token::Assignment) && *self.peek(1) == Token::Eq;
        self.skip(usize::from(is_compound));
        if !self.eat_token(Token::Assignment) {
            self.expect_token(Token::Eq)?;
        }
        if targets.len() > 1 {
            targets.iter().for_each(|target| self.forget_text(target.variable.clone(), false));
            let rows = if self.at_query_in_parentheses(0) {
                self.query()?
            } else {
                Term::Values(vec![self.row()?]).into()
            };
            return Ok(vec![StatementKind::Assign(targets, Value::Rows(Box::new(rows)))]);
        }
        let target = Target { adds: targets[0].adds || is_compound, ..targets.swap_remove(0) };
        let mut kinds = self.assigned_value(target)?;
        if let (true, [StatementKind::Assign(_, Value::Expr(value))]) =
            (is_compound, &mut kinds[..])
        {
            (value.text, value.form) = (self.text_since(start), Form::Other);
        }
        Ok(kinds)
    }

    fn assigned_value(&mut self, target: Target) -> Parsed<Vec<StatementKind>> {
        if self.dialect() == Tsql && self.eat("CURSOR") {
            return self.cursor(target.variable);
        }
        // Snowflake's result sets.
        if self.at_token(Token::LParen) && is_among(self.word(1), &["EXECUTE", "CALL", "SHOW"]) {
            return self.parenthesized(|reader| match reader.eat("EXECUTE IMMEDIATE") {
                true => reader.dynamic_sql(vec![target]),
                false if reader.eat("CALL") => reader.call_statement(Some(target)),
                false => reader.skip_until(|_| false).map(|()| Vec::new()),
            });
        }
        let start = self.index();
        let mut value = self.procedural_value()?;
        self.note_text(&target, start..self.index())?;
        if let Value::Expr(Expr { leaves, .. }) = &mut value
            && self.dialect() == Snowflake
            && let [Leaf::Query(_)] = leaves[..]
            && self.parser.token_at(start).token == Token::LParen
            && self.closing(start) + 1 == self.index()
            && let Some(Leaf::Query(query)) = leaves.pop()
        {
            value = Value::Rows(query);
        }
        Ok(vec![StatementKind::Assign(vec![target], value)])
    }

    /// An expression. PL/pgSQL runs one as a `SELECT`, so it may have a `FROM`.
    pub fn procedural_value(&mut self) -> Parsed<Value> {
        let value = self.expr()?;
        if !matches!(self.dialect(), Postgres | Redshift) || !self.at("FROM") {
            return Ok(Value::Expr(value));
        }
        let mut select =
            Select { items: vec![Item::Value(value, Vec::new())], ..Select::default() };
        self.select_clauses(&mut select)?;
        Ok(Value::Rows(Box::new(self.query_after(Term::Select(Box::new(select)))?)))
    }
}
