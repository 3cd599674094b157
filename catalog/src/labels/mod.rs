//! Tags, terms and owners, and their links to assets.

mod by_hand;
mod imported;
mod links;
pub(crate) mod owners;
pub(crate) mod propagation;
pub(crate) mod tags;
pub(crate) mod terms;

use std::fmt::Display;

use rustc_hash::FxHashMap;
use sea_orm::Value;
use veinway_entities::{
    Tenanted, api_key, channel, classification, owner, pipeline, source, tag, term,
};
use veinway_model::{
    Action, ApiKeyId, Changes, ChannelId, ClassificationId, OwnerId, PipelineId, SourceId, TagId,
    TermId,
};

pub(crate) use by_hand::{copy_links, removed_by_hand};
pub(crate) use imported::{declare_owners, declare_tags, linked_by, linked_by_others, set_links};
pub use links::{Carrier, Label};
pub(crate) use links::{carried, given, linked};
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
    /// What a caller must be allowed in order to see it, if not everyone may.
    const READING: Option<Action>;
    const ID: ColumnOf<Self::Table>;
    const NAME_KEY: ColumnOf<Self::Table>;

    fn id(&self) -> Self::Id;
    fn name(&self) -> &str;
    /// Puts it in the log.
    fn mark(&self, changes: &mut Changes);
}

type ColumnOf<E> = <E as sea_orm::EntityTrait>::Column;

macro_rules! named {
    ($($module:ident($id:ty) in $changed:ident, read by $reading:expr;)+) => {$(
        impl Named for $module::Model {
            type Id = $id;
            type Table = $module::Entity;

            const NOUN: &'static str = stringify!($module);
            const READING: Option<Action> = $reading;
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
    api_key(ApiKeyId) in keys, read by Some(Action::ReadKeys);
    channel(ChannelId) in channels, read by Some(Action::ReadChannels);
    classification(ClassificationId) in classifications, read by None;
    owner(OwnerId) in owners, read by None;
    pipeline(PipelineId) in pipelines, read by None;
    source(SourceId) in sources, read by None;
    tag(TagId) in tags, read by None;
    term(TermId) in terms, read by None;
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
        if keys.is_empty() {
            return Ok(FxHashMap::default());
        }
        let rows = self.by(self.find::<N::Table>(), N::NAME_KEY, keys).await?;
        Ok(keyed(rows, |row: &N| check::key(row.name())))
    }
}

impl WriteTx<'_> {
    /// Puts a row in the log and in the audit trail.
    pub(crate) fn mark<N: Named>(&mut self, row: &N) {
        row.mark(&mut self.changes);
        self.note(row.id(), row.name());
    }

    /// Writes a new or changed row, unless another has its name.
    pub(crate) async fn save<N: Named>(&mut self, row: &N) -> Result<()> {
        match self.read().named::<N>(row.name()).await? {
            Some(holder) if holder == *row => return Ok(()),
            Some(holder) if holder.id() != row.id() => {
                let taken = format!("the {} `{}` already exists", N::NOUN, holder.name());
                return Err(Error::conflict(taken).at("name"));
            }
            _ => self.mark(row),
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
    fn reading<N: Named>(&self, caller: &Caller) -> Result<Scope<'_>> {
        N::READING.map_or(Ok(()), |action| caller.authorize(action))?;
        Ok(self.store.read(caller.tenant))
    }

    /// Those that exist, by id.
    pub async fn get<N: Named>(
        &self,
        caller: &Caller,
        ids: &[N::Id],
    ) -> Result<FxHashMap<N::Id, N>> {
        let rows = self.reading::<N>(caller)?.get_many::<N::Table>(ids.to_vec()).await?;
        Ok(keyed(rows, N::id))
    }

    pub async fn named<N: Named>(&self, caller: &Caller, name: &str) -> Result<Option<N>> {
        self.reading::<N>(caller)?.named(name).await
    }

    /// A page of all that there are, by name.
    pub async fn list<N: Named>(&self, caller: &Caller, paging: &Paging) -> Result<Page<N>> {
        let scope = self.reading::<N>(caller)?;
        scope.page(scope.find::<N::Table>(), by_name::<N>(), paging).await
    }
}

pub(crate) fn by_name<N: Named>() -> Order<N::Table> {
    Order::ByKey(N::NAME_KEY, N::ID)
}
