//! Tags, terms and owners, and their links to assets.

mod links;
mod owners;
pub(crate) mod propagation;
pub(crate) mod tags;
pub(crate) mod terms;

use std::fmt::Display;

use rustc_hash::FxHashMap;
use sea_orm::Value;
use veinway_entities::{Tenanted, channel, classification, owner, source, tag, term};
use veinway_model::{Changes, ChannelId, ClassificationId, OwnerId, SourceId, TagId, TermId};

pub use links::Label;
pub(crate) use links::{copy_links, linked};
pub(crate) use tags::check_exclusive;

use crate::{
    Caller, Catalog, Error, Page, Paging, Result, check,
    store::{Order, Scope, WriteTx, keyed},
};

/// A row that is known by a name, unique within its tenant whatever the letter case.
pub trait Named: Clone + PartialEq + Send + Sync + Sized + 'static {
    type Id: Copy
        + std::fmt::Debug
        + Display
        + Eq
        + std::hash::Hash
        + From<i64>
        + Into<i64>
        + Into<Value>
        + Send
        + Sync;
    type Table: Tenanted<Model = Self>;

    const NOUN: &'static str;
    const ID: ColumnOf<Self::Table>;
    const NAME_KEY: ColumnOf<Self::Table>;

    fn id(&self) -> Self::Id;
    fn name(&self) -> &str;
    /// Puts it in the log.
    fn mark(&self, changes: &mut Changes);
}

type ColumnOf<E> = <E as sea_orm::EntityTrait>::Column;

macro_rules! named {
    ($($module:ident($id:ty) in $changed:ident;)+) => {$(
        impl Named for $module::Model {
            type Id = $id;
            type Table = $module::Entity;

            const NOUN: &'static str = stringify!($module);
            const ID: $module::Column = $module::Column::Id;
            const NAME_KEY: $module::Column = $module::Column::NameKey;

            fn id(&self) -> $id {
                self.id
            }

            fn name(&self) -> &str {
                &self.name
            }

            fn mark(&self, changes: &mut Changes) {
                changes.$changed.insert(self.id);
            }
        }
    )+};
}

named! {
    channel(ChannelId) in channels;
    classification(ClassificationId) in classifications;
    owner(OwnerId) in owners;
    source(SourceId) in sources;
    tag(TagId) in tags;
    term(TermId) in terms;
}

impl Scope<'_> {
    pub(crate) async fn require<N: Named>(self, field: &'static str, id: N::Id) -> Result<N> {
        let row = self.get::<N::Table>(id).await?;
        row.ok_or_else(|| Error::not_found(field, format_args!("{} with the id {id}", N::NOUN)))
    }

    pub(crate) async fn named<N: Named>(self, name: &str) -> Result<Option<N>> {
        Ok(self.all_named([name]).await?.into_values().next())
    }

    /// Those that exist, by [`check::key`].
    pub(crate) async fn all_named<'n, N: Named>(
        self,
        names: impl IntoIterator<Item = &'n str>,
    ) -> Result<FxHashMap<Vec<u8>, N>> {
        let keys: Vec<_> = names.into_iter().map(check::key).collect();
        let rows = self.by(self.find::<N::Table>(), N::NAME_KEY, keys).await?;
        Ok(keyed(rows, |row: &N| check::key(row.name())))
    }
}

impl WriteTx<'_> {
    /// Writes a new or changed row, unless another has its name.
    pub(crate) async fn save<N: Named>(&mut self, row: &N) -> Result<()> {
        match self.read().named::<N>(row.name()).await? {
            Some(holder) if holder == *row => return Ok(()),
            Some(holder) if holder.id() != row.id() => {
                let taken = format!("the {} `{}` already exists", N::NOUN, holder.name());
                return Err(Error::conflict(taken).at("name"));
            }
            _ => row.mark(&mut self.changes),
        }
        self.put::<N::Table>(vec![row.clone()]).await
    }
}

/// Checks a new name, if there is one, and sets it with its key.
pub(crate) fn rename(new: Option<String>, name: &mut String, name_key: &mut Vec<u8>) -> Result<()> {
    if let Some(new) = new {
        *name = check::label("name", &new)?;
        *name_key = check::key(name);
    }
    Ok(())
}

impl Catalog {
    /// Tags, classifications, terms, owners or sources, by id.
    pub async fn get<N: Named>(
        &self,
        caller: &Caller,
        ids: &[N::Id],
    ) -> Result<FxHashMap<N::Id, N>> {
        let rows = self.store.read(caller.tenant).get_many::<N::Table>(ids.to_vec()).await?;
        Ok(keyed(rows, N::id))
    }

    pub async fn named<N: Named>(&self, caller: &Caller, name: &str) -> Result<Option<N>> {
        self.store.read(caller.tenant).named(name).await
    }

    /// All tags, classifications or owners, by name.
    pub async fn list<N: Named>(&self, caller: &Caller, paging: &Paging) -> Result<Page<N>> {
        let scope = self.store.read(caller.tenant);
        scope.page(scope.find::<N::Table>(), by_name::<N>(), paging).await
    }
}

pub(crate) fn by_name<N: Named>() -> Order<N::Table> {
    Order::ByKey(N::NAME_KEY, N::ID)
}
