//! Files and stages, and the statements that move rows between them and tables.

use sqlparser::tokenizer::Token;
use veinway_model::DiagnosticKind;
use veinway_model::SqlDialect::*;

use super::literal::string_value;
use super::reader::{Parsed, Reader, bare_word, is_among};
use super::tree::*;
use crate::dialect::fold_table;
use crate::limits::MAX_NAME_BYTES;
use crate::name::Name;

/// Spark reads a file as `` format.`path` ``.
const FORMATS: &[&str] =
    &["parquet", "delta", "json", "csv", "orc", "avro", "text", "binaryFile", "xml"];

/// Functions whose first argument is the path of what they read.
#[rustfmt::skip]
const READERS: &[&str] = &[
    "read_parquet", "parquet_scan", "read_csv", "read_csv_auto", "read_json", "read_json_auto", "read_ndjson",
    "read_xlsx", "delta_scan", "iceberg_scan", "read_files", "cloud_files", "s3", "file", "hdfs",
];

/// The path in `` parquet.`path` ``, or in a name that DuckDB takes for a file's.
pub fn path_in(dialect: veinway_model::SqlDialect, parts: &[Ident]) -> Option<&Ident> {
    match (dialect, parts) {
        (Spark | Databricks, [format, path])
            if path.name.text().contains('/') && is_among(format.name.text(), FORMATS) =>
        {
            Some(path)
        }
        (Duckdb, [path]) if path.quoted && path.name.text().contains(['.', '/']) => Some(path),
        _ => None,
    }
}

impl Reader<'_, '_> {
    pub fn file_named(&self, path: &str, at: Position) -> TableName {
        let path = match path.trim_end_matches('/') {
            "" => "/",
            path => &path[..path.floor_char_boundary(MAX_NAME_BYTES)],
        };
        let id = self.state().tables.borrow_mut().file(path, at.line);
        TableName { id, parts: vec![Ident { name: Name::new(path), quoted: true, at }] }
    }

    /// Reads a path in a string, or a Snowflake stage, if one comes next.
    pub fn file(&mut self) -> Option<TableName> {
        let (start, at) = (self.index(), self.position());
        if let Some(path) = string_value(self.peek(0)).map(str::to_owned) {
            self.skip(1);
            return Some(self.file_named(&path, at));
        }
        // psql's `\copy` needs no quotes.
        let is_bare = matches!(self.dialect(), Postgres | Redshift)
            && !self.at_any(&["STDIN", "STDOUT", "PSTDIN", "PSTDOUT", "PROGRAM"])
            && is_among(bare_word(&self.parser.get_current_token().token), &["FROM", "TO"]);
        if is_bare && !self.at_end() {
            self.skip(1);
            while self.touches(0) && !self.at_end() {
                self.skip(1);
            }
            return Some(self.file_named(self.written_since(start), at));
        }
        if !self.at_token(Token::AtSign) || !matches!(self.dialect(), Snowflake | Generic) {
            return None;
        }
        self.skip(1);
        while self.touches(0)
            && !matches!(
                self.peek(0),
                Token::Comma | Token::LParen | Token::RParen | Token::SemiColon
            )
        {
            self.skip(1);
        }
        // The stage has a name like a table's, and the path within it keeps its case.
        let written = self.written_since(start);
        let (stage, path) = written.split_at(written.find('/').unwrap_or(written.len()));
        let stage = fold_table(Snowflake, stage, stage.contains(['"', '{']));
        Some(self.file_named(&format!("{stage}{path}"), at))
    }

    /// Reads from the parenthesis of a function that reads files, if this is one.
    pub fn files_read_by(&mut self, function: &Ident) -> Parsed<Option<TableName>> {
        let is_bulk = function.name.is("OPENROWSET") && self.ahead_is(1, "BULK");
        let place = 1 + usize::from(is_bulk);
        let path = string_value(self.peek(place))
            .filter(|_| matches!(self.peek(place + 1), Token::Comma | Token::RParen));
        let file = path
            .filter(|_| is_bulk || is_among(function.name.text(), READERS))
            .map(|path| self.file_named(path, function.at));
        if file.is_some() {
            self.skip_item()?;
        }
        Ok(file)
    }

    /// The file that rows go to. It is reported if the statement does not name it.
    pub fn file_target(&mut self) -> Option<InsertTarget> {
        let file = self.file();
        if file.is_none() {
            let message = "the rows go to files, which are not traced".to_owned();
            self.report(DiagnosticKind::Unsupported, self.position(), message);
        }
        file.map(|file| InsertTarget::new(file, Vec::new()))
    }

    /// Those that BigQuery lists in `(…, uris = ['…'])`, or names in `uri = '…'`.
    fn files_in_options(&mut self) -> Parsed<Vec<TableName>> {
        let mut files = Vec::new();
        self.parenthesized(|reader| {
            reader.skip_until(|reader| reader.at_any(&["uri", "uris"]))?;
            while reader.eat_any(&["uri", "uris"])
                || [Token::Eq, Token::LBracket, Token::Comma]
                    .into_iter()
                    .any(|mark| reader.eat_token(mark))
            {
                files.extend(reader.file());
            }
            while !reader.at_end() && !reader.at_token(Token::RParen) {
                if !reader.eat_token(Token::RBracket) {
                    reader.skip_item()?;
                }
            }
            Ok(())
        })?;
        Ok(files)
    }

