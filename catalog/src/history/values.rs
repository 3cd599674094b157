//! Which part of each row people curate, and the version of that part.

use veinway_entities::edit::{
    ClassificationFields, Curated, OwnerFields, RuleFields, TagFields, TermFields,
};
use veinway_model::{AssetId, EditKind, Origin};

use crate::{Asset, Classification, Owner, Rule, Tag, Term, assets::logged_as};

/// What an edit is about.
pub struct Subject<'a> {
    pub id: i64,
    pub name: &'a str,
    /// The asset whose history has the edit.
    pub asset: Option<AssetId>,
}

/// A row with a value that people curate. For an asset, that is a person's description.
pub trait Versioned: Clone + Send + Sync {
    const KIND: EditKind;

    fn subject(&self) -> Subject<'_>;
    fn value(&self) -> Option<Curated>;

    /// A digest, and not a counter: a value that is back as a writer saw it has nothing to lose.
    fn version(&self) -> String {
        let value = serde_json::to_vec(&self.value()).expect("curated values are plain data");
        format!("{:016x}", xxhash_rust::xxh3::xxh3_64(&value))
    }
}

impl Versioned for Asset {
    const KIND: EditKind = EditKind::Description;

    fn subject(&self) -> Subject<'_> {
        Subject { id: self.id.0, name: &self.qualified_name, asset: Some(logged_as(self)) }
    }

    fn value(&self) -> Option<Curated> {
        let is_a_persons = self.description_origin == Some(Origin::Person);
        self.description.clone().filter(|_| is_a_persons).map(Curated::Description)
    }
}

impl Versioned for Tag {
    const KIND: EditKind = EditKind::Tag;

    fn subject(&self) -> Subject<'_> {
        Subject { id: self.id.0, name: &self.name, asset: None }
    }

    fn value(&self) -> Option<Curated> {
        let Self { name, description, color, mask, propagates, classification_id, .. } =
            self.clone();
        let fields = TagFields { name, description, color, mask, propagates, classification_id };
        Some(Curated::Tag(fields))
    }
}

impl Versioned for Classification {
    const KIND: EditKind = EditKind::Classification;

    fn subject(&self) -> Subject<'_> {
        Subject { id: self.id.0, name: &self.name, asset: None }
    }

    fn value(&self) -> Option<Curated> {
        let Self { name, description, is_exclusive, .. } = self.clone();
        Some(Curated::Classification(ClassificationFields { name, description, is_exclusive }))
    }
}

impl Versioned for Term {
    const KIND: EditKind = EditKind::Term;

    fn subject(&self) -> Subject<'_> {
        Subject { id: self.id.0, name: &self.name, asset: None }
    }

    fn value(&self) -> Option<Curated> {
        let Self { name, definition, category, synonyms, status, owner_id, .. } = self.clone();
        let synonyms = synonyms.0;
        Some(Curated::Term(TermFields { name, definition, category, synonyms, status, owner_id }))
    }
}

impl Versioned for Owner {
    const KIND: EditKind = EditKind::Owner;

    fn subject(&self) -> Subject<'_> {
        Subject { id: self.id.0, name: &self.name, asset: None }
    }

    fn value(&self) -> Option<Curated> {
        let Self { name, kind, display_name, email, .. } = self.clone();
        Some(Curated::Owner(OwnerFields { name, kind, display_name, email }))
    }
}

impl Versioned for Rule {
    const KIND: EditKind = EditKind::Rule;

    fn subject(&self) -> Subject<'_> {
        Subject { id: self.id.0, name: &self.name, asset: Some(self.table_id) }
    }

    fn value(&self) -> Option<Curated> {
        let rule = self.clone();
        Some(Curated::Rule(Box::new(RuleFields {
            name: rule.name,
            description: rule.description,
            column_id: rule.column_id,
            check: rule.check,
            row_filter: rule.row_filter,
            severity: rule.severity,
            is_enabled: rule.is_enabled,
            schedule: rule.schedule,
        })))
    }
}
