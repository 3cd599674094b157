//! What OpenLineage events have said, and job runs.

use sea_orm_migration::prelude::*;

use crate::columns::{NewTable, Type::*};

#[derive(DeriveMigrationName)]
pub struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, m: &SchemaManager) -> Result<(), DbErr> {
        let side_table = |name| {
            let table = NewTable::tenanted(m, name).required(Long, &["asset_id"]);
            table.belongs_to("asset_id", "asset")
        };
        let tables = [
            side_table("report_name")
                .required(Long, &["digest"])
                .optional(Long, &["host_key"])
                .required(Text, &["identifier", "claimants"])
                .required(Bool, &["is_alias"])
                .primary_key(&["digest", "tenant_id"])
                .index(&["asset_id"])
                .index(&["host_key"]),
            side_table("report_state")
                .optional(Long, &["completed_at", "completed_run", "completed_parent"])
                .optional(Long, &["completed_flows"])
                .required(Text, &["stamps", "drawn"])
                .required(Bool, &["is_steady", "is_stale"])
                .primary_key(&["asset_id"]),
            side_table("report_facts")
                .required(Text, &["facts", "spellings"])
                .primary_key(&["asset_id"]),
            NewTable::tenanted(m, "run_flows")
                .required(Long, &["digest", "job_id"])
                .required(Text, &["flows"])
                .primary_key(&["digest", "job_id"])
                .belongs_to("job_id", "asset"),
            // No foreign key: it would lock the job's row for every run, and no asset is removed.
            NewTable::tenanted(m, "job_run")
                .required(Long, &["digest", "job_id", "first_at", "latest_at", "received_at"])
                .optional(Long, &["started_at", "parent_digest", "flows"])
                .required(Word, &["state"])
                .required(Bool, &["has_datasets"])
                .required(Text, &["stamps"])
                .optional(Text, &["run_id", "parent_run_id", "error"])
                .primary_key(&["digest", "job_id"])
                .index(&["job_id", "first_at"])
                .index(&["job_id", "latest_at"])
                .index(&["parent_digest"])
                .where_present("parent_digest"),
        ];
        for table in tables {
            table.create().await?;
        }
        Ok(())
    }
}
