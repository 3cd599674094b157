//! Masks that stay, and the level of rows that VOLUME_CHANGE may be told to accept.
//!
//! The catalog fills these tables when it opens a store, since a restored backup needs that too.

use sea_orm_migration::prelude::*;

use crate::columns::{NewTable, Type::*};

#[derive(DeriveMigrationName)]
pub struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, m: &SchemaManager) -> Result<(), DbErr> {
        NewTable::tenanted(m, "asset_mask")
            .required(Long, &["asset_id", "tag_id", "dataset_id", "origin_id", "since"])
            .optional(Long, &["via_id", "edge_id", "lifted_at"])
            .required(Bool, &["is_traced"])
            .required(Word, &["reason"])
            .primary_key(&["asset_id", "tag_id", "is_traced"])
            .belongs_to("asset_id", "asset")
            .belongs_to("tag_id", "tag")
            .index(&["dataset_id"])
            .index(&["via_id"])
            .index(&["tag_id"])
            .index(&["tenant_id", "since"])
            .create()
            .await?;
        NewTable::tenanted(m, "value_source")
            .required(Long, &["asset_id", "from_id", "created_at"])
            .required(Word, &["reason"])
            .primary_key(&["asset_id", "from_id"])
            .belongs_to("asset_id", "asset")
            .belongs_to("from_id", "asset")
            .index(&["from_id"])
            .create()
            .await?;
        NewTable::tenanted(m, "quote")
            .required(Long, &["subject_id", "rule_id"])
            .required(Bool, &["is_error", "is_reported"])
            .primary_key(&["subject_id", "rule_id", "is_error"])
            .create()
            .await?;
        // MySQL keeps a column that was added before a migration was cut short.
        if !m.has_column("quality_rule", "seen_row_count").await? {
            let mut count = ColumnDef::new("seen_row_count");
            let add = Table::alter().table("quality_rule").add_column(count.big_integer()).take();
            m.alter_table(add).await?;
        }
        Ok(())
    }
}
