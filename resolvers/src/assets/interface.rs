//! The `Asset` interface.
//!
//! It is written by hand because the derive would have every field, argument and description of
//! [`Common`] spelled out a second time.

use std::{borrow::Cow, ops::Deref, sync::Arc};

use async_graphql::{
    Context, ContextSelectionSet, InterfaceType, OutputType, Positioned, ServerResult, Value,
    parser::types::Field,
    registry::{MetaType, MetaTypeId, Registry},
    resolver_utils::{ContainerType, Fields, resolve_container},
};
use veinway_model::AssetKind;

use super::{Api, Application, Column, Common, Dashboard, Database, File, Job, Row, Table, Topic};
use crate::{node::Node, nodes::Plain};

macro_rules! kinds {
    ($($kind:ident),+) => {
        pub(crate) enum AnyAsset {
            $($kind($kind),)+
        }

        $(
            impl From<Row> for $kind {
                fn from(row: Row) -> Self {
                    Self(Common(row))
                }
            }

            impl Deref for $kind {
                type Target = Common;

                fn deref(&self) -> &Common {
                    &self.0
                }
            }
        )+

        impl From<Row> for AnyAsset {
            fn from(row: Row) -> Self {
                match row.kind {
                    $(AssetKind::$kind => Self::$kind(row.into()),)+
                }
            }
        }

        impl From<AnyAsset> for Node {
            fn from(asset: AnyAsset) -> Self {
                match asset {
                    $(AnyAsset::$kind(asset) => asset.into(),)+
                }
            }
        }

        impl AnyAsset {
            fn parts(&self) -> (&Common, &'static str) {
                match self {
                    $(Self::$kind(asset) => (asset, stringify!($kind)),)+
                }
            }

            fn register_kinds(registry: &mut Registry) -> Vec<String> {
                $($kind::create_type_info(registry);)+
                vec![$(stringify!($kind).into()),+]
            }
        }

        impl ContainerType for AnyAsset {
            async fn resolve_field(&self, ctx: &Context<'_>) -> ServerResult<Option<Value>> {
                self.parts().0.resolve_field(ctx).await
            }

            fn collect_all_fields<'a>(
                &'a self,
                ctx: &ContextSelectionSet<'a>,
                fields: &mut Fields<'a>,
            ) -> ServerResult<()> {
                match self {
                    $(Self::$kind(asset) => asset.collect_all_fields(ctx, fields),)+
                }
            }
        }
    };
}

kinds!(Database, Table, Column, Job, File, Topic, Dashboard, Api, Application);

/// Wraps a row that no loader has shared.
pub(crate) fn wrap<T: From<Row>>(row: veinway_catalog::Asset) -> T {
    Arc::new(row).into()
}

impl InterfaceType for AnyAsset {}

impl OutputType for AnyAsset {
    fn type_name() -> Cow<'static, str> {
        "Asset".into()
    }

    fn introspection_type_name(&self) -> Cow<'static, str> {
        self.parts().1.into()
    }

    fn create_type_info(registry: &mut Registry) -> String {
        // `Common` leads back here, and has no fields to copy until it is registered in full. So it
        // may mention this interface but no kind's own type, and a later call does the work.
        let common = registry.types.get(&*Common::type_name()).and_then(MetaType::fields);
        if common.is_some_and(|fields| fields.is_empty()) {
            return Self::qualified_type_name();
        }
        registry.create_output_type::<Self, _>(MetaTypeId::Interface, |registry| {
            let MetaType::Object { description, fields, .. } =
                registry.create_fake_output_type::<Common>()
            else {
                unreachable!("`Common` is an object")
            };
            let kinds = Self::register_kinds(registry);
            kinds.iter().for_each(|kind| registry.add_implements(kind, "Asset"));
            MetaType::Interface {
                name: "Asset".into(),
                description,
                fields,
                possible_types: kinds.into_iter().collect(),
                extends: false,
                keys: None,
                visible: None,
                inaccessible: false,
                tags: Vec::new(),
                rust_typename: Some(std::any::type_name::<Self>()),
                directive_invocations: Vec::new(),
                requires_scopes: Vec::new(),
            }
        })
    }

    async fn resolve(
        &self,
        ctx: &ContextSelectionSet<'_>,
        _: &Positioned<Field>,
    ) -> ServerResult<Value> {
        match Plain::of(ctx, "Asset", &ctx.item.node) {
            Some(plain) => plain.resolve(ctx, self, None),
            None => resolve_container(ctx, self).await,
        }
    }
}
