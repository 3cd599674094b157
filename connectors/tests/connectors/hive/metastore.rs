//! Crawls of metastores that are odd, broken or hostile.

use proptest::{prelude::*, test_runner::RngSeed};
use veinway_connectors::{Error, Patterns};
use veinway_model::{Listing, ObservedColumn};

use super::script::{
    Reply::{self, Returns, Throws},
    Server, Thrift, int, list, map, record, text,
};

const BATCH: &str = "get_table_objects_by_name_req";

fn fields(columns: &[(&str, &str)]) -> Thrift {
    list(columns.iter().map(|(name, kind)| record([(1, text(name)), (2, text(kind))])))
}

fn table(name: &str, columns: &[(&str, &str)], more: Vec<(u8, Thrift)>) -> Thrift {
    record([(1, text(name)), (7, record([(1, fields(columns))]))].into_iter().chain(more))
}

fn tables(all: impl IntoIterator<Item = Thrift>) -> Reply {
    Returns(record([(1, list(all))]))
}

/// One database, `ods`, with these tables. `rest` answers what is asked about them.
async fn metastore(
    names: Vec<String>,
    rest: impl Fn(&str, &str) -> Reply + Send + Sync + 'static,
) -> Server {
    Server::start(move |method, request| match method {
        "get_all_databases" => Returns(list(["information_schema", "ods", "sys"].map(text))),
        "getVersion" | "get_database" => Returns(record([])),
        "get_all_tables" => Returns(list(names.iter().map(|name| text(name)))),
        _ => rest(method, request),
    })
    .await
}

async fn crawl(server: &Server) -> Result<Listing, Error> {
    server.connector().await.list("lake", &Patterns::default()).await
}

#[tokio::test]
async fn tables_come_in_batches_and_a_bad_one_stops_no_other() {
    let names = || (0..250).map(|number| format!("t{number:03}"));
    let server = metastore(names().collect(), move |method, request| {
        let asked = names().filter(|name| request.contains(name) && name != "t249");
        let columns = |name: &str| if name == "t200" { vec![] } else { vec![("n", "int")] };
        match method {
            "get_fields" => Throws("its schema's file is missing"),
            _ if request.contains("t007") => Throws("its row is corrupt\n\tat org.datanucleus"),
            _ if request.contains("t120") => Reply::HangsUp,
            // A string that says it is 2 GB long.
            _ if request.contains("t150") => Returns(Thrift(11, int(i32::MAX).1)),
            _ => tables(asked.map(|name| table(&name, &columns(&name), vec![]))),
        }
    })
    .await;
    let listing = crawl(&server).await.unwrap();
    assert_eq!((listing.databases.len(), listing.tables.len()), (1, 245));
    let causes = ["corrupt", "was closed", "too large", "file is missing", "did not return it"];
    for (unreadable, cause) in listing.unreadable.iter().zip(causes) {
        assert!(unreadable.reason.ends_with(cause), "{unreadable:?}");
    }
    assert_eq!(listing.unreadable.len(), 5);
    assert!(server.calls(BATCH) <= 3 + 3 * 14, "{}", server.calls(BATCH));
}

#[tokio::test]
async fn a_metastore_that_drops_every_call_fails_the_crawl() {
    let names = (0..100).map(|number| format!("t{number}")).collect();
    let server = metastore(names, |_, _| Reply::HangsUp).await;
    assert!(matches!(crawl(&server).await, Err(Error::Unreachable(_))));
}

#[tokio::test]
async fn no_rows_in_files_that_were_loaded_means_unknown() {
    let server = metastore(vec!["t".into()], |_, _| {
        let parameters = map(&[("numRows", "0"), ("totalSize", "500")]);
        tables([table("t", &[("n", "int")], vec![(9, parameters)])])
    })
    .await;
    let facts = crawl(&server).await.unwrap().tables.remove(0).facts;
    assert_eq!((facts.row_count, facts.size_bytes), (None, Some(500)));
}

