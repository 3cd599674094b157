//! The rules of a store from before VOLUME_CHANGE kept to its last good run.

use sea_orm::{ColumnTrait, EntityTrait, QueryFilter};
use veinway_entities::{
    result,
    rule::{Column, Entity},
};
use veinway_model::quality::{Check, CheckOutcome};

use crate::{Result, store::WriteTx};

/// A failed run had made its own count the baseline. Only its message still has the one before, as in
/// "10 rows before, 5 now".
pub(crate) async fn recover_baselines(tx: &mut WriteTx<'_>) -> Result<()> {
    let scope = tx.read();
    let rules = scope.all(scope.own(Entity::find()).filter(Column::SeenRowCount.is_null())).await?;
    let mut changed = Vec::new();
    for mut rule in rules {
        let (Check::VolumeChange(_), Some(id)) = (&*rule.check, rule.last_result_id) else {
            continue;
        };
        let failed =
            scope.get::<result::Entity>(id).await?.filter(|it| it.outcome == CheckOutcome::Failed);
        let before =
            failed.and_then(|it| it.message.split(' ').next()?.replace("no", "0").parse().ok());
        (rule.seen_row_count, rule.last_row_count) =
            (rule.last_row_count, before.or(rule.last_row_count));
        changed.extend(before.map(|_| rule));
    }
    tx.changes.rules.extend(changed.iter().map(|rule| rule.id));
    tx.put::<Entity>(changed).await
}
