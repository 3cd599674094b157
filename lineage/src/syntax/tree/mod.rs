//! What tracing needs of a statement. Chains (joins, set operations, operators) are flat lists, so
//! a tree is no deeper than the nesting limit.

mod procedural;
mod statement;

use std::sync::Arc;

use veinway_model::{Diagnostic, DiagnosticKind};

pub use self::procedural::*;
pub use self::statement::*;
use crate::name::Name;

/// Where a token is.
#[derive(Clone, Copy, Debug, Default)]
pub struct Position {
    pub line: u32,
    pub column: u32,
    pub bytes: Stretch,
}

impl Position {
    pub fn diagnostic(self, kind: DiagnosticKind, message: String) -> Diagnostic {
        Diagnostic { kind, message, line: Some(self.line), column: Some(self.column) }
    }
}

/// A stretch of one of the script's sources.
#[derive(Clone, Copy, Debug, Default)]
pub struct Text {
    pub source: u32,
    pub bytes: Stretch,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Stretch {
    pub start: u32,
    pub end: u32,
}

impl Text {
    /// `sql` is its source.
    pub fn of(self, sql: &str) -> &str {
        self.bytes.of(sql)
    }
}

impl Stretch {
    pub fn of(self, sql: &str) -> &str {
        &sql[self.start as usize..self.end as usize]
    }
}

/// A name, folded as its dialect folds it.
#[derive(Clone, Debug)]
pub struct Ident {
    pub name: Name,
    pub quoted: bool,
    pub at: Position,
}

/// An index into `Script::tables`.
pub type TableId = usize;

#[derive(Clone, Debug)]
pub struct TableName {
    /// The lasting table that this names, unless a CTE or temporary table hides it.
    pub id: TableId,
    /// As written; never empty.
    pub parts: Vec<Ident>,
}

impl TableName {
    pub fn last(&self) -> &Ident {
        &self.parts[self.parts.len() - 1]
    }
}

/// An expression, reduced to what its value is made from.
#[derive(Debug)]
pub struct Expr {
    pub text: Text,
    pub form: Form,
    pub leaves: Vec<Leaf>,
    /// Whether a struct among its leaves comes out with the same fields.
    pub keeps_fields: bool,
}

impl Default for Expr {
    fn default() -> Self {
        Self { text: Text::default(), form: Form::Other, leaves: Vec::new(), keeps_fields: true }
    }
}

impl Expr {
    pub fn of_column(name: Ident) -> Self {
        let form = Form::Column(name.name.clone());
        Self { form, leaves: vec![Leaf::Column(vec![name])], ..Self::default() }
    }

    /// Its name, if it may be a variable and nothing more.
    pub fn variable(&self) -> Option<&Name> {
        match (&self.form, &self.leaves[..]) {
            (Form::Column(name), [Leaf::Column(parts)]) if parts.len() == 1 => Some(name),
            (_, [Leaf::Variable(name, text)])
                if text.bytes.start == self.text.bytes.start
                    && text.bytes.end == self.text.bytes.end =>
            {
                Some(name)
            }
            _ => None,
        }
    }

