//! The first version of each shape.

mod alerts;
mod assets;
mod checks;
mod log;
mod pipelines;

use veinway_model::{quality::*, search::*, *};

// Ids and times are numbers, a decimal is its digits, and an enum's value is its name, which the
// released schema holds still.
own_shapes!(Timestamp, Path, Decimal);
own_shapes!(AlertId, ApiKeyId, AssetId, AuditId, ChannelId, ClassificationId, EdgeId, OwnerId);
own_shapes!(PipelineId, RuleId, SourceId, TagId, TermId);
own_shapes!(AlertKind, AlertState, CastType, Comparison, CustomSqlMode, DiagnosticKind, Measure);
own_shapes!(NotificationKind, PipelineEngine, PipelineMode, PipelineState);
own_shapes!(ProjectionKind, RuleType, SchemaChangeKind, SearchKind, Severity, SyncMode);

// These are neither events as they are sent nor types of the API. Digests of their JSON are stored.
own_shapes!(
    veinway_openlineage::Fact,
    veinway_openlineage::Flows,
    veinway_openlineage::Identifier,
    veinway_openlineage::Part,
    veinway_openlineage::Stamp,
    veinway_openlineage::Stamps,
);

own_shapes!(crate::edit::Curated);
