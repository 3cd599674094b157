//! Makes the catalog agree with a listing of a source.

use itertools::Itertools;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, sea_query::Expr};
use veinway_connectors::Patterns;
use veinway_entities::{script, source};
use veinway_model::{
    Action, AssetId, AssetKind, CasePolicy, Listing, ObservedTable, Origin, SourceId, TaskState,
    Timestamp,
};

use super::{dialect_of, is_crawled, matching::Listed};
use crate::{
    Asset, Caller, Catalog, Error, Outcome, Progress, Result, Script, Source,
    assets::{Editor, names},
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
        if !allow_mass_delete {
            refuse_mass_delete(&known, &listed)?;
        }
        self.write_databases(caller, &source, &listing).await?;
        Box::pin(self.hand_over_reported(caller, &source, &listing)).await?;
        let mut seen = Vec::new();
        for tables in listing.tables.chunks(TABLES_PER_COMMIT) {
            seen.extend(self.write_tables(caller, &source, &listing, &listed, tables).await?);
            progress.advance(tables.len());
        }
        let found = listing.tables.iter().zip(seen.iter().copied()).collect();
        Box::pin(self.link_crawled(caller, found, &known)).await?;
        seen.sort();
        known.retain(|asset| listed.lacks(asset) && seen.binary_search(&asset.id).is_err());
        let deleted = known.iter().filter(|asset| asset.kind == AssetKind::Table).count();
        self.delete_all(caller, Action::Crawl, known).await?;
        self.refresh_lineage(caller).await?;

        let summary = format!("Found {} tables and views; {deleted} deleted", listing.tables.len());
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

    async fn edit_source(&self, caller: &Caller, source: &Source) -> Result<Editor<'_>> {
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
        editor.commit(None).await
    }

    async fn write_tables(
        &self,
        caller: &Caller,
        source: &Source,
        listing: &Listing,
        listed: &Listed<'_>,
        tables: &[ObservedTable],
    ) -> Result<Vec<AssetId>> {
        let mut editor = self.edit_source(caller, source).await?;
        let identities = listed.identify(editor.tx.read(), source.id, tables).await?;
        editor.open(identities.iter().flatten().cloned().collect()).await?;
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
        if source.kind.has_metastore() {
            editor.observe_owners(&ids, tables).await?;
        }

        let stored = editor.tx.read().get_many::<script::Entity>(ids.clone()).await?;
        let stored = keyed(stored, |script| script.asset_id);
        let mut scripts = Vec::new();
        for ((table, &id), assets) in tables.iter().zip(&ids).zip(&identities) {
            // A table that took a view's name keeps an empty script, whose analysis ends its edges.
            let old = stored.get(&id);
            let Some(text) = table.view_sql.as_deref().or(old.map(|_| "")) else { continue };
            let has_returned = assets.first().is_some_and(|asset| !asset.is_live());
            if has_returned || old.is_none_or(|old| old.text != text) {
                scripts.push(Script {
                    tenant_id: caller.tenant,
                    asset_id: id,
                    text: text.into(),
                    changed_at: editor.tx.now(),
                    dialect: dialect_of(source),
                    source_id: Some(source.id),
                    default_database: table.path.parent().map(String::from),
                    diagnostics: Default::default(),
                    variables: None,
                    is_shell: false,
                    collection: None,
                    ddl_digest: 0,
                    stale_since: Some(editor.tx.revision()),
                });
            }
        }
        editor.tx.changes.details.extend(scripts.iter().map(|script| script.asset_id));
        editor.tx.put::<script::Entity>(scripts).await?;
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
fn refuse_mass_delete(known: &[Asset], listed: &Listed<'_>) -> Result<()> {
    let tables = known.iter().filter(|asset| asset.kind == AssetKind::Table).collect_vec();
    let gone = tables.iter().filter(|table| listed.lacks(table)).collect_vec();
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
