//! What the real warehouse of the black-box tests can't be made to do, from a scripted server.

mod metastore;
mod queries;
mod script;

use veinway_connectors::SourceUrl;
use veinway_model::SourceKind;

#[test]
fn a_url_names_the_metastore_and_at_most_one_query_server() {
    for (text, kind, hosts) in [
        ("thrift://store", SourceKind::Hive, vec!["store"]),
        (
            "thrift://store:1/ods?spark=[::1]:2&auth=noSasl",
            SourceKind::Spark,
            vec!["store", "[::1]"],
        ),
        ("thrift://ann:ZZ@store?impala=node", SourceKind::Impala, vec!["store", "node"]),
        ("thrift://store?hive=node&user=ann&password=ZZ", SourceKind::Hive, vec!["store", "node"]),
    ] {
        let url = SourceUrl::parse(text).unwrap();
        assert_eq!((url.kind(), url.hosts()), (kind, hosts));
        assert!(!url.redacted().contains("ZZ"));
    }
    for (text, cause) in [
        ("thrift://ann:ZZ@store", "names none"),
        ("thrift://store?hive=a&spark=b", "one of hive"),
        ("thrift://store?hive=ann:ZZ@node", "host:port"),
        ("thrift://store?hive=node;password=ZZ", "host:port"),
        ("thrift://store?hive=", "host:port"),
        ("thrift://store?hive=node&password=ZZ", "no user"),
        ("thrift://ann:ZZ@store?hive=node&auth=nosasl", "no password"),
        ("thrift://store?hive=node&sslmode=prefer", "verify-full"),
    ] {
        let error = SourceUrl::parse(text).unwrap_err().to_string();
        assert!(error.contains(cause) && !error.contains("ZZ"), "{text}: {error}");
    }
}
