//! What a search asks, and what it finds.

use async_graphql::{InputObject, SimpleObject};

use crate::{AssetKind, AssetStatus};

vocabulary! {
    /// What a search can find.
    pub enum SearchKind {
        /// A database or schema.
        Database,
        /// A table or view.
        Table,
        /// A column of a table, or a field of another dataset.
        Column,
        /// Work that reads and writes datasets.
        Job,
        /// A file or folder of data.
        File,
        /// A stream of messages.
        Topic,
        /// A report that people read.
        Dashboard,
        /// An endpoint that serves data.
        Api,
        /// A system that produces or consumes data.
        Application,
        /// A glossary term.
        Term,
        /// A tag.
        Tag,
        /// A person or team that owns assets.
        Owner,
        /// A data quality alert.
        Alert,
        /// An entry of the audit trail. Only admins find these, and only by naming this kind.
        Audit,
    }

    /// What answered a search.
    pub enum SearchBackend {
        /// The index inside the gateway.
        Embedded,
        /// Elasticsearch or OpenSearch.
        Elasticsearch,
        /// The catalog's own database, as no index was available. It does not forgive typos.
        Database,
    }

    /// How much of an index to bring up to date.
    pub enum SyncMode {
        /// Build it anew, while the old one keeps answering.
        Full,
        /// Apply the changes that it has not yet seen.
        Incremental,
    }
}

impl From<AssetKind> for SearchKind {
    fn from(kind: AssetKind) -> Self {
        match kind {
            AssetKind::Database => Self::Database,
            AssetKind::Table => Self::Table,
            AssetKind::Column => Self::Column,
            AssetKind::Job => Self::Job,
            AssetKind::File => Self::File,
            AssetKind::Topic => Self::Topic,
            AssetKind::Dashboard => Self::Dashboard,
            AssetKind::Api => Self::Api,
            AssetKind::Application => Self::Application,
        }
    }
}

/// Narrows a search. Every field given must hold, and an empty list is the same as none. Names may be
/// in any letter case.
#[derive(Clone, Debug, Default, PartialEq, Eq, InputObject)]
pub struct SearchFilter {
    /// Is of any of these kinds.
    pub kinds: Option<Vec<SearchKind>>,
    /// Lies in the source with this name.
    pub source: Option<String>,
    /// Lies in this database or schema: `pagila`, `public` or `pagila.public`.
    pub database: Option<String>,
    /// Has all the tags with these names.
    pub tags: Option<Vec<String>>,
    /// Is linked to all the glossary terms with these names.
    pub terms: Option<Vec<String>>,
    /// Has any of the owners with these names.
    pub owners: Option<Vec<String>>,
    /// Is an asset in any of these states. A DELETED one is never found.
    pub statuses: Option<Vec<AssetStatus>>,
}

/// Plain text in pieces, never markup.
#[derive(Clone, Debug, PartialEq, Eq, SimpleObject)]
pub struct Highlight {
    /// Where the text is from: `name`, `qualifiedName`, `synonym`, `description`, `columnName` or
    /// `columnComment`.
    pub field: String,
    /// The text, in order. A long one is cut around its first match, with `…` at each cut.
    pub parts: Vec<HighlightPart>,
}

/// A stretch of highlighted text.
#[derive(Clone, Debug, PartialEq, Eq, SimpleObject)]
pub struct HighlightPart {
    /// The stretch itself.
    pub text: String,
    /// Whether the query matched it.
    pub matched: bool,
}

/// How all the hits of a search, on every page, divide by one property.
#[derive(Clone, Debug, PartialEq, Eq, SimpleObject)]
pub struct Facet {
    /// The property: `kind`, `source`, `database`, `tag`, `term`, `owner` or `status`.
    pub field: String,
    /// Its 20 most frequent values, the most frequent first.
    pub values: Vec<FacetValue>,
}

/// One value of a facet.
#[derive(Clone, Debug, PartialEq, Eq, SimpleObject)]
pub struct FacetValue {
    /// The value, as a filter spells it.
    pub value: String,
    /// How many hits have it.
    pub count: u32,
}
