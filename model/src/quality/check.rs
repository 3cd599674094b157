//! Each rule type's settings, as the API and files of definitions take them.

use std::borrow::Cow;

use async_graphql::{
    InputObject, InputType, InputValueError, InputValueResult, OneofObject, Value,
    registry::Registry,
};
use serde::{Deserialize, Serialize};

use super::{CustomSqlMode, Decimal, Measure, RuleType};
use crate::AssetId;

/// Makes `Check`, and its input, which lacks the one that only an import may make.
macro_rules! checks {
    ($($(#[$($doc:tt)+])* $name:ident($settings:ident),)+) => {
        #[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
        #[serde(rename_all = "camelCase")]
        pub enum Check {
            $($(#[$($doc)+])* $name($settings),)+
            /// Another tool runs it, and reports its results.
            Reported(Reported),
        }

        /// What a rule checks: exactly one of these. NULLs fail only `notNull`.
        #[derive(OneofObject)]
        enum CheckInput {
            $($(#[$($doc)+])* $name($settings),)+
        }

        impl InputType for Check {
            type RawValueType = Self;

            fn type_name() -> Cow<'static, str> {
                CheckInput::type_name()
            }

            fn create_type_info(registry: &mut Registry) -> String {
                CheckInput::create_type_info(registry)
            }

            fn parse(value: Option<Value>) -> InputValueResult<Self> {
                Ok(match CheckInput::parse(value).map_err(InputValueError::propagate)? {
                    $(CheckInput::$name(settings) => Self::$name(settings),)+
                })
            }

            fn to_value(&self) -> Value {
                match self {
                    $(Self::$name(settings) => CheckInput::$name(settings.clone()).to_value(),)+
                    Self::Reported(_) => async_graphql::to_value(self).unwrap_or_default(),
                }
            }

            fn as_raw_value(&self) -> Option<&Self> {
                Some(self)
            }
        }
    };
}

checks! {
    /// The column has a value in every row.
    NotNull(Tolerance),
    /// No value occurs twice in the column. Each row beyond a value's first is a failure.
    Unique(Tolerance),
    /// No combination of values occurs twice. A row with a NULL among them is left out.
    UniqueTogether(UniqueTogether),
    /// Every number in the column lies within bounds.
    Range(Bounds),
    /// Every value in the column matches a regular expression.
    Regex(Regex),
    /// Every value in the column is one of a list.
    Enum(Enum),
    /// Every value in the column occurs in a table of the same source.
    ForeignKey(ForeignKey),
    /// A read-only query of your own passes.
    CustomSql(CustomSql),
    /// The latest time in the column is recent enough. A table with no rows fails.
    Freshness(Freshness),
    /// The number of rows lies within bounds.
    Volume(Bounds),
    /// The change in the number of rows since the last run that passed, or was accepted, lies within
    /// bounds. A first run passes.
    VolumeChange(VolumeChange),
    /// The columns, as of the latest crawl, are those of the accepted baseline.
    SchemaChange(SchemaChange),
    /// The number of different values in the column lies within bounds.
    DistinctCount(Bounds),
    /// The number of NULLs in the column lies within bounds.
    NullCount(Bounds),
    /// A measure of the column lies within bounds.
    SingleValue(SingleValue),
    /// A measure agrees with one on another table, which may be in another source.
    Compare(Compare),
}

/// A check that another tool runs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Reported {
    /// Who runs it, like `dbt project shop`.
    pub by: String,
    /// That tool's own id for it.
    pub key: String,
    /// The type of rule that it is most like.
    pub rule_type: RuleType,
}

impl Check {
    pub fn rule_type(&self) -> RuleType {
        match self {
            Self::NotNull(_) => RuleType::NotNull,
            Self::Unique(_) | Self::UniqueTogether(_) => RuleType::Unique,
            Self::Range(_) => RuleType::Range,
            Self::Regex(_) => RuleType::Regex,
            Self::Enum(_) => RuleType::Enum,
            Self::ForeignKey(_) => RuleType::ForeignKey,
            Self::CustomSql(_) => RuleType::CustomSql,
            Self::Freshness(_) => RuleType::Freshness,
            Self::Volume(_) | Self::VolumeChange(_) => RuleType::Volume,
            Self::SchemaChange(_) => RuleType::SchemaChange,
            Self::DistinctCount(_) => RuleType::DistinctCount,
            Self::NullCount(_) => RuleType::NullCount,
            Self::SingleValue(_) => RuleType::SingleValue,
            Self::Compare(_) => RuleType::Compare,
            Self::Reported(reported) => reported.rule_type,
        }
    }

    /// Who runs it, unless the gateway does.
    pub fn reported(&self) -> Option<&Reported> {
        if let Self::Reported(reported) = self { Some(reported) } else { None }
    }

    /// The table that the check reads besides the rule's own.
    pub fn other_table(&self) -> Option<AssetId> {
        match self {
            Self::ForeignKey(key) => Some(key.referenced_table_id),
            Self::Compare(compare) => Some(compare.other_table_id),
            _ => None,
        }
    }
}

/// A struct that is spelled alike as a GraphQL input and as JSON.
macro_rules! inputs {
    ($($(#[$meta:meta])* pub struct $name:ident as $graphql:literal { $($body:tt)* })+) => {$(
        #[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, InputObject)]
        #[graphql(name = $graphql)]
        #[serde(rename_all = "camelCase", deny_unknown_fields)]
        $(#[$meta])*
        pub struct $name { $($body)* }
    )+};
}

/// The same, with the fields of a tolerance. They are spelled out, since serde can neither keep a
/// decimal exact nor place a mistake in a flattened struct.
macro_rules! tolerant_inputs {
    ($($(#[$meta:meta])* pub struct $name:ident as $graphql:literal { $($body:tt)* })+) => {$(
        inputs! {
            $(#[$meta])*
            pub struct $name as $graphql {
                $($body)*
                /// How many rows may fail. The rule passes while this or `maxFailingRatio` holds.
                #[graphql(default)]
                #[serde(default)]
                pub max_failing_rows: i32,
                /// What share of the rows checked may fail, from 0 to 1.
                pub max_failing_ratio: Option<Decimal>,
            }
        }

        impl $name {
            pub fn tolerance(&self) -> Tolerance {
                let (max_failing_rows, ratio) = (self.max_failing_rows, &self.max_failing_ratio);
                Tolerance { max_failing_rows, max_failing_ratio: ratio.clone() }
            }
        }
    )+};
}

tolerant_inputs! {
    /// How many rows may fail. By default none.
    #[derive(Default)]
    pub struct Tolerance as "ToleranceInput" {}

    /// Inclusive. Give `min`, `max` or both, or else `equals`. Only `range` has rows that may fail.
    #[derive(Default)]
    pub struct Bounds as "BoundsInput" {
        /// The least that passes.
        pub min: Option<Decimal>,
        /// The most that passes.
        pub max: Option<Decimal>,
        /// The one value that passes.
        pub equals: Option<Decimal>,
    }

    /// A key of several columns.
    pub struct UniqueTogether as "UniqueTogetherInput" {
        /// The key's columns.
        pub columns: Vec<String>,
    }

    /// A pattern for values.
    pub struct Regex as "RegexInput" {
        /// In the engine's own syntax (for SQLite, that of Rust's `regex`). It minds case, and may
        /// match any part of a value unless anchored with `^` and `$`.
        pub pattern: String,
    }

    /// A list of allowed values.
    #[derive(Default)]
    pub struct Enum as "EnumInput" {
        /// Compared as numbers in a column of numbers, and otherwise as exact text, whatever the
        /// column's collation.
        pub values: Vec<String>,
    }

    /// Where values must occur.
    pub struct ForeignKey as "ForeignKeyInput" {
        /// The table that holds the values; it may be the rule's own.
        pub referenced_table_id: AssetId,
        /// Its columns, matched by position with the rule's.
        pub referenced_columns: Vec<String>,
        /// For a key of several columns, these stand in for the rule's column. A row with a NULL
        /// among them is left out.
        pub columns: Option<Vec<String>>,
    }
}

inputs! {
    /// A query of your own.
    pub struct CustomSql as "CustomSqlInput" {
        /// One read-only query, in the source's dialect, whose outputs have distinct names.
        pub sql: String,
        /// How to read what it returns.
        pub mode: CustomSqlMode,
        /// For FAILING_ROWS: how many rows it may return.
        #[graphql(default)]
        #[serde(default)]
        pub max_failing_rows: i32,
    }

    /// How old the newest row may be, by the source's clock.
    pub struct Freshness as "FreshnessInput" {
        /// The longest delay that passes.
        pub max_delay_seconds: i32,
        /// For times that carry no zone, the zone they are written in, like `Asia/Shanghai`. By
        /// default the source's own, which for SQLite is UTC.
        pub time_zone: Option<String>,
    }

    /// How much the number of rows may change between runs.
    pub struct VolumeChange as "VolumeChangeInput" {
        /// Bounds on the change. A loss is negative.
        pub bounds: Bounds,
        /// Whether the change is a share of the earlier number (0.1 is 10% more) instead of rows.
        #[graphql(default)]
        #[serde(default)]
        pub relative: bool,
    }

    /// Which changes to the columns pass. By default none does.
    #[derive(Default)]
    #[serde(default)]
    pub struct SchemaChange as "SchemaChangeInput" {
        /// A new column passes.
        #[graphql(default)]
        pub allow_added: bool,
        /// A missing column passes.
        #[graphql(default)]
        pub allow_dropped: bool,
        /// A column of another type passes.
        #[graphql(default)]
        pub allow_retyped: bool,
    }

    /// A measure and its bounds. With no values to measure the rule passes, unless it gives
    /// `equals` or is a sum whose bounds leave out 0.
    pub struct SingleValue as "SingleValueInput" {
        /// What to measure.
        pub measure: Measure,
        /// Where it must lie.
        pub bounds: Bounds,
    }

    /// Two measures, and how far apart they may be. The rule passes while either limit holds; with
    /// neither, they must be equal.
    pub struct Compare as "CompareInput" {
        /// What to measure on the rule's table and column.
        pub measure: Measure,
        /// The table to compare with.
        pub other_table_id: AssetId,
        /// What to measure there. By default the same.
        pub other_measure: Option<Measure>,
        /// The column to measure there. By default the one named like the rule's.
        pub other_column: Option<String>,
        /// A SQL condition that chooses the rows there. By default all.
        pub other_row_filter: Option<String>,
        /// The greatest difference that passes.
        pub max_difference: Option<Decimal>,
        /// The greatest difference that passes, as a share of the other table's measure.
        pub max_difference_ratio: Option<Decimal>,
    }
}

impl Check {
    /// Whether it holds SQL that a person wrote.
    pub fn carries_sql(&self) -> bool {
        matches!(
            self,
            Self::CustomSql(_) | Self::Compare(Compare { other_row_filter: Some(_), .. })
        )
    }
}
