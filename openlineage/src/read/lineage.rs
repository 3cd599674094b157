//! The facets that tell where an output's data comes from.

use std::{
    collections::BTreeMap,
    fmt::Display,
    mem::{replace, take},
};

use veinway_model::ColumnUse;

use super::{
    Fault, MAX_EDGES, Reader,
    check::{self, Result, under},
    dataset::Place,
    json::Given,
    wire::{self, Facet},
};
use crate::{ColumnFlow, Identifier, Part, Subject};

pub struct Lineage {
    pub columns: Given<wire::ColumnLineage>,
    pub stated: Given<wire::DatasetLineage>,
    /// The dataset that was renamed to this one.
    pub former: Option<wire::Name>,
}

impl Reader {
    pub(super) fn lineage(&mut self, output: i64, lineage: Lineage, place: Place) {
        if lineage.columns.get().is_some_and(|facet| facet.is_deleted)
            || lineage.stated.get().is_some_and(|facet| facet.is_deleted)
        {
            self.deleted.insert(Part::Lineage(output));
        }
        self.whole(format_args!("{place}.facets.columnLineage"), lineage.columns, |own, facet| {
            own.fields(output, facet.fields)?;
            for (index, input) in facet.dataset.into_iter().enumerate() {
                own.input(format_args!("dataset[{index}]"), input, output, None, None)?;
            }
            Ok(())
        });
        self.whole(format_args!("{place}.facets.lineage"), lineage.stated, |own, facet| {
            own.stated(output, facet.inputs, facet.fields)
        });
        let renamed = lineage.former.map(|former| self.renamed(former, output));
        let facet = format_args!("{place}.facets.lifecycleStateChange.previousIdentifier");
        self.ignored.unless_bad(facet, renamed);
    }

    /// Adds all the flows of a facet or, if it turns out to be bad, none of them.
    fn whole<T: Facet>(
        &mut self,
        place: impl Display,
        facet: Given<T>,
        read: impl FnOnce(&mut Self, T) -> Result<()>,
    ) {
        let earlier = take(&mut self.flows);
        let outcome = facet.read(|facet| {
            read(self, facet.or_blank())?;
            let count = earlier.columns.len() + self.flows.columns.len();
            check::at_most("", count, MAX_EDGES, "column edges up to here")
        });
        let new = replace(&mut self.flows, earlier);
        if let Some(fault) = self.nameless.take() {
            self.ignored.unless_bad::<()>(&place, Some(Err(fault)));
        }
        if self.ignored.unless_bad(place, outcome).is_some() {
            self.flows.inputs.extend(new.inputs);
            self.flows.outputs.extend(new.outputs);
            self.flows.columns.extend(new.columns);
            for (output, inputs) in new.stated {
                self.flows.stated.entry(output).or_default().extend(inputs);
            }
        }
    }

    /// The former name ends, and feeds the new one. Were the two made one asset, swapping a rebuilt
    /// table into place and dropping the old one would drop both.
    fn renamed(&mut self, former: wire::Name, output: i64) -> Result<()> {
        let name = Identifier::dataset(&former.namespace, &former.name, false);
        let key = self.referred(former.namespace, former.name)?;
        self.flows.inputs.insert(key);
        if key != output && !self.flows.outputs.contains(&key) {
            self.subjects.push(Subject::new(vec![name], Vec::from_iter(self.existence(true))));
        }
        Ok(())
    }

    /// Those of a job's lineage facet. Steps from job to job join no datasets, and are left out.
    pub(super) fn entries(&mut self, facet: Given<wire::JobLineage>) {
        self.whole("job.facets.lineage", facet, |own, facet| {
            for (index, entry) in facet.entries.into_iter().enumerate() {
                under(format_args!("entries[{index}]"), own.entry(entry))?;
            }
            Ok(())
        });
    }