#[tokio::test]
async fn an_unreadable_database_is_named_and_not_taken_for_empty() {
    let server = Server::start(|method, request| match method {
        "get_all_databases" => Returns(list(["open", "shut"].map(text))),
        _ if request.contains("shut") => Throws("permission denied"),
        _ => Returns(list([])),
    })
    .await;
    let listing = crawl(&server).await.unwrap();
    assert_eq!((listing.databases.len(), listing.unreadable[0].path.name()), (1, "shut"));
}

#[tokio::test]
async fn c10_an_unknown_type_is_unchanged_and_a_repeated_key_comes_once() {
    let server = metastore(vec!["t".into()], |_, _| {
        let columns = [("DAY", "string"), ("shape", "geometry(Point, 4326)")];
        tables([table("t", &columns, vec![(8, fields(&[("day", "string")])), (99, map(&[]))])])
    })
    .await;
    let column = |name: &str, kind: &str, is_partition_key| ObservedColumn {
        name: name.into(),
        data_type: Some(kind.into()),
        is_partition_key,
        ..ObservedColumn::default()
    };
    let expected = [column("shape", "geometry(Point, 4326)", false), column("day", "string", true)];
    assert_eq!(crawl(&server).await.unwrap().tables[0].columns, expected);
}

#[tokio::test]
async fn hives_own_statistics_are_read_and_logins_are_hidden() {
    let server = metastore(vec!["t".into()], |method, _| {
        let counts = record([(2, record([(3, int(1)), (4, int(3))]))]);
        let parameters = map(&[
            ("COLUMN_STATS_ACCURATE", r#"{"COLUMN_STATS":{"n":"true"}}"#),
            ("numRows", "4"),
            ("totalSize", "-1"),
            ("comment", "a\0b"),
            ("fs.s3a.access_key", "ZZ"),
            ("mongo.uri", "mongodb://ann:Z/ZZ@a:1,b:2/shop"),
            ("es.net.http.auth.pass", "ZZ"),
            ("apiKey", "ZZ"),
            ("url", "jdbc:sqlserver://db;user=ann;Password=ZZ"),
            ("other", "jdbc:oracle:thin:ann/ZZ@db"),
        ]);
        match method {
            BATCH => tables([table("t", &[("n", "int")], vec![(9, parameters)])]),
            _ => tables([record([(1, text("n")), (3, counts)])]),
        }
    })
    .await;
    let table = crawl(&server).await.unwrap().tables.remove(0);
    let of_n = &table.facts.column_statistics["n"];
    assert_eq!((of_n.null_fraction, of_n.distinct_count), (Some(0.25), Some(3.0)));
    assert_eq!((table.facts.row_count, table.facts.size_bytes), (Some(4), None));
    assert_eq!(table.comment.as_deref(), Some(r"a\0b"));
    assert!(table.properties.len() == 6 && !format!("{table:?}").contains("ZZ"), "{table:?}");
}

#[tokio::test]
async fn a_reply_may_take_only_so_much_memory_and_stack() {
    let flood = Thrift(15, [vec![2], int(3_000_000).1, vec![0; 3_000_000]].concat());
    let nest = (0..1000).fold(int(0), |inner, _| list([inner]));
    for (reply, cause) in [(flood, "too large"), (nest, "nested too deeply")] {
        let server = Server::start(move |_, _| Returns(reply.clone())).await;
        let error = crawl(&server).await.unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 200, ..Default::default() })]

    #[test]
    fn a_table_of_any_shape_is_listed_or_called_unreadable(
        shape in prop::collection::vec((2..13u8, 0..6usize), 0..8),
    ) {
        let spark = map(&[("spark.sql.sources.schema", "{"), ("numRows", "many")]);
        let values = [int(-1), text("\0"), fields(&[("", "")]), spark, record([]), list([int(1)])];
        let fields = shape.into_iter().map(|(id, value)| (id, values[value].clone()));
        let table = record([(1, text("t"))].into_iter().chain(fields));
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let listing = runtime.block_on(async {
            crawl(&metastore(vec!["t".into()], move |_, _| tables([table.clone()])).await).await
        });
        let listing = listing.unwrap();
        prop_assert_eq!(listing.tables.len() + listing.unreadable.len(), 1);
    }
}
