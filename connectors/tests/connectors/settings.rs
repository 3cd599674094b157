//! URLs and patterns.

use proptest::{prelude::*, test_runner::RngSeed};
use veinway_connectors::{Patterns, SourceUrl};
use veinway_model::SourceKind;

#[test]
fn a_url_is_shown_without_its_password() {
    for (text, kind, shown) in [
        ("postgresql://ann:secret@db/shop", SourceKind::Postgres, "postgresql://ann@db/shop"),
        (
            "mariadb://ann@[::1]:3307?pass%77ord=secret&sslmode=REQUIRED",
            SourceKind::Mysql,
            "mariadb://ann@[::1]:3307?sslmode=REQUIRED",
        ),
        ("sqlite:///data/my%20shop.db", SourceKind::Sqlite, "sqlite:///data/my%20shop.db"),
    ] {
        let url = SourceUrl::parse(text).unwrap();
        assert_eq!((url.kind(), &*url.redacted()), (kind, shown));
    }
    let file = SourceUrl::parse("sqlite://data/my%20shop.db").unwrap();
    assert_eq!(file.sqlite_path(), Some("data/my shop.db".as_ref()));
}

#[test]
fn a_url_that_could_use_the_gateways_files_or_identity_is_refused() {
    for (text, cause) in [
        ("oracle://ann@db", "must start with"),
        ("postgres://db/shop", "no user"),
        ("postgres:///shop?user=ann", "must name a host"),
        ("postgres://ann@%2Fsockets/shop", "sockets"),
        ("postgres://ann@db/shop?host=/sockets", "not allowed"),
        ("postgres://ann@db/shop?sslkey=client.key", "not allowed"),
        ("postgres://ann@db/shop?sslrootcert=root.pem", "not allowed"),
        ("postgres://ann%00options@db/shop", "NUL"),
        ("mysql://ann@db/shop?socket=/sockets/mysql", "not allowed"),
        ("mysql://ann@db/shop?sslmode=maybe", "sslmode"),
        ("sqlite://shop.db?mode=rwc", "no parameters"),
        ("sqlite://", "no file"),
    ] {
        let error = SourceUrl::parse(text).unwrap_err().to_string();
        assert!(error.contains(cause), "{text}: {error}");
    }
}

#[test]
fn patterns_match_whole_trailing_parts() {
    let matches = |pattern: &str, name: &str| {
        Patterns::new(&[pattern.into()], &[]).unwrap().matches(&name.parse().unwrap())
    };
    for pattern in ["film", "f*", "public.*", "pagila.*", "*.film", "pagila.public.{film,actor}"] {
        assert!(matches(pattern, "pagila.public.film"), "{pattern}");
    }
    for pattern in ["lic.*", "ilm", "pub*", "public", "FILM"] {
        assert!(!matches(pattern, "pagila.public.film"), "{pattern}");
    }
    assert!(matches("v1*", "db.\"v1.2\"") && matches("db.\"v1.2\"", "db.\"v1.2\""));
    assert!(Patterns::new(&[], &["[a".into()]).unwrap_err().to_string().contains("[a"));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2000, ..Default::default() })]

    #[test]
    fn a_password_is_never_shown_even_when_it_is_not_encoded(
        pieces in prop::collection::vec("ZZ|[@/?#:&=%1 ]", 1..7),
    ) {
        let result = SourceUrl::parse(&format!("postgres://ann:{}@db/shop", pieces.concat()));
        let shown = format!("{result:?}");
        prop_assert!(!shown.contains("ZZ"), "{}", shown);
    }
}
