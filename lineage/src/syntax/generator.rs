//! Functions that make rows, and the clauses that call them.

use sqlparser::tokenizer::Token;
use veinway_model::DiagnosticKind;
use veinway_model::SqlDialect::*;

use super::call::RUN_TEXT;
use super::reader::{Parsed, Reader, is_among};
use super::tree::*;
use crate::name::Name;

/// The engines' own functions that make rows of nothing but their arguments.
#[rustfmt::skip]
const SELF_CONTAINED: &[&str] = &[
    "unnest", "explode", "explode_outer", "posexplode", "inline", "stack", "flatten", "generate_series", "range",
    "generate_subscripts", "generator", "numbers", "sequence", "values", "string_split", "split_to_table",
    "strtok_split_to_table", "string_to_table", "regexp_split_to_table", "regexp_matches", "openjson", "xmltable",
    "to_tsquery", "plainto_tsquery", "generateRandom", "zeros",
];

impl Reader<'_, '_> {
    pub fn generator(&mut self, function: Ident) -> Parsed<Generator> {
        let start = self.index() - 1;
        let mut columns = Vec::new();
        self.report_sql_in_text(&function.name);
        let arguments = if function.name.is("JSON_TABLE") || function.name.is("XMLTABLE") {
            self.parenthesized(|reader| {
                if function.name.is("XMLTABLE") {
                    reader.skip_until(|reader| reader.at("PASSING"))?;
                    reader.expect("PASSING")?;
                }
                let document = reader.expr()?;
                reader.path_columns(&mut columns)?;
                reader.skip_until(|_| false).map(|()| vec![document])
            })?
        } else {
            self.separate_arguments()?
        };
        if function.name.is("OPENJSON") && self.at_call("WITH") {
            self.skip(1);
            columns = self.column_list()?;
        }
        let counter = self.eat("WITH ORDINALITY").then(|| Name::new("ordinality"));
        Ok(Generator { function, text: self.text_since(start), arguments, columns, counter })
    }

    /// The names under `COLUMNS` in `JSON_TABLE` or `XMLTABLE`.
    fn path_columns(&mut self, columns: &mut Vec<Ident>) -> Parsed<()> {
        self.skip_until(|reader| reader.at("COLUMNS"))?;
        self.expect("COLUMNS")?;
        let is_parenthesized = self.eat_token(Token::LParen);
        self.list(|reader| {
            if reader.eat("NESTED") {
                reader.nested(|reader| reader.path_columns(columns))?;
            } else {
                columns.push(reader.ident()?);
            }
            reader.skip_list_item()
        })?;
        if is_parenthesized { self.expect_token(Token::RParen) } else { Ok(()) }
    }

    pub fn lateral_view(&mut self) -> Parsed<Join> {
        self.eat("OUTER");
        let function = self.column_name()?;
        let mut generator = self.generator(function)?;
        let name = if self.at("AS") { None } else { self.bare_alias()? };
        if self.eat("AS") || self.at_alias() {
            generator.columns = self.one_or_list(Self::ident)?;
            // A comma leads to another table only if what follows it cannot be a column's alias.
            while self.at_token(Token::Comma)
                && !matches!(self.peek(2), Token::Period | Token::LParen)
            {
                self.skip(1);
                generator.columns.push(self.ident()?);
            }
        }
        let alias = name.map(|name| Alias { name, columns: Vec::new() });
        Ok(Join::new(JoinKind::Left, Source::Generator(generator), alias))
    }

    pub fn array_join(&mut self) -> Parsed<Join> {
        let function = self.make_ident("arrayJoin", false);
        let array = self.expr()?;
        let name = match (self.bare_alias()?, &array.form) {
            (Some(alias), _) => alias,
            (None, Form::Column(name)) => Ident { name: name.clone(), ..function.clone() },
            (None, _) => return self.expected("an alias"),
        };
        let generator = Generator {
            function,
            text: array.text,
            arguments: vec![array],
            columns: vec![name],
            counter: None,
        };
        Ok(Join::new(JoinKind::Array, Source::Generator(generator), None))
    }

    /// Reads from the parenthesis after a function's name.
    pub fn table_function(&mut self, mut name: Vec<Ident>) -> Parsed<Source> {
        if let Some(call) = self.users_call(&name)? {
            self.eat("WITH ORDINALITY");
            return Ok(Source::Call(call));
        }
        let function = name.pop().expect("a name has a part");
        if let Some(file) = self.files_read_by(&function)? {
            return Ok(Source::Table(file));
        }
        let is_method = self.dialect() == Tsql && function.name.is("nodes") && !name.is_empty();
        let mut generator = self.generator(function)?;
        let has_input = |argument: &Expr| {
            argument
                .leaves
                .iter()
                .any(|leaf| !matches!(leaf, Leaf::Constant(_) | Leaf::Variable(..)))
        };
        let own = generator.function.name.text();
        let is_users = matches!(self.dialect(), Tsql | Bigquery)
            && name
                .first()
                .is_some_and(|schema| !is_among(schema.name.text(), &["sys", "ml", "ai"]));
        // These tell of the engine itself, as its views do.
        let is_catalogs = name.last().is_some_and(|schema| {
            is_among(schema.name.text(), &["sys", "information_schema", "pg_catalog"])
        }) || own.starts_with("pg_");
        if is_method {
            generator.arguments.push(Expr { leaves: vec![Leaf::Column(name)], ..Expr::default() });
        } else if is_users
            || !is_catalogs
                && !generator.arguments.iter().any(has_input)
                && !is_among(own, SELF_CONTAINED)
                && !is_among(own, RUN_TEXT)
                && !own.to_lowercase().starts_with("json")
        {
            let message = format!(
                "the table function `{own}` has no definition here, so what it reads is unknown"
            );
            self.report(DiagnosticKind::Unresolved, generator.function.at, message);
        }
        Ok(Source::Generator(generator))
    }

    /// `TABLE t` or `TABLE(t)`, as an argument.
    pub fn table_argument(&mut self) -> Parsed<Query> {
        self.skip(1);
        let Factor { source, alias } = self.nested(|reader| reader.source(false))?;
        Ok(Term::Select(Box::new(Select::everything(vec![Join::new(
            JoinKind::Comma,
            source,
            alias,
        )])))
        .into())
    }
}
