//! Where a statement ends when no semicolon says so. T-SQL needs none. Elsewhere one may be
//! missing, and the statement after it must not be lost.

use sqlparser::tokenizer::Token;
use veinway_model::DiagnosticKind;
use veinway_model::SqlDialect::*;

use super::reader::{Parsed, Reader, bare_word, is_among};
use super::tokens::UNREADABLE;
use super::tree::Position;

#[rustfmt::skip]
const TSQL_VERBS: &[&str] = &[
    "SELECT", "INSERT", "UPDATE", "DELETE", "MERGE", "CREATE", "ALTER", "DROP", "TRUNCATE", "DECLARE", "SET", "IF",
    "ELSE", "WHILE", "BEGIN", "END", "EXEC", "EXECUTE", "PRINT", "USE", "GO", "COMMIT", "ROLLBACK", "RETURN", "WITH",
    "OPEN", "FETCH", "CLOSE", "DEALLOCATE", "RAISERROR", "BREAK", "CONTINUE", "GOTO", "WAITFOR", "DBCC", "GRANT",
    "DENY", "REVOKE", "BULK", "BACKUP", "RESTORE", "RECONFIGURE", "REVERT", "CHECKPOINT", "SAVE", "KILL",
];

/// Words after which a verb belongs to the same statement.
#[rustfmt::skip]
const LEAD_ON: &[&str] = &[
    "AS", "FOR", "GRANT", "DENY", "REVOKE", "UNION", "BULK", "SHOW", "EXPLAIN", "DESCRIBE", "ANALYZE", "VERBOSE",
    "EXTENDED", "FORMATTED", "PLAN", "EXCEPT", "INTERSECT", "OR",
];

#[rustfmt::skip]
const OPENINGS: &[&str] = &[
    "INSERT INTO", "INSERT OVERWRITE", "INSERT IGNORE", "INSERT ALL", "INSERT OR", "REPLACE INTO", "UPSERT INTO",
    "MERGE INTO", "DELETE FROM", "TRUNCATE TABLE", "ALTER TABLE", "ALTER VIEW", "DROP TABLE", "DROP VIEW",
    "DROP MATERIALIZED", "RENAME TABLE", "COPY INTO", "LOAD DATA", "EXECUTE IMMEDIATE",
];

impl Reader<'_, '_> {
    /// Moves to the next statement, if there is one.
    pub fn start_statement(&mut self) -> bool {
        while self.eat_token(Token::SemiColon)
            || self.dialect() == Oracle && self.eat_token(Token::Div)
        {}
        self.grammar.leaves.borrow_mut().clear();
        !self.at_token(Token::EOF)
    }

    /// Moves past the statement that began at `start` and failed, and tells where it failed.
    pub fn recover(&mut self, start: usize) -> Position {
        let failed = self.index();
        self.seek(start);
        // What follows these would read a CTE as if it were a table.
        let is_chained = self.dialect() != Tsql && self.at_any(&["WITH", "FROM"]);
        self.skip(1);
        // Past all that it looked ahead at, or each statement in there could look as far again.
        let seen = self.grammar.furthest.get();
        let resumes = |reader: &Self| match reader.dialect() {
            Tsql => reader.at_next_statement(),
            _ => !is_chained && reader.opens_statement(0),
        };
        while !(self.at_end() || self.index() >= seen && resumes(self)) {
            self.skip(1);
        }
        self.position_of(failed.min(self.index() - 1))
    }

    pub fn starts_tsql_statement(&self, ahead: usize) -> bool {
        let is_label = *self.peek(ahead + 1) == Token::Colon && !self.word(ahead).is_empty();
        is_among(self.word(ahead), TSQL_VERBS)
            || self.starts_line(ahead) && (is_label || self.ahead_is(ahead, "THROW"))
    }

    /// Whether the token that is `ahead` is the first on its line.
    pub fn starts_line(&self, ahead: usize) -> bool {
        let line = |index| self.parser.token_at(index).span.start.line;
        let index = self.index() + ahead;
        index == 0 || line(index - 1) < line(index)
    }

    fn leads_on(&self, ahead: usize) -> bool {
        let index = self.index() + ahead;
        let before = |back| {
            index.checked_sub(back).map_or(&Token::EOF, |index| &self.parser.token_at(index).token)
        };
        let is_after_all =
            is_among(bare_word(before(1)), &["ALL"]) && is_among(bare_word(before(2)), LEAD_ON);
        matches!(before(1), Token::LParen | Token::Comma | Token::Period)
            || is_among(bare_word(before(1)), LEAD_ON)
            || is_after_all
    }

