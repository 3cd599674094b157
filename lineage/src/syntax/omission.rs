//! The steps that move no data, and that no [`DdlChange`](crate::DdlChange) describes.

use sqlparser::tokenizer::Token;
use veinway_model::{Path, SqlDialect};

use super::reader::{Parsed, Reader};
use super::tree::{Expr, TableName};
use crate::limits::excerpt;
use crate::{Omission, Reach};

const MAX_TEXT_BYTES: usize = 100;

/// How an action on a table starts, if no reader or writer of the table could notice it.
#[rustfmt::skip]
const HARMLESS_ACTIONS: &[&str] = &[
    "ADD INDEX", "ADD KEY", "ADD FULLTEXT", "ADD PARTITION", "ADD IF NOT EXISTS PARTITION", "DROP INDEX", "DROP KEY",
    "RENAME INDEX", "RENAME KEY", "COMMENT", "SET COMMENT", "SET TBLPROPERTIES", "UNSET TBLPROPERTIES", "ALGORITHM", "LOCK",
];
/// What may be done to a column with as little effect.
const HARMLESS_CHANGES: &[&str] = &["COMMENT", "SET DEFAULT", "SET STATISTICS"];
const ROW_ACTIONS: &[&str] =
    &["DROP PARTITION", "DROP IF EXISTS PARTITION", "TRUNCATE PARTITION", "SET LOCATION"];
const HARMLESS_OBJECTS: &[&str] = &["INDEX", "STATISTICS", "SESSION", "WAREHOUSE"];
/// Statements that move no data, and that a table's users may still notice.
const WITH_EFFECTS: &[&str] = &[
    "REVOKE", "DENY", "SYSTEM", "DBCC", "ENABLE", "DISABLE", "REASSIGN", "PURGE", "REMOVE", "RM",
    "REVERT",
];
const CONSTRAINTS: &[&str] = &["UNIQUE", "CHECK", "PRIMARY KEY", "REFERENCES"];

/// What comes before the name in a statement that looks after a table. Longer phrases come first.
#[rustfmt::skip]
const UPKEEP: &[&str] = &[
    "MSCK REPAIR TABLE", "MSCK TABLE", "REPAIR TABLE", "OPTIMIZE TABLE", "OPTIMIZE", "ANALYZE TABLE", "REFRESH TABLE",
    "REFRESH MATERIALIZED VIEW CONCURRENTLY", "REFRESH MATERIALIZED VIEW", "COMPUTE STATS", "COMPUTE INCREMENTAL STATS",
    "LOCK TABLE", "REINDEX TABLE", "COMMENT ON TABLE", "COMMENT ON VIEW", "COMMENT ON MATERIALIZED VIEW",
];

const VACUUM_OPTIONS: &[&str] =
    &["FULL", "FREEZE", "VERBOSE", "ANALYZE", "SORT ONLY", "DELETE ONLY", "REINDEX"];

/// A table, and some of its columns.
type Subject = (TableName, Vec<String>);

fn columns_in(keys: Vec<Expr>) -> Vec<String> {
    keys.iter().flat_map(Expr::bare_columns).map(|column| column.name.to_string()).collect()
}

impl Reader<'_, '_> {
    /// Notes the action that has been read since `start`, unless its changes say all.
    pub fn note_action(&mut self, table: &TableName, start: usize, has_changes: bool) {
        let end = self.index();
        self.seek(start);
        let has = |phrases: &[&str]| {
            (0..end - start).any(|ahead| phrases.iter().any(|phrase| self.ahead_is(ahead, phrase)))
        };
        let alters_column = self.at_any(&["ALTER", "MODIFY", "CHANGE"]);
        let constrains = has_changes && has(CONSTRAINTS) || alters_column && has(&["NOT NULL"]);
        let reach = if constrains || alters_column && has(&["FIRST", "AFTER"]) {
            Some(Reach::Unknown)
        } else if has_changes {
            None
        } else if self.at_any(HARMLESS_ACTIONS) || alters_column && has(HARMLESS_CHANGES) {
            Some(Reach::Nothing)
        } else {
            Some(if self.at_any(ROW_ACTIONS) { Reach::Rows } else { Reach::Unknown })
        };
        let keys = (0..end - start)
            .skip_while(|ahead| !self.ahead_is(*ahead, "PARTITION"))
            .take_while(|ahead| *self.peek(*ahead) != Token::RParen)
            .filter(|ahead| !self.word(*ahead).is_empty() && *self.peek(ahead + 1) == Token::Eq);
        let keys = keys.map(|ahead| self.word(ahead).to_owned()).collect();
        self.seek(end);
        if let Some(reach) = reach.filter(|_| end > start) {
            self.omit(Some((table.clone(), keys)), start, reach);
        }
    }

    /// Skips an `ALTER` or `DROP` of something other than a table, from after that word.
    pub fn skip_other_object(&mut self) -> Parsed<()> {
        let (verb, is_harmless) = (self.index() - 1, self.at_any(HARMLESS_OBJECTS));
        self.skip_statement()?;
        self.omit(None, verb, if is_harmless { Reach::Nothing } else { Reach::Unknown });
        Ok(())
    }

