//! What one commit touched.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::{
    AlertId, AlertState, ApiKeyId, AssetId, AuditId, ChannelId, ClassificationId, EdgeId, OwnerId,
    PipelineId, RuleId, SourceId, TagId, TermId,
};

/// The ids of what a commit created, changed or deleted.
///
/// It says "look at asset 7 again" and never what to do to it, so a follower that sees it twice
/// does no harm.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Changes {
    /// Never columns: an asset here stands for itself and all of its columns.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub assets: BTreeSet<AssetId>,
    /// Assets of which only their own description or labels changed, and nothing of their columns.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub annotated: BTreeSet<AssetId>,
    /// Assets of which only statistics, properties or SQL changed, which no projection holds.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub details: BTreeSet<AssetId>,
    /// Whether any asset gained or lost a name.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub has_names: bool,
    /// Edges that were opened or closed.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub edges: BTreeSet<EdgeId>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub tags: BTreeSet<TagId>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub classifications: BTreeSet<ClassificationId>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub terms: BTreeSet<TermId>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub owners: BTreeSet<OwnerId>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub sources: BTreeSet<SourceId>,
    /// Rules that were edited, or that have a new result.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub rules: BTreeSet<RuleId>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub channels: BTreeSet<ChannelId>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub keys: BTreeSet<ApiKeyId>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub pipelines: BTreeSet<PipelineId>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub audit: BTreeSet<AuditId>,
    /// Alerts that changed in any way.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub alerts: BTreeSet<AlertId>,
    /// The states that alerts entered, in order. Unlike the rest, these are history.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub alert_events: Vec<(AlertId, AlertState)>,
}

impl Changes {
    /// Each asset that changed in any way, once.
    pub fn all_assets(&self) -> BTreeSet<AssetId> {
        self.assets.iter().chain(&self.annotated).chain(&self.details).copied().collect()
    }

    pub fn merge(&mut self, other: Self) {
        self.assets.extend(other.assets);
        self.annotated.extend(other.annotated);
        self.details.extend(other.details);
        self.has_names |= other.has_names;
        self.edges.extend(other.edges);
        self.tags.extend(other.tags);
        self.classifications.extend(other.classifications);
        self.terms.extend(other.terms);
        self.owners.extend(other.owners);
        self.sources.extend(other.sources);
        self.rules.extend(other.rules);
        self.channels.extend(other.channels);
        self.keys.extend(other.keys);
        self.pipelines.extend(other.pipelines);
        self.audit.extend(other.audit);
        self.alerts.extend(other.alerts);
        self.alert_events.extend(other.alert_events);
    }
}
