//! The expression of an edge: that of the target column, with each name of a CTE's, a subquery's or
//! a variable's value replaced by what computes it. Of a `UNION`, only the branches in which the
//! edge's source stands are shown.

use std::borrow::Cow;
use std::ops::Range;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::graph::{Graph, Hole, Node, NodeId, Step};
use crate::limits::{MAX_EXPRESSION_BYTES, excerpt, with_stack};
use crate::script::Shared;

/// The work that all of a script's expressions may take. Past it, an edge shows only its last step.
const MAX_STEPS: usize = 4_000_000;

/// How a value is written.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Written<'a> {
    text: Cow<'a, str>,
    /// Otherwise it is a column's name.
    computes: bool,
}

#[derive(Clone)]
enum Shown<'a> {
    /// Nothing if its name says as much.
    Always(Option<Written<'a>>),
    DependsOnSource,
}

pub struct Expressions<'a> {
    script: &'a Shared,
    known: FxHashMap<NodeId, Shown<'a>>,
    /// The nodes of the columns of each `UNION`, in order.
    pub unions: Vec<Range<NodeId>>,
    steps: usize,
}

/// The ways from a target column to one of its sources.
#[derive(Default)]
struct Ways<'a> {
    source: NodeId,
    leads_there: FxHashMap<NodeId, bool>,
    /// For each `UNION`, the branches that they take.
    branches: FxHashMap<usize, Vec<usize>>,
    written: FxHashMap<NodeId, Option<Written<'a>>>,
}

impl<'a> Expressions<'a> {
    pub fn new(script: &'a Shared) -> Self {
        Self { script, known: FxHashMap::default(), unions: Vec::new(), steps: 0 }
    }

    /// Nothing for a plain copy. It fails once there has been too much work.
    pub fn of(
        &mut self,
        graph: &Graph,
        root: NodeId,
        source: NodeId,
    ) -> Result<Option<String>, ()> {
        let written = match self.shown(graph, root) {
            Shown::Always(written) => written,
            Shown::DependsOnSource => {
                let mut ways = Ways { source, ..Ways::default() };
                self.explore(graph, root, &mut ways);
                self.along(graph, root, &mut ways)
            }
        };
        if self.steps > MAX_STEPS {
            return Err(());
        }
        Ok(written
            .filter(|written| written.computes)
            .map(|written| excerpt(&written.text, MAX_EXPRESSION_BYTES)))
    }

