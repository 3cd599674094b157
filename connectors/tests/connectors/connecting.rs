//! Servers that refuse, stay silent, or go away.

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering},
};

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt, copy},
    net::{TcpListener, TcpSocket, TcpStream},
};
use url::Url;
use veinway_connectors::{Connector, Error, Patterns, SourceUrl, SqliteRoots};
use veinway_model::SourceKind;

use crate::{database::Database, listing::VENUE};

pub async fn connect(url: &str) -> Result<Connector, Error> {
    Connector::connect(&SourceUrl::parse(url)?, &SqliteRoots::default()).await
}

async fn assert_unreachable(url: &str, cause: &str) {
    let error = connect(url).await.unwrap_err();
    assert!(matches!(&error, Error::Unreachable(text) if text.contains(cause)), "{error:?}");
    assert!(!format!("{error:?}").contains("hunter2"));
}

#[tokio::test]
async fn a_closed_port_is_refused() {
    let reserved = TcpSocket::new_v4().unwrap();
    reserved.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let address = reserved.local_addr().unwrap();
    for scheme in ["postgres", "mysql"] {
        assert_unreachable(&format!("{scheme}://ann:hunter2@{address}/shop"), "refused").await;
    }
}

#[tokio::test]
async fn a_silent_host_is_given_up() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = |scheme| format!("{scheme}://ann:hunter2@{}/shop", listener.local_addr().unwrap());
    let (postgres, mysql) = (url("postgres"), url("mysql"));
    tokio::join!(
        assert_unreachable(&postgres, "did not answer"),
        assert_unreachable(&mysql, "did not answer")
    );
}

/// A test cannot safely change its own environment, so this one runs itself again.
#[tokio::test]
async fn the_gateways_own_postgres_credentials_stay_home() {
    if let Ok(url) = std::env::var("VEINWAY_TEST_MOCK") {
        return println!("{}", connect(&url).await.unwrap_err());
    }
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("postgres://ann@{}/shop?sslmode=disable", listener.local_addr().unwrap());
    let again = |variable| {
        let mut command = tokio::process::Command::new(std::env::current_exe().unwrap());
        command.args(["the_gateways_own_postgres_credentials", "--nocapture"]);
        command.env("VEINWAY_TEST_MOCK", &url).env(variable, "hunter2").output()
    };
    let ask_for_password = async {
        let (mut client, _) = listener.accept().await.unwrap();
        let length = client.read_u32().await.unwrap() as usize;
        client.read_exact(&mut vec![0; length - 4]).await.unwrap();
        client.write_all(b"R\0\0\0\x08\0\0\0\x03").await.unwrap();
        let mut answer = [0; 6];
        client.read_exact(&mut answer).await.unwrap();
        answer
    };
    let (_, answer) = tokio::join!(again("PGPASSWORD"), ask_for_password);
    assert_eq!(&answer, b"p\0\0\0\x05\0");

    let printed = String::from_utf8(again("PGSSLKEY").await.unwrap().stdout).unwrap();
    assert!(printed.contains("PGSSLKEY is set"), "{printed}");
}

pub async fn a_failed_login_names_its_cause(engine: SourceKind, denied: &str, unknown: &str) {
    let database = Database::new(engine, "SELECT 1").await;
    let mut url = database.url.clone();
    url.set_path("veinway_nonesuch");
    assert_unreachable(url.as_str(), unknown).await;
    url.set_password(Some("hunter2")).unwrap();
    assert_unreachable(url.as_str(), denied).await;
    let shown = format!("{:?}", database.connect().await);
    assert!(!shown.contains(database.url.password().unwrap()));
}

/// Passes on only so many bytes of each connection's answers.
async fn proxy(server: &Url, budget: Arc<AtomicU64>) -> Url {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let mut url = server.clone();
    url.set_host(Some("127.0.0.1")).unwrap();
    url.set_port(Some(listener.local_addr().unwrap().port())).unwrap();
    let address = server.socket_addrs(|| None).unwrap()[0];
    tokio::spawn(async move {
        while let Ok((mut client, _)) = listener.accept().await {
            let mut server = TcpStream::connect(address).await.unwrap();
            let ((mut asked, mut told), (answers, mut questions)) =
                (client.split(), server.split());
            let mut answers = answers.take(budget.load(Ordering::SeqCst));
            tokio::select! {
                _ = copy(&mut asked, &mut questions) => {}
                _ = copy(&mut answers, &mut told) => {}
            }
        }
    });
    url
}

pub async fn a_cut_crawl_is_an_error_wherever_it_is_cut(engine: SourceKind) {
    let database = Database::new(engine, VENUE).await;
    let budget = Arc::new(AtomicU64::new(u64::MAX));
    let connector = connect(proxy(&database.url, budget.clone()).await.as_str()).await.unwrap();
    let whole = connector.list("", &Patterns::default()).await.unwrap();
    for bytes in (0..).step_by(300) {
        budget.store(bytes, Ordering::SeqCst);
        match connector.list("", &Patterns::default()).await {
            Ok(listing) => {
                assert!(bytes > 2000);
                let columns = |listing: veinway_model::Listing| -> Vec<_> {
                    listing
                        .tables
                        .into_iter()
                        .map(|table| (table.columns, table.view_sql))
                        .collect()
                };
                return assert_eq!(columns(listing), columns(whole));
            }
            Err(error) => assert!(matches!(error, Error::Unreachable(_)), "{error:?}"),
        }
    }
}

/// Connects as the test's own user, whom the test has created.
pub async fn as_own_user(database: &Database) -> Connector {
    let mut url = database.url.clone();
    url.set_username(&database.name).unwrap();
    url.set_password(Some("p%40ss%2F")).unwrap();
    connect(url.as_str()).await.unwrap()
}
