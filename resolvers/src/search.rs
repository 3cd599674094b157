//! Search, and suggestions as one types.

use async_graphql::{Context, Object, SimpleObject};
use veinway_catalog::{self as catalog, Found, Paging, Result, SearchRequest};
use veinway_model::search::{Facet, Highlight, SearchBackend, SearchFilter, SearchKind};

use crate::{
    access::AuditEntry,
    assets::{AnyAsset, wrap},
    connection::Connection,
    labels::{Owner, Tag, Term},
    many::Many,
    node::Node,
    quality::Alert,
    session::services,
};

struct SearchHit(catalog::SearchHit);

/// Something that a search found.
#[Object]
impl SearchHit {
    /// The thing itself, as the record has it now.
    async fn node(&self) -> Node {
        match self.0.found.clone() {
            Found::Asset(asset) => wrap::<AnyAsset>(asset).into(),
            Found::Tag(tag) => Tag(tag).into(),
            Found::Term(term) => Term(term).into(),
            Found::Owner(owner) => Owner(owner).into(),
            Found::Audit(entry) => AuditEntry(entry).into(),
            Found::Alert(alert) => Alert(alert).into(),
        }
    }

    /// What it is.
    async fn kind(&self) -> SearchKind {
        self.0.found.kind()
    }

    /// Its name.
    async fn name(&self) -> &str {
        self.0.found.name()
    }

    /// Higher is better. Scores compare only within one search.
    async fn score(&self) -> f64 {
        self.0.score
    }

    /// Where the query matched.
    async fn highlights(&self) -> Many<&Highlight> {
        self.0.highlights.iter().collect()
    }
}

/// One page of hits, best first.
#[derive(SimpleObject)]
struct SearchConnection {
    #[graphql(flatten)]
    page: Connection<SearchHit, true>,
    /// How all the hits divide by kind, source, database, tag, term, owner and status.
    facets: Many<Facet>,
    /// DATABASE means that the index was unavailable, and ranking is cruder.
    backend: SearchBackend,
    /// True if, without an index, more matched than were ranked and counted. Narrow the search.
    truncated: bool,
}

#[derive(Default)]
pub struct SearchQuery;

#[Object]
impl SearchQuery {
    /// Searches names, descriptions, columns and synonyms of every kind at once. The query is plain
    /// text; an empty one browses by filter. With `fresh`, waits until the index holds every write
    /// committed before this request.
    async fn search(
        &self,
        ctx: &Context<'_>,
        query: String,
        filter: Option<SearchFilter>,
        #[graphql(default)] fresh: bool,
        #[graphql(default = 20)] first: i32,
        after: Option<String>,
    ) -> Result<SearchConnection> {
        let ((catalog, caller), asked) = (services(ctx), ctx.look_ahead());
        let request = SearchRequest {
            text: query,
            filter: filter.unwrap_or_default(),
            fresh,
            names_only: false,
            with_facets: asked.field("facets").exists(),
            with_highlights: [asked.field("nodes"), asked.field("edges").field("node")]
                .iter()
                .any(|hit| hit.field("highlights").exists()),
            paging: Paging::new(first, after.as_deref(), true)?,
        };
        let found = catalog.search(caller, request).await?;
        Ok(SearchConnection {
            page: Connection(found.page.map(SearchHit)),
            facets: Many(found.facets),
            backend: found.backend,
            truncated: found.truncated,
        })
    }

    /// Completes a name as it is typed, from names and synonyms alone.
    async fn suggest(
        &self,
        ctx: &Context<'_>,
        query: String,
        filter: Option<SearchFilter>,
        #[graphql(default = 10)] first: i32,
    ) -> Result<Many<SearchHit>> {
        let (catalog, caller) = services(ctx);
        let request = SearchRequest {
            text: query,
            filter: filter.unwrap_or_default(),
            fresh: false,
            names_only: true,
            with_facets: false,
            with_highlights: ctx.look_ahead().field("highlights").exists(),
            paging: Paging::new(first, None, false)?,
        };
        Ok(catalog.search(caller, request).await?.page.items.into_iter().map(SearchHit).collect())
    }
}
