//! What several kinds have: columns, a schema's history, SQL.

use std::sync::Arc;

use async_graphql::{Context, Object};
use veinway_catalog::{self as catalog, AssetDetail, Cursor, Paging, Result};
use veinway_model::{Diagnostic, SchemaChange, SchemaColumn, SqlDialect, Timestamp};

use super::{Column, Common, Row};
use crate::{
    connection::Connection,
    many::Many,
    session::{HasSession, Nullable, shared},
};

impl Common {
    async fn all_columns(&self, ctx: &Context<'_>) -> Result<Arc<[Row]>> {
        let columns = ctx.session().load(self.0.id, |catalog, caller, ids| {
            Box::pin(async move {
                let columns = catalog.columns(caller, ids).await?.into_iter();
                Ok(columns
                    .map(|(id, columns)| (id, columns.into_iter().map(Arc::new).collect()))
                    .collect())
            })
        });
        Ok(columns.await?.unwrap_or_default())
    }

    pub(super) async fn column_page(
        &self,
        ctx: &Context<'_>,
        first: i32,
        after: Option<String>,
    ) -> Result<Connection<Column>> {
        let paging = Paging::new(first, after.as_deref(), true)?;
        let columns = self.all_columns(ctx).await?;
        let page = paging.slice(columns.iter(), |column| Cursor::of_column(column));
        Ok(Connection(page.map(|column| column.clone().into())))
    }

    pub(super) async fn script(&self, ctx: &Context<'_>) -> Nullable<Script> {
        let script = ctx
            .session()
            .load(self.0.id, |catalog, caller, ids| Box::pin(shared(catalog.scripts(caller, ids))));
        script
            .await
            .map(|script| script.filter(|script| !script.text.is_empty()).map(Script))
            .transpose()
    }

    pub(super) async fn detail<T>(
        &self,
        ctx: &Context<'_>,
        part: fn(AssetDetail) -> Option<T>,
    ) -> Nullable<T> {
        self.whole_detail(ctx).await.map(|detail| detail.and_then(part)).transpose()
    }

    async fn whole_detail(&self, ctx: &Context<'_>) -> Result<Option<AssetDetail>> {
        ctx.session()
            .load(self.0.id, |catalog, caller, ids| Box::pin(catalog.asset_details(caller, ids)))
            .await
    }
}

pub(crate) struct SchemaVersion(pub catalog::SchemaVersion);

/// A dataset's columns as they stood from some time on.
#[Object]
impl SchemaVersion {
    /// Counts up from 1.
    async fn version(&self) -> i64 {
        self.0.version
    }

    /// When the catalog learned of it.
    async fn created_at(&self) -> Timestamp {
        self.0.created_at
    }

    /// In order.
    async fn columns(&self) -> Many<&SchemaColumn> {
        self.0.columns.iter().collect()
    }

    /// How it differs from the version before. Empty for the first, and if only the order changed.
    async fn changes(&self) -> Many<&SchemaChange> {
        self.0.changes.iter().collect()
    }
}

/// The value of a variable in a script.
#[derive(async_graphql::SimpleObject)]
struct SqlVariable<'a> {
    /// As the script writes it, without braces or marks.
    name: &'a str,
    /// As it was given.
    value: &'a str,
}

pub(crate) struct Script(Arc<catalog::Script>);

/// The SQL that an asset's lineage comes from.
#[Object]
impl Script {
    /// Whether it uses a name that a table or column no longer has. A BROKEN diagnostic says which.
    async fn is_broken(&self) -> bool {
        self.0.diagnostics.iter().any(|fault| fault.kind == veinway_model::DiagnosticKind::Broken)
    }

    /// As it was recorded or crawled.
    async fn text(&self, ctx: &Context<'_>) -> Result<&str> {
        ctx.session().text(&self.0.text)
    }

    /// The dialect that it is read in.
    async fn dialect(&self) -> SqlDialect {
        self.0.dialect
    }

    /// What qualifies a bare table name in it.
    async fn default_database(&self) -> Option<&str> {
        self.0.default_database.as_deref()
    }

    /// The values of its variables, as it was recorded with them.
    async fn variables(&self) -> Many<SqlVariable<'_>> {
        let variables = self.0.variables.iter().flat_map(|variables| variables.iter());
        variables.map(|(name, value)| SqlVariable { name, value }).collect()
    }

    /// Whether it was recorded as a shell script.
    async fn is_shell(&self) -> bool {
        self.0.is_shell
    }

    /// The name that it shares with the jobs that were recorded together with it.
    async fn collection(&self) -> Option<&str> {
        self.0.collection.as_deref()
    }

    /// When the text last changed.
    async fn changed_at(&self) -> Timestamp {
        self.0.changed_at
    }

    /// What its latest analysis could not parse or resolve.
    async fn diagnostics(&self) -> Many<&Diagnostic> {
        self.0.diagnostics.iter().collect()
    }
}
