//! Table names: reading them, qualifying them, and giving each table one id.

use rustc_hash::FxHashMap;
use sqlparser::tokenizer::Token;
use veinway_model::SqlDialect::{self, *};
use veinway_model::{CasePolicy, DiagnosticKind, Path};

use super::files::path_in;
use super::reader::{Parsed, Reader};
use super::tokens::is_templated;
use super::tree::{Ident, TableId, TableName};
use crate::dialect::{fold_table, table_case};
use crate::limits::{MAX_NAME_BYTES, MAX_TABLE_PARTS};
use crate::name::Name;

#[derive(Debug, Default)]
pub struct TableNames {
    is_case_sensitive: bool,
    /// What qualifies a bare name at this point of the script.
    database: Vec<String>,
    paths: Vec<Path>,
    /// Where each is first named.
    lines: Vec<u32>,
    ids: FxHashMap<Vec<String>, TableId>,
    /// By their paths, which keep their case and take no database.
    files: FxHashMap<String, TableId>,
}

impl TableNames {
    pub fn new(dialect: SqlDialect) -> Self {
        Self { is_case_sensitive: table_case(dialect) == CasePolicy::Sensitive, ..Self::default() }
    }

    pub fn database(&self) -> &[String] {
        &self.database
    }

    pub fn set_database(&mut self, database: Vec<String>) {
        self.database = database;
    }

    pub fn file(&mut self, path: &str, line: u32) -> TableId {
        *self.files.entry(path.into()).or_insert_with(|| {
            self.lines.push(line);
            self.paths.push(Path::new([path]));
            self.paths.len() - 1
        })
    }

    pub fn file_id(&self, path: &Path) -> Option<TableId> {
        self.files.get(path.name()).copied().filter(|_| path.parts().len() == 1)
    }

    pub fn paths(&self) -> &[Path] {
        &self.paths
    }

    pub fn line_of(&self, path: &Path) -> Option<u32> {
        let id = self.file_id(path).or_else(|| self.ids.get(&self.key(path.parts())).copied());
        id.map(|id| self.lines[id])
    }

    /// Whether the script mentions a table that is spelled exactly so.
    pub fn has(&self, path: &Path) -> bool {
        self.is_case_sensitive && self.ids.contains_key(path.parts())
    }

    /// Replaces the last parts of the default database.
    pub fn use_schema(&mut self, parts: &[Ident]) {
        self.database.truncate(self.database.len().saturating_sub(parts.len()));
        self.database.extend(parts.iter().map(|part| part.name.to_string()));
    }

    pub fn use_catalog(&mut self, catalog: &Ident, schema: &str) {
        self.database = vec![catalog.name.to_string(), schema.to_owned()];
    }

    /// Like `use_catalog`, but a schema that is in use stays so.
    pub fn switch_catalog(&mut self, catalog: &Ident, default_schema: &str) {
        let schema = self.database.pop();
        self.use_catalog(catalog, schema.as_deref().unwrap_or(default_schema));
    }

    fn qualify(&mut self, parts: &[Ident]) -> TableId {
        let (qualifier, name) = parts.split_at(parts.len() - 1);
        let mut whole = self.database.clone();
        let missing = whole.len().saturating_sub(qualifier.len());
        let is_default = qualifier.len() <= whole.len()
            && qualifier.iter().zip(&whole[missing..]).all(|(part, default)| {
                !part.quoted && CasePolicy::Insensitive.same(part.name.text(), default)
            });
        if !is_default {
            whole.truncate(missing);
            whole.extend(qualifier.iter().map(|part| part.name.to_string()));
        }
        whole.push(name[0].name.to_string());
        self.id(whole, name[0].at.line)
    }

    fn key(&self, parts: &[String]) -> Vec<String> {
        let case =
            if self.is_case_sensitive { CasePolicy::Sensitive } else { CasePolicy::Insensitive };
        parts.iter().map(|part| case.fold(part).into_owned()).collect()
    }

    fn id(&mut self, parts: Vec<String>, line: u32) -> TableId {
        *self.ids.entry(self.key(&parts)).or_insert_with(|| {
            self.lines.push(line);
            self.paths.push(Path::new(parts));
            self.paths.len() - 1
        })
    }
}

impl Reader<'_, '_> {
    pub fn table_name(&mut self) -> Parsed<TableName> {
        let parts = self.table_parts()?;
        Ok(self.table_named(parts))
    }

    pub fn table_named(&self, parts: Vec<Ident>) -> TableName {
        if let Some(path) = path_in(self.dialect(), &parts) {
            return self.file_named(path.name.text(), path.at);
        }
        if let Some(part) = parts.iter().find(|part| is_templated(part.name.text())) {
            let message = format!("the name `{}` holds a variable that has no value", part.name);
            self.report(DiagnosticKind::Unresolved, part.at, message);
        }
        // In SQLite, `main` is the database that was opened.
        let is_main = self.dialect() == Sqlite && parts.len() == 2 && parts[0].name.is("main");
        // And `spark_catalog` is Spark's name for the metastore, which does not use it.
        let is_metastore = matches!(self.dialect(), Hive | Spark)
            && parts.len() == 3
            && parts[0].name.is("spark_catalog");
        // In a Databricks pipeline, `LIVE` is the pipeline's own schema.
        let is_live = self.dialect() == Databricks && parts.len() == 2 && parts[0].name.is("live");
        let own = &parts[usize::from(is_main || is_metastore || is_live)..];
        let id = self.state().tables.borrow_mut().qualify(own);
        TableName { id, parts }
    }

