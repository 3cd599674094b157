//! A parsed script.

use std::sync::Arc;

use itertools::Itertools;
use veinway_model::{Diagnostic, Path, SqlDialect};

use crate::limits::{BRIEF_STEPS, MAX_STEPS};
use crate::syntax::{self, TableNames, tree::Statement};
use crate::{Analysis, MAX_BYTES, Omission, Schemas, Sink, TooLarge, trace};

/// Any number of statements, parsed once and ready to be analysed against any schemas.
#[derive(Debug)]
pub struct Script {
    pub(crate) sql: Arc<str>,
    pub(crate) dialect: SqlDialect,
    pub(crate) statements: Vec<Arc<Statement>>,
    pub(crate) tables: Arc<TableNames>,
    pub(crate) omissions: Vec<Omission>,
    pub(crate) diagnostics: Vec<Diagnostic>,
}

impl Script {
    /// A statement that does not parse becomes a diagnostic of the analysis, and the rest are kept.
    ///
    /// `default_database` qualifies bare table names until a `USE`, and is taken as it is spelled.
    pub fn parse(
        sql: &str,
        dialect: SqlDialect,
        default_database: Option<&Path>,
    ) -> Result<Self, TooLarge> {
        if sql.len() > MAX_BYTES {
            return Err(TooLarge::Bytes);
        }
        syntax::parse(sql.trim_start_matches('\u{feff}').into(), dialect, default_database)
    }

    pub fn sql(&self) -> &str {
        &self.sql
    }

    /// Every lasting table that the script reads or writes, once each, qualified and folded.
    /// Names that turn out to be CTEs or temporary tables may be among them.
    pub fn tables(&self) -> &[Path] {
        self.tables.paths()
    }

    /// What it does to tables and other objects besides that which [`Analysis::ddl`] tells.
    pub fn omissions(&self) -> &[Omission] {
        &self.omissions
    }

    /// The line on which the script first names one of its [`tables`](Self::tables).
    pub fn line_of(&self, table: &Path) -> Option<u32> {
        self.tables.line_of(table)
    }

    /// Each lasting view that it defines, with its last definition as a script of its own.
    pub fn views(&self) -> Vec<(&Path, Self)> {
        let views = self.statements.iter().filter_map(|all| Some((all.defined_view()?, all)));
        let last = views.rev().unique_by(|(view, _)| *view);
        last.map(|(view, statement)| (&self.tables()[view], self.with(vec![statement.clone()])))
            .collect()
    }

    /// The script without its definitions of some lasting views.
    pub fn without_views(&self, is_left_out: impl Fn(&Path) -> bool) -> Self {
        let is_kept = |statement: &&Arc<Statement>| {
            statement.defined_view().is_none_or(|view| !is_left_out(&self.tables()[view]))
        };
        let kept = self.statements.iter().filter(is_kept).cloned().collect();
        let (omissions, diagnostics) = (self.omissions.clone(), self.diagnostics.clone());
        Self { omissions, diagnostics, ..self.with(kept) }
    }

    fn with(&self, statements: Vec<Arc<Statement>>) -> Self {
        let (omissions, diagnostics) = Default::default();
        let (sql, tables) = (self.sql.clone(), self.tables.clone());
        Self { sql, dialect: self.dialect, statements, tables, omissions, diagnostics }
    }

    pub fn analyze(&self, schemas: &Schemas, sink: Option<&Sink>) -> Analysis {
        trace::trace(self, schemas, sink, MAX_STEPS).0
    }

    /// The same analysis, or `None` if it is more than a few milliseconds' work.
    pub fn analyze_briefly(&self, schemas: &Schemas, sink: Option<&Sink>) -> Option<Analysis> {
        let (analysis, is_whole) = trace::trace(self, schemas, sink, BRIEF_STEPS);
        is_whole.then_some(analysis)
    }
}
