//! What runs with no call: triggers, rules, tasks, events and pipes.

use sqlparser::tokenizer::Token;
use veinway_model::SqlDialect::*;

use super::reader::{Parsed, Reader};
use super::tree::*;
use crate::name::Name;

impl Reader<'_, '_> {
    /// Reads from the word that says which it is.
    pub fn triggered(&mut self) -> Parsed<Option<StatementKind>> {
        let (is_trigger, is_rule) = (self.at_any(&["TRIGGER", "EVENT TRIGGER"]), self.at("RULE"));
        self.skip(1 + usize::from(self.at("EVENT TRIGGER")));
        // No call can mean it.
        let name = vec![Name::new(&format!("TRIGGER {}", self.routine_name()?[0]))];
        let mut routine = Routine { name, ..Routine::default() };
        if is_trigger || is_rule {
            self.skip_until(|reader| reader.at(if is_rule { "TO" } else { "ON" }))?;
            if self.at_end() {
                return Ok(None);
            }
            self.skip(1);
            routine.trigger = self.trigger()?;
        }
        while !(self.at_end()
            || self.eat_any(&["AS", "DO"])
            || is_trigger && self.at_trigger_body())
        {
            if self.at("COMPOUND TRIGGER") {
                return self.skip_batch("a compound trigger").map(|()| None);
            }
            if let Some(trigger) = routine
                .trigger
                .as_mut()
                .filter(|_| self.at_any(&["NEW", "OLD"]) && *self.peek(1) != Token::Period)
            {
                self.skip(1);
                let names = if self.eat("TABLE") { &mut trigger.tables } else { &mut trigger.rows };
                self.eat_any(&["ROW AS", "AS"]);
                names.push(self.ident()?.name);
            } else if !self.eat_any(&["EXECUTE AS", "INSTEAD OF"]) {
                // T-SQL lists the events after the table.
                self.skip_item()?;
            }
        }
        self.eat_any(&["INSTEAD", "ALSO"]);
        let at = self.position();
        routine.body = if self.eat_any(&["EXECUTE FUNCTION", "EXECUTE PROCEDURE"]) {
            self.call_statement(None)?.into_iter().map(|kind| Statement { at, kind }).collect()
        } else if self.eat("NOTHING") {
            Vec::new()
        } else {
            self.inline_body(false)?
        };
        Ok(Some(self.define(routine)))
    }

    /// Nothing for a trigger on a database or a schema.
    fn trigger(&mut self) -> Parsed<Option<Trigger>> {
        if self.at_any(&[
            "DATABASE",
            "SCHEMA",
            "ALL SERVER",
            "ddl_command_start",
            "ddl_command_end",
            "sql_drop",
        ]) {
            return Ok(None);
        }
        let (rows, tables): (&[_], &[_]) = if self.dialect() == Tsql {
            (&[], &["inserted", "deleted"])
        } else {
            (&["new", "old"], &[])
        };
        let [rows, tables] =
            [rows, tables].map(|names| names.iter().map(|name| Name::new(name)).collect());
        Ok(Some(Trigger { table: self.table_name()?, rows, tables }))
    }

    fn at_trigger_body(&self) -> bool {
        self.at_any(&["EXECUTE FUNCTION", "EXECUTE PROCEDURE"]) || self.at_body()
    }
}
