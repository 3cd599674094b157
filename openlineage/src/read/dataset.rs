//! An event's datasets: their names, and whether they still exist.

use super::{
    MAX_DATASETS, Reader,
    check::{self, Result, under},
    facets,
    lineage::Lineage,
    wire::{self, EventType, Facet},
};
use crate::{Fact, Identifier, Subject};

const MAX_SYMLINKS: usize = 20;

impl Reader {
    pub(super) fn datasets(
        &mut self,
        inputs: Vec<wire::Dataset>,
        outputs: Vec<wire::Dataset>,
    ) -> Result<()> {
        check::at_most("inputs", inputs.len(), MAX_DATASETS, "datasets")?;
        check::at_most("outputs", outputs.len(), MAX_DATASETS, "datasets")?;
        let mut traced = Vec::new();
        for (index, output) in outputs.into_iter().enumerate() {
            let output = self.dataset(output, false);
            let (key, lineage) = under(format_args!("outputs[{index}]"), output)?;
            self.flows.outputs.insert(key);
            traced.push((key, lineage));
        }
        for (index, input) in inputs.into_iter().enumerate() {
            let (key, _) = under(format_args!("inputs[{index}]"), self.dataset(input, true))?;
            self.flows.inputs.insert(key);
        }
        // Only now are all the names known by which lineage may refer to a dataset.
        for (index, (key, lineage)) in traced.into_iter().enumerate() {
            under(format_args!("outputs[{index}].facets"), self.lineage(key, lineage))?;
        }
        Ok(())
    }

    /// Returns its key, and the facets that tell where its data comes from.
    pub(super) fn dataset(
        &mut self,
        dataset: wire::Dataset,
        is_input: bool,
    ) -> Result<(i64, Lineage)> {
        let wire::Dataset { namespace, name, mut facets, input_facets } = dataset;
        check::identifier(&namespace, &name)?;
        let mut names = under("facets.symlinks", symlinks(facets.symlinks.take()))?;
        names.push(Identifier::dataset(&namespace, &name, false));
        let key = names.iter().min().map_or(0, Identifier::key);

        let lifecycle = facets.lifecycle_state_change.take().unwrap_or_default().or_blank();
        let is_renamed = lifecycle.lifecycle_state_change == "RENAME";
        let former = lifecycle.previous_identifier.filter(|_| is_renamed && !is_input);
        let lineage = Lineage {
            columns: facets.column_lineage.take(),
            stated: facets.lineage.take(),
            former,
        };

        // dbt sends one facet in both places.
        let (place, assertions) = match input_facets.data_quality_assertions {
            Some(assertions) => ("inputFacets", Some(assertions)),
            None => ("facets", facets.data_quality_assertions.take()),
        };
        under(place, self.assertions(key, assertions))?;
        facets.data_quality_metrics =
            input_facets.data_quality_metrics.or(facets.data_quality_metrics);

        let mut facts = under("facets", facets::of_dataset(facets))?;
        // An event that reads what it also writes or drops speaks of that through its output.
        if !(is_input && self.flows.outputs.contains(&key)) {
            facts.extend(self.existence(lifecycle.lifecycle_state_change == "DROP"));
        }
        self.subjects.push(Subject::new(names, facts));
        self.keys.insert((namespace, name), key);
        Ok((key, lineage))
    }

    /// A run that has only begun, or has failed, proves nothing either way.
    pub(super) fn existence(&self, is_dropped: bool) -> Option<Fact> {
        let is_proof = match self.event_type {
            None | Some(EventType::Complete) => true,
            Some(EventType::Running) => !is_dropped,
            Some(_) => false,
        };
        is_proof.then_some(Fact::IsDropped(is_dropped))
    }

    /// The key of a dataset that a facet refers to, which the event need not list.
    pub(super) fn referred(&mut self, namespace: String, name: String) -> Result<i64> {
        let spelling = (namespace, name);
        if let Some(key) = self.keys.get(&spelling) {
            return Ok(*key);
        }
        check::identifier(&spelling.0, &spelling.1)?;
        check::at_most("name", self.keys.len() + 1, 2 * MAX_DATASETS, "datasets up to here")?;
        let name = Identifier::dataset(&spelling.0, &spelling.1, false);
        let key = name.key();
        self.subjects.push(Subject::new(vec![name], Vec::new()));
        self.keys.insert(spelling, key);
        Ok(key)
    }
}

fn symlinks(facet: Option<wire::Symlinks>) -> Result<Vec<Identifier>> {
    let links = facet.unwrap_or_default().or_blank().identifiers;
    check::at_most("identifiers", links.len(), MAX_SYMLINKS, "names")?;
    let read = |(index, link): (usize, wire::Symlink)| {
        under(
            format_args!("identifiers[{index}]"),
            check::identifier(&link.namespace, &link.name),
        )?;
        let is_table = link.r#type.eq_ignore_ascii_case("table");
        Ok(Identifier::dataset(&link.namespace, &link.name, is_table))
    };
    links.into_iter().enumerate().map(read).collect()
}
