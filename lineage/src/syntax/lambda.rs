//! Lambdas, whose parameters hide columns.

use sqlparser::tokenizer::Token;
use veinway_model::SqlDialect::*;

use super::literal::is_string;
use super::reader::{Parsed, Reader};
use super::tree::Ident;
use crate::dialect::has_lambdas;

impl Reader<'_, '_> {
    /// Reads `x -> body`, `(x, y) -> body` or `lambda x: body`, if that comes next.
    pub fn lambda(&mut self) -> Parsed<bool> {
        let is_word = |ahead| matches!(self.peek(ahead), Token::Word(_));
        let is_keyword = self.dialect() == Duckdb && self.at("LAMBDA") && is_word(1);
        let is_lambda = match self.peek(0) {
            Token::LParen => {
                let is_parameter = |ahead| is_word(ahead) || *self.peek(ahead) == Token::Comma;
                let close = (1..32).find(|&ahead| !is_parameter(ahead)).unwrap_or_default();
                close > 1
                    && *self.peek(close) == Token::RParen
                    && *self.peek(close + 1) == Token::Arrow
            }
            // With a literal after it, the arrow takes a JSON field.
            _ if matches!(self.dialect(), Generic | Duckdb) && is_string(self.peek(2)) => false,
            _ if self.dialect() == Snowflake && is_word(1) => *self.peek(2) == Token::Arrow,
            _ => is_word(0) && *self.peek(1) == Token::Arrow,
        };
        if !(is_keyword || is_lambda && has_lambdas(self.dialect())) {
            return Ok(false);
        }
        self.skip(usize::from(is_keyword));
        let parameter = |reader: &mut Self| {
            let name = reader.ident();
            reader.skip(usize::from(!reader.word(0).is_empty()));
            name
        };
        let parameters: Vec<Ident> =
            if is_keyword { self.list(Self::ident)? } else { self.one_or_list(parameter)? };
        if parameters.len() > 16 {
            return self.expected("at most 16 parameters");
        }
        self.expect_token(if is_keyword { Token::Colon } else { Token::Arrow })?;
        let outer = self.grammar.lambda_parameters.borrow().len();
        self.grammar
            .lambda_parameters
            .borrow_mut()
            .extend(parameters.into_iter().map(|ident| ident.name));
        let body = self.subexpression();
        self.grammar.lambda_parameters.borrow_mut().truncate(outer);
        body.map(|_| true)
    }
}
