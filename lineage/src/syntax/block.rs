//! Lists of statements, and the blocks that hold them.

use sqlparser::parser::ParserError;
use sqlparser::tokenizer::Token;
use veinway_model::DiagnosticKind;
use veinway_model::SqlDialect::*;

use super::reader::{Parsed, Reader, is_among};
use super::state::Context;
use super::tree::*;

const ENDS_OF_BODY: &[&str] = &["END", "ELSE", "ELSIF", "ELSEIF", "WHEN", "EXCEPTION", "UNTIL"];
pub const ENDS_OF_CONTROL: &[&str] =
    &["END IF", "END LOOP", "END WHILE", "END REPEAT", "END FOR", "END CASE"];

/// Words that only group the statements after them, or end such a group.
const MARKS: &[&str] =
    &["EXECUTE STATEMENT SET BEGIN", "EXECUTE STATEMENT SET", "BEGIN STATEMENT SET"];

#[rustfmt::skip]
const TRANSACTION_WORDS: &[&str] = &[
    "TRANSACTION", "TRAN", "WORK", "ISOLATION", "READ", "DEFERRED", "IMMEDIATE", "EXCLUSIVE", "DISTRIBUTED", "DIALOG",
    "CONVERSATION",
];

pub type Statements = Vec<Statement>;

impl Reader<'_, '_> {
    /// Reads to the end of the text.
    pub fn statements(&mut self) -> Parsed<Statements> {
        let mut all = Vec::new();
        while self.start_statement() {
            self.statement_into(&mut all)?;
        }
        Ok(all)
    }

    /// Reads one statement of any kind. One that does not parse is reported and passed over.
    pub fn statement_into(&mut self, all: &mut Statements) -> Parsed<()> {
        self.recovering(all, |reader| match reader.control()? {
            Some(kinds) => Ok(kinds),
            None => reader.statement(),
        })
    }

    pub fn recovering(
        &mut self,
        all: &mut Statements,
        read: impl FnOnce(&mut Self) -> Parsed<Vec<StatementKind>>,
    ) -> Parsed<()> {
        let (start, at) = (self.index(), self.position());
        match read(self) {
            Ok(kinds) => all.extend(kinds.into_iter().map(|kind| Statement { at, kind })),
            Err(error) => {
                let message = self.cause_of(error, at)?;
                let failed_at = self.recover(start);
                self.report_failure(failed_at, message);
            }
        }
        Ok(())
    }

    pub fn cause_of(&self, error: ParserError, at: Position) -> Parsed<String> {
        let (ParserError::ParserError(message) | ParserError::TokenizerError(message)) = error
        else {
            self.state()
                .refusal
                .update(|cause| cause.or(Some(crate::TooLarge::Nesting { line: at.line })));
            return Err(error);
        };
        let message = message.split(" at Line: ").next().unwrap_or_default();
        Ok(format!("the statement at line {} does not parse: {message}", at.line))
    }

    pub fn report_failure(&self, at: Position, message: String) {
        match self.context().is_guessed {
            true => self.report(
                DiagnosticKind::Unsupported,
                at,
                format!("as far as its text is known, {message}"),
            ),
            false => self.report(DiagnosticKind::Syntax, at, message),
        }
    }

    /// The statements up to a word that ends a block or a branch.
    pub fn body(&mut self) -> Parsed<Statements> {
        self.procedural(|reader| {
            let mut all = Vec::new();
            while reader.start_statement() && !reader.at_end_of_body() {
                reader.statement_into(&mut all)?;
            }
            Ok(all)
        })
    }

    fn at_end_of_body(&self) -> bool {
        self.at_any(ENDS_OF_BODY) && !self.at("END CONVERSATION")
    }

    pub fn one_statement(&mut self) -> Parsed<Statements> {
        self.procedural(|reader| {
            let mut all = Vec::new();
            if !reader.at_end() {
                reader.statement_into(&mut all)?;
            }
            Ok(all)
        })
    }

