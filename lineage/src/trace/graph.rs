//! What flows into what. A recursive CTE makes a cycle, so every walk marks where it has been.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use veinway_model::{CasePolicy, ColumnUse};

use super::columns::Columns;
use crate::name::Name;
use crate::syntax::tree::{Stretch, TableId, Text};

pub type NodeId = usize;

/// The most sources that a summary holds.
const MAX_SUMMARY: usize = 64;

pub enum Node {
    Column {
        table: TableId,
        name: Name,
    },
    /// One mention of a table whose rows are read.
    Table(TableId),
    Constant(Text),
    Unknown(Name),
    Step(Step),
    /// A struct, a row or a record. As one value, it is all of `inputs`.
    Struct {
        fields: Rc<Columns>,
        inputs: Vec<NodeId>,
    },
    /// A value that is any or all of `inputs`. The label is for derivation trees.
    Merge {
        label: &'static str,
        inputs: Vec<NodeId>,
    },
    /// `inputs` decide rows rather than values.
    Use {
        usage: ColumnUse,
        inputs: Vec<NodeId>,
    },
}

pub struct Step {
    pub name: Option<Name>,
    pub text: Text,
    pub computes: bool,
    /// Whether a struct among its inputs comes out with the same fields.
    pub keeps_fields: bool,
    pub inputs: Vec<NodeId>,
    /// In the order of its text.
    pub holes: Vec<Hole>,
}

/// A name in a step's text that stands for a value which is computed elsewhere.
#[derive(Clone, Copy)]
pub struct Hole {
    pub bytes: Stretch,
    pub node: NodeId,
}

impl Step {
    pub fn computed(text: Text, inputs: Vec<NodeId>) -> Self {
        Self { name: None, text, computes: true, keeps_fields: false, inputs, holes: Vec::new() }
    }
}

impl Node {
    pub fn inputs(&self) -> &[NodeId] {
        match self {
            Self::Step(Step { inputs, .. })
            | Self::Struct { inputs, .. }
            | Self::Merge { inputs, .. }
            | Self::Use { inputs, .. } => inputs,
            _ => &[],
        }
    }
}

/// A column or table that a walk has reached.
#[derive(Clone, Copy)]
pub struct Reached {
    pub node: NodeId,
    pub usage: ColumnUse,
    /// The computing step nearest to the walk's start.
    pub expression: Option<Text>,
}

#[derive(Clone, Default)]
enum Summary {
    #[default]
    None,
    Sources(Rc<[Reached]>),
    TooMany,
}

/// The walk that last came by, and a bit for each use under which it did.
#[derive(Clone, Copy, Default)]
struct Mark {
    walk: u32,
    usages: u8,
}

pub struct Graph {
    nodes: Vec<Node>,
    marks: Vec<Mark>,
    summaries: Vec<Summary>,
    walks: u32,
    case: CasePolicy,
    /// A column's node under each of its spellings.
    columns: FxHashMap<(TableId, Name), Vec<NodeId>>,
    steps: usize,
    max_steps: usize,
    has_structs: bool,
}

impl Graph {
    pub fn new(case: CasePolicy, max_steps: usize) -> Self {
        let (nodes, columns) = (Vec::with_capacity(256), FxHashMap::default());
        let (marks, summaries) = Default::default();
        Self {
            nodes,
            marks,
            summaries,
            walks: 0,
            case,
            columns,
            steps: 0,
            max_steps,
            has_structs: false,
        }
    }

    /// Counts work. Once there has been too much, this is false, and callers do nothing more.
    pub fn spend(&mut self, steps: usize) -> bool {
        self.steps = self.steps.saturating_add(steps);
        !self.is_exhausted()
    }

