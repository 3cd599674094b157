//! What dbt projects claim, and the uploads that their imports wait with.

use sea_orm_migration::prelude::*;

use crate::columns::{NewTable, Type::*};

#[derive(DeriveMigrationName)]
pub struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        let claims = NewTable::tenanted(manager, "dbt_claim")
            .required(Long, &["asset_id", "project"])
            .required(Text, &["claim"])
            .belongs_to("asset_id", "asset")
            .primary_key(&["asset_id", "project"])
            .index(&["tenant_id", "project"]);
        let inputs = NewTable::tenanted(manager, "task_input")
            .required(Long, &["task_id"])
            .required(Int, &["position"])
            .required(Text, &["text"])
            .belongs_to("task_id", "task")
            .primary_key(&["task_id", "position"]);
        claims.create().await?;
        inputs.create().await
    }
}
