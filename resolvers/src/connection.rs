//! Relay connections.

use std::borrow::Cow;

use async_graphql::{
    Context, Object, OutputType, SimpleObject, TypeName, resolver_utils::ContainerType,
};
use veinway_catalog::{Cursor, Page, Paging, Result};

use crate::{
    many::{Many, pay_for},
    nodes::Nodes,
};

/// The page that a field's arguments ask for, counted only if its selection needs that.
pub(crate) fn paging(ctx: &Context<'_>, first: i32, after: Option<String>) -> Result<Paging> {
    let counted =
        ["totalCount", "countsByKind"].iter().any(|name| ctx.look_ahead().field(name).exists());
    Paging::new(first, after.as_deref(), counted)
}

/// `PART` makes it the paging fields of a connection that has others too.
pub(crate) struct Connection<T, const PART: bool = false>(pub Page<T>);

impl<T: OutputType, const PART: bool> TypeName for Connection<T, PART> {
    fn type_name() -> Cow<'static, str> {
        format!("{}{}", T::type_name(), if PART { "Page" } else { "Connection" }).into()
    }
}

/// One page of a list. Pass `pageInfo.endCursor` as `after` for the next; `first` is at most 500.
#[Object(name_type)]
impl<T: ContainerType, const PART: bool> Connection<T, PART> {
    /// The items on this page.
    async fn nodes(&self, ctx: &Context<'_>) -> Result<Nodes<T, &[T]>> {
        pay_for(ctx, self.0.items.len()).map(|()| Nodes::new(self.0.items.as_slice()))
    }

    /// The items on this page, each with its cursor.
    async fn edges(&self) -> Many<Edge<'_, T>> {
        self.0
            .items
            .iter()
            .zip(&self.0.cursors)
            .map(|(node, cursor)| Edge { node, cursor })
            .collect()
    }

    /// The number of items on all pages.
    async fn total_count(&self) -> u64 {
        self.0.total.unwrap_or_default()
    }

    /// Where this page lies.
    async fn page_info(&self) -> PageInfo {
        PageInfo::of(&self.0)
    }
}

pub(crate) struct Edge<'a, T> {
    node: &'a T,
    cursor: &'a Cursor,
}

impl<T: OutputType> TypeName for Edge<'_, T> {
    fn type_name() -> Cow<'static, str> {
        format!("{}Edge", T::type_name()).into()
    }
}

/// An item of a list, with its place there.
#[Object(name_type)]
impl<T: OutputType> Edge<'_, T> {
    /// The item.
    async fn node(&self) -> &T {
        self.node
    }

    /// Pass it as `after` for the items that follow.
    async fn cursor(&self) -> String {
        self.cursor.to_string()
    }
}

/// Where a page lies in its list.
#[derive(SimpleObject)]
#[graphql(shareable)]
pub(crate) struct PageInfo {
    /// Whether this page was asked for with `after`.
    has_previous_page: bool,
    /// Whether items follow this page.
    has_next_page: bool,
    /// The cursor of the first item.
    start_cursor: Option<String>,
    /// The cursor of the last item.
    end_cursor: Option<String>,
}

impl PageInfo {
    pub fn of<T>(page: &Page<T>) -> Self {
        Self {
            has_previous_page: page.has_previous,
            has_next_page: page.has_next,
            start_cursor: page.cursors.first().map(Cursor::to_string),
            end_cursor: page.cursors.last().map(Cursor::to_string),
        }
    }
}
