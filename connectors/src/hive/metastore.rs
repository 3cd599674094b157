//! A crawl of a Hive Metastore, through the methods that versions 2.3 to 4 share.
//!
//! It has no snapshot, so a table that is dropped halfway shows as unreadable.

use std::{collections::HashMap, time::Duration};

use veinway_model::{CasePolicy, Listing, ObservedDatabase, ObservedTable, Path, Unreadable};

use super::{Warehouse, statistics, table::Table, value::Value, wire::Wire};
use crate::{
    Error, Patterns,
    connector::{CATALOG_LIMIT, GREETING_LIMIT},
    source_url::Server,
};

/// The default of the metastore's own `batch.retrieve.max` is 300.
const TABLES_PER_CALL: usize = 100;
/// For a call about tables, which may wait on the storage of one of them.
const TABLES_LIMIT: Duration = Duration::from_secs(60);
/// With more lost calls than this, the fault is the metastore's and not a table's.
const MAX_LOST_CALLS: usize = 32;
/// Hive 3 keeps a copy of its catalog in these.
const SYSTEM_DATABASES: [&str; 2] = ["information_schema", "sys"];

pub(super) async fn version(warehouse: &Warehouse) -> Result<String, Error> {
    let mut metastore = Metastore::open(&warehouse.metastore, GREETING_LIMIT).await?;
    let version = metastore.call("getVersion", Value::of([])).await?.text();
    if let Some(name) = &warehouse.metastore.database {
        metastore.database(name).await.map_err(|cause| no_database(name, cause))?;
    }
    // Before Hive 4 this was a constant.
    Ok(format!("Hive Metastore {}", if version == "3.0" { "2 or 3" } else { &version }))
}

pub(crate) async fn list(warehouse: &Warehouse, patterns: &Patterns) -> Result<Listing, Error> {
    let mut metastore = Metastore::open(&warehouse.metastore, CATALOG_LIMIT).await?;
    let mut listing = Listing::new(CasePolicy::Insensitive, CasePolicy::Insensitive);
    listing.search_path.push(Path::new(["default"]));
    for name in metastore.database_names().await? {
        match metastore.add_database(&name, patterns, &mut listing).await {
            Err(cause) if warehouse.metastore.database.is_some() => {
                return Err(no_database(&name, cause));
            }
            Err(Error::Rejected(reason)) => {
                listing.unreadable.push(Unreadable { path: Path::new([name]), reason });
            }
            Ok(()) => {}
            Err(outage) => return Err(outage),
        }
    }
    Ok(listing)
}

/// The metastore's message for a missing database may be no more than its name.
fn no_database(name: &str, cause: Error) -> Error {
    match cause {
        Error::Rejected(reason) => {
            Error::Rejected(format!("the database `{name}` is missing or unreadable ({reason})"))
        }
        outage => outage,
    }
}

struct Metastore<'a> {
    server: &'a Server,
    wire: Wire,
    limit: Duration,
    lost_calls: usize,
}

impl<'a> Metastore<'a> {
    async fn open(server: &'a Server, limit: Duration) -> Result<Self, Error> {
        Ok(Self {
            server,
            wire: Wire::open("metastore", server, false).await?,
            limit,
            lost_calls: 0,
        })
    }

    async fn call(&mut self, method: &'static str, arguments: Value) -> Result<Value, Error> {
        self.call_within(self.limit, method, arguments).await
    }

    async fn call_within(
        &mut self,
        limit: Duration,
        method: &'static str,
        arguments: Value,
    ) -> Result<Value, Error> {
        if !self.wire.is_usable() {
            self.wire = Wire::open("metastore", self.server, false).await?;
        }
        let reply = tokio::time::timeout(limit, self.wire.call(method, arguments)).await;
        reply.map_err(|_| self.wire.lost(&format!("it did not answer within {limit:?}")))?
    }

    /// A call that hangs or is cut off is blamed on its tables, if the metastore still answers.
    async fn call_on_tables(
        &mut self,
        method: &'static str,
        arguments: Value,
    ) -> Result<Value, Error> {
        match self.call_within(TABLES_LIMIT, method, arguments).await {
            Err(Error::Unreachable(cause)) if self.lost_calls < MAX_LOST_CALLS => {
                self.lost_calls += 1;
                self.call_within(GREETING_LIMIT, "getVersion", Value::of([])).await?;
                Err(Error::Rejected(cause))
            }
            reply => reply,
        }
    }

