//! Tables and views.

use std::sync::Arc;

use async_graphql::{Context, Object};
use veinway_catalog::{Cursor, NameQuery, Paging, Result};
use veinway_model::{
    self as model, AssetId, AssetKind, SourceId, Storage, TableFacts, TableType, Timestamp,
};

use super::{Column, Common, Database, SchemaVersion, dataset::Script};
use crate::{
    connection::{Connection, paging},
    many::{Many, many},
    quality::{Alert, QualityReport, QualityRule},
    session::{HasSession, Nullable, Session, nullable},
};

pub(crate) struct Table(pub Common);

impl Session {
    pub(super) async fn facts(&self, table: AssetId) -> Result<Arc<TableFacts>> {
        let facts = self.load(table, |catalog, caller, ids| {
            Box::pin(async move {
                let details = catalog.table_details(caller, ids).await?.into_iter();
                Ok(details.map(|(id, detail)| (id, Arc::new(detail.facts.0))).collect())
            })
        });
        Ok(facts.await?.unwrap_or_default())
    }
}

impl Table {
    async fn fact<T>(&self, ctx: &Context<'_>, part: fn(&TableFacts) -> Option<T>) -> Nullable<T> {
        ctx.session().facts(self.0.0.id).await.map(|facts| part(&facts)).transpose()
    }
}

/// A table or view.
#[Object]
impl Table {
    #[graphql(flatten)]
    fn common(&self) -> &Common {
        &self.0
    }

    /// How it holds its rows.
    async fn table_type(&self) -> Option<TableType> {
        self.0.0.table_type
    }

    /// The database or schema that holds it.
    async fn database(&self, ctx: &Context<'_>) -> Nullable<Database> {
        ctx.session().asset_if(self.0.0.parent_id).await.transpose()
    }

    /// In the source's order.
    async fn columns(
        &self,
        ctx: &Context<'_>,
        #[graphql(default = 100)] first: i32,
        after: Option<String>,
    ) -> Result<Connection<Column>> {
        self.column_page(ctx, first, after).await
    }

    /// False if `columns` has only those that some SQL mentions.
    async fn has_schema(&self) -> bool {
        self.0.0.has_schema
    }

    /// Its columns over time, newest first.
    async fn schema_versions(
        &self,
        ctx: &Context<'_>,
        #[graphql(default = 50)] first: i32,
        after: Option<String>,
    ) -> Result<Connection<SchemaVersion>> {
        let page = ctx.session().load_with(
            self.0.0.id,
            paging(ctx, first, after)?,
            |catalog, caller, ids, paging| Box::pin(catalog.schema_versions(caller, ids, paging)),
        );
        Ok(Connection(page.await?.map(SchemaVersion)))
    }

    /// Its references to other tables.
    async fn foreign_keys(&self, ctx: &Context<'_>) -> Result<Many<ForeignKey>> {
        Ok(ForeignKey::all(
            &ctx.session().facts(self.0.0.id).await?.foreign_keys,
            self.0.0.source_id,
        ))
    }

    /// At every level, parents before their children. Partitions are not listed as tables.
    async fn partitions(
        &self,
        ctx: &Context<'_>,
        #[graphql(default = 100)] first: i32,
        after: Option<String>,
    ) -> Result<Connection<Partition>> {
        let facts = ctx.session().facts(self.0.0.id).await?;
        let page = Paging::new(first, after.as_deref(), true)?
            .slice(facts.partitions.iter().enumerate(), |(index, _)| Cursor::at(*index));
        Ok(Connection(page.map(|(_, partition)| Partition(partition.clone(), self.0.0.source_id))))
    }

    /// Where and how its data is kept.
    async fn storage(&self, ctx: &Context<'_>) -> Nullable<Storage> {
        self.fact(ctx, |facts| {
            Some(facts.storage.clone()).filter(|storage| *storage != Storage::default())
        })
        .await
    }

    /// The engine's own estimate; null if it has none. A Float, as an Int ends at two billion.
    async fn row_count(&self, ctx: &Context<'_>) -> Nullable<f64> {
        self.fact(ctx, |facts| facts.row_count.map(|count| count as f64)).await
    }

    /// The engine's own figure; null if it has none.
    async fn size_bytes(&self, ctx: &Context<'_>) -> Nullable<f64> {
        self.fact(ctx, |facts| facts.size_bytes.map(|size| size as f64)).await
    }

