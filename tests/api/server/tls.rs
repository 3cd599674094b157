//! Which servers' certificates are trusted: a source's, and that of the gateway's own database.

use serde_json::json;
use veinway_tests::{Authority, Engine, OwnServer, with_parameters};

use crate::setup;

const CONNECT: &str = "mutation($url: String!) { testConnection(url: $url) }";

#[tokio::test]
#[ignore = "needs Postgres"]
async fn only_the_given_authority_is_trusted_on_postgres() {
    let modes = ["prefer", "require", "verify-ca", "verify-full"];
    only_the_given_authority_is_trusted(Engine::Postgres, modes, "sslrootcert").await;
}

#[tokio::test]
#[ignore = "needs MariaDB"]
async fn only_the_given_authority_is_trusted_on_mysql() {
    let modes = ["preferred", "required", "verify_ca", "verify_identity"];
    only_the_given_authority_is_trusted(Engine::Mysql, modes, "ssl-ca").await;
}

async fn only_the_given_authority_is_trusted(engine: Engine, modes: [&str; 4], parameter: &str) {
    let (authority, stranger) = (Authority::generate(), Authority::generate());
    let server = OwnServer::start(engine, &authority.sign("server"), "", &[]);
    let database = server.database("CREATE TABLE t (x int)").await;
    let (right, wrong) = (authority.pem(), stranger.pem());
    let both = format!("{wrong}{right}");
    let [_, require, verify_ca, verify_full] = modes;
    // The host, the mode, the authority, and why it is refused.
    let mut cases = vec![
        ("127.0.0.1", require, None, None),
        ("127.0.0.1", verify_ca, None, Some("needs the authority's certificate")),
        ("127.0.0.1", verify_full, None, Some("UnknownIssuer")),
        ("127.0.0.1", verify_full, Some(&both), None),
        ("localhost", verify_ca, Some(&right), None),
        ("localhost", verify_full, Some(&right), Some("not valid for name")),
    ];
    for mode in modes {
        cases.push(("127.0.0.1", mode, Some(&right), None));
        cases.push(("127.0.0.1", mode, Some(&wrong), Some("UnknownIssuer")));
    }
    let gateway = setup().start().await;
    for (host, mode, pem, refusal) in cases {
        let url = |authority: Option<&str>| {
            let mut parameters = vec![("sslmode", mode)];
            parameters.extend(authority.map(|authority| (parameter, authority)));
            with_parameters(&database.url.replace("127.0.0.1", host), &parameters)
        };
        let source = json!({ "url": url(pem.map(String::as_str)) });
        let file = pem.map(|pem| server.write("authority.pem", pem).display().to_string());
        let as_record = gateway.setup.replica().env("VEINWAY_DATABASE", &url(file.as_deref()));
        let as_record = as_record.env("VEINWAY_SECRET_KEY", &format!("{:A<43}=", ""));
        let started = as_record.try_start().await;
        match refusal {
            Some(cause) => {
                gateway.refuses(CONNECT, source, "UNAVAILABLE", cause).await;
                let log = started.err().unwrap_or_else(|| panic!("{host} with {mode} was trusted"));
                assert!(log.contains(cause), "{host} with {mode}: {log}");
            }
            None => {
                gateway.ask(CONNECT, source).await;
                let other = started.unwrap_or_else(|log| panic!("{host} with {mode}: {log}"));
                assert_eq!(other.put_table("a.b", &["c"]).await, other.id("a.b").await);
            }
        }
    }
    gateway.add_source("shop", &with_parameters(&database.url, &[(parameter, &right)])).await;
    gateway.id("t.x").await;
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn a_server_may_be_its_own_authority_and_ask_the_gateway_for_a_certificate() {
    let (own, clients) = (Authority::generate(), Authority::generate());
    let rules =
        "hostssl all gateway 127.0.0.1/32 cert\nhostssl all all 127.0.0.1/32 scram-sha-256\n";
    let options = "-c ssl_ca_file=FOLDER/clients.pem -c hba_file=FOLDER/hba.conf";
    let files = [("clients.pem", &*clients.pem()), ("hba.conf", rules)];
    let server = OwnServer::start(Engine::Postgres, &own.own(), options, &files);
    let database = server.database("CREATE USER gateway SUPERUSER").await;

    let [certificate, key] = clients.sign("gateway");
    let as_gateway = with_parameters(&database.url, &[("user", "gateway"), ("sslmode", "require")]);
    let record = setup().env("VEINWAY_DATABASE", &as_gateway);
    let mut record = record.env("VEINWAY_SECRET_KEY", &format!("{:A<43}=", ""));
    for (variable, pem) in [("PGSSLCERT", certificate), ("PGSSLKEY", key)] {
        record = record.env(variable, server.write(variable, &pem).to_str().unwrap());
    }
    record.clone().env("PGSSLROOTCERT", &own.pem()).start().await.put_table("a.b", &[]).await;
    let refused = record.env("PGSSLROOTCERT", &clients.pem()).try_start().await.err().unwrap();
    assert!(refused.contains("invalid peer certificate"), "{refused}");

    let gateway = setup().start().await;
    let source = |authority: &Authority| {
        let parameters = [("sslmode", "require"), ("sslrootcert", &authority.pem())];
        json!({ "url": with_parameters(&database.url, &parameters) })
    };
    gateway.ask(CONNECT, source(&own)).await;
    gateway.refuses(CONNECT, source(&clients), "UNAVAILABLE", "invalid peer certificate").await;
}
