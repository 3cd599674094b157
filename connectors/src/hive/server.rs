//! Queries over the HiveServer2 protocol, which Hive, Impala and the Spark Thrift Server share.
//! The field ids are those of Hive's `TCLIService.thrift`.

use std::time::Duration;

use tokio::time::{sleep, timeout};
use veinway_model::SourceKind;

use super::{
    Warehouse,
    address::QueryServer,
    results,
    value::Value,
    wire::{Wire, rejected},
};
use crate::{Error, Rows, connector::GREETING_LIMIT};

/// Version 6: the first that sends columns, and the last that Impala knows.
const PROTOCOL: Value = Value::I32(5);
/// A server may start a whole runtime for a session.
const SESSION_LIMIT: Duration = Duration::from_secs(60);
const LONGEST_PAUSE: Duration = Duration::from_millis(500);
const ROWS_PER_FETCH: usize = 1000;

pub(super) async fn version(server: &QueryServer) -> Result<String, Error> {
    const NAME_AND_VERSION: [i32; 2] = [17, 18];
    let mut session = Session::open(server, GREETING_LIMIT).await?;
    let mut words = Vec::new();
    for topic in NAME_AND_VERSION {
        let request = Value::of([(1, session.handle.clone()), (2, Value::I32(topic))]);
        let reply = timeout(GREETING_LIMIT, call(&mut session.wire, "GetInfo", request)).await;
        words.push(reply.map_err(|_| Error::TimedOut(GREETING_LIMIT))??.field(2).field(1).text());
    }
    session.close(server).await;
    Ok(words.join(" "))
}

pub(crate) async fn query(
    warehouse: &Warehouse,
    sql: &str,
    limit: Duration,
    max_rows: usize,
) -> Result<Rows, Error> {
    let server = warehouse.query_server.as_ref().ok_or_else(|| {
        Error::Invalid(
            "the source has no query server; add hive=, spark= or impala=host:port to its URL"
                .into(),
        )
    })?;
    let mut session = Session::open(server, limit).await?;
    let rows = timeout(limit, session.run(server.engine, sql, limit, max_rows)).await;
    session.close(server).await;
    rows.unwrap_or(Err(Error::TimedOut(limit)))
}

struct Session {
    wire: Wire,
    handle: Value,
    /// A query that may still be running.
    operation: Option<Value>,
}

impl Session {
    async fn open(server: &QueryServer, limit: Duration) -> Result<Self, Error> {
        let mut wire = connect(server).await?;
        let settings = settings(server, limit).into_iter();
        let settings = settings.map(|(key, value)| (key.into(), value.as_str().into())).collect();
        let user = server.server.user.as_str().into();
        let request = Value::of([(1, PROTOCOL), (2, user), (4, Value::Map(settings))]);
        match timeout(SESSION_LIMIT, call(&mut wire, "OpenSession", request)).await {
            Ok(Ok(reply)) => Ok(Self { wire, handle: reply.field(3).clone(), operation: None }),
            // No other query would fare better.
            Ok(Err(Error::Rejected(cause))) => {
                Err(Error::Unreachable(format!("the query server opened no session: {cause}")))
            }
            Ok(Err(outage)) => Err(outage),
            Err(_) => Err(wire.lost(&format!("it opened no session within {SESSION_LIMIT:?}"))),
        }
    }

