//! What a name can mean at one place in a query.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::columns::Columns;
use super::graph::NodeId;
use super::tables::Place;
use crate::name::Name;
use crate::syntax::tree::Ident;

/// The names that one `SELECT` brings into scope.
#[derive(Default)]
pub struct Frame {
    pub bindings: Vec<Binding>,
    /// What `*` gives, and where a bare name is looked up. `USING` makes it differ from the bindings.
    pub visible: Vec<Rc<Columns>>,
    pub aliases: FxHashMap<Name, NodeId>,
    pub windows: FxHashMap<Name, NodeId>,
    /// Whether `CONNECT BY` supplies `LEVEL`.
    pub is_hierarchical: bool,
    /// The expression stands outside any query, where a name can only be a variable's.
    pub is_procedural: bool,
}

/// One table, subquery or generator of a `FROM` clause.
#[derive(Clone)]
pub struct Binding {
    pub alias: Option<Name>,
    /// The name that was written for it, if it is a table, CTE or function.
    pub own_name: Option<Name>,
    pub place: Option<Place>,
    pub is_generator: bool,
    pub columns: Rc<Columns>,
    pub rows: NodeId,
}

impl Binding {
    pub fn new(alias: Option<Name>, columns: Rc<Columns>, rows: NodeId) -> Self {
        Self { alias, own_name: None, place: None, is_generator: false, columns, rows }
    }

    pub fn name(&self) -> Option<&Name> {
        self.alias.as_ref().or(self.own_name.as_ref())
    }

    pub fn is_called(&self, name: &Ident) -> bool {
        self.name() == Some(&name.name)
    }
}

impl Frame {
    pub fn of(binding: Binding) -> Self {
        Self { visible: vec![binding.columns.clone()], bindings: vec![binding], ..Self::default() }
    }
}

/// How the aliases of the select list rank against columns.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Aliases {
    Hidden,
    /// After known columns, where an alias is unusual: in the select list or `WHERE`.
    Lateral,
    /// After known columns.
    Second,
    First,
}

#[derive(Clone, Copy)]
pub struct Scope<'s> {
    pub frame: &'s Frame,
    pub aliases: Aliases,
    pub outer: Option<&'s Scope<'s>>,
}

impl<'s> Scope<'s> {
    pub fn of(frame: &'s Frame, outer: Option<&'s Scope<'s>>) -> Self {
        Self { frame, aliases: Aliases::Hidden, outer }
    }

    /// This scope, then each one around it.
    pub fn outwards(&self) -> impl Iterator<Item = &Scope<'s>> {
        std::iter::successors(Some(self), |scope| scope.outer)
    }
}
