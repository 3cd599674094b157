//! Stale writers and refusals on the real server, and on a scripted one what can't be provoked there.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

use axum::{
    Json, Router,
    http::{HeaderMap, StatusCode},
    routing::{get, post},
};
use elasticsearch::{
    auth::Credentials,
    cert::{Certificate, CertificateValidation},
    http::transport::{SingleNodeConnectionPool, TransportBuilder},
    indices::IndicesPutSettingsParts,
};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use veinway_model::Revision;
use veinway_search::{Elasticsearch, Error, Index, elastic::Options};

use crate::{SCOPE, Subject, catalog::table, server_options};

/// The real server, and a way to change the settings of its index.
async fn real() -> (Subject, impl AsyncFn(Value)) {
    let options = server_options();
    let server = Elasticsearch::new(&options).unwrap();
    let alias = server.alias(SCOPE);
    let url = url::Url::parse(&options.url).unwrap();
    let user = Credentials::Basic(url.username().into(), url.password().unwrap_or("").into());
    let trusted = options.ca_file.map_or(CertificateValidation::Default, |file| {
        CertificateValidation::Full(Certificate::from_pem(&std::fs::read(file).unwrap()).unwrap())
    });
    let transport = TransportBuilder::new(SingleNodeConnectionPool::new(url));
    let transport = transport.auth(user).cert_validation(trusted).build().unwrap();
    let client = elasticsearch::Elasticsearch::new(transport);
    let set = async move |settings| {
        let (indices, alias) = (client.indices(), [&*alias]);
        let request = indices.put_settings(IndicesPutSettingsParts::Index(&alias)).body(settings);
        request.send().await.unwrap().error_for_status_code().unwrap();
    };
    (Subject::new(server).await, set)
}

#[tokio::test]
#[ignore = "needs Elasticsearch"]
async fn a_stale_writer_changes_nothing() {
    let (subject, set) = real().await;
    // The server forgets real deletions at once, as it otherwise would after a minute.
    set(json!({ "gc_deletes": "0s" })).await;
    subject.apply(5, vec![table(1, "a.current"), table(2, "a.kept")], vec![3]).await;
    tokio::time::sleep(Duration::from_millis(500)).await;
    subject.apply(4, vec![table(1, "a.former"), table(3, "a.deleted")], vec![2]).await;
    assert_eq!(subject.find("").await, [2, 1]);
    assert_eq!(subject.find("current").await, [1]);
    assert_eq!(subject.index.checkpoint(SCOPE).await, Ok(Some("5".into())));
    subject.finish().await;
}

#[tokio::test]
#[ignore = "needs Elasticsearch"]
async fn items_that_the_server_refuses_are_reported() {
    let (subject, set) = real().await;
    set(json!({ "blocks.write": true })).await;
    let refusal = subject.index.write(SCOPE, Revision(1), vec![table(7, "a.b")], vec![8]).await;
    let Err(Error::Refused(why)) = refusal else { panic!("{refusal:?}") };
    assert!(
        why.starts_with("2 of 2 documents; the first, 7, with cluster_block_exception"),
        "{why}"
    );
    subject.finish().await;
}

async fn scripted(routes: Router) -> Options {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(async { axum::serve(listener, routes).await });
    Options::new(url)
}

fn no_hits() -> Json<Value> {
    Json(json!({ "_shards": { "total": 0 } }))
}

#[tokio::test]
async fn only_items_that_failed_for_a_passing_reason_are_sent_again() {
    let requests = Arc::new(Mutex::new(Vec::<Vec<String>>::new()));
    let seen = requests.clone();
    let bulk = async move |body: String| {
        let actions = body.lines().step_by(2).map(|line| line.parse::<Value>().unwrap());
        let ids: Vec<_> = actions.map(|a| a["index"]["_id"].as_str().unwrap().to_owned()).collect();
        let mut seen = seen.lock();
        seen.push(ids.clone());
        let items = ids.iter().map(|id| match (id.as_str(), seen.len()) {
            ("2", 2) => json!({ "index": { "status": 429, "error": { "type": "busy" } } }),
            ("3", _) => {
                json!({ "index": { "status": 400, "error": { "type": "bad", "reason": "odd" } } })
            }
            _ => json!({ "index": { "status": 201 } }),
        });
        let status = if seen.len() == 1 { StatusCode::TOO_MANY_REQUESTS } else { StatusCode::OK };
        (status, Json(json!({ "items": items.collect::<Vec<_>>() })))
    };
    let options = scripted(Router::new().route("/{index}/_bulk", post(bulk))).await;
    let server = Elasticsearch::new(&options).unwrap();

    let outcome = server.write(SCOPE, Revision(1), vec![], vec![1, 2, 3]).await;
    assert_eq!(
        outcome,
        Err(Error::Refused("1 of 3 documents; the first, 3, with bad: odd".into()))
    );
    assert_eq!(*requests.lock(), [vec!["1", "2", "3"], vec!["1", "2", "3"], vec!["2"]]);
}

