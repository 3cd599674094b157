//! Cron schedules, which put tasks in the queue. All are in UTC.

use croner::Cron;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, sea_query::Expr};
use veinway_entities::{
    Json,
    schedule::{Column, Entity, Model},
};
use veinway_model::{Timestamp, Work};

use crate::{
    Caller, Catalog, Error, Result, check,
    store::{WriteTx, grouped},
};

fn next(field: &'static str, cron: &str, after: Timestamp) -> Result<Timestamp> {
    check::name(field, cron)?;
    let time =
        cron.parse::<Cron>().and_then(|cron| cron.find_next_occurrence(&after.to_utc(), false));
    let bad = |cause| format!("`{cron}` is not a cron schedule like `0 * * * *`: {cause}");
    time.map(Into::into).map_err(|cause| Error::bad_input(field, bad(cause)))
}

/// Makes `work` recur or, without a schedule, stop recurring.
pub(crate) async fn set(
    tx: &mut WriteTx<'_>,
    field: &'static str,
    work: Work,
    cron: Option<&str>,
) -> Result<()> {
    let (tenant_id, subject) = (tx.tenant(), work.subject());
    let Some(cron) = cron else {
        return tx
            .delete_by::<Entity>(Column::Subject, [subject], Some(Column::TenantId.eq(tenant_id)))
            .await;
    };
    let stored =
        tx.read().one(tx.read().find::<Entity>().filter(Column::Subject.eq(subject))).await?;
    if stored.is_some_and(|stored| stored.cron == cron) {
        return Ok(());
    }
    let next_at = next(field, cron, tx.now())?;
    tx.put::<Entity>(vec![Model {
        tenant_id,
        subject,
        cron: cron.into(),
        work: Json(work),
        next_at,
    }])
    .await
}

impl Catalog {
    /// Sets one of the server's own schedules. `setting` names it in an error.
    pub async fn schedule(
        &self,
        caller: &Caller,
        setting: &'static str,
        work: Work,
        cron: Option<&str>,
    ) -> Result<()> {
        let mut tx = self.store.upkeep(caller.tenant).await?;
        set(&mut tx, setting, work, cron).await?;
        tx.commit_quietly().await
    }

    /// Queues the work that is due, once however many replicas try, and however many runs were
    /// missed.
    pub async fn enqueue_due(&self) -> Result<()> {
        let now = Timestamp::now();
        let mut rules = Vec::new();
        for due in
            Entity::find().filter(Column::NextAt.lte(now)).all(self.store.all_tenants()).await?
        {
            let next_at = next("schedule", &due.cron, now).unwrap_or(Timestamp(i64::MAX));
            let advance = Entity::update_many()
                .col_expr(Column::NextAt, Expr::val(next_at))
                .filter(Column::TenantId.eq(due.tenant_id))
                .filter(Column::Subject.eq(due.subject))
                .filter(Column::NextAt.eq(due.next_at));
            if advance.exec(self.store.bookkeeping()).await?.rows_affected == 0 {
                continue;
            }
            match due.work.0 {
                // Rules that fall due together run together, so that they can share a scan.
                Work::Check { rules: ids } => {
                    rules.extend(ids.into_iter().map(|id| (due.tenant_id, id)))
                }
                work => _ = self.enqueue(&Caller::system(due.tenant_id), work).await?,
            }
        }
        for (tenant, mut rules) in grouped(rules) {
            // In a fixed order, so that the same check is not queued twice.
            rules.sort();
            self.enqueue(&Caller::system(tenant), Work::Check { rules }).await?;
        }
        Ok(())
    }
}
