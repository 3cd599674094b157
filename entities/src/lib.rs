//! The rows of the record. Only the catalog reads or writes them.

use sea_orm::EntityTrait;
use veinway_model::TenantId;

/// A table whose rows each belong to one tenant.
pub trait Tenanted: EntityTrait<Model: Sync> {
    const TENANT: Self::Column;

    fn tenant(row: &Self::Model) -> TenantId;
}

/// Ends an entity's module. Foreign keys are declared by the migrations, and joins by the queries.
macro_rules! entity {
    () => {
        #[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
        pub enum Relation {}

        impl ActiveModelBehavior for ActiveModel {}
    };
    (tenanted) => {
        entity!();

        impl crate::Tenanted for Entity {
            const TENANT: Column = Column::TenantId;

            fn tenant(row: &Model) -> veinway_model::TenantId {
                row.tenant_id
            }
        }
    };
}

mod json;
mod link;
mod stored;

pub mod alert;
pub mod api_key;
pub mod asset;
pub mod asset_detail;
pub mod asset_mask;
pub mod asset_name;
pub mod asset_properties;
pub mod audit_entry;
pub mod audit_subject;
pub mod channel;
pub mod classification;
pub mod commit;
pub mod dbt_claim;
pub mod delivery;
pub mod edge;
pub mod edit;
pub mod engine_id;
pub mod follower;
pub mod former_name;
pub mod job_run;
pub mod mention;
pub mod notice;
pub mod outranked_description;
pub mod owner;
pub mod pipeline;
pub mod pipeline_status;
pub mod quote;
pub mod removed_label;
pub mod rename_suggestion;
pub mod report_facts;
pub mod report_name;
pub mod report_state;
pub mod result;
pub mod routine_name;
pub mod rule;
pub mod run_flows;
pub mod schedule;
pub mod schema_version;
pub mod script;
pub mod search_path;
pub mod setting;
pub mod source;
pub mod table_detail;
pub mod tag;
pub mod tag_flow;
pub mod task;
pub mod task_input;
pub mod tenant;
pub mod term;
pub mod value_source;

pub use json::Json;
pub use link::{asset_owner, asset_tag, asset_term};
pub use stored::Stored;
