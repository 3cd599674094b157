//! Pipe syntax: `FROM t |> WHERE … |> SELECT …`.

use sqlparser::tokenizer::Token;

use super::reader::{Parsed, Reader};
use super::tree::*;

impl Reader<'_, '_> {
    /// One `|>` operator, as a `SELECT` over what came before.
    pub fn pipe(&mut self, input: Query) -> Parsed<Query> {
        let mut select = match input {
            // Table aliases stay in scope for as long as no operator has chosen columns.
            Query { first: Term::Select(select), ctes, rest, .. }
                if ctes.is_empty() && rest.is_empty() && select.is_everything() =>
            {
                *select
            }
            input => {
                let source = Source::Query { query: Box::new(input), lateral: false };
                Select::everything(vec![Join::new(JoinKind::Comma, source, None)])
            }
        };
        let mut star = Star::default();
        if self.eat("SELECT") {
            self.eat_any(&["DISTINCT", "ALL"]);
            select.items = self.select_items()?;
        } else if self.eat("EXTEND") {
            select.items.extend(self.select_items()?);
        } else if self.eat("AGGREGATE") {
            let aggregates = if self.at("GROUP") { Vec::new() } else { self.select_items()? };
            select.items = self.after("GROUP BY", Self::select_items)?.unwrap_or_default();
            let ordinal = |index| Expr { form: Form::Integer(index), ..Expr::default() };
            select
                .clauses
                .extend((1..=select.items.len()).map(|index| (Clause::GroupBy, ordinal(index))));
            select.items.extend(aggregates);
        } else if self.at_any(&["DROP", "RENAME", "SET"]) {
            star.except =
                self.after("DROP", |reader| reader.list(Self::dotted))?.unwrap_or_default();
            star.rename =
                self.after("RENAME", |reader| reader.list(Self::renaming))?.unwrap_or_default();
            let replacement = |reader: &mut Self| {
                let name = reader.ident()?;
                reader.expect_token(Token::Eq)?;
                Ok((reader.expr()?, name))
            };
            star.replace =
                self.after("SET", |reader| reader.list(replacement))?.unwrap_or_default();
            select.items = vec![Item::Star(Box::new(star))];
        } else if self.eat("AS") {
            let alias = Alias { name: self.ident()?, columns: Vec::new() };
            let query = Box::new(Term::Select(Box::new(select)).into());
            let source = Source::Query { query, lateral: false };
            select = Select::everything(vec![Join::new(JoinKind::Comma, source, Some(alias))]);
        } else {
            self.eat("DISTINCT");
            self.more_joins(&mut select.from)?;
            self.select_clauses(&mut select)?;
        }
        self.query_after(Term::Select(Box::new(select)))
    }
}

impl Select {
    fn is_everything(&self) -> bool {
        let is_plain = |star: &Star| {
            star.at.is_none() && star.except.len() + star.rename.len() + star.replace.len() == 0
        };
        matches!(&self.items[..], [Item::Star(star)] if is_plain(star))
    }
}
