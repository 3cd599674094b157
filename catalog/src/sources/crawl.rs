//! Makes the catalog agree with a listing of a source.

use itertools::Itertools;
use rustc_hash::FxHashSet;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, sea_query::Expr};
use veinway_connectors::Patterns;
use veinway_entities::{engine_id, source};
use veinway_model::{
    Action, AssetId, AssetKind, CasePolicy, Listing, ObservedTable, Origin, SourceId, TaskState,
    Timestamp,
};

use super::{is_crawled, matching::Listed, scripts::Definition};
use crate::{
    Asset, Caller, Catalog, Error, Outcome, Progress, Result, Source,
    assets::{Editor, names},
    renames::{EngineIds, TableRenames, swapped_tables},
    store::keyed,
};

/// Enough to make commits cheap, and few enough that other writers hardly wait.
pub(super) const TABLES_PER_COMMIT: usize = 100;
const NAMES_IN_A_MESSAGE: usize = 5;

impl Catalog {
    pub async fn crawl(
        &self,
        caller: &Caller,
        id: SourceId,
        allow_mass_delete: bool,
        progress: &Progress,
    ) -> Result<Outcome> {
        let scope = self.store.read(caller.tenant);
        let source: Source = scope.require("source", id).await?;
        let patterns = Patterns::new(&source.include, &source.exclude)?;
        let listed_at = Timestamp::now();
        let listing = self.connector(&source).await?.list(&source.name, &patterns).await?;
        let listed = Listed::new(&listing);
        progress.expect(listing.tables.len());

        let mut known = scope.contents(id).await?;
        known.retain(is_crawled);
        let stored_ids =
            scope.by(engine_id::Entity::find(), engine_id::Column::SourceId, [id]).await?;
        let stored_ids = keyed(stored_ids, |row| row.asset_id);
        let renames =
            TableRenames::find(scope, &listing, &known, &stored_ids, |it| listed.lacks(it));
        let renames = Box::pin(renames).await?;
        let renamed: FxHashSet<_> = renames.certain.iter().map(|(id, _)| *id).collect();
        let is_gone = |asset: &Asset| listed.lacks(asset) && !renamed.contains(&asset.id);
        if !allow_mass_delete {
            refuse_mass_delete(&known, is_gone)?;
        }
        for batch in renames.certain.chunks(TABLES_PER_COMMIT) {
            let mut editor = self.edit_source(caller, &source).await?;
            Box::pin(editor.follow_tables(batch)).await?;
            editor.commit(None).await?;
        }
        self.write_databases(caller, &source, &listing).await?;
        Box::pin(self.write_routines(caller, &source, &listing.routines)).await?;
        Box::pin(self.hand_over_reported(caller, &source, &listing)).await?;
        let mut seen = Vec::new();
        for tables in listing.tables.chunks(TABLES_PER_COMMIT) {
            seen.extend(
                self.write_tables(caller, &source, &listing, &listed, &stored_ids, tables).await?,
            );
            progress.advance(tables.len());
        }
        let found = listing.tables.iter().zip(seen.iter().copied()).collect();
        let swapped = swapped_tables(&listing, &stored_ids, &seen);
        Box::pin(self.link_crawled(caller, found, &known, swapped)).await?;
        if !renames.possible.is_empty() {
            let mut tx = self.store.upkeep(caller.tenant).await?;
            let possible = renames.possible.iter().map(|&(from, at, why)| (from, seen[at], why));
            tx.suggest_renames(possible.collect()).await?;
            tx.commit().await?;
        }
        seen.sort();
        let tables = known.iter().filter(|asset| asset.kind == AssetKind::Table);
        let followed = tables.filter(|table| renamed.contains(&table.id)).count();
        known.retain(|asset| is_gone(asset) && seen.binary_search(&asset.id).is_err());
        let deleted = known.iter().filter(|asset| asset.kind == AssetKind::Table).count();
        self.delete_all(caller, Action::Crawl, known).await?;
        self.refresh_lineage(caller).await?;

        let mut summary =
            format!("Found {} tables and views; {deleted} deleted", listing.tables.len());
        if followed > 0 {
            summary += &format!("; {followed} renamed");
        }
        if !listing.unreadable.is_empty() {
            let reasons = listing
                .unreadable
                .iter()
                .map(|table| format!("`{}` ({})", table.path, table.reason));
            let message = format!(
                "{summary}. Kept as they were, because they could not be read: {}",
                some_of(reasons)
            );
            return Ok(Outcome { state: TaskState::Partial, message });
        }
        self.note_crawl(id, listed_at).await?;
        Ok(Outcome::succeeded(summary))
    }

    /// Bookkeeping, so that a crawl that finds nothing new adds nothing to the log.
    async fn note_crawl(&self, id: SourceId, at: Timestamp) -> Result<()> {
        let note = source::Entity::update_many().col_expr(source::Column::CrawledAt, Expr::val(at));
        note.filter(source::Column::Id.eq(id)).exec(self.store.bookkeeping()).await?;
        Ok(())
    }

