//! `USE`, `SET` and `DECLARE`, which change what later names mean.

use sqlparser::tokenizer::Token;
use veinway_model::SqlDialect::*;
use veinway_model::TableType;

use super::reader::{Parsed, Reader};
use super::tree::*;

impl Reader<'_, '_> {
    pub fn use_statement(&mut self) -> Parsed<()> {
        let is_named = matches!(self.peek(1), Token::Word(_));
        // T-SQL's database is a level above the schema that qualifies a bare name.
        if self.dialect() == Tsql {
            let database = self.database_parts()?;
            self.grammar.tables.borrow_mut().switch_catalog(&database[0], "dbo");
            return Ok(());
        }
        if is_named && self.at_any(&["ROLE", "WAREHOUSE", "SECONDARY", "MODULES"]) {
            self.skip(1);
            return self.skip_statement();
        }
        let is_snowflake = self.dialect() == Snowflake;
        let is_catalog = is_named && self.eat("CATALOG")
            || is_snowflake && !self.at("SCHEMA") && *self.peek(1) != Token::Period;
        if is_named {
            self.eat_any(&["DATABASE", "SCHEMA", "NAMESPACE"]);
        }
        if !is_catalog {
            return self.use_schema();
        }
        let schema = match self.dialect() {
            Snowflake => "PUBLIC",
            Flink => "default_database",
            _ => "default",
        };
        let catalog = self.database_parts()?;
        self.grammar.tables.borrow_mut().use_catalog(&catalog[0], schema);
        Ok(())
    }

    pub fn use_schema(&mut self) -> Parsed<()> {
        let parts = self.database_parts()?;
        self.grammar.tables.borrow_mut().use_schema(&parts);
        Ok(())
    }

    pub fn set_statement(&mut self) -> Parsed<Vec<StatementKind>> {
        let mut assignments = Vec::new();
        self.eat_any(&["SESSION", "LOCAL"]);
        if self.eat_any(&["search_path", "SCHEMA"]) {
            let _ = self.eat("TO") || self.eat_token(Token::Eq);
            if self.name_text().is_ok_and(|(name, _)| name == "$user") {
                self.skip(1);
                self.eat_token(Token::Comma);
            }
            if self.name_text().is_ok() && !self.at("DEFAULT") {
                self.use_schema()?;
            }
        } else if self.at("spark") && self.ahead_is(8, "autoMerge") {
            // `spark.databricks.delta.schema.autoMerge.enabled = true`
            self.grammar.evolves_schemas.set(!self.ahead_is(12, "FALSE"));
        } else if self.at_user_variable()
            || matches!(self.dialect(), Bigquery | Snowflake) && *self.peek(1) == Token::Eq
            || self.eat_any(&["VAR", "VARIABLE"]) && *self.peek(1) == Token::Eq
        {
            assignments.push(self.variable_assignment()?);
        }
        // MySQL sets several at once, its own settings among them.
        while self.dialect() == Mysql && !self.at_end() {
            self.skip_item()?;
            if self.parser.get_current_token().token == Token::Comma && self.at_user_variable() {
                assignments.push(self.variable_assignment()?);
            }
        }
        self.skip_statement().map(|()| assignments)
    }

    fn at_user_variable(&self) -> bool {
        self.at_token(Token::AtSign) && matches!(self.peek(2), Token::Eq | Token::Assignment)
    }

    fn variable_assignment(&mut self) -> Parsed<StatementKind> {
        let name = self.variable()?;
        self.skip(1);
        Ok(StatementKind::Assign(name, self.expr()?))
    }

    pub fn declare(&mut self) -> Parsed<Vec<StatementKind>> {
        self.eat("OR REPLACE");
        self.eat_any(&["VARIABLE", "VAR"]);
        if self.at_token(Token::AtSign)
            && (self.ahead_is(2, "TABLE") || self.ahead_is(2, "AS TABLE"))
        {
            let mut create = Create::new(self.table_name()?, TableType::Managed);
            self.eat("AS");
            self.skip(1);
            create.columns = self.table_elements()?.columns;
            return Ok(vec![StatementKind::Create(Box::new(create))]);
        }
        if self.ahead_is(1, "CURSOR") || self.at("CURSOR") {
            return self.unsupported("a cursor").map(|()| Vec::new());
        }
        self.list(|reader| {
            let name = reader.variable()?;
            reader.eat("AS");
            if !reader.word(0).is_empty() && !reader.at("DEFAULT") {
                reader.data_type()?;
            }
            let has_value = reader.eat("DEFAULT")
                || reader.eat_token(Token::Eq)
                || reader.eat_token(Token::Assignment);
            Ok(StatementKind::Assign(
                name,
                if has_value { reader.expr()? } else { Expr::default() },
            ))
        })
    }
}
