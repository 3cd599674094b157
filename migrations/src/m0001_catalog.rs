//! The first schema.

use sea_orm_migration::prelude::*;

use crate::columns::{NewTable, Type::*};

#[derive(DeriveMigrationName)]
pub struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        let groups = [log, access, assets, labels, lineage, quality, work];
        for table in groups.into_iter().flat_map(|group| group(manager)).collect::<Vec<_>>() {
            table.create().await?;
        }
        Ok(())
    }
}

fn log<'a, 'c>(m: &'a SchemaManager<'c>) -> Vec<NewTable<'a, 'c>> {
    vec![
        NewTable::new(m, "veinway_setting")
            .required(Word, &["name"])
            .required(Text, &["value"])
            .primary_key(&["name"]),
        NewTable::new(m, "tenant")
            .with_id()
            .required(Word, &["name"])
            .required(Long, &["revision", "nonce", "committed_at", "lineage_revision", "last_id"])
            .unique(&["name"]),
        NewTable::tenanted(m, "change_log")
            .required(Long, &["revision", "nonce", "committed_at"])
            .required(Text, &["actor", "changes"])
            .primary_key(&["tenant_id", "revision"])
            .index(&["committed_at"]),
    ]
}

fn access<'a, 'c>(m: &'a SchemaManager<'c>) -> Vec<NewTable<'a, 'c>> {
    vec![
        named(m, "api_key")
            .required(Key, &["digest"])
            .required(Word, &["role"])
            .required(Text, &["created_by"])
            .required(Long, &["created_at"])
            .optional(Long, &["expires_at", "revoked_at"])
            .unique(&["digest"]),
        NewTable::tenanted(m, "audit_entry")
            .with_id()
            .required(Long, &["at"])
            .required(Word, &["action"])
            .required(Text, &["actor", "subjects"]),
        NewTable::tenanted(m, "audit_subject")
            .required(Long, &["subject_id", "entry_id"])
            .primary_key(&["subject_id", "entry_id"]),
    ]
}

fn assets<'a, 'c>(m: &'a SchemaManager<'c>) -> Vec<NewTable<'a, 'c>> {
    let side_table = |name| {
        NewTable::tenanted(m, name).required(Long, &["asset_id"]).belongs_to("asset_id", "asset")
    };
    vec![
        named(m, "source")
            .required(Word, &["kind"])
            .required(Text, &["url", "sealed_url", "include", "exclude"])
            .optional(Text, &["description", "schedule"])
            .optional(Long, &["crawled_at"])
            .required(Bool, &["is_deleted"]),
        NewTable::tenanted(m, "asset")
            .with_id()
            .optional(Long, &["source_id", "parent_id"])
            .required(Long, &["created_at", "updated_at"])
            .required(Int, &["position"])
            .required(Bool, &["is_case_sensitive", "has_schema"])
            .required(Bool, &["is_primary_key", "is_partition_key"])
            .optional(Bool, &["is_nullable"])
            .required(Word, &["kind", "status", "origin"])
            .optional(Word, &["description_origin", "table_type"])
            .optional(Key, &["sort_key"])
            .required(Text, &["name", "qualified_name"])
            .optional(Text, &["description", "data_type", "default_value"])
            .belongs_to("parent_id", "asset")
            .index(&["parent_id"])
            // Columns are most of the rows and have no sort key, which keeps these indexes small.
            .index(&["tenant_id", "kind", "sort_key", "id"])
            .covering(&["status", "table_type", "source_id", "parent_id"])
            .where_present("sort_key")
            .index(&["parent_id", "sort_key", "id"])
            .covering(&["status"])
            .where_present("sort_key"),
        side_table("asset_name")
            .required(Long, &["tail_digest", "name_digest"])
            .required(Text, &["name"])
            .required(Bool, &["is_whole", "is_current"])
            .primary_key(&["tail_digest", "asset_id", "name_digest"])
            .index(&["asset_id"]),
        side_table("outranked_description")
            .required(Word, &["origin"])
            .required(Text, &["description"])
            .primary_key(&["asset_id", "origin"]),
        side_table("asset_properties")
            .required(Word, &["origin"])
            .required(Text, &["properties"])
            .primary_key(&["asset_id", "origin"]),
        side_table("table_detail").required(Text, &["facts"]).primary_key(&["asset_id"]),
        side_table("asset_detail")
            .optional(Text, &["url", "format", "method", "version", "code"])
            .optional(Word, &["lifecycle"])
            .primary_key(&["asset_id"]),
        side_table("schema_version")
            .required(Long, &["version", "created_at"])
            .required(Text, &["columns", "changes"])
            .primary_key(&["asset_id", "version"]),
    ]
}

