//! The record's migrations. A released migration is frozen, so none imports the entities.

mod columns;
mod m0001_catalog;
mod m0002_openlineage;
mod m0003_dbt;
mod m0005_pipelines;
mod m0006_history;
mod m0007_masks;
mod m0009_script_options;
mod m0011_renames;

use sea_orm_migration::{
    prelude::*,
    sea_orm::{
        ConnectionTrait, DatabaseConnection, DatabaseTransaction, DbBackend, SqliteTransactionMode,
        Statement, TransactionOptions, TransactionTrait,
    },
};

const HISTORY_TABLE: &str = "veinway_migration";

struct Migrator;

impl MigratorTrait for Migrator {
    fn migrations() -> Vec<Box<dyn MigrationTrait>> {
        vec![
            Box::new(m0001_catalog::Migration),
            Box::new(m0002_openlineage::Migration),
            Box::new(m0003_dbt::Migration),
            Box::new(m0005_pipelines::Migration),
            Box::new(m0006_history::Migration),
            Box::new(m0007_masks::Migration),
            Box::new(m0009_script_options::Migration),
            Box::new(m0011_renames::Migration),
        ]
    }

    fn migration_table_name() -> DynIden {
        HISTORY_TABLE.into_iden()
    }
}

/// Brings a store up to date. Replicas that start together take turns.
///
/// A store that a newer version has migrated is refused before anything is written to it.
pub async fn migrate(db: &DatabaseConnection) -> Result<(), DbErr> {
    let immediately = Some(SqliteTransactionMode::Immediate);
    let options = TransactionOptions { sqlite_transaction_mode: immediately, ..Default::default() };
    let tx = db.begin_with_options(options).await?;
    let backend = tx.get_database_backend();
    if backend == DbBackend::Postgres {
        tx.execute_unprepared("SET LOCAL lock_timeout = 0").await?;
        tx.execute_unprepared("SELECT pg_advisory_xact_lock(hashtext('veinway'))").await?;
    }
    // MySQL commits at each DDL statement, so its lock belongs to the connection instead.
    if backend == DbBackend::MySql {
        let wait_a_day = "SELECT GET_LOCK(CONCAT('veinway', CRC32(DATABASE())), 86400)";
        tx.execute_unprepared(wait_a_day).await?;
    }
    let outcome = apply(&tx).await;
    if backend == DbBackend::MySql {
        tx.execute_unprepared("SELECT RELEASE_ALL_LOCKS()").await?;
    }
    outcome?;
    tx.commit().await
}

/// This version's migrations, in order.
pub fn names() -> Vec<String> {
    Migrator::migrations().iter().map(|migration| migration.name().into()).collect()
}

/// Changes rows that were restored from a backup as the migrations would have that its store lacked.
pub async fn upgrade_rows(tx: &DatabaseTransaction, applied: &[String]) -> Result<(), DbErr> {
    let lacks = |migration: &dyn MigrationName| applied.iter().all(|name| name != migration.name());
    if lacks(&m0006_history::Migration) {
        run(tx, m0006_history::ROWS).await?;
    }
    if lacks(&m0011_renames::Migration) {
        run(tx, m0011_renames::ROWS).await?;
    }
    Ok(())
}

async fn run(db: &impl ConnectionTrait, statements: &[&str]) -> Result<(), DbErr> {
    for statement in statements {
        db.execute_unprepared(statement).await?;
    }
    Ok(())
}

/// Whether a store has exactly this version's migrations.
pub async fn is_current(db: &DatabaseConnection) -> Result<bool, DbErr> {
    let tx = db.begin().await?;
    Ok(applied(&tx).await? == names())
}

async fn apply(tx: &DatabaseTransaction) -> Result<(), DbErr> {
    let known = names();
    for version in applied(tx).await? {
        if !known.contains(&version) {
            return Err(DbErr::Migration(format!(
                "this store was written by a newer Veinway (migration {version}); \
                 upgrade this one. Nothing was changed"
            )));
        }
    }
    Migrator::up(tx, None).await
}

async fn applied(tx: &DatabaseTransaction) -> Result<Vec<String>, DbErr> {
    if !SchemaManager::new(tx).has_table(HISTORY_TABLE).await? {
        return Ok(Vec::new());
    }
    let versions = format!("SELECT version FROM {HISTORY_TABLE} ORDER BY version");
    let rows =
        tx.query_all_raw(Statement::from_string(tx.get_database_backend(), versions)).await?;
    rows.iter().map(|row| row.try_get_by_index(0)).collect()
}
