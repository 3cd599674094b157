//! Search without an index. SQL LIKE finds candidates, and the index's own rules rank them.

use itertools::Itertools;
use sea_orm::{
    ColumnTrait, Condition, EntityTrait, Iterable, PrimaryKeyToColumn, QueryFilter, QueryOrder,
    QuerySelect, QueryTrait, Select,
    sea_query::{Expr, ExprTrait, Func, LikeExpr},
};
use strum::VariantArray;
use veinway_entities::{
    Tenanted, alert, asset, asset_detail, asset_term, audit_entry, owner, tag, term,
};
use veinway_model::{AssetKind, search::SearchKind};
use veinway_search::{Document, Page, Query};

use super::{Found, documents};
use crate::{Asset, Label, Owner, Result, Source, Tag, Term, assets::is_live, store::Scope};

/// The most assets, and the most of each other kind, that are ranked.
const MAX_CANDIDATES: usize = 2_000;

/// The page, and whether there were more candidates than were ranked. `databases` are those that
/// the filter names.
pub(super) async fn search(
    record: Scope<'_>,
    query: &Query,
    databases: &[Asset],
) -> Result<(Page, bool)> {
    let mut groups = Vec::new();
    for kind in SearchKind::VARIANTS.iter().filter(|kind| query.wants(**kind)) {
        groups.push(match kind {
            SearchKind::Tag => {
                use tag::Column::*;
                having::<tag::Entity>(record, query, &[Name, Description], Found::Tag).await?
            }
            SearchKind::Term => {
                use term::Column::*;
                having::<term::Entity>(record, query, &[Name, Definition, Synonyms], Found::Term)
                    .await?
            }
            SearchKind::Owner => {
                use owner::Column::*;
                having::<owner::Entity>(record, query, &[Name, DisplayName, Email], Found::Owner)
                    .await?
            }
            SearchKind::Alert => {
                use alert::Column::*;
                having::<alert::Entity>(record, query, &[Title, Message], Found::Alert).await?
            }
            SearchKind::Audit => {
                use audit_entry::Column::*;
                having::<audit_entry::Entity>(
                    record,
                    query,
                    &[Action, Actor, Subjects],
                    Found::Audit,
                )
                .await?
            }
            _ => continue,
        });
    }
    groups.push(candidates(record, assets(record, query, databases).await?, Found::Asset).await?);
    let truncated = groups.iter().any(|group| group.len() > MAX_CANDIDATES);
    let kept = groups.into_iter().flat_map(|group| group.into_iter().take(MAX_CANDIDATES));
    let described = documents::describe(record, &Vec::from_iter(kept)).await?;
    let query = query.clone();
    Ok((tokio::task::spawn_blocking(move || rank(&query, &described)).await?, truncated))
}

fn every_word(query: &Query, has: impl Fn(&str) -> Condition) -> Condition {
    // Postgres refuses NUL, which no name holds.
    let whole = [query.text().to_lowercase().replace('\0', " ")];
    let words = if query.words().is_empty() { &whole[..] } else { query.words() };
    let words = words.iter().filter(|word| !word.is_empty());
    words.map(|word| has(word)).fold(Condition::all(), Condition::add)
}

/// The name is the query's word, but for separators.
fn joined_name(name: impl ColumnTrait, query: &Query) -> Option<Expr> {
    let pattern = match query.words() {
        [word] => format!("{word}%"),
        [.., word] if query.text().contains('.') => word.clone(),
        _ => return None,
    };
    let without = |name, separator: &str| {
        Func::cust("REPLACE").args([name, separator.into(), "".into()]).into()
    };
    Some(["_", " ", "-"].into_iter().fold(lower(name), without).like(pattern))
}

/// The first of `texts` is the name.
async fn having<E: Tenanted>(
    record: Scope<'_>,
    query: &Query,
    texts: &[E::Column],
    found: fn(E::Model) -> Found,
) -> Result<Vec<Found>> {
    let has_words = every_word(query, |word| any_has(texts, word));
    let matches = Condition::any().add(has_words).add_option(joined_name(texts[0], query));
    candidates(record, record.find::<E>().filter(matches), found).await
}

async fn candidates<E: Tenanted>(
    record: Scope<'_>,
    select: Select<E>,
    found: fn(E::Model) -> Found,
) -> Result<Vec<Found>> {
    // A fixed order makes every page of a search rank the same candidates.
    let ids = E::PrimaryKey::iter().map(PrimaryKeyToColumn::into_column);
    let select = ids.fold(select, Select::order_by_desc).limit(MAX_CANDIDATES as u64 + 1);
    Ok(record.all(select).await?.into_iter().map(found).collect())
}

