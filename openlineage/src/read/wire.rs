//! The parts of an event that we use, as the specification spells them. All else is passed over.
//!
//! A facet's own fields are optional, since one that is sent as `_deleted` need have none.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer};

use super::json::Given;

/// Producers send `null` for what they leave out.
fn or_empty<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(
    json: D,
) -> Result<T, D::Error> {
    Ok(Option::deserialize(json)?.unwrap_or_default())
}

/// Objects whose fields after `;` may be left out.
macro_rules! objects {
    ($($name:ident {
        $($needed:ident: $needed_type:ty),* ;
        $($(#[$meta:meta])* $field:ident: $type:ty),* $(,)?
    })+) => {$(
        #[derive(Default, Deserialize)]
        #[serde(rename_all = "camelCase", expecting = "an object")]
        pub struct $name {
            $(pub $needed: $needed_type,)*
            $($(#[$meta])* #[serde(default, deserialize_with = "or_empty")] pub $field: $type,)*
        }
    )+};
}

macro_rules! facets {
    ($($name:ident { $($field:ident: $type:ty),+ $(,)? })+) => {$(
        objects!($name { ; #[serde(rename = "_deleted")] is_deleted: bool, $($field: $type),+ });

        impl Facet for $name {
            fn or_blank(self) -> Self {
                if self.is_deleted { Self::default() } else { self }
            }
        }
    )+};
}

pub trait Facet {
    /// Itself or, if it is deleted, one that says nothing.
    fn or_blank(self) -> Self;
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum EventType {
    Start,
    Running,
    Complete,
    Abort,
    Fail,
    Other,
}

objects! {
    Event {
        event_time: String;
        event_type: Option<EventType>,
        producer: Given<String>,
        run: Option<Run>,
        job: Option<Job>,
        dataset: Option<Dataset>,
        inputs: Vec<Dataset>,
        outputs: Vec<Dataset>,
    }
    Name { namespace: String, name: String; }

    Run { run_id: String; facets: RunFacets }
    RunFacets { ; parent: Given<Parent>, error_message: Given<ErrorMessage> }
    Parent { run: ParentRun, job: Name; }
    ParentRun { run_id: String; }
    ErrorMessage { ; message: String, stack_trace: Option<String> }

    Job { namespace: String, name: String; facets: JobFacets }
    JobFacets {
        ;
        documentation: Given<Documentation>,
        ownership: Given<Ownership>,
        sql: Given<Sql>,
        source_code_location: Given<SourceCodeLocation>,
        job_type: Given<JobType>,
        lineage: Given<JobLineage>,
    }

    Dataset {
        namespace: String, name: String;
        facets: DatasetFacets,
        input_facets: InputFacets,
    }
    DatasetFacets {
        ;
        documentation: Given<Documentation>,
        ownership: Given<Ownership>,
        schema: Given<Schema>,
        symlinks: Given<Symlinks>,
        column_lineage: Given<ColumnLineage>,
        lineage: Given<DatasetLineage>,
        lifecycle_state_change: Given<Lifecycle>,
        storage: Given<Storage>,
        dataset_type: Given<DatasetType>,
        data_quality_assertions: Given<Assertions>,
        data_quality_metrics: Given<Metrics>,
        #[serde(rename = "dbt_model")] dbt_model: Given<DbtModel>,
    }
    DbtModel { ; config: DbtConfig }
    DbtConfig { ; materialized: String }
    InputFacets {
        ;
        data_quality_assertions: Given<Assertions>,
        data_quality_metrics: Given<Metrics>,
    }

    Owner { name: String; }
    Field { name: String; r#type: Option<String>, description: Option<String>, fields: Vec<Field> }
    Symlink { namespace: String, name: String; r#type: String }
    Assertion {
        assertion: String, success: bool;
        name: Option<String>,
        description: Option<String>,
        column: Option<String>,
        severity: String,
        expected: Option<serde_json::Value>,
        actual: Option<serde_json::Value>,
    }

    OutputField {
        ;
        #[serde(alias = "inputs")] input_fields: Vec<Input>,
        transformation_description: Option<String>,
    }
    Input {
        ;
        namespace: String,
        name: String,
        r#type: String,
        field: Option<String>,
        transformations: Vec<Transformation>,
    }
    Transformation { ; r#type: String, subtype: String, description: Option<String> }
    LineageEntry {
        ;
        namespace: String,
        name: String,
        r#type: String,
        inputs: Option<Vec<Input>>,
        fields: BTreeMap<String, OutputField>,
    }
}

facets! {
    Documentation { description: Option<String> }
    Ownership { owners: Vec<Owner> }
    Sql { query: Option<String>, dialect: String }
    SourceCodeLocation { url: Option<String> }
    JobType { integration: Option<String>, job_type: Option<String>, processing_type: Option<String> }
    JobLineage { entries: Vec<LineageEntry> }
    Schema { fields: Vec<Field> }
    Symlinks { identifiers: Vec<Symlink> }
    ColumnLineage { fields: BTreeMap<String, OutputField>, dataset: Vec<Input> }
    DatasetLineage { inputs: Option<Vec<Input>>, fields: BTreeMap<String, OutputField> }
    Lifecycle { lifecycle_state_change: String, previous_identifier: Option<Name> }
    Storage { file_format: Option<String> }
    DatasetType { dataset_type: String, sub_type: String }
    Assertions { assertions: Vec<Assertion> }
    Metrics { row_count: Option<i64>, bytes: Option<i64> }
}
