//! The domain services: every read and write of the record, and the projections that follow it.
//! It must not know GraphQL or HTTP.
//!
//! Every call takes a [`Caller`] and sees one tenant. Reads take many keys at once, so that a
//! request's store queries grow with its depth and not with its rows. Writes go through a `WriteTx`.

mod access;
mod assets;
mod check;
mod dbt;
mod definitions;
mod error;
mod feed;
mod history;
mod labels;
mod lineage;
mod masks;
mod notify;
mod openlineage;
mod page;
mod pipelines;
mod quality;
mod renames;
mod search;
mod sheets;
mod sources;
mod store;
mod sync;
mod vitals;
mod work;

use std::{ops::Deref, sync::Arc, time::Duration};

pub use access::{Caller, Fence, Grant, SecretKey, SourceHost, Tenants};
pub use assets::{Description, NameQuery};
pub use definitions::Applied;
pub use error::{Candidate, Code, Error, Result};
pub use feed::{AlertEvent, CatalogEvent};
pub use history::{Versioned, changes_of};
pub use labels::{Carrier, Label, Named};
pub use lineage::*;
pub use masks::AssetMask;
pub use notify::{Destination, Outgoing};
pub use openlineage::JobRun;
pub use page::{Cursor, MAX_PAGE, Page, Paging};
pub use pipelines::*;
pub use quality::*;
pub use search::{Found, SearchHit, SearchRequest, SearchResults};
pub use sheets::{SheetImport, SheetKind, SheetPage};
pub use store::{
    CacheSettings, Commit, CommitState, CommitWatch, Position, count_queries, poll_with_cache,
    queries_so_far, with_cache,
};
pub use sync::{ElasticsearchOptions, Lease, Obsolete, ProjectionStatus, Projections, SearchStore};
pub use veinway_entities::{
    alert::Model as Alert, api_key::Model as ApiKey, asset::Model as Asset,
    asset_detail::Model as AssetDetail, audit_entry::Model as AuditEntry,
    channel::Model as Channel, classification::Model as Classification,
    delivery::Model as Delivery, edge::Model as StoredEdge, edit::Model as Edit,
    owner::Model as Owner, rename_suggestion::Model as RenameSuggestion,
    result::Model as CheckResult, rule::Model as Rule, schema_version::Model as SchemaVersion,
    script::Model as Script, source::Model as Source, table_detail::Model as TableDetail,
    tag::Model as Tag, tag_flow::Model as TagFlow, task::Model as Task, tenant::Model as Tenant,
    term::Model as Term,
};
pub use vitals::Vitals;
pub use work::{Outcome, Progress};

/// What a catalog runs on.
pub struct Settings {
    /// The URL of the record's database.
    pub database: String,
    pub cache: CacheSettings,
    pub key: SecretKey,
    /// Makes `key` the store's key, although its credentials were encrypted with another.
    pub adopt_key: bool,
    /// Also opens credentials, which are then encrypted again with `key`.
    pub previous_key: Option<SecretKey>,
    /// Whether callers must prove who they are. They also must once an API key has been made.
    pub authenticates: bool,
    pub fence: Fence,
    pub projections: Projections,
    /// How long one query of a quality check may run at its source.
    pub check_timeout: Duration,
    /// Whether there is a mail server to send through.
    pub can_mail: bool,
    /// Without it, pipelines are off.
    pub replication: Option<Replication>,
}

/// A handle on the services. Clones share everything.
#[derive(Clone)]
pub struct Catalog(Arc<Shared>);

#[doc(hidden)]
pub struct Shared {
    store: store::Store,
    key: access::Keyring,
    is_guarded: bool,
    fence: Fence,
    connectors: sources::Connectors,
    projections: Projections,
    feeds: feed::Feeds,
    events: openlineage::Queues,
    sheet_imports: sheets::Running,
    check_timeout: Duration,
    can_mail: bool,
    replication: Option<Replication>,
}

impl Deref for Catalog {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        &self.0
    }
}

impl Catalog {
    pub async fn open(settings: Settings) -> Result<Self> {
        let store = store::Store::open(&settings.database, settings.cache).await?;
        let key = access::Keyring { current: settings.key, previous: settings.previous_key };
        key.take_over(store.bookkeeping(), settings.adopt_key).await?;
        store.add_first_tenant().await?;
        let catalog = Self(Arc::new(Shared {
            is_guarded: settings.authenticates || store.has_keys().await?,
            store,
            key,
            fence: settings.fence,
            connectors: Default::default(),
            projections: settings.projections,
            feeds: Default::default(),
            events: Default::default(),
            sheet_imports: Default::default(),
            check_timeout: settings.check_timeout,
            can_mail: settings.can_mail,
            replication: settings.replication,
        }));
        Box::pin(catalog.derive_masks_once()).await?;
        Ok(catalog)
    }

    /// Whether callers must prove who they are, and are kept from the gateway's surroundings.
    pub fn is_guarded(&self) -> bool {
        self.is_guarded
    }
}
