//! The parts of `ALTER` and `DROP` that no [`DdlChange`](crate::DdlChange) describes.

use super::reader::{Parsed, Reader};
use super::tree::TableName;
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

impl Reader<'_, '_> {
    /// Notes the action that has been read since `start`, unless its changes say all.
    pub fn note_action(&mut self, table: &TableName, start: usize, has_changes: bool) {
        let end = self.index();
        self.seek(start);
        let has = |phrases: &[&str]| {
            (0..end - start).any(|ahead| phrases.iter().any(|phrase| self.ahead_is(ahead, phrase)))
        };
        let alters_column = self.at_any(&["ALTER", "MODIFY", "CHANGE"]);
        let reach = if alters_column && has(&["FIRST", "AFTER"]) {
            Some(Reach::Unknown)
        } else if has_changes {
            None
        } else if self.at_any(HARMLESS_ACTIONS) || alters_column && has(HARMLESS_CHANGES) {
            Some(Reach::Nothing)
        } else {
            Some(if self.at_any(ROW_ACTIONS) { Reach::Rows } else { Reach::Unknown })
        };
        self.seek(end);
        if let Some(reach) = reach.filter(|_| end > start) {
            self.omit(Some(table), start, reach);
        }
    }

    /// Skips an `ALTER` or `DROP` of something other than a table, from after that word.
    pub fn skip_other_object(&mut self) -> Parsed<()> {
        let (verb, is_harmless) = (self.index() - 1, self.at_any(HARMLESS_OBJECTS));
        self.skip_statement()?;
        self.omit(None, verb, if is_harmless { Reach::Nothing } else { Reach::Unknown });
        Ok(())
    }

    fn omit(&self, table: Option<&TableName>, start: usize, reach: Reach) {
        let table = table.map(|table| self.grammar.tables.borrow().paths()[table.id].clone());
        let (text, line) =
            (excerpt(self.written_since(start), MAX_TEXT_BYTES), self.position_of(start).line);
        self.grammar.omissions.borrow_mut().push(Omission { table, text, line, reach });
    }
}
