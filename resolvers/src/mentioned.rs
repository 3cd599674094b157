//! A field's type that is named there, and registered elsewhere.

use std::borrow::Cow;

use async_graphql::{
    ContextSelectionSet, OutputType, Positioned, ServerResult, Value, parser::types::Field,
    registry::Registry,
};

/// Stands for `T` in the schema. The fields that all assets share must be registered in full before
/// any kind of asset copies them, so a type that they reach can lead to a kind only through this.
pub(crate) struct Mentioned<T>(pub T);

impl<T: OutputType> OutputType for Mentioned<T> {
    fn type_name() -> Cow<'static, str> {
        T::type_name()
    }

    fn create_type_info(_: &mut Registry) -> String {
        T::qualified_type_name()
    }

    async fn resolve(
        &self,
        ctx: &ContextSelectionSet<'_>,
        field: &Positioned<Field>,
    ) -> ServerResult<Value> {
        self.0.resolve(ctx, field).await
    }
}
