use async_graphql::{InputObject, SimpleObject};
use serde::{Deserialize, Serialize};

use crate::{CastType, Comparison, Patch, PipelineMode};

/// Tables to copy from one database to another. It is checked now, by us and by Kafka Connect.
#[derive(InputObject)]
pub struct CreatePipelineInput {
    /// Unique, and fixed from now on.
    pub name: String,
    /// What it is for.
    pub description: Option<String>,
    /// Which rows it copies; fixed from now on.
    #[graphql(default)]
    pub mode: PipelineMode,
    /// The database to read.
    pub source: PipelineEndpointInput,
    /// The database to write.
    pub target: PipelineEndpointInput,
    /// The schema or, in MySQL, the database that holds the copies; the login's if left out.
    pub target_schema: Option<String>,
    /// From 1 to 500.
    pub tables: Vec<PipelineTableInput>,
    /// Debezium's signaling table in the source, as `schema.table`. Copying a table again needs one.
    pub signal_table: Option<String>,
    /// Lag beyond this raises an alert.
    #[graphql(default = 600)]
    pub max_lag_seconds: i32,
}

/// Changes to a pipeline. A field that is left out stays as it is.
#[derive(InputObject)]
pub struct UpdatePipelineInput {
    /// What it is for.
    pub description: Patch<String>,
    /// Another login for the same database.
    pub source: Option<PipelineEndpointInput>,
    /// Another login for the same database.
    pub target: Option<PipelineEndpointInput>,
    /// All of its tables. Giving them also accepts their columns as they are now.
    pub tables: Option<Vec<PipelineTableInput>>,
    /// Debezium's signaling table in the source, as `schema.table`.
    pub signal_table: Patch<String>,
    /// Lag beyond this raises an alert.
    pub max_lag_seconds: Option<i32>,
}

/// One end of a pipeline. Give `source`, `url` or both.
#[derive(InputObject)]
pub struct PipelineEndpointInput {
    /// The name of the source that holds its tables. Leave it out for tables declared by hand.
    pub source: Option<String>,
    /// How Kafka Connect logs in; the source's URL if left out. Its password is never shown again.
    pub url: Option<String>,
    /// The password's name in the workers' config provider; the source's name if left out.
    pub secret: Option<String>,
}

/// One table to copy. Columns that are not mentioned are copied as they are.
#[derive(InputObject)]
pub struct PipelineTableInput {
    /// Its name in the catalog, whole or shortened.
    pub from: String,
    /// The copy's name, without a schema; the same if left out.
    pub to: Option<String>,
    /// The columns that change on the way.
    #[graphql(default)]
    pub columns: Vec<ColumnMapping>,
    /// A row is copied while all of these hold. The server must allow row filters.
    #[graphql(default)]
    pub row_filter: Vec<RowCondition>,
}

/// What happens to a column on its way.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, InputObject, SimpleObject)]
#[graphql(input_name = "ColumnMappingInput")]
pub struct ColumnMapping {
    /// Its name in the source.
    pub name: String,
    /// Its name in the target.
    pub rename: Option<String>,
    /// Its type in the target.
    pub cast: Option<CastType>,
    /// Leaves it out, before it reaches Kafka.
    #[graphql(default)]
    pub drop: bool,
    /// Replaces its text by `***`, before it reaches Kafka. NULL stays NULL.
    #[graphql(default)]
    pub mask: bool,
}

/// A test of one column of a source's row.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, InputObject, SimpleObject)]
#[graphql(input_name = "RowConditionInput")]
pub struct RowCondition {
    /// Its name in the source.
    pub column: String,
    /// How it is tested.
    pub is: Comparison,
    /// Text, numbers, or `true` and `false`, as the column's type asks.
    #[graphql(default)]
    pub values: Vec<String>,
}
