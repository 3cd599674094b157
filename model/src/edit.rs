//! The history of what people curate.

use async_graphql::{ID, InputObject, SimpleObject};
use serde::{Deserialize, Serialize};

use crate::Timestamp;

vocabulary! {
    /// Which value an edit changed.
    pub enum EditKind {
        /// An asset's description.
        Description,
        /// An asset gained or lost a tag.
        TagLink,
        /// An asset gained or lost a term.
        TermLink,
        /// An asset gained or lost an owner.
        OwnerLink,
        /// A tag itself.
        Tag,
        /// A classification.
        Classification,
        /// A term itself.
        Term,
        /// An owner itself.
        Owner,
        /// A quality rule.
        Rule,
    }

    /// What an edit did to its value.
    pub enum EditOperation {
        /// There was none before.
        Added,
        /// There was another before.
        Changed,
        /// There is none afterwards.
        Removed,
    }
}

/// One field that an edit changed, as text for people.
#[derive(Serialize, Deserialize, SimpleObject)]
pub struct FieldChange {
    /// Its name in the API, like `definition`. For a label on an asset: `tag`, `term` or `owner`.
    pub field: String,
    /// What it was, if anything.
    pub before: Option<String>,
    /// What it became, if anything.
    pub after: Option<String>,
}

/// Which edits are wanted. All conditions must hold.
#[derive(Default, InputObject)]
pub struct EditFilter {
    /// Of this asset with its columns and rules, or of this label or rule, even if it is deleted.
    pub subject_id: Option<ID>,
    /// Of any of these kinds.
    pub kinds: Option<Vec<EditKind>>,
    /// Made by this actor, like `user:SUBJECT`.
    pub actor: Option<String>,
    /// Made at this time or later.
    pub since: Option<Timestamp>,
}
