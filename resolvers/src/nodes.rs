//! A connection's items, with a short cut for the lists that make up most of a large reply.
//!
//! The executor boxes a future for each field of each item, in case it waits. Where none of the
//! fields that are asked for can, the same resolvers are called in a plain loop.

use std::borrow::Cow;

use async_graphql::{
    ContextSelectionSet, Name, OutputType, Positioned, ServerError, ServerResult, Value,
    indexmap::IndexMap,
    parser::types::{Field, Selection, SelectionSet},
    registry::Registry,
    resolver_utils::ContainerType,
};
use futures::FutureExt;

use crate::many::{Many, pay_for};

/// The fields of a table or column that come from its row alone.
const ON_THE_ROW: [&str; 18] = [
    "__typename",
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

pub(crate) struct Nodes<'a, T>(pub &'a [T]);

impl<T: ContainerType> OutputType for Nodes<'_, T> {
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
        let (name, mut fields) = (T::type_name(), IndexMap::new());
        if matches!(&*name, "Table" | "Column") && gather(ctx, &name, &ctx.item.node, &mut fields) {
            pay_for(&ctx.with_field(field), self.0.len())
                .map_err(|error| async_graphql::Error::from(error).into_server_error(field.pos))?;
            return self.at_once(ctx, &fields);
        }
        Many::from_iter(self.0).resolve(ctx, field).await
    }
}

type Fields<'a> = IndexMap<&'a Name, &'a Positioned<Field>>;

/// Collects the fields by their keys in the reply. False if any of them may have to wait.
fn gather<'a>(
    ctx: &ContextSelectionSet<'a>,
    type_name: &str,
    selections: &'a SelectionSet,
    fields: &mut Fields<'a>,
) -> bool {
    selections.items.iter().all(|selection| {
        let (condition, selections) = match &selection.node {
            Selection::Field(field) => {
                fields.entry(&field.node.response_key().node).or_insert(field);
                return ON_THE_ROW.contains(&field.node.name.node.as_str());
            }
            Selection::InlineFragment(inline) => {
                (inline.node.type_condition.as_ref(), &inline.node.selection_set)
            }
            Selection::FragmentSpread(spread) => {
                let fragment = &ctx.query_env.fragments[&spread.node.fragment_name.node].node;
                (Some(&fragment.type_condition), &fragment.selection_set)
            }
        };
        condition.is_none_or(|on| [type_name, "Asset"].contains(&on.node.on.node.as_str()))
            && gather(ctx, type_name, &selections.node, fields)
    })
}

impl<T: ContainerType> Nodes<'_, T> {
    fn at_once(&self, ctx: &ContextSelectionSet<'_>, fields: &Fields<'_>) -> ServerResult<Value> {
        // A copy of a map needn't hash its keys again.
        let blank: IndexMap<_, _> = fields.keys().map(|&key| (key.clone(), Value::Null)).collect();
        let mut items = Vec::with_capacity(self.0.len());
        for (index, item) in self.0.iter().enumerate() {
            let (ctx, mut values) = (ctx.with_index(index), blank.clone());
            for (value, field) in values.values_mut().zip(fields.values()) {
                if field.node.name.node == "__typename" {
                    *value = T::type_name().into_owned().into();
                    continue;
                }
                let ctx = ctx.with_field(field);
                let resolved = std::pin::pin!(item.resolve_field(&ctx)).now_or_never();
                let waited = || ServerError::new("a field of the row waited", Some(field.pos));
                *value = resolved.ok_or_else(waited)??.unwrap_or_default();
            }
            items.push(Value::Object(values));
        }
        Ok(Value::List(items))
    }
}
