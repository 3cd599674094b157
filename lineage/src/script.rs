//! A parsed script.

use std::sync::Arc;

use veinway_model::{Diagnostic, Path, SqlDialect};

use crate::syntax::{self, TableNames, tree::Statement};
use crate::{Analysis, MAX_BYTES, Schemas, Sink, TooLarge, trace};

/// Any number of statements, parsed once and ready to be analysed against any schemas.
#[derive(Debug)]
pub struct Script {
    pub(crate) sql: Arc<str>,
    pub(crate) dialect: SqlDialect,
    pub(crate) statements: Vec<Statement>,
    pub(crate) tables: TableNames,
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

    /// Every lasting table that the script reads or writes, once each, qualified and folded.
    /// Names that turn out to be CTEs or temporary tables may be among them.
    pub fn tables(&self) -> &[Path] {
        self.tables.paths()
    }

    pub fn analyze(&self, schemas: &Schemas, sink: Option<&Sink>) -> Analysis {
        trace::trace(self, schemas, sink)
    }
}
