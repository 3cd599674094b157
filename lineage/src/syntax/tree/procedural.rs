//! Routines, variables and calls.

use std::sync::Arc;

use super::{Expr, Position, Query, Statement, TableName};
use crate::name::Name;

/// An index into `Script::routines`.
pub type RoutineId = usize;

/// A procedure, function, trigger or task.
#[derive(Debug, Default)]
pub struct Routine {
    /// As qualified as it was written, with its package. Never empty.
    pub name: Vec<Name>,
    pub parameters: Vec<Parameter>,
    /// The names of the columns that it returns, if it lists them.
    pub columns: Vec<Name>,
    /// The variables of the package or block around it.
    pub outer: Vec<Name>,
    pub trigger: Option<Trigger>,
    /// It is a function that only a trigger can call, and which takes its rows from that.
    pub needs_trigger: bool,
    pub is_function: bool,
    /// The type of its result gives a struct's fields new names.
    pub renames_fields: bool,
    /// The caller gave its definition, which the script does not hold.
    pub is_supplied: bool,
    pub body: Vec<Statement>,
}

#[derive(Debug)]
pub struct Parameter {
    pub name: Name,
    pub is_input: bool,
    pub is_output: bool,
    /// Its type gives a struct's fields new names.
    pub renames_fields: bool,
}

#[derive(Debug)]
pub struct Trigger {
    pub table: TableName,
    /// The names of the row that changes, such as `NEW`.
    pub rows: Vec<Name>,
    /// The names of the tables of all rows that change, such as `inserted`.
    pub tables: Vec<Name>,
}

#[derive(Debug)]
pub struct Call {
    pub name: Vec<Name>,
    pub at: Position,
    /// Each with its parameter's name, if it gives that.
    pub arguments: Vec<(Option<Name>, Expr)>,
}

/// What an assignment changes.
#[derive(Clone, Debug)]
pub struct Target {
    pub variable: Name,
    pub field: Option<Name>,
    /// The old value may remain, as when one element of an array is set.
    pub adds: bool,
}

impl From<Name> for Target {
    fn from(variable: Name) -> Self {
        Self { variable, field: None, adds: false }
    }
}

#[derive(Debug)]
pub enum Value {
    Expr(Expr),
    Rows(Box<Query>),
}

/// What names the fields of a record.
#[derive(Debug)]
pub enum RowType {
    Table(TableName),
    Fields(Arc<[Name]>),
}

/// Whether two names of a routine can be the same one, as one is the other with a qualifier.
pub fn is_same_routine(a: &[Name], b: &[Name]) -> bool {
    a.iter().rev().zip(b.iter().rev()).all(|(a, b)| a == b)
}
