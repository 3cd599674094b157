//! Tags, glossary terms and owners.

mod mutation;
mod query;
mod types;

pub use mutation::LabelMutation;
pub use query::LabelQuery;
pub(crate) use types::{Classification, Owner, Tag, Term};
use veinway_catalog::{Asset, Label, Named, Paging, Result};

use crate::{
    assets::{AnyAsset, wrap},
    connection::Connection,
    session::Session,
};

impl Session {
    pub(crate) async fn named<N: Named>(&self, id: N::Id) -> Result<Option<N>> {
        self.load(id, |catalog, caller, ids| Box::pin(catalog.get::<N>(caller, ids))).await
    }

    pub(crate) async fn named_if<N: Named>(&self, id: Option<N::Id>) -> Result<Option<N>> {
        match id {
            Some(id) => self.named(id).await,
            None => Ok(None),
        }
    }

    pub(crate) async fn labels<L: Label>(&self, asset: &Asset) -> Result<Option<Vec<L>>> {
        self.load(asset.into(), |catalog, caller, assets| {
            Box::pin(catalog.labels_of::<L>(caller, assets))
        })
        .await
    }

    async fn carriers<L: Label>(&self, label: &L, paging: Paging) -> Result<Connection<AnyAsset>> {
        let page = self.load_with(label.id(), paging, |catalog, caller, ids, paging| {
            Box::pin(catalog.carriers::<L>(caller, ids, paging))
        });
        Ok(Connection(page.await?.map(wrap)))
    }
}
