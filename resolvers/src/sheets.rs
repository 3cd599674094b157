//! Spreadsheets, in and out.

use async_graphql::{Context, Object, SimpleObject};
use veinway_catalog::{self as catalog, Result, SheetKind};
use veinway_model::{
    CsvSeparator, SheetChange, SheetInput,
    input::{AssetFilter, TermFilter},
};

use crate::{
    connection::{PageInfo, paging},
    many::Many,
    session::{HasSession, services},
};

struct SheetImport(catalog::SheetImport);

/// What importing a spreadsheet did or, in a dry run, would do.
#[Object]
impl SheetImport {
    /// How many rows it has below its header, not counting empty ones.
    async fn row_count(&self) -> usize {
        self.0.rows
    }

    /// How many of them change something.
    async fn changed_row_count(&self) -> usize {
        self.0.changed_rows
    }

    /// How many of them are as they were exported, and so change nothing.
    async fn unedited_row_count(&self) -> usize {
        self.0.unedited_rows
    }

    /// The first 50,000 changes, in order of rows.
    async fn changes(&self) -> Many<&SheetChange> {
        self.0.changes.iter().collect()
    }

    /// What `createLabels` made, like `tag PII`.
    async fn created_labels(&self) -> Many<&String> {
        self.0.created_labels.iter().collect()
    }

    /// How many values the file leaves out and the catalog keeps. `replace` removes them.
    async fn kept_count(&self) -> usize {
        self.0.kept
    }

    /// The columns that were not read: each one's heading or, if it has none, its letter.
    async fn ignored_columns(&self) -> Many<&String> {
        self.0.ignored_columns.iter().collect()
    }
}

struct SheetPage(catalog::SheetPage);

/// A part of a CSV file. The pages, one after another, are the whole file.
#[Object]
impl SheetPage {
    /// Its rows. The first page starts with a byte order mark and the header.
    async fn csv(&self, ctx: &Context<'_>) -> Result<&str> {
        ctx.session().text(&self.0.csv)
    }

    /// How many rows it has, without the header.
    async fn row_count(&self) -> usize {
        self.0.rows
    }

    /// The number of terms or tables on all pages.
    async fn total_count(&self) -> u64 {
        self.0.page.total.unwrap_or_default()
    }

    /// Where this page lies. Its cursors are those of terms or tables.
    async fn page_info(&self) -> PageInfo {
        PageInfo::of(&self.0.page)
    }
}

/// How far an import has come.
#[derive(SimpleObject)]
struct ImportProgress {
    /// How many rows it has dealt with.
    done: i64,
    /// How many it has to deal with, once its file is read.
    total: Option<i64>,
}

#[derive(Default)]
pub struct SheetQuery;

#[Object]
impl SheetQuery {
    /// Terms as CSV, which `importTerms` reads. No cell can become a formula.
    async fn export_terms(
        &self,
        ctx: &Context<'_>,
        filter: Option<TermFilter>,
        #[graphql(default)] separator: CsvSeparator,
        #[graphql(default = 500)] first: i32,
        after: Option<String>,
    ) -> Result<SheetPage> {
        let ((catalog, caller), paging) = (services(ctx), paging(ctx, first, after)?);
        let page = catalog.export_terms(caller, filter.unwrap_or_default(), separator, &paging);
        page.await.map(SheetPage)
    }

    /// Tables and their columns as CSV, which `importDictionary` reads. `first` counts tables. No
    /// cell can become a formula.
    async fn export_dictionary(
        &self,
        ctx: &Context<'_>,
        filter: Option<AssetFilter>,
        #[graphql(default)] separator: CsvSeparator,
        #[graphql(default = 100)] first: i32,
        after: Option<String>,
    ) -> Result<SheetPage> {
        let ((catalog, caller), paging) = (services(ctx), paging(ctx, first, after)?);
        let filter = filter.unwrap_or_default();
        let page = catalog.export_dictionary(caller, &filter, separator, &paging).await?;
        ctx.session().spend(page.rows)?;
        Ok(SheetPage(page))
    }

    /// The spreadsheet import with this `progressKey`, while it runs on the replica that is asked.
    async fn import_progress(
        &self,
        ctx: &Context<'_>,
        progress_key: String,
    ) -> Option<ImportProgress> {
        let (catalog, caller) = services(ctx);
        catalog
            .import_progress(caller, progress_key)
            .map(|(done, total)| ImportProgress { done, total })
    }
}

#[derive(Default)]
pub struct SheetMutation;

#[Object]
impl SheetMutation {
    /// Creates and updates terms from a spreadsheet, all or none. If rows are bad, the error lists
    /// each in `extensions.rows`.
    async fn import_terms(
        &self,
        ctx: &Context<'_>,
        input: SheetInput,
        #[graphql(default, desc = "Checks everything, and changes nothing.")] dry_run: bool,
    ) -> Result<SheetImport> {
        let (catalog, caller) = services(ctx);
        catalog.import_sheet(caller, SheetKind::Terms, input, dry_run).await.map(SheetImport)
    }

    /// Sets the descriptions, owners, tags and terms of tables and columns from a spreadsheet, all
    /// or none. If rows are bad, the error lists each in `extensions.rows`.
    async fn import_dictionary(
        &self,
        ctx: &Context<'_>,
        input: SheetInput,
        #[graphql(default, desc = "Checks everything, and changes nothing.")] dry_run: bool,
    ) -> Result<SheetImport> {
        let (catalog, caller) = services(ctx);
        catalog.import_sheet(caller, SheetKind::Dictionary, input, dry_run).await.map(SheetImport)
    }
}
