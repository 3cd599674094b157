//! What an analysis returns.

use rustc_hash::FxHashSet;
use veinway_model::{ColumnUse, Diagnostic, ObservedColumn, Path, TableType};

/// Says that a script defines a view or a report, so that its queries write to [`Dataset::Sink`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Sink {
    /// When given, outputs map to these by position, and a `CREATE VIEW` writes here as a bare
    /// `SELECT` does. Otherwise outputs keep their own names.
    pub columns: Option<Vec<String>>,
}

/// Something that a statement writes.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Dataset {
    Table(Path),
    /// The view or report that the script defines.
    Sink,
}

/// The lineage of a script. Lists hold no duplicates, and the same input gives the same order.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Analysis {
    /// Every lasting table that is read.
    pub sources: Vec<Path>,
    /// Every lasting table or view whose rows are written. A `CREATE TABLE` without a query is only DDL.
    pub targets: Vec<Path>,
    pub table_edges: Vec<(Path, Dataset)>,
    pub column_edges: Vec<ColumnEdge>,
    /// The columns of the bare `SELECT`s.
    pub outputs: Vec<Output>,
    /// The nodes of every output's derivation tree. A node comes after its inputs.
    pub derivations: Vec<Derivation>,
    /// What the script does to lasting tables, in order.
    pub ddl: Vec<Ddl>,
    /// The columns that it leaves those tables with, where they are known.
    pub schemas: Vec<(Path, Vec<String>)>,
    /// Every column that the script names, to read or to write, whether or not it reaches a target;
    /// and each column that a `*` carries to a target or an output.
    pub references: Vec<TableColumn>,
    /// The tables that it loads from files without listing their columns.
    pub loaded_by_position: Vec<Path>,
    /// The names of the columns by which `DISTINCT` and set operations compare rows, with repeats.
    pub compared: Vec<String>,
    /// Each name that is taken for an alias as no known column has it, with repeats.
    pub aliases_taken: Vec<String>,
    /// In order, each number of columns that the SQL around it may rely on, with its statement's
    /// line: that of a subquery in an expression, of a grouped select, of a table with column aliases.
    pub widths: Vec<(u32, usize)>,
    /// The line of the first statement in which a variable with no value stands for SQL.
    pub fragment_line: Option<u32>,
    /// What an engine would refuse, given these schemas. Each also has a diagnostic.
    pub problems: Vec<Problem>,
    pub diagnostics: Vec<Diagnostic>,
}

impl Analysis {
    /// The names that the script gives to tables, by `CREATE` or `RENAME`.
    pub fn created(&self) -> FxHashSet<Path> {
        let names = self.ddl.iter().filter_map(|step| match &step.change {
            DdlChange::Create(_) => Some(&step.table),
            DdlChange::Rename { to } => Some(to),
            _ => None,
        });
        names.cloned().collect()
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ColumnEdge {
    pub from_table: Path,
    pub from_column: String,
    pub to: Dataset,
    /// Given for [`ColumnUse::Direct`] only.
    pub to_column: Option<String>,
    pub usage: ColumnUse,
    /// What computes the column, with the steps in CTEs and subqueries written out. A plain copy, and any other use, has none.
    pub expression: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TableColumn {
    pub table: Path,
    pub column: String,
}

/// A column of a bare `SELECT`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Output {
    /// The sink's name for it, its own, or else the text of its expression.
    pub name: String,
    /// The root of its tree, as an index into [`Analysis::derivations`].
    pub derivation: usize,
}

/// A node of a derivation tree. Trees share nodes, so a reader that expands them needs a bound.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Derivation {
    /// A column of a lasting table.
    Column(TableColumn),
    /// A literal, as written.
    Constant(String),
    /// A name that could not be traced. A diagnostic says why.
    Unknown(String),
    /// An output of a query or subquery, with its inputs as indexes into [`Analysis::derivations`].
    Step { name: Option<String>, expression: String, inputs: Vec<usize> },
}

/// A fault that the given schemas prove.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Problem {
    pub kind: ProblemKind,
    /// The line in the script, from 1.
    pub line: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ProblemKind {
    /// Nothing in scope has the column. `tables` are the lasting tables behind that scope.
    MissingColumn { tables: Vec<Path>, column: String },
    /// Several things in scope have the column. `tables` are the lasting tables behind them.
    AmbiguousColumn { tables: Vec<Path>, column: String },
    /// A query gives a new table or view two columns of this name.
    RepeatedColumn { column: String },
    /// A query gives `found` columns where `expected` are needed. There is no `target` when the
    /// two are the sides of a set operation, or the target is temporary.
    ColumnCount { target: Option<Dataset>, expected: usize, found: usize },
}

/// A change to a lasting table.
#[derive(Clone, Debug, PartialEq)]
pub struct Ddl {
    pub table: Path,
    pub change: DdlChange,
    /// The line in the script, from 1.
    pub line: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub enum DdlChange {
    Create(TableDefinition),
    Drop {
        if_exists: bool,
    },
    Rename {
        to: Path,
    },
    /// Several added columns give one change each.
    AddColumn {
        column: ObservedColumn,
        position: ColumnPosition,
    },
    DropColumn {
        name: String,
        if_exists: bool,
    },
    RenameColumn {
        from: String,
        to: String,
    },
    RetypeColumn {
        name: String,
        data_type: String,
    },
    MoveColumn {
        name: String,
        position: ColumnPosition,
    },
    /// Hive's `REPLACE COLUMNS`, which leaves partition columns alone.
    ReplaceColumns(Vec<ObservedColumn>),
}

/// A step that has no bearing on lineage, yet may have one on a table's users: a constraint, a
/// partition, a function.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Omission {
    pub table: Option<Path>,
    /// Those of `table` that it is seen to name.
    pub columns: Vec<String>,
    /// Its every word, with those that dots join as one. It is only skimmed, so any may be a name.
    pub words: Vec<Path>,
    /// How it starts, as written.
    pub text: String,
    pub line: u32,
    pub reach: Reach,
}

/// What an [`Omission`] could affect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    Nothing,
    Rows,
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ColumnPosition {
    First,
    After(String),
    Last,
}

#[derive(Clone, Debug, PartialEq)]
pub struct TableDefinition {
    pub table_type: TableType,
    /// In the order that `SELECT *` gives them. `None` when they come from a table whose schema is unknown.
    pub columns: Option<Vec<ObservedColumn>>,
    /// Whether a query or another table gives the columns.
    pub is_derived: bool,
    pub comment: Option<String>,
    pub if_not_exists: bool,
    /// `OR REPLACE`, or `ALTER VIEW … AS`.
    pub or_replace: bool,
    /// The table that `LIKE` or `CLONE` names.
    pub like: Option<Path>,
}

impl TableDefinition {
    pub fn is_view(&self) -> bool {
        matches!(self.table_type, TableType::View | TableType::MaterializedView)
    }
}
