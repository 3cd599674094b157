//! Keeping the names of columns in checks up to date. A rule's own column is known by its id.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use sea_orm::EntityTrait;
use veinway_entities::{asset, rule::Entity};
use veinway_model::{AssetId, quality::Check};

use crate::{
    Asset, Result,
    assets::logged_as,
    store::{WriteTx, keyed},
};

/// `renames` has each column as it was, with its new name. SQL that a person wrote is left as it is.
pub(crate) async fn follow_renames(
    tx: &mut WriteTx<'_>,
    renames: Vec<(&Asset, &str)>,
) -> Result<()> {
    if renames.is_empty() {
        return Ok(());
    }
    let key = |table: AssetId, name: &str| (table, name.to_lowercase());
    let by_name =
        renames.iter().map(|(column, name)| (key(logged_as(column), &column.name), *name));
    let by_name: FxHashMap<_, _> = by_name.collect();
    let former: FxHashMap<_, _> =
        renames.iter().map(|(column, _)| (column.id, &column.name)).collect();
    let follow = |table: AssetId, names: &mut dyn Iterator<Item = &mut String>| {
        for name in names {
            if let Some(new) = by_name.get(&key(table, name)) {
                *name = (*new).into();
            }
        }
    };

    // Any rule may refer to another table's columns.
    let rules = tx.read().all(tx.read().own(Entity::find())).await?;
    let comparing = rules.iter().filter(|rule| matches!(*rule.check, Check::Compare(_)));
    let own_columns = comparing.filter_map(|rule| rule.column_id).collect_vec();
    let own_columns = keyed(tx.read().get_many::<asset::Entity>(own_columns).await?, |it| it.id);
    let mut changed = Vec::new();
    for before in rules {
        let mut rule = before.clone();
        match &mut rule.check.0 {
            Check::UniqueTogether(key) => follow(rule.table_id, &mut key.columns.iter_mut()),
            Check::ForeignKey(key) => {
                follow(rule.table_id, &mut key.columns.iter_mut().flatten());
                follow(key.referenced_table_id, &mut key.referenced_columns.iter_mut());
            }
            Check::Compare(compare) => {
                let other = compare.other_table_id;
                // By default the other column is named like the rule's, which may no longer hold.
                let own = rule.column_id.and_then(|id| own_columns.get(&id));
                if let Some(own) = own.filter(|_| compare.other_column.is_none()) {
                    let name = former.get(&own.id).copied().unwrap_or(&own.name);
                    let is_affected =
                        former.contains_key(&own.id) || by_name.contains_key(&key(other, name));
                    compare.other_column = is_affected.then(|| name.clone());
                }
                follow(other, &mut compare.other_column.iter_mut());
            }
            _ => {}
        }
        changed.extend((rule != before).then_some(rule));
    }
    tx.changes.rules.extend(changed.iter().map(|rule| rule.id));
    tx.put::<Entity>(changed).await
}
