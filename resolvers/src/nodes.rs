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

use crate::many::Many;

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

fn never_waits(ctx: &ContextSelectionSet<'_>, type_name: &str, field: &Field) -> bool {
    match (type_name, field.name.node.as_str()) {
        (_, "__typename") => true,
        ("Asset" | "Table" | "Column", name) => ON_THE_ROW.contains(&name),
        ("LineageEdge", name) => ["edgeId", "from", "to", "use"].contains(&name),
        // Its row is loaded with the list.
        ("LineageNode", "asset") => Plain::of(ctx, "Asset", &field.selection_set.node).is_some(),
        ("LineageNode", name) => ["assetId", "depth", "hiddenNeighbors"].contains(&name),
        _ => false,
    }
}

/// A selection in which no field waits.
pub(crate) struct Plain<'a> {
    fields: Vec<&'a Positioned<Field>>,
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
                    self.fields.extend(is_new.then_some(field));
                    // Two selections under one key would have to be merged.
                    return (is_new || field.node.selection_set.node.items.is_empty())
                        && never_waits(ctx, type_name, &field.node);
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
    ) -> ServerResult<Value> {
        let mut values = self.blank.clone();
        for (value, field) in values.values_mut().zip(&self.fields) {
            *value = match field.node.name.node.as_str() {
                "__typename" => item.introspection_type_name().into_owned().into(),
                _ => at_once(&ctx.with_field(field), item)?,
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
pub(crate) struct Nodes<L>(pub L);

impl<T: ContainerType, L: Deref<Target = [T]> + Send + Sync> OutputType for Nodes<L> {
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
            return resolve_list(ctx, field, &*self.0, Some(self.0.len())).await;
        };
        let mut items = Vec::with_capacity(self.0.len());
        for (index, item) in self.0.iter().enumerate() {
            items.push(plain.resolve(&ctx.with_index(index), item)?);
        }
        Ok(Value::List(items))
    }
}
