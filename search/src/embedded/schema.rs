//! How a document is laid out in Tantivy.

use std::sync::LazyLock;

use tantivy::{
    TantivyDocument,
    schema::{self, FAST, INDEXED, Schema, TextFieldIndexing, TextOptions},
};

use crate::{Document, document::Field};

/// Ends each value in a facet's column, and is never part of UTF-8.
pub const SEPARATOR: u8 = 0xFF;

pub static LAYOUT: LazyLock<Layout> = LazyLock::new(Layout::new);

pub struct Layout {
    pub schema: Schema,
    pub id: schema::Field,
    pub rank: schema::Field,
    pub digest: schema::Field,
    terms: Vec<schema::Field>,
    /// For each of [`Field::FACETS`], all of a document's values as one. A column with exactly one
    /// value per document is read without an index, and few distinct lists occur.
    pub facets: [schema::Field; Field::FACETS.len()],
}

impl Layout {
    fn new() -> Self {
        let mut schema = Schema::builder();
        let as_given = TextFieldIndexing::default().set_tokenizer("raw").set_fieldnorms(false);
        let as_given = TextOptions::default().set_indexing_options(as_given);
        let terms = Field::ALL.iter().map(|f| schema.add_text_field(f.name(), as_given.clone()));
        Self {
            terms: terms.collect(),
            facets: Field::FACETS
                .map(|f| schema.add_bytes_field(&format!("{}_list", f.name()), FAST)),
            id: schema.add_i64_field("id", INDEXED | FAST),
            rank: schema.add_u64_field("rank", FAST),
            digest: schema.add_u64_field("digest", FAST),
            schema: schema.build(),
        }
    }

    pub fn terms(&self, field: Field) -> schema::Field {
        self.terms[field as usize]
    }

    pub fn name(&self, field: schema::Field) -> &str {
        self.schema.get_field_name(field)
    }

    pub fn encode(&self, document: &Document) -> TantivyDocument {
        let terms = document.analyze();
        let mut encoded = TantivyDocument::new();
        for &field in Field::ALL {
            terms.of(field).iter().for_each(|term| encoded.add_text(self.terms(field), term));
        }
        let mut list = Vec::new();
        for (field, column) in Field::FACETS.into_iter().zip(self.facets) {
            list.clear();
            list.extend(terms.of(field).iter().flat_map(|term| term.bytes().chain([SEPARATOR])));
            encoded.add_bytes(column, &list);
        }
        encoded.add_i64(self.id, document.id);
        encoded.add_u64(self.rank, document.rank().into());
        encoded.add_u64(self.digest, document.digest());
        encoded
    }
}
