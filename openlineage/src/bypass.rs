//! Taking datasets out of a run's flows, and joining what fed them to what they fed.

use std::{
    collections::{BTreeMap, BTreeSet},
    mem::take,
};

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use veinway_model::ColumnUse;

use crate::{ColumnFlow, Flows, read::MAX_EDGES};

/// Joining can multiply edges. Past this much work, a run keeps only its table lineage.
const MAX_STEPS: usize = 10 * MAX_EDGES;

/// A dataset's column in lower case or, with none, its choice of rows.
type Node = (i64, Option<String>);

impl Flows {
    /// Bypasses the tables that the run made, read and dropped.
    pub fn bypass_temporary(&mut self) {
        let gone = self.created.intersection(&self.dropped);
        let gone: BTreeSet<_> = gone.filter(|table| self.inputs.contains(table)).copied().collect();
        if !self.outputs.is_subset(&gone) {
            self.bypass(&gone);
        }
    }

    pub fn bypass(&mut self, gone: &BTreeSet<i64>) {
        if gone.is_empty() {
            return;
        }
        let written: BTreeSet<_> = self.outputs.intersection(gone).copied().collect();
        for datasets in [&mut self.inputs, &mut self.outputs, &mut self.created, &mut self.dropped]
        {
            datasets.retain(|dataset| !gone.contains(dataset));
        }
        self.columns = joined(&take(&mut self.columns), gone).unwrap_or_default();

        let (stated, mut steps) = (take(&mut self.stated), 0);
        for output in stated.keys().filter(|output| !gone.contains(output)) {
            let inputs = stated_inputs(*output, &stated, gone, &written, &mut steps);
            self.stated.extend(inputs.map(|inputs| (*output, inputs)));
        }
    }
}

/// `None` if any of the run's inputs could be among them.
fn stated_inputs(
    output: i64,
    stated: &BTreeMap<i64, BTreeSet<i64>>,
    gone: &BTreeSet<i64>,
    written: &BTreeSet<i64>,
    steps: &mut usize,
) -> Option<BTreeSet<i64>> {
    let (mut reached, mut open) = (BTreeSet::new(), vec![output]);
    while let Some(dataset) = open.pop() {
        for &input in stated.get(&dataset)? {
            *steps = Some(*steps + 1).filter(|steps| *steps <= MAX_STEPS)?;
            open.extend((reached.insert(input) && written.contains(&input)).then_some(input));
        }
    }
    Some(&reached - gone)
}

/// `None` if there would be too many.
fn joined(all: &BTreeSet<ColumnFlow>, gone: &BTreeSet<i64>) -> Option<BTreeSet<ColumnFlow>> {
    let target = |flow: &&ColumnFlow| (flow.to, flow.to_column.as_deref().map(str::to_lowercase));
    let (inner, last): (Vec<_>, Vec<_>) = all.iter().partition(|flow| gone.contains(&flow.to));
    let feeding: FxHashMap<Node, Vec<_>> =
        inner.into_iter().into_group_map_by(target).into_iter().collect();

    let mut open = last.into_iter().cloned().collect_vec();
    let (mut seen, mut flows, mut steps) = (FxHashSet::default(), BTreeSet::new(), 0);
    while let Some(flow) = open.pop() {
        if !gone.contains(&flow.from) {
            flows.insert(flow);
            continue;
        }
        let column = (flow.from, Some(flow.from_column.to_lowercase()));
        let end = (flow.to, flow.to_column.clone(), flow.usage);
        if seen.insert((column.clone(), end)) {
            for earlier in feeding.get(&column).into_iter().flatten() {
                let is_direct = flow.usage == ColumnUse::Direct;
                let inherited = earlier.expression.clone().filter(|_| is_direct);
                open.push(ColumnFlow {
                    from: earlier.from,
                    from_column: earlier.from_column.clone(),
                    expression: flow.expression.clone().or(inherited),
                    ..flow.clone()
                });
            }
        }
        // What chose the rows of the table between has chosen those of the output too.
        let rows = (flow.from, None);
        if seen.insert((rows.clone(), (flow.to, None, ColumnUse::Filter))) {
            let choices = feeding.get(&rows).into_iter().flatten();
            open.extend(choices.map(|choice| ColumnFlow { to: flow.to, ..(*choice).clone() }));
        }
        steps += 1;
        if steps + open.len() + flows.len() > MAX_STEPS {
            return None;
        }
    }
    Some(flows).filter(|flows| flows.len() <= MAX_EDGES)
}
