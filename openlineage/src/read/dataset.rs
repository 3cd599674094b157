//! An event's datasets: their names, and whether they still exist.

use std::{
    fmt::{self, Display, Formatter},
    mem::take,
};

use super::{
    MAX_DATASETS, Reader,
    check::{self, Result, under},
    facets,
    lineage::Lineage,
    transient::Nature,
    wire::{self, EventType, Facet},
};
use crate::{Fact, Identifier, Subject};

const MAX_SYMLINKS: usize = 20;

/// Where a dataset is in its event.
#[derive(Clone, Copy)]
pub enum Place {
    Input(usize),
    Output(usize),
    /// It is what a dataset event is about.
    Alone,
}

impl Display for Place {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Input(index) => write!(out, "inputs[{index}]"),
            Self::Output(index) => write!(out, "outputs[{index}]"),
            Self::Alone => out.write_str("dataset"),
        }
    }
}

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
            let (key, lineage) = self.dataset(output, Place::Output(index))?;
            self.flows.outputs.insert(key);
            traced.push((key, lineage));
        }
        for (index, input) in inputs.into_iter().enumerate() {
            let (key, _) = self.dataset(input, Place::Input(index))?;
            self.flows.inputs.insert(key);
        }
        // Only now are all the names known by which lineage may refer to a dataset.
        for (index, (key, lineage)) in traced.into_iter().enumerate() {
            self.lineage(key, lineage, Place::Output(index));
        }
        Ok(())
    }

    /// Returns its key, and the facets that tell where its data comes from.
    pub(super) fn dataset(&mut self, given: wire::Dataset, place: Place) -> Result<(i64, Lineage)> {
        let wire::Dataset { namespace, name, mut facets, input_facets } = given;
        under(place, check::identifier(&namespace, &name))?;
        let links = take(&mut facets.symlinks).read(symlinks);
        let links = self.ignored.unless_bad(format_args!("{place}.facets.symlinks"), links);
        let mut names = links.unwrap_or_default();
        names.push(Identifier::dataset(&namespace, &name, false));
        let key = names.iter().min().map_or(0, Identifier::key);
        self.note_nature(key, &facets);

        let change = take(&mut facets.lifecycle_state_change).read(|facet| Ok(facet.or_blank()));
        let wire::Lifecycle { lifecycle_state_change: change, previous_identifier, .. } = self
            .ignored
            .unless_bad(format_args!("{place}.facets.lifecycleStateChange"), change)
            .unwrap_or_default();
        let lineage = Lineage {
            columns: take(&mut facets.column_lineage),
            stated: take(&mut facets.lineage),
            former: previous_identifier.filter(|_| change == "RENAME"),
        };
        let existence = self.existence(change == "DROP");
        if matches!(place, Place::Output(_)) {
            let is_new = matches!(change.as_str(), "CREATE" | "OVERWRITE");
            self.flows.created.extend(is_new.then_some(key));
            self.flows.dropped.extend((existence == Some(Fact::IsDropped(true))).then_some(key));
        }

        // dbt sends one facet in both places.
        let (part, tests) = match input_facets.data_quality_assertions {
            tests if tests.is_present() => ("inputFacets", tests),
            _ => ("facets", take(&mut facets.data_quality_assertions)),
        };
        let tests = tests.read(|tests| self.assertions(key, tests));
        self.ignored.unless_bad(format_args!("{place}.{part}.dataQualityAssertions"), tests);
        if input_facets.data_quality_metrics.is_present() {
            facets.data_quality_metrics = input_facets.data_quality_metrics;
        }

        let mut facts =
            facets::of_dataset(facets, &format_args!("{place}.facets"), &mut self.ignored);
        // An event that reads what it also writes or drops speaks of that through its output.
        if !(matches!(place, Place::Input(_)) && self.flows.outputs.contains(&key)) {
            facts.extend(existence);
        }
        self.subjects.push(Subject::new(names, facts));
        self.keys.insert((namespace, name), key);
        Ok((key, lineage))
    }

    fn note_nature(&mut self, key: i64, facets: &wire::DatasetFacets) {
        let nature = match facets.dbt_model.get().map(|model| model.config.materialized.as_str()) {
            Some("ephemeral") => Nature::Ephemeral,
            Some("test") => Nature::Test,
            _ if facets.dataset_type.get().is_some_and(|facet| facet.sub_type == "TEMPORARY") => {
                Nature::Temporary
            }
            _ => Nature::Ordinary,
        };
        let known = self.listed.entry(key).or_insert(nature);
        *known = nature.max(*known);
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

fn symlinks(facet: wire::Symlinks) -> Result<Vec<Identifier>> {
    let links = facet.or_blank().identifiers;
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
