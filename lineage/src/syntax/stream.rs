//! What passes another table's rows on: synonyms, Snowflake's streams and Databricks's flows.

use sqlparser::tokenizer::Token;
use veinway_model::TableType;

use super::reader::{Parsed, Reader};
use super::tree::*;

impl Reader<'_, '_> {
    /// A synonym, or a Snowflake stream, which is a view of its table's changes.
    pub fn stand_in(&mut self) -> Parsed<StatementKind> {
        self.skip(1);
        let if_not_exists = self.eat("IF NOT EXISTS");
        let create = Create {
            if_not_exists,
            or_replace: true,
            ..Create::new(self.table_name()?, TableType::View)
        };
        self.skip_until(|reader| reader.at_any(&["ON", "FOR"]))?;
        self.skip(1);
        while self.eat_any(&["EXTERNAL", "DYNAMIC", "TABLE", "VIEW", "STAGE"]) {}
        let query = Some(Query::of_table(self.table_name()?));
        self.skip_statement()?;
        Ok(StatementKind::Create(Box::new(Create { query, ..create })))
    }

    /// Databricks's `CREATE FLOW name AS`, from the word `FLOW`.
    pub fn flow(&mut self) -> Parsed<StatementKind> {
        self.skip_until(|reader| reader.at("AS"))?;
        self.expect("AS")?;
        if self.at_any(&["APPLY CHANGES", "AUTO CDC"]) {
            return self.apply_changes();
        }
        self.query().map(StatementKind::Query)
    }

    /// Databricks's `APPLY CHANGES INTO`, which copies columns by name.
    pub fn apply_changes(&mut self) -> Parsed<StatementKind> {
        let at = self.position();
        self.skip(2);
        self.expect("INTO")?;
        let target =
            InsertTarget { by_name: true, ..InsertTarget::new(self.table_name()?, Vec::new()) };
        self.expect("FROM")?;
        let mut select =
            Select::everything(vec![Join::new(JoinKind::Comma, self.source(false)?.source, None)]);
        while !self.at_next_statement() {
            if self.eat("KEYS") {
                select.clauses.extend(
                    self.separate_arguments()?.into_iter().map(|key| (Clause::GroupBy, key)),
                );
            } else if self.eat("SEQUENCE BY") {
                select.clauses.push((Clause::OrderBy, self.expr()?));
            } else if self.eat_any(&["WHERE", "WHEN"]) {
                select.clauses.push((Clause::Where, self.expr()?));
            } else if self.eat("COLUMNS") {
                let column = |column| Item::Value(Expr::of_column(column), Vec::new());
                select.items = match self.at_token(Token::Mul) {
                    true => vec![self.select_item()?],
                    false => self.one_or_list(Self::ident)?.into_iter().map(column).collect(),
                };
            } else {
                self.skip_item()?;
            }
        }
        let action = Action::Insert {
            target: Some(target),
            query: Some(Term::Select(Box::new(select)).into()),
            upsert: None,
        };
        Ok(StatementKind::Query(Term::Writes(vec![Write::new(at, action)]).into()))
    }
}