#[tokio::test]
async fn a_hanging_server_is_left_alone_until_it_answers() {
    let (hangs, calls) = (Arc::new(AtomicBool::new(true)), Arc::new(AtomicUsize::new(0)));
    let (is_hanging, counted) = (hangs.clone(), calls.clone());
    let answer = async move |method: axum::http::Method| {
        counted.fetch_add(usize::from(method == "GET"), Relaxed);
        if is_hanging.load(Relaxed) {
            std::future::pending::<()>().await;
        }
        no_hits()
    };
    let options = scripted(Router::new().fallback(answer)).await;
    let options = Options { timeout: Duration::from_millis(500), ..options };
    let server = Elasticsearch::new(&options).unwrap();
    for _ in 0..5 {
        assert!(matches!(server.check().await, Err(Error::Unavailable(_))));
    }
    assert!(calls.load(Relaxed) <= 1);

    hangs.store(false, Relaxed);
    let recovery = async {
        while server.check().await.is_err() {
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(60), recovery).await.unwrap();
}

#[tokio::test]
async fn connecting_names_what_is_wrong_and_never_the_password() {
    let guarded = async |headers: HeaderMap| match headers.get("authorization") {
        // `user:s3cret@`
        Some(given) if given == "Basic dXNlcjpzM2NyZXRA" => Ok(no_hits()),
        _ => Err(StatusCode::UNAUTHORIZED),
    };
    let routes = Router::new()
        .route("/{index}/_search", get(guarded))
        .route("/blog/{index}/_search", get(async || "<html>"))
        .route("/starting/{index}/_search", get(async || StatusCode::SERVICE_UNAVAILABLE));
    let host = scripted(routes).await.url.replace("http://", "");
    let connect = async |url: String| match Elasticsearch::new(&Options::new(url)) {
        Ok(server) => server.check().await.err(),
        Err(error) => Some(error),
    };

    assert_eq!(connect(format!("http://user:s3cret%40@{host}")).await, None);
    for (url, expected) in [
        (format!("http://user:s3cret@{host}"), "refused the user, password or API key"),
        (format!("http://user:s3cret@{host}/blog"), "does not answer as Elasticsearch"),
        (format!("http://user:s3cret@{host}/nothing"), "does not answer as Elasticsearch"),
        (format!("https://user:s3cret@{host}"), "TLS with"),
        (format!("user:s3cret@{host}"), "must start with http"),
        (format!("http://{host}/s3cret@{host}"), "percent-encoded"),
        ("http://user:s3cret@".into(), "is not valid"),
    ] {
        let error = connect(url).await;
        let Some(Error::Misconfigured(why)) = &error else { panic!("{expected}: {error:?}") };
        assert!(why.contains(expected) && !why.contains("s3cret"), "{why}");
    }

    // Bound, so that it stays ours, but not listening.
    let closed = tokio::net::TcpSocket::new_v4().unwrap();
    closed.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    for place in [format!("{host}/starting"), closed.local_addr().unwrap().to_string()] {
        let error = connect(format!("http://user:s3cret@{place}")).await;
        assert!(
            matches!(&error, Some(Error::Unavailable(why)) if !why.contains("s3cret")),
            "{error:?}"
        );
    }

    let valid = Options::new(format!("http://{host}"));
    for options in [
        Options { prefix: "Big*".into(), ..valid.clone() },
        Options { ca_file: Some("no-such-file.pem".into()), ..valid },
    ] {
        assert!(matches!(Elasticsearch::new(&options), Err(Error::Misconfigured(_))));
    }
}