    fn text(&self, step: &Step) -> &'a str {
        step.text.of(&self.script.sources[step.text.source as usize])
    }

    /// The one input of a node that only passes it on.
    fn passed_on(&self, graph: &Graph, node: NodeId) -> Option<NodeId> {
        match (&graph.nodes()[node], graph.nodes()[node].inputs()) {
            (Node::Step(step), &[input]) if !step.computes || self.text(step).is_empty() => {
                (!matches!(graph.nodes()[input], Node::Column { .. })).then_some(input)
            }
            (Node::Struct { .. }, &[input]) => Some(input),
            _ => None,
        }
    }

    fn shown(&mut self, graph: &Graph, node: NodeId) -> Shown<'a> {
        let passed_on = self.passed_on(graph, node);
        match &graph.nodes()[node] {
            Node::Step(step)
                if passed_on.is_none() && (step.holes.is_empty() || !step.computes) =>
            {
                let written = Written { text: self.text(step).into(), computes: step.computes };
                return Shown::Always(Some(written).filter(|written| !written.text.is_empty()));
            }
            Node::Step(_) | Node::Merge { .. } | Node::Struct { .. } if self.steps <= MAX_STEPS => {
            }
            _ => return Shown::Always(None),
        }
        if let Some(known) = self.known.get(&node) {
            return known.clone();
        }
        // A recursive CTE leads back here, and there its column keeps its name.
        self.known.insert(node, Shown::Always(None));
        let shown = with_stack(|| match (&graph.nodes()[node], passed_on) {
            (_, Some(input)) => self.shown(graph, input),
            (Node::Step(step), _) => {
                let parts = step.holes.iter().map(|hole| match self.shown(graph, hole.node) {
                    Shown::Always(written) => Some(written),
                    Shown::DependsOnSource => None,
                });
                let parts: Option<Vec<_>> = parts.collect();
                parts.map_or(Shown::DependsOnSource, |parts| {
                    Shown::Always(Some(self.filled(step, parts)))
                })
            }
            (Node::Merge { inputs, .. }, _) => {
                let is_empty = |input: &&NodeId| matches!(&graph.nodes()[**input], Node::Merge { inputs, .. } if inputs.is_empty());
                let all = inputs.iter().filter(|input| !is_empty(input)).map(|input| {
                    match self.shown(graph, *input) {
                        Shown::Always(written) => Some(written),
                        Shown::DependsOnSource => None,
                    }
                });
                match all.collect::<Option<Vec<_>>>() {
                    Some(mut all) if all.iter().all_equal() => Shown::Always(all.pop().flatten()),
                    Some(all) if all.iter().flatten().all(|one| !one.computes) => {
                        Shown::Always(None)
                    }
                    _ => Shown::DependsOnSource,
                }
            }
            _ => Shown::Always(None),
        });
        self.known.insert(node, shown.clone());
        shown
    }

    fn union_of(&self, node: NodeId) -> Option<usize> {
        let index = self.unions.partition_point(|columns| columns.end <= node);
        self.unions.get(index).filter(|columns| columns.contains(&node)).map(|_| index)
    }

    fn explore(&mut self, graph: &Graph, node: NodeId, ways: &mut Ways) -> bool {
        let inputs = graph.nodes()[node].inputs();
        self.steps += 1;
        if inputs.is_empty() || self.steps > MAX_STEPS {
            return node == ways.source;
        }
        if let Some(&known) = ways.leads_there.get(&node) {
            return known;
        }
        ways.leads_there.insert(node, false);
        let taken = with_stack(|| {
            inputs.iter().positions(|input| self.explore(graph, *input, ways)).collect_vec()
        });
        let leads_there = !taken.is_empty();
        if let Some(union) = self.union_of(node).filter(|_| leads_there) {
            ways.branches.entry(union).or_insert(taken);
        }
        ways.leads_there.insert(node, leads_there);
        leads_there
    }

    fn along(&mut self, graph: &Graph, node: NodeId, ways: &mut Ways<'a>) -> Option<Written<'a>> {
        if let Shown::Always(written) = self.shown(graph, node) {
            return written;
        }
        if let Some(known) = ways.written.get(&node) {
            return known.clone();
        }
        ways.written.insert(node, None);
        let written = with_stack(|| match (&graph.nodes()[node], self.passed_on(graph, node)) {
            (_, Some(input)) => self.along(graph, input, ways),
            (Node::Step(step), _) => {
                let parts =
                    step.holes.iter().map(|hole| self.along(graph, hole.node, ways)).collect();
                Some(self.filled(step, parts))
            }
            (merge, _) => self.branches(graph, node, merge.inputs(), ways),
        });
        ways.written.insert(node, written.clone());
        written
    }

    fn branches(
        &mut self,
        graph: &Graph,
        node: NodeId,
        inputs: &[NodeId],
        ways: &mut Ways<'a>,
    ) -> Option<Written<'a>> {
        let leads_there =
            |input: &NodeId| *input == ways.source || ways.leads_there.get(input) == Some(&true);
        let mut taken = inputs.iter().copied().filter(leads_there).collect_vec();
        if taken.is_empty() {
            let same = ways.branches.get(&self.union_of(node)?)?;
            taken.extend(same.iter().filter_map(|branch| inputs.get(*branch)));
        }
        let mut all = taken
            .into_iter()
            .filter_map(|input| self.along(graph, input, ways))
            .unique()
            .collect_vec();
        self.steps += all.iter().map(|one| one.text.len() / 16).sum::<usize>();
        if all.len() < 2 || all.iter().all(|one| !one.computes) {
            return all.pop();
        }
        let text = excerpt(&all.iter().map(|one| &one.text).join(" UNION "), MAX_EXPRESSION_BYTES);
        Some(Written { text: text.into(), computes: true })
    }

    /// The text of `step` with `parts` in its holes, or as it was written if that would be too long.
    fn filled(&mut self, step: &Step, parts: Vec<Option<Written>>) -> Written<'a> {
        let (whole, origin) = (self.text(step), step.text.bytes.start);
        let (mut text, mut done) = (String::new(), 0);
        for (Hole { bytes, .. }, part) in step.holes.iter().zip(parts) {
            let (start, end) = ((bytes.start - origin) as usize, (bytes.end - origin) as usize);
            let (Some(part), Some(before), Some(name)) =
                (part, whole.get(done..start), whole.get(start..end))
            else {
                continue;
            };
            if text.len() > MAX_EXPRESSION_BYTES
                || !part.computes && last_part(&part.text).eq_ignore_ascii_case(last_part(name))
            {
                continue;
            }
            let is_enclosed = whole[..start].trim_end().ends_with(['(', ','])
                && whole[end..].trim_start().starts_with([')', ','])
                || name.len() == whole.len();
            let (open, close) =
                if is_enclosed || is_operand(&part.text) { ("", "") } else { ("(", ")") };
            text.extend([before, open, &part.text, close]);
            done = end;
        }
        self.steps += step.holes.len() + text.len() / 16;
        let is_changed = done > 0 && text.len() + whole.len() - done <= MAX_EXPRESSION_BYTES;
        Written {
            text: if is_changed { (text + &whole[done..]).into() } else { whole.into() },
            computes: true,
        }
    }
}

fn last_part(name: &str) -> &str {
    name.rsplit('.').next().unwrap_or(name)
}

/// Whether an expression can stand beside an operator with no parentheses around it.
fn is_operand(text: &str) -> bool {
    let (mut depth, mut is_quoted) = (0, false);
    text.chars().all(|ch| {
        is_quoted ^= ch == '\'';
        depth +=
            i32::from(!is_quoted && "([".contains(ch)) - i32::from(!is_quoted && ")]".contains(ch));
        is_quoted || depth > 0 || ch.is_alphanumeric() || "_.'\"`)]@$".contains(ch)
    })
}
