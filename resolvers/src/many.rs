//! Lists that are paid for out of the request's budget.

use std::borrow::Cow;

use async_graphql::{
    Context, ContextSelectionSet, OutputType, Positioned, ServerResult, Value,
    parser::types::{Field, Selection, SelectionSet},
    registry::Registry,
    resolver_utils::resolve_list,
};

use crate::session::HasSession;

/// A list that costs its length times the fields asked of each item. Charging what is really
/// there, and not the largest page that could be, lets ordinary nested queries through.
#[derive(Clone)]
pub(crate) struct Many<T>(pub Vec<T>);

impl<T> FromIterator<T> for Many<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self(items.into_iter().collect())
    }
}

/// Wraps each of the rows, if there are any.
pub(crate) fn many<R, T>(rows: Option<Vec<R>>, wrap: impl Fn(R) -> T) -> Many<T> {
    rows.into_iter().flatten().map(wrap).collect()
}

impl<T: OutputType> OutputType for Many<T> {
    fn type_name() -> Cow<'static, str> {
        Vec::<T>::type_name()
    }

    fn qualified_type_name() -> String {
        Vec::<T>::qualified_type_name()
    }

    fn create_type_info(registry: &mut Registry) -> String {
        Vec::<T>::create_type_info(registry)
    }

    async fn resolve(
        &self,
        ctx: &ContextSelectionSet<'_>,
        field: &Positioned<Field>,
    ) -> ServerResult<Value> {
        if let Err(error) = pay_for(&ctx.with_field(field), self.0.len()) {
            return Err(async_graphql::Error::from(error).into_server_error(field.pos));
        }
        resolve_list(ctx, field, &self.0, Some(self.0.len())).await
    }
}

/// Spends what it costs to give this many items with the fields that are asked for.
pub(crate) fn pay_for(ctx: &Context<'_>, items: usize) -> veinway_catalog::Result<()> {
    ctx.session().spend(items * (1 + fields_in(ctx, &ctx.item.node.selection_set.node)))
}

/// At every depth. The document has passed the guard on its expanded size, so this is bounded.
fn fields_in(ctx: &Context<'_>, selections: &SelectionSet) -> usize {
    let count = |selection: &Positioned<Selection>| match &selection.node {
        Selection::Field(field) => 1 + fields_in(ctx, &field.node.selection_set.node),
        Selection::InlineFragment(fragment) => fields_in(ctx, &fragment.node.selection_set.node),
        Selection::FragmentSpread(spread) => {
            let fragment = ctx.query_env.fragments.get(&spread.node.fragment_name.node);
            fragment.map_or(0, |fragment| fields_in(ctx, &fragment.node.selection_set.node))
        }
    };
    selections.items.iter().map(count).sum()
}
