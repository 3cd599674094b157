//! What the gateway says at its start about a server that it cannot use.

use url::Url;
use veinway_tests::{Mode, Proxy, server};

use super::{outside::Outside, world::World};
use crate::setup;

const PASSWORD: &str = "not-to-be-printed";

fn with_wrong_password(url: &str) -> String {
    let mut url = Url::parse(url).unwrap();
    url.set_password(Some(PASSWORD)).unwrap();
    url.into()
}

async fn assert_refused(option: &str, url: &str, words: &str) {
    let Err(log) = setup().with(&[option, url]).try_start().await else {
        panic!("it started with {option} {url}")
    };
    assert!(log.contains(option) && log.contains(words) && !log.contains(PASSWORD), "{log}");
}

#[tokio::test]
async fn a_wrong_url_is_named() {
    let other = setup().start().await;
    let address = other.url.trim_start_matches("http://");
    for (option, scheme, words) in [
        ("--elasticsearch", "ftp", "http://"),
        ("--elasticsearch", "http", "does not answer as Elasticsearch"),
        ("--neo4j", "http", "bolt://"),
        ("--redis", "http", "Redis URL"),
        ("--redis", "rediss", "corrupt message"),
        ("--database", "http", "postgres://"),
    ] {
        assert_refused(option, &format!("{scheme}://user:{PASSWORD}@{address}"), words).await;
    }
}

#[tokio::test]
#[ignore = "needs Postgres, MySQL or MariaDB, Neo4j and Redis"]
async fn a_wrong_password_is_named() {
    for (option, name) in [
        ("--database", "POSTGRES"),
        ("--database", "MYSQL"),
        ("--neo4j", "NEO4J"),
        ("--redis", "REDIS"),
    ] {
        assert_refused(option, &with_wrong_password(&server(name)), "assword").await;
    }
}

#[tokio::test]
#[ignore = "needs Elasticsearch, Neo4j and Redis"]
async fn a_server_that_is_down_is_named_and_used_once_it_is_up() {
    let (outside, mut setup, mut proxies) = (Outside::new(), setup(), Vec::new());
    let names = ["ELASTICSEARCH", "NEO4J", "REDIS"];
    for name in names {
        let proxy = Proxy::to(&server(name)).await;
        proxy.set(Mode::Cut);
        setup = outside.add(setup, name).env(&format!("VEINWAY_{name}"), &proxy.url);
        proxies.push(proxy);
    }
    let gateway = setup.start().await;
    let world = World::new(&gateway, 1).await;
    world.check_search(&gateway).await;
    world.check_lineage(&gateway).await;
    for name in names {
        let (log, url) = (gateway.log(), Url::parse(&server(name)).unwrap());
        assert!(log.contains(&format!("--{}", name.to_lowercase())), "{log}");
        assert!(url.password().is_none_or(|password| !log.contains(password)), "{log}");
    }
    proxies.iter().for_each(|proxy| proxy.set(Mode::Pass));
    world.check(&gateway).await;
}