    /// Whether a line starts there with words that can only start a statement, other than a query.
    pub fn opens_statement(&self, ahead: usize) -> bool {
        if self.word(ahead).is_empty() || !self.starts_line(ahead) {
            return false;
        }
        let is_before_name = matches!(self.peek(ahead + 1), Token::Word(_));
        let is_soon = |found: &dyn Fn(usize) -> bool| (ahead + 2..ahead + 9).any(found);
        let is_opening = match self.word(ahead) {
            verb if verb.eq_ignore_ascii_case("CREATE") => is_before_name,
            verb if verb.eq_ignore_ascii_case("UPDATE") => {
                is_before_name
                    && !self.ahead_is(ahead + 1, "SET")
                    && is_soon(&|at| self.ahead_is(at, "SET"))
            }
            verb if verb.eq_ignore_ascii_case("CALL") => {
                is_before_name && is_soon(&|at| *self.peek(at) == Token::LParen)
            }
            verb => {
                let initial = verb.as_bytes()[0].to_ascii_uppercase();
                OPENINGS.iter().any(|opening| {
                    opening.as_bytes()[0] == initial && self.ahead_is(ahead, opening)
                })
            }
        };
        is_opening && !self.leads_on(ahead)
    }

    pub fn at_next_statement(&self) -> bool {
        if self.at_end() || self.word(0).is_empty() {
            return self.at_end();
        }
        if self.dialect() != Tsql {
            let is_query = || self.at("SELECT") || self.at_cte();
            return self.opens_statement(0)
                || self.starts_line(0) && is_query() && !self.leads_on(0);
        }
        let is_apart = self.starts_line(0)
            || is_among(bare_word(&self.parser.get_current_token().token), &["ON", "OFF"])
                && !self.at_any(&["UPDATE", "DELETE"])
            || self
                .at_any(&["INSERT", "MERGE", "SELECT", "END", "ELSE", "EXEC", "BEGIN", "DECLARE"])
            || self.at_any(&["UPDATE", "DELETE", "TRUNCATE TABLE", "CREATE", "SET"])
                && (self.ahead_is(2, "SET")
                    || self.ahead_is(4, "SET")
                    || !self.at_any(&["UPDATE", "DELETE", "SET"])
                    || self.at("DELETE FROM")
                    || *self.peek(1) == Token::AtSign);
        let continues = || {
            self.leads_on(0)
                || is_among(self.word(1), &["CASCADE", "SET", "NO", "COLUMN", "CONSTRAINT"])
                    && self.at_any(&["UPDATE", "DELETE", "ALTER", "DROP"])
                || self.at("WITH") && !self.at_cte()
        };
        is_apart && self.starts_tsql_statement(0) && !continues()
    }

    /// Whether a `WITH` that comes next starts a query, rather than a list of options.
    pub fn at_cte(&self) -> bool {
        const MAX_LISTED: usize = 400;
        let is_listed = |ahead: &usize| matches!(self.peek(*ahead), Token::Word(_) | Token::Comma);
        if !self.at("WITH") || !matches!(self.peek(1), Token::Word(_)) {
            return false;
        }
        let after = match self.peek(2) {
            Token::LParen => 4 + (3..MAX_LISTED).take_while(is_listed).count(),
            _ => 2,
        };
        is_among(self.word(1), &["RECURSIVE", "XMLNAMESPACES"])
            || self.ahead_is(after, "AS") && *self.peek(after + 1) == Token::LParen
    }

    /// Skips the rest of a statement that moves no data. A query in it is reported.
    pub fn skip_statement(&mut self) -> Parsed<()> {
        let mut open_cases = 0_usize;
        while !self.at_end()
            && (open_cases > 0 && self.at_any(&["ELSE", "END"]) || !self.at_next_statement())
        {
            if self.at_token(UNREADABLE) {
                return self.expected("more");
            }
            if self.at_token(Token::LParen) && self.ahead_is(1, "SELECT") {
                let message = "a query in this statement is not traced".to_owned();
                self.report(DiagnosticKind::Unsupported, self.position(), message);
                self.skip_item()?;
                continue;
            }
            open_cases = (open_cases + usize::from(self.at("CASE")))
                .saturating_sub(usize::from(self.at("END")));
            self.skip(1);
        }
        Ok(())
    }

    pub fn unsupported(&mut self, what: &str) -> Parsed<()> {
        self.report(DiagnosticKind::Unsupported, self.position(), format!("{what} is not traced"));
        self.skip(usize::from(!self.at_end()));
        let reported = self.state().diagnostics.borrow().len();
        let outcome = self.skip_statement();
        self.state().diagnostics.borrow_mut().truncate(reported);
        outcome
    }

    pub fn expect_end(&self) -> Parsed<()> {
        let is_ended = self.at("END")
            || self.at_next_statement()
            || self.dialect() == Tsql && self.starts_tsql_statement(0);
        if is_ended { Ok(()) } else { self.expected("the end of the statement") }
    }
}
