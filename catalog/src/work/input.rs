//! What a task is given to work on, when that is too large for its own row. It is kept in the
//! record, so that any replica can take the task up.

use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder, TransactionTrait};
use veinway_entities::{
    task,
    task_input::{ActiveModel, Column, Entity, Model},
};
use veinway_model::{TaskId, Work};

use super::tasks::new_task;
use crate::{Caller, Catalog, Result, Task, store::outcome};

/// Well within MySQL's packet.
const PIECE_BYTES: usize = 1024 * 1024;

impl Catalog {
    pub(crate) async fn enqueue_with_input(
        &self,
        caller: &Caller,
        work: Work,
        mut input: &str,
    ) -> Result<Task> {
        let task = new_task(caller, work);
        let db = self.store.bookkeeping().begin().await?;
        task::Entity::insert(task::ActiveModel::from(task.clone()))
            .exec_without_returning(&db)
            .await?;
        let mut position = 0;
        while !input.is_empty() {
            let (piece, rest) = input.split_at(input.floor_char_boundary(PIECE_BYTES));
            let row =
                Model { tenant_id: task.tenant_id, task_id: task.id, position, text: piece.into() };
            Entity::insert(ActiveModel::from(row)).exec_without_returning(&db).await?;
            (input, position) = (rest, position + 1);
        }
        outcome::commit(true, db.commit()).await?;
        self.store.ring();
        Ok(task)
    }

    pub(crate) async fn input_of(&self, caller: &Caller, task: TaskId) -> Result<String> {
        let pieces = Entity::find().filter(Column::TaskId.eq(task)).order_by_asc(Column::Position);
        let pieces = self.store.read(caller.tenant).all(pieces).await?;
        Ok(pieces.into_iter().map(|piece| piece.text).collect())
    }

    pub(super) async fn forget_input(&self, task: &Task) -> Result<()> {
        if matches!(*task.work, Work::ImportDbt(_)) {
            let pieces = Entity::delete_many().filter(Column::TaskId.eq(task.id));
            pieces.exec(self.store.bookkeeping()).await?;
        }
        Ok(())
    }
}