    fn entry(&mut self, entry: wire::LineageEntry) -> Result<()> {
        if entry.r#type != "JOB" {
            let output = self.referred(entry.namespace, entry.name)?;
            self.flows.outputs.insert(output);
            return self.stated(output, entry.inputs, entry.fields);
        }
        // With no name, it is the event's own job.
        let inputs = entry.inputs.filter(|_| entry.name.is_empty()).unwrap_or_default();
        for (index, input) in inputs.into_iter().enumerate() {
            under(format_args!("inputs[{index}]"), self.source(&input))?;
        }
        Ok(())
    }

    fn stated(
        &mut self,
        output: i64,
        inputs: Option<Vec<wire::Input>>,
        fields: BTreeMap<String, wire::OutputField>,
    ) -> Result<()> {
        if let Some(inputs) = inputs {
            let mut sources = Vec::new();
            for (index, input) in inputs.into_iter().enumerate() {
                let place = format_args!("inputs[{index}]");
                sources.extend(self.input(place, input, output, None, None)?);
            }
            self.flows.stated.entry(output).or_default().extend(sources);
        }
        self.fields(output, fields)
    }

    fn fields(&mut self, output: i64, fields: BTreeMap<String, wire::OutputField>) -> Result<()> {
        for (column, field) in fields {
            check::column("fields", &column)?;
            let expression = field.transformation_description.as_deref();
            for (index, input) in field.input_fields.into_iter().enumerate() {
                let place = format_args!("fields.{column}.inputFields[{index}]");
                self.input(place, input, output, Some(&column), expression)?;
            }
        }
        Ok(())
    }

    fn source(&mut self, input: &wire::Input) -> Result<Option<i64>> {
        if input.r#type == "JOB" {
            return Ok(None);
        }
        let key = self.referred(input.namespace.clone(), input.name.clone())?;
        self.flows.inputs.insert(key);
        Ok(Some(key))
    }

    /// One input of the dataset `to`, or of a column of it. Returns the input's dataset.
    fn input(
        &mut self,
        place: impl Display,
        mut input: wire::Input,
        to: i64,
        column: Option<&str>,
        expression: Option<&str>,
    ) -> Result<Option<i64>> {
        // Airflow's way to say that it could not place a column. The facet's other columns hold.
        if input.name.is_empty() && input.field.is_some() {
            let fault = || Fault::new(format_args!("{place}.name"), "is missing or empty");
            self.nameless.get_or_insert_with(fault);
            return Ok(None);
        }
        let source = under(&place, self.source(&input))?;
        let Some((from, from_column)) = source.zip(input.field) else { return Ok(source) };
        under(&place, check::column("field", &from_column))?;
        // Airflow and dbt name the columns, and say nothing of what is done with them.
        if input.transformations.is_empty() {
            input.transformations.push(Default::default());
        }
        for step in input.transformations {
            let usage = usage(&step, column.is_some());
            let is_direct = usage == ColumnUse::Direct;
            let expression = check::clipped(step.description.or(expression.map(Into::into)));
            self.flows.columns.insert(ColumnFlow {
                from,
                from_column: from_column.clone(),
                to,
                to_column: column.filter(|_| is_direct).map(Into::into),
                usage,
                expression: expression.filter(|_| is_direct),
            });
        }
        let count = self.flows.columns.len();
        under(place, check::at_most("", count, MAX_EDGES, "column edges up to here"))?;
        Ok(source)
    }
}

/// As in the lineage of SQL, a `CASE` condition or a window's key is part of its column's value.
fn usage(step: &wire::Transformation, is_of_column: bool) -> ColumnUse {
    match (step.r#type.as_str(), step.subtype.as_str()) {
        ("INDIRECT", "JOIN") => ColumnUse::Join,
        ("INDIRECT", "GROUP_BY") => ColumnUse::Group,
        ("INDIRECT", "SORT") => ColumnUse::Sort,
        ("INDIRECT", "FILTER") => ColumnUse::Filter,
        _ if is_of_column => ColumnUse::Direct,
        (_, "WINDOW") => ColumnUse::Group,
        _ => ColumnUse::Filter,
    }
}
