//! Statements that write, define or assign.

use veinway_model::{ObservedColumn, TableType};

use super::{
    Alias, Call, Expr, Ident, Item, Join, Parameter, Position, Query, RoutineId, RowType, TableId,
    TableName, Target, Value,
};
use crate::DdlChange;
use crate::name::Name;

#[derive(Debug)]
pub struct Write {
    pub at: Position,
    pub action: Action,
    pub returning: Vec<Item>,
    /// T-SQL's `OUTPUT … INTO`.
    pub returning_into: Option<InsertTarget>,
    /// The variables after `RETURNING … INTO`.
    pub variables: Vec<Target>,
}

#[derive(Debug)]
pub enum Action {
    /// There is no target when the rows go to files that have no name.
    Insert {
        target: Option<InsertTarget>,
        query: Option<Query>,
        upsert: Option<Box<Upsert>>,
    },
    InsertAll {
        branches: Vec<InsertBranch>,
        query: Query,
    },
    /// `UPDATE`, `DELETE` and `MERGE`. The first table of `from` is the target, unless `targets` or
    /// the assigned columns name others.
    Change {
        targets: Vec<TableName>,
        from: Vec<Join>,
        filters: Vec<Expr>,
        effects: Vec<Effect>,
    },
}

#[derive(Debug)]
pub struct InsertTarget {
    pub table: TableName,
    pub alias: Option<Ident>,
    pub columns: Vec<Ident>,
    /// Each with whether its value is fixed.
    pub partitions: Vec<(Ident, bool)>,
    /// The columns that choose which of its rows are replaced.
    pub replaced_by: Vec<Ident>,
    pub by_name: bool,
    pub overwrites: bool,
    /// A file's fields fill its columns in order.
    pub is_loaded_by_position: bool,
    pub loaded_from: Vec<TableName>,
}

impl InsertTarget {
    pub fn new(table: TableName, columns: Vec<Ident>) -> Self {
        let (alias, partitions, replaced_by) = Default::default();
        let (by_name, overwrites, is_loaded_by_position) = Default::default();
        Self {
            table,
            alias,
            columns,
            partitions,
            replaced_by,
            by_name,
            overwrites,
            is_loaded_by_position,
            loaded_from: Vec::new(),
        }
    }
}

#[derive(Debug)]
pub struct Upsert {
    /// MySQL's name for the new row, which is otherwise `excluded`.
    pub row: Option<Alias>,
    /// The keys and condition after `ON CONFLICT`.
    pub conflict: Vec<Expr>,
    pub assignments: Vec<Assignment>,
    pub filter: Option<Expr>,
}

#[derive(Debug)]
pub struct InsertBranch {
    pub condition: Option<Expr>,
    pub target: InsertTarget,
    pub values: Option<Query>,
}

/// `a = x` or `(a, b) = (x, y)`, with the right side as a query.
#[derive(Debug)]
pub struct Assignment {
    pub columns: Vec<Vec<Ident>>,
    pub values: Query,
}

#[derive(Debug)]
pub enum Effect {
    Set(Vec<Assignment>),
    /// A `MERGE`'s insert. Without `values` it takes the source's whole row.
    Insert {
        columns: Vec<Ident>,
        values: Option<Query>,
    },
    /// `UPDATE SET *` or `INSERT *`.
    CopyByName {
        /// Whether the source must have every column of the target.
        needs_all: bool,
        except: Vec<Name>,
    },
}

#[derive(Debug)]
pub struct Statement {
    pub at: Position,
    pub kind: StatementKind,
}

impl Statement {
    pub fn defined_view(&self) -> Option<TableId> {
        let StatementKind::Create(create) = &self.kind else { return None };
        let is_view = matches!(create.table_type, TableType::View | TableType::MaterializedView);
        (is_view && !create.temporary).then_some(create.table.id)
    }
}

#[derive(Debug)]
pub enum StatementKind {
    Query(Query),
    Create(Box<Create>),
    Alter(TableName, Vec<Alteration>),
    /// An expression whose value goes nowhere, such as a condition.
    Evaluate(Expr),
    Declare(Name, Option<RowType>),
    /// Declares a parameter of dynamic SQL, with its value.
    Bind(Name, Expr),
    /// Several targets each take one column.
    Assign(Vec<Target>, Value),
    Cursor {
        name: Name,
        parameters: Vec<Parameter>,
        query: Box<Query>,
    },
    Open(Name, Vec<(Option<Name>, Expr)>),
    /// Its declarations end with it.
    Block(Vec<Statement>),
    Branches {
        arms: Vec<Vec<Statement>>,
        is_exhaustive: bool,
    },
    Loop(Vec<Statement>),
    Define(RoutineId),
    /// With the variable that takes its result.
    Call(Call, Option<Target>),
    Return(Option<Value>),
    /// A new session starts. A variant repeats an earlier one, with other parts of its text.
    Connect {
        is_variant: bool,
    },
}

#[derive(Debug)]
pub enum Alteration {
    Rename(TableName),
    Other(DdlChange),
}

#[derive(Debug)]
pub struct Create {
    pub table: TableName,
    pub table_type: TableType,
    pub temporary: bool,
    pub if_not_exists: bool,
    pub or_replace: bool,
    /// In the order written, without the columns that `PARTITIONED BY` adds.
    pub columns: Vec<ObservedColumn>,
    /// Without a type, an entry marks a column that is defined elsewhere.
    pub partitions: Vec<ObservedColumn>,
    /// Whether those go after the other columns, wherever they were declared.
    pub moves_partitions: bool,
    /// Those that an `INSERT` without a list of columns passes over.
    pub unfilled: Vec<Name>,
    pub comment: Option<String>,
    pub like: Option<TableName>,
    pub query: Option<Query>,
    /// The table that a ClickHouse materialized view fills.
    pub fills: Option<TableName>,
}
