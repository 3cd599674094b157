//! A search, checked against the limits and ready for any backend.

use itertools::{Itertools, chain};
use veinway_model::search::{SearchFilter, SearchKind};

use crate::{
    BadQuery, Cursor, Document, Hit,
    document::Field,
    plan::{Leeway, Plan, Reach},
    text::{self, Script},
};

/// The user's text is only ever text: there are no operators, wildcards or quotes.
#[derive(Clone, Debug)]
pub struct Query {
    text: String,
    words: Vec<String>,
    filter: SearchFilter,
    /// A hit lies in one of these, if there are any.
    databases: Vec<String>,
    hidden: Vec<SearchKind>,
    first: usize,
    after: Option<Cursor>,
    facets: bool,
    /// None when browsing, where everything earns one point.
    pub(crate) plan: Option<Plan>,
}

impl Query {
    pub const MAX_CHARACTERS: usize = 256;
    // Together these two keep a request under Lucene's limit of 1,024 clauses.
    pub const MAX_WORDS: usize = 32;
    pub const MAX_FILTER_VALUES: usize = 100;
    pub const MAX_PAGE: usize = 500;

    /// Empty text browses whatever passes the filter.
    pub fn new(
        text: &str,
        filter: SearchFilter,
        first: usize,
        after: Option<&str>,
        facets: bool,
    ) -> Result<Self, BadQuery> {
        let text = text.trim();
        if text.chars().nth(Self::MAX_CHARACTERS).is_some() {
            return Err(BadQuery::TooLong);
        }
        if first > Self::MAX_PAGE {
            return Err(BadQuery::PageTooLarge);
        }
        let (mut words, mut count) = (Vec::new(), 0);
        for (script, run) in text::runs(text) {
            for word in text::humps(text, run) {
                let is_unspaced = script == Script::Unspaced;
                count += if is_unspaced { text[word.clone()].chars().count() } else { 1 };
                let pairs = text::pairs(text, word.clone()).filter(|_| is_unspaced).collect_vec();
                let parts = match &pairs[..] {
                    [first, .., last] => vec![first.clone(), last.clone()],
                    _ => vec![word],
                };
                words.extend(parts.into_iter().map(|part| text[part].to_lowercase()));
            }
        }
        if count > Self::MAX_WORDS {
            return Err(BadQuery::TooManyWords);
        }
        let query = Self {
            text: text.to_owned(),
            words,
            databases: Vec::from_iter(filter.database.clone()),
            filter,
            hidden: Vec::new(),
            first,
            after: after.map(str::parse).transpose()?,
            facets,
            plan: (!text.is_empty()).then(|| Plan::new(text, Reach::Everything)),
        };
        if query.required().iter().map(|(_, values)| values.len()).sum::<usize>()
            > Self::MAX_FILTER_VALUES
        {
            return Err(BadQuery::TooManyFilterValues);
        }
        Ok(query)
    }

    /// Leaves a kind out of the hits, the total and the facets, whatever the filter says.
    pub fn hiding(mut self, kind: SearchKind) -> Self {
        self.hidden.push(kind);
        self
    }

    /// Puts every database that the filter's name stands for in its place.
    pub fn in_databases(self, databases: Vec<String>) -> Self {
        if databases.is_empty() { self } else { Self { databases, ..self } }
    }

    /// The same search in names and synonyms alone, to suggest as one types. Words before the last
    /// may also name what holds the hit, as in `dwd.us`.
    pub fn for_names(&self) -> Self {
        let plan = self.plan.as_ref().map(|_| Plan::new(&self.text, Reach::Names));
        Self { plan, ..self.clone() }
    }

    /// The text, trimmed. Text without words, such as `%`, finds only what has that very name.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// What a hit must contain, typos aside: each word in lower case, and of a stretch of Chinese
    /// its first and last two characters.
    pub fn words(&self) -> &[String] {
        &self.words
    }

    pub fn filter(&self) -> &SearchFilter {
        &self.filter
    }

    /// Whether a hit may be of this kind.
    pub fn wants(&self, kind: SearchKind) -> bool {
        let kinds = self.filter.kinds.as_deref().unwrap_or_default();
        (kinds.is_empty() || kinds.contains(&kind)) && !self.hidden.contains(&kind)
    }

    pub fn first(&self) -> usize {
        self.first
    }

    pub fn after(&self) -> Option<Cursor> {
        self.after
    }

    pub fn wants_facets(&self) -> bool {
        self.facets
    }

    /// The hit that an index would give for this document, on whichever page.
    pub fn hit(&self, document: &Document) -> Option<Hit> {
        let terms = document.analyze();
        let matches = |plan: Plan| plan.points(&terms).is_some();
        if !self.conditions().all(matches) || self.exclusion().is_some_and(matches) {
            return None;
        }
        let points = self.plan.as_ref().map_or(Some(1), |plan| plan.points(&terms))?;
        Some(Cursor { points, rank: document.rank(), id: document.id }.into())
    }

    /// The filter: a hit has one of the values of each entry.
    pub(crate) fn required(&self) -> Vec<(Field, Vec<&str>)> {
        let SearchFilter { kinds, source, database: _, tags, terms, owners, statuses } =
            &self.filter;
        let each = chain!(
            source.iter().map(|name| (Field::Source, name)),
            tags.iter().flatten().map(|name| (Field::Tag, name)),
            terms.iter().flatten().map(|name| (Field::Term, name)),
        );
        let any = [
            (Field::Database, self.databases.iter().map(|name| text::cut(name)).collect()),
            (Field::Owner, owners.iter().flatten().map(|name| text::cut(name)).collect_vec()),
            (Field::Kind, kinds.iter().flatten().map_into().collect()),
            (Field::Status, statuses.iter().flatten().map_into().collect()),
        ];
        let each = each.map(|(field, name)| (field, vec![text::cut(name)]));
        chain!(each, any).filter(|(_, values)| !values.is_empty()).collect()
    }

    /// The filter as plans that must all match, and whose points don't count.
    pub(crate) fn conditions(&self) -> impl Iterator<Item = Plan> {
        self.required().into_iter().map(|(field, values)| any_of(field, values))
    }

    /// Matches what must be left out.
    pub(crate) fn exclusion(&self) -> Option<Plan> {
        (!self.hidden.is_empty()).then(|| any_of(Field::Kind, self.hidden.iter().map_into()))
    }
}

fn any_of<'a>(field: Field, values: impl IntoIterator<Item = &'a str>) -> Plan {
    Plan::Best(values.into_iter().map(|value| Plan::probe(field, value, Leeway::None, 1)).collect())
}
