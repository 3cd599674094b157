//! What a file may hold: the API's inputs, with names in place of ids.
//!
//! It is read into these types, and not into JSON, so that `no` and `007` stay text where text is
//! meant, and a decimal keeps every digit. Each is written as its input, less the names.

use serde::{Deserialize, Deserializer, Serialize};
use veinway_model::{TermStatus, quality::*};

macro_rules! definitions {
    ($($item:item)+) => {$(
        #[derive(Deserialize, Serialize)]
        #[serde(rename_all = "camelCase", deny_unknown_fields)]
        $item
    )+};
}

definitions! {
    pub struct Definitions {
        #[serde(default, deserialize_with = "or_default")]
        pub tags: Vec<Tag>,
        #[serde(default, deserialize_with = "or_default")]
        pub terms: Vec<Term>,
        #[serde(default, deserialize_with = "or_default")]
        pub rules: Vec<Rule>,
    }

    pub struct Tag {
        pub name: String,
        color: Option<String>,
        description: Option<String>,
        #[serde(skip_serializing)]
        pub classification: Option<String>,
        mask: Option<Mask>,
        #[serde(default)]
        propagates: bool,
    }

    pub struct Term {
        pub name: String,
        definition: Option<String>,
        category: Option<String>,
        synonyms: Option<Vec<String>>,
        status: Option<TermStatus>,
        #[serde(skip_serializing)]
        pub owner: Option<String>,
    }

    pub struct Rule {
        pub name: String,
        #[serde(skip_serializing)]
        pub table: String,
        #[serde(skip_serializing)]
        pub source: Option<String>,
        column: Option<String>,
        #[serde(default)]
        severity: Severity,
        pub check: NamedCheck,
        description: Option<String>,
        row_filter: Option<String>,
        schedule: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        is_enabled: Option<bool>,
    }

    pub enum NamedCheck {
        #[serde(deserialize_with = "or_default")]
        NotNull(Tolerance),
        #[serde(deserialize_with = "or_default")]
        Unique(Tolerance),
        UniqueTogether(UniqueTogether),
        Range(Bounds),
        Regex(Regex),
        Enum(Enum),
        ForeignKey(NamedForeignKey),
        CustomSql(CustomSql),
        Freshness(Freshness),
        Volume(Bounds),
        VolumeChange(VolumeChange),
        #[serde(deserialize_with = "or_default")]
        SchemaChange(SchemaChange),
        DistinctCount(Bounds),
        NullCount(Bounds),
        SingleValue(SingleValue),
        Compare(NamedCompare),
    }

    pub struct NamedForeignKey {
        #[serde(skip_serializing)]
        pub referenced_table: String,
        referenced_columns: Vec<String>,
        columns: Option<Vec<String>>,
        #[serde(default)]
        max_failing_rows: i32,
        max_failing_ratio: Option<Decimal>,
    }

    pub struct NamedCompare {
        measure: Measure,
        #[serde(skip_serializing)]
        pub other_table: String,
        #[serde(skip_serializing)]
        pub other_source: Option<String>,
        other_measure: Option<Measure>,
        other_column: Option<String>,
        other_row_filter: Option<String>,
        max_difference: Option<Decimal>,
        max_difference_ratio: Option<Decimal>,
    }
}

/// Reads `notNull:` as `notNull: {}`, and `rules:` as `rules: []`.
fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(
    deserializer: D,
) -> Result<T, D::Error> {
    Ok(Option::deserialize(deserializer)?.unwrap_or_default())
}
