//! The domain services: every read and write of the record, and the projections that follow it.
//! It must not know GraphQL or HTTP.
//!
//! Every call takes a [`Caller`] and sees one tenant. Reads take many keys at once, so that a
//! request's store queries grow with its depth and not with its rows. Writes go through a `WriteTx`.

mod assets;
mod caller;
mod check;
mod definitions;
mod error;
mod feed;
mod labels;
mod lineage;
mod notify;
mod page;
mod quality;
mod search;
mod sources;
mod store;
mod sync;
mod vault;
mod work;

use std::{ops::Deref, path::PathBuf, sync::Arc, time::Duration};

pub use assets::{Description, NameQuery};
pub use caller::Caller;
pub use definitions::Applied;
pub use error::{Candidate, Code, Error, Result};
pub use feed::{AlertEvent, CatalogEvent};
pub use labels::{Label, Named};
pub use lineage::*;
pub use notify::{Destination, Outgoing};
pub use page::{Cursor, MAX_PAGE, Page, Paging};
pub use quality::*;
pub use search::{Found, SearchHit, SearchRequest, SearchResults};
pub use store::{Commit, Position, count_queries};
pub use sync::{ElasticsearchOptions, Lease, Obsolete, ProjectionStatus, Projections, SearchStore};
pub use vault::SecretKey;
use veinway_connectors::SqliteRoots;
pub use veinway_entities::{
    alert::Model as Alert, asset::Model as Asset, asset_detail::Model as AssetDetail,
    channel::Model as Channel, classification::Model as Classification,
    delivery::Model as Delivery, edge::Model as StoredEdge, owner::Model as Owner,
    result::Model as CheckResult, rule::Model as Rule, schema_version::Model as SchemaVersion,
    script::Model as Script, source::Model as Source, table_detail::Model as TableDetail,
    tag::Model as Tag, tag_flow::Model as TagFlow, task::Model as Task, term::Model as Term,
};
use veinway_model::TenantId;
pub use work::{Outcome, Progress};

/// What a catalog runs on.
pub struct Settings {
    /// The URL of the record's database.
    pub database: String,
    pub key: SecretKey,
    /// Makes `key` the store's key, although its credentials were encrypted with another.
    pub adopt_key: bool,
    /// The folders under which a SQLite source may lie.
    pub sqlite_roots: Vec<PathBuf>,
    pub projections: Projections,
    /// How long one query of a quality check may run at its source.
    pub check_timeout: Duration,
    /// Whether there is a mail server to send through.
    pub can_mail: bool,
}

/// A handle on the services. Clones share everything.
#[derive(Clone)]
pub struct Catalog(Arc<Shared>);

#[doc(hidden)]
pub struct Shared {
    store: store::Store,
    key: SecretKey,
    sqlite_roots: SqliteRoots,
    connectors: sources::Connectors,
    projections: Projections,
    feeds: feed::Feeds,
    check_timeout: Duration,
    can_mail: bool,
}

impl Deref for Catalog {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        &self.0
    }
}

impl Catalog {
    pub async fn open(settings: Settings) -> Result<Self> {
        let store = store::Store::open(&settings.database).await?;
        settings.key.check(&store, settings.adopt_key).await?;
        store.add_tenant(TenantId::DEFAULT, "default").await?;
        Ok(Self(Arc::new(Shared {
            sqlite_roots: SqliteRoots::new(settings.sqlite_roots, Vec::from_iter(store.file())),
            store,
            key: settings.key,
            connectors: Default::default(),
            projections: settings.projections,
            feeds: Default::default(),
            check_timeout: settings.check_timeout,
            can_mail: settings.can_mail,
        })))
    }
}
