//! What hangs on an asset: its facts, its schemas, its runs' errors and dbt's part in it.

use std::collections::BTreeMap;

use veinway_model::*;

struct_shapes! {
    TableFacts {
        storage: Storage,
        row_count: Option<i64>,
        size_bytes: Option<i64>,
        created_at: Option<Timestamp>,
        accessed_at: Option<Timestamp>,
        foreign_keys: Vec<ForeignKey>,
        partitions: Vec<Partition>,
        column_statistics: BTreeMap<String, ColumnStatistics>,
        #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
        base_types: BTreeMap<String, String>,
    }

    Storage {
        location: Option<String>,
        format: Option<String>,
        input_format: Option<String>,
        output_format: Option<String>,
    }

    ForeignKey {
        name: Option<String>,
        columns: Vec<String>,
        referenced_table: Path,
        referenced_columns: Vec<String>,
    }

    Partition {
        name: String,
        path: Option<Path>,
        parent: Option<String>,
        bound: Option<String>,
        row_count: Option<i64>,
        size_bytes: Option<i64>,
        foreign_keys: Vec<ForeignKey>,
    }

    ColumnStatistics {
        null_fraction: Option<f64>,
        distinct_count: Option<f64>,
        average_bytes: Option<f64>,
    }

    SchemaColumn {
        column_id: AssetId,
        name: String,
        data_type: Option<String>,
        is_nullable: Option<bool>,
    }

    SchemaChange {
        kind: SchemaChangeKind,
        column: String,
        before: Option<String>,
        after: Option<String>,
    }

    Diagnostic {
        kind: DiagnosticKind,
        message: String,
        line: Option<u32>,
        column: Option<u32>,
    }

    RunError {
        message: String,
        stack_trace: Option<String>,
    }
}

// Its JSON serves only the record, where it is also part of a queued import.
own_shapes!(DbtClaim);
