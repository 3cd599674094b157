//! Which alerts a list, a subscription or a channel wants.

use std::hash::Hash;

use itertools::Itertools;
use rustc_hash::FxHashSet;
use sea_orm::{ColumnTrait, Condition, Value, sea_query::Expr};
use veinway_entities::alert::Column;
use veinway_model::{AlertState, AssetId, OwnerId, TagId, input::AlertFilter, quality::Severity};

use crate::{Alert, Error, Label, Owner, Result, Tag, check, labels::linked, store::Scope};

/// A filter, ready to be tried on alerts that are already loaded.
pub(crate) struct AlertMatcher<'a> {
    filter: &'a AlertFilter,
    /// The assets that meet its condition on tags, and those that meet the one on owners.
    labelled: [Option<FxHashSet<AssetId>>; 2],
}

impl<'a> AlertMatcher<'a> {
    pub fn check(filter: &AlertFilter) -> Result<()> {
        check::list("filter.tableIds", filter.table_ids.as_deref().unwrap_or_default())?;
        [&filter.tags, &filter.owners]
            .iter()
            .try_for_each(|names| check::list("filter", names.as_deref().unwrap_or_default()))
    }

    /// For a filter that will stand unattended, where a misspelt name would pass for good health.
    pub async fn check_names(scope: Scope<'_>, filter: &AlertFilter) -> Result<()> {
        Self::check(filter)?;
        all_exist::<Tag>(scope, "filter.tags", &filter.tags).await?;
        all_exist::<Owner>(scope, "filter.owners", &filter.owners).await
    }

    /// `assets` are the tables and columns of the alerts to be tried.
    pub async fn new(
        scope: Scope<'_>,
        filter: &'a AlertFilter,
        assets: &[AssetId],
    ) -> Result<Self> {
        let labelled = [
            carrying::<Tag>(scope, &filter.tags, assets).await?,
            carrying::<Owner>(scope, &filter.owners, assets).await?,
        ];
        Ok(Self { filter, labelled })
    }

    pub fn matches(&self, alert: &Alert, state: AlertState) -> bool {
        let AlertFilter { states, kinds, .. } = self.filter;
        allows(states, state)
            && allows(kinds, alert.kind)
            && self.covers(alert.asset_id, alert.column_id, alert.severity)
    }

    pub fn covers(&self, table: AssetId, column: Option<AssetId>, severity: Severity) -> bool {
        allows(&self.filter.severities, severity)
            && allows(&self.filter.table_ids, table)
            && self
                .labelled
                .iter()
                .flatten()
                .all(|assets| column.iter().chain([&table]).any(|id| assets.contains(id)))
    }
}

/// A subscription's filter, which holds on to its tags and owners when they are renamed.
pub(crate) struct StandingFilter {
    filter: AlertFilter,
    tags: Vec<TagId>,
    owners: Vec<OwnerId>,
}

impl StandingFilter {
    pub async fn new(scope: Scope<'_>, filter: AlertFilter) -> Result<Self> {
        AlertMatcher::check_names(scope, &filter).await?;
        let tags = ids_of::<Tag>(scope, &filter.tags).await?;
        Ok(Self { tags, owners: ids_of::<Owner>(scope, &filter.owners).await?, filter })
    }

    /// With the names that they have now.
    pub async fn current(&self, scope: Scope<'_>) -> Result<AlertFilter> {
        let tags = names_of::<Tag>(scope, &self.tags).await?;
        let owners = names_of::<Owner>(scope, &self.owners).await?;
        let filter = self.filter.clone();
        Ok(AlertFilter {
            tags: filter.tags.and(Some(tags)),
            owners: filter.owners.and(Some(owners)),
            ..filter
        })
    }
}

async fn ids_of<L: Label>(scope: Scope<'_>, names: &Option<Vec<String>>) -> Result<Vec<L::Id>> {
    let names = names.iter().flatten().map(String::as_str).collect_vec();
    Ok(scope.all_named::<L>(names).await?.values().map(L::id).collect())
}

async fn names_of<L: Label>(scope: Scope<'_>, ids: &[L::Id]) -> Result<Vec<String>> {
    let labels = scope.get_many::<L::Table>(ids.to_vec()).await?;
    Ok(labels.iter().map(|label| label.name().into()).collect())
}

fn allows<T: PartialEq>(wanted: &Option<Vec<T>>, value: T) -> bool {
    wanted.as_ref().is_none_or(|wanted| wanted.contains(&value))
}

async fn carrying<L: Label>(
    scope: Scope<'_>,
    names: &Option<Vec<String>>,
    assets: &[AssetId],
) -> Result<Option<FxHashSet<AssetId>>> {
    let Some(names) = names else { return Ok(None) };
    let keys = names.iter().map(|name| check::key(name)).collect_vec();
    let labels = linked::<L>(scope, assets).await?.into_iter();
    Ok(Some(
        labels
            .filter(|(_, labels)| {
                labels.iter().any(|label| keys.contains(&check::key(label.name())))
            })
            .map(|(asset, _)| asset)
            .collect(),
    ))
}

async fn all_exist<L: Label>(
    scope: Scope<'_>,
    field: &'static str,
    names: &Option<Vec<String>>,
) -> Result<()> {
    let names = names.iter().flatten().map(String::as_str).collect_vec();
    let known = scope.all_named::<L>(names.clone()).await?;
    let unknown = names.iter().find(|name| !known.contains_key(&check::key(name)));
    unknown
        .map_or(Ok(()), |name| Err(Error::not_found(field, format!("{} named `{name}`", L::NOUN))))
}

/// The filter as SQL, for alerts that are yet to be loaded.
pub(super) async fn condition(scope: Scope<'_>, filter: &AlertFilter) -> Result<Condition> {
    Ok(Condition::all()
        .add_option(any(Column::State, &filter.states))
        .add_option(any(Column::Severity, &filter.severities))
        .add_option(any(Column::Kind, &filter.kinds))
        .add_option(any(Column::AssetId, &filter.table_ids))
        .add_option(on_carriers::<Tag>(scope, &filter.tags).await?)
        .add_option(on_carriers::<Owner>(scope, &filter.owners).await?))
}

fn any<T: Copy + Eq + Hash + Into<Value>>(column: Column, wanted: &Option<Vec<T>>) -> Option<Expr> {
    wanted.as_ref().map(|wanted| column.is_in(wanted.iter().copied().unique()))
}

async fn on_carriers<L: Label>(
    scope: Scope<'_>,
    names: &Option<Vec<String>>,
) -> Result<Option<Condition>> {
    if names.is_none() {
        return Ok(None);
    }
    let labels = ids_of::<L>(scope, names).await?;
    let on = |asset: Column| asset.in_subquery(L::carriers(&labels));
    Ok(Some(Condition::any().add(on(Column::AssetId)).add(on(Column::ColumnId))))
}
