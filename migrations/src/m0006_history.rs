//! The history of curated values, the labels that people took off, and origins of their own for the
//! API, pipelines and inherited tags.

use sea_orm_migration::prelude::*;

use crate::columns::{NewTable, Type::*};

#[derive(DeriveMigrationName)]
pub struct Migration;

/// Descriptions, labels and edges keep the origin `PERSON`, since nothing tells those that a program
/// pushed from those that a person wrote. Properties and columns have only ever come from pushes.
pub const ROWS: &[&str] = &[
    "UPDATE asset_tag SET origin = 'INHERITED' WHERE origin = 'SQL'",
    "UPDATE edge SET origin = 'PIPELINE' WHERE origin = 'CRAWL'",
    "UPDATE asset SET description_origin = 'PIPELINE' WHERE kind = 'JOB' AND description_origin = 'CRAWL'",
    "UPDATE outranked_description SET origin = 'PIPELINE'
        WHERE origin = 'CRAWL' AND asset_id IN (SELECT id FROM asset WHERE kind = 'JOB')",
    "UPDATE asset SET origin = 'PIPELINE' WHERE origin = 'PERSON' AND id IN (SELECT job_id FROM pipeline)",
    "UPDATE asset SET origin = 'API' WHERE origin = 'PERSON'",
    "UPDATE asset_properties SET origin = 'API' WHERE origin = 'PERSON'",
];

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, m: &SchemaManager) -> Result<(), DbErr> {
        // No foreign keys: an edit outlives what it was about.
        NewTable::tenanted(m, "edit")
            .with_id()
            .required(Long, &["at", "subject_id"])
            .optional(Long, &["asset_id", "cause_id"])
            .required(Word, &["kind", "origin"])
            .required(Text, &["actor", "subject_name", "names"])
            .optional(Text, &["value_before", "value_after"])
            .index(&["subject_id", "id"])
            .index(&["asset_id", "id"])
            .index(&["cause_id"])
            .where_present("cause_id")
            .create()
            .await?;
        NewTable::tenanted(m, "removed_label")
            .required(Long, &["asset_id", "label_id"])
            .primary_key(&["asset_id", "label_id"])
            .belongs_to("asset_id", "asset")
            .create()
            .await?;
        crate::run(m.get_connection(), ROWS).await
    }
}