    /// The new name of `table`. Where a rename cannot move a table, a bare name keeps its database.
    pub fn new_table_name(&mut self, table: &TableName) -> Parsed<TableName> {
        let parts = self.table_parts()?;
        if parts.len() > 1 || matches!(self.dialect(), Mysql | Hive | Snowflake | Clickhouse) {
            return Ok(self.table_named(parts));
        }
        let mut tables = self.state().tables.borrow_mut();
        let mut whole = tables.paths[table.id].parts().to_vec();
        whole.pop();
        whole.push(parts[0].name.to_string());
        Ok(TableName { id: tables.id(whole, parts[0].at.line), parts })
    }

    pub fn table_parts(&mut self) -> Parsed<Vec<Ident>> {
        self.parts_of_at_most(MAX_NAME_BYTES)
    }

    /// Shorter than a table's name, since every table after a `USE` holds a copy.
    pub fn database_parts(&mut self) -> Parsed<Vec<Ident>> {
        self.parts_of_at_most(MAX_NAME_BYTES / 4)
    }

    fn parts_of_at_most(&mut self, bytes: usize) -> Parsed<Vec<Ident>> {
        let start = self.index();
        let parts = self.parts()?;
        if parts.len() > MAX_TABLE_PARTS
            || parts.iter().map(|part| part.name.text().len()).sum::<usize>() > bytes
        {
            self.seek(start);
            return self
                .expected(&format!("a name of at most {MAX_TABLE_PARTS} parts and {bytes} bytes"));
        }
        Ok(parts)
    }

    fn parts(&mut self) -> Parsed<Vec<Ident>> {
        if self.at_call("IDENTIFIER") || self.at_call("TABLE") && self.word(2).is_empty() {
            self.skip(1);
            return self.parts_in_text();
        }
        let mut parts = Vec::new();
        loop {
            if self.at_token(Token::Period) && !parts.is_empty() {
                parts.push(
                    self.table_part(
                        if self.dialect() == Snowflake { "PUBLIC" } else { "dbo" },
                        false,
                    ),
                );
            } else {
                self.read_table_part(&mut parts)?;
            }

            // In `project-1.dataset`, the number has taken the dot.
            let took_dot = self.written_since(self.index() - 1).ends_with('.') && self.touches(0);
            let is_method = self.dialect() == Snowflake && self.eat_token(Token::ExclamationMark);
            if !is_method && !self.eat_token(Token::Period) && !took_dot {
                return Ok(parts);
            }
        }
    }

    /// The name that the expression in the next parentheses spells.
    fn parts_in_text(&mut self) -> Parsed<Vec<Ident>> {
        let open = self.index();
        self.skip_item()?;
        let text = match &self.texts(open + 1..self.index() - 1)?[..] {
            [only] => only.replace('`', "\""),
            _ => "${name}".into(),
        };
        let Ok(path) = text.parse::<Path>() else { return self.expected("a table's name") };
        let is_quoted = |part: &str| text.contains(&format!("\"{part}\"")) || is_templated(part);
        let at = self.position_of(open + 1);
        Ok(path
            .parts()
            .iter()
            .map(|part| Ident { at, ..self.table_part(part, is_quoted(part)) })
            .collect())
    }

    fn read_table_part(&mut self, parts: &mut Vec<Ident>) -> Parsed<()> {
        let (start, at) = (self.index(), self.position());
        let bigquery = self.dialect() == Bigquery;
        if self.eat_token(Token::LBracket) {
            self.skip_until(|reader| reader.at_token(Token::RBracket))?;
            let part = self.written_since(start + 1).to_owned();
            self.expect_token(Token::RBracket)?;
            return self.push_table_part(parts, &part, true);
        }
        // A variable of psql's that has no value.
        if self.at_token(Token::Colon) && self.touches(1) {
            self.skip(1);
            let name = format!("${{{}}}", self.ident()?.name);
            return self.push_table_part(parts, &name, true);
        }
        let is_marked = matches!(self.peek(0), Token::AtSign | Token::Sharp | Token::DoubleSharp);
        if is_marked || bigquery && (!self.word(0).is_empty() || self.at_token(Token::Mul)) {
            self.skip(usize::from(is_marked));
            self.skip_item()?;
            while bigquery
                && self.touches(0)
                && !self.written_since(start).ends_with('.')
                && matches!(
                    self.peek(0),
                    Token::Minus | Token::Mul | Token::Word(_) | Token::Number(..)
                )
            {
                self.skip(1);
            }
            let first = parts.len();
            for part in self.written_since(start).trim_end_matches('.').split('.') {
                self.push_table_part(parts, part, false)?;
            }
            parts[first].at = at;
            return Ok(());
        }
        let (text, quoted) = self.name_text()?;
        if bigquery {
            let mut depth = 0;
            let ends_part = |ch| {
                depth += i32::from(ch == '{') - i32::from(ch == '}');
                ch == '.' && depth <= 0
            };
            text.split(ends_part).try_for_each(|part| self.push_table_part(parts, part, quoted))?;
        } else {
            parts.push(self.table_part(text, quoted));
        }
        self.skip(1);
        Ok(())
    }

    fn push_table_part(&self, parts: &mut Vec<Ident>, text: &str, quoted: bool) -> Parsed<()> {
        if !(1..=MAX_NAME_BYTES).contains(&text.len()) {
            return self.expected("a table's name");
        }
        parts.push(self.table_part(text, quoted));
        Ok(())
    }

    fn table_part(&self, text: &str, quoted: bool) -> Ident {
        let is_path = quoted && text.contains('/');
        Ident {
            name: Name::new(&if is_path {
                text.into()
            } else {
                fold_table(self.dialect(), text, quoted)
            }),
            quoted,
            at: self.position(),
        }
    }
}
