//! `USE` and `SET`, which change what later names mean.

use sqlparser::tokenizer::Token;
use veinway_model::SqlDialect::*;

use super::reader::{Parsed, Reader};
use super::tree::*;

impl Reader<'_, '_> {
    pub fn use_statement(&mut self) -> Parsed<()> {
        let is_named = matches!(self.peek(1), Token::Word(_));
        // T-SQL's database is a level above the schema that qualifies a bare name.
        if self.dialect() == Tsql {
            let database = self.database_parts()?;
            self.state().tables.borrow_mut().switch_catalog(&database[0], "dbo");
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
        self.state().tables.borrow_mut().use_catalog(&catalog[0], schema);
        Ok(())
    }

    pub fn use_schema(&mut self) -> Parsed<()> {
        let parts = self.database_parts()?;
        self.state().tables.borrow_mut().use_schema(&parts);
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
            self.state().evolves_schemas.set(!self.ahead_is(12, "FALSE"));
        } else if self.at_variable_assignment() {
            assignments = self.variable_assignment()?;
        }
        // MySQL sets several at once, its own settings among them.
        while self.dialect() == Mysql && !self.at_next_statement() && !self.at("END") {
            self.skip_item()?;
            if self.parser.get_current_token().token == Token::Comma
                && self.at_variable_assignment()
            {
                assignments.extend(self.variable_assignment()?);
            }
        }
        if assignments.is_empty() {
            self.skip_statement()?;
        }
        Ok(assignments)
    }

    /// Whether what follows `SET` assigns a variable, and is not a setting.
    fn at_variable_assignment(&mut self) -> bool {
        let is_assigned = |ahead| matches!(self.peek(ahead), Token::Eq | Token::Assignment);
        let is_local = self.context().is_procedural
            && !matches!(self.dialect(), Postgres | Redshift | Tsql | Oracle);
        self.at_token(Token::AtSign) && (is_assigned(2) || is_assigned(3))
            || matches!(self.dialect(), Bigquery | Snowflake)
                && (is_assigned(1) || self.at_token(Token::LParen))
            || is_local && (is_assigned(1) || *self.peek(1) == Token::Period && is_assigned(3))
            || is_assigned(2) && self.eat_any(&["VAR", "VARIABLE"])
    }
}
