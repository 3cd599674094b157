//! What a pipeline copies, and how it was last seen.

use std::collections::BTreeMap;

use veinway_model::{
    input::{ColumnMapping, RowCondition},
    *,
};

own_shapes!(Gauge);

struct_shapes! {
    PipelineSpec {
        namespace: String,
        mode: PipelineMode,
        source: PipelineEndpoint,
        target: PipelineEndpoint,
        target_schema: Path,
        signal_table: Option<Path>,
        tables: Vec<PipelineTable>,
    }

    PipelineEndpoint {
        engine: PipelineEngine,
        source: Option<SourceId>,
        url: Option<String>,
        secret: Option<String>,
    }

    PipelineTable {
        from: Path,
        to: Path,
        columns: Vec<ColumnMapping>,
        row_filter: Vec<RowCondition>,
        schema: Vec<ReplicatedColumn>,
        snapshot_at: Option<Timestamp>,
    }

    ColumnMapping {
        name: String,
        rename: Option<String>,
        cast: Option<CastType>,
        drop: bool,
        mask: bool,
    }

    RowCondition {
        column: String,
        is: Comparison,
        values: Vec<String>,
    }

    ReplicatedColumn {
        name: String,
        data_type: Option<String>,
        is_key: bool,
        has_default: bool,
    }

    #[derive(Default)]
    #[serde(default)]
    PipelineStatus {
        state: PipelineState,
        checked_at: Option<Timestamp>,
        waiting_since: Option<Timestamp>,
        changed_at: Timestamp,
        restarted_at: Option<Timestamp>,
        fault: Option<Fault>,
        failures: u32,
        failed_at: Timestamp,
        retry_at: Option<Timestamp>,
        gauge: Gauge,
        lag_seconds: Option<i64>,
        written: BTreeMap<String, i64>,
        pending: Option<i64>,
        survey: u64,
        drift: Vec<Trouble>,
        crawls: u32,
        crawled: (Timestamp, i64),
    }

    Fault {
        summary: String,
        detail: Option<String>,
    }

    Trouble {
        title: String,
        message: String,
        asset: AssetId,
    }
}
