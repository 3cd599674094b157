//! The whole record as lines of JSON, which any of the engines can take back.
//!
//! The first line says what the file is. Each other is `["table", row]`, in an order in which every
//! row follows those that it refers to, and the last is `["end", number of rows]`.

use std::io::{BufRead, Write};

use futures::{TryStreamExt, future::LocalBoxFuture};
use itertools::Itertools;
use sea_orm::{
    AccessMode, ColumnTrait, ConnectionTrait, DatabaseTransaction, DbBackend, EntityName,
    EntityTrait, IsolationLevel, QueryFilter, Select, TransactionTrait,
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::value::RawValue;
use veinway_entities::*;
use veinway_model::{AssetKind, Revision, Timestamp};

use super::{
    Store,
    write::{ROWS_PER_STATEMENT, insertion},
};
use crate::{Catalog, Code, Error, Result, Settings, access::Keyring};

const FORMAT: u32 = 2;
/// The header of format 1 lists no migrations. Its store had this many.
const MIGRATIONS_OF_FORMAT_1: usize = 4;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Header {
    veinway_backup_format: u32,
    tables: Vec<String>,
    /// Those of the store that it was taken from.
    #[serde(default)]
    migrations: Vec<String>,
}

impl Header {
    /// The migrations that the rows have been through, if this version knows them all.
    fn applied(self) -> Option<Vec<String>> {
        let known = veinway_migrations::names();
        match self.veinway_backup_format {
            1 => Some(known[..MIGRATIONS_OF_FORMAT_1].to_vec()),
            FORMAT => Some(self.migrations).filter(|all| all.iter().all(|it| known.contains(it))),
            _ => None,
        }
    }
}

/// One table's part in a backup.
struct Table {
    name: &'static str,
    save: for<'a> fn(&'a DatabaseTransaction, &'a mut dyn Write) -> LocalBoxFuture<'a, Result<u64>>,
    insertion: fn(&[Box<RawValue>]) -> serde_json::Result<sea_orm::sea_query::InsertStatement>,
}

macro_rules! tables {
    ($($module:ident $(where $only:expr)?),+ $(,)?) => {
        vec![$(Table {
            name: $module::Entity.table_name(),
            save: |db, out| Box::pin(save($module::Entity::find()$(.filter($only))?, db, out)),
            insertion: parse::<$module::Entity>,
        }),+]
    };
}

/// The change log and the followers' places in it are left out, as a restore starts a new log.
fn tables() -> Vec<Table> {
    use AssetKind::{Column, Database};
    tables![
        setting, tenant, api_key, audit_entry, audit_subject, source,
        asset where asset::Column::Kind.eq(Database),
        asset where asset::Column::Kind.is_not_in([Database, Column]),
        asset where asset::Column::Kind.eq(Column),
        dbt_claim,
        asset_name, outranked_description, asset_properties, table_detail, asset_detail, schema_version,
        owner, classification, tag, term, asset_tag, asset_term, asset_owner, tag_flow,
        script, edge, rule, result, alert, channel, notice, delivery, task, task_input, schedule,
        report_name, report_state, report_facts, run_flows, job_run,
        pipeline, pipeline_status, edit, removed_label,
        engine_id, former_name, rename_suggestion, search_path, mention, routine_name,
        asset_mask, value_source, quote,
    ]
}

fn unwritable(cause: impl std::fmt::Display) -> Error {
    Error::unavailable(format!("writing the backup: {cause}"))
}

fn write_line(mut out: &mut dyn Write, line: &impl Serialize) -> Result<()> {
    serde_json::to_writer(&mut out, line).map_err(unwritable)?;
    out.write_all(b"\n").map_err(unwritable)
}

async fn save<E: EntityTrait<Model: Serialize>>(
    rows: Select<E>,
    db: &DatabaseTransaction,
    out: &mut dyn Write,
) -> Result<u64> {
    let (mut rows, mut count) = (rows.stream(db).await?, 0);
    while let Some(row) = rows.try_next().await? {
        write_line(out, &(E::default().table_name(), row))?;
        count += 1;
    }
    Ok(count)
}

fn parse<E: EntityTrait<Model: DeserializeOwned>>(
    rows: &[Box<RawValue>],
) -> serde_json::Result<sea_orm::sea_query::InsertStatement> {
    let rows: serde_json::Result<Vec<E::Model>> =
        rows.iter().map(|row| serde_json::from_str(row.get())).collect();
    Ok(insertion::<E>(&rows?))
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::new(Code::BadInput, format!("the backup is damaged or incomplete: {cause}"))
}

impl Catalog {
    /// Writes every tenant's catalog as of one moment, while writes go on. Returns the row count.
    ///
    /// It only reads, so it needs no secret key, and never migrates a store that a server is using.
    pub async fn back_up(database: &str, out: &mut dyn Write) -> Result<u64> {
        let reader = Store::connect(database).await?.reader;
        if !veinway_migrations::is_current(&reader).await? {
            let cause = "holds no catalog, or one that another version of Veinway must back up";
            return Err(Error::bad_input("--database", cause));
        }
        let snapshot = match reader.get_database_backend() {
            DbBackend::Sqlite => reader.begin().await?,
            _ => {
                reader
                    .begin_with_config(
                        Some(IsolationLevel::RepeatableRead),
                        Some(AccessMode::ReadOnly),
                    )
                    .await?
            }
        };
        let names = tables().iter().map(|table| table.name.into()).dedup().collect();
        let migrations = veinway_migrations::names();
        write_line(out, &Header { veinway_backup_format: FORMAT, tables: names, migrations })?;
        let mut count = 0;
        for table in tables() {
            count += (table.save)(&snapshot, out).await?;
        }
        write_line(out, &("end", count))?;
        Ok(count)
    }

    /// Fills an unused store from a backup, all or nothing. Returns the row count.
    pub async fn restore(settings: Settings, backup: &mut dyn BufRead) -> Result<u64> {
        let mut lines = backup.lines();
        let header = lines.next().and_then(|line| serde_json::from_str::<Header>(&line.ok()?).ok());
        let Some(applied) = header.and_then(Header::applied) else {
            return Err(Error::new(
                Code::BadInput,
                "that is not a backup that this version of Veinway can read",
            ));
        };
        let db = Store::open(&settings.database, settings.cache).await?.writer.begin().await?;
        // Every change leaves an audit entry.
        if audit_entry::Entity::find().one(&db).await?.is_some() {
            return Err(Error::conflict(
                "this store already holds a catalog; restore into an empty one",
            ));
        }
        clear(&db).await?;

        let tables = tables();
        let (mut count, mut batch, mut filling) = (0, Vec::new(), None::<&Table>);
        let expected = loop {
            let line = lines.next().ok_or_else(|| damaged("it has no end"))?.map_err(damaged)?;
            let (name, row): (&str, Box<RawValue>) =
                serde_json::from_str(&line).map_err(damaged)?;
            if let Some(table) =
                filling.take_if(|table| table.name != name || batch.len() == ROWS_PER_STATEMENT)
            {
                db.execute(&(table.insertion)(&std::mem::take(&mut batch)).map_err(damaged)?)
                    .await?;
            }
            if name == "end" {
                break row.get().parse::<u64>().map_err(damaged)?;
            }
            filling =
                Some(tables.iter().find(|table| table.name == name).ok_or_else(|| damaged(name))?);
            batch.push(row);
            count += 1;
        };
        // Reading to the very end is what checks a compressed file's checksum.
        if count != expected || lines.next().is_some() {
            return Err(damaged("its rows do not add up"));
        }
        veinway_migrations::upgrade_rows(&db, &applied).await?;
        start_new_logs(&db).await?;
        Keyring { current: settings.key, previous: settings.previous_key }
            .take_over(&db, settings.adopt_key)
            .await?;
        db.commit().await?;
        Ok(count)
    }
}

/// Removes what merely starting a server leaves in a store.
async fn clear(db: &DatabaseTransaction) -> Result<()> {
    setting::Entity::delete_many().exec(db).await?;
    tenant::Entity::delete_many().exec(db).await?;
    commit::Entity::delete_many().exec(db).await?;
    schedule::Entity::delete_many().exec(db).await?;
    follower::Entity::delete_many().exec(db).await?;
    task::Entity::delete_many().exec(db).await?;
    Ok(())
}

/// A commit with a new nonce makes every old cursor expire, and every projection rebuild.
async fn start_new_logs(db: &DatabaseTransaction) -> Result<()> {
    let mut heads = tenant::Entity::find().all(db).await?;
    tenant::Entity::delete_many().exec(db).await?;
    for head in &mut heads {
        (head.revision, head.nonce) = (Revision(head.revision.0 + 1), rand::random());
        head.committed_at = Timestamp::now().max(head.committed_at);
        db.execute(&insertion::<commit::Entity>(&[super::log::opening(head)])).await?;
        db.execute(&insertion::<tenant::Entity>(std::slice::from_ref(head))).await?;
    }
    Ok(())
}
