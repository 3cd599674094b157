//! The questions that can be asked of any [`Frontier`].

mod impact;
mod levels;
mod lineage;
mod origins;
mod path;

pub use impact::*;
pub use lineage::*;
pub use origins::*;
pub use path::*;

use crate::Frontier;

/// The default for [`Walk::max_visited`].
pub const MAX_VISITED: usize = 2_000_000;

/// Walks over one graph.
#[derive(Clone, Copy)]
pub struct Walk<'a> {
    graph: &'a dyn Frontier,
    max_visited: usize,
}

impl<'a> Walk<'a> {
    pub fn new(graph: &'a dyn Frontier) -> Self {
        Self { graph, max_visited: MAX_VISITED }
    }

    /// A walk that has visited more nodes than this begins no further level, and says `truncated`.
    pub fn max_visited(self, max_visited: usize) -> Self {
        Self { max_visited, ..self }
    }
}