    async fn database_names(&mut self) -> Result<Vec<String>, Error> {
        if let Some(name) = &self.server.database {
            return Ok(vec![name.to_lowercase()]);
        }
        let names = self.call("get_all_databases", Value::of([])).await?;
        let mut names: Vec<_> = names.items().iter().map(Value::text).collect();
        if SYSTEM_DATABASES.iter().all(|system| names.iter().any(|name| name == system)) {
            names.retain(|name| !SYSTEM_DATABASES.contains(&name.as_str()));
        }
        Ok(names)
    }

    async fn database(&mut self, name: &str) -> Result<ObservedDatabase, Error> {
        let database = self.call("get_database", Value::of([(1, name.into())])).await?;
        Ok(ObservedDatabase { path: Path::new([name]), comment: database.field(2).optional() })
    }

    /// A refused batch is halved until the tables at fault stand alone.
    async fn add_database(
        &mut self,
        name: &str,
        patterns: &Patterns,
        listing: &mut Listing,
    ) -> Result<(), Error> {
        let database = self.database(name).await?;
        let names = self.call("get_all_tables", Value::of([(1, name.into())])).await?;
        let paths = names.items().iter().map(|name| database.path.child(&name.text()));
        let paths: Vec<_> = paths.filter(|path| patterns.matches(path)).collect();
        listing.databases.push(database);

        let mut batches: Vec<_> = paths.chunks(TABLES_PER_CALL).collect();
        while let Some(batch) = batches.pop() {
            let found = self.tables(name, batch).await;
            if matches!(found, Err(Error::Rejected(_))) && batch.len() > 1 {
                batches.extend(batch.chunks(batch.len().div_ceil(2)));
                continue;
            }
            for path in batch {
                let table = match &found {
                    Ok(found) => self.observe(path, found.get(path.name())).await,
                    Err(error) => Err(error.clone()),
                };
                match table {
                    Ok(table) => listing.tables.push(table),
                    Err(Error::Rejected(reason)) => {
                        listing.unreadable.push(Unreadable { path: path.clone(), reason });
                    }
                    Err(outage) => return Err(outage),
                }
            }
        }
        Ok(())
    }

    async fn tables(
        &mut self,
        database: &str,
        paths: &[Path],
    ) -> Result<HashMap<String, Value>, Error> {
        // Hive 3 withholds an insert-only table from a client that does not claim to know of them.
        const INSERT_ONLY_TABLES: Value = Value::I32(2);
        let capabilities = Value::of([(1, Value::List(vec![INSERT_ONLY_TABLES]))]);
        let names = paths.iter().map(Path::name).collect();
        let request = Value::of([(1, database.into()), (2, names), (3, capabilities)]);
        let reply =
            self.call_on_tables("get_table_objects_by_name_req", Value::of([(1, request)])).await?;
        let tables = reply.field(1).items().iter();
        Ok(tables.map(|table| (table.field(1).text(), table.clone())).collect())
    }

    /// Only tables whose columns or statistics lie elsewhere cost a call of their own.
    async fn observe(&mut self, path: &Path, raw: Option<&Value>) -> Result<ObservedTable, Error> {
        let missing = || Error::Rejected("the metastore listed it, but did not return it".into());
        let mut table = Table::new(raw.ok_or_else(missing)?)?;
        let name = || path.parts().iter().zip(1..).map(|(part, id)| (id, Value::from(&**part)));
        if table.has_columns_in_its_files() {
            table.set_columns(
                &self.call_on_tables("get_fields", Value::Struct(name().collect())).await?,
            );
        }
        let analyser = table.analyser();
        let mut table = table.into_observed(path);
        if let Some(engine) = analyser {
            let columns = table.columns.iter().filter(|column| !column.is_partition_key);
            let rest = [(3, columns.map(|column| &*column.name).collect()), (6, engine.into())];
            let request = Value::Struct(name().chain(rest).collect());
            match self.call_on_tables("get_table_statistics_req", Value::of([(1, request)])).await {
                Ok(reply) => statistics::add(&mut table.facts, reply.field(1)),
                Err(Error::Rejected(_)) => {}
                Err(outage) => return Err(outage),
            }
        }
        Ok(table)
    }
}
