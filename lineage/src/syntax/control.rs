//! Branches and loops.

use sqlparser::tokenizer::Token;
use veinway_model::SqlDialect::*;

use super::block::{ENDS_OF_CONTROL, Statements};
use super::reader::{Parsed, Reader};
use super::tree::*;

impl Reader<'_, '_> {
    pub fn if_statement(&mut self) -> Parsed<Vec<StatementKind>> {
        let mut conditions = Vec::new();
        let branches = if self.dialect() == Tsql {
            self.arms(&["IF"], |reader| reader.expr().map(Some), &mut conditions)?
        } else {
            let branches = self.arms(
                &["IF", "ELSIF", "ELSEIF"],
                |reader| reader.condition(&["THEN"]),
                &mut conditions,
            )?;
            self.end("END IF");
            branches
        };
        Ok(conditions.into_iter().map(|test| test.kind).chain([branches]).collect())
    }

    pub fn case_statement(&mut self) -> Parsed<Vec<StatementKind>> {
        self.skip(1);
        let subject = if self.at("WHEN") { None } else { self.condition(&["WHEN"])? };
        let mut conditions = Vec::new();
        let branches =
            self.arms(&["WHEN"], |reader| reader.condition(&["THEN"]), &mut conditions)?;
        self.end(if self.at("END CASE") { "END CASE" } else { "END" });
        let conditions = conditions.into_iter().map(|test| test.kind);
        Ok(subject
            .map(StatementKind::Evaluate)
            .into_iter()
            .chain(conditions)
            .chain([branches])
            .collect())
    }

    pub fn loop_statement(&mut self) -> Parsed<StatementKind> {
        let (at, is_single) = (self.position(), self.dialect() == Tsql || self.at("FORALL"));
        let mut all = Vec::new();
        let head = if self.eat("WHILE") {
            let test =
                if is_single { Some(self.expr()?) } else { self.condition(&["LOOP", "DO"])? };
            Vec::from_iter(test.map(StatementKind::Evaluate))
        } else if self.at_any(&["LOOP", "REPEAT"]) {
            Vec::new()
        } else {
            self.skip(1);
            self.loop_variable(is_single)?
        };
        all.extend(head.into_iter().map(|kind| Statement { at, kind }));
        let mark = self.state().locals.borrow().texts.mark();
        if is_single {
            all.extend(self.one_statement()?);
        } else {
            self.eat_any(&["LOOP", "DO", "REPEAT"]);
            all.extend(self.body()?);
            let test = self.after("UNTIL", |reader| reader.condition(&["END"]))?.flatten();
            all.extend(test.map(|test| Statement { at, kind: StatementKind::Evaluate(test) }));
            self.end(ENDS_OF_CONTROL[1..5].iter().find(|end| self.at(end)).unwrap_or(&"END LOOP"));
        }
        let texts = self.state().locals.borrow_mut().texts.undo_to_last(mark);
        self.join_texts(vec![texts], true)?;
        Ok(StatementKind::Loop(all))
    }

    /// Branches that each start with one of `openers` and a guard, or with `ELSE`. The guards'
    /// conditions are added to `conditions`.
    pub fn arms(
        &mut self,
        openers: &[&str],
        guard: impl Fn(&mut Self) -> Parsed<Option<Expr>>,
        conditions: &mut Statements,
    ) -> Parsed<StatementKind> {
        let (mut arms, mut texts, mut is_exhaustive) = (Vec::new(), Vec::new(), false);
        let is_tsql = self.dialect() == Tsql;
        while !is_exhaustive {
            let at = self.position();
            if self.eat_any(if is_tsql && !arms.is_empty() { &["ELSE IF"] } else { openers }) {
                conditions.extend(
                    guard(self)?.map(|test| Statement { at, kind: StatementKind::Evaluate(test) }),
                );
                self.eat("THEN");
            } else if self.eat("ELSE") {
                is_exhaustive = true;
            } else {
                break;
            }
            let mark = self.state().locals.borrow().texts.mark();
            arms.push(if is_tsql { self.one_statement()? } else { self.body()? });
            texts.push(self.state().locals.borrow_mut().texts.undo_to_last(mark));
            while is_tsql
                && !is_exhaustive
                && self.ahead_is(1, "ELSE")
                && self.eat_token(Token::SemiColon)
            {}
        }
        self.join_texts(texts, is_exhaustive)?;
        Ok(StatementKind::Branches { arms, is_exhaustive })
    }

    /// The condition before one of `ends`. If it does not parse, what it guards is still read.
    fn condition(&mut self, ends: &[&str]) -> Parsed<Option<Expr>> {
        let (start, at) = (self.index(), self.position());
        let read = self.list(Self::expr).and_then(|all| match self.at_any(ends) {
            true => Ok(all),
            false => self.expected(ends[0]),
        });
        match read {
            Ok(all) => Ok(Some(Expr {
                leaves: all.into_iter().flat_map(|one| one.leaves).collect(),
                ..Expr::default()
            })),
            Err(error) => {
                self.report_failure(self.position(), self.cause_of(error, at)?);
                self.seek(start);
                self.skip_until(|reader| reader.at_any(ends)).map(|()| None)
            }
        }
    }
}
