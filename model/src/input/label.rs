use async_graphql::InputObject;

use crate::{ClassificationId, OwnerId, OwnerKind, Patch, TermStatus, quality::Mask};

/// A new tag.
#[derive(Default, InputObject)]
pub struct CreateTagInput {
    /// Unique, whatever its letter case.
    pub name: String,
    /// As in CSS: `#d33`, `#dd3333` or `red`.
    pub color: Option<String>,
    /// When to use it.
    pub description: Option<String>,
    /// The group that it belongs to.
    pub classification_id: Option<ClassificationId>,
    /// Marks columns as sensitive, and says how samples of failing rows hide them.
    pub mask: Option<Mask>,
    /// Whether columns computed from a column with this tag inherit it.
    #[graphql(default)]
    pub propagates: bool,
}

/// Changes to a tag. A field that is left out stays as it is.
#[derive(Default, InputObject)]
pub struct UpdateTagInput {
    /// Unique, whatever its letter case.
    pub name: Option<String>,
    /// As in CSS: `#d33`, `#dd3333` or `red`.
    pub color: Patch<String>,
    /// When to use it.
    pub description: Patch<String>,
    /// The group that it belongs to.
    pub classification_id: Patch<ClassificationId>,
    /// Marks columns as sensitive, and says how samples of failing rows hide them.
    pub mask: Patch<Mask>,
    /// Whether columns computed from a column with this tag inherit it.
    pub propagates: Option<bool>,
}

/// A new group of tags.
#[derive(Default, InputObject)]
pub struct CreateClassificationInput {
    /// Unique, whatever its letter case.
    pub name: String,
    /// What its tags tell apart.
    pub description: Option<String>,
    /// Whether an asset may carry only one of its tags.
    #[graphql(default)]
    pub is_exclusive: bool,
}

/// Changes to a classification. A field that is left out stays as it is.
#[derive(Default, InputObject)]
pub struct UpdateClassificationInput {
    /// Unique, whatever its letter case.
    pub name: Option<String>,
    /// What its tags tell apart.
    pub description: Patch<String>,
    /// Refused while any asset carries two of its tags.
    pub is_exclusive: Option<bool>,
}

/// A new glossary term.
#[derive(Default, InputObject)]
pub struct CreateTermInput {
    /// Unique, whatever its letter case.
    pub name: String,
    /// What it means.
    pub definition: Option<String>,
    /// The subject that it falls under.
    pub category: Option<String>,
    /// Other words for it, which search also finds it by.
    pub synonyms: Option<Vec<String>>,
    /// DRAFT if left out.
    pub status: Option<TermStatus>,
    /// Who answers for the definition.
    pub owner_id: Option<OwnerId>,
}

/// Changes to a term. A field that is left out stays as it is.
#[derive(Default, InputObject)]
pub struct UpdateTermInput {
    /// Unique, whatever its letter case.
    pub name: Option<String>,
    /// What it means.
    pub definition: Patch<String>,
    /// The subject that it falls under.
    pub category: Patch<String>,
    /// Replaces all of its synonyms.
    pub synonyms: Option<Vec<String>>,
    /// Where it stands in review.
    pub status: Option<TermStatus>,
    /// Who answers for the definition.
    pub owner_id: Patch<OwnerId>,
}

/// Which terms to list. All conditions must hold.
#[derive(Default, InputObject)]
pub struct TermFilter {
    /// In this category, whatever its letter case.
    pub category: Option<String>,
    /// In any of these states.
    pub statuses: Option<Vec<TermStatus>>,
}

/// A new person or team.
#[derive(InputObject)]
pub struct CreateOwnerInput {
    /// A login or team handle. Unique, whatever its letter case.
    pub name: String,
    /// One person or several.
    #[graphql(default)]
    pub kind: OwnerKind,
    /// The name to show.
    pub display_name: Option<String>,
    /// Where to write.
    pub email: Option<String>,
}

/// Changes to an owner. A field that is left out stays as it is.
#[derive(Default, InputObject)]
pub struct UpdateOwnerInput {
    /// A login or team handle. Unique, whatever its letter case.
    pub name: Option<String>,
    /// One person or several.
    pub kind: Option<OwnerKind>,
    /// The name to show.
    pub display_name: Patch<String>,
    /// Where to write.
    pub email: Patch<String>,
}

impl From<CreateTagInput> for UpdateTagInput {
    fn from(tag: CreateTagInput) -> Self {
        Self {
            name: Some(tag.name),
            color: Patch::Set(tag.color),
            description: Patch::Set(tag.description),
            classification_id: Patch::Set(tag.classification_id),
            mask: Patch::Set(tag.mask),
            propagates: Some(tag.propagates),
        }
    }
}

impl From<CreateTermInput> for UpdateTermInput {
    fn from(term: CreateTermInput) -> Self {
        Self {
            name: Some(term.name),
            definition: Patch::Set(term.definition),
            category: Patch::Set(term.category),
            synonyms: Some(term.synonyms.unwrap_or_default()),
            status: term.status,
            owner_id: Patch::Set(term.owner_id),
        }
    }
}
