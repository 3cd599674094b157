use async_graphql::InputObject;

use crate::{AssetKind, AssetStatus, JsonValue, Lifecycle, Patch, Storage, TableType};

/// Which assets to list. All conditions must hold.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, InputObject)]
pub struct AssetFilter {
    /// In the source with this name.
    pub source: Option<String>,
    /// In this database or schema: `pagila`, `public` or `pagila.public`.
    pub database: Option<String>,
    /// Carrying every one of the tags with these names.
    pub tags: Option<Vec<String>>,
    /// Linked to every one of the terms with these names.
    pub terms: Option<Vec<String>>,
    /// Owned by any of the owners with these names.
    pub owners: Option<Vec<String>>,
    /// In any of these states. ACTIVE and INFERRED if left out.
    pub statuses: Option<Vec<AssetStatus>>,
    /// Of any of these types.
    pub table_types: Option<Vec<TableType>>,
}

/// A table declared by hand. A field that is left out stays as it is.
#[derive(Default, InputObject)]
pub struct PutTableInput {
    /// The qualified name, like `dwd.orders`.
    pub name: String,
    /// The name of the source that holds it.
    pub source: Option<String>,
    /// Outranks a collected description; null removes it.
    pub description: Patch<String>,
    /// All of its columns, in order. For a crawled table these only set descriptions.
    pub columns: Option<Vec<ColumnInput>>,
    /// How it holds its rows. Not for a crawled table.
    pub table_type: Option<TableType>,
    /// Where its data is kept. Not for a crawled table.
    pub storage: Option<Storage>,
    /// An object of strings, which replaces those set by hand before.
    pub properties: Option<JsonValue>,
}

/// A column declared by hand. A field that is left out stays as it is.
#[derive(Default, InputObject)]
pub struct ColumnInput {
    /// Its name, without quotes.
    pub name: String,
    /// As its system spells it.
    pub data_type: Patch<String>,
    /// Outranks a collected description; null removes it.
    pub description: Patch<String>,
    /// Whether it allows NULL.
    pub is_nullable: Patch<bool>,
    /// The expression that fills it when no value is given.
    pub default_value: Patch<String>,
    /// Whether it is part of the primary key.
    pub is_primary_key: Option<bool>,
    /// Whether the data is partitioned by it.
    pub is_partition_key: Option<bool>,
}

/// A job, file, topic, dashboard, API or application. A field that is left out stays as it is.
#[derive(InputObject)]
pub struct PutAssetInput {
    /// Any kind but DATABASE, TABLE and COLUMN.
    pub kind: AssetKind,
    /// Unique within its kind. Dots and quotes in it are plain characters.
    pub name: String,
    /// The name of the source that it belongs to.
    pub source: Option<String>,
    /// Outranks a collected description; null removes it.
    pub description: Patch<String>,
    /// An object of strings, which replaces those set by hand before.
    pub properties: Option<JsonValue>,
    /// All fields of a file, topic, dashboard or API, in order.
    pub columns: Option<Vec<ColumnInput>>,
    /// The `http` or `https` link to a job, dashboard or application.
    pub url: Patch<String>,
    /// Where a file or topic is.
    pub location: Patch<String>,
    /// How a file or topic is encoded.
    pub format: Patch<String>,
    /// An API's path, like `/v1/orders/{id}`.
    pub path: Patch<String>,
    /// An API's HTTP method.
    pub method: Patch<String>,
    /// An API's version.
    pub version: Patch<String>,
    /// An application's short code.
    pub code: Patch<String>,
    /// The status of an API or application.
    pub lifecycle: Patch<Lifecycle>,
}
