//! What Spark keeps among a table's parameters, because the metastore has no place for it.

use itertools::Itertools;
use serde::Deserialize;
use veinway_model::{ObservedColumn, Path, Properties};

use crate::Error;

const SCHEMA: &str = "spark.sql.sources.schema";

/// A table that Hive could not read has no columns in the metastore, or one placeholder. Otherwise
/// the metastore's are the better ones: Hive can alter them without telling Spark.
pub(super) fn hides_its_columns(stored: &[ObservedColumn], parameters: &Properties) -> bool {
    let is_placeholder = |column: &ObservedColumn| {
        column.name == "col" && column.data_type.as_deref() == Some("array<string>")
    };
    stored.iter().all(is_placeholder)
        && (parameters.contains_key(SCHEMA) || parameters.contains_key(&format!("{SCHEMA}.part.0")))
}

pub(super) fn columns(parameters: &Properties) -> Result<Vec<ObservedColumn>, Error> {
    let text =
        parameters.get(SCHEMA).cloned().unwrap_or_else(|| numbered(parameters, "part").collect());
    let schema: Struct = serde_json::from_str(&text)
        .map_err(|cause| Error::Rejected(format!("its property {SCHEMA} is malformed: {cause}")))?;
    let column = |field: Field| ObservedColumn {
        data_type: Some(field.spelled()),
        name: field.name.replace('\0', r"\0"),
        comment: field.metadata.comment.map(|text| text.replace('\0', r"\0")),
        is_nullable: field.nullable,
        default_value: field.metadata.default,
        ..ObservedColumn::default()
    };
    Ok(schema.fields.into_iter().map(column).collect())
}

pub(super) fn partition_keys(parameters: &Properties) -> impl Iterator<Item = &str> {
    numbered(parameters, "partCol")
}

fn numbered<'a>(parameters: &'a Properties, name: &'a str) -> impl Iterator<Item = &'a str> {
    (0..).map_while(move |n| parameters.get(&format!("{SCHEMA}.{name}.{n}")).map(String::as_str))
}

/// Spark stores a view as it was typed, and beside it the database that was then current.
pub(super) fn view_sql(sql: String, view: &Path, parameters: &Properties) -> String {
    let keys = ["view.catalogAndNamespace.part.1", "view.default.database"];
    match keys.iter().find_map(|key| parameters.get(*key)) {
        Some(current) if !view.parts()[0].eq_ignore_ascii_case(current) => {
            format!("USE `{}`;\n{sql}", current.replace('`', "``"))
        }
        _ => sql,
    }
}

#[derive(Deserialize)]
struct Struct {
    fields: Vec<Field>,
}

#[derive(Deserialize)]
struct Field {
    name: String,
    #[serde(rename = "type")]
    data_type: Type,
    nullable: Option<bool>,
    #[serde(default)]
    metadata: Metadata,
}

#[derive(Default, Deserialize)]
struct Metadata {
    comment: Option<String>,
    #[serde(rename = "CURRENT_DEFAULT")]
    default: Option<String>,
    /// The whole type as it was declared, when it has a `char` or `varchar` in it.
    #[serde(rename = "__CHAR_VARCHAR_TYPE_STRING")]
    declared_type: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
enum Type {
    Plain(String),
    Array { element_type: Box<Type> },
    Map { key_type: Box<Type>, value_type: Box<Type> },
    Struct(Struct),
    UserDefined { sql_type: Box<Type> },
    Unknown(serde_json::Value),
}

impl Field {
    fn spelled(&self) -> String {
        self.metadata.declared_type.clone().unwrap_or_else(|| self.data_type.spelled())
    }
}

impl Type {
    /// As Spark's `DESCRIBE` does.
    fn spelled(&self) -> String {
        match self {
            Self::Plain(name) => match &**name {
                "byte" => "tinyint",
                "short" => "smallint",
                "integer" => "int",
                "long" => "bigint",
                other => other,
            }
            .into(),
            Self::Array { element_type } => format!("array<{}>", element_type.spelled()),
            Self::Map { key_type, value_type } => {
                format!("map<{},{}>", key_type.spelled(), value_type.spelled())
            }
            Self::Struct(Struct { fields }) => {
                let spelled = |field: &Field| format!("{}:{}", field.name, field.spelled());
                format!("struct<{}>", fields.iter().map(spelled).join(","))
            }
            Self::UserDefined { sql_type } => sql_type.spelled(),
            Self::Unknown(json) => json.to_string(),
        }
    }
}
