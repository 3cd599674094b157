//! What one commit touched.

use std::collections::BTreeSet;

use crate::{
    AlertId, AlertState, ApiKeyId, AssetId, AuditId, ChannelId, ClassificationId, EdgeId, OwnerId,
    PipelineId, RuleId, SourceId, TagId, TermId,
};

/// The ids of what a commit created, changed or deleted.
///
/// It says "look at asset 7 again" and never what to do to it, so a follower that sees it twice
/// does no harm.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Changes {
    /// Never columns: an asset here stands for itself and all of its columns.
    pub assets: BTreeSet<AssetId>,
    /// Assets of which only their own description or labels changed, and nothing of their columns.
    pub annotated: BTreeSet<AssetId>,
    /// Assets of which only statistics, properties or SQL changed, which no projection holds.
    pub details: BTreeSet<AssetId>,
    /// Whether any asset gained or lost a name.
    pub has_names: bool,
    /// Edges that were opened or closed.
    pub edges: BTreeSet<EdgeId>,
    pub tags: BTreeSet<TagId>,
    pub classifications: BTreeSet<ClassificationId>,
    pub terms: BTreeSet<TermId>,
    pub owners: BTreeSet<OwnerId>,
    pub sources: BTreeSet<SourceId>,
    /// Rules that were edited, or that have a new result.
    pub rules: BTreeSet<RuleId>,
    pub channels: BTreeSet<ChannelId>,
    pub keys: BTreeSet<ApiKeyId>,
    pub pipelines: BTreeSet<PipelineId>,
    pub audit: BTreeSet<AuditId>,
    /// Alerts that changed in any way.
    pub alerts: BTreeSet<AlertId>,
    /// The states that alerts entered, in order. Unlike the rest, these are history.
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