    /// The columns that it names without a table.
    pub fn bare_columns(&self) -> impl Iterator<Item = Ident> {
        self.leaves.iter().filter_map(|leaf| match leaf {
            Leaf::Column(parts) if parts.len() == 1 => Some(parts[0].clone()),
            _ => None,
        })
    }
}

/// What an expression is as a whole, which decides the name of a column without an alias.
#[derive(Clone, Debug, Default)]
pub enum Form {
    Column(Name),
    /// A cast of a column, or a field of one.
    Derived(Name),
    Call(Name),
    Integer(usize),
    #[default]
    Other,
}

#[derive(Debug)]
pub enum Leaf {
    /// Qualifiers, a column, then fields. Only a scope can tell which is which.
    Column(Vec<Ident>),
    /// `(a).b`, where `a` is a column or else a table's row.
    Member([Ident; 2]),
    /// The column at this place, in the table that the qualifier names.
    Numbered(Vec<Ident>, usize),
    Constant(Text),
    Variable(Name, Text),
    Struct(Vec<Item>),
    /// Fields of what is not a plain name, as in `f(x)[0].a.b`.
    Field(Box<Expr>, Vec<Name>),
    /// A call of a function that has a definition.
    Call(Box<Call>),
    /// `*` or `t.*` as an argument.
    Star(Vec<Ident>),
    Window(Ident),
    Query(Box<Query>),
    Exists(Box<Query>),
    /// The name after `IN`: a table, unless a column or an alias has it.
    Set(TableName),
    /// `TABLE t` as an argument.
    Table(Box<Query>),
}

#[derive(Debug)]
pub struct Query {
    pub ctes: Vec<Cte>,
    pub recursive: bool,
    pub first: Term,
    pub rest: Vec<SetOperation>,
    /// `ORDER BY` and `LIMIT`, unless a lone `SELECT` has taken them.
    pub clauses: Vec<(Clause, Expr)>,
}

impl From<Term> for Query {
    fn from(first: Term) -> Self {
        Self { ctes: Vec::new(), recursive: false, first, rest: Vec::new(), clauses: Vec::new() }
    }
}

#[derive(Debug)]
pub enum Cte {
    Query(Alias, Query),
    /// ClickHouse's `WITH expression AS name`.
    Value(Ident, Expr),
}

#[derive(Debug)]
pub enum Term {
    Select(Box<Select>),
    Values(Vec<Vec<Expr>>),
    Query(Box<Query>),
    /// Several for a multi-insert.
    Writes(Vec<Write>),
}

#[derive(Debug)]
pub struct SetOperation {
    pub at: Position,
    /// The term only takes rows away, as on the right of `EXCEPT`.
    pub subtracts: bool,
    pub by_name: bool,
    /// All but `UNION ALL` do.
    pub compares_rows: bool,
    pub term: Term,
}

#[derive(Debug, Default)]
pub struct Select {
    pub items: Vec<Item>,
    pub into: Option<Destination>,
    pub from: Vec<Join>,
    pub windows: Vec<(Ident, Expr)>,
    pub clauses: Vec<(Clause, Expr)>,
    pub groups_by_all: bool,
    pub is_distinct: bool,
    /// `SELECT AS STRUCT`.
    pub is_struct: bool,
}

impl Select {
    /// `SELECT * FROM from`.
    pub fn everything(from: Vec<Join>) -> Self {
        Self { items: vec![Item::Star(Box::default())], from, ..Self::default() }
    }
}

#[derive(Debug)]
pub enum Destination {
    Table { name: TableName, temporary: bool },
    Variables(Vec<Target>),
    File(TableName),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clause {
    Where,
    ConnectBy,
    GroupBy,
    DistinctOn,
    /// Also `QUALIFY` and `LIMIT`: filters that can name an output.
    Having,
    OrderBy,
}

#[derive(Debug)]
pub enum Item {
    /// Several aliases name the outputs of a generator.
    Value(Expr, Vec<Ident>),
    Star(Box<Star>),
    /// A variable that has no value.
    Unknown,
}

#[derive(Debug, Default)]
pub struct Star {
    pub at: Option<Position>,
    pub qualifier: Vec<Ident>,
    /// A struct that is spread, as in `f(x).*`.
    pub of: Option<Expr>,
    pub except: Vec<Vec<Ident>>,
    pub replace: Vec<(Expr, Ident)>,
    pub rename: Vec<(Ident, Ident)>,
}

#[derive(Debug)]
pub struct Join {
    pub kind: JoinKind,
    pub factor: Factor,
    pub on: Vec<Expr>,
    pub using: Vec<Ident>,
    pub natural: bool,
}

impl Join {
    pub fn new(kind: JoinKind, source: Source, alias: Option<Alias>) -> Self {
        let factor = Factor { source, alias };
        Self { kind, factor, on: Vec::new(), using: Vec::new(), natural: false }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JoinKind {
    /// The first table, or one after a comma.
    Comma,
    /// Inner, cross or left: a `USING` column is the left side's.
    Left,
    Right,
    Full,
    /// Semi or anti: only the left side's columns remain.
    LeftSemi,
    RightSemi,
    /// ClickHouse's `ARRAY JOIN`, whose columns hide those of the same name.
    Array,
}

#[derive(Debug)]
pub struct Factor {
    pub source: Source,
    pub alias: Option<Alias>,
}

#[derive(Clone, Debug)]
pub struct Alias {
    pub name: Ident,
    pub columns: Vec<Ident>,
}

#[derive(Debug)]
pub enum Source {
    Table(TableName),
    Query {
        query: Box<Query>,
        lateral: bool,
    },
    /// Shared by the branches of a multi-insert.
    Joins(Arc<[Join]>),
    Generator(Generator),
    /// A table function that has a definition.
    Call(Call),
    Reshaped(Box<Factor>, Box<Reshape>),
}

/// A function that makes rows.
#[derive(Debug)]
pub struct Generator {
    pub function: Ident,
    pub text: Text,
    pub arguments: Vec<Expr>,
    /// The outputs, when the call itself lists them.
    pub columns: Vec<Ident>,
    /// The column that `WITH ORDINALITY` or `WITH OFFSET` adds.
    pub counter: Option<Name>,
}

#[derive(Debug)]
pub enum Reshape {
    /// `values` is empty when only the data can tell them.
    Pivot {
        aggregates: Vec<(Expr, Option<Ident>)>,
        key: Expr,
        values: Vec<Name>,
    },
    Unpivot {
        values: Vec<Ident>,
        label: Ident,
        groups: Vec<Vec<Expr>>,
    },
    /// Oracle's `MODEL`: each rule, with the measure that it sets.
    Model(Vec<(Ident, Expr)>),
    /// `MATCH_RECOGNIZE`.
    Match {
        clauses: Vec<(Clause, Expr)>,
        measures: Vec<Item>,
        variables: Vec<Ident>,
        all_rows: bool,
    },
}
