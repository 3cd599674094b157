//! Search without an index. SQL LIKE finds candidates, and the index's own rules rank them.

use itertools::Itertools;
use sea_orm::{
    ColumnTrait, Condition, EntityTrait, QueryFilter, QueryOrder, QuerySelect, QueryTrait, Select,
    sea_query::{Expr, ExprTrait, Func, LikeExpr},
};
use strum::VariantArray;
use veinway_entities::{
    Tenanted, alert, asset, asset_detail, asset_term, audit_entry, owner, tag, term,
};
use veinway_model::{AssetKind, input::AssetFilter, search::SearchKind};
use veinway_search::{Document, Page, Query};

use super::{Found, documents};
use crate::{Result, assets::is_live, store::Scope};

/// The most assets, tags, terms, owners or alerts that are ranked.
const MAX_CANDIDATES: u64 = 2_000;

/// The page, and whether there were more candidates than were ranked.
pub(super) async fn search(record: Scope<'_>, query: &Query) -> Result<(Page, bool)> {
    let whole = [query.text().to_lowercase()];
    let words = if query.words().is_empty() { &whole[..] } else { query.words() };
    let every_word = |found_by: &(dyn Fn(&str) -> Condition + Sync)| {
        words
            .iter()
            .filter(|word| !word.is_empty())
            .map(|word| found_by(word))
            .fold(Condition::all(), Condition::add)
    };
    let filter = query.filter().clone();
    let wanted = filter
        .kinds
        .filter(|kinds| !kinds.is_empty())
        .unwrap_or_else(|| SearchKind::VARIANTS.into());
    let kinds = AssetKind::VARIANTS.iter().copied().filter(|kind| wanted.contains(&(*kind).into()));
    let statuses = filter.statuses.filter(|statuses| !statuses.is_empty());
    let narrowed = AssetFilter {
        source: filter.source,
        tags: filter.tags,
        terms: filter.terms,
        statuses,
        ..Default::default()
    };

    let assets = record
        .own(asset::Entity::find())
        .filter(asset::Column::Kind.is_in(kinds))
        .filter(is_live())
        .filter(every_word(&|word| asset_with(record, word)))
        .order_by_asc(asset::Column::SortKey.is_null())
        .order_by_asc(Expr::from(Func::char_length(Expr::col(asset::Column::Name))));
    let tags = record
        .find()
        .filter(every_word(&|word| any_has(&[tag::Column::Name, tag::Column::Description], word)));
    let term_texts = [term::Column::Name, term::Column::Definition, term::Column::Synonyms];
    let terms = record.find().filter(every_word(&|word| any_has(&term_texts, word)));
    let owner_texts = [owner::Column::Name, owner::Column::DisplayName, owner::Column::Email];
    let owners = record.find().filter(every_word(&|word| any_has(&owner_texts, word)));
    let alerts = record
        .find()
        .filter(every_word(&|word| any_has(&[alert::Column::Title, alert::Column::Message], word)));
    let audit_texts =
        [audit_entry::Column::Action, audit_entry::Column::Actor, audit_entry::Column::Subjects];
    let audit = record.find().filter(every_word(&|word| any_has(&audit_texts, word)));
    let audit = audit.filter(Expr::val(query.hidden_kinds().is_empty()));

    let groups = [
        candidates(record, assets.filter(record.matching(&narrowed).await?), Found::Asset).await?,
        candidates::<tag::Entity>(record, tags, Found::Tag).await?,
        candidates::<term::Entity>(record, terms, Found::Term).await?,
        candidates::<owner::Entity>(record, owners, Found::Owner).await?,
        candidates::<alert::Entity>(record, alerts, Found::Alert).await?,
        candidates::<audit_entry::Entity>(record, audit, Found::Audit).await?,
    ];
    let truncated = groups.iter().any(|group| group.len() as u64 == MAX_CANDIDATES);
    let described = documents::describe(record, &groups.concat()).await?;
    let query = query.clone();
    Ok((tokio::task::spawn_blocking(move || rank(&query, &described)).await?, truncated))
}

async fn candidates<E: Tenanted>(
    record: Scope<'_>,
    select: Select<E>,
    found: fn(E::Model) -> Found,
) -> Result<Vec<Found>> {
    Ok(record.all(select.limit(MAX_CANDIDATES)).await?.into_iter().map(found).collect())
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
    let tests = patterns.cartesian_product(columns).map(|(pattern, column)| {
        Func::lower(Expr::col(column.as_column_ref())).like(LikeExpr::new(pattern).escape('!'))
    });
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