/// The assets that may match, the likeliest first.
async fn assets(
    record: Scope<'_>,
    query: &Query,
    databases: &[Asset],
) -> Result<Select<asset::Entity>> {
    use asset::Column::{Id, Kind, Name, ParentId, SortKey, SourceId, Status};
    let filter = query.filter();
    let kinds = AssetKind::VARIANTS.iter().copied().filter(|kind| query.wants((*kind).into()));
    let statuses = filter.statuses.clone().filter(|statuses| !statuses.is_empty());
    let mut narrowed = Condition::all()
        .add(Kind.is_in(kinds))
        .add(is_live())
        .add_option(statuses.map(|statuses| Status.is_in(statuses)))
        .add_option(carrying_any::<Tag>(record, &filter.tags).await?)
        .add_option(carrying_any::<Term>(record, &filter.terms).await?)
        .add_option(carrying_any::<Owner>(record, &filter.owners).await?);
    if let Some(source) = &filter.source {
        let source = record.named::<Source>(source).await?;
        narrowed = narrowed.add(SourceId.is_in(source.map(|source| source.id)));
    }
    if filter.database.is_some() {
        let ids = || databases.iter().map(|database| database.id);
        let tables = asset::Entity::find().select_only().column(Id).filter(ParentId.is_in(ids()));
        let within =
            [Id.is_in(ids()), ParentId.is_in(ids()), ParentId.in_subquery(tables.into_query())];
        narrowed = narrowed.add(within.into_iter().fold(Condition::any(), Condition::add));
    }

    let has_words = every_word(query, |word| asset_with(record, word));
    let found = Condition::any().add(has_words).add_option(joined_name(Name, query));
    let last_word = query.words().last().map(|word| any_has(&[Name], word));
    Ok((record.own(asset::Entity::find()).filter(narrowed).filter(found))
        .apply_if(last_word, |assets, is_in_name| assets.order_by_desc(Expr::from(is_in_name)))
        .order_by_asc(SortKey.is_null())
        .order_by_asc(Expr::from(Func::char_length(Expr::col(Name)))))
}

/// Ranking applies the filter exactly, so this need only leave out what can't pass it.
async fn carrying_any<L: Label>(
    record: Scope<'_>,
    names: &Option<Vec<String>>,
) -> Result<Option<Expr>> {
    let Some(names) = names.as_ref().filter(|names| !names.is_empty()) else { return Ok(None) };
    let labels = record.all_named::<L>(names.iter().map(String::as_str).collect_vec()).await?;
    let labels = labels.values().map(L::id).collect_vec();
    Ok(Some(asset::Column::Id.in_subquery(L::carriers(&labels))))
}

fn lower(column: impl ColumnTrait) -> Expr {
    Func::lower(Expr::col(column.as_column_ref())).into()
}

/// The word is in the asset's own text, in a column's, in a linked term's, or in its path or code.
fn asset_with(record: Scope<'_>, word: &str) -> Condition {
    let columns = record.own(asset::Entity::find()).select_only().column(asset::Column::ParentId);
    let columns = columns
        .filter(asset::Column::Kind.eq(AssetKind::Column))
        .filter(any_has(&[asset::Column::Name, asset::Column::Description], word));
    let terms = record.find::<term::Entity>().select_only().column(term::Column::Id);
    let terms = terms.filter(any_has(&[term::Column::Name, term::Column::Synonyms], word));
    let linked = asset_term::Entity::find().select_only().column(asset_term::Column::AssetId);
    let linked = linked.filter(asset_term::Column::LabelId.in_subquery(terms.into_query()));
    let detailed = asset_detail::Entity::find().select_only().column(asset_detail::Column::AssetId);
    let detailed =
        detailed.filter(any_has(&[asset_detail::Column::Url, asset_detail::Column::Code], word));
    [columns.into_query(), linked.into_query(), detailed.into_query()]
        .into_iter()
        .map(|ids| asset::Column::Id.in_subquery(ids))
        .fold(
            any_has(&[asset::Column::QualifiedName, asset::Column::Description], word),
            Condition::add,
        )
}

fn any_has(columns: &[impl ColumnTrait], word: &str) -> Condition {
    // SQLite lowers only ASCII, so other letters are tried in the cases that they usually have.
    let capitals = |count| {
        word.chars().enumerate().map(move |(index, letter)| {
            match index < count && !letter.is_ascii() {
                true => letter.to_uppercase().to_string(),
                false => letter.to_string(),
            }
        })
    };
    let spellings =
        [0, 1, usize::MAX].map(|count| capitals(count).collect::<String>()).into_iter().unique();
    let patterns = spellings
        .map(|word| format!("%{}%", word.replace('!', "!!").replace('%', "!%").replace('_', "!_")));
    let tests = patterns
        .cartesian_product(columns)
        .map(|(pattern, column)| lower(*column).like(LikeExpr::new(pattern).escape('!')));
    tests.fold(Condition::any(), Condition::add)
}

type Values = fn(&Document) -> Vec<String>;

const FACETS: [(&str, Values); 7] = [
    ("kind", |hit| vec![hit.kind.to_string()]),
    ("source", |hit| Vec::from_iter(hit.source.clone())),
    ("database", |hit| Vec::from_iter(hit.database.clone())),
    ("tag", |hit| hit.tags.clone()),
    ("term", |hit| hit.terms.clone()),
    ("owner", |hit| hit.owners.clone()),
    ("status", |hit| Vec::from_iter(hit.status.map(|status| status.to_string()))),
];

fn rank(query: &Query, candidates: &[Document]) -> Page {
    let hits = candidates
        .iter()
        .filter_map(|document| Some((query.hit(document)?.cursor, document)))
        .collect_vec();
    let facets = FACETS.iter().filter(|_| query.wants_facets()).map(|(field, values)| {
        let counts = hits.iter().flat_map(|(_, document)| values(document)).counts();
        veinway_search::facet(field, counts.into_iter().map(|(value, count)| (value, count as u32)))
    });
    let unseen =
        hits.iter().map(|(cursor, _)| *cursor).filter(|cursor| Some(*cursor) > query.after());
    Page::new(
        unseen.k_smallest(query.first() + 1).collect(),
        query.first(),
        hits.len() as u64,
        facets.collect(),
    )
}
