//! `ALTER`, `RENAME` and `DROP`.

use sqlparser::tokenizer::Token;
use veinway_model::ObservedColumn;
use veinway_model::SqlDialect::*;

use super::reader::{Parsed, Reader};
use super::tree::*;
use crate::{ColumnPosition, DdlChange};

const RELATIONS: &[&str] = &[
    "TABLE",
    "VIEW",
    "MATERIALIZED VIEW",
    "FOREIGN TABLE",
    "EXTERNAL TABLE",
    "DYNAMIC TABLE",
    "TEMPORARY TABLE",
    "TEMPORARY VIEW",
];

/// What else can follow `ADD`, `DROP`, `RENAME` or `ALTER`.
#[rustfmt::skip]
const NOT_COLUMNS: &[&str] = &[
    "PARTITION", "IF NOT EXISTS PARTITION", "IF EXISTS PARTITION", "TO PARTITION", "INDEX", "KEY", "CLUSTERING KEY",
    "ROW ACCESS", "SEARCH OPTIMIZATION", "DEFAULT",
];

impl Reader<'_, '_> {
    pub fn drop_statement(&mut self) -> Parsed<Vec<StatementKind>> {
        if self.at_any(&["DATABASE", "SCHEMA"])
            && !self.at_any(&[
                "DATABASE AUDIT",
                "DATABASE SCOPED",
                "DATABASE ENCRYPTION",
                "DATABASE LINK",
                "DATABASE ROLE",
            ])
        {
            return self.unsupported("dropping a database or schema").map(|()| Vec::new());
        }
        if !self.eat_any(RELATIONS) {
            return self.skip_other_object().map(|()| Vec::new());
        }
        let if_exists = self.eat("IF EXISTS");
        let tables = self.list(Self::table_name)?;
        self.skip_statement()?;
        let drop = |table| {
            StatementKind::Alter(table, vec![Alteration::Other(DdlChange::Drop { if_exists })])
        };
        Ok(tables.into_iter().map(drop).collect())
    }

    pub fn rename_statement(&mut self) -> Parsed<Vec<StatementKind>> {
        self.eat_any(RELATIONS);
        self.list(|reader| {
            let table = reader.table_name()?;
            reader.expect("TO")?;
            let to = reader.new_table_name(&table)?;
            Ok(StatementKind::Alter(table, vec![Alteration::Rename(to)]))
        })
    }

    /// Reads from the word `ALTER`.
    pub fn alter(&mut self) -> Parsed<Option<StatementKind>> {
        let is_other = ["TABLE", "DATABASE", "SERVER", "ROLE", "AUTHORIZATION", "INDEX", "TYPE"]
            .iter()
            .any(|kind| self.ahead_is(1, kind));
        let redefines = !is_other
            && self.look_ahead(|reader| {
                reader.skip(1);
                reader.skip_until(|reader| reader.at("AS") || reader.at_next_statement())?;
                Ok(reader.at("AS")
                    && (reader.at_query_in_parentheses(1) || reader.dialect() == Tsql))
            });
        if redefines {
            return self.create();
        }
        self.skip(1);
        if self.eat("SESSION SET CURRENT_SCHEMA") {
            self.eat_token(Token::Eq);
            return self.use_schema().map(|()| None);
        }
        if !self.eat_any(RELATIONS) {
            return self.skip_other_object().map(|()| None);
        }
        self.eat("IF EXISTS");
        self.eat("ONLY");
        let table = self.table_name()?;
        if self.eat("ON CLUSTER") {
            self.skip_item()?;
        }
        let mut alterations = Vec::new();
        let mut verb = String::new();
        self.list(|reader| {
            let (start, known) = (reader.index(), alterations.len());
            reader.alteration(&table, &mut verb, &mut alterations)?;
            reader
                .skip_until(|reader| reader.at_token(Token::Comma) || reader.at_next_statement())?;
            reader.note_action(&table, start, alterations.len() > known);
            Ok(())
        })?;
        Ok(Some(StatementKind::Alter(table, alterations)))
    }