    /// `LOAD`, `COPY`, `BULK INSERT`, `UNLOAD`, `EXPORT DATA` or `TRUNCATE`.
    pub fn bulk_statement(&mut self) -> Parsed<Vec<StatementKind>> {
        let at = self.position();
        let fill = |target| Action::Insert { target: Some(target), query: None, upsert: None };
        let actions = if self.eat("TRUNCATE") {
            while self.eat_any(&["TABLE", "IF EXISTS", "ONLY"]) {}
            self.list(|reader| {
                let target = InsertTarget::new(reader.table_name()?, Vec::new());
                Ok(fill(InsertTarget {
                    overwrites: true,
                    partitions: reader.partitions()?,
                    ..target
                }))
            })?
        } else if self.eat("LOAD") {
            Vec::from_iter(self.load()?.map(fill))
        } else if self.eat("EXPORT DATA") {
            self.skip_until(|reader| reader.at_token(Token::LParen))?;
            let target =
                self.files_in_options()?.pop().map(|file| InsertTarget::new(file, Vec::new()));
            self.expect("AS")?;
            vec![Action::Insert {
                target: target.or_else(|| self.file_target()),
                query: Some(self.query()?),
                upsert: None,
            }]
        } else if self.eat("UNLOAD") {
            let query = self.parenthesized(|reader| match reader.string_source() {
                Some(source) => {
                    reader.skip(1);
                    reader.read_inner(source, |inner| inner.query())
                }
                None => reader.query(),
            })?;
            self.expect("TO")?;
            vec![Action::Insert { target: self.file_target(), query: Some(query), upsert: None }]
        } else {
            self.eat_any(&["COPY INTO", "COPY", "BULK INSERT"]);
            vec![self.copy()?]
        };
        self.skip_statement()?;
        let writes = actions.into_iter().map(|action| Write::new(at, action)).collect();
        Ok(vec![StatementKind::Query(Term::Writes(writes).into())])
    }

    /// Nothing for the `LOAD` of a library.
    fn load(&mut self) -> Parsed<Option<InsertTarget>> {
        self.skip_until(|reader| reader.at_any(&["INTO", "OVERWRITE", "INPATH", "INFILE"]))?;
        let file = if self.eat_any(&["INPATH", "INFILE"]) { self.file() } else { None };
        self.eat_any(&["REPLACE", "IGNORE"]);
        if !self.eat_any(&["OVERWRITE INTO TABLE", "INTO TABLE", "INTO", "OVERWRITE"]) {
            return Ok(None);
        }
        let mut target = InsertTarget { loaded_from: Vec::from_iter(file), ..self.load_target()? };
        if self.dialect() == Bigquery {
            self.skip_until(|reader| reader.at("FROM FILES"))?;
            self.expect("FROM FILES")?;
            target.loaded_from = self.files_in_options()?;
        }
        Ok(Some(target))
    }

    fn copy(&mut self) -> Parsed<Action> {
        let insert = |target, query| Action::Insert { target, query, upsert: None };
        let everything = |reader: &mut Self| -> Parsed<Query> {
            let Factor { source, alias } = reader.source(false)?;
            Ok(match source {
                Source::Query { query, .. } => *query,
                source => Term::Select(Box::new(Select::everything(vec![Join::new(
                    JoinKind::Comma,
                    source,
                    alias,
                )])))
                .into(),
            })
        };
        if let Some(file) = self.file() {
            self.skip_until(|reader| reader.at("FROM"))?;
            self.expect("FROM")?;
            return Ok(insert(Some(InsertTarget::new(file, Vec::new())), Some(everything(self)?)));
        }
        if self.at_token(Token::LParen) {
            let query = self.parenthesized(Self::query)?;
            self.expect("TO")?;
            return Ok(insert(self.file_target(), Some(query)));
        }
        let mut target = InsertTarget::new(self.table_name()?, self.column_list()?);
        if self.eat("TO") {
            let mut query = Query::of_table(target.table);
            if let (Term::Select(select), false) = (&mut query.first, target.columns.is_empty()) {
                select.items = target
                    .columns
                    .into_iter()
                    .map(|column| Item::Value(Expr::of_column(column), Vec::new()))
                    .collect();
            }
            return Ok(insert(self.file_target(), Some(query)));
        }
        self.eat("FROM");
        if self.at_query_in_parentheses(0) {
            return Ok(insert(Some(target), Some(everything(self)?)));
        }
        if self.at("PROGRAM") {
            self.report(
                DiagnosticKind::Unsupported,
                self.position(),
                "what a program gives to COPY is not traced".into(),
            );
        }
        target.is_loaded_by_position = target.columns.is_empty();
        target.loaded_from.extend(self.file());
        Ok(insert(Some(target), None))
    }
}
