//! Which grammar reads each statement.

use sqlparser::tokenizer::Token;
use veinway_model::SqlDialect::*;
use veinway_model::{DiagnosticKind, TableType};

use super::reader::{Parsed, Reader};
use super::tree::*;

/// Statements that move no data.
#[rustfmt::skip]
const WITHOUT_LINEAGE: &[&str] = &[
    "SHOW", "DESCRIBE", "DESC", "EXPLAIN", "ANALYZE", "GRANT", "REVOKE", "DENY", "COMMIT", "ROLLBACK", "SAVEPOINT",
    "RELEASE", "START", "ABORT", "ADD", "RESET", "UNSET", "MSCK", "REPAIR", "REFRESH", "INVALIDATE", "COMPUTE",
    "COLLECT", "VACUUM", "OPTIMIZE", "REINDEX", "CHECKPOINT", "PRAGMA", "LOCK", "UNLOCK", "UNCACHE", "CLEAR", "COMMENT",
    "RAISE", "RAISERROR", "THROW", "FLUSH", "INSTALL", "ATTACH", "DETACH", "DISCARD", "DEALLOCATE", "LIST", "LS",
    "UPDATE STATISTICS", "DELETE JAR", "DELETE FILE", "END", "BEGIN", "SAVE", "SYSTEM", "WAITFOR", "DBCC", "BACKUP",
    "RECONFIGURE", "REVERT", "KILL", "ENABLE", "DISABLE", "CLUSTER", "LISTEN", "UNLISTEN", "NOTIFY", "SECURITY LABEL",
    "REASSIGN", "CHECK TABLE", "PURGE", "AUDIT", "NOAUDIT", "REMOVE", "RM", "FSCK", "SUMMARIZE", "HELP", "QUIT",
];

/// Statements that may move data in ways that their text does not show.
#[rustfmt::skip]
const NOT_TRACED: &[&str] = &[
    "SOURCE", "IMPORT", "EXPORT", "PUT", "GET", "RESTORE", "UNDROP", "PIVOT", "UNPIVOT", "EXCHANGE", "DFS", "FLASHBACK",
    "SEND", "RECEIVE", "COPY FILES", "CONVERT TO", "LOAD LABEL",
];

impl Reader<'_, '_> {
    /// Reads a statement that holds no others, or a definition.
    pub fn statement(&mut self) -> Parsed<Vec<StatementKind>> {
        if self.at_fragment() {
            let at = self.position();
            self.report(
                DiagnosticKind::Unsupported,
                at,
                "a variable with no value stands for a statement, which is not traced".into(),
            );
            self.state().unknown_sql_line.update(|line| line.or(Some(at.line)));
            self.skip(1);
            return Ok(Vec::new());
        }
        self.skip_locking()?;
        self.skip_explain_analyze()?;
        let start = self.index();
        let statements = match self.procedural_statement()? {
            Some(statements) => statements,
            None => self.plain_statement()?,
        };
        while self.skip_fragment() {}
        // A routine's body has read its own end.
        let is_ended =
            self.index() > start && self.parser.get_current_token().token == Token::SemiColon;
        if is_ended { Ok(statements) } else { self.expect_end().map(|()| statements) }
    }

    /// Teradata's `LOCKING ROW FOR ACCESS`.
    pub fn skip_locking(&mut self) -> Parsed<()> {
        if self.dialect() == Teradata && self.at_any(&["LOCKING", "LOCK"]) {
            self.skip_until(|reader| {
                reader.at_query(0) && !reader.at("TABLE") || reader.at_write()
            })?;
        }
        Ok(())
    }

    /// Postgres runs the statement that it explains this way.
    fn skip_explain_analyze(&mut self) -> Parsed<()> {
        let is_listed = self.at_call("EXPLAIN")
            && self.look_ahead(|reader| {
                reader.skip(2);
                reader.skip_until(|reader| reader.at("ANALYZE"))?;
                Ok(reader.eat("ANALYZE") && !reader.at_any(&["FALSE", "OFF"]))
            });
        if self.dialect() == Postgres && (is_listed || self.at("EXPLAIN ANALYZE")) {
            self.skip(1);
            self.skip_item()?;
            self.eat("VERBOSE");
        }
        Ok(())
    }

    fn plain_statement(&mut self) -> Parsed<Vec<StatementKind>> {
        let single = if self.at_any(WITHOUT_LINEAGE) || self.at("CACHE") && !self.caches_query() {
            self.skip_upkeep().map(|()| None)?
        } else if self.at_any(&[
            "CREATE",
            "REPLACE VIEW",
            "REPLACE TABLE",
            "REPLACE PROCEDURE",
            "REPLACE MACRO",
            "CACHE",
        ]) {
            self.create()?
        } else if self.at_query(0) || self.at_write() || self.at_token(Token::LParen) {
            return self.query_statement();
        } else if self.at("ALTER") {
            self.alter()?
        } else if self.eat("DROP") {
            return self.drop_statement();
        } else if self.eat("RENAME") {
            return self.rename_statement();
        } else if self.eat_any(&["USE", "DATABASE"]) {
            self.use_statement().map(|()| None)?
        } else if self.eat("SET") {
            return self.set_statement();
        } else if self.at_any(&["APPLY CHANGES", "AUTO CDC"]) {
            Some(self.apply_changes()?)
        } else if self.at_any(&["LOAD", "COPY", "TRUNCATE", "BULK INSERT", "UNLOAD", "EXPORT DATA"])
            && !self.at_any(&["COPY FILES", "LOAD LABEL"])
        {
            return self.bulk_statement();
        } else if self.word(0).starts_with('\\') {
            let command = format!("psql's `{}`", self.word(0));
            self.unsupported(&command).map(|()| None)?
        } else if self.at_any(NOT_TRACED) {
            let verb = self.word(0).to_uppercase();
            self.unsupported(&verb).map(|()| None)?
        } else {
            return self.expected("a statement");
        };
        Ok(single.into_iter().collect())
    }

    fn caches_query(&mut self) -> bool {
        self.look_ahead(|reader| {
            reader.skip_until(|reader| reader.at_any(&["AS", "SELECT"])).map(|()| !reader.at_end())
        })
    }

    fn query_statement(&mut self) -> Parsed<Vec<StatementKind>> {
        let query = self.query()?;
        let at = self.position();
        let kind = match query.destination() {
            Some(Destination::Table { name, temporary }) => {
                let mut create = Create::new(name.clone(), TableType::Managed);
                create.temporary |= temporary;
                create.query = Some(query);
                StatementKind::Create(Box::new(create))
            }
            Some(Destination::File(file)) => {
                let target = Some(InsertTarget::new(file.clone(), Vec::new()));
                let action = Action::Insert { target, query: Some(query), upsert: None };
                StatementKind::Query(Term::Writes(vec![Write::new(at, action)]).into())
            }
            Some(Destination::Variables(targets)) => {
                StatementKind::Assign(targets.clone(), Value::Rows(Box::new(query)))
            }
            None => StatementKind::Query(query),
        };
        Ok(vec![kind])
    }
}
