//! Queries on a server that behaves as Impala's source code says it does.

use std::{
    sync::atomic::{AtomicUsize, Ordering},
    time::Duration,
};

use tokio::{io::AsyncReadExt, net::TcpListener};
use veinway_connectors::{Connector, Error, SourceUrl, SqliteRoots};

use super::script::{Reply, Server, Thrift, flag, int, list, record, text};

const PATIENCE: Duration = Duration::from_secs(90);

fn done(fields: Vec<(u8, Thrift)>) -> Reply {
    Reply::Returns(record([(1, record([(1, int(0))]))].into_iter().chain(fields)))
}

#[tokio::test]
async fn an_empty_batch_is_not_the_end_while_more_are_promised() {
    let fetches = AtomicUsize::new(0);
    let server = Server::start(move |method, request| match method {
        "OpenSession" if !request.contains("EXEC_TIME_LIMIT_S") => Reply::Throws("no limit"),
        "GetOperationStatus" => done(vec![(2, int(2))]),
        "GetResultSetMetadata" => {
            done(vec![(2, record([(1, list([record([(1, text("t.n"))])]))]))])
        }
        "FetchResults" if fetches.fetch_add(1, Ordering::Relaxed) == 0 => {
            done(vec![(2, flag(true))])
        }
        "FetchResults" => {
            // The second of each two is NULL.
            let column = record([(4, record([(1, list([int(7), int(0)])), (2, text("\u{2}"))]))]);
            done(vec![(2, flag(true)), (3, record([(3, list([column]))]))])
        }
        _ => done(vec![]),
    })
    .await;
    let rows = server.connector().await.query("SELECT t.n FROM t", PATIENCE, 3).await.unwrap();
    assert_eq!(rows.rows.concat(), [Some("7".into()), None, Some("7".into())]);
    assert!(rows.truncated && rows.columns == ["t.n"]);
    assert_eq!(server.calls("CloseSession"), 1);
}

#[tokio::test]
async fn a_query_is_cancelled_even_while_the_server_holds_a_call_open() {
    let server = Server::start(|method, _| match method {
        "GetOperationStatus" => Reply::Hangs,
        _ => done(vec![]),
    })
    .await;
    let limit = Duration::from_secs(2);
    let result = server.connector().await.query("SELECT 1", limit, 1).await;
    assert_eq!(result, Err(Error::TimedOut(limit)));
    assert_eq!((server.calls("CancelOperation"), server.calls("CloseSession")), (1, 1));
}

#[tokio::test]
async fn only_a_select_is_sent_and_only_to_a_query_server() {
    let server = Server::start(|_, _| done(vec![])).await;
    let connector = server.connector().await;
    for sql in ["DROP TABLE t", "WITH a AS (SELECT 1) INSERT INTO t SELECT 1", "SELECT '${x}'"] {
        assert!(
            matches!(connector.query(sql, PATIENCE, 1).await, Err(Error::Rejected(_))),
            "{sql}"
        );
    }
    assert_eq!(server.calls("OpenSession"), 0);

    let url = SourceUrl::parse("thrift://127.0.0.1:1").unwrap();
    let alone = Connector::connect(&url, &SqliteRoots::default()).await.unwrap();
    let error = alone.query("SELECT 1", PATIENCE, 1).await.unwrap_err();
    assert!(error.to_string().contains("no query server"), "{error}");
}

#[tokio::test]
async fn a_password_travels_in_the_clear_only_if_the_url_says_so() {
    for (parameter, is_clear) in [("", false), ("&sslmode=disable", true)] {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        let url =
            SourceUrl::parse(&format!("thrift://ann:hunter2@{address}?hive={address}{parameter}"));
        let connector = Connector::connect(&url.unwrap(), &SqliteRoots::default()).await.unwrap();
        let overhear = async {
            let mut heard = Vec::with_capacity(4096);
            listener.accept().await.unwrap().0.read_buf(&mut heard).await.unwrap();
            String::from_utf8_lossy(&heard).into_owned()
        };
        let (heard, outcome) = tokio::join!(overhear, connector.query("SELECT 1", PATIENCE, 1));
        assert_eq!(heard.contains("hunter2"), is_clear);
        assert_eq!(outcome.unwrap_err().to_string().contains("add sslmode=disable"), !is_clear);
    }
}
