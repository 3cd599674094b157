//! How the whole server is doing, over all tenants, for those who watch it.

use std::time::Duration;

use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QuerySelect};
use veinway_entities::{alert, result, task};
use veinway_model::{AlertKind, TaskKind, TaskState, TenantId, Timestamp, quality::CheckOutcome};

use crate::{Caller, Catalog, Code, Error, ProjectionStatus, Result};

const RECENT: Duration = Duration::from_secs(3600);

/// Only counts: nothing here names a tenant or anything in one.
pub struct Vitals {
    /// One for each projection of each tenant.
    pub projections: Vec<ProjectionStatus>,
    /// Those queued in the last hour.
    pub tasks: Vec<(TaskKind, TaskState, i64)>,
    /// Those of the last hour.
    pub results: Vec<(CheckOutcome, i64)>,
    pub open_alerts: Vec<(AlertKind, i64)>,
}

impl Catalog {
    pub async fn vitals(&self, caller: &Caller) -> Result<Vitals> {
        if caller.tenant != TenantId::DEFAULT {
            return Err(Error::new(
                Code::Forbidden,
                "the server's metrics need a credential for the tenant `default`",
            ));
        }
        let mut projections = Vec::new();
        for (tenant, _) in self.log_heads().await? {
            projections.extend(self.projection_statuses(&Caller::system(tenant)).await?);
        }
        let (db, since) = (self.store.all_tenants(), Timestamp::now().minus(RECENT));
        let tasks = task::Entity::find().filter(task::Column::CreatedAt.gt(since));
        let results = result::Entity::find().filter(result::Column::CheckedAt.gt(since));
        let alerts = alert::Entity::find().filter(alert::Column::ResolvedAt.is_null());
        Ok(Vitals {
            projections,
            tasks: counted(tasks, &[task::Column::Kind, task::Column::State])
                .into_tuple()
                .all(db)
                .await?,
            results: counted(results, &[result::Column::Outcome]).into_tuple().all(db).await?,
            open_alerts: counted(alerts, &[alert::Column::Kind]).into_tuple().all(db).await?,
        })
    }
}

fn counted<E: EntityTrait>(rows: sea_orm::Select<E>, by: &[E::Column]) -> sea_orm::Select<E> {
    let groups =
        by.iter().fold(rows.select_only(), |rows, column| rows.column(*column).group_by(*column));
    groups.expr(sea_orm::sea_query::Expr::cust("COUNT(*)"))
}
