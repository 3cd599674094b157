//! What it takes to follow renames, to resolve bare names and other scripts' routines, and to tell
//! when a placeholder is unused.

use sea_orm_migration::prelude::*;

use crate::columns::{NewTable, Type::*};

#[derive(DeriveMigrationName)]
pub struct Migration;

/// Nothing says which script created a table that is known only from its DDL, so it mentions itself,
/// and stays.
pub const ROWS: &[&str] = &["INSERT INTO mention (tenant_id, job_id, table_id)
    SELECT tenant_id, id, id FROM asset
    WHERE kind = 'TABLE' AND origin = 'SQL' AND table_type IS NOT NULL
        AND id NOT IN (SELECT table_id FROM mention)"];

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, m: &SchemaManager) -> Result<(), DbErr> {
        let tables = [
            NewTable::tenanted(m, "engine_id")
                .required(Long, &["asset_id", "source_id", "table_id"])
                .required(Text, &["columns"])
                .primary_key(&["asset_id"])
                .belongs_to("asset_id", "asset")
                .index(&["source_id"]),
            NewTable::tenanted(m, "former_name")
                .required(Long, &["dataset_id", "asset_id", "digest"])
                .required(Text, &["name"])
                .required(Bool, &["is_announced"])
                .primary_key(&["dataset_id", "asset_id", "digest"])
                .belongs_to("dataset_id", "asset")
                .index(&["asset_id"]),
            NewTable::tenanted(m, "rename_suggestion")
                .required(Long, &["from_id", "into_id", "created_at"])
                .required(Word, &["evidence"])
                .primary_key(&["from_id"])
                .belongs_to("from_id", "asset"),
            NewTable::tenanted(m, "search_path")
                .required(Long, &["source_id"])
                .required(Text, &["databases"])
                .primary_key(&["source_id"])
                .belongs_to("source_id", "source"),
            NewTable::tenanted(m, "mention")
                .required(Long, &["job_id", "table_id"])
                .primary_key(&["job_id", "table_id"])
                .belongs_to("job_id", "asset")
                .index(&["table_id"]),
            NewTable::tenanted(m, "routine_name")
                .required(Long, &["job_id", "digest", "sql_digest"])
                .required(Bool, &["is_definition"])
                .primary_key(&["job_id", "digest", "is_definition"])
                .belongs_to("job_id", "asset")
                .index(&["digest", "is_definition"]),
        ];
        for table in tables {
            table.create().await?;
        }
        crate::run(m.get_connection(), ROWS).await
    }
}