    /// When it was created in its source, if the engine keeps that.
    async fn source_created_at(&self, ctx: &Context<'_>) -> Nullable<Timestamp> {
        self.fact(ctx, |facts| facts.created_at).await
    }

    /// When it was last read in its source, if the engine keeps that.
    async fn accessed_at(&self, ctx: &Context<'_>) -> Nullable<Timestamp> {
        self.fact(ctx, |facts| facts.accessed_at).await
    }

    /// When its source was last crawled in full. Null until then, and if no crawl has found it.
    async fn crawled_at(&self, ctx: &Context<'_>) -> Nullable<Timestamp> {
        let crawled = self.0.0.source_id.filter(|_| self.0.0.origin == model::Origin::Crawl);
        nullable(async {
            Ok(ctx.session().source(crawled).await?.and_then(|source| source.0.crawled_at))
        })
        .await
    }

    /// A view's definition.
    async fn sql(&self, ctx: &Context<'_>) -> Nullable<Script> {
        self.script(ctx).await
    }

    /// How it stands by its rules.
    async fn quality(&self, ctx: &Context<'_>) -> Nullable<QualityReport> {
        let report = ctx.session().load_with(self.0.0.id, (), |catalog, caller, ids, ()| {
            Box::pin(catalog.reports(caller, ids))
        });
        Some(report.await.map(QualityReport))
    }

    /// Its quality rules, by name, with those that are off.
    async fn rules(&self, ctx: &Context<'_>) -> Result<Many<QualityRule>> {
        let rules = ctx
            .session()
            .load(self.0.0.id, |catalog, caller, ids| Box::pin(catalog.rules_on(caller, ids)));
        Ok(many(rules.await?, QualityRule::from))
    }

    /// Its alerts that have not resolved, worst first.
    async fn open_alerts(&self, ctx: &Context<'_>) -> Result<Many<Alert>> {
        let alerts = ctx
            .session()
            .load(self.0.0.id, |catalog, caller, ids| Box::pin(catalog.alerts_on(caller, ids)));
        Ok(many(alerts.await?, Alert))
    }
}

pub(crate) struct ForeignKey(model::ForeignKey, Option<SourceId>);

impl ForeignKey {
    pub(super) fn all<'a>(
        keys: impl IntoIterator<Item = &'a model::ForeignKey>,
        source: Option<SourceId>,
    ) -> Many<Self> {
        keys.into_iter().map(|key| Self(key.clone(), source)).collect()
    }
}

/// Columns whose values must occur in another table.
#[Object]
impl ForeignKey {
    /// The constraint's name.
    async fn name(&self) -> Option<&str> {
        self.0.name.as_deref()
    }

    /// The names of the columns that refer.
    async fn columns(&self) -> &[String] {
        &self.0.columns
    }

    /// The qualified name of the table referred to.
    async fn referenced_table_name(&self) -> String {
        self.0.referenced_table.to_string()
    }

    /// Null if the crawl leaves that table out.
    async fn referenced_table(&self, ctx: &Context<'_>) -> Nullable<Table> {
        nullable(async {
            let source = ctx.session().source(self.1).await?.map(|source| source.0.name);
            let name = self.0.referenced_table.to_string();
            ctx.session()
                .asset_named(NameQuery { name, kind: Some(AssetKind::Table), source })
                .await
        })
        .await
    }

    /// The names of the columns referred to, matching `columns` by position.
    async fn referenced_columns(&self) -> &[String] {
        &self.0.referenced_columns
    }
}

pub(crate) struct Partition(model::Partition, Option<SourceId>);

/// A part of a table. It has the table's columns, and SQL that reads it reads the table.
#[Object]
impl Partition {
    /// Its own name in the source.
    async fn name(&self) -> &str {
        &self.0.name
    }

    /// The name of the partition that it subdivides.
    async fn parent_name(&self) -> Option<&str> {
        self.0.parent.as_deref()
    }

    /// Which rows it holds, as the source spells it.
    async fn bound(&self) -> Option<&str> {
        self.0.bound.as_deref()
    }

    /// The engine's own estimate.
    async fn row_count(&self) -> Option<f64> {
        self.0.row_count.map(|count| count as f64)
    }

    /// The engine's own figure.
    async fn size_bytes(&self) -> Option<f64> {
        self.0.size_bytes.map(|size| size as f64)
    }

    /// References that it has and the table does not.
    async fn foreign_keys(&self) -> Many<ForeignKey> {
        ForeignKey::all(&self.0.foreign_keys, self.1)
    }
}
