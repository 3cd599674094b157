//! Assets: the interface, each kind's type, and their queries and mutations.

mod column;
mod common;
mod dataset;
mod interface;
mod kinds;
mod roots;
mod table;

use std::sync::Arc;

pub(crate) use column::Column;
pub(crate) use common::Common;
pub(crate) use dataset::SchemaVersion;
pub(crate) use interface::{AnyAsset, wrap};
pub(crate) use kinds::{Api, Application, Dashboard, Database, File, Job, Topic};
pub use roots::{AssetMutation, AssetQuery};
pub(crate) use table::Table;
use veinway_catalog::{Error, NameQuery, Result};
use veinway_model::AssetId;

use crate::{
    many::Many,
    session::{Session, shared},
};

/// Loaders hand one row to many fields, so it is shared and not copied.
pub(crate) type Row = Arc<veinway_catalog::Asset>;

fn no_asset(argument: &'static str, id: AssetId) -> Error {
    Error::not_found(argument, format!("asset with the id {id}"))
}

impl Session {
    pub(crate) async fn find_asset(&self, id: AssetId) -> Result<Option<Row>> {
        self.load(id, |catalog, caller, ids| Box::pin(shared(catalog.assets(caller, ids)))).await
    }

    /// An asset that the record refers to. Those are never removed, only marked as deleted.
    pub(crate) async fn asset<T: From<Row>>(&self, id: AssetId) -> Result<T> {
        self.given_asset("id", id).await.map(T::from)
    }

    pub(crate) async fn given_asset(&self, argument: &'static str, id: AssetId) -> Result<Row> {
        self.find_asset(id).await?.ok_or_else(|| no_asset(argument, id))
    }

    pub(crate) async fn asset_if<T: From<Row>>(&self, id: Option<AssetId>) -> Result<Option<T>> {
        Ok(match id {
            Some(id) => Some(self.asset(id).await?),
            None => None,
        })
    }

    /// The same for a list, which waits for its round as one.
    pub(crate) async fn assets<T: From<Row>>(
        &self,
        ids: impl IntoIterator<Item = AssetId>,
    ) -> Result<Many<T>> {
        let ids: Arc<[AssetId]> = ids.into_iter().collect();
        let found = self.load_with(ids, (), |catalog, caller, lists, ()| {
            Box::pin(async move {
                let rows = shared(catalog.assets(caller, &lists.concat())).await?;
                let row = |id: &AssetId| rows.get(id).cloned().ok_or_else(|| no_asset("id", *id));
                Ok(lists
                    .iter()
                    .map(|ids| ids.iter().map(row).collect::<Result<Vec<_>>>())
                    .collect())
            })
        });
        Ok(found.await??.into_iter().map(T::from).collect())
    }

    pub(crate) async fn asset_named<T: From<Row>>(&self, query: NameQuery) -> Result<Option<T>> {
        let found = self.load_with(query, (), |catalog, caller, queries, ()| {
            Box::pin(async move {
                let answers = catalog.find(caller, queries).await?;
                Ok(answers.into_iter().map(|answer| answer.map(|row| row.map(Arc::new))).collect())
            })
        });
        Ok(found.await??.map(T::from))
    }
}
