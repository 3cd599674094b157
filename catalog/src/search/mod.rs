//! Search. The index gives ids and the record supplies the rest, so what is deleted never shows.

mod assets;
pub(crate) mod batches;
mod documents;
mod like;

use itertools::Itertools;
use veinway_model::{
    Action,
    search::{Facet, Highlight, SearchBackend, SearchFilter, SearchKind},
};
use veinway_search::{BadQuery, Query};

use crate::{
    Alert, Asset, AuditEntry, Caller, Catalog, Cursor, Error, Named, Owner, Page, Paging, Result,
    Source, Tag, Term, check,
    store::{Scope, keyed},
};

pub struct SearchRequest {
    pub text: String,
    pub filter: SearchFilter,
    /// Waits until the index holds every write so far.
    pub fresh: bool,
    /// Looks only at names and synonyms, to complete what is being typed.
    pub names_only: bool,
    pub with_facets: bool,
    pub with_highlights: bool,
    pub paging: Paging,
}

pub struct SearchResults {
    pub page: Page<SearchHit>,
    pub facets: Vec<Facet>,
    pub backend: SearchBackend,
    /// Whether more matched than the record ranks without an index.
    pub truncated: bool,
}

pub struct SearchHit {
    pub found: Found,
    pub score: f64,
    pub highlights: Vec<Highlight>,
}

/// Anything that search can find.
#[derive(Clone)]
pub enum Found {
    Asset(Asset),
    Tag(Tag),
    Term(Term),
    Owner(Owner),
    Alert(Alert),
    Audit(AuditEntry),
}

impl Found {
    fn id(&self) -> i64 {
        match self {
            Self::Asset(asset) => asset.id.0,
            Self::Tag(tag) => tag.id.0,
            Self::Term(term) => term.id.0,
            Self::Owner(owner) => owner.id.0,
            Self::Alert(alert) => alert.id.0,
            Self::Audit(entry) => entry.id.0,
        }
    }

    pub fn kind(&self) -> SearchKind {
        match self {
            Self::Asset(asset) => asset.kind.into(),
            Self::Tag(_) => SearchKind::Tag,
            Self::Term(_) => SearchKind::Term,
            Self::Owner(_) => SearchKind::Owner,
            Self::Alert(_) => SearchKind::Alert,
            Self::Audit(_) => SearchKind::Audit,
        }
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Asset(Asset { name, .. })
            | Self::Tag(Tag { name, .. })
            | Self::Term(Term { name, .. })
            | Self::Owner(Owner { name, .. })
            | Self::Alert(Alert { title: name, .. }) => name,
            Self::Audit(entry) => entry.action.into(),
        }
    }

    fn asset(&self) -> Option<&Asset> {
        if let Self::Asset(asset) = self { Some(asset) } else { None }
    }
}

impl From<BadQuery> for Error {
    fn from(cause: BadQuery) -> Self {
        Self::bad_input(cause.field(), cause)
    }
}

/// Spells names as the record does, and so as the index does, whatever their letter case.
async fn respell<N: Named>(record: Scope<'_>, names: &mut [String]) -> Result<()> {
    let rows = record.all_named::<N>(names.iter().map(String::as_str).collect_vec()).await?;
    for name in names {
        if let Some(row) = rows.get(&check::key(name)) {
            *name = row.name().into();
        }
    }
    Ok(())
}

impl Catalog {
    pub async fn search(
        &self,
        caller: &Caller,
        mut request: SearchRequest,
    ) -> Result<SearchResults> {
        let record = self.store.read(caller.tenant);
        let filter = &mut request.filter;
        respell::<Source>(record, filter.source.as_mut_slice()).await?;
        respell::<Tag>(record, filter.tags.as_deref_mut().unwrap_or_default()).await?;
        respell::<Term>(record, filter.terms.as_deref_mut().unwrap_or_default()).await?;
        respell::<Owner>(record, filter.owners.as_deref_mut().unwrap_or_default()).await?;
        let databases = match &filter.database {
            Some(name) => record.databases_called(name).await?,
            None => Vec::new(),
        };
        let paging = &request.paging;
        let after = paging.after.as_ref().map(|after| String::from_utf8_lossy(&after.key));
        let query = Query::new(
            &request.text,
            request.filter,
            paging.first,
            after.as_deref(),
            request.with_facets,
        )?
        .in_databases(databases.iter().map(|it| it.qualified_name.clone()).collect());
        // Every change has an entry, so they would crowd out what they are about.
        let wants_audit = query.filter().kinds.iter().flatten().contains(&SearchKind::Audit);
        let query = if wants_audit {
            caller.authorize(Action::ReadAudit).map(|()| query)?
        } else {
            query.hiding(SearchKind::Audit)
        };
        let query = if request.names_only { query.for_names() } else { query };

        let (found, backend, truncated) =
            match self.ask_index(caller, &query, request.fresh).await? {
                Some((found, backend)) => (found, backend, false),
                None => {
                    let (found, truncated) = like::search(record, &query, &databases).await?;
                    (found, SearchBackend::Database, truncated)
                }
            };
        let rows =
            documents::load(record, &found.hits.iter().map(|hit| (hit.kind, hit.id)).collect_vec())
                .await?;
        let texts = if request.with_highlights {
            documents::texts(record, &rows).await?
        } else {
            Vec::new()
        };
        let (mut rows, texts) = (keyed(rows, Found::id), keyed(texts, |document| document.id));
        let hits = found.hits.iter().filter_map(|hit| {
            let highlights = texts.get(&hit.id).map(|text| veinway_search::highlight(&query, text));
            let cursor = Cursor { key: hit.cursor.to_string().into_bytes(), ..Cursor::default() };
            Some((
                cursor,
                SearchHit {
                    found: rows.remove(&hit.id)?,
                    score: hit.score,
                    highlights: highlights.unwrap_or_default(),
                },
            ))
        });
        let mut page = paging.page(hits, None);
        let deleted = (found.hits.len() - page.items.len()) as u64;
        (page.has_next, page.total) =
            (found.has_next_page, Some(found.total.saturating_sub(deleted)));
        Ok(SearchResults { page, facets: found.facets, backend, truncated })
    }

    async fn ask_index(
        &self,
        caller: &Caller,
        query: &Query,
        fresh: bool,
    ) -> Result<Option<(veinway_search::Page, SearchBackend)>> {
        let (Some(search), Some((index, scope))) =
            (&self.projections.search, self.current_index(caller.tenant, fresh).await?)
        else {
            return Ok(None);
        };
        match index.search(scope, query).await {
            Ok(found) => return Ok(Some((found, index.backend()))),
            Err(veinway_search::Error::Corrupt(cause)) => {
                tracing::warn!("removing a damaged search index, to build it again: {cause}");
                _ = index.drop_index(scope).await;
            }
            Err(error) => search.note_failure(&error.into()),
        }
        self.ring_bell();
        Ok(None)
    }
}