    /// Skips a statement that moves no data, from its verb.
    pub fn skip_upkeep(&mut self) -> Parsed<()> {
        let (start, has_effects) = (self.index(), self.at_any(WITH_EFFECTS));
        let subject = self.upkeep_subject().ok().flatten();
        self.seek(start + 1);
        self.skip_statement()?;
        if has_effects {
            self.omit(None, start, Reach::Unknown);
        } else {
            self.omit(subject, start, Reach::Nothing);
        }
        Ok(())
    }

    fn upkeep_subject(&mut self) -> Parsed<Option<Subject>> {
        if self.eat("COMMENT ON COLUMN") {
            let mut parts = self.table_parts()?;
            let column = parts.pop().filter(|_| !parts.is_empty());
            return Ok(
                column.map(|column| (self.table_named(parts), vec![column.name.to_string()]))
            );
        }
        if !self.eat_any(UPKEEP) {
            return Ok(self.lone_table()?.map(|table| (table, Vec::new())));
        }
        // A string here is a path to files.
        if !matches!(self.peek(0), Token::Word(_)) {
            return Ok(None);
        }
        let table = self.table_name()?;
        let mut keys = Vec::from_iter(self.after("WHERE", Self::expr)?);
        if self.eat("ZORDER BY") {
            keys.extend(self.list(Self::expr)?);
        }
        Ok(Some((table, columns_in(keys))))
    }

    /// The table of a `GRANT`, `VACUUM` or `ANALYZE`, where that is plainly about one table.
    /// SQLite's may be about a database.
    fn lone_table(&mut self) -> Parsed<Option<TableName>> {
        if self.eat("GRANT") {
            self.skip_until(|reader| reader.at_any(&["ON", "TO"]))?;
            self.expect("ON")?;
            self.eat_any(&["TABLE", "VIEW"]);
        } else if self.dialect() != SqlDialect::Sqlite && self.eat_any(&["VACUUM", "ANALYZE"]) {
            self.skip_group_if_any()?;
            while self.eat_any(VACUUM_OPTIONS) {}
        } else {
            return Ok(None);
        }
        if !matches!(self.peek(0), Token::Word(_)) {
            return Ok(None);
        }
        let parts = self.table_parts()?;
        Ok((self.at_end() || self.at_any(&["TO", "RETAIN"])).then(|| self.table_named(parts)))
    }

    /// Skips the `CREATE` that began at `start`, of something that holds no rows.
    pub fn skip_new_object(&mut self, start: usize) -> Parsed<()> {
        self.skip_statement()?;
        self.omit(None, start, Reach::Nothing);
        Ok(())
    }

    /// Skips the `CREATE INDEX` that began at `start`, from the word `INDEX`.
    pub fn skip_index(&mut self, start: usize) -> Parsed<()> {
        let index = self.index();
        let subject = self.index_subject().ok();
        self.seek(start);
        let is_unique = (0..index - start).any(|ahead| self.ahead_is(ahead, "UNIQUE"));
        self.seek(index);
        self.skip_statement()?;
        self.omit(subject, start, if is_unique { Reach::Unknown } else { Reach::Nothing });
        Ok(())
    }

    fn index_subject(&mut self) -> Parsed<Subject> {
        self.skip_until(|reader| reader.at("ON"))?;
        self.expect("ON")?;
        self.eat_any(&["TABLE", "ONLY"]);
        let table = self.table_name()?;
        self.after("USING", Self::ident)?;
        Ok((table, columns_in(self.index_keys().unwrap_or_default())))
    }

    /// Notes the routine whose `CREATE` is at `start`. It may replace one that others call.
    pub fn note_routine(&mut self, start: usize) {
        let verb = self.index();
        self.look_ahead(|reader| {
            reader.skip(1 + usize::from(reader.ahead_is(1, "BODY")));
            let named = reader.routine_name().map(|_| true);
            reader.seek(reader.index().max(verb + 1));
            reader.omit(None, start, Reach::Unknown);
            named
        });
    }

    fn omit(&self, subject: Option<Subject>, start: usize, reach: Reach) {
        let (table, columns) = subject.unzip();
        let columns = columns.unwrap_or_default();
        let table = table.map(|table| self.state().tables.borrow().paths()[table.id].clone());
        let (text, line) =
            (excerpt(self.written_since(start), MAX_TEXT_BYTES), self.position_of(start).line);
        let omission =
            Omission { table, columns, words: self.words_since(start), text, line, reach };
        self.state().omissions.borrow_mut().push(omission);
    }

    fn words_since(&self, start: usize) -> Vec<Path> {
        let token = |index| &self.parser.token_at(index).token;
        let is_inner_dot = |c| c == '.' && self.dialect() == SqlDialect::Bigquery;
        let mut words = Vec::<Vec<&str>>::new();
        for index in start..self.index() {
            let Token::Word(word) = token(index) else { continue };
            let parts = word.value.split(is_inner_dot);
            match words.last_mut() {
                Some(last) if *token(index - 1) == Token::Period => last.extend(parts),
                _ => words.push(parts.collect()),
            }
        }
        words.into_iter().map(Path::new).collect()
    }
}