    pub fn is_exhausted(&self) -> bool {
        self.steps > self.max_steps
    }

    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    pub fn add(&mut self, node: Node) -> NodeId {
        self.spend(16 + node.inputs().len());
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    pub fn merge(&mut self, label: &'static str, inputs: Vec<NodeId>) -> NodeId {
        match inputs[..] {
            [only] => only,
            _ => self.add(Node::Merge { label, inputs }),
        }
    }

    pub fn add_struct(&mut self, fields: Rc<Columns>) -> NodeId {
        self.has_structs = true;
        let inputs = fields.nodes().chain(fields.fallback).collect();
        self.add(Node::Struct { fields, inputs })
    }

    pub fn has_structs(&self) -> bool {
        self.has_structs
    }

    /// A merge whose inputs come later.
    pub fn open_merge(&mut self, label: &'static str) -> NodeId {
        self.add(Node::Merge { label, inputs: Vec::new() })
    }

    pub fn connect(&mut self, node: NodeId, more: impl IntoIterator<Item = NodeId>) {
        if let Node::Merge { inputs, .. } = &mut self.nodes[node] {
            inputs.extend(more);
        }
    }

    /// Takes back a mention that turned out to name a statement's target.
    pub fn unread(&mut self, node: NodeId) {
        if matches!(self.nodes[node], Node::Table(_)) {
            self.nodes[node] = Node::Merge { label: "", inputs: Vec::new() };
        }
    }

    /// The one node of a lasting table's column.
    pub fn column(&mut self, table: TableId, name: &Name) -> NodeId {
        if self.is_exhausted() {
            return self.add(Node::Unknown(name.clone()));
        }
        let spellings = self.columns.entry((table, name.clone())).or_default();
        self.steps += spellings.len();
        let is_same = |node: &&NodeId| matches!(&self.nodes[**node], Node::Column { name: known, .. } if self.case.same(known.text(), name.text()));
        if let Some(&node) = spellings.iter().find(is_same) {
            return node;
        }
        spellings.push(self.nodes.len());
        self.add(Node::Column { table, name: name.clone() })
    }

    /// Whether the script has already shown that `table` has this column.
    pub fn has_column(&self, table: TableId, name: &Name) -> bool {
        self.columns.contains_key(&(table, name.clone()))
    }

    /// The columns and tables behind `root`.
    pub fn sources(&mut self, root: NodeId) -> Vec<Reached> {
        self.walk(root, false).unwrap_or_default()
    }

    /// Lets later walks stop at `node`, which keeps a long chain of statements linear.
    /// Nothing behind `node` may gain an input afterwards.
    pub fn summarize(&mut self, node: NodeId) {
        if !self.nodes[node].inputs().is_empty() {
            let sources = self.walk(node, true).filter(|sources| sources.len() <= MAX_SUMMARY);
            self.summaries[node] =
                sources.map_or(Summary::TooMany, |sources| Summary::Sources(sources.into()));
        }
    }

    fn walk(&mut self, root: NodeId, only_if_few: bool) -> Option<Vec<Reached>> {
        self.marks.resize(self.nodes.len(), Mark::default());
        self.summaries.resize(self.nodes.len(), Summary::None);
        self.walks += 1;
        let mut reached = Vec::new();
        let mut stack = vec![Reached { node: root, usage: ColumnUse::Direct, expression: None }];
        while let Some(mut here) = stack.pop() {
            if !self.spend(1) {
                return None;
            }
            let mark = &mut self.marks[here.node];
            let seen = if mark.walk == self.walks { mark.usages } else { 0 };
            *mark = Mark { walk: self.walks, usages: seen | 1 << here.usage as u8 };
            if mark.usages == seen {
                continue;
            }
            match &self.summaries[here.node] {
                Summary::Sources(sources) => {
                    stack.extend(sources.iter().rev().map(|source| Reached {
                        node: source.node,
                        usage: if here.usage == ColumnUse::Direct {
                            source.usage
                        } else {
                            here.usage
                        },
                        expression: here.expression.or(source.expression),
                    }));
                    continue;
                }
                Summary::TooMany if only_if_few => return None,
                _ => {}
            }
            let node = &self.nodes[here.node];
            match node {
                Node::Column { .. } | Node::Table(_) => reached.push(here),
                Node::Step(Step { text, computes: true, .. }) => {
                    here.expression = here.expression.or(Some(*text))
                }
                Node::Use { usage, .. } => here.usage = *usage,
                _ => {}
            }
            stack.extend(node.inputs().iter().rev().map(|&node| Reached { node, ..here }));
        }
        Some(reached)
    }
}