/// A table of things that are known by a name, unique within the tenant whatever its case.
fn named<'a, 'c>(m: &'a SchemaManager<'c>, name: &'static str) -> NewTable<'a, 'c> {
    NewTable::tenanted(m, name)
        .with_id()
        .required(Text, &["name"])
        .required(Key, &["name_key"])
        .unique(&["tenant_id", "name_key"])
}

fn labels<'a, 'c>(m: &'a SchemaManager<'c>) -> Vec<NewTable<'a, 'c>> {
    // The origin is in the key, so that each writer adds and removes only its own links.
    let link = |name, label| {
        NewTable::tenanted(m, name)
            .required(Long, &["asset_id", "label_id"])
            .required(Word, &["origin"])
            .primary_key(&["asset_id", "label_id", "origin"])
            .belongs_to("asset_id", "asset")
            .belongs_to("label_id", label)
            .index(&["label_id", "asset_id"])
    };
    vec![
        named(m, "owner").required(Word, &["kind"]).optional(Text, &["display_name", "email"]),
        named(m, "classification")
            .optional(Text, &["description"])
            .required(Bool, &["is_exclusive"]),
        named(m, "tag")
            .optional(Text, &["description", "color"])
            .optional(Word, &["mask"])
            .required(Bool, &["propagates"])
            .optional(Long, &["classification_id"])
            .belongs_to("classification_id", "classification")
            .index(&["classification_id"]),
        named(m, "term")
            .optional(Text, &["definition", "category"])
            .optional(Key, &["category_key"])
            .required(Text, &["synonyms"])
            .required(Word, &["status"])
            .optional(Long, &["owner_id"])
            .belongs_to("owner_id", "owner")
            .index(&["owner_id"]),
        link("asset_tag", "tag"),
        link("asset_term", "term"),
        link("asset_owner", "owner"),
        NewTable::tenanted(m, "tag_flow")
            .required(Long, &["asset_id", "tag_id"])
            .optional(Long, &["source_id"])
            .primary_key(&["asset_id", "tag_id"])
            .belongs_to("asset_id", "asset")
            .belongs_to("tag_id", "tag")
            .index(&["tag_id"]),
    ]
}

fn lineage<'a, 'c>(m: &'a SchemaManager<'c>) -> Vec<NewTable<'a, 'c>> {
    vec![
        NewTable::tenanted(m, "script")
            .required(Long, &["asset_id", "ddl_digest", "changed_at"])
            .required(Text, &["text", "diagnostics"])
            .required(Word, &["dialect"])
            .optional(Long, &["source_id", "stale_since"])
            .optional(Text, &["default_database"])
            .primary_key(&["asset_id"])
            .belongs_to("asset_id", "asset")
            .index(&["stale_since"])
            .where_present("stale_since"),
        // An edge is closed, never deleted: that is what makes the graph of a past time readable.
        NewTable::tenanted(m, "edge")
            .with_id()
            .required(Long, &["from_id", "to_id", "to_dataset_id", "opened_revision", "opened_at"])
            .optional(Long, &["job_id", "closed_revision", "closed_at"])
            .required(Word, &["to_kind", "origin"])
            .optional(Word, &["column_use"])
            .optional(Text, &["expression"])
            .belongs_to("from_id", "asset")
            .belongs_to("to_id", "asset")
            .index(&["from_id"])
            .index(&["to_id"])
            .index(&["job_id"]),
    ]
}

