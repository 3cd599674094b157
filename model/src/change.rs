//! What one commit touched.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::{AssetId, ClassificationId, EdgeId, OwnerId, RuleId, SourceId, TagId, TermId};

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
}

impl Changes {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn merge(&mut self, other: Self) {
        let Self { assets, edges, tags, classifications, terms, owners, sources, rules } = other;
        self.assets.extend(assets);
        self.edges.extend(edges);
        self.tags.extend(tags);
        self.classifications.extend(classifications);
        self.terms.extend(terms);
        self.owners.extend(owners);
        self.sources.extend(sources);
        self.rules.extend(rules);
    }
}