    /// `verb` is that of the action before, which a list such as `DROP COLUMN a, b` carries on.
    fn alteration(
        &mut self,
        table: &TableName,
        verb: &mut String,
        all: &mut Vec<Alteration>,
    ) -> Parsed<()> {
        if self.at_any(&["EXCHANGE", "SWAP", "SWITCH", "APPEND", "UPDATE", "DELETE"]) {
            return self.unsupported("an ALTER TABLE that moves rows");
        }
        if self.at_any(&["ADD", "DROP", "RENAME", "ALTER", "MODIFY", "CHANGE", "REPLACE"]) {
            *verb = self.word(0).to_uppercase();
            self.skip(1);
        } else if matches!(self.dialect(), Mysql | Postgres)
            || !matches!(verb.as_str(), "ADD" | "DROP")
        {
            verb.clear();
            return Ok(());
        }
        let names_column = self.eat_any(&["COLUMNS", "COLUMN"]);
        if !names_column && (self.at_constraint() || self.at_any(NOT_COLUMNS)) {
            verb.clear();
            return Ok(());
        }
        let changes = match verb.as_str() {
            // A struct's field, whose column stays as it is.
            "RENAME" if names_column && *self.peek(1) == Token::Period => Vec::new(),
            "ADD" => {
                self.eat("IF NOT EXISTS");
                self.one_or_list(Self::added_column)?.into_iter().flatten().collect()
            }
            "DROP" => {
                let if_exists = self.eat("IF EXISTS");
                // Dropping a struct's field leaves the column.
                let names =
                    self.one_or_list(Self::dotted)?.into_iter().filter(|parts| parts.len() == 1);
                names
                    .map(|parts| DdlChange::DropColumn {
                        name: parts[0].name.to_string(),
                        if_exists,
                    })
                    .collect()
            }
            "RENAME" if !names_column && !self.ahead_is(1, "TO") => {
                self.eat_any(&["TO", "AS"]);
                all.push(Alteration::Rename(self.new_table_name(table)?));
                Vec::new()
            }
            "RENAME" => {
                self.eat("IF EXISTS");
                let from = self.ident()?.name.to_string();
                self.expect("TO")?;
                vec![DdlChange::RenameColumn { from, to: self.ident()?.name.to_string() }]
            }
            "REPLACE" if names_column => {
                vec![DdlChange::ReplaceColumns(self.table_elements()?.columns)]
            }
            "CHANGE" if !self.ahead_is(1, "TYPE") && !self.ahead_is(1, "COMMENT") => {
                let from = self.ident()?.name.to_string();
                let ObservedColumn { name, data_type, .. } = self.column_definition()?;
                let rename =
                    (from != name).then(|| DdlChange::RenameColumn { from, to: name.clone() });
                rename.into_iter().chain(self.retyping_and_move(name, data_type)?).collect()
            }
            "ALTER" | "MODIFY" | "CHANGE" => {
                self.one_or_list(Self::altered_column)?.into_iter().flatten().collect()
            }
            _ => Vec::new(),
        };
        all.extend(changes.into_iter().map(Alteration::Other));
        Ok(())
    }

    /// Nothing for a struct's field.
    fn added_column(&mut self) -> Parsed<Option<DdlChange>> {
        let is_field = *self.peek(1) == Token::Period;
        let column = self.column_definition()?;
        let position = self.column_position()?.unwrap_or(ColumnPosition::Last);
        Ok((!is_field).then_some(DdlChange::AddColumn { column, position }))
    }

    fn column_position(&mut self) -> Parsed<Option<ColumnPosition>> {
        Ok(match self.after("AFTER", Self::ident)? {
            Some(before) => Some(ColumnPosition::After(before.name.to_string())),
            None => self.eat("FIRST").then_some(ColumnPosition::First),
        })
    }

    /// A column's new type, if it has one, and any new place that comes next.
    fn retyping_and_move(&mut self, name: String, new: Option<String>) -> Parsed<Vec<DdlChange>> {
        let retyping =
            new.map(|data_type| DdlChange::RetypeColumn { name: name.clone(), data_type });
        let moving =
            self.column_position()?.map(|position| DdlChange::MoveColumn { name, position });
        Ok(retyping.into_iter().chain(moving).collect())
    }

    fn altered_column(&mut self) -> Parsed<Vec<DdlChange>> {
        const OTHER_CHANGES: &[&str] = &[
            "SET", "DROP", "ADD", "UNSET", "RESET", "RESTART", "COMMENT", "NOT", "NULL", "DEFAULT",
            "FIRST", "AFTER",
        ];
        let name = self.ident()?.name.to_string();
        let has_type = self.eat_any(&["SET DATA TYPE", "TYPE"])
            || !self.word(0).is_empty() && !self.at_any(OTHER_CHANGES);
        let data_type = if has_type { Some(self.data_type()?.to_owned()) } else { None };
        let at_end = |reader: &Self| reader.at_token(Token::Comma) || reader.at_next_statement();
        let can_move = matches!(
            self.dialect(),
            Mysql | Hive | Spark | Databricks | Flink | Clickhouse | Generic
        );
        self.skip_until(|reader| at_end(reader) || can_move && reader.at_any(&["FIRST", "AFTER"]))?;
        let changes = self.retyping_and_move(name, data_type)?;
        self.skip_until(at_end).map(|()| changes)
    }
}