    pub(super) async fn edit_source(&self, caller: &Caller, source: &Source) -> Result<Editor<'_>> {
        let editor = self.edit(caller, Action::Crawl).await?;
        // It may have been deleted since the crawl began.
        editor.tx.read().source(&source.name).await?;
        Ok(editor)
    }

    async fn write_databases(
        &self,
        caller: &Caller,
        source: &Source,
        listing: &Listing,
    ) -> Result<()> {
        let mut editor = self.edit_source(caller, source).await?;
        let paths = listing.databases.iter().map(|database| &database.path).collect_vec();
        let matches = names::exactly(editor.tx.read(), paths.clone()).await?;
        let holder = |path| names::holder(&matches, AssetKind::Database, Some(source.id), path);
        editor.open(paths.into_iter().filter_map(holder).cloned().collect()).await?;
        for database in &listing.databases {
            let id = match holder(&database.path) {
                Some(known) => known.id,
                None => editor.create(
                    AssetKind::Database,
                    Some(source.id),
                    &database.path,
                    Origin::Crawl,
                    listing.table_case,
                ),
            };
            editor.claim(id, Origin::Crawl);
            editor.describe(id, Origin::Crawl, database.comment.as_deref());
        }
        editor.tx.set_search_path(source.id, &listing.search_path).await?;
        editor.commit(None).await
    }

    async fn write_tables(
        &self,
        caller: &Caller,
        source: &Source,
        listing: &Listing,
        listed: &Listed<'_>,
        stored_ids: &EngineIds,
        tables: &[ObservedTable],
    ) -> Result<Vec<AssetId>> {
        let mut editor = self.edit_source(caller, source).await?;
        let identities = listed.identify(editor.tx.read(), source.id, tables).await?;
        editor.open(identities.iter().flatten().cloned().collect()).await?;
        let known =
            identities.iter().zip(tables).filter_map(|(assets, it)| Some((assets.first()?.id, it)));
        let successors =
            Box::pin(editor.follow_columns(listing, stored_ids, known.collect())).await?;
        let mut ids = Vec::new();
        for (table, assets) in tables.iter().zip(&identities) {
            let id = match assets.first() {
                Some(known) => known.id,
                None => editor.create(
                    AssetKind::Table,
                    Some(source.id),
                    &table.path,
                    Origin::Crawl,
                    listing.table_case,
                ),
            };
            editor.observe(id, source.id, listing, table.clone());
            for placeholder in assets.iter().skip(1) {
                editor.merge(placeholder.id, id).await?;
            }
            ids.push(id);
        }
        editor.flush().await?;
        Box::pin(editor.note_successors(successors)).await?;
        editor
            .note_engine_ids(
                source.id,
                listing,
                stored_ids,
                ids.iter().copied().zip(tables).collect(),
            )
            .await?;
        if source.kind.has_metastore() {
            editor.observe_owners(&ids, tables).await?;
        }

        let views =
            tables.iter().zip(&ids).zip(&identities).map(|((table, &id), assets)| Definition {
                id,
                sql: table.view_sql.as_deref(),
                default_database: table.path.parent().filter(|_| listing.views_have_local_names),
                has_returned: assets.first().is_some_and(|asset| !asset.is_live()),
            });
        editor.write_definitions(source, views.collect()).await?;
        editor.commit(None).await?;
        Ok(ids)
    }
}

impl Editor<'_> {
    fn observe(&mut self, id: AssetId, source: SourceId, listing: &Listing, table: ObservedTable) {
        self.claim(id, Origin::Crawl);
        self.move_to(id, Some(source));
        self.rename(id, &table.path);
        self[id].is_case_sensitive = listing.table_case == CasePolicy::Sensitive;
        self[id].table_type = Some(table.table_type);
        self.describe(id, Origin::Crawl, table.comment.as_deref());
        self.set_columns(
            id,
            Origin::Crawl,
            listing.column_case,
            table.columns.into_iter().map_into().collect(),
        );
        self.set_properties(id, Origin::Crawl, table.properties);
        // SQL that reads a partition reads the table.
        for name in table.facts.partitions.iter().filter_map(|partition| partition.path.clone()) {
            self.alias(id, name);
        }
        self.set_facts(id, table.facts);
    }
}

/// A lost privilege or a mistyped pattern looks just like dropped tables.
fn refuse_mass_delete(known: &[Asset], is_gone: impl Fn(&Asset) -> bool) -> Result<()> {
    let tables = known.iter().filter(|asset| asset.kind == AssetKind::Table).collect_vec();
    let gone = tables.iter().filter(|table| is_gone(table)).collect_vec();
    if !is_mass_delete(gone.len(), tables.len()) {
        return Ok(());
    }
    Err(Error::conflict(format!(
        "Stopped with nothing changed: this crawl would delete {} of the source's {} tables ({}). \
         Check its privileges and patterns, or crawl with `allowMassDelete`",
        gone.len(),
        tables.len(),
        some_of(gone.iter().map(|table| format!("`{}`", table.qualified_name))),
    )))
}

pub(crate) fn is_mass_delete(gone: usize, all: usize) -> bool {
    gone >= 2 && gone * 2 > all
}

pub(crate) fn some_of(items: impl ExactSizeIterator<Item = String>) -> String {
    let rest = items.len().checked_sub(NAMES_IN_A_MESSAGE).filter(|rest| *rest > 0);
    items.take(NAMES_IN_A_MESSAGE).chain(rest.map(|rest| format!("and {rest} more"))).join(", ")
}
