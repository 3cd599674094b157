//! A parsed script.

use std::sync::Arc;

use itertools::Itertools;
use veinway_model::{Diagnostic, Path, SqlDialect};

use crate::container::is_shell_script;
use crate::limits::{BRIEF_BYTES, BRIEF_STEPS, MAX_EXPANDED_BYTES, MAX_STEPS};
use crate::syntax::tree::{Routine, Statement, StatementKind};
use crate::syntax::{self, TableNames};
use crate::{
    Analysis, MAX_BYTES, Omission, Options, RoutineDefinition, Schemas, Sink, TooLarge, trace,
};

/// Any number of statements, parsed once and ready to be analysed against any schemas.
#[derive(Debug)]
pub struct Script {
    pub(crate) dialect: SqlDialect,
    pub(crate) statements: Vec<Arc<Statement>>,
    pub(crate) shared: Arc<Shared>,
    pub(crate) omissions: Vec<Omission>,
    pub(crate) diagnostics: Vec<Diagnostic>,
}

/// What a script has in common with those that are made of its statements.
#[derive(Debug)]
pub(crate) struct Shared {
    /// The texts that were parsed: batches, renderings, bodies and dynamic SQL.
    pub sources: Vec<Arc<str>>,
    pub tables: TableNames,
    pub routines: Vec<Routine>,
    pub definitions: Vec<RoutineDefinition>,
    pub unknown_calls: Vec<(Path, u32)>,
    pub fragment_line: Option<u32>,
    pub unknown_sql_line: Option<u32>,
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
        let default_database = default_database.cloned();
        Self::parse_with(sql, &Options { dialect, default_database, ..Options::default() })
    }

    /// The text may also be a template, a notebook, a client's script or a shell script.
    pub fn parse_with(text: &str, options: &Options) -> Result<Self, TooLarge> {
        if text.len() > MAX_BYTES {
            return Err(TooLarge::Bytes);
        }
        syntax::parse(text.trim_start_matches('\u{feff}'), options, MAX_EXPANDED_BYTES)
    }

    /// The same script, or `None` if it is refused or could take far more work than its length tells.
    pub fn parse_briefly(text: &str, options: &Options) -> Option<Self> {
        let text = text.trim_start_matches('\u{feff}');
        let may_expand = options.is_shell
            || is_shell_script(text)
            || !options.variables.is_empty()
            || text.bytes().any(|byte| matches!(byte, b'{' | b'&' | b'\\'))
            || ["$(", "<%"].iter().any(|mark| text.contains(mark));
        (!may_expand).then(|| syntax::parse(text, options, BRIEF_BYTES).ok())?
    }

    /// The length in bytes of all the SQL that it has come to.
    pub fn size(&self) -> usize {
        self.shared.sources.iter().map(|source| source.len()).sum()
    }

    /// Whether one of its [`tables`](Self::tables) is a file, a folder or a stage. The name of such
    /// a one has one part, which is its path.
    pub fn is_file(&self, name: &Path) -> bool {
        self.shared.tables.file_id(name).is_some()
    }

    /// The procedures and functions that it creates, as another script can be given them.
    pub fn definitions(&self) -> &[RoutineDefinition] {
        &self.shared.definitions
    }

    /// The procedures that it calls with no definition at hand, each with the line of a call.
    pub fn unknown_calls(&self) -> &[(Path, u32)] {
        &self.shared.unknown_calls
    }

    /// The first line at which it runs dynamic SQL that could name any table.
    pub fn unknown_sql_line(&self) -> Option<u32> {
        self.shared.unknown_sql_line
    }

    /// Every lasting table that the script reads or writes, once each, qualified and folded.
    /// Names that turn out to be CTEs or temporary tables may be among them.
    pub fn tables(&self) -> &[Path] {
        self.shared.tables.paths()
    }

    /// What it does to tables and other objects besides that which [`Analysis::ddl`] tells.
    pub fn omissions(&self) -> &[Omission] {
        &self.omissions
    }

    /// The line on which the script first names one of its [`tables`](Self::tables).
    pub fn line_of(&self, table: &Path) -> Option<u32> {
        self.shared.tables.line_of(table)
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

    /// Those that it creates with a list of columns, outside any routine.
    pub(crate) fn created_tables(&self) -> impl Iterator<Item = &Path> {
        self.statements.iter().filter_map(|statement| match &statement.kind {
            StatementKind::Create(new) if !new.temporary && !new.columns.is_empty() => {
                Some(&self.tables()[new.table.id])
            }
            _ => None,
        })
    }

    fn with(&self, statements: Vec<Arc<Statement>>) -> Self {
        let (omissions, diagnostics) = Default::default();
        Self {
            dialect: self.dialect,
            statements,
            shared: self.shared.clone(),
            omissions,
            diagnostics,
        }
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
