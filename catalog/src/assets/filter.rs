//! Lists of assets, narrowed by a filter.

use itertools::Itertools;
use sea_orm::{ColumnTrait, Condition, QueryFilter, Select};
use veinway_entities::asset::{Column, Entity};
use veinway_model::{AssetId, AssetKind, CasePolicy, Path, input::AssetFilter};

use super::{is_live, path_of, rows_of_assets};
use crate::{
    Asset, Caller, Catalog, Error, Label, Owner, Page, Paging, Result, Source, Tag, Term, check,
    store::Scope,
};

/// MySQL joins at most 61 tables, and each label in a filter is a join.
const MAX_LABELS: usize = 15;

impl Scope<'_> {
    /// Every asset of these kinds, which must not include columns.
    pub(crate) fn of_kinds(self, kinds: &[AssetKind]) -> Select<Entity> {
        let kinds = Column::Kind.is_in(kinds.iter().copied().unique());
        // Naming the index's own condition lets the planner use it.
        self.find().filter(kinds).filter(Column::SortKey.is_not_null())
    }

    /// The databases that `name` begins or ends the name of.
    pub(crate) async fn databases_called(self, name: &str) -> Result<Vec<Asset>> {
        let name = name.parse().unwrap_or_else(|_| Path::new([name]));
        let mut databases = self.all(self.of_kinds(&[AssetKind::Database])).await?;
        databases.retain(|database| {
            let path = path_of(database);
            let start = Path::new(path.parts().iter().take(name.parts().len()));
            [path, start].iter().any(|path| path.ends_with(&name, CasePolicy::Insensitive))
        });
        Ok(databases)
    }

    /// The condition that a filter puts on assets. A name that nothing has matches nothing.
    pub(crate) async fn matching(self, filter: &AssetFilter) -> Result<Condition> {
        let statuses =
            filter.statuses.as_ref().map(|all| Column::Status.is_in(all.iter().copied().unique()));
        let types = filter
            .table_types
            .as_ref()
            .map(|all| Column::TableType.is_in(all.iter().copied().unique()));
        let mut all = Condition::all().add(statuses.unwrap_or_else(is_live)).add_option(types);
        if let Some(source) = &filter.source {
            all = all.add(
                Column::SourceId.is_in(self.named::<Source>(source).await?.map(|source| source.id)),
            );
        }
        if let Some(database) = &filter.database {
            let ids = self.databases_called(database).await?.iter().map(|d| d.id).collect_vec();
            all = all.add(
                Condition::any()
                    .add(Column::ParentId.is_in(ids.clone()))
                    .add(Column::Id.is_in(ids)),
            );
        }
        Ok(all
            .add_option(self.carrying::<Tag>(&filter.tags, Condition::all()).await?)
            .add_option(self.carrying::<Term>(&filter.terms, Condition::all()).await?)
            .add_option(self.carrying::<Owner>(&filter.owners, Condition::any()).await?))
    }

    /// `joined` says whether all of the labels are needed, or any. An empty list asks for nothing.
    async fn carrying<L: Label>(
        self,
        names: &Option<Vec<String>>,
        joined: Condition,
    ) -> Result<Option<Condition>> {
        let names = names.as_deref().unwrap_or_default();
        check::at_most("filter", names.len(), MAX_LABELS, &format!("{}s", L::NOUN))?;
        let labels = self.all_named::<L>(names.iter().map(String::as_str).collect_vec()).await?;
        let carries = |name: &String| match labels.get(&check::key(name)) {
            Some(label) => Column::Id.in_subquery(L::carriers(&[label.id()])),
            None => Column::Id.is_null(),
        };
        Ok((!names.is_empty()).then(|| names.iter().map(carries).fold(joined, Condition::add)))
    }
}

impl Catalog {
    /// A page of the assets of these kinds, by qualified name.
    pub async fn list_assets(
        &self,
        caller: &Caller,
        kinds: &[AssetKind],
        filter: &AssetFilter,
        paging: &Paging,
    ) -> Result<Page<Asset>> {
        if kinds.contains(&AssetKind::Column) {
            return Err(Error::bad_input(
                "kinds",
                "columns are listed by their table, or found by `search`",
            ));
        }
        let scope = self.store.read(caller.tenant);
        let assets = scope.of_kinds(kinds).filter(scope.matching(filter).await?);
        let page = scope.page_of_ids(assets, [Column::SortKey, Column::Id], paging).await?;
        let page = page.map(AssetId);
        let mut rows = rows_of_assets(scope, &page.items).await?;
        // Rows are never removed, except by a restore.
        Ok(page.filter_map(|id| rows.remove(&id)))
    }
}
