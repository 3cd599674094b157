//! A short cut for the lists that make up most of a large reply.
//!
//! The executor boxes a future for each field of each item, in case it waits. Where none of the
//! fields that are asked for can, the same resolvers are called in a plain loop.

use std::{borrow::Cow, ops::Deref};

use async_graphql::{
    Context, ContextSelectionSet, Name, OutputType, Positioned, ServerError, ServerResult, Value,
    indexmap::IndexMap,
    parser::types::{Field, Selection, SelectionSet},
    registry::Registry,
    resolver_utils::{ContainerType, resolve_list},
};
use futures::FutureExt;

use crate::{assets::AnyAsset, many::Many};

/// The fields of an asset that come from its row alone.
const ON_THE_ROW: [&str; 17] = [
    "createdAt",
    "dataType",
    "defaultValue",
    "description",
    "descriptionOrigin",
    "hasSchema",
    "id",
    "isNullable",
    "isPartitionKey",
    "isPrimaryKey",
    "kind",
    "name",
    "position",
    "qualifiedName",
    "status",
    "tableType",
    "updatedAt",
];

fn never_waits(type_name: &str, field: &str) -> bool {
    match type_name {
        _ if field == "__typename" => true,
        "Asset" | "Table" | "Column" => ON_THE_ROW.contains(&field),
        "LineageEdge" => ["edgeId", "from", "to", "use"].contains(&field),
        "LineageNode" => ["assetId", "depth", "hiddenNeighbors"].contains(&field),
        "SqlColumnEdge" => true,
        _ => false,
    }
}

/// A selection in which no field waits.
pub(crate) struct Plain<'a> {
    /// Each field and, if it is an item's `asset`, what is asked of that.
    fields: Vec<(&'a Positioned<Field>, Option<Plain<'a>>)>,
    /// A null for each of the fields. A copy of a map needn't hash its keys again.
    blank: IndexMap<Name, Value>,
}

impl<'a> Plain<'a> {
    pub fn of(
        ctx: &ContextSelectionSet<'a>,
        type_name: &str,
        set: &'a SelectionSet,
    ) -> Option<Self> {
        let mut plain = Self { fields: Vec::new(), blank: IndexMap::new() };
        plain.gather(ctx, type_name, set).then_some(plain)
    }

    fn gather(
        &mut self,
        ctx: &ContextSelectionSet<'a>,
        type_name: &str,
        set: &'a SelectionSet,
    ) -> bool {
        set.items.iter().all(|selection| {
            let (condition, set) = match &selection.node {
                Selection::Field(field) => {
                    let key = field.node.response_key().node.clone();
                    let is_new = self.blank.insert(key, Value::Null).is_none();
                    let (name, below) = (field.node.name.node.as_str(), &field.node.selection_set);
                    let is_loaded = (type_name, name) == ("LineageNode", "asset");
                    let asset = is_loaded.then(|| Self::of(ctx, "Asset", &below.node)).flatten();
                    let is_plain = asset.is_some() || never_waits(type_name, name);
                    self.fields.extend(is_new.then_some((field, asset)));
                    // Two selections under one key would have to be merged.
                    return is_plain && (is_new || below.node.items.is_empty());
                }
                Selection::InlineFragment(inline) => {
                    (inline.node.type_condition.as_ref(), &inline.node.selection_set)
                }
                Selection::FragmentSpread(spread) => {
                    let fragment = &ctx.query_env.fragments[&spread.node.fragment_name.node].node;
                    (Some(&fragment.type_condition), &fragment.selection_set)
                }
            };
            let is_asset = matches!(type_name, "Table" | "Column");
            let applies = |on: &str| on == type_name || (is_asset && on == "Asset");
            condition.is_none_or(|on| applies(&on.node.on.node))
                && self.gather(ctx, type_name, &set.node)
        })
    }

    pub fn resolve(
        &self,
        ctx: &ContextSelectionSet<'_>,
        item: &impl ContainerType,
        asset: Option<&AnyAsset>,
    ) -> ServerResult<Value> {
        let mut values = self.blank.clone();
        for (value, (field, below)) in values.values_mut().zip(&self.fields) {
            let ctx = ctx.with_field(field);
            *value = match below.as_ref().zip(asset) {
                Some((below, asset)) => below.resolve(
                    &ctx.with_selection_set(&field.node.selection_set),
                    asset,
                    None,
                )?,
                _ if field.node.name.node == "__typename" => {
                    item.introspection_type_name().into_owned().into()
                }
                _ => at_once(&ctx, item)?,
            };
        }
        Ok(Value::Object(values))
    }
}

fn at_once(ctx: &Context<'_>, item: &impl ContainerType) -> ServerResult<Value> {
    let resolved = std::pin::pin!(item.resolve_field(ctx)).now_or_never();
    let waited = || ServerError::new("a plain field waited", Some(ctx.item.pos));
    Ok(resolved.ok_or_else(waited)??.unwrap_or_default())
}

/// A list of objects that has been [paid for](crate::many::pay_for).
pub(crate) struct Nodes<T, L = Vec<T>> {
    pub items: L,
    /// An item's `asset`, if that was loaded with the list.
    pub asset_of: fn(&T) -> Option<&AnyAsset>,
}

impl<T, L> Nodes<T, L> {
    pub fn new(items: L) -> Self {
        Self { items, asset_of: |_| None }
    }
}

impl<T: ContainerType, L: Deref<Target = [T]> + Send + Sync> OutputType for Nodes<T, L> {
    fn type_name() -> Cow<'static, str> {
        Many::<T>::type_name()
    }

    fn qualified_type_name() -> String {
        Many::<T>::qualified_type_name()
    }

    fn create_type_info(registry: &mut Registry) -> String {
        Many::<T>::create_type_info(registry)
    }

    async fn resolve(
        &self,
        ctx: &ContextSelectionSet<'_>,
        field: &Positioned<Field>,
    ) -> ServerResult<Value> {
        let Some(plain) = Plain::of(ctx, &T::type_name(), &ctx.item.node) else {
            return resolve_list(ctx, field, &*self.items, Some(self.items.len())).await;
        };
        let mut items = Vec::with_capacity(self.items.len());
        for (index, item) in self.items.iter().enumerate() {
            items.push(plain.resolve(&ctx.with_index(index), item, (self.asset_of)(item))?);
        }
        Ok(Value::List(items))
    }
}