    async fn run(
        &mut self,
        engine: SourceKind,
        sql: &str,
        limit: Duration,
        max_rows: usize,
    ) -> Result<Rows, Error> {
        let (run_async, seconds) = (Value::Bool(true), Value::I64(backstop(limit)));
        let request =
            Value::of([(1, self.handle.clone()), (2, sql.into()), (4, run_async), (5, seconds)]);
        let operation = call(&mut self.wire, "ExecuteStatement", request).await?.field(2).clone();
        self.operation = Some(operation.clone());
        let about_it = Value::of([(1, operation.clone())]);
        self.await_end(&about_it).await?;

        let schema = call(&mut self.wire, "GetResultSetMetadata", about_it).await?;
        let mut rows = Rows { columns: results::names(schema.field(2), engine), ..Rows::default() };
        while rows.rows.len() <= max_rows {
            let wanted = (max_rows - rows.rows.len()).min(ROWS_PER_FETCH) + 1;
            let (next, wanted) = (Value::I32(0), Value::I64(wanted as i64));
            let request = Value::of([(1, operation.clone()), (2, next), (3, wanted)]);
            let reply = call(&mut self.wire, "FetchResults", request).await?;
            let batch = results::rows(reply.field(3))?;
            // Hive and Spark never say that there are more. Impala may say so and send none yet.
            if batch.is_empty() && *reply.field(2) != Value::Bool(true) {
                break;
            }
            rows.rows.extend(batch);
        }
        self.operation = None;
        rows.truncated = rows.rows.len() > max_rows;
        rows.rows.truncate(max_rows);
        Ok(rows)
    }

    async fn await_end(&mut self, operation: &Value) -> Result<(), Error> {
        const INITIALIZED: i64 = 0;
        const RUNNING: i64 = 1;
        const FINISHED: i64 = 2;
        const FAILED: i64 = 5;
        const PENDING: i64 = 7;
        let mut pause = Duration::from_millis(5);
        loop {
            let status = call(&mut self.wire, "GetOperationStatus", operation.clone()).await?;
            match status.field(2).integer() {
                Some(INITIALIZED | RUNNING | PENDING) => sleep(pause).await,
                Some(FINISHED) => return Ok(()),
                Some(FAILED) => return Err(rejected(&status.field(5).text())),
                _ => return Err(Error::Unreachable("the query was stopped at the source".into())),
            }
            pause = (pause * 2).min(LONGEST_PAUSE);
        }
    }

    /// Cancels what still runs. A server may hold a call open until its query ends, and then the
    /// cancellation needs a connection of its own.
    async fn close(mut self, server: &QueryServer) {
        let goodbye = async {
            let mut second;
            let wire = if self.wire.is_usable() {
                &mut self.wire
            } else {
                second = connect(server).await?;
                &mut second
            };
            if let Some(operation) = self.operation {
                _ = call(wire, "CancelOperation", Value::of([(1, operation)])).await;
            }
            call(wire, "CloseSession", Value::of([(1, self.handle)])).await
        };
        _ = timeout(GREETING_LIMIT, goodbye).await;
    }
}

async fn connect(server: &QueryServer) -> Result<Wire, Error> {
    Wire::open("query server", &server.server, server.uses_sasl).await
}

/// Every reply begins with a status.
async fn call(wire: &mut Wire, method: &'static str, request: Value) -> Result<Value, Error> {
    const STILL_EXECUTING: i64 = 2;
    let reply = wire.call(method, Value::of([(1, request)])).await?;
    match reply.field(1).field(1).integer() {
        Some(..=STILL_EXECUTING) => Ok(reply),
        _ => Err(rejected(&reply.field(1).field(5).text())),
    }
}

/// The server's own limit in seconds, for when the gateway is no longer there to cancel.
fn backstop(limit: Duration) -> i64 {
    limit.as_secs().min(24 * 24 * 3600) as i64 + 2
}

fn settings(server: &QueryServer, limit: Duration) -> Vec<(&'static str, String)> {
    let off = |key| (key, "false".to_owned());
    let mut settings = match server.engine {
        // Quotes and backslashes must mean the same on every server, and a name only a table.
        SourceKind::Spark => vec![
            off("set:hiveconf:spark.sql.parser.escapedStringLiterals"),
            off("set:hiveconf:spark.sql.parser.quotedRegexColumnNames"),
            off("set:hiveconf:spark.sql.runSQLOnFiles"),
        ],
        // It ignores a statement's own limit.
        SourceKind::Impala => vec![("EXEC_TIME_LIMIT_S", backstop(limit).to_string())],
        // Or it would count rows from statistics, which files added from outside make wrong.
        _ => vec![off("set:hiveconf:hive.compute.query.using.stats")],
    };
    settings.extend(server.server.database.clone().map(|name| ("use:database", name)));
    settings
}