    pub fn procedural<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let context = Context { is_procedural: true, ..self.context() };
        self.nested(|reader| reader.in_context(context, read))
    }

    /// Reads a block, a branch or a loop, if one comes next.
    fn control(&mut self) -> Parsed<Option<Vec<StatementKind>>> {
        let is_labelled = self.skip_label();
        let has_declarations = self.at("DECLARE") && self.has_declaration_sections();
        Ok(Some(
            if self.eat_any(MARKS)
                || self.dialect() == Tsql
                    && (is_labelled || self.eat_any(&["GO", "END TRY", "END CATCH"]))
            {
                Vec::new()
            } else if has_declarations || self.at("BEGIN") && !self.at_transaction() {
                self.eat("DECLARE");
                vec![self.block()?]
            } else if self.at("IF") {
                self.if_statement()?
            } else if self.at("CASE") {
                self.case_statement()?
            } else if self.at("WHILE")
                || self.dialect() != Tsql
                    && self.at_any(&["LOOP", "REPEAT", "FOR", "FOREACH", "FORALL"])
            {
                vec![self.loop_statement()?]
            } else {
                return Ok(None);
            },
        ))
    }

    /// `<<name>>` or `name:`.
    fn skip_label(&mut self) -> bool {
        let length = match (self.peek(0), self.peek(1), self.peek(2)) {
            (Token::ShiftLeft, Token::Word(_), Token::ShiftRight) => 3,
            (Token::Word(_), Token::Colon, _) if self.dialect() == Tsql => 2,
            (Token::Word(_), Token::Colon, _)
                if is_among(self.word(2), &["BEGIN", "LOOP", "WHILE", "REPEAT", "FOR"]) =>
            {
                2
            }
            _ => 0,
        };
        self.skip(length);
        length > 0
    }

    fn at_transaction(&self) -> bool {
        let has_no_blocks = matches!(self.dialect(), Postgres | Redshift | Sqlite | Duckdb | Mysql);
        matches!(self.peek(1), Token::SemiColon | Token::EOF) && self.dialect() != Tsql
            || is_among(self.word(1), TRANSACTION_WORDS)
            || has_no_blocks && !self.context().is_procedural && !self.ahead_is(1, "NOT ATOMIC")
    }

    /// Reads from the first declaration, or else from `BEGIN`, to the `END`.
    pub fn block(&mut self) -> Parsed<StatementKind> {
        let declared = self.state().locals.borrow().declared.len();
        let mut all = self.procedural(Self::declarations)?;
        self.eat("BEGIN");
        let is_tsql = self.dialect() == Tsql;
        let is_catch = is_tsql && self.eat("CATCH");
        let is_try = is_tsql && self.eat("TRY");
        if self.eat_any(&["ATOMIC", "NOT ATOMIC"]) && self.at_call("WITH") {
            self.skip(1);
            self.skip_item()?;
        }
        loop {
            all.extend(self.body()?);
            let at = self.position();
            if self.eat("EXCEPTION") {
                let handlers = self.arms(
                    &["WHEN"],
                    |reader| reader.skip_until(|reader| reader.at("THEN")).map(|()| None),
                    &mut all,
                )?;
                all.push(Statement { at, kind: handlers });
            } else if !is_tsql && self.eat_any(ENDS_OF_CONTROL)
                || !self.at("END") && self.eat_any(ENDS_OF_BODY)
            {
                // What this belongs to did not parse, and has been reported.
            } else {
                break;
            }
        }
        self.end(if is_catch {
            "END CATCH"
        } else if is_try {
            "END TRY"
        } else {
            "END"
        });
        self.state().locals.borrow_mut().declared.truncate(declared);
        // T-SQL's variables last to the end of their batch.
        Ok(match (is_tsql, is_catch) {
            (true, _) => StatementKind::Branches { arms: vec![all], is_exhaustive: !is_catch },
            _ => StatementKind::Block(all),
        })
    }

    /// Reads `phrase`, and the label after it. What came before is kept even if it is missing.
    pub fn end(&mut self, phrase: &str) {
        if !self.eat(phrase) {
            let message = self
                .expected::<()>(phrase)
                .err()
                .and_then(|error| self.cause_of(error, self.position()).ok());
            self.report_failure(self.position(), message.unwrap_or_default());
        } else if self.dialect() != Tsql
            && matches!(self.peek(0), Token::Word(_))
            && !self.starts_line(0)
            && !self.at("END")
        {
            self.skip(1);
        }
    }
}
