//! A rule's check.

use veinway_model::{AssetId, quality::*};

enum_shape! {
    #[serde(rename_all = "camelCase")]
    Check {
        NotNull(settings: Tolerance),
        Unique(settings: Tolerance),
        UniqueTogether(settings: UniqueTogether),
        Range(settings: Bounds),
        Regex(settings: Regex),
        Enum(settings: Enum),
        ForeignKey(settings: ForeignKey),
        CustomSql(settings: CustomSql),
        Freshness(settings: Freshness),
        Volume(settings: Bounds),
        VolumeChange(settings: VolumeChange),
        SchemaChange(settings: SchemaChange),
        DistinctCount(settings: Bounds),
        NullCount(settings: Bounds),
        SingleValue(settings: SingleValue),
        Compare(settings: Compare),
        Reported(settings: Reported),
    }
}

struct_shapes! {
    #[serde(rename_all = "camelCase")]
    Tolerance {
        max_failing_rows: i32,
        max_failing_ratio: Option<Decimal>,
    }

    #[serde(rename_all = "camelCase")]
    Bounds {
        min: Option<Decimal>,
        max: Option<Decimal>,
        equals: Option<Decimal>,
        max_failing_rows: i32,
        max_failing_ratio: Option<Decimal>,
    }

    #[serde(rename_all = "camelCase")]
    UniqueTogether {
        columns: Vec<String>,
        max_failing_rows: i32,
        max_failing_ratio: Option<Decimal>,
    }

    #[serde(rename_all = "camelCase")]
    Regex {
        pattern: String,
        max_failing_rows: i32,
        max_failing_ratio: Option<Decimal>,
    }

    #[serde(rename_all = "camelCase")]
    Enum {
        values: Vec<String>,
        max_failing_rows: i32,
        max_failing_ratio: Option<Decimal>,
    }

    #[serde(rename_all = "camelCase")]
    ForeignKey {
        referenced_table_id: AssetId,
        referenced_columns: Vec<String>,
        columns: Option<Vec<String>>,
        max_failing_rows: i32,
        max_failing_ratio: Option<Decimal>,
    }

    #[serde(rename_all = "camelCase")]
    CustomSql {
        sql: String,
        mode: CustomSqlMode,
        max_failing_rows: i32,
    }

    #[serde(rename_all = "camelCase")]
    Freshness {
        max_delay_seconds: i32,
        time_zone: Option<String>,
    }

    VolumeChange {
        bounds: Bounds,
        relative: bool,
    }

    #[serde(rename_all = "camelCase")]
    SchemaChange {
        allow_added: bool,
        allow_dropped: bool,
        allow_retyped: bool,
    }

    SingleValue {
        measure: Measure,
        bounds: Bounds,
    }

    #[serde(rename_all = "camelCase")]
    Compare {
        measure: Measure,
        other_table_id: AssetId,
        other_measure: Option<Measure>,
        other_column: Option<String>,
        other_row_filter: Option<String>,
        max_difference: Option<Decimal>,
        max_difference_ratio: Option<Decimal>,
    }

    #[serde(rename_all = "camelCase")]
    Reported {
        by: String,
        key: String,
        rule_type: RuleType,
    }
}
