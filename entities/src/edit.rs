//! One change to a value that people curate. These are kept for good.

use std::collections::BTreeMap;

use sea_orm::entity::prelude::*;
use serde::{Deserialize, Serialize};
use veinway_model::{
    AssetId, ClassificationId, EditId, EditKind, Origin, OwnerId, OwnerKind, TenantId, TermStatus,
    Timestamp,
    quality::{Check, Mask, Severity},
};

use crate::Json;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel, Serialize, Deserialize)]
#[sea_orm(table_name = "edit")]
pub struct Model {
    pub tenant_id: TenantId,
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: EditId,
    pub at: Timestamp,
    pub actor: String,
    pub kind: EditKind,
    /// Whose value it was.
    pub origin: Origin,
    /// The asset, label or rule that has the value.
    pub subject_id: i64,
    pub subject_name: String,
    /// The asset whose history it is part of: the subject, a column's dataset, or a rule's table.
    pub asset_id: Option<AssetId>,
    /// The deletion that it followed from.
    pub cause_id: Option<EditId>,
    pub value_before: Option<Json<Curated>>,
    pub value_after: Option<Json<Curated>>,
    /// What the ids in those values were called at the time.
    pub names: Json<BTreeMap<i64, String>>,
}

entity!(tenanted);

/// A value as the history keeps it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Curated {
    Description(String),
    /// The id of a tag, term or owner that an asset carries.
    Link(i64),
    Tag(TagFields),
    Classification(ClassificationFields),
    Term(TermFields),
    Owner(OwnerFields),
    Rule(Box<RuleFields>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TagFields {
    pub name: String,
    pub description: Option<String>,
    pub color: Option<String>,
    pub mask: Option<Mask>,
    pub propagates: bool,
    pub classification_id: Option<ClassificationId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ClassificationFields {
    pub name: String,
    pub description: Option<String>,
    pub is_exclusive: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TermFields {
    pub name: String,
    pub definition: Option<String>,
    pub category: Option<String>,
    pub synonyms: Vec<String>,
    pub status: TermStatus,
    pub owner_id: Option<OwnerId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OwnerFields {
    pub name: String,
    pub kind: OwnerKind,
    pub display_name: Option<String>,
    pub email: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RuleFields {
    pub name: String,
    pub description: Option<String>,
    pub column_id: Option<AssetId>,
    pub check: Json<Check>,
    pub row_filter: Option<String>,
    pub severity: Severity,
    pub is_enabled: bool,
    pub schedule: Option<String>,
}
