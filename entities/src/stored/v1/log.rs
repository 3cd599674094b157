//! The change log, the audit trail and the task queue.

use std::collections::BTreeSet;

use veinway_model::{search::*, *};

struct_shapes! {
    #[derive(Default)]
    #[serde(default)]
    Changes {
        #[serde(skip_serializing_if = "Vec::is_empty")]
        assets: BTreeSet<AssetId>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        annotated: BTreeSet<AssetId>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        details: BTreeSet<AssetId>,
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        has_names: bool,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        edges: BTreeSet<EdgeId>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        tags: BTreeSet<TagId>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        classifications: BTreeSet<ClassificationId>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        terms: BTreeSet<TermId>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        owners: BTreeSet<OwnerId>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        sources: BTreeSet<SourceId>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        rules: BTreeSet<RuleId>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        channels: BTreeSet<ChannelId>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        keys: BTreeSet<ApiKeyId>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pipelines: BTreeSet<PipelineId>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        audit: BTreeSet<AuditId>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        alerts: BTreeSet<AlertId>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        alert_events: Vec<(AlertId, AlertState)>,
    }

    AuditSubject {
        subject_id: String,
        name: String,
    }

    DbtImport {
        project: String,
        source: Option<String>,
        allow_mass_delete: bool,
        may_unmask: bool,
    }
}

enum_shape! {
    Work {
        Crawl { source: SourceId, allow_mass_delete: bool },
        ImportDbt(import: DbtImport),
        Check { rules: Vec<RuleId> },
        Sync { projection: ProjectionKind, mode: SyncMode, kind: Option<SearchKind> },
        Verify,
        Digest,
    }
}
