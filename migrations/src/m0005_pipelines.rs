//! Replication pipelines.

use sea_orm_migration::prelude::*;

use crate::columns::{NewTable, Type::*};

#[derive(DeriveMigrationName)]
pub struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, m: &SchemaManager) -> Result<(), DbErr> {
        NewTable::tenanted(m, "pipeline")
            .with_id()
            .required(Key, &["name_key"])
            .required(Text, &["name", "spec", "sealed_source", "sealed_target"])
            .optional(Text, &["description"])
            .required(Long, &["job_id", "changed_at"])
            .optional(Long, &["restarted_at", "muted_until"])
            .required(Int, &["max_lag_seconds"])
            .required(Bool, &["is_paused", "is_deleting"])
            .belongs_to("job_id", "asset")
            .unique(&["tenant_id", "name_key"])
            .create()
            .await?;
        // Apart from the pipeline, since it changes every few seconds and outside the write lock.
        NewTable::tenanted(m, "pipeline_status")
            .required(Long, &["pipeline_id", "next_at", "lease_until"])
            .required(Text, &["status"])
            .primary_key(&["pipeline_id"])
            .belongs_to("pipeline_id", "pipeline")
            .create()
            .await
    }
}
