//! The columns of a table or query, of which some may be unknown.

use std::cell::OnceCell;
use std::rc::Rc;

use itertools::{Either, Itertools};
use rustc_hash::FxHashMap;

use super::graph::NodeId;
use crate::name::Name;
use crate::syntax::tree::TableId;

/// Up to this many fields, a scan is faster than an index.
pub const SCANNED_FIELDS: usize = 48;

/// The result of a query.
#[derive(Clone)]
pub struct Relation {
    pub columns: Rc<Columns>,
    /// Leads to the tables that it reads, and the columns that filter, join, group or sort it.
    pub rows: NodeId,
}

#[derive(Clone)]
pub enum Field {
    Column(Column),
    /// Any number of columns whose names are unknown.
    Rest(Rc<Rest>),
}

#[derive(Clone)]
pub struct Column {
    pub name: Option<Name>,
    pub node: NodeId,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Rest {
    /// A name is the column of that name in each of these tables; a set operation gives several.
    pub tables: Vec<TableId>,
    /// A name also depends on each of these, as a generator's outputs do on its arguments.
    pub values: Vec<NodeId>,
    pub except: Vec<Name>,
}

impl Field {
    pub fn named(name: Name, node: NodeId) -> Self {
        Self::Column(Column { name: Some(name), node })
    }

    pub fn rest_of_table(table: TableId) -> Self {
        Self::Rest(Rc::new(Rest { tables: vec![table], values: Vec::new(), except: Vec::new() }))
    }

    pub fn rest_of_value(value: NodeId) -> Self {
        Self::Rest(Rc::new(Rest { tables: Vec::new(), values: vec![value], except: Vec::new() }))
    }

    pub fn column(&self) -> Option<&Column> {
        match self {
            Self::Column(column) => Some(column),
            Self::Rest(_) => None,
        }
    }

    pub fn name(&self) -> Option<&Name> {
        self.column()?.name.as_ref()
    }

    /// What is left of this field once the columns called `names` are taken out.
    pub fn without(&self, names: &[Name]) -> Option<Self> {
        match self {
            _ if names.is_empty() => Some(self.clone()),
            Self::Column(_) => {
                self.name().is_none_or(|name| !names.contains(name)).then(|| self.clone())
            }
            Self::Rest(rest) => {
                let except = rest.except.iter().chain(names).unique().cloned().collect();
                Some(Self::Rest(Rc::new(Rest { except, ..Rest::clone(rest) })))
            }
        }
    }

    /// The work of copying or searching this field.
    pub fn weight(&self) -> usize {
        match self {
            Self::Column(_) => 1,
            Self::Rest(rest) => rest.weight(),
        }
    }
}

impl Rest {
    pub fn weight(&self) -> usize {
        self.tables.len() + self.values.len() + self.except.len()
    }
}

#[derive(Default)]
pub struct Columns {
    fields: Vec<Field>,
    rests: Vec<Rc<Rest>>,
    /// How many fields come before the first rest.
    placed: usize,
    /// Names that mean something here too, though `*` leaves them out.
    pub implied: Vec<Field>,
    /// It is an unnested array's element, so any name may be one of its fields.
    pub may_have_fields: bool,
    /// What any other name means, though `*` leaves it out: a field of an unnested struct.
    pub fallback: Option<NodeId>,
    positions: OnceCell<FxHashMap<Name, Vec<usize>>>,
}

impl Columns {
    pub fn new(fields: Vec<Field>) -> Rc<Self> {
        Self::with_fallback(fields, None)
    }

    pub fn with_fallback(fields: Vec<Field>, fallback: Option<NodeId>) -> Rc<Self> {
        Rc::new(Self::of(fields, fallback))
    }

    pub fn of(mut fields: Vec<Field>, fallback: Option<NodeId>) -> Self {
        let rest = |field: &Field| match field {
            Field::Rest(rest) => Some(rest.clone()),
            Field::Column(_) => None,
        };
        // Without this, `SELECT * FROM c a, c b` doubles an unknown table at each CTE.
        fields.dedup_by(|a, b| rest(a).is_some_and(|a| Some(a) == rest(b)));
        let rests = fields.iter().filter_map(rest).unique().collect();
        let placed = fields.iter().map_while(Field::column).count();
        Self { fields, rests, placed, fallback, ..Self::default() }
    }

    pub fn implied(&self, name: &Name) -> Option<NodeId> {
        Some(self.implied.iter().find(|field| field.name() == Some(name))?.column()?.node)
    }

    pub fn fields(&self) -> &[Field] {
        &self.fields
    }

    pub fn rests(&self) -> &[Rc<Rest>] {
        &self.rests
    }

    /// Whether every column is known.
    pub fn is_closed(&self) -> bool {
        self.rests.is_empty()
    }

    pub fn known(&self) -> impl Iterator<Item = &Column> {
        self.fields.iter().filter_map(Field::column)
    }

    /// The columns before the first unknown one, whose positions are therefore known.
    pub fn leading(&self) -> impl Iterator<Item = &Column> {
        self.fields.iter().map_while(Field::column)
    }

    pub fn at(&self, position: usize) -> Option<&Column> {
        self.fields[..self.placed].get(position)?.column()
    }

    pub fn names(&self) -> impl Iterator<Item = &Name> {
        self.fields.iter().filter_map(Field::name)
    }

    /// Every value that is known to be here.
    pub fn nodes(&self) -> impl Iterator<Item = NodeId> {
        let unnamed = self.rests.iter().flat_map(|rest| rest.values.iter().copied());
        self.known().map(|column| column.node).chain(unnamed)
    }

    /// The known columns called `name`, in any case.
    pub fn find<'c>(&'c self, name: &Name) -> impl Iterator<Item = &'c Column> {
        if self.fields.len() <= SCANNED_FIELDS {
            return Either::Left(
                self.known().filter(move |column| column.name.as_ref() == Some(name)),
            );
        }
        let positions = self.positions.get_or_init(|| {
            let mut positions = FxHashMap::<Name, Vec<usize>>::default();
            for (position, field) in self.fields.iter().enumerate() {
                if let Some(name) = field.name() {
                    positions.entry(name.clone()).or_default().push(position);
                }
            }
            positions
        });
        Either::Right(
            positions
                .get(name)
                .into_iter()
                .flatten()
                .filter_map(|&position| self.fields[position].column()),
        )
    }
}