fn quality<'a, 'c>(m: &'a SchemaManager<'c>) -> Vec<NewTable<'a, 'c>> {
    vec![
        NewTable::tenanted(m, "quality_rule")
            .with_id()
            .required(Long, &["table_id", "sound_at"])
            .optional(
                Long,
                &["column_id", "muted_until", "last_row_count", "last_result_id", "last_run_at"],
            )
            .required(Text, &["name", "check", "baseline"])
            .required(Key, &["name_key"])
            .optional(Text, &["description", "row_filter", "schedule"])
            .required(Word, &["severity"])
            .required(Bool, &["is_enabled"])
            .belongs_to("table_id", "asset")
            .unique(&["table_id", "name_key"]),
        NewTable::tenanted(m, "quality_result")
            .with_id()
            .required(Long, &["rule_id", "task_id", "duration_ms", "checked_at"])
            .required(Word, &["outcome"])
            .required(Text, &["message"])
            .optional(Text, &["actual", "expected", "failing_rows_sql"])
            .belongs_to("rule_id", "quality_rule")
            .index(&["rule_id", "id"])
            .index(&["task_id", "id"])
            .index(&["checked_at"]),
        NewTable::tenanted(m, "alert")
            .with_id()
            .required(Long, &["asset_id", "sound_at", "opened_at"])
            .optional(Long, &["rule_id", "result_id", "pipeline_id"])
            .optional(Long, &["column_id", "acknowledged_at", "resolved_at"])
            .required(Word, &["kind", "state", "severity"])
            .required(Text, &["title", "message"])
            .optional(Text, &["acknowledged_by"])
            .belongs_to("asset_id", "asset")
            .index(&["asset_id"])
            .index(&["rule_id"])
            .index(&["pipeline_id"])
            .where_present("pipeline_id"),
        named(m, "channel")
            .required(Word, &["kind"])
            .required(Text, &["target", "sealed", "filter"])
            .required(Bool, &["wants_alerts", "wants_digest"]),
        NewTable::tenanted(m, "notice")
            .with_id()
            .required(Long, &["alert_id", "created_at"])
            .required(Word, &["state"])
            .belongs_to("alert_id", "alert"),
        NewTable::tenanted(m, "delivery")
            .with_id()
            .required(Long, &["channel_id", "created_at"])
            .required(Text, &["notification"])
            .required(Int, &["attempts"])
            .optional(Long, &["next_attempt_at", "delivered_at"])
            .optional(Text, &["last_error"])
            .belongs_to("channel_id", "channel")
            .index(&["channel_id", "id"])
            .index(&["next_attempt_at"]),
    ]
}

fn work<'a, 'c>(m: &'a SchemaManager<'c>) -> Vec<NewTable<'a, 'c>> {
    vec![
        NewTable::tenanted(m, "task")
            .with_id()
            .required(Word, &["kind", "state"])
            .required(Text, &["actor", "work"])
            .required(Long, &["subject", "created_at", "done"])
            .required(Int, &["attempts"])
            .optional(Long, &["total", "started_at", "ended_at", "lease_until"])
            .optional(Text, &["message"])
            .index(&["state", "created_at"])
            .index(&["tenant_id", "created_at"]),
        NewTable::tenanted(m, "schedule")
            .required(Long, &["subject", "next_at"])
            .required(Text, &["cron", "work"])
            .primary_key(&["tenant_id", "subject"])
            .index(&["next_at"]),
        NewTable::tenanted(m, "follower")
            .required(Word, &["name"])
            .required(Long, &["epoch", "lease_until", "revision", "nonce"])
            .optional(Long, &["generation", "full_sync_at", "incremental_sync_at"])
            .optional(Text, &["holder", "last_error"])
            .primary_key(&["tenant_id", "name"]),
    ]
}
