//! What a run read and wrote.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use veinway_model::ColumnUse;

use crate::Sql;

/// Datasets are numbers here: their keys or, once [mapped](Self::map), their assets' ids.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Flows {
    pub inputs: BTreeSet<i64>,
    pub outputs: BTreeSet<i64>,
    /// The outputs whose inputs are spelled out, by the lineage facet.
    pub stated: BTreeMap<i64, BTreeSet<i64>>,
    pub columns: BTreeSet<ColumnFlow>,
    /// What [corrects](Self::correct) `columns`, or stands in for them.
    pub sql: Option<Sql>,
    // Digests of this JSON are stored, so what says nothing is left out of it.
    #[serde(default, skip_serializing_if = "Basis::is_unknown")]
    pub basis: Basis,
    /// The outputs that hold no rows from before the run.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub created: BTreeSet<i64>,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub dropped: BTreeSet<i64>,
}

/// How a producer came by its column lineage.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub enum Basis {
    #[default]
    Unknown,
    /// From the SQL alone, with no schemas. It gives a bare column to the first table of a join.
    Parser,
    /// From the plan that the engine ran.
    Plan,
}

impl Basis {
    fn is_unknown(&self) -> bool {
        *self == Self::Unknown
    }
}

/// What a run's later event replaces, where all else adds up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Part {
    Sql,
    /// The columns and stated inputs of this output.
    Lineage(i64),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ColumnFlow {
    pub from: i64,
    pub from_column: String,
    pub to: i64,
    /// Given for [`ColumnUse::Direct`] only.
    pub to_column: Option<String>,
    pub usage: ColumnUse,
    pub expression: Option<String>,
}

impl Flows {
    pub fn datasets(&self) -> impl Iterator<Item = i64> {
        self.inputs.union(&self.outputs).copied()
    }

    /// Each dataset and column that column lineage names, with repeats.
    pub fn named_columns(&self) -> impl Iterator<Item = (i64, &str)> {
        self.columns.iter().flat_map(|flow| {
            let to = flow.to_column.as_deref().map(|column| (flow.to, column));
            to.into_iter().chain([(flow.from, flow.from_column.as_str())])
        })
    }

    pub fn has_datasets(&self) -> bool {
        self.datasets().next().is_some()
    }

    /// Adds the datasets of `other`, and takes these parts from it.
    pub fn add(&mut self, other: &Self, parts: &BTreeSet<Part>) {
        self.inputs.extend(&other.inputs);
        self.outputs.extend(&other.outputs);
        self.created.extend(&other.created);
        self.dropped.extend(&other.dropped);
        self.basis = self.basis.max(other.basis);
        let is_replaced = |output: i64| parts.contains(&Part::Lineage(output));
        self.columns.retain(|flow| !is_replaced(flow.to));
        self.columns.extend(other.columns.iter().filter(|flow| is_replaced(flow.to)).cloned());
        self.stated.retain(|output, _| !is_replaced(*output));
        self.stated.extend(other.stated.clone().into_iter().filter(|(to, _)| is_replaced(*to)));
        if parts.contains(&Part::Sql) {
            self.sql = other.sql.clone();
        }
    }

    /// Whether it says all that `part` does. A run that has told only a part so far adds no edge.
    pub fn covers(&self, part: &Self) -> bool {
        let is_stated = |(output, inputs): (&i64, &BTreeSet<i64>)| {
            self.stated.get(output).is_some_and(|own| own.is_superset(inputs))
        };
        self.outputs.is_superset(&part.outputs)
            && self.inputs.is_superset(&part.inputs)
            && self.created.is_superset(&part.created)
            && self.dropped.is_superset(&part.dropped)
            && self.columns.is_superset(&part.columns)
            && part.stated.iter().all(is_stated)
            && (part.sql.is_none() || part.sql == self.sql)
    }

    /// The same under other numbers. Several datasets may get the same.
    pub fn map(&self, number: impl Fn(i64) -> i64) -> Self {
        let all = |datasets: &BTreeSet<i64>| -> BTreeSet<i64> {
            datasets.iter().map(|dataset| number(*dataset)).collect()
        };
        let mut stated = BTreeMap::<i64, BTreeSet<i64>>::new();
        for (output, inputs) in &self.stated {
            stated.entry(number(*output)).or_default().extend(all(inputs));
        }
        let column = |flow: &ColumnFlow| ColumnFlow {
            from: number(flow.from),
            to: number(flow.to),
            ..flow.clone()
        };
        let columns = self.columns.iter().map(column).collect();
        Self {
            inputs: all(&self.inputs),
            outputs: all(&self.outputs),
            stated,
            columns,
            sql: self.sql.clone(),
            basis: self.basis,
            created: all(&self.created),
            dropped: all(&self.dropped),
        }
    }

    /// Which input feeds which output. Each feeds every one, unless the event knows better: so
    /// `a → b; c → d` with column lineage does not invent `a → d`.
    pub fn pairs(&self) -> BTreeSet<(i64, i64)> {
        let stated = self.stated.iter().flat_map(|(to, all)| all.iter().map(|from| (*from, *to)));
        let mut pairs: BTreeSet<_> =
            self.columns.iter().map(|flow| (flow.from, flow.to)).chain(stated).collect();
        let (traced_inputs, traced_outputs): (BTreeSet<_>, BTreeSet<_>) =
            pairs.iter().copied().unzip();
        let open = self.outputs.iter().filter(|output| !self.stated.contains_key(output));
        for (to, from) in open.cartesian_product(&self.inputs) {
            if !traced_outputs.contains(to) || !traced_inputs.contains(from) {
                pairs.insert((*from, *to));
            }
        }
        pairs.retain(|(from, to)| from != to);
        pairs
    }
}
