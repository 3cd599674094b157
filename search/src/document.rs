//! What is indexed, and the terms that it is found by.

use std::borrow::Cow;

use itertools::{Itertools, chain};
use veinway_model::{AssetStatus, search::SearchKind};
use xxhash_rust::xxh3::xxh3_64;

use crate::text;

/// Everything that one thing is found by.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Document {
    /// Unique across kinds and tenants.
    pub id: i64,
    /// A column's dataset. With one, the name and description rank as they do in that dataset's
    /// `columns`, so that the dataset comes first.
    pub parent: Option<i64>,
    pub kind: SearchKind,
    pub name: String,
    /// Dotted, ending in the name. Empty for what has none.
    pub qualified_name: String,
    pub description: Option<String>,
    pub columns: Vec<ColumnText>,
    /// A term's own; for an asset, the names and synonyms of its terms.
    pub synonyms: Vec<String>,
    pub source: Option<String>,
    pub database: Option<String>,
    pub tags: Vec<String>,
    pub terms: Vec<String>,
    pub owners: Vec<String>,
    pub status: Option<AssetStatus>,
}

/// A column, as text of its dataset.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
pub struct ColumnText {
    pub name: String,
    pub comment: Option<String>,
}

macro_rules! fields {
    ($($(#[$meta:meta])* $field:ident = $name:literal,)+) => {
        /// A set of terms that each document has.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Field { $($(#[$meta])* $field,)+ }

        impl Field {
            pub const ALL: &[Self] = &[$(Self::$field),+];

            pub fn name(self) -> &'static str {
                match self { $(Self::$field => $name,)+ }
            }
        }
    };
}

fields! {
    /// The words of a name, unless it is a column's.
    Name = "name",
    /// The words of a column's own name.
    ColumnName = "column_name",
    /// The words of the qualified name.
    Path = "path",
    Synonyms = "synonyms",
    Description = "description",
    /// The words of the names of a dataset's columns.
    Columns = "columns",
    /// The words of column comments, on the column and on its dataset.
    Comments = "comments",
    /// The whole name.
    Literal = "literal",
    /// The whole name without separators, and likewise a glossary term's synonyms.
    Joined = "joined",
    /// Each whole part of the qualified name but the last.
    Containers = "containers",
    Kind = "kind",
    Source = "source",
    Database = "database",
    Tag = "tag",
    Term = "term",
    Owner = "owner",
    Status = "status",
}

impl Field {
    pub const FACETS: [Self; 7] = [
        Self::Kind,
        Self::Source,
        Self::Database,
        Self::Tag,
        Self::Term,
        Self::Owner,
        Self::Status,
    ];
}

/// Among equal matches, the order of kinds.
const KINDS: [SearchKind; 14] = {
    use SearchKind::*;
    [
        Table,
        Term,
        Dashboard,
        Topic,
        File,
        Api,
        Application,
        Job,
        Database,
        Tag,
        Owner,
        Column,
        Alert,
        Audit,
    ]
};

pub fn kind_of_rank(rank: u16) -> SearchKind {
    KINDS[usize::from(rank >> 8).min(KINDS.len() - 1)]
}

/// A document's terms: sorted and distinct within each field.
pub struct Terms<'a>([Vec<Cow<'a, str>>; Field::ALL.len()]);

impl<'a> Terms<'a> {
    pub fn of(&self, field: Field) -> &[Cow<'a, str>] {
        &self.0[field as usize]
    }

    fn add(&mut self, field: Field, terms: impl IntoIterator<Item = impl Into<Cow<'a, str>>>) {
        let terms = terms.into_iter().map(Into::into).filter(|term| !term.is_empty());
        self.0[field as usize].extend(terms);
    }
}

impl Document {
    /// A document with nothing but a name.
    pub fn new(id: i64, kind: SearchKind, name: impl Into<String>) -> Self {
        Self {
            id,
            parent: None,
            kind,
            name: name.into(),
            qualified_name: String::new(),
            description: None,
            columns: Vec::new(),
            synonyms: Vec::new(),
            source: None,
            database: None,
            tags: Vec::new(),
            terms: Vec::new(),
            owners: Vec::new(),
            status: None,
        }
    }

    /// A fingerprint of the content, whatever the order of its lists.
    pub fn digest(&self) -> u64 {
        let lists = [&self.synonyms, &self.tags, &self.terms, &self.owners];
        let content = (
            (self.id, self.parent, <&str>::from(self.kind), self.status.map(<&str>::from)),
            (&self.name, &self.qualified_name, &self.description, &self.source, &self.database),
            self.columns.iter().sorted_unstable().collect_vec(),
            lists.map(|list| list.iter().sorted_unstable().collect_vec()),
        );
        xxh3_64(&postcard::to_allocvec(&content).expect("strings and numbers serialize"))
    }

    /// Orders equal matches: by kind, then the shorter name, of which more has matched.
    pub(crate) fn rank(&self) -> u16 {
        let kind = KINDS.iter().position(|&kind| kind == self.kind).unwrap_or(KINDS.len());
        (kind << 8 | self.name.chars().take(255).count()) as u16
    }

    /// Each text that is matched by its words: its field, its label in highlights, and itself.
    pub(crate) fn texts(&self) -> impl Iterator<Item = (Field, &'static str, &String)> {
        let (name, description) = match self.parent {
            None => (Field::Name, Field::Description),
            Some(_) => (Field::ColumnName, Field::Comments),
        };
        let comments = self.columns.iter().filter_map(|column| column.comment.as_ref());
        chain!(
            [(name, "name", &self.name), (Field::Path, "qualifiedName", &self.qualified_name)],
            self.synonyms.iter().map(|text| (Field::Synonyms, "synonym", text)),
            self.description.iter().map(move |text| (description, "description", text)),
            self.columns.iter().map(|column| (Field::Columns, "columnName", &column.name)),
            comments.map(|text| (Field::Comments, "columnComment", text)),
        )
    }

    /// The names that count as this document's own.
    pub(crate) fn names(&self) -> impl Iterator<Item = &String> {
        chain!([&self.name], self.synonyms.iter().filter(|_| self.kind == SearchKind::Term))
    }

    pub(crate) fn analyze(&self) -> Terms<'_> {
        let mut terms = Terms(Default::default());
        for (field, _, text) in self.texts() {
            text::for_each_token(text, |token| terms.add(field, [text::fold(&text[token])]));
        }
        terms.add(Field::Literal, [text::fold(&self.name)]);
        terms.add(Field::Joined, self.names().map(|name| text::joined(name)));
        if let Some((containers, _)) = self.qualified_name.rsplit_once('.') {
            terms.add(Field::Containers, text::parts(containers));
        }
        terms.add(Field::Kind, [<&str>::from(self.kind)]);
        terms.add(Field::Status, self.status.map(<&str>::from));
        for (field, labels) in [
            (Field::Source, self.source.as_slice()),
            (Field::Database, self.database.as_slice()),
            (Field::Tag, &self.tags),
            (Field::Term, &self.terms),
            (Field::Owner, &self.owners),
        ] {
            terms.add(field, labels.iter().map(|label| text::cut(label)));
        }
        for list in &mut terms.0 {
            list.sort_unstable();
            list.dedup();
        }
        terms
    }
}
