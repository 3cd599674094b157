//! What ties a tag, a term or an owner to an asset.

macro_rules! links {
    ($($module:ident = $table:literal;)+) => {$(
        pub mod $module {
            use sea_orm::entity::prelude::*;
            use serde::{Deserialize, Serialize};
            use veinway_model::{AssetId, Origin, TenantId};

            #[derive(Clone, Debug, PartialEq, DeriveEntityModel, Serialize, Deserialize)]
            #[sea_orm(table_name = $table)]
            pub struct Model {
                pub tenant_id: TenantId,
                #[sea_orm(primary_key, auto_increment = false)]
                pub asset_id: AssetId,
                #[sea_orm(primary_key, auto_increment = false)]
                pub label_id: i64,
                #[sea_orm(primary_key, auto_increment = false)]
                pub origin: Origin,
            }

            entity!(tenanted);
        }
    )+};
}

links! {
    asset_owner = "asset_owner";
    asset_tag = "asset_tag";
    asset_term = "asset_term";
}
